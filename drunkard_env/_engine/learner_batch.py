"""A batch in which each game is stepped for its learner, from an action to an observation."""

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drunkard_env._engine import steps as kernels
from drunkard_env._engine.batch import NOBODY, Batch, Rows
from drunkard_env._engine.history import History
from drunkard_env._engine.machine.threads import in_slices
from drunkard_env._engine.machine.types import Floats
from drunkard_env._engine.record import EPISODE_ENDED, EPISODE_RUNNING
from drunkard_env._engine.steps import LEARNER, VIEW_NUMBER
from drunkard_env._engine.steps import Outcome as Outcome
from drunkard_env._engine.steps import Steps as Steps
from drunkard_env._engine.steps import Turn as Turn
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.rules import Rules

GAMES_PER_THREAD = 1024
"""Below this, waking a thread costs more than it saves."""
HEAD_START = 256
"""About so many games are stepped in the time that a thread takes to wake."""
_FORECAST = VIEWS["forecast"].number
# NumPy takes a dtype faster than a type.
_FLOAT32 = np.dtype(np.float32)
_INT8 = np.dtype(np.int8)


class LearnerBatch(Batch):
    """The games behind the envs. Each has an episode, which ends when its learner is out of it.

    A game whose episode has ended is dealt again at its next step, which ignores the action.

    Args:
        rules: The rules of all the games.
        games: The number of games.
        view: What the learners are shown.
    """

    def __init__(self, rules: Rules, games: int, view: View) -> None:
        # Each step's events are handed to the user, so none may be lost.
        super().__init__(rules, games, History(must_be_whole=True))
        self.records["learner_view"] = VIEWS[view].number
        self._width = observation_size(rules, view)
        self._ranks = rules.ranks
        self._sees_forecast = view == "forecast"
        # With no order to choose, a step may last a whole game, and Ctrl-C reaches only one thread.
        self._steps_may_be_long = rules.reorder == "off" and rules.max_tricks > Rules.max_tricks

    def step_one(
        self, row: int, action: int, deals: bool
    ) -> tuple[Floats, NDArray[np.int8], Outcome]:
        """Step one game, whose opponents the engine plays.

        Args:
            row: The game.
            action: The rank that the learner picks.
            deals: Whether to deal again if the episode has ended.

        Returns:
            The learner's observation, its action mask, and the step's outcome.

        Raises:
            ResetNeeded: If the episode has ended, and `deals` is false.
        """
        observation = np.empty(self._width, _FLOAT32)
        mask = np.empty(self._ranks, _INT8)
        while True:
            outcome = kernels.step_one(
                self.records, row, action, deals, self.keeps_history, observation, mask
            )
            if outcome is not None:
                break
            self._prepare_to_go_on(row)
        if self._sees_forecast:
            self._add_forecast(row, LEARNER, observation)
        return observation, mask, outcome

    def step_pick(
        self, row: int, rank: int, deals: bool, roles: Rows, width: int
    ) -> tuple[Floats, NDArray[np.int8], Turn]:
        """Make one pick for the seat to move, whichever it is, and play on to the next.

        Args:
            row: The game.
            rank: The pick.
            deals: Whether to deal again if the episode has ended.
            roles: A row for each role: its view's number, that view's width, and 1 for a batch
                agent, which gets the count of each rank on offer in place of the mask.
            width: The width of the widest view. The observation is always so wide.

        Returns:
            The next seat's observation, its action mask, and whose turn it is.

        Raises:
            ResetNeeded: If the episode has ended, and `deals` is false.
        """
        observation = np.empty(width, _FLOAT32)
        mask = np.empty(self._ranks, _INT8)
        while True:
            turn = kernels.step_pick(
                self.records, row, rank, deals, self.keeps_history, roles, observation, mask
            )
            if turn is not None:
                break
            self._prepare_to_go_on(row)
        role, _, _, _, _ = turn
        if role == NOBODY:
            role = LEARNER
        if roles.item(role, VIEW_NUMBER) == _FORECAST:
            self._add_forecast(row, role, observation)
        return observation, mask, turn

    def step(self, rows: Rows, actions: Rows, threads: int) -> Steps:
        """Step many games, whose opponents the engine plays, on up to so many threads.

        With other opponents, call `act`, play on until the learners are to move, and `report`.
        """
        steps = self._empty_steps(len(rows))
        arguments = (self.records, rows, actions, self.keeps_history, tuple(steps))

        def step_slice(start: int, stop: int) -> None:
            reached = kernels.step_rows(*arguments, start, stop)
            while reached < stop:
                self._archive(int(rows[reached]))
                reached = kernels.step_rows(*arguments, reached, stop)
            if self._sees_forecast:
                own = slice(start, stop)
                seats = steps.seats[own]
                self._forecasts.write(self.records, rows[own], seats, steps.observations[own])

        threads = min(threads, len(rows) // GAMES_PER_THREAD)
        if threads <= 1 or self._steps_may_be_long:
            step_slice(0, len(rows))
        else:
            in_slices(step_slice, len(rows), threads, HEAD_START)
        return steps

    def act(self, rows: Rows, actions: Rows) -> None:
        """Start a step: make each learner's pick, or deal again where the episode has ended."""
        kernels.act_rows(self.records, rows, actions)

    def report(self, rows: Rows) -> Steps:
        """End a step that `act` started, once the opponents have made their picks."""
        steps = self._empty_steps(len(rows))
        kernels.report_rows(self.records, rows, tuple(steps))
        if self._sees_forecast:
            self._forecasts.write(self.records, rows, steps.seats, steps.observations)
        return steps

    def masks(self, rows: Rows) -> NDArray[np.bool_]:
        """Each learner's action mask."""
        masks = np.empty((len(rows), self._ranks), np.int8)
        kernels.mask_rows(self.records, rows, masks)
        return masks.view(np.bool_)

    def end_episodes(self, rows: Rows) -> None:
        """Give up these episodes, so that the next step deals again."""
        self.records["episode"][rows] = EPISODE_ENDED

    def ended(self, rows: Rows) -> NDArray[np.bool_]:
        """Whether each episode has ended, or none has begun."""
        return np.asarray(self.records["episode"][rows] == EPISODE_ENDED)

    def has_ended(self, row: int) -> bool:
        """`ended` for one game, and faster."""
        return bool(self.records["episode"].item(row) == EPISODE_ENDED)

    def about_to_begin(self, rows: Rows) -> NDArray[np.bool_]:
        """Whether the next step of each game gives the first observation of an episode."""
        return np.asarray(self.records["episode"][rows] != EPISODE_RUNNING)

    def dealt(self, rows: Rows) -> NDArray[np.bool_]:
        """Whether each row has ever been dealt a game."""
        return np.asarray(self.records["games_begun"][rows] > 0)

    def _add_forecast(self, row: int, role: int, observation: Floats) -> None:
        seat = (self.records["learner"].item(row) + role) % self.rules.players
        rows = self.rows[row : row + 1]
        self._forecasts.write(self.records, rows, np.array([seat]), observation[np.newaxis])

    def _prepare_to_go_on(self, row: int) -> None:
        """A kernel has returned nothing. Either the step paused, or there is no episode."""
        if self.has_ended(row):
            raise ResetNeeded("the episode has ended or not begun: call reset() before step()")
        self._archive(row)

    def _archive(self, row: int) -> None:
        """Make room for more events in a game that has paused."""
        if self.keeps_history:
            self.history.archive(self.records, row)

    def _empty_steps(self, count: int) -> Steps:
        return Steps(
            observations=np.empty((count, self._width), np.float32),
            masks=np.empty((count, self._ranks), np.int8),
            rewards=np.empty(count),
            loser_shares=np.empty(count),
            terminated=np.empty(count, np.bool_),
            seats=np.empty(count, np.int64),
            tricks=np.empty(count, np.int64),
        )
