"""Where a call could mean two things, or would not be the user's own loop, it is refused."""

import random
import sys
import threading
import weakref
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch

from drunkard_agents import make_agent
from drunkard_env import Game, Mix, Rules
from drunkard_env.policies import AgentError
from drunkard_env.tabular.states import is_named_agents
from drunkard_training import compare, evaluate, progress

RULES = Rules(ranks=5)


def test_an_object_with_reset_gets_both_fixes_and_each_works():
    class Resets:
        resets = 0

        def reset(self):
            self.resets += 1

        def act(self, seen):
            return 0

    agent = Resets()
    with pytest.raises(AgentError, match=r"agent.new_game = agent.reset\..*give agent.act$"):
        evaluate(agent)
    assert (evaluate(agent.act, RULES, 7).games, agent.resets) == (7, 0)
    agent.new_game = agent.reset
    assert evaluate(agent, RULES, 7).games == agent.resets


def draw_from(generator):
    if isinstance(generator, torch.Generator):
        return torch.rand((), generator=generator)
    return generator.sample() if isinstance(generator, gym.Space) else generator.random()


def kept(make):
    def start(self, seed):
        self.explorer = {"rng": make(seed)}
        self.draw = lambda: draw_from(self.explorer["rng"])

    return start


@pytest.mark.parametrize(
    "start",
    [
        kept(np.random.default_rng),
        kept(np.random.RandomState),
        kept(random.Random),
        kept(lambda seed: gym.spaces.Discrete(5, seed=seed)),
        kept(lambda seed: torch.Generator().manual_seed(seed or random.getrandbits(60))),
        lambda self, seed: random.seed(seed),
        lambda self, seed: np.random.seed(seed),
        lambda self, seed: torch.manual_seed(seed or random.getrandbits(60)),
    ],
)
def test_a_class_that_seeds_a_generator_for_each_game_is_refused_if_it_draws(start):
    class Draws:
        seed = None

        def __init__(self):
            start(self, self.seed)

        def draw(self):
            return random.random() + np.random.random() + torch.rand(())

        def act(self, seen):
            return int(self.draw())

    class NeverDraws(Draws):
        seed = 7

        def act(self, seen):
            return 0

    assert evaluate(NeverDraws, RULES, 3) == evaluate("low", RULES, 3)
    assert evaluate(Draws, RULES, 3).games == 3
    Draws.seed = 7
    with pytest.raises(AgentError, match=r"seeds a generator.*give the object Draws\(\)"):
        evaluate(Draws, RULES, 3)
    assert evaluate(Draws(), RULES, 3).games == 3


def test_only_a_parameter_that_is_called_so_gets_the_info():
    class Greedy:
        def act(self, observation, epsilon):
            return 0

    with pytest.raises(AgentError, match=r"lambda observation: agent.act\(observation, epsilon=.."):
        evaluate(Greedy())
    lowest = evaluate("low", RULES, 9)
    assert evaluate(lambda seen, state=None, use_info=0: state or use_info, RULES, 9) == lowest
    assert evaluate(lambda seen, env_info: env_info["action_mask"].argmax(), RULES, 9) == lowest


def test_a_function_must_name_its_view_where_it_could_be_a_tabular_one():
    def policy(seen):
        return 0

    small = Rules(ranks=3, suits=2)
    for route in (lambda: evaluate(policy, small), lambda: Game(small, 1).ask(policy)):
        with pytest.raises(ValueError, match=r"view='memory' or view='tabular'"):
            route()
    assert gym.make("Drunkard-v0", rules=small, opponent=policy).reset(seed=0)
    policy.view = "memory"
    assert evaluate(policy, small, 50) == evaluate("low", small, 50)


def test_a_bundled_name_that_is_also_a_file(drunkard):
    Path("low").mkdir()
    usual = evaluate("low", games=9)
    Path("low.zip").touch()
    assert "Write bundled:low for the first, or ./low.zip" in drunkard(
        "evaluate", "low", fails=True
    )
    with pytest.raises(ValueError, match="bundled:low"):
        gym.make("Drunkard-v0", opponent="low")
    assert repr(evaluate("bundled:low", games=9)) == repr(usual)


def test_a_file_runs_in_its_own_folder(drunkard):
    Path("ann").mkdir()
    Path("ann/table").touch()
    Path("ann/agent.py").write_text(
        "import os\npolicy = lambda _: 0 if os.path.exists('table') else 8"
    )
    for flags, like in (([], "low"), (["--no-chdir"], "high")):
        rate = evaluate(like, games=40).loser_rate
        assert f"{rate:.2%}" in drunkard("evaluate", "ann/agent.py", "--games", 40, *flags)


def test_an_agent_gets_as_many_games_by_name_and_as_an_object():
    def total(*agents, **options):
        def stop(_what, _done, games):
            raise InterruptedError(games)

        with pytest.raises(InterruptedError) as stopped:
            evaluate(*agents, Rules(ranks=3, suits=2), progress=stop, **options)
        return stopped.value.args[0]

    assert total("search") == total(make_agent("search")) == 1000
    assert total(make_agent("low"), opponent=make_agent("search")) == 1000
    assert total("low") == total(make_agent("low")) == 100_000
    assert total(lambda seen: 0, view="memory") == 10_000


def test_only_the_objects_of_the_latest_games_are_alive():
    alive, counts = weakref.WeakSet(), []

    class Large:
        def __init__(self):
            alive.add(self)
            counts.append(len(alive))

        def act(self, seen):
            return 0

    evaluate(Large, RULES, 100, opponent="low")
    assert len(counts) == 100
    assert max(counts) < 5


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


def test_one_wrapper_serves_all_games_as_in_a_loop():
    class CountsGames(gym.Wrapper):
        games = 0

        def reset(self, **options):
            self.games += 1
            return self.env.reset(**options)

        def step(self, action):
            return self.env.step(4 * (self.games > 10))

    low, high = (evaluate(name, RULES, 20).outcomes.tricks for name in ("low", "high"))
    wrapped = evaluate("uniform", RULES, 20, wrappers=[CountsGames])
    assert wrapped.outcomes.tricks.tolist() == [*low[:10], *high[10:]]


def test_long_work_shows_its_progress(capsys, monkeypatch):
    evaluate(lambda seen: 0, RULES, 4, progress=progress.no_progress)
    assert not capsys.readouterr().err
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    evaluate(lambda seen: 0, RULES, 4)
    assert "Playing: 100%" in capsys.readouterr().err


def test_code_that_gives_only_a_name_is_told_what_to_write(tmp_path):
    (tmp_path / "named.py").write_text("policy = 'counter'")
    with pytest.raises((TypeError, AgentError), match="make_agent"):
        evaluate(tmp_path / "named.py")


class Stop(BaseException):
    pass


@pytest.mark.parametrize("error", [KeyError, ValueError, TypeError, Stop])
@pytest.mark.parametrize(
    "place", ["__getattr__", "__getattribute__", "name", "view", "act", "bind"]
)
def test_any_error_while_an_agent_is_looked_at_is_that_agents(place, error):
    def fail(*_):
        raise error("broken")

    members = {"view": "table", place: fail if place.startswith("__") else property(fail)}
    with pytest.raises(AgentError, match=f"Broken failed in .*line.*{error.__name__}"):
        evaluate(type("Broken", (), members)())


def test_a_view_that_cannot_be_read_is_not_taken_for_none():
    class Mistyped:
        view = property(lambda self: self.veiw)

        def act(self, seen):
            return 0

    class SaysItLate:
        def __init__(self):
            self.view = "events"

        act = Mistyped.act

    with pytest.raises(AgentError, match="veiw"):
        evaluate(Mistyped())
    with pytest.raises(AgentError, match="Write view = 'events' in the class"):
        evaluate(SaysItLate)
    assert evaluate(SaysItLate, games=4, view="events").games == 4


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_annotations_are_never_evaluated():
    def policy(observation: only_for_type_checkers.ndarray) -> int:  # noqa: F821
        return 0

    assert evaluate(policy, RULES, 9) == evaluate("low", RULES, 9)


def test_an_action_that_comes_with_more_gets_the_line_to_write():
    class ActorCritic:
        def act(self, seen):
            return 0, -0.7

    with pytest.raises(AgentError, match=r"give lambda seen: agent.act\(seen\)\[0\]"):
        evaluate(ActorCritic())


def test_a_table_from_json_is_no_dict_of_agents():
    for table in ({}, {6: 0}, {"6": 0}, {"6": [0.5] * 4}):
        assert not is_named_agents(table)
    for agents in ({"ann": "low"}, {"80417": "low"}, {"1": [0] * 9374}):
        assert is_named_agents(agents)


def test_code_in_a_mix_follows_the_seed_and_the_folder(in_a_new_folder):
    Path("ann").mkdir()
    Path("ann/agent.py").write_text(
        "import random\nopen('ann/agent.py').close()\npolicy = lambda seen: random.randrange(5)"
    )
    options = {"opponent": Mix(["ann/agent.py", "low"]), "seed": 3, "chdir": False}
    assert evaluate("low", RULES, 20, **options) == evaluate("low", RULES, 20, **options)
