"""Drunkard as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from drunkard_env.cards import check_hands
from drunkard_env.engine.record import Rows
from drunkard_env.envs.episodes import Episodes, Steps, env_seeds, spaces_for
from drunkard_env.envs.single import hands_option
from drunkard_env.players import check_ranks


class DrunkardVecEnv(VecEnv):
    """Many games stepped by one compiled call. It takes the arguments of `gym.make_vec`.

    To spare a Python loop, only a game that ends has an info of its own. The others share an empty
    one, unless `history` is on.
    """

    render_mode = None

    def __init__(self, num_envs: int, **arguments: Any) -> None:
        self._episodes = Episodes(num_envs, **arguments)
        self.rules = self._episodes.rules
        check_hands(None, self.rules)  # Every episode after the first is dealt.
        super().__init__(int(num_envs), *spaces_for(self.rules, self._episodes.view))
        self._rows, self._dealt = self._episodes.batch.rows, False
        self._actions = np.zeros(self.num_envs, np.int64)

    def reset(self) -> NDArray[np.float32]:
        if any(options != self._options[0] for options in self._options):
            raise ValueError("all games take the same reset options")
        seeded = self._seeds[0] is not None or not self._dealt
        seeds = env_seeds(self._seeds[0], self.num_envs) if seeded else None
        steps = self._episodes.reset(self._rows, seeds, hands_option(self._options[0]))
        self._reset_seeds()
        self._reset_options()
        self._dealt = True
        self._note_resets(self._rows)
        return steps.observations

    def step_async(self, actions: NDArray[Any]) -> None:
        if not self._dealt:
            raise ResetNeeded("no game is dealt yet: call reset() first")
        self._actions = check_ranks("actions", actions, self.num_envs, self.rules)

    def step_wait(self) -> VecEnvStepReturn:
        steps = self._episodes.step(self._rows, self._actions)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        if self._episodes.history:
            infos = [{"events": events} for events in self._episodes.take_events(self._rows)]
        done = steps.terminated | steps.truncated
        if len(ended := np.flatnonzero(done)):
            self._describe_ends(steps, ended, infos)
            # SB3 deals again within the same step.
            steps.observations[ended] = self._episodes.step(
                ended, self._actions[ended]
            ).observations
            self._note_resets(ended)
        return steps.observations, steps.rewards.astype(np.float32), done, infos

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer in each game. With nothing on offer, all of them."""
        return self._episodes.masks()

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the games have no attributes of their own")

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(
                f"the games have only the method 'action_masks', not {method_name!r}"
            )
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False] * len(list(self._get_indices(indices)))

    def _describe_ends(self, steps: Steps, ended: Rows, infos: list[dict[str, Any]]) -> None:
        for row in ended.tolist():
            infos[row] = infos[row] | {
                "terminal_observation": steps.observations[row].copy(),
                "TimeLimit.truncated": bool(steps.truncated[row]),
                "loser_share": float(steps.loser_shares[row]),
                "seat": int(steps.seats[row]),
                "tricks": int(steps.tricks[row]),
            }

    def _note_resets(self, rows: Rows) -> None:
        if self._episodes.history:
            for row, events in zip(rows, self._episodes.take_events(rows), strict=True):
                self.reset_infos[row] = {"events": events}
