"""A report's folder."""

from pathlib import Path
from typing import Any, TypeAlias

from drunkard_env.files import read_json
from drunkard_training.output_folder import OutputFolder, refuse_if_taken

Document: TypeAlias = dict[str, Any]
"""The content of results.json."""
Row: TypeAlias = dict[str, Any]
"""One row of it, such as an agent's figures against random play under one rule set."""

FORMAT_VERSION = 1
RESULTS_FILE = "results.json"
CELLS_FOLDER = "cells"
PICTURES = ("intervals", "round_robin", "learning", "habits", "exact", "deal")
_MAX_BYTES = 256 * 2**20
_PAGES = ("report.html", "report.md", "results.csv")


def read_results(path: Path) -> Document:
    """Read a results.json, and refuse any other file."""
    document = read_json(path, _MAX_BYTES, FORMAT_VERSION)
    if "cells" not in document:
        raise ValueError(f"{path} is not the results of a benchmark: give a report's results.json")
    return document


def picture_path(out: Path, name: str) -> Path:
    """Where a report in `out` keeps one of its `PICTURES`."""
    return out / "pictures" / f"{name}.png"


class ReportFolder(OutputFolder):
    """The folder that a benchmark writes its results and its report to."""

    def check(self) -> None:
        """Refuse a folder that holds no report, but has a file that one would replace."""
        try:
            read_results(self.path / RESULTS_FILE)
        except (OSError, ValueError):
            refuse_if_taken(self.path / name for name in (RESULTS_FILE, *_PAGES))
            refuse_if_taken(picture_path(self.path, name) for name in PICTURES)
