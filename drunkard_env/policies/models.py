"""A Stable-Baselines3 or sb3-contrib model as an agent. Neither library is imported here."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from drunkard_env.agent import ByGame, Decisions, Policy
from drunkard_env.checks import one_of
from drunkard_env.layout import VIEWS, observation_size
from drunkard_env.policies.evidence import missing_wrapper, stamp_on
from drunkard_env.policies.failures import blaming
from drunkard_env.policies.functions import parameters_of
from drunkard_env.policies.player import AGENT_VIEWS, PYTHON_GAMES, Act, AgentView, Player
from drunkard_env.policies.wrappers import Env, vec_wrappers_of, wrappers_left_out
from drunkard_env.policies.wrappers import Wrappers as Wrappers
from drunkard_env.rules import RANGES, Rules
from drunkard_env.tabular.states import states_of


def is_model(given: Any) -> bool:
    """A model, its `policy`, or its method `predict`."""
    model = _owner(given)
    return hasattr(model, "predict") and hasattr(model, "observation_space")


def model_player(
    given: Any, name: str, view: AgentView | None, usual_view: AgentView | None, wrappers: Wrappers
) -> Player:
    """A player that picks by `predict`, after the `VecEnv` wrappers that the model has.

    Args:
        given: A model, its `policy`, or its method `predict`, which draws its picks.
        name: Its name in results and errors.
        view: The view that it must get. This wins over the one that it was made with.
        usual_view: The view that it gets if it does not say which it was made with.
        wrappers: Those that will lie between it and the env.
    """
    model = _owner(given)
    draws = model is not given
    vec_wrappers, vec_env = vec_wrappers_of(model, name)
    seen = (vec_env or model).observation_space
    actions = (vec_env or model).action_space
    if getattr(vec_env, "closed", False):
        vec_env = None  # Its workers cannot be asked.
    stamp = stamp_on(actions) or stamp_on(seen) or _stamp_under_wrappers(vec_env)
    if view is None and stamp:
        view = one_of(f"the view of {name}", stamp["view"], AGENT_VIEWS)
    chosen_view = view or _view_by_shape(seen, actions, usual_view, wrappers)

    def bind(rules: Rules) -> Policy | Callable[[], Act]:
        here = _in_wrappers(wrappers, rules, chosen_view)
        fault = wrappers_left_out(vec_env, here) or missing_wrapper(model, vec_wrappers, here)
        if fault:
            raise ValueError(f"the agent {name} {fault}")
        _check_spaces(name, seen, actions, here, chosen_view)
        if draws:
            return lambda: _in_one_game(_policy(model, vec_wrappers, deterministic=False), name)
        return _policy(model, vec_wrappers, deterministic=True)

    return Player(
        name=name,
        view=chosen_view,
        bind=bind,
        one_at_a_time=draws,  # DQN draws once for a whole batch whether to explore.
        history=draws,
        rules=Rules.from_options(stamp["rules"]) if stamp else None,
        needs_rules=not stamp,
        takes_mask=_takes_mask(model),
        keeps_state=True,
        usual_games=PYTHON_GAMES,
    )


def _owner(given: Any) -> Any:
    return given.__self__ if inspect.ismethod(given) and given.__name__ == "predict" else given


def _takes_mask(model: Any) -> bool:
    return any(parameter.name == "action_masks" for parameter in parameters_of(model.predict))


def _stamp_under_wrappers(vec_env: Any) -> Any:
    """Wrappers that make both spaces anew hide the stamp, but the env itself still has it."""
    if vec_env is None or not vec_env.has_attr("rules"):
        return None
    return stamp_on(vec_env.get_attr("unwrapped", [0])[0].action_space)


def _view_by_shape(
    seen: Any, actions: Any, usual_view: AgentView | None, wrappers: Wrappers
) -> AgentView:
    """For a model with no stamp: the usual view, unless only others have its observations."""
    fitting = _views_that_fit(seen, getattr(actions, "n", 0))
    if usual_view and (wrappers or not fitting or usual_view in fitting):
        return usual_view
    return fitting[0] if fitting else "memory"


def _in_wrappers(wrappers: Wrappers, rules: Rules, view: AgentView) -> Any:
    """An env that is never played. It shows the wrappers' kinds, and their spaces."""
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


def _check_spaces(name: str, seen: Any, actions: Any, env: Env, view: AgentView) -> None:
    def described(observations: Any, actions: Any) -> str:
        shown = observations if isinstance(observations, spaces.Discrete) else observations.shape
        return f"the observations {shown} and the actions {actions}"

    theirs, ours = described(seen, actions), described(env.observation_space, env.action_space)
    if theirs != ours:
        raise ValueError(
            f"the agent {name} has other spaces than this game. It has {theirs}, but here the "
            f"{view} view has {ours}. If it was trained on Drunkard, give its rules, its view and "
            "its wrappers; for VecFrameStack, load it with its env"
        )


def _in_one_game(policy: Policy, name: str) -> Act:
    """A new policy has the empty state that a game starts with."""
    bits, game, starts = np.zeros(1, np.uint64), np.zeros(1, np.int64), np.zeros(1, np.bool_)
    same: Any = {"seeds": bits, "game_seeds": bits, "games": game, "starts": starts}

    def act(observation: Any, info: Any) -> Any:
        seen, offers = np.array([observation]), info["action_mask"][None]
        with blaming(name):
            return np.asarray(policy(Decisions(observations=seen, offers=offers, **same)))[0]

    return act


def _policy(model: Any, wrappers: list[Any], deterministic: bool) -> Policy:
    layers = [_layer_for(wrapper) for wrapper in wrappers]
    masked = _takes_mask(model)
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
