"""An agent's result under one rule set."""

import dataclasses
import html
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from drunkard_env import Agent, AgentLike, Rules, View
from drunkard_env.core import Outcomes
from drunkard_env.players import Opponents, Player, seat_opponents
from drunkard_env.rules import check_rules
from drunkard_env.seating import as_agent, label
from drunkard_env.seating.blame import name_of
from drunkard_training.evaluation.matches import play_matches
from drunkard_training.evaluation.seeds import stream
from drunkard_training.evaluation.statistics import Sample, Verdict, verdict
from drunkard_training.evaluation.wrapped import Wrappers

MAX_OUTCOMES = 2_000_000
FORMAT_VERSION = 1


class Played(NamedTuple):
    """What a result knows beyond the figures that are stored."""

    agent: str = "the agent"
    opponent: str = "random play"
    rules: Rules = Rules()
    outcomes: Outcomes | None = None


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    loser_rate: float
    """The mean share of the loss."""
    interval: tuple[float, float]
    """95%."""
    fair_rate: float
    games: int
    unfinished: int
    mean_tricks: float
    verdict: Verdict
    smallest_edge: float
    """The least measured distance from the fair rate that would have got a verdict."""

    played: dataclasses.InitVar[Played] = Played()  # noqa: RUF009

    def __post_init__(self, played: Played) -> None:
        object.__setattr__(self, "played", played)

    @property
    def outcomes(self) -> Outcomes:
        """Each game's `loser_share`, `tricks` and `unfinished`."""
        outcomes: Outcomes | None = vars(self)["played"].outcomes
        if outcomes is None:
            raise ValueError(f"only evaluate keeps outcomes, for up to {MAX_OUTCOMES:,} games")
        return outcomes

    def __repr__(self) -> str:
        played = vars(self)["played"]
        return rules_line(played.rules) + self.sentence(played.agent, played.opponent)

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self))}</p>"

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Result":
        values = {field.name: fields[field.name] for field in dataclasses.fields(cls)}
        values["interval"] = tuple(values["interval"])
        return cls(**values)

    def sentence(self, agent: str, opponent: str = "random play") -> str:
        low, high = self.interval
        finding = {
            "better": f"better than {opponent}",
            "worse": f"worse than {opponent}",
            "inconclusive": f"inconclusive; a measured edge under {100 * self.smallest_edge:.2f} "
            "points cannot be told from chance",
        }[self.verdict]
        unfinished = f" ({self.unfinished:,} unfinished)" if self.unfinished else ""
        return (
            f"Against {opponent}, {agent} has a loser rate of {self.loser_rate:.2%} "
            f"(95% interval {low:.2%} to {high:.2%}; fair rate {self.fair_rate:.2%}) "
            f"over {self.games:,} games{unfinished}. Verdict: {finding}."
        )


@dataclasses.dataclass(frozen=True)
class Totals:
    """All that needs keeping of any number of games."""

    sample: Sample
    games: int
    tricks: int
    unfinished: int

    def result(self, fair_rate: float, played: Played = Played()) -> Result:  # noqa: B008
        return Result(
            loser_rate=self.sample.mean,
            interval=self.sample.interval(),
            fair_rate=fair_rate,
            games=self.games,
            unfinished=self.unfinished,
            mean_tricks=self.tricks / self.games,
            verdict=verdict(self.sample.mean, fair_rate, self.sample.p_value(fair_rate)),
            smallest_edge=self.sample.smallest_edge(),
            played=played,
        )


def add_up(
    jobs: Iterable[Outcomes], games_per_deal: int = 1, progress: Callable[[int], None] | None = None
) -> Totals:
    """The games of one deal are not independent, so their mean counts as one outcome."""
    sample, games, tricks, unfinished = Sample(), 0, 0, 0
    for outcomes in jobs:
        sample = sample.plus(outcomes.loser_share.reshape(-1, games_per_deal).mean(axis=1))
        games += len(outcomes.tricks)
        tricks += int(outcomes.tricks.sum())
        unfinished += int(outcomes.unfinished.sum())
        if progress:
            progress(games)
    return Totals(sample, games, tricks, unfinished)


def evaluate(
    agent: AgentLike,
    rules: Rules | Mapping[str, Any] | None = None,
    games: int | None = None,
    seed: int = 0,
    opponent: Opponents = None,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
    *,
    view: View | None = None,
    wrappers: Wrappers = (),
) -> Result:
    """Play `games` games to their ends, on deals that training never sees, rotating the seats.

    `agent` is a name, a path, a function, a class with `act`, an SB3 model or an `Agent`. `rules`
    are by default those it was trained under, if it knows them, and else `Drunkard-v0`'s. `view` is
    what a function or a class gets, through any `wrappers`. `opponent` is as for the environment.
    `progress` gets the number of games played so far.
    """
    player = as_agent(agent, view, wrapped=bool(wrappers))
    rules = rules_for(player, rules)
    others = seat_opponents(opponent, rules)
    if games is None:
        # An `Agent` that is given as an object gets the full count, however slow it is.
        named = isinstance(agent, str) or isinstance(opponent, str) or player is not agent
        games = usual_games([player, *others], bool(wrappers)) if named or wrappers else 100_000
    jobs = play_matches(
        player, rules, games, stream(seed, "evaluation"), others, threads, wrappers=wrappers
    )
    kept: list[Outcomes] = []
    totals = add_up(_keeping(jobs, kept) if games <= MAX_OUTCOMES else jobs, progress=progress)
    outcomes = Outcomes(*map(np.concatenate, zip(*kept, strict=True))) if kept else None
    names = label(name_of(agent), player), opponent_name(opponent, others)
    return totals.result(1 / rules.players, Played(*names, rules, outcomes))


def rules_for(agent: Agent | None, given: Rules | Mapping[str, Any] | None) -> Rules:
    """Options change the agent's own rules, or else `Drunkard-v0`'s."""
    own = getattr(agent, "rules", None)
    if given is None or isinstance(given, Mapping):
        return Rules.from_options(given or {}, own if isinstance(own, Rules) else None)
    return check_rules(given)


def usual_games(agents: Iterable[Agent | Player | None], wrapped: bool = False) -> int:
    """Fewer for planners, and for what is adapted: functions, classes and models."""
    agents = list(agents)
    if any(getattr(agent, "slow", getattr(agent, "plans", False)) for agent in agents):
        return 1000
    adapted = wrapped or any(getattr(agent, "adapted", False) for agent in agents)
    return 10_000 if adapted else 100_000


def opponent_name(given: Opponents, seated: list[Player | None]) -> str:
    each = given if isinstance(given, list | tuple) else [given] * len(seated)
    pairs = zip(each, seated, strict=True)
    names = [label(name_of(who), player) if player else "random play" for who, player in pairs]
    return " and ".join(dict.fromkeys(names))


def rules_line(rules: Rules) -> str:
    """Nothing for `Drunkard-v0`."""
    changes = ", ".join(f"{name}={value}" for name, value in rules.changes().items())
    return f"Rules: {changes}.\n" if changes else ""


def _keeping(jobs: Iterable[Outcomes], kept: list[Outcomes]) -> Iterator[Outcomes]:
    for outcomes in jobs:
        kept.append(outcomes)
        yield outcomes
