"""Trying each rank on offer by rollouts, to see whether one beats the usual pick.

All ranks are tried in the same worlds, so that most of the luck cancels out of their differences.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.strategies.rollouts import LAYS_AFTER_PILE, RolloutSettings, roll_out
from drunkard_env._engine.for_agents import (
    Record,
    Records,
    branch,
    draw_world,
    each_bit,
    inlined,
    kernel,
    lays_through_offer,
    part_of_caller,
    rank_meant,
    ranks_on_offer,
    to_move,
)

COMPILES = "the rollouts of search"
_LAYS_PER_WORLD = 16
"""Drawing a world takes about as long as so many lays."""
_HOPELESS = 2.5
"""A rank is dropped once it is behind by so many standard errors."""
_MOST_URGENCY = 2
"""A game in danger gets up to so many times the budget."""
_WORLD, _ROLLOUT = range(2)


class _Trials(NamedTuple):
    """Room for the trials of one decision, since compiled code here never allocates."""

    copies: Records
    """The latest world as it was drawn, and a copy of it in which a rollout is played."""
    risks: NDArray[np.float64]
    """Per rank: its risk in the latest world."""
    costs: NDArray[np.float64]
    """Per rank: its risk less the usual pick's, summed over all worlds."""
    squares: NDArray[np.float64]
    """Per rank: the sum of the squares of those differences. Its root is the cost's error."""


def better_picks(
    settings: RolloutSettings,
    games: NDArray[np.void],
    seeds: NDArray[np.uint64],
    usual_picks: NDArray[np.int64],
    doubt: float,
) -> NDArray[np.int64]:
    """Each game's usual pick, or else the best rank that is ahead by `doubt` standard errors."""
    trials = _Trials(
        copies=np.empty(2, games.dtype),
        risks=np.zeros(settings.ranks),
        costs=np.zeros(settings.ranks),
        squares=np.zeros(settings.ranks),
    )
    picks = usual_picks.copy()
    _improve_picks(settings, games, seeds, doubt, trials, picks)
    return picks


@kernel
def _improve_picks(
    settings: RolloutSettings,
    games: Records,
    seeds: NDArray[np.uint64],
    doubt: float,
    trials: _Trials,
    picks: NDArray[np.int64],
) -> None:
    for index in range(len(games)):
        game = games[index]
        usual = rank_meant(game, picks[index])
        ranks_left = _try_ranks(settings, game, seeds[index], usual, trials)
        picks[index] = _best_rank(trials, ranks_left, usual, doubt)


@part_of_caller
def _try_ranks(
    settings: RolloutSettings, game: Record, seed: np.uint64, usual: int, trials: _Trials
) -> int:
    """Sum up each rank's cost in world after world. Returns the ranks left, as a bit mask."""
    seat = to_move(game)
    lays = lays_through_offer(game, seat) + LAYS_AFTER_PILE
    only_usual = 1 << usual
    ranks = ranks_on_offer(game, seat) | only_usual
    for rank in each_bit(ranks):
        trials.costs[rank] = 0.0
        trials.squares[rank] = 0.0

    copies = trials.copies
    worlds = 0
    lays_spent = 0
    total_risk = 0.0
    while ranks != only_usual and lays_spent < _lays_allowed(settings, worlds, total_risk):
        copies[_WORLD] = game
        draw_world(game, copies[_WORLD], seat, settings.cheat, branch(seed, worlds))
        worlds += 1
        lays_spent += _LAYS_PER_WORLD
        for rank in each_bit(ranks):
            copies[_ROLLOUT] = copies[_WORLD]
            trials.risks[rank] = roll_out(settings, copies[_ROLLOUT], seat, rank, lays)
            lays_spent += lays
        total_risk += trials.risks[usual]
        ranks = _add_costs(trials, ranks, usual)
    return ranks


@inlined
def _lays_allowed(settings: RolloutSettings, worlds: int, total_risk: float) -> float:
    """Little can be gained in a game that is all but safe, so the budget goes by the risk."""
    # The usual risk counts as one more world, so that there is an estimate from the start.
    risk = (total_risk + settings.usual_risk) / (worlds + 1)
    urgency = min(math.sqrt(risk / settings.usual_risk), _MOST_URGENCY)
    return settings.budget * urgency


@inlined
def _add_costs(trials: _Trials, ranks: int, usual: int) -> int:
    """Add the latest world to the sums. Returns `ranks` without those that are now hopeless."""
    ranks_left = ranks
    for rank in each_bit(ranks):
        cost = trials.risks[rank] - trials.risks[usual]
        trials.costs[rank] += cost
        trials.squares[rank] += cost**2
        if trials.costs[rank] > _HOPELESS * math.sqrt(trials.squares[rank]):
            ranks_left -= 1 << rank
    return ranks_left


@inlined
def _best_rank(trials: _Trials, ranks: int, usual: int, doubt: float) -> int:
    """The rank that costs least, once `doubt` standard errors are added to each cost."""
    best = usual
    least_cost = 0.0
    for rank in each_bit(ranks):
        cost = trials.costs[rank] + doubt * math.sqrt(trials.squares[rank])
        if cost < least_cost:
            best = rank
            least_cost = cost
    return best
