"""Short rollouts, which tell a seat's *risk*: how likely it is to lose after a pick.

A *world* is a copy of a game in which all that the seat cannot know was drawn at random. A
*rollout* plays a world on for a few tricks, and then judges it by the value of each deck.
`search` uses `roll_out`. The review and the hints use `roll_on`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.fits import fit_for
from drunkard_agents.strategies.simple import OrderingRule, rule_of_thumb, tie_pick
from drunkard_env import Rules
from drunkard_env._engine.for_agents import (
    Record,
    Records,
    branch,
    card_values,
    cards_laid,
    deck_value,
    draw_world,
    in_tie,
    inlined,
    is_in,
    kernel,
    lays_through_offer,
    part_of_caller,
    pick,
    play_until,
    rank_before_pick,
    share_of_loss,
    to_move,
)

COMPILES = "the rollouts of the review"
LAYS_AFTER_PILE = 5
"""A rollout goes on for so many lays after the cards on offer. More add more noise than sight."""
_SKILL = 1.4
"""Good play is stronger than the counter's, whose loser rate is the one on file."""
_LEAST_DRIFT = 1e-3
_EMPTY_DECK_VALUE = 1e-3
"""Like the least drift, it is above 0 only so that one can divide by it."""


class RolloutSettings(NamedTuple):
    """All that compiled rollouts need to know besides the game."""

    players: int
    ranks: int
    first_out: bool
    cheat: bool
    """Whether a world keeps the true cards."""
    budget: float
    """The lays for a typical decision."""
    values: NDArray[np.float32]
    """What a card of each rank is worth."""
    usual_risk: float
    """The seat's risk at the deal."""
    drift: float
    """How strongly later play favours the seat. Near 0, its risk goes by the decks alone."""
    tie_pick: int
    ordering: OrderingRule


def rollout_settings(
    rules: Rules, budget: float = 0.0, cheat: bool = False, loser_rate: float | None = None
) -> RolloutSettings:
    """`loser_rate` is that of good play against the opponents, where it has been measured."""
    skill = 1.0
    if not loser_rate:
        loser_rate = fit_for(rules)["loser_rate"]
        skill = _SKILL
    # In a gambler's ruin from an even start, this drift gives that loser rate.
    drift = 2 * math.log((1 - loser_rate) / loser_rate / (rules.players - 1))
    return RolloutSettings(
        players=rules.players,
        ranks=rules.ranks,
        first_out=rules.mode == "first_out",
        cheat=cheat,
        budget=budget,
        values=card_values(rules),
        usual_risk=loser_rate,
        drift=skill * max(drift, _LEAST_DRIFT),
        tie_pick=tie_pick(rules),
        ordering=rule_of_thumb(rules),
    )


@inlined
def roll_out(settings: RolloutSettings, world: Record, seat: int, rank: int, lays: int) -> float:
    """The seat's risk after a pick, playing on by rule of thumb against random play."""
    end = cards_laid(world, seat) + lays
    pick(world, rank)
    while play_until(world, seat, end):
        pick(world, _by_rule_of_thumb(settings, world, seat))
    return _risk(settings, world, seat)


@kernel
def roll_on(
    settings: RolloutSettings,
    worlds: Records,
    seat: int,
    asks: bool,
    rows: NDArray[np.int64],
    rollouts: tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.float64]],
) -> None:
    """Play on the rollouts in these `rows` of `worlds`, whose picks have been made.

    Args:
        settings: From `rollout_settings`.
        worlds: One for each rollout.
        seat: The seat whose risk is wanted.
        asks: Whether a rollout pauses where an opponent must pick, so that the caller can ask it
            and call again. If not, the opponents pick at random.
        rows: The rollouts that have not ended.
        rollouts: For each world, a seed, its end and its risk. The end is the number of cards that
            the seat will then have laid. Give 0, and the first call fills it in. The risk is
            written once the rollout has ended.
    """
    seeds, ends, risks = rollouts
    for row in rows:
        world = worlds[row]
        if ends[row] == 0:
            ends[row] = cards_laid(world, seat) + lays_through_offer(world, seat) + LAYS_AFTER_PILE
        if _reaches_end(settings, world, seat, asks, ends[row], seeds[row]):
            risks[row] = _risk(settings, world, seat)


@part_of_caller
def _reaches_end(
    settings: RolloutSettings, world: Record, seat: int, asks: bool, end: int, seed: np.uint64
) -> bool:
    """Play one rollout on. Returns False if it pauses for an opponent's pick."""
    keep_cards = True
    while play_until(world, seat, end):
        if to_move(world) == seat:
            pick(world, _by_rule_of_thumb(settings, world, seat))
        elif asks and (in_tie(world) or cards_laid(world, seat) < end):
            return False
        else:  # The others play at random from here on.
            draw_world(world, world, seat, keep_cards, branch(seed, 0))
    return True


@inlined
def _by_rule_of_thumb(settings: RolloutSettings, world: Record, seat: int) -> int:
    if in_tie(world):
        return settings.tie_pick
    ordering = settings.ordering
    if rank_before_pick(world, seat, ordering.back) >= ordering.high_from:
        return ordering.after_high
    return ordering.after_low


@inlined
def _risk(settings: RolloutSettings, world: Record, seat: int) -> float:
    """The expected loss from the value of each deck, bent by the seat's edge in later play."""
    if not is_in(world, seat):
        return share_of_loss(world, seat)
    own_danger = 0.0
    all_danger = 0.0
    for holder in range(settings.players):
        if is_in(world, holder):
            strength = deck_value(world, holder, settings.values, _EMPTY_DECK_VALUE)
            danger = 1 / strength if settings.first_out else strength
            all_danger += danger
            if holder == seat:
                own_danger = danger
    return math.expm1(settings.drift * own_danger / all_danger) / math.expm1(settings.drift)
