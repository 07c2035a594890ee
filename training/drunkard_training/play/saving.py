"""Where a game or its GIF may be written."""

import itertools
from collections.abc import Callable
from pathlib import Path

from drunkard_env import Game
from drunkard_env.saved import check_replaceable


def check_writable(path: Path, overwrite: bool, is_ours: Callable[[Path], bool], kind: str) -> None:
    if not path.parent.is_dir() or path.is_dir():
        raise ValueError(f"cannot write {path}: it must be a file in a folder that exists")
    check_replaceable(path, is_ours, kind)
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists already: choose another name, or add --overwrite")


class SaveFile:
    """If something else writes there during the game, both are kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._at_start = self._stamp()

    def write(self, game: Game) -> Path:
        path = self._path
        if self._stamp() not in (self._at_start, None):
            print(f"{path} has changed during the game, and is left as it is.")
            others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
            path = next(other for other in others if not other.exists())
        path.parent.mkdir(parents=True, exist_ok=True)
        game.save(path)
        return path

    def _stamp(self) -> tuple[int, int, int] | None:
        status = self._path.stat() if self._path.exists() else None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns)
