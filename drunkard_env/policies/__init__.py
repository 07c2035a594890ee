"""From whatever people bring to the table, to an agent that can be asked for its picks."""

from drunkard_env.policies.bound import BoundPolicy
from drunkard_env.policies.failures import AgentError, explain
from drunkard_env.policies.player import AgentView, Player
from drunkard_env.policies.resolving import AskedAgents, resolve

__all__ = ["AskedAgents", "AgentError", "AgentView", "Player", "BoundPolicy", "explain", "resolve"]
