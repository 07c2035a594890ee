"""Learners on the Gymnasium envs. .ci/check-libraries runs this folder."""

import d3rlpy
import gymnasium as gym
import minari
import numpy as np
import onnxruntime
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from torchrl.envs import GymEnv

from drunkard_agents import solve
from drunkard_env import Rules
from tests.agents.test_foreign_files import assert_advice_plays, some_network


@pytest.mark.parametrize("name", ["Drunkard-v0", "DrunkardTabular-v0"])
def test_torchrl_reads_the_info(name):
    torch.manual_seed(0)
    env = GymEnv(name, ranks=3, suits=2, categorical_action_encoding=True)
    env = env.auto_register_info_dict()
    env.set_seed(0)
    after = env.rollout(50, break_when_any_done=False)["next"]
    ended = after["terminated"].flatten()
    assert ended.sum() > 1
    assert after["action_mask"].any(dim=1).all()
    if name == "Drunkard-v0":
        assert ((1 - 2 * after["loser_share"]) * ended == after["reward"].flatten()).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_lines_for_an_onnx_file_play_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.onnx.export(some_network(), (torch.zeros(1, 111),), "q.onnx", dynamo=False)
    assert_advice_plays("q.onnx", onnxruntime=onnxruntime)


def test_maskable_ppo_learns_the_tabular_env():
    rules = Rules(ranks=3, suits=2)
    envs = make_vec_env(lambda: gym.make("DrunkardTabular-v0", rules=rules), 8, seed=0)
    model = MaskablePPO("MlpPolicy", envs, 3e-3, 128, 256, 4, seed=0).learn(10_000)
    env, solution, masks = gym.make("DrunkardTabular-v0", rules=rules).unwrapped, solve(rules), []
    for state in env.P:
        env.s = state
        masks.append(env.action_masks())
    table, _ = model.predict(
        np.array(list(env.P)), action_masks=np.array(masks), deterministic=True
    )
    assert solution.loser_rate(table) < solution.optimal_loser_rate + 0.04 < 0.45


@pytest.mark.filterwarnings("ignore:.*is set to None")
def test_d3rlpy_opens_a_minari_data_set_and_learns_from_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env, lengths = gym.make("Drunkard-v0", ranks=4), []
    episodes = []
    for seed in range(3):
        observations, steps = [env.reset(seed=seed)[0]], []
        while not (steps and steps[-1][2]):
            action = env.unwrapped.ask("low")
            observation, *step, _ = env.step(action)
            observations.append(observation)
            steps.append((action, *step))
        columns = dict(
            zip(
                ("actions", "rewards", "terminations", "truncations"),
                map(list, zip(*steps, strict=True)),
                strict=True,
            )
        )
        episodes.append(minari.data_collector.EpisodeBuffer(observations=observations, **columns))
        lengths.append(len(steps))
    minari.create_dataset_from_buffers("drunkard/low-v0", episodes, env=env)
    dataset, again = d3rlpy.datasets.get_minari("drunkard/low-v0")
    assert [len(episode) for episode in dataset.episodes] == lengths
    d3rlpy.seed(0)
    cloning = d3rlpy.algos.DiscreteBCConfig().create()
    cloning.fit(dataset, 20, 20, logger_adapter=d3rlpy.logging.NoopAdapterFactory())
    assert d3rlpy.metrics.evaluate_qlearning_with_environment(cloning, again, 1) in (-1, 0, 1)
