"""What a network gets that scores one rank at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.last_cards import LAST_CARDS_WIDTH, last_cards
from drunkard_agents.trained.layers import Floats
from drunkard_env import Rules, observation_layout
from drunkard_env._engine.counting.forecast import TERM_SCALE, TERMS, forecast
from drunkard_env._engine.counting.projection import PROSPECTS, project
from drunkard_env._engine.counting.rules import CountingRules, counting_rules
from drunkard_env._engine.counting.scratch import SCRATCH
from drunkard_env._engine.for_agents import add_up, inlined, kernel, load
from drunkard_env.layout import View, check_observations, observation_size
from drunkard_env.rules import has_tie_choice

COMPILES = "a network's inputs"
_BY_RANK = ("offer", "pot", "unseen", "decks", "meets", "face_down", "cards")


class RankInputs:
    """A row for each rank on offer. With `forecast`, its width does not depend on the deck.

    It holds the observation, with each part that goes by rank cut down to this rank; the rank's
    height; three of the rules; and, with `forecast`, the counter's terms less their mean over the
    offer. Those need card memory, so a view without it has none. A window of events gives way to
    what `last_cards` picks from it. With `forecast`, the parts that `full_memory` adds give way to
    the prospects that `project` works out from them, which takes a game of two.
    """

    def __init__(self, rules: Rules, view: View = "memory", forecast: bool = True) -> None:
        summed_up = forecast and view == "full_memory"
        read: View = "memory" if summed_up else view
        layout, ranks = observation_layout(rules, read), rules.ranks
        self._view, self._size = view, observation_size(rules, view)
        self._window = layout.pop("events", None)
        columns = []
        for name, part in layout.items():
            own = np.arange(part.slice.start, part.slice.stop)
            columns.append(
                own.reshape(-1, ranks).T if name in _BY_RANK else np.tile(own, (ranks, 1))
            )
        height = np.linspace(-1, 1, ranks)
        told = rules.mode == "first_out", rules.tie_break == "face_up", has_tie_choice(rules)
        fixed = np.column_stack([height, height == -1, height == 1, np.tile(told, (ranks, 1))])
        self._ranks, self._fields = ranks, tuple(counting_rules(rules))
        self._columns = np.ascontiguousarray(np.hstack(columns), np.uint16)
        self._fixed = np.ascontiguousarray(fixed, np.float32)
        self.projects = summed_up and rules.players == 2
        self.read_size = observation_size(rules, read)
        """So many numbers at the start of an observation are used as they are."""
        self.terms_at: int = self._columns.shape[1] + fixed.shape[1]
        terms = len(TERMS) if forecast and "meets" in layout else 0
        self._written = self.terms_at + terms + (PROSPECTS if self.projects else 0)
        self.width = self._written + (LAST_CARDS_WIDTH if self._window else 0)

    def __call__(self, observations: Any) -> tuple[NDArray[np.bool_], Floats, Floats]:
        """The ranks on offer as (games, ranks), their rows in that order, and each game's gain.

        That is what `project` returns, for a critic, or else 0.
        """
        seen = check_observations(observations, self._view, self._size)
        offered = np.empty((len(seen), self._ranks), np.bool_)
        rows = np.empty((offered.size, self._written), np.float32)
        gains, copy = np.zeros(len(seen), np.float32), np.empty(self.read_size, np.float32)
        tables, out = (self._columns, self._fixed), (offered, rows, gains)
        rows = rows[: _write_rows(self._fields, tables, seen, copy, SCRATCH.arrays, out)]
        if self._window:
            rows = np.hstack([rows, last_cards(seen[:, self._window.slice], offered)])
        return offered, rows, gains


@kernel
def _write_rows(
    fields: Any, tables: Any, observations: Any, copy: Any, scratch: Any, out: Any
) -> int:
    """Returns the number of rows."""
    counting, (columns, fixed), (offered, rows, gains) = CountingRules(*fields), tables, out
    terms, slots, prospects, cards, opens = scratch
    row, terms_at = 0, columns.shape[1] + fixed.shape[1]
    prospects_at = terms_at + len(terms)
    for index in range(len(observations)):
        seen, start, first, stop = observations[index], row, 0, 0
        offer = load(seen, counting.offer_at, counting.ranks)
        if rows.shape[1] > prospects_at and add_up(offer) > 0:
            for at in range(len(copy)):
                copy[at] = seen[at]
            gains[index], seen = project(counting, seen, copy, prospects, cards, opens), copy
        if rows.shape[1] > terms_at:
            first, stop = forecast(counting, seen, terms, slots)
        for rank in range(counting.ranks):
            offered[index, rank] = seen[counting.offer_at + rank] > 0
            if offered[index, rank]:
                for column in range(columns.shape[1]):
                    rows[row, column] = seen[columns[rank, column]]
                for column in range(fixed.shape[1]):
                    rows[row, columns.shape[1] + column] = fixed[rank, column]
                for term in range(min(len(terms), rows.shape[1] - terms_at)):
                    rows[row, terms_at + term] = terms[term, rank] if first <= term < stop else 0
                for column in range(prospects_at, rows.shape[1]):
                    rows[row, column] = prospects[column - prospects_at, rank]
                row += 1
        for column in range(terms_at + first, terms_at + stop):
            # With the sign, a term that is good in one mode is mostly good in the other.
            _centre(rows[start:row], column, TERM_SCALE if counting.wants_cards else -TERM_SCALE)
    return row


@inlined
def _centre(rows: Any, column: int, scale: float) -> None:
    total = 0.0
    for row in range(len(rows)):
        total += rows[row, column]
    for row in range(len(rows)):
        rows[row, column] = (rows[row, column] - total / len(rows)) * scale
