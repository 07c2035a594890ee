"""What a network that scores ranks takes from the `events` view's window."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Event
from drunkard_env._engine.for_agents import Floats, inlined, kernel

COMPILES = "a network's inputs"
CARDS = 4
_INPUTS_PER_CARD = 3
_HEIGHT, _TIMES_HEIGHT, _SAME_RANK = range(_INPUTS_PER_CARD)
LAST_CARDS_WIDTH = _INPUTS_PER_CARD * CARDS
_NUMBERS_PER_EVENT = 3
_KIND, _SEAT, _RANK = range(_NUMBERS_PER_EVENT)
_PUT = Event.PUT.value
_KINDS = len(Event)


def last_cards(windows: Floats, offered: NDArray[np.bool_]) -> Floats:
    """A row for each rank on offer, about the last `CARDS` cards that the seat put back.

    Each card, newest first, gives its height from -1 to 1, that times the rank's height, and
    whether it has the rank. All three are 0 where the window has no more such cards.
    """
    rows = np.zeros((np.count_nonzero(offered), CARDS, _INPUTS_PER_CARD), np.float32)
    events = np.ascontiguousarray(windows).reshape(len(windows), -1, _NUMBERS_PER_EVENT)
    _write_rows(events, offered, rows)
    return rows.reshape(-1, LAST_CARDS_WIDTH)


@kernel
def _write_rows(windows: Floats, offered: NDArray[np.bool_], rows: Floats) -> None:
    ranks = offered.shape[1]
    row = 0
    for index in range(len(windows)):
        for rank in range(ranks):
            if offered[index, rank]:
                _write_row(rows[row], windows[index], rank, ranks)
                row += 1


@inlined
def _write_row(row: Floats, events: Floats, rank: int, ranks: int) -> None:
    card = 0
    for event in range(len(events)):
        if _decode(events[event, _KIND], _KINDS) != _PUT:
            continue
        rank_put = _decode(events[event, _RANK], ranks)
        height = _height(rank_put, ranks)
        row[card, _HEIGHT] = height
        row[card, _TIMES_HEIGHT] = height * _height(rank, ranks)
        row[card, _SAME_RANK] = rank_put == rank
        card += 1
        if card == CARDS:
            return


@inlined
def _decode(number: float, choices: int) -> int:
    """The view holds one of so many choices as (choice + 1) / choices."""
    return int(number * choices + 0.5) - 1


@inlined
def _height(rank: int, ranks: int) -> float:
    return 2 * rank / (ranks - 1) - 1
