"""The mark on an env's spaces that tells a model which game it was trained on.

A model keeps the spaces of its env, and SB3 writes their attributes into a zip as plain JSON.
"""

from typing import Any, TypeVar

from drunkard_env.rules import Rules

ATTRIBUTE = "drunkard"
Space = TypeVar("Space")


def stamped(space: Space, rules: Rules, view: str) -> Space:
    setattr(space, ATTRIBUTE, {"format_version": 1, "rules": dict(vars(rules)), "view": view})
    return space


def stamp_on(space: Any) -> Any:
    """None if it has none. A wrapper that makes a new space drops it."""
    return getattr(space, ATTRIBUTE, None)
