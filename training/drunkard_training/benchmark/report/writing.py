"""Writing the report's files. report.md.jinja is the report, and the HTML is made from it."""

import base64
import dataclasses
import html
import itertools
import re
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from drunkard_env import Rules
from drunkard_env.cards import rank_name
from drunkard_env.checks import printable
from drunkard_training.benchmark.comparisons import ALL_PAIRS_UP_TO
from drunkard_training.benchmark.folder import PICTURES, Document, ReportFolder, Row, picture_path
from drunkard_training.benchmark.report import figures, words
from drunkard_training.benchmark.report.findings import Findings
from drunkard_training.benchmark.report.habits import order_habit, tie_habit
from drunkard_training.config.benchmark import MOST_AGENTS_IN_FULL
from drunkard_training.spreadsheets import csv_bytes, csv_text

_HERE = Path(__file__).parent
_PARSER = MarkdownIt("commonmark").enable("table")
_MARKUP = re.compile(
    r"""[\\`*\[\]|#~$!]
    | (?<![^\W_])_ | _(?![^\W_])      # An underscore inside a word is no markup.
    | :(?=//) | (?<=www)\.            # Some viewers make links of these.
    | ^[-+=](?=[-= ]|$)               # These would start a list, or underline a heading.
    """,
    re.VERBOSE,
)
_RULES = ("variant", *(field.name for field in dataclasses.fields(Rules)))
_FIGURES = (
    *("games", "loser_rate", "low", "high", "fair_rate", "difference", "mean_tricks"),
    *("unfinished", "p_value", "holm_p_value", "verdict", "smallest_edge", "seed", "not_played"),
)


def write_report(document: Document, source: Path, folder: ReportFolder) -> str:
    """Write report.html, report.md with its pictures, and results.csv. Returns the answer."""
    try:
        findings = Findings(document)
        text = markdown(findings)
        pictures = pictures_in(text, findings)
        table = _csv(findings)
    except (LookupError, TypeError, AttributeError, jinja2.UndefinedError) as error:
        raise ValueError(f"{source} is damaged, or lacks a part: {error}") from None
    for name in PICTURES:
        path = picture_path(folder.path, name)
        if name in pictures:
            folder.write(path, pictures[name])
        else:  # It would show earlier results.
            folder.move_aside([path])
    folder.write(folder.path / "report.html", _html(text, pictures))
    folder.write(folder.path / "report.md", text)
    folder.write_spreadsheet(folder.path / "results.csv", csv_bytes(table))
    return _answer(text)


def markdown(findings: Findings) -> str:
    """The text of report.md."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        finalize=_as_text,
        autoescape=True,  # So that what a macro has written is `Markup`, and is not escaped again.
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    text = templates.get_template("report.md.jinja").render(
        vars(words),
        findings=findings,
        order_habit=order_habit,
        tie_habit=tie_habit,
        rank_name=rank_name,
        thousands="{:,}".format,
        REORDER=Rules.from_options({"variant": "reorder"}),
        ALL_PAIRS_UP_TO=ALL_PAIRS_UP_TO,
        MOST_AGENTS_IN_FULL=MOST_AGENTS_IN_FULL,
        MOST_PANELS=figures.MOST_PANELS,
    )
    return re.sub(r"\n{3,}", "\n\n", text) + "\n"


def _as_text(value: object) -> Markup:
    """Every value in the template passes through here, so none can be markup."""
    if isinstance(value, Markup):
        return value
    text = printable(re.sub(r"[ \n]+", " ", str(value)))  # An error may have several lines.
    text = _MARKUP.sub(r"\\\g<0>", text)
    text = re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)  # “1.” would start a list.
    text = html.escape(text, quote=False)
    # Markdown would trim a Unicode space at either end.
    return Markup(re.sub(r"^[^\S ]|[^\S ]$", lambda space: f"&#{ord(space[0])};", text))


def pictures_in(text: str, findings: Findings) -> dict[str, bytes]:
    """Draw those that this Markdown shows."""
    names = re.findall(r"^!\[.*\]\(pictures/(\w+)\.png\)$", text, re.MULTILINE)
    return {name: figures.draw(findings, name) for name in names}


def _html(text: str, pictures: Mapping[str, bytes]) -> str:
    """One page that needs no other file."""
    body: str = _PARSER.render(text)
    body = body.replace("<table>", '<div class="scrolls" tabindex="0"><table>')
    body = body.replace("</table>", "</table></div>")
    for name, png in pictures.items():
        inline = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        body = body.replace(f'<img src="pictures/{name}.png"', f'<img src="{inline}"')
    return (_HERE / "page.html").read_text(encoding="utf-8").replace("<!-- report -->", body)


def _answer(text: str) -> str:
    """The paragraphs between the title and the first table, as plain lines."""
    opening = itertools.takewhile(lambda token: token.type != "table_open", _PARSER.parse(text))
    _title, *lines = (_plain_text(token.children) for token in opening if token.children)
    return "\n".join(lines).replace("−", "-")  # A pipe on Windows has no true minus sign.


def _plain_text(parts: list[Token]) -> str:
    text = ""
    for part in parts:
        if part.type == "softbreak":
            text += " "
        else:
            text += part.content
    return text


def _csv(findings: Findings) -> str:
    columns = ["agent", "opponent", *_FIGURES, *_RULES]
    records = [_csv_record(row) for row in [*findings.cells, *findings.pairs]]
    return csv_text(columns, [[record.get(name, "") for name in columns] for record in records])


def _csv_record(row: Row) -> Row:
    record = row | {"opponent": row.get("against", "random play")}
    if "loser_rate" in row:
        record["low"], record["high"] = row["interval"]
        record["difference"] = row["loser_rate"] - row["fair_rate"]
    return record | {name: getattr(row["rules"], name) for name in _RULES}
