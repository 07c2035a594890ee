"""Agents at the table: seating them, and playing a batch of games with them."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from drunkard_env.agent import Agent, AgentLike, Policy
from drunkard_env.core import Batch, Rows
from drunkard_env.game import game_of
from drunkard_env.layout import View
from drunkard_env.rules import Rules
from drunkard_env.seating import as_agent
from drunkard_env.seating.asking import BoundAgent

Opponents: TypeAlias = AgentLike | Sequence[AgentLike | None] | None

_GAMES_AT_ONCE = 4096
"""New games take the places of those that end, so that few calls serve only a few games."""


class Player(BoundAgent):
    def __init__(self, agent: AgentLike, rules: Rules) -> None:
        super().__init__(as_agent(agent), rules, game_of)


class Mix(Agent):
    """One of several agents, drawn for each game and seat. Only opponents can be a mix."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self.agents = list(agents)

    def bind(self, rules: Rules) -> Policy:
        raise ValueError("a mix of agents can only be an opponent")


class _MixedPlayer(Player):
    """Each agent has its own view, so the games are shared out before anything is observed."""

    def __init__(self, mix: Mix, rules: Rules) -> None:
        self._players = [Player(agent, rules) for agent in mix.agents]
        self.views = [each.view for each in self._players]
        self.plans = any(each.plans for each in self._players)
        self.slow = any(each.slow for each in self._players)
        self.history = any(each.history for each in self._players)
        self.thread_safe = all(each.thread_safe for each in self._players)

    def picks(self, batch: Batch, rows: Rows) -> Rows:
        drawn = batch.pending(rows).game_seeds % np.uint64(len(self._players))
        picks = np.empty(len(rows), np.int64)
        for number, player in enumerate(self._players):
            if (theirs := drawn == number).any():
                picks[theirs] = player.picks(batch, rows[theirs])
        return picks


def seat_opponents(
    opponents: Opponents, rules: Rules, view: View = "memory"
) -> list[Player | None]:
    """One player for each seat after the learner's. `None` is random play by the engine."""

    def seated(given: AgentLike) -> Player | None:
        if given is None or (isinstance(given, str) and given.lower() == "random"):
            return None
        if isinstance(given, Player):
            return given
        if isinstance(given, Mix):
            return _MixedPlayer(given, rules)
        return Player(as_agent(given, usual_view=view), rules)

    others = rules.players - 1
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [seated(opponents)] * others
    if len(opponents) != others:
        raise ValueError(
            f"opponent must be one agent or a list of {others}, one for each seat after the "
            f"learner's, not a list of {len(opponents)}"
        )
    return [seated(opponent) for opponent in opponents]


def seat(batch: Batch, players: Sequence[Player | None], learner: Sequence[View] = ()) -> None:
    """Have the batch keep what each role reads. `learner` names more views for role 0."""
    views = [player.views if player else [] for player in players]
    batch.seat([[*views[0], *learner], *views[1:]])
    if any(player.history for player in players if player):
        batch.keep_history()


def play(
    batch: Batch,
    rows: Rows,
    players: Sequence[Player | None],
    for_learner: bool = False,
    cancelled: Callable[[], bool] = lambda: False,
) -> None:
    """Play until each game is over or waits for a role that has no player."""
    rows, queued = rows[:_GAMES_AT_ONCE], rows[_GAMES_AT_ONCE:]
    while len(rows) and not cancelled():
        roles, going_on = batch.run_on(rows, for_learner, cancelled), []
        for role, player in enumerate(players):
            if player is not None and len(due := rows[roles == role]):
                batch.pick(due, player.picks(batch, due))
                going_on.append(due)
        room = _GAMES_AT_ONCE - sum(map(len, going_on))
        rows, queued = np.concatenate([*going_on, queued[:room]]), queued[room:]
