"""Writing what a seat knows as a row of floats. `drunkard_env.layout` lays out the parts."""

from typing import Any

import numpy as np

from drunkard_env._engine.beliefs import (
    chance_of,
    chances_in,
    deck_as_remembered,
    unaccounted_chances,
)
from drunkard_env._engine.events import is_seen_by, pack_event, unpack_event
from drunkard_env._engine.machine.bits import each_bit, either, has
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.lanes import Lanes, clip, load, spread, store
from drunkard_env._engine.machine.tally import (
    UNSEEN,
    highest,
    lowest,
    one,
    one_of_each_below,
    total,
)
from drunkard_env._engine.memory import FIRST_PILE, NO_PILE
from drunkard_env._engine.record import (
    MAX_EVENTS,
    MAX_SEATS,
    TIE_CHOICE,
    TRICK_ORDER,
    Record,
    card_at,
    rank_of,
    role_of,
    seat_count,
)
from drunkard_env.layout import AHEAD, BEHIND, LARGE_OFFER, VIEWS, Event
from drunkard_env.rules import DECISIONS

_TABLE, _OPEN, _EVENTS = (VIEWS[name].number for name in ("table", "open", "events"))
_FULL_MEMORY = VIEWS["full_memory"].number
_FORECAST = VIEWS["forecast"].number
_DECISION_KINDS = len(DECISIONS)
_LAST_KIND = max(Event).value
_ZERO, _ONE = np.float32(0), np.float32(1)


@inlined
def offer_of(game: Record, viewer: int) -> int:
    """A tally of the cards that the viewer has to pick from; empty if they are not asked."""
    return int(game.on_offer[viewer]) if has(game.undecided, viewer) else 0


@inlined
def write_mask(game: Record, viewer: int, mask: Any) -> None:
    """With nothing on offer every action does the same, so all are allowed."""
    offer = offer_of(game, viewer)
    store(mask, 0, clip(spread(offer if offer else one_of_each_below(UNSEEN)), 1), game.rules.ranks)


@part_of_caller
def observe(game: Record, viewer: int, view: int, out: Any) -> None:
    """Of the `forecast` view it writes only the table. `forecast_view.py` adds the rest."""
    _write_table(game, viewer, out)
    if view == _EVENTS:
        _write_events(game, viewer, out)
    elif view != _TABLE and view != _FORECAST:
        _write_knowledge(game, viewer, view == _OPEN, out)
        if view == _FULL_MEMORY:
            _write_every_card(game, viewer, out)


@part_of_caller
def _write_table(game: Record, viewer: int, out: Any) -> None:
    offer, ranks, at = offer_of(game, viewer), game.rules.ranks, game.part_at
    per_card = _ONE / np.float32(ranks * game.rules.suits)
    per_suit, per_rank = _ONE / np.float32(game.rules.suits), _ONE / np.float32(ranks)
    for decision in range(_DECISION_KINDS):
        out[at.decision + decision] = (offer != 0) & (game.decision == decision)
    out[at.offer_size] = min(total(offer), LARGE_OFFER) / np.float32(LARGE_OFFER)
    out[at.picked] = np.float32(game.picked[viewer] if offer else 0) * per_card
    out[at.offer_range] = np.float32(lowest(offer) + 1 if offer else 0) * per_rank
    out[at.offer_range + 1] = np.float32(highest(offer) + 1 if offer else 0) * per_rank
    out[at.pot_size] = np.float32(game.pot_size) * per_card
    for role in range(seat_count(game)):
        seat = _seat_of(game, viewer, role)
        out[at.deck_sizes + role] = np.float32(game.size[seat]) * per_card
        out[at.contenders + role] = has(game.contenders, seat)
    store(out, at.offer, spread(offer) * per_suit, ranks)
    store(out, at.pot, spread(game.pot_shown) * per_suit, ranks)


@compiled
def _write_events(game: Record, viewer: int, out: Any) -> None:
    start, oldest = game.part_at.events, max(game.event_count - MAX_EVENTS, 0)
    # An order is noted only once it is whole, so the viewer's picks so far come from the offer.
    picked = game.picked[viewer] if has(game.undecided, viewer) else 0
    at, new, number = start, 0, game.event_count + picked
    per_kind, per_rank = _ONE / np.float32(_LAST_KIND + 1), _ONE / np.float32(game.rules.ranks)
    per_role = _ONE / np.float32(game.rules.players - 1)
    while number > oldest and at < len(out):
        number -= 1
        event = int(game.events[number & (MAX_EVENTS - 1)])
        if number >= game.event_count:
            event = pack_event(Event.PUT, viewer, game.offer[viewer][number - game.event_count])
        if is_seen_by(event, viewer):
            kind, seat, card = unpack_event(event)
            out[at] = np.float32(kind + 1) * per_kind
            out[at + 1] = np.float32(role_of(game, seat, viewer)) * per_role
            out[at + 2] = np.float32(rank_of(card) + 1) * per_rank
            at, new = at + 3, new + (number >= game.events_at_pick[viewer])
    _clear(out, at, len(out))
    out[game.part_at.new_events] = np.float32(3 * new) / np.float32(len(out) - start)
    out[game.part_at.lost_events] = number > game.events_at_pick[viewer]


@inlined
def _write_knowledge(game: Record, viewer: int, cheat: bool, out: Any) -> None:
    ranks, at = game.rules.ranks, game.part_at
    unaccounted = spread(0) if cheat else unaccounted_chances(game, viewer)
    store(out, at.unseen, clip(unaccounted, 1), ranks)
    for role in range(seat_count(game)):
        seat = _seat_of(game, viewer, role)
        if cheat:
            expected = spread(_true_deck(game, seat))
        else:
            seen, not_seen = deck_as_remembered(game.memory[viewer], seat)
            expected = seen + unaccounted * not_seen
        per_suit = _ONE / np.float32(game.rules.suits)
        store(out, at.decks + role * ranks, clip(expected * per_suit, 1), ranks)
    # Most of what follows is 0 most of the time, so only the rest is worked out.
    _clear(out, at.meets, at.fate + 2)
    if has(game.undecided, viewer):
        _write_cards_ahead(game, viewer, cheat, unaccounted, out)
        if game.decision != TIE_CHOICE:
            _write_cards_before(game, viewer, cheat, unaccounted, out)


@part_of_caller
def _write_cards_ahead(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, out: Any
) -> None:
    """The cards that the next picks will meet, and which of them share a pile."""
    depth, ranks, memory = _depth_of_pick(game, viewer), game.rules.ranks, game.memory[viewer]
    for role in range(1, seat_count(game)):
        at = game.part_at.meets + (role - 1) * AHEAD * ranks
        piles_at = game.part_at.same_pile + (role - 1) * AHEAD
        seat, last_pile = _seat_of(game, viewer, role), 0
        for ahead in range(min(game.size[seat] - depth, AHEAD + 1)):
            pile = _pile_of(memory, cheat, card_at(game, seat, depth + ahead))
            if ahead:
                out[piles_at + ahead - 1] = (pile >= FIRST_PILE) & (pile == last_pile)
            if ahead < AHEAD:
                chances = chances_in(_tally_of(memory, cheat, pile), unaccounted)
                store(out, at + ahead * ranks, clip(chances, 1), ranks)
            last_pile = pile
        if game.decision == TIE_CHOICE:
            _mix_lifted(game, seat, out, at)


@part_of_caller
def _mix_lifted(game: Record, seat: int, out: Any, at: int) -> None:
    """A seat that picks at random may lay any of its lifted cards in any of their places."""
    chances, lifted, ranks = spread(0), game.rules.face_down_cards + 1, game.rules.ranks
    for place in range(lifted if has(game.lifting, seat) else 0):
        chances += load(out, at + place * ranks, ranks)
    for place in range(lifted):
        store(out, at + place * ranks, clip(chances * (_ONE / np.float32(lifted)), 1), ranks)


@part_of_caller
def _write_cards_before(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, out: Any
) -> None:
    """Whether the viewer's cards just before the pick will tie, and what that makes of the pick."""
    depth, memory = _depth_of_pick(game, viewer), game.memory[viewer]
    per_rank = _ONE / np.float32(game.rules.ranks)
    # The chances that a round of a tie starts one, two, three or four cards back.
    ties = (_ZERO, _ZERO, _ZERO, _ZERO)
    for back in range(min(BEHIND, depth), 0, -1):
        rank, matched = _pile_of(memory, cheat, _own_card(game, viewer, depth - back)), _ZERO
        if rank < UNSEEN:
            row = game.part_at.before + 3 * (BEHIND - back)
            out[row] = np.float32(rank + 1) * per_rank
            for role in range(1, seat_count(game)):
                seat = _seat_of(game, viewer, role)
                if depth - back < game.size[seat]:
                    pile = _pile_of(memory, cheat, card_at(game, seat, depth - back))
                    equal = chance_of(rank, _tally_of(memory, cheat, pile), unaccounted)
                    matched = min(matched + (_ONE - matched) * equal, _ONE)
                    out[row + 1], out[row + 2] = _ONE, matched
        ties = (matched * (_ONE - _face_down_chance(game, ties)), ties[0], ties[1], ties[2])
    out[game.part_at.fate] = _face_down_chance(game, ties)
    out[game.part_at.fate + 1] = ties[game.rules.face_down_cards]


@compiled
def _write_every_card(game: Record, viewer: int, out: Any) -> None:
    memory, ranks, at = game.memory[viewer], game.rules.ranks, game.part_at
    unaccounted, face_down = unaccounted_chances(game, viewer), spread(0)
    for place in each_bit(game.pot_face_down):
        face_down += chances_in(memory.tally[memory.pile[game.pot[place]]], unaccounted)
    store(out, at.face_down, clip(face_down * (_ONE / np.float32(game.rules.suits)), 1), ranks)
    _clear(out, at.cards, len(out))
    for role in range(seat_count(game)):
        seat, first = _seat_of(game, viewer, role), role * ranks * game.rules.suits
        placed = size = int(game.size[seat])
        ordering = role == 0 and has(game.undecided, viewer) and game.decision != TIE_CHOICE
        if ordering:
            placed = _depth_of_pick(game, viewer)
            size = placed + total(game.on_offer[viewer])
        last_pile, chances = -1, spread(0)
        for depth in range(size):
            pile = NO_PILE  # The rest of the offer, which has no order yet.
            if depth < placed:
                card = _own_card(game, viewer, depth) if ordering else card_at(game, seat, depth)
                pile = int(memory.pile[card])
            if pile != last_pile:
                tally = memory.tally[pile] if depth < placed else game.on_offer[viewer]
                last_pile, chances = pile, clip(chances_in(tally, unaccounted), 1)
            elif pile >= FIRST_PILE:
                out[at.piles + first + depth - 1] = _ONE
            store(out, at.cards + (first + depth) * ranks, chances, ranks)


@inlined
def _face_down_chance(game: Record, ties: tuple[Any, Any, Any, Any]) -> Any:
    if game.rules.face_down_cards < 2:
        return ties[0] if game.rules.face_down_cards else _ZERO
    return min(ties[0] + ties[1] + (ties[2] if game.rules.face_down_cards == 3 else _ZERO), _ONE)


@inlined
def _clear(out: Any, start: int, stop: int) -> None:
    part = out[start:stop]
    for at in range(len(part)):
        part[at] = 0


@inlined
def _seat_of(game: Record, viewer: int, role: int) -> int:
    seat = viewer + role
    return either(seat >= game.rules.players, seat - game.rules.players, seat) & (MAX_SEATS - 1)


@inlined
def cards_kept(game: Record, viewer: int) -> int:
    """The viewer's deck cards that will be played before all of the offer."""
    return either(game.decision == TRICK_ORDER, game.size[viewer], 0)


@inlined
def _depth_of_pick(game: Record, viewer: int) -> int:
    return cards_kept(game, viewer) + int(game.picked[viewer])


@inlined
def _own_card(game: Record, viewer: int, depth: int) -> int:
    """The card at a depth of the viewer's deck, with their picks so far in place."""
    kept = cards_kept(game, viewer)
    return card_at(game, viewer, depth) if depth < kept else int(game.offer[viewer][depth - kept])


@inlined
def _pile_of(memory: Record, cheat: bool, card: int) -> int:
    return rank_of(card) if cheat else int(memory.pile[card])


@inlined
def _tally_of(memory: Record, cheat: bool, pile: int) -> int:
    return one(pile) if cheat else int(memory.tally[pile])


@part_of_caller
def _true_deck(game: Record, seat: int) -> int:
    tally = 0
    for depth in range(game.size[seat]):
        tally += one(rank_of(card_at(game, seat, depth)))
    return tally
