"""The inputs of a network that scores one rank at a time.

It gets a row for each rank on offer, which holds, in this order:

1. The observation. Each part that has a number for every rank is cut down to this rank's.
2. Fixed numbers: the rank's height, and three of the rules.
3. With `forecast`, the counter's *terms*, each less its mean over the offer. They need card memory,
   so a view without it has none.
4. With `forecast`, the `full_memory` view and two players, the *prospects* that `project` works
   out. The parts that `full_memory` adds are left out of the row for any number of players.
5. On the `events` view, what `last_cards` takes from the window of events, which is left out.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.trained.last_cards import LAST_CARDS_WIDTH, last_cards
from drunkard_env import Part, Rules, observation_layout
from drunkard_env._engine.for_agents import (
    PROSPECTS,
    SCRATCH,
    TERM_SCALE,
    TERMS,
    CountingRules,
    Fields,
    Floats,
    Scratch,
    add_up,
    counting_fields,
    forecast,
    inlined,
    kernel,
    load,
    project,
)
from drunkard_env.layout import View, check_observations, observation_size
from drunkard_env.rules import has_tie_choice

COMPILES = "a network's inputs"
_PARTS_BY_RANK = ("offer", "pot", "unseen", "decks", "meets", "face_down", "cards")


class RankInputs:
    """Turns observations into rows. With `forecast`, a row's width does not depend on the deck."""

    def __init__(self, rules: Rules, view: View = "memory", forecast: bool = True) -> None:
        self._view = view
        self._observation_size = observation_size(rules, view)
        self._ranks = rules.ranks
        self._fields = counting_fields(rules)

        self.projects = False
        """Whether the rows hold the prospects."""
        view_read = view
        if forecast and view == "full_memory":
            self.projects = rules.players == 2
            view_read = "memory"
        self.read_size = observation_size(rules, view_read)
        """So many numbers at the start of an observation are used as they are."""

        layout = observation_layout(rules, view_read)
        self._window = layout.pop("events", None)
        self._places = _places_to_read(layout, rules.ranks)
        self._fixed = _fixed_numbers(rules)
        self.terms_at: int = self._places.shape[1] + self._fixed.shape[1]
        """The column of the first term."""

        self._kernel_width = self.terms_at
        if forecast and "meets" in layout:
            self._kernel_width += len(TERMS)
        if self.projects:
            self._kernel_width += PROSPECTS
        self.width = self._kernel_width
        """The numbers in a row."""
        if self._window:
            self.width += LAST_CARDS_WIDTH

    def __call__(self, observations: NDArray[Any]) -> tuple[NDArray[np.bool_], Floats, Floats]:
        """Work out the inputs for some games, from one observation of each.

        Returns:
            Whether each rank is on offer, as (games, ranks). Then a row for each that is, in that
            order. Last, for a critic, the gain that `project` expects in each game, or else 0.
        """
        seen = check_observations(observations, self._view, self._observation_size)
        offered = np.empty((len(seen), self._ranks), np.bool_)
        rows = np.empty((offered.size, self._kernel_width), np.float32)
        gains = np.zeros(len(seen), np.float32)
        filled_in = np.empty(self.read_size, np.float32)
        row_count = _write_rows(
            self._fields,
            self._places,
            self._fixed,
            seen,
            filled_in,
            SCRATCH.arrays,
            offered,
            rows,
            gains,
        )
        rows = rows[:row_count]
        if self._window:
            rows = np.hstack([rows, last_cards(seen[:, self._window.slice], offered)])
        return offered, rows, gains  # A named tuple would slow the pick of a single game.


def _places_to_read(layout: Mapping[str, Part], ranks: int) -> NDArray[np.uint16]:
    """For each rank, the places in an observation that the start of its row is copied from."""
    blocks = []
    for name, part in layout.items():
        places = np.arange(part.slice.start, part.slice.stop)
        if name in _PARTS_BY_RANK:
            blocks.append(places.reshape(-1, ranks).T)
        else:
            blocks.append(np.tile(places, (ranks, 1)))
    return np.ascontiguousarray(np.hstack(blocks), np.uint16)


def _fixed_numbers(rules: Rules) -> Floats:
    """For each rank, the numbers of its row that are the same all through the game."""
    height = np.linspace(-1, 1, rules.ranks)
    is_lowest = height == -1
    is_highest = height == 1
    flags = [rules.mode == "first_out", rules.tie_break == "face_up", has_tie_choice(rules)]
    numbers = np.column_stack([height, is_lowest, is_highest, np.tile(flags, (rules.ranks, 1))])
    return np.ascontiguousarray(numbers, np.float32)


@kernel
def _write_rows(
    fields: Fields,
    places: NDArray[np.uint16],
    fixed: Floats,
    observations: Floats,
    filled_in: Floats,
    scratch: Scratch,
    offered: NDArray[np.bool_],
    rows: Floats,
    gains: Floats,
) -> int:
    """Fill the last three arrays, and return the number of rows.

    The width of `rows` tells whether terms and prospects are wanted. `filled_in` is room for a copy
    of one observation, whose gaps `project` fills.
    """
    counting = CountingRules(*fields)
    terms, slots, prospects, cards, opens = scratch
    terms_at = places.shape[1] + fixed.shape[1]
    prospects_at = terms_at + len(terms)
    has_terms = rows.shape[1] > terms_at
    has_prospects = rows.shape[1] > prospects_at
    # With the sign, a term that is good in one mode is mostly good in the other.
    scale = TERM_SCALE if counting.wants_cards else -TERM_SCALE

    row = 0
    for index in range(len(observations)):
        seen = observations[index]
        if has_prospects and add_up(load(seen, counting.offer_at, counting.ranks)) > 0:
            _copy(seen, filled_in)
            gains[index] = project(counting, seen, filled_in, prospects, cards, opens)
            seen = filled_in
        first_term = stop_term = 0
        if has_terms:
            first_term, stop_term = forecast(counting, seen, terms, slots)

        first_row = row
        for rank in range(counting.ranks):
            offered[index, rank] = seen[counting.offer_at + rank] > 0
            if offered[index, rank]:
                _write_start(rows[row], seen, places[rank], fixed[rank])
                if has_terms:
                    _write_column(rows[row, terms_at:], terms, rank, first_term, stop_term)
                if has_prospects:
                    _write_column(rows[row, prospects_at:], prospects, rank, 0, len(prospects))
                row += 1
        _centre(rows[first_row:row], terms_at + first_term, terms_at + stop_term, scale)
    return row


@inlined
def _copy(source: Floats, target: Floats) -> None:
    """Fill `target` from the start of `source`. Assigning a slice would allocate."""
    for at in range(len(target)):
        target[at] = source[at]


@inlined
def _write_start(row: Floats, seen: Floats, places: NDArray[np.uint16], fixed: Floats) -> None:
    for column in range(len(places)):
        row[column] = seen[places[column]]
    for column in range(len(fixed)):
        row[len(places) + column] = fixed[column]


@inlined
def _write_column(target: Floats, table: Floats, rank: int, first: int, stop: int) -> None:
    """Copy the rank's column of `table`. Only its lines from `first` up to `stop` are in use."""
    for line in range(len(table)):
        target[line] = table[line, rank] if first <= line < stop else 0


@inlined
def _centre(rows: Floats, first: int, stop: int, scale: float) -> None:
    """In the columns from `first` up to `stop`, subtract the mean and then scale."""
    for column in range(first, stop):
        total = 0.0
        for row in range(len(rows)):
            total += rows[row, column]
        mean = total / len(rows)
        for row in range(len(rows)):
            rows[row, column] = (rows[row, column] - mean) * scale
