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
