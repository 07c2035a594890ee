"""A game as a GIF."""

import itertools

from drunkard_env.drawing.picture import LONGEST_NAME_IN_PICTURE, gif_bytes
from drunkard_env.drawing.story import whole_story
from drunkard_env.drawing.words import shown_names
from drunkard_env.layout import Event
from drunkard_env.saved import SavedGame

MAX_FRAMES = 2000
_MILLISECONDS = {Event.TAKE: 500, Event.OUT: 1500}
_USUAL_MILLISECONDS = 900
_LAST_MILLISECONDS = 4000


def gif_of(game: SavedGame, viewer: int) -> tuple[bytes, str]:
    """The game as the viewer saw it, and a note if it was too long to show whole."""
    moments = whole_story(game, shown_names(game, LONGEST_NAME_IN_PICTURE), viewer)
    shown = list(itertools.islice(moments, MAX_FRAMES))
    note = ""
    if next(moments, None):
        note = f" It stops at trick {shown[-1].scene.tricks}, after {MAX_FRAMES:,} frames."
    times = [_MILLISECONDS.get(moment.happening.kind, _USUAL_MILLISECONDS) for moment in shown]
    times[-1] = _LAST_MILLISECONDS
    return gif_bytes([moment.scene for moment in shown], times), note
