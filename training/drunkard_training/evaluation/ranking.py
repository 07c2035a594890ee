"""The result of a comparison: a rank for each agent, and a verdict for every two."""

import dataclasses
import html
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from drunkard_env import Rules
from drunkard_env.policies.player import cheats
from drunkard_training.evaluation.pairs import Pair, compare_pairs, turned_round
from drunkard_training.evaluation.result import FORMAT_VERSION, Result, rules_line
from drunkard_training.evaluation.statistics import Verdict
from drunkard_training.spreadsheets import csv_text

_COLUMNS = (
    *("rank", "agent", "loser_rate", "low", "high", "verdict"),
    *("minus_best", "against_best", "minus_next", "against_next", "error", "games"),
)
_HEADINGS = (
    *("", "agent", "games", "loser rate", "95% interval", "against fair"),
    *("against the best", "against the next"),
)
_EQUAL_DIGITS = 12
"""The same shares of a loss, added in another order, can differ in their last digits."""


class Standing(NamedTuple):
    """One agent's row in a comparison. It has either a result or an error."""

    agent: str
    """Its name, as it was given."""
    result: Result | None
    """None if it failed."""
    error: str | None = None
    """Why it failed."""
    rank: int | None = None
    """1 is best, and equal results share a rank. An agent that failed or cheats has none."""

    @property
    def cheats(self) -> bool:
        """Whether it sees hidden cards."""
        return self.result is not None and cheats(self.result.view)

    @property
    def label(self) -> str:
        """Its name as it is shown."""
        if self.cheats:
            return f"{self.agent} (cheats)"
        return self.agent


@dataclasses.dataclass(frozen=True, repr=False)
class Comparison:
    """Several agents' results on the same deals."""

    rules: Rules
    """Those that all played under."""
    opponent: str
    """The name of what they played against."""
    games: int
    """The most that any agent played."""
    seed: int
    """The seed of the deals."""
    rows: list[Standing]
    """Best first. Those that failed come last."""
    pairs: list[Pair]
    """In the order in which the agents were given."""
    agents: tuple[str, ...]
    """The names in that order."""

    @property
    def difference(self) -> float:
        """The first agent's loser rate minus the second's. Below 0 the first is better."""
        return self._first_pair().difference

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of that difference."""
        return self._first_pair().interval

    @property
    def verdict(self) -> Verdict:
        """On the first agent, against the second."""
        return self._first_pair().verdict

    def pair(self, first: str, second: str) -> Pair:
        """Compare any two of the agents.

        Args:
            first: An agent's name, as it was given or as the table shows it.
            second: The name of the agent to compare it with.

        Returns:
            The first against the second. With a difference below 0, the first is better.

        Raises:
            ValueError: If a name is unknown, or that agent failed.
        """
        names = (self._name_with_result(first), self._name_with_result(second))
        for pair in self.pairs:
            if (pair.first, pair.second) == names:
                return pair
            if (pair.second, pair.first) == names:
                return turned_round(pair)
        raise ValueError(f"{first!r} and {second!r} are not two agents that were compared")

    def same_picks(self) -> list[list[str]]:
        """The groups of agents that made the same picks in every game, best first."""
        alike = {frozenset((pair.first, pair.second)) for pair in self.pairs if pair.same_picks}
        groups: list[list[str]] = []
        for row in self.rows:
            for group in groups:
                if all(frozenset((row.agent, other)) in alike for other in group):
                    group.append(row.agent)
                    break
            else:
                groups.append([row.agent])
        return [group for group in groups if len(group) > 1]

    def records(self) -> list[dict[str, Any]]:
        """The rows of the CSV, each as a dict by column."""
        about = {"seed": self.seed, "opponent": self.opponent, **vars(self.rules)}
        first_alike = {name: group[0] for group in self.same_picks() for name in group[1:]}
        records = []
        for place, row in enumerate(self.rows):
            record: dict[str, Any] = dict.fromkeys(_COLUMNS)
            record.update(rank=row.rank, agent=row.agent, error=row.error)
            if row.result:
                record.update(_figures(row.result))
                record.update(self._gap_to_first_ranked(row, self.rows, "best"))
                record.update(self._gap_to_first_ranked(row, self.rows[place + 1 :], "next"))
            record.update(about, cheats=row.cheats, same_picks_as=first_alike.get(row.agent))
            records.append(record)
        return records

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        return {
            "format_version": FORMAT_VERSION,
            "opponent": self.opponent,
            "games": self.games,
            "seed": self.seed,
            "rules": dataclasses.asdict(self.rules),
            "agents": self.records(),
            "pairs": [pair._asdict() for pair in self.pairs],
        }

    def to_csv(self) -> str:
        """For a spreadsheet."""
        records = self.records()
        return csv_text(list(records[0]), [list(record.values()) for record in records])

    def __repr__(self) -> str:
        return "\n".join([self._caption(), *aligned(self._table()), *self._notes()])

    def _repr_html_(self) -> str:
        headings, *rows = self._table()
        table = _html_row(headings, "th") + "".join(_html_row(row, "td") for row in rows)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self._notes())
        return f"<p>{html.escape(self._caption())}</p><table>{table}</table>{notes}"

    def _first_pair(self) -> Pair:
        if len(self.agents) == 1:
            raise ValueError("one agent alone has no verdict against another")
        return self.pair(*self.agents[:2])

    def _name_with_result(self, name: str) -> str:
        rows = {row.label: row for row in self.rows} | {row.agent: row for row in self.rows}
        if name not in rows:
            raise ValueError(f"{name!r} is not among the agents that were compared")
        if rows[name].error:
            raise ValueError(f"{name} has no verdict: {rows[name].error}")
        return rows[name].agent

    def _gap_to_first_ranked(
        self, row: Standing, among: Sequence[Standing], word: str
    ) -> dict[str, float | str]:
        other = next((each for each in among if each.rank), None)
        if other is None or other is row:
            return {}
        pair = self.pair(row.agent, other.agent)
        return {f"minus_{word}": pair.difference, f"against_{word}": pair.verdict}

    def _caption(self) -> str:
        return (
            f"{rules_line(self.rules)}Loser rates against {self.opponent}; "
            f"{1 / self.rules.players:.2%} is fair. A difference is in points, on the deals that "
            "both played, and below 0 is better.\nThe verdicts of all pairs hold together."
        )

    def _notes(self) -> list[str]:
        return [
            f"{', '.join(group[:-1])} and {group[-1]} made the same picks in every game."
            for group in self.same_picks()
        ]

    def _table(self) -> list[list[str]]:
        table = [list(_HEADINGS)]
        for row, record in zip(self.rows, self.records(), strict=True):
            cells = [str(row.rank or "–"), row.label]
            if row.error:
                cells.append(row.error)
            else:
                cells += _figures_in_words(record)
            table.append(cells)
        return table


def rank(
    outcomes: Mapping[str, Result | str], rules: Rules, opponent: str, seed: int
) -> Comparison:
    """Rank agents that have played the same deals, and compare every two.

    Args:
        outcomes: By name, each agent's result on the first deals of one seed, or else its error.
        rules: Those that all played under.
        opponent: The name of what they played against.
        seed: The seed of the deals.
    """
    results = {name: each for name, each in outcomes.items() if isinstance(each, Result)}
    honest = {name: each.loser_rate for name, each in results.items() if not cheats(each.view)}
    ranks = ranks_of(honest)
    rows = []
    for name in sorted(results, key=lambda name: round(results[name].loser_rate, _EQUAL_DIGITS)):
        row = Standing(name, results[name], rank=ranks.get(name))
        rows.append(row._replace(result=dataclasses.replace(results[name], agent=row.label)))
    for name, outcome in outcomes.items():
        if isinstance(outcome, str):
            rows.append(Standing(name, None, outcome.replace("\n", " ")))
    named = [dataclasses.replace(result, agent=name) for name, result in results.items()]
    pairs = compare_pairs(list(itertools.combinations(named, 2)))
    games = max((result.games for result in named), default=0)
    return Comparison(rules, opponent, games, seed, rows, pairs, tuple(outcomes))


def ranks_of(loser_rates: Mapping[str, float]) -> dict[str, int]:
    """Each one's rank is 1 more than the number who lost less, so equal rates share a rank."""
    rounded = {name: round(rate, _EQUAL_DIGITS) for name, rate in loser_rates.items()}
    return {
        name: 1 + sum(other < rate for other in rounded.values()) for name, rate in rounded.items()
    }


def points(difference: float, digits: int = 1) -> str:
    """A difference of loser rates, with its sign unless it rounds to nothing."""
    rounded = round(100 * difference, digits)
    if rounded == 0:
        return f"{0:.{digits}f}"
    return f"{rounded:+.{digits}f}"


def aligned(table: list[list[str]]) -> list[str]:
    """A table's lines for a terminal. A row that is too short ends in a text of any length."""
    widths = [0] * len(table[0])
    for row in table:
        in_columns = row
        if len(row) < len(widths):
            in_columns = row[:-1]
        for column, cell in enumerate(in_columns):
            widths[column] = max(widths[column], len(cell))
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _figures(result: Result) -> dict[str, float | str]:
    low, high = result.interval
    return {
        "loser_rate": result.loser_rate,
        "low": low,
        "high": high,
        "verdict": result.verdict,
        "games": result.games,
    }


def _figures_in_words(record: dict[str, Any]) -> list[str]:
    cells = [
        f"{record['games']:,}",
        f"{record['loser_rate']:.2%}",
        f"{record['low']:.2%} to {record['high']:.2%}",
        record["verdict"],
    ]
    for word in ("best", "next"):
        verdict = record[f"against_{word}"]
        if verdict:
            gap = points(record[f"minus_{word}"], digits=2)
            cells.append(f"{gap} {verdict}")
        else:
            cells.append("")
    return cells


def _html_row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"
