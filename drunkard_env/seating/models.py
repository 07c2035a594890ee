"""A Stable-Baselines3 or sb3-contrib model as an agent. Neither library is imported here."""

import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from drunkard_env.agent import ByGame, Decisions, Policy
from drunkard_env.layout import VIEWS, observation_size
from drunkard_env.rules import RANGES, Rules
from drunkard_env.seating.evidence import missing_wrapper
from drunkard_env.seating.failures import blaming
from drunkard_env.seating.player import AgentView, Player
from drunkard_env.tabular.states import states_of

Env: TypeAlias = gymnasium.Env[Any, Any]
Wrappers: TypeAlias = Sequence[Callable[[Env], Env]]

_WATCHERS = ("VecMonitor", "VecCheckNan", "VecVideoRecorder")
"""They change neither observations nor actions."""


def is_model(given: Any) -> bool:
    """A model, its `policy`, or its method `predict`."""
    model = _owner(given)
    return hasattr(model, "predict") and hasattr(model, "observation_space")


def model_player(given: Any, name: str, view: AgentView | None, wrappers: Wrappers) -> Player:
    """It picks by `predict`, after the `VecEnv` wrappers that the model has."""
    model, layers, rules = _owner(given), list[Any](), None
    env = getattr(model, "env", None)
    while env is not None and "venv" in vars(env):
        if (kind := type(env).__name__) in ("VecNormalize", "VecFrameStack"):
            layers.insert(0, env)
        elif kind not in _WATCHERS:
            raise ValueError(
                f"the agent {name} was trained with {kind}, which cannot be applied here: "
                "give it as a function"
            )
        env = env.venv
    space = (env or model).observation_space
    env = None if getattr(env, "closed", False) else env  # Its workers cannot be asked.
    if env is not None and env.has_attr("rules"):
        rules = env.get_attr("rules", [0])[0]
        view = env.get_attr("view", [0])[0] if env.has_attr("view") else "tabular"
    fitting = _views_that_fit(space, getattr(model.action_space, "n", 0))
    guessed = view is None or (rules is None and not wrappers and view not in fitting)
    chosen: AgentView = (fitting or [view or "memory"])[0] if guessed or not view else view

    def bind(rules: Rules) -> Policy:
        layout = "open" if chosen == "tabular" else chosen
        wrapped = _in_wrappers(wrappers, rules, chosen) if wrappers else None
        if missing := missing_wrapper(model, layers, env, rules, layout, wrapped):
            raise ValueError(f"the agent {name} {missing}")
        if not wrappers:
            _check_spaces(name, space, model.action_space, rules, chosen)
        return _policy(model, name, layers, deterministic=model is given)

    assumed = [f"{name} was given the {chosen} view."] * guessed
    assumed += [f"{name} does not say what rules it was trained under."] * (rules is None)
    if not wrappers:
        assumed.append(f"{name} was played with no Gymnasium wrappers.")
    elif layers:
        assumed.append(f"{name} was played with no Gymnasium wrappers but the given ones.")
    else:
        assumed.append(f"{name} was played with the given wrappers alone, and no VecNormalize.")
    if model is not given:
        assumed.append("predict draws its picks. For the likeliest, give the model itself.")
    return Player(
        name=name,
        view=chosen,
        bind=bind,
        rules=rules if isinstance(rules, Rules) else None,
        keeps_state=True,
        pace="python",
        assumed=tuple(assumed),
    )


def _owner(given: Any) -> Any:
    return given.__self__ if inspect.ismethod(given) and given.__name__ == "predict" else given


def _in_wrappers(wrappers: Wrappers, rules: Rules, view: AgentView) -> Any:
    """An env that is never played. It shows the wrappers' kinds, and their space."""
    env = gymnasium.make("Drunkard-v0", rules=rules, view="open" if view == "tabular" else view)
    env = env.unwrapped
    if view == "tabular":
        env.observation_space = spaces.Discrete(states_of(rules).count)
    for wrap in wrappers:
        env = wrap(env)
    return env


def _views_that_fit(space: Any, ranks: int) -> list[AgentView]:
    """Those with such observations in some game with so many ranks. Cheating comes last."""
    if isinstance(space, spaces.Discrete):
        return ["tabular"]
    if not RANGES["ranks"][0] <= ranks <= RANGES["ranks"][1]:
        return []
    games = [
        Rules.from_options({"players": players, "ranks": ranks, "reorder": reorder})
        for players, reorder in itertools.product((2, 3, 4), ("trick", "off"))
    ]
    views = sorted(VIEWS, key=lambda view: VIEWS[view].cheats)
    return [v for v in views if any(space.shape == (observation_size(r, v),) for r in games)]


def _check_spaces(name: str, seen: Any, actions: Any, rules: Rules, view: AgentView) -> None:
    def described(space: Any) -> str:
        return str(space) if isinstance(space, spaces.Discrete) else f"the shape {space.shape}"

    ours: Any = (
        spaces.Discrete(states_of(rules).count)
        if view == "tabular"
        else spaces.Box(0, 1, (observation_size(rules, view),))
    )
    if described(seen) != described(ours) or getattr(actions, "n", 0) != rules.ranks:
        raise ValueError(
            f"the agent {name} has other spaces than this game. Its observations have "
            f"{described(seen)} and its actions {described(actions)}, but the {view} view has "
            f"{described(ours)} under these rules, with {rules.ranks} ranks. If it was trained on "
            "Drunkard, give its rules, its view and its wrappers; for VecFrameStack, load it with "
            "its env"
        )


def _policy(model: Any, name: str, wrappers: list[Any], deterministic: bool) -> Policy:
    layers = [_layer_for(wrapper) for wrapper in wrappers]
    masked = "action_masks" in inspect.signature(model.predict).parameters
    hidden: list[ByGame] = []

    def policy(decisions: Decisions) -> Any:
        seen: Any = decisions.observations
        for layer in layers:
            seen = layer(seen, decisions)
        if isinstance(seen[0], dict):  # Wrappers gave each game a dict, and SB3 wants one for all.
            seen = {key: np.stack([each[key] for each in seen]) for key in seen[0]}
        # A recurrent model's states are (layers, games, width).
        state = tuple(part.of(decisions).swapaxes(0, 1).copy() for part in hidden) or None
        masks = {"action_masks": decisions.offers > 0} if masked else {}
        with blaming(name):
            picks, state = model.predict(
                seen, state, decisions.starts, deterministic=deterministic, **masks
            )
        if state is not None:
            hidden[:] = hidden or [ByGame(part[:, 0]) for part in state]
            for kept, part in zip(hidden, state, strict=True):
                kept.keep(decisions, part.swapaxes(0, 1))
        return picks

    return policy


def _layer_for(wrapper: Any) -> Callable[[Any, Decisions], Any]:
    if type(wrapper).__name__ == "VecNormalize":
        return lambda seen, _decisions: wrapper.normalize_obs(seen)
    frames = ByGame(wrapper.observation_space.low)

    def stack(seen: Any, decisions: Decisions) -> Any:
        if seen.ndim != 2:
            raise ValueError("VecFrameStack can be applied here only to flat observations")
        stacked = np.concatenate([frames.of(decisions)[:, seen.shape[1] :], seen], axis=1)
        frames.keep(decisions, stacked)
        return stacked

    return stack
