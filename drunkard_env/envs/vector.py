"""`Drunkard-v0` for `gym.make_vec`."""

import dataclasses
from collections.abc import Hashable
from pathlib import PurePath
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import Rows
from drunkard_env.agent import Opponents
from drunkard_env.envs.arguments import (
    FixedArguments,
    HistoryOption,
    RuleOptions,
    Settings,
    hands_option,
)
from drunkard_env.envs.many import ManyEpisodes, Report, Seeds
from drunkard_env.envs.rewards import Reward, RewardName
from drunkard_env.envs.single import DrunkardEnv
from drunkard_env.info import Info
from drunkard_env.layout import View
from drunkard_env.rules import Rules, rules_from_keywords
from drunkard_env.stamps import stamped

Observations = NDArray[np.float32]
Flags = NDArray[np.bool_]


def make_vector_env(num_envs: int = 1, **arguments: Any) -> VectorEnv[Any, Any, Any]:
    """What `gym.make_vec` calls, with the arguments of `DrunkardVectorEnv`."""
    if not str(arguments.get("render_mode")).endswith("_list"):
        arguments.pop("disable_env_checker", None)  # It has no checker to disable.
        return DrunkardVectorEnv(num_envs, **arguments)
    # A mode such as `rgb_array_list` draws every step, so Gymnasium's own loop is as fast.
    for_vector = {"autoreset_mode": arguments.pop("autoreset_mode", AutoresetMode.NEXT_STEP)}
    arguments.pop("threads", None)
    return gymnasium.make_vec("Drunkard-v0", num_envs, "sync", for_vector, **arguments)


class DrunkardVectorEnv(FixedArguments, VectorEnv[Observations, Rows, NDArray[Any]]):
    """Many `DrunkardEnv`s stepped by one compiled call, answering as `SyncVectorEnv` would.

    Args:
        num_envs: The number of games.
        render_mode: As for `DrunkardEnv`.
        autoreset_mode: Gymnasium's: whether an ended episode is reset at the next step, at the
            same step, or only by you.
        rules: As for `DrunkardEnv`.
        view: As for `DrunkardEnv`.
        reward: As for `DrunkardEnv`.
        opponent: As for `DrunkardEnv`. It plays in all games.
        seat: As for `DrunkardEnv`.
        history: As for `DrunkardEnv`.
        max_episode_steps: Truncate an episode after so many steps.
        threads: At most so many share a step. By default one a core.
        **options: Rules to change, such as `players=3`.
    """

    metadata = DrunkardEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        rules: Rules | None = None,
        view: View = "memory",
        reward: RewardName | Reward = "result",
        opponent: Opponents = None,
        seat: int | None = None,
        history: HistoryOption = False,
        max_episode_steps: int | None = None,
        threads: int | None = None,
        **options: Unpack[RuleOptions],
    ) -> None:
        rules = rules_from_keywords(options, rules)
        settings = Settings(rules, view, reward, seat, history, render_mode)
        episodes = ManyEpisodes(settings, num_envs, opponent, threads, max_episode_steps)
        self._episodes = episodes
        self._rows = episodes.rows
        self._spec: EnvSpec | None = None
        self._fix(rules=rules)
        self.num_envs = len(episodes.rows)
        self.render_mode = render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space = episodes.observation_space
        self.single_action_space = episodes.action_space
        self.observation_space = _many_boxes(episodes.observation_space, self.num_envs)
        actions = batch_space(episodes.action_space, self.num_envs)
        self.action_space = stamped(actions, rules, episodes.settings.view)
        self._everywhere = np.ones(self.num_envs, np.bool_)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Info]:
        """Deal new games.

        Args:
            seed: One number, which gives game `i` the seed + i, or a list with one for each.
            options: `"hands"` replaces this one deal, and `"reset_mask"` says which games to deal.

        Returns:
            The observations of all games, and the info.
        """
        options = dict(options or {})
        mask = self._checked_reset_mask(options.pop("reset_mask", self._everywhere))
        report = self._episodes.reset(self._rows[mask], seed, hands_option(options))
        if mask.all():
            return report.steps.observations, self._info(report)
        batch = self._episodes.batch
        seats = batch.learners(self._rows)
        return batch.observe(self._rows, seats, self._episodes.settings.view), self._info(report)

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observations, NDArray[np.float64], Flags, Flags, Info]:
        """Make a pick in each game.

        Args:
            actions: A rank for each game.

        Returns:
            The observations, the rewards, which episodes are terminated, which are truncated, and
            the info.
        """
        episodes = self._episodes
        mode = self.autoreset_mode
        ranks = episodes.check_actions(actions)
        if mode is AutoresetMode.DISABLED and episodes.batch.ended(self._rows).any():
            raise ResetNeeded("an episode has ended: reset it with options={'reset_mask': ...}")
        if mode is AutoresetMode.SAME_STEP:
            report, deals = episodes.report_and_deal(ranks)
            info = self._with_new_games(report, deals)
        else:
            report = episodes.report(self._rows, ranks)
            info = self._info(report)
        steps = report.steps
        return steps.observations, steps.rewards, steps.terminated, report.truncated, info

    def action_masks(self) -> Flags:
        """The ranks on offer in each game. With nothing on offer, all of them."""
        return self._episodes.batch.masks(self._rows)

    def render(self) -> tuple[Any, ...]:
        """What each single env's `render` gives."""
        return self.call("render")

    def call(self, name: str, *arguments: object, **keywords: object) -> tuple[Any, ...]:
        """Call a method of each single env, or read its attribute.

        Args:
            name: The method's or the attribute's.
            *arguments: For the method.
            **keywords: For the method.
        """
        found = (getattr(self._episodes.env(row), name) for row in range(self.num_envs))
        return tuple(each(*arguments, **keywords) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute of each single env.

        Args:
            name: The attribute's.
        """
        return self.call(name)

    def set_attr(self, name: str, values: object) -> None:
        """Set an attribute of each single env, such as `opponent`.

        Args:
            name: The attribute's.
            values: One for all, or a list with one for each env.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"values must be one or a list of {self.num_envs}, not {len(values)}")
        if name != "opponent":
            for row, value in enumerate(values):
                self._episodes.set_attr([row], name, value)
            return
        # Envs with the same opponent share one, which then picks for all of them in one call.
        rows_by_value: dict[Hashable, list[int]] = {}
        for row, value in enumerate(values):
            rows_by_value.setdefault(_sameness(value), []).append(row)
        for rows in rows_by_value.values():
            self._episodes.set_attr(rows, name, values[rows[0]])

    @property
    def spec(self) -> EnvSpec | None:
        """How Gymnasium made this env."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec
        if spec:  # `make_vec` tells the id only this way, and the single envs need it too.
            self._episodes.spec = dataclasses.replace(
                self._episodes.spec, id=spec.id, reward_threshold=spec.reward_threshold
            )

    @property
    def np_random_seed(self) -> Any:
        """One for each env, as `reset` takes them."""
        return self.get_attr("np_random_seed")

    @property  # type: ignore[misc]
    def np_random(self) -> Any:
        """One for each env."""
        return self.get_attr("np_random")

    def _checked_reset_mask(self, given: ArrayLike) -> Flags:
        mask = np.asarray(given)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or not mask.any():
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, at least one True")
        if not self._episodes.batch.dealt(self._rows[~mask]).all():
            raise ResetNeeded("the first reset must deal every game: give it no reset_mask")
        return mask

    def _info(self, report: Report) -> Info:
        """Beside each key, Gymnasium has `_key`, which says which games have a value there."""
        steps = report.steps
        info: Info = {
            "action_mask": steps.masks,
            "seat": steps.seats,
            "tricks": steps.tricks,
            "loser_share": steps.loser_shares,
        }
        if report.events is not None:
            info["events"] = np.fromiter(report.events, object, len(report.rows))
        if len(report.rows) < self.num_envs:
            return self._info_of_some(info, report.rows)
        return info | {f"_{name}": self._everywhere.copy() for name in info}

    def _info_of_some(self, columns: Info, rows: Rows) -> Info:
        """An info in which only these games have a part. The columns have a value for each."""
        info = {}
        is_present = np.isin(self._rows, rows)
        for name, column in columns.items():
            blank = None if column.dtype == object else 0
            info[name] = np.full((self.num_envs, *column.shape[1:]), blank, column.dtype)
            info[name][rows] = column
            info[f"_{name}"] = is_present.copy()
        return info

    def _with_new_games(self, report: Report, deals: list[Report]) -> Info:
        """Put their observations in the report. What they replace goes into the info as final."""
        info = self._info(report)
        if not deals:
            return info
        observations = report.steps.observations
        ended = report.ended
        rows = self._rows[ended]
        last_columns = {name: info[name][rows] for name in info if not name.startswith("_")}
        final = self._info_of_some({"final_obs": np.fromiter(observations[rows], object)}, rows)
        final["final_info"] = self._info_of_some(last_columns, rows)
        final["_final_info"] = ended
        for new in deals:
            observations[new.rows] = new.steps.observations
            for name, column in self._info(new).items():
                info[name][new.rows] = column[new.rows]
        return info | final


def _sameness(value: object) -> Hashable:
    """Equal for two values that name the same opponents. An object is the same only as itself."""
    if isinstance(value, str | PurePath):
        return value
    if isinstance(value, list | tuple):
        return tuple(_sameness(each) for each in value)
    return id(value)


def _many_boxes(single: Box, count: int) -> Box:
    """`batch_space` would keep ten bytes of bounds for each float, a third of what a game takes."""
    many = Box(0.0, 1.0, single.shape, np.float32)
    Space.__init__(many, (count, *single.shape), np.float32)
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(many, bound, np.broadcast_to(getattr(single, bound), many.shape))
    return many
