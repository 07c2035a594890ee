"""What Gymnasium's and SB3's vector envs share: seeds, a step limit, and each game as an env."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import Rows
from drunkard_env._engine.learner_batch import Steps
from drunkard_env.agent import Opponents
from drunkard_env.cards import check_hands
from drunkard_env.checks import check_ranks, seed_bits, whole_number
from drunkard_env.drawing import check_render_mode
from drunkard_env.envs.arguments import Settings
from drunkard_env.envs.episodes import Episodes
from drunkard_env.envs.single import Observation, SubEnv
from drunkard_env.info import Info

Seeds = int | Sequence[int | None] | None

_NO_LIMIT = (None, -1)
"""Gymnasium's two ways to say so."""


class Report(NamedTuple):
    """What some games gave at a step."""

    rows: Rows
    steps: Steps
    truncated: NDArray[np.bool_]
    """Whether the episode has reached the step limit."""
    events: list[object] | None

    @property
    def ended(self) -> NDArray[np.bool_]:
        """Whether the episode is terminated or truncated."""
        return self.steps.terminated | self.truncated


class _OneOfMany(SubEnv):
    _episodes: "ManyEpisodes"

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, Info]:
        observation, reward, terminated, _, info = super().step(action)
        truncated = self._episodes.count_step(self._rows, began=False).item()
        return observation, reward, terminated, truncated, info


class ManyEpisodes(Episodes):
    """The games of a vector env. `DrunkardVectorEnv` explains the arguments."""

    def __init__(
        self,
        settings: Settings,
        count: int,
        opponent: Opponents,
        threads: int | None,
        max_episode_steps: int | None,
    ) -> None:
        super().__init__(settings, count, opponent, threads)
        check_hands(None, self.rules)  # Every episode after the first is dealt.
        self.rows = self.batch.rows
        self._step_limit = None
        if max_episode_steps not in _NO_LIMIT:
            self._step_limit = whole_number("max_episode_steps", max_episode_steps, 1)
        self._episode_lengths = np.zeros(len(self.rows), np.int64)
        self._all_are_dealt = False
        self._some_render_themselves = self.settings.render_mode == "human"
        self._envs: dict[int, SubEnv] = {}
        self.spec = dataclasses.replace(
            gymnasium.spec("Drunkard-v0"),
            kwargs=vars(self.settings) | {"opponent": opponent},
            max_episode_steps=self._step_limit,
        )
        """That of each single env."""

    def env(self, row: int) -> SubEnv:
        """One game as an env of its own. Few callers ask, so it is made when first needed."""
        row = range(len(self.rows))[row]  # This checks it, and counts a negative one from the end.
        if row not in self._envs:
            env = _OneOfMany(self, row)
            env.spec = self.spec
            if self.batch.dealt(self.rows[row : row + 1]).item():
                seed, _number, _seat = self.batch.origin(row)
                env.note_seed(seed)
            self._envs[row] = env
        return self._envs[row]

    def set_attr(self, rows: list[int], name: str, value: object) -> None:
        """Set an attribute of these single envs."""
        if name == "opponent":  # One for all of them, so that it is asked for all at once.
            self.set_opponent(self.rows[rows], value)
            return
        if name == "render_mode" and check_render_mode(value) == "human":  # type: ignore[arg-type]
            self._some_render_themselves = True
        for row in rows:
            setattr(self.env(row), name, value)

    def begin(self, rows: Rows, hands: object) -> None:
        """It also starts their counts of steps anew."""
        super().begin(rows, hands)
        self._episode_lengths[rows] = 0

    def reset(self, rows: Rows, seeds: Seeds, hands: object) -> Report:
        """One seed gives game `i` the seed + i, as Gymnasium and SB3 have it. None goes on."""
        if hands is not None:
            check_hands(hands, self.rules)
        self._seed_many(rows, seeds)
        self.begin(rows, hands)
        no_picks = np.zeros(len(rows), np.int64)
        report = self.report(rows, no_picks, is_reset=True)
        self._all_are_dealt = self._all_are_dealt or bool(self.batch.dealt(self.rows).all())
        return report

    def check_actions(self, actions: ArrayLike) -> Rows:
        """A rank for each game."""
        if not self._all_are_dealt:
            raise ResetNeeded("not every game is dealt yet: call reset() first")
        return check_ranks("actions", actions, len(self.rows), self.rules.ranks)

    def report(self, rows: Rows, actions: Rows, is_reset: bool = False) -> Report:
        """Step these games. One whose episode has ended is dealt anew."""
        began: NDArray[np.bool_] | bool = is_reset
        if self._step_limit and not is_reset:
            began = self.batch.ended(rows)
        steps = self.step(rows, actions)
        truncated = self.count_step(rows, began)
        if self._some_render_themselves:
            self._render_for_humans(rows)
        events = None
        if self.settings.history:
            events = list(map(self.events, rows.tolist(), steps.seats.tolist()))
        return Report(rows, steps, truncated, events)

    def report_and_deal(self, actions: Rows) -> tuple[Report, list[Report]]:
        """Step all games, and deal again at once where that ends the episode.

        Returns:
            The report of the step, and those of the new games.
        """
        # An opponent that picks game by game must meet an env's new game before it meets the next
        # env, as it would in a loop over single envs.
        groups = list(self.rows[:, None]) if self.one_at_a_time else [self.rows]
        reports = []
        deals = []
        for rows in groups:
            report = self.report(rows, actions[rows])
            reports.append(report)
            ended = rows[report.ended]
            if len(ended):
                deals.append(self.report(ended, actions[ended]))
        return _joined(reports), deals

    def count_step(self, rows: Rows, began: NDArray[np.bool_] | bool) -> NDArray[np.bool_]:
        """End the episodes that reach the step limit, and return which those are."""
        if not self._step_limit:
            return np.zeros(len(rows), np.bool_)
        self._episode_lengths[rows] = np.where(began, 0, self._episode_lengths[rows] + 1)
        truncated: NDArray[np.bool_] = self._episode_lengths[rows] == self._step_limit
        self.batch.end_episodes(rows[truncated])
        return truncated

    def _render_for_humans(self, rows: Rows) -> None:
        for env in map(self.env, rows.tolist()):
            if env.render_mode == "human":
                env.render()

    def _seed_many(self, rows: Rows, seeds: Seeds) -> None:
        bits, is_given = self._seeds_by_row(seeds)
        anew = rows[is_given[rows] | ~self.batch.dealt(rows)]
        self.batch.seed(anew, bits[anew], seats=self.settings.seat)
        if not self._envs:
            return
        for row in self._envs.keys() & rows.tolist():
            if is_given[row]:
                self._envs[row].note_seed(int(bits[row]))
            else:
                self._envs[row].follow_own_generator()

    def _seeds_by_row(self, seeds: Seeds) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
        """A seed for each game, which is a fresh one if none was given, and whether one was."""
        count = len(self.rows)
        if not isinstance(seeds, Sequence | np.ndarray):
            bits = np.uint64(seed_bits(seeds)) + self.rows.astype(np.uint64)
            return bits, np.full(count, seeds is not None)
        if len(seeds) != count:
            raise ValueError(f"seed must be one number or a list of {count}, not of {len(seeds)}")
        bits = np.array([seed_bits(seed) for seed in seeds], np.uint64)
        return bits, np.array([seed is not None for seed in seeds])


def _joined(reports: list[Report]) -> Report:
    if len(reports) == 1:
        return reports[0]
    columns = zip(*(report.steps for report in reports), strict=True)
    events = [each for report in reports for each in report.events or ()]
    return Report(
        rows=np.concatenate([report.rows for report in reports]),
        steps=Steps(*map(np.concatenate, columns)),
        truncated=np.concatenate([report.truncated for report in reports]),
        events=events or None,
    )
