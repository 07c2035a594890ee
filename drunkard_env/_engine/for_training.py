"""All that `drunkard_training` may use of the engine."""

from drunkard_env._engine.batch import (
    NOBODY,
    Batch,
    Outcomes,
    Pending,
    Rows,
    State,
    nearest_on_offer,
)
from drunkard_env._engine.counting.forecast import TERM_SCALE, TERMS
from drunkard_env._engine.counting.projection import VALUE_GAINED
from drunkard_env._engine.decks import RememberedCard, remembered_decks
from drunkard_env._engine.learner_batch import LearnerBatch, Outcome, Turn
from drunkard_env._engine.machine.threads import in_order
from drunkard_env._engine.machine.types import Floats
from drunkard_env.layout import RANK

__all__ = [  # noqa: RUF022 (by topic)
    # Playing games
    "Batch", "LearnerBatch", "Rows", "NOBODY", "Pending", "Turn", "nearest_on_offer", "in_order",
    # Reading them
    "State", "Outcome", "Outcomes", "RememberedCard", "remembered_decks",
    # Places in an observation, and in a network's inputs
    "Floats", "RANK", "TERMS", "TERM_SCALE", "VALUE_GAINED",
]  # fmt: skip
