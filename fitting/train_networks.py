"""Train the bundled networks from the bundled configs, and copy them into the agents' package.

    python fitting/train_networks.py [AGENT ...]  # by default ppo tracker self_play

It goes on with any runs that are in runs/networks. Delete that folder to train anew.
"""

import shutil
import sys
from pathlib import Path

from drunkard_agents.trained.pretrained import weights_file
from drunkard_training import Run, train

# In this order, since self_play trains against the other two.
CONFIGS = {"ppo": "pretrained.yaml", "tracker": "tracker.yaml", "self_play": "self_play.yaml"}


def train_networks(agent: str) -> None:
    folder = Path("runs", "networks", agent)
    trained = train(CONFIGS[agent], out=folder, resume=folder.exists())
    print(trained)
    if not isinstance(trained, Run) and trained.failed:
        sys.exit(f"the networks of {agent} were left as they are")
    for run in [trained] if isinstance(trained, Run) else trained.runs:
        shutil.copyfile(run.folder / "policy.npz", weights_file(agent, run.result.rules))


if __name__ == "__main__":
    for agent in sys.argv[1:] or CONFIGS:
        train_networks(agent)
