"""The record that holds one whole game: rules, cards, memory and random state.

Copying a game is copying its record. It has room for four seats, so one compile serves 2 to 4.

A few words are used all through the engine:

- A *card* is the number `4 * rank + suit`.
- A *role* is a seat counted round the table from another, mostly from the learner's.
- A *mask* is a set of small numbers, such as seats, with one bit for each (`machine/bits.py`).
- A *tally* counts cards by rank in one integer (`machine/tally.py`).
"""

from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.bits import either, prefetch
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.types import (
    Array,
    Int8,
    Int16,
    Int32,
    Int64,
    Item,
    Struct,
    UInt8,
    dtype_of,
)
from drunkard_env._engine.record_rules import PartStarts, RecordRules, write_rules
from drunkard_env.rules import DECISIONS, RANGES, Rules

MIN_SEATS, MAX_SEATS = RANGES["players"]
MAX_SUITS = 4
MAX_CARDS = 52
MAX_PILES = 44
MAX_EVENTS = 256
RING = 64
"""A deck lies in a ring of so many places, so that no card moves when the top one is laid."""

# The values of `stage`: what the engine does next. From WAITING on, it cannot go on by itself.
CHECKING = 0  # See who goes out before the next lay, and whether a decision is due.
LAYING = 1  # Lay a card from each contender.
TAKING = 2  # Give the pot to the winner.
PUTTING = 3  # Put the cards of a finished decision in their places.
WAITING = 4  # A seat must pick.
OVER = 5

# The values of `decision`
TIE_CHOICE = DECISIONS.index("tie")
TRICK_ORDER = DECISIONS.index("trick")
DECK_ORDER = DECISIONS.index("deck")

# The values of `episode`. A new one is dealt, but the learner has not been shown it yet.
EPISODE_ENDED, EPISODE_NEW, EPISODE_RUNNING = range(3)

# The first values of `lay`. It counts on through a round of a tie, and each round starts anew.
OPENING_LAY = 0
FIRST_LAY_OF_TIE = 1

GAME_STREAM = -1
"""The place in `streams` of the game's own chance, which shuffles the cards."""
ANY_SEAT = -1

PerSeat: TypeAlias = Annotated[Array[Item], MAX_SEATS]
PerCard: TypeAlias = Annotated[Array[Item], MAX_CARDS]
PerPile: TypeAlias = Annotated[Array[Item], MAX_PILES]


class Memory(Struct):
    """What one seat knows of the cards. `memory.py` explains piles."""

    held: PerSeat[Int64]  # for each deck, the sum of its piles' tallies
    free_piles: Int64  # a mask of the piles that are not in use
    spent_piles: Int64  # a mask of those that have left the decks; free once the pot is taken
    leaky_pile: PerSeat[UInt8]  # for each deck, the pile that lost cards face down
    sure_rank: PerSeat[UInt8]  # a rank among the two cards that the seat lifted for a tie
    pile: PerCard[UInt8]  # the pile that each card belongs to
    in_deck: PerPile[Int8]  # the number of its cards that are not yet laid
    tally: PerPile[Int64]  # the ranks that its cards are among


class Record(Struct):
    """One game. The fields that every lay needs come first, so that they load together.

    Counts are signed, since Numba makes a float of a variable that is now signed and now unsigned
    with 64 bits. Some indices are unsigned, which spares the check for a negative one. Never add
    two of those: their sum is unsigned with 64 bits.
    """

    rules: RecordRules
    part_at: PartStarts

    # Who plays
    learner: UInt8  # the seat that roles count from
    fixed_seat: Int8  # the learner's seat in every deal, or ANY_SEAT
    random_roles: Int8  # a mask of the roles that the engine picks for
    remembering_roles: Int8  # a mask of the roles that card memory is kept for
    random_seats: Int8  # the same two masks, by seat in this deal
    remembering_seats: Int8
    notes_events: bool
    learner_view: Int8  # the number of its view, from `layout.VIEWS`
    episode: Int8

    # The state of play
    stage: Int8
    lay: Int8
    playing: Int8  # a mask of the seats that have not gone out
    contenders: Int8  # a mask of those that lay cards in this trick
    winner: UInt8  # of the latest trick
    sharers: Int8  # a mask of the seats that share the loss, once the game is over
    unfinished: bool  # whether `max_tricks` ended the game
    pot_size: UInt8
    tricks: Int32
    pick_digest: Int32  # a checksum of the ranks that agents have picked
    pot_shown: Int64  # a tally of the pot's face-up cards
    pot_face_down: Int64  # a mask of the places in the pot that hold the others
    size: PerSeat[Int8]  # the number of cards in the deck
    turned: PerSeat[UInt8]  # the card that the seat laid last

    # The open decision. Picks collect in `offer`, and take effect together.
    decision: Int8
    lifting: Int8  # a mask of the seats that hold cards for it
    undecided: Int8  # a mask of those that have yet to pick
    offer_size: PerSeat[Int8]  # the number of cards lifted
    picked: PerSeat[UInt8]  # so many cards at the front of the offer are picked
    on_offer: PerSeat[Int64]  # a tally of the rest

    # The cards, and chance
    laid: PerSeat[Int64]  # the number of cards laid so far, which gives the top of the ring
    streams: Annotated[Array[np.uint64], MAX_SEATS + 1]  # for each seat's picks, then GAME_STREAM
    pot: PerCard[UInt8]  # in the order laid
    pot_seat: PerCard[Int8]  # the seat that laid each of them
    offer: PerSeat[PerCard[UInt8]]
    deck: PerSeat[Annotated[Array[UInt8], RING]]  # read it with `card_at`
    arranged_until: PerSeat[Int64]  # the value of `laid` at which the deck is arranged again
    seed: np.uint64
    next_game: Int64  # the next game's number among the games of that seed
    games_begun: Int64  # in this record, whatever the seed

    # What the seats have seen
    memory: PerSeat[Memory]
    event_count: Int64
    events_archived: Int64  # so many have been copied out for the history
    events_at_pick: PerSeat[Int64]  # the value of `event_count` at the seat's last pick
    events: Annotated[Array[Int16], MAX_EVENTS]  # a ring of the latest; see `events.py`


GAME = dtype_of(Record)

Records: TypeAlias = Array[Record]
"""Games, as compiled code reads them: `games[row].tricks`."""
RecordArray: TypeAlias = NDArray[np.void]
"""The same games, as Python holds them: `games["tricks"][row]`."""
Rows: TypeAlias = NDArray[np.int64]
"""The places of some games in a batch, or a whole number for each of those games."""


def new_records(rules: Rules, count: int) -> RecordArray:
    """Undealt games in which the engine picks for nobody and keeps no card memory."""
    game = np.zeros(1, GAME)
    write_rules(game, rules)
    game["fixed_seat"] = ANY_SEAT
    # NumPy copies raw bytes far faster than it copies field by field.
    as_bytes = game.view(f"V{GAME.itemsize}")
    return np.repeat(as_bytes, count).view(GAME)


@inlined
def seat_count(game: Record) -> int:
    """The number of players, for hot loops. Knowing its bounds, the compiler unrolls the loop."""
    return min(max(game.rules.players, MIN_SEATS), MAX_SEATS)


@inlined
def rank_of(card: int) -> int:
    return card >> 2


@inlined
def card_at(game: Record, seat: int, depth: int) -> int:
    """A card of the seat's deck. The top one has the depth 0."""
    return game.deck[seat][(game.laid[seat] + depth) & (RING - 1)]


@inlined
def set_card(game: Record, seat: int, depth: int, card: int) -> None:
    game.deck[seat][(game.laid[seat] + depth) & (RING - 1)] = card


@inlined
def add_to_bottom(game: Record, seat: int, cards: Array[int], count: int) -> None:
    """Put the first `count` of these cards under the seat's deck, in their order."""
    ring = game.deck[seat]
    bottom = game.laid[seat] + game.size[seat]
    game.size[seat] += count
    for place in range(count):
        ring[(bottom + place) & (RING - 1)] = cards[place]


@inlined
def role_of(game: Record, seat: int, viewer: int) -> int:
    """`(seat - viewer) % players`, without a slow division."""
    role = seat - viewer
    if role < 0:
        role += game.rules.players
    return role


@inlined
def seat_of(game: Record, viewer: int, role: int) -> int:
    """`(viewer + role) % players`, without a slow division."""
    seat = viewer + role
    seat = either(seat >= game.rules.players, seat - game.rules.players, seat)
    return seat & (MAX_SEATS - 1)  # This only tells the compiler that it is not negative.


@inlined
def game_at(games: Records, rows: Rows, index: int) -> Record:
    """`games[rows[index]]`, with unsigned indices, which spare the checks for negative ones."""
    row = rows[np.uint64(index)]
    return games[np.uint64(row)]


def _offset_of(field: str) -> int:
    assert GAME.fields is not None
    return GAME.fields[field][1]


# The bytes of a record that a step of two players mostly needs
_PLAY_END = _offset_of("offer") + MIN_SEATS * MAX_CARDS
_DECKS_START = _offset_of("deck")
_DECKS_END = _DECKS_START + (MIN_SEATS + 1) * RING
_SELDOM_USED_PILES = 15  # New piles take the lowest free numbers.
_MEMORY_END = dtype_of(Memory).itemsize - _SELDOM_USED_PILES * np.int64().itemsize


@inlined
def prefetch_after(games: Records, rows: Rows, index: int) -> None:
    """Start loading what the next rows will need: first play and cards, and then memory."""
    last = len(rows) - 1
    later = game_at(games, rows, min(index + 4, last))
    prefetch(later, 0, _PLAY_END)
    prefetch(later, _DECKS_START, _DECKS_END)
    sooner = game_at(games, rows, min(index + 2, last))
    if sooner.remembering_seats:
        prefetch(sooner.memory[sooner.learner], 0, _MEMORY_END)
