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
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if not isinstance(value, str):
        return value
    return printable(f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value)
