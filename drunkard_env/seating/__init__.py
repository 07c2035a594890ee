"""From whatever people bring to the table, to an agent that can be asked for its picks."""

from drunkard_env.seating.failures import AgentError, explain, failure_in
from drunkard_env.seating.player import AgentView, Player, SeatedPlayer
from drunkard_env.seating.resolving import Advisers, resolve

__all__ = [  # noqa: RUF022
    "resolve", "Player", "SeatedPlayer", "AgentView", "Advisers",
    "AgentError", "explain", "failure_in",
]  # fmt: skip
