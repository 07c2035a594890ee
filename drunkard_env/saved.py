"""The file format of a saved game."""

import dataclasses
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


def write_saved_game(path: Path, game: SavedGame) -> None:
    check_replaceable(path, is_saved_game, "saved game")
    fields = {
        "format_version": FORMAT_VERSION,
        **game._asdict(),
        "rules": dataclasses.asdict(game.rules),
    }
    lines = [
        f' "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items()
    ]
    write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")


def is_saved_game(path: Path) -> bool:
    try:
        read_saved_game(path)
    except ValueError:
        return False
    return True


def check_replaceable(path: Path, is_ours: Callable[[Path], bool], kind: str) -> None:
    """An empty file has nothing to lose, and `tempfile` makes those."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise ValueError(f"{path} is no {kind}, so it is not replaced: choose another name")


def read_saved_game(path: Path) -> SavedGame:
    fields = read_json(path, MAX_BYTES, FORMAT_VERSION)
    rules, seed, hands, picks = map(fields.get, SavedGame._fields)
    if not isinstance(rules, dict) or not isinstance(picks, list) or seed is hands is None:
        raise ValueError(f"{path} is not a saved game, which has rules, a seed or hands, and picks")
    try:
        return SavedGame(Rules.from_options(rules), 0 if seed is None else seed, hands, picks)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
