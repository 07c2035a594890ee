"""A tally counts cards by rank in one integer, so that tallies add and subtract in one step.

Each rank has four bits. The bits above them count cards of unknown rank, the pseudo-rank `UNSEEN`.
"""

from drunkard_env._engine.machine.bits import either, highest_bit, lowest_bit
from drunkard_env._engine.machine.jit import inlined

UNSEEN = 13
MOST_OF_A_RANK = 15
_UNSEEN_SHIFT = 4 * UNSEEN
_RANK_BITS = (1 << _UNSEEN_SHIFT) - 1
_ONE_OF_EACH = _RANK_BITS // 15
_LOW_HALVES = 0x0F0F0F0F0F0F0F0F
_ONE_PER_BYTE = 0x0101010101010101


@inlined
def one(rank: int) -> int:
    """The tally of one card."""
    return 1 << (4 * rank)


@inlined
def one_of_each_below(rank: int) -> int:
    """The tally of one card of each lower rank."""
    return _ONE_OF_EACH & (one(rank) - 1)


@inlined
def count(tally: int, rank: int) -> int:
    """The number of cards of this rank."""
    return (tally >> (4 * rank)) & 15


@inlined
def unseen(tally: int) -> int:
    """The number of cards of unknown rank."""
    return tally >> _UNSEEN_SHIFT


@inlined
def total(tally: int) -> int:
    """The number of all cards."""
    ranks = tally & _RANK_BITS
    per_byte = (ranks & _LOW_HALVES) + ((ranks >> 4) & _LOW_HALVES)
    # The product's top byte is the sum of all the bytes.
    seen = ((per_byte * _ONE_PER_BYTE) >> 56) & 255
    return seen + unseen(tally)


@inlined
def lowest(tally: int) -> int:
    """The lowest rank of a tally that is not empty."""
    return min(lowest_bit(tally) >> 2, UNSEEN)


@inlined
def highest(tally: int) -> int:
    """The highest rank of a tally that is not empty and has no unseen cards."""
    return highest_bit(tally) >> 2


@inlined
def only_rank(tally: int) -> int:
    """The rank that all the cards have, or `UNSEEN` if they may differ."""
    rank = lowest(tally)
    has_no_higher = tally >> (4 * rank) <= MOST_OF_A_RANK
    return either(has_no_higher, rank, UNSEEN)


@inlined
def nearest(tally: int, rank: int) -> int:
    """The rank in the tally that is nearest to `rank`, the lower one at equal distance."""
    below = tally & (one(rank) - 1)
    above = tally - below
    # Either side may be empty. An extra card at its far end spares a branch for that.
    lower = highest(below | 1)
    upper = lowest(above | one(UNSEEN))
    is_lower = (above == 0) | ((below != 0) & (rank - lower <= upper - rank))
    return either(is_lower, lower, upper)


@inlined
def rank_at(tally: int, place: int) -> int:
    """The rank of card number `place`, counting from the lowest; unseen cards come last."""
    for rank in range(lowest(tally), UNSEEN):
        place -= count(tally, rank)
        if place < 0:
            return rank
    return UNSEEN
