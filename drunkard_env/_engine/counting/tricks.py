"""One trick of a game of two, played in expectation. A card is a chance for each rank.

A *slot* is a depth in both decks: the two cards in a slot meet. Below the opponent's present deck
come the cards that they have yet to win. Those are counted in *pairs*, as tricks are won.
"""

from typing import NamedTuple

from drunkard_env._engine.counting.rules import CountingRules, sign_of_gain
from drunkard_env._engine.machine.jit import inlined, part_of_caller
from drunkard_env._engine.machine.lanes import (
    WIDTH,
    Lanes,
    add_up,
    clip,
    filled,
    lane,
    load,
    store,
    zeros,
)
from drunkard_env._engine.machine.types import Floats

MINE, THEIRS, LOST, SAME_PILE = LAYERS = range(4)
"""The layers of the array `cards`, which holds the first four fields of a `Table`."""
ROUNDS = 3
"""A tie is followed for so many rounds, unless it is less likely than `_UNLIKELY_TIE`."""
ROOM = 80
"""Slots for the largest deck, and for the rounds of a tie after its last card."""
_UNLIKELY_TIE = 0.02
_NEGLIGIBLE = 1e-4
_SURE = 0.99
"""Below 1, so that a certain tie leaves no empty card."""


class Table(NamedTuple):
    """The game that is played in expectation. Cards are rows of lanes, for `get` and `put`."""

    mine: Floats
    """The seat's card in each slot."""
    theirs: Floats
    """The opponent's."""
    lost: Floats
    """For each pair that the opponent may win, a weight for each rank to be in it."""
    same_pile: Floats
    """For each slot, 1 if the opponent's card shares a pile with the card before it."""
    opens_after: Floats
    """`[slot, pairs]`: the chance that a trick opens there, with so many pairs won by then."""
    opens: Floats
    """For each slot, the sum of those chances."""
    their_size: int
    """The number of cards in the opponent's present deck."""
    most_pairs: int
    """More pairs than these are counted as so many."""


class _Ending(NamedTuple):
    """One round of a trick, and how the trick may end with it."""

    slot: int
    """That of the cards which are compared."""
    chance: float
    """That the trick gets so far."""
    wins: float
    """If it does, the chance that the seat takes the pot here."""
    loses: float
    card_lost: Lanes
    """What that adds to the weights of each pair that the opponent wins."""


@inlined
def table_in(cards: Floats, opens: Floats, their_size: int, most_pairs: int) -> Table:
    """A table whose fields lie in these two arrays, since compiled code here never allocates."""
    return Table(
        mine=cards[MINE],
        theirs=cards[THEIRS],
        lost=cards[LOST],
        same_pile=cards[SAME_PILE, :, 0],
        opens_after=opens,
        opens=opens[:, -1],
        their_size=their_size,
        most_pairs=most_pairs,
    )


@inlined
def play_trick(rules: CountingRules, table: Table, start: int) -> Lanes:
    """The cards that the seat expects to take in a trick, less those that the opponent does.

    It notes on the table where the next trick may open, and what the opponent may have won.
    Slots are taken to be independent but for `_after_tie`, and a lost pot to be shuffled.
    """
    my_card = get(table.mine, start)
    their_card = _their_opening_card(table, start)
    slot = start
    chance = 1.0  # that the trick gets as far as this slot
    pot = zeros()  # the cards of its earlier rounds
    taken = zeros()
    for tie_round in range(1, ROUNDS + 1):
        their_winners = their_card * beating(rules, my_card)
        my_losers = my_card * (filled(1, rules.ranks) - beating(rules, their_card) - their_card)
        equals = my_card * their_card
        loses = add_up(their_winners)
        ties = add_up(equals)
        pot_lost = pot * loses + their_winners + my_losers
        pot_settled = pot * (1 - ties) + my_card + their_card - equals * 2
        taken += (pot_settled - pot_lost * 2) * chance

        follows_tie = tie_round < ROUNDS and chance * ties > _UNLIKELY_TIE
        wins = 1 - loses - ties * follows_tie
        card_lost = pot_lost * (chance / (2 * (slot - start + 1)))
        _note_ending(table, start, _Ending(slot, chance, wins, loses, card_lost))
        if not follows_tie:
            break

        chance *= ties
        pot += equals * (2 / ties)
        my_card, their_card, pot = _lay_round(rules, table, slot + 1, pot)
        slot += rules.face_down_cards + 1
    return taken


@part_of_caller
def _their_opening_card(table: Table, slot: int) -> Lanes:
    """A trick opens here, so the card before did not tie. That tells of the rest of its pile."""
    card = get(table.theirs, slot)
    if not table.same_pile[slot]:
        return card
    tied = add_up(get(table.mine, slot - 1) * card) * _SURE
    return as_chances(clip(card - _after_tie(table, slot, card) * tied, 1))


@part_of_caller
def _note_ending(table: Table, start: int, ending: _Ending) -> None:
    """Pass on the chance that a trick opens at `start` to the slot after this ending."""
    pairs_in_pot = ending.slot - start + 1
    next_slot = ending.slot + 1
    for pairs in range(fewest_pairs(table.their_size, ending.slot), table.most_pairs + 1):
        reached = table.opens_after[start, pairs]
        if reached > _NEGLIGIBLE:
            pairs_if_lost = min(pairs + pairs_in_pot, table.most_pairs)
            table.opens_after[next_slot, pairs] += reached * ending.chance * ending.wins
            table.opens_after[next_slot, pairs_if_lost] += reached * ending.chance * ending.loses
            for pair in range(pairs, pairs_if_lost):
                put(table.lost, pair, get(table.lost, pair) + ending.card_lost * reached)


@part_of_caller
def _lay_round(
    rules: CountingRules, table: Table, first: int, pot: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Lay a round of a tie from the slot `first` on.

    Returns the seat's face-up card, the opponent's, and the pot with the face-down cards added.
    """
    last = first + rules.face_down_cards
    their_card = zeros()
    their_lifted = zeros()
    for slot in range(first, last + 1):
        their_card = card_of_theirs(table, slot)
        if slot == first and table.same_pile[slot]:
            their_card = _after_tie(table, slot, their_card)
        their_lifted += their_card
        pot += get(table.mine, slot)

    my_card = get(table.mine, last)
    if rules.tie_choice:  # The opponent turns up any of their cards, and the seat its best.
        their_card = as_chances(their_lifted)
        wanted = beating(rules, their_card) * sign_of_gain(rules)
        for slot in range(first, last):
            if add_up((get(table.mine, slot) - my_card) * wanted) > 0:
                my_card = get(table.mine, slot)
    pot += their_lifted - my_card - their_card
    return my_card, their_card, pot


@inlined
def _after_tie(table: Table, slot: int, card: Lanes) -> Lanes:
    """Most piles are pairs. If the first card of one has tied, the second is the other."""
    tied = get(table.mine, slot - 1) * card
    return as_chances(card - clip(card, 0.5) * tied * (1 / (add_up(tied) + 1e-6)))


@inlined
def card_of_theirs(table: Table, slot: int) -> Lanes:
    """The opponent's card in a slot: one that they have, or one of a pair that they may win."""
    if slot < table.their_size:
        return get(table.theirs, slot)
    pair = (slot - table.their_size) // 2
    return as_chances(get(table.lost, pair))


@inlined
def fewest_pairs(their_size: int, slot: int) -> int:
    """What the opponent must have won to have a card for this slot."""
    return max((slot - their_size) // 2 + 1, 0)


@inlined
def beating(rules: CountingRules, card: Lanes) -> Lanes:
    """The chance of each rank to beat this card."""
    chances = zeros()
    for rank in range(rules.ranks):
        chances += load(rules.beats[rank], 0, rules.ranks) * lane(card, rank)
    return chances


@inlined
def as_chances(weights: Lanes) -> Lanes:
    """The weights, scaled to sum to 1."""
    return weights * (1 / add_up(weights))


@inlined
def get(rows: Floats, row: int) -> Lanes:
    """Read a whole row of lanes."""
    return load(rows[row], 0, WIDTH)


@inlined
def put(rows: Floats, row: int, lanes: Lanes) -> None:
    """Write a whole row of lanes."""
    store(rows[row], 0, lanes, WIDTH)


@inlined
def put_rank(rows: Floats, row: int, rank: int) -> None:
    """Write a card that is sure to have this rank."""
    put(rows, row, zeros())
    rows[row, rank] = 1
