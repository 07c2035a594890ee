"""`tracker`: a card counter that follows the cards on into the opponent's deck."""

import dataclasses
import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.counting.projection import project
from drunkard_agents.counting.rules import counting_rules
from drunkard_agents.strategies.counter import Counter
from drunkard_agents.trained.inputs import RankInputs
from drunkard_agents.trained.layers import Floats, Layer
from drunkard_agents.trained.network import rank_scores
from drunkard_agents.trained.pretrained import WEIGHTS
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.for_agents import Records
from drunkard_env.agent import Policy, worlds_of
from drunkard_env.layout import View
from drunkard_env.rules import has_tie_choice


class Tracker(Agent):
    """Orders the won cards in a game of two, with no rollouts. Other picks are the counter's."""

    view: View = "memory"
    plans = True
    """Only to read its whole card memory, of which the view shows a few cards."""
    slow = False
    """So it gets as many games as an agent that does not plan."""
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        counter = Counter().bind(rules)
        if (rules.players, rules.reorder) != (2, "trick"):
            return counter
        counting, inputs = counting_rules(rules), TrackerInputs(rules)
        # In these games the counter's own weights did better than a network.
        by_counter = rules.mode == "first_out" and not has_tie_choice(rules)

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.array(counter(decisions))
            orders = decisions.observations[:, counting.in_tie_at] == 0
            worlds, seen = worlds_of(decisions).records[orders], decisions.observations[orders]
            if by_counter:
                projected = project(counting, worlds, seen)[0]
                return np.array(counter(dataclasses.replace(decisions, observations=projected)))
            layers = _layers(rules.mode)
            picks[orders] = rank_scores(layers, "relu", *inputs(worlds, seen)).argmax(axis=1)
            return picks

        return policy


class TrackerInputs:
    """`RankInputs` of the projected observation, and then the rank's prospects."""

    def __init__(self, rules: Rules) -> None:
        self._counting, self._inputs = counting_rules(rules), RankInputs(rules)

    def __call__(self, worlds: Records, observations: Floats) -> tuple[NDArray[np.bool_], Floats]:
        seen, prospects = project(self._counting, worlds, observations)
        offered, rows = self._inputs(seen)
        return offered, np.hstack([rows, prospects[offered]])


def tracker_file(mode: str) -> Path:
    return WEIGHTS / f"tracker-{mode}.npz"


@functools.cache
def _layers(mode: str) -> list[Layer]:
    with np.load(tracker_file(mode)) as arrays:
        return [Layer.read(arrays, number) for number in range(len(arrays) // 2)]
