"""Any combination, by any route, gets the games of its own plain loop, or is rightly refused."""

import contextlib
import json
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import example, given, settings
from hypothesis import strategies as st
from stable_baselines3.common.vec_env import DummyVecEnv

from drunkard_env import Mix, Rules
from drunkard_env.layout import VIEWS
from drunkard_env.policies import AgentError
from drunkard_training import DrunkardVecEnv, compare, evaluate, review, train
from drunkard_training.evaluation.seeds import stream
from tests.training.combinations import (
    BUNDLED,
    RULE_SETS,
    TABULAR_DECK,
    Combination,
    Entrant,
    combinations,
    entrants,
    views,
)
from tests.training.forms import CODE_FORMS, MEMORIES, RULES, fresh, outcomes_of, source

GAMES = 6
DEALS = stream(0, "evaluation")
NEVER = st.just(False)
ALWAYS = st.just(True)
AT_TIMES = st.sampled_from([False, False, False, True])
"""A file of code needs a process, which takes longer than its games."""
NO_VIEW = Entrant("function", None, "none", False)
OPPONENT_WITH_NO_VIEW = Combination(
    RULE_SETS[0], Entrant("function", "events", "none", False), opponent=NO_VIEW
)
BUNDLED_AGAINST_NO_VIEW = Combination(
    RULE_SETS[0], Entrant(BUNDLED, None, "none", False), opponent=NO_VIEW
)


@contextlib.contextmanager
def new_folder():
    """A fixture would serve all the examples of a test."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as path, contextlib.chdir(path):
        yield


def arguments_of(case):
    return {"rules": case.rules, "view": case.view, "opponent": case.given_opponent()}


def by_evaluate(case):
    wrappers = case.given_wrappers()
    return evaluate(case.given_agent(), games=GAMES, wrappers=wrappers, **arguments_of(case))


def by_compare(case):
    """The other row has another view, and plays first."""
    agents = {"other": "counter", "mine": case.given_agent()}
    rows = compare(agents, games=GAMES, **arguments_of(case)).rows
    return next(row.result for row in rows if row.agent.startswith("mine"))


def by_review(case):
    wrappers = case.given_wrappers()
    return review(case.given_agent(), games=20, wrappers=wrappers, **arguments_of(case)).result


def causes_to_refuse(case, copies_opponent=False):
    """A part of each message that the manual gives this combination. With none, it must play."""
    causes = []
    if case.forgets_wrappers and set(case.wrappers) - {"rewards"}:
        causes.append("trained with wrappers")
    has_view = case.agent.own_view or case.view or case.agent.form == BUNDLED
    if case.rules == TABULAR_DECK and not has_view:
        causes.append("could want an observation or a state's number")
    if isinstance(opponent := case.opponent, Entrant):
        if case.rules == TABULAR_DECK and VIEWS[case.agents_view].cheats and not opponent.own_view:
            causes.append("could want an observation or a state's number")
        if opponent.form == "new_game" and case.rules.players > 2:
            causes.append("cannot fill several seats")
        if opponent.form == "holds_a_lock" and copies_opponent and not opponent.in_file:
            causes.append("cannot be copied")
    return causes


def check(route, case):
    causes = causes_to_refuse(case, copies_opponent=route is not by_evaluate)
    with new_folder():
        if causes:
            with pytest.raises(ValueError, match="|".join(causes)):
                route(case)
        else:
            assert outcomes_of(route(case))[:GAMES] == case.plain_loop(GAMES, DEALS)


@settings(max_examples=100)
@given(combinations(NEVER, NEVER, takes_wrappers=True))
@example(OPPONENT_WITH_NO_VIEW)
@example(BUNDLED_AGAINST_NO_VIEW)
def test_evaluate(case):
    check(by_evaluate, case)


@settings(max_examples=20)
@given(combinations(ALWAYS, AT_TIMES, takes_wrappers=True))
def test_a_file(case):
    check(by_evaluate, case)


@settings(max_examples=40)
@given(combinations(AT_TIMES, AT_TIMES, takes_wrappers=False))
@example(OPPONENT_WITH_NO_VIEW)
@example(BUNDLED_AGAINST_NO_VIEW)
def test_compare(case):
    check(by_compare, case)


@settings(max_examples=6)
@given(combinations(NEVER, NEVER, takes_wrappers=True))
@example(OPPONENT_WITH_NO_VIEW)
@example(BUNDLED_AGAINST_NO_VIEW)
def test_review(case):
    check(by_review, case)


def means(outcomes):
    """A command gives no single games. Their mean length changes with almost any pick."""
    return pytest.approx(np.mean(outcomes, axis=0).tolist())


@settings(max_examples=8)
@given(case=combinations(ALWAYS, ALWAYS, takes_wrappers=False))
def test_the_command(case, drunkard):
    causes = causes_to_refuse(case)
    with new_folder():
        words = ["evaluate", case.given_agent(), "--games", GAMES, "--json"]
        words += ["--opponent", case.given_opponent() or "random"]
        words += ["--view", case.view] if case.view else []
        words += [f"--rule={name}={value}" for name, value in case.rules.changes().items()]
        printed = drunkard(*words, fails=bool(causes))
    if causes:
        assert any(cause in printed for cause in causes)
    else:
        result = json.loads(printed)
        assert [result["loser_rate"], result["mean_tricks"]] == means(case.plain_loop(GAMES, DEALS))


@settings(max_examples=2)
@given(
    rules=st.sampled_from([rules for rules in RULE_SETS if rules != TABULAR_DECK]),
    agents=st.lists(entrants(ALWAYS), min_size=4, max_size=4, unique=True),
)
def test_a_benchmark(rules, agents, drunkard):
    """It plays against random play only. One report takes seconds, so it gets several agents."""
    cases = {f"agent{number}": Combination(rules, agent) for number, agent in enumerate(agents)}
    with new_folder():
        config = {
            "agents": [
                {"agent": case.given_agent(name), "name": name} for name, case in cases.items()
            ],
            "rules": vars(rules),
            "games": GAMES,
            "exact": None,
            "round_robin": None,
        }
        Path("config.yaml").write_text(json.dumps(config))
        drunkard("benchmark", "--config", "config.yaml", "--out", "report")
        cells = json.loads(Path("report/results.json").read_text(encoding="utf-8"))["cells"]
    for name, case in cases.items():
        cell = next(cell for cell in cells if cell["agent"] == name)
        loop = case.plain_loop(GAMES, cell["seed"])
        assert [cell["loser_rate"], cell["mean_tricks"]] == means(loop)


def test_the_loop_tells_each_part_of_a_combination_from_another():
    usual = {"rules": RULE_SETS[0], "agent": NO_VIEW}
    changes = [
        {},
        *({"rules": rules} for rules in RULE_SETS[1:]),
        *({"view": view} for view in VIEWS if view != "memory"),
        *({"wrappers": (name,)} for name in ("frames", "mirror", "repair")),
        *(
            {"agent": Entrant(form, None, "none", False)}
            for form in ("info", "a_class", "new_game")
        ),
        *({"agent": Entrant("function", None, memory, False)} for memory in list(MEMORIES)[1:]),
        *({"opponent": Entrant("function", view, "none", False)} for view in VIEWS),
        {"agent": Entrant("maskable", "memory", "none", False)},
        {"agent": Entrant("maskable", "memory", "none", False), "wrappers": ("mask",)},
    ]
    games = {tuple(Combination(**usual | change).plain_loop(GAMES, DEALS)) for change in changes}
    assert len(games) == len(changes)


def test_each_row_meets_a_new_opponent_whose_class_reads_a_global():
    variables = fresh("a_class", "a_global")
    agents = {"first": "low", "second": "low"}
    rows = compare(agents, rules=RULE_SETS[0], games=GAMES, opponent=variables["policy"]).rows
    assert outcomes_of(rows[0].result) == outcomes_of(rows[1].result)
    assert variables["Counts"].act.__globals__ is variables


def test_code_that_is_named_as_a_module(in_a_new_folder):
    case = Combination(RULE_SETS[0], Entrant("function", "events", "a_global", True))
    assert case.given_agent() == "mine.py"
    assert outcomes_of(evaluate("mine:policy", case.rules, GAMES)) == case.plain_loop(GAMES, DEALS)


@settings(max_examples=30)
@given(entrants(NEVER), views)
def test_ask(agent, view):
    rules = RULE_SETS[0]
    env = gym.make("Drunkard-v0", rules=rules, view=agent.own_view or view, history=True)
    asked = agent.given("mine", rules)
    per_game = agent.by_hand(rules)
    for seed in range(2):
        seen, info = env.reset(seed=seed)
        act = per_game(env)
        done = False
        while not done:
            wish = int(act(seen, info))
            offer = info["action_mask"].nonzero()[0]
            assert env.unwrapped.ask(asked) == min(offer, key=lambda rank: abs(rank - wish))
            seen, _, done, _, info = env.step(wish)


def steps_of(envs):
    is_sb3 = not isinstance(envs, gym.vector.VectorEnv)
    first = (envs.seed(0), envs.reset())[1] if is_sb3 else envs.reset(seed=0)[0]
    return [first, *(envs.step(np.arange(3))[:3] for _ in range(30))]


@settings(max_examples=40)
@given(
    st.sampled_from([form for form in CODE_FORMS if form != "new_game"]),
    st.sampled_from(list(MEMORIES)),
    st.sampled_from(["NextStep", "SameStep", "SB3"]),
)
def test_a_vector_env_asks_its_opponent_as_a_loop_over_envs_does(form, memory, mode):
    ours, theirs = (
        {"rules": RULES, "view": "events", "opponent": fresh(form, memory)["policy"]}
        for _ in range(2)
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
    Path("a_class.py").write_text(source("a_class"))
    options = {"rules": RULES, "view": "events", "steps": 512, "envs": 16, "n_steps": 16}
    run = train("quick", out="run", opponent="a_class.py", evaluation_games=GAMES, **options)
    (met,) = json.loads(Path("run/result.json").read_text(encoding="utf-8"))["opponents"].values()
    by_hand = evaluate(run.agent, RULES, GAMES, opponent=fresh("a_class")["policy"], view="events")
    assert met["mean_tricks"] == by_hand.mean_tricks
