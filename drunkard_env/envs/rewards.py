"""Shaped rewards, which pay for progress at each step. Training runs use these too."""

import dataclasses
import math
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env._engine.counting.shares import value_shares
from drunkard_env._engine.learner_batch import Steps
from drunkard_env.checks import one_of
from drunkard_env.layout import View, observation_layout

RewardName = Literal["result", "share", "look_ahead"]
Numbers = TypeVar("Numbers", float, NDArray[np.float64])
"""For one game, or for each of many."""


@dataclasses.dataclass(frozen=True)
class Reward:
    """What a step pays: the game's result at its end, plus a weight times the step's progress.

    Progress is the change in the learner's share of all card value. In `first_out` it pays to
    gain cards, and in `last_with_cards` to shed them.
    """

    result_weight: float = 1.0
    """Multiplies the result."""
    progress_weight: float = 0.0
    """Multiplies the progress. With 0, the reward is not shaped."""
    looks_ahead: bool = False
    """Whether the share counts what the learner's present cards are expected to win or lose."""
    caution: float = 0.0
    """Makes a step back count for more than an equal step forward."""


REWARDS: dict[RewardName, Reward] = {
    "result": Reward(),
    "share": Reward(progress_weight=20),
    "look_ahead": Reward(progress_weight=20, looks_ahead=True),
}


def check_reward(reward: RewardName | Reward) -> Reward:
    """The reward of this name. One that is spelled out already stays as it is."""
    if isinstance(reward, Reward):
        return reward
    return REWARDS[one_of("reward", reward, REWARDS)]


class Shaper:
    """Turns the results of a batch of games into a `Reward`, for learners that see `view`."""

    def __init__(self, reward: Reward, batch: Batch, view: View) -> None:
        self._reward = reward
        self._batch = batch
        self._learner_view = view
        self.view = _view_to_read(reward, batch, view)
        """The view that the share is read from. It cheats only if the learner's does."""
        forecast_parts = observation_layout(batch.rules, "forecast")
        self._share_ahead_at = forecast_parts["share_ahead"].slice.start
        self._sign = 1 if batch.rules.mode == "first_out" else -1
        self._potentials = np.zeros(len(batch.rows))

    def rewards(self, rows: Rows, steps: Steps, began: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The rewards of one step. Every step of a game must pass here, the deal included.

        Args:
            rows: The games that have stepped.
            steps: What they gave, with the unshaped rewards.
            began: For each, whether the step dealt a new game. A deal is no progress.
        """
        if not self._reward.progress_weight:
            return self._reward.result_weight * steps.rewards
        potentials = self._potential(self._shares(rows, steps.observations).astype(np.float64))
        progress = np.where(began, 0, potentials - self._potentials[rows])
        self._potentials[rows] = potentials
        return self._weighted(steps.rewards, progress)

    def reward(
        self, row: int, observation: NDArray[np.float32], result: float, began: bool
    ) -> float:
        """The same for one game. Plain numbers are much faster here than arrays of one."""
        rows = self._batch.rows[row : row + 1]
        potential = self._potential(self._shares(rows, observation[None]).item())
        progress = 0.0 if began else potential - self._potentials.item(row)
        self._potentials[row] = potential
        return float(self._weighted(result, progress))

    def _shares(self, rows: Rows, observations: NDArray[np.float32]) -> NDArray[np.floating]:
        if self.view != self._learner_view:
            observations = self._batch.observe(rows, self._batch.learners(rows), self.view)
        if self._reward.looks_ahead:
            return observations[:, self._share_ahead_at]
        return value_shares(self._batch.rules, observations)

    def _potential(self, share: Numbers) -> Numbers:
        """How well a learner stands: the more, the better."""
        caution = self._reward.caution
        if not caution:
            return self._sign * share
        # As in a gambler's ruin, the chance of losing is about exponential in the lead.
        lead = self._sign * (share - 1 / self._batch.rules.players)
        falling: Numbers = math.e ** (-caution * lead)
        return -falling / caution

    def _weighted(self, result: Numbers, progress: Numbers) -> Numbers:
        return self._reward.result_weight * result + self._reward.progress_weight * progress


def _view_to_read(reward: Reward, batch: Batch, learner_view: View) -> View:
    if reward.looks_ahead:
        return "forecast"
    if "decks" in observation_layout(batch.rules, learner_view):
        return learner_view
    return "memory"
