"""Asking an SB3 model for its picks, through the `VecEnv` wrappers of its training."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env.agent import ByGame, Decisions, Policy
from drunkard_env.info import Info
from drunkard_env.policies.failures import blaming
from drunkard_env.policies.functions import parameters_of
from drunkard_env.policies.player import GamePolicy


def takes_mask(model: Any) -> bool:
    """Whether its `predict` takes `action_masks`, as MaskablePPO's does."""
    return any(parameter.name == "action_masks" for parameter in parameters_of(model.predict))


class ModelPolicy:
    """A batch policy that calls `predict`.

    Args:
        model: An SB3 model, or its `policy`.
        vec_wrappers: The `VecNormalize` and `VecFrameStack` of its env, innermost first.
        deterministic: For `predict`.
    """

    def __init__(self, model: Any, vec_wrappers: list[Any], deterministic: bool) -> None:
        self._model = model
        self._deterministic = deterministic
        self._takes_mask = takes_mask(model)
        self._changes = [_change_made_by(wrapper) for wrapper in vec_wrappers]
        self._recurrent_states: list[ByGame] = []

    def __call__(self, decisions: Decisions) -> Any:
        """What `predict` returns as its actions."""
        seen: Any = decisions.observations
        for change in self._changes:
            seen = change(seen, decisions)
        if isinstance(seen[0], dict):  # Wrappers gave each game a dict, and SB3 wants one for all.
            seen = {key: np.stack([each[key] for each in seen]) for key in seen[0]}
        options: dict[str, Any] = {"deterministic": self._deterministic}
        if self._takes_mask:
            options["action_masks"] = decisions.offers > 0
        state = self._state_of(decisions)
        picks, state = self._model.predict(seen, state, decisions.starts, **options)
        if state is not None:
            self._keep_state(decisions, state)
        return picks

    def _state_of(self, decisions: Decisions) -> tuple[NDArray[Any], ...] | None:
        """SB3 lays a state out as (layers, games, width), and we keep it with the games first."""
        if not self._recurrent_states:
            return None
        return tuple(kept.of(decisions).swapaxes(0, 1).copy() for kept in self._recurrent_states)

    def _keep_state(self, decisions: Decisions, state: tuple[NDArray[Any], ...]) -> None:
        if not self._recurrent_states:
            self._recurrent_states = [ByGame(like=part[:, 0]) for part in state]
        for kept, part in zip(self._recurrent_states, state, strict=True):
            kept.keep(decisions, part.swapaxes(0, 1))


def for_one_game(new_policy: Policy, name: str) -> GamePolicy:
    """A batch policy as that of one game. A new one has the empty state that a game starts with."""
    no_seeds = np.zeros(1, np.uint64)
    games = np.zeros(1, np.int64)
    starts = np.zeros(1, np.bool_)

    def pick(observation: Any, info: Info | None) -> Any:
        assert info
        decisions = Decisions(
            observations=np.array([observation]),
            offers=info["action_mask"][None],
            seeds=no_seeds,
            game_seeds=no_seeds,
            games=games,
            starts=starts,
        )
        with blaming(name):
            return np.asarray(new_policy(decisions))[0]

    return pick


def _change_made_by(wrapper: Any) -> Callable[[Any, Decisions], Any]:
    """What a `VecNormalize` or a `VecFrameStack` does to observations."""
    if type(wrapper).__name__ == "VecNormalize":
        return lambda seen, _decisions: wrapper.normalize_obs(seen)
    frames = ByGame(like=wrapper.observation_space.low)

    def stack(seen: Any, decisions: Decisions) -> Any:
        if seen.ndim != 2:
            raise ValueError("VecFrameStack can be applied here only to flat observations")
        without_oldest = frames.of(decisions)[:, seen.shape[1] :]
        stacked = np.concatenate([without_oldest, seen], axis=1)
        frames.keep(decisions, stacked)
        return stacked

    return stack
