"""`solve`, and its result, which also plays."""

import functools
import io
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_agents.solver.sweeps import least_losses, losses_with, mean_tricks
from drunkard_env import Agent, Decisions, Rules
from drunkard_env._engine.for_agents import kernel, scale_down
from drunkard_env.agent import Policy, worlds_of
from drunkard_env.layout import View
from drunkard_env.tabular.graph import (
    Report,
    build_graph,
    check_solvable,
    chooses,
    no_report,
    positions_of,
)
from drunkard_env.tabular.positions import ENDINGS, Graph
from drunkard_env.tabular.states import FIRST_PICK, REWARDS, States, Table

COMPILES = "the solver"
_EQUALLY_GOOD = 1e-9
"""Values that differ by less than this differ only by rounding."""


class Solution(Agent):
    """The exact values of a small game, as `solve` returns them.

    It is also an agent, which plays the best moves. It sees all cards to do so, and so it cheats.
    """

    view: View = "open"
    """As an agent, it is shown all cards."""
    plans = True
    thread_safe = True

    def __init__(
        self, rules: Rules, graph: Graph, losses: NDArray[np.float64], tricks: float
    ) -> None:
        self._graph = graph
        self._losses = losses
        self.rules = rules
        """The game that was solved."""
        self.positions = len(graph.keys) - ENDINGS
        """The number of pending picks that can come up."""
        self.random_mean_tricks = tricks
        """The mean number of tricks in a game between two random players."""
        self.optimal_loser_rate = float(losses[graph.after_deals].mean())
        """The least that a player who sees all cards loses against random play."""

    @functools.cached_property
    def Q(self) -> NDArray[np.float64]:  # noqa: N802
        """`Q[state, action]` in `DrunkardTabular-v0`: the undiscounted return with best play."""
        states = self._states
        loser_rates = self._losses[self._graph.to[states.moves]]
        returns = np.zeros((states.count, self.rules.ranks))
        returns[ENDINGS:FIRST_PICK] = np.array(REWARDS)[:, None]
        returns[FIRST_PICK:] = 1 - 2 * loser_rates
        return returns

    @functools.cached_property
    def V(self) -> NDArray[np.float64]:  # noqa: N802
        """The optimal value of each state: 1 − 2 × its loser rate, and 0 once the game is over."""
        return np.asarray(self.Q.max(axis=1))

    def loser_rate(self, policy: Table | str | Callable[[int], ArrayLike]) -> float:
        """Work out exactly how often a policy loses against random play.

        Args:
            policy: A table (an array, a list or a dict) or a function. For each state of
                `DrunkardTabular-v0` it gives an action, a Q value for each action, or a
                probability for each action. Or else one of the names `random`, `uniform`, `low`,
                `high` and `optimal`.

        Returns:
            The mean share of the loss over all deals, from 0 to 1. Endless play counts as 1/2.

        Raises:
            ValueError: If the table does not fit this game, if the function picks at random, or
                if the policy is an agent that goes by what it remembers.
        """
        losses = losses_with(self._graph, self._move_weights(policy))
        return float(losses[self._graph.after_deals].mean())

    def bind(self, rules: Rules) -> Policy:
        """Get ready to play.

        Args:
            rules: The game to play, which must be the one that was solved.

        Returns:
            A function that gives the best pick in each of many games.

        Raises:
            ValueError: If these are other rules.
        """
        if not rules.plays_like(self.rules):
            raise ValueError(f"this is the solution of {self.rules}, not of {rules}")

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            positions = positions_of(self._graph, worlds_of(decisions))
            _pick_best(self._graph, self._losses, positions, decisions.seeds, picks)
            return picks

        return policy

    def __repr__(self) -> str:
        return f"<Solution in which the best play loses {self.optimal_loser_rate:.3%}>"

    def _repr_png_(self) -> bytes:
        """For a notebook: how far the deal decides the game."""
        from matplotlib.figure import Figure  # It is slow to import.

        figure = Figure(figsize=(6, 3), layout="constrained")
        axes = figure.subplots()
        axes.hist(100 * self._losses[self._graph.after_deals], bins=20, range=(0, 100))
        axes.set_title(f"The best play loses {self.optimal_loser_rate:.3%} of all games")
        axes.set(xlabel="its loser rate once the cards are dealt, %", ylabel="deals")
        png = io.BytesIO()
        figure.savefig(png, format="png")
        return png.getvalue()

    @functools.cached_property
    def _states(self) -> States:
        return States(self.rules, self._graph)

    def _move_weights(
        self, policy: Table | str | Callable[[int], ArrayLike]
    ) -> NDArray[np.float64]:
        """For each move of the graph, a number in proportion to the chance that it is made."""
        # Random play goes by the cards on offer, and so do the picks that are not the policy's.
        weights = self._graph.cards[: self._graph.move_count].astype(np.float64)
        if isinstance(policy, str) and policy.lower() == "random":
            return weights
        chances = self._states.check_table(self._table_of(policy))[FIRST_PICK:]
        if chances.ndim == 1:  # One action for each state, which it takes for sure.
            chances = np.eye(self.rules.ranks)[chances]
        # Several actions mean the same move if their ranks are not on offer.
        weights[self._states.moves] = 0
        np.add.at(weights, self._states.moves, chances)
        return weights

    def _table_of(self, policy: Table | str | Callable[[int], ArrayLike]) -> Table:
        if isinstance(policy, str) or hasattr(policy, "bind"):
            return self._table_of_agent(policy)
        if callable(policy):
            return _table_of_function(policy, self._states.count)
        return policy

    def _table_of_agent(self, agent: object) -> NDArray[np.float64]:
        ranks = self.rules.ranks
        is_best = np.isclose(self.Q, self.V[:, None], rtol=0, atol=_EQUALLY_GOOD)
        chances = {
            "low": np.eye(ranks)[0],
            "high": np.eye(ranks)[-1],
            "uniform": np.full(ranks, 1 / ranks),
            "optimal": is_best / is_best.sum(axis=1, keepdims=True),
        }
        name = str(agent).lower()
        if name not in chances:
            raise ValueError(
                f"the agents with an exact rate are, by name, random, {', '.join(chances)}. "
                "The others go by what they remember, which a state does not hold: "
                f"measure {agent!r:.80} with evaluate(agent, solution.rules)"
            )
        return np.broadcast_to(chances[name], self.Q.shape)


def _table_of_function(function: Callable[[int], ArrayLike], states: int) -> Table:
    answers = [function(state) for state in range(states)]
    answers_again = [function(state) for state in range(states)]
    if not all(map(np.array_equal, answers, answers_again)):
        raise ValueError("this function picks at random: have it return its probabilities")
    return dict(enumerate(answers))


class Optimal(Agent):
    """Plays the solution of whichever small game it is given."""

    view: View = "open"
    plans = True
    thread_safe = True

    def bind(self, rules: Rules) -> Policy:
        """Solves the game first, unless it is the one that was solved last."""
        return _last_solution(rules).bind(rules)


def solve(rules: Rules, progress: Callable[[str, int, int], None] | None = None) -> Solution:
    """Work out the best play against a random opponent, for a player who sees all cards.

    Args:
        rules: A game of two players on a small deck, such as `Rules(ranks=4, suits=2)`. The
            largest is 4 ranks × 3 suits.
        progress: A function that is called now and then as `progress(step, done, total)`, where
            `step` says in words what the solver is doing.

    Returns:
        The exact values. They also serve as an agent.

    Raises:
        ValueError: If the deck is too large, or if the solver cannot do one of the rules.
    """
    check_solvable(rules)

    def report(step: str) -> Report:
        if progress is None:
            return no_report
        return functools.partial(progress, step)

    graph = build_graph(rules, report("Finding positions"))
    tricks = mean_tricks(graph, report("Random play"))
    losses = least_losses(graph, chooses(graph, rules), report("Optimal play"))
    return Solution(rules, graph, losses, tricks)


_last_solution = functools.lru_cache(maxsize=1)(solve)


@kernel
def _pick_best(
    graph: Graph,
    losses: NDArray[np.float64],
    positions: NDArray[np.int64],
    seeds: NDArray[np.uint64],
    picks: NDArray[np.int64],
) -> None:
    """Write the rank of each position's best move into `picks`."""
    for index in range(len(positions)):
        first = graph.first_move[positions[index]]
        moves = graph.first_move[positions[index] + 1] - first
        # Start at a random move. Always taking the first of equals could go round in circles.
        start = scale_down(seeds[index], moves)
        least = np.inf
        for step in range(moves):
            move = first + (start + step) % moves
            loss = losses[graph.to[move]]
            if loss < least - _EQUALLY_GOOD:
                least = loss
                picks[index] = graph.rank[move]
