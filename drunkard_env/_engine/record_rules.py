"""The parts of a record that follow from its `Rules`, and never change during a game."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.types import Int8, Int32, Struct, UInt16
from drunkard_env.layout import VIEWS, observation_layout
from drunkard_env.rules import Rules, cards_face_down, has_tie_choice

# Compiled code compares strings slowly. So a rule with choices has a flag for each, of which one
# is set, as in `game.rules.mode.first_out`.


class _Mode(Struct):
    last_with_cards: bool
    first_out: bool


class _TieBreak(Struct):
    face_down: bool
    face_up: bool


class _Reorder(Struct):
    off: bool
    trick: bool
    deck: bool


class _PutBack(Struct):
    random: bool
    seat_order: bool
    winner_first: bool
    winner_last: bool
    high_first: bool


class _TiePlayers(Struct):
    all: bool
    tied: bool


class RecordRules(Struct):
    """The fields of `Rules`, as compiled code reads them. A new rule needs a line here."""

    players: Int8
    mode: _Mode
    tie_break: _TieBreak
    tie_choice: bool
    """False if ties are played face up."""
    reorder: _Reorder
    put_back: _PutBack
    face_down_cards: Int8
    """0 if ties are played face up."""
    tie_players: _TiePlayers
    six_beats_ace: bool
    ranks: Int8
    suits: Int8
    max_tricks: Int32


class PartStarts(Struct):
    """Where each part of `layout.py` starts in an observation. A new part needs a line here."""

    # Every view
    decision: UInt16
    offer_size: UInt16
    picked: UInt16
    offer_range: UInt16
    pot_size: UInt16
    deck_sizes: UInt16
    contenders: UInt16
    offer: UInt16
    pot: UInt16
    # The views `memory`, `open` and `full_memory`
    unseen: UInt16
    decks: UInt16
    meets: UInt16
    same_pile: UInt16
    before: UInt16
    fate: UInt16
    # The view `events`
    new_events: UInt16
    lost_events: UInt16
    events: UInt16
    # The view `full_memory`
    face_down: UInt16
    cards: UInt16
    piles: UInt16
    # The view `forecast`
    share: UInt16
    share_ahead: UInt16
    more_with_highest: UInt16
    more_with_lowest: UInt16


def write_rules(games: NDArray[np.void], rules: Rules) -> None:
    """Fill in `rules` and `part_at` in records that are all zeros."""
    for name, value in vars(rules).items():
        if isinstance(value, str):
            games["rules"][name][value] = True
        else:
            games["rules"][name] = value
    games["rules"]["face_down_cards"] = cards_face_down(rules)
    games["rules"]["tie_choice"] = has_tie_choice(rules)

    for view in VIEWS:
        for name, part in observation_layout(rules, view).items():
            games["part_at"][name] = part.slice.start
