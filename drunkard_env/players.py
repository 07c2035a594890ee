"""Agents at the table: giving them their seats, and playing a batch of games with them."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias, TypeGuard

import numpy as np

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.agent import AgentLike, Mix
from drunkard_env.game import game_of
from drunkard_env.layout import View
from drunkard_env.policies import AgentView, BoundPolicy, Player, resolve
from drunkard_env.policies.code import find_code
from drunkard_env.policies.functions import in_several_games
from drunkard_env.policies.names import BUNDLED, bundled_name
from drunkard_env.policies.player import cheats
from drunkard_env.rules import Rules
from drunkard_env.tabular.states import is_table

Opponents: TypeAlias = AgentLike | Sequence[AgentLike | None] | None
Watcher: TypeAlias = Callable[[Batch, Rows, int, Rows], None]
"""Gets some games of a batch, the role that has picked there, and the picks it is about to make."""

GAMES_AT_ONCE = 2048
"""New games take the places of those that end, so that few calls serve only a few games."""


def resolve_opponents(
    opponents: Opponents,
    rules: Rules,
    env_view: AgentView | None = None,
    *,
    chdir: bool = True,
    seed: int | None = None,
) -> list[Player | None]:
    """One for each seat after the learner's. `None` is random play by the engine.

    Args:
        opponents: One for all those seats, or a list with one for each.
        rules: They say how many seats there are.
        env_view: An opponent that names no view gets this one, unless it is cheating.
        chdir: Whether a file of code runs in its own folder.
        seed: The learner's. Each opponent that is code gets one of the next for its process.
    """
    usual_view = None if cheats(env_view) else env_view

    def resolved(given: AgentLike | None, role: int) -> Player | None:
        if given is None or bundled_name(given) == "random":
            return None
        own_seed = None if seed is None else seed + role
        return resolve(given, usual_view=usual_view, chdir=chdir, seed=own_seed)

    seats = rules.players - 1
    if not _is_list(opponents):
        return [resolved(opponents, role=1)] * seats
    if len(opponents) != seats:
        raise ValueError(
            f"opponent must be one agent or a list of {seats}, one for each seat after the "
            f"learner's, not a list of {len(opponents)}. For one that is drawn in each game, give "
            "drunkard_env.Mix([...])"
        )
    return [resolved(given, role) for role, given in enumerate(opponents, start=1)]


def view_of_env(learner: Player, given_view: AgentView | None = None) -> AgentView:
    """The view of the env in which a user's own loop would play this learner.

    That is the learner's own view. But a bundled agent or a mix was made for no env: a loop plays
    it through `ask`, in an env with the view that was given, or else with the default one.
    """
    is_ours = type(learner.given).__module__.startswith("drunkard_agents.")
    is_bundled = learner.bundled or (is_ours and learner.rules is None)
    if is_bundled or learner.members:
        return given_view or "memory"
    return learner.view


def with_files_found(
    opponents: Opponents, beside: Path | None = None, chdir: bool = True
) -> Opponents:
    """The same opponents, in a form that means the same in any folder and on any machine.

    Saved agents are opened now. Code is only found, so that each user can load it afresh.
    """
    if _is_list(opponents):
        return [with_files_found(each, beside, chdir) for each in opponents]
    if isinstance(opponents, Mix):
        members = [with_files_found(each, beside, chdir) for each in opponents.agents]
        return Mix(members, opponents.weights)
    if not isinstance(opponents, str | os.PathLike):
        return opponents
    if bundled := bundled_name(opponents, beside):
        return BUNDLED + bundled
    return find_code(opponents, beside, chdir) or resolve(opponents, beside=beside)


def agents_among(opponents: Opponents) -> list[AgentLike]:
    """Each single agent, from lists and mixes too."""
    if _is_list(opponents):
        return [agent for each in opponents for agent in agents_among(each)]
    if isinstance(opponents, Mix):
        return list(opponents.agents)
    if opponents is None:
        return []
    return [opponents]


def _is_list(opponents: Opponents) -> TypeGuard[Sequence[AgentLike | None]]:
    """A name and a table of actions are sequences too."""
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return False
    return not is_table(opponents)


def bind(player: Player, rules: Rules) -> BoundPolicy:
    """Raises ValueError if it cannot play these rules."""
    return BoundPolicy(player, rules, game_of)


def bind_all(
    players: Sequence[Player | None], rules: Rules, envs: int = 1
) -> list[BoundPolicy | None]:
    """One who has several seats is bound once."""
    for player in players:
        if player and player.holds_one_game and players.count(player) * envs > 1:
            raise in_several_games(player.name)
    bound = {player: bind(player, rules) for player in dict.fromkeys(players) if player}
    return [bound[player] if player else None for player in players]


def seat(
    batch: Batch,
    players: Sequence[BoundPolicy | None],
    learner: Sequence[View] = (),
    rows: Rows | None = None,
) -> None:
    """Have the batch keep what each role reads. `learner` names more views for role 0."""
    views = [
        [each.player.env_view for each in bound.members or [bound]] if bound else []
        for bound in players
    ]
    batch.seat([[*views[0], *learner], *views[1:]], rows)
    if any(bound.player.history for bound in players if bound):
        batch.keep_history()


def play(
    batch: Batch,
    rows: Rows,
    players: Sequence[BoundPolicy | None],
    for_learner: bool = False,
    watchers: Sequence[Watcher] = (),
    at_once: int = GAMES_AT_ONCE,
    goes_on: Callable[[int], bool] = lambda ended: True,
) -> None:
    """Play until each game is over or waits for a role that has no player.

    `goes_on` gets the number of games that have got there. With False it stops the play.
    """
    ended, rows, queued = 0, rows[:at_once], rows[at_once:]
    while len(rows) and goes_on(ended):
        roles, going_on = batch.run_on(rows, for_learner, lambda: not goes_on(ended)), []  # noqa: B023
        for role, player in enumerate(players):
            if player is not None and len(due := rows[roles == role]):
                picks = player.picks(batch, due)
                for watch in watchers:
                    watch(batch, due, role, picks)
                batch.pick(due, picks)
                going_on.append(due)
        room = len(rows) - sum(map(len, going_on))
        ended += room
        rows, queued = np.concatenate([*going_on, queued[:room]]), queued[room:]
