"""The look of all plots, and the learning curve, which runs and reports share."""

import collections
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from drunkard_env.checks import printable

Curve = Sequence[tuple[int, int, float]]
"""The steps, games and loser rate of each point."""

# Okabe and Ito's colours for the colour-blind. A marker repeats what each colour says.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvP*"
WIDTH = 5.6
"""In inches. Narrow enough that the text stays legible on a phone."""


def new_figure(
    height: float, rows: int = 1, columns: int = 1, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of this height in inches, with its panels row by row."""
    figure = Figure(figsize=(WIDTH, height))
    figure.set_layout_engine("constrained", hspace=0.07, wspace=0.05)
    panels = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_axisbelow(True)
    return figure, panels


def series(number: int) -> dict[str, Any]:
    """The colour and the marker of the line with this number."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def literal(text: str, longest: int = 24) -> str:
    """Users' text as a label. Matplotlib reads `$...$` as maths, and hides `_names`."""
    text = printable(text)
    if len(text) > longest:
        text = text[: longest - 1] + "…"
    if text.startswith("_"):
        text = "\N{ZERO WIDTH SPACE}" + text
    return text.replace("$", r"\$")


def short_names(names: Sequence[str]) -> dict[str, str]:
    """For labels: `submissions/anna/agent.py` becomes `anna`, unless two would then be alike."""
    short = {name: _short_name(name) for name in names}
    uses = collections.Counter(short.values())
    return short | {name: name for name, label in short.items() if uses[label] > 1}


def _short_name(name: str) -> str:
    without_file = re.sub(r"[/\\]agent\.py(?= |$)", "", name, flags=re.IGNORECASE)
    is_path = without_file != name or re.search(r"\.(py|zip|npz)\b", name)
    if is_path:
        return re.split(r"[/\\]", without_file)[-1]
    return name


def percent_axis(panel: Axes, label: str) -> None:
    """Show the vertical axis in %, under this label."""
    panel.yaxis.set_major_formatter(PercentFormatter(1, 0))
    panel.set_ylabel(label)
    panel.grid(axis="y", color="0.9")


def draw_curves(panel: Axes, curves: Mapping[str, Curve], fair_rate: float) -> None:
    """Draw learning curves by name, and the fair rate as a dashed line."""
    for number, (name, curve) in enumerate(curves.items()):
        millions = [steps / 1e6 for steps, _games, _rate in curve]
        rates = [rate for _steps, _games, rate in curve]
        panel.plot(
            millions, rates, label=literal(name), markevery=4, markersize=4, **series(number)
        )
    panel.axhline(fair_rate, color="0.3", linestyle="--", linewidth=1, label="fair rate")
    panel.set_ylim(0, max(panel.get_ylim()[1], fair_rate * 1.1))
    panel.set_xlabel("million steps")
    percent_axis(panel, "loser rate")
    panel.legend(frameon=False, fontsize="small", ncols=2, loc="best")


def curve_figure(curves: Mapping[str, Curve], fair_rate: float) -> Figure:
    """A figure that has only these learning curves."""
    figure, (panel,) = new_figure(3.4)
    draw_curves(panel, curves, fair_rate)
    return figure


def picture_bytes(figure: Figure) -> bytes:
    """The figure as the content of a PNG file."""
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=170, metadata={"Software": None})
    return content.getvalue()
