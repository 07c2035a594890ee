"""Train the networks of `ppo`, and write them into the agents' package.

    python fitting/fit_ppo.py [PLAYERS ...]  # by default 2 3 4

Each plays all twelve rule sets of its size at once. It first imitates the counter, and PPO goes on
from there.
"""

import sys
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnvWrapper

from drunkard_agents.counting.forecast import TERMS
from drunkard_agents.counting.values import fit_for
from drunkard_agents.trained.files import policy_bytes
from drunkard_agents.trained.inputs import TERM_SCALE, RankInputs
from drunkard_agents.trained.network import Network
from drunkard_agents.trained.pretrained import WEIGHTS
from drunkard_env import Rules
from drunkard_training.benchmark.plan import rule_sets_of
from drunkard_training.config.benchmark import BenchmarkConfig
from drunkard_training.config.training import TrainingConfig
from drunkard_training.evaluation.seeds import stream
from drunkard_training.learning.models import layers_of, torch_on_one_thread
from drunkard_training.learning.rank_policy import NOT_OFFERED, RankPolicy
from drunkard_training.learning.rewards import TrainingEnv

GAMES_EACH = 170
IMITATION_STEPS, IMITATION_RATE = 5000, 8e-3
SHARPNESS = 4
"""The counter's weights were fitted as those of a softmax, which plays worse than its best pick."""
PPO_STEPS, PPO_RATE = 3_000_000, 2e-4


class SideBySide(VecEnvWrapper):
    """Games under several rules side by side. An observation ends in its rule set, one-hot."""

    def __init__(self, rule_sets: list[Rules]) -> None:
        self._envs = [TrainingEnv(TrainingConfig(rules=r, envs=GAMES_EACH)) for r in rule_sets]
        for number, env in enumerate(self._envs):
            env.seed(stream(0, "fitting", number))
        self._marks = np.eye(len(rule_sets), dtype=np.float32).repeat(GAMES_EACH, axis=0)
        first: Any = self._envs[0]
        super().__init__(first, Box(0, 1, (first.observation_space.shape[0] + len(rule_sets),)))
        self.num_envs = len(self._marks)

    def reset(self) -> Any:
        return np.hstack([np.vstack([np.asarray(env.reset()) for env in self._envs]), self._marks])

    def step_async(self, actions: Any) -> None:
        for env, theirs in zip(self._envs, np.split(actions, len(self._envs)), strict=True):
            env.step_async(theirs)

    def step_wait(self) -> Any:
        seen, rewards, done, infos = zip(*(env.step_wait() for env in self._envs), strict=True)
        marked = np.hstack([np.vstack(seen), self._marks])
        return marked, np.hstack(rewards), np.hstack(done), [i for each in infos for i in each]


class MarkedInputs:
    """`RankInputs` for such observations."""

    def __init__(self, rule_sets: list[Rules]) -> None:
        self._inputs = [RankInputs(rules) for rules in rule_sets]
        self._ranks, self.width = rule_sets[0].ranks, self._inputs[0].width

    def __call__(self, marked: Any) -> tuple[Any, Any]:
        seen, marks = np.hsplit(marked, [-len(self._inputs)])
        offered = np.empty((len(seen), self._ranks), np.bool_)
        rows = []
        for inputs, games in zip(self._inputs, marks.T > 0, strict=True):
            offered[games], theirs = inputs(seen[games])
            rows.append(theirs)
        by_rules = np.argsort(marks.argmax(axis=1)[offered.nonzero()[0]], kind="stable")
        return offered, np.vstack(rows)[np.argsort(by_rules)]


def imitate(network: Any, env: SideBySide, rule_sets: list[Rules]) -> None:
    """The counter's score is a weighted sum of the last inputs, whose scale is taken out here."""
    weights = np.array([fit_for(rules)["weights"] for rules in rule_sets], np.float32)
    weights *= SHARPNESS / TERM_SCALE
    weights[[rules.mode != "first_out" for rules in rule_sets]] *= -1
    optimizer, inputs, seen = (
        torch.optim.Adam(network.parameters()),
        MarkedInputs(rule_sets),
        env.reset(),
    )
    for step in range(IMITATION_STEPS):
        optimizer.param_groups[0]["lr"] = IMITATION_RATE * (1 - step / IMITATION_STEPS)
        offered, rows = inputs(seen)
        counted = rows[:, -len(TERMS) :] * weights[offered.nonzero()[0] // GAMES_EACH]
        mine, wanted = (
            torch.full(offered.shape, NOT_OFFERED).masked_scatter(torch.from_numpy(offered), scores)
            for scores in (network(torch.from_numpy(rows)), torch.from_numpy(counted.sum(axis=1)))
        )
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(mine, wanted.softmax(dim=1)).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        seen = env.step(wanted.argmax(dim=1).numpy())[0]


def fit(players: int) -> Network:
    everything = rule_sets_of(BenchmarkConfig(variants=["tie", "reorder", "deck", "house"]))
    rule_sets = [rules for rules in everything if rules.players == players]
    env = SideBySide(rule_sets)
    model = PPO(
        RankPolicy,
        env,
        learning_rate=LinearSchedule(PPO_RATE, 0, 1),
        n_steps=32,
        batch_size=2 * env.num_envs,
        n_epochs=1,
        gamma=0.97,
        gae_lambda=0.9,
        policy_kwargs={"rules": rule_sets[0], "net_arch": [64, 64]},
        device="cpu",
    )
    scores: Any = model.policy.mlp_extractor
    scores.inputs = MarkedInputs(rule_sets)
    imitate(scores.policy_net, env, rule_sets)
    model.learn(PPO_STEPS, log_interval=None)  # type: ignore[arg-type]
    layers = layers_of(scores.policy_net)
    return Network(Rules(players=players), layers, "relu", masked=True, kind="forecast")


if __name__ == "__main__":
    for players in map(int, sys.argv[1:] or "234"):
        with torch_on_one_thread():
            torch.manual_seed(players)
            np.random.seed(players)  # SB3 shuffles its batches with it.
            (WEIGHTS / f"ppo-{players}.npz").write_bytes(policy_bytes(fit(players)))
