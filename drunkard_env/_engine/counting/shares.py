"""A seat's share of all card value, by what it knows."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.counting.rules import CountingRules, counting_fields
from drunkard_env._engine.machine.jit import inlined, kernel
from drunkard_env._engine.machine.lanes import add_up, load
from drunkard_env._engine.machine.types import Fields, Floats
from drunkard_env.rules import Rules

COMPILES = "the shaped reward"


def value_shares(rules: Rules, observations: Floats) -> NDArray[np.float64]:
    """The share for each of these observations, whose view must have the part `decks`."""
    shares = np.empty(len(observations))
    _write_shares(counting_fields(rules), observations, shares)
    return shares


@kernel
def _write_shares(fields: Fields, observations: Floats, shares: NDArray[np.float64]) -> None:
    rules = CountingRules(*fields)
    for index in range(len(observations)):
        shares[index] = value_share(rules, observations[index])


@inlined
def value_share(rules: CountingRules, seen: Floats) -> float:
    """The seat's deck, and its claim on the pot. A pot that nobody has won yet is split evenly."""
    in_pot = 1.0
    for role in range(rules.players):
        in_pot -= _share_in_deck(rules, seen, role)
    claim = 1 / rules.players
    if seen[rules.ordering_trick_at]:
        claim = 1.0
    return _share_in_deck(rules, seen, 0) + claim * in_pot


@inlined
def _share_in_deck(rules: CountingRules, seen: Floats, role: int) -> float:
    deck = load(seen, rules.decks_at + role * rules.ranks, rules.ranks)
    values = load(rules.values, 0, rules.ranks)
    return add_up(deck * values) / rules.ranks
