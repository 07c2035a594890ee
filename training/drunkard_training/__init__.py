"""Training, evaluation, benchmarks and the `drunkard` command.

The public interface is the command, `evaluate` and `DrunkardVecEnv`. Both names load on first use,
so that `drunkard --help` waits for neither Numba nor torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drunkard_training.evaluation.result import evaluate
    from drunkard_training.learning.vec_env import DrunkardVecEnv

__all__ = ["DrunkardVecEnv", "evaluate"]

_MODULES = {"DrunkardVecEnv": "learning.vec_env", "evaluate": "evaluation.result"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
