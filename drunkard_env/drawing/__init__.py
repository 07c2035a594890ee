"""Drawing a table as text or as a picture. It only reads the game."""

import sys
from typing import Any

import numpy as np

from drunkard_env._engine.batch import State
from drunkard_env.checks import one_of
from drunkard_env.drawing.scene import scene_of
from drunkard_env.drawing.text import draw_text
from drunkard_env.rules import Rules

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 2


def check_render_mode(mode: str | None) -> str | None:
    """Refuse a mode that the envs do not have."""
    if mode is None:
        return None
    return one_of("render_mode", mode, RENDER_MODES)


def render(mode: str | None, rules: Rules, state: State, viewer: int | None) -> Any:
    """Draw what the viewer sees, or with no viewer what everyone sees.

    As in Gymnasium, `ansi` returns text, `rgb_array` returns an array, and `human` prints.
    """
    if mode is None:
        return None
    scene = scene_of(rules, state, viewer)
    if mode == "rgb_array":
        # Pillow is imported only by those who draw pictures.
        from drunkard_env.drawing.picture import draw_picture

        return np.array(draw_picture(scene))
    if mode == "human":
        encoding = sys.stdout.encoding or "utf-8"  # A pipe on Windows has no suits.
        print(draw_text(scene).encode(encoding, "replace").decode(encoding), end="\n\n")
        return None
    return draw_text(scene)
