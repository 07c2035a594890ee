"""Record the games of `search` as a Minari data set, for offline learning.

pip install "minari[hdf5]"
python examples/record_minari.py [GAMES] [FOLDER]

d3rlpy 2.8 asks for an older Gymnasium than it needs, so install it first and this package after it.
Its get_minari keeps each episode's final observation, which shifts all later ones against their
actions, on any env. For exact rows, build its MDPDataset from episode.observations[:-1].
"""

import os
import sys
from pathlib import Path

import gymnasium as gym
import minari
from minari.data_collector import EpisodeBuffer

GAMES = int(sys.argv[1]) if len(sys.argv) > 1 else 100
FOLDER = Path(sys.argv[2] if len(sys.argv) > 2 else "datasets")
os.environ["MINARI_DATASETS_PATH"] = str(FOLDER.resolve())

env = gym.make("drunkard_env:Drunkard-v0")
episodes = []
for seed in range(GAMES):
    observation, _ = env.reset(seed=seed)
    observations = [observation]
    steps = []
    terminated = False
    truncated = False
    while not (terminated or truncated):
        action = env.unwrapped.ask("search")
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(observation)
        steps.append((action, reward, terminated, truncated))
    actions, rewards, terminations, truncations = map(list, zip(*steps, strict=True))
    episodes.append(
        EpisodeBuffer(
            seed=seed,
            observations=observations,
            actions=actions,
            rewards=rewards,
            terminations=terminations,
            truncations=truncations,
        )
    )

dataset = minari.create_dataset_from_buffers(
    "drunkard/search-v0",
    episodes,
    env=env,
    eval_env=env,
    algorithm_name="search",
    description="The bundled agent search against random play.",
    requirements=["drunkard-env"],
)
print(f"{dataset.total_episodes} games and {dataset.total_steps:,} steps are in {FOLDER}.")
print(f'With MINARI_DATASETS_PATH={FOLDER}, minari.load_dataset("{dataset.id}") opens them.')
