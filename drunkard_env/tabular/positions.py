"""Kernels that find every position that can come up, and where each pick leads.

A position is a pending pick, packed into one integer from the solving seat's side. It holds both
decks, with the picks so far in place. The pot is all the other cards.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.decisions import lift_pot, pick, to_move
from drunkard_env._engine.machine.bits import has
from drunkard_env._engine.machine.chance import branch, scale_down
from drunkard_env._engine.machine.jit import inlined, kernel, part_of_caller
from drunkard_env._engine.machine.tally import UNSEEN, count, lowest, one, one_of_each_below
from drunkard_env._engine.play import check_players, loser_share
from drunkard_env._engine.record import (
    CHECKING,
    OPENING_LAY,
    OVER,
    TIE_CHOICE,
    TRICK_ORDER,
    Record,
    Records,
    card_at,
    rank_of,
    set_card,
)

COMPILES = "the listing of all states"
MOST_CARDS = 12
"""A key has four bits for each card and each deck size, and two for the kind of pick."""
THEIR_PICK, ARRANGING = 1, 2
EMPTY = 0
_EVERY_CARD = one(UNSEEN) - 1
_HASH_SEED = np.uint64(0)


@inlined
def key_of(game: Record, me: int) -> int:
    key: int = 0
    for seat in (1 - me, me):
        size = game.size[seat]
        if game.decision == TRICK_ORDER and seat == game.winner:
            for place in range(game.picked[seat] - 1, -1, -1):
                key = key << 4 | rank_of(game.offer[seat][place])
            size += game.picked[seat]
        # The other's tie pick is hidden, so their deck counts as it was before.
        lifted = game.decision == TIE_CHOICE and seat == me and has(game.lifting, me)
        for depth in range(game.size[seat] - 1, -1, -1):
            in_hand = lifted and depth < game.offer_size[seat]
            key = key << 4 | rank_of(
                game.offer[seat][depth] if in_hand else card_at(game, seat, depth)
            )
        key = key << 4 | size
    kind = ARRANGING * (game.decision == TRICK_ORDER) | THEIR_PICK * (to_move(game) != me)
    return key << 2 | int(kind)


@inlined
def clear_table(game: Record) -> None:
    game.stage, game.lay, game.playing, game.contenders = CHECKING, OPENING_LAY, 0b11, 0b11
    game.tricks = game.sharers = game.lifting = game.undecided = 0
    game.pot_size = game.pot_shown = game.pot_face_down = 0


@part_of_caller
def set_up(game: Record, key: int) -> None:
    """Bring the game to a position, with the solver in seat 0. Suits are left out."""
    clear_table(game)
    in_pot, cards = one_of_each_below(game.rules.ranks) * game.rules.suits, key >> 2
    for seat in range(2):
        game.size[seat], cards = cards & 15, cards >> 4
        for depth in range(game.size[seat]):
            set_card(game, seat, depth, 4 * (cards & 15))
            in_pot, cards = in_pot - one(cards & 15), cards >> 4
    for rank in range(game.rules.ranks):
        for _ in range(count(in_pot, rank)):
            game.pot[game.pot_size] = 4 * rank
            game.pot_size += 1
    if key & ARRANGING:
        game.winner = key & THEIR_PICK
        lift_pot(game)
    else:
        game.lay = 1
        check_players(game)
    if to_move(game) != key & THEIR_PICK:
        # The solver's tie pick is in place already, so it picks the same card again.
        pick(game, rank_of(game.offer[0][game.offer_size[0] - 1]))


@inlined
def slot_of(slots: Any, keys: Any, key: int) -> int:
    """Where a key's position number is, or belongs, in a hash table with linear probing."""
    slot = scale_down(branch(_HASH_SEED, key), len(slots))
    while slots[slot] != EMPTY and keys[slots[slot]] != key:
        slot = (slot + 1) % len(slots)
    return slot


ENDING_SHARES = (0.0, 0.5, 1.0)
"""The first positions end the game, with these shares of the loss for the solver."""
ENDINGS = len(ENDING_SHARES)


class Graph(NamedTuple):
    keys: NDArray[np.int64]
    slots: NDArray[np.int32]
    """A hash table from keys to position numbers."""
    first_move: NDArray[np.int32]
    """The moves of position `n` run from `first_move[n]` up to `first_move[n + 1]`."""
    to: NDArray[np.int32]
    """Per move: the position that it leads to."""
    rank: NDArray[np.int8]
    cards: NDArray[Any]
    """Per move: the cards of its rank on offer."""
    tricks: NDArray[np.int8]
    """Per move: the tricks that it starts."""

    @property
    def deals(self) -> slice:
        """The first moves: one for each of the equally likely deals."""
        return slice(self.first_move[ENDINGS])


@kernel
def deal_orders(games: Records, orders: Any) -> None:
    """Deal each row of ranks to a game."""
    hand = orders.shape[1] // 2
    for row in range(len(orders)):
        game = games[row]
        clear_table(game)
        game.size[0] = game.size[1] = hand
        for place in range(2 * hand):
            set_card(game, place // hand, place % hand, 4 * orders[row, place])


@kernel
def make_moves(games: Records, graph: Graph, start: int, stop: int) -> int:
    """Make each pick of these positions, in a game of its own. Returns the number of moves."""
    row = 0
    for position in range(start, stop):
        move, offer = graph.first_move[position], _EVERY_CARD
        while offer:
            game = games[row]
            set_up(game, int(graph.keys[position]))  # It costs less than copying a record.
            offer &= game.on_offer[to_move(game)]
            rank = lowest(offer)
            graph.rank[move], graph.cards[move] = rank, count(offer, rank)
            offer -= count(offer, rank) * one(rank)
            pick(game, rank)
            row, move = row + 1, move + 1
        graph.first_move[position + 1] = move
    return row


@kernel
def note_moves(games: Records, graph: Graph, first: int, found: int) -> int:
    """Note where the moves from `first` on have led. Returns the positions found so far."""
    for row in range(len(games)):
        game, move = games[row], first + row
        graph.tricks[move] = game.tricks
        if game.stage == OVER:
            graph.to[move] = 2 * loser_share(game.sharers, 0)
            continue
        key = key_of(game, 0)
        slot = slot_of(graph.slots, graph.keys, key)
        if graph.slots[slot] == EMPTY:
            graph.slots[slot], graph.keys[found] = found, key
            found += 1
        graph.to[move] = graph.slots[slot]
    return found


@kernel
def find_rows(games: Records, graph: Graph, positions: Any) -> None:
    """Write the position of the seat to move in each game, or EMPTY if the graph lacks it."""
    for row in range(len(games)):
        key = key_of(games[row], to_move(games[row]))
        positions[row] = graph.slots[slot_of(graph.slots, graph.keys, key)]
