"""Value iteration over the graph, in place (Gauss-Seidel)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.for_agents import kernel
from drunkard_env.tabular.positions import ENDING_SHARES, ENDINGS, Graph

COMPILES = "the solver"
TOLERANCE = 1e-10
"""Sweeps stop once no value changes by more than this share of its scale."""

Report = Callable[[int, int], None]


def mean_tricks(graph: Graph, report: Report) -> float:
    """The mean length of random play; infinite if some games never end."""
    nobody_chooses = np.zeros(len(graph.keys), np.bool_)
    if _endless(graph, nobody_chooses).any():
        return math.inf
    tricks = np.zeros(len(graph.keys))
    _converge(lambda: _sweep(graph, nobody_chooses, nobody_chooses, 1.0, tricks) / 100, report)
    return float((graph.tricks[graph.deals] + tricks[graph.to[graph.deals]]).mean())


def least_losses(graph: Graph, chooses: NDArray[np.bool_], report: Report) -> NDArray[np.float64]:
    """Each position's loser rate under the best play.

    Wherever the solver can keep the game going for ever, it may settle for 1/2. Coming down from a
    sure loss then gives the true values; starting at 1/2 would reward stalling.
    """
    may_settle, losses = _endless(graph, chooses), np.ones(len(graph.keys))
    losses[:ENDINGS] = ENDING_SHARES
    _converge(lambda: _sweep(graph, chooses, may_settle, 0.0, losses), report)
    return losses


def losses_with(graph: Graph, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each position's loser rate when its moves are drawn in proportion to these weights.

    Values start at 1/2, and so stay there wherever the game never ends.
    """
    graph, nowhere = graph._replace(cards=weights), np.zeros(len(graph.keys), np.bool_)
    losses = np.full(len(graph.keys), 0.5)
    losses[:ENDINGS] = ENDING_SHARES
    _converge(lambda: _sweep(graph, nowhere, nowhere, 0.0, losses), lambda *_: None)
    return losses


def _converge(sweep: Callable[[], float], report: Report) -> None:
    """The change shrinks by a steady factor, so its logarithm serves as progress."""
    while (change := sweep()) > TOLERANCE:
        report(round(100 * max(math.log(change) / math.log(TOLERANCE), 0)), 100)
    report(100, 100)


def _endless(graph: Graph, chooses: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The positions from which the solver can make sure that the game never ends."""
    endless = np.arange(len(graph.keys)) >= ENDINGS
    while _strike_out(graph, chooses, endless):
        pass
    return endless


@kernel
def _strike_out(graph: Graph, chooses: Any, endless: Any) -> bool:
    changed = False
    for position in range(len(endless) - 1, ENDINGS - 1, -1):
        if endless[position]:
            first, stop, staying = graph.first_move[position], graph.first_move[position + 1], 0
            for move in range(first, stop):
                staying += endless[graph.to[move]]
            if staying < (1 if chooses[position] else stop - first):
                endless[position], changed = False, True
    return changed


@kernel
def _sweep(graph: Graph, chooses: Any, may_settle: Any, per_trick: float, values: Any) -> float:
    """Update every value once, and return the largest change."""
    change = 0.0
    for position in range(len(values) - 1, ENDINGS - 1, -1):
        least, weighted, cards = np.inf, 0.0, 0
        for move in range(graph.first_move[position], graph.first_move[position + 1]):
            value = values[graph.to[move]] + per_trick * graph.tricks[move]
            least, weighted = min(least, value), weighted + value * graph.cards[move]
            cards += graph.cards[move]
        value = least if chooses[position] else weighted / cards
        value = min(value, 0.5) if may_settle[position] else value
        change, values[position] = max(change, abs(value - values[position])), value
    return change
