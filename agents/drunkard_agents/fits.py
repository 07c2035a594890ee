"""The fitted numbers behind `counter` and `search`. `fitting/fit_counter.py` writes them."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Rules

FITTED_FILE = Path(__file__).with_name("fitted.json")


class Fit(TypedDict):
    """The counter's numbers for one rule set."""

    weights: list[float]
    """One for each term of the forecast."""
    loser_rate: float
    """Against random play, in the last round of the fitting."""


@functools.cache
def all_fits() -> dict[str, Fit]:
    """The file's fits, each under its `fit_name`."""
    fits: dict[str, Fit] = json.loads(FITTED_FILE.read_text(encoding="utf-8"))["fits"]
    return fits


def fit_name(rules: Rules) -> str:
    """The nearest game that has fitted numbers: the same decisions, mode, tie-break and size."""
    variant = rules.variant
    if rules.reorder == "deck":
        variant = "deck"
    elif variant == "classic":
        variant = "reorder"  # A game with no decisions never uses the numbers, so any will do.
    return f"{variant}/{rules.mode}/{rules.tie_break}/{rules.players}"


def fit_for(rules: Rules) -> Fit:
    """The numbers of the nearest game that has some."""
    return all_fits()[fit_name(rules)]


def term_weights(rules: Rules) -> NDArray[np.float32]:
    """How much each term of the forecast counts towards a rank's score."""
    weights = np.array(fit_for(rules)["weights"], np.float32)
    if rules.reorder == "deck" and rules.tie_break == "face_down":
        # Whole decks were fitted without the tie choice, so they borrow its weights.
        only_tie_choice = dataclasses.replace(rules, reorder="off", tie_choice=True)
        weights += term_weights(only_tie_choice)
    return weights
