"""The record that holds one whole game: rules, cards, memory and random state.

Copying a game is copying its record. The record's type depends on the number of players, so each
table size gets machine code with its loops over seats unrolled.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env.engine.base.bits import prefetch
from drunkard_env.engine.base.jit import inlined

Record: TypeAlias = Any
Records: TypeAlias = NDArray[Any]
Rows: TypeAlias = NDArray[np.int64]

MAX_CARDS = 52
MAX_PILES = 44
_RING = 64

# What the engine does next. From WAITING on, it cannot go on by itself.
CHECKING, LAYING, TAKING, PUTTING, WAITING, OVER = range(6)
TIE_CHOICE, TRICK_ORDER, DECK_ORDER = range(3)
RANDOM, SEAT_ORDER, WINNER_FIRST, WINNER_LAST, HIGH_FIRST = range(5)
TABLE_VIEW, MEMORY_VIEW, OPEN_VIEW = range(3)
EPISODE_ENDED, EPISODE_NEW, EPISODE_RUNNING = range(3)

OPENING_LAY = 0
GAME_STREAM = -1
ANY_SEAT = -1


def _memory_type(players: int) -> np.dtype[np.void]:
    """One seat's knowledge; knowledge/memory.py explains piles."""
    return np.dtype(
        [
            ("held", np.int64, players),  # per deck, the tallies of all its piles
            ("free_piles", np.int64),
            ("spent_piles", np.int64),  # gone from the decks, free once the pot is taken
            ("leaky_pile", np.uint8, players),  # per deck, the pile that lost cards face down
            ("sure_rank", np.uint8, players),  # per seat, a rank among the two cards it lifted
            ("pile", np.uint8, MAX_CARDS),  # per card
            ("in_deck", np.int8, MAX_PILES),  # per pile, its cards not yet laid
            ("tally", np.int64, MAX_PILES),  # per pile, the ranks that its cards are among
        ],
        align=True,
    )


@functools.cache
def game_type(players: int) -> np.dtype[np.void]:
    # Counts are signed: Numba makes floats of sums that mix signed and unsigned 64-bit values.
    return np.dtype(
        [
            # The rules
            ("max_tricks", np.int32),
            ("ranks", np.int8),
            ("suits", np.int8),
            ("first_out", np.bool_),
            ("face_down_cards", np.int8),  # 0 with the face-up tie-break
            ("tie_choice", np.bool_),
            ("reorder_trick", np.bool_),
            ("reorder_deck", np.bool_),
            ("put_back", np.int8),
            ("only_tied_lay", np.bool_),
            ("six_beats_ace", np.bool_),
            # Who plays. A role is a seat counted from the learner's; all sets are bit masks.
            ("learner", np.int8),
            ("fixed_seat", np.int8),  # the learner's seat in every deal, or ANY_SEAT
            ("random_roles", np.int8),
            ("remembering_roles", np.int8),
            ("random_seats", np.int8),  # the engine picks for these
            ("remembering_seats", np.int8),  # card memory is kept for these
            ("learner_view", np.int8),
            ("episode", np.int8),
            # The state of play
            ("stage", np.int8),
            ("lay", np.int8),  # OPENING_LAY, or 1, 2, ... within a round of a tie
            ("playing", np.int8),
            ("contenders", np.int8),  # those who lay cards in this trick
            ("winner", np.int8),
            ("sharers", np.int8),  # those who share the loss, once the game is over
            ("unfinished", np.bool_),
            ("pot_size", np.int8),
            ("tricks", np.int32),
            ("pot_shown", np.int64),  # a tally of the face-up cards
            ("pot_face_down", np.int64),  # a mask of places in the pot
            ("size", np.int8, players),
            ("turned", np.uint8, players),  # the card that each seat laid last
            # The open decision. Picks collect in `offer`, and take effect together.
            ("decision", np.int8),
            ("lifting", np.int8),  # those who hold cards for it
            ("undecided", np.int8),
            ("offer_size", np.int8, players),
            ("picked", np.int8, players),  # so many cards at the front of the offer
            ("on_offer", np.int64, players),  # a tally of the rest
            ("laid", np.int64, players),  # cards laid so far, and so the top of each ring
            ("streams", np.uint64, players + 1),  # one for each seat's picks, then the game's
            ("pot", np.uint8, MAX_CARDS),
            ("pot_seat", np.int8, MAX_CARDS),
            ("deck", np.uint8, (players, _RING)),
            ("offer", np.uint8, (players, MAX_CARDS)),
            ("arranged_until", np.int64, players),  # `laid` at which a deck is arranged again
            ("seed", np.uint64),
            ("deals", np.int64),  # dealt from this seed so far
            ("memory", _memory_type(players), players),
        ],
        align=True,
    )


@inlined
def seats(game: Record) -> int:
    return len(game.size)


@inlined
def rank_of(card: int) -> int:
    return card >> 2


@inlined
def card_at(game: Record, seat: int, depth: int) -> int:
    return int(game.deck[seat, (game.laid[seat] + depth) & (_RING - 1)])


@inlined
def set_card(game: Record, seat: int, depth: int, card: int) -> None:
    game.deck[seat, (game.laid[seat] + depth) & (_RING - 1)] = card


@inlined
def add_to_bottom(game: Record, seat: int, cards: Any, count: int) -> None:
    ring, end = game.deck[seat], game.laid[seat] + game.size[seat]
    game.size[seat] += count
    for place in range(count):
        ring[(end + place) & (_RING - 1)] = cards[place]


@inlined
def role_of(game: Record, seat: int) -> int:
    return int(seat - game.learner) % seats(game)


@inlined
def prefetch_after(games: Records, rows: Rows, index: int) -> None:
    """Start loading what the next rows will need: the table, and then the learner's memory."""
    prefetch(games[rows[min(index + 4, len(rows) - 1)]], 512)
    sooner = games[rows[min(index + 2, len(rows) - 1)]]
    if sooner.remembering_seats:
        prefetch(sooner.memory[sooner.learner], 384)
