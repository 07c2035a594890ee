"""Training, evaluation, benchmarks and the `drunkard` command.

The public interface is the command and the names in `__all__`. They load on first use, so that
`drunkard --help` waits for neither Numba nor torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drunkard_training.evaluation.result import evaluate
    from drunkard_training.learning.finished import Run, Sweep
    from drunkard_training.learning.training import train
    from drunkard_training.learning.vec_env import DrunkardVecEnv

__all__ = ["DrunkardVecEnv", "Run", "Sweep", "evaluate", "train"]

_MODULES = {
    "DrunkardVecEnv": "learning.vec_env",
    "Run": "learning.finished",
    "Sweep": "learning.finished",
    "evaluate": "evaluation.result",
    "train": "learning.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
