"""The protocol that agents follow, the bundled ones and your own alike."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env.checks import one_of
from drunkard_env.core import Batch
from drunkard_env.layout import Part, View
from drunkard_env.rules import Rules
from drunkard_env.sampler import Sampler


@dataclasses.dataclass(frozen=True, kw_only=True)
class Decisions:
    """One pending pick from each of many games. Every array has one row a game."""

    observations: NDArray[np.float32]
    """In the agent's view."""
    offers: NDArray[np.int8]
    """How many cards of each rank are on offer."""
    seeds: NDArray[np.uint64]
    """Fresh random bits from each game's stream for this seat, apart from the game's own."""
    game_seeds: NDArray[np.uint64]
    """Random bits that stay the same for this seat all through a game."""
    sampler: Sampler | None = None
    """For an agent that plans."""
    games: NDArray[np.int64] = dataclasses.field(default_factory=lambda: np.empty(0, np.int64))
    """A small number for this seat in this game. Once the game is over, another may get it."""
    starts: NDArray[np.bool_] = dataclasses.field(default_factory=lambda: np.empty(0, np.bool_))
    """Whether this is the agent's first pick there: the time to forget that number's state."""
    infos: Sequence[dict[str, Any]] = ()
    """For an agent with `history`: what an env with `history=True` would give as its info."""
    layout: Mapping[str, Part] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        rows = [len(self.observations), len(self.offers), len(self.seeds), len(self.game_seeds)]
        rows += [] if self.sampler is None else [len(self.sampler)]
        if len(set(rows)) > 1:
            raise ValueError(f"all parts of Decisions must have one row a game, not {rows} rows")

    @property
    def events(self) -> list[NDArray[np.int8]]:
        """For an agent with `history`: all that it saw in each game since its last pick."""
        if not self.infos:
            raise ValueError("only an agent that sets history = True gets the events")
        return [info["events"] for info in self.infos]

    def part(self, name: str) -> NDArray[np.float32]:
        """One part of the observations, in the shape (games, *the part's shape)."""
        part = self.layout[one_of("a part of the agent's view", name, self.layout)]
        return self.observations[:, part.slice].reshape(-1, *part.shape)

    def uniform(self) -> NDArray[np.float64]:
        """`seeds` as numbers from 0 up to 1."""
        return (self.seeds >> np.uint64(11)).astype(np.float64) * 2.0**-53


Policy: TypeAlias = Callable[[Decisions], ArrayLike]
"""Returns a rank for each game. A rank not on offer means the nearest one that is."""


class Agent(Protocol):
    """A strategy. Subclass this, or just have a `view` and a `bind`."""

    view: View = "table"
    """What the agent observes. `"open"` is cheating."""
    plans: bool = False
    """Whether it gets a sampler. That takes the `"memory"` or the `"open"` view."""
    thread_safe: bool = False
    """Whether several threads may call its policy at once."""
    history: bool = False
    """Whether it gets the events."""
    keeps_state: bool = False
    """Whether its policy remembers between picks, so that `ask` must bind it only once."""

    def bind(self, rules: Rules) -> Policy:
        """The agent's policy under these rules. Raises ValueError if it cannot play them."""
        ...


AgentLike: TypeAlias = Agent | str | os.PathLike[str] | Callable[..., Any] | Any
"""An agent, a name, a path, a function, a class with `act`, or a model with `predict`."""


def worlds_of(decisions: Decisions) -> Batch:
    """The sampler's own copies, for planners that are compiled."""
    if decisions.sampler is None:
        raise ValueError("this agent plans, and the decisions came without a sampler")
    return decisions.sampler.worlds
