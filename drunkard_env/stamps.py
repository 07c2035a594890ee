"""The stamp on an env's spaces, by which a model knows the rules and the view of its training.

A model keeps the spaces of its env, and SB3 writes their attributes into a zip as plain JSON.
"""

from typing import Any, TypedDict, TypeVar

from drunkard_env.rules import Rules

ATTRIBUTE = "drunkard"
Space = TypeVar("Space")


class Stamp(TypedDict):
    """It holds only what JSON can."""

    format_version: int
    rules: dict[str, Any]
    view: str


def stamped(space: Space, rules: Rules, view: str) -> Space:
    """Put the stamp on this space, and return it."""
    setattr(space, ATTRIBUTE, Stamp(format_version=1, rules=dict(vars(rules)), view=view))
    return space


def stamp_on(space: object) -> Stamp | None:
    """None if it has none. A wrapper that makes a new space drops it."""
    return getattr(space, ATTRIBUTE, None)
