"""`Drunkard-v0` for `gym.make_vec`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from drunkard_env.cards import check_hands
from drunkard_env.drawing import RENDER_FPS, check_render_mode, render
from drunkard_env.envs.episodes import Episodes, Steps, env_seeds, spaces_for
from drunkard_env.envs.single import hands_option
from drunkard_env.players import check_ranks


class DrunkardVectorEnv(VectorEnv[NDArray[np.float32], NDArray[np.int64], NDArray[Any]]):
    """Many `DrunkardEnv`s stepped by one compiled call. Env `i` plays as one seeded `seed + i`.

    It takes the same arguments, and `threads`: at most so many share a step, by default one a core.
    """

    metadata = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": RENDER_FPS,
    }

    def __init__(self, num_envs: int = 1, render_mode: str | None = None, **arguments: Any) -> None:
        self.render_mode = check_render_mode(render_mode, self.metadata["render_modes"])
        self._episodes = Episodes(num_envs, **arguments)
        self.rules, self.num_envs = self._episodes.rules, int(num_envs)
        check_hands(None, self.rules)  # Every episode after the first is dealt.
        single_spaces = spaces_for(self.rules, self._episodes.view)
        self.single_observation_space, self.single_action_space = single_spaces
        self.observation_space = _many_boxes(single_spaces[0], self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everywhere = np.ones(self.num_envs, np.bool_)
        self._dealt = False

    def reset(
        self,
        *,
        seed: int | Sequence[int] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        hands = hands_option(options)
        seeds = None if seed is None and self._dealt else env_seeds(seed, self.num_envs)
        if isinstance(seed, int):
            super().reset(seed=seed)
        steps = self._episodes.reset(self._episodes.batch.rows, seeds, hands)
        self._dealt = True
        return steps.observations, self._info(steps)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        self._check_dealt()
        ranks = check_ranks("actions", actions, self.num_envs, self.rules)
        steps = self._episodes.step(self._episodes.batch.rows, ranks)
        info = self._info(steps)
        return steps.observations, steps.rewards, steps.terminated, steps.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer in each game. With nothing on offer, all of them."""
        return self._episodes.masks()

    def render(self) -> tuple[Any, ...] | None:
        self._check_dealt()
        if self.render_mode is None:
            return None
        games = self._episodes.batch.games
        return tuple(
            render(self.render_mode, self.rules, game, int(game["learner"])) for game in games
        )

    def _check_dealt(self) -> None:
        if not self._dealt:
            raise ResetNeeded("no game is dealt yet: call reset() first")

    def _info(self, steps: Steps) -> dict[str, Any]:
        info: dict[str, Any] = {
            "action_mask": steps.masks,
            "seat": steps.seats,
            "tricks": steps.tricks,
        }
        if self._episodes.history:
            events = self._episodes.take_events(self._episodes.batch.rows)
            info["events"] = np.fromiter(events, object, self.num_envs)
        info |= {f"_{name}": self._everywhere.copy() for name in info}
        ended = steps.terminated | steps.truncated
        if np.count_nonzero(ended):
            info["loser_share"], info["_loser_share"] = steps.loser_shares, ended
        return info


def _many_boxes(single: Box, count: int) -> Box:
    """`batch_space` would keep ten bytes of bounds for each float, more than a game takes."""
    many = Box(0.0, 1.0, (1, *single.shape), np.float32)
    many._shape = (count, *single.shape)
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(many, bound, np.broadcast_to(getattr(many, bound), many.shape))
    return many
