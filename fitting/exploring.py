"""A counter that draws its picks from a softmax of its scores, for `fit_counter.py`.

A pick's *surprise* in a term is the term's value for the rank that was drawn, less its expected
value. Summed over a game, the surprises are the gradient of that game's log-probability.
"""

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.strategies.counter import scores_of
from drunkard_env._engine.for_agents import CountingRules, Lanes, forecast, inlined, kernel, lane


@kernel
def explore(
    counting: CountingRules,
    weights: NDArray[np.float32],
    observations: NDArray[np.float32],
    draws: NDArray[np.float64],
    terms: NDArray[np.float32],
    slots: NDArray[np.float32],
    odds: NDArray[np.float64],
    surprises: NDArray[np.float64],
    picks: NDArray[np.int64],
) -> None:
    """Write each game's pick into `picks`, and add its surprises to its row of `surprises`.

    `draws` has a random number from 0 up to 1 for each game. `terms`, `slots` and `odds` are room
    to work in.
    """
    for index in range(len(picks)):
        seen = observations[index]
        first, stop = forecast(counting, seen, terms, slots)
        scores = scores_of(counting, weights, terms, first, stop)
        total = _write_odds(odds, scores, seen[counting.offer_at :])
        picks[index] = _rank_at(odds, draws[index] * total)
        for term in range(first, stop):
            for rank in range(counting.ranks):
                if odds[rank]:
                    surprises[index, term] -= terms[term, rank] * odds[rank] / total
            surprises[index, term] += terms[term, picks[index]]


@inlined
def _write_odds(odds: NDArray[np.float64], scores: Lanes, offer: NDArray[np.float32]) -> float:
    """Give each rank on offer the odds exp(score), and the others 0. Returns their sum."""
    best_score = -np.inf
    for rank in range(len(odds)):
        if offer[rank]:
            best_score = max(best_score, lane(scores, rank))
    total = 0.0
    for rank in range(len(odds)):
        odds[rank] = 0
        if offer[rank]:
            odds[rank] = np.exp(lane(scores, rank) - best_score)  # Less the best, none overflows.
        total += odds[rank]
    return total


@inlined
def _rank_at(odds: NDArray[np.float64], place: float) -> int:
    """The rank at this place, if the odds are laid end to end."""
    found = 0
    for rank in range(len(odds)):
        if odds[rank] and place >= 0:
            found = rank
        place -= odds[rank]
    return found
