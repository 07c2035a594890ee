"""An agent's result at one table."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

from drunkard_env import Agent, Rules
from drunkard_env.core import Outcomes
from drunkard_env.players import Opponents
from drunkard_training.evaluation.matches import play_matches
from drunkard_training.evaluation.statistics import Sample, Verdict, verdict
from drunkard_training.seeds import stream

FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True)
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
    agent: Agent,
    rules: Rules,
    games: int = 100_000,
    seed: int = 0,
    opponent: Opponents = None,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Result:
    """Play `games` games to their ends, on deals that training never sees, rotating the seats.

    `opponent` is as for the environment. `progress` gets the number of games played so far.
    """
    jobs = play_matches(agent, rules, games, stream(seed, "evaluation"), opponent, threads)
    return add_up(jobs, progress=progress).result(1 / rules.players)
