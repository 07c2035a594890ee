"""A learner's episodes in a batch of games: all that the single and the vector envs share."""

import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from drunkard_env.batch import Batch, new_records
from drunkard_env.cards import check_hands
from drunkard_env.checks import one_of, seed_bits, thread_count, true_or_false, whole_number
from drunkard_env.engine.episodes import act_rows, mask_rows, report_rows, step_rows
from drunkard_env.engine.record import ANY_SEAT, Rows
from drunkard_env.engine.rows import deal_rows
from drunkard_env.events import as_seen
from drunkard_env.layout import VIEWS, View, observation_size
from drunkard_env.players import Opponents, seat_opponents
from drunkard_env.rules import Rules
from drunkard_env.threads import in_slices

MAX_ENVS = 1 << 20
# Below this, waking a thread costs more than it saves.
_GAMES_PER_THREAD = 1024
_COLUMN_TYPES: tuple[Any, ...] = (np.float64, np.float64, np.bool_, np.bool_, np.int64, np.int64)


class Steps(NamedTuple):
    """What a step gives, with one row a game."""

    observations: NDArray[np.float32]
    masks: NDArray[np.int8]
    rewards: NDArray[np.float64]
    loser_shares: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    seats: NDArray[np.int64]
    tricks: NDArray[np.int64]


def spaces_for(rules: Rules, view: View) -> tuple[Any, spaces.Discrete[np.int64]]:
    observations = spaces.Box(0.0, 1.0, (observation_size(rules, view),), np.float32)
    return observations, spaces.Discrete(rules.ranks)


def check_action(action: Any, ranks: int) -> int:
    try:
        rank = operator.index(action)
    except TypeError:
        rank = -1
    if not 0 <= rank < ranks:
        raise ValueError(f"action must be a rank from 0 to {ranks - 1}, not {action!r}")
    return rank


def env_seeds(seed: int | Sequence[int] | None, count: int) -> NDArray[np.uint64]:
    """A seed for each env: those of a list, or `seed + i` as Gymnasium and SB3 have it."""
    if isinstance(seed, Sequence | np.ndarray):
        if len(seed) != count:
            raise ValueError(f"seed must be one number or a list of {count}, not of {len(seed)}")
        return np.array([seed_bits(each) for each in seed], np.uint64)
    return np.uint64(seed_bits(seed)) + np.arange(count, dtype=np.uint64)


class Episodes:
    """A game whose episode has ended is dealt again at its next step, which ignores the action."""

    def __init__(
        self,
        count: int,
        *,
        rules: Rules | None = None,
        view: View = "memory",
        opponent: Opponents = None,
        seat: int | None = None,
        history: bool = False,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        count = whole_number("num_envs", count, 1, MAX_ENVS)
        self.rules = Rules.from_options(options, rules)
        self.view: View = one_of("view", view, VIEWS)
        self.history = true_or_false("history", history)
        last_seat = self.rules.players - 1
        self._seat = ANY_SEAT if seat is None else whole_number("seat", seat, 0, last_seat)
        self._threads = thread_count(threads)
        self._opponent = opponent
        self._players = [None, *seat_opponents(opponent, self.rules)]
        self.batch = Batch(self.rules, new_records(self.rules, count), self.history)
        self.batch.seat(self.view, self._players[1:])
        self.engine_only = not self.history and not any(self._players)
        self.width = observation_size(self.rules, self.view)

    def reset(self, rows: Rows, seeds: NDArray[np.uint64] | None, hands: object = None) -> Steps:
        """Start new episodes: the first of these seeds, or else the next of each game's own."""
        games, dealt = self.batch.games, check_hands(hands, self.rules)
        if seeds is not None:
            games["seed"][rows], games["deals"][rows] = seeds, 0
        games["fixed_seat"][rows] = self._seat if hands is None else max(self._seat, 0)
        numbers = games["deals"][rows]
        deal_rows(games, rows, dealt, numbers, numbers)
        games["fixed_seat"][rows] = self._seat
        self.batch.take_log()
        return self.step(rows, np.zeros(len(rows), np.int64))

    def step(self, rows: Rows, actions: Rows) -> Steps:
        count, games = len(rows), self.batch.games
        steps = Steps(
            np.empty((count, self.width), np.float32),
            np.empty((count, self.rules.ranks), np.int8),
            *[np.empty(count, kind) for kind in _COLUMN_TYPES],
        )
        if self.engine_only:
            work = functools.partial(step_rows, games, rows, actions, tuple(steps))
            in_slices(work, count, max(1, min(self._threads, count // _GAMES_PER_THREAD)))
        else:
            act_rows(games, rows, actions)
            self.batch.play(rows, self._players, for_learner=True)
            report_rows(games, rows, tuple(steps))
        return steps

    def masks(self) -> NDArray[np.bool_]:
        masks = np.empty((len(self.batch.games), self.rules.ranks), np.int8)
        mask_rows(self.batch.games, masks)
        return masks.view(np.bool_)

    def take_events(self, rows: Rows) -> list[NDArray[np.int8]]:
        """What the learner of each of these rows, in rising order, saw since the last call."""
        log = self.batch.take_log()
        seen_in, events = as_seen(log, self.batch.games["learner"][log[:, 0]], self.rules.players)
        return np.split(events, np.searchsorted(seen_in, rows[1:]))

    # Policies are often closures, which cannot be pickled, so a copy binds its agents anew.

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_players"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._players = [None, *seat_opponents(self._opponent, self.rules)]
