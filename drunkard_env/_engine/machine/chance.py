"""Random streams: SplitMix64 (Steele, Lea and Flood, 2014), one 64-bit word each."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.types import Array

Bits = TypeVar("Bits", np.uint64, NDArray[np.uint64])
"""One word or, when called from Python, a whole array of them."""

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@inlined
def _scramble(bits: Bits) -> Bits:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    return bits ^ (bits >> np.uint64(31))


@inlined
def branch(seed: Bits, number: int) -> Bits:
    """The seed of an independent stream, one for each number."""
    return _scramble(_scramble(seed + _STEP) + np.uint64(number) * _STEP)


def seed_of_branch(bits: int, number: int) -> int:
    """The inverse of `branch`: the seed whose branch of this number has these bits."""
    step = int(_STEP)
    scrambled_seed = (_unscramble(bits) - number * step) % 2**64
    return (_unscramble(scrambled_seed) - step) % 2**64


def _unscramble(bits: int) -> int:
    """Undo the steps of `_scramble`, from the last to the first."""
    for shift, multiplier in ((31, _SECOND_MULTIPLIER), (27, _FIRST_MULTIPLIER), (30, 1)):
        bits ^= (bits >> shift) ^ (bits >> (2 * shift))
        bits = bits * pow(int(multiplier), -1, 2**64) % 2**64
    return bits


@inlined
def next_bits(streams: Array[np.uint64], which: int) -> np.uint64:
    """Draw 64 bits from one of the streams."""
    streams[which] += _STEP
    return _scramble(streams[which])


@inlined
def scale_down(bits: np.uint64, bound: int) -> int:
    """Turn 64 random bits into a number below `bound`. The bias is under `bound` in 2^32."""
    high_half = bits >> np.uint64(32)
    scaled = (high_half * np.uint64(bound)) >> np.uint64(32)
    return int(np.int64(scaled))


@inlined
def random_below(streams: Array[np.uint64], which: int, bound: int) -> int:
    return scale_down(next_bits(streams, which), bound)


@inlined
def shuffle(
    cards: Array[int], start: int, stop: int, streams: Array[np.uint64], which: int
) -> None:
    """Shuffle `cards[start:stop]` by Fisher and Yates's method, with one of the streams."""
    if stop - start > 1:
        # Most pots are two cards, and a swap at fixed places holds up no later load.
        second = random_below(streams, which, 2)
        cards[start], cards[start + 1] = cards[start + 1 - second], cards[start + second]
    for last in range(start + 2, stop):
        other = start + random_below(streams, which, last + 1 - start)
        cards[last], cards[other] = cards[other], cards[last]
