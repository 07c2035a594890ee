"""The report's sections, as blocks that both the HTML and the Markdown template can show."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from drunkard_training.benchmark.comparisons import ALL_PAIRS_UP_TO
from drunkard_training.benchmark.report import figures, findings, grids
from drunkard_training.benchmark.report.results import Results, Row
from drunkard_training.benchmark.report.words import (
    choices_in_words,
    counted,
    names_explained,
    rule_set_name,
)
from drunkard_training.config.benchmark import CLASS

_MOST_PANELS = 6
_MOST_ROWS = 1500


class Block(NamedTuple):
    kind: str
    """heading, answer, text, list, picture, table, folded (a table that starts closed), or
    missing (why a section is not there)."""
    text: str = ""
    rows: Sequence[Sequence[str]] = ()
    name: str = ""
    draw: Callable[[], Figure] | None = None


def outline(results: Results) -> dict[str, list[Block]]:
    """The sections by name. The reasons for those that are missing are gathered in one."""
    parts = (_opening, _own_agents, _against_random, _round_robin, _learning, _habits, _ladder)
    sections = {
        part.__name__.lstrip("_"): list(part(results))
        for part in (*parts, _exact, _every_rule_set, _deal, _details)
    }
    blocks = list(itertools.chain(*sections.values()))
    reasons = [block.text for block in blocks if block.kind == "missing"]
    sections = {
        name: [block for block in section if block.kind != "missing"]
        for name, section in sections.items()
    }
    missing = [Block("heading", "Not in this report"), _list(reasons)] if reasons else []
    return sections | {"missing": missing, "method": list(_method(results))}


def _list(items: Sequence[str]) -> Block:
    return Block("list", rows=[(item,) for item in items])


def _picture(name: str, description: str, draw: Callable[[], Figure]) -> Block:
    return Block("picture", description, name=name, draw=draw)


def _differences(rows: list[Row], open_tables: int) -> Iterator[Block]:
    by_rules = itertools.groupby(rows, key=lambda row: row["rules"])
    for number, (rules, group) in enumerate(by_rules):
        kind = "table" if number < open_tables else "folded"
        yield Block(kind, rule_set_name(rules), grids.differences(list(group)))


def _opening(results: Results) -> Iterator[Block]:
    yield Block("answer", findings.answer(results))
    if results.own:
        yield _list(findings.own_agents(results))
    yield Block("table", "", grids.ranking(results, results.lead))
    yield Block(
        "text",
        "The loser rate is an agent's mean share of the loss, so lower is better. In this game "
        f"{choices_in_words(results.lead)}; below, it is called “{rule_set_name(results.lead)}”.",
    )


def _own_agents(results: Results) -> Iterator[Block]:
    steps = [step for step in results.steps if step["agent"] in results.own]
    if not steps and not results.own_pairs:
        return
    yield Block("heading", "Your agents")
    yield Block(
        "text",
        "Two agents play the same deals against random play. The difference is the first one's "
        "loser rate less the second's, in points, so negative is better.",
    )
    if results.own_pairs:
        many = len(results.own) > ALL_PAIRS_UP_TO
        which = "the best of yours and the one just above it" if many else "your others"
        yield Block("text", f"Each against {which}:")
        yield from _differences(_main_first(results, results.own_pairs), 0 if many else 1)
    elif len(results.own) > 1:
        yield Block("missing", "Your agents against each other: no two have games to compare.")
    few = len(results.own) <= 2
    yield Block("text", "Each against the bundled agents of the ladder:")
    yield from _differences(_main_first(results, steps), 1 if few else 0)


def _main_first(results: Results, rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row["rules"] != results.lead)


def _against_random(results: Results) -> Iterator[Block]:
    yield Block("heading", "Against random play")
    yield _list(findings.overview(results))
    rule_sets, drawn = results.main[:_MOST_PANELS], results.drawn()
    text = names_explained(rule_sets)
    if len(drawn) < len(results.agents):
        text += f"Pictures have room for {len(drawn)} agents, so they show only the best of yours. "
    yield Block("text", text + "Bars are 95% intervals.")
    yield _picture(
        "intervals",
        "Each agent's loser rate against the fair line",
        lambda: figures.intervals(results, rule_sets),
    )


def _round_robin(results: Results) -> Iterator[Block]:
    drawn = results.drawn()
    pairs = [
        pair
        for pair in results.pairs
        if "loser_rate" in pair and pair["agent"] in drawn and pair["against"] in drawn
    ]
    if not results.config["round_robin"]:
        yield Block("missing", "Round robin: the config's round_robin names no two-player rules.")
    elif not pairs:
        yield Block("missing", "Round robin: no two honest agents played it to the end.")
    if results.config["round_robin"] and len(results.agents) - 1 > CLASS:
        yield Block("missing", f"Your agents in the round robin: it takes {CLASS} at most.")
    if not pairs:
        return
    yield Block("heading", "Round robin")
    unfinished = any(pair["unfinished"] for pair in pairs)
    circles = " Some games went round in circles; these count as half a loss for each."
    yield Block(
        "text",
        "The honest agents play each other, each deal once from either seat. A figure is the "
        f"loser rate of its row in %, in brackets where it may be fair.{circles * unfinished}",
    )
    yield _picture(
        "round_robin",
        "A heat map of each agent's loser rate against each other",
        lambda: figures.round_robin(pairs),
    )


def _learning(results: Results) -> Iterator[Block]:
    if not results.curves:
        yield Block("missing", "Learning curves: no agent came from a run folder that has one.")
        return
    yield Block("heading", "Learning curves")
    yield Block(
        "text",
        "These are the training games, exploration included. No other figure comes from them. "
        "A panel shows the best seven at most.",
    )
    yield _picture(
        "learning",
        "Loser rate in training against steps",
        lambda: figures.learning_curves(results),
    )


def _habits(results: Results) -> Iterator[Block]:
    rule_sets = [rules for rules in results.main if findings.with_habits(results, rules)]
    if not rule_sets:
        yield Block(
            "missing",
            "What the best agents do: that is counted for honest agents with the memory view, "
            "in two-player house and reorder.",
        )
        return
    yield Block("heading", "What the best agents do")
    yield Block(
        "text",
        "These are leanings, not rules to copy. The manual's “How to play well” gives rules for "
        "a person, with their loser rates.",
    )
    if seen := findings.habits(results, rule_sets):
        yield _list(seen)
    yield _picture(
        "habits",
        "How the best agents order a pair that they have won",
        lambda: figures.habits(results, rule_sets[:_MOST_PANELS]),
    )


def _ladder(results: Results) -> Iterator[Block]:
    steps = [step for step in results.steps if step["agent"] not in results.own]
    if not steps:
        yield Block("missing", "The ladder: it needs a bundled agent such as heuristic or counter.")
        return
    yield Block("heading", "The ladder")
    yield Block(
        "text",
        "Each bundled agent against the one below it, on the same deals against random play. The "
        "difference is in points of loser rate, so negative is better.",
    )
    yield from _differences(_main_first(results, steps), 1)


def _exact(results: Results) -> Iterator[Block]:
    if not (rules := results.small_game):
        yield Block("missing", "The exact optimum: the config's exact names no small game.")
    elif results.optimum is None:
        yield Block("missing", f"The exact optimum: {results.document['exact']['error']}")
    else:
        yield Block("heading", "Against the exact optimum")
        yield Block("text", findings.against_optimum(results, rules, results.optimum))
        yield _picture(
            "exact",
            "Loser rates on the small deck against the optimum",
            lambda: figures.intervals(results, [rules]),
        )


def _every_rule_set(results: Results) -> Iterator[Block]:
    if len(results.rule_sets) > 1:
        yield Block("heading", "Every rule set")
        yield Block(
            "text",
            "Loser rate in % against random play: ▼ better than fair, ▲ worse, ≈ inconclusive, "
            f"– not played. {names_explained(results.rule_sets)}".strip(),
        )
        for title, rows in grids.loser_rates(results):
            yield Block("table" if len(rows) <= CLASS else "folded", title, rows)


def _deal(results: Results) -> Iterator[Block]:
    if not results.lengths or len(results.aces) != len(results.lengths):
        why = "it is left out when the config gives rules"
        why = why if results.config.get("rules") else "its games failed"
        yield Block("missing", f"What the deal alone decides: {why}.")
        return
    yield Block("heading", "What the deal alone decides")
    yield Block(
        "text",
        f"The book game in last_with_cards, {results.lengths[0]['games']:,} games a row. The last "
        "five columns are the loser rate in % by the aces that a player is dealt.",
    )
    yield _picture(
        "deal", "Game lengths, and the loser rate by starting aces", lambda: figures.deal(results)
    )
    yield Block("table", "", grids.deals(results))


def _details(results: Results) -> Iterator[Block]:
    yield Block("heading", "In full")
    yield Block(
        "text",
        "The difference is the loser rate less the fair rate. results.csv has these rows too.",
    )
    if len(results.cells) <= _MOST_ROWS:
        yield Block("folded", "Against random play", grids.details(results.cells, "rule set"))
    else:
        yield Block("missing", f"{len(results.cells):,} rows in full: they are in results.csv.")
    if results.pairs:
        yield Block("folded", "The round robin", grids.details(results.pairs, "against"))


def _method(results: Results) -> Iterator[Block]:
    sizes = {
        "result": len(results.played()),
        "round-robin pair": sum("loser_rate" in pair for pair in results.pairs),
        "ladder step": len(results.steps),
    }
    families = [counted(size, name) for name, size in sizes.items() if size]
    families += ["all pairs of your agents"] if results.own_pairs else []
    yield Block("heading", "Method")
    yield _list(
        [
            "Game counts are fixed beforehand, seats rotate, and every game is played to its end. "
            "The fair rate is exactly 1 / players.",
            "Shared losses make outcomes fractional. Intervals are Gaffke's bound in a beta "
            "approximation, which is Clopper-Pearson for whole outcomes.",
            "Intervals hold one at a time. Verdicts hold together at 5%, by Holm's correction, "
            f"within each of these: {', '.join(families)}.",
            findings.provenance(results),
        ]
    )
