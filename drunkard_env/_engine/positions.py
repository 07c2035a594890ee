"""A position is a pending pick, packed into one integer from the solving seat's side.

It holds both decks, with the picks so far in place. The pot is all the other cards.
"""

from typing import Any

import numpy as np

from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine.bits import has
from drunkard_env._engine.machine.chance import branch, scale_down
from drunkard_env._engine.machine.jit import inlined
from drunkard_env._engine.machine.tally import count, one, one_of_each_below
from drunkard_env._engine.play import run_on
from drunkard_env._engine.record import (
    CHECKING,
    OPENING_LAY,
    TAKING,
    TIE_CHOICE,
    TRICK_ORDER,
    Record,
    card_at,
    rank_of,
    set_card,
)

MOST_CARDS = 12
"""A key has four bits for each card and each deck size, and two for the kind of pick."""
THEIR_PICK, ARRANGING = 1, 2
EMPTY = 0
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


@inlined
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
        game.stage, game.winner = TAKING, key & THEIR_PICK
    else:
        game.lay = 1
    run_on(game, 0)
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
