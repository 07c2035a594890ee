"""Noting what happens, and who sees it. An event is its kind, seat and card in one small number."""

from typing import Any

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

NO_CARD = -1
COMPILES = "the history of a game"
_MOST_PER_LAY = 2 * MAX_CARDS + 2 * MAX_SEATS + 1


@inlined
def note(game: Record, kind: int, seat: int, card: int) -> None:
    game.events[game.event_count & (MAX_EVENTS - 1)] = pack_event(kind, seat, card)
    game.event_count += 1


@inlined
def pack_event(kind: int, seat: int, card: int) -> int:
    return card << 5 | seat << 3 | kind


@inlined
def unpack_event(event: int) -> tuple[int, int, int]:
    """Its kind, seat and card."""
    return event & 7, (event >> 3) & 3, event >> 5


@inlined
def without_card(event: Any) -> Any:
    return NO_CARD << 5 | event


@inlined
def is_seen_by(event: Any, viewer: int) -> Any:
    """A face-down card is never noted, so only the cards that others lift need hiding.

    Like `without_card`, it takes an array of events too.
    """
    kind, seat, _ = unpack_event(event)
    return (seat == viewer) | ((kind != Event.LOOK) & (kind != Event.PUT))


@compiled
def note_seats(game: Record, kind: int, seats: int) -> None:
    """One event for each seat in the mask, with its card if it has just turned one up."""
    shown = kind in (Event.OPEN.value, Event.FACE_UP.value)
    for seat in each_bit(seats):
        note(game, kind, seat, game.turned[seat] if shown else NO_CARD)


@compiled
def note_offers(game: Record, kind: int) -> None:
    for seat in each_bit(game.lifting):
        for place in range(game.offer_size[seat]):
            note(game, kind, seat, game.offer[seat][place])


@inlined
def could_lose_events(game: Record) -> bool:
    """Whether the next lay could overwrite events that are not yet archived."""
    return bool(game.event_count - game.events_archived > MAX_EVENTS - _MOST_PER_LAY)


@lazy_kernel
def unpack_seen(
    games: Records, row: int, viewer: int, since_pick: bool, ranks: bool, archive: Any, out: Any
) -> int:
    """Write the events that the viewer saw as (kind, role, card or rank). Returns their number."""
    game, seen = games[row], 0
    in_ring = max(game.event_count - MAX_EVENTS, 0)
    in_archive = game.events_archived - len(archive)
    oldest = max(in_archive, 0) if game.events_archived >= in_ring else in_ring
    first = max(oldest, game.events_at_pick[viewer]) if since_pick else oldest
    for index in range(first, game.event_count):
        event = game.events[index % MAX_EVENTS] if index >= in_ring else archive[index - in_archive]
        if is_seen_by(int(event), viewer):
            kind, seat, card = unpack_event(int(event))
            out[seen, 0], out[seen, 1] = kind, role_of(game, seat, viewer)
            out[seen, 2] = rank_of(card) if ranks else card
            seen += 1
    return seen
