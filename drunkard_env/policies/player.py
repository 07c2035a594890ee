"""The kinds of player: what `resolve` has found out about an agent.

| kind | the agent is | it picks |
| --- | --- | --- |
| `BatchPlayer` | a batch agent or a table | in many games at once |
| `ModelPlayer` | an SB3 model | in many games at once |
| `FunctionPlayer` | a function, or an object with `act` | in one game at a time |
| `ClassPlayer` | a class with `act` | in one game at a time, with a new object for each |
| `ObjectPlayer` | an object with `act` and `new_game` | in only one game, until its next |
| `DrawingModelPlayer` | a model's method `predict` | in one game at a time |
| `MixedPlayer` | a `Mix` | as the member that it draws for the game |
"""

import abc
import dataclasses
from collections.abc import Callable
from typing import Any, Literal, Protocol, Self, SupportsIndex, TypeAlias

from drunkard_env.agent import Policy
from drunkard_env.info import Info
from drunkard_env.layout import VIEWS, View
from drunkard_env.rules import Rules

AgentView: TypeAlias = View | Literal["tabular"]
"""`tabular` is the number of a state of `DrunkardTabular-v0`."""
AGENT_VIEWS: tuple[AgentView, ...] = (*VIEWS, "tabular")

GamePolicy: TypeAlias = Callable[[Any, Info | None], int]
"""The policy of one seat in one game. It gets an observation and an info, and returns a rank.

The observation is whatever the user's wrappers make of it.
"""
NewGame: TypeAlias = Callable[[], GamePolicy]
"""Called before each game, for the policy of that game."""
CodeWrapper: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]
"""Takes a function that runs an agent's code, and returns one to call in its place."""

# The default numbers of games in an evaluation, for agents of three speeds.
BATCH_GAMES = 100_000
PYTHON_GAMES = 10_000
PLANNER_GAMES = 1000


def cheats(view: AgentView | None) -> bool:
    """Whether this view shows hidden cards."""
    return view is not None and (view == "tabular" or VIEWS[view].cheats)


class Reloadable(Protocol):
    """The process in which a player's code runs. `remote.py` has the real class."""

    def how_to_reload(self) -> tuple[Any, ...]:
        """For pickle: a function that loads the player anew, and its arguments."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Player(abc.ABC):
    """What all kinds have. The properties say what holds for most, and a kind may differ."""

    name: str
    view: AgentView
    rules: Rules | None = None
    """Those that it was made for, if it knows them."""
    history: bool = False
    """Whether it gets the env's info, with the events in it."""
    usual_games: int = BATCH_GAMES
    given: object = None
    """The object that it was made from, once any name was looked up."""
    source: str | None = None
    """Its bundled name or its path. None for an object, which a copy could not stand for."""
    bundled: str | None = None
    """Its source, if that is a bundled name."""
    process: Reloadable | None = None
    """Where its code runs, if that is not here."""

    @abc.abstractmethod
    def with_code_wrapped(self, wrap: CodeWrapper) -> Self:
        """A copy that reaches the agent's own code through `wrap`, which may time it, say."""

    @property
    def members(self) -> tuple["Player", ...]:
        """Those who really pick. Only a mix has others than itself."""
        return (self,)

    @property
    def one_at_a_time(self) -> bool:
        """Whether its picks may depend on all that it was asked before, so that order matters."""
        return False

    @property
    def holds_one_game(self) -> bool:
        """Whether it cannot be in two games at once."""
        return False

    @property
    def keeps_state(self) -> bool:
        """Whether it remembers between picks, so that `ask` must bind it only once."""
        return False

    @property
    def thread_safe(self) -> bool:
        """Whether several threads may ask it at once."""
        return False

    @property
    def plans(self) -> bool:
        """Whether it gets a sampler of hidden cards."""
        return False

    @property
    def env_view(self) -> View:
        """The view that the engine writes for it. A state's number stands for both open decks."""
        return "open" if self.view == "tabular" else self.view

    @property
    def cheats(self) -> bool:
        """Whether it sees hidden cards."""
        return cheats(self.view)

    @property
    def label(self) -> str:
        """Its name as it is shown. One that sees hidden cards always says so."""
        return f"{self.name} (cheats)" if self.cheats else self.name

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A process cannot be pickled, so a copy of such a player starts one of its own."""
        if self.process:
            return self.process.how_to_reload()
        return super().__reduce_ex__(protocol)


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class BatchPlayer(Player):
    """It picks for many games in one call. `Agent` explains its three options."""

    make_policy: Callable[[Rules], Policy]
    """The agent's `bind`."""
    plans: bool = False
    thread_safe: bool = False
    keeps_state: bool = False

    def with_code_wrapped(self, wrap: CodeWrapper) -> Self:
        """See `Player`."""
        return dataclasses.replace(self, make_policy=wrap(self.make_policy))


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class FunctionPlayer(Player):
    """It picks in one game at a time, as in a user's own loop."""

    make_new_game: Callable[[Rules], NewGame]
    """Called once with the rules. What it returns is called once for each game and seat."""
    usual_games: int = PYTHON_GAMES
    one_at_a_time = True

    def with_code_wrapped(self, wrap: CodeWrapper) -> Self:
        """See `Player`."""
        return dataclasses.replace(self, make_new_game=wrap(self.make_new_game))


class ClassPlayer(FunctionPlayer):
    """Each game and seat gets a new object of the user's class."""

    keeps_state = True


class ObjectPlayer(FunctionPlayer):
    """One object, whose `new_game()` is called before each game."""

    keeps_state = True
    holds_one_game = True


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class FromModel:
    """What the two kinds that are made from an SB3 model also have."""

    takes_mask: bool
    """Whether its `predict` takes `action_masks`."""
    knows_its_rules: bool
    """If not, the user must give them: a default could be another game than it has learned."""


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class ModelPlayer(BatchPlayer, FromModel):
    """A model that takes its best action."""

    usual_games: int = PYTHON_GAMES
    keeps_state: bool = True


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class DrawingModelPlayer(FunctionPlayer, FromModel):
    """A model that draws its action. In a batch, DQN would draw once for all whether to explore."""

    history: bool = True  # The info has its mask.
    keeps_state = True


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class MixedPlayer(Player):
    """One of its members is drawn for each game and seat."""

    members: tuple[Player, ...] = ()
    weights: tuple[float, ...]
    keeps_state = True

    def with_code_wrapped(self, wrap: CodeWrapper) -> Self:
        """See `Player`."""
        members = tuple(member.with_code_wrapped(wrap) for member in self.members)
        return dataclasses.replace(self, members=members)

    @property
    def one_at_a_time(self) -> bool:
        """If any member is."""
        return any(member.one_at_a_time for member in self.members)

    @property
    def holds_one_game(self) -> bool:
        """If any member does."""
        return any(member.holds_one_game for member in self.members)

    @property
    def thread_safe(self) -> bool:
        """If all members are."""
        return all(member.thread_safe for member in self.members)
