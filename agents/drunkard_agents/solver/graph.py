"""Every position that can come up, and where each pick leads. The engine plays all the moves."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_agents.solver.positions import EMPTY, clear_table, key_of, set_up, slot_of
from drunkard_env import Rules
from drunkard_env.batch import new_records
from drunkard_env.engine.base.jit import compiled, kernel
from drunkard_env.engine.base.tally import count
from drunkard_env.engine.decisions import pick, to_move
from drunkard_env.engine.play import loser_share, run_on
from drunkard_env.engine.record import OVER, Record, Records, set_card

ENDINGS = 3
"""Positions 0, 1 and 2 end the game, with 0, 1 and 2 halves of the loss for the solver."""
MOVE = np.dtype(
    [("to", np.int32), ("rank", np.int8), ("cards", np.int8), ("tricks", np.int8)], align=True
)
_POSITIONS_PER_CALL = 100_000


class Graph(NamedTuple):
    keys: NDArray[np.int64]
    slots: NDArray[np.int32]
    """A hash table from keys to position numbers."""
    first_move: NDArray[np.int32]
    """The moves of position `n` run from `first_move[n]` up to `first_move[n + 1]`."""
    moves: NDArray[Any]
    """Each has a rank, the cards of that rank on offer, and the tricks that it starts."""
    deals: NDArray[Any]
    """For each of the equally likely deals, the move to its first position."""


def count_orders(rules: Rules, length: int) -> int:
    """How many sequences of ranks of this length the deck can make."""
    ways = [1] + [0] * length
    for _ in range(rules.ranks):
        ways = [
            sum(
                ways[size - new] * math.comb(size, new) for new in range(min(rules.suits, size) + 1)
            )
            for size in range(length + 1)
        ]
    return ways[length]


def build_graph(rules: Rules, report: Callable[[int, int], None]) -> Graph:
    # A shuffle is a run of random picks, so the engine is told to ask for every order.
    games = new_records(dataclasses.replace(rules, reorder="trick"), 2)
    # There are four kinds of pick, each with two cards or more in the pot. Room that is never
    # written to takes no memory.
    room = ENDINGS + 4 * sum(
        count_orders(rules, size) * (size + 1) for size in range(rules.cards - 1)
    )
    graph = Graph(
        keys=np.zeros(room, np.int64),
        slots=np.full(room + room // 2, EMPTY, np.int32),
        first_move=np.zeros(room + 1, np.int32),
        moves=np.empty(room * rules.ranks, MOVE),
        deals=np.empty(count_orders(rules, rules.cards), MOVE),
    )
    found = _deal_all(games, graph, np.repeat(np.arange(rules.ranks), rules.suits))
    done = ENDINGS
    while done < found:
        stop = min(done + _POSITIONS_PER_CALL, found)
        done, found = stop, _expand(games, graph, done, stop, found)
        report(done, found)
    return graph._replace(keys=graph.keys[:found], first_move=graph.first_move[: found + 1])


@kernel
def _deal_all(games: Records, graph: Graph, ranks: Any) -> int:
    game, found, hand = games[0], ENDINGS, len(ranks) // 2
    for deal in range(len(graph.deals)):
        clear_table(game)
        game.size[0] = game.size[1] = hand
        for place in range(len(ranks)):
            set_card(game, place // hand, place % hand, 4 * ranks[place])
        found = _follow(game, graph, graph.deals[deal], found)
        _next_order(ranks)
    return found


@kernel
def _expand(games: Records, graph: Graph, start: int, stop: int, found: int) -> int:
    for position in range(start, stop):
        set_up(games[0], graph.keys[position])
        offer, at = games[0].on_offer[to_move(games[0])], graph.first_move[position]
        for rank in range(games[0].ranks):
            if count(offer, rank):
                games[1] = games[0]
                pick(games[1], rank)
                move = graph.moves[at]
                move.rank, move.cards = rank, count(offer, rank)
                found, at = _follow(games[1], graph, move, found), at + 1
        graph.first_move[position + 1] = at
    return found


@compiled
def _follow(game: Record, graph: Graph, move: Record, found: int) -> int:
    """Play on and note where the move leads. Returns the number of positions found so far."""
    run_on(game, 0)
    move.tricks = game.tricks
    if game.stage == OVER:
        move.to = 2 * loser_share(game, 0)
        return found
    key = key_of(game, 0)
    slot = slot_of(graph.slots, graph.keys, key)
    if graph.slots[slot] == EMPTY:
        graph.slots[slot], graph.keys[found] = found, key
        found += 1
    move.to = graph.slots[slot]
    return found


@compiled
def _next_order(ranks: Any) -> None:
    """Step to the next order in dictionary order, if there is one."""
    last = rise = len(ranks) - 1
    while rise and ranks[rise - 1] >= ranks[rise]:
        rise -= 1
    if rise:
        larger = last
        while ranks[larger] <= ranks[rise - 1]:
            larger -= 1
        ranks[rise - 1], ranks[larger] = ranks[larger], ranks[rise - 1]
        for step in range((last - rise + 1) // 2):
            ranks[rise + step], ranks[last - step] = ranks[last - step], ranks[rise + step]
