"""A model's lost wrapper is found by the traces that it left."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import RescaleObservation, TransformAction, TransformObservation
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from drunkard_training import DrunkardVecEnv, evaluate
from tests.training.models import RULES, make, outcomes, trained

pytestmark = [
    pytest.mark.filterwarnings("ignore:You have specified a mini-batch size"),
    pytest.mark.usefixtures("in_a_new_folder"),
]


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_a_lost_vec_normalize_is_found_and_one_for_rewards_does_no_harm(algorithm):
    options = {"learning_starts": 8} if algorithm is DQN else {}
    model = trained(algorithm, VecNormalize(DrunkardVecEnv(4, rules=RULES)), **options)
    model.save("model")
    empty = VecNormalize(DummyVecEnv([make]))
    for lost in (model.policy, *(algorithm.load("model", env) for env in (None, make(), empty))):
        with pytest.raises(ValueError, match=r"env=VecNormalize.load"):
            evaluate(lost, RULES, 4)

    env = VecNormalize(DrunkardVecEnv(4, rules=RULES), norm_obs=False)
    (model := trained(algorithm, env, **options)).save("rewards")
    expected = outcomes(lambda seen: model.predict(seen, deterministic=True), 9)
    for same in (model, model.policy, "rewards", algorithm.load("rewards", make())):
        assert outcomes(same, 9) == expected


class Flips(gym.Wrapper):
    def reset(self, **options):
        seen, info = self.env.reset(**options)
        return 1 - seen, info

    def step(self, action):
        seen, *rest = self.env.step(action)
        return 1 - seen, *rest


class Rewards(gym.Wrapper):
    def step(self, action):
        seen, reward, *rest = self.env.step(action)
        return seen, 2 * reward, *rest


@pytest.mark.parametrize(
    ("algorithm", "wrap"),
    [
        (A2C, Flips),
        (A2C, lambda env: TransformObservation(env, lambda seen: seen**2, None)),
        (PPO, lambda env: RescaleObservation(env, np.float32(0), np.float32(10))),
        (DQN, Flips),
    ],
)
def test_a_lost_wrapper_is_found_by_what_the_model_last_saw(algorithm, wrap):
    (model := trained(algorithm, wrap(make()))).save("model")
    for lost in (model, "model.zip", algorithm.load("model")):
        with pytest.raises(ValueError, match="trained with wrappers") as refusal:
            evaluate(lost, RULES, 4)
        assert "VecNormalize" not in str(refusal.value)
    expected = outcomes(lambda seen: model.predict(seen, deterministic=True), 9, wrappers=[wrap])
    assert outcomes(model, 9, wrappers=[wrap]) == outcomes("model", 9, wrappers=[wrap]) == expected


def test_given_wrappers_must_be_all_of_them():
    def rescaled(env):
        return RescaleObservation(env, np.float32(-1), np.float32(1))

    flipping = trained(A2C, TransformAction(rescaled(make()), lambda rank: 4 - rank, None))
    with pytest.raises(ValueError, match="one an ActionWrapper"):
        evaluate(flipping, games=4, wrappers=[rescaled])

    for norm_obs in (True, False):
        env = VecNormalize(DummyVecEnv([lambda: rescaled(make())] * 4), norm_obs=norm_obs)
        (model := trained(A2C, env)).save(f"{norm_obs}")
        expected = outcomes(model, 9, wrappers=[rescaled])
    assert outcomes("False", 9, wrappers=[rescaled]) == expected
    for lost in ("True", A2C.load("True")):
        with pytest.raises(ValueError, match="trained with VecNormalize"):
            evaluate(lost, RULES, 4, wrappers=[rescaled])


def test_a_wrapper_of_rewards_is_not_missed():
    assert evaluate(trained(A2C, Rewards(make())), games=4).rules == RULES


@pytest.mark.parametrize("actions", [2, 5])
def test_a_lost_wrapper_of_actions_is_found_by_its_space(actions):
    def wrap(env):
        return TransformAction(env, lambda action: 4 - action, gym.spaces.Discrete(actions))

    (model := trained(A2C, wrap(make()))).save("model")
    for lost in (model, "model.zip", A2C.load("model")):
        for others in ([], [Rewards]):
            with pytest.raises(ValueError, match="changed its actions"):
                evaluate(lost, games=4, wrappers=others)
    by_hand = outcomes(lambda seen: 4 - model.predict(seen, deterministic=True)[0], 9)
    assert outcomes("model.zip", 9, wrappers=[wrap]) == by_hand
