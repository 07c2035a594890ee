"""Whole combinations of an agent, its view and wrappers, an opponent and rules, for Hypothesis."""

import dataclasses
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import FrameStackObservation, TransformAction, TransformReward
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import A2C, DQN

from drunkard_env import Rules
from drunkard_env.layout import VIEWS
from tests.training.forms import CODE_FORMS, MEMORIES, fresh, plain_loop, source

MODELS = {"a2c": A2C, "dqn": DQN, "maskable": MaskablePPO}
BUNDLED = "heuristic"
TABULAR_DECK = Rules(ranks=3, suits=2)
RULE_SETS = [
    Rules(ranks=5),
    Rules(ranks=5, mode="first_out", tie_choice=False),
    Rules(ranks=6, suits=2, reorder="deck"),
    # With more players, only in `first_out` does an env's episode last as long as the game.
    Rules(ranks=5, suits=3, players=3, mode="first_out"),
    TABULAR_DECK,
]


class LowestIfNotOnOffer(gym.Wrapper):
    def step(self, action):
        mask = self.unwrapped.action_masks()
        return self.env.step(action if mask[action] else mask.argmax())


WRAPPERS = {
    "rewards": lambda env: TransformReward(env, lambda reward: 2 * reward),
    "frames": lambda env: FrameStackObservation(env, 2),
    "mirror": lambda env: TransformAction(env, lambda rank: env.action_space.n - 1 - rank, None),
    "repair": LowestIfNotOnOffer,
    "mask": lambda env: ActionMasker(env, lambda _: np.arange(env.action_space.n) % 2 == 0),
}


@dataclasses.dataclass(frozen=True)
class Entrant:
    """An agent or an opponent."""

    form: str
    own_view: str | None
    """The one that it names. A model always has one, from its env."""
    memory: str
    in_file: bool

    @property
    def is_model(self):
        return self.form in MODELS

    def given(self, name, rules, wrap=lambda env: env):
        """What a user would give: a name, a new object, or the name of a new file."""
        if self.form == BUNDLED:
            return BUNDLED
        if self.is_model:
            model = self._model(rules, wrap)
            if not self.in_file:
                return model
            model.save(name)
            return f"{name}.zip"
        options = self.memory, self.own_view, rules.ranks
        if not self.in_file:
            return fresh(self.form, *options)["policy"]
        Path(f"{name}.py").write_text(source(self.form, *options))
        return f"{name}.py"

    def by_hand(self, rules, wrap=lambda env: env):
        """Makes the function that a user's own loop would call in one game of an env."""
        if self.form == BUNDLED:
            return lambda env: lambda seen, info: env.unwrapped.ask(BUNDLED)
        if not self.is_model:
            per_game = fresh(self.form, self.memory, self.own_view, rules.ranks)["per_game"]
            return lambda env=None: per_game()
        model = self._model(rules, wrap)

        def predict(env, seen, info):
            masks = {}
            if self.form == "maskable":
                masks["action_masks"] = get_action_masks(env) if env else info["action_mask"]
            return model.predict(seen, deterministic=True, **masks)[0]

        return lambda env=None: lambda seen, info: predict(env, seen, info)

    def _model(self, rules, wrap):
        env = wrap(gym.make("Drunkard-v0", rules=rules, view=self.own_view))
        options = {"buffer_size": 1} if self.form == "dqn" else {"n_steps": 64}
        return MODELS[self.form]("MlpPolicy", env, seed=0, **options)


@dataclasses.dataclass(frozen=True)
class Combination:
    rules: Rules
    agent: Entrant
    view: str | None = None
    """The argument `view`."""
    wrappers: tuple[str, ...] = ()
    """Those of the user's own env."""
    forgets_wrappers: bool = False
    opponent: Entrant | str | None = None

    @property
    def agents_view(self):
        return self.agent.own_view or self.view or "memory"

    def wrap(self, env):
        for name in self.wrappers:
            env = WRAPPERS[name](env)
        return env

    def given_agent(self, name="mine"):
        return self.agent.given(name, self.rules, self.wrap)

    def given_opponent(self):
        if isinstance(self.opponent, Entrant):
            return self.opponent.given("theirs", self.rules)
        return self.opponent

    def given_wrappers(self):
        return [] if self.forgets_wrappers else [WRAPPERS[name] for name in self.wrappers]

    def plain_loop(self, games, seed):
        per_game = self.agent.by_hand(self.rules, self.wrap)
        opponents = self._opponents_by_hand()
        return plain_loop(per_game, games, seed, self.rules, self.agents_view, self.wrap, opponents)

    def _opponents_by_hand(self):
        """Makes one game's opponents. Those that name no view leave it to `gym.make`."""
        if not isinstance(self.opponent, Entrant):
            return lambda: self.opponent
        per_game = self.opponent.by_hand(self.rules)

        def for_one_seat():
            act = per_game()
            act.view = self.opponent.own_view
            return act

        return lambda: [for_one_seat() for _ in range(self.rules.players - 1)]


views = st.sampled_from(list(VIEWS))
rule_sets = st.sampled_from(RULE_SETS)


@st.composite
def entrants(draw, in_file):
    form = draw(st.sampled_from(list(CODE_FORMS)) | st.sampled_from(list(MODELS)))
    if form in MODELS or form == "batch_agent":
        return Entrant(form, draw(views), "none", draw(in_file))
    return Entrant(form, draw(st.none() | views), draw(st.sampled_from([*MEMORIES])), draw(in_file))


@st.composite
def combinations(draw, agent_in_file, opponent_in_file, takes_wrappers):
    """The first two arguments are strategies. Some routes have no argument `wrappers`."""
    opponent = draw(entrants(opponent_in_file) | st.sampled_from([None, "counter"]))
    if draw(st.integers(0, 9)) == 9:
        bundled = Entrant(BUNDLED, None, "none", False)
        return Combination(draw(rule_sets), bundled, opponent=opponent)
    agent = draw(entrants(agent_in_file))
    view = draw(st.none() | (st.just(agent.own_view) if agent.own_view else views))
    # Only a live model can show the wrappers that its user forgot to give.
    has_its_env = agent.is_model and not agent.in_file
    wrappers = ()
    if takes_wrappers or has_its_env:
        wrappers = tuple(draw(st.lists(st.sampled_from([*WRAPPERS]), max_size=2, unique=True)))
    forgets = has_its_env and (not takes_wrappers or draw(st.booleans()))
    return Combination(draw(rule_sets), agent, view, wrappers, forgets, opponent)
