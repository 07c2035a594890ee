"""Drunkard (P'yanitsa), the 36-card cousin of War. Importing this registers its Gymnasium ids.

The public interface is the names listed here, `drunkard_env.pettingzoo.env`, and the game that
`drunkard_env.open_spiel` registers.
"""

import gymnasium

from drunkard_env.agent import Agent, AgentLike, Decisions, Mix, Policy, Sampler
from drunkard_env.cards import Hands
from drunkard_env.game import Game
from drunkard_env.games import Games
from drunkard_env.layout import Event, Part, View, observation_layout
from drunkard_env.players import Opponents
from drunkard_env.rules import Decision, Mode, PutBack, Reorder, Rules, TieBreak, TiePlayers
from drunkard_env.simulation import Simulation, simulate

__all__ = [  # noqa: RUF022
    "Agent", "Decisions", "Event", "Game", "Games", "Mix", "Rules", "observation_layout",
    "simulate",
    # The types that their signatures name
    "AgentLike", "Decision", "Hands", "Mode", "Opponents", "Part", "Policy", "PutBack", "Reorder",
    "Sampler", "Simulation", "TieBreak", "TiePlayers", "View",
]  # fmt: skip

for _id, _defaults in (("Drunkard-v0", {}), ("DrunkardClassic-v0", {"variant": "classic"})):
    gymnasium.register(
        _id,
        entry_point="drunkard_env.envs.single:DrunkardEnv",
        vector_entry_point="drunkard_env.envs.vector:DrunkardVectorEnv",
        kwargs=_defaults,
    )
gymnasium.register(
    "DrunkardTabular-v0", "drunkard_env.envs.tabular:DrunkardTabularEnv", max_episode_steps=1000
)
