"""How each rank would fare against the cards that it meets, from the memory view `seen`."""

from typing import NamedTuple

from drunkard_env._engine.counting.rules import CountingRules
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.lanes import Lanes, add_up, filled, lane, load, zeros
from drunkard_env._engine.machine.types import Float32, Floats, float32
from drunkard_env.layout import AHEAD
from drunkard_env.rules import RANGES

_, _MOST_RANKS = RANGES["ranks"]


class Duel(NamedTuple):
    """What each rank can expect when it is turned up against the other contenders' cards."""

    wins: Lanes
    """The chance that it beats them all."""
    ties: Lanes
    """The chance that it is tied for highest."""
    spoils: Lanes
    """The value of the others' cards that it takes, times the chance of that."""
    met_value: Float32
    """The expected value of all the cards that it meets."""


@inlined
def duel_at(rules: CountingRules, seen: Floats, ahead: int) -> Duel:
    """The duel of a card that lies so many places after the pick."""
    values = load(rules.values, 0, rules.ranks)
    wins = for_all(1)
    unbeaten = for_all(1)
    spoils = zeros()
    met_value = float32(0)
    for role in range(1, rules.players):
        if not seen[rules.contenders_at + role]:
            continue
        known = _card_met(rules, seen, role, ahead)
        met = known + usual_card(rules, seen, role) * (1 - add_up(known))
        beats_it = zeros()
        value_beaten = zeros()
        for rank in range(rules.ranks):
            beats_this_rank = load(rules.beats[rank], 0, rules.ranks) * lane(met, rank)
            beats_it += beats_this_rank
            value_beaten += beats_this_rank * rules.values[rank]
        spoils = spoils * beats_it + wins * value_beaten
        wins = wins * beats_it
        unbeaten = unbeaten * (beats_it + met)
        met_value += add_up(met * values)
    return Duel(wins, unbeaten - wins, spoils, met_value)


@inlined
def meets_the_same(rules: CountingRules, seen: Floats, ahead: int) -> bool:
    """Whether a card meets the same chances as the one before it, as it does within a pile."""
    change = zeros()
    for role in range(1, rules.players):
        step = _card_met(rules, seen, role, ahead) - _card_met(rules, seen, role, ahead - 1)
        change += step * step
    return add_up(change) == 0


@inlined
def usual_card(rules: CountingRules, seen: Floats, role: int) -> Lanes:
    """The chances for a card that the role has yet to win: like its deck, or like any card."""
    weights = load(seen, rules.decks_at + role * rules.ranks, rules.ranks)
    weights += filled(0.25, rules.ranks)
    return weights * (1 / add_up(weights))


@inlined
def for_all(number: float) -> Lanes:
    """The same number for every rank of the largest deck."""
    return filled(number, _MOST_RANKS)


@inlined
def _card_met(rules: CountingRules, seen: Floats, role: int, ahead: int) -> Lanes:
    """The chances of the role's card, or zeros where the view does not have it."""
    if ahead >= AHEAD:
        return zeros()
    return load(seen, rules.meets_at + ((role - 1) * AHEAD + ahead) * rules.ranks, rules.ranks)
