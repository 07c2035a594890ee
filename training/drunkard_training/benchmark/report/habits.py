"""The habits that the report tells of, from the counts of picks in a cell."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_training.benchmark.folder import Row

_CLEAR_HABIT = 0.1
"""A habit is told if it shifts this share of the picks."""


class TieHabit(NamedTuple):
    """Which card an agent mostly turns up in a tie, and how often."""

    card: Literal["lower", "higher"]
    share: float


class OrderHabit(NamedTuple):
    """How often an agent puts the lower card first, after ranks below `middle` and after others."""

    middle: int
    after_low: float
    after_high: float


def pair_orders(cell: Row) -> NDArray[np.int64]:
    """How often the lower and the higher of two won cards went under first, by the rank before.

    With the tie choice, neighbours are lifted together, so that is the rank of the deck's last
    card. Without, a tie skips one card, so it is the last but one.
    """
    by_last_card, by_last_but_one = cell["habits"]["pairs"]
    if cell["rules"].tie_choice:
        return np.array(by_last_card)
    return np.array(by_last_but_one)


def tie_habit(cell: Row) -> TieHabit | None:
    """None if the agent turns up both cards about equally often."""
    lower, higher = cell["habits"]["ties"]
    ties = lower + higher
    if abs(lower - higher) <= 2 * _CLEAR_HABIT * ties:
        return None
    if lower > higher:
        return TieHabit("lower", lower / ties)
    return TieHabit("higher", higher / ties)


def order_habit(cell: Row) -> OrderHabit | None:
    """None if the rank before makes little difference to the agent's order."""
    counts = pair_orders(cell)
    middle = cell["rules"].ranks // 2
    halves = (counts[:middle], counts[middle:])
    if not all(half.sum() for half in halves):
        return None
    after_low, after_high = (half[:, 0].sum() / half.sum() for half in halves)
    if abs(after_high - after_low) < _CLEAR_HABIT:
        return None
    return OrderHabit(middle, after_low, after_high)
