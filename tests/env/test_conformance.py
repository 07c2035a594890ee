"""Our vector envs answer as the libraries' own do. The calls are those classes' members."""

import copy
import functools
import inspect
import multiprocessing

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecVideoRecorder

from drunkard_env import Mix, Rules
from drunkard_training import DrunkardVecEnv
from tests.games import ACE, KING, NINE, SEVEN

pytestmark = pytest.mark.bounds

COUNT = 3
HANDS = [[NINE, KING, SEVEN, ACE], [NINE, SEVEN, KING]]
ARGUMENTS = [
    {"ranks": 5, "render_mode": "ansi"},
    {"variant": "classic", "history": "list"},
    {"view": "table", "max_tricks": 9, "max_episode_steps": 5, "render_mode": "rgb_array"},
    {"players": 4, "mode": "first_out", "variant": "deck", "history": "list", "view": "events"},
    {"mode": "first_out", "opponent": "counter", "seat": 1, "ranks": 4},
    {"view": "forecast", "reward": "look_ahead", "max_episode_steps": 20},
    {"view": "events", "reward": "share", "opponent": "low", "players": 3, "ranks": 3},
]


def assert_same(ours, theirs):
    """Types and shapes too. Where an info's mask says that a game has no value, any will do."""
    assert type(ours) is type(theirs)
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        for name in ours:
            assert_same(ours[name], theirs[name])
    elif isinstance(ours, np.ndarray) and ours.dtype != object:
        np.testing.assert_array_equal(ours, theirs, strict=True)
    elif isinstance(ours, list | tuple | np.ndarray):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        assert ours == theirs


class Both:
    """Puts each call to both envs and compares the answers."""

    def __init__(self, ours, theirs):
        self.envs, self.called = (ours, theirs), set()

    def __getattr__(self, name):
        self.called.add(name)
        members = [getattr(env, name) for env in self.envs]

        def call(*arguments, **keywords):
            answers = [m(*copy.deepcopy(arguments), **copy.deepcopy(keywords)) for m in members]
            assert_same(*answers)
            return answers[0]

        if inspect.ismethod(members[0]):
            return call
        assert_same(*members)
        return members[0]

    def uncalled(self):
        return {name for name in dir(type(self.envs[1])) if name[0] != "_"} - self.called


def actions(step, ranks):
    return (step * step + np.arange(COUNT)) % ranks


@pytest.mark.filterwarnings("ignore:.*render")
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("arguments", ARGUMENTS)
def test_our_vector_env_answers_as_sync_vector_env(arguments, mode):
    ours = gym.make_vec("Drunkard-v0", COUNT, autoreset_mode=mode, **arguments)
    sync = gym.make_vec("Drunkard-v0", COUNT, "sync", {"autoreset_mode": mode}, **arguments)
    assert (type(ours).__name__, type(sync)) == ("DrunkardVectorEnv", SyncVectorEnv)
    both, ends = Both(ours, sync), 0
    for name in ("num_envs", "metadata", "render_mode", "autoreset_mode", "closed"):
        getattr(both, name)
    for space in ("action_space", "observation_space"):
        getattr(both, space), getattr(both, f"single_{space}")
    ranks = both.single_action_space.n
    both.reset(seed=9)
    for step in range(150):
        *_, terminated, truncated, _ = both.step(actions(step, ranks))
        ends += (ended := terminated | truncated).sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            both.reset(options={"reset_mask": ended})
    assert ends > COUNT
    both.reset(seed=[1, None, 4])
    both.reset(seed=20, options={"reset_mask": np.array([False, True, True])})
    assert both.get_attr("np_random_seed") == both.np_random_seed == (1, 21, 22)
    assert_same(*([each.random() for each in env.np_random] for env in both.envs))
    both.set_attr("np_random", [np.random.default_rng(seed) for seed in range(COUNT)])
    both.reset()
    both.reset()
    if ranks == 9 and ours.rules.players == 2:
        both.reset(options={"hands": HANDS})
    both.set_attr("note", [1, 2, 3])
    both.call("note"), both.call("action_masks"), both.get_attr("rules")
    both.render()
    both.step(actions(0, ranks))
    both.close(), both.close_extras()
    assert both.uncalled() == {"np_random", "spec", "unwrapped"}


def both_vector_envs(name, **arguments):
    return Both(*(gym.make_vec(name, COUNT, mode, **arguments) for mode in (None, "sync")))


def test_the_step_limit_counts_what_each_env_is_told_directly():
    both = both_vector_envs("Drunkard-v0", max_episode_steps=2, disable_env_checker=True)
    both.reset(seed=0), both.step(actions(0, 9)), both.call("reset")
    assert not both.step(actions(1, 9))[3].any()
    assert all(truncated for *_, truncated, _ in both.call("step", 0))


def test_each_env_has_the_id_that_was_asked_for_and_can_collect_its_frames():
    specs = [envs.get_attr("spec")[0] for envs in both_vector_envs("DrunkardClassic-v0").envs]
    assert {(spec.id, spec.max_episode_steps) for spec in specs} == {
        ("DrunkardClassic-v0", 720_000)
    }
    both = both_vector_envs("Drunkard-v0", render_mode="rgb_array_list")
    both.reset(seed=0), both.step(actions(0, 9))
    assert [len(frames) for frames in both.render()] == [2] * COUNT


@pytest.mark.filterwarnings("ignore:.*render")
@pytest.mark.parametrize("arguments", [*ARGUMENTS, {"history": True, "ranks": 4}])
def test_drunkard_vec_env_answers_as_dummy_vec_env(arguments):
    make = functools.partial(gym.make, "Drunkard-v0", **arguments)
    both, ends = Both(DrunkardVecEnv(COUNT, **arguments), DummyVecEnv([make] * COUNT)), 0
    for name in ("num_envs", "metadata", "render_mode", "observation_space"):
        getattr(both, name)
    ranks = both.action_space.n
    both.seed(3), both.reset()
    for step in range(150):
        ends += both.step(actions(step, ranks))[2].sum()
        both.reset_infos, both.env_method("action_masks")
    assert ends > COUNT
    if ranks == 9 and both.get_attr("rules")[0].players == 2:
        both.set_options([{"hands": HANDS}, {}, {"hands": HANDS[::-1]}])
    both.reset(), both.reset_infos
    both.set_options(None)
    both.env_method("reset", seed=8, indices=[2])
    assert both.get_attr("np_random_seed", [0, 2]) == [3, 8]
    both.step_async(actions(0, ranks)), both.step_wait()
    both.set_attr("note", 5, indices=1), both.get_attr("note", 1)
    assert (both.has_attr("action_masks"), both.has_attr("note")) == (True, False)
    both.env_is_wrapped(Monitor), both.get_images(), both.render(), both.close()
    both.getattr_depth_check("rules", False)
    assert {env.get_attr("spec")[0].id for env in both.envs} == {"Drunkard-v0"}
    assert both.uncalled() == {"unwrapped"}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_and_as_subproc_vec_env():
    make = functools.partial(gym.make, "drunkard_env:Drunkard-v0", max_tricks=9)
    ours, theirs = DrunkardVecEnv(1, max_tricks=9), SubprocVecEnv([make], "fork")
    try:
        ours.seed(3), theirs.seed(3)
        assert_same(ours.reset(), theirs.reset())
        for step in range(30):
            assert_same(ours.step([step % 9])[0], theirs.step([step % 9])[0])
    finally:
        theirs.close()


def test_each_game_has_an_info_of_its_own_and_can_be_filmed(tmp_path):
    pytest.importorskip("moviepy")
    envs = DrunkardVecEnv(COUNT, render_mode="rgb_array")
    envs = VecVideoRecorder(envs, str(tmp_path), lambda step: step == 0, video_length=2)
    envs.reset()
    assert len(set(map(id, envs.step(np.zeros(COUNT, int))[3]))) == COUNT
    envs.close()
    assert next(tmp_path.glob("*.mp4")).stat().st_size > 1000


def first_steps(env, **reset):
    return [env.reset(**reset)[0], env.reset()[0], env.step(env.action_space.sample() * 0)[0]]


@pytest.mark.parametrize("make", [gym.make, functools.partial(gym.make_vec, num_envs=2)])
def test_an_env_follows_its_spec(make):
    opponents = ["low", Mix(["high", Mix(["counter", None])], [1, 2])]
    env = make("Drunkard-v0", rules=Rules(players=3), opponent=opponents)
    unseeded = first_steps(env)
    again = make(EnvSpec.from_json(env.spec.to_json()))
    assert_same(first_steps(again, seed=env.unwrapped.np_random_seed), unseeded)
    assert [again.reset(seed=seed)[0].tolist() for seed in range(30)] == [
        env.reset(seed=seed)[0].tolist() for seed in range(30)
    ]


def test_an_env_follows_its_generator():
    other, runs = gym.make("Drunkard-v0"), []
    for seed in (1, 1, 2):
        other.unwrapped.np_random = np.random.default_rng(seed)
        runs.append(np.stack(first_steps(other)))
    assert (runs[0] == runs[1]).all()
    assert (runs[0] != runs[2]).any()


def test_seeds_that_are_read_before_the_first_reset_are_the_ones_it_uses():
    envs, again = gym.make_vec("Drunkard-v0", COUNT), gym.make_vec("Drunkard-v0", COUNT)
    seeds = envs.np_random_seed
    assert_same(first_steps(envs), first_steps(again, seed=seeds))
    assert envs.np_random_seed == seeds
