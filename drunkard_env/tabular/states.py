"""The graph as a Markov decision process: numbered states, at each of which the learner picks."""

import functools
from collections.abc import Mapping, MutableMapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.rules import RANGES, Rules
from drunkard_env.tabular.graph import build_graph, check_solvable, chooses, positions_of
from drunkard_env.tabular.positions import ENDING_SHARES, ENDINGS, Graph

Table: TypeAlias = ArrayLike | Mapping[int, Any]
"""By state, in a list or a dict: an action, a row of Q values, or a row of probabilities."""

USUAL_RULES = Rules(ranks=4, suits=2)
FIRST_PICK = 2 * ENDINGS
"""Before it come the endings, and then a first state for games that reach each with no pick."""
REWARDS = (1.0, 0.0, -1.0)
"""For reaching each ending."""


class States:
    """The numbers of a graph's states, and what each action means in each."""

    def __init__(self, rules: Rules, graph: Graph) -> None:
        self.rules = rules
        self.graph = graph
        positions = np.flatnonzero(chooses(graph, rules))
        # People store tables, so the numbers follow the cards and not the order of the search.
        self._positions = positions[graph.keys[positions].argsort()]
        """The position of each state from `FIRST_PICK` on."""
        self.count = FIRST_PICK + len(positions)
        self.numbers = np.full(len(graph.keys), -1, np.int32)
        """The state of each position, or -1 where the pick is random."""
        self.numbers[:ENDINGS] = range(ENDINGS)
        self.numbers[self._positions] = np.arange(FIRST_PICK, self.count)

    def key(self, state: int) -> int:
        """The key of a state from `FIRST_PICK` on, which `unpack` turns into cards."""
        return int(self.graph.keys[self._positions[state - FIRST_PICK]])

    def of_games(self, batch: Batch, rows: Rows) -> Rows:
        """The state of the seat to move in each of these games."""
        games = Batch(batch.rules, batch.records[rows])
        return self.numbers[positions_of(self.graph, games)].astype(np.int64)

    def of_game(self, batch: Batch, row: int, has_pick: bool) -> int:
        """One game's state. If it is over, the first state of one that ends so with no pick."""
        if has_pick:
            return int(self.of_games(batch, batch.rows[row : row + 1])[0])
        return ENDINGS + ENDING_SHARES.index(batch.outcomes().loser_share[row])

    @functools.cached_property
    def moves(self) -> NDArray[np.int32]:
        """For each pick and action, the move of the nearest rank on offer, the lower of two."""
        actions = np.arange(self.rules.ranks, dtype=np.int8)
        first_moves = self.graph.first_move[self._positions, None]
        last_moves = self.graph.first_move[self._positions + 1, None] - 1
        rank_of_move = self.graph.rank
        moves = first_moves.repeat(len(actions), axis=1)
        # A position's moves go up by rank. Try each in turn, and take it where it is nearer.
        for step in range(1, len(actions)):
            others = np.minimum(first_moves + step, last_moves)
            is_nearer = abs(rank_of_move[others] - actions) < abs(rank_of_move[moves] - actions)
            moves = np.where(is_nearer, others, moves)
        return moves

    @functools.cached_property
    def masks(self) -> NDArray[np.int8]:
        """The ranks on offer in each state. With nothing on offer, all of them."""
        masks = np.ones((self.count, self.rules.ranks), np.int8)
        masks[FIRST_PICK:] = self.graph.rank[self.moves] == np.arange(self.rules.ranks)
        return masks

    def check_table(self, table: Table) -> NDArray[Any]:
        """An action for each state, or else a row of probabilities for each."""
        if isinstance(table, Mapping):
            table = self._listed(table)
        array = np.array(table, float)
        if array.shape not in ((self.count,), (self.count, self.rules.ranks)):
            raise ValueError(
                f"a table needs an action or a row of {self.rules.ranks} for each of the "
                f"{self.count:,} states of {self.rules}, not the shape {array.shape}"
            )
        if array.ndim == 2:
            return _read_rows(array)
        # Whole floats count too, since courses often start a table with `np.zeros`.
        wrong = np.flatnonzero(~np.isin(array, range(self.rules.ranks)))
        if len(wrong):
            raise ValueError(
                f"a table's actions must be whole numbers from 0 to {self.rules.ranks - 1}, "
                f"but state {wrong[0]} has {array[wrong[0]]:g}"
            )
        return array.astype(np.int64)

    def _listed(self, table: Mapping[Any, Any]) -> list[Any]:
        """A row for each state. An action becomes the row that gives it for sure."""
        self._check_keys(table)
        actions = np.arange(self.rules.ranks)
        rows = [actions == 0] * FIRST_PICK  # No action matters there, so a dict may lack them.
        for state in range(FIRST_PICK, self.count):
            entry = self._entry(table, state)
            if np.shape(entry) == actions.shape:
                rows.append(entry)
            elif np.shape(entry) == () and entry in range(self.rules.ranks):
                rows.append(actions == entry)
            else:
                raise ValueError(
                    f"a table needs an action or a list of {len(actions)} values for each state, "
                    f"but state {state} has {entry!r:.80}"
                )
        return rows

    def _check_keys(self, table: Mapping[Any, Any]) -> None:
        for key in table:
            if _is_number_as_text(key):
                raise ValueError(
                    f"a table's keys must be numbers, but this has the text {key!r:.80}, as JSON "
                    "gives. Write {int(state): entry for state, entry in table.items()}"
                )
            if not isinstance(key, Integral) or not 0 <= int(key) < self.count:
                raise ValueError(
                    f"a table's keys must be the states of {self.rules}, which are whole numbers "
                    f"from 0 to {self.count - 1:,}, not {key!r:.80}"
                )

    def _entry(self, table: Mapping[Any, Any], state: int) -> Any:
        """`table[state]`, as in a user's loop. A `defaultdict` is left as it was."""
        if state in table:
            return table[state]
        try:
            entry = table[state]
        except KeyError:
            raise ValueError(
                f"a table needs all {self.count:,} states of {self.rules}, but this has "
                f"{len(table):,} and lacks state {state}. If it is for another deck, give its "
                "rules. To pick 0 in the states that it lacks, give "
                "collections.defaultdict(int, table)"
            ) from None
        if state in table and isinstance(table, MutableMapping):
            del table[state]
        elif not np.array_equal(entry, table[state]):
            raise ValueError(
                f"a table must not pick at random, as this does in state {state}: "
                "have it give its probabilities"
            )
        return entry


def is_table(given: Any) -> bool:
    """Whether it is an array, a dict or a list of numbers, and so no list of agents."""
    first = given
    while isinstance(first, list | tuple) and first:
        first = first[0]
    is_listed = first is not given and isinstance(first, Real)
    return is_listed or isinstance(given, np.ndarray | Mapping)


def is_named_agents(given: object) -> bool:
    """Whether it is a dict of agents by name. A table that came from JSON has text keys too."""
    if not isinstance(given, Mapping) or not given:
        return False
    key, value = next(iter(given.items()))
    return isinstance(key, str) and not (_is_number_as_text(key) and _is_entry(value))


def _is_number_as_text(key: object) -> bool:
    return isinstance(key, str) and key.isdecimal()


def _is_entry(value: Any) -> bool:
    """An action, or a row with a value for each action."""
    return isinstance(value, Real) or (is_table(value) and len(value) <= RANGES["ranks"][1])


def _read_rows(rows: NDArray[np.float64]) -> NDArray[Any]:
    """Rows that sum to 1 are probabilities. Others are Q values, which mean their best action."""
    picks = rows[FIRST_PICK:]
    has_nan = np.isnan(picks).any(axis=1)
    sums_to_1 = np.isclose(picks.sum(axis=1), 1, atol=1e-3)
    # A row with a single 1 means the same either way, so it proves nothing.
    is_spread = sums_to_1 & (picks.max(axis=1) < 1)
    are_probabilities = (picks >= 0).all() and is_spread.any()

    is_wrong = has_nan
    if are_probabilities:
        is_wrong = ~sums_to_1
    if is_wrong.any():
        state = FIRST_PICK + is_wrong.argmax()
        raise ValueError(
            f"state {state} has the row {rows[state]}. Probabilities must sum to 1 in every "
            "state; for Q values, give Q.argmax(axis=1)"
        )
    if are_probabilities:
        return rows
    return np.asarray(rows.argmax(axis=1))


@functools.lru_cache(maxsize=1)
def states_of(rules: Rules) -> States:
    """The states of a small game. Finding them takes a while, so the latest are kept."""
    check_solvable(rules)
    return States(rules, build_graph(rules))
