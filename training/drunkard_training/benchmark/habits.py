"""Counting how an agent picks between two cards, for the report's “What the best agents do”."""

import numpy as np

from drunkard_env import Rules, observation_layout
from drunkard_env._engine.for_training import RANK, Batch, Rows
from drunkard_env.layout import LARGE_OFFER, VIEWS
from drunkard_env.policies import Player
from drunkard_training.benchmark.plan import is_headline


def shows_habits(player: Player, rules: Rules) -> bool:
    """Whether this agent's habits can be counted under these rules."""
    return VIEWS[player.env_view].keeps_memory and is_headline(rules) and rules.face_down_cards == 1


class Habits:
    """Watches how an agent picks between two cards. Each count is [lower card, higher card]."""

    def __init__(self, rules: Rules) -> None:
        self._layout = observation_layout(rules)
        self._ranks = rules.ranks
        self.ties = np.zeros(2, np.int64)
        """Which card it turns up in a tie."""
        self.pairs = np.zeros((2, rules.ranks, 2), np.int64)
        """Which of a won pair goes first, by the rank of the card one, and two, before it."""

    def __call__(self, batch: Batch, rows: Rows, _role: int, picks: Rows) -> None:
        """Count one pick in each of these games."""
        seen = batch.observe(rows, batch.learners(rows), "memory")
        part = {name: seen[:, each.slice] for name, each in self._layout.items()}
        offered = part["offer"] > 0
        lowest = offered.argmax(axis=1)
        highest = self._ranks - 1 - offered[:, ::-1].argmax(axis=1)
        picked_higher = (2 * picks > lowest + highest).astype(np.int64)

        in_tie, in_trick, _ = part["decision"].T > 0
        self.ties += np.bincount(picked_higher[in_tie], minlength=2)

        is_first_pick = ~part["picked"].any(axis=1)
        has_two_cards = part["offer_size"][:, 0] == 2 / LARGE_OFFER
        is_pair = in_trick & is_first_pick & has_two_cards
        before = part["before"].reshape(-1, *self._layout["before"].shape)
        for back in range(2):
            # The view holds (rank + 1) / ranks, or 0 for a card that is not known.
            rank = np.rint(before[:, -1 - back, RANK] * self._ranks - 1).astype(np.int64)
            counted = is_pair & (rank >= 0)
            np.add.at(self.pairs[back], (rank[counted], picked_higher[counted]), 1)
