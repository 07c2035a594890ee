"""`Drunkard-v0` for `gym.make`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from drunkard_env.checks import seed_bits
from drunkard_env.drawing import RENDER_FPS, RENDER_MODES, check_render_mode, render
from drunkard_env.engine.episodes import step_one
from drunkard_env.envs.episodes import Episodes, check_action, spaces_for

Observation = NDArray[np.float32]


class DrunkardEnv(gymnasium.Env[Observation, np.int64]):
    """One seat at a game of Drunkard. A step is one pick; all else is played in between.

    ## Action Space
    `Discrete(ranks)`: the rank to pick. A rank not on offer means the nearest one that is, the
    lower at equal distance. So `action_space.sample()` is legal, but it is not random play.
    `action_masks()` and `info["action_mask"]` mark the ranks on offer.

    ## Observation Space
    A flat float32 `Box` from 0 to 1. `observation_layout(rules, view)` names its parts.

    ## Rewards
    0 until the end, then `(1 - players × share) / (players - 1)`: -1 for a sole loser.

    ## Episode End
    Terminated when the game ends or the learner goes out; truncated at `max_tricks`. A game with
    no decision for the learner is one step, which ignores its action.

    ## Arguments
    - Every field of `Rules`, `variant`, or `rules`, a whole `Rules` value.
    - `view`: `"memory"`, `"table"`, or `"open"`, which is cheating.
    - `opponent`: an agent, a list with one for each seat after the learner's, or None for random.
    - `seat`: the learner's. By default it is drawn for each episode.
    - `history`: put all that the learner saw since its last step in `info["events"]`.
    - `render_mode`: `"ansi"`, `"human"` or `"rgb_array"`.

    `reset(options={"hands": ...})` replaces one deal. The learner then has seat 0, or `seat`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **arguments: Any) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._episodes = Episodes(1, **arguments)
        self.rules = self._episodes.rules
        self.observation_space, self.action_space = spaces_for(self.rules, self._episodes.view)
        self._games, self._width, self._ranks = (
            self._episodes.batch.games,
            self._episodes.width,
            self.rules.ranks,
        )
        self._dealt = self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        hands, seeds = hands_option(options), None
        if seed is not None or not self._dealt:
            bits = int(self.np_random.integers(2**63)) if seed is None else seed_bits(seed)
            super().reset(seed=None if seed is None else int(seed))
            seeds = np.array([bits], np.uint64)
        steps = self._episodes.reset(self._episodes.batch.rows, seeds, hands)
        self._dealt = self._running = True
        seat, tricks = int(steps.seats[0]), int(steps.tricks[0])
        info = {"action_mask": steps.masks[0], "seat": seat, "tricks": tricks}
        self._add_to_step(info)
        return steps.observations[0], info

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        rank = check_action(action, self._ranks)
        if not self._running:
            raise ResetNeeded("the episode has ended or not begun: call reset() before step()")
        episodes = self._episodes
        if episodes.engine_only:
            observation, mask = np.empty(self._width, np.float32), np.empty(self._ranks, np.int8)
            outcome = step_one(self._games, rank, observation, mask)
        else:
            steps = episodes.step(episodes.batch.rows, np.array([rank]))
            observation, mask = steps.observations[0], steps.masks[0]
            outcome = [column.item() for column in steps[2:]]
        reward, share, terminated, truncated, seat, tricks = outcome
        info = {"action_mask": mask, "seat": seat, "tricks": tricks}
        if terminated or truncated:
            self._running = False
            info["loser_share"] = share
        if episodes.history or self.render_mode:
            self._add_to_step(info)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The ranks on offer, for MaskablePPO. With nothing on offer, all of them."""
        return self._episodes.masks().reshape(-1)

    def render(self) -> Any:
        if not self._dealt:
            raise ResetNeeded("there is nothing to draw yet: call reset() before render()")
        return render(self.render_mode, self.rules, self._games[0], int(self._games[0]["learner"]))

    def _add_to_step(self, info: dict[str, Any]) -> None:
        if self._episodes.history:
            info["events"] = self._episodes.take_events(self._episodes.batch.rows)[0]
        if self.render_mode == "human":
            self.render()


def hands_option(options: dict[str, Any] | None) -> object:
    unknown = [name for name in options or {} if name != "hands"]
    if unknown:
        raise ValueError(f"unknown reset option {unknown[0]!r}: the only one is 'hands'")
    return (options or {}).get("hands")
