"""Writing the report's files."""

import base64
import dataclasses
import itertools
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from drunkard_env import Rules
from drunkard_training.benchmark.folder import PICTURES, picture_path
from drunkard_training.benchmark.report.findings import answer, own_agents
from drunkard_training.benchmark.report.outline import Block, outline
from drunkard_training.benchmark.report.results import Results
from drunkard_training.plotting import picture_bytes
from drunkard_training.storage import OwnFiles, csv_text

_TITLE = "Drunkard: does any strategy beat random play?"
_RULES = ("variant", "mode", "players", "tie_break", "ranks", "suits")
_OTHER_RULES = [field.name for field in dataclasses.fields(Rules) if field.name not in _RULES]
_FIGURES = (
    *("games", "loser_rate", "low", "high", "fair_rate", "edge", "mean_tricks"),
    *("unfinished", "p_value", "holm_p_value", "verdict", "smallest_edge", "seed", "not_played"),
)


def write_report(document: dict[str, Any], source: Path, out: Path, own: OwnFiles) -> str:
    """Write report.html, report.md with its pictures, and results.csv. Returns the answer."""
    try:
        results = Results(document)
        blocks = list(itertools.chain(*outline(results).values()))
        pictures, table = draw(blocks), _csv(results)
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise ValueError(f"{source} is not the results of a benchmark: {error!r}") from None
    for name in PICTURES:
        if name in pictures:
            own.write(picture_path(out, name), pictures[name])
        elif picture_path(out, name) in own:  # It shows earlier results.
            picture_path(out, name).unlink()
    own.write(out / "report.html", _render("report.html", blocks, pictures))
    own.write(out / "report.md", f"# {_TITLE}\n{markdown(blocks)}")
    own.write_spreadsheet(out / "results.csv", table)
    return "\n".join([answer(results), *own_agents(results)])


def draw(blocks: Iterable[Block]) -> dict[str, bytes]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Names may be in any script.
        return {block.name: picture_bytes(block.draw()) for block in blocks if block.draw}


def markdown(blocks: Iterable[Block]) -> str:
    return _render("report.md", blocks, {})


def _render(name: str, blocks: Iterable[Block], pictures: Mapping[str, bytes]) -> str:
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
    template = templates.get_template(f"{name}.jinja")
    return template.render(title=_TITLE, blocks=blocks, pictures=pictures)


def _as_markdown(text: str) -> str:
    """Escape all that could be markup. An underscore inside a word is none."""
    text = re.sub(
        r"[\\`*\[\]|#~$!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", lambda mark: "\\" + mark[0], text
    )
    text = " ".join(text.split())  # An error may have several lines.
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _csv(results: Results) -> str:
    rows, columns = [], [*_RULES, *_FIGURES, "difference", *_OTHER_RULES]
    for cell in [*results.cells, *results.pairs]:
        figures = cell | dict(zip(("low", "high"), cell.get("interval", ("", "")), strict=True))
        if "loser_rate" in cell:
            figures["difference"] = cell["loser_rate"] - cell["fair_rate"]
        figures |= {name: getattr(cell["rules"], name) for name in (*_RULES, *_OTHER_RULES)}
        who = cell["agent"], cell.get("against", "random play")
        rows.append([*who, *(figures.get(name, "") for name in columns)])
    return csv_text(["agent", "opponent", *columns], rows)
