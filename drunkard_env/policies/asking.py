"""Asking any agent for one pick, as `Game.ask` and an env's `ask` do."""

import os

from drunkard_env._engine.batch import Batch, nearest_on_offer
from drunkard_env.agent import AgentLike, AsGame
from drunkard_env.policies.bound import BoundPlayer, bind_with
from drunkard_env.policies.player import AgentView, Player
from drunkard_env.rules import Rules


class AskedAgents:
    """The agents that one game has asked. Those that remember, or had to be loaded, stay bound.

    Args:
        as_game: For the sampler of an agent that plans.
        usual_view: What an agent gets if it names no view.
    """

    def __init__(self, as_game: AsGame, usual_view: AgentView | None = None) -> None:
        self._as_game = as_game
        self._usual_view = usual_view
        self._kept: dict[str | int, tuple[AgentLike, BoundPlayer]] = {}
        """By name or by id. While we hold an object, no other gets its id."""

    def ask(self, given: AgentLike, batch: Batch, row: int) -> int:
        """The rank on offer that the agent picks for the seat to move."""
        bound = self._bound(given, batch.rules)
        if bound.player.history:
            batch.keep_history()
        wish = int(bound.picks(batch, batch.rows[row : row + 1])[0])
        return nearest_on_offer(batch.state(row).offered_ranks, wish)

    def _bound(self, given: AgentLike, rules: Rules) -> BoundPlayer:
        key = os.fspath(given) if isinstance(given, str | os.PathLike) else id(given)
        if key in self._kept:
            _, bound = self._kept[key]
            return bound
        # This brings in the code for processes, models and tables, which most games never need.
        from drunkard_env.policies.resolving import resolve

        bound = bind_with(resolve(given, usual_view=self._usual_view), rules, self._as_game)
        if isinstance(key, str) or isinstance(given, Player) or bound.player.keeps_state:
            self._kept[key] = (given, bound)
        return bound

    def __reduce__(self) -> tuple[type["AskedAgents"], tuple[AsGame, AgentView | None]]:
        """Policies are often closures, which cannot be pickled, so a copy binds its agents anew."""
        return AskedAgents, (self._as_game, self._usual_view)
