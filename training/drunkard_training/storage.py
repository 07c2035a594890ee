"""Folders of results: whose files they hold, and what made them."""

import contextlib
import hashlib
import importlib.metadata
import logging
import platform
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import filelock

from drunkard_env.files import read_json, write_atomically, write_json
from drunkard_training.spreadsheets import csv_bytes

FORMAT_VERSION = 1
RECORD = ".drunkard-files.json"
LOCK = ".lock"
_MAX_BYTES = 16 * 2**20


class GuardedFolder:
    """A folder that one process writes at a time, and in which only our own files are replaced.

    A file is ours while its content is as we wrote it. A record in the folder has the digests.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_claimed = False

    @contextlib.contextmanager
    def claim(self, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Lock the folder, unless `check` raises. The lock dies with its process."""
        if self._is_claimed:
            yield
            return
        if self.path.exists() and not self.path.is_dir():
            raise ValueError(f"{self.path} is a file, not a folder")
        check()  # First, so that a refusal leaves nothing behind.
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / LOCK).acquire(timeout=0)
        except filelock.Timeout:
            raise ValueError(f"{self.path} is in use by another process") from None
        with lock:
            check()  # Another process may have come and gone.
            self._is_claimed = True
            try:
                yield
            finally:
                self._is_claimed = False

    def owns(self, path: Path) -> bool:
        digests = self._digests().get(self._name(path))
        return bool(digests and path.is_file() and _digest(path.read_bytes()) in digests)

    def own_files(self) -> list[Path]:
        """Only what is inside the folder, whatever a record from elsewhere says."""
        paths = [self.path / name for name in self._digests() if ".." not in Path(name).parts]
        return [path for path in paths if path.is_relative_to(self.path) and self.owns(path)]

    def check_free(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.exists() and not self.owns(path):
                raise ValueError(
                    f"{path} is in the way: drunkard did not write it, or it has been changed "
                    "since. Move it, or choose another folder"
                )

    def write(self, path: Path, content: bytes | str) -> None:
        """The record goes first and keeps the old digest too, so a crash disowns nothing."""
        self.check_free([path])
        content = content.encode() if isinstance(content, str) else content
        versions = [path.read_bytes(), content] if path.exists() else [content]
        if versions == [content, content]:
            return
        digests = self._digests() | {self._name(path): [_digest(each) for each in versions]}
        path.parent.mkdir(parents=True, exist_ok=True)
        write_json(self.path / RECORD, {"format_version": FORMAT_VERSION, "files": digests})
        write_atomically(path, content)

    def write_spreadsheet(self, path: Path, content: str) -> None:
        """A spreadsheet program may have locked the file, or saved it. The work goes on."""
        try:
            self.write(path, csv_bytes(content))
        except (PermissionError, ValueError):
            logging.getLogger(__name__).warning(
                "%s was not updated: another program has it open, or has changed it.", path
            )

    def _first_release_files(self) -> Iterable[Path]:
        """The first release kept no record, so each kind of folder must recognise its files."""
        return ()

    def _digests(self) -> dict[str, list[str]]:
        if (self.path / RECORD).exists():
            return dict(read_json(self.path / RECORD, _MAX_BYTES, FORMAT_VERSION).get("files", {}))
        found = (path for path in self._first_release_files() if path.is_file())
        return {self._name(path): [_digest(path.read_bytes())] for path in found}

    def _name(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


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
