"""What each rank on offer gains in the tricks to come, if the other cards follow it well.

The cards on offer will fill the seat's slots from `pick` up to `held`, the size of its deck then.
"""

import numpy as np

from drunkard_env._engine.counting.forecast import TERM_SCALE
from drunkard_env._engine.counting.rules import CountingRules, sign_of_gain
from drunkard_env._engine.counting.tricks import Table, as_chances, get, play_trick, put, put_rank
from drunkard_env._engine.machine.jit import inlined, part_of_caller
from drunkard_env._engine.machine.lanes import Lanes, add_up, filled, lane, load, zeros
from drunkard_env._engine.machine.types import Floats

SLOTS = 6
"""The slots that are looked at: the pick's and those after it, as many as a tie's pot fills."""
_BY_VALUE, _BY_COUNT = range(2)


@inlined
def try_each_rank(
    rules: CountingRules, table: Table, pick: int, held: int, offer: Lanes, gains: Floats
) -> None:
    """Write two rows: what each rank gains over the offer's mean, by value and by count.

    `offer` has each rank's share of the cards on offer. The table must have all the opponent's
    cards in place, and count no pairs.
    """
    values = load(rules.values, 0, rules.ranks)
    cards_on_offer = offer * (held - pick)
    for rank in range(rules.ranks):
        if lane(offer, rank) != 0:
            gained = _best_order_from(rules, table, pick, held, cards_on_offer, rank)
            gains[_BY_VALUE, rank] = add_up(gained * values)
            gains[_BY_COUNT, rank] = add_up(gained)
    for row in (_BY_VALUE, _BY_COUNT):
        mean = filled(add_up(get(gains, row) * offer), rules.ranks)
        put(gains, row, (get(gains, row) - mean) * (TERM_SCALE * sign_of_gain(rules)))


@part_of_caller
def _best_order_from(
    rules: CountingRules, table: Table, pick: int, held: int, left: Lanes, first_rank: int
) -> Lanes:
    """The cards gained by a good order of the cards `left` that starts with this rank.

    Each later slot in turn gets the card that does best there, while the rest lie mixed.
    """
    values = load(rules.values, 0, rules.ranks)
    # The card for the last slot needs no choosing.
    stop = max(min(held, pick + SLOTS) - 1, pick + 1)
    best_gained = zeros()
    for slot in range(pick, stop):
        best_rank = first_rank
        best_value = -np.inf
        for rank in range(rules.ranks):
            may_lie_here = lane(left, rank) > 0.5 and (slot > pick or rank == first_rank)
            if not may_lie_here:
                continue
            _put_before_the_rest(table, slot, held, rank, left)
            gained = _play_order(rules, table, pick, held)
            value = add_up(gained * values) * sign_of_gain(rules)
            if value > best_value:
                best_rank = rank
                best_value = value
                best_gained = gained
        put_rank(table.mine, slot, best_rank)
        left -= get(table.mine, slot)
    return best_gained


@part_of_caller
def _put_before_the_rest(table: Table, slot: int, held: int, rank: int, left: Lanes) -> None:
    """Put a card of this rank in the slot, and the others that are `left` mixed after it."""
    put_rank(table.mine, slot, rank)
    rest = as_chances(left - get(table.mine, slot))
    for later in range(slot + 1, held):
        put(table.mine, later, rest)


@inlined
def _play_order(rules: CountingRules, table: Table, pick: int, held: int) -> Lanes:
    """The cards that the seat expects to gain in the tricks that its order touches."""
    round_size = rules.face_down_cards + 1
    first = max(pick - round_size, 0)
    stop = min(held + round_size, pick + SLOTS)
    opens = table.opens_after[:, 0]  # No pairs are counted.
    for slot in range(pick + 1, stop):
        opens[slot] = 0

    gained = zeros()
    for slot in range(first, stop):
        if slot <= pick:  # The order cannot change whether a trick opens here.
            opens[slot] = table.opens[slot]
        taken = play_trick(rules, table, slot) * opens[slot]
        gained += taken + get(table.theirs, slot) - get(table.mine, slot)
    # That is how far the seat's lead grows. Each card that changes hands adds two to it.
    return gained * 0.5
