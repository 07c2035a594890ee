"""The cards that the opponent has yet to win, in a game of two.

The memory view stops at the bottom of their deck. Both decks are played here in expectation, trick
by trick up to the pick, and each pot that the opponent may take is put under their deck.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.counting.forecast import usual_card
from drunkard_agents.counting.rules import LINED_UP, MEETS_EQUAL, RANK, CountingRules
from drunkard_env._engine.for_agents import (
    WIDTH,
    Lanes,
    Records,
    add_up,
    filled,
    inlined,
    kernel,
    lane,
    load,
    store,
    to_move,
    write_remembered_deck,
)
from drunkard_env.layout import AHEAD, BEHIND

COMPILES = "the agent tracker"
SLOTS = 6
"""The pick's and those after it: as many as the pot of a tie fills."""
PROSPECTS = 5
"""In each slot: the chances of a rank to win and to tie, those of the offer, and that it opens."""
_ROUNDS = 3
_ROOM = 80
"""For the largest deck, and the rounds of a tie after the last slot."""


def project(
    rules: CountingRules, worlds: Records, observations: NDArray[np.float32]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Observations of trick orders with the gaps filled in, and (games, ranks, all prospects)."""
    seen = observations.copy()
    prospects = np.empty((len(seen), SLOTS * PROSPECTS, rules.ranks), np.float32)
    cards, opens = np.zeros((3, _ROOM, WIDTH), np.float32), np.zeros((_ROOM, _ROOM), np.float32)
    _project(tuple(rules), worlds, seen, prospects, cards, opens)
    return seen, prospects.transpose(0, 2, 1)


@kernel
def _project(
    fields: Any, worlds: Records, observations: Any, prospects: Any, cards: Any, opens: Any
) -> None:
    """`opens[slot, pairs]` is the chance that a trick opens there, with so many pairs lost."""
    rules, mine, theirs, lost = CountingRules(*fields), cards[0], cards[1], cards[2]
    for index in range(len(worlds)):
        game, seen = worlds[index], observations[index]
        pick = write_remembered_deck(game, to_move(game), 0, mine)
        size = write_remembered_deck(game, to_move(game), 1, theirs)
        offer = _as_chances(load(seen, rules.offer_at, rules.ranks))
        for slot in range(pick + SLOTS + _ROUNDS * (rules.face_down_cards + 1)):
            if slot >= pick:
                _put(mine, slot, offer)
            _put(lost, slot, usual_card(rules, seen, 1) * 1e-3)
            for pairs in range(slot + 1):
                opens[slot, pairs] = slot == 0
        for slot in range(pick + SLOTS):
            _put(theirs, slot, _their_card(cards, size, slot))
            if slot >= pick:
                opening = 0.0
                for pairs in range(_fewest_pairs(size, slot), slot + 1):
                    opening += opens[slot, pairs]
                rows = prospects[index][(slot - pick) * PROSPECTS :]
                _write_prospects(rules, offer, _get(theirs, slot), opening, rows)
            _play_trick(rules, cards, opens, size, slot)
        _fill_in(rules, cards, size, pick, seen)


@inlined
def _play_trick(rules: CountingRules, cards: Any, opens: Any, size: int, start: int) -> None:
    """Each slot is taken to be independent of the others, and a lost pot to be shuffled."""
    mine, lost, round_size = cards[0], cards[2], rules.face_down_cards + 1
    my_card, their_card = _get(mine, start), _get(cards[1], start)
    chance, pot, end = 1.0, filled(0, 0), start
    for _ in range(_ROUNDS):
        their_wins = their_card * _beating(rules, my_card)
        my_losses = my_card * (filled(1, rules.ranks) - _beating(rules, their_card) - their_card)
        loses, ties, slots = add_up(their_wins), add_up(my_card * their_card), end - start + 1
        card_lost = (pot * loses + their_wins + my_losses) * (chance / (2 * slots))
        for pairs in range(_fewest_pairs(size, end), start + 1):
            reached = opens[start, pairs]
            if reached > 1e-4:
                opens[end + 1, pairs] += reached * chance * (1 - loses - ties)
                opens[end + 1, pairs + slots] += reached * chance * loses
                for pair in range(pairs, pairs + slots):
                    _put(lost, pair, _get(lost, pair) + card_lost * reached)
        chance *= ties
        if chance < 0.005:
            break
        pot += my_card * their_card * (2 / ties)
        lifted, end = filled(0, 0), end + round_size
        for slot in range(end - round_size + 1, end + 1):
            lifted += _their_card(cards, size, slot)
            pot += _get(mine, slot)
        my_card, their_card = _get(mine, end), _their_card(cards, size, end)
        if rules.tie_choice:
            their_card = _as_chances(lifted)
            wanted = _beating(rules, their_card) * (1 if rules.wants_cards else -1)
            for slot in range(end - round_size + 1, end):
                if add_up((_get(mine, slot) - my_card) * wanted) > 0:
                    my_card = _get(mine, slot)
        pot += lifted - my_card - their_card


@inlined
def _write_prospects(
    rules: CountingRules, offer: Lanes, met: Lanes, opening: float, rows: Any
) -> None:
    wins, ranks = _beating(rules, met), rules.ranks
    for row, lanes in enumerate(
        (
            wins,
            met,
            filled(add_up(offer * wins), ranks),
            filled(add_up(offer * met), ranks),
            filled(opening, ranks),
        )
    ):
        store(rows[row], 0, lanes, ranks)


@inlined
def _fill_in(rules: CountingRules, cards: Any, size: int, pick: int, seen: Any) -> None:
    """Write `meets` and `before` where they lie past the bottom of the opponent's deck."""
    for slot in range(max(pick - BEHIND, size), pick + AHEAD):
        met = _get(cards[1], slot)
        before = rules.before_at + rules.before_width * (BEHIND + slot - pick)
        if slot >= pick:
            store(seen, rules.meets_at + (slot - pick) * rules.ranks, met, rules.ranks)
        elif seen[before + RANK]:
            seen[before + LINED_UP] = 1
            seen[before + MEETS_EQUAL] = add_up(_get(cards[0], slot) * met)


@inlined
def _their_card(cards: Any, size: int, slot: int) -> Lanes:
    return _get(cards[1], slot) if slot < size else _as_chances(_get(cards[2], (slot - size) // 2))


@inlined
def _fewest_pairs(size: int, slot: int) -> int:
    """What the opponent must have won to have a card for this slot."""
    return max((slot - size) // 2 + 1, 0)


@inlined
def _beating(rules: CountingRules, card: Lanes) -> Lanes:
    """The chance of each rank to beat this card."""
    chances = filled(0, 0)
    for rank in range(rules.ranks):
        chances += load(rules.beats[rank], 0, rules.ranks) * lane(card, rank)
    return chances


@inlined
def _as_chances(weights: Lanes) -> Lanes:
    chances: Lanes = weights * (1 / add_up(weights))
    return chances


@inlined
def _get(rows: Any, row: int) -> Lanes:
    return load(rows[row], 0, WIDTH)


@inlined
def _put(rows: Any, row: int, lanes: Lanes) -> None:
    store(rows[row], 0, lanes, WIDTH)
