"""What a card counter expects of each pick, from the memory view alone.

The forecast is a few *terms* for each rank, such as the card value that the pick will capture.
All ranks are worked out at once, as lanes. `counter` weighs the terms and takes the best rank.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.counting.rules import LINED_UP, MEETS_EQUAL, RANK, CountingRules
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.lanes import WIDTH, Lanes, add_up, clip, filled, lane, load, store
from drunkard_env.layout import AHEAD, BEHIND
from drunkard_env.rules import RANGES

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
_MOST_RANKS = RANGES["ranks"][1]

# The scratch array holds these for each slot, from BEHIND before the pick to well after it.
_TIES, _EDGE, _STAKE, _TIE_STAKE, _STARTS = range(5)
_SLOTS = BEHIND + AHEAD + 4


def new_scratch() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Room for the terms, (term, rank), and for the working."""
    return (
        np.zeros((len(TERMS), WIDTH), np.float32),
        np.zeros((_SLOTS, _STARTS + 1, WIDTH), np.float32),
    )


@inlined
def forecast(rules: CountingRules, seen: Any, terms: Any, slots: Any) -> tuple[int, int]:
    """Fill in the terms of the pending decision, and return their range."""
    if seen[rules.in_tie_at]:
        wins, ties, _, _ = _duel(rules, seen, 0)
        heights, values = load(rules.heights, 0, rules.ranks), load(rules.values, 0, rules.ranks)
        for term, lanes in enumerate((wins, ties, heights, values)):
            store(terms[term], 0, lanes, rules.ranks)
        return 0, _FIRST_ORDER_TERM
    _forecast_order(rules, seen, terms, slots)
    return _FIRST_ORDER_TERM, len(terms)


@inlined
def _forecast_order(rules: CountingRules, seen: Any, terms: Any, slots: Any) -> None:
    """Play through the slots with the pick in the first and the other cards mixed in the rest."""
    ranks, round_size = rules.ranks, rules.face_down_cards + 1
    offer = load(seen, rules.offer_at, ranks) * rules.suits
    pile = int(add_up(offer) + 0.5)
    heights, values = load(rules.heights, 0, ranks), load(rules.values, 0, ranks)
    _fill_slots_before(rules, seen, slots)
    followed = min(pile, AHEAD)
    openings = edges = staked_edges = stakes = ties = _all(0)
    one_over = more_over = stakes_over = _all(0)
    duel = _duel(rules, seen, 0)
    for ahead in range(followed + round_size):
        slot = BEHIND + ahead
        if ahead and not _meets_the_same(rules, seen, ahead):
            duel = _duel(rules, seen, ahead)
        captures = _fill_slot(rules, duel, slots[slot], offer, pile, ahead)
        if ahead < followed:
            opens = _chance_to_open(slots, slot, round_size)
            openings += opens * captures
            store(slots[slot, _STARTS], 0, opens * _get(slots, slot, _TIES), WIDTH)
    for start in range(BEHIND - round_size, BEHIND + followed):
        chance = _get(slots, start, _STARTS)
        edge, stake = _round_after(rules, slots, start)
        edges += chance * edge
        staked_edges += chance * edge * stake
        stakes += chance * stake
        ties += chance
        overhang = start + round_size - (BEHIND + pile - 1)
        one_over += chance * int(overhang == 1)
        more_over += chance * int(overhang > 1)
        stakes_over += chance * stake * int(overhang > 0)
    unlined = add_up(load(seen, rules.meets_at, ranks)) < 0.5
    for term, lanes in enumerate(
        (
            openings,
            edges,
            staked_edges,
            stakes,
            ties,
            one_over,
            more_over,
            stakes_over,
            heights,
            values,
            heights * int(unlined),
            heights * int(pile > 2),
            _get(slots, BEHIND, _STARTS),
            heights * _get(slots, BEHIND - 1, _EDGE),
            heights * _get(slots, BEHIND - 2, _EDGE),
        )
    ):
        store(terms[_FIRST_ORDER_TERM + term], 0, lanes, ranks)


@inlined
def _fill_slots_before(rules: CountingRules, seen: Any, slots: Any) -> None:
    for slot in range(BEHIND):
        at = rules.before_at + rules.before_width * slot
        rank, ties = int(seen[at + RANK] * rules.ranks + 0.5) - 1, seen[at + MEETS_EQUAL]
        edge, value = 0.0, 1.0
        if 0 <= rank < rules.ranks:
            edge, value = rules.heights[rank] - 0.5, rules.values[rank]
            if not seen[at + LINED_UP]:
                ties = lane(usual_card(rules, seen, 1), rank)
        opens = _chance_to_open(slots, slot, rules.face_down_cards + 1)
        store(slots[slot, _STARTS], 0, opens * ties, WIDTH)
        store(slots[slot, _EDGE], 0, _all(edge), WIDTH)
        store(slots[slot, _STAKE], 0, _all(value + rules.players - 1), WIDTH)
        store(slots[slot, _TIE_STAKE], 0, _all(value * 2), WIDTH)


@inlined
def _fill_slot(
    rules: CountingRules, duel: Any, slot: Any, offer: Lanes, pile: int, ahead: int
) -> Lanes:
    """Note what a slot holds after each pick. Returns what it captures if it opens a trick."""
    values = load(rules.values, 0, rules.ranks)
    wins, ties, spoils, met_value = duel
    pot = values + _all(met_value)
    captures = wins * values + spoils - (pot - ties * values * 2) * (1 / rules.players)
    edge = wins + ties * 0.5 - _all(1 / rules.players)
    store(slot[_TIES], 0, _in_slot(rules, ties, offer, pile, ahead), WIDTH)
    store(slot[_EDGE], 0, _in_slot(rules, edge, offer, pile, ahead), WIDTH)
    store(slot[_STAKE], 0, _in_slot(rules, pot, offer, pile, ahead), WIDTH)
    store(slot[_TIE_STAKE], 0, _in_slot(rules, values * 2, offer, pile, ahead), WIDTH)
    # The last slot followed stands in for all the later ones of the pile.
    weight = pile - ahead if ahead == AHEAD - 1 else 1
    return _in_slot(rules, captures, offer, pile, ahead) * weight


@inlined
def _in_slot(rules: CountingRules, by_rank: Lanes, offer: Lanes, pile: int, ahead: int) -> Lanes:
    """After each pick, the mean over the ranks that the slot may hold."""
    if ahead == 0:
        return by_rank
    if ahead < pile:
        return (_all(add_up(offer * by_rank)) - by_rank) * (1 / (pile - 1))
    return _all(add_up(by_rank * filled(1, rules.ranks)) / rules.ranks)


@inlined
def _duel(rules: CountingRules, seen: Any, ahead: int) -> tuple[Lanes, Lanes, Lanes, Any]:
    """For each rank in a slot: its chances to win and to tie, and the value that it takes.

    The last item is the mean value of the cards that it meets.
    """
    values = load(rules.values, 0, rules.ranks)
    wins = tops = _all(1)
    spoils, met_value = _all(0), np.float32(0)
    for role in range(1, rules.players):
        if not seen[rules.contenders_at + role]:
            continue
        known = _card_met(rules, seen, role, ahead)
        met = known + usual_card(rules, seen, role) * (1 - add_up(known))
        below = value_below = _all(0)
        for rank in range(rules.ranks):
            beaten = load(rules.beats[rank], 0, rules.ranks) * lane(met, rank)
            below += beaten
            value_below += beaten * rules.values[rank]
        spoils = spoils * below + wins * value_below
        wins, tops = wins * below, tops * (below + met)
        met_value += add_up(met * values)
    return wins, tops - wins, spoils, met_value


@inlined
def _card_met(rules: CountingRules, seen: Any, role: int, ahead: int) -> Lanes:
    if ahead >= AHEAD:
        return _all(0)
    return load(seen, rules.meets_at + ((role - 1) * AHEAD + ahead) * rules.ranks, rules.ranks)


@inlined
def _meets_the_same(rules: CountingRules, seen: Any, ahead: int) -> bool:
    """Whether a slot has the chances of the one before it, as within a pile."""
    change = _all(0)
    for role in range(1, rules.players):
        step = _card_met(rules, seen, role, ahead) - _card_met(rules, seen, role, ahead - 1)
        change += step * step
    return bool(add_up(change) == 0)


@inlined
def usual_card(rules: CountingRules, seen: Any, role: int) -> Lanes:
    """The chances for a card that the seat has yet to win: like its deck, or like any card."""
    like = load(seen, rules.decks_at + role * rules.ranks, rules.ranks)
    like += filled(0.25, rules.ranks)
    chances: Lanes = like * (1 / add_up(like))
    return chances


@inlined
def _chance_to_open(slots: Any, slot: int, round_size: int) -> Lanes:
    chance = _all(1)
    for start in range(max(slot - round_size, 0), slot):
        chance -= _get(slots, start, _STARTS)
    return chance


@inlined
def _round_after(rules: CountingRules, slots: Any, start: int) -> tuple[Lanes, Lanes]:
    """The edge and the stake of a tie at a slot. With the tie choice, the best card turns up."""
    stake, last = _get(slots, start, _TIE_STAKE), start + rules.face_down_cards + 1
    edge, sign = _get(slots, last, _EDGE), 1 if rules.wants_cards else -1
    for slot in range(start + 1, last + 1):
        stake += _get(slots, slot, _STAKE)
        if rules.tie_choice:
            edge += clip((_get(slots, slot, _EDGE) - edge) * sign, 2) * sign
    return edge, stake


@inlined
def _get(slots: Any, slot: int, what: int) -> Lanes:
    return load(slots[slot, what], 0, WIDTH)


@inlined
def _all(number: float) -> Lanes:
    return filled(number, _MOST_RANKS)
