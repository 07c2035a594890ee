"""The record that holds one whole game: rules, cards, memory and random state.

Copying a game is copying its record. It has room for four seats, so one compile serves 2 to 4.
"""

import dataclasses
from typing import Any, TypeAlias, cast, get_args

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.bits import prefetch
from drunkard_env._engine.machine.jit import inlined
from drunkard_env.layout import VIEWS, observation_layout
from drunkard_env.rules import DECISIONS, RANGES, Rules, has_tie_choice

Record: TypeAlias = Any
Records: TypeAlias = NDArray[Any]
Rows: TypeAlias = NDArray[np.int64]

MIN_SEATS, MAX_SEATS = RANGES["players"]
MAX_CARDS = 52
MAX_PILES = 44
MAX_EVENTS = 256
RING = 64

# What the engine does next. From WAITING on, it cannot go on by itself.
CHECKING, LAYING, TAKING, PUTTING, WAITING, OVER = range(6)
TIE_CHOICE, TRICK_ORDER, DECK_ORDER = (DECISIONS.index(name) for name in ("tie", "trick", "deck"))
EPISODE_ENDED, EPISODE_NEW, EPISODE_RUNNING = range(3)

OPENING_LAY = 0
GAME_STREAM = -1
ANY_SEAT = -1


def _rule_type(rule: dataclasses.Field[Any]) -> Any:
    """A rule with choices has a flag for each, as in `game.rules.mode.first_out`."""
    if rule.type is int:
        return np.int8 if RANGES[rule.name][1] < 128 else np.int32
    return np.bool_ if rule.type is bool else [(choice, np.bool_) for choice in get_args(rule.type)]


def _part_starts(rules: Rules) -> dict[str, int]:
    layouts = (observation_layout(rules, view) for view in VIEWS)
    return {name: part.slice.start for layout in layouts for name, part in layout.items()}


# One seat's knowledge; memory.py explains piles.
_MEMORY = [
    ("held", np.int64, MAX_SEATS),  # per deck, the tallies of all its piles
    ("free_piles", np.int64),
    ("spent_piles", np.int64),  # gone from the decks, free once the pot is taken
    ("leaky_pile", np.uint8, MAX_SEATS),  # per deck, the pile that lost cards face down
    ("sure_rank", np.uint8, MAX_SEATS),  # per seat, a rank among the two cards it lifted
    ("pile", np.uint8, MAX_CARDS),  # per card
    ("in_deck", np.int8, MAX_PILES),  # per pile, its cards not yet laid
    ("tally", np.int64, MAX_PILES),  # per pile, the ranks that its cards are among
]

# Counts are signed: Numba makes floats of variables that mix signed and unsigned 64-bit values.
# Some indices are not, which spares the check for a negative one. Never add two of those.
GAME = np.dtype(
    [
        ("rules", [(rule.name, _rule_type(rule)) for rule in dataclasses.fields(Rules)]),
        ("part_at", [(name, np.uint16) for name in _part_starts(Rules())]),  # in an observation
        # Who plays. A role is a seat counted from the learner's; all sets are bit masks.
        ("learner", np.uint8),
        ("fixed_seat", np.int8),  # the learner's seat in every deal, or ANY_SEAT
        ("random_roles", np.int8),
        ("remembering_roles", np.int8),
        ("random_seats", np.int8),  # the engine picks for these
        ("remembering_seats", np.int8),  # card memory is kept for these
        ("notes_events", np.bool_),
        ("learner_view", np.int8),
        ("episode", np.int8),
        # The state of play
        ("stage", np.int8),
        ("lay", np.int8),  # OPENING_LAY, or 1, 2, ... within a round of a tie
        ("playing", np.int8),
        ("contenders", np.int8),  # those who lay cards in this trick
        ("winner", np.uint8),
        ("sharers", np.int8),  # those who share the loss, once the game is over
        ("unfinished", np.bool_),
        ("pot_size", np.uint8),
        ("tricks", np.int32),
        ("pick_digest", np.int32),  # a checksum of the ranks that agents have picked
        ("pot_shown", np.int64),  # a tally of the face-up cards
        ("pot_face_down", np.int64),  # a mask of places in the pot
        ("size", np.int8, MAX_SEATS),
        ("turned", np.uint8, MAX_SEATS),  # the card that each seat laid last
        # The open decision. Picks collect in `offer`, and take effect together.
        ("decision", np.int8),
        ("lifting", np.int8),  # those who hold cards for it
        ("undecided", np.int8),
        ("offer_size", np.int8, MAX_SEATS),
        ("picked", np.uint8, MAX_SEATS),  # so many cards at the front of the offer
        ("on_offer", np.int64, MAX_SEATS),  # a tally of the rest
        ("laid", np.int64, MAX_SEATS),  # cards laid so far, and so the top of each ring
        ("streams", np.uint64, MAX_SEATS + 1),  # one for each seat's picks, then the game's
        ("pot", np.uint8, MAX_CARDS),
        ("pot_seat", np.int8, MAX_CARDS),
        ("offer", np.uint8, (MAX_SEATS, MAX_CARDS)),
        ("deck", np.uint8, (MAX_SEATS, RING)),
        ("arranged_until", np.int64, MAX_SEATS),  # `laid` at which a deck is arranged again
        ("seed", np.uint64),
        ("next_game", np.int64),  # its number among the games of that seed
        ("games_begun", np.int64),  # in this record, whatever the seed
        ("memory", _MEMORY, MAX_SEATS),
        ("event_count", np.int64),
        ("events_archived", np.int64),  # so many have been copied out for the history
        ("events_at_pick", np.int64, MAX_SEATS),  # the count at each seat's last pick
        ("events", np.int16, MAX_EVENTS),  # a ring of the latest; see events.py
    ],
    align=True,
)
_OFFERS_AT, _DECKS_AT = (cast(Any, GAME.fields)[name][1] for name in ("offer", "deck"))
# New piles take the lowest free numbers, so the last tallies are seldom read.
_SELDOM_USED_PILES = 15
_BUSY_MEMORY_BYTES = GAME["memory"].base.itemsize - _SELDOM_USED_PILES * np.int64().itemsize


def new_records(rules: Rules, count: int) -> Records:
    """Undealt games in which the engine picks for nobody and keeps no card memory."""
    game = np.zeros(1, GAME)
    face_down = rules.face_down_cards if rules.tie_break == "face_down" else 0
    in_effect = vars(rules) | {"face_down_cards": face_down, "tie_choice": has_tie_choice(rules)}
    for name, value in in_effect.items():
        if isinstance(value, str):
            game["rules"][name][value] = True
        else:
            game["rules"][name] = value
    game["part_at"], game["fixed_seat"] = tuple(_part_starts(rules).values()), ANY_SEAT
    return np.repeat(game.view(f"V{GAME.itemsize}"), count).view(GAME)


@inlined
def seat_count(game: Record) -> int:
    """For hot loops. Knowing its bounds, the compiler writes out each round of the loop."""
    return min(max(int(game.rules.players), MIN_SEATS), MAX_SEATS)


@inlined
def rank_of(card: int) -> int:
    return card >> 2


@inlined
def card_at(game: Record, seat: int, depth: int) -> int:
    return int(game.deck[seat][(game.laid[seat] + depth) & (RING - 1)])


@inlined
def set_card(game: Record, seat: int, depth: int, card: int) -> None:
    game.deck[seat][(game.laid[seat] + depth) & (RING - 1)] = card


@inlined
def add_to_bottom(game: Record, seat: int, cards: Any, count: int) -> None:
    ring, end = game.deck[seat], game.laid[seat] + game.size[seat]
    game.size[seat] += count
    for place in range(count):
        ring[(end + place) & (RING - 1)] = cards[place]


@inlined
def role_of(game: Record, seat: int, viewer: int) -> int:
    return int(seat - viewer + (game.rules.players if seat < viewer else 0))


@inlined
def game_at(games: Records, rows: Rows, index: int) -> Record:
    return games[np.uint64(rows[np.uint64(index)])]


@inlined
def prefetch_after(games: Records, rows: Rows, index: int) -> None:
    """Start loading what the next rows will need: first play and cards, and then memory."""
    later = game_at(games, rows, min(index + 4, len(rows) - 1))
    prefetch(later, 0, _OFFERS_AT + MIN_SEATS * MAX_CARDS)
    prefetch(later, _DECKS_AT, _DECKS_AT + (MIN_SEATS + 1) * RING)
    sooner = game_at(games, rows, min(index + 2, len(rows) - 1))
    if sooner.remembering_seats:
        prefetch(sooner.memory[sooner.learner], 0, _BUSY_MEMORY_BYTES)
