"""The protocol that agents follow, the bundled ones and your own alike."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env.layout import View
from drunkard_env.rules import Rules

if TYPE_CHECKING:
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
    sampler: "Sampler | None" = None
    """For an agent that plans."""

    def __post_init__(self) -> None:
        rows = [len(self.observations), len(self.offers), len(self.seeds), len(self.game_seeds)]
        rows += [] if self.sampler is None else [len(self.sampler)]
        if len(set(rows)) > 1:
            raise ValueError(f"all parts of Decisions must have one row a game, not {rows} rows")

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

    def bind(self, rules: Rules) -> Policy:
        """The agent's policy under these rules. Raises ValueError if it cannot play them."""
        ...
