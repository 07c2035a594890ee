"""From an agent of any form to something that can be asked for its picks.

An agent takes three steps:

1. The *agent* is what the user gives: a name, a path, a function, a model and so on.
2. `resolving.resolve` finds out what it is, and gives a `Player` of that kind.
3. `players.bind` sets the player up for one set of rules, and gives a `BoundPlayer`, which picks.

Step 2 needs the code for processes, models and tables. It is not imported here, so an env that has
no opponent never loads it.
"""

from drunkard_env.policies.bound import BoundPlayer
from drunkard_env.policies.failures import AgentError, explain
from drunkard_env.policies.player import AgentView, Player

__all__ = ["AgentError", "AgentView", "BoundPlayer", "Player", "explain"]
