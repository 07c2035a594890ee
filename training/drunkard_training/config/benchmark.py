"""The options of a benchmark. docs/config.md lists them."""

import collections
import unicodedata
from collections.abc import Callable
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from drunkard_agents.registry import AGENTS
from drunkard_agents.strategies.search import MAX_BUDGET
from drunkard_env import Rules
from drunkard_env.cards import check_hands
from drunkard_env.policies.names import BUNDLED
from drunkard_env.rules import Mode, TieBreak
from drunkard_env.tabular.graph import check_solvable, is_solvable
from drunkard_training.config.types import (
    FormatVersion,
    Number,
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

MAX_AGENTS = 250
MOST_AGENTS_IN_FULL = 30
"""With more agents than this, the user's own play fewer games."""
MAX_RULES = 100
USUAL_MEGABYTES = 2000
_SMALL_GAME = Rules(ranks=4, suits=3)


class AgentOptions(Options):
    """One agent. A bare name, path or `module:callable` stands for `agent` alone."""

    agent: Annotated[str, Field(min_length=1)]
    """A bundled name, a path, `module:name`, or a pattern such as `submissions/*.py`."""
    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """What the report calls it."""
    games: Games | None = None
    """In place of the benchmark's `games` or `planner_games`."""
    budget: Annotated[Whole, Field(ge=1, le=MAX_BUDGET)] | None = None
    """How much `search` or `clairvoyant` may think about a pick."""
    everywhere: bool | None = None
    """Whether it plays all rule sets, or only the main ones."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, given: object) -> object:
        if isinstance(given, str):
            return {"agent": given}
        return given

    @pydantic.model_validator(mode="after")
    def _check_name(self) -> Self:
        if any(unicodedata.category(letter) == "Cc" for letter in self.shown_name):
            raise ValueError(f"the name {self.shown_name!r} must be one line of plain text")
        return self

    @property
    def shown_name(self) -> str:
        """What the report calls it."""
        return self.name or self.agent.removeprefix(BUNDLED)


class MoreGames(Options):
    """One agent under one rule set, where the usual number of games would be too few."""

    agent: str
    """What the report calls it."""
    rules: RulesOption = Rules()
    games: Games


def check_agents(agents: list[AgentOptions]) -> None:
    """Refuse too many agents, or two of one name."""
    if len(agents) > MAX_AGENTS:
        raise ValueError(
            f"a benchmark takes {MAX_AGENTS} agents at most, not {len(agents):,}: split them up"
        )
    ((name, count),) = collections.Counter(each.shown_name for each in agents).most_common(1)
    if count > 1:
        raise ValueError(f"two agents are called {name!r}: give each its own name")


class BenchmarkConfig(Options):
    """Who plays in a benchmark, under which rules, and how many games."""

    format_version: FormatVersion = 1
    """The version of this format."""
    seed: Seed = 0
    """Fixes all deals."""
    agents: OneOrMore[AgentOptions] = [
        AgentOptions(agent=BUNDLED + name) for name, each in AGENTS.items() if each.full_deck
    ]
    """Who plays. `random` always does, as a control."""
    games: Games = 6000
    """Each agent's games under each rule set."""
    planner_games: Games = 240
    """The same for agents that plan, which are slow."""
    main_factor: Annotated[Whole, Field(ge=1, le=100)] = 1
    """Multiplies `games` in the main rule sets: two-player `house` and `reorder`, or `rules`."""
    more_games: list[MoreGames] = []
    """Sets the games of single results, each as `{agent: NAME, rules: {...}, games: N}`."""
    rules: Annotated[OneOrMore[RulesOption], Field(max_length=MAX_RULES)] | None = None
    """One rule set or a list, in place of all combinations of the next four options."""
    players: OneOrMore[Annotated[Whole, Field(ge=2, le=4)]] = [2, 3, 4]
    """Numbers of players."""
    variants: OneOrMore[Word[Variant]] = ["classic", "tie", "reorder", "deck", "house"]
    """The variants, which say what players decide."""
    modes: OneOrMore[Word[Mode]] = ["last_with_cards", "first_out"]
    """The modes, which say who loses."""
    tie_breaks: OneOrMore[Word[TieBreak]] = ["face_down", "face_up"]
    """`face_up` has no tie choice, so it is played in `classic`, `reorder` and `deck` only."""
    round_robin: RulesOption | None = Rules()
    """The rules of the round robin, for two players; `null` leaves it out."""
    round_robin_share: Annotated[Number, Field(gt=0, le=1)] = 0.25
    """A pair plays this share of the smaller of its two agents' game counts."""
    exact: RulesOption | None = _SMALL_GAME
    """A small game in which agents are compared with perfect play; `null` leaves it out."""
    exact_factor: Annotated[Whole, Field(ge=1, le=100)] = 10
    """Its games are short, so each agent plays so many times more of them."""
    deal_games: Games = 100_000
    """Games for each row of the report's “What the deal alone decides”."""
    timeout: Annotated[Number, Field(gt=0)] | None = None
    """Seconds that an agent's code may take for its import and the games of one result."""
    memory: Annotated[Whole, Field(ge=1)] = USUAL_MEGABYTES
    """The MB of memory that it may take."""
    chdir: bool = True
    """Whether a file of code runs in its own folder, so that it finds its data files."""

    @pydantic.field_validator("exact", mode="before")
    @classmethod
    def _start_from_the_small_game(cls, options: object) -> Rules | None:
        if options is None:
            return None
        return read_rules(options, _SMALL_GAME)

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _keep_to_the_rules(cls, options: object, validate: Callable[[object], Self]) -> Self:
        """With `rules`, the round robin and the exact game default to the first that suit them."""
        config: Self = validate(options)
        if not config.rules:
            return config
        given = config.model_fields_set
        clashing = given & {"players", "variants", "modes", "tie_breaks"}
        if clashing:
            raise ValueError(f"give either rules or {min(clashing)}, not both")
        for_two = [rules for rules in config.rules if rules.players == 2]
        defaults = {}
        if "round_robin" not in given:
            defaults["round_robin"] = next(iter(for_two), None)
        if "exact" not in given:
            defaults["exact"] = next(filter(_is_quickly_solved, for_two), None)
        return config.model_copy(update=defaults)

    @pydantic.model_validator(mode="after")
    def _check_together(self) -> Self:
        check_agents(self.agents)
        for rules in self.rules or []:
            check_hands(None, rules)
        if self.round_robin:
            check_hands(None, self.round_robin)
            if self.round_robin.players != 2:
                raise ValueError(f"round_robin is for 2 players, not {self.round_robin.players}")
        if self.exact:
            check_solvable(self.exact)
        return self


def _is_quickly_solved(rules: Rules) -> bool:
    return is_solvable(rules) and rules.cards <= _SMALL_GAME.cards
