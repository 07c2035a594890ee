"""An evaluation's games one after another, as in a user's own loop.

`FunctionAgainstEngine`, at the end, is the common case and the one to read first.
"""

import abc
import contextlib
from collections.abc import Sequence

import numpy as np

from drunkard_env import Rules
from drunkard_env._engine.for_training import NOBODY, Batch, LearnerBatch, Rows
from drunkard_env.players import ByRole, Watcher, keep_what_they_read, play
from drunkard_env.policies import AgentError
from drunkard_env.policies.bound import BoundFunctionPlayer
from drunkard_env.turns import LEARNER, NO_PICK, OUTCOME, Turns

ROW = 0
"""The batch has only this one, in which each game takes the place of the last."""


class OneByOne(abc.ABC):
    """Plays numbered games. A subclass has the loop that plays until the learner is out."""

    def __init__(self, batch: LearnerBatch, players: ByRole, seed: int) -> None:
        keep_what_they_read(batch, players)
        self.batch = batch
        """It holds the latest game."""
        self.learners_picks: list[int] = []
        self.opponents_picks: list[int] = []
        """Both are those of the latest game, even if an agent has failed in it."""
        self._players = players
        self._seed = seed

    def play(self, number: int, deal: int) -> None:
        """Play the game of this number to its end, with the cards of this deal."""
        self._play_learners_part(number, deal)
        if self.batch.rules.players > 2:  # The learner may be out, and those who are left play on.
            play(self.batch, self.batch.rows, self._players, watchers=[self._note_opponents_pick])

    def deal(self, number: int, deal: int) -> None:
        """Start that game. The learner's seat moves on by one with each."""
        batch = self.batch
        batch.seed(batch.rows, self._seed, numbers=number, seats=number % batch.rules.players)
        batch.deal(batch.rows, deals=np.array([deal]))
        self.learners_picks = []
        self.opponents_picks = []

    def learner_has_pick(self) -> bool:
        """Play on to the next pick, and tell whether it is the learner's. Some games have none."""
        return bool(self.batch.run_on(self.batch.rows, for_learner=True).item() == LEARNER)

    @abc.abstractmethod
    def _play_learners_part(self, number: int, deal: int) -> None: ...

    def _note_opponents_pick(self, _batch: Batch, _rows: Rows, _role: int, picks: Rows) -> None:
        self.opponents_picks.append(int(picks.item()))


class AnyPlayers(OneByOne):
    """For a learner and opponents of any kind."""

    def __init__(
        self, players: ByRole, rules: Rules, seed: int, watchers: Sequence[Watcher]
    ) -> None:
        learner = players[LEARNER]
        assert learner
        view = learner.player.env_view
        super().__init__(LearnerBatch(rules, 1, view), players, seed)
        self._turns = Turns(self.batch, players, view)
        self._is_function = isinstance(learner, BoundFunctionPlayer)
        self._watchers = watchers

    def _play_learners_part(self, number: int, deal: int) -> None:
        self.deal(number, deal)
        observation, mask, turn = self._turns.step(ROW, NO_PICK, self.opponents_picks)
        ask_learner = self._turns.way_to_ask_learner(ROW)
        role, *_ = turn
        if role == NOBODY:  # The learner has no pick in this game.
            if self._is_function:
                # A user's own loop would still call the function once, and ignore its action.
                with contextlib.suppress(AgentError):
                    ask_learner(observation, mask, turn)
            return
        positions = []
        terminated = False
        while not terminated:
            rank = ask_learner(observation, mask, turn)
            self.learners_picks.append(rank)
            if self._watchers:
                positions.append(self.batch.records.tobytes())
            observation, mask, turn = self._turns.step(ROW, rank, self.opponents_picks)
            _reward, _loser_share, terminated, _seat, _tricks = turn[OUTCOME]
        if self._watchers:
            self._show_watchers(positions)

    def _show_watchers(self, positions: list[bytes]) -> None:
        """They get all of a game's picks at once, as a batch, which is far faster."""
        records = np.frombuffer(bytearray().join(positions), self.batch.records.dtype)
        before_picks = Batch(self.batch.rules, records)
        for watch in self._watchers:
            watch(before_picks, before_picks.rows, LEARNER, np.array(self.learners_picks))


class FunctionAgainstEngine(OneByOne):
    """The common case: a function of the observation alone, against random play.

    It plays the same games as `AnyPlayers`. It takes the env's own step, which is faster.
    """

    def __init__(self, learner: BoundFunctionPlayer, rules: Rules, seed: int) -> None:
        players = [learner, *[None] * (rules.players - 1)]
        super().__init__(LearnerBatch(rules, 1, learner.player.env_view), players, seed)
        self._learner = learner

    def _play_learners_part(self, number: int, deal: int) -> None:
        self.deal(number, deal)
        policy = self._learner.new_game()
        step = self.batch.step_one
        observation, _mask, outcome = step(ROW, NO_PICK, deals=False)
        if not self.learner_has_pick():
            with contextlib.suppress(AgentError):  # As in `AnyPlayers`.
                policy(observation, None)
            return
        terminated = False
        while not terminated:
            rank = policy(observation, None)
            self.learners_picks.append(rank)
            observation, _mask, outcome = step(ROW, rank, deals=False)
            _reward, _loser_share, terminated, _seat, _tricks = outcome
