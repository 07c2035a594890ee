"""The env that a run trains on, with its reward. Evaluation never goes through here."""

from drunkard_env import Agent
from drunkard_env.envs.rewards import Reward
from drunkard_training.config.training import TrainingConfig
from drunkard_training.learning.vec_env import DrunkardVecEnv


def training_env(config: TrainingConfig, opponent: Agent | None = None) -> DrunkardVecEnv:
    """The config's number of games, as one vector env.

    With the default `shaping`, the reward is the env's `"share"`. If the config sets `look_ahead`,
    it is the env's `"look_ahead"`.
    """
    reward = Reward(
        result_weight=config.reward_scale,
        progress_weight=config.shaping,
        looks_ahead=config.look_ahead,
        caution=config.caution,
    )
    return DrunkardVecEnv(
        config.envs,
        rules=config.rules,
        view=config.view,
        reward=reward,
        opponent=opponent,
        threads=1,
    )
