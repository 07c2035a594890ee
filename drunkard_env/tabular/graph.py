"""A small two-player game as a graph of all its positions. The engine plays every move."""

import dataclasses
import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.cards import check_hands
from drunkard_env.rules import Decision, Rules, check_rules
from drunkard_env.tabular.positions import (
    ARRANGING,
    EMPTY,
    ENDINGS,
    MOST_CARDS,
    THEIR_PICK,
    Graph,
    deal_orders,
    find_rows,
    make_moves,
    note_moves,
)

MAX_STATES = 5_000_000
_MOVES_PER_CALL = 2048


def build_graph(rules: Rules, report: Callable[[int, int], None] = lambda *_: None) -> Graph:
    # A shuffle is a run of random picks, so the engine is told to ask for every order.
    batch = Batch(dataclasses.replace(rules, reorder="trick"), _MOVES_PER_CALL)
    # There are four kinds of pick, each with two cards or more in the pot. Room that is never
    # written to takes no memory.
    pairs_of_decks = sum(count_orders(rules, size) * (size + 1) for size in range(rules.cards - 1))
    room = ENDINGS + 4 * pairs_of_decks
    orders = _all_orders(rules)
    deals = len(orders)
    moves = deals + room * rules.ranks
    graph = Graph(
        np.zeros(room, np.int64),
        np.full(room + room // 2, EMPTY, np.int32),
        np.zeros(room + 1, np.int32),
        np.zeros(moves, np.int32),
        *(np.zeros(moves, np.int8) for _ in ("rank", "cards", "tricks")),
    )
    graph.first_move[: ENDINGS + 1] = deals
    done = found = ENDINGS

    def follow(first: int, count: int) -> int:
        batch.run_on(batch.rows[:count])
        return note_moves(batch.records[:count], graph, first, found)

    for first in range(0, deals, _MOVES_PER_CALL):
        deal_orders(batch.records, orders[first : first + _MOVES_PER_CALL])
        found = follow(first, min(deals - first, _MOVES_PER_CALL))
    while done < found:
        stop = min(done + _MOVES_PER_CALL // rules.ranks, found)
        count = make_moves(batch.records, graph, done, stop)
        done, found = stop, follow(int(graph.first_move[done]), count)
        report(done, found)
    return graph._replace(keys=graph.keys[:found], first_move=graph.first_move[: found + 1])


def _all_orders(rules: Rules) -> NDArray[np.int64]:
    """Each order that the deck's ranks can have, in dictionary order."""
    orders = np.zeros((1, 0), np.int64)
    for _ in range(rules.cards):
        used = (orders[:, :, None] == np.arange(rules.ranks)).sum(axis=1)
        rows, ranks = (used < rules.suits).nonzero()
        orders = np.column_stack([orders[rows], ranks])
    return orders


def chooses(graph: Graph, rules: Rules) -> NDArray[np.bool_]:
    """The positions at which the solving seat picks. At the others, the pick is random."""
    random = THEIR_PICK if rules.reorder == "trick" else THEIR_PICK | ARRANGING
    return np.asarray((graph.keys & random == 0) & (np.arange(len(graph.keys)) >= ENDINGS))


def positions_of(graph: Graph, batch: Batch) -> Rows:
    """The position of the seat to move in each game."""
    positions = np.empty(len(batch.rows), np.int64)
    find_rows(batch.records, graph, positions)
    if (positions == EMPTY).any():
        raise ValueError("the solution has only positions that follow from a full deal")
    return positions


def unpack(key: int, rules: Rules) -> tuple[Decision, list[list[int]]]:
    """The ranks in the solving seat's deck, the other deck, the pot and the offer."""
    digits = (key >> shift & 15 for shift in itertools.count(2, 4))
    deck, other_deck = (list(itertools.islice(digits, next(digits))) for _ in range(2))
    held = deck + other_deck
    pot = [rank for rank in range(rules.ranks) for _ in range(rules.suits - held.count(rank))]
    if key & ARRANGING:
        return "trick", [deck, other_deck, pot, pot]
    return "tie", [deck, other_deck, pot, deck[: rules.face_down_cards + 1]]


def count_between_tricks(rules: Rules) -> int:
    """How many ways the deck can lie in two hands."""
    return count_orders(rules, rules.cards) * (rules.cards - 1)


def count_orders(rules: Rules, length: int) -> int:
    """How many sequences of ranks of this length the deck can make."""
    ways = [1] + [0] * length
    for _ in range(rules.ranks):
        for size in range(length, 0, -1):  # Some of its places go to the new rank.
            for new in range(1, min(rules.suits, size) + 1):
                ways[size] += ways[size - new] * math.comb(size, new)
    return ways[length]


def is_solvable(rules: Rules) -> bool:
    try:
        check_solvable(rules)
    except ValueError:
        return False
    return True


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
    states = count_between_tricks(rules)
    if states > MAX_STATES or rules.cards > MOST_CARDS:
        count = f"{states:,}" if states < 10**15 else f"about {states:.1e}"
        raise ValueError(
            f"{rules.ranks} ranks × {rules.suits} suits make {count} states between tricks, and "
            f"the solver takes {MAX_STATES:,} at most: try ranks=3, or ranks=4 with suits=3"
        )
    check_hands(None, rules)
