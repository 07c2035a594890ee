"""A Stable-Baselines3 or sb3-contrib model as an agent. Neither library is imported here."""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from drunkard_env.agent import Agent, Decisions, Policy
from drunkard_env.layout import VIEWS, View, observation_size, view_that_fits
from drunkard_env.rules import Rules
from drunkard_env.seating.blame import blaming

_WATCHERS = ("VecMonitor", "VecCheckNan", "VecVideoRecorder")
"""They change neither observations nor actions."""
_LAST_OBSERVATIONS = ("_last_original_obs", "_last_obs")


class ModelAgent(Agent):
    """Picks by `predict(deterministic=True)`, after the `VecEnv` wrappers that the model has."""

    keeps_state = adapted = True

    def __init__(self, model: Any, name: str, view: View | None, wrapped: bool) -> None:
        self._model, self.name, self._wrapped = model, name, wrapped
        self._layers: list[Any] = []
        env = getattr(model, "env", None)
        while env is not None and "venv" in vars(env):
            if type(env).__name__ not in _WATCHERS:
                self._layers.insert(0, env)
            env = env.venv
        self._check_nothing_is_left_out(env)
        self._shape = (env or model).observation_space.shape
        self.rules: Rules | None = None
        if env is not None and env.has_attr("rules") and env.has_attr("view"):
            self.rules, trained_on = (env.get_attr(name, [0])[0] for name in ("rules", "view"))
            view = view or trained_on
        ranks = getattr(model.action_space, "n", 0)
        self.view = view or view_that_fits(self._shape, ranks) or "memory"

    def bind(self, rules: Rules) -> Policy:
        given, actions = (observation_size(rules, self.view),), self._model.action_space
        if not self._wrapped and (self._shape, getattr(actions, "n", 0)) != (given, rules.ranks):
            raise ValueError(
                f"the agent {self.name} takes observations of the shape {self._shape} and has the "
                f"actions {actions}, but the {self.view} view has the shape {given} under these "
                f"rules, with {rules.ranks} ranks. Give the rules, the view ({', '.join(VIEWS)}) "
                "and the wrappers that it was trained with; for VecFrameStack, load it with its env"
            )
        layers = [_layer_for(wrapper) for wrapper in self._layers]
        masked = "action_masks" in inspect.signature(self._model.predict).parameters
        hidden: list[_PerGame] = []

        def policy(decisions: Decisions) -> Any:
            seen, games = decisions.observations, decisions.games
            for layer in layers:
                seen = layer(seen, decisions)
            # A recurrent model's states are (layers, games, width).
            state = tuple(part.of(decisions).swapaxes(0, 1).copy() for part in hidden) or None
            masks = {"action_masks": decisions.offers > 0} if masked else {}
            with blaming(self.name):
                picks, state = self._model.predict(
                    _as_sb3_batch(seen), state, decisions.starts, deterministic=True, **masks
                )
            if state is not None:
                hidden[:] = hidden or [_PerGame(part[:, 0]) for part in state]
                for kept, part in zip(hidden, state, strict=True):
                    kept.keep(games, part.swapaxes(0, 1))
            return picks

        return policy

    def _check_nothing_is_left_out(self, env: Any) -> None:
        kinds = [type(layer).__name__ for layer in self._layers]
        changers = (gymnasium.ObservationWrapper, gymnasium.ActionWrapper)
        problem = ""
        if unknown := set(kinds) - {"VecNormalize", "VecFrameStack"}:
            problem = f"{unknown.pop()}, which cannot be applied here: give it as a function"
        before, after = (getattr(self._model, name, None) for name in _LAST_OBSERVATIONS)
        # A saved model lacks its wrappers, but keeps traces. One that was loaded with an env has
        # lost `after`, and an off-policy one always has `before`.
        scaled = isinstance(after, np.ndarray) and after.min() < 0
        hidden = after is None and hasattr(self._model, "rollout_buffer")
        if "VecNormalize" in kinds:
            scaled = False
        elif isinstance(before, np.ndarray) and before.min() >= 0 and (scaled or hidden):
            problem = "VecNormalize: load it with env=VecNormalize.load(path, env)"
        changed = scaled or (env and any(env.env_is_wrapped(kind, [0])[0] for kind in changers))
        if changed and not (problem or self._wrapped):
            problem = "wrappers that change its observations or actions: give wrappers=[...]"
        if problem:
            raise ValueError(f"the agent {self.name} was trained with {problem}")


class _PerGame:
    """An array for each game under way, all 0 at its start."""

    def __init__(self, like: NDArray[Any]) -> None:
        self._arrays = np.zeros((0, *like.shape), like.dtype)

    def of(self, decisions: Decisions) -> NDArray[Any]:
        self.keep(decisions.games[decisions.starts], 0)
        return self._arrays[decisions.games]

    def keep(self, games: NDArray[np.int64], arrays: Any) -> None:
        if len(games) and games.max() >= len(self._arrays):
            self._arrays = np.resize(self._arrays, (2 * games.max() + 1, *self._arrays.shape[1:]))
        self._arrays[games] = arrays


def _layer_for(wrapper: Any) -> Callable[[Any, Decisions], Any]:
    if type(wrapper).__name__ == "VecNormalize":
        return lambda seen, _decisions: wrapper.normalize_obs(seen)
    frames = _PerGame(wrapper.observation_space.low)

    def stack(seen: Any, decisions: Decisions) -> Any:
        if seen.ndim != 2:
            raise ValueError("VecFrameStack can be applied here only to flat observations")
        stacked = np.concatenate([frames.of(decisions)[:, seen.shape[1] :], seen], axis=1)
        frames.keep(decisions.games, stacked)
        return stacked

    return stack


def _as_sb3_batch(seen: Any) -> Any:
    """Wrappers may give each game a dict, and SB3 wants a dict of arrays."""
    if isinstance(seen[0], dict):
        return {key: np.stack([each[key] for each in seen]) for key in seen[0]}
    return seen
