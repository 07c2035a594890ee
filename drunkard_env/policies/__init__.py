"""From an agent of any form to a policy that can be asked for its picks."""

from drunkard_env.policies.bound import BoundPolicy
from drunkard_env.policies.failures import AgentError, explain
from drunkard_env.policies.player import AgentView, Player
from drunkard_env.policies.resolving import resolve

__all__ = ["AgentError", "AgentView", "BoundPolicy", "Player", "explain", "resolve"]
