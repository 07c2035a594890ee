"""The graph of a game's positions, and the kernels that find them and where each pick leads.

A *position* is a pending pick, as `keys.py` explains. A *move* is a deal, or one of the ranks that
can be picked at a position. Both are numbered in the order in which they are found.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine.chance import branch, scale_down
from drunkard_env._engine.machine.jit import inlined, kernel
from drunkard_env._engine.machine.tally import UNSEEN, count, lowest, one
from drunkard_env._engine.play import loser_share
from drunkard_env._engine.record import OVER, Records, set_card
from drunkard_env.tabular.keys import any_card_of, clear_table, key_of, set_up

COMPILES = "the listing of all states"
ENDING_SHARES = (0.0, 0.5, 1.0)
"""The first positions end the game, with these shares of the loss for the solver."""
ENDINGS = len(ENDING_SHARES)
EMPTY = 0
"""In a free slot of the hash table. Position 0 is an ending, which has no key."""
_SOLVER_SEAT = 0
_EVERY_CARD = one(UNSEEN) - 1
"""A tally with all bits set, for all ranks."""
_HASH_SEED = np.uint64(0)


class Graph(NamedTuple):
    """All positions that can come up, and the moves between them."""

    keys: NDArray[np.int64]
    """Per position: its key."""
    slots: NDArray[np.int32]
    """A hash table from keys to position numbers."""
    first_move: NDArray[np.int32]
    """The moves of position `n` run from `first_move[n]` up to `first_move[n + 1]`."""
    to: NDArray[np.int32]
    """Per move: the position that it leads to."""
    rank: NDArray[np.int8]
    """Per move: the rank that is picked."""
    cards: NDArray[np.int8] | NDArray[np.float64]
    """Per move: the cards of its rank on offer. Random play picks in proportion to these."""
    tricks: NDArray[np.int8]
    """Per move: the tricks that it starts."""

    @property
    def deals(self) -> slice:
        """The first moves: one for each of the equally likely deals."""
        return slice(self.first_move[ENDINGS])

    @property
    def after_deals(self) -> NDArray[np.int32]:
        """The position that each deal leads to."""
        return self.to[self.deals]

    @property
    def move_count(self) -> int:
        """The arrays of moves have room for more than these."""
        return int(self.first_move[-1])


@kernel
def deal_orders(games: Records, orders: NDArray[np.int64]) -> None:
    """Deal each row of ranks to a game: the first half to seat 0, and the rest to seat 1."""
    hand = orders.shape[1] // 2
    for row in range(len(orders)):
        game = games[row]
        clear_table(game)
        for seat in range(2):
            game.size[seat] = hand
            for depth in range(hand):
                set_card(game, seat, depth, any_card_of(orders[row, seat * hand + depth]))


@kernel
def make_moves(games: Records, graph: Graph, start: int, stop: int) -> int:
    """Make each pick of these positions, in a game of its own. Returns the number of moves."""
    row = 0
    for position in range(start, stop):
        move = graph.first_move[position]
        untried = _EVERY_CARD
        while untried:
            game = games[row]
            set_up(game, int(graph.keys[position]))  # It costs less than copying a record.
            untried &= game.on_offer[to_move(game)]
            rank = lowest(untried)
            cards = count(untried, rank)
            untried -= cards * one(rank)
            graph.rank[move] = rank
            graph.cards[move] = cards
            pick(game, rank)
            row += 1
            move += 1
        graph.first_move[position + 1] = move
    return row


@kernel
def note_moves(games: Records, graph: Graph, first: int, found: int) -> int:
    """Note where the moves from `first` on have led. Returns the positions found so far."""
    for row in range(len(games)):
        game = games[row]
        move = first + row
        graph.tricks[move] = game.tricks
        if game.stage == OVER:
            # Twice the share is its place in ENDING_SHARES.
            graph.to[move] = 2 * loser_share(game.sharers, _SOLVER_SEAT)
            continue
        key = key_of(game, _SOLVER_SEAT)
        slot = _slot_of(graph.slots, graph.keys, key)
        if graph.slots[slot] == EMPTY:
            graph.slots[slot] = found
            graph.keys[found] = key
            found += 1
        graph.to[move] = graph.slots[slot]
    return found


@kernel
def find_positions(games: Records, graph: Graph, positions: NDArray[np.int64]) -> None:
    """Write the position of the seat to move in each game, or EMPTY if the graph lacks it."""
    for row in range(len(games)):
        key = key_of(games[row], to_move(games[row]))
        positions[row] = graph.slots[_slot_of(graph.slots, graph.keys, key)]


@inlined
def _slot_of(slots: NDArray[np.int32], keys: NDArray[np.int64], key: int) -> int:
    """Where a key's position number is, or belongs, in a hash table with linear probing."""
    slot = scale_down(branch(_HASH_SEED, key), len(slots))
    while slots[slot] != EMPTY and keys[slots[slot]] != key:
        slot = (slot + 1) % len(slots)
    return slot
