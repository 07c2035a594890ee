"""A report's folder: which of its files are ours to replace."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from drunkard_env.files import read_json
from drunkard_training.storage import GuardedFolder

FORMAT_VERSION = 1
RESULTS_FILE = "results.json"
CELLS_FOLDER = "cells"
PICTURES = ("intervals", "round_robin", "learning", "habits", "exact", "deal")
_MAX_BYTES = 256 * 2**20
_FIRST_RELEASE_MARKS = {
    "report.html": b"<title>Drunkard: does any strategy beat random play?</title>",
    "report.md": b"# Drunkard: does any strategy beat random play?\n",
    "results.csv": b"agent,opponent,variant,mode,players,tie_break,ranks,suits,games,loser_rate,",
}


def read_results(path: Path) -> dict[str, Any]:
    return read_json(path, _MAX_BYTES, FORMAT_VERSION)


def picture_path(out: Path, name: str) -> Path:
    return out / "pictures" / f"{name}.png"


class ReportFolder(GuardedFolder):
    def check(self, redraw: Path | None = None) -> None:
        """Refuse if anything that a report would replace is someone else's."""
        results = self.path / RESULTS_FILE
        self.check_free([self.path / name for name in _FIRST_RELEASE_MARKS])
        self.check_free([picture_path(self.path, name) for name in PICTURES])
        if not redraw:
            self.check_free([results])
        elif results.exists() and results.read_bytes() != redraw.read_bytes():
            raise ValueError(f"{self.path} holds other results than {redraw}; choose another --out")

    def _first_release_files(self) -> Iterator[Path]:
        out = self.path

        def content(path: Path) -> bytes:
            return path.read_bytes() if path.is_file() else b""

        for name, mark in _FIRST_RELEASE_MARKS.items():
            if mark in content(out / name)[:500]:
                yield out / name
        page = content(out / "report.html")
        for path in (picture_path(out, name) for name in PICTURES):
            if content(path) and base64.b64encode(content(path)) in page:
                yield path
        # Without their cells, results are a copy that could not be made again.
        if (out / CELLS_FOLDER).is_dir() and b'"drunkard-env"' in content(out / RESULTS_FILE)[:500]:
            yield out / RESULTS_FILE
