"""Kernels that take some rows of a batch of games through one step each."""

from typing import Any

from drunkard_env._engine.deal import agent_seed, deal, deal_hands
from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine.chance import next_bits
from drunkard_env._engine.machine.jit import kernel, lazy_kernel, part_of_caller
from drunkard_env._engine.machine.lanes import spread, store
from drunkard_env._engine.observation import observe, offer_of
from drunkard_env._engine.play import goes_on, lays_per_call, loser_share, play_lay, run_on
from drunkard_env._engine.record import (
    OVER,
    WAITING,
    Record,
    Records,
    game_at,
    prefetch_after,
    role_of,
)
from drunkard_env._engine.redraw import redraw

COMPILES = "the rules of the game"
NOBODY, PAUSED = -1, -2


@lazy_kernel
def deal_rows(games: Records, rows: Any, hands: Any, deals: Any, game_numbers: Any) -> None:
    for index in range(len(rows)):
        _deal(games[rows[index]], hands, deals[index], game_numbers[index])


@lazy_kernel
def run_rows(games: Records, rows: Any, for_learner: bool, history: bool, roles: Any) -> None:
    """Play on, and write the role that each game waits for, or NOBODY, or PAUSED.

    A game played for its learner stops when the learner goes out.
    """
    lays = lays_per_call()
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        game = game_at(games, rows, index)
        needed = 1 << game.learner if for_learner else 0
        lays = run_on(game, needed, lays, history)
        if goes_on(game, needed):
            roles[index] = PAUSED
        else:
            waits = game.stage == WAITING and game.playing & needed == needed
            roles[index] = role_of(game, to_move(game), game.learner) if waits else NOBODY


@lazy_kernel
def pick_rows(games: Records, rows: Any, ranks: Any) -> None:
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        pick(game_at(games, rows, index), ranks[index])


@lazy_kernel
def ask_rows(games: Records, rows: Any, out: Any) -> None:
    """Write a `Pending` row for the seat to move in each game."""
    offers, seeds, game_seeds, seats, tricks, games_begun = out
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        game = game_at(games, rows, index)
        seat = to_move(game)
        store(offers[index], 0, spread(offer_of(game, seat)), game.rules.ranks)
        seeds[index], game_seeds[index] = next_bits(game.streams, seat), agent_seed(game, seat)
        seats[index], tricks[index], games_begun[index] = seat, game.tricks, game.games_begun


@lazy_kernel
def observe_rows(games: Records, rows: Any, viewers: Any, view: int, observations: Any) -> None:
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        observe(game_at(games, rows, index), viewers[index], view, observations[index])


@lazy_kernel
def redraw_rows(
    games: Records, rows: Any, viewers: Any, cheat: bool, seeds: Any, worlds: Records
) -> None:
    for index in range(len(rows)):
        worlds[index] = games[rows[index]]
        redraw(games[rows[index]], worlds[index], viewers[index], cheat, seeds[index])


@kernel
def simulate_games(
    games: Records, hands: Any, first: int, tricks: Any, shares: Any, unfinished: Any, stop: Any
) -> None:
    """Play games `first` and on at random, one after another in `games[0]`, until `stop[0]`."""
    game = games[0]
    for index in range(len(tricks)):
        _deal(game, hands, first + index, first + index)
        while game.stage != OVER:
            if stop[0]:
                return
            play_lay(game)
        tricks[index], unfinished[index] = game.tricks, game.unfinished
        for seat in range(game.rules.players):
            shares[index, seat] = loser_share(game.sharers, seat)


@part_of_caller
def _deal(game: Record, hands: Any, deal_number: int, game_number: int) -> None:
    if hands.size:
        deal_hands(game, hands, game_number)
    else:
        deal(game, deal_number, game_number)
