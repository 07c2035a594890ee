"""Tables as CSV, in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

from drunkard_env.checks import printable


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """All text is quoted, since some spreadsheets split at `;`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, row) for row in (header, *rows))
    return text.getvalue()


def csv_bytes(text: str) -> bytes:
    """Excel reads a file as UTF-8 only if it starts with a mark, which plain ASCII does without."""
    if text.isascii():
        return text.encode("utf-8")
    return text.encode("utf-8-sig")


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(("=", "+", "-", "@")):
        return printable(f"'{value}")
    return printable(value)
