"""A batch in which each game is stepped for its learner, from an action to an observation."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drunkard_env._engine import steps as kernels
from drunkard_env._engine.batch import NOBODY, Batch, Rows
from drunkard_env._engine.history import History
from drunkard_env._engine.machine.threads import in_slices
from drunkard_env._engine.record import EPISODE_ENDED, EPISODE_RUNNING
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.rules import Rules

# Below this, waking a thread costs more than it saves.
GAMES_PER_THREAD = 1024
# About so many games are stepped in the time that a thread takes to wake.
HEAD_START = 256
_FORECAST = VIEWS["forecast"].number
_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)  # NumPy takes a dtype faster than a type.


class Steps(NamedTuple):
    """What a step gives, with one row a game."""

    observations: NDArray[np.float32]
    masks: NDArray[np.int8]
    rewards: NDArray[np.float64]
    loser_shares: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    seats: Rows
    tricks: Rows


Turn: TypeAlias = tuple[int, int, int, int, tuple[float, float, bool, int, int]]
"""The role to move or NOBODY, `games_begun`, the two seeds of `Decisions`, and the last five
columns of `Steps`. Numba returns a plain tuple far faster than a named one."""


class LearnerBatch(Batch):
    """A game whose episode has ended is dealt again at its next step, which ignores the action."""

    def __init__(self, rules: Rules, games: int, view: View) -> None:
        super().__init__(rules, games)
        self._history = History(needed=True)  # Every step is told, so none may lose events.
        self.records["learner_view"] = VIEWS[view].number
        self._width = observation_size(rules, view)
        self._ranks = rules.ranks
        self._sees_forecast = view == "forecast"
        # With no order to choose, a step may last a whole game, and Ctrl-C reaches only one thread.
        self._endless = rules.reorder == "off" and rules.max_tricks > Rules.max_tricks

    def step_one(self, row: int, action: int, deals: bool) -> tuple[Any, Any, Any]:
        """For opponents that the engine plays: the observation, the mask and the other columns.

        An episode that has ended is refused, unless it `deals` again.
        """
        observation, mask = np.empty(self._width, _FLOAT32), np.empty(self._ranks, _INT8)
        games, history = self.records, self.keeps_history
        while not (rest := kernels.step_one(games, row, action, deals, history, observation, mask)):
            self._resume(row)
        if self._sees_forecast:
            self._add_forecast(row, self.records["learner"].item(row), observation)
        return observation, mask, rest

    def step_pick(self, row: int, rank: int, deals: bool, roles: Rows, width: int) -> Any:
        """One pick of any seat. Returns the next seat's observation and mask, and the `Turn`.

        A batch agent gets its offer in place of the mask. `width` is that of the widest view.
        """
        out, mask = np.empty(width, _FLOAT32), np.empty(self._ranks, _INT8)
        games, history = self.records, self.keeps_history
        while not (turn := kernels.step_pick(games, row, rank, deals, history, roles, out, mask)):
            self._resume(row)
        role = turn[0] if turn[0] != NOBODY else 0
        if roles.item(role, 0) == _FORECAST:
            seat = (self.records["learner"].item(row) + role) % self.rules.players
            self._add_forecast(row, seat, out)
        return out, mask, turn

    def step(self, rows: Rows, actions: Rows, threads: int) -> Steps:
        """For opponents that the engine plays. With others: `act`, play on, and `report`."""
        steps = self._empty_steps(len(rows))
        arguments = self.records, rows, actions, self.keeps_history, tuple(steps)

        def work(start: int, stop: int) -> None:
            reached = kernels.step_rows(*arguments, start, stop)
            while reached < stop:
                self._archive(int(rows[reached]))
                reached = kernels.step_rows(*arguments, reached, stop)
            if self._sees_forecast:
                own = slice(start, stop)
                seats = steps.seats[own]
                self._forecasts.write(self.records, rows[own], seats, steps.observations[own])

        if threads == 1 or len(rows) < 2 * GAMES_PER_THREAD or self._endless:
            work(0, len(rows))
        else:
            in_slices(work, len(rows), min(threads, len(rows) // GAMES_PER_THREAD), HEAD_START)
        return steps

    def act(self, rows: Rows, actions: Rows) -> None:
        kernels.act_rows(self.records, rows, actions)

    def report(self, rows: Rows) -> Steps:
        steps = self._empty_steps(len(rows))
        kernels.report_rows(self.records, rows, tuple(steps))
        if self._sees_forecast:
            self._forecasts.write(self.records, rows, steps.seats, steps.observations)
        return steps

    def masks(self, rows: Rows) -> NDArray[np.bool_]:
        masks = np.empty((len(rows), self._ranks), np.int8)
        kernels.mask_rows(self.records, rows, masks)
        return masks.view(np.bool_)

    def end_episodes(self, rows: Rows) -> None:
        self.records["episode"][rows] = EPISODE_ENDED

    def ended(self, rows: Rows) -> NDArray[np.bool_]:
        """Whether each episode has ended, or none has begun."""
        return np.asarray(self.records["episode"][rows] == EPISODE_ENDED)

    def about_to_begin(self, rows: Rows) -> NDArray[np.bool_]:
        """Whether the next step of each game gives the first observation of an episode."""
        return np.asarray(self.records["episode"][rows] != EPISODE_RUNNING)

    def has_ended(self, row: int) -> bool:
        return bool(self.records["episode"].item(row) == EPISODE_ENDED)

    def dealt(self, rows: Rows) -> NDArray[np.bool_]:
        return self.records["games_begun"][rows] > 0

    def _add_forecast(self, row: int, seat: int, observation: NDArray[np.float32]) -> None:
        rows = self.rows[row : row + 1]
        self._forecasts.write(self.records, rows, np.array([seat]), observation[None])

    def _resume(self, row: int) -> None:
        if self.has_ended(row):
            raise ResetNeeded("the episode has ended or not begun: call reset() before step()")
        self._archive(row)

    def _empty_steps(self, count: int) -> Steps:
        return Steps(
            np.empty((count, self._width), np.float32),
            np.empty((count, self._ranks), np.int8),
            np.empty(count),
            np.empty(count),
            np.empty(count, np.bool_),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
        )
