"""`solve`, and its result, which also plays."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.solver.graph import ENDINGS, Graph, build_graph, count_orders
from drunkard_agents.solver.positions import EMPTY, MOST_CARDS, key_of, slot_of
from drunkard_agents.solver.sweeps import least_losses, mean_tricks
from drunkard_env import Agent, Decisions, Rules
from drunkard_env.agent import Policy
from drunkard_env.cards import check_hands
from drunkard_env.engine.base.chance import scale_down
from drunkard_env.engine.base.jit import kernel
from drunkard_env.engine.decisions import to_move
from drunkard_env.engine.record import Records
from drunkard_env.layout import View
from drunkard_env.rules import check_rules
from drunkard_env.sampler import worlds_of

MAX_STATES = 5_000_000
_EQUALLY_GOOD = 1e-9
_UNKNOWN = -1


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
        self.optimal_loser_rate = float(losses[graph.deals["to"]].mean())
        """The least that a player who sees all cards loses against random play."""
        self._graph, self._losses = graph, losses

    def bind(self, rules: Rules) -> Policy:
        if not rules.plays_like(self.rules):
            raise ValueError(f"this is the solution of {self.rules}, not of {rules}")

        def policy(decisions: Decisions) -> NDArray[np.int64]:
            picks = np.empty(len(decisions.offers), np.int64)
            _look_up(self._graph, self._losses, worlds_of(decisions), decisions.seeds, picks)
            if (picks == _UNKNOWN).any():
                raise ValueError("the solution has only positions that follow from a full deal")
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
    losses = least_losses(graph, rules.reorder == "trick", report("Optimal play"))
    return Solution(rules, graph, losses, tricks)


_last_solution = functools.lru_cache(maxsize=1)(solve)


def check_solvable(rules: Rules) -> None:
    if check_rules(rules).players != 2:
        raise ValueError(f"the solver is for 2 players, not {rules.players}")
    if rules.reorder == "deck":
        raise ValueError("the solver cannot do reorder='deck': both players arrange unseen at once")
    if rules.reorder == "off" and rules.put_back != "random":
        raise ValueError(
            f"the solver needs put_back='random', not {rules.put_back!r}: "
            "its positions do not keep the order of the pot"
        )
    if rules.max_tricks < Rules.max_tricks:
        raise ValueError(
            f"the solver counts no tricks, so max_tricks must be {Rules.max_tricks:,} or more, "
            f"not {rules.max_tricks:,}"
        )
    states = count_orders(rules, rules.cards) * (rules.cards - 1)
    if states > MAX_STATES or rules.cards > MOST_CARDS:
        count = f"{states:,}" if states < 10**15 else f"about {states:.1e}"
        raise ValueError(
            f"{rules.ranks} ranks × {rules.suits} suits make {count} states between tricks, and "
            f"the solver takes {MAX_STATES:,} at most: try ranks=3, or ranks=4 with suits=3"
        )
    check_hands(None, rules)


@kernel
def _look_up(graph: Graph, losses: Any, games: Records, seeds: Any, picks: Any) -> None:
    """Equally good moves are picked at random, or the play could go round in circles."""
    for index in range(len(games)):
        key = key_of(games[index], to_move(games[index]))
        position, picks[index] = graph.slots[slot_of(graph.slots, graph.keys, key)], _UNKNOWN
        if position == EMPTY:
            continue
        first, least = graph.first_move[position], np.inf
        moves = graph.first_move[position + 1] - first
        for step in range(moves):
            move = graph.moves[first + (scale_down(seeds[index], moves) + step) % moves]
            if losses[move.to] < least - _EQUALLY_GOOD:
                least, picks[index] = losses[move.to], move.rank
