"""Learners that hold every seat. .ci/check-libraries runs this folder."""

import gymnasium as gym
import numpy as np
import pyspiel
import pytest
import torch
from open_spiel.python.algorithms.exploitability import nash_conv
from open_spiel.python.policy import tabular_policy_from_callable
from open_spiel.python.pytorch import deep_cfr
from pettingzoo.utils import BaseWrapper
from sb3_contrib import MaskablePPO
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from torchrl.envs import PettingZooWrapper, check_env_specs

import drunkard_env.open_spiel  # noqa: F401 (registers the game)
from drunkard_env import Rules, observation_layout
from drunkard_env.pettingzoo import env as aec_env

OFFER = observation_layout(Rules(ranks=4))["offer"].slice


def test_deep_cfr_learns_the_tiny_deck():
    game = pyspiel.load_game("python_drunkard", {"ranks": 3, "suits": 2, "max_tricks": 6})
    deep_cfr.set_seed(0)
    solver = deep_cfr.DeepCFRSolver(
        game,
        policy_network_layers=(32,),
        advantage_network_layers=(32,),
        num_iterations=8,
        num_traversals=60,
        learning_rate=3e-3,
        batch_size_advantage=64,
        batch_size_strategy=64,
        memory_capacity=10_000,
        policy_network_train_steps=400,
        advantage_network_train_steps=100,
    )
    solver.solve()

    def among_the_legal(state):
        chances = solver.action_probabilities(state)
        return {action: chance / sum(chances.values()) for action, chance in chances.items()}

    found = nash_conv(game, tabular_policy_from_callable(game, among_the_legal))
    assert found < 0.27  # Uniform play has 0.4.


def test_tianshou_picks_only_ranks_on_offer():
    np.random.seed(0)
    env = PettingZooEnv(aec_env(ranks=4))
    players = [MARLRandomDiscreteMaskedOffPolicyAlgorithm(env.action_space) for _ in env.agents]
    both, buffer = (
        MultiAgentOffPolicyAlgorithm(algorithms=players, env=env),
        VectorReplayBuffer(10_000, 1),
    )
    collector = Collector(both, DummyVectorEnv([lambda: env]), buffer)
    collector.reset(gym_reset_kwargs={"seed": 0})
    assert collector.collect(n_episode=5).n_collected_episodes == 5
    steps = buffer.sample(0)[0]
    on_offer = steps.obs.obs[:, OFFER] > 0
    np.testing.assert_array_equal(steps.obs.mask, on_offer)
    assert on_offer[np.arange(len(steps)), steps.act].all()


@pytest.mark.parametrize("mask_in_observation", [True, False])
def test_torchrl_plays_whole_games_of_the_pettingzoo_env(mask_in_observation):
    torch.manual_seed(0)
    inner = aec_env(ranks=4, mask_in_observation=mask_in_observation)
    env = PettingZooWrapper(inner, use_mask=True, categorical_actions=True, seed=0)
    check_env_specs(env)
    steps = env.rollout(300, break_when_any_done=False)
    ended = steps["next", "terminated"].flatten()
    assert ended.sum() > 1
    for agent in inner.possible_agents:
        picks = steps[agent][steps[agent, "mask"]]
        seen = picks["observation", "observation"] if mask_in_observation else picks["observation"]
        assert (seen[:, OFFER].gather(1, picks["action"][:, None]) > 0).all()
        last = steps["next", agent][ended]
        assert (1 - 2 * last["info", "loser_share"].flatten() == last["reward"].flatten()).all()


class EverySeat(BaseWrapper, gym.Env):
    """What PettingZoo's tutorial for Connect Four does: one learner makes all the picks."""

    def reset(self, seed=None, options=None):
        super().reset(seed, options)
        self.observation_space = self.env.observation_space("player_0")["observation"]
        self.action_space = self.env.action_space("player_0")
        return self.observe(self.agent_selection)["observation"], {}

    def step(self, action):
        picker = self.agent_selection
        assert self.action_masks()[action]
        super().step(action)
        seen, _, *rest = self.last()
        return seen["observation"], self.rewards[picker], *rest

    def action_masks(self):
        return self.observe(self.agent_selection)["action_mask"]


def test_pettingzoos_tutorial_trains_maskable_ppo_and_plays_it():
    wrapped = EverySeat(aec_env(ranks=4))
    wrapped.reset(seed=0)
    model = MaskablePPO("MlpPolicy", wrapped, n_steps=128, n_epochs=1, seed=0).learn(256)
    assert model.ep_info_buffer
    env, rewards = aec_env(ranks=4), []
    env.reset(seed=1)
    for _ in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        observation, mask = seen.values()
        if terminated or truncated:
            rewards.append(reward)
            env.step(None)
        else:
            env.step(int(model.predict(observation, action_masks=mask)[0]))
    assert (len(rewards), sum(rewards)) == (2, 0)
