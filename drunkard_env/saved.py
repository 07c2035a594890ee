"""A saved game's file."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from drunkard_env._engine.batch import Batch
from drunkard_env.cards import Hands
from drunkard_env.checks import whole_number
from drunkard_env.files import read_json, write_atomically
from drunkard_env.layout import VIEWS
from drunkard_env.rules import Rules

FORMAT_VERSION = 1
MAX_BYTES = 16 * 2**20


@dataclasses.dataclass
class SavedGame:
    """All that it takes to play a game again, and who played it."""

    rules: Rules
    seed: int
    """Fixes the shuffles, and the deal unless there are hands."""
    hands: Hands | None
    picks: list[int]
    """Every seat's, in the order that they were asked."""
    agents: list[str | None]
    """For each seat, the bundled agent that made all its picks, where that is known."""
    names: list[str | None]
    """For each seat, the name to show, if it has one. A name is only text: it is never loaded."""
    seat: int = 0
    """The seat of the learner, the evaluated agent or the person whose game this is."""

    def deal(self) -> Batch:
        """The game before its first trick. Every seat is asked for its picks, and remembers."""
        batch = Batch(self.rules, 1)
        batch.set_views([list(VIEWS)] * self.rules.players)
        batch.keep_history()
        batch.seed(batch.rows, self.seed, seats=0)
        batch.deal(batch.rows, self.hands)
        return batch


def game_text(game: SavedGame) -> str:
    """The game as JSON, one field a line."""
    fields = {"format_version": FORMAT_VERSION, **vars(game)}
    fields["rules"] = dataclasses.asdict(game.rules)
    lines = [
        f' "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields.items()
    ]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def write_saved_game(path: Path, game: SavedGame) -> None:
    """Replace a saved game or an empty file, and refuse any other."""
    # An empty file has nothing to lose, and `tempfile` makes those.
    if path.exists() and not (path.is_file() and path.stat().st_size == 0):
        try:
            read_saved_game(path)
        except ValueError:
            raise ValueError(f"{path} is no saved game, so it is not replaced") from None
    write_atomically(path, game_text(game))


def read_saved_game(path: Path) -> SavedGame:
    """Read a file of any release. Its picks are checked only when they are played."""
    fields = read_json(path, MAX_BYTES, FORMAT_VERSION)
    has_rules = isinstance(fields.get("rules"), dict)
    has_deal = fields.get("seed") is not None or fields.get("hands") is not None
    has_picks = isinstance(fields.get("picks"), list)
    if not (has_rules and has_deal and has_picks):
        raise ValueError(f"{path} is not a saved game, which has rules, a seed or hands, and picks")
    try:
        return _from_fields(fields)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def check_names(field: str, names: object, rules: Rules) -> list[str | None]:
    """One name or None for each seat. Characters that cannot be printed become spaces."""
    if names is None:
        return [None] * rules.players
    if not (
        isinstance(names, list | tuple)
        and len(names) == rules.players
        and all(isinstance(name, str | None) for name in names)
    ):
        raise ValueError(f"{field} must list a name or null for each seat")
    return [_printable(name or "") or None for name in names]


def _printable(name: str) -> str:
    """A file from someone else must not send control codes to the terminal."""
    spaces = {ord(letter): " " for letter in name if not letter.isprintable()}
    return name.translate(spaces).strip()


def _from_fields(fields: dict[str, Any]) -> SavedGame:
    rules = Rules.from_options(fields["rules"])
    agents = check_names("agents", fields.get("agents"), rules)
    if "seat" not in fields:
        fields = _seat_and_names_from(agents) | fields
    seed = fields.get("seed")
    return SavedGame(
        rules=rules,
        seed=0 if seed is None else seed,
        hands=fields.get("hands"),
        picks=fields["picks"],
        agents=agents,
        names=check_names("names", fields.get("names"), rules),
        seat=whole_number("seat", fields["seat"], 0, rules.players - 1),
    )


def _seat_and_names_from(agents: list[str | None]) -> dict[str, Any]:
    """Release 0.3 stored neither. It named only opponents, so a lone unnamed seat is the owner."""
    names = [agent or f"Seat {seat}" for seat, agent in enumerate(agents)]
    if agents.count(None) == 1:
        return {"seat": agents.index(None), "names": names}
    return {"seat": 0, "names": names}
