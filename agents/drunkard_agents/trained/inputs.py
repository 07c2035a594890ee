"""What a network gets that scores one rank at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.counting.forecast import TERMS, forecast, new_scratch
from drunkard_agents.counting.rules import CountingRules, counting_rules
from drunkard_agents.trained.last_cards import LAST_CARDS_WIDTH, last_cards
from drunkard_env import Rules, observation_layout
from drunkard_env._engine.for_agents import inlined, kernel
from drunkard_env.layout import View, check_observations, observation_size
from drunkard_env.rules import has_tie_choice

COMPILES = "a network's inputs"
TERM_SCALE = 4.0
"""Brings the terms' differences to about the size of the other inputs."""
_BY_RANK = ("offer", "pot", "unseen", "decks", "meets")


class RankInputs:
    """A row for each rank on offer. Its width does not depend on the deck.

    It holds the observation, with each part that goes by rank cut down to this rank; the rank's
    height; three of the rules; and, with `forecast`, the counter's terms less their mean over the
    offer. Those need card memory, so a view without it has none. A window of events gives way to
    what `last_cards` picks from it.
    """

    def __init__(self, rules: Rules, view: View = "memory", forecast: bool = True) -> None:
        layout, ranks = observation_layout(rules, view), rules.ranks
        self._view, self._size = view, observation_size(rules, view)
        self._offer, self._counting = layout["offer"].slice, counting_rules(rules)
        self._window = layout.pop("events", None)
        columns = []
        for name, part in layout.items():
            own = np.arange(part.slice.start, part.slice.stop)
            columns.append(
                own.reshape(-1, ranks).T if name in _BY_RANK else np.tile(own, (ranks, 1))
            )
        self._columns = np.ascontiguousarray(np.hstack(columns))
        height = np.linspace(-1, 1, ranks)
        told = rules.mode == "first_out", rules.tie_break == "face_up", has_tie_choice(rules)
        fixed = np.column_stack([height, height == -1, height == 1, np.tile(told, (ranks, 1))])
        self._fixed = np.ascontiguousarray(fixed, np.float32)
        terms = len(TERMS) if forecast and "meets" in layout else 0
        self._written = self._columns.shape[1] + fixed.shape[1] + terms
        self.width: int = self._written + (LAST_CARDS_WIDTH if self._window else 0)

    def __call__(self, observations: Any) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
        """The ranks on offer as (games, ranks), and their rows in that order."""
        seen = check_observations(observations, self._view, self._size)
        offered = seen[:, self._offer] > 0
        rows = np.zeros((np.count_nonzero(offered), self._written), np.float32)
        scratch = new_scratch(self._counting)
        _write_rows(tuple(self._counting), self._columns, self._fixed, seen, *scratch, rows)
        if self._window:
            rows = np.hstack([rows, last_cards(seen[:, self._window.slice], offered)])
        return offered, rows


@kernel
def _write_rows(
    fields: Any, columns: Any, fixed: Any, observations: Any, terms: Any, slots: Any, rows: Any
) -> None:
    counting, row, terms_at = CountingRules(*fields), 0, columns.shape[1] + fixed.shape[1]
    for index in range(len(observations)):
        seen, start, first, stop = observations[index], row, 0, 0
        if rows.shape[1] > terms_at:
            first, stop = forecast(counting, seen, terms, slots)
        for rank in range(counting.ranks):
            if seen[counting.offer_at + rank] > 0:
                for column in range(columns.shape[1]):
                    rows[row, column] = seen[columns[rank, column]]
                for column in range(fixed.shape[1]):
                    rows[row, columns.shape[1] + column] = fixed[rank, column]
                for term in range(first, stop):
                    rows[row, terms_at + term] = terms[term, rank]
                row += 1
        for column in range(terms_at + first, terms_at + stop):
            # With the sign, a term that is good in one mode is mostly good in the other.
            _centre(rows[start:row], column, TERM_SCALE if counting.wants_cards else -TERM_SCALE)


@inlined
def _centre(rows: Any, column: int, scale: float) -> None:
    total = 0.0
    for row in range(len(rows)):
        total += rows[row, column]
    for row in range(len(rows)):
        rows[row, column] = (rows[row, column] - total / len(rows)) * scale
