"""The rules and the layout of the memory views, in a form that compiled code can read."""

import functools
from typing import NamedTuple

import numpy as np

from drunkard_env._engine.counting.values import card_values
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.types import Fields, Float32, Floats
from drunkard_env.layout import observation_layout
from drunkard_env.rules import DECISIONS, Rules, cards_face_down, has_tie_choice


class CountingRules(NamedTuple):
    """All that counting needs besides an observation. A name with `_at` is a place in one."""

    players: int
    ranks: int
    suits: int
    face_down_cards: int
    """0 if ties are played face up."""
    tie_choice: bool
    wants_cards: bool
    """Whether it is good to win tricks, as it is in the mode `first_out`."""
    in_tie_at: int
    ordering_trick_at: int
    contenders_at: int
    offer_at: int
    pot_at: int
    decks_at: int
    meets_at: int
    before_at: int
    before_width: int
    cards_at: int
    their_piles_at: int
    values: Floats
    """What a card of each rank is worth."""
    heights: Floats
    """From 0 for the lowest rank to 1 for the highest."""
    beats: Floats
    """`beats[s, r]` is 1 if rank `r` beats rank `s`."""


def counting_rules(rules: Rules) -> CountingRules:
    """The places in it hold for the views `memory`, `open` and `full_memory`."""
    layout = observation_layout(rules, "full_memory")
    beats = np.triu(np.ones((rules.ranks, rules.ranks), np.float32), 1)
    if rules.six_beats_ace:
        beats[0, -1] = 0
        beats[-1, 0] = 1
    return CountingRules(
        players=rules.players,
        ranks=rules.ranks,
        suits=rules.suits,
        face_down_cards=cards_face_down(rules),
        tie_choice=has_tie_choice(rules),
        wants_cards=rules.mode == "first_out",
        in_tie_at=in_tie_at(rules),
        ordering_trick_at=layout["decision"].slice.start + DECISIONS.index("trick"),
        contenders_at=layout["contenders"].slice.start,
        offer_at=layout["offer"].slice.start,
        pot_at=layout["pot"].slice.start,
        decks_at=layout["decks"].slice.start,
        meets_at=layout["meets"].slice.start,
        before_at=layout["before"].slice.start,
        before_width=layout["before"].shape[1],
        cards_at=layout["cards"].slice.start,
        their_piles_at=layout["piles"].slice.start + rules.cards,
        values=card_values(rules),
        heights=np.linspace(0, 1, rules.ranks, dtype=np.float32),
        beats=beats,
    )


@functools.lru_cache
def counting_fields(rules: Rules) -> Fields:
    """`counting_rules` as an argument for a kernel, which calls `CountingRules(*fields)`."""
    return tuple(counting_rules(rules))


def in_tie_at(rules: Rules) -> int:
    """The place in an observation that is 1 for a tie choice."""
    return int(observation_layout(rules)["decision"].slice.start) + DECISIONS.index("tie")


@inlined
def sign_of_gain(rules: CountingRules) -> int:
    """1 if gaining cards is good for the seat, and -1 if it is bad."""
    return 1 if rules.wants_cards else -1


@inlined
def rank_in(number: Float32, ranks: int) -> int:
    """The rank that an observation holds as (rank + 1) / ranks, or -1 for a 0."""
    return int(number * ranks + 0.5) - 1
