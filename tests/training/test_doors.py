"""Every form of agent, through every door, gets the figure that its own plain loop gives."""

import functools
import json
import sys
import threading
import tracemalloc
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from drunkard_env import Event, Rules
from drunkard_env.seating import AgentError
from drunkard_training import compare, evaluate, train
from drunkard_training.benchmark.run import Benchmark
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.evaluation.seeds import stream
from tests.training.forms import FORMS, RULES, WITHOUT_CHANCE, fresh, outcomes_of, plain_loop

GAMES, SEED = 40, stream(0, "evaluation")
FLAGS = ["--games", GAMES, "--view", "events", "--json"]
FLAGS += [word for rule in RULES.changes().items() for word in ("--rule", "{}={}".format(*rule))]


@functools.cache
def expected(form, seed=SEED, **options):
    return plain_loop(fresh(form)["per_game"], GAMES, seed, **options)


def means(outcomes):
    return pytest.approx(np.mean(outcomes, axis=0).tolist())


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for form, code in FORMS.items():
        Path(f"{form}.py").write_text(code)
    yield
    for form in FORMS:
        sys.modules.pop(form, None)


def test_the_loop_tells_the_forms_the_views_and_the_rules_apart():
    kinds = ("function", "info", "a_class", "bound_method", "closure", "generator", "coin")
    others = expected("function", view="memory"), expected("function", rules=Rules(ranks=5))
    assert len({tuple(each) for each in [*map(expected, kinds), *others]}) == len(kinds) + 2


@pytest.mark.parametrize("form", FORMS)
def test_evaluate_and_its_command(form, files, drunkard):
    for agent in (fresh(form)["policy"], f"{form}.py", Path(f"{form}.py"), f"{form}:policy"):
        assert outcomes_of(evaluate(agent, RULES, GAMES, view="events")) == expected(form)
    printed = json.loads(drunkard("evaluate", f"{form}.py", *FLAGS))
    assert [printed["loser_rate"], printed["mean_tricks"]] == means(expected(form))


@pytest.mark.parametrize("form", WITHOUT_CHANCE)
def test_against_an_agent_and_behind_a_wrapper(form):
    options = {"view": "events", "opponent": "heuristic"}
    for wrappers in ([], [gym.Wrapper]):
        result = evaluate(fresh(form)["policy"], RULES, GAMES, wrappers=wrappers, **options)
        assert outcomes_of(result) == expected(form, opponent="heuristic")


def test_compare():
    agents = [fresh(form)["policy"] for form in FORMS]
    compared = compare(*agents, rules=RULES, games=GAMES, view="events")
    results = {row.agent: outcomes_of(row.result) for row in compared.rows}
    assert [results[name] for name in compared.agents] == list(map(expected, FORMS))


def test_the_compare_command(files, drunkard):
    names = [f"{form}:policy" for form in FORMS] + ["closure.py", "coin.py"]
    rows = json.loads(drunkard("compare", *names, *FLAGS))["agents"]
    assert {row["agent"]: row["loser_rate"] for row in rows} == {
        name: np.mean(expected(name.replace(":", ".").split(".")[0]), axis=0)[0] for name in names
    }


def test_the_benchmark(files):
    """It gives a function the memory view."""
    forms = [form for form in WITHOUT_CHANCE if form != "batch_agent"]
    options = {"rules": [RULES], "games": GAMES, "exact": None, "round_robin": None}
    agents = [f"{form}:policy" for form in forms] + ["closure.py"]
    config = BenchmarkConfig.checked(options | {"agents": agents}, "test")
    results, errors = Benchmark(config, Path()).run(Path(), None, None, lambda *_: None)
    assert errors == []
    for form, cell in zip([*forms, "closure"], results["cells"][1:], strict=True):
        loop = expected(form, cell["seed"], view="memory")
        assert [cell["loser_rate"], cell["mean_tricks"]] == means(loop), form


@pytest.mark.parametrize("form", WITHOUT_CHANCE)
def test_as_the_opponent(form):
    def lowest():
        return lambda seen, info: 0

    loop = plain_loop(lowest, GAMES, SEED, per_rival=fresh(form)["per_game"])
    result = evaluate(lambda seen: 0, RULES, GAMES, opponent=fresh(form)["policy"], view="events")
    assert outcomes_of(result) == loop


@pytest.mark.parametrize("form", FORMS)
def test_ask(form):
    agent, per_game = fresh(form)["policy"], fresh(form)["per_game"]
    env = gym.make("Drunkard-v0", ranks=5, view="events", history=True)
    for seed in range(3):
        (seen, info), act, done = env.reset(seed=seed), per_game(), False
        while not done:
            wish, offer = act(seen, info), info["action_mask"].nonzero()[0]
            assert env.unwrapped.ask(agent) == min(offer, key=lambda rank: abs(rank - wish))
            seen, _, done, _, info = env.step(wish)


def test_a_config(files):
    options = {"rules": RULES, "view": "events", "steps": 512, "envs": 16, "n_steps": 16}
    run = train("quick", out="run", opponent="a_class.py", evaluation_games=GAMES, **options)
    (met,) = json.loads(Path("run/result.json").read_text(encoding="utf-8"))["opponents"].values()
    by_hand = evaluate(run.agent, RULES, GAMES, opponent=fresh("a_class")["policy"], view="events")
    assert met["mean_tricks"] == by_hand.mean_tricks
    with pytest.raises(ValueError, match=r"keeps state between picks.*Give a class"):
        train("quick", out="other", opponent="closure.py", **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["function", "generator", "a_class", "closure", "bound_method"])
def test_a_vector_env_refuses_only_an_opponent_that_would_see_its_games_interleaved(form):
    def play():
        envs = gym.make_vec("Drunkard-v0", 16, ranks=5, opponent=fresh(form)["policy"])
        envs.reset(seed=0)
        return [envs.step(np.zeros(16, int)) for _ in range(40)]

    if form in ("closure", "bound_method"):
        with pytest.raises(AgentError, match="keeps state"):
            play()
    else:
        assert len(play()) == 40


def test_state_that_shows_only_after_the_first_games_is_still_found():
    late = [0]

    def policy(seen, info):
        late[0] *= info["events"][:1, 0].tolist() != [Event.OPEN]  # A game's first pick clears it.
        late[0] += info["tricks"] > longest
        return late[0] % 5

    longest = max(tricks for _, tricks in plain_loop(lambda: lambda *_: 0, 4, SEED))
    result = outcomes_of(evaluate(policy, RULES, 200))
    assert result == plain_loop(lambda: policy, 200, SEED)
    assert result != outcomes_of(evaluate("low", RULES, 200))


def test_state_that_no_fingerprint_reaches_is_found_by_asking_again(tmp_path):
    """It is kept in an open file. A game's first pick clears it."""
    with (tmp_path / "state").open("w+b", buffering=0) as file:

        def policy(seen, info):
            file.seek(0 if info["events"][:1, 0].tolist() == [Event.OPEN] else file.tell())
            file.write(b"x")
            return file.tell() % 5

        result = evaluate(policy, RULES, GAMES)
        assert outcomes_of(result) == plain_loop(lambda: policy, GAMES, SEED)


def test_an_objects_copies_draw_numbers_of_their_own_against_an_agent_too():
    coin, low, high = (
        evaluate(agent, RULES, 600, opponent="random", threads=1).loser_rate
        for agent in (fresh("coin")["policy"], "low", "high")
    )
    assert coin == pytest.approx((low + high) / 2, abs=(low - high) / 4)
    against = evaluate(fresh("coin")["policy"], RULES, 600, opponent="uniform").loser_rate
    assert high + (low - high) / 5 < against < low - (low - high) / 5


def test_a_large_object_is_not_held_once_for_every_game():
    class Large:
        def __init__(self):
            self.weights = np.ones(2**18)

        def act(self, seen):
            return 0

    evaluate(Large(), RULES, 8)
    tracemalloc.start()
    evaluate(Large(), RULES, 200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2**21


def test_users_code_runs_on_the_calling_thread():
    class Batch:
        view = "table"

        def bind(self, rules):
            return lambda decisions: [note(0)] * len(decisions.offers)

    def note(_seen):
        threads.add(threading.current_thread())
        return 0

    threads = set()
    compare(note, Batch(), rules=RULES, games=20, threads=2)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize(
    ("agent", "note"),
    [
        (lambda seen: 0, "lambda was given the memory view."),
        (lambda seen, mask: 0, "lambda was given the info as its argument mask."),
        (lambda seen, mask=None: 0, "lambda was given no mask. To get the info, call it info."),
        (fresh("an_object")["policy"], "Counts was copied for each game."),
    ],
)
def test_what_was_assumed_is_said_with_the_result(agent, note):
    result = evaluate(agent, RULES, 4)
    assert note in repr(result)
    assert note in " ".join(json.loads(json.dumps(result.to_dict()))["assumed"])
    assert note in repr(compare(agent, "low", rules=RULES, games=4))


@pytest.mark.parametrize("seed", [0, None])
def test_a_class_whose_every_game_draws_the_same_numbers_gets_a_warning(seed, recwarn):
    class Draws:
        def __init__(self):
            self.rng = np.random.default_rng(seed)

        def act(self, seen):
            return self.rng.integers(RULES.ranks)

    evaluate(Draws(), RULES, 4), evaluate(fresh("a_class")["policy"], RULES, 4)
    assert not recwarn
    evaluate(Draws, RULES, 4)
    assert any("same random numbers" in str(each.message) for each in recwarn) == (seed == 0)


def test_a_function_of_the_state_is_told_which_view_to_name():
    table = np.zeros(10_000, int)
    with pytest.raises(AgentError, match=r"IndexError.*memory view.*view='tabular'"):
        evaluate(lambda state: table[state], Rules(ranks=4, suits=2), 9)
    with pytest.raises(AgentError, match=r"IndexError(?!.*tabular)"):
        evaluate(lambda state: table[state], games=9)


def test_code_that_gives_only_a_name_is_told_what_to_write(tmp_path):
    (tmp_path / "named.py").write_text("policy = 'counter'")
    with pytest.raises(TypeError, match="make_agent"):
        evaluate(tmp_path / "named.py")
