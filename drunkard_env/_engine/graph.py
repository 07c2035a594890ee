"""Kernels that find every position that can come up, and where each pick leads."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine.jit import compiled, kernel
from drunkard_env._engine.machine.tally import count
from drunkard_env._engine.play import loser_share, run_on
from drunkard_env._engine.positions import EMPTY, clear_table, key_of, set_up, slot_of
from drunkard_env._engine.record import OVER, Record, Records, set_card

ENDINGS = 3
"""Positions 0, 1 and 2 end the game, with 0, 1 and 2 halves of the loss for the solver."""


class Graph(NamedTuple):
    keys: NDArray[np.int64]
    slots: NDArray[np.int32]
    """A hash table from keys to position numbers."""
    first_move: NDArray[np.int32]
    """The moves of position `n` run from `first_move[n]` up to `first_move[n + 1]`."""
    to: NDArray[np.int32]
    """Per move: the position that it leads to."""
    rank: NDArray[np.int8]
    cards: NDArray[np.int8]
    """Per move: the cards of its rank on offer."""
    tricks: NDArray[np.int8]
    """Per move: the tricks that it starts."""

    @property
    def deals(self) -> slice:
        """The first moves: one for each of the equally likely deals."""
        return slice(self.first_move[ENDINGS])


@kernel
def deal_all(games: Records, graph: Graph, ranks: Any) -> int:
    game, found, hand = games[0], ENDINGS, len(ranks) // 2
    for deal in range(graph.first_move[ENDINGS]):
        clear_table(game)
        game.size[0] = game.size[1] = hand
        for place in range(len(ranks)):
            set_card(game, place // hand, place % hand, 4 * ranks[place])
        found = _follow(game, graph, deal, found)
        _next_order(ranks)
    return found


@kernel
def expand(games: Records, graph: Graph, start: int, stop: int, found: int) -> int:
    game = games[0]
    for position in range(start, stop):
        set_up(game, int(graph.keys[position]))
        offer, move = game.on_offer[to_move(game)], graph.first_move[position]
        for rank in range(game.rules.ranks):
            if count(offer, rank):
                games[1] = game
                pick(games[1], rank)
                graph.rank[move], graph.cards[move] = rank, count(offer, rank)
                found, move = _follow(games[1], graph, move, found), move + 1
        graph.first_move[position + 1] = move
    return found


@kernel
def find_rows(games: Records, graph: Graph, positions: Any) -> None:
    """Write the position of the seat to move in each game, or EMPTY if the graph lacks it."""
    for row in range(len(games)):
        key = key_of(games[row], to_move(games[row]))
        positions[row] = graph.slots[slot_of(graph.slots, graph.keys, key)]


@compiled
def _follow(game: Record, graph: Graph, move: int, found: int) -> int:
    """Play on and note where the move leads. Returns the number of positions found so far."""
    run_on(game, 0)
    graph.tricks[move] = game.tricks
    if game.stage == OVER:
        graph.to[move] = 2 * loser_share(game.sharers, 0)
        return found
    key = key_of(game, 0)
    slot = slot_of(graph.slots, graph.keys, key)
    if graph.slots[slot] == EMPTY:
        graph.slots[slot], graph.keys[found] = found, key
        found += 1
    graph.to[move] = graph.slots[slot]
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
