"""What a card counter expects of each pick, from the memory view `seen` alone.

The forecast is a few *terms* for each rank, such as the card value that the pick will capture.
All ranks are worked out at once, as lanes. `counter` weighs the terms and takes the best rank.

A *slot* is a place in the seat's deck, and the pick goes to the slot `BEHIND`. The *pile* is the
cards that are being ordered. A card's *edge* is how much likelier it is to win than is fair, and a
*stake* is the card value in a pot. A rank's *height* runs from 0 for the lowest to 1.
"""

from typing import NamedTuple

import numpy as np

from drunkard_env._engine.counting.duels import Duel, duel_at, for_all, meets_the_same, usual_card
from drunkard_env._engine.counting.rules import CountingRules, rank_in, sign_of_gain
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
from drunkard_env.layout import AHEAD, BEHIND, LINED_UP, MEETS_EQUAL, RANK

TERMS = (
    "tie: chance to win",
    "tie: chance to tie again",
    "tie: height",
    "tie: value",
    "order: value captured by opening cards",
    "order: edge in ties",
    "order: edge in ties, by their stake",
    "order: stake of ties",
    "order: chance of ties",
    "order: chance of ties that end one card after the pile",
    "order: chance of ties that end later",
    "order: stake of ties that end after the pile",
    "order: height",
    "order: value",
    "order: height, where the card to meet is yet to be won",
    "order: height, in a long pile",
    "order: chance to tie at once",
    "order: height, by that of the card before",
    "order: height, by that of the card two before",
)
TERM_SCALE = 4.0
"""Brings the terms' differences to about the size of a network's other inputs."""
_FIRST_ORDER_TERM = 4

# The array `slots` has these rows of lanes for each slot. A lane is for one rank of the pick.
_TIES = 0  # the chance that the slot's card meets its equal
_EDGE = 1
_STAKE = 2  # the value of all cards that are laid with it
_TIE_STAKE = 3  # the value of the card and its equal
_STARTS_TIE = 4  # the chance that it opens a trick, and ties
_ROWS_PER_SLOT = 5
_LONGEST_ROUND = 4
_SLOTS = BEHIND + AHEAD + _LONGEST_ROUND


class _TieTerms(NamedTuple):
    """Sums over the ties that the pile may take part in, each weighed by its chance."""

    edge: Lanes
    edge_by_stake: Lanes
    stake: Lanes
    chance: Lanes
    ends_one_after_pile: Lanes
    ends_later: Lanes
    stake_after_pile: Lanes


def new_scratch() -> tuple[Floats, Floats]:
    """Room for the last two arguments of `forecast`."""
    terms = np.zeros((len(TERMS), WIDTH), np.float32)
    slots = np.zeros((_SLOTS, _ROWS_PER_SLOT, WIDTH), np.float32)
    return terms, slots


@inlined
def forecast(rules: CountingRules, seen: Floats, terms: Floats, slots: Floats) -> tuple[int, int]:
    """Fill in `terms[term, rank]` for the pending decision. `slots` is room to work in.

    Returns the start and the stop of the terms that this kind of decision has.
    """
    if seen[rules.in_tie_at]:
        _forecast_tie(rules, seen, terms)
        return 0, _FIRST_ORDER_TERM
    _forecast_order(rules, seen, terms, slots)
    return _FIRST_ORDER_TERM, len(terms)


@part_of_caller
def _forecast_tie(rules: CountingRules, seen: Floats, terms: Floats) -> None:
    duel = duel_at(rules, seen, 0)
    heights = load(rules.heights, 0, rules.ranks)
    values = load(rules.values, 0, rules.ranks)
    for term, lanes in enumerate((duel.wins, duel.ties, heights, values)):
        store(terms[term], 0, lanes, rules.ranks)


@inlined
def _forecast_order(rules: CountingRules, seen: Floats, terms: Floats, slots: Floats) -> None:
    """Play through the slots with the pick in its own, and the rest of the pile mixed after it."""
    ranks = rules.ranks
    offer = load(seen, rules.offer_at, ranks) * rules.suits
    pile_size = int(add_up(offer) + 0.5)
    _fill_slots_before(rules, seen, slots)
    captured = _fill_slots_ahead(rules, seen, slots, offer, pile_size)
    ties = _sum_up_ties(rules, slots, pile_size)

    heights = load(rules.heights, 0, ranks)
    values = load(rules.values, 0, ranks)
    meets_card_yet_to_be_won = add_up(load(seen, rules.meets_at, ranks)) < 0.5
    order_terms = (  # as in TERMS
        captured,
        ties.edge,
        ties.edge_by_stake,
        ties.stake,
        ties.chance,
        ties.ends_one_after_pile,
        ties.ends_later,
        ties.stake_after_pile,
        heights,
        values,
        heights * int(meets_card_yet_to_be_won),
        heights * int(pile_size > 2),
        _get(slots, BEHIND, _STARTS_TIE),
        heights * _get(slots, BEHIND - 1, _EDGE),
        heights * _get(slots, BEHIND - 2, _EDGE),
    )
    for term, lanes in enumerate(order_terms):
        store(terms[_FIRST_ORDER_TERM + term], 0, lanes, ranks)


@inlined
def _fill_slots_before(rules: CountingRules, seen: Floats, slots: Floats) -> None:
    """The cards before the pick are in place, so they are the same for every rank of the pick."""
    for slot in range(BEHIND):
        at = rules.before_at + rules.before_width * slot
        rank = rank_in(seen[at + RANK], rules.ranks)
        ties = seen[at + MEETS_EQUAL]
        edge = 0.0  # An unknown card counts as an average one.
        value = 1.0
        if 0 <= rank < rules.ranks:
            edge = rules.heights[rank] - 0.5
            value = rules.values[rank]
            if not seen[at + LINED_UP]:
                ties = lane(usual_card(rules, seen, 1), rank)
        opens = _chance_to_open(slots, slot, rules.face_down_cards + 1)
        _put(slots, slot, _STARTS_TIE, opens * ties)
        _put(slots, slot, _EDGE, for_all(edge))
        _put(slots, slot, _STAKE, for_all(value + rules.players - 1))
        _put(slots, slot, _TIE_STAKE, for_all(value * 2))


@part_of_caller
def _fill_slots_ahead(
    rules: CountingRules, seen: Floats, slots: Floats, offer: Lanes, pile_size: int
) -> Lanes:
    """Fill the slots from the pick's on. Returns the value captured by cards that open tricks."""
    round_size = rules.face_down_cards + 1
    followed = min(pile_size, AHEAD)
    captured = zeros()
    duel = duel_at(rules, seen, 0)
    for ahead in range(followed + round_size):
        slot = BEHIND + ahead
        if ahead and not meets_the_same(rules, seen, ahead):
            duel = duel_at(rules, seen, ahead)
        captures = _fill_slot(rules, duel, slots, offer, pile_size, ahead)
        if ahead < followed:
            opens = _chance_to_open(slots, slot, round_size)
            captured += opens * captures
            _put(slots, slot, _STARTS_TIE, opens * _get(slots, slot, _TIES))
    return captured


@inlined
def _fill_slot(
    rules: CountingRules, duel: Duel, slots: Floats, offer: Lanes, pile_size: int, ahead: int
) -> Lanes:
    """Note what a slot holds after each pick. Returns what it captures if it opens a trick."""
    values = load(rules.values, 0, rules.ranks)
    fair = 1 / rules.players
    stake = values + for_all(duel.met_value)
    captures = duel.wins * values + duel.spoils - (stake - duel.ties * values * 2) * fair
    edge = duel.wins + duel.ties * 0.5 - for_all(fair)

    slot = BEHIND + ahead
    _put(slots, slot, _TIES, _in_slot(rules, duel.ties, offer, pile_size, ahead))
    _put(slots, slot, _EDGE, _in_slot(rules, edge, offer, pile_size, ahead))
    _put(slots, slot, _STAKE, _in_slot(rules, stake, offer, pile_size, ahead))
    _put(slots, slot, _TIE_STAKE, _in_slot(rules, values * 2, offer, pile_size, ahead))
    # The last slot that is followed counts for all the later ones of the pile too.
    weight = pile_size - ahead if ahead == AHEAD - 1 else 1
    return _in_slot(rules, captures, offer, pile_size, ahead) * weight


@inlined
def _in_slot(
    rules: CountingRules, by_rank: Lanes, offer: Lanes, pile_size: int, ahead: int
) -> Lanes:
    """After each pick, the mean of `by_rank` over the ranks that the slot may hold."""
    if ahead == 0:  # the pick itself
        return by_rank
    if ahead < pile_size:  # any other card of the pile
        return (for_all(add_up(offer * by_rank)) - by_rank) * (1 / (pile_size - 1))
    return for_all(add_up(by_rank * filled(1, rules.ranks)) / rules.ranks)  # any card at all


@part_of_caller
def _sum_up_ties(rules: CountingRules, slots: Floats, pile_size: int) -> _TieTerms:
    round_size = rules.face_down_cards + 1
    last_of_pile = BEHIND + pile_size - 1
    edges = edges_by_stake = stakes = chances = zeros()
    one_after = later = stakes_after = zeros()
    for start in range(BEHIND - round_size, BEHIND + min(pile_size, AHEAD)):
        chance = _get(slots, start, _STARTS_TIE)
        edge, stake = _round_after(rules, slots, start)
        edges += chance * edge
        edges_by_stake += chance * edge * stake
        stakes += chance * stake
        chances += chance
        cards_after_pile = start + round_size - last_of_pile
        one_after += chance * int(cards_after_pile == 1)
        later += chance * int(cards_after_pile > 1)
        stakes_after += chance * stake * int(cards_after_pile > 0)
    return _TieTerms(edges, edges_by_stake, stakes, chances, one_after, later, stakes_after)


@inlined
def _chance_to_open(slots: Floats, slot: int, round_size: int) -> Lanes:
    """The chance that the slot's card opens a trick, since no earlier tie takes it."""
    chance = for_all(1)
    for start in range(max(slot - round_size, 0), slot):
        chance -= _get(slots, start, _STARTS_TIE)
    return chance


@inlined
def _round_after(rules: CountingRules, slots: Floats, start: int) -> tuple[Lanes, Lanes]:
    """The edge and the stake of a tie at a slot. With the tie choice, the best card turns up."""
    sign = sign_of_gain(rules)
    last = start + rules.face_down_cards + 1
    edge = _get(slots, last, _EDGE)
    stake = _get(slots, start, _TIE_STAKE)
    for slot in range(start + 1, last + 1):
        stake += _get(slots, slot, _STAKE)
        if rules.tie_choice:
            better_by = clip((_get(slots, slot, _EDGE) - edge) * sign, 2)
            edge += better_by * sign
    return edge, stake


@inlined
def _get(slots: Floats, slot: int, row: int) -> Lanes:
    return load(slots[slot, row], 0, WIDTH)


@inlined
def _put(slots: Floats, slot: int, row: int, lanes: Lanes) -> None:
    store(slots[slot, row], 0, lanes, WIDTH)
