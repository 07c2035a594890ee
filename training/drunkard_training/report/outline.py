"""The report's content, as blocks that both the HTML and the Markdown template can show."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from drunkard_env import Rules
from drunkard_training.plotting import picture_bytes
from drunkard_training.report import figures, findings
from drunkard_training.report.results import (
    Results,
    Row,
    percent,
    signed,
    span,
    table_name,
    verdict_of,
)

_MARKS = {"better": "▼", "worse": "▲", "inconclusive": "≈"}


class Block(NamedTuple):
    kind: str
    """heading, answer, text, list, picture, table, or folded: a table that starts closed."""
    text: str = ""
    rows: Sequence[Sequence[str]] = ()
    name: str = ""
    png: bytes = b""


def outline(results: Results) -> list[Block]:
    parts = (_opening, _round_robin, _learning, _tips, _ladder, _every_table, _deal, _method)
    return [block for part in parts for block in part(results)]


def _picture(name: str, description: str, figure: Figure) -> Block:
    return Block("picture", description, name=f"{name}.png", png=picture_bytes(figure))


def _opening(results: Results) -> Iterator[Block]:
    yield Block("answer", " ".join(findings.answer(results)))
    if tables := results.headline or results.full_tables[:4]:
        yield Block("heading", "Against random play")
        yield Block(
            "text",
            "The loser rate is an agent's mean share of the loss, so lower is better. In "
            "last_with_cards the last player with cards loses; in first_out, the first to run out. "
            "The variant reorder lets you order the cards that you win, and house also lets you "
            "pick the face-up card of a tie. Bars are 95% intervals.",
        )
        yield _picture(
            "intervals",
            "Each agent's loser rate against the fair line",
            figures.intervals(results, tables),
        )


def _ladder(results: Results) -> Iterator[Block]:
    if results.steps:
        yield Block("heading", "The ladder")
        yield Block(
            "text",
            "Each step compares two agents on the same deals, game by game. The change is in "
            "points of loser rate. An inconclusive step gives the smallest change that it could "
            "have found.",
        )
    for rules, steps in itertools.groupby(results.steps, key=lambda step: step["rules"]):
        rows = [
            (
                f"{step['against']} → {step['agent']}",
                signed(step["difference"]),
                verdict_of(step),
                " to ".join(map(signed, step["interval"])),
                f"{step['games']:,}",
            )
            for step in steps
        ]
        yield Block(
            "table",
            table_name(rules),
            [("step", "change", "verdict", "95% interval", "games"), *rows],
        )
    if results.small_game and results.optimum is not None:
        yield Block("heading", "Against the exact optimum")
        yield Block("text", findings.against_optimum(results))
        yield _picture(
            "exact",
            "Loser rates on the small deck against the optimum",
            figures.intervals(results, [results.small_game]),
        )


def _round_robin(results: Results) -> Iterator[Block]:
    if pairs := [pair for pair in results.pairs if "loser_rate" in pair]:
        yield Block("heading", "Round robin")
        yield Block(
            "text",
            "The honest agents play each other, each deal once from either seat. A figure is the "
            "loser rate of its row in %, in brackets where it may be fair. Fixed orders can go "
            "round in circles, and such unfinished games count as half a loss for each.",
        )
        yield _picture(
            "round_robin",
            "A heat map of each agent's loser rate against each other",
            figures.round_robin(pairs),
        )
        yield _details("All pairs", results.pairs, "against")


def _tips(results: Results) -> Iterator[Block]:
    if tables := [rules for rules in results.headline if findings.with_habits(results, rules)]:
        yield Block("heading", "What the best agents do")
        yield Block("list", rows=[(tip,) for tip in findings.tips(results)])
        yield _picture(
            "habits",
            "How the best agents order a pair that they have won",
            figures.habits(results, tables),
        )


def _learning(results: Results) -> Iterator[Block]:
    if results.curves:
        yield Block("heading", "Learning curves")
        yield Block(
            "text",
            "These are the training games, exploration included. No other figure comes from them.",
        )
        yield _picture(
            "learning", "Loser rate in training against steps", figures.learning_curves(results)
        )


def _every_table(results: Results) -> Iterator[Block]:
    yield Block("heading", "Every table")
    yield Block(
        "text",
        "Loser rate in % against random play: ▼ better than fair, ▲ worse, "
        "≈ inconclusive, – not played.",
    )
    for (players, tie_break), tables in itertools.groupby(
        results.full_tables, key=lambda rules: (rules.players, rules.tie_break)
    ):
        group = list(tables)
        agents = [
            agent for agent in results.agents if any(results.cell(rules, agent) for rules in group)
        ]
        title = (
            f"{players} players, {tie_break.replace('_', '-')} ties (fair: {percent(1 / players)})"
        )
        if absent := [agent for agent in results.agents if agent not in agents]:
            title += f". Not played: {', '.join(absent)}"
        yield Block(
            "table",
            title,
            [("table", *agents), *(_rates(results, rules, agents) for rules in group)],
        )
    yield _details("Every cell in full", results.cells, "table")


def _rates(results: Results, rules: Rules, agents: list[str]) -> list[str]:
    cells = [results.cell(rules, agent) for agent in agents]
    rates = [
        f"{percent(cell['loser_rate'])} {_MARKS[cell['verdict']]}" if cell else "–"
        for cell in cells
    ]
    return [f"{rules.variant}, {rules.mode}", *rates]


def _details(title: str, cells: list[Row], second: str) -> Block:
    rows = [
        (
            "agent",
            second,
            "games",
            "loser rate",
            "95% interval",
            "edge",
            "mean tricks",
            "unfinished",
            "verdict",
        )
    ]
    for cell in cells:
        where = cell["agent"], cell.get("against") or table_name(cell["rules"])
        if "not_played" in cell:
            rows.append((*where, "–", "–", "–", "–", "–", "–", f"not played: {cell['not_played']}"))
        else:
            rate = (
                f"{cell['games']:,}",
                percent(cell["loser_rate"]),
                span(cell),
                signed(cell["edge"]),
            )
            rows.append(
                (
                    *where,
                    *rate,
                    f"{cell['mean_tricks']:.0f}",
                    f"{cell['unfinished']:,}",
                    verdict_of(cell),
                )
            )
    return Block("folded", title, rows)


def _deal(results: Results) -> Iterator[Block]:
    if not results.lengths or len(results.aces) != len(results.lengths):
        return
    yield Block("heading", "What the deal alone decides")
    yield Block(
        "text",
        f"The book game in last_with_cards, {results.lengths[0]['games']:,} games a row. The last "
        "five columns are the loser rate in % by the aces that a player is dealt.",
    )
    yield _picture(
        "deal", "Game lengths, and the loser rate by starting aces", figures.deal(results)
    )
    rows: list[Sequence[str]] = [("table", "mean tricks", "median", "0 aces", "1", "2", "3", "4")]
    for lengths, aces in zip(results.lengths, results.aces, strict=True):
        rates = {each["aces"]: percent(each["loser_rate"]) for each in aces["by_aces"]}
        name = f"{lengths['rules'].players} players, {lengths['rules'].tie_break.replace('_', ' ')}"
        rows.append(
            (
                name,
                f"{lengths['mean']:.1f}",
                f"{lengths['median']:g}",
                *(rates.get(count, "–") for count in range(5)),
            )
        )
    yield Block("table", "", rows)


def _method(results: Results) -> Iterator[Block]:
    versions = ", ".join(
        f"{name} {version}" for name, version in results.document["versions"].items()
    )
    notes = (
        "Game counts are fixed beforehand, seats rotate, and every game is played to its end.",
        "Shared losses make outcomes fractional. Intervals are Gaffke's bound in a beta "
        "approximation, which is Clopper-Pearson for whole outcomes. In the round robin, the deal "
        "is the sampling unit.",
        "Intervals hold one at a time. Verdicts hold together at 5%, by Holm's correction, within "
        f"each family: {len(results.played())} cells, {len(results.pairs)} pairs and "
        f"{len(results.steps)} ladder steps.",
        "The edge is the fair rate, exactly 1 / players, less the loser rate.",
        f"Seed {results.document['config']['seed']}; {versions}.",
    )
    yield Block("heading", "Method")
    yield Block("list", rows=[(note,) for note in notes])
