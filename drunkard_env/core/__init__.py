"""The one door to the engine: games as a batch. Nothing above it decodes a record.

It is for this project's own packages, and no part of the public interface.
"""

from drunkard_env._engine.steps import reward_for
from drunkard_env.core.batch import NOBODY, Batch, Outcomes, Pending, Rows, State, nearest_on_offer
from drunkard_env.core.steps import LearnerBatch, Steps, Turn

__all__ = [
    "NOBODY",
    "Batch",
    "LearnerBatch",
    "Outcomes",
    "Pending",
    "Rows",
    "State",
    "Steps",
    "Turn",
    "nearest_on_offer",
    "reward_for",
]
