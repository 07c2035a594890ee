"""Small SB3 models, and what they are played in."""

import gymnasium as gym

from drunkard_env import Rules
from drunkard_training import DrunkardVecEnv, evaluate

RULES = Rules(ranks=5)


def outcomes(agent, games, **arguments):
    return [list(column) for column in evaluate(agent, RULES, games, **arguments).outcomes]


def make(**options):
    return gym.make("Drunkard-v0", rules=RULES, **options)


def trained(algorithm, env=None, policy="MlpPolicy", **options):
    options = (
        {"learning_starts": 99} if "DQN" in algorithm.__name__ else {"n_steps": 16}
    ) | options
    return algorithm(policy, env or DrunkardVecEnv(4, rules=RULES), seed=0, **options).learn(64)
