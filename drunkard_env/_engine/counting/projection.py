"""The cards that the opponent has yet to win, in a game of two.

The `full_memory` view stops at the bottom of their deck. Both decks are played here in expectation,
trick by trick past the pick, and each pot that the opponent may take is put under their deck.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.counting import tricks
from drunkard_env._engine.counting.forecast import usual_card
from drunkard_env._engine.counting.orders import SLOTS, try_each_rank
from drunkard_env._engine.counting.rules import LINED_UP, MEETS_EQUAL, RANK, CountingRules
from drunkard_env._engine.counting.tricks import (
    as_chances,
    beating,
    card_of_theirs,
    fewest_pairs,
    get,
    play_trick,
    put,
    put_rank,
)
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.lanes import WIDTH, Lanes, add_up, filled, load, store
from drunkard_env.layout import AHEAD, BEHIND

_PER_SLOT = 5
"""The chances of a rank to win and to tie there, those of the offer, and that it opens a trick."""
VALUE_GAINED, CARDS_GAINED, PROSPECTS = range(SLOTS * _PER_SLOT, SLOTS * _PER_SLOT + 3)
"""The last two prospects are the rows of `try_each_rank`."""
_DISCOUNT = 0.98
"""Per slot. A pick comes about every other slot, and training discounts it by about 0.96."""


def new_projection() -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Room for the last three arguments of `project`."""
    return (
        np.zeros((PROSPECTS, WIDTH), np.float32),
        np.zeros((len(tricks.DECKS), tricks.ROOM, WIDTH), np.float32),
        np.zeros((tricks.ROOM, tricks.ROOM), np.float32),
    )


@inlined
def project(
    rules: CountingRules, full: Any, seen: Any, prospects: Any, cards: Any, opens: Any
) -> float:
    """Fill the gaps in `seen`, a copy of the start of `full`, and write each rank's prospects.

    Returns the card value that the seat can expect to gain while its present cards are played.
    `cards` and `opens` are those of `tricks`. The last column of `opens` gets the sum of each row.
    """
    mine, theirs, lost = cards[tricks.MINE], cards[tricks.THEIRS], cards[tricks.LOST]
    offer, in_tie = load(seen, rules.offer_at, rules.ranks), int(seen[rules.in_tie_at] != 0)
    if in_tie:  # It is played as a trick that has yet to open, with two equal cards.
        put_rank(mine, 0, _tied_rank(rules, seen))
        put(theirs, 0, get(mine, 0))
    held = in_tie + _read_deck(rules, full, 0, mine[in_tie:])
    size = in_tie + _read_deck(rules, full, 1, theirs[in_tie:])
    # A wrapper may have changed the numbers, and nothing checks a kernel's bounds.
    pick = 1 if in_tie else held - min(max(int(add_up(offer) * rules.suits + 0.5), 0), held)
    offer, end = as_chances(offer), max(held, pick + SLOTS)
    last = end + (tricks.ROUNDS - 1) * (rules.face_down_cards + 1)
    # Pairs that the opponent wins beyond these would be played after the last slot.
    most, usual = fewest_pairs(size, last), usual_card(rules, seen, 1)
    # The seat will order the cards that it has yet to win, so they tend to be those that it likes.
    wins = beating(rules, usual)
    liked = wins if rules.wants_cards else filled(1, rules.ranks) - wins - usual
    own_usual = as_chances(usual_card(rules, seen, 0) * (liked + filled(0.05, rules.ranks)))
    for slot in range(last + 1):
        if slot >= held:
            put(mine, slot, own_usual)
        put(lost, slot, usual * 1e-3)
        cards[tricks.PILED, slot, 0] = slot > size and (slot - size) % 2
        if in_tie < slot < size:
            cards[tricks.PILED, slot, 0] = full[rules.their_piles_at + slot - in_tie - 1]
        for pairs in range(most + 1):
            opens[slot, pairs] = slot + pairs == 0
    gain, weight, values = 0.0, 1.0, load(rules.values, 0, rules.ranks)
    for slot in range(end):
        put(theirs, slot, card_of_theirs(cards, size, slot))
        opening = 0.0
        for pairs in range(fewest_pairs(size, slot), most + 1):
            opening += opens[slot, pairs]
        opens[slot, -1] = opening
        if pick <= slot < pick + SLOTS:
            rows = prospects[(slot - pick) * _PER_SLOT :]
            _write_prospects(rules, offer, get(theirs, slot), opening, rows)
        taken = play_trick(rules, cards, opens, size, most, slot) * opening
        if slot < held:
            gain += weight * add_up((taken + get(theirs, slot) - get(mine, slot)) * values) / 2
            weight *= _DISCOUNT
    for slot in range(end, last + 1):
        put(theirs, slot, card_of_theirs(cards, size, slot))
    put(prospects, VALUE_GAINED, filled(0, 0))
    put(prospects, CARDS_GAINED, filled(0, 0))
    if not in_tie:
        _fill_in(rules, cards, size, pick, seen)
        try_each_rank(rules, cards, opens, pick, held, offer, prospects[VALUE_GAINED:])
    return gain


@inlined
def _read_deck(rules: CountingRules, full: Any, role: int, deck: Any) -> int:
    """Returns the number of its cards."""
    most = rules.ranks * rules.suits
    for depth in range(most):
        card = load(full, rules.cards_at + (role * most + depth) * rules.ranks, rules.ranks)
        if add_up(card) == 0:
            return depth
        put(deck, depth, card)
    return most


@inlined
def _tied_rank(rules: CountingRules, seen: Any) -> int:
    """A guess: the commonest rank in the pot."""
    tied = 0
    for rank in range(rules.ranks):
        if seen[rules.pot_at + rank] > seen[rules.pot_at + tied]:
            tied = rank
    return tied


@inlined
def _write_prospects(
    rules: CountingRules, offer: Lanes, met: Lanes, opening: float, rows: Any
) -> None:
    wins, ranks = beating(rules, met), rules.ranks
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
        met = get(cards[tricks.THEIRS], slot)
        before = rules.before_at + rules.before_width * (BEHIND + slot - pick)
        if slot >= pick:
            store(seen, rules.meets_at + (slot - pick) * rules.ranks, met, rules.ranks)
        elif seen[before + RANK]:
            seen[before + LINED_UP] = 1
            seen[before + MEETS_EQUAL] = add_up(get(cards[tricks.MINE], slot) * met)
