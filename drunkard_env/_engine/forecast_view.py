"""The `forecast` view: a few numbers that sum up the `full_memory` view.

It has a kernel of its own, apart from the other views, so that only those who use it wait for it
to compile. The summing up gets only the `full_memory` view, so it cannot know a hidden card.
"""

import numpy as np

from drunkard_env._engine.counting.forecast import TERM_SCALE, TERMS, forecast
from drunkard_env._engine.counting.projection import CARDS_GAINED, VALUE_GAINED, project
from drunkard_env._engine.counting.rules import (
    CountingRules,
    counting_fields,
    rank_in,
    sign_of_gain,
)
from drunkard_env._engine.counting.scratch import SCRATCH, Scratch
from drunkard_env._engine.counting.shares import value_share
from drunkard_env._engine.machine.jit import inlined, kernel
from drunkard_env._engine.machine.types import Fields, Floats
from drunkard_env._engine.observation import observe
from drunkard_env._engine.record import Records, Rows
from drunkard_env._engine.record_rules import PartStarts
from drunkard_env.layout import FORECAST_TERMS, VIEWS, observation_size
from drunkard_env.rules import Rules

COMPILES = "the forecast view"

_FULL_MEMORY = VIEWS["full_memory"].number
_TERM_COUNT = len(FORECAST_TERMS)
# The first terms are among the card counter's, and the last two come from `project`.
_COUNTER_TERMS = (
    TERMS.index("tie: chance to win"),
    TERMS.index("tie: chance to tie again"),
    TERMS.index("order: value captured by opening cards"),
    TERMS.index("order: edge in ties, by their stake"),
)
_PROJECTED_TERMS = (VALUE_GAINED, CARDS_GAINED)


class ForecastWriter:
    """Writes the view's own parts, under one set of rules. `observe` writes the table's."""

    def __init__(self, rules: Rules) -> None:
        self._fields = counting_fields(rules)
        self._full_size = observation_size(rules, "full_memory")
        self._memory_size = observation_size(rules, "memory")

    def write(self, games: Records, rows: Rows, seats: Rows, out: Floats) -> None:
        """`out` has a row for each of these games, as its seat sees it."""
        full = np.empty(self._full_size, np.float32)
        memory = np.empty(self._memory_size, np.float32)
        _write_rows(games, rows, seats, self._fields, SCRATCH.arrays, full, memory, out)


@kernel
def _write_rows(
    games: Records,
    rows: Rows,
    seats: Rows,
    fields: Fields,
    scratch: Scratch,
    full: Floats,
    memory: Floats,
    out: Floats,
) -> None:
    rules = CountingRules(*fields)
    for index in range(len(rows)):
        game = games[rows[index]]
        observe(game, seats[index], _FULL_MEMORY, full)
        _sum_up(rules, game.part_at, full, memory, scratch, out[index])


@inlined
def _sum_up(
    rules: CountingRules,
    at: PartStarts,
    full: Floats,
    memory: Floats,
    scratch: Scratch,
    out: Floats,
) -> None:
    """`at` has the place of each part, and `memory` is room for the start of `full`."""
    terms, slots, prospects, cards, opens = scratch
    for place in range(at.share, at.more_with_lowest + _TERM_COUNT):
        out[place] = 0
    share = value_share(rules, full)
    out[at.share] = _within_bounds(share)
    out[at.share_ahead] = _within_bounds(share)
    if not full[at.offer_size]:
        return

    for place in range(len(memory)):
        memory[place] = full[place]
    lowest = rank_in(full[at.offer_range], rules.ranks)
    highest = rank_in(full[at.offer_range + 1], rules.ranks)

    if rules.players == 2:
        gain = project(rules, full, memory, prospects, cards, opens)
        out[at.share_ahead] = _within_bounds(share + gain / (rules.ranks * rules.suits))
        # Prospects are scaled already, and signed so that more is better. Here more is more.
        sign = sign_of_gain(rules)
        for number, row in enumerate(_PROJECTED_TERMS):
            difference = (prospects[row, highest] - prospects[row, lowest]) * sign
            _write_difference(at, len(_COUNTER_TERMS) + number, difference, out)

    first, stop = forecast(rules, memory, terms, slots)
    for number, term in enumerate(_COUNTER_TERMS):
        if first <= term < stop:
            difference = (terms[term, highest] - terms[term, lowest]) * TERM_SCALE
            _write_difference(at, number, difference, out)


@inlined
def _write_difference(at: PartStarts, term: int, difference: float, out: Floats) -> None:
    """Every view lies between 0 and 1, so each sign has a part of its own."""
    out[at.more_with_highest + term] = _within_bounds(difference)
    out[at.more_with_lowest + term] = _within_bounds(-difference)


@inlined
def _within_bounds(number: float) -> float:
    return min(max(0.0, number), 1.0)
