"""The report's grids of figures, each as rows of text under a header."""

from collections.abc import Iterator, Sequence

from drunkard_env import Rules
from drunkard_training.benchmark.report.findings import MOST_NAMED
from drunkard_training.benchmark.report.results import Results, Row
from drunkard_training.benchmark.report.words import (
    percent,
    rule_set_name,
    signed,
    span,
    verdict_of,
)

Grid = list[Sequence[str]]

_MARKS = {"better": "▼", "worse": "▲", "inconclusive": "≈"}
_MOST_COLUMNS = 14


def ranking(results: Results, rules: Rules) -> Grid:
    """Agents that cheat take no place, and those without a result come last."""

    def named(agent: str, place: str = "") -> str:
        return f"{place}{agent}{' (yours)' if agent in results.own else ''}"

    rows: Grid = [("agent", "loser rate", "95% interval", "against random play")]
    place = 0
    for cell in results.ranked(rules):
        place += (honest := cell["agent"] not in results.cheats)
        name = named(cell["agent"], f"{place}. " if honest else "")
        is_fair = cell["control"] and cell["verdict"] == "inconclusive"
        verdict = "a control" if is_fair else verdict_of(cell)
        rows.append((name, f"{percent(cell['loser_rate'])}%", span(cell), verdict))
    for agent in results.agents:
        if not results.cell(rules, agent):
            why = verdict_of({"not_played": results.why_not(rules, agent)})
            is_told = agent in results.own and len(results.own) <= MOST_NAMED
            rows.append(
                (named(agent), "–", "–", "failed" if is_told and why.startswith("failed") else why)
            )
    return rows


def differences(rows: list[Row]) -> Grid:
    header = ("agent", "difference", "verdict", "95% interval", "games")
    return [
        header,
        *(
            (
                f"{row['agent']} against {row['against']}",
                signed(row["difference"]),
                verdict_of(row),
                span(row),
                f"{row['games']:,}",
            )
            for row in rows
        ),
    ]


def loser_rates(results: Results) -> Iterator[tuple[str, Grid]]:
    """One grid for each number of players and kind of tie, with its title."""
    groups: dict[tuple[int, str], list[Rules]] = {}
    for rules in results.rule_sets:
        groups.setdefault((rules.players, rules.tie_break), []).append(rules)
    for (players, tie_break), rule_sets in groups.items():
        agents = [
            agent
            for agent in results.agents
            if any(results.cell(each, agent) for each in rule_sets)
        ]
        rows: Grid = [("rule set", *agents)]
        for rules in rule_sets:
            name = rule_set_name(rules).replace(f", {players} players", "")
            cells = [results.cell(rules, agent) for agent in agents]
            rows.append((name.replace(", face-up ties", ""), *map(_marked, cells)))
        if len(agents) > _MOST_COLUMNS:
            rows = list(zip(("agent", *agents), *rows[1:], strict=True))
        ties = tie_break.replace("_", "-")
        yield f"{players} players, {ties} ties (fair: {percent(1 / players)})", rows


def _marked(cell: Row | None) -> str:
    return f"{percent(cell['loser_rate'])} {_MARKS[cell['verdict']]}" if cell else "–"


def details(cells: list[Row], second: str) -> Grid:
    figures = ("games", "loser rate", "95% interval", "difference", "mean tricks", "unfinished")
    rows: Grid = [("agent", second, *figures, "verdict")]
    for cell in cells:
        values = ["–"] * len(figures)
        if "loser_rate" in cell:
            values = [
                f"{cell['games']:,}",
                percent(cell["loser_rate"]),
                span(cell),
                signed(cell["loser_rate"] - cell["fair_rate"]),
                f"{cell['mean_tricks']:.0f}",
                f"{cell['unfinished']:,}",
            ]
        where = cell.get("against") or rule_set_name(cell["rules"])
        rows.append((cell["agent"], where, *values, verdict_of(cell)))
    return rows


def deals(results: Results) -> Grid:
    rows: Grid = [("rule set", "mean tricks", "median", "0 aces", "1", "2", "3", "4")]
    for lengths, aces in zip(results.lengths, results.aces, strict=True):
        rates = {each["aces"]: percent(each["loser_rate"]) for each in aces["by_aces"]}
        name = f"{lengths['rules'].players} players, {lengths['rules'].tie_break.replace('_', ' ')}"
        tricks = f"{lengths['mean']:.1f}", f"{lengths['median']:g}"
        rows.append((name, *tricks, *(rates.get(count, "–") for count in range(5))))
    return rows
