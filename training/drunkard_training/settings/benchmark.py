"""The options of a benchmark. docs/config.md lists them."""

import unicodedata
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from drunkard_agents.strategies.search import MAX_BUDGET
from drunkard_env import Rules
from drunkard_env.core.graph import check_solvable
from drunkard_env.rules import Mode, TieBreak
from drunkard_training.settings.types import (
    FormatVersion,
    OneOrMore,
    Options,
    RulesOption,
    Seed,
    Whole,
    Word,
    read_rules,
)

Variant = Literal["classic", "tie", "reorder", "deck", "house"]
Games = Annotated[Whole, Field(ge=1, le=10**7)]

MAX_AGENTS = 30
_SMALL_GAME = Rules(ranks=4, suits=3)


class Entry(Options):
    """One agent. A bare name, path or `module:callable` stands for `agent` alone."""

    agent: Annotated[str, Field(min_length=1)]
    """A bundled name, a policy file, a run folder or `module:callable`."""
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """What the report calls it."""
    games: Games | None = None
    """Its games at each table, in place of the benchmark's `games` or `planner_games`."""
    budget: Annotated[Whole, Field(ge=1, le=MAX_BUDGET)] | None = None
    """For `search` and `clairvoyant`."""
    everywhere: bool | None = None
    """Whether it plays all tables, or only two-player `house` and `reorder`, as planners do."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, entry: Any) -> Any:
        return {"agent": entry} if isinstance(entry, str) else entry

    @pydantic.model_validator(mode="after")
    def _check_name(self) -> Self:
        if any(unicodedata.category(letter) == "Cc" for letter in self.shown_name):
            raise ValueError(f"the name {self.shown_name!r} must be one line of plain text")
        return self

    @property
    def shown_name(self) -> str:
        return self.name or self.agent


_BUNDLED = ("random", "high", "low", "heuristic", "ppo", "counter", "search", "clairvoyant")


class BenchmarkConfig(Options):
    format_version: FormatVersion = 1
    """The version of this format."""
    seed: Seed = 0
    """Fixes all deals."""
    agents: Annotated[OneOrMore[Entry], Field(max_length=MAX_AGENTS)] = [
        Entry(agent=name) for name in _BUNDLED
    ]
    """Who plays. `random` always does, as a control."""
    games: Games = 6000
    """Each agent's games at each table."""
    planner_games: Games = 240
    """The same for agents that plan, which are slow."""
    players: OneOrMore[Annotated[Whole, Field(ge=2, le=4)]] = [2, 3, 4]
    """Table sizes."""
    variants: OneOrMore[Word[Variant]] = ["classic", "tie", "reorder", "deck", "house"]
    """Variants."""
    modes: OneOrMore[Word[Mode]] = ["last_with_cards", "first_out"]
    """Modes."""
    tie_breaks: OneOrMore[Word[TieBreak]] = ["face_down", "face_up"]
    """`face_up` has no tie choice, so it is played in `classic`, `reorder` and `deck` only."""
    round_robin: RulesOption | None = Rules()
    """The rules of the round robin, for two players; `null` leaves it out."""
    round_robin_share: Annotated[float, Field(gt=0, le=1)] = 0.25
    """A pair plays this share of the smaller of its two agents' game counts."""
    exact: RulesOption | None = _SMALL_GAME
    """The small game in which the ladder meets the exact optimum; `null` leaves it out."""
    exact_factor: Annotated[Whole, Field(ge=1, le=100)] = 10
    """Its games are short, so each agent plays so many times more of them."""
    deal_games: Games = 100_000
    """Games behind each figure on what the deal decides."""

    @pydantic.field_validator("exact", mode="before")
    @classmethod
    def _start_from_the_small_game(cls, options: Any) -> Any:
        return None if options is None else read_rules(options, _SMALL_GAME)

    @pydantic.model_validator(mode="after")
    def _check_together(self) -> Self:
        names = [entry.shown_name for entry in self.agents]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two agents are called {name!r}: give each its own name")
        if self.round_robin and self.round_robin.players != 2:
            raise ValueError(f"round_robin is for 2 players, not {self.round_robin.players}")
        if self.exact:
            check_solvable(self.exact)
        return self
