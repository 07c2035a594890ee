"""`solve`, and its result, which also plays."""

import functools
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.solver.sweeps import least_losses, losses_with, mean_tricks
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.for_agents import kernel, scale_down
from drunkard_env.agent import Policy, worlds_of
from drunkard_env.layout import View
from drunkard_env.tabular.graph import build_graph, check_solvable, chooses, positions_of
from drunkard_env.tabular.positions import ENDINGS, Graph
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

    def loser_rate(self, policy: Table | str | Callable[[int], Any]) -> float:
        """The exact loser rate of a table, a function of the state, or a simple agent by name.

        For each state, a table or a function gives an action, Q values or probabilities. Endless
        play counts as 1/2.
        """
        graph, moves = self._graph, self._states.moves
        weights = graph.cards[: graph.first_move[-1]].astype(np.float64)
        if not (isinstance(policy, str) and policy.lower() == "random"):
            table = self._states.check_table(self._table_of(policy))[FIRST_PICK:]
            weights[moves] = 0
            np.add.at(weights, moves, table if table.ndim == 2 else np.eye(moves.shape[1])[table])
        return float(losses_with(graph, weights)[graph.to[graph.deals]].mean())

    def _table_of(self, policy: Any) -> Any:
        count, ranks = self._states.count, self.rules.ranks
        if isinstance(policy, str) or hasattr(policy, "bind"):
            best = np.isclose(self.Q, self.V[:, None], rtol=0, atol=_EQUALLY_GOOD)
            rows = {"low": np.eye(ranks)[0], "high": np.eye(ranks)[-1], "uniform": 1 / ranks}
            rows["optimal"] = best / best.sum(axis=1, keepdims=True)
            if str(policy).lower() not in rows:
                raise ValueError(
                    f"the agents with an exact rate are, by name, random, {', '.join(rows)}. "
                    "The others go by what they remember, which a state does not hold: "
                    f"measure {policy!r:.80} with evaluate(agent, solution.rules)"
                )
            return np.broadcast_to(rows[policy.lower()], (count, ranks))
        if not callable(policy):
            return policy
        first, again = ([policy(state) for state in range(count)] for _ in range(2))
        if not all(map(np.array_equal, first, again)):
            raise ValueError("this function picks at random: have it return its probabilities")
        return dict(enumerate(first))

    def __repr__(self) -> str:
        return f"<Solution in which the best play loses {self.optimal_loser_rate:.3%}>"

    def _repr_png_(self) -> bytes:
        """For a notebook: how far the deal decides the game."""
        from matplotlib.figure import Figure  # It is slow to import.

        figure, png = Figure((6, 3), layout="constrained"), io.BytesIO()
        axes = figure.subplots()
        axes.hist(100 * self._losses[self._graph.to[self._graph.deals]], 20, range=(0, 100))
        axes.set_title(f"The best play loses {self.optimal_loser_rate:.3%} of all games")
        axes.set(xlabel="its loser rate once the cards are dealt, %", ylabel="deals")
        figure.savefig(png, format="png")
        return png.getvalue()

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
