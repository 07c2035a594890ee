"""What a network that scores ranks takes from the `events` view's window."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Event
from drunkard_env._engine.for_agents import kernel

COMPILES = "a network's inputs"
CARDS = 4
_HEIGHT, _TIMES_HEIGHT, _SAME_RANK = _INPUTS = range(3)
LAST_CARDS_WIDTH = len(_INPUTS) * CARDS
_KIND, _SEAT, _RANK = _EVENT_FIELDS = range(3)
_PUT = Event.PUT.value + 1
_KINDS = len(Event)


def last_cards(windows: NDArray[np.float32], offered: NDArray[np.bool_]) -> NDArray[np.float32]:
    """A row for each rank on offer, about the last `CARDS` cards that the seat put back.

    Each card, newest first, gives its height from -1 to 1, that times the rank's height, and
    whether it has the rank. All three are 0 where the window has no more such cards.
    """
    rows = np.zeros((np.count_nonzero(offered), CARDS, len(_INPUTS)), np.float32)
    events = np.ascontiguousarray(windows).reshape(len(windows), -1, len(_EVENT_FIELDS))
    _write_cards(events, offered, rows)
    return rows.reshape(-1, LAST_CARDS_WIDTH)


@kernel
def _write_cards(windows: Any, offered: Any, rows: Any) -> None:
    row, ranks = 0, offered.shape[1]
    for index in range(len(windows)):
        for rank in range(ranks):
            if offered[index, rank]:
                found, at = 0, 0
                while found < CARDS and at < windows.shape[1]:
                    if int(windows[index, at, _KIND] * _KINDS + 0.5) == _PUT:
                        put = int(windows[index, at, _RANK] * ranks + 0.5) - 1
                        height = 2 * put / (ranks - 1) - 1
                        rows[row, found, _HEIGHT] = height
                        rows[row, found, _TIMES_HEIGHT] = height * (2 * rank / (ranks - 1) - 1)
                        rows[row, found, _SAME_RANK] = put == rank
                        found += 1
                    at += 1
                row += 1
