"""Short rollouts, which tell how likely a seat is to lose after a pick.

`search` tries each pick with `improve_picks`. The review and the hints use `roll_on`.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.fits import fit_for
from drunkard_agents.strategies.simple import OrderingRule, rule_of_thumb
from drunkard_env import Rules
from drunkard_env._engine.counting.values import card_values
from drunkard_env._engine.for_agents import (
    Record,
    Records,
    branch,
    cards_laid,
    deck_value,
    draw_world,
    each_bit,
    in_tie,
    inlined,
    is_in,
    kernel,
    lays_through_offer,
    pick,
    play_until,
    rank_before_pick,
    rank_meant,
    ranks_on_offer,
    share_of_loss,
    to_move,
)

COMPILES = "the rollouts of search and the review"
LAYS_AFTER_PILE = 5
"""Longer rollouts add more noise than they see."""
_LAYS_PER_WORLD = 16
"""Drawing a world takes about as long as so many lays."""
_HOPELESS = 2.5
"""A pick is dropped once it is behind by so many standard errors."""
_SKILL = 1.4
"""Good play is stronger than the counter's, whose loser rate is the one on file."""


class RolloutSettings(NamedTuple):
    players: int
    ranks: int
    first_out: bool
    cheat: bool
    budget: float
    """The lays for a typical decision."""
    values: NDArray[np.float32]
    usual_risk: float
    drift: float
    ordering: OrderingRule


def rollout_settings(
    rules: Rules, budget: float = 0.0, cheat: bool = False, loser_rate: float | None = None
) -> RolloutSettings:
    """`loser_rate` is that of good play against the opponents, where it has been measured."""
    rate, skill = (loser_rate, 1.0) if loser_rate else (fit_for(rules)["loser_rate"], _SKILL)
    # In a gambler's ruin from an even start, this drift gives that loser rate.
    drift = skill * max(2 * math.log((1 - rate) / rate / (rules.players - 1)), 1e-3)
    return RolloutSettings(
        players=rules.players,
        ranks=rules.ranks,
        first_out=rules.mode == "first_out",
        cheat=cheat,
        budget=budget,
        values=card_values(rules),
        usual_risk=rate,
        drift=drift,
        ordering=rule_of_thumb(rules),
    )


@kernel
def improve_picks(
    settings: RolloutSettings, games: Records, seeds: Any, picks: Any, doubt: float, scratch: Any
) -> None:
    """Try all ranks on offer in the same sampled worlds, beside each game's usual pick.

    The best replaces it in `picks`, if it is ahead by `doubt` standard errors.
    """
    copies, risks, costs, squares = scratch
    for index in range(len(games)):
        game, seat = games[index], to_move(games[index])
        usual = picks[index] = rank_meant(game, picks[index])
        ranks = ranks_on_offer(game, seat) | 1 << usual
        lays = lays_through_offer(game, seat) + LAYS_AFTER_PILE
        for rank in each_bit(ranks):
            costs[rank] = squares[rank] = 0.0
        worlds, spent, total_risk = 0, 0, 0.0
        while not _is_enough(settings, worlds, spent, total_risk, ranks == 1 << usual):
            copies[0] = game
            draw_world(game, copies[0], seat, settings.cheat, branch(seeds[index], worlds))
            for rank in each_bit(ranks):
                copies[1] = copies[0]
                risks[rank] = roll_out(settings, copies[1], seat, rank, lays)
                spent += lays
            worlds, spent = worlds + 1, spent + _LAYS_PER_WORLD
            total_risk += risks[usual]
            for rank in each_bit(ranks):
                costs[rank] += risks[rank] - risks[usual]
                squares[rank] += (risks[rank] - risks[usual]) ** 2
                if costs[rank] > _HOPELESS * math.sqrt(squares[rank]):
                    ranks -= 1 << rank
        for rank in each_bit(ranks):
            costs[rank] += doubt * math.sqrt(squares[rank])
        for rank in each_bit(ranks):
            if costs[rank] < costs[picks[index]]:
                picks[index] = rank


@inlined
def _is_enough(
    settings: RolloutSettings, worlds: int, spent: int, total_risk: float, settled: bool
) -> bool:
    # Little can be gained in a game that is all but safe, so the budget goes by the risk.
    usual = settings.usual_risk
    urgency = min(math.sqrt((total_risk + usual) / (worlds + 1) / usual), 2)
    return settled or spent >= settings.budget * urgency


@inlined
def roll_out(settings: RolloutSettings, game: Record, seat: int, rank: int, lays: int) -> float:
    """The seat's expected loss after a pick, playing on by rule of thumb against random play."""
    until = cards_laid(game, seat) + lays
    pick(game, rank)
    while play_until(game, seat, until):
        pick(game, _by_rule_of_thumb(settings, game, seat))
    return _risk(settings, game, seat)


@kernel
def roll_on(
    settings: RolloutSettings, worlds: Records, seat: int, asks: bool, rows: Any, rollouts: Any
) -> None:
    """Play rollouts on to their ends, where each gets its risk. Each end is found at first sight.

    With `asks`, one stops where an opponent must pick. Without, the opponents pick at random.
    """
    seeds, ends, risks = rollouts
    for row in rows:
        world = worlds[row]
        if not ends[row]:
            ends[row] = cards_laid(world, seat) + lays_through_offer(world, seat) + LAYS_AFTER_PILE
        while play_until(world, seat, ends[row]):
            if to_move(world) == seat:
                pick(world, _by_rule_of_thumb(settings, world, seat))
            elif asks and (in_tie(world) or cards_laid(world, seat) < ends[row]):
                break
            else:  # The cards stay, and the others play at random from here on.
                draw_world(world, world, seat, True, branch(seeds[row], 0))
        else:
            risks[row] = _risk(settings, world, seat)


@inlined
def _by_rule_of_thumb(settings: RolloutSettings, game: Record, seat: int) -> int:
    if in_tie(game):
        return settings.ranks - 1 if settings.first_out else 0
    high = rank_before_pick(game, seat, settings.ordering.back) >= settings.ordering.high_from
    return settings.ordering.after_high if high else settings.ordering.after_low


@inlined
def _risk(settings: RolloutSettings, game: Record, seat: int) -> float:
    """The expected loss from the value of each deck, bent by the seat's edge in later play."""
    if not is_in(game, seat):
        return share_of_loss(game, seat)
    mine = everyone = 0.0
    for holder in range(settings.players):
        if is_in(game, holder):
            strength = deck_value(game, holder, settings.values, 1e-3)
            danger = 1 / strength if settings.first_out else strength
            everyone += danger
            mine += danger * (holder == seat)
    return math.expm1(settings.drift * mine / everyone) / math.expm1(settings.drift)
