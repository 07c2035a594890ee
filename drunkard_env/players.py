"""Agents at the table: what they are shown, and the checks on what they answer."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from drunkard_env.agent import Agent, Decisions, Policy
from drunkard_env.checks import one_of
from drunkard_env.engine import rows as kernels
from drunkard_env.engine.record import Records, Rows
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.rules import Rules
from drunkard_env.sampler import Sampler, redrawn

Opponents: TypeAlias = Agent | str | Sequence[Agent | str | None] | None


def check_ranks(what: str, ranks: object, count: int, rules: Rules) -> Rows:
    array = np.asarray(ranks)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        raise ValueError(
            f"{what} must be whole numbers in the shape ({count},), "
            f"not {array.dtype} in the shape {array.shape}"
        )
    picks = array.astype(np.int64)  # A copy is contiguous and writable, as the kernels expect.
    if picks.view(np.uint64).max() >= rules.ranks:
        wrong = array[(array < 0) | (array >= rules.ranks)][0]
        raise ValueError(f"{what} must be ranks from 0 to {rules.ranks - 1}, not {wrong}")
    return picks


class Player:
    """An agent bound to the rules, and all that stands between it and the real games."""

    def __init__(self, agent: Agent, rules: Rules) -> None:
        if not hasattr(agent, "view") or not callable(getattr(agent, "bind", None)):
            raise TypeError(
                f"{agent!r} is no agent, which has a view and a bind(rules) method. "
                "For a bundled one, pass drunkard_agents.make_agent(name)"
            )
        self.view: View = one_of("an agent's view", agent.view, VIEWS)
        self.plans: bool = getattr(agent, "plans", False)
        self.thread_safe: bool = getattr(agent, "thread_safe", False)
        if self.plans and self.view == "table":
            raise ValueError("an agent that plans needs the view 'memory' or 'open', not 'table'")
        self._rules, self._policy = rules, agent.bind(rules)
        self._width = observation_size(rules, self.view)

    def decisions(self, games: Records, rows: Rows) -> Decisions:
        offers, seeds, game_seeds, seats = self._ask(games, rows)
        observations = np.empty((len(rows), self._width), np.float32)
        kernels.observe_rows(games, rows, seats, VIEWS.index(self.view), observations)
        sampler = None
        if self.plans:
            cheat = self.view == "open"
            sampler = Sampler(self._rules, redrawn(games, rows, seats, cheat, seeds), seats, cheat)
        return Decisions(
            observations=observations,
            offers=offers,
            seeds=seeds,
            game_seeds=game_seeds,
            sampler=sampler,
        )

    def picks(self, games: Records, rows: Rows) -> Rows:
        ranks = self._policy(self.decisions(games, rows))
        return check_ranks("an agent's picks", ranks, len(rows), self._rules)

    def _ask(self, games: Records, rows: Rows) -> tuple[Any, Any, Any, Any]:
        offers = np.empty((len(rows), self._rules.ranks), np.int8)
        seeds, game_seeds = np.empty((2, len(rows)), np.uint64)
        seats = np.empty(len(rows), np.int8)
        kernels.ask_rows(games, rows, offers, seeds, game_seeds, seats)
        return offers, seeds, game_seeds, seats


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
        self._rules = rules
        self.view = "memory" if any(each.view == "memory" for each in self._players) else "table"
        self.plans = any(each.plans for each in self._players)
        self.thread_safe = all(each.thread_safe for each in self._players)

    def picks(self, games: Records, rows: Rows) -> Rows:
        drawn = self._ask(games, rows)[2] % np.uint64(len(self._players))
        picks = np.empty(len(rows), np.int64)
        for number, player in enumerate(self._players):
            if (theirs := drawn == number).any():
                picks[theirs] = player.picks(games, rows[theirs])
        return picks


def seat_opponents(opponents: Opponents, rules: Rules) -> list[Player | None]:
    """One player for each seat after the learner's. `None` is random play by the engine."""
    others = rules.players - 1
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [_opponent(opponents, rules)] * others
    if len(opponents) != others:
        raise ValueError(
            f"opponent must be one agent or a list of {others}, one for each seat after the "
            f"learner's, not a list of {len(opponents)}"
        )
    return [_opponent(opponent, rules) for opponent in opponents]


def _opponent(agent: Any, rules: Rules) -> Player | None:
    if agent is None or (isinstance(agent, str) and agent == "random"):
        return None
    return _MixedPlayer(agent, rules) if isinstance(agent, Mix) else Player(agent, rules)
