"""Pictures of single cards."""

import functools
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

WIDTH = 64
HEIGHT = 90
_ZOOM = 4
"""Cards are drawn larger and scaled down, which smooths their edges."""
_INK = {"♠": "#16161a", "♥": "#c01c28", "♦": "#c01c28", "♣": "#16161a"}
_BLUE = "#27489b"
_GOLD = "#fbefc8"
_COURT = {"J": "♞", "Q": "♛", "K": "♚"}

# Where the pips lie, with x from -1 to 1 across the card and y from -1 to 1 down it.
_CORNERS = [(x, y) for x in (-1, 1) for y in (-1, 1)]
_SIX = [*_CORNERS, (-1, 0), (1, 0)]
_EIGHT_AT_SIDES = [*_CORNERS, *((x, y / 3) for x, y in _CORNERS)]
_PIPS: dict[str, list[tuple[float, float]]] = {
    "2": [(0, -1), (0, 1)],
    "3": [(0, -1), (0, 0), (0, 1)],
    "4": [*_CORNERS],
    "5": [*_CORNERS, (0, 0)],
    "6": [*_SIX],
    "7": [*_SIX, (0, -0.5)],
    "8": [*_SIX, (0, -0.5), (0, 0.5)],
    "9": [*_EIGHT_AT_SIDES, (0, 0)],
    "10": [*_EIGHT_AT_SIDES, (0, -2 / 3), (0, 2 / 3)],
}


@functools.cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """Matplotlib ships a font that has the suits, so every machine draws the same picture."""
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", name), size)


@functools.cache
def card_face(name: str) -> Image.Image:
    """The front of the card with a name such as `10♥`."""
    rank = name[:-1]
    suit = name[-1]
    card = _blank()
    pen = ImageDraw.Draw(card)
    if rank in _COURT:
        frame = [_ZOOM * edge for edge in (17, 13, WIDTH - 17, HEIGHT - 13)]
        pen.rectangle(frame, fill=_GOLD, outline=_INK[suit], width=_ZOOM)
    elif rank == "A":
        _write(pen, WIDTH / 2, HEIGHT / 2, suit, 42, _INK[suit])
    upper_half = _upper_half(rank, suit)
    card.alpha_composite(upper_half.rotate(180))
    card.alpha_composite(upper_half)
    for x, y in _PIPS.get(rank, ()):
        card.alpha_composite(_pip(suit, x, y))
    return card.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def _upper_half(rank: str, suit: str) -> Image.Image:
    """What a card shows twice, the second time upside down: its corner, and any figure."""
    layer = _empty_layer()
    pen = ImageDraw.Draw(layer)
    rank_size = 10 if rank == "10" else 12
    _write(pen, 9, 10, rank, rank_size, _INK[suit], bold=True)
    _write(pen, 9, 21, suit, 11, _INK[suit])
    if rank in _COURT:
        _write(pen, WIDTH / 2, 29, _COURT[rank], 31, _INK[suit])
    return layer


def _pip(suit: str, x: float, y: float) -> Image.Image:
    if y > 0:  # The pips of the lower half stand on their heads.
        return _pip(suit, -x, -y).rotate(180)
    layer = _empty_layer()
    _write(ImageDraw.Draw(layer), WIDTH / 2 + 10 * x, HEIGHT / 2 + 26 * y, suit, 17, _INK[suit])
    return layer


@functools.cache
def card_back() -> Image.Image:
    """A card that lies face down."""
    card = _blank()
    pen = ImageDraw.Draw(card)
    panel = [_ZOOM * edge for edge in (5, 5, WIDTH - 5, HEIGHT - 5)]
    pen.rounded_rectangle(panel, 3 * _ZOOM, fill=_BLUE)
    for x in range(14, WIDTH - 8, 12):
        for y in range(15, HEIGHT - 8, 12):
            _write(pen, x, y, "◆", 11, "#6f8ad0")
    return card.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def _empty_layer() -> Image.Image:
    return Image.new("RGBA", (WIDTH * _ZOOM, HEIGHT * _ZOOM))


def _blank() -> Image.Image:
    card = _empty_layer()
    outline = (0, 0, card.width - 1, card.height - 1)
    ImageDraw.Draw(card).rounded_rectangle(outline, 6 * _ZOOM, "white", "#777777", _ZOOM)
    return card


def _write(
    pen: ImageDraw.ImageDraw, x: float, y: float, text: str, size: int, ink: str, bold: bool = False
) -> None:
    pen.text((x * _ZOOM, y * _ZOOM), text, ink, font(size * _ZOOM, bold), anchor="mm")
