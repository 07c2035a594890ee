"""A learner's episodes in a batch of games: all that the single and the vector envs share."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from drunkard_env._engine.batch import Rows
from drunkard_env._engine.learner_batch import GAMES_PER_THREAD, LearnerBatch, Steps
from drunkard_env.checks import one_of, thread_count, whole_number
from drunkard_env.drawing import check_render_mode
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.players import Opponents, bind_all, play, resolve_opponents
from drunkard_env.players import seat as seat_players
from drunkard_env.policies import BoundPolicy
from drunkard_env.policies.info import HistoryOption, check_history, events_as
from drunkard_env.rules import Rules, rules_from_keywords
from drunkard_env.stamp import stamped
from drunkard_env.turns import Turns

MAX_ENVS = 1 << 20


def spaces_for(rules: Rules, view: View) -> tuple[Any, "spaces.Discrete[np.int64]"]:
    observations = spaces.Box(0.0, 1.0, (observation_size(rules, view),), np.float32)
    return stamped(observations, rules, view), stamped(spaces.Discrete(rules.ranks), rules, view)


def check_action(action: Any, ranks: int) -> int:
    try:
        rank = operator.index(action)
    except TypeError:
        rank = -1
    if not 0 <= rank < ranks:
        raise ValueError(f"action must be a rank from 0 to {ranks - 1}, not {action!r}")
    return rank


def hands_option(options: dict[str, Any] | None) -> object:
    unknown = [name for name in options or {} if name != "hands"]
    if unknown:
        raise ValueError(f"unknown reset option {unknown[0]!r}: the only one is 'hands'")
    return (options or {}).get("hands")


class Episodes:
    """It takes the envs' arguments. With `advised`, any agent can be asked for the learner."""

    def __init__(
        self,
        count: int,
        advised: bool,
        /,
        *,
        rules: Rules | None = None,
        view: View = "memory",
        opponent: Opponents = None,
        seat: int | None = None,
        history: HistoryOption = False,
        render_mode: str | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        count = whole_number("num_envs", count, 1, MAX_ENVS)
        self.rules, self.advised = rules_from_keywords(options, rules), advised
        self.view: View = one_of("view", view, VIEWS)
        self.spaces = spaces_for(self.rules, self.view)
        self.history, self.render_mode = check_history(history), check_render_mode(render_mode)
        self.seat = None if seat is None else whole_number("seat", seat, 0, self.rules.players - 1)
        # Counting the cores takes an import, which a few games need not wait for.
        self._threads = 1 if threads is None and count < GAMES_PER_THREAD else thread_count(threads)
        self._opponent = opponent
        self.batch = LearnerBatch(self.rules, count, self.view)
        if history:
            self.batch.keep_history()
        self.seat_opponents(self._seated_opponents())

    def seat_opponents(self, opponents: Sequence[BoundPolicy | None]) -> None:
        self.players = [None, *opponents]
        seat_players(self.batch, self.players, list(VIEWS) if self.advised else [self.view])
        self.engine_only = not any(opponents)
        """Whether one compiled call can make a whole step."""
        self.one_at_a_time = any(each.player.one_at_a_time for each in opponents if each)
        self.turns = Turns(self.batch, self.players, self.view)

    def seed(self, rows: Rows, seeds: Any) -> None:
        self.batch.seed(rows, seeds, seats=self.seat)

    def begin(self, rows: Rows, hands: object) -> None:
        """Have the next step of these games start a new episode, and ignore its action."""
        if hands is None and not self.rules.cards % self.rules.players:
            self.batch.end_episodes(rows)
        else:
            self.batch.deal(rows, hands)

    def step(self, rows: Rows, actions: Rows) -> Steps:
        if self.engine_only:
            return self.batch.step(rows, actions, self._threads)
        if self.one_at_a_time:
            pairs = zip(rows.tolist(), actions.tolist(), strict=True)
            each = (self.turns.step(row, rank, True, []) for row, rank in pairs)
            columns = zip(*((seen, mask, *turn[-1]) for seen, mask, turn in each), strict=True)
            return Steps(*map(np.array, columns))
        self.batch.act(rows, actions)
        play(self.batch, rows, self.players, for_learner=True)
        return self.batch.report(rows)

    def events(self, row: int, seat: int) -> Any:
        """What the learner saw since its last step, in the form that `history` asks for."""
        return events_as(self.history, self.batch.events(row, seat, ranks=True))

    def _seated_opponents(self) -> list[BoundPolicy | None]:
        opponents = resolve_opponents(self._opponent, self.rules, self.view)
        return bind_all(opponents, self.rules, len(self.batch.rows))

    # Policies are often closures, which cannot be pickled, so a copy binds its agents anew.

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"players": None, "turns": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.seat_opponents(self._seated_opponents())
