"""Keeping a game by hand on disk, so that a closed terminal loses nothing."""

from pathlib import Path

from drunkard_env.game import Game, saved_form
from drunkard_env.saved import game_text
from drunkard_training.output_folder import OutputFolder, free_name

SPARE_FILE = Path("unfinished-game.json")


class Autosave:
    """Writes a game again and again.

    Args:
        path: The file that the person asked for. Without one, the game goes to a spare file, which
            is deleted once the game is over.
        resumed_from: The file that the game was loaded from, if any.
    """

    def __init__(self, path: Path | None, resumed_from: Path | None) -> None:
        self._asked_for = path
        self._has_failed = False
        self._folder = OutputFolder((path or SPARE_FILE).parent)
        if path and resumed_from:  # The game so far is part of each save, so it needs no copy.
            self._folder.written[path] = resumed_from.read_bytes()
        self.path: Path | None = None
        """Where the game is now."""

    def save(self, game: Game) -> None:
        """If only the spare file cannot be written, it says so once and the game goes on."""
        if self._has_failed:
            return
        path = self._asked_for or self.path or free_name(SPARE_FILE)
        try:
            self._folder.write(path, game_text(saved_form(game)))
            self.path = path
        except OSError as error:
            if self._asked_for:
                raise
            print(f"This game cannot be saved in this folder: {error.strerror}.")
            self._has_failed = True
        if game.over and self.path and not self._asked_for:
            self.path.unlink()
            self.path = None
