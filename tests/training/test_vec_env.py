import functools

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from drunkard_training import DrunkardVecEnv
from drunkard_training.learning.rewards import ForLearning
from drunkard_training.settings.training import TrainingConfig


def assert_same_play(ours, theirs, steps):
    ours.seed(3)
    theirs.seed(3)
    assert (ours.reset() == theirs.reset()).all()
    ends = 0
    for actions in np.random.default_rng(0).integers(9, size=(steps, ours.num_envs)):
        (*step, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        np.testing.assert_allclose(np.column_stack(step), np.column_stack(expected), rtol=1e-6)
        for info, full in zip(infos, expected_infos, strict=True):
            np.testing.assert_equal(info, {name: full[name] for name in info})
        assert ["terminal_observation" in info for info in infos] == step[2].tolist()
        np.testing.assert_equal(ours.env_method("action_masks"), theirs.env_method("action_masks"))
        ends += step[2].sum()
    assert ends


@pytest.mark.parametrize(
    "arguments", [{}, {"players": 3, "max_tricks": 20, "history": True}, {"variant": "classic"}]
)
def test_it_equals_sb3s_dummy_vec_env(arguments):
    make = functools.partial(gym.make, "Drunkard-v0", **arguments)
    assert_same_play(DrunkardVecEnv(5, **arguments), DummyVecEnv([make] * 5), 300)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_it_equals_sb3s_subproc_vec_env(start):
    theirs = SubprocVecEnv(
        [functools.partial(gym.make, "drunkard_env:Drunkard-v0", max_tricks=9)], start
    )
    try:
        assert_same_play(DrunkardVecEnv(1, max_tricks=9), theirs, 30)
    finally:
        theirs.close()


def test_training_treats_an_unfinished_game_as_an_end():
    env = ForLearning(DrunkardVecEnv(4, max_tricks=1), TrainingConfig())
    env.reset()
    *_, done, infos = env.step(np.zeros(4, int))
    assert done.any()
    assert not any(info.get("TimeLimit.truncated") for info in infos)


@pytest.mark.parametrize(("mode", "sign"), [("last_with_cards", -1), ("first_out", 1)])
def test_shaping_adds_up_to_the_value_gained(mode, sign):
    config = TrainingConfig.checked(
        {"rules": {"mode": mode}, "shaping": 10, "reward_scale": 1e-9}, "test"
    )
    env = ForLearning(DrunkardVecEnv(1, mode=mode, tie_break="face_up"), config)
    env.seed(0)
    env.reset()
    steps = [env.step(np.zeros(1, int))]
    while not steps[-1][2][0]:
        steps.append(env.step(np.zeros(1, int)))
    has_all = steps[-1][3][0]["loser_share"] == (mode == "last_with_cards")
    assert sum(step[1][0] for step in steps) == pytest.approx(10 * sign * (has_all - 0.5), abs=1.5)
