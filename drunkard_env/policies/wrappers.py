"""The wrappers of the env that a live model still has.

Each is known to change nothing, or is applied, or is refused. Neither SB3 nor sb3-contrib is
imported here, so their classes are told by name.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import gymnasium

from drunkard_env.policies.failures import AgentError

Env: TypeAlias = gymnasium.Env[Any, Any]
Wrappers: TypeAlias = Sequence[Callable[[Env], Env]]
"""Functions that each put a Gymnasium wrapper around an env, the innermost first."""

_APPLIED_VEC_WRAPPERS = ("VecNormalize", "VecFrameStack")
_HARMLESS_VEC_WRAPPERS = ("VecMonitor", "VecCheckNan", "VecVideoRecorder")
_HARMLESS_WRAPPERS = (
    *("Wrapper", "OrderEnforcing", "PassiveEnvChecker", "Autoreset", "TimeLimit"),
    *("Monitor", "RecordEpisodeStatistics", "RecordVideo", "RenderCollection", "HumanRendering"),
    *("RewardWrapper", "TransformReward", "ClipReward", "NormalizeReward"),
)
"""They change neither what a model sees nor what it picks."""
_LIBRARIES = ("gymnasium.", "stable_baselines3.")


def vec_wrappers_of(model: Any, name: str) -> tuple[list[Any], Any]:
    """The `VecEnv` wrappers to apply, innermost first, and the `VecEnv` under them, or None."""
    applied: list[Any] = []
    env = getattr(model, "env", None)
    while env is not None and "venv" in vars(env):
        kind = type(env).__name__
        if kind in _APPLIED_VEC_WRAPPERS:
            applied.insert(0, env)
        elif kind not in _HARMLESS_VEC_WRAPPERS:
            raise AgentError(
                name,
                f"it was trained with {kind}, which cannot be applied here: give it as a function",
            )
        env = env.venv
    return applied, env


def wrappers_left_out(vec_env: Any, here: Env) -> str | None:
    """What to write, unless `here` has each wrapper of the model's env that may change its play.

    Args:
        vec_env: The model's `VecEnv`, under any `VecEnv` wrappers.
        here: An env inside the wrappers that were given. It may have more than the model's.

    Returns:
        The end of a sentence about the agent, or None if all is well.
    """
    given = [type(wrapper).__name__ for wrapper in _wrappers_around(here)]
    for needed in _wrappers_that_matter(vec_env):
        if not _come_in_order(needed, given):
            makers = ", ".join(f"lambda env: {name}(env, ...)" for name in needed)
            return (
                f"was trained with wrappers that may change its play: {', '.join(needed)}. Give "
                f"them in this order, as evaluate(model, wrappers=[{makers}]). Where there is no "
                "`wrappers`, as for an opponent, give a function that does what they do"
            )
    return None


def _wrappers_that_matter(vec_env: Any) -> list[list[str]]:
    """For each env of a `VecEnv`, the names of such wrappers, innermost first."""
    if hasattr(vec_env, "envs"):
        return [
            [type(each).__name__ for each in _wrappers_around(env) if not _is_harmless(each)]
            for env in vec_env.envs
        ]
    if hasattr(vec_env, "remotes"):
        # A wrapper in another process may not survive pickling, so only its name is asked for.
        return [
            [name for name in _names_in(text) if name not in _HARMLESS_WRAPPERS]
            for text in vec_env.env_method("__str__")
        ]
    return []


def _wrappers_around(env: Env) -> Iterator[Env]:
    """Innermost first."""
    if isinstance(env, gymnasium.Wrapper):
        yield from _wrappers_around(env.env)
        yield env


def _is_harmless(wrapper: Env) -> bool:
    """A subclass is harmless too, if it has no mask, `reset` or `step` of its own."""
    if hasattr(wrapper, "action_masks"):
        return False
    return _is_from_harmless_class(wrapper.reset) and _is_from_harmless_class(wrapper.step)


def _is_from_harmless_class(method: Callable[..., Any]) -> bool:
    class_name = getattr(method, "__qualname__", "").partition(".")[0]
    return class_name in _HARMLESS_WRAPPERS and method.__module__.startswith(_LIBRARIES)


def _names_in(text: str) -> list[str]:
    """The wrappers in `<Monitor<Mine<DrunkardEnv<Drunkard-v0>>>>`, innermost first."""
    # The env itself is followed by its id, or by the word "instance".
    names = re.findall(r"<(\w+)(?=<\w+[< ])", text)
    return names[::-1]


def _come_in_order(needed: Sequence[str], given: Sequence[str]) -> bool:
    remaining = iter(given)  # Each search goes on from where the last one stopped.
    return all(name in remaining for name in needed)
