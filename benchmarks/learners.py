"""What Stable-Baselines3's learners reach with every default: the figures of docs/tutorial.md.

python benchmarks/learners.py PPO --seeds 0 1 2 3 4
python benchmarks/learners.py PPO --view memory --reward look_ahead
python benchmarks/learners.py DQN --steps 300000
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import A2C, DQN, PPO

from drunkard_training import evaluate

ALGORITHMS = {"PPO": PPO, "A2C": A2C, "DQN": DQN}
GAMES = 10_000


def main() -> None:
    """Train one model for each seed, and print its loser rate."""
    parser = argparse.ArgumentParser(description="Train with every default, and evaluate.")
    parser.add_argument("algorithm", choices=ALGORITHMS)
    parser.add_argument("--view", default="forecast")
    parser.add_argument("--reward", default="look_ahead")
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)  # It only saves time.

    low = evaluate("low", games=GAMES)
    for seed in options.seeds:
        env = gym.make("Drunkard-v0", view=options.view, reward=options.reward)
        model = ALGORITHMS[options.algorithm]("MlpPolicy", env, seed=seed).learn(options.steps)
        result = evaluate(model, games=GAMES, progress=lambda *_: None)
        # One other pick nearly always changes the length of a game.
        like_low = np.mean(result.outcomes.tricks == low.outcomes.tricks)
        print(f"seed {seed}: loses {result.loser_rate:.2%}; {like_low:.0%} of its games are low's")


if __name__ == "__main__":
    main()
