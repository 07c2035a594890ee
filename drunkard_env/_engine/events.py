"""Noting what happens, and who sees it. An event is its kind, seat and card in one small number."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.bits import each_bit
from drunkard_env._engine.machine.jit import compiled, inlined, lazy_kernel
from drunkard_env._engine.record import (
    MAX_CARDS,
    MAX_EVENTS,
    MAX_SEATS,
    Record,
    Records,
    rank_of,
    role_of,
)
from drunkard_env.layout import Event

COMPILES = "the history of a game"
NO_CARD = -1
KIND, ROLE, CARD = range(3)
"""The columns of unpacked events."""

# An event's lowest three bits are its kind, the next two its seat, and the rest its card.
_SEAT_SHIFT = 3
_CARD_SHIFT = 5
# Every card is looked at and put back, every seat lays a card and goes out, and the pot is taken.
_MOST_PER_LAY = 2 * MAX_CARDS + 2 * MAX_SEATS + 1


@inlined
def note(game: Record, kind: int, seat: int, card: int) -> None:
    game.events[game.event_count & (MAX_EVENTS - 1)] = pack_event(kind, seat, card)
    game.event_count += 1


@inlined
def pack_event(kind: int, seat: int, card: int) -> int:
    return card << _CARD_SHIFT | seat << _SEAT_SHIFT | kind


@inlined
def unpack_event(event: int) -> tuple[int, int, int]:
    """Its kind, seat and card."""
    kind = event & 0b111
    seat = (event >> _SEAT_SHIFT) & 0b11
    return kind, seat, event >> _CARD_SHIFT


@inlined
def without_card(event: int) -> int:
    return NO_CARD << _CARD_SHIFT | event


@inlined
def is_seen_by(event: int, viewer: int) -> bool:
    """A face-down card is never noted, so only the cards that others lift need hiding."""
    kind, seat, _ = unpack_event(event)
    # Unlike `or` and `and`, these work on the whole array of `hide_lifted_cards`.
    return (seat == viewer) | ((kind != Event.LOOK) & (kind != Event.PUT))


def hide_lifted_cards(events: NDArray[np.int16], viewer: int) -> NDArray[np.int16]:
    """A copy of these events, without the cards that the viewer did not see."""
    each_event = cast(int, events)  # NumPy applies the functions' arithmetic to every item.
    return np.where(is_seen_by(each_event, viewer), events, without_card(each_event))


@compiled
def note_seats(game: Record, kind: int, seats: int) -> None:
    """One event for each seat in the mask, with its card if it has just turned one up."""
    shown = kind in (Event.OPEN.value, Event.FACE_UP.value)
    for seat in each_bit(seats):
        note(game, kind, seat, game.turned[seat] if shown else NO_CARD)


@compiled
def note_offers(game: Record, kind: int) -> None:
    """One event for each card that is lifted for the open decision."""
    for seat in each_bit(game.lifting):
        for place in range(game.offer_size[seat]):
            note(game, kind, seat, game.offer[seat][place])


@inlined
def could_lose_events(game: Record) -> bool:
    """Whether the next lay could overwrite events that are not yet archived."""
    return game.event_count - game.events_archived > MAX_EVENTS - _MOST_PER_LAY


@lazy_kernel
def unpack_seen(
    games: Records,
    row: int,
    viewer: int,
    since_pick: bool,
    ranks: bool,
    archive: NDArray[np.int16],
    out: NDArray[np.int8],
) -> int:
    """Write the events that the viewer saw as (kind, role, card or rank). Returns their number.

    The latest events are in the record's ring, and the earlier ones in the `archive`.
    """
    game = games[row]
    first_in_ring = max(game.event_count - MAX_EVENTS, 0)
    first_in_archive = game.events_archived - len(archive)
    first = first_in_ring
    if game.events_archived >= first_in_ring:  # There is no gap between the two.
        first = max(first_in_archive, 0)
    if since_pick:
        first = max(first, game.events_at_pick[viewer])

    written = 0
    for number in range(first, game.event_count):
        if number >= first_in_ring:
            event = game.events[number % MAX_EVENTS]
        else:
            event = int(archive[number - first_in_archive])
        if is_seen_by(event, viewer):
            kind, seat, card = unpack_event(event)
            out[written, KIND] = kind
            out[written, ROLE] = role_of(game, seat, viewer)
            out[written, CARD] = rank_of(card) if ranks else card
            written += 1
    return written
