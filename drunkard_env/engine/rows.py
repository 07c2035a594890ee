"""Kernels that take some rows of a batch of games through one step each."""

from typing import Any

from drunkard_env.engine.base.chance import next_bits
from drunkard_env.engine.base.jit import inlined, kernel
from drunkard_env.engine.base.lanes import spread, store
from drunkard_env.engine.deal import agent_seed, deal, deal_hands
from drunkard_env.engine.decisions import pick, to_move
from drunkard_env.engine.knowledge.observation import observe, offer_of
from drunkard_env.engine.knowledge.redraw import redraw
from drunkard_env.engine.play import loser_share, play_lay, run_on
from drunkard_env.engine.record import (
    OVER,
    WAITING,
    Record,
    Records,
    prefetch_after,
    role_of,
    seats,
)

NOBODY = -1


@inlined
def needed_seats(game: Record, for_learner: bool) -> int:
    """A game played for its learner stops when the learner goes out."""
    return int(1 << game.learner) if for_learner else 0


@inlined
def role_to_move(game: Record, needed: int) -> int:
    waiting = game.stage == WAITING and game.playing & needed == needed
    return role_of(game, to_move(game)) if waiting else NOBODY


@inlined
def _deal(game: Record, hands: Any, deal_number: int, game_number: int) -> None:
    if hands.size:
        deal_hands(game, hands, game_number)
    else:
        deal(game, deal_number, game_number)


@kernel
def deal_rows(games: Records, rows: Any, hands: Any, deals: Any, game_numbers: Any) -> None:
    for index in range(len(rows)):
        _deal(games[rows[index]], hands, deals[index], game_numbers[index])


@kernel
def run_rows(games: Records, rows: Any, for_learner: bool, roles: Any) -> None:
    """Play on, and write which role each game waits for."""
    for index in range(len(rows)):
        prefetch_after(games, rows, index)
        game = games[rows[index]]
        run_on(game, needed_seats(game, for_learner))
        roles[index] = role_to_move(game, needed_seats(game, for_learner))


@kernel
def pick_rows(games: Records, rows: Any, ranks: Any) -> None:
    for index in range(len(rows)):
        pick(games[rows[index]], ranks[index])


@kernel
def ask_rows(
    games: Records, rows: Any, offers: Any, seeds: Any, game_seeds: Any, seats_out: Any
) -> None:
    """Write what every agent gets, for the seat to move in each game."""
    for index in range(len(rows)):
        game = games[rows[index]]
        seat = seats_out[index] = to_move(game)
        store(offers[index], 0, spread(offer_of(game, seat)), game.ranks)
        seeds[index], game_seeds[index] = next_bits(game.streams, seat), agent_seed(game, seat)


@kernel
def observe_rows(games: Records, rows: Any, viewers: Any, view: int, observations: Any) -> None:
    for index in range(len(rows)):
        observe(games[rows[index]], viewers[index], view, observations[index])


@kernel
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
        for seat in range(seats(game)):
            shares[index, seat] = loser_share(game, seat)
