"""`counter`: a card counter that weighs a forecast of each pick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.fits import term_weights
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.counting.forecast import forecast, new_scratch
from drunkard_env._engine.counting.rules import CountingRules, counting_rules
from drunkard_env._engine.for_agents import Lanes, filled, inlined, kernel, lane, load
from drunkard_env.agent import Policy
from drunkard_env.layout import View, check_observations, observation_size

COMPILES = "the agent counter"


class Counter(Agent):
    """Picks from the memory view alone, with no rollouts."""

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        fields, width = tuple(counting_rules(rules)), observation_size(rules, self.view)
        weights = term_weights(rules)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            seen = check_observations(decisions.observations, self.view, width)
            _pick_best(fields, weights, seen, *new_scratch(), picks)
            return picks

        return policy


@inlined
def scores_of(counting: CountingRules, weights: Any, terms: Any, first: int, stop: int) -> Lanes:
    scores = filled(0, 0)
    for term in range(first, stop):
        scores += load(terms[term], 0, counting.ranks) * weights[term]
    return scores


@kernel
def _pick_best(
    fields: Any, weights: Any, observations: Any, terms: Any, slots: Any, picks: Any
) -> None:
    # Numba takes a plain tuple from Python far faster than a named one.
    counting = CountingRules(*fields)
    for index in range(len(picks)):
        seen = observations[index]
        first, stop = forecast(counting, seen, terms, slots)
        scores = scores_of(counting, weights, terms, first, stop)
        best, picks[index] = -np.inf, 0
        for rank in range(counting.ranks):
            if seen[counting.offer_at + rank] > 0 and lane(scores, rank) > best:
                best, picks[index] = lane(scores, rank), rank
