"""Players at the table: binding them to the rules, and playing a batch of games with them.

A list of players has one for each *role*, which is a seat counted from the learner's. `None` in it
is a role that we do not ask: the engine plays it at random, or an env's user picks for it.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.game import game_of
from drunkard_env.layout import View
from drunkard_env.policies.bound import BoundPlayer, bind_with
from drunkard_env.policies.failures import in_several_games
from drunkard_env.policies.player import Player
from drunkard_env.rules import Rules

ByRole: TypeAlias = Sequence[BoundPlayer | None]
Watcher: TypeAlias = Callable[[Batch, Rows, int, Rows], None]
"""Gets some games of a batch, the role that has picked there, and the picks it is about to make."""

GAMES_AT_ONCE = 2048
"""`play` keeps so many under way. It replaces those that end, to keep an agent's batches full."""


def bind(player: Player, rules: Rules) -> BoundPlayer:
    """Set a player up for these rules. Raises ValueError if it cannot play them."""
    return bind_with(player, rules, game_of)


def bind_all(
    players: Sequence[Player | None], rules: Rules, envs: int = 1
) -> list[BoundPlayer | None]:
    """Bind each player once, even if it has several seats. They will play in so many `envs`."""
    present = [player for player in players if player]
    for player in present:
        if player.holds_one_game and present.count(player) * envs > 1:
            raise in_several_games(player.name)
    bound = {player: bind(player, rules) for player in dict.fromkeys(present)}
    return [bound[player] if player else None for player in players]


def keep_what_they_read(
    batch: Batch, players: ByRole, learner_views: Sequence[View] = (), rows: Rows | None = None
) -> None:
    """Have the batch keep the card memory and the events that each role's views need.

    Args:
        batch: Its games must not have been dealt yet.
        players: For each role.
        learner_views: More views for role 0.
        rows: By default all games.
    """
    views = [_views_of(bound) for bound in players]
    views[0] += learner_views
    batch.set_views(views, rows)
    if any(bound.player.history for bound in players if bound):
        batch.keep_history()


def _views_of(bound: BoundPlayer | None) -> list[View]:
    if bound is None:
        return []
    return [member.env_view for member in bound.player.members]


def play(
    batch: Batch,
    rows: Rows,
    players: ByRole,
    *,
    for_learner: bool = False,
    watchers: Sequence[Watcher] = (),
    at_once: int = GAMES_AT_ONCE,
    goes_on: Callable[[int], bool] = lambda _ended: True,
) -> None:
    """Play until each game is over, or waits for a role that has no player.

    Args:
        batch: The games.
        rows: Those of them to play.
        players: For each role.
        for_learner: Whether to stop a game also when its learner is out.
        watchers: They see each pick before it is made.
        at_once: So many games are under way at a time.
        goes_on: It gets the number of games that are done so far. If it returns False, all stop.
    """
    under_way = rows[:at_once]
    queued = rows[at_once:]
    ended = 0

    def is_cancelled() -> bool:
        return not goes_on(ended)

    while len(under_way) and not is_cancelled():
        roles_to_move = batch.run_on(under_way, for_learner, is_cancelled)
        going_on = []
        for role, player in enumerate(players):
            if player is None:
                continue
            due = under_way[roles_to_move == role]
            if len(due):
                picks = player.picks(batch, due)
                for watch in watchers:
                    watch(batch, due, role, picks)
                batch.pick(due, picks)
                going_on.append(due)
        free_places = len(under_way) - sum(map(len, going_on))
        ended += free_places
        under_way = np.concatenate([*going_on, queued[:free_places]])
        queued = queued[free_places:]
