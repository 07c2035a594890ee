"""What a card of each rank is worth."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env.rules import Rules

FITTED_MIX = (0.0108, -0.0425, 0.2872, 0.0168)
"""Of the shapes in `value_basis`, from `fitting/fit_counter.py`.

The `forecast` view and the shaped rewards depend on it, so a change needs a new `-vN` of the envs.
"""


def value_basis(rules: Rules) -> NDArray[np.float64]:
    """(ranks, 4): the shapes that card values are a mix of, so that they carry to other decks."""
    height = np.linspace(0, 1, rules.ranks)
    upset = ((height == 0).astype(float) - (height == 1)) * rules.six_beats_ace
    return np.stack([np.ones(rules.ranks), height, height**4, upset], axis=1)


def card_values(rules: Rules) -> NDArray[np.float32]:
    """What a card of each rank adds to the chance of collecting all cards. The mean is 1."""
    values = value_basis(rules) @ FITTED_MIX
    values = np.maximum(values, values.mean() / 10)  # The fit puts low cards at about nothing.
    scaled: NDArray[np.float32] = (values / values.mean()).astype(np.float32)
    return scaled
