"""An agent's result under one rule set."""

import dataclasses
import html
from collections.abc import Iterable
from typing import Any, NamedTuple

from drunkard_env import Game, Rules
from drunkard_env.checks import whole_number
from drunkard_env.core import Outcomes
from drunkard_training.evaluation.matches import Replays
from drunkard_training.evaluation.statistics import Sample, Verdict, verdict

MAX_OUTCOMES = 2_000_000
FORMAT_VERSION = 1


class Context(NamedTuple):
    """What a result knows beyond its figures. One that is read from a file knows none of it."""

    agent: str = "the agent"
    opponent: str = "random play"
    rules: Rules = Rules()
    seed: int | None = None
    view: str | None = None
    assumed: tuple[str, ...] = ()
    outcomes: Outcomes | None = None
    replays: Replays | None = None


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    """Two results are equal if their figures are."""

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

    _context = Context()  # No field, so that `dataclasses.asdict` gives plain figures.

    @property
    def rules(self) -> Rules:
        return self._context.rules

    @property
    def view(self) -> str | None:
        """The one that the agent was given."""
        return self._context.view

    @property
    def assumed(self) -> tuple[str, ...]:
        """What could not be checked, in sentences."""
        return self._context.assumed

    @property
    def outcomes(self) -> Outcomes:
        """Each game's `loser_share`, `tricks` and `unfinished`."""
        if self._context.outcomes is None:
            raise ValueError(f"only evaluate keeps outcomes, for up to {MAX_OUTCOMES:,} games")
        return self._context.outcomes

    def game(self, number: int) -> Game:
        """That game as it was played. The agent has the seat `number % players`."""
        number, replays = whole_number("number", number, 0, self.games - 1), self._context.replays
        if not replays or number >= len(replays):
            raise ValueError(f"this result keeps only its first {len(replays or ()):,} games")
        return replays.game(number)

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        agent, opponent, rules, seed, view, assumed, *_ = self._context
        about = {"agent": agent, "opponent": opponent, "rules": dataclasses.asdict(rules)}
        about |= {"seed": seed, "view": view, "assumed": list(assumed)}  # type: ignore[dict-item]
        return {"format_version": FORMAT_VERSION} | dataclasses.asdict(self) | about

    def __repr__(self) -> str:
        agent, opponent = self._context[:2]
        return rules_line(self.rules) + self.sentence(agent, opponent) + assumed_line(self.assumed)

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).splitlines())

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


def context_of(result: Result) -> Context:
    return result._context


def with_context(result: Result, context: Context, **figures: Any) -> Result:
    result = dataclasses.replace(result, **figures)
    object.__setattr__(result, "_context", context)
    return result


@dataclasses.dataclass(frozen=True)
class Totals:
    """All that needs keeping of any number of games."""

    sample: Sample
    games: int
    tricks: int
    unfinished: int

    def result(self, fair_rate: float) -> Result:
        return Result(
            loser_rate=self.sample.mean,
            interval=self.sample.interval(),
            fair_rate=fair_rate,
            games=self.games,
            unfinished=self.unfinished,
            mean_tricks=self.tricks / self.games,
            verdict=verdict(self.sample.mean, fair_rate, self.sample.p_value(fair_rate)),
            smallest_edge=self.sample.smallest_edge(),
        )


def add_up(jobs: Iterable[Outcomes], games_per_deal: int = 1) -> Totals:
    """The games of one deal are not independent, so their mean counts as one outcome."""
    sample, games, tricks, unfinished = Sample(), 0, 0, 0
    for outcomes in jobs:
        sample = sample.plus(outcomes.loser_share.reshape(-1, games_per_deal).mean(axis=1))
        games += len(outcomes.tricks)
        tricks += int(outcomes.tricks.sum())
        unfinished += int(outcomes.unfinished.sum())
    return Totals(sample, games, tricks, unfinished)


def rules_line(rules: Rules) -> str:
    """Nothing for `Drunkard-v0`."""
    changes = ", ".join(f"{name}={value}" for name, value in rules.changes().items())
    return f"Rules: {changes}.\n" if changes else ""


def assumed_line(assumed: Iterable[str]) -> str:
    sentences = " ".join(dict.fromkeys(assumed))
    return sentences and f"\nNote: {sentences}"
