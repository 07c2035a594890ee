"""What is set on a live env takes effect, or is refused."""

import copy
import functools
import json

import gymnasium as gym
import numpy as np
import pytest

from drunkard_env import Mix, Rules
from drunkard_env.pettingzoo import env as aec_env
from drunkard_training import DrunkardVecEnv

RULES = Rules(ranks=6, max_tricks=200)
"""Two agents that never draw lots can go round in circles."""
make = functools.partial(gym.make, "Drunkard-v0", rules=RULES)


def highest(observation, info):
    return int(np.flatnonzero(info["action_mask"])[-1])


def finish(env):
    steps = [env.step(1)]
    while not steps[-1][2]:
        steps.append(env.step(1))
    return [observation.tolist() for observation, *_ in steps]


def games_against(opponent, seed):
    """The first two games of a seed, in an env that never changes."""
    env = make(opponent=opponent)
    return [(env.reset(seed=each), finish(env))[1] for each in (seed, None)]


@pytest.mark.parametrize(
    ("old", "new"),
    [(None, "counter"), ("counter", None), ("low", highest), (highest, Mix(["low", "counter"]))],
)
def test_a_new_opponent_plays_from_the_next_game_on(old, new):
    before, after = games_against(old, 0), games_against(new, 0)
    assert before[0] != after[0]
    assert before[1] != after[1]
    env = make(opponent=old)
    env.reset(seed=0)
    env.unwrapped.opponent = new
    assert env.unwrapped.opponent is new
    for each in (copy.deepcopy(env), env):
        assert finish(each) == before[0]
        assert each.unwrapped.game().over
        each.reset()
        assert finish(each) == after[1]


def test_a_saved_game_names_the_opponent_that_played_it(tmp_path):
    env = make(opponent="low", seat=0)
    env.reset(seed=0)
    env.unwrapped.opponent = "high"
    finish(env)
    env.unwrapped.game().save(tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_bytes())["agents"] == [None, "low"]


def test_an_opponent_that_is_refused_leaves_the_old_one():
    env = make(opponent="low")
    with pytest.raises(ValueError, match="lwo"):
        env.unwrapped.opponent = "lwo"
    env.reset(seed=0)
    assert finish(env) == games_against("low", 0)[0]


@pytest.mark.parametrize("new", ["counter", highest])
def test_each_of_many_envs_can_have_its_own_opponent(new):
    olds, news = ["low", None, None, "low"], [new, new, None, "low"]
    expected = [
        [games_against(olds[row], row)[0], games_against(news[row], row)[1]] for row in range(4)
    ]
    assert all(expected[row][1] != games_against(olds[row], row)[1] for row in (0, 1))
    gyms = gym.make_vec("Drunkard-v0", 4, rules=RULES)
    gyms.set_attr("opponent", olds)
    gyms.reset(seed=0)
    gyms.set_attr("opponent", news)
    sb3s = DrunkardVecEnv(4, rules=RULES, opponent="low")
    sb3s.set_attr("opponent", None, [1, 2])
    sb3s.seed(0), sb3s.reset()
    (
        sb3s.set_attr("opponent", new, 0),
        sb3s.env_method("set_wrapper_attr", "opponent", new, indices=1),
    )
    assert sb3s.get_attr("opponent") == news

    actions = np.ones(4, int)
    steps = max(len(first) + 1 + len(second) for first, second in expected)
    from_gym = np.array([gyms.step(actions)[0] for _ in range(steps)])
    from_sb3 = np.array(
        [
            [info.get("terminal_observation", each) for each, info in zip(seen, infos, strict=True)]
            for seen, *_, infos in (sb3s.step(actions) for _ in range(steps))
        ]
    )
    for row, (first, second) in enumerate(expected):
        both = len(first) + len(second)
        assert from_sb3[:both, row].tolist() == first + second
        assert np.delete(from_gym[:, row], len(first), 0)[:both].tolist() == first + second


@pytest.mark.parametrize(
    ("name", "value"),
    [("rules", Rules()), ("view", "open"), ("seat", 1), ("history", True), ("max_tricks", 5)],
)
def test_what_cannot_change_is_refused(name, value):
    many = [gym.make_vec("Drunkard-v0", 2, mode) for mode in (None, "sync")] + [DrunkardVecEnv(2)]
    single = [make(), gym.make("DrunkardTabular-v0", ranks=2)]
    setters = [envs.set_attr for envs in many] + [env.set_wrapper_attr for env in single]
    for env in (*single, aec_env(), many[0], many[2]):
        setters.append(functools.partial(setattr, env.unwrapped))
    for setter in setters:
        with pytest.raises(AttributeError, match=f"{name} cannot be set"):
            setter(name, value)


def test_an_opponent_is_refused_where_nothing_would_read_it():
    tabular = gym.make("DrunkardTabular-v0", ranks=2)
    for env in (tabular, aec_env(), gym.make_vec("Drunkard-v0", 2), DrunkardVecEnv(2)):
        with pytest.raises(AttributeError, match="opponent cannot be set"):
            env.unwrapped.opponent = "low"


def test_the_render_mode_of_one_of_many_can_change(capsys):
    envs = gym.make_vec("Drunkard-v0", 3)
    envs.set_attr("render_mode", ["human", "ansi", None])
    envs.reset(seed=0)
    printed, frames = capsys.readouterr().out, envs.render()
    assert printed.count("Trick") == 1
    assert [type(frame) for frame in frames] == [type(None), str, type(None)]
