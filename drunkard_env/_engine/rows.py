"""The kernels behind `Batch`. Each takes some rows of a batch of games through one step.

`rows` names the games. Every other array has one item for each of them, in the same order.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.deal import agent_seed, deal, deal_hands
from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine.chance import next_bits
from drunkard_env._engine.machine.jit import kernel, lazy_kernel, part_of_caller
from drunkard_env._engine.machine.types import Fields, Floats
from drunkard_env._engine.observation import observe, write_offer
from drunkard_env._engine.play import goes_on, lays_per_call, loser_share, play_lay, run_on
from drunkard_env._engine.record import (
    OVER,
    WAITING,
    Record,
    Records,
    Rows,
    game_at,
    prefetch_after,
    role_of,
)
from drunkard_env._engine.redraw import redraw

COMPILES = "the rules of the game"
NOBODY = -1
"""In place of a role: the game waits for no pick, since it is over or its learner is out."""
PAUSED = -2
"""In place of a role: the game stopped before a pick was due, and the same call plays it on."""


class Pending(NamedTuple):
    """The picks that some games wait for, one row a game."""

    offers: NDArray[np.int8]
    """For each rank, the number of cards on offer."""
    seeds: NDArray[np.uint64]
    """New for each pick."""
    game_seeds: NDArray[np.uint64]
    """The same for all of a seat's picks in one game."""
    seats: Rows
    """The seat to move."""
    tricks: Rows
    """The number of tricks so far."""
    games_begun: Rows
    """Rises with each deal in that row of the batch."""


@lazy_kernel
def deal_rows(
    games: Records, rows: Rows, hands: NDArray[np.int8], deals: Rows, game_numbers: Rows
) -> None:
    """Start the games from these `hands` or, if that array is empty, from the numbered deals."""
    for index in range(len(rows)):
        _deal(games[rows[index]], hands, deals[index], game_numbers[index])


@lazy_kernel
def run_rows(
    games: Records, rows: Rows, for_learner: bool, history: bool, roles: NDArray[np.int8]
) -> None:
    """Play on, and write the role that each game waits for, or NOBODY, or PAUSED.

    A game played for its learner stops when the learner goes out.
    """
    lays = lays_per_call()
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        game = game_at(games, rows, index)
        needed = int(for_learner) << game.learner
        lays = run_on(game, needed, lays, history)
        if goes_on(game, needed):
            roles[index] = PAUSED
        elif game.stage == WAITING and (game.playing & needed) == needed:
            roles[index] = role_of(game, to_move(game), game.learner)
        else:
            roles[index] = NOBODY


@lazy_kernel
def pick_rows(games: Records, rows: Rows, ranks: Rows) -> None:
    """Pick a rank for the seat to move in each game."""
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        pick(game_at(games, rows, index), ranks[index])


@lazy_kernel
def ask_rows(games: Records, rows: Rows, out: Fields) -> None:
    """Write a `Pending` row for the seat to move in each game."""
    pending = Pending(*out)
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        game = game_at(games, rows, index)
        seat = to_move(game)
        write_offer(game, seat, pending.offers[index])
        pending.seeds[index] = next_bits(game.streams, seat)
        pending.game_seeds[index] = agent_seed(game, seat)
        pending.seats[index] = seat
        pending.tricks[index] = game.tricks
        pending.games_begun[index] = game.games_begun


@lazy_kernel
def observe_rows(
    games: Records, rows: Rows, viewers: Rows, view: int, observations: Floats
) -> None:
    """Write each game as its viewer sees it, in the view of this number."""
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        observe(game_at(games, rows, index), viewers[index], view, observations[index])


@lazy_kernel
def redraw_rows(
    games: Records,
    rows: Rows,
    viewers: Rows,
    cheat: bool,
    seeds: NDArray[np.uint64],
    worlds: Records,
) -> None:
    """Copy each game to `worlds`, and there draw anew all that its viewer cannot know."""
    for index in range(len(rows)):
        game = games[rows[index]]
        worlds[index] = game
        redraw(game, worlds[index], viewers[index], cheat, seeds[index])


@kernel
def simulate_games(
    games: Records,
    hands: NDArray[np.int8],
    first: int,
    tricks: NDArray[np.int32],
    shares: NDArray[np.float64],
    unfinished: NDArray[np.bool_],
    stop: NDArray[np.bool_],
) -> None:
    """Play games `first` and on at random, one after another in `games[0]`, until `stop[0]`."""
    game = games[0]
    for index in range(len(tricks)):
        number = first + index
        _deal(game, hands, number, number)
        while game.stage != OVER:
            if stop[0]:
                return
            play_lay(game)
        tricks[index] = game.tricks
        unfinished[index] = game.unfinished
        for seat in range(game.rules.players):
            shares[index, seat] = loser_share(game.sharers, seat)


@part_of_caller
def _deal(game: Record, hands: NDArray[np.int8], deal_number: int, game_number: int) -> None:
    if hands.size:
        deal_hands(game, hands, game_number)
    else:
        deal(game, deal_number, game_number)
