"""The kernels behind the environments: a learner's step, from action to observation."""

from typing import Any

from drunkard_env._engine.deal import deal
from drunkard_env._engine.decisions import pick
from drunkard_env._engine.machine.bits import has
from drunkard_env._engine.machine.jit import inlined, kernel, pasted
from drunkard_env._engine.observation import observe, write_mask
from drunkard_env._engine.play import is_in, loser_share, run_on
from drunkard_env._engine.record import (
    EPISODE_ENDED,
    EPISODE_NEW,
    EPISODE_RUNNING,
    WAITING,
    Record,
    Records,
    prefetch_after,
)


@kernel
def step_one(
    games: Records, row: int, action: int, deals: bool, observation: Any, mask: Any
) -> Any:
    """A whole step of one game whose opponents the engine plays."""
    game = games[row]
    if game.episode == EPISODE_ENDED and not deals:
        return None
    _act(game, action)
    run_on(game, 1 << game.learner)
    return _report(game, observation, mask)


@kernel
def step_rows(games: Records, rows: Any, actions: Any, out: Any, start: int, stop: int) -> None:
    """Whole steps of the games `rows[start:stop]`, whose opponents the engine plays."""
    for index in range(start, stop):
        prefetch_after(games, rows, index)
        game = games[rows[index]]
        _act(game, actions[index])
        run_on(game, 1 << game.learner)
        _report_row(game, out, index)


@kernel
def act_rows(games: Records, rows: Any, actions: Any) -> None:
    """The start of a step, for games that Python plays on."""
    for index in range(len(rows)):
        _act(games[rows[index]], actions[index])


@kernel
def report_rows(games: Records, rows: Any, out: Any) -> None:
    """The end of a step, for games that Python played on."""
    for index in range(len(rows)):
        _report_row(games[rows[index]], out, index)


@kernel
def mask_rows(games: Records, rows: Any, masks: Any) -> None:
    for index in range(len(rows)):
        write_mask(games[rows[index]], games[rows[index]].learner, masks[index])


@inlined
def reward_for(share: float, players: int) -> float:
    """-1 for a sole loser. The players' rewards sum to 0."""
    return (1 - players * share) / (players - 1)


@pasted
def _act(game: Record, action: int) -> None:
    """Deal again if the last step ended the episode; else pick, if a pick is due."""
    if game.episode == EPISODE_ENDED:
        deal(game, game.next_game, game.next_game)
    elif game.stage == WAITING and has(game.playing, game.learner):
        pick(game, action)
    else:
        game.events_at_pick[game.learner] = game.event_count


@pasted
def _report(game: Record, observation: Any, mask: Any) -> Any:
    """Write what the learner sees. Return the rest of a `Steps` row.

    A new episode goes on even if its game is over, and reports the result at its first step.
    """
    seat = game.learner
    observe(game, seat, game.learner_view, observation)
    write_mask(game, seat, mask)
    if game.episode == EPISODE_NEW or is_in(game, seat):
        game.episode = EPISODE_RUNNING
        return 0.0, 0.0, False, False, seat, game.tricks
    game.episode = EPISODE_ENDED
    cut_short = game.unfinished and has(game.playing, seat)
    share = loser_share(game.sharers, seat)
    return reward_for(share, game.rules.players), share, not cut_short, cut_short, seat, game.tricks


@pasted
def _report_row(game: Record, out: Any, index: int) -> None:
    observations, masks, rewards, shares, terminated, truncated, seat, tricks = out
    report = _report(game, observations[index], masks[index])
    rewards[index], shares[index], terminated[index], truncated[index] = report[:4]
    seat[index], tricks[index] = report[4:]
