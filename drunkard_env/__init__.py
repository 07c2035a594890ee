"""Drunkard (P'yanitsa), the 36-card cousin of War. Importing this registers its Gymnasium ids.

The names listed here and `drunkard_env.pettingzoo.env` are the public interface.
"""

import gymnasium

from drunkard_env.agent import Agent, Decisions
from drunkard_env.events import Event
from drunkard_env.game import Game
from drunkard_env.layout import observation_layout
from drunkard_env.rules import Rules
from drunkard_env.simulation import simulate

__all__ = ["Agent", "Decisions", "Event", "Game", "Rules", "observation_layout", "simulate"]

for _id, _defaults in (("Drunkard-v0", {}), ("DrunkardClassic-v0", {"variant": "classic"})):
    gymnasium.register(
        _id,
        entry_point="drunkard_env.envs.single:DrunkardEnv",
        vector_entry_point="drunkard_env.envs.vector:DrunkardVectorEnv",
        kwargs=_defaults,
    )
