"""Train the bundled networks from the bundled configs, and copy them into the agents' package.

    python fitting/train_networks.py [AGENT ...]  # by default ppo tracker self_play

It goes on with any runs that are in runs/networks. Delete that folder to train anew.
"""

import shutil
import sys
from pathlib import Path

from drunkard_agents.trained.pretrained import weights_file
from drunkard_training import Run, train

# In this order, since self_play trains against tracker.
CONFIGS = {
    "ppo": ["pretrained"],
    "tracker": ["tracker", "tracker_small"],
    "self_play": ["self_play"],
}


def train_networks(agent: str, config: str) -> None:
    """Make the runs of one config, and copy each run's policy to its place among the weights."""
    folder = Path("runs", "networks", config)
    trained = train(config, out=folder, resume=folder.exists())
    print(trained)
    if isinstance(trained, Run):
        runs = [trained]
    elif trained.failed:
        sys.exit(f"the networks of {config}.yaml were left as they are")
    else:
        runs = list(trained.runs)
    for run in runs:
        shutil.copyfile(run.folder / "policy.npz", weights_file(agent, run.result.rules))


def main(agents: list[str]) -> None:
    """Train the networks of these agents, in the order of `CONFIGS`."""
    unknown = [agent for agent in agents if agent not in CONFIGS]
    if unknown:
        sys.exit(f"There is no trained agent {unknown[0]!r}. They are {', '.join(CONFIGS)}.")
    for agent, configs in CONFIGS.items():
        if agent in agents:
            for config in configs:
                train_networks(agent, config)


if __name__ == "__main__":
    main(sys.argv[1:] or list(CONFIGS))
