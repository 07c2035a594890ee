"""Strategies for Drunkard, from random play to the exact optimum.

The names listed here are the public interface.
"""

from drunkard_agents.registry import make_agent
from drunkard_agents.solver.solution import Solution, solve

__all__ = ["Solution", "make_agent", "solve"]
