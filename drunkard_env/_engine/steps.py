"""The kernels behind `LearnerBatch`: a learner's step, from action to observation.

A step may *pause*: it has played many lays, or has so many new events that its `history` must be
archived. The same call again goes on with it.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.deal import agent_seed, deal
from drunkard_env._engine.decisions import pick, to_move
from drunkard_env._engine.machine.bits import has
from drunkard_env._engine.machine.chance import next_bits
from drunkard_env._engine.machine.jit import inlined, lazy_kernel, part_of_caller
from drunkard_env._engine.machine.types import Fields, Floats
from drunkard_env._engine.observation import observe, write_mask, write_offer
from drunkard_env._engine.play import goes_on, is_in, lays_per_call, loser_share, run_on
from drunkard_env._engine.record import (
    EPISODE_ENDED,
    EPISODE_NEW,
    EPISODE_RUNNING,
    WAITING,
    Record,
    Records,
    Rows,
    game_at,
    prefetch_after,
    role_of,
)
from drunkard_env._engine.rows import NOBODY

COMPILES = "the env's step"
LEARNER = 0
"""The learner's role."""
VIEW_NUMBER, VIEW_WIDTH, READS_OFFER = range(3)
"""The columns of `roles` in `step_pick`. A batch agent reads the offer, and others the mask."""


class Steps(NamedTuple):
    """What a step gives, with one row a game."""

    observations: Floats
    masks: NDArray[np.int8]
    rewards: NDArray[np.float64]
    loser_shares: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    seats: Rows
    """The learner's."""
    tricks: Rows


# These two are plain tuples, since Numba returns those far faster than named ones.
Outcome: TypeAlias = tuple[float, float, bool, int, int]
"""How one step went for the learner: `reward, loser_share, terminated, seat, tricks`."""
Turn: TypeAlias = tuple[int, int, int, int, Outcome]
"""Where a game stands after a pick: `role, games_begun, seed, game_seed, outcome`.

The role is the one to move, or NOBODY. The next three are as in `Pending` in `rows.py`.
"""


@lazy_kernel
def step_one(
    games: Records,
    row: int,
    action: int,
    deals: bool,
    history: bool,
    observation: Floats,
    mask: NDArray[np.int8],
) -> Outcome | None:
    """A whole step of one game whose opponents the engine plays.

    Returns None if it paused, or if the episode had ended and it may not deal again.
    """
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
    games: Records,
    row: int,
    rank: int,
    deals: bool,
    history: bool,
    roles: NDArray[np.int64],
    observation: Floats,
    mask: NDArray[np.int8],
) -> Turn | None:
    """Pick for the seat to move, play on, and write the view of the next seat to move.

    Returns None where `step_one` does.
    """
    game = games[row]
    if game.episode == EPISODE_ENDED and not deals:
        return None
    _act(game, rank)
    run_on(game, 1 << game.learner, lays_per_call(), history)
    if goes_on(game, 1 << game.learner):
        return None

    if is_in(game, game.learner):
        seat = to_move(game)
        role = role_of(game, seat, game.learner)
        reader = roles[role]
    else:  # The learner is shown how the episode ended.
        seat = game.learner
        role = NOBODY
        reader = roles[LEARNER]
    observe(game, seat, reader[VIEW_NUMBER], observation[: reader[VIEW_WIDTH]])
    if reader[READS_OFFER] and role != NOBODY:
        write_offer(game, seat, mask)
        seed = next_bits(game.streams, seat)
    else:
        write_mask(game, seat, mask)
        seed = np.uint64(0)
    outcome = _nothing_yet(game) if role > LEARNER else _end_step(game)
    return role, game.games_begun, int(seed), int(agent_seed(game, seat)), outcome


@lazy_kernel
def step_rows(
    games: Records, rows: Rows, actions: Rows, history: bool, out: Fields, start: int, stop: int
) -> int:
    """Whole steps of the games `rows[start:stop]`. Returns `stop`, or the index that paused."""
    steps = Steps(*out)
    lays = lays_per_call()
    # `max` tells the compiler that no index is negative, which spares its checks for that.
    for index in range(max(start, 0), stop):
        prefetch_after(games, rows, index)
        game = game_at(games, rows, index)
        _act(game, actions[index])
        lays = run_on(game, 1 << game.learner, lays, history)
        if goes_on(game, 1 << game.learner):
            return index
        _report_row(game, steps, index)
    return stop


@lazy_kernel
def act_rows(games: Records, rows: Rows, actions: Rows) -> None:
    """The start of a step, for games that Python plays on."""
    for index in range(len(rows)):
        _act(games[rows[index]], actions[index])


@lazy_kernel
def report_rows(games: Records, rows: Rows, out: Fields) -> None:
    """The end of a step, for games that Python played on."""
    steps = Steps(*out)
    for index in range(len(rows)):
        _report_row(games[rows[index]], steps, index)


@lazy_kernel
def mask_rows(games: Records, rows: Rows, masks: NDArray[np.int8]) -> None:
    """Write each learner's action mask."""
    for index in range(len(rows)):
        game = games[rows[index]]
        write_mask(game, game.learner, masks[index])


@inlined
def reward_for(share: float, players: int) -> float:
    """The reward for a share of the loss: -1 for a sole loser. The players' rewards sum to 0."""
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
        # The learner was never asked in this game. Its events were shown with the deal.
        game.events_at_pick[game.learner] = game.event_count


@part_of_caller
def _report(game: Record, observation: Floats, mask: NDArray[np.int8]) -> Outcome:
    """Write what the learner sees, and end the step."""
    observe(game, game.learner, game.learner_view, observation)
    write_mask(game, game.learner, mask)
    return _end_step(game)


@part_of_caller
def _report_row(game: Record, steps: Steps, index: int) -> None:
    outcome = _report(game, steps.observations[index], steps.masks[index])
    reward, share, terminated, seat, tricks = outcome
    steps.rewards[index] = reward
    steps.loser_shares[index] = share
    steps.terminated[index] = terminated
    steps.seats[index] = seat
    steps.tricks[index] = tricks


@part_of_caller
def _end_step(game: Record) -> Outcome:
    """A new episode goes on even if its game is over, and reports the result at its first step."""
    if game.episode == EPISODE_NEW or is_in(game, game.learner):
        game.episode = EPISODE_RUNNING
        return _nothing_yet(game)
    game.episode = EPISODE_ENDED
    share = loser_share(game.sharers, game.learner)
    return reward_for(share, game.rules.players), share, True, game.learner, game.tricks


@part_of_caller
def _nothing_yet(game: Record) -> Outcome:
    """The outcome of a step that does not end the episode."""
    return 0.0, 0.0, False, game.learner, game.tricks
