"""The rules and the layout of the memory views, in a form that compiled code can read."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.counting.values import card_values
from drunkard_env.layout import observation_layout
from drunkard_env.rules import DECISIONS, Rules, has_tie_choice

# An observation's part "before" holds these for each card.
RANK, LINED_UP, MEETS_EQUAL = range(3)


class CountingRules(NamedTuple):
    players: int
    ranks: int
    suits: int
    face_down_cards: int
    tie_choice: bool
    wants_cards: bool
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
    values: NDArray[np.float32]
    heights: NDArray[np.float32]
    beats: NDArray[np.float32]
    """`beats[s, r]` is 1 if rank `r` beats rank `s`."""


def counting_rules(rules: Rules) -> CountingRules:
    layout = observation_layout(rules, "full_memory")
    face_down = rules.tie_break == "face_down"
    beats = np.triu(np.ones((rules.ranks, rules.ranks), np.float32), 1)
    if rules.six_beats_ace:
        beats[0, -1] = 0
        beats[-1, 0] = 1
    return CountingRules(
        players=rules.players,
        ranks=rules.ranks,
        suits=rules.suits,
        face_down_cards=rules.face_down_cards * face_down,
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
def counting_fields(rules: Rules) -> tuple[Any, ...]:
    """For a kernel's arguments: Numba takes a plain tuple far faster than a named one."""
    return tuple(counting_rules(rules))


def in_tie_at(rules: Rules) -> int:
    """The place in an observation that is 1 for a tie choice."""
    return int(observation_layout(rules)["decision"].slice.start) + DECISIONS.index("tie")
