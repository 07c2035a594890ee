"""A Stable-Baselines3 or sb3-contrib model as a player. Neither library is imported here."""

import inspect
import itertools
from typing import Any

import gymnasium
from gymnasium import spaces

from drunkard_env.agent import Policy
from drunkard_env.checks import one_of
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.policies.model_policies import ModelPolicy, for_one_game, takes_mask
from drunkard_env.policies.player import (
    AGENT_VIEWS,
    AgentView,
    DrawingModelPlayer,
    GamePolicy,
    ModelPlayer,
    NewGame,
)
from drunkard_env.policies.traces import missing_wrapper
from drunkard_env.policies.wrappers import Env, Wrappers, vec_wrappers_of, wrappers_left_out
from drunkard_env.rules import RANGES, Rules
from drunkard_env.stamps import Stamp, stamp_on
from drunkard_env.tabular.states import states_of

Space = spaces.Space[Any]


def is_model(given: object) -> bool:
    """A model, its `policy`, or its method `predict`."""
    model = _owner(given)
    return hasattr(model, "predict") and hasattr(model, "observation_space")


def model_player(
    given: object,
    name: str,
    view: AgentView | None,
    usual_view: AgentView | None,
    wrappers: Wrappers,
) -> ModelPlayer | DrawingModelPlayer:
    """A player that picks by `predict`, after the `VecEnv` wrappers that the model has.

    Args:
        given: A model, its `policy`, or its method `predict`, which draws its picks.
        name: Its name in results and errors.
        view: The view that it must get. This wins over the one that it was made with.
        usual_view: The view that it gets if it does not say which it was made with.
        wrappers: Those that will lie between it and the env.
    """
    trained = _Trained(_owner(given), name, wrappers, view, usual_view)
    stamp = trained.stamp
    facts: dict[str, Any] = {
        "name": name,
        "view": trained.view,
        "rules": Rules.from_options(stamp["rules"]) if stamp else None,
        "knows_its_rules": stamp is not None,
        "takes_mask": takes_mask(trained.model),
    }
    if given is trained.model:
        return ModelPlayer(make_policy=trained.make_policy, **facts)
    return DrawingModelPlayer(make_new_game=trained.make_new_game, **facts)


class _Trained:
    """A model, with what it shows of the env that it was trained in."""

    def __init__(
        self,
        model: Any,
        name: str,
        wrappers: Wrappers,
        view: AgentView | None,
        usual_view: AgentView | None,
    ) -> None:
        self.model = model
        self._name = name
        self._wrappers = wrappers
        self._vec_wrappers, vec_env = vec_wrappers_of(model, name)
        self._observations: Space = (vec_env or model).observation_space
        self._actions: Space = (vec_env or model).action_space
        is_closed = getattr(vec_env, "closed", False)  # Its workers can no longer be asked.
        self._vec_env = None if is_closed else vec_env
        self.stamp = self._find_stamp()
        self.view: AgentView = view or self._own_view(usual_view)

    def make_policy(self, rules: Rules) -> Policy:
        self._check(rules)
        return ModelPolicy(self.model, self._vec_wrappers, deterministic=True)

    def make_new_game(self, rules: Rules) -> NewGame:
        self._check(rules)

        def new_game() -> GamePolicy:
            policy = ModelPolicy(self.model, self._vec_wrappers, deterministic=False)
            return for_one_game(policy, self._name)

        return new_game

    def _find_stamp(self) -> Stamp | None:
        stamp = stamp_on(self._actions) or stamp_on(self._observations)
        if stamp or self._vec_env is None or not self._vec_env.has_attr("rules"):
            return stamp
        # Wrappers have made both spaces anew, but the env itself still has its stamp.
        (env,) = self._vec_env.get_attr("unwrapped", [0])
        return stamp_on(env.action_space)

    def _own_view(self, usual_view: AgentView | None) -> AgentView:
        """With no stamp it is the usual view, unless only others have its observations' shape."""
        if self.stamp:
            return one_of(f"the view of {self._name}", self.stamp["view"], AGENT_VIEWS)
        fitting = _views_that_fit(self._observations, ranks=getattr(self._actions, "n", 0))
        if usual_view and (self._wrappers or not fitting or usual_view in fitting):
            return usual_view
        return fitting[0] if fitting else "memory"

    def _check(self, rules: Rules) -> None:
        """Refuse to play it in another env than it has learned."""
        here = _in_wrappers(self._wrappers, rules, self.view)
        fault = wrappers_left_out(self._vec_env, here)
        fault = fault or missing_wrapper(self.model, self._vec_wrappers, here)
        if fault:
            raise ValueError(f"the agent {self._name} {fault}")
        theirs = _described(self._observations, self._actions)
        ours = _described(here.observation_space, here.action_space)
        if theirs != ours:
            raise ValueError(
                f"the agent {self._name} has other spaces than this game. It has {theirs}, but "
                f"here the {self.view} view has {ours}. If it was trained on Drunkard, give its "
                "rules, its view and its wrappers; for VecFrameStack, load it with its env"
            )


def _owner(given: object) -> Any:
    """The model itself, if it was given as its method `predict`."""
    if inspect.ismethod(given) and given.__name__ == "predict":
        return given.__self__
    return given


def _in_wrappers(wrappers: Wrappers, rules: Rules, view: AgentView) -> Env:
    """An env that is never played. It shows the wrappers' kinds, and their spaces."""
    env_view = "open" if view == "tabular" else view
    env: Env = gymnasium.make("Drunkard-v0", rules=rules, view=env_view).unwrapped
    if view == "tabular":
        env.observation_space = spaces.Discrete(states_of(rules).count)
    for wrap in wrappers:
        env = wrap(env)
    return env


def _views_that_fit(observations: Space, ranks: int) -> list[AgentView]:
    """Those with such observations in some game with so many ranks. Cheating comes last."""
    if isinstance(observations, spaces.Discrete):
        return ["tabular"]
    fewest_ranks, most_ranks = RANGES["ranks"]
    if not fewest_ranks <= ranks <= most_ranks:
        return []
    games = [
        Rules.from_options({"players": players, "ranks": ranks, "reorder": reorder})
        for players, reorder in itertools.product((2, 3, 4), ("trick", "off"))
    ]

    def fits(view: View) -> bool:
        return any(observations.shape == (observation_size(rules, view),) for rules in games)

    honest_first = sorted(VIEWS, key=lambda view: VIEWS[view].cheats)
    return [view for view in honest_first if fits(view)]


def _described(observations: Space, actions: Space) -> str:
    shown = observations if isinstance(observations, spaces.Discrete) else observations.shape
    return f"the observations {shown} and the actions {actions}"
