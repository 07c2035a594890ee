"""Folders of results: whose files they hold, what made them, and tables for spreadsheets."""

import contextlib
import csv
import hashlib
import importlib.metadata
import io
import logging
import platform
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import filelock

from drunkard_env.checks import printable
from drunkard_env.files import read_json, write_atomically, write_json

FORMAT_VERSION = 1
RECORD = ".drunkard-files.json"
LOCK = ".lock"
_MAX_BYTES = 16 * 2**20


class OwnFiles:
    """The files of one folder whose content is as we wrote it, by a record of their digests.

    A folder from the first release has no record. `unrecorded` names our files in such a one.
    """

    def __init__(self, folder: Path, unrecorded: Iterable[Path] = ()) -> None:
        self._folder = folder
        self._digests: dict[str, list[str]]
        if (folder / RECORD).exists():
            self._digests = read_json(folder / RECORD, _MAX_BYTES, FORMAT_VERSION).get("files", {})
        else:
            self._digests = {
                self._name(path): [_digest(path.read_bytes())]
                for path in unrecorded
                if path.is_file()
            }

    def __contains__(self, path: Path) -> bool:
        digests = self._digests.get(self._name(path))
        return bool(digests and path.is_file() and _digest(path.read_bytes()) in digests)

    def __iter__(self) -> Iterator[Path]:
        """Only what is inside the folder, whatever a record from elsewhere says."""
        paths = [self._folder / name for name in self._digests if ".." not in Path(name).parts]
        return (path for path in paths if path.is_relative_to(self._folder) and path in self)

    def check(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.exists() and path not in self:
                raise ValueError(
                    f"{path} is in the way: drunkard did not write it, or it has been changed "
                    "since. Move it, or choose another --out"
                )

    def write(self, path: Path, content: bytes | str) -> None:
        """The record goes first and keeps the old digest too, so a crash disowns nothing."""
        self.check([path])
        content = content.encode() if isinstance(content, str) else content
        versions = [path.read_bytes(), content] if path.exists() else [content]
        if versions == [content, content]:
            return
        self._digests[self._name(path)] = [_digest(version) for version in versions]
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(
            self._folder / RECORD, {"format_version": FORMAT_VERSION, "files": self._digests}
        )
        write_atomically(path, content)

    def write_spreadsheet(self, path: Path, content: str) -> None:
        """A spreadsheet program may have locked the file, or saved it. The work goes on."""
        try:
            self.write(path, csv_bytes(content))
        except (PermissionError, ValueError):
            logging.getLogger(__name__).warning(
                "%s was not updated: another program has it open, or has changed it.", path
            )

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextlib.contextmanager
def hold(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when its process dies, however that happens."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / LOCK).acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(f"{folder} is in use by another process") from None
    with lock:
        yield


_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_bytes(text: str) -> bytes:
    """Excel reads a file as UTF-8 only if it starts with a mark, which plain ASCII does without."""
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(
            "'" * cell.lstrip().startswith(_FORMULA_STARTS) + printable(cell)
            if isinstance(cell, str)
            else cell
            for cell in row
        )
    return text.getvalue()


_PACKAGES = (
    *("drunkard-env", "gymnasium", "numba", "numpy"),
    *("sb3-contrib", "scipy", "stable-baselines3", "torch"),
)


def versions() -> dict[str, str]:
    found = {name: importlib.metadata.version(name) for name in _PACKAGES}
    return found | {
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }
