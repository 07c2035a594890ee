"""Keeping a game by hand on disk, so that a closed terminal loses nothing."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from drunkard_env.game import Game, saved_form
from drunkard_env.saved import GuardedFile, free_name, game_file, game_text

SPARE_FILE = Path("unfinished-game.json")


class Autosave:
    """Without a `path`, the game goes to a spare file, from its first pick until it is over."""

    def __init__(self, path: Path | None, overwrite: bool) -> None:
        self._is_spare = path is None
        self._file: GuardedFile | None = game_file(path or free_name(SPARE_FILE), overwrite)
        self.path: Path | None = None
        """Where the game is now."""

    def save(self, game: Game, has_begun: bool) -> None:
        if not self._file or (self._is_spare and not (has_begun or self.path)):
            return
        try:
            self.path = self._file.write(game_text(saved_form(game)))
        except OSError as error:
            if not self._is_spare:
                raise
            print(f"This game cannot be saved in this folder: {error.strerror}.")
            self._file = None
        if self._is_spare and game.over and self.path:
            self.path.unlink()
            self.path = None


def command_line(words: Sequence[str]) -> str:
    """To paste into a shell. cmd.exe knows only double quotes."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"' for word in words)
