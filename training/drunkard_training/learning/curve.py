"""The learning curve: the loser rate of the training games, exploration included."""

import csv
from pathlib import Path
from typing import NamedTuple

from drunkard_env.files import read_text

CURVE_FILE = "curve.csv"
_MAX_BYTES = 16 * 2**20


class Point(NamedTuple):
    steps: int
    games: int
    """Those that ended since the point before."""
    loser_rate: float


def read_curve(path: Path) -> list[Point]:
    try:
        rows = csv.DictReader(read_text(path, _MAX_BYTES).splitlines())
        return [
            Point(int(row["steps"]), int(row["games"]), float(row["loser_rate"])) for row in rows
        ]
    except (KeyError, TypeError, ValueError, csv.Error):
        raise ValueError(f"{path} must have the columns {', '.join(Point._fields)}") from None
