"""`solve`, and its result, which also plays."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.solver.sweeps import least_losses, losses_without, mean_tricks
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.for_agents import kernel, scale_down
from drunkard_env.agent import Policy, worlds_of
from drunkard_env.layout import View
from drunkard_env.tabular.graph import (
    ENDINGS,
    Graph,
    build_graph,
    check_solvable,
    chooses,
    positions_of,
)
from drunkard_env.tabular.states import FIRST_PICK, REWARDS, States, Table

COMPILES = "the solver"
_EQUALLY_GOOD = 1e-9


class Solution(Agent):
    """The exact values of a small game. As an agent it plays optimally, and so it cheats."""

    view: View = "open"
    plans = True
    thread_safe = True

    def __init__(
        self, rules: Rules, graph: Graph, losses: NDArray[np.float64], tricks: float
    ) -> None:
        self.rules = rules
        self.positions = len(graph.keys) - ENDINGS
        """The number of pending picks that can come up."""
        self.random_mean_tricks = tricks
        """The mean length of random play."""
        self.optimal_loser_rate = float(losses[graph.to[graph.deals]].mean())
        """The least that a player who sees all cards loses against random play."""
        self._graph, self._losses = graph, losses

    @functools.cached_property
    def Q(self) -> NDArray[np.float64]:  # noqa: N802
        """The undiscounted return of each state and action of `DrunkardTabular-v0`, at best."""
        graph, states = self._graph, self._states
        returns = np.zeros((states.count, self.rules.ranks))
        returns[FIRST_PICK:] = 1 - 2 * self._losses[graph.to[states.moves]]
        returns[ENDINGS:FIRST_PICK] = np.array(REWARDS)[:, None]
        return returns

    @functools.cached_property
    def V(self) -> NDArray[np.float64]:  # noqa: N802
        """The optimal value of each state: 1 − 2 × its loser rate, and 0 once the game is over."""
        return np.asarray(self.Q.max(axis=1))

    def loser_rate(self, table: Table) -> float:
        """The exact loser rate of an action for each state. Endless play counts as 1/2.

        A dict may hold actions or Q rows. A state that it lacks gets its default, or else action 0.
        """
        graph, moves = self._graph, self._states.moves
        actions = self._states.check_table(table)[FIRST_PICK:, None]
        losses = losses_without(graph, moves[moves != np.take_along_axis(moves, actions, 1)])
        return float(losses[graph.to[graph.deals]].mean())

    @functools.cached_property
    def _states(self) -> States:
        return States(self.rules, self._graph)

    def bind(self, rules: Rules) -> Policy:
        if not rules.plays_like(self.rules):
            raise ValueError(f"this is the solution of {self.rules}, not of {rules}")

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            positions = positions_of(self._graph, worlds_of(decisions))
            _pick_best(self._graph, self._losses, positions, decisions.seeds, picks)
            return picks

        return policy


class Optimal(Agent):
    """Solves the game when it is bound, and then plays the solution."""

    view: View = "open"
    plans = True
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        return _last_solution(rules).bind(rules)


def solve(rules: Rules, progress: Callable[[str, int, int], None] | None = None) -> Solution:
    """Solve a two-player game of up to 4 ranks × 3 suits. `progress` gets (step, done, total)."""
    check_solvable(rules)

    def report(step: str) -> Callable[[int, int], None]:
        return functools.partial(progress or (lambda *_: None), step)

    graph = build_graph(rules, report("Finding positions"))
    tricks = mean_tricks(graph, report("Random play"))
    losses = least_losses(graph, chooses(graph, rules), report("Optimal play"))
    return Solution(rules, graph, losses, tricks)


_last_solution = functools.lru_cache(maxsize=1)(solve)


@kernel
def _pick_best(graph: Graph, losses: Any, positions: Any, seeds: Any, picks: Any) -> None:
    """Equally good moves are picked at random, or the play could go round in circles."""
    for index in range(len(positions)):
        first, least = graph.first_move[positions[index]], np.inf
        moves = graph.first_move[positions[index] + 1] - first
        for step in range(moves):
            move = first + (scale_down(seeds[index], moves) + step) % moves
            if losses[graph.to[move]] < least - _EQUALLY_GOOD:
                least, picks[index] = losses[graph.to[move]], graph.rank[move]
