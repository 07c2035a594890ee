"""From whatever people bring to the table, to an agent that can be asked for its picks."""

from drunkard_env.seating.failures import AgentError, explain
from drunkard_env.seating.player import AgentView, Player
from drunkard_env.seating.resolving import Advisers, resolve
from drunkard_env.seating.seated import SeatedPlayer

__all__ = ["Advisers", "AgentError", "AgentView", "Player", "SeatedPlayer", "explain", "resolve"]
