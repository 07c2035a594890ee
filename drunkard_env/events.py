"""What happens in a game, one event at a time."""

import enum


class Event(enum.IntEnum):
    """The first column of `info["events"]`. The others are the seat and the rank, or -1."""

    OPEN = 0
    """A trick's opening card, face up."""
    FACE_DOWN = 1
    """A card laid face down in a tie. It has no rank."""
    FACE_UP = 2
    """A card laid face up in a tie."""
    TAKE = 3
    """The seat takes the pot."""
    OUT = 4
    """The seat has no cards and goes out."""
    LOOK = 5
    """A card that the viewer lifts for a decision, in the order of the offer."""
    PUT = 6
    """A card that the viewer puts back, in the order that it will be played."""
