"""Starting a game."""

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.bits import each_bit
from drunkard_env._engine.machine.chance import branch, scale_down, seed_of_branch, shuffle
from drunkard_env._engine.machine.jit import compiled, inlined, part_of_caller
from drunkard_env._engine.memory import forget_everything
from drunkard_env._engine.record import (
    ANY_SEAT,
    CHECKING,
    EPISODE_NEW,
    GAME_STREAM,
    MAX_SUITS,
    OPENING_LAY,
    Record,
    set_card,
)

# Each use of chance has its own branch of the seed, so that none of them shifts another.
_CARDS_BRANCH, _PLAY_BRANCH, _SEAT_BRANCH, _AGENT_BRANCH = range(4)


@compiled
def deal(game: Record, deal_number: int, game_number: int) -> None:
    """Shuffle and deal. The cards follow from the seed and `deal_number`."""
    cards = game.pot  # It is empty, so it has room for the shuffle.
    card_count = game.rules.ranks * game.rules.suits
    for rank in range(game.rules.ranks):
        for suit in range(game.rules.suits):
            cards[rank * game.rules.suits + suit] = MAX_SUITS * rank + suit
    game.streams[GAME_STREAM] = branch(branch(game.seed, _CARDS_BRANCH), deal_number)
    shuffle(cards, 0, card_count, game.streams, GAME_STREAM)

    hand_size = card_count // game.rules.players
    for seat in range(game.rules.players):
        game.laid[seat] = 0
        game.size[seat] = hand_size
        for depth in range(hand_size):
            set_card(game, seat, depth, cards[seat * hand_size + depth])
    _start(game, game_number)


@compiled
def deal_hands(game: Record, hands: NDArray[np.int8], game_number: int) -> None:
    """Start from given hands: a (seat, depth) array of cards, padded with -1."""
    for seat in range(game.rules.players):
        game.laid[seat] = 0
        game.size[seat] = 0
        for depth in range(hands.shape[1]):
            if hands[seat, depth] >= 0:
                set_card(game, seat, depth, hands[seat, depth])
                game.size[seat] += 1
    _start(game, game_number)


@inlined
def seed_streams(game: Record, seed: np.uint64) -> None:
    """Start the random streams of every seat, and the game's own."""
    for seat in range(game.rules.players):
        game.streams[seat] = branch(seed, seat)
    game.streams[GAME_STREAM] = branch(seed, game.rules.players)


@inlined
def agent_seed(game: Record, seat: int) -> np.uint64:
    """A seed for the seat's agent that stays the same all through the game."""
    of_this_game = branch(branch(game.seed, _AGENT_BRANCH), game.next_game)
    return branch(of_this_game, seat)


def seed_with_same_shuffles(seed: int, game_number: int) -> int:
    """The seed whose first game has all the chance after the deal that this game has."""
    with np.errstate(over="ignore"):
        bits = int(branch(branch(np.uint64(seed), _PLAY_BRANCH), game_number))
    return seed_of_branch(seed_of_branch(bits, 0), _PLAY_BRANCH)


@part_of_caller
def _start(game: Record, game_number: int) -> None:
    """All chance after the deal follows from the seed and `game_number`."""
    seed_streams(game, branch(branch(game.seed, _PLAY_BRANCH), game_number))
    _take_seats(game, game_number)
    _reset_play(game)
    game.episode = EPISODE_NEW
    game.next_game = game_number + 1
    game.games_begun += 1
    for viewer in each_bit(game.remembering_seats):
        forget_everything(game, viewer)


@part_of_caller
def _take_seats(game: Record, game_number: int) -> None:
    if game.fixed_seat == ANY_SEAT:
        bits = branch(branch(game.seed, _SEAT_BRANCH), game_number)
        game.learner = scale_down(bits, game.rules.players)
    else:
        game.learner = game.fixed_seat
    game.random_seats = _seats_of(game, game.random_roles)
    game.remembering_seats = _seats_of(game, game.remembering_roles)


@part_of_caller
def _reset_play(game: Record) -> None:
    """Clear all that the last game left. State for a new rule is reset here."""
    game.stage = CHECKING
    game.lay = OPENING_LAY
    game.playing = game.contenders = (1 << game.rules.players) - 1
    game.tricks = 0
    game.sharers = 0
    game.unfinished = False
    game.pot_size = game.pot_shown = game.pot_face_down = 0
    game.lifting = game.undecided = 0
    game.pick_digest = 0
    game.event_count = game.events_archived = 0
    for seat in range(game.rules.players):
        game.arranged_until[seat] = 0
        game.events_at_pick[seat] = 0


@inlined
def _seats_of(game: Record, roles: int) -> int:
    """Turn a mask of roles round the table, into a mask of seats."""
    shifted = roles << game.learner
    wrapped_round = shifted >> game.rules.players
    every_seat = (1 << game.rules.players) - 1
    return (shifted | wrapped_round) & every_seat
