"""A model's wrapper that was not given is found in its env, or by the traces that it left."""

import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import RescaleObservation, TransformAction, TransformObservation
from sb3_contrib import MaskablePPO
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from drunkard_training import DrunkardVecEnv, evaluate
from tests.training.combinations import LowestIfNotOnOffer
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
    with pytest.raises(ValueError, match="RescaleObservation, TransformAction"):
        evaluate(flipping, games=4, wrappers=[rescaled])

    for norm_obs in (True, False):
        env = VecNormalize(DummyVecEnv([lambda: rescaled(make())] * 4), norm_obs=norm_obs)
        (model := trained(A2C, env)).save(f"{norm_obs}")
        expected = outcomes(model, 9, wrappers=[rescaled])
    assert outcomes("False", 9, wrappers=[rescaled]) == expected
    for lost in ("True", A2C.load("True")):
        with pytest.raises(ValueError, match="trained with VecNormalize"):
            evaluate(lost, RULES, 4, wrappers=[rescaled])


class Doubles(gym.RewardWrapper):
    def reward(self, reward):
        return 2 * reward


def test_a_live_models_wrapper_is_known_to_change_nothing_or_must_be_given():
    harmless = gym.wrappers.RecordEpisodeStatistics(Doubles(gym.wrappers.TimeLimit(make(), 999)))
    assert evaluate(A2C("MlpPolicy", harmless), games=4).rules == RULES

    model = A2C("MlpPolicy", Rewards(Doubles(LowestIfNotOnOffer(make()))), seed=0)
    line = r"wrappers=\[lambda env: LowestIfNotOnOffer\(env, ...\), lambda env: Rewards\("
    for given in ([], [Rewards], [Rewards, LowestIfNotOnOffer]):
        with pytest.raises(ValueError, match=line):
            evaluate(model, games=4, wrappers=given)
    with pytest.raises(ValueError, match=line):
        make(opponent=model)
    assert outcomes(model, 9, wrappers=[LowestIfNotOnOffer, Rewards]) != outcomes(model.policy, 9)


def test_a_wrapper_that_only_has_the_name_of_a_harmless_one():
    class Monitor(LowestIfNotOnOffer):
        pass

    with pytest.raises(ValueError, match="may change its play: Monitor"):
        evaluate(A2C("MlpPolicy", Monitor(make())))


def test_wrappers_in_other_processes_are_found():
    def wrapped():
        return Rewards(LowestIfNotOnOffer(gym.make("drunkard_env:Drunkard-v0", ranks=5)))

    env = SubprocVecEnv([wrapped], "fork" if sys.platform == "linux" else "spawn")
    model = A2C("MlpPolicy", env)
    with pytest.raises(ValueError, match=r"its play: LowestIfNotOnOffer, Rewards\."):
        evaluate(model)
    assert evaluate(model, games=4, wrappers=[LowestIfNotOnOffer, Rewards]).games == 4
    env.close()


def test_the_mask_comes_from_the_outermost_wrapper():
    def only(rank):
        return lambda env: ActionMasker(env, lambda _: np.arange(5) == rank)

    model = MaskablePPO("MlpPolicy", only(0)(make()), seed=0)
    model.save("model")
    with pytest.raises(ValueError, match="lambda env: ActionMasker"):
        evaluate(model)
    for same in (model, model.predict, "model.zip"):
        assert outcomes(same, 20, wrappers=[only(0)]) == outcomes("low", 20)
        assert outcomes(same, 20, wrappers=[only(0), only(4)]) == outcomes("high", 20)


@pytest.mark.parametrize("actions", [2, 5])
def test_a_lost_wrapper_of_actions_is_found_by_its_space(actions):
    def wrap(env):
        return TransformAction(env, lambda action: 4 - action, gym.spaces.Discrete(actions))

    (model := trained(A2C, wrap(make()))).save("model")
    for lost in (model, "model.zip", A2C.load("model")):
        for others in ([], [Rewards]):
            with pytest.raises(ValueError, match=r"changed its actions|its play: TransformAction"):
                evaluate(lost, games=4, wrappers=others)
    by_hand = outcomes(lambda seen: 4 - model.predict(seen, deterministic=True)[0], 9)
    assert outcomes("model.zip", 9, wrappers=[wrap]) == by_hand
