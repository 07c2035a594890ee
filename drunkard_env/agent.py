"""The protocol that agents follow, the bundled ones and your own alike."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.batch import Batch, Rows
from drunkard_env.checks import one_of, whole_number
from drunkard_env.layout import Part, View
from drunkard_env.rules import Rules

MAX_SAMPLES = 100_000
AsGame: TypeAlias = Callable[[Batch], Any]
"""Makes a `Game` of a batch of one. It is handed in, since a `Game` in turn asks agents."""


class Sampler:
    """Copies of the pending games, with all that the seat to move cannot know drawn anew.

    It holds one such copy of each game and draws from that, so it has no real hidden card in it.
    """

    def __init__(self, worlds: Batch, seats: Rows, cheat: bool, as_game: AsGame) -> None:
        self.worlds = worlds
        """Those copies, for the bundled planners, which are compiled."""
        self._seats = seats
        self._cheat = cheat
        self._as_game = as_game

    def __len__(self) -> int:
        return len(self._seats)

    def games(self, index: int, count: int) -> list[Any]:
        """Draw the hidden cards of one game several times. The same call gives the same.

        Args:
            index: The game's row in the decisions.
            count: How many copies to draw, up to 100,000.

        Returns:
            The copies, each a `Game`.
        """
        index = whole_number("index", index, 0, len(self) - 1)
        count = whole_number("count", count, 1, MAX_SAMPLES)
        samples = self.worlds.samples(index, int(self._seats[index]), self._cheat, count)
        return list(map(self._as_game, samples))


@dataclasses.dataclass(kw_only=True)  # A frozen one takes three times as long to make.
class Decisions:
    """One pending pick from each of many games. Every array has one row a game."""

    observations: NDArray[np.float32]
    """In the agent's view."""
    offers: NDArray[np.int8]
    """How many cards of each rank are on offer."""
    seeds: NDArray[np.uint64]
    """Fresh random bits from each game's stream for this seat. They move no card."""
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
    """The parts of an observation, as `observation_layout` gives them."""

    def __post_init__(self) -> None:
        rows = [len(self.observations), len(self.offers), len(self.seeds), len(self.game_seeds)]
        if self.sampler is not None:
            rows.append(len(self.sampler))
        if rows.count(rows[0]) < len(rows):
            raise ValueError(f"all parts of Decisions must have one row a game, not {rows} rows")

    @property
    def events(self) -> list[NDArray[np.int8]]:
        """For an agent with `history`: all that it saw in each game since its last pick."""
        if not self.infos:
            raise ValueError("only an agent that sets history = True gets the events")
        return [info["events"] for info in self.infos]

    def part(self, name: str) -> NDArray[np.float32]:
        """One part of the observations, in the shape (games, *the part's shape).

        Args:
            name: The part's name in `observation_layout`.
        """
        part = self.layout[one_of("a part of the agent's view", name, self.layout)]
        return self.observations[:, part.slice].reshape(-1, *part.shape)

    def uniform(self) -> NDArray[np.float64]:
        """`seeds` as numbers from 0 up to 1."""
        return _uniform(self.seeds)


Policy: TypeAlias = Callable[[Decisions], ArrayLike]
"""Returns a rank for each game. A rank not on offer means the nearest one that is."""


class Agent(Protocol):
    """A strategy. Subclass this, or just have a `view` and a `bind`.

    It may also have a `name`, the `rules` that it was made for, and `slow`, which gives it fewer
    games by default. One that plans is slow unless it says otherwise.
    """

    view: View = "table"
    """What the agent observes. `"open"` is cheating."""
    plans: bool = False
    """Whether it gets a sampler. That takes the `"memory"`, `"full_memory"` or `"open"` view."""
    thread_safe: bool = False
    """Whether several threads may call its policy at once."""
    history: bool = False
    """Whether it gets the events."""
    keeps_state: bool = False
    """Whether its policy remembers between picks, so that `ask` must bind it only once."""

    def bind(self, rules: Rules) -> Policy:
        """Make the agent's policy for one set of rules.

        Args:
            rules: Those that the games will follow.

        Raises:
            ValueError: The agent cannot play these rules.
        """
        ...


AgentLike: TypeAlias = Agent | str | os.PathLike[str] | Callable[..., Any] | Any
"""An agent, a name, a path, a function, a class with `act`, or a model with `predict`."""


@dataclasses.dataclass(init=False, eq=False)  # So that an env's spec can write it as JSON.
class Mix:
    """An opponent that is drawn anew for each game and seat, from agents of any form.

    Args:
        agents: The agents to draw from. None among them is random play.
        weights: In proportion to their chances. By default these are equal.
    """

    agents: list[AgentLike]
    """A mix inside this one is replaced by its own agents."""
    weights: list[float]
    """The chance of each. They sum to 1."""

    def __init__(self, agents: Sequence[AgentLike], weights: Sequence[float] | None = None) -> None:
        if isinstance(agents, str) or not isinstance(agents, Sequence) or not agents:
            raise ValueError(f"a Mix takes a list of one agent or more, not {agents!r:.80}")
        given = np.ones(len(agents)) if weights is None else np.asarray(weights)
        fits = given.shape == (len(agents),) and given.dtype.kind in "iuf"
        if not (fits and given.min() >= 0 and 0 < given.sum() < np.inf):
            raise ValueError(
                f"weights must be {len(agents)} numbers, one for each agent, none below 0 and "
                f"not all 0, not {weights!r:.80}"
            )
        self.agents = []
        self.weights = []
        for agent, share in zip(agents, (given / given.sum()).tolist(), strict=True):
            if isinstance(agent, Mix):
                self.agents += agent.agents
                self.weights += [share * weight for weight in agent.weights]
            else:
                self.agents.append("random" if agent is None else agent)
                self.weights.append(share)


Opponents: TypeAlias = AgentLike | Sequence[AgentLike | None] | None
"""One agent for all other seats, or a list with one for each. None is random play."""


def draw_members(weights: Sequence[float], game_seeds: NDArray[np.uint64]) -> NDArray[np.integer]:
    """For each game, the number of the member of a mix that plays it."""
    if len(set(weights)) == 1:
        return game_seeds % np.uint64(len(weights))
    totals = np.cumsum(weights)
    return np.asarray(totals.searchsorted(_uniform(game_seeds) * totals[-1], "right"))


class ByGame:
    """An array for each game under way, shaped `like` this one, and all 0 at the game's start."""

    def __init__(self, like: NDArray[Any]) -> None:
        self._arrays = np.zeros((0, *like.shape), like.dtype)

    def of(self, decisions: Decisions) -> NDArray[Any]:
        """The arrays of these games."""
        self._make_room(decisions)
        self._arrays[decisions.games[decisions.starts]] = 0
        return self._arrays[decisions.games]

    def keep(self, decisions: Decisions, arrays: NDArray[Any]) -> None:
        """Replace the arrays of these games."""
        self._make_room(decisions)
        self._arrays[decisions.games] = arrays

    def _make_room(self, decisions: Decisions) -> None:
        last = decisions.games.max()
        if last >= len(self._arrays):
            self._arrays = np.resize(self._arrays, (2 * last + 1, *self._arrays.shape[1:]))


def _uniform(bits: NDArray[np.uint64]) -> NDArray[np.float64]:
    """A float holds 53 bits, so the top 53 of each 64 become a number from 0 up to 1."""
    return (bits >> np.uint64(11)).astype(np.float64) * 2.0**-53


def worlds_of(decisions: Decisions) -> Batch:
    """The sampler's own copies, for planners that are compiled."""
    if decisions.sampler is None:
        raise ValueError("this agent plans, and the decisions came without a sampler")
    return decisions.sampler.worlds
