"""What Gymnasium's and SB3's vector envs share: seeds, a step limit, and each game as an env."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drunkard_env._engine.batch import Rows
from drunkard_env._engine.learner_batch import Steps
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, whole_number
from drunkard_env.drawing import check_render_mode
from drunkard_env.envs.episodes import Episodes, Lineup
from drunkard_env.envs.single import SubEnv
from drunkard_env.policies.bound import check_ranks

Seeds = int | Sequence[int | None] | None


class Report(NamedTuple):
    """What some games gave at a step: their rows, the columns of `Steps`, and two more."""

    rows: Rows
    steps: Steps
    truncated: NDArray[np.bool_]
    """Whether the episode has reached the step limit."""
    events: list[Any] | None


class _OneOfMany(SubEnv):
    _episodes: "ManyEpisodes"

    def step(self, action: Any, _deals: bool = False) -> Any:
        *outcome, _, info = super().step(action)
        return *outcome, self._episodes.count_step(self._rows, _deals).item(), info


class ManyEpisodes(Episodes):
    def __init__(self, count: int, max_episode_steps: int | None = None, **arguments: Any) -> None:
        arguments.pop("disable_env_checker", None)  # It has no checker to disable.
        super().__init__(count, False, **arguments)
        check_hands(None, self.rules)  # Every episode after the first is dealt.
        self.rows, self._limit, self._dealt = self.batch.rows, None, False
        if max_episode_steps not in (None, -1):
            self._limit = whole_number("max_episode_steps", max_episode_steps, 1)
        self._lengths = np.zeros(len(self.rows), np.int64)
        spec = gymnasium.spec("Drunkard-v0")
        self.spec = dataclasses.replace(spec, kwargs=arguments, max_episode_steps=self._limit)
        self._envs: dict[int, SubEnv] = {}

    def env(self, row: int) -> SubEnv:
        """One game as an env of its own. Few callers ask, so it is made when first needed."""
        row = range(len(self.rows))[row]
        if row not in self._envs:
            env = self._envs[row] = _OneOfMany(self, row)
            env.spec = self.spec
            if self.batch.dealt(self.rows[row : row + 1])[0]:
                env.follow(self.batch.origin(row)[0])
        return self._envs[row]

    def set_attr(self, rows: list[int], name: str, value: Any) -> None:
        if name == "opponent":  # One for all of them, so that it is asked for all at once.
            self.seat_opponents(self.rows[rows], Lineup(self.batch, self.view, value, len(rows)))
            return
        if name == "render_mode" and check_render_mode(value) == "human":
            self.render_mode = value
        for row in rows:
            setattr(self.env(row), name, value)

    def begin(self, rows: Rows, hands: object) -> None:
        super().begin(rows, hands)
        self._lengths[rows] = 0

    def count_step(self, rows: Rows, starts: Any) -> NDArray[np.bool_]:
        """End the episodes that reach the step limit, and return which those are."""
        if not self._limit:
            return np.zeros(len(rows), np.bool_)
        self._lengths[rows] = np.where(starts, 0, self._lengths[rows] + 1)
        truncated: NDArray[np.bool_] = self._lengths[rows] == self._limit
        self.batch.end_episodes(rows[truncated])
        return truncated

    def reset(self, rows: Rows, seeds: Seeds, hands: object) -> Report:
        """One seed gives game `i` the seed + i, as Gymnasium and SB3 have it. None goes on."""
        if hands is not None:
            check_hands(hands, self.rules)
        self._seed_many(rows, seeds)
        self.begin(rows, hands)
        report = self.report(rows, np.zeros(len(rows), np.int64), resets=True)
        self._dealt = self._dealt or bool(self.batch.dealt(self.rows).all())
        return report

    def report(self, rows: Rows, actions: Rows, resets: bool = False) -> Report:
        """Step these games."""
        starts = resets | self.batch.ended(rows) if self._limit else None
        steps = self.step(rows, actions)
        truncated = self.count_step(rows, starts)
        for row in rows.tolist() if self.render_mode == "human" else ():
            if self.env(row).render_mode == "human":
                self.env(row).render()
        events = None
        if self.history:
            events = list(map(self.events, rows.tolist(), steps.seats.tolist()))
        return Report(rows, steps, truncated, events)

    def report_and_deal(self, actions: Rows) -> tuple[Report, list[Report]]:
        """Step all games, and deal again at once where that ends the episode.

        A Python opponent hears of an env's new game before it hears of the next env, as in a loop.
        """
        reports, deals = [], []
        for rows in self.rows[:, None] if self.one_at_a_time else [self.rows]:
            reports.append(self.report(rows, actions[rows]))
            if len(ended := rows[reports[-1].steps.terminated | reports[-1].truncated]):
                deals.append(self.report(ended, actions[ended]))
        if len(reports) == 1:
            return reports[0], deals
        _, steps, truncated, events = zip(*reports, strict=True)
        joined = Steps(*map(np.concatenate, zip(*steps, strict=True)))
        all_events = [each for (each,) in events] if self.history else None
        return Report(self.rows, joined, np.concatenate(truncated), all_events), deals

    def check_actions(self, actions: Any) -> Rows:
        if not self._dealt:
            raise ResetNeeded("not every game is dealt yet: call reset() first")
        return check_ranks("actions", actions, len(self.rows), self.rules)

    def _seed_many(self, rows: Rows, seeds: Seeds) -> None:
        given = np.full(len(self.rows), seeds is not None)
        if isinstance(seeds, Sequence | np.ndarray):
            if len(seeds) != len(given):
                raise ValueError(
                    f"seed must be one number or a list of {len(given)}, not of {len(seeds)}"
                )
            given[:] = [seed is not None for seed in seeds]
            bits = np.array([seed_bits(seed) for seed in seeds], np.uint64)
        else:
            bits = np.uint64(seed_bits(seeds)) + self.rows.astype(np.uint64)
        anew = rows[given[rows] | ~self.batch.dealt(rows)]
        self.batch.seed(anew, bits[anew], seats=self.seat)
        for row in self._envs.keys() & rows.tolist() if self._envs else ():
            if given[row]:
                self._envs[row].follow(int(bits[row]))
            else:
                self._envs[row].reseed(None)
