"""A folder that a command writes its files to."""

import contextlib
import functools
import itertools
import logging
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

import filelock

from drunkard_env.files import write_atomically

_LOG = logging.getLogger(__name__)


class OutputFolder:
    """Nothing in it is ever lost: what a command replaces is kept in `replaced/DATE-TIME/`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: dict[Path, bytes] = {}
        """What this command has put there itself, and so need not keep."""

    def claim(self) -> contextlib.AbstractContextManager[object]:
        """Lock the folder against other processes. The lock dies with its own."""
        if self.path.is_file():
            raise ValueError(f"{self.path} is a file, not a folder")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.path.resolve() / ".lock", is_singleton=True)
        try:
            return lock.acquire(timeout=0)
        except filelock.Timeout:
            raise ValueError(f"{self.path} is in use by another process") from None

    def write(self, path: Path, content: bytes | str) -> None:
        """Write a file, and keep a copy of any other content that it had."""
        if isinstance(content, str):
            content = content.encode()
        if path.exists() and path.read_bytes() not in (content, self.written.get(path)):
            shutil.copy2(path, self._place_to_keep(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        self.written[path] = content

    def write_spreadsheet(self, path: Path, content: bytes) -> None:
        """On Windows a spreadsheet program locks the file that it shows. The work goes on."""
        try:
            self.write(path, content)
        except PermissionError:
            _LOG.warning("%s was not updated: another program has it open.", path)

    def move_aside(self, paths: Iterable[Path]) -> None:
        """Move those of these files that exist to `replaced/`."""
        for path in filter(Path.exists, paths):
            path.rename(self._place_to_keep(path))

    def _place_to_keep(self, path: Path) -> Path:
        place = free_name(self._replaced / path.relative_to(self.path))
        place.parent.mkdir(parents=True, exist_ok=True)
        return place

    @functools.cached_property
    def _replaced(self) -> Path:
        folder = free_name(self.path / "replaced" / time.strftime("%Y-%m-%d-%H%M%S"))
        _LOG.warning("What this replaces is kept in %s", folder)
        return folder


def free_name(path: Path) -> Path:
    """The first of `game.json`, `game-2.json` and so on that does not exist."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], others) if not name.exists())


def refuse_if_taken(paths: Iterable[Path]) -> None:
    """Raise a `ValueError` if any of these files exists."""
    for path in paths:
        if path.exists():
            raise ValueError(f"{path} is in the way: move it, or choose another folder")
