"""What a card counter expects of each pick, from the memory view alone.

The forecast is a few *terms* for each rank, such as the card value that the pick will capture.
All ranks are worked out at once, as lanes. `counter` weighs the terms and takes the best rank.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.counting.values import card_values
from drunkard_env import Rules, observation_layout
from drunkard_env.core.native import WIDTH, Lanes, add_up, clip, filled, inlined, lane, load, store
from drunkard_env.layout import AHEAD, BEHIND
from drunkard_env.rules import RANGES, has_tie_choice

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
_FIRST_ORDER_TERM = 4
_MOST_RANKS = RANGES["ranks"][1]

# The scratch array holds these for each slot, from BEHIND before the pick to well after it.
_TIES, _EDGE, _STAKE, _TIE_STAKE, _STARTS = range(5)
_SLOTS = BEHIND + AHEAD + 4


class Setup(NamedTuple):
    """The rules and the observation's layout, for compiled code."""

    players: int
    ranks: int
    suits: int
    face_down_cards: int
    tie_choice: bool
    wants_cards: bool
    contenders_at: int
    offer_at: int
    decks_at: int
    meets_at: int
    before_at: int
    values: NDArray[np.float32]
    heights: NDArray[np.float32]
    beats: NDArray[np.float32]
    """`beats[s, r]` is 1 if rank `r` beats rank `s`."""


def setup_for(rules: Rules) -> Setup:
    layout, face_down = observation_layout(rules), rules.tie_break == "face_down"
    beats = np.triu(np.ones((rules.ranks, rules.ranks), np.float32), 1)
    if rules.six_beats_ace:
        beats[0, -1], beats[-1, 0] = 0, 1
    return Setup(
        players=rules.players,
        ranks=rules.ranks,
        suits=rules.suits,
        face_down_cards=rules.face_down_cards * face_down,
        tie_choice=has_tie_choice(rules),
        wants_cards=rules.mode == "first_out",
        contenders_at=layout["contenders"].slice.start,
        offer_at=layout["offer"].slice.start,
        decks_at=layout["decks"].slice.start,
        meets_at=layout["meets"].slice.start,
        before_at=layout["before"].slice.start,
        values=card_values(rules),
        heights=np.linspace(0, 1, rules.ranks, dtype=np.float32),
        beats=beats,
    )


def new_scratch(setup: Setup) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Room for the terms, (term, rank), and for the working."""
    return (
        np.zeros((len(TERMS), setup.ranks), np.float32),
        np.zeros((_SLOTS, _STARTS + 1, WIDTH), np.float32),
    )


@inlined
def forecast(setup: Setup, seen: Any, terms: Any, slots: Any) -> tuple[int, int]:
    """Fill in the terms of the pending decision, and return their range."""
    if seen[0]:
        wins, ties, _, _ = _duel(setup, seen, 0)
        heights, values = load(setup.heights, 0, setup.ranks), load(setup.values, 0, setup.ranks)
        for term, lanes in enumerate((wins, ties, heights, values)):
            store(terms[term], 0, lanes, setup.ranks)
        return 0, _FIRST_ORDER_TERM
    _forecast_order(setup, seen, terms, slots)
    return _FIRST_ORDER_TERM, len(terms)


@inlined
def _forecast_order(setup: Setup, seen: Any, terms: Any, slots: Any) -> None:
    """Play through the slots with the pick in the first and the other cards mixed in the rest."""
    ranks, round_size = setup.ranks, setup.face_down_cards + 1
    offer = load(seen, setup.offer_at, ranks) * setup.suits
    pile = int(add_up(offer) + 0.5)
    heights, values = load(setup.heights, 0, ranks), load(setup.values, 0, ranks)
    _fill_slots_before(setup, seen, slots)
    followed = min(pile, AHEAD)
    openings = edges = staked_edges = stakes = ties = _all(0)
    one_over = more_over = stakes_over = _all(0)
    duel = _duel(setup, seen, 0)
    for ahead in range(followed + round_size):
        slot = BEHIND + ahead
        if ahead and not _meets_the_same(setup, seen, ahead):
            duel = _duel(setup, seen, ahead)
        captures = _fill_slot(setup, duel, slots[slot], offer, pile, ahead)
        if ahead < followed:
            opens = _chance_to_open(slots, slot, round_size)
            openings += opens * captures
            store(slots[slot, _STARTS], 0, opens * _get(slots, slot, _TIES), WIDTH)
    for start in range(BEHIND - round_size, BEHIND + followed):
        chance = _get(slots, start, _STARTS)
        edge, stake = _round_after(setup, slots, start)
        edges += chance * edge
        staked_edges += chance * edge * stake
        stakes += chance * stake
        ties += chance
        overhang = start + round_size - (BEHIND + pile - 1)
        one_over += chance * int(overhang == 1)
        more_over += chance * int(overhang > 1)
        stakes_over += chance * stake * int(overhang > 0)
    unlined = add_up(load(seen, setup.meets_at, ranks)) < 0.5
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
def _fill_slots_before(setup: Setup, seen: Any, slots: Any) -> None:
    for slot in range(BEHIND):
        at = setup.before_at + 3 * slot
        rank, ties = int(seen[at] * setup.ranks + 0.5) - 1, seen[at + 2]
        edge, value = 0.0, 1.0
        if 0 <= rank < setup.ranks:
            edge, value = setup.heights[rank] - 0.5, setup.values[rank]
            if not seen[at + 1]:
                ties = lane(usual_card(setup, seen, 1), rank)
        opens = _chance_to_open(slots, slot, setup.face_down_cards + 1)
        store(slots[slot, _STARTS], 0, opens * ties, WIDTH)
        store(slots[slot, _EDGE], 0, _all(edge), WIDTH)
        store(slots[slot, _STAKE], 0, _all(value + setup.players - 1), WIDTH)
        store(slots[slot, _TIE_STAKE], 0, _all(value * 2), WIDTH)


@inlined
def _fill_slot(setup: Setup, duel: Any, slot: Any, offer: Lanes, pile: int, ahead: int) -> Lanes:
    """Note what a slot holds after each pick. Returns what it captures if it opens a trick."""
    values = load(setup.values, 0, setup.ranks)
    wins, ties, spoils, met_value = duel
    pot = values + _all(met_value)
    captures = wins * values + spoils - (pot - ties * values * 2) * (1 / setup.players)
    edge = wins + ties * 0.5 - _all(1 / setup.players)
    store(slot[_TIES], 0, _in_slot(setup, ties, offer, pile, ahead), WIDTH)
    store(slot[_EDGE], 0, _in_slot(setup, edge, offer, pile, ahead), WIDTH)
    store(slot[_STAKE], 0, _in_slot(setup, pot, offer, pile, ahead), WIDTH)
    store(slot[_TIE_STAKE], 0, _in_slot(setup, values * 2, offer, pile, ahead), WIDTH)
    # The last slot followed stands in for all the later ones of the pile.
    weight = pile - ahead if ahead == AHEAD - 1 else 1
    return _in_slot(setup, captures, offer, pile, ahead) * weight


@inlined
def _in_slot(setup: Setup, by_rank: Lanes, offer: Lanes, pile: int, ahead: int) -> Lanes:
    """After each pick, the mean over the ranks that the slot may hold."""
    if ahead == 0:
        return by_rank
    if ahead < pile:
        return (_all(add_up(offer * by_rank)) - by_rank) * (1 / (pile - 1))
    return _all(add_up(by_rank * filled(1, setup.ranks)) / setup.ranks)


@inlined
def _duel(setup: Setup, seen: Any, ahead: int) -> tuple[Lanes, Lanes, Lanes, Any]:
    """For each rank in a slot: its chances to win and to tie, and the value that it takes.

    The last item is the mean value of the cards that it meets.
    """
    values = load(setup.values, 0, setup.ranks)
    wins = tops = _all(1)
    spoils, met_value = _all(0), np.float32(0)
    for role in range(1, setup.players):
        if not seen[setup.contenders_at + role]:
            continue
        known = _card_met(setup, seen, role, ahead)
        met = known + usual_card(setup, seen, role) * (1 - add_up(known))
        below = value_below = _all(0)
        for rank in range(setup.ranks):
            beaten = load(setup.beats[rank], 0, setup.ranks) * lane(met, rank)
            below += beaten
            value_below += beaten * setup.values[rank]
        spoils = spoils * below + wins * value_below
        wins, tops = wins * below, tops * (below + met)
        met_value += add_up(met * values)
    return wins, tops - wins, spoils, met_value


@inlined
def _card_met(setup: Setup, seen: Any, role: int, ahead: int) -> Lanes:
    if ahead >= AHEAD:
        return _all(0)
    return load(seen, setup.meets_at + ((role - 1) * AHEAD + ahead) * setup.ranks, setup.ranks)


@inlined
def _meets_the_same(setup: Setup, seen: Any, ahead: int) -> bool:
    """Whether a slot has the chances of the one before it, as within a pile."""
    change = _all(0)
    for role in range(1, setup.players):
        step = _card_met(setup, seen, role, ahead) - _card_met(setup, seen, role, ahead - 1)
        change += step * step
    return bool(add_up(change) == 0)


@inlined
def usual_card(setup: Setup, seen: Any, role: int) -> Lanes:
    """The chances for a card that the seat has yet to win: like its deck, or like any card."""
    like = load(seen, setup.decks_at + role * setup.ranks, setup.ranks)
    like += filled(0.25, setup.ranks)
    chances: Lanes = like * (1 / add_up(like))
    return chances


@inlined
def _chance_to_open(slots: Any, slot: int, round_size: int) -> Lanes:
    chance = _all(1)
    for start in range(max(slot - round_size, 0), slot):
        chance -= _get(slots, start, _STARTS)
    return chance


@inlined
def _round_after(setup: Setup, slots: Any, start: int) -> tuple[Lanes, Lanes]:
    """The edge and the stake of a tie at a slot. With the tie choice, the best card turns up."""
    stake, last = _get(slots, start, _TIE_STAKE), start + setup.face_down_cards + 1
    edge, sign = _get(slots, last, _EDGE), 1 if setup.wants_cards else -1
    for slot in range(start + 1, last + 1):
        stake += _get(slots, slot, _STAKE)
        if setup.tie_choice:
            edge += clip((_get(slots, slot, _EDGE) - edge) * sign, 2) * sign
    return edge, stake


@inlined
def _get(slots: Any, slot: int, what: int) -> Lanes:
    return load(slots[slot, what], 0, WIDTH)


@inlined
def _all(number: float) -> Lanes:
    return filled(number, _MOST_RANKS)
