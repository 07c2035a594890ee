"""Writing the report's files."""

import base64
import re
import warnings
from pathlib import Path

import jinja2

from drunkard_env.files import write_atomically
from drunkard_training.benchmark.run import read_results
from drunkard_training.report.outline import outline
from drunkard_training.report.results import Results
from drunkard_training.spreadsheet import csv_text

_RULES = ("variant", "mode", "players", "tie_break", "ranks", "suits")
_FIGURES = (
    *("games", "loser_rate", "low", "high", "fair_rate", "edge", "mean_tricks", "unfinished"),
    *("p_value", "holm_p_value", "verdict", "smallest_edge", "seed", "not_played"),
)


def write_report(results_file: Path, out: Path) -> str:
    """Write report.html, report.md with its pictures, and results.csv. Returns the answer."""
    document = read_results(results_file)
    try:
        results = Results(document)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # Names may be in any script.
            blocks, table = outline(results), _csv(results)
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise ValueError(f"{results_file} is not the results of a benchmark: {error!r}") from None
    (out / "pictures").mkdir(parents=True, exist_ok=True)
    for block in blocks:
        if block.kind == "picture":
            write_atomically(out / "pictures" / block.name, block.png)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "base64": lambda png: base64.b64encode(png).decode(),
        "markdown": _as_markdown,
    }
    for name in ("report.html", "report.md"):
        write_atomically(out / name, templates.get_template(f"{name}.jinja").render(blocks=blocks))
    write_atomically(out / "results.csv", table)
    return blocks[0].text


def _as_markdown(text: str) -> str:
    """Escape all that could be markup. An underscore inside a word is none."""
    text = re.sub(
        r"[\\`*\[\]|#~$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", lambda mark: "\\" + mark[0], text
    )
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _csv(results: Results) -> str:
    rows = []
    for cell in [*results.cells, *results.pairs]:
        figures = cell | dict(zip(("low", "high"), cell.get("interval", ("", "")), strict=True))
        who = cell["agent"], cell.get("against", "random play")
        rules = [getattr(cell["rules"], name) for name in _RULES]
        rows.append([*who, *rules, *(figures.get(name, "") for name in _FIGURES)])
    return csv_text(["agent", "opponent", *_RULES, *_FIGURES], rows)
