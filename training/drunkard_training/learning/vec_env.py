"""Drunkard as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from drunkard_env.envs.episodes import FixedArguments, hands_option
from drunkard_env.envs.many import ManyEpisodes, Report
from drunkard_env.envs.single import DrunkardEnv


class DrunkardVecEnv(FixedArguments, VecEnv):
    """Many games stepped by one compiled call, answering as `DummyVecEnv` would.

    It takes the arguments of `gym.make`, and `threads`.
    """

    def __init__(self, num_envs: int, **arguments: Any) -> None:
        self._episodes = ManyEpisodes(num_envs, **arguments)
        self._fix(rules=self._episodes.rules)
        self.num_envs, self._rows = int(num_envs), self._episodes.rows
        super().__init__(self.num_envs, *self._episodes.spaces)
        self.metadata = dict(DrunkardEnv.metadata)
        self._actions = np.zeros(self.num_envs, np.int64)

    def reset(self) -> NDArray[np.float32]:
        hands = [hands_option(options) for options in self._options]
        alike = all(each is hands[0] for each in hands)
        observations = []
        for rows in [self._rows] if alike else self._rows[:, None]:
            # SB3 counts its seeds up from the first, which is all that `ManyEpisodes` needs.
            report = self._episodes.reset(rows, self._seeds[0], hands[rows[0]])
            self._note_resets(report)
            observations.append(report.steps.observations)
        self._reset_seeds()
        self._reset_options()
        return np.concatenate(observations)

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = self._episodes.check_actions(actions)

    def step_wait(self) -> VecEnvStepReturn:
        report, deals = self._episodes.report_and_deal(self._actions)
        steps = report.steps
        infos, done = _infos(report), steps.terminated | report.truncated
        for info, cut in zip(infos, (report.truncated & ~steps.terminated).tolist(), strict=True):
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
        drawn = self.render_mode == "rgb_array"
        return self.env_method("render") if drawn else [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [
            getattr(env, attr_name) for env in map(self._episodes.env, self._get_indices(indices))
        ]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._episodes.set_attr(list(self._get_indices(indices)), attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None:  # MaskablePPO asks at every step.
            return list(self.action_masks())
        methods = self.get_attr(method_name, indices)
        return [method(*arguments, **keywords) for method in methods]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _note_resets(self, report: Report) -> None:
        for row, info in zip(report.rows.tolist(), _infos(report), strict=True):
            self.reset_infos[row] = info


def _infos(report: Report) -> list[dict[str, Any]]:
    """As `make_info` makes them. A call for each game would slow the step by a tenth."""
    steps, no_share = report.steps, np.float64(0)
    infos = [
        {"action_mask": mask, "seat": seat, "tricks": tricks, "loser_share": no_share}
        for mask, seat, tricks in zip(steps.masks, steps.seats, steps.tricks, strict=True)
    ]
    for index in np.flatnonzero(steps.loser_shares).tolist():
        infos[index]["loser_share"] = steps.loser_shares[index]
    for info, events in zip(infos, report.events or (), strict=False):
        info["events"] = events
    return infos
