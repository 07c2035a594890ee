"""One trick of a game of two, played in expectation. A card is a chance for each rank.

Two arrays hold the game. `cards[deck, slot]` has the cards, top first. `opens[slot, pairs]` is the
chance that a trick opens in that slot, after the opponent has won so many pairs of cards.
"""

from typing import Any

from drunkard_env._engine.counting.rules import CountingRules
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.lanes import WIDTH, Lanes, add_up, clip, filled, lane, load, store

MINE, THEIRS, LOST, PILED = DECKS = range(4)
"""The seat's deck, the opponent's, and a card of each pair that the opponent may win.

`cards[PILED, slot, 0]` is 1 if the opponent's card there shares a pile with the card before it.
"""
ROUNDS, _UNLIKELY = 3, 0.02
"""A tie is followed for so many rounds, unless it is less likely than this."""
ROOM = 80
"""For the largest deck, and the rounds of a tie after the last slot."""
_SURE = 0.99
"""Below 1, so that a certain tie leaves no empty card."""


@inlined
def play_trick(
    rules: CountingRules, cards: Any, opens: Any, size: int, most: int, start: int
) -> Lanes:
    """The cards that the seat expects to take, less those that the opponent does.

    Slots are taken to be independent but for `_after_tie`, and a lost pot to be shuffled.
    """
    mine, lost, round_size = cards[MINE], cards[LOST], rules.face_down_cards + 1
    my_card, their_card = get(mine, start), get(cards[THEIRS], start)
    if cards[PILED, start, 0]:  # A trick opens here, so the card before did not tie.
        tied = add_up(get(mine, start - 1) * their_card) * _SURE
        their_card = as_chances(clip(their_card - _after_tie(cards, start, their_card) * tied, 1))
    chance, pot, taken, end = 1.0, filled(0, 0), filled(0, 0), start
    for tie_round in range(1, ROUNDS + 1):
        their_wins = their_card * beating(rules, my_card)
        my_losses = my_card * (filled(1, rules.ranks) - beating(rules, their_card) - their_card)
        loses, ties, slots = add_up(their_wins), add_up(my_card * their_card), end - start + 1
        pot_lost = pot * loses + their_wins + my_losses
        pot_settled = pot * (1 - ties) + my_card + their_card - my_card * their_card * 2
        taken += (pot_settled - pot_lost * 2) * chance
        card_lost = pot_lost * (chance / (2 * slots))
        goes_on = tie_round < ROUNDS and chance * ties > _UNLIKELY
        for pairs in range(fewest_pairs(size, end), most + 1):
            reached = opens[start, pairs]
            if reached > 1e-4:
                opens[end + 1, pairs] += reached * chance * (1 - loses - ties * goes_on)
                opens[end + 1, min(pairs + slots, most)] += reached * chance * loses
                for pair in range(pairs, min(pairs + slots, most)):
                    put(lost, pair, get(lost, pair) + card_lost * reached)
        if not goes_on:
            break
        chance *= ties
        pot += my_card * their_card * (2 / ties)
        lifted, end = filled(0, 0), end + round_size
        for slot in range(end - round_size + 1, end + 1):
            their_card = card_of_theirs(cards, size, slot)
            if slot == end - round_size + 1 and cards[PILED, slot, 0]:
                their_card = _after_tie(cards, slot, their_card)
            lifted += their_card
            pot += get(mine, slot)
        my_card = get(mine, end)
        if rules.tie_choice:
            their_card = as_chances(lifted)
            wanted = beating(rules, their_card) * (1 if rules.wants_cards else -1)
            for slot in range(end - round_size + 1, end):
                if add_up((get(mine, slot) - my_card) * wanted) > 0:
                    my_card = get(mine, slot)
        pot += lifted - my_card - their_card
    return taken


@inlined
def _after_tie(cards: Any, slot: int, card: Lanes) -> Lanes:
    """Most piles are pairs. If the first card of one has tied, the second is the other."""
    tied = get(cards[MINE], slot - 1) * card
    return as_chances(card - clip(card, 0.5) * tied * (1 / (add_up(tied) + 1e-6)))


@inlined
def card_of_theirs(cards: Any, size: int, slot: int) -> Lanes:
    if slot < size:
        return get(cards[THEIRS], slot)
    return as_chances(get(cards[LOST], (slot - size) // 2))


@inlined
def fewest_pairs(size: int, slot: int) -> int:
    """What the opponent must have won to have a card for this slot."""
    return max((slot - size) // 2 + 1, 0)


@inlined
def beating(rules: CountingRules, card: Lanes) -> Lanes:
    """The chance of each rank to beat this card."""
    chances = filled(0, 0)
    for rank in range(rules.ranks):
        chances += load(rules.beats[rank], 0, rules.ranks) * lane(card, rank)
    return chances


@inlined
def as_chances(weights: Lanes) -> Lanes:
    chances: Lanes = weights * (1 / add_up(weights))
    return chances


@inlined
def get(rows: Any, row: int) -> Lanes:
    return load(rows[row], 0, WIDTH)


@inlined
def put_rank(rows: Any, row: int, rank: int) -> None:
    put(rows, row, filled(0, 0))
    rows[row, rank] = 1


@inlined
def put(rows: Any, row: int, lanes: Lanes) -> None:
    store(rows[row], 0, lanes, WIDTH)
