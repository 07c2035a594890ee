"""Many games in one array, and the agents that play in them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from drunkard_env.agent import Agent, Decisions
from drunkard_env.checks import one_of
from drunkard_env.engine import rows as kernels
from drunkard_env.engine.record import ANY_SEAT, Records, game_type
from drunkard_env.engine.recording import record_rows
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.rules import PutBack, Rules
from drunkard_env.sampler import Sampler, redrawn

Rows: TypeAlias = NDArray[np.int64]
Opponents: TypeAlias = Agent | str | Sequence[Agent | str | None] | None

_LOG_SIZE = 4096


def new_records(rules: Rules, count: int) -> Records:
    """Undealt games in which the engine picks for nobody and keeps no card memory."""
    game = np.zeros(1, game_type(rules.players))
    face_down = rules.tie_break == "face_down"
    for name in ("max_tricks", "ranks", "suits", "six_beats_ace"):
        game[name] = getattr(rules, name)
    game["first_out"] = rules.mode == "first_out"
    game["face_down_cards"] = rules.face_down_cards * face_down
    game["tie_choice"] = rules.tie_choice and face_down
    game["reorder_trick"], game["reorder_deck"] = rules.reorder == "trick", rules.reorder == "deck"
    game["put_back"] = get_args(PutBack).index(rules.put_back)
    game["only_tied_lay"] = rules.tie_players == "tied"
    game["fixed_seat"] = ANY_SEAT
    return np.repeat(game, count)


def check_ranks(what: str, ranks: object, count: int, rules: Rules) -> Rows:
    array = np.asarray(ranks)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        raise ValueError(
            f"{what} must be whole numbers in the shape ({count},), "
            f"not {array.dtype} in the shape {array.shape}"
        )
    picks = np.require(array, np.int64, "CAW")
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
        count = len(rows)
        offers, seats = np.empty((count, self._rules.ranks), np.int8), np.empty(count, np.int8)
        seeds, game_seeds = np.empty((2, count), np.uint64)
        observations = np.empty((count, self._width), np.float32)
        kernels.ask_rows(games, rows, offers, seeds, game_seeds, seats)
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
    is_random = agent is None or (isinstance(agent, str) and agent == "random")
    return None if is_random else Player(agent, rules)


class Batch:
    """Games under one set of rules. A role is a seat counted from each game's learner."""

    def __init__(self, rules: Rules, games: Records, history: bool = False) -> None:
        self.rules, self.games, self.history = rules, games, history
        self.rows = np.arange(len(games), dtype=np.int64)
        self._log: list[NDArray[np.int32]] = []

    def seat(self, learner_view: View, opponents: Sequence[Player | None]) -> None:
        """From the next deal on, keep card memory only for those who read it."""
        views = [learner_view, *(player and player.view for player in opponents)]
        self.games["learner_view"] = VIEWS.index(learner_view)
        self.games["random_roles"] = sum((view is None) << role for role, view in enumerate(views))
        self.games["remembering_roles"] = sum(
            (view == "memory") << role for role, view in enumerate(views)
        )

    def run_on(self, rows: Rows, for_learner: bool = False) -> NDArray[np.int8]:
        """Play until a pick is due, and return the role that each game waits for, or NOBODY."""
        roles = np.empty(len(rows), np.int8)
        if not self.history:
            kernels.run_rows(self.games, rows, for_learner, roles)
            return roles
        done = 0
        while done < len(rows):
            log = np.empty((_LOG_SIZE, 4), np.int32)
            logged, completed = record_rows(self.games, rows[done:], for_learner, roles[done:], log)
            self._log.append(log[:logged].copy())
            done += completed
        return roles

    def play(
        self,
        rows: Rows,
        players: Sequence[Player | None],
        for_learner: bool = False,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> None:
        """Play until each game is over or waits for a role that has no player."""
        while len(rows) and not cancelled():
            roles = self.run_on(rows, for_learner)
            answered = [rows[:0]]
            for role, player in enumerate(players):
                if player is not None and len(due := rows[roles == role]):
                    kernels.pick_rows(self.games, due, player.picks(self.games, due))
                    answered.append(due)
            rows = np.concatenate(answered)

    def take_log(self) -> NDArray[np.int32]:
        """The (row, kind, seat, card) events since the last call, row by row."""
        log = np.concatenate([np.empty((0, 4), np.int32), *self._log])
        self._log.clear()
        return log[np.argsort(log[:, 0], kind="stable")]
