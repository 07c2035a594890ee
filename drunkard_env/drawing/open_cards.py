"""A picture of the tabular game, in which all cards lie face up."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from drunkard_env.cards import rank_name
from drunkard_env.drawing import faces
from drunkard_env.rules import Rules

_WIDTH, _ROWS, _MARGIN, _LABEL, _GAP = 592, 4, 16, 24, 6
_ROW = _LABEL + faces.HEIGHT + _GAP


def draw_open_cards(rows: Mapping[str, Sequence[int] | None], rules: Rules) -> NDArray[np.uint8]:
    """Up to four labelled rows of up to eight ranks. The size never changes, as a video needs."""
    table = Image.new("RGB", (_WIDTH, _ROWS * _ROW + 2 * _MARGIN), "#1d6b47")
    pen = ImageDraw.Draw(table)
    for row, (label, ranks) in enumerate(rows.items()):
        top = _MARGIN + row * _ROW
        pen.text((_MARGIN, top), label, "white", faces.font(16, bold=True))
        for place, rank in enumerate(ranks or ()):
            face = faces.card_face(rank_name(rank, rules), 0)  # A state has no suits.
            table.paste(face, (_MARGIN + place * (faces.WIDTH + _GAP), top + _LABEL), face)
    return np.array(table)
