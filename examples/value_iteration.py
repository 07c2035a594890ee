"""Value iteration on `P`, checked against the exact solver."""

import gymnasium as gym
import numpy as np

import drunkard_env  # noqa: F401 (registers the env)
from drunkard_agents import solve

env = gym.make("DrunkardTabular-v0").unwrapped
states = env.observation_space.n
actions = env.action_space.n

# One row for each transition, so that a sweep is a few array operations.
rows = [(s * actions + a, *each) for s in env.P for a in env.P[s] for each in env.P[s][a]]
pair, probability, next_state, reward, terminated = map(np.array, zip(*rows, strict=True))

V = np.zeros(states)
change = np.inf
sweeps = 0
while change > 1e-10:
    returns = reward + np.where(terminated, 0, V[next_state])
    Q = np.bincount(pair, probability * returns).reshape(states, actions)
    change = np.abs(Q.max(axis=1) - V).max()
    V = Q.max(axis=1)
    sweeps = sweeps + 1

# A return is 1 for a win and -1 for a loss.
loser_rate = (1 - env.initial_state_distrib @ V) / 2
solution = solve(env.rules)
print(f"After {sweeps} sweeps over {states:,} states the loser rate is {loser_rate:.3%}.")
print(f"The solver's is {solution.optimal_loser_rate:.3%}, and its V differs by at most", end=" ")
print(f"{np.abs(solution.V - V).max():.0e}.")

state = np.ptp(Q, axis=1).argmax()
print(f"\nA pick that matters, state {state}:\n{env.describe(state)}")
print("Q for J, Q, K and A:", Q[state].round(3))
