"""The result of a comparison, and how it is shown."""

import dataclasses
import html
import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from drunkard_env import Rules
from drunkard_env.policies.player import cheats
from drunkard_training.evaluation.result import FORMAT_VERSION, Result, rules_line
from drunkard_training.evaluation.statistics import Verdict, judge_together, paired
from drunkard_training.spreadsheets import csv_text


class Pair(NamedTuple):
    first: str
    second: str
    difference: float
    """The first's loser rate minus the second's, on the deals that both played."""
    interval: tuple[float, float]
    """95%, for this pair alone."""
    verdict: Verdict
    """On the first. The verdicts of all pairs hold together, by Holm's correction."""


class Standing(NamedTuple):
    agent: str
    result: Result | None
    error: str | None = None


@dataclasses.dataclass(frozen=True, repr=False)
class Comparison:
    """`difference`, `interval` and `verdict` are those of the first two agents."""

    rules: Rules
    opponent: str
    games: int
    """The most that any agent played."""
    seed: int
    rows: list[Standing]
    """Best first. Those that failed come last."""
    pairs: list[Pair]
    """In the order in which the agents were given."""
    agents: tuple[str, ...]
    """The names in that order."""

    @property
    def difference(self) -> float:
        return self._first_pair().difference

    @property
    def interval(self) -> tuple[float, float]:
        return self._first_pair().interval

    @property
    def verdict(self) -> Verdict:
        return self._first_pair().verdict

    def pair(self, first: str, second: str) -> Pair:
        """Any two agents by name, in either order."""
        for pair in self.pairs:
            if pair[:2] == (first, second):
                return pair
            if pair[:2] == (second, first):
                (low, high), verdict = pair.interval, _OPPOSITE.get(pair.verdict, pair.verdict)
                return Pair(first, second, 0 - pair.difference, (-high, -low), verdict)
        for row in self.rows:
            if row.error and row.agent in (first, second):
                raise ValueError(f"{first} and {second} have no verdict: {row.error}")
        raise ValueError(f"{first!r} and {second!r} are not two agents that were compared")

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        about = {name: getattr(self, name) for name in ("opponent", "games", "seed")}
        about |= {"rules": dataclasses.asdict(self.rules), "agents": self._records()}
        pairs = [pair._asdict() for pair in self.pairs]
        return {"format_version": FORMAT_VERSION, **about, "pairs": pairs}

    def to_csv(self) -> str:
        records = self._records()
        return csv_text(list(records[0]), [list(record.values()) for record in records])

    def __repr__(self) -> str:
        table = self._table()
        whole = [row for row in table if len(row) == len(table[0])]
        widths = [max(map(len, column)) for column in zip(*whole, strict=True)]
        widths[1] = max(len(row[1]) for row in table)
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        return "\n".join([self._caption(), *lines])

    def _repr_html_(self) -> str:
        cells = ["".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in self._table()]
        rows = "".join(f"<tr>{row}</tr>" for row in [cells[0].replace("td>", "th>"), *cells[1:]])
        return f"<p>{html.escape(self._caption())}</p><table>{rows}</table>"

    def _first_pair(self) -> Pair:
        if len(self.agents) == 1:
            raise ValueError("one agent alone has no verdict against another")
        return self.pair(*self.agents[:2])

    def _caption(self) -> str:
        return (
            f"{rules_line(self.rules)}Loser rates against {self.opponent}; "
            f"{1 / self.rules.players:.2%} is fair. A difference is in points, on the deals that "
            "both played, and below 0 is better.\nThe verdicts of all pairs hold together."
        )

    def _records(self) -> list[dict[str, Any]]:
        ranked = [row.agent for row in self.rows if row.result]
        about, records = {"seed": self.seed, "opponent": self.opponent, **vars(self.rules)}, []
        for place, (agent, result, error) in enumerate(self.rows):
            record: dict[str, Any] = dict.fromkeys(_COLUMNS) | {"agent": agent, "error": error}
            if result:
                record |= {"rank": place + 1, "loser_rate": result.loser_rate}
                record |= {"low": result.interval[0], "high": result.interval[1]}
                record |= {"verdict": result.verdict, "games": result.games}
                for word, other in (("best", 0), ("next", place + 1)):
                    if other != place and other < len(ranked):
                        pair = self.pair(agent, ranked[other])
                        record[f"minus_{word}"] = pair.difference
                        record[f"against_{word}"] = pair.verdict
            records.append(record | about)
        return records

    def _table(self) -> list[list[str]]:
        table = [["", "agent", "games", "loser rate", "95% interval", "against fair"]]
        table[0] += ["against the best", "against the next"]
        for row in self._records():
            if row["error"]:
                table.append(["–", row["agent"], row["error"]])
                continue
            figures = [f"{row['games']:,}", f"{row['loser_rate']:.2%}"]
            figures.append(f"{row['low']:.2%} to {row['high']:.2%}")
            gaps = [
                f"{points(row[f'minus_{word}'], 2)} {row[f'against_{word}']}"
                if row[f"against_{word}"]
                else ""
                for word in ("best", "next")
            ]
            table.append([str(row["rank"]), row["agent"], *figures, row["verdict"], *gaps])
        return table


def rank(
    outcomes: Mapping[str, Result | str], rules: Rules, opponent: str, seed: int
) -> Comparison:
    """`outcomes` has each agent's result on the first deals of one seed, or else its error."""
    names, results, failed = [], {}, []
    for name, outcome in outcomes.items():
        if isinstance(outcome, str):
            failed.append(Standing(name, None, outcome.replace("\n", " ")))
        else:
            name += " (cheats)" if cheats(outcome.view) else ""
            results[name] = dataclasses.replace(outcome, agent=name)
        names.append(name)
    best_first = sorted(results.values(), key=lambda result: result.loser_rate)
    rows = [Standing(result.agent, result) for result in best_first]
    shares = {name: result.outcomes.loser_share for name, result in results.items()}
    gaps = {(a, b): paired(shares[a], shares[b]) for a, b in itertools.combinations(shares, 2)}
    judgements = judge_together([(gap, 0) for gap in gaps.values()])
    pairs = [
        Pair(*two, gap.mean, judged.interval, judged.verdict)
        for (two, gap), judged in zip(gaps.items(), judgements, strict=True)
    ]
    games = max((result.games for result in best_first), default=0)
    return Comparison(rules, opponent, games, seed, rows + failed, pairs, tuple(names))


def points(difference: float, digits: int = 1) -> str:
    """A difference of loser rates, with its sign unless it rounds to nothing."""
    rounded = round(100 * difference, digits)
    return f"{rounded:+.{digits}f}" if rounded else f"{0:.{digits}f}"


_OPPOSITE: dict[Verdict, Verdict] = {"better": "worse", "worse": "better"}
_COLUMNS = (
    *("rank", "agent", "loser_rate", "low", "high", "verdict"),
    *("minus_best", "against_best", "minus_next", "against_next", "error", "games"),
)
