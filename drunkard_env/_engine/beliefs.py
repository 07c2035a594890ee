"""From one seat's card memory to the chance of each rank."""

from typing import Any

import numpy as np

from drunkard_env._engine.machine.bits import each_bit
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.lanes import Lanes, add_up, clip, lane, spread
from drunkard_env._engine.machine.tally import (
    count,
    one,
    one_of_each_below,
    only_rank,
    total,
    unseen,
)
from drunkard_env._engine.memory import NO_PILE
from drunkard_env._engine.record import Record, seat_count

_ONE = np.float32(1)


@inlined
def chances_in(tally: int, unaccounted: Lanes) -> Lanes:
    """The chance of each rank for a card drawn from a tally."""
    return (spread(tally) + unaccounted * unseen(tally)) * (_ONE / np.float32(total(tally)))


@inlined
def chance_of(rank: int, tally: int, unaccounted: Lanes) -> Any:
    cards = np.float32(count(tally, rank)) + np.float32(unseen(tally)) * lane(unaccounted, rank)
    return cards / np.float32(total(tally))


@inlined
def deck_as_remembered(memory: Record, seat: int) -> tuple[Lanes, Any]:
    """A deck's expected count of each seen rank, and its expected number of unseen cards."""
    seen, not_seen = spread(memory.held[seat]), np.float32(unseen(memory.held[seat]))
    pile = memory.leaky_pile[seat]
    if pile != NO_PILE:
        tally = memory.tally[pile]
        gone = _ONE - np.float32(memory.in_deck[pile]) / np.float32(total(tally))
        seen -= spread(tally) * gone
        not_seen -= np.float32(unseen(tally)) * gone
    return seen, not_seen


@inlined
def unaccounted_chances(game: Record, viewer: int) -> Lanes:
    """The chance of each rank for an unseen card: the deck, less all that is placed elsewhere."""
    memory = game.memory[viewer]
    in_pot = game.pot_shown
    for place in each_bit(game.pot_face_down):
        in_pot += one(only_rank(memory.tally[memory.pile[game.pot[place]]]))
    left = spread(one_of_each_below(game.rules.ranks) * game.rules.suits) - spread(in_pot)
    for seat in range(seat_count(game)):
        left -= deck_as_remembered(memory, seat)[0]
    left = clip(left, game.rules.suits)
    return left * (_ONE / max(add_up(left), np.float32(1e-6)))
