"""An agent of any form, as all our code meets it."""

import dataclasses
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from drunkard_env.layout import VIEWS, View
from drunkard_env.rules import Rules

AgentView: TypeAlias = View | Literal["tabular"]
"""`tabular` is the number of a state of `DrunkardTabular-v0`."""
AGENT_VIEWS: tuple[AgentView, ...] = (*VIEWS, "tabular")
Act: TypeAlias = Callable[[Any, Any], int]
"""The policy of one seat in one game: from an observation and an info to a rank."""

BATCH_GAMES, PYTHON_GAMES, PLANNER_GAMES = 100_000, 10_000, 1000


def cheats(view: AgentView | None) -> bool:
    return view is not None and (view == "tabular" or VIEWS[view].cheats)


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Player:
    """What `resolve` has found out about an agent. `Agent` explains the fields that it has too."""

    name: str
    view: AgentView
    bind: Callable[[Rules], Any]
    """Gives its batch policy. If it plays one game at a time, it gives a maker of `Act`s."""
    one_at_a_time: bool = False
    """Whether it is a user's Python, whose picks may depend on all that it was asked before."""
    holds_one_game: bool = False
    """Whether it is an object with `new_game()`."""
    given: Any = None
    """The object that it was made from, once any name was looked up."""
    rules: Rules | None = None
    """Those that it was made for, if it knows them."""
    needs_rules: bool = False
    """Whether it was trained under rules that it does not know, so that they have no default."""
    plans: bool = False
    history: bool = False
    thread_safe: bool = False
    keeps_state: bool = False
    takes_mask: bool = False
    """Whether it is a model whose `predict` takes `action_masks`."""
    usual_games: int = BATCH_GAMES
    source: str | None = None
    """Its bundled name or its path. None for an object, which a copy could not stand for."""
    bundled: str | None = None
    """Its source, if that is a bundled name."""
    members: tuple["Player", ...] = ()
    """Of a `Mix`. Its `bind` gives what draws among them."""

    @property
    def env_view(self) -> View:
        """A state's number stands for both decks."""
        return "open" if self.view == "tabular" else self.view

    @property
    def cheats(self) -> bool:
        return cheats(self.view)

    @property
    def label(self) -> str:
        """Its name as it is shown. One that sees hidden cards always says so."""
        return f"{self.name} (cheats)" if self.cheats else self.name
