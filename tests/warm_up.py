"""Compile the kernels of one table size: `python -m tests.warm_up PLAYERS`."""

import sys

import gymnasium as gym

from drunkard_agents import make_agent
from drunkard_env import Game, Rules, simulate

rules = Rules(players=int(sys.argv[1]))
for history in (False, True):
    env = gym.make("Drunkard-v0", rules=rules, history=history)
    env.reset(seed=0)
    env.step(0)
simulate(rules, 1)
for agent in ("counter", "search"):
    Game(rules, seed=0).ask(make_agent(agent))
