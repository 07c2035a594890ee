"""The fitted numbers behind `counter` and `search`. `fitting/fit_counter.py` writes them."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Rules

FITTED_FILE = Path(__file__).with_name("fitted.json")


@functools.cache
def fitted() -> Any:
    return json.loads(FITTED_FILE.read_text(encoding="utf-8"))


def fit_name(rules: Rules) -> str:
    """The nearest game that has fitted numbers: the same decisions, mode, tie-break and size."""
    variant = "deck" if rules.reorder == "deck" else rules.variant
    # A game with no decisions never uses them, so any will do.
    variant = "reorder" if variant == "classic" else variant
    return f"{variant}/{rules.mode}/{rules.tie_break}/{rules.players}"


def fit_for(rules: Rules) -> Any:
    """The counter's `weights` and `loser_rate`."""
    return fitted()["fits"][fit_name(rules)]


def term_weights(rules: Rules) -> NDArray[np.float32]:
    """Whole decks were fitted without the tie choice, so they borrow its weights."""
    weights = np.array(fit_for(rules)["weights"], np.float32)
    if (rules.reorder, rules.tie_break) == ("deck", "face_down"):
        weights += term_weights(dataclasses.replace(rules, reorder="off", tie_choice=True))
    return weights


def value_basis(rules: Rules) -> NDArray[np.float64]:
    """(ranks, 4): the shapes that card values are a mix of, so that they carry to other decks."""
    height = np.linspace(0, 1, rules.ranks)
    upset = ((height == 0).astype(float) - (height == 1)) * rules.six_beats_ace
    return np.stack([np.ones(rules.ranks), height, height**4, upset], axis=1)


def card_values(rules: Rules) -> NDArray[np.float32]:
    """What a card of each rank adds to the chance of collecting all cards. The mean is 1."""
    values = value_basis(rules) @ fitted()["card_values"]
    values = np.maximum(values, values.mean() / 10)  # The fit puts low cards at about nothing.
    scaled: NDArray[np.float32] = (values / values.mean()).astype(np.float32)
    return scaled
