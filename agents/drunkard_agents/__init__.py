"""Strategies for Drunkard, from random play to the exact optimum.

The names listed here are the public interface.
"""

from drunkard_agents.registry import make_agent
from drunkard_agents.solver.solution import solve

__all__ = ["make_agent", "solve"]
