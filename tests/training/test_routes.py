"""Whatever form a policy comes in, it gets the same deals and the same verdict."""

import collections
import json
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import (
    FrameStackObservation,
    TimeLimit,
    TransformAction,
)

from drunkard_agents import solve
from drunkard_env import Agent, Event, Game, Rules, observation_layout
from drunkard_env.policies import AgentError
from drunkard_training import evaluate

RULES = Rules(ranks=5)
POT = observation_layout(RULES)["pot_size"].slice.start
GAMES = 60


def outcomes(agent, games=GAMES, **arguments):
    return [list(column) for column in evaluate(agent, RULES, games, **arguments).outcomes]


def by_pot(observation):
    return 4 * (observation[..., POT] < 0.15)


class ByPot(Agent):
    def bind(self, rules):
        return lambda decisions: 4 * (decisions.part("pot_size")[:, 0] < 0.15)


class ByPotModel:
    observation_space, action_space = gym.spaces.Box(0, 1, (22,)), gym.spaces.Discrete(5)

    def predict(self, observations, state, episode_start, deterministic):
        return by_pot(observations), None


class ActsByPot:
    def act(self, observation, info):
        return by_pot(observation)


@pytest.mark.parametrize(("games", "arguments"), [(60, {}), (30, {"opponent": "counter"})])
def test_one_policy_gets_the_same_games_by_every_route(games, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(f"def policy(seen):\n    return 4 * (seen[{POT}] < 0.15)\n")
    expected = outcomes(ByPot(), games, **arguments)
    assert expected != outcomes("high", games, **arguments)
    routes = ByPot, by_pot, lambda: by_pot, ActsByPot, ActsByPot(), ByPotModel(), "mine.py"
    for route in (*routes, "mine.py:policy", lambda observation, info: by_pot(observation)):
        assert outcomes(route, games, **arguments) == expected, route
    wrappers = [
        lambda env: FrameStackObservation(env, 2),
        lambda env: TransformAction(env, lambda action: 4 - action, None),
    ]
    assert (
        outcomes(lambda seen: 4 - by_pot(seen[-1]), games, wrappers=wrappers, **arguments)
        == expected
    )


def test_a_function_gets_the_same_games_beyond_its_first_job():
    assert outcomes(by_pot, 520) == outcomes(ByPot(), 520)


class Counts:
    """Picks by how many tricks it has seen taken in this game."""

    def __init__(self):
        self.taken = 0

    def act(self, observation, info):
        self.taken += (info["events"][:, 0] == Event.TAKE).sum()
        return self.taken % 5


class CountsInBatches(Agent):
    history = thread_safe = True

    def bind(self, rules):
        taken = np.zeros(10**6, int)

        def policy(decisions):
            taken[decisions.games[decisions.starts]] = 0
            taken[decisions.games] += [
                (each[:, 0] == Event.TAKE).sum() for each in decisions.events
            ]
            return taken[decisions.games] % 5

        return policy


def test_no_state_crosses_from_one_game_to_another():
    """With no history, it would have counted as many tricks as have been played, or one fewer."""

    def stateless(observation, info):
        return (info["tricks"] - (observation[0] == 1)) % 5

    small = {"rules": Rules(ranks=5, suits=2), "games": 3200}
    expected = evaluate(stateless, view="table", **small)
    assert evaluate(CountsInBatches(), threads=2, **small) == expected


def test_act_and_ask_get_what_the_env_gives():
    given = []

    class Listens(Counts):
        def act(self, observation, info):
            given.append((observation, info))
            return super().act(observation, info)

    asked, told = (gym.make("Drunkard-v0", rules=RULES, history=on) for on in (False, True))
    for seed in (0, 0, 1):
        asked.reset(seed=seed)
        (observation, info), own, done = told.reset(seed=seed), Counts(), False
        while not done:
            action, wish = asked.unwrapped.ask(Listens), own.act(observation, info)
            assert data_equivalence(given[-1], (observation, info), exact=True)
            asked.unwrapped.ask("counter")
            observation, _, done, _, info = told.step(wish)
            assert (asked.step(action)[0] == observation).all()


def test_ask_gives_an_agent_its_own_view_and_takes_a_name():
    env, game = gym.make("Drunkard-v0", view="table", seat=0), Game(seed=5)
    with pytest.raises(gym.error.ResetNeeded):
        env.unwrapped.ask("low")
    hands = [[3, 7, 1, 0, 8], [3, 4, 4, 0, 6]]
    env.reset(seed=0, options={"hands": hands})
    assert [env.unwrapped.ask(name) for name in ("search", "high", "counter")] == [1, 7, 1]
    assert game.ask("low") == min(game.offer)


FAULTS = {
    "def policy(seen):\n    return seen @ [1, 2]": r"mine.py, line 2: ValueError: matmul",
    "def policy(seen):\n    return 0.5": r"mine.py, line 1: .* whole number.* not 0.5",
    "def policy(seen):\n    return [0.0] * 9": r"mine.py, line 1: .*np.argmax\(scores\)",
    "import numpy\npolicy = lambda _: numpy.float32(1)": r"line 2: .* not np.float32\(1.0\)",
    "def policy(seen):\n    raise ValueError('the agent has no weights')": r"line 2: ValueError",
    "def policy(seen):\n    return 9": r"mine.py, line 1: .* from 0 to 8, not 9",
    "class policy:\n    def act(self, seen, info):\n        info['x']": r"line 3: KeyError: 'x'",
    "\ndef policy(seen:": r"mine.py, line 2: SyntaxError",
    "import sys\nsys.exit(3)": r"mine.py, line 2: SystemExit: 3",
    "def act(seen): pass": r"it defines no 'policy'",
    "class policy:\n  view = 'table'\n  def bind(self, rules):\n    return lambda d: 1 / 0": (
        r"mine.py, line 4: ZeroDivisionError"
    ),
}


@pytest.mark.parametrize("number", range(len(FAULTS)))
def test_a_fault_names_the_agent_and_its_own_line(drunkard, number):
    code, message = list(FAULTS.items())[number]
    Path("mine.py").write_text(code)
    error = drunkard("evaluate", "mine.py", "--games", 9, fails=True)
    assert re.search(f"Error: the agent (mine.py|policy) .*{message}", error), error


def test_a_file_is_read_anew_each_time(tmp_path):
    for rank, name in ((0, "low"), (4, "high")):
        (tmp_path / "mine.py").write_text(f"\ufeffpolicy = lambda seen: {rank}\r\n", "utf-8")
        assert outcomes(tmp_path / "mine.py") == outcomes(name)


def test_what_does_not_fit_is_refused():
    with pytest.raises(ValueError, match="counter takes the memory view, not the table view"):
        evaluate("counter", view="table")
    with pytest.raises(ValueError, match="must not end an episode early"):
        evaluate(by_pot, games=9, wrappers=[lambda env: TimeLimit(env, 2)])


def test_a_result_prints_its_sentence_and_still_converts_to_json():
    result = evaluate(lambda seen: 0, {"players": 3}, 300, view="open", opponent=["low", None])
    assert str(result).startswith("Rules: players=3.\nAgainst low and random play, lambda (cheats)")
    assert result.outcomes.loser_share.mean() == pytest.approx(result.loser_rate)
    assert json.loads(json.dumps(result.to_dict()))["games"] == 300
    assert "&lt;b&gt;" in evaluate(type("X", (ByPot,), {"name": "a<b>c"}), games=9)._repr_html_()


def test_the_unmasked_sample_is_not_random_play():
    assert evaluate("uniform", games=20_000).loser_rate == pytest.approx(0.445, abs=0.012)


def test_a_batch_agents_error_names_its_line():
    class Broken(Agent):
        def bind(self, rules):
            return lambda decisions: {}["x"]

    with pytest.raises(AgentError, match="KeyError") as raised:
        evaluate(Broken(), games=4)
    assert raised.value.place.startswith(__file__)


def test_tables_as_dicts_and_functions_of_the_state():
    rules = Rules(ranks=3, suits=2)
    solution = solve(rules)
    best = solution.Q.argmax(axis=1)
    expected = evaluate(best, rules, 500)
    assert expected != evaluate("low", rules, 500)
    tables = (
        dict(enumerate(best)),
        dict(enumerate(solution.Q)),
        {state: rank for state, rank in enumerate(best) if state >= 6},
        type("WorksItOut", (dict,), {"__missing__": lambda _, state: best[state]})(),
        collections.defaultdict(lambda: 2, {s: rank for s, rank in enumerate(best) if rank != 2}),
    )
    for table in tables:
        assert evaluate(table, rules, 500) == expected
        assert solution.loser_rate(table) == solution.loser_rate(best)
    assert len(tables[-1]) == (best != 2).sum()
    counted = collections.Counter()
    for function in (tables[0].get, lambda state: counted.update([type(state)]) or best[state]):
        assert evaluate(function, rules, 500, view="tabular") == expected
    assert set(counted) == {int}
    assert evaluate(lambda state: 0, games=4, view="tabular").rules == Rules(ranks=4, suits=2)
    for table in ({"7": 1}, {(7, 1): 0.5}, {7: [1, 2]}, dict.fromkeys(range(10**5), 0)):
        with pytest.raises(ValueError, match=r"^a table.{20,400}$"):
            evaluate(table, rules)
