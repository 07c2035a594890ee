"""Drunkard as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from drunkard_env import Opponents, Rules, View
from drunkard_env.envs.arguments import (
    FixedArguments,
    HistoryOption,
    RuleOptions,
    Settings,
    hands_option,
)
from drunkard_env.envs.many import ManyEpisodes, Report
from drunkard_env.envs.rewards import Reward, RewardName
from drunkard_env.envs.single import DrunkardEnv
from drunkard_env.rules import rules_from_keywords


class DrunkardVecEnv(FixedArguments, VecEnv):
    """Many games stepped by one compiled call, answering as `DummyVecEnv` would.

    Args:
        num_envs: The number of games.
        render_mode: As for `DrunkardEnv`.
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

    def __init__(
        self,
        num_envs: int,
        *,
        render_mode: str | None = None,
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
        self._fix(rules=rules)
        self.num_envs = len(episodes.rows)
        super().__init__(self.num_envs, episodes.observation_space, episodes.action_space)
        self.metadata = dict(DrunkardEnv.metadata)
        self._actions = np.zeros(self.num_envs, np.int64)

    def reset(self) -> NDArray[np.float32]:
        """Deal all games anew, and return their first observations."""
        hands = [hands_option(options) for options in self._options]
        groups = [self._rows]
        if any(each is not hands[0] for each in hands):
            groups = list(self._rows[:, None])  # Games with hands of their own go one by one.
        observations = []
        for rows in groups:
            # SB3 counts its seeds up from the first, which is all that `ManyEpisodes` needs.
            report = self._episodes.reset(rows, self._seeds[0], hands[rows[0]])
            self._note_resets(report)
            observations.append(report.steps.observations)
        self._reset_seeds()
        self._reset_options()
        return np.concatenate(observations)

    def step_async(self, actions: NDArray[Any]) -> None:
        """Note the picks for the next `step_wait`.

        Args:
            actions: A rank for each game.
        """
        self._actions = self._episodes.check_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        """Step all games. One that ends is dealt again at once."""
        report, deals = self._episodes.report_and_deal(self._actions)
        steps = report.steps
        infos = _infos(report)
        done = report.ended
        cut_short = report.truncated & ~steps.terminated
        for info, cut in zip(infos, cut_short.tolist(), strict=True):
            info["TimeLimit.truncated"] = cut
        for new in deals:
            for row, seen in zip(new.rows.tolist(), steps.observations[new.rows], strict=True):
                infos[row]["terminal_observation"] = seen
            steps.observations[new.rows] = new.steps.observations
            self._note_resets(new)
        return steps.observations, steps.rewards.astype(np.float32), done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer in each game. With nothing on offer, all of them."""
        return self._episodes.batch.masks(self._rows)

    def close(self) -> None:
        """There is nothing to release."""

    def get_images(self) -> Sequence[NDArray[Any] | None]:
        """A picture of each game, if the render mode is `"rgb_array"`."""
        if self.render_mode != "rgb_array":
            return [None] * self.num_envs
        return self.env_method("render")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Read an attribute of each game, as if it were an env of its own.

        Args:
            attr_name: The attribute's name.
            indices: Those of the games. By default all.
        """
        return [
            getattr(env, attr_name) for env in map(self._episodes.env, self._get_indices(indices))
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set an attribute of each game, as if it were an env of its own.

        Args:
            attr_name: The attribute's name, such as `"opponent"`.
            value: One for all of them.
            indices: Those of the games. By default all.
        """
        self._episodes.set_attr(list(self._get_indices(indices)), attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """Call a method of each game, as if it were an env of its own.

        Args:
            method_name: The method's name.
            *arguments: For the method.
            indices: Those of the games. By default all.
            **keywords: For the method.
        """
        if method_name == "action_masks" and indices is None:  # MaskablePPO asks at every step.
            return list(self.action_masks())
        methods = self.get_attr(method_name, indices)
        return [method(*arguments, **keywords) for method in methods]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        """False for each game, since none has a wrapper.

        Args:
            wrapper_class: The kind of wrapper that SB3 looks for.
            indices: Those of the games. By default all.
        """
        return [False for _ in self._get_indices(indices)]

    def _note_resets(self, report: Report) -> None:
        for row, info in zip(report.rows.tolist(), _infos(report), strict=True):
            self.reset_infos[row] = info


def _infos(report: Report) -> list[dict[str, Any]]:
    """As `make_info` makes them. A call for each game would slow the step by a tenth."""
    steps = report.steps
    no_share = np.float64(0)
    infos = [
        {"action_mask": mask, "seat": seat, "tricks": tricks, "loser_share": no_share}
        for mask, seat, tricks in zip(steps.masks, steps.seats, steps.tricks, strict=True)
    ]
    for index in np.flatnonzero(steps.loser_shares).tolist():
        infos[index]["loser_share"] = steps.loser_shares[index]
    for info, events in zip(infos, report.events or (), strict=False):
        info["events"] = events
    return infos
