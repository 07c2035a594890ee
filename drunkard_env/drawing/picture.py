"""A scene as a picture, and a run of scenes as a GIF."""

import dataclasses
import io
import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from drunkard_env.cards import card_name
from drunkard_env.drawing import faces
from drunkard_env.drawing.faces import card_back, card_face, font
from drunkard_env.drawing.scene import Scene
from drunkard_env.drawing.words import status
from drunkard_env.rules import Rules

LONGEST_NAME_IN_PICTURE = 11

# Sizes and places, in pixels
_WIDTH = 576
_MARGIN = 16
_HEADER = 40
_ROW = 104
_FOOTER = 136
_NAME_WIDTH = 96
_DECK_AT = 116
_POT_AT = 216
_OPEN_SIZE = (592, 512)
_OPEN_ROW = 120

_FELT = "#1d6b47"
_SHADE = "#154f35"
_CHALK = "white"
_PALE = "#bfe3d0"
_CAPTION_LETTERS = 66
_GIF_COLOURS = 64


def draw_picture(scene: Scene) -> Image.Image:
    """The size depends on the number of players alone, as a video needs."""
    footer_at = _HEADER + _ROW * len(scene.names)
    table = Image.new("RGB", (_WIDTH, footer_at + _FOOTER), _FELT)
    pen = ImageDraw.Draw(table)
    pen.rectangle((0, footer_at, _WIDTH, table.height), _SHADE)
    pen.text((_MARGIN, 20), f"Trick {scene.tricks}", _CHALK, font(16, bold=True), anchor="lm")
    pen.text((_POT_AT, 20), f"Pot: {sum(map(len, scene.laid))}", _PALE, font(14), anchor="lm")
    for seat in range(len(scene.names)):
        _draw_seat(table, scene, seat)
    # Cards on offer leave room for one line of the caption.
    lines = textwrap.wrap(
        scene.caption, _CAPTION_LETTERS, max_lines=1 if scene.offer else 4, placeholder=" …"
    )
    for number, line in enumerate(lines):
        pen.text((_MARGIN, footer_at + 18 + 22 * number), line, _CHALK, font(15), anchor="lm")
    _fan(table, scene.offer, _MARGIN, footer_at + 36, scene.rules)
    return table


def _draw_seat(table: Image.Image, scene: Scene, seat: int) -> None:
    pen = ImageDraw.Draw(table)
    top = _HEADER + _ROW * seat
    name = scene.names[seat]
    deck_size = scene.deck_sizes[seat]
    letter_size = 16
    while letter_size > 8 and font(letter_size, bold=True).getlength(name) > _NAME_WIDTH:
        letter_size -= 1
    pen.text((_MARGIN, top + 34), name, _CHALK, font(letter_size, bold=True), anchor="lm")
    pen.text((_MARGIN, top + 56), status(deck_size, scene.playing[seat]), _PALE, font(14), "lm")
    place = (_DECK_AT, top, _DECK_AT + faces.WIDTH - 1, top + faces.HEIGHT - 1)
    pen.rounded_rectangle(place, 6, outline=_SHADE, width=2)
    for layer in range((deck_size + 5) // 6):
        table.paste(card_back(), (_DECK_AT + 2 * layer, top), card_back())
    _fan(table, scene.laid[seat], _POT_AT, top, scene.rules)


def draw_open_cards(rows: Mapping[str, Sequence[int] | None], rules: Rules) -> NDArray[np.uint8]:
    """For the tabular game: up to four labelled rows of up to eight ranks, always of one size."""
    table = Image.new("RGB", _OPEN_SIZE, _FELT)
    for row, (label, ranks) in enumerate(rows.items()):
        top = _MARGIN + row * _OPEN_ROW
        ImageDraw.Draw(table).text((_MARGIN, top), label, _CHALK, font(16, bold=True))
        _fan(table, [4 * rank for rank in ranks or ()], _MARGIN, top + 24, rules)
    return np.array(table)


def gif_bytes(scenes: Sequence[Scene], milliseconds: Sequence[int]) -> bytes:
    """One palette for all frames lets the file keep only what changes between them."""
    palette = _palette_for(scenes[-1])
    first, *rest = (
        draw_picture(scene).quantize(palette=palette, dither=Image.Dither.NONE) for scene in scenes
    )
    content = io.BytesIO()
    first.save(
        content, "GIF", save_all=True, append_images=rest, duration=list(milliseconds), loop=0
    )
    return content.getvalue()


def _palette_for(scene: Scene) -> Image.Image:
    """The colours of this table with cards of every kind on it."""
    backs = [[None]] * len(scene.names)
    fronts = range(4 * scene.rules.ranks - 1, 0, -5)
    colourful = dataclasses.replace(scene, laid=backs, offer=fronts)
    return draw_picture(colourful).quantize(_GIF_COLOURS, Image.Quantize.FASTOCTREE)


def _fan(
    table: Image.Image, cards: Sequence[int | None], left: int, top: int, rules: Rules
) -> None:
    """Cards side by side, overlapping when there are too many."""
    room = table.width - _MARGIN - faces.WIDTH - left
    step = min(faces.WIDTH + 6, room / max(len(cards) - 1, 1))
    for place, card in enumerate(cards):
        face = card_back() if card is None else card_face(card_name(card, rules))
        table.paste(face, (left + round(place * step), top), face)
