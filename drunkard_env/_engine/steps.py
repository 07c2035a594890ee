"""The kernels behind the environments: a learner's step, from action to observation."""

from typing import Any

import numpy as np

from drunkard_env._engine.deal import agent_seed, deal
from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine.bits import has
from drunkard_env._engine.machine.chance import next_bits
from drunkard_env._engine.machine.jit import inlined, lazy_kernel, part_of_caller
from drunkard_env._engine.machine.lanes import spread, store
from drunkard_env._engine.observation import observe, offer_of, write_mask
from drunkard_env._engine.play import goes_on, is_in, lays_per_call, loser_share, run_on
from drunkard_env._engine.record import (
    EPISODE_ENDED,
    EPISODE_NEW,
    EPISODE_RUNNING,
    WAITING,
    Record,
    Records,
    game_at,
    prefetch_after,
    role_of,
)
from drunkard_env._engine.rows import NOBODY

COMPILES = "the env's step"


@lazy_kernel
def step_one(
    games: Records, row: int, action: int, deals: bool, history: bool, observation: Any, mask: Any
) -> Any:
    """A whole step of one game whose opponents the engine plays. None if it ended or paused."""
    game = games[row]
    if game.episode == EPISODE_ENDED and not deals:
        return None
    _act(game, action)
    run_on(game, 1 << game.learner, lays_per_call(), history)
    if goes_on(game, 1 << game.learner):
        return None
    return _report(game, observation, mask)


@lazy_kernel
def step_pick(
    games: Records, row: int, rank: int, deals: bool, history: bool, roles: Any, out: Any, mask: Any
) -> Any:
    """Pick for the seat to move, play on, and show the next its view. None if it ended or paused.

    `roles` has a row for each: the view's number, its width, and whether a batch agent reads it.
    """
    game = games[row]
    if game.episode == EPISODE_ENDED and not deals:
        return None
    _act(game, rank)
    run_on(game, 1 << game.learner, lays_per_call(), history)
    if goes_on(game, 1 << game.learner):
        return None
    seat, role, bits = int(game.learner), NOBODY, np.uint64(0)
    if is_in(game, seat):
        seat = to_move(game)
        role = role_of(game, seat, game.learner)
    reader = roles[max(role, 0)]
    observe(game, seat, reader[0], out[: reader[1]])
    if reader[2] and role != NOBODY:
        store(mask, 0, spread(offer_of(game, seat)), game.rules.ranks)
        bits = next_bits(game.streams, seat)
    else:
        write_mask(game, seat, mask)
    outcome = (0.0, 0.0, False, game.learner, game.tricks) if role > 0 else _outcome(game)
    return role, game.games_begun, bits, agent_seed(game, seat), outcome


@lazy_kernel
def step_rows(
    games: Records, rows: Any, actions: Any, history: bool, out: Any, start: int, stop: int
) -> int:
    """Whole steps of the games `rows[start:stop]`. Returns `stop`, or the index that paused."""
    lays = lays_per_call()
    for index in range(max(start, 0), stop):
        prefetch_after(games, rows, index)
        game = game_at(games, rows, index)
        _act(game, actions[index])
        lays = run_on(game, 1 << game.learner, lays, history)
        if goes_on(game, 1 << game.learner):
            return index
        _report_row(game, out, index)
    return stop


@lazy_kernel
def act_rows(games: Records, rows: Any, actions: Any) -> None:
    """The start of a step, for games that Python plays on."""
    for index in range(len(rows)):
        _act(games[rows[index]], actions[index])


@lazy_kernel
def report_rows(games: Records, rows: Any, out: Any) -> None:
    """The end of a step, for games that Python played on."""
    for index in range(len(rows)):
        _report_row(games[rows[index]], out, index)


@lazy_kernel
def mask_rows(games: Records, rows: Any, masks: Any) -> None:
    for index in range(len(rows)):
        write_mask(games[rows[index]], games[rows[index]].learner, masks[index])


@inlined
def reward_for(share: float, players: int) -> float:
    """-1 for a sole loser. The players' rewards sum to 0."""
    return (1 - players * share) / (players - 1)


@part_of_caller
def _act(game: Record, action: int) -> None:
    """Deal again if the last step ended the episode; else pick, if a pick is due.

    A game that only paused is left as it is, so the same call again goes on with the step.
    """
    if game.episode == EPISODE_ENDED:
        deal(game, game.next_game, game.next_game)
    elif game.stage == WAITING and has(game.playing, game.learner):
        pick(game, action)
    elif not goes_on(game, 1 << game.learner):
        game.events_at_pick[game.learner] = game.event_count


@part_of_caller
def _report(game: Record, observation: Any, mask: Any) -> Any:
    """Write what the learner sees. Return the rest of a `Steps` row."""
    observe(game, game.learner, game.learner_view, observation)
    write_mask(game, game.learner, mask)
    return _outcome(game)


@part_of_caller
def _outcome(game: Record) -> Any:
    """A new episode goes on even if its game is over, and reports the result at its first step."""
    seat = game.learner
    if game.episode == EPISODE_NEW or is_in(game, seat):
        game.episode = EPISODE_RUNNING
        return 0.0, 0.0, False, seat, game.tricks
    game.episode = EPISODE_ENDED
    share = loser_share(game.sharers, seat)
    return reward_for(share, game.rules.players), share, True, seat, game.tricks


@part_of_caller
def _report_row(game: Record, out: Any, index: int) -> None:
    observations, masks, rewards, shares, terminated, seat, tricks = out
    report = _report(game, observations[index], masks[index])
    rewards[index], shares[index], terminated[index], seat[index], tricks[index] = report
