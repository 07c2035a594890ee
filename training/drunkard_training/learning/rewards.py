"""The reward as the learner gets it. Evaluation never goes through here."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from drunkard_agents.strategies.values import card_values
from drunkard_env import observation_layout
from drunkard_env.envs.episodes import spaces_for
from drunkard_env.layout import View, observation_size
from drunkard_training.settings.training import TrainingConfig


def view_to_play_in(config: TrainingConfig) -> View:
    """Shaping reads the decks. The table view is the start of the memory view, so it is cut out."""
    return "memory" if config.shaping and config.view == "table" else config.view


class ForLearning(VecEnvWrapper):
    """Scales and shapes the reward, makes an unfinished game a real end, and notes the results."""

    def __init__(self, env: VecEnv, config: TrainingConfig) -> None:
        super().__init__(env, spaces_for(config.rules, config.view)[0])
        self._width = observation_size(config.rules, config.view)
        self._config, rules = config, config.rules
        self._decks = observation_layout(rules)["decks"].slice
        self._values = card_values(rules) / rules.ranks
        self._shaping = config.shaping * (1 if rules.mode == "first_out" else -1)
        self._shares = np.zeros(env.num_envs, np.float32)
        self.loser_shares: list[float] = []

    def reset(self) -> Any:
        observations: Any = self.venv.reset()
        if self._shaping:
            self._shares = self._value_share(observations)
        return observations[:, : self._width]

    def step_wait(self) -> VecEnvStepReturn:
        observations: Any
        observations, rewards, done, infos = self.venv.step_wait()
        ended, rewards = np.flatnonzero(done), rewards * self._config.reward_scale
        if self._shaping:
            before, self._shares = self._shares, self._value_share(observations)
            after = self._shares.copy()
            if len(ended):
                last = np.stack([infos[row]["terminal_observation"] for row in ended])
                after[ended] = self._value_share(last)
            rewards += self._shaping * (after - before)
        for row in ended:
            info = infos[row]
            info["TimeLimit.truncated"] = False
            info["terminal_observation"] = info["terminal_observation"][: self._width]
            self.loser_shares.append(info["loser_share"])
        return observations[:, : self._width], rewards, done, infos

    def _value_share(self, observations: Any) -> NDArray[np.float32]:
        """The learner's share of all card value, by what it knows. An open pot is split evenly."""
        rules = self._config.rules
        decks = observations[:, self._decks].reshape(-1, rules.players, rules.ranks)
        held = np.einsum("gsr,r->sg", decks, self._values)
        pot_is_won = observations[:, 1]
        claim = pot_is_won + (1 - pot_is_won) / rules.players
        share: NDArray[np.float32] = held[0] + claim * (1 - held.sum(axis=0))
        return share
