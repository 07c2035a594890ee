"""Drunkard (P'yanitsa), the 36-card cousin of War. Importing this registers its Gymnasium ids.

The public interface is the names listed here, `drunkard_env.pettingzoo.env`, and the game that
`drunkard_env.open_spiel` registers.
"""

import gymnasium

from drunkard_env.agent import Agent, AgentLike, Decisions, Mix, Opponents, Policy, Sampler
from drunkard_env.cards import Hands
from drunkard_env.envs.arguments import RuleOptions
from drunkard_env.envs.rewards import Reward
from drunkard_env.game import Game
from drunkard_env.games import Games
from drunkard_env.layout import Event, Part, View, observation_layout
from drunkard_env.rules import Decision, Mode, PutBack, Reorder, Rules, TieBreak, TiePlayers
from drunkard_env.simulation import Simulation, simulate

__all__ = [  # noqa: RUF022
    "Agent", "Decisions", "Event", "Game", "Games", "Mix", "Rules", "observation_layout",
    "simulate",
    # The types that their signatures name
    "AgentLike", "Decision", "Hands", "Mode", "Opponents", "Part", "Policy", "PutBack", "Reorder",
    "Reward", "RuleOptions", "Sampler", "Simulation", "TieBreak", "TiePlayers", "View",
]  # fmt: skip


def _register(name: str, reward_threshold: float | None, **arguments: str) -> None:
    gymnasium.register(
        name,
        entry_point="drunkard_env.envs.single:DrunkardEnv",
        vector_entry_point="drunkard_env.envs.vector:make_vector_env",
        reward_threshold=reward_threshold,
        kwargs=arguments,
    )


# A threshold is the mean return at the loser rate that docs/environment.md gives for that id.
_register("Drunkard-v0", reward_threshold=0.85)
_register("DrunkardEasy-v0", reward_threshold=9.35, view="forecast", reward="look_ahead")
_register("DrunkardMemory-v0", reward_threshold=0.4, view="events", variant="reorder")
_register("DrunkardClassic-v0", reward_threshold=None, variant="classic")
gymnasium.register(
    "DrunkardTabular-v0",
    entry_point="drunkard_env.envs.tabular:DrunkardTabularEnv",
    reward_threshold=0.46,
    max_episode_steps=1000,
)
