"""What each rank on offer gains in the tricks to come, if the other cards follow it well."""

from typing import Any

import numpy as np

from drunkard_env._engine.counting.forecast import TERM_SCALE
from drunkard_env._engine.counting.rules import CountingRules
from drunkard_env._engine.counting.tricks import (
    MINE,
    ROOM,
    THEIRS,
    as_chances,
    get,
    play_trick,
    put,
    put_rank,
)
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.lanes import Lanes, add_up, filled, lane, load

SLOTS = 6
"""The pick's and those after it: as many as the pot of a tie fills."""


@inlined
def try_each_rank(
    rules: CountingRules, cards: Any, opens: Any, pick: int, held: int, offer: Lanes, gains: Any
) -> None:
    """Write two rows: what each rank gains over the offer's mean, by value and by count.

    After the rank, each slot gets the card that does best there while the rest lie mixed.
    """
    mine, values = cards[MINE], load(rules.values, 0, rules.ranks)
    sign, stop = 1 if rules.wants_cards else -1, max(min(held, pick + SLOTS) - 1, pick + 1)
    for rank in range(rules.ranks):
        if lane(offer, rank) == 0:
            continue
        left, gained = offer * (held - pick), filled(0, 0)
        for slot in range(pick, stop):
            best, best_value = rank, -np.inf
            for tried in range(rules.ranks):
                if lane(left, tried) > 0.5 and (slot > pick or tried == rank):
                    put_rank(mine, slot, tried)
                    for later in range(slot + 1, held):
                        put(mine, later, as_chances(left - get(mine, slot)))
                    result = _play_order(rules, cards, opens, pick, held)
                    if add_up(result * values) * sign > best_value:
                        best, best_value, gained = tried, add_up(result * values) * sign, result
            put_rank(mine, slot, best)
            left -= get(mine, slot)
        gains[0, rank], gains[1, rank] = add_up(gained * values), add_up(gained)
    for row in range(2):
        mean = filled(add_up(get(gains, row) * offer), rules.ranks)
        put(gains, row, (get(gains, row) - mean) * (TERM_SCALE * sign))


@inlined
def _play_order(rules: CountingRules, cards: Any, opens: Any, pick: int, held: int) -> Lanes:
    """The cards that the seat expects to gain in the tricks that its order touches.

    The opponent's cards stay as they were projected, so `opens` needs only its first column.
    """
    round_size, gained = rules.face_down_cards + 1, filled(0, 0)
    first, stop = max(pick - round_size, 0), min(held + round_size, pick + SLOTS)
    for slot in range(pick + 1, stop):
        opens[slot, 0] = 0
    for slot in range(first, stop):
        if slot <= pick:
            opens[slot, 0] = opens[slot, -1]
        taken = play_trick(rules, cards, opens, ROOM, 0, slot) * opens[slot, 0]
        gained += taken + get(cards[THEIRS], slot) - get(cards[MINE], slot)
    return gained * 0.5
