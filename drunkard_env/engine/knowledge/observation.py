"""Writing what a seat knows as a row of floats. `drunkard_env.layout` names the parts in order."""

from typing import Any

import numpy as np

from drunkard_env.engine.base.bits import each_bit, has
from drunkard_env.engine.base.jit import compiled, inlined
from drunkard_env.engine.base.lanes import Lanes, add_up, clip, lane, spread, store
from drunkard_env.engine.base.tally import (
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
from drunkard_env.engine.knowledge.memory import FIRST_PILE, NO_PILE
from drunkard_env.engine.record import (
    OPEN_VIEW,
    TABLE_VIEW,
    TIE_CHOICE,
    TRICK_ORDER,
    Record,
    card_at,
    rank_of,
    seats,
)

AHEAD = 4
BEHIND = 4
LARGE_OFFER = 8
_ZERO, _ONE = np.float32(0), np.float32(1)


@inlined
def offer_of(game: Record, viewer: int) -> int:
    """A tally of the cards that the viewer has to pick from; empty if they are not asked."""
    return int(game.on_offer[viewer]) if has(game.undecided, viewer) else 0


@inlined
def write_mask(game: Record, viewer: int, mask: Any) -> None:
    """With nothing on offer every action does the same, so all are allowed."""
    offer = offer_of(game, viewer)
    store(mask, 0, clip(spread(offer if offer else one_of_each_below(UNSEEN)), 1), game.ranks)


@inlined
def observe(game: Record, viewer: int, view: int, out: Any) -> None:
    at = _write_table(game, viewer, out)
    if view == OPEN_VIEW:
        _write_open_view(game, viewer, out, at)
    elif view != TABLE_VIEW:
        _write_knowledge(game, viewer, False, out, at)


@inlined
def _write_table(game: Record, viewer: int, out: Any) -> int:
    offer, ranks = offer_of(game, viewer), game.ranks
    per_card = _ONE / np.float32(ranks * game.suits)
    per_suit, per_rank = _ONE / np.float32(game.suits), _ONE / np.float32(ranks)
    for decision in range(3):
        out[decision] = (offer != 0) & (game.decision == decision)
    out[3] = min(total(offer), LARGE_OFFER) / np.float32(LARGE_OFFER)
    out[4] = np.float32(game.picked[viewer] if offer else 0) * per_card
    out[5] = np.float32(lowest(offer) + 1 if offer else 0) * per_rank
    out[6] = np.float32(highest(offer) + 1 if offer else 0) * per_rank
    out[7] = np.float32(game.pot_size) * per_card
    for role in range(seats(game)):
        seat = _seat_of(game, viewer, role)
        out[8 + role] = np.float32(game.size[seat]) * per_card
        out[8 + seats(game) + role] = has(game.contenders, seat)
    at = 8 + 2 * seats(game)
    store(out, at, spread(offer) * per_suit, ranks)
    store(out, at + ranks, spread(game.pot_shown) * per_suit, ranks)
    return int(at + 2 * ranks)


@compiled
def _write_open_view(game: Record, viewer: int, out: Any, at: int) -> None:
    _write_knowledge(game, viewer, True, out, at)


@inlined
def _write_knowledge(game: Record, viewer: int, cheat: bool, out: Any, at: int) -> None:
    ranks = game.ranks
    unaccounted = spread(0) if cheat else _unaccounted_chances(game, viewer)
    store(out, at, clip(unaccounted, 1), ranks)
    at += ranks
    for role in range(seats(game)):
        seat = _seat_of(game, viewer, role)
        if cheat:
            expected = spread(_true_deck(game, seat))
        else:
            seen, not_seen = _deck_as_remembered(game.memory[viewer], seat)
            expected = seen + unaccounted * not_seen
        store(out, at, clip(expected * (_ONE / np.float32(game.suits)), 1), ranks)
        at += ranks
    at = _write_cards_ahead(game, viewer, cheat, unaccounted, out, at)
    _write_cards_before(game, viewer, cheat, unaccounted, out, at)


@inlined
def _write_cards_ahead(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, out: Any, at: int
) -> int:
    """The cards that the next picks will meet, and which of them share a pile."""
    asked, depth = has(game.undecided, viewer), _depth_of_pick(game, viewer)
    piles_at = at + (seats(game) - 1) * AHEAD * game.ranks
    for role in range(1, seats(game)):
        seat = _seat_of(game, viewer, role)
        for ahead in range(AHEAD):
            if game.decision == TIE_CHOICE and ahead <= game.face_down_cards:
                chances = _chances_lifted(game, viewer, cheat, unaccounted, seat)
            else:
                chances = _chances(_tally_at(game, viewer, cheat, seat, depth + ahead), unaccounted)
            store(out, at, clip(chances, asked), game.ranks)
            out[piles_at] = asked & (not cheat) & _pile_goes_on(game, viewer, seat, depth + ahead)
            at += game.ranks
            piles_at += 1
    return int(piles_at)


@inlined
def _write_cards_before(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, out: Any, at: int
) -> None:
    """Whether the viewer's cards just before the pick will tie, and what that makes of the pick."""
    depth = _depth_of_pick(game, viewer) if has(game.undecided, viewer) else 0
    per_rank = _ONE / np.float32(game.ranks)
    # The chances that a round of a tie starts one, two, three or four cards back.
    ties = (_ZERO, _ZERO, _ZERO, _ZERO)
    for back in range(BEHIND, 0, -1):
        rank = _own_rank(game, viewer, cheat, depth - back)
        known, if_unseen = rank != UNSEEN, lane(unaccounted, rank)
        unmatched, lined_up = _ONE, False
        for role in range(1, seats(game)):
            tally = _tally_at(game, viewer, cheat, _seat_of(game, viewer, role), depth - back)
            equal = np.float32(count(tally, rank) * known) + np.float32(unseen(tally)) * if_unseen
            unmatched *= _ONE - equal * _per_card(tally)
            lined_up |= tally != 0
        matched = max(_ONE - unmatched, _ZERO)
        out[at] = np.float32((rank + 1) * known) * per_rank
        out[at + 1], out[at + 2] = known & lined_up, min(matched, _ONE)
        at += 3
        ties = (matched * (_ONE - _face_down_chance(game, ties)), ties[0], ties[1], ties[2])
    out[at] = _face_down_chance(game, ties)
    out[at + 1] = min(ties[game.face_down_cards], _ONE)


@inlined
def _face_down_chance(game: Record, ties: tuple[Any, Any, Any, Any]) -> Any:
    down = game.face_down_cards
    chance = ties[0] if down > 0 else _ZERO
    chance += ties[1] if down > 1 else _ZERO
    chance += ties[2] if down > 2 else _ZERO
    return min(chance, _ONE)


@inlined
def _seat_of(game: Record, viewer: int, role: int) -> int:
    seat = viewer + role
    return seat - seats(game) if seat >= seats(game) else seat


@inlined
def _depth_of_pick(game: Record, viewer: int) -> int:
    """How many of the viewer's cards will be played before the one that they pick now."""
    under_deck = game.size[viewer] if game.decision == TRICK_ORDER else 0
    return int(under_deck + game.picked[viewer])


@inlined
def _own_rank(game: Record, viewer: int, cheat: bool, depth: int) -> int:
    """The rank at a depth of the viewer's deck, with their picks so far in place."""
    kept = game.size[viewer] if game.decision == TRICK_ORDER else 0
    if depth < 0:
        return UNSEEN
    card = card_at(game, viewer, depth) if depth < kept else game.offer[viewer, depth - kept]
    return rank_of(card) if cheat else min(int(game.memory[viewer].pile[card]), UNSEEN)


@inlined
def _tally_at(game: Record, viewer: int, cheat: bool, seat: int, depth: int) -> int:
    """The ranks that a card of the seat's deck is among; empty where it has no card yet."""
    there = (depth >= 0) & (depth < game.size[seat])
    card, memory = card_at(game, seat, depth), game.memory[viewer]
    return int(one(rank_of(card)) if cheat else memory.tally[memory.pile[card]]) * there


@inlined
def _per_card(tally: int) -> Any:
    return _ONE / np.float32(max(total(tally), 1))


@inlined
def _chances(tally: int, unaccounted: Lanes) -> Lanes:
    """The chance of each rank for a card drawn from a tally."""
    return (spread(tally) + unaccounted * unseen(tally)) * _per_card(tally)


@inlined
def _chances_lifted(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, seat: int
) -> Lanes:
    """The chances for any one of the cards that the seat lifts for a tie, if it picks at random."""
    chances, lifted = spread(0), game.face_down_cards + 1
    for depth in range(lifted if has(game.lifting, seat) else 0):
        chances += _chances(_tally_at(game, viewer, cheat, seat, depth), unaccounted)
    return chances * (_ONE / np.float32(lifted))


@inlined
def _pile_goes_on(game: Record, viewer: int, seat: int, depth: int) -> bool:
    piles = game.memory[viewer].pile
    pile, following = piles[card_at(game, seat, depth)], piles[card_at(game, seat, depth + 1)]
    return bool((depth + 1 < game.size[seat]) & (pile >= FIRST_PILE) & (pile == following))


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
    left = spread(one_of_each_below(game.ranks) * game.suits) - spread(in_pot)
    for seat in range(seats(game)):
        left -= _deck_as_remembered(memory, seat)[0]
    left = clip(left, game.suits)
    return left * (_ONE / max(add_up(left), np.float32(1e-6)))


@inlined
def _true_deck(game: Record, seat: int) -> int:
    tally = 0
    for depth in range(game.size[seat]):
        tally += one(rank_of(card_at(game, seat, depth)))
    return tally
