import gymnasium as gym
import numpy as np
import pytest

from drunkard_training.config.training import TrainingConfig
from drunkard_training.learning.training_env import training_env


def test_training_treats_an_unfinished_game_as_an_end():
    env = training_env(TrainingConfig.checked({"rules": {"max_tricks": 1}, "envs": 4}, "test"))
    env.reset()
    *_, done, infos = env.step(np.zeros(4, int))
    assert done.any()
    assert not any(info.get("TimeLimit.truncated") for info in infos)


@pytest.mark.parametrize("caution", [0, 3])
@pytest.mark.parametrize("mode", ["last_with_cards", "first_out"])
def test_shaping_adds_up_to_the_value_gained(mode, caution):
    options = {"rules": {"mode": mode, "tie_break": "face_up"}, "shaping": 10, "reward_scale": 1e-9}
    env = training_env(TrainingConfig.checked(options | {"envs": 1, "caution": caution}, "test"))
    env.seed(0)
    env.reset()
    steps = [env.step(np.zeros(1, int))]
    while not steps[-1][2][0]:
        steps.append(env.step(np.zeros(1, int)))
    gain = 0.5 - steps[-1][3][0]["loser_share"]
    felt = -np.expm1(-caution * gain) / caution if caution else gain
    assert sum(step[1][0] for step in steps) == pytest.approx(10 * felt, abs=1.5)


@pytest.mark.parametrize(("reward", "look_ahead"), [("share", False), ("look_ahead", True)])
def test_a_run_gets_the_rewards_that_gym_make_gives(reward, look_ahead):
    ours = training_env(TrainingConfig(envs=1, look_ahead=look_ahead))
    single = gym.make("Drunkard-v0", reward=reward)
    ours.seed(0)
    ours.reset()
    single.reset(seed=0)
    for _ in range(20):
        assert ours.step(np.zeros(1, int))[1][0] == np.float32(single.step(0)[1])
