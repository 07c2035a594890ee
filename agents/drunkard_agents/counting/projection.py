"""The cards that the opponent has yet to win, in a game of two.

The `full_memory` view stops at the bottom of their deck. Both decks are played here in expectation,
trick by trick past the pick, and each pot that the opponent may take is put under their deck.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.counting.forecast import TERM_SCALE, usual_card
from drunkard_agents.counting.rules import LINED_UP, MEETS_EQUAL, RANK, CountingRules
from drunkard_env._engine.for_agents import WIDTH, Lanes, add_up, filled, inlined, lane, load, store
from drunkard_env.layout import AHEAD, BEHIND

SLOTS = 6
"""The pick's and those after it: as many as the pot of a tie fills."""
_PER_SLOT = 5
"""The chances of a rank to win and to tie there, those of the offer, and that it opens a trick."""
VALUE_GAINED, _CARDS_GAINED, PROSPECTS = range(SLOTS * _PER_SLOT, SLOTS * _PER_SLOT + 3)
"""The last two prospects are what a rank gains over the offer's mean, by value and by count."""
_ROUNDS, _UNLIKELY = 3, 0.02
"""A tie is followed for so many rounds, unless it is less likely than this."""
_ROOM = 80
"""For the largest deck, and the rounds of a tie after the last slot."""
_DISCOUNT = 0.98
"""Per slot. A pick comes about every other slot, and training discounts it by about 0.96."""


def new_projection() -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """Room for the last three arguments of `project`."""
    return (
        np.zeros((PROSPECTS, WIDTH), np.float32),
        np.zeros((3, _ROOM, WIDTH), np.float32),
        np.zeros((_ROOM, _ROOM), np.float32),
    )


@inlined
def project(
    rules: CountingRules, full: Any, seen: Any, prospects: Any, cards: Any, opens: Any
) -> float:
    """Fill the gaps in `seen`, a copy of the start of `full`, and write each rank's prospects.

    Returns the card value that the seat can expect to gain while its present cards are played.
    `opens[slot, pairs]` is the chance that a trick opens there, with so many pairs lost. The last
    column holds their sum.
    """
    mine, theirs, lost, in_tie = cards[0], cards[1], cards[2], int(seen[rules.in_tie_at] != 0)
    offer = load(seen, rules.offer_at, rules.ranks)
    if in_tie:  # It is played as a trick that has yet to open, with two equal cards.
        _put_rank(mine, 0, _tied_rank(rules, seen))
        _put(theirs, 0, _get(mine, 0))
    held = in_tie + _read_deck(rules, full, 0, mine[in_tie:])
    size = in_tie + _read_deck(rules, full, 1, theirs[in_tie:])
    # A wrapper may have changed the numbers, and nothing checks a kernel's bounds.
    pick = 1 if in_tie else held - min(max(int(add_up(offer) * rules.suits + 0.5), 0), held)
    offer, end = _as_chances(offer), max(held, pick + SLOTS)
    last = end + (_ROUNDS - 1) * (rules.face_down_cards + 1)
    # Pairs that the opponent wins beyond these would be played after the last slot.
    most, usual = _fewest_pairs(size, last), usual_card(rules, seen, 1) * 1e-3
    own_usual = usual_card(rules, seen, 0)
    for slot in range(last + 1):
        if slot >= held:
            _put(mine, slot, own_usual)
        _put(lost, slot, usual)
        for pairs in range(most + 1):
            opens[slot, pairs] = slot + pairs == 0
    gain, weight, values = 0.0, 1.0, load(rules.values, 0, rules.ranks)
    for slot in range(end):
        _put(theirs, slot, _their_card(cards, size, slot))
        opening = 0.0
        for pairs in range(_fewest_pairs(size, slot), most + 1):
            opening += opens[slot, pairs]
        opens[slot, -1] = opening
        if pick <= slot < pick + SLOTS:
            rows = prospects[(slot - pick) * _PER_SLOT :]
            _write_prospects(rules, offer, _get(theirs, slot), opening, rows)
        taken = _play_trick(rules, cards, opens, size, most, slot) * opening
        if slot < held:
            gain += weight * add_up((taken + _get(theirs, slot) - _get(mine, slot)) * values) / 2
            weight *= _DISCOUNT
    for slot in range(end, last + 1):
        _put(theirs, slot, _their_card(cards, size, slot))
    _put(prospects, VALUE_GAINED, filled(0, 0))
    _put(prospects, _CARDS_GAINED, filled(0, 0))
    if not in_tie:
        _fill_in(rules, cards, size, pick, seen)
        _try_each_rank(rules, cards, opens, pick, held, offer, prospects)
    return gain


@inlined
def _try_each_rank(
    rules: CountingRules, cards: Any, opens: Any, pick: int, held: int, offer: Lanes, prospects: Any
) -> None:
    """Play the tricks around the pick again, with each rank in its slot and the rest mixed."""
    mine, round_size = cards[0], rules.face_down_cards + 1
    values, stop = load(rules.values, 0, rules.ranks), min(held + round_size, pick + SLOTS)
    for rank in range(rules.ranks):
        if lane(offer, rank) == 0:
            continue
        _put_rank(mine, pick, rank)
        rest = _as_chances(offer * (held - pick) - _get(mine, pick))
        for slot in range(pick + 1, held):
            _put(mine, slot, rest)
        for slot in range(pick + 1, stop):
            opens[slot, 0] = 0
        gained = filled(0, 0)
        for slot in range(max(pick - round_size, 0), stop):
            if slot <= pick:
                opens[slot, 0] = opens[slot, -1]
            taken = _play_trick(rules, cards, opens, _ROOM, 0, slot) * opens[slot, 0]
            gained += taken + _get(cards[1], slot) - _get(mine, slot)
        prospects[VALUE_GAINED, rank] = add_up(gained * values) / 2
        prospects[_CARDS_GAINED, rank] = add_up(gained) / 2
    scale = TERM_SCALE if rules.wants_cards else -TERM_SCALE
    for row in (VALUE_GAINED, _CARDS_GAINED):
        gains = _get(prospects, row)
        _put(prospects, row, (gains - filled(add_up(gains * offer), rules.ranks)) * scale)


@inlined
def _read_deck(rules: CountingRules, full: Any, role: int, deck: Any) -> int:
    """Returns the number of its cards."""
    most = rules.ranks * rules.suits
    for depth in range(most):
        card = load(full, rules.cards_at + (role * most + depth) * rules.ranks, rules.ranks)
        if add_up(card) == 0:
            return depth
        _put(deck, depth, card)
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
def _play_trick(
    rules: CountingRules, cards: Any, opens: Any, size: int, most: int, start: int
) -> Lanes:
    """The cards that the seat expects to take, less those that the opponent does.

    Each slot is taken to be independent of the others, and a lost pot to be shuffled.
    """
    mine, lost, round_size = cards[0], cards[2], rules.face_down_cards + 1
    my_card, their_card = _get(mine, start), _get(cards[1], start)
    chance, pot, taken, end = 1.0, filled(0, 0), filled(0, 0), start
    for tie_round in range(1, _ROUNDS + 1):
        their_wins = their_card * _beating(rules, my_card)
        my_losses = my_card * (filled(1, rules.ranks) - _beating(rules, their_card) - their_card)
        loses, ties, slots = add_up(their_wins), add_up(my_card * their_card), end - start + 1
        pot_lost = pot * loses + their_wins + my_losses
        pot_settled = pot * (1 - ties) + my_card + their_card - my_card * their_card * 2
        taken += (pot_settled - pot_lost * 2) * chance
        card_lost = pot_lost * (chance / (2 * slots))
        goes_on = tie_round < _ROUNDS and chance * ties > _UNLIKELY
        for pairs in range(_fewest_pairs(size, end), most + 1):
            reached = opens[start, pairs]
            if reached > 1e-4:
                opens[end + 1, pairs] += reached * chance * (1 - loses - ties * goes_on)
                opens[end + 1, min(pairs + slots, most)] += reached * chance * loses
                for pair in range(pairs, min(pairs + slots, most)):
                    _put(lost, pair, _get(lost, pair) + card_lost * reached)
        if not goes_on:
            break
        chance *= ties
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
    return taken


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
def _put_rank(rows: Any, row: int, rank: int) -> None:
    _put(rows, row, filled(0, 0))
    rows[row, rank] = 1


@inlined
def _put(rows: Any, row: int, lanes: Lanes) -> None:
    store(rows[row], 0, lanes, WIDTH)
