"""The reward as the learner gets it. Evaluation never goes through here."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from drunkard_agents.counting.values import card_values
from drunkard_env import Agent, observation_layout
from drunkard_env.envs.episodes import spaces_for
from drunkard_env.layout import View
from drunkard_env.rules import DECISIONS
from drunkard_training.config.training import TrainingConfig
from drunkard_training.learning.vec_env import DrunkardVecEnv


class _TwoViewEnv(DrunkardVecEnv):
    """Shaping reads the decks. For a learner whose view has none, the games are seen in two."""

    def __init__(self, config: TrainingConfig, opponent: Agent | None) -> None:
        self._shown = config.view
        has_decks = "decks" in observation_layout(config.rules, config.view)
        view: View = "memory" if config.shaping and not has_decks else config.view
        super().__init__(config.envs, rules=config.rules, view=view, threads=1)
        self._episodes.learner_views.append(self._shown)
        self.set_attr("opponent", opponent)

    def shown(self, observations: Any) -> Any:
        if self._shown == self._episodes.view:
            return observations
        batch = self._episodes.batch
        return batch.observe(batch.rows, batch.learners(batch.rows), self._shown)


class TrainingEnv(VecEnvWrapper):
    """Scales and shapes the reward."""

    def __init__(self, config: TrainingConfig, opponent: Agent | None = None) -> None:
        self._games = _TwoViewEnv(config, opponent)
        super().__init__(self._games, *spaces_for(config.rules, config.view))
        self._config, rules = config, config.rules
        layout = observation_layout(rules)
        self._decks = layout["decks"].slice
        self._ordering_trick = layout["decision"].slice.start + DECISIONS.index("trick")
        self._values = card_values(rules) / rules.ranks
        sign = 1 if rules.mode == "first_out" else -1
        self._shaping, self._bend = config.shaping * sign, -config.caution * sign
        self._potentials = np.zeros(config.envs, np.float32)

    def reset(self) -> Any:
        observations: Any = self.venv.reset()
        if self._shaping:
            self._potentials = self._potential(observations)
        return self._games.shown(observations)

    def step_wait(self) -> VecEnvStepReturn:
        observations: Any
        observations, rewards, done, infos = self.venv.step_wait()
        ended, rewards = np.flatnonzero(done), rewards * self._config.reward_scale
        if self._shaping:
            before, self._potentials = self._potentials, self._potential(observations)
            after = self._potentials.copy()
            if len(ended):
                last = np.stack([infos[row]["terminal_observation"] for row in ended])
                after[ended] = self._potential(last)
            rewards += self._shaping * (after - before)
        observations = self._games.shown(observations)
        for row in ended:
            infos[row]["terminal_observation"] = observations[row]  # After a real end, any will do.
        return observations, rewards, done, infos

    def _potential(self, observations: Any) -> Any:
        """As in a gambler's ruin, the chance of losing is about exponential in the share."""
        share = self._value_share(observations)
        if not self._bend:
            return share
        return np.exp(self._bend * (share - 1 / self._config.rules.players)) / self._bend

    def _value_share(self, observations: Any) -> NDArray[np.float32]:
        """The learner's share of all card value, by what it knows. An open pot is split evenly."""
        rules = self._config.rules
        decks = observations[:, self._decks].reshape(-1, rules.players, rules.ranks)
        held = np.einsum("gsr,r->sg", decks, self._values)
        pot_is_won = observations[:, self._ordering_trick]
        claim = pot_is_won + (1 - pot_is_won) / rules.players
        share: NDArray[np.float32] = held[0] + claim * (1 - held.sum(axis=0))
        return share
