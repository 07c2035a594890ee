"""The graph as a Markov decision process: numbered states, at each of which the learner picks."""

import functools
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.rules import Rules
from drunkard_env.tabular.graph import (
    ENDING_SHARES,
    ENDINGS,
    Graph,
    Position,
    build_graph,
    check_solvable,
    chooses,
    positions_of,
    unpack,
)

Table: TypeAlias = ArrayLike | Mapping[int, Any]
"""An action for each state, or a dict from states to actions or to Q rows."""

USUAL_RULES = Rules(ranks=4, suits=2)
FIRST_PICK = 2 * ENDINGS
"""Before it come the endings, and then a first state for games that reach each with no pick."""
REWARDS = (1.0, 0.0, -1.0)
"""For reaching each ending."""


class States:
    def __init__(self, rules: Rules, graph: Graph) -> None:
        self.rules, self.graph = rules, graph
        picks = chooses(graph, rules).nonzero()[0]
        # People store tables, so the numbers follow the cards and not the order of the search.
        self._picks = picks[graph.keys[picks].argsort()]
        self.count = FIRST_PICK + len(picks)
        self.numbers = np.full(len(graph.keys), -1, np.int32)
        """The state of each position, or -1 where the pick is random."""
        self.numbers[:ENDINGS] = range(ENDINGS)
        self.numbers[self._picks] = np.arange(FIRST_PICK, self.count)

    def position(self, state: int) -> Position:
        return unpack(int(self.graph.keys[self._picks[state - FIRST_PICK]]), self.rules)

    def of_games(self, batch: Batch, rows: Rows) -> Rows:
        """The state of the seat to move in each of these games."""
        games = Batch(batch.rules, batch.records[rows])
        return self.numbers[positions_of(self.graph, games)].astype(np.int64)

    def of_game(self, batch: Batch, row: int, has_pick: bool) -> int:
        """For a game that is over, it is the first state of one that ends so with no pick."""
        if has_pick:
            return int(self.of_games(batch, batch.rows[row : row + 1])[0])
        return ENDINGS + ENDING_SHARES.index(batch.outcomes().loser_share[row])

    @functools.cached_property
    def moves(self) -> NDArray[np.int32]:
        """For each pick and action, the move of the nearest rank on offer, the lower of two."""
        graph, actions = self.graph, np.arange(self.rules.ranks, dtype=np.int8)
        first, stop = (graph.first_move[self._picks + more, None] for more in (0, 1))
        moves = first.repeat(len(actions), axis=1)
        for step in range(1, len(actions)):
            other = np.minimum(first + step, stop - 1)
            nearer = abs(graph.rank[other] - actions) < abs(graph.rank[moves] - actions)
            moves = np.where(nearer, other, moves)
        return moves

    @functools.cached_property
    def masks(self) -> NDArray[np.int8]:
        """The ranks on offer in each state. With nothing on offer, all of them."""
        masks = np.ones((self.count, self.rules.ranks), np.int8)
        masks[FIRST_PICK:] = self.graph.rank[self.moves] == np.arange(self.rules.ranks)
        return masks

    def check_table(self, table: Table) -> Rows:
        """An action for each state."""
        actions = _as_actions(self._listed(table) if isinstance(table, Mapping) else table)
        if len(actions) != self.count:
            raise ValueError(
                f"a table needs an action for each of the {self.count:,} states of {self.rules}, "
                f"not {len(actions):,} actions"
            )
        if len(wrong := ((actions < 0) | (actions >= self.rules.ranks)).nonzero()[0]):
            raise ValueError(
                f"a table's actions must be ranks from 0 to {self.rules.ranks - 1}, "
                f"but state {wrong[0]} has {actions[wrong[0]]}"
            )
        return actions.astype(np.int64)

    def _listed(self, table: Mapping[Any, Any]) -> list[Any]:
        """A Q row stands for its best action. A missing state gets the default, or else 0."""
        for state in table:
            if not isinstance(state, Integral) or not 0 <= int(state) < self.count:
                raise ValueError(
                    f"a table's keys must be the states of {self.rules}, which are whole numbers "
                    f"from 0 to {self.count - 1:,}, not {state!r:.80}"
                )
        default, row = getattr(table, "default_factory", None) or int, (self.rules.ranks,)
        entries = [table[state] if state in table else default() for state in range(self.count)]
        for state, entry in enumerate(entries):
            if not isinstance(entry, Real) and np.shape(entry) != row:
                raise ValueError(
                    f"a table needs an action or a list of {row[0]} values for each state, "
                    f"but state {state} has {entry!r:.80}"
                )
        return [entry if isinstance(entry, Real) else np.argmax(entry) for entry in entries]


def is_table(given: Any) -> bool:
    """A list of agents is none."""
    first = given
    while isinstance(first, list | tuple) and first:
        first = first[0]
    is_listed = first is not given and isinstance(first, Real)
    return is_listed or isinstance(given, np.ndarray | Mapping)


def _as_actions(table: ArrayLike) -> NDArray[Any]:
    """Whole floats count too, since courses often start a table with `np.zeros`."""
    try:
        actions = np.array(table)
    except ValueError:
        raise ValueError("a table must hold one number for each state") from None
    if actions.ndim != 1:
        hint = ": for a Q table, give Q.argmax(axis=1)" if actions.ndim == 2 else ""
        raise ValueError(f"a table has one action a state, not the shape {actions.shape}{hint}")
    if actions.dtype.kind not in "iuf" or (actions != actions.round()).any():
        raise ValueError(f"a table's actions must be whole numbers, not {actions!r:.80}")
    return actions


@functools.lru_cache(maxsize=1)
def states_of(rules: Rules) -> States:
    check_solvable(rules)
    return States(rules, build_graph(rules))
