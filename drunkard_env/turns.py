"""Playing one game at a time against agents, with one compiled call for each pick."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from drunkard_env._engine.learner_batch import LearnerBatch, Turn
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.policies.bound import BoundPolicy, Picker


class Turns:
    """`players` has one for each role. The learner's is None if an env's user picks for it."""

    def __init__(
        self, batch: LearnerBatch, players: Sequence[BoundPolicy | None], view: View
    ) -> None:
        self._batch, self.players = batch, players
        views = [view, *(each.player.env_view if each else view for each in players[1:])]
        self._widths = [observation_size(batch.rules, each) for each in views]
        in_batches = [bool(each and each.takes_plain_decisions) for each in players]
        numbers = [VIEWS[each].number for each in views]
        self._roles = np.column_stack([numbers, self._widths, in_batches]).astype(np.int64)
        self._widest, self._widths_differ = max(self._widths), len(set(self._widths)) > 1
        self._games_begun = [-1] * len(batch.rows)
        self.pickers: dict[int, list[Any]] = {}
        """For each row's game, by role: a `Picker`, or None."""

    def step(self, row: int, rank: int, deals: bool, noted: list[int]) -> tuple[Any, Any, Turn]:
        """Make the learner's pick, or else deal anew. Then ask the opponents.

        Their picks are added to `noted`.
        """
        step_pick = self._batch.step_pick
        while True:
            observation, offer, turn = step_pick(row, rank, deals, self._roles, self._widest)
            role = turn[0]
            if self._games_begun[row] != turn[1]:
                self._start_game(row, turn)
            if self._widths_differ:
                observation = observation[: self._widths[max(role, 0)]]
            if role <= 0:
                return observation, offer, turn
            rank = self.pickers[row][role](observation, offer, turn)
            noted.append(rank)

    def _start_game(self, row: int, turn: Turn) -> None:
        _, games_begun, *_, (*_, learner, _) = turn
        pickers: list[Picker | None] = []
        for role, player in enumerate(self.players):
            seat = (learner + role) % len(self.players)
            pickers.append(player.picker(self._batch, row, seat, games_begun) if player else None)
        self.pickers[row], self._games_begun[row] = pickers, games_begun
