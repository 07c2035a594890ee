"""Writing what a seat knows as a row of floats. `drunkard_env.layout` lays out the parts."""

from typing import Any

import numpy as np

from drunkard_env._engine.events import is_seen_by, pack_event, unpack_event
from drunkard_env._engine.machine.bits import each_bit, either, has
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.lanes import WIDTH, Lanes, add_up, clip, lane, load, spread, store
from drunkard_env._engine.machine.tally import (
    UNSEEN,
    count,
    highest,
    lowest,
    one,
    one_of_each_below,
    only_rank,
    total,
    unseen,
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

_MEMORY, _OPEN, _EVENTS = (VIEWS[name].number for name in ("memory", "open", "events"))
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
    _write_table(game, viewer, out)
    if view == _EVENTS:
        _write_events(game, viewer, out)
    elif view in (_MEMORY, _OPEN):
        _write_knowledge(game, viewer, view == _OPEN, out)


@inlined
def write_remembered_deck(game: Record, viewer: int, role: int, out: Any) -> int:
    """A row for each card of a deck, top first: its chance of each rank. Returns their number.

    The viewer's picks so far count as in their deck.
    """
    memory, seat = game.memory[viewer], _seat_of(game, viewer, role)
    unaccounted = _unaccounted_chances(game, viewer)
    cards = int(game.size[seat]) if role else _depth_of_pick(game, viewer)
    for depth in range(cards):
        card = card_at(game, seat, depth) if role else _own_card(game, viewer, depth)
        store(out[depth], 0, _chances(memory.tally[memory.pile[card]], unaccounted), WIDTH)
    return cards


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
    unaccounted = spread(0) if cheat else _unaccounted_chances(game, viewer)
    store(out, at.unseen, clip(unaccounted, 1), ranks)
    for role in range(seat_count(game)):
        seat = _seat_of(game, viewer, role)
        if cheat:
            expected = spread(_true_deck(game, seat))
        else:
            seen, not_seen = _deck_as_remembered(game.memory[viewer], seat)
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
                chances = _chances(_tally_of(memory, cheat, pile), unaccounted)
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
                    equal = _chance_of(rank, _tally_of(memory, cheat, pile), unaccounted)
                    matched = min(matched + (_ONE - matched) * equal, _ONE)
                    out[row + 1], out[row + 2] = _ONE, matched
        ties = (matched * (_ONE - _face_down_chance(game, ties)), ties[0], ties[1], ties[2])
    out[game.part_at.fate] = _face_down_chance(game, ties)
    out[game.part_at.fate + 1] = ties[game.rules.face_down_cards]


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


@inlined
def _chances(tally: int, unaccounted: Lanes) -> Lanes:
    """The chance of each rank for a card drawn from a tally."""
    return (spread(tally) + unaccounted * unseen(tally)) * (_ONE / np.float32(total(tally)))


@inlined
def _chance_of(rank: int, tally: int, unaccounted: Lanes) -> Any:
    cards = np.float32(count(tally, rank)) + np.float32(unseen(tally)) * lane(unaccounted, rank)
    return cards / np.float32(total(tally))


@inlined
def _deck_as_remembered(memory: Record, seat: int) -> tuple[Lanes, Any]:
    """A deck's expected count of each seen rank, and its expected number of unseen cards."""
    seen, not_seen = spread(memory.held[seat]), np.float32(unseen(memory.held[seat]))
    pile = memory.leaky_pile[seat]
    if pile != NO_PILE:
        tally = memory.tally[pile]
        gone = _ONE - np.float32(memory.in_deck[pile]) / np.float32(total(tally))
        seen -= spread(tally) * gone
        not_seen -= np.float32(unseen(tally)) * gone
    return seen, not_seen


@inlined
def _unaccounted_chances(game: Record, viewer: int) -> Lanes:
    """The chance of each rank for an unseen card: the deck, less all that is placed elsewhere."""
    memory = game.memory[viewer]
    in_pot = game.pot_shown
    for place in each_bit(game.pot_face_down):
        in_pot += one(only_rank(memory.tally[memory.pile[game.pot[place]]]))
    left = spread(one_of_each_below(game.rules.ranks) * game.rules.suits) - spread(in_pot)
    for seat in range(seat_count(game)):
        left -= _deck_as_remembered(memory, seat)[0]
    left = clip(left, game.rules.suits)
    return left * (_ONE / max(add_up(left), np.float32(1e-6)))


@part_of_caller
def _true_deck(game: Record, seat: int) -> int:
    tally = 0
    for depth in range(game.size[seat]):
        tally += one(rank_of(card_at(game, seat, depth)))
    return tally
