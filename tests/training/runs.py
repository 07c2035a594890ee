import json
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
TRAIN = [sys.executable, str(ROOT / "training" / "train.py")]


def settings(**options):
    return [
        word
        for name, value in options.items()
        for word in ("--set", f"{name.replace('__', '.')}={value}")
    ]


def tiny(**options):
    """Flags for a run that takes a moment."""
    sizes = {"steps": 2048, "envs": 32, "n_steps": 16, "layers": "[8]", "evaluation_games": 200}
    return settings(**sizes | options)


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))
