"""A small two-player game as a graph of all its positions. The engine plays every move."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.cards import check_hands
from drunkard_env.rules import Decision, Rules, check_rules
from drunkard_env.tabular.keys import ARRANGING, MOST_CARDS, THEIR_PICK, decks_of
from drunkard_env.tabular.positions import (
    EMPTY,
    ENDINGS,
    Graph,
    deal_orders,
    find_positions,
    make_moves,
    note_moves,
)

MAX_STATES = 5_000_000
_MOVES_PER_CALL = 2048
_KINDS_OF_PICK = 4
"""A tie choice or an order, by either seat."""

Report = Callable[[int, int], None]
"""Is told how much of some work is done, and how much there is in all."""


def no_report(done: int, total: int) -> None:
    """For work that nobody watches."""


def build_graph(rules: Rules, report: Report = no_report) -> Graph:
    """Follow every deal, and then every move of each position found, until none is new."""
    # A shuffle is a run of random picks, so the engine is told to ask for every order.
    batch = Batch(dataclasses.replace(rules, reorder="trick"), _MOVES_PER_CALL)
    deals = _all_orders(rules)
    graph = _empty_graph(rules, len(deals))

    found = ENDINGS
    for first_move in range(0, len(deals), _MOVES_PER_CALL):
        some_deals = deals[first_move : first_move + _MOVES_PER_CALL]
        deal_orders(batch.records, some_deals)
        found = _follow_moves(batch, graph, first_move, len(some_deals), found)

    done = ENDINGS
    while done < found:
        stop = min(done + _MOVES_PER_CALL // rules.ranks, found)
        moves = make_moves(batch.records, graph, done, stop)
        found = _follow_moves(batch, graph, int(graph.first_move[done]), moves, found)
        done = stop
        report(done, found)
    return graph._replace(keys=graph.keys[:found], first_move=graph.first_move[: found + 1])


def _empty_graph(rules: Rules, deals: int) -> Graph:
    """With room for all that could be found. Room that is never written to takes no memory."""
    # At every pick, two cards or more are in the pot.
    pairs_of_decks = sum(count_orders(rules, held) * (held + 1) for held in range(rules.cards - 1))
    positions = ENDINGS + _KINDS_OF_PICK * pairs_of_decks
    moves = deals + positions * rules.ranks
    graph = Graph(
        keys=np.zeros(positions, np.int64),
        slots=np.full(positions + positions // 2, EMPTY, np.int32),
        first_move=np.zeros(positions + 1, np.int32),
        to=np.zeros(moves, np.int32),
        rank=np.zeros(moves, np.int8),
        cards=np.zeros(moves, np.int8),
        tricks=np.zeros(moves, np.int8),
    )
    graph.first_move[: ENDINGS + 1] = deals  # The deals come first, and endings have no moves.
    return graph


def _follow_moves(batch: Batch, graph: Graph, first_move: int, moves: int, found: int) -> int:
    """Play on after the moves just made in the batch. Returns the positions found so far."""
    batch.run_on(batch.rows[:moves])
    return note_moves(batch.records[:moves], graph, first_move, found)


def _all_orders(rules: Rules) -> NDArray[np.int64]:
    """Each order that the deck's ranks can have, in dictionary order."""
    orders = np.zeros((1, 0), np.int64)
    for _ in range(rules.cards):
        # Continue each order with every rank of which it has not used all cards.
        used = (orders[:, :, None] == np.arange(rules.ranks)).sum(axis=1)
        rows, ranks = (used < rules.suits).nonzero()
        orders = np.column_stack([orders[rows], ranks])
    return orders


def chooses(graph: Graph, rules: Rules) -> NDArray[np.bool_]:
    """The positions at which the solver picks. At the others, the pick is random."""
    random_kinds = THEIR_PICK
    if rules.reorder != "trick":
        random_kinds |= ARRANGING  # Such picks only stand for a shuffle.
    is_own_pick: NDArray[np.bool_] = (graph.keys & random_kinds) == 0
    is_own_pick[:ENDINGS] = False
    return is_own_pick


def positions_of(graph: Graph, batch: Batch) -> Rows:
    """The position of the seat to move in each game."""
    positions = np.empty(len(batch.rows), np.int64)
    find_positions(batch.records, graph, positions)
    if (positions == EMPTY).any():
        raise ValueError("the solution has only positions that follow from a full deal")
    return positions


def unpack(key: int, rules: Rules) -> tuple[Decision, list[list[int]]]:
    """The decision, and the ranks in the solver's deck, the other, the pot and the offer."""
    deck, other_deck = decks_of(key)
    held = deck + other_deck
    pot = []
    for rank in range(rules.ranks):
        pot += [rank] * (rules.suits - held.count(rank))
    if key & ARRANGING:
        return "trick", [deck, other_deck, pot, pot]
    return "tie", [deck, other_deck, pot, deck[: rules.face_down_cards + 1]]


def count_between_tricks(rules: Rules) -> int:
    """How many ways the deck can lie in two hands."""
    return count_orders(rules, rules.cards) * (rules.cards - 1)


def count_orders(rules: Rules, length: int) -> int:
    """How many sequences of ranks of this length the deck can make."""
    ways = [1] + [0] * length  # For each length, with the ranks so far.
    for _ in range(rules.ranks):
        for size in range(length, 0, -1):  # Some of its places go to the new rank.
            for new in range(1, min(rules.suits, size) + 1):
                ways[size] += ways[size - new] * math.comb(size, new)
    return ways[length]


def is_solvable(rules: Rules) -> bool:
    """Whether `check_solvable` lets these rules pass."""
    try:
        check_solvable(rules)
    except ValueError:
        return False
    return True


def check_solvable(rules: Rules) -> None:
    """Raise a ValueError that says why, if the graph of this game cannot be built."""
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
