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
    folder = Path("runs", "networks", config)
    trained = train(config, out=folder, resume=folder.exists())
    print(trained)
    if not isinstance(trained, Run) and trained.failed:
        sys.exit(f"the networks of {config}.yaml were left as they are")
    for run in [trained] if isinstance(trained, Run) else trained.runs:
        shutil.copyfile(run.folder / "policy.npz", weights_file(agent, run.result.rules))


if __name__ == "__main__":
    for name in set(sys.argv[1:]) - set(CONFIGS):
        sys.exit(f"There is no trained agent {name!r}. They are {', '.join(CONFIGS)}.")
    for agent, configs in CONFIGS.items():
        for config in configs if agent in (sys.argv[1:] or CONFIGS) else ():
            train_networks(agent, config)
