"""`Drunkard-v0` for `gym.make_vec`."""

import dataclasses
from collections.abc import Hashable
from pathlib import PurePath
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from drunkard_env._engine.batch import Rows
from drunkard_env.envs.episodes import FixedArguments, hands_option
from drunkard_env.envs.many import ManyEpisodes, Report, Seeds
from drunkard_env.envs.single import DrunkardEnv
from drunkard_env.policies.evidence import stamped


class DrunkardVectorEnv(FixedArguments, VectorEnv[NDArray[np.float32], Rows, NDArray[Any]]):
    """Many `DrunkardEnv`s stepped by one compiled call, answering as `SyncVectorEnv` would.

    It takes the same arguments, `max_episode_steps`, `autoreset_mode`, and `threads`: at most so
    many share a step, by default one a core.

    ## Version History
    - v0: the first version.
    """

    metadata = DrunkardEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __new__(cls, num_envs: int = 1, **arguments: Any) -> Any:
        """A mode such as `rgb_array_list` draws every step, so Gymnasium's own loop is as fast."""
        if not str(arguments.get("render_mode")).endswith("_list"):
            return super().__new__(cls)
        mode = {"autoreset_mode": arguments.pop("autoreset_mode", AutoresetMode.NEXT_STEP)}
        return gymnasium.make_vec("Drunkard-v0", num_envs, "sync", mode, **arguments)

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._episodes = ManyEpisodes(num_envs, render_mode=render_mode, **arguments)
        self._fix(rules=self._episodes.rules)
        self.num_envs, self.render_mode = int(num_envs), render_mode
        self.single_observation_space, self.single_action_space = self._episodes.spaces
        self.observation_space = _many_boxes(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        stamped(self.action_space, self.rules, self._episodes.view)
        self._rows, self._everywhere = self._episodes.rows, np.ones(self.num_envs, np.bool_)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "spec" and value:  # `make_vec` tells the id only this way.
            self._episodes.spec = dataclasses.replace(
                self._episodes.spec, id=value.id, reward_threshold=value.reward_threshold
            )
        super().__setattr__(name, value)

    @property
    def np_random_seed(self) -> Any:
        """One for each env, as `reset` takes them."""
        return self.get_attr("np_random_seed")

    @property  # type: ignore[misc]
    def np_random(self) -> Any:
        return self.get_attr("np_random")

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        options, episodes = dict(options or {}), self._episodes
        mask = np.asarray(options.pop("reset_mask", self._everywhere))
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or not mask.any():
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, at least one True")
        if not episodes.batch.dealt(self._rows[~mask]).all():
            raise ResetNeeded("the first reset must deal every game: give it no reset_mask")
        report = episodes.reset(self._rows[mask], seed, hands_option(options))
        observations, batch = report.steps.observations, episodes.batch
        if not mask.all():
            observations = batch.observe(self._rows, batch.learners(self._rows), episodes.view)
        return observations, self._info(report)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        episodes, mode = self._episodes, self.autoreset_mode
        ranks = episodes.check_actions(actions)
        if mode is AutoresetMode.DISABLED and episodes.batch.ended(self._rows).any():
            raise ResetNeeded("an episode has ended: reset it with options={'reset_mask': ...}")
        if mode is AutoresetMode.SAME_STEP:
            report, deals = episodes.report_and_deal(ranks)
            info = self._with_new_games(report, deals) if deals else self._info(report)
        else:
            report = episodes.report(self._rows, ranks)
            info = self._info(report)
        steps = report.steps
        return steps.observations, steps.rewards, steps.terminated, report.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer in each game. With nothing on offer, all of them."""
        return self._episodes.batch.masks(self._rows)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        found = (getattr(self._episodes.env(row), name) for row in range(self.num_envs))
        return tuple(each(*arguments, **keywords) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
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

    def _info(self, report: Report) -> dict[str, Any]:
        rows, steps, _, events = report
        info: dict[str, Any] = {"action_mask": steps.masks, "seat": steps.seats}
        info |= {"tricks": steps.tricks, "loser_share": steps.loser_shares}
        if events is not None:
            info["events"] = np.fromiter(events, object, len(rows))
        if len(rows) < self.num_envs:
            return self._only(info, rows)
        return info | {f"_{name}": self._everywhere.copy() for name in info}

    def _only(self, columns: dict[str, Any], rows: Rows) -> dict[str, Any]:
        """An info that only some games have a part in."""
        info, present = {}, np.isin(self._rows, rows)
        for name, column in columns.items():
            blank = None if column.dtype == object else 0
            info[name] = np.full((self.num_envs, *column.shape[1:]), blank, column.dtype)
            info[name][rows], info[f"_{name}"] = column, present.copy()
        return info

    def _with_new_games(self, report: Report, deals: list[Report]) -> dict[str, Any]:
        """Put their observations in the report. What they replace goes into the info as final."""
        steps, info = report.steps, self._info(report)
        rows = self._rows[ended := steps.terminated | report.truncated]
        last = self._only({name: info[name][rows] for name in info if name[0] != "_"}, rows)
        final = self._only({"final_obs": np.fromiter(steps.observations[rows], object)}, rows)
        for new in deals:
            steps.observations[new.rows] = new.steps.observations
            for name, column in self._info(new).items():
                info[name][new.rows] = column[new.rows]
        return info | final | {"final_info": last, "_final_info": ended}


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
