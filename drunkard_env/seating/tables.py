"""A table of actions, one for each state of `DrunkardTabular-v0`."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from drunkard_env.agent import Agent, Policy, worlds_of
from drunkard_env.layout import View
from drunkard_env.rules import Rules
from drunkard_env.tabular.states import USUAL_RULES, as_actions, states_of


def is_table(given: Any) -> bool:
    """A list of agents is none."""
    first = given[0] if isinstance(given, list | tuple) and given else None
    return isinstance(given, np.ndarray) or isinstance(first, Real | list | np.ndarray)


class TableAgent(Agent):
    """A state holds both decks, so it cheats."""

    view: View = "open"
    plans = thread_safe = True
    slow = False
    name = "the action table"
    rules = USUAL_RULES

    def __init__(self, table: ArrayLike) -> None:
        self._table = as_actions(table)

    def bind(self, rules: Rules) -> Policy:
        states = states_of(rules)
        actions = states.check_table(self._table)
        return lambda decisions: actions[states.of_games(worlds_of(decisions))]
