"""REINFORCE on DrunkardEasy-v0, with a linear policy in NumPy.

python examples/reinforce.py [STEPS] [SEED]

It chooses between the lowest and the highest card on offer, the two that the observation compares.
With all nine actions, this policy often stops trying the high ones before it learns when they pay.
"""

import sys

import gymnasium as gym
import numpy as np

from drunkard_training import compare

STEPS = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
SEED = int(sys.argv[2]) if len(sys.argv) > 2 else 0
LEARNING_RATE = 0.01
DISCOUNT = 0.5
LOWEST = 0
HIGHEST = 8

env = gym.make("drunkard_env:DrunkardEasy-v0")
chance = np.random.default_rng(SEED)
weights = np.zeros(env.observation_space.shape)


def chance_of_highest(observation):
    """The policy: a weighted sum of the observation, squeezed between 0 and 1."""
    return 1 / (1 + np.exp(-weights @ observation))


def play_episode():
    """For each step: the gradient of the log of its action's chance, and its reward."""
    gradients = []
    rewards = []
    observation, _ = env.reset()
    done = False
    while not done:
        probability = chance_of_highest(observation)
        picks_highest = chance.random() < probability
        gradients.append((picks_highest - probability) * observation)
        action = HIGHEST if picks_highest else LOWEST
        observation, reward, terminated, truncated, _ = env.step(action)
        rewards.append(reward)
        done = terminated or truncated
    return np.array(gradients), rewards


def returns_of(rewards):
    """For each step: its reward, and the later ones at a discount."""
    returns = np.array(rewards)
    for step in reversed(range(len(rewards) - 1)):
        returns[step] += DISCOUNT * returns[step + 1]
    return returns


env.reset(seed=SEED)
steps = 0
while steps < STEPS:
    gradients, rewards = play_episode()
    steps += len(rewards)
    # Make an action likelier if it did better than the episode's mean, and else less likely.
    returns = returns_of(rewards)
    advantages = (returns - returns.mean()) / (returns.std() + 1e-8)
    weights += LEARNING_RATE * advantages @ gradients


def reinforce(observation):
    """The trained policy as an agent: it takes the likelier of its two actions."""
    return HIGHEST if chance_of_highest(observation) > 0.5 else LOWEST


comparison = compare(reinforce, "heuristic", view="forecast", games=min(STEPS // 20, 5000))
print(comparison)
