"""Drawing a table as text or as a picture. It only reads the game."""

from typing import Any

from drunkard_env.checks import one_of
from drunkard_env.core import State
from drunkard_env.drawing.scene import scene_of
from drunkard_env.drawing.text import draw_text, print_text
from drunkard_env.rules import Rules

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 2


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(mode: str | None, rules: Rules, state: State, viewer: int | None) -> Any:
    """Draw what the viewer sees. With no viewer, draw what everyone sees."""
    if mode is None:
        return None
    scene = scene_of(rules, state, viewer)
    if mode == "rgb_array":
        # Pillow is imported only by those who draw pictures.
        from drunkard_env.drawing.picture import draw_frame

        return draw_frame(scene)
    if mode == "human":
        print_text(draw_text(scene))
        return None
    return draw_text(scene)
