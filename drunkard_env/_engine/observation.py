"""Writing what a seat knows as a row of floats. `drunkard_env.layout` lays out the parts.

Each function writes into `out`. Whole numbers become `float32` before they are scaled, so that
plain Python rounds just as machine code does.
"""

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.decisions import offer_of
from drunkard_env._engine.events import CARD, KIND, ROLE, is_seen_by, pack_event, unpack_event
from drunkard_env._engine.machine.bits import has
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.lanes import clear, clip, spread, store
from drunkard_env._engine.machine.tally import UNSEEN, highest, lowest, one_of_each_below, total
from drunkard_env._engine.machine.types import Floats, float32
from drunkard_env._engine.memory_view import write_every_card, write_memory
from drunkard_env._engine.record import MAX_EVENTS, Record, rank_of, role_of, seat_count, seat_of
from drunkard_env.layout import LARGE_OFFER, VIEWS, Event
from drunkard_env.rules import DECISIONS

_TABLE = VIEWS["table"].number
_OPEN = VIEWS["open"].number
_EVENTS = VIEWS["events"].number
_FULL_MEMORY = VIEWS["full_memory"].number
_FORECAST = VIEWS["forecast"].number
_DECISION_KINDS = len(DECISIONS)
_EVENT_KINDS = len(Event)
_EVENT_WIDTH = 3
_ONE = float32(1)


@part_of_caller
def observe(game: Record, viewer: int, view: int, out: Floats) -> None:
    """Write the view of this number. Of `forecast` it writes only the table's parts.

    `forecast_view.py` adds the rest.
    """
    _write_table(game, viewer, out)
    if view == _EVENTS:
        _write_events(game, viewer, out)
    elif view != _TABLE and view != _FORECAST:
        cheat = view == _OPEN
        write_memory(game, viewer, cheat, out)
        if view == _FULL_MEMORY:
            write_every_card(game, viewer, out)


@inlined
def write_mask(game: Record, viewer: int, mask: NDArray[np.int8]) -> None:
    """Write 1 for each rank on offer. With none, every action does the same, so all are allowed."""
    allowed = offer_of(game, viewer)
    if not allowed:
        allowed = one_of_each_below(UNSEEN)
    store(mask, 0, clip(spread(allowed), 1), game.rules.ranks)


@inlined
def write_offer(game: Record, viewer: int, offer: NDArray[np.int8]) -> None:
    """Write the number of cards of each rank on offer."""
    store(offer, 0, spread(offer_of(game, viewer)), game.rules.ranks)


@part_of_caller
def _write_table(game: Record, viewer: int, out: Floats) -> None:
    at = game.part_at
    ranks = game.rules.ranks
    per_card = _ONE / float32(ranks * game.rules.suits)
    per_suit = _ONE / float32(game.rules.suits)
    per_rank = _ONE / float32(ranks)

    offer = offer_of(game, viewer)
    for decision in range(_DECISION_KINDS):
        out[at.decision + decision] = (offer != 0) & (game.decision == decision)
    out[at.offer_size] = min(total(offer), LARGE_OFFER) / float32(LARGE_OFFER)
    if offer:
        out[at.picked] = float32(game.picked[viewer]) * per_card
        out[at.offer_range] = float32(lowest(offer) + 1) * per_rank
        out[at.offer_range + 1] = float32(highest(offer) + 1) * per_rank
    else:
        out[at.picked] = out[at.offer_range] = out[at.offer_range + 1] = 0

    out[at.pot_size] = float32(game.pot_size) * per_card
    for role in range(seat_count(game)):
        seat = seat_of(game, viewer, role)
        out[at.deck_sizes + role] = float32(game.size[seat]) * per_card
        out[at.contenders + role] = has(game.contenders, seat)
    store(out, at.offer, spread(offer) * per_suit, ranks)
    store(out, at.pot, spread(game.pot_shown) * per_suit, ranks)


@compiled
def _write_events(game: Record, viewer: int, out: Floats) -> None:
    """Fill the window with the events that the viewer saw, going back from the newest."""
    per_kind = _ONE / float32(_EVENT_KINDS)
    per_role = _ONE / float32(game.rules.players - 1)
    per_rank = _ONE / float32(game.rules.ranks)
    oldest = max(game.event_count - MAX_EVENTS, 0)
    number = game.event_count
    if has(game.undecided, viewer):
        number += game.picked[viewer]

    start = game.part_at.events
    at = start
    new_events = 0
    while number > oldest and at < len(out):
        number -= 1
        event = _event_at(game, viewer, number)
        if is_seen_by(event, viewer):
            kind, seat, card = unpack_event(event)
            out[at + KIND] = float32(kind + 1) * per_kind
            out[at + ROLE] = float32(role_of(game, seat, viewer)) * per_role
            out[at + CARD] = float32(rank_of(card) + 1) * per_rank
            at += _EVENT_WIDTH
            new_events += number >= game.events_at_pick[viewer]
    clear(out, at, len(out))
    out[game.part_at.new_events] = float32(_EVENT_WIDTH * new_events) / float32(len(out) - start)
    out[game.part_at.lost_events] = number > game.events_at_pick[viewer]


@part_of_caller
def _event_at(game: Record, viewer: int, number: int) -> int:
    """An order is noted only once it is whole, so the viewer's picks so far come from the offer."""
    if number >= game.event_count:
        return pack_event(Event.PUT, viewer, game.offer[viewer][number - game.event_count])
    return game.events[number & (MAX_EVENTS - 1)]
