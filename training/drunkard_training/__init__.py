"""Training, evaluation, benchmarks and the `drunkard` command.

The public interface is the command and the names in `__all__`. They load on first use, so that
`drunkard --help` waits for neither Numba nor torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drunkard_env.core import Outcomes
    from drunkard_env.seating import AgentView
    from drunkard_env.seating.models import Wrappers
    from drunkard_training.evaluation.comparison import compare
    from drunkard_training.evaluation.measuring import evaluate
    from drunkard_training.evaluation.ranking import Comparison, Pair, Standing
    from drunkard_training.evaluation.result import Result
    from drunkard_training.evaluation.statistics import Verdict
    from drunkard_training.learning.rank_policy import RankPolicy
    from drunkard_training.learning.run import Run
    from drunkard_training.learning.sweep import Sweep
    from drunkard_training.learning.training import train
    from drunkard_training.learning.vec_env import DrunkardVecEnv
    from drunkard_training.reviewing.picks import Pick
    from drunkard_training.reviewing.reviews import GameReview, PolicyReview, review

__all__ = [  # noqa: RUF022
    "DrunkardVecEnv", "RankPolicy", "compare", "evaluate", "review", "train",
    # The types that their signatures name
    "Comparison", "Outcomes", "Pair", "Result", "Run", "Standing", "Sweep", "Verdict", "Wrappers",
    "AgentView", "GameReview", "Pick", "PolicyReview",
]  # fmt: skip

_MODULES = {
    "compare": "evaluation.comparison",
    **dict.fromkeys(["Comparison", "Pair", "Standing"], "evaluation.ranking"),
    **dict.fromkeys(["Outcomes", "Result", "Verdict"], "evaluation.result"),
    **dict.fromkeys(["AgentView", "Wrappers", "evaluate"], "evaluation.measuring"),
    "Run": "learning.run",
    "Sweep": "learning.sweep",
    **dict.fromkeys(["GameReview", "Pick", "PolicyReview", "review"], "reviewing.reviews"),
    "RankPolicy": "learning.rank_policy",
    "train": "learning.training",
    "DrunkardVecEnv": "learning.vec_env",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
