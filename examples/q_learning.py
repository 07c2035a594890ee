"""Q-learning, with its exact loser rate plotted against the optimum.

python examples/q_learning.py [EPISODES]
"""

import sys

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np

import drunkard_env  # noqa: F401 (registers the env)
from drunkard_agents import solve

EPISODES = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
EPSILON = 0.3

env = gym.make("DrunkardTabular-v0")
chance = np.random.default_rng(0)
solution = solve(env.unwrapped.rules)
Q = np.zeros((env.observation_space.n, env.action_space.n))
visits = np.zeros_like(Q)
curve = {0: solution.loser_rate(Q)}

for episode in range(1, EPISODES + 1):
    state, _ = env.reset(seed=0 if episode == 1 else None)
    terminated = truncated = False
    while not (terminated or truncated):
        explore = chance.random() < EPSILON
        action = chance.integers(env.action_space.n) if explore else Q[state].argmax()
        next_state, reward, terminated, truncated, _ = env.step(action)
        target = reward if terminated else reward + Q[next_state].max()
        visits[state, action] += 1
        Q[state, action] += (target - Q[state, action]) / visits[state, action] ** 0.7
        state = next_state
    if episode % max(EPISODES // 40, 1) == 0:
        curve[episode / 1000] = solution.loser_rate(Q)

print(f"Loser rate {solution.loser_rate(Q):.2%}; optimum {solution.optimal_loser_rate:.2%}.")
plt.plot(list(curve), [100 * rate for rate in curve.values()], label="Q-learning's greedy table")
plt.axhline(100 * solution.optimal_loser_rate, color="black", linestyle="--", label="optimum")
plt.gca().set(xlabel="thousands of episodes", ylabel="exact loser rate, %")
plt.legend()
plt.savefig("q_learning.png")
print("The curve is in q_learning.png.")
