"""Value iteration over the graph, in place (Gauss-Seidel).

A *sweep* sets each position's value from those of the positions that its moves lead to. Sweeps are
repeated until the values stop changing.
"""

import math

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.for_agents import kernel
from drunkard_env.tabular.graph import Report, no_report
from drunkard_env.tabular.positions import ENDING_SHARES, ENDINGS, Graph

COMPILES = "the solver"
TOLERANCE = 1e-10
"""Sweeps stop once no value changes by more than this share of its scale."""
_SCALE_OF_TRICKS = 100
_ENDLESS_LOSS = 0.5
"""A game that never ends counts as half a loss."""

Flags = NDArray[np.bool_]
"""One for each position."""
Values = NDArray[np.float64]
"""One for each position."""


def mean_tricks(graph: Graph, report: Report) -> float:
    """The mean length of random play; infinite if some games never end."""
    nowhere = np.zeros(len(graph.keys), np.bool_)
    if _endless(graph, chooses=nowhere).any():
        return math.inf
    tricks_left = np.zeros(len(graph.keys))
    _converge(
        graph,
        tricks_left,
        chooses=nowhere,
        may_stall=nowhere,
        report=report,
        per_trick=1.0,
        scale=_SCALE_OF_TRICKS,
    )
    return float((graph.tricks[graph.deals] + tricks_left[graph.after_deals]).mean())


def least_losses(graph: Graph, chooses: Flags, report: Report) -> Values:
    """Each position's loser rate under the best play.

    Wherever the solver can keep the game going for ever, it may settle for 1/2. Coming down from a
    sure loss then gives the true values; starting at 1/2 would reward stalling.
    """
    losses = _first_guess(graph, loss=1.0)
    _converge(graph, losses, chooses=chooses, may_stall=_endless(graph, chooses), report=report)
    return losses


def losses_with(graph: Graph, weights: NDArray[np.float64]) -> Values:
    """Each position's loser rate when its moves are drawn in proportion to these weights.

    Values start at 1/2, and so stay there wherever the game never ends.
    """
    weighted = graph._replace(cards=weights)
    nowhere = np.zeros(len(graph.keys), np.bool_)
    losses = _first_guess(graph, loss=_ENDLESS_LOSS)
    _converge(weighted, losses, chooses=nowhere, may_stall=nowhere, report=no_report)
    return losses


def _first_guess(graph: Graph, loss: float) -> Values:
    """The true loss at each ending, and this one at all other positions."""
    losses = np.full(len(graph.keys), loss)
    losses[:ENDINGS] = ENDING_SHARES
    return losses


def _converge(
    graph: Graph,
    values: Values,
    *,
    chooses: Flags,
    may_stall: Flags,
    report: Report,
    per_trick: float = 0.0,
    scale: float = 1.0,
) -> None:
    """Sweep until `values`, which are of about the size `scale`, stop changing."""
    while True:
        change = _sweep(graph, chooses, may_stall, per_trick, values) / scale
        if change <= TOLERANCE:
            break
        # The change shrinks by a steady factor, so its logarithm serves as progress.
        share_done = max(math.log(change) / math.log(TOLERANCE), 0)
        report(round(100 * share_done), 100)
    report(100, 100)


def _endless(graph: Graph, chooses: Flags) -> Flags:
    """The positions from which the solver can make sure that the game never ends."""
    endless = np.arange(len(graph.keys)) >= ENDINGS
    while _strike_out(graph, chooses, endless):
        pass
    return endless


@kernel
def _strike_out(graph: Graph, chooses: Flags, endless: Flags) -> bool:
    """Clear the flag of each position that may lead to one without it. Returns whether any did."""
    changed = False
    for position in range(len(endless) - 1, ENDINGS - 1, -1):
        if not endless[position]:
            continue
        first = graph.first_move[position]
        stop = graph.first_move[position + 1]
        endless_moves = 0
        for move in range(first, stop):
            endless_moves += endless[graph.to[move]]
        # The solver needs only one such move. Where the pick is random, all must be such.
        needed = 1 if chooses[position] else stop - first
        if endless_moves < needed:
            endless[position] = False
            changed = True
    return changed


@kernel
def _sweep(
    graph: Graph, chooses: Flags, may_stall: Flags, per_trick: float, values: Values
) -> float:
    """Update every value once, and return the largest change.

    A move is worth the value of the position that it leads to, plus `per_trick` for each trick on
    the way. Where the solver `chooses`, it takes the least. Elsewhere a random card is picked.
    """
    change = 0.0
    for position in range(len(values) - 1, ENDINGS - 1, -1):
        least = np.inf
        total = 0.0
        cards = 0
        for move in range(graph.first_move[position], graph.first_move[position + 1]):
            after_move = values[graph.to[move]] + per_trick * graph.tricks[move]
            least = min(least, after_move)
            total += after_move * graph.cards[move]
            cards += graph.cards[move]
        value = least if chooses[position] else total / cards
        if may_stall[position]:
            value = min(value, _ENDLESS_LOSS)
        change = max(change, abs(value - values[position]))
        values[position] = value
    return change
