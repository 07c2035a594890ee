"""A softened counter, for `fit_counter.py`."""

from typing import Any

import numpy as np

from drunkard_agents.strategies.counter import scores_of
from drunkard_env._engine.counting.forecast import forecast
from drunkard_env._engine.counting.rules import CountingRules
from drunkard_env._engine.for_agents import kernel, lane


@kernel
def explore(
    counting: CountingRules,
    weights: Any,
    observations: Any,
    draws: Any,
    terms: Any,
    slots: Any,
    rows: Any,
    surprises: Any,
    picks: Any,
    odds: Any,
) -> None:
    """Pick by a softmax of the scores, and add each game's surprise in every term to its row."""
    for index in range(len(picks)):
        seen = observations[index]
        first, stop = forecast(counting, seen, terms, slots)
        scores, top, total = scores_of(counting, weights, terms, first, stop), -np.inf, 0.0
        for rank in range(counting.ranks):
            top = max(top, lane(scores, rank)) if seen[counting.offer_at + rank] else top
        for rank in range(counting.ranks):
            odds[rank] = np.exp(lane(scores, rank) - top) if seen[counting.offer_at + rank] else 0
            total += odds[rank]
        left = draws[index] * total
        for rank in range(counting.ranks):
            if odds[rank]:
                picks[index] = rank if left >= 0 else picks[index]
                left -= odds[rank]
                for term in range(first, stop):
                    surprises[rows[index], term] -= terms[term, rank] * odds[rank] / total
        for term in range(first, stop):
            surprises[rows[index], term] += terms[term, picks[index]]
