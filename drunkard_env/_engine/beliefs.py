"""From one seat's card memory to the chance of each rank.

`unaccounted` is always what `unaccounted_chances` returns: the chances for a card never seen.
"""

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
from drunkard_env._engine.machine.types import Float32, float32
from drunkard_env._engine.memory import NO_PILE
from drunkard_env._engine.record import Memory, Record, seat_count

_ONE = float32(1)


@inlined
def chances_in(tally: int, unaccounted: Lanes) -> Lanes:
    """The chance of each rank for a card drawn from a tally."""
    expected_counts = spread(tally) + unaccounted * unseen(tally)
    return expected_counts * (_ONE / float32(total(tally)))


@inlined
def chance_of(rank: int, tally: int, unaccounted: Lanes) -> Float32:
    """The chance of one rank for a card drawn from a tally."""
    cards = float32(count(tally, rank)) + float32(unseen(tally)) * lane(unaccounted, rank)
    return cards / float32(total(tally))


@inlined
def deck_as_remembered(memory: Memory, seat: int) -> tuple[Lanes, Float32]:
    """A deck's expected count of each seen rank, and its expected number of unseen cards."""
    seen = spread(memory.held[seat])
    not_seen = float32(unseen(memory.held[seat]))
    pile = memory.leaky_pile[seat]
    if pile != NO_PILE:  # Each of its cards is as likely as any other to have left face down.
        tally = memory.tally[pile]
        gone = _ONE - float32(memory.in_deck[pile]) / float32(total(tally))
        seen -= spread(tally) * gone
        not_seen -= float32(unseen(tally)) * gone
    return seen, not_seen


@inlined
def unaccounted_chances(game: Record, viewer: int) -> Lanes:
    """The chance of each rank for an unseen card: the deck, less all that is placed elsewhere."""
    memory = game.memory[viewer]
    in_pot = game.pot_shown
    for place in each_bit(game.pot_face_down):
        pile = memory.pile[game.pot[place]]
        in_pot += one(only_rank(memory.tally[pile]))
    all_cards = one_of_each_below(game.rules.ranks) * game.rules.suits
    left = spread(all_cards) - spread(in_pot)
    for seat in range(seat_count(game)):
        seen, _ = deck_as_remembered(memory, seat)
        left -= seen
    left = clip(left, game.rules.suits)
    return left * (_ONE / max(add_up(left), float32(1e-6)))
