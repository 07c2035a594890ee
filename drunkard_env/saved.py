"""A saved game's file."""

import dataclasses
import json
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
    agents: list[str | None]
    """For each seat, the bundled agent that made all its picks, where that is known."""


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


def write_saved_game(path: Path, game: SavedGame) -> None:
    # An empty file has nothing to lose, and `tempfile` makes those.
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            read_saved_game(path)
        except ValueError:
            raise ValueError(f"{path} is no saved game, so it is not replaced") from None
    write_atomically(path, game_text(game))


def read_saved_game(path: Path) -> SavedGame:
    fields = read_json(path, MAX_BYTES, FORMAT_VERSION)
    rules, seed, hands, picks, agents = map(fields.get, SavedGame._fields)
    if not isinstance(rules, dict) or not isinstance(picks, list) or seed is hands is None:
        raise ValueError(f"{path} is not a saved game, which has rules, a seed or hands, and picks")
    try:
        rules = Rules.from_options(rules)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    agents = [None] * rules.players if agents is None else agents
    is_listed = isinstance(agents, list) and len(agents) == rules.players
    if not is_listed or not all(isinstance(name, str | None) for name in agents):
        raise ValueError(f"{path}: agents must list a name or null for each seat")
    return SavedGame(rules, 0 if seed is None else seed, hands, picks, agents)
