"""The cards that the opponent has yet to win, in a game of two.

The `full_memory` view stops at the bottom of their deck. Both decks are played here in expectation,
trick by trick past the pick, and each pot that the opponent may take is put under their deck.
`tricks.py` explains slots and pairs.
"""

from typing import NamedTuple

import numpy as np

from drunkard_env._engine.counting import tricks
from drunkard_env._engine.counting.duels import usual_card
from drunkard_env._engine.counting.orders import SLOTS, try_each_rank
from drunkard_env._engine.counting.rules import CountingRules
from drunkard_env._engine.counting.tricks import (
    Table,
    as_chances,
    beating,
    card_of_theirs,
    fewest_pairs,
    get,
    play_trick,
    put,
    put_rank,
    table_in,
)
from drunkard_env._engine.machine.jit import inlined, part_of_caller
from drunkard_env._engine.machine.lanes import WIDTH, Lanes, add_up, filled, load, store, zeros
from drunkard_env._engine.machine.types import Floats
from drunkard_env.layout import AHEAD, BEHIND, LINED_UP, MEETS_EQUAL, RANK

# A *prospect* is a row with a number for each rank. First come those of `_write_prospects` for
# each slot from the pick's on, and then the two of `try_each_rank`.
_PER_SLOT = 5
VALUE_GAINED = SLOTS * _PER_SLOT
CARDS_GAINED = VALUE_GAINED + 1
PROSPECTS = CARDS_GAINED + 1

_SEAT, _OPPONENT = range(2)
_DISCOUNT = 0.98
"""Per slot. A pick comes about every other slot, and training discounts it by about 0.96."""


class _Slots(NamedTuple):
    """The slots that matter to one projection."""

    first_card: int
    """Where the decks' top cards lie. In a tie that is 1, after the two cards that tied."""
    pick: int
    held: int
    """The seat's present cards end before this one."""
    end: int
    """Tricks that open before this one are played."""
    last: int
    """The last that their ties can reach."""


def new_projection() -> tuple[Floats, Floats, Floats]:
    """Room for the last three arguments of `project`."""
    prospects = np.zeros((PROSPECTS, WIDTH), np.float32)
    cards = np.zeros((len(tricks.LAYERS), tricks.ROOM, WIDTH), np.float32)
    opens = np.zeros((tricks.ROOM, tricks.ROOM), np.float32)
    return prospects, cards, opens


@inlined
def project(
    rules: CountingRules,
    full: Floats,
    seen: Floats,
    prospects: Floats,
    cards: Floats,
    opens: Floats,
) -> float:
    """Play both decks on in expectation, and write each rank's prospects.

    Args:
        rules: Those of a game of two.
        full: An observation in the view `full_memory`.
        seen: A copy of its start, which is the view `memory`. Where that lacks a card that the
            opponent has yet to win, it is filled in.
        prospects: Gets the prospects.
        cards: Room to work in.
        opens: More room to work in.

    Returns:
        The card value that the seat can expect to gain while its present cards are played.
    """
    in_tie = seen[rules.in_tie_at] != 0
    table, slots = _lay_out_decks(rules, full, seen, in_tie, cards, opens)
    _start_unknown_cards(rules, seen, table, slots)
    _start_piles_and_tricks(rules, full, table, slots)
    offer = as_chances(load(seen, rules.offer_at, rules.ranks))
    gain = _play_tricks(rules, table, slots, offer, prospects)

    put(prospects, VALUE_GAINED, zeros())
    put(prospects, CARDS_GAINED, zeros())
    if not in_tie:
        _fill_in(rules, table, slots.pick, seen)
        # From here on the opponent's cards stay as they were projected, in every slot.
        settled = table_in(cards, opens, tricks.ROOM, 0)
        try_each_rank(rules, settled, slots.pick, slots.held, offer, prospects[VALUE_GAINED:])
    return gain


@part_of_caller
def _lay_out_decks(
    rules: CountingRules, full: Floats, seen: Floats, in_tie: bool, cards: Floats, opens: Floats
) -> tuple[Table, _Slots]:
    """Put the cards that both players have now on a table."""
    mine = cards[tricks.MINE]
    theirs = cards[tricks.THEIRS]
    first_card = 0
    if in_tie:  # It is played as a trick that has yet to open, with two equal cards.
        put_rank(mine, 0, _tied_rank(rules, seen))
        put(theirs, 0, get(mine, 0))
        first_card = 1
    held = first_card + _read_deck(rules, full, _SEAT, mine[first_card:])
    their_size = first_card + _read_deck(rules, full, _OPPONENT, theirs[first_card:])

    if in_tie:
        pick = first_card
    else:
        on_offer = int(add_up(load(seen, rules.offer_at, rules.ranks)) * rules.suits + 0.5)
        # A wrapper may have changed the numbers, and nothing checks a kernel's bounds.
        pick = held - min(max(on_offer, 0), held)
    end = max(held, pick + SLOTS)
    last = end + (tricks.ROUNDS - 1) * (rules.face_down_cards + 1)
    # Pairs that the opponent wins beyond these would be played after the last slot.
    most_pairs = fewest_pairs(their_size, last)
    return table_in(cards, opens, their_size, most_pairs), _Slots(first_card, pick, held, end, last)


@part_of_caller
def _start_unknown_cards(rules: CountingRules, seen: Floats, table: Table, slots: _Slots) -> None:
    """Guess at the cards that each player has yet to win."""
    their_usual = usual_card(rules, seen, _OPPONENT)
    # The seat will order the cards that it wins, so they tend to be those that it likes.
    liked = beating(rules, their_usual)
    if not rules.wants_cards:
        liked = filled(1, rules.ranks) - liked - their_usual
    my_usual = as_chances(usual_card(rules, seen, _SEAT) * (liked + filled(0.05, rules.ranks)))
    for slot in range(slots.held, slots.last + 1):
        put(table.mine, slot, my_usual)
    for pair in range(slots.last + 1):
        put(table.lost, pair, their_usual * 1e-3)  # So light, it counts only if no trick adds more.


@part_of_caller
def _start_piles_and_tricks(
    rules: CountingRules, full: Floats, table: Table, slots: _Slots
) -> None:
    """Mark the opponent's piles, and have the first trick open in the first slot."""
    for slot in range(slots.last + 1):
        if slots.first_card < slot < table.their_size:
            depth_before = slot - slots.first_card - 1
            table.same_pile[slot] = full[rules.their_piles_at + depth_before]
        else:  # Each pair that they win is a pile.
            table.same_pile[slot] = slot > table.their_size and (slot - table.their_size) % 2 == 1
        for pairs in range(table.most_pairs + 1):
            table.opens_after[slot, pairs] = 0
    table.opens_after[0, 0] = 1


@part_of_caller
def _play_tricks(
    rules: CountingRules, table: Table, slots: _Slots, offer: Lanes, prospects: Floats
) -> float:
    """Play a trick in every slot, weighed by the chance that one opens there. Returns the gain."""
    values = load(rules.values, 0, rules.ranks)
    gain = 0.0
    weight = 1.0
    for slot in range(slots.end):
        their_card = card_of_theirs(table, slot)
        put(table.theirs, slot, their_card)
        opens = 0.0
        for pairs in range(fewest_pairs(table.their_size, slot), table.most_pairs + 1):
            opens += table.opens_after[slot, pairs]
        table.opens[slot] = opens

        if slots.pick <= slot < slots.pick + SLOTS:
            first_row = (slot - slots.pick) * _PER_SLOT
            _write_prospects(rules, offer, their_card, opens, prospects[first_row:])
        taken = play_trick(rules, table, slot) * opens
        if slot < slots.held:
            lead_gained = taken + their_card - get(table.mine, slot)
            gain += weight * add_up(lead_gained * values) / 2
            weight *= _DISCOUNT
    for slot in range(slots.end, slots.last + 1):
        put(table.theirs, slot, card_of_theirs(table, slot))
    return gain


@inlined
def _read_deck(rules: CountingRules, full: Floats, role: int, deck: Floats) -> int:
    """Copy a role's cards from the view to `deck`. Returns their number."""
    most = rules.ranks * rules.suits
    for depth in range(most):
        card = load(full, rules.cards_at + (role * most + depth) * rules.ranks, rules.ranks)
        if add_up(card) == 0:
            return depth
        put(deck, depth, card)
    return most


@inlined
def _tied_rank(rules: CountingRules, seen: Floats) -> int:
    """A guess: the commonest rank in the pot."""
    tied = 0
    for rank in range(rules.ranks):
        if seen[rules.pot_at + rank] > seen[rules.pot_at + tied]:
            tied = rank
    return tied


@inlined
def _write_prospects(
    rules: CountingRules, offer: Lanes, met: Lanes, opens: float, rows: Floats
) -> None:
    """Write the prospects of a slot that holds the opponent's card `met`."""
    ranks = rules.ranks
    wins = beating(rules, met)
    slot_prospects = (
        wins,  # each rank's chance to win there
        met,  # and to tie
        filled(add_up(offer * wins), ranks),  # the same two for a random card of the offer
        filled(add_up(offer * met), ranks),
        filled(opens, ranks),  # the chance that a trick opens there
    )
    for row, lanes in enumerate(slot_prospects):
        store(rows[row], 0, lanes, ranks)


@inlined
def _fill_in(rules: CountingRules, table: Table, pick: int, seen: Floats) -> None:
    """Write `meets` and `before` where they lie past the bottom of the opponent's deck."""
    for slot in range(max(pick - BEHIND, table.their_size), pick + AHEAD):
        met = get(table.theirs, slot)
        before = rules.before_at + rules.before_width * (BEHIND + slot - pick)
        if slot >= pick:
            store(seen, rules.meets_at + (slot - pick) * rules.ranks, met, rules.ranks)
        elif seen[before + RANK]:
            seen[before + LINED_UP] = 1
            seen[before + MEETS_EQUAL] = add_up(get(table.mine, slot) * met)
