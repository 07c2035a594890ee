"""Telling a saved game again, in words or as a GIF."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from drunkard_env import Event
from drunkard_env.checks import whole_number
from drunkard_env.drawing.picture import gif_bytes
from drunkard_env.drawing.scene import ending, seat_names
from drunkard_env.game import Game
from drunkard_training.play.story import Moment, Story, lines_of

MAX_FRAMES = 2000
_MILLISECONDS = {Event.TAKE: 500, Event.OUT: 1500}
_USUAL_MILLISECONDS, _LAST_MILLISECONDS = 900, 4000


def moments_of(path: Path, seat: int) -> Iterator[Moment]:
    """What one seat saw, and then how the game ended."""
    game = Game.load(path)
    rules, names = game.rules, seat_names(game.rules)
    story = Story(game, names, whole_number("seat", seat, 0, rules.players - 1))
    yield from story.tell()
    words = ending(names, game.losers, game.tricks) if game.over else "The record stops here"
    yield Moment(Event.OPEN, f"{words}.", story.scene(f"{words}."))


def replay_lines(path: Path, seat: int) -> Iterator[str]:
    return lines_of(moments_of(path, seat))


def replay_gif(path: Path, seat: int) -> tuple[bytes, str]:
    """The GIF, and a note if the game was too long to show whole."""
    moments = (moment for moment in moments_of(path, seat) if moment.kind != Event.LOOK)
    shown = list(itertools.islice(moments, MAX_FRAMES))
    note = (
        ""
        if next(moments, None) is None
        else f" It stops at trick {shown[-1].scene.tricks}, after {MAX_FRAMES:,} frames."
    )
    times = [_MILLISECONDS.get(moment.kind, _USUAL_MILLISECONDS) for moment in shown[:-1]]
    return gif_bytes([moment.scene for moment in shown], [*times, _LAST_MILLISECONDS]), note
