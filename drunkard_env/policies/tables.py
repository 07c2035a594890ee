"""A table of actions, of Q values or of probabilities as a player."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env.agent import Decisions, Policy
from drunkard_env.policies.player import BatchPlayer
from drunkard_env.rules import Rules
from drunkard_env.tabular.states import Table, states_of


def table_player(table: Table, name: str) -> BatchPlayer:
    """The table is checked only once the rules are known, since they say what states there are."""

    def make_policy(rules: Rules) -> Policy:
        by_state = states_of(rules).check_table(table)

        def look_up(decisions: Decisions) -> NDArray[np.int64]:
            entries = by_state[decisions.observations.astype(np.int64)]
            if by_state.ndim == 1:
                return entries
            return _drawn(entries, decisions.uniform())

        return look_up

    return BatchPlayer(name=name, view="tabular", make_policy=make_policy, thread_safe=True)


def _drawn(probabilities: NDArray[np.float64], uniform: NDArray[np.float64]) -> NDArray[np.int64]:
    """An action from each row: the number of running totals that its random number has passed."""
    totals = probabilities.cumsum(axis=1)
    thresholds = uniform * totals[:, -1]
    actions: NDArray[np.int64] = (totals <= thresholds[:, None]).sum(axis=1)
    return actions
