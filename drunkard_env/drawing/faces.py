"""Pictures of single cards."""

import functools
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 64, 90
_ZOOM = 4
"""Cards are drawn larger and scaled down, which smooths their edges."""
_RED, _BLACK, _BLUE, _GOLD = "#c01c28", "#16161a", "#27489b", "#fbefc8"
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
    rank, pip = name[:-1], name[-1]
    colour = _RED if pip in "♥♦" else _BLACK
    card, half = _blank(), Image.new("RGBA", (WIDTH * _ZOOM, HEIGHT * _ZOOM))
    whole, mirrored = ImageDraw.Draw(card), ImageDraw.Draw(half)
    _write(mirrored, 9, 10, rank, 12 if rank != "10" else 10, colour, bold=True)
    _write(mirrored, 9, 21, pip, 11, colour)
    if rank in _COURT:
        frame = [_ZOOM * edge for edge in (17, 13, WIDTH - 17, HEIGHT - 13)]
        whole.rectangle(frame, fill=_GOLD, outline=colour, width=_ZOOM)
        _write(mirrored, WIDTH / 2, 29, _COURT[rank], 31, colour)
    elif rank == "A":
        _write(whole, WIDTH / 2, HEIGHT / 2, pip, 42, colour)
    card.alpha_composite(half.rotate(180))
    card.alpha_composite(half)
    for x, y in _PIPS.get(rank, ()):
        # The pips of the lower half stand on their heads.
        layer = Image.new("RGBA", card.size)
        flip = -1 if y > 0 else 1
        across, down = WIDTH / 2 + 10 * x * flip, HEIGHT / 2 + 26 * y * flip
        _write(ImageDraw.Draw(layer), across, down, pip, 17, colour)
        card.alpha_composite(layer.rotate(180) if y > 0 else layer)
    return card.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


@functools.cache
def card_back() -> Image.Image:
    card = _blank()
    pen = ImageDraw.Draw(card)
    panel = [_ZOOM * edge for edge in (5, 5, WIDTH - 5, HEIGHT - 5)]
    pen.rounded_rectangle(panel, 3 * _ZOOM, fill=_BLUE)
    for x in range(14, WIDTH - 8, 12):
        for y in range(15, HEIGHT - 8, 12):
            _write(pen, x, y, "◆", 11, "#6f8ad0")
    return card.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def _blank() -> Image.Image:
    card = Image.new("RGBA", (WIDTH * _ZOOM, HEIGHT * _ZOOM))
    outline = (0, 0, card.width - 1, card.height - 1)
    ImageDraw.Draw(card).rounded_rectangle(outline, 6 * _ZOOM, "white", "#777777", _ZOOM)
    return card


def _write(
    pen: ImageDraw.ImageDraw, x: float, y: float, text: str, size: int, ink: str, bold: bool = False
) -> None:
    pen.text((x * _ZOOM, y * _ZOOM), text, ink, font(size * _ZOOM, bold), anchor="mm")
