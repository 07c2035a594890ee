"""`counter`: a card counter that weighs a forecast of each pick."""

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.fits import term_weights
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.for_agents import (
    CountingRules,
    Fields,
    Floats,
    Lanes,
    counting_fields,
    forecast,
    inlined,
    kernel,
    lane,
    load,
    new_scratch,
    zeros,
)
from drunkard_env.agent import Policy
from drunkard_env.layout import View, check_observations, observation_size

COMPILES = "the agent counter"


class Counter(Agent):
    """Picks from the memory view alone, with no rollouts."""

    view: View = "memory"
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """The policy gives each rank on offer a score, and takes the best."""
        fields = counting_fields(rules)
        weights = term_weights(rules)
        width = observation_size(rules, self.view)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            observations = check_observations(decisions.observations, self.view, width)
            terms, slots = new_scratch()
            picks = np.empty(len(decisions.offers), np.int64)
            _pick_best(fields, weights, observations, terms, slots, picks)
            return picks

        return policy


@inlined
def scores_of(
    counting: CountingRules,
    weights: Floats,
    terms: Floats,
    first: int,
    stop: int,
) -> Lanes:
    """Each rank's score: the weighted sum of its terms, from `first` up to `stop`."""
    scores = zeros()
    for term in range(first, stop):
        scores += load(terms[term], 0, counting.ranks) * weights[term]
    return scores


@kernel
def _pick_best(
    fields: Fields,
    weights: Floats,
    observations: Floats,
    terms: Floats,
    slots: Floats,
    picks: NDArray[np.int64],
) -> None:
    """Write each game's pick into `picks`. The forecast works in `terms` and `slots`."""
    counting = CountingRules(*fields)
    for index in range(len(picks)):
        seen = observations[index]
        first, stop = forecast(counting, seen, terms, slots)
        scores = scores_of(counting, weights, terms, first, stop)
        best_score = -np.inf
        picks[index] = 0
        for rank in range(counting.ranks):
            on_offer = seen[counting.offer_at + rank] > 0
            if on_offer and lane(scores, rank) > best_score:
                best_score = lane(scores, rank)
                picks[index] = rank
