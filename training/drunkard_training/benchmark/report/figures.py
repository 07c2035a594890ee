"""The report's pictures."""

import math
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from drunkard_env import Rules
from drunkard_env.cards import rank_name
from drunkard_training.benchmark.folder import Row
from drunkard_training.benchmark.report.findings import Findings
from drunkard_training.benchmark.report.habits import pair_orders
from drunkard_training.benchmark.report.words import card_before, percent, rule_set_name
from drunkard_training.plotting import (
    COLOURS,
    draw_curves,
    literal,
    new_figure,
    percent_axis,
    picture_bytes,
    series,
    short_names,
)

_MARKS: dict[str, dict[str, Any]] = {
    "better": {"color": COLOURS[0], "marker": "o"},
    "worse": {"color": COLOURS[1], "marker": "s"},
    "inconclusive": {"color": "0.35", "marker": "D", "markerfacecolor": "white"},
}
_NOT_PLAYED = "0.6"
_FEWEST_PICKS = 20
MOST_PANELS = 6


def draw(findings: Findings, name: str) -> bytes:
    """The picture that the report calls pictures/NAME.png."""
    figures: dict[str, Callable[[], Figure]] = {
        "intervals": lambda: _intervals(findings, findings.main[:MOST_PANELS]),
        "round_robin": lambda: _round_robin(findings.drawn_pairs()),
        "learning": lambda: _learning_curves(findings),
        "habits": lambda: _habits(findings, findings.rule_sets_with_habits()[:MOST_PANELS]),
        "exact": lambda: _small_game(findings),
        "deal": lambda: _deal(findings),
    }
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Names may be in any script.
        return picture_bytes(figures[name]())


def _small_game(findings: Findings) -> Figure:
    assert findings.small_game, "the report shows this picture only if there is one"
    return _intervals(findings, [findings.small_game])


def _intervals(findings: Findings, rule_sets: list[Rules]) -> Figure:
    """Each agent's loser rate and its interval, against the fair line."""
    agents = findings.drawn()
    short = short_names(agents)
    columns = min(len(rule_sets), 2)
    rows = math.ceil(len(rule_sets) / columns)
    figure, panels = new_figure(
        0.8 + rows * (0.5 + 0.24 * len(agents)), rows, columns, sharex=True, sharey=True
    )
    highest = max(
        [cell["interval"][1] for rules in rule_sets for cell in findings.played(rules)] + [0.5]
    )
    for panel, rules in zip(panels, rule_sets, strict=False):
        _title(panel, rules, len(rule_sets))
        panel.axvline(1 / rules.players, color="0.3", linestyle="--", linewidth=1, label="fair")
        if rules == findings.small_game and findings.optimum is not None:
            panel.axvline(findings.optimum, color=COLOURS[2], label="exact optimum (cheats)")
        for place, agent in enumerate(agents):
            _draw_cell(panel, place, findings.row(rules, agent))
        panel.set_yticks(range(len(agents)), [literal(short[agent]) for agent in agents])
        panel.set(ylim=(len(agents) - 0.4, -0.6), xlim=(-0.02, min(highest + 0.18, 1.2)))
        panel.xaxis.set_major_formatter(PercentFormatter(1, 0))
        panel.grid(axis="y", color="0.93")
    for panel in panels[len(rule_sets) :]:
        panel.set_visible(False)
    for panel in panels[len(rule_sets) - columns : len(rule_sets)]:
        panel.set_xlabel("loser rate")
        panel.tick_params(labelbottom=True)
    _shared_legend(figure, panels, columns=columns + 2)
    return figure


def _draw_cell(panel: Axes, place: int, cell: Row) -> None:
    if "loser_rate" in cell:
        _draw_interval(panel, place, cell)
        return
    reason = "not played"
    if "failure" in cell:
        reason = "failed"
    panel.text(0, place, reason, va="center", color="0.4", fontsize="small")


def _draw_interval(panel: Axes, place: int, cell: Row) -> None:
    panel.plot(cell["interval"], [place, place], color=_MARKS[cell["verdict"]]["color"])
    panel.plot(
        cell["loser_rate"],
        place,
        linestyle="",
        markersize=5,
        label=cell["verdict"],
        **_MARKS[cell["verdict"]],
    )
    panel.annotate(
        percent(cell["loser_rate"]),
        (cell["interval"][1], place),
        (6, 0),
        textcoords="offset points",
        va="center",
        fontsize="small",
        bbox={"color": "white", "pad": 0.5},
    )


def _round_robin(pairs: list[Row]) -> Figure:
    names = list(dict.fromkeys(pair[side] for pair in pairs for side in ("agent", "against")))
    rates = np.full((len(names), len(names)), np.nan)
    figure, (panel,) = new_figure(4.6)
    font_size = min(11, 80 / len(names))
    for pair in pairs:
        first = names.index(pair["agent"])
        second = names.index(pair["against"])
        rates[first, second] = pair["loser_rate"]
        rates[second, first] = 1 - pair["loser_rate"]
        for row, column in ((first, second), (second, first)):
            _write_rate(panel, (column, row), rates[row, column], pair["verdict"], font_size)
    panel.set_facecolor(_NOT_PLAYED)  # It shows through where there is no rate.
    image = panel.imshow(rates, cmap="PuOr_r", vmin=0, vmax=1)
    short = short_names(names)
    labels = [literal(short[name], 16) for name in names]
    panel.set_xticks(range(len(names)), labels, rotation=35, ha="right")
    panel.set_yticks(range(len(names)), labels)
    panel.set_xlabel("opponent")
    _title(panel, pairs[0]["rules"], panels=1)
    figure.colorbar(image, format=PercentFormatter(1, 0), label="the row's loser rate", shrink=0.8)
    return figure


def _write_rate(
    panel: Axes, square: tuple[int, int], rate: float, verdict: str, font_size: float
) -> None:
    text = f"{100 * rate:.0f}"
    if verdict == "inconclusive":
        text = f"({text})"
    colour = "black"
    if abs(rate - 0.5) > 0.3:  # Such a square is dark.
        colour = "white"
    panel.text(*square, text, ha="center", va="center", color=colour, fontsize=font_size)


def _learning_curves(findings: Findings) -> Figure:
    rule_sets = list(dict.fromkeys(curve["rules"] for curve in findings.curves))
    rule_sets = rule_sets[:MOST_PANELS]
    places = {cell["agent"]: place for place, cell in enumerate(findings.ranked(findings.lead))}
    best_first = sorted(findings.curves, key=lambda curve: places.get(curve["agent"], len(places)))
    figure, panels = _grid(len(rule_sets))
    for panel, rules in zip(panels, rule_sets, strict=False):
        curves = {
            curve["agent"]: curve["points"] for curve in best_first if curve["rules"] == rules
        }
        draw_curves(panel, dict(list(curves.items())[: len(COLOURS)]), 1 / rules.players)
        _title(panel, rules, len(rule_sets))
    return figure


def _habits(findings: Findings, rule_sets: list[Rules]) -> Figure:
    figure, panels = _grid(len(rule_sets), sharey=True)
    names = [cell["agent"] for rules in rule_sets for cell in findings.with_habits(rules)]
    names = list(dict.fromkeys(names))
    short = short_names(findings.agents)
    for panel, rules in zip(panels, rule_sets, strict=False):
        for cell in findings.with_habits(rules):
            counts = pair_orders(cell)
            picks = counts.sum(axis=1)
            lower_first = np.where(
                picks >= _FEWEST_PICKS, counts[:, 0] / np.maximum(picks, 1), np.nan
            )
            style = series(names.index(cell["agent"]))
            panel.plot(lower_first, label=literal(short[cell["agent"]]), markersize=4, **style)
        panel.set_xticks(
            range(rules.ranks), [rank_name(rank, rules) for rank in range(rules.ranks)]
        )
        panel.set_xlabel(f"your {card_before(rules)}")
        _title(panel, rules, len(rule_sets))
        panel.set_ylim(-0.03, 1.03)
        percent_axis(panel, "")
    for left_panel in panels[::2]:
        left_panel.set_ylabel("lower card of a pair first")
    _shared_legend(figure, panels, columns=4)
    return figure


def _deal(findings: Findings) -> Figure:
    """The classic game, under the first kind of tie that was played."""
    figure, (left, right) = new_figure(3.2, columns=2)
    tie_break = findings.lengths[0]["rules"].tie_break
    _draw_lengths(left, [row for row in findings.lengths if row["rules"].tie_break == tie_break])
    _draw_aces(right, [row for row in findings.aces if row["rules"].tie_break == tie_break])
    _shared_legend(figure, [left], columns=3)
    return figure


def _draw_lengths(panel: Axes, rows: list[Row]) -> None:
    for number, row in enumerate(rows):
        share_longer = 1 - np.cumsum([0, *row["counts"]]) / row["games"]
        tricks = np.arange(len(share_longer)) * row["bin"]
        panel.plot(
            tricks,
            share_longer,
            label=f"{row['rules'].players} players",
            markevery=(number + 2, 6),
            markersize=4,
            **series(number),
        )
    panel.set(xlabel="tricks", xlim=(0, 800), ylim=(0, 1))
    percent_axis(panel, "games that last so long")


def _draw_aces(panel: Axes, rows: list[Row]) -> None:
    for number, row in enumerate(rows):
        aces = [each["aces"] for each in row["by_aces"]]
        rates = [each["loser_rate"] for each in row["by_aces"]]
        panel.plot(aces, rates, markersize=4, **series(number))
    panel.set(xlabel="aces dealt to you", xticks=range(5), ylim=(0, 1))
    percent_axis(panel, "left with all the cards")


def _title(panel: Axes, rules: Rules, panels: int) -> None:
    letters_a_line = 48 if panels == 1 else 26
    panel.set_title(textwrap.fill(rule_set_name(rules), letters_a_line), fontsize="medium")


def _grid(count: int, **sharing: bool) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / 2)
    figure, panels = new_figure(0.3 + 2.5 * rows, rows, min(count, 2), **sharing)
    for spare in panels[count:]:
        spare.set_visible(False)
    return figure, panels


def _shared_legend(figure: Figure, panels: list[Axes], columns: int) -> None:
    entries = {
        label: handle
        for panel in panels
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        entries.values(),
        entries,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        fontsize="small",
    )
