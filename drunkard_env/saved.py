"""A saved game's file, and the guard on any single file that is made of a game."""

import dataclasses
import errno
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from drunkard_env.cards import Hands
from drunkard_env.files import read_json, write_atomically
from drunkard_env.rules import Rules

FORMAT_VERSION = 1
MAX_BYTES = 16 * 2**20


class SavedGame(NamedTuple):
    rules: Rules
    seed: int
    """Fixes the shuffles, and the deal unless there are hands."""
    hands: Hands | None
    picks: list[int]
    """Every seat's, in the order that they were asked."""


class GuardedFile:
    """A file to write, once or many times, that never replaces anything but its own `kind`.

    If something else writes there in the meantime, both are kept: ours moves to a free name.
    """

    def __init__(
        self, path: Path, kind: str, is_ours: Callable[[Path], bool], overwrite: bool
    ) -> None:
        if not path.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, "its folder does not exist", str(path))
        # An empty file has nothing to lose, and `tempfile` makes those.
        if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
            raise ValueError(f"{path} is no {kind}, so it is not replaced: choose another name")
        if path.exists() and not overwrite:
            raise ValueError(f"{path} exists already: choose another name, or add --overwrite")
        self._asked_for = self._path = path
        self._last_stamp = self._stamp()

    def write(self, content: bytes | str) -> Path:
        """Returns where it went."""
        if self._stamp() not in (self._last_stamp, None):
            self._path = free_name(self._asked_for)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, content)
        self._last_stamp = self._stamp()
        return self._path

    def _stamp(self) -> tuple[int, int, int] | None:
        status = self._path.stat() if self._path.exists() else None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def free_name(path: Path) -> Path:
    """The first of `game.json`, `game-2.json` and so on that does not exist."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], others) if not name.exists())


def game_file(path: Path, overwrite: bool) -> GuardedFile:
    return GuardedFile(path, "saved game", is_saved_game, overwrite)


def game_text(game: SavedGame) -> str:
    fields = {
        "format_version": FORMAT_VERSION,
        **game._asdict(),
        "rules": dataclasses.asdict(game.rules),
    }
    lines = [
        f' "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items()
    ]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def is_saved_game(path: Path) -> bool:
    try:
        read_saved_game(path)
    except ValueError:
        return False
    return True


def read_saved_game(path: Path) -> SavedGame:
    fields = read_json(path, MAX_BYTES, FORMAT_VERSION)
    rules, seed, hands, picks = map(fields.get, SavedGame._fields)
    if not isinstance(rules, dict) or not isinstance(picks, list) or seed is hands is None:
        raise ValueError(f"{path} is not a saved game, which has rules, a seed or hands, and picks")
    try:
        return SavedGame(Rules.from_options(rules), 0 if seed is None else seed, hands, picks)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
