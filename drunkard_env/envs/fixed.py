"""An env reads most of its arguments only once, so setting one later is refused."""

from typing import Any

from drunkard_env.rules import Rules

_ARGUMENTS = {
    *vars(Rules()), "variant", "rules", "view", "opponent", "seat", "history", "threads",
    "max_episode_steps", "mask_in_observation",
}  # fmt: skip


class FixedArguments:
    """An env stores them with `vars(self).update`. One that it can change is a property."""

    rules: Rules

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _ARGUMENTS and not hasattr(type(self), name):
            raise AttributeError(
                f"{name} cannot be set on this env: make a new one. What can change is the "
                "opponent of Drunkard-v0, by env.unwrapped.opponent or a vector env's set_attr"
            )
        super().__setattr__(name, value)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Gymnasium would put a name that the env lacks on a wrapper, where nothing reads it."""
        if found := force or name in _ARGUMENTS or hasattr(self, name):
            setattr(self, name, value)
        return found
