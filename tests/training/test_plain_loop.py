"""Every form of agent, by every route, gets the figure that its own plain loop gives."""

import functools
import json
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3.common.vec_env import DummyVecEnv

from drunkard_env import Mix, Rules
from drunkard_env.policies import AgentError
from drunkard_training import DrunkardVecEnv, compare, evaluate, train
from drunkard_training.benchmark.run import Benchmark
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.evaluation.seeds import stream
from tests.training.forms import FORMS, RULES, fresh, outcomes_of, plain_loop

GAMES, SEED = 40, stream(0, "evaluation")
FLAGS = ["--games", GAMES, "--view", "events", "--json"]
FLAGS += [word for rule in RULES.changes().items() for word in ("--rule", "{}={}".format(*rule))]


@functools.cache
def expected(form, seed=SEED, **options):
    return plain_loop(fresh(form)["per_game"], GAMES, seed, **options)


def means(outcomes):
    return pytest.approx(np.mean(outcomes, axis=0).tolist())


def evaluated(agent, **options):
    return outcomes_of(evaluate(agent, RULES, GAMES, view="events", **options))


def by_object(form, drunkard):
    return evaluated(fresh(form)["policy"]), expected(form)


def against_an_agent(form, drunkard):
    return evaluated(fresh(form)["policy"], opponent="counter"), expected(form, opponent="counter")


def behind_a_wrapper(form, drunkard):
    return evaluated(fresh(form)["policy"], wrappers=[gym.Wrapper]), expected(form)


def in_a_comparison(form, drunkard):
    rows = compare(fresh(form)["policy"], "low", rules=RULES, games=GAMES, view="events").rows
    return next(outcomes_of(row.result) for row in rows if row.agent != "low"), expected(form)


def by_the_command(form, drunkard):
    printed = json.loads(drunkard("evaluate", f"{form}.py", *FLAGS))
    return [printed["loser_rate"], printed["mean_tricks"]], means(expected(form))


def in_the_benchmark(form, drunkard):
    view = "events" if form == "batch_agent" else "memory"
    rules = Rules(ranks=5, mode="first_out")
    options = {"rules": [rules], "games": GAMES, "exact": None, "round_robin": None}
    config = BenchmarkConfig.checked(options | {"agents": [f"{form}:policy"]}, "test")
    cell = Benchmark(config, Path()).run(Path(), None, None, lambda *_: None)[0]["cells"][1]
    loop = expected(form, cell["seed"], view=view, rules=rules)
    return [cell["loser_rate"], cell["mean_tricks"]], means(loop)


def as_the_opponent(form, drunkard):
    loop = plain_loop(lambda: lambda seen, info: 0, GAMES, SEED, per_rival=fresh(form)["per_game"])
    by_function = evaluated(lambda seen: 0, opponent=fresh(form)["policy"])
    by_batch_agent = evaluate("low", RULES, GAMES, opponent=with_view(fresh(form)["policy"]))
    return [by_function, outcomes_of(by_batch_agent)], [loop, loop]


def with_view(agent):
    """A method takes no attributes, so it goes into a function."""
    named = (lambda seen: agent(seen)) if hasattr(agent, "__self__") else agent
    named = (
        named() if getattr(named, "__code__", None) and not named.__code__.co_argcount else named
    )
    named.view = "events"
    return named


def when_asked(form, drunkard):
    agent, per_game = fresh(form)["policy"], fresh(form)["per_game"]
    env, asked, own = gym.make("Drunkard-v0", ranks=5, view="events", history=True), [], []
    for seed in range(3):
        (seen, info), act, done = env.reset(seed=seed), per_game(), False
        while not done:
            wish, offer = act(seen, info), info["action_mask"].nonzero()[0]
            own.append(min(offer, key=lambda rank: abs(rank - wish)))
            asked.append(env.unwrapped.ask(agent))
            seen, _, done, _, info = env.step(wish)
    return asked, own


ROUTES = (
    *(by_object, against_an_agent, behind_a_wrapper, in_a_comparison),
    *(by_the_command, in_the_benchmark, as_the_opponent, when_asked),
)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_by_every_route(form, route, drunkard):
    Path(f"{form}.py").write_text(FORMS[form])
    try:
        got, by_loop = route(form, drunkard)
    finally:
        sys.modules.pop(form, None)
    assert got == by_loop


@pytest.mark.parametrize("form", ["a_global", "batch_agent"])
def test_code_that_is_named_as_a_module(form, in_a_new_folder):
    Path(f"{form}.py").write_text(FORMS[form])
    assert evaluated(f"{form}:policy") == expected(form)


def test_the_loop_tells_the_difference_between_forms_views_and_rules():
    kinds = ("function", "info", "a_class", "an_object", "new_game", "closure", "generator", "coin")
    others = expected("function", view="memory"), expected("function", rules=Rules(ranks=5))
    assert len({tuple(each) for each in [*map(expected, kinds), *others]}) == len(kinds) + 2


def steps_of(envs):
    is_sb3 = not isinstance(envs, gym.vector.VectorEnv)
    first = (envs.seed(0), envs.reset())[1] if is_sb3 else envs.reset(seed=0)[0]
    return [first, *(envs.step(np.arange(3))[:3] for _ in range(30))]


@pytest.mark.parametrize("form", [form for form in FORMS if form != "new_game"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "SB3"])
def test_a_vector_env_asks_its_opponent_as_a_loop_over_envs_does(form, mode):
    ours, theirs = (
        {"rules": RULES, "view": "events", "opponent": fresh(form)["policy"]} for _ in range(2)
    )
    makers = [lambda: gym.make("Drunkard-v0", **theirs)] * 3
    if mode == "SB3":
        pair = DrunkardVecEnv(3, **ours), DummyVecEnv(makers)
    else:
        mode = {"autoreset_mode": gym.vector.AutoresetMode(mode)}
        pair = (
            gym.make_vec("Drunkard-v0", 3, **mode, **ours),
            gym.vector.SyncVectorEnv(makers, **mode),
        )
    assert data_equivalence(*map(steps_of, pair), exact=True)


def test_an_object_with_new_game_fills_one_seat_of_one_env():
    agent = fresh("new_game")["policy"]
    makers = [lambda: gym.make("Drunkard-v0", ranks=5, opponent=agent)] * 3
    for several in (
        lambda: gym.make_vec("Drunkard-v0", 3, opponent=agent),
        lambda: gym.make("Drunkard-v0", players=3, opponent=Mix([agent, "low"])),
        lambda: steps_of(gym.vector.SyncVectorEnv(makers)),
        lambda: evaluate(agent, Rules(ranks=5), 4, opponent=agent),
    ):
        with pytest.raises(AgentError, match="Give the class"):
            several()
    assert steps_of(gym.make_vec("Drunkard-v0", 3, ranks=5, opponent=type(agent)))


def test_a_config(in_a_new_folder):
    Path("a_class.py").write_text(FORMS["a_class"])
    options = {"rules": RULES, "view": "events", "steps": 512, "envs": 16, "n_steps": 16}
    run = train("quick", out="run", opponent="a_class.py", evaluation_games=GAMES, **options)
    (met,) = json.loads(Path("run/result.json").read_text(encoding="utf-8"))["opponents"].values()
    by_hand = evaluate(run.agent, RULES, GAMES, opponent=fresh("a_class")["policy"], view="events")
    assert met["mean_tricks"] == by_hand.mean_tricks
