"""Playing one game at a time against agents, with one compiled call for each pick."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.learner_batch import LearnerBatch, Turn
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.players import ByRole
from drunkard_env.policies.bound import Ask

LEARNER = 0
"""The learner's role. Opponents have higher ones. `NOBODY`, which ends an episode, is lower."""
NO_PICK = 0
"""The action of the step that starts a game. The engine ignores it, since no pick is due yet."""
OUTCOME: Final = -1
"""`turn[OUTCOME]` is how the step went for the learner, which is all that an env needs to know."""


class Turns:
    """The players of some games, who are asked in turn.

    Args:
        batch: The games.
        players: For each role. The learner's is None if an env's user picks for it.
        view: The learner's.
    """

    def __init__(self, batch: LearnerBatch, players: ByRole, view: View) -> None:
        self.players = players
        self._batch = batch
        opponents_views = [bound.player.env_view if bound else view for bound in players[1:]]
        views = [view, *opponents_views]
        self._widths = [observation_size(batch.rules, each) for each in views]
        self._widest = max(self._widths)
        self._widths_differ = len(set(self._widths)) > 1
        view_numbers = [VIEWS[each].number for each in views]
        want_offers = [bound is not None and bound.wants_offer for bound in players]
        self._what_roles_see = np.column_stack([view_numbers, self._widths, want_offers])
        """For the compiled step, with a row for each role."""
        self._games_begun = [-1] * len(batch.rows)
        """By row: its count of games at the last step. A higher one means a new deal."""
        self._ask: dict[int, dict[int, Ask]] = {}
        """By row and role: how to ask that player in the game that is under way."""

    def step(
        self, row: int, rank: int, opponents_picks: list[int], deals: bool = False
    ) -> tuple[NDArray[np.float32], NDArray[np.int8], Turn]:
        """Make the learner's pick, and ask its opponents until it must pick again.

        Args:
            row: The game.
            rank: The learner's pick. It is ignored if none is due.
            opponents_picks: Their picks are added to this.
            deals: Whether to deal anew if the episode has ended. If not, that is an error.

        Returns:
            The learner's observation, its mask, and the `Turn`.
        """
        while True:
            observation, mask, turn = self._batch.step_pick(
                row, rank, deals, self._what_roles_see, self._widest
            )
            role, games_begun, _seed, _game_seed, _outcome = turn
            if games_begun != self._games_begun[row]:
                self._start_game(row, turn)
            if self._widths_differ:  # Cut it to this role's view. NOBODY gets the learner's.
                observation = observation[: self._widths[max(role, LEARNER)]]
            if role <= LEARNER:  # The learner must pick, or its episode has ended.
                return observation, mask, turn
            rank = self._ask[row][role](observation, mask, turn)
            opponents_picks.append(rank)

    def way_to_ask_learner(self, row: int) -> Ask:
        """For a learner that is one of the players, in the game of the last `step`."""
        return self._ask[row][LEARNER]

    def _start_game(self, row: int, turn: Turn) -> None:
        """Tell each player of the new game, and note how to ask it there."""
        _role, games_begun, _seed, _game_seed, outcome = turn
        _reward, _loser_share, _terminated, learners_seat, _tricks = outcome
        ask = {}
        for role, bound in enumerate(self.players):
            if bound:
                seat = (learners_seat + role) % len(self.players)
                ask[role] = bound.start_game(self._batch, row, seat, games_begun)
        self._ask[row] = ask
        self._games_begun[row] = games_begun
