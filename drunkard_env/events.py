"""What happens in a game, one event at a time."""

import enum

import numpy as np
from numpy.typing import NDArray

from drunkard_env.engine import recording


class Event(enum.IntEnum):
    """The first column of `info["events"]`. The others are the seat and the rank, or -1."""

    OPEN = recording.OPEN
    """A trick's opening card, face up."""
    FACE_DOWN = recording.FACE_DOWN
    """A card laid face down in a tie. It has no rank."""
    FACE_UP = recording.FACE_UP
    """A card laid face up in a tie."""
    TAKE = recording.TAKE
    """The seat takes the pot."""
    OUT = recording.OUT
    """The seat has no cards and goes out."""
    LOOK = recording.LOOK
    """A card that the viewer lifts for a decision, in the order of the offer."""
    PUT = recording.PUT
    """A card that the viewer puts back, in the order that it will be played."""


def as_seen(
    log: NDArray[np.int32], viewers: NDArray[np.int8], players: int
) -> tuple[NDArray[np.int32], NDArray[np.int8]]:
    """Turn the engine's log into what each event's viewer saw: its rows, and (kind, role, rank)."""
    rows, kinds, seats, cards = log.T
    roles = (seats - viewers) % players
    ranks = np.where(kinds == Event.FACE_DOWN, recording.NO_CARD, cards >> 2)
    visible = (roles == 0) | ((kinds != Event.LOOK) & (kinds != Event.PUT))
    return rows[visible], np.stack([kinds, roles, ranks], axis=1)[visible].astype(np.int8)
