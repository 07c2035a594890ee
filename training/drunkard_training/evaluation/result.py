"""An agent's result under one rule set."""

import dataclasses
import html
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Game, Rules
from drunkard_env._engine.for_training import Outcomes
from drunkard_env.checks import whole_number
from drunkard_env.policies import AgentView
from drunkard_training.evaluation.replays import Replays
from drunkard_training.evaluation.statistics import Sample, Verdict

MAX_OUTCOMES = 2_000_000
FORMAT_VERSION = 1


@dataclasses.dataclass(frozen=True, repr=False)
class Result:
    """How an agent did, as `evaluate` gives it. Two results are equal if their figures are."""

    loser_rate: float
    """The mean share of the loss."""
    interval: tuple[float, float]
    """The 95% interval of the loser rate, as (low, high)."""
    fair_rate: float
    """What chance alone loses: 1 / players."""
    games: int
    """How many were played."""
    unfinished: int
    """How many of them reached `max_tricks`. Those count as a shared loss."""
    mean_tricks: float
    """The mean length of a game."""
    verdict: Verdict
    """`better` or `worse` than the fair rate, or `inconclusive` if the games cannot tell."""
    smallest_edge: float
    """The least measured distance from the fair rate that would have got a verdict."""

    agent: str = dataclasses.field(default="the agent", compare=False)
    """Its name."""
    opponent: str = dataclasses.field(default="random play", compare=False)
    """The name of what it played against."""
    rules: Rules = dataclasses.field(default_factory=Rules, compare=False)
    """Those that it played under."""
    seed: int | None = dataclasses.field(default=None, compare=False)
    """The seed of the games."""
    view: AgentView | None = dataclasses.field(default=None, compare=False)
    """What the agent was shown."""
    kept_outcomes: Outcomes | None = dataclasses.field(default=None, compare=False)
    """See `outcomes`."""
    replays: Replays | None = dataclasses.field(default=None, compare=False)
    """What `game` needs."""
    sample: Sample | None = dataclasses.field(default=None, compare=False)
    """The shares of the loss, summed up for further tests."""
    pick_digests: NDArray[np.int32] | None = dataclasses.field(default=None, compare=False)
    """For each game, a checksum of the ranks that were picked. Kept as the outcomes are."""

    @property
    def outcomes(self) -> Outcomes:
        """Each game's `loser_share`, `tricks` and `unfinished`."""
        if self.kept_outcomes is None:
            raise ValueError(f"only evaluate keeps outcomes, for up to {MAX_OUTCOMES:,} games")
        return self.kept_outcomes

    def game(self, number: int) -> Game:
        """One game as it was played. The agent has the seat `number % players`.

        Args:
            number: Which game, from 0.

        Raises:
            ValueError: If that game was not kept.
        """
        number = whole_number("number", number, 0, self.games - 1)
        replays = self.replays
        if not replays or number >= len(replays):
            raise ValueError(f"this result keeps only its first {len(replays or ()):,} games")
        return replays.game(number)

    def figures(self) -> dict[str, Any]:
        """By name, the fields that were measured."""
        return {name: getattr(self, name) for name in _FIGURES}

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        about = {name: getattr(self, name) for name in ("agent", "opponent", "seed", "view")}
        rules = dataclasses.asdict(self.rules)
        return {"format_version": FORMAT_VERSION, **self.figures(), **about, "rules": rules}

    def __repr__(self) -> str:
        return rules_line(self.rules) + self.sentence(self.agent, self.opponent)

    def _repr_html_(self) -> str:
        return "".join(f"<p>{html.escape(line)}</p>" for line in repr(self).splitlines())

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Result":
        """A result that has only its figures.

        Args:
            fields: What `figures` or `to_dict` gave.
        """
        figures = {name: fields[name] for name in _FIGURES}
        figures["interval"] = tuple(figures["interval"])
        return cls(**figures)

    def sentence(self, agent: str, opponent: str = "random play") -> str:
        """The result in words.

        Args:
            agent: What to call the agent.
            opponent: What to call its opponent.
        """
        low, high = self.interval
        finding = {
            "better": f"better than {opponent}",
            "worse": f"worse than {opponent}",
            "inconclusive": f"inconclusive; a measured edge under {100 * self.smallest_edge:.2f} "
            "points cannot be told from chance",
        }[self.verdict]
        games = f"{self.games:,} games"
        if self.unfinished:
            games += f" ({self.unfinished:,} unfinished)"
        return (
            f"Against {opponent}, {agent} has a loser rate of {self.loser_rate:.2%} "
            f"(95% interval {low:.2%} to {high:.2%}; fair rate {self.fair_rate:.2%}) "
            f"over {games}. Verdict: {finding}."
        )


_FIGURES = [field.name for field in dataclasses.fields(Result) if field.compare]


def add_up(jobs: Iterable[Outcomes], games_per_deal: int = 1) -> tuple[Sample, dict[str, Any]]:
    """The shares of the loss, and the figures that need no statistics.

    The games of one deal are not independent, so their mean counts as one outcome.
    """
    sample = Sample()
    games = 0
    tricks = 0
    unfinished = 0
    for outcomes in jobs:
        sample = sample.plus(outcomes.loser_share.reshape(-1, games_per_deal).mean(axis=1))
        games += len(outcomes.tricks)
        tricks += int(outcomes.tricks.sum())
        unfinished += int(outcomes.unfinished.sum())
    counts = {"games": games, "unfinished": unfinished, "mean_tricks": tricks / games}
    return sample, {"loser_rate": sample.mean, **counts}


def rules_line(rules: Rules) -> str:
    """A line that says which game was played, by the options that differ from the default."""
    changes = ", ".join(f"{name}={value}" for name, value in rules.changes().items())
    return f"Rules: {changes or 'the defaults of Drunkard-v0'}.\n"
