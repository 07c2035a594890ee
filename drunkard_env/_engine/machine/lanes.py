"""`Lanes`: one float32 per rank, all worked on at once.

This file says what they do. Compiled code holds them in a vector register: see `vectors.py`.
"""

from typing import Any

import numpy as np

from drunkard_env._engine.machine.tally import UNSEEN, count

WIDTH = 16


class Lanes:
    """They add, subtract and multiply lane by lane, by lanes or by a number."""

    def __init__(self, values: Any) -> None:
        self.values = np.asarray(values, np.float32)

    def __add__(self, other: Any) -> "Lanes":
        return Lanes(self.values + _floats(other))

    def __sub__(self, other: Any) -> "Lanes":
        return Lanes(self.values - _floats(other))

    def __mul__(self, other: Any) -> "Lanes":
        return Lanes(self.values * _floats(other))


def spread(tally: int) -> Lanes:
    """A tally's count of each rank. Unseen cards are left out."""
    return Lanes([count(tally, rank) if rank < UNSEEN else 0 for rank in range(WIDTH)])


def clip(lanes: Lanes, highest: float) -> Lanes:
    """Each lane brought within 0 and `highest`."""
    return Lanes(np.minimum(np.where(lanes.values > 0, lanes.values, 0), highest))


def lane(lanes: Lanes, rank: int) -> Any:
    return lanes.values[rank]


def add_up(lanes: Lanes) -> Any:
    """The sum of the lanes, added half to half so that every machine rounds alike."""
    sums = lanes.values
    while half := len(sums) // 2:
        sums = sums[:half] + sums[half:]
    return sums[0]


def store(row: Any, start: int, lanes: Lanes, size: int) -> None:
    """Write the first `size` lanes to a contiguous float32 or int8 row, from `start` on."""
    row[start : start + size] = lanes.values[:size]


def load(row: Any, start: int, size: int) -> Lanes:
    """Read `size` lanes from a contiguous float32 row, from `start` on. The rest are 0."""
    return Lanes([*row[start : start + size], *[0] * (WIDTH - size)])


def _floats(operand: Any) -> Any:
    return operand.values if isinstance(operand, Lanes) else np.float32(operand)
