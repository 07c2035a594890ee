"""`counter`: a card counter that weighs a forecast of each pick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.counting.forecast import Table, forecast, new_scratch, table_for
from drunkard_agents.counting.values import fitted_table
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import Policy
from drunkard_env.core.native import Lanes, filled, inlined, kernel, lane, load
from drunkard_env.layout import View, check_observations, observation_size


class Counter(Agent):
    """Picks from the memory view alone, with no rollouts."""

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        table, weights = table_for(rules), np.array(fitted_table(rules)["weights"], np.float32)
        width = observation_size(rules, self.view)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            seen = check_observations(decisions.observations, self.view, width)
            _pick_best(tuple(table), weights, seen, *new_scratch(table), picks)
            return picks

        return policy


@inlined
def scores_of(table: Table, weights: Any, terms: Any, first: int, stop: int) -> Lanes:
    scores = filled(0, 0)
    for term in range(first, stop):
        scores += load(terms[term], 0, table.ranks) * weights[term]
    return scores


@kernel
def _pick_best(
    fields: Any, weights: Any, observations: Any, terms: Any, slots: Any, picks: Any
) -> None:
    table = Table(*fields)  # Numba takes a plain tuple from Python far faster than a named one.
    for index in range(len(picks)):
        seen = observations[index]
        first, stop = forecast(table, seen, terms, slots)
        scores = scores_of(table, weights, terms, first, stop)
        best, picks[index] = -np.inf, 0
        for rank in range(table.ranks):
            if seen[table.offer_at + rank] > 0 and lane(scores, rank) > best:
                best, picks[index] = lane(scores, rank), rank
