"""Starting a game."""

from typing import Any

import numpy as np

from drunkard_env._engine.machine.bits import each_bit
from drunkard_env._engine.machine.chance import branch, scale_down, seed_of_branch, shuffle
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.memory import forget_everything
from drunkard_env._engine.record import (
    ANY_SEAT,
    CHECKING,
    EPISODE_NEW,
    GAME_STREAM,
    OPENING_LAY,
    Record,
    set_card,
)

_CARDS_BRANCH, _PLAY_BRANCH, _SEAT_BRANCH, _AGENT_BRANCH = range(4)


@compiled
def deal(game: Record, deal_number: int, game_number: int) -> None:
    """Shuffle and deal. The cards follow from the seed and `deal_number`."""
    cards = game.rules.ranks * game.rules.suits
    for rank in range(game.rules.ranks):
        for suit in range(game.rules.suits):
            game.pot[rank * game.rules.suits + suit] = 4 * rank + suit
    game.streams[GAME_STREAM] = branch(branch(game.seed, _CARDS_BRANCH), deal_number)
    shuffle(game.pot, 0, cards, game.streams, GAME_STREAM)
    hand = cards // game.rules.players
    for seat in range(game.rules.players):
        game.laid[seat], game.size[seat] = 0, hand
        for depth in range(hand):
            set_card(game, seat, depth, game.pot[seat * hand + depth])
    _start(game, game_number)


@compiled
def deal_hands(game: Record, hands: Any, game_number: int) -> None:
    """Start from given hands: a (seat, depth) array of cards, padded with -1."""
    for seat in range(game.rules.players):
        game.laid[seat], game.size[seat] = 0, 0
        for depth in range(hands.shape[1]):
            if hands[seat, depth] >= 0:
                set_card(game, seat, depth, hands[seat, depth])
                game.size[seat] += 1
    _start(game, game_number)


@inlined
def seed_streams(game: Record, seed: Any) -> None:
    for seat in range(game.rules.players):
        game.streams[seat] = branch(seed, seat)
    game.streams[GAME_STREAM] = branch(seed, game.rules.players)


@inlined
def agent_seed(game: Record, seat: int) -> Any:
    """A seed for the seat's agent that stays the same all through the game."""
    return branch(branch(branch(game.seed, _AGENT_BRANCH), game.next_game), seat)


def seed_with_same_shuffles(seed: int, game_number: int) -> int:
    """The seed whose first game has all the chance after the deal that this game has."""
    with np.errstate(over="ignore"):
        bits = int(branch(branch(np.uint64(seed), _PLAY_BRANCH), game_number))
    return seed_of_branch(seed_of_branch(bits, 0), _PLAY_BRANCH)


@part_of_caller
def _start(game: Record, game_number: int) -> None:
    """All chance after the deal follows from the seed and `game_number`."""
    seed_streams(game, branch(branch(game.seed, _PLAY_BRANCH), game_number))
    game.learner, players = game.fixed_seat, game.rules.players
    if game.fixed_seat == ANY_SEAT:
        game.learner = scale_down(branch(branch(game.seed, _SEAT_BRANCH), game_number), players)
    game.random_seats = _seats_of(game, game.random_roles)
    game.remembering_seats = _seats_of(game, game.remembering_roles)
    game.stage, game.lay = CHECKING, OPENING_LAY
    game.playing = game.contenders = (1 << players) - 1
    game.tricks = game.sharers = game.lifting = game.undecided = 0
    game.pot_size = game.pot_shown = game.pot_face_down = 0
    game.unfinished, game.episode, game.next_game = False, EPISODE_NEW, game_number + 1
    game.games_begun += 1
    game.pick_digest = 0
    game.event_count = game.events_archived = 0
    for seat in range(game.rules.players):
        game.arranged_until[seat] = game.events_at_pick[seat] = 0
    for viewer in each_bit(game.remembering_seats):
        forget_everything(game, viewer)


@inlined
def _seats_of(game: Record, roles: int) -> int:
    turned = roles << game.learner
    return int((turned | turned >> game.rules.players) & ((1 << game.rules.players) - 1))
