"""The parts that card memory adds to a view: those of `memory`, `open` and `full_memory`.

With `cheat`, which makes the view `open`, every card counts as known. `unaccounted` has the chance
of each rank for a card that the viewer never saw.
"""

from typing import TypeAlias

from drunkard_env._engine.beliefs import (
    chance_of,
    chances_in,
    deck_as_remembered,
    unaccounted_chances,
)
from drunkard_env._engine.decisions import cards_kept
from drunkard_env._engine.machine.bits import each_bit, has
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.machine.lanes import Lanes, clear, clip, load, spread, store, zeros
from drunkard_env._engine.machine.tally import UNSEEN, one, total
from drunkard_env._engine.machine.types import Float32, Floats, float32
from drunkard_env._engine.memory import FIRST_PILE, NO_PILE
from drunkard_env._engine.record import (
    TIE_CHOICE,
    Memory,
    Record,
    card_at,
    rank_of,
    seat_count,
    seat_of,
)
from drunkard_env.layout import AHEAD, BEFORE_WIDTH, BEHIND, LINED_UP, MEETS_EQUAL, RANK

_ZERO = float32(0)
_ONE = float32(1)
_FATE_WIDTH = 2

_Ties: TypeAlias = tuple[Float32, Float32, Float32, Float32]
"""The chances that the cards one, two, three and four places back tie, and so start a round."""


@inlined
def write_memory(game: Record, viewer: int, cheat: bool, out: Floats) -> None:
    """Write the parts from `unseen` to `fate`."""
    at = game.part_at
    ranks = game.rules.ranks
    unaccounted = zeros() if cheat else unaccounted_chances(game, viewer)
    store(out, at.unseen, clip(unaccounted, 1), ranks)

    per_suit = _ONE / float32(game.rules.suits)
    for role in range(seat_count(game)):
        seat = seat_of(game, viewer, role)
        if cheat:
            expected = spread(_true_deck(game, seat))
        else:
            seen, not_seen = deck_as_remembered(game.memory[viewer], seat)
            expected = seen + unaccounted * not_seen
        store(out, at.decks + role * ranks, clip(expected * per_suit, 1), ranks)

    # Most of what follows is 0 most of the time, so only the rest is worked out.
    clear(out, at.meets, at.fate + _FATE_WIDTH)
    if has(game.undecided, viewer):
        _write_cards_ahead(game, viewer, cheat, unaccounted, out)
        if game.decision != TIE_CHOICE:
            _write_cards_before(game, viewer, cheat, unaccounted, out)


@part_of_caller
def _write_cards_ahead(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, out: Floats
) -> None:
    """`meets` and `same_pile`: the cards that the next picks will meet, and their piles."""
    memory = game.memory[viewer]
    ranks = game.rules.ranks
    depth = _depth_of_pick(game, viewer)
    for role in range(1, seat_count(game)):
        seat = seat_of(game, viewer, role)
        meets_at = game.part_at.meets + (role - 1) * AHEAD * ranks
        same_pile_at = game.part_at.same_pile + (role - 1) * AHEAD
        last_pile = 0
        for ahead in range(min(game.size[seat] - depth, AHEAD + 1)):
            pile = _pile_of(memory, cheat, card_at(game, seat, depth + ahead))
            if ahead:
                out[same_pile_at + ahead - 1] = (pile >= FIRST_PILE) & (pile == last_pile)
            if ahead < AHEAD:
                chances = chances_in(_tally_of(memory, cheat, pile), unaccounted)
                store(out, meets_at + ahead * ranks, clip(chances, 1), ranks)
            last_pile = pile
        if game.decision == TIE_CHOICE:
            _mix_lifted(game, seat, out, meets_at)


@part_of_caller
def _mix_lifted(game: Record, seat: int, out: Floats, meets_at: int) -> None:
    """A seat that picks at random may lay any of its lifted cards in any of their places."""
    ranks = game.rules.ranks
    lifted = game.rules.face_down_cards + 1
    summed = zeros()
    if has(game.lifting, seat):
        for place in range(lifted):
            summed += load(out, meets_at + place * ranks, ranks)
    mean = clip(summed * (_ONE / float32(lifted)), 1)
    for place in range(lifted):
        store(out, meets_at + place * ranks, mean, ranks)


@part_of_caller
def _write_cards_before(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, out: Floats
) -> None:
    """`before` and `fate`: whether the cards before the pick will tie, and what that does to it."""
    memory = game.memory[viewer]
    per_rank = _ONE / float32(game.rules.ranks)
    pick_depth = _depth_of_pick(game, viewer)
    ties: _Ties = (_ZERO, _ZERO, _ZERO, _ZERO)
    for back in range(min(BEHIND, pick_depth), 0, -1):
        depth = pick_depth - back
        rank = _pile_of(memory, cheat, _own_card(game, viewer, depth))
        meets_equal = _ZERO
        if rank < UNSEEN:
            lined_up, meets_equal = _chance_of_equal(game, viewer, cheat, unaccounted, depth, rank)
            row = game.part_at.before + BEFORE_WIDTH * (BEHIND - back)
            out[row + RANK] = float32(rank + 1) * per_rank
            out[row + LINED_UP] = lined_up
            out[row + MEETS_EQUAL] = meets_equal
        starts_tie = meets_equal * (_ONE - _face_down_chance(game, ties))
        ties = (starts_tie, ties[0], ties[1], ties[2])
    out[game.part_at.fate] = _face_down_chance(game, ties)
    out[game.part_at.fate + 1] = ties[game.rules.face_down_cards]


@part_of_caller
def _chance_of_equal(
    game: Record, viewer: int, cheat: bool, unaccounted: Lanes, depth: int, rank: int
) -> tuple[Float32, Float32]:
    """1 if any opponent has a card at this depth, and the chance that one has this rank there."""
    memory = game.memory[viewer]
    lined_up = _ZERO
    chance = _ZERO
    for role in range(1, seat_count(game)):
        seat = seat_of(game, viewer, role)
        if depth < game.size[seat]:
            pile = _pile_of(memory, cheat, card_at(game, seat, depth))
            equal = chance_of(rank, _tally_of(memory, cheat, pile), unaccounted)
            chance = min(chance + (_ONE - chance) * equal, _ONE)
            lined_up = _ONE
    return lined_up, chance


@inlined
def _face_down_chance(game: Record, ties: _Ties) -> Float32:
    """The chance that the card after these is laid face down."""
    if game.rules.face_down_cards == 0:
        return _ZERO
    if game.rules.face_down_cards == 1:
        return ties[0]
    chance = ties[0] + ties[1]
    if game.rules.face_down_cards == 3:
        chance += ties[2]
    return min(chance, _ONE)


@compiled
def write_every_card(game: Record, viewer: int, out: Floats) -> None:
    """Write the parts that only `full_memory` has: `face_down`, `cards` and `piles`."""
    memory = game.memory[viewer]
    unaccounted = unaccounted_chances(game, viewer)
    face_down = zeros()
    for place in each_bit(game.pot_face_down):
        pile = memory.pile[game.pot[place]]
        face_down += chances_in(memory.tally[pile], unaccounted)
    per_suit = _ONE / float32(game.rules.suits)
    store(out, game.part_at.face_down, clip(face_down * per_suit, 1), game.rules.ranks)

    clear(out, game.part_at.cards, len(out))
    for role in range(seat_count(game)):
        _write_deck(game, viewer, role, unaccounted, out)


@part_of_caller
def _write_deck(game: Record, viewer: int, role: int, unaccounted: Lanes, out: Floats) -> None:
    """One role's `cards` and `piles`. Cards that the viewer is ordering count as in their deck."""
    memory = game.memory[viewer]
    at = game.part_at
    ranks = game.rules.ranks
    seat = seat_of(game, viewer, role)
    first = role * ranks * game.rules.suits
    is_ordering = role == 0 and has(game.undecided, viewer) and game.decision != TIE_CHOICE
    if is_ordering:
        placed = _depth_of_pick(game, viewer)
        size = placed + total(game.on_offer[viewer])
    else:
        placed = size = game.size[seat]

    last_pile = -1
    chances = zeros()
    for depth in range(size):
        if depth >= placed:
            pile = NO_PILE  # The rest of the offer, which has no order yet.
        elif is_ordering:
            pile = memory.pile[_own_card(game, viewer, depth)]
        else:
            pile = memory.pile[card_at(game, seat, depth)]
        if pile != last_pile:
            tally = memory.tally[pile] if depth < placed else game.on_offer[viewer]
            chances = clip(chances_in(tally, unaccounted), 1)
            last_pile = pile
        elif pile >= FIRST_PILE:
            out[at.piles + first + depth - 1] = _ONE
        store(out, at.cards + (first + depth) * ranks, chances, ranks)


@inlined
def _depth_of_pick(game: Record, viewer: int) -> int:
    """The depth in the viewer's deck at which their next pick will lie."""
    return cards_kept(game, viewer) + game.picked[viewer]


@inlined
def _own_card(game: Record, viewer: int, depth: int) -> int:
    """The card at a depth of the viewer's deck, with their picks so far in place."""
    kept = cards_kept(game, viewer)
    if depth < kept:
        return card_at(game, viewer, depth)
    return game.offer[viewer][depth - kept]


@inlined
def _pile_of(memory: Memory, cheat: bool, card: int) -> int:
    return rank_of(card) if cheat else memory.pile[card]


@inlined
def _tally_of(memory: Memory, cheat: bool, pile: int) -> int:
    return one(pile) if cheat else memory.tally[pile]


@part_of_caller
def _true_deck(game: Record, seat: int) -> int:
    """A tally of the seat's deck."""
    tally = 0
    for depth in range(game.size[seat]):
        tally += one(rank_of(card_at(game, seat, depth)))
    return tally
