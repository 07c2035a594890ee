"""A review as one self-contained page, for a notebook or a file."""

import base64
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from drunkard_env.drawing.picture import draw_picture
from drunkard_training.evaluation.ranking import points
from drunkard_training.reviewing.picks import Pick, cards_to_meet, named

MOST_SHOWN = 50
_TEMPLATE = Path(__file__).with_name("review.html.jinja")
_MARK = b'<meta name="generator" content="drunkard review">'


def page(subject: str, summary: str, shown: Sequence[tuple[str, Pick]], **parts: Any) -> str:
    """Each pick that is `shown` comes after the words that say which game it is from."""
    template = jinja2.Template(_TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    tiles = [_tile(place, pick) for place, pick in shown[:MOST_SHOWN]]
    more = len(shown) - len(tiles)
    return str(template.render(subject=subject, summary=summary, tiles=tiles, more=more, **parts))


def chart_of(picks: Sequence[Pick], mistakes: Sequence[Pick]) -> dict[str, Any]:
    """Its places are in percent, from its top left corner."""
    highest = max((pick.chance or 0 for pick in picks), default=0)
    top = min(math.floor(10 * highest) + 1, 10) / 10
    places = {
        id(pick): (100 * (number + 0.5) / len(picks), 100 * (1 - (pick.chance or 0) / top))
        for number, pick in enumerate(picks)
    }
    marks = [(*places[id(pick)], 100 * (pick.cost or 0) / top) for pick in mistakes[:MOST_SHOWN]]
    return {"top": top, "line": list(places.values()), "marks": marks}


def is_review_page(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK in file.read(256)


def _tile(place: str, pick: Pick) -> dict[str, Any]:
    scene, picture = pick.snapshot.scene(), io.BytesIO()
    draw_picture(scene).save(picture, "PNG")
    pairs = zip(pick.ranks, pick.reference, strict=True)
    return {
        "place": f"{place}Trick {pick.trick}",
        "cost": "" if pick.cost is None else points(pick.cost),
        "pairs": [named(pair, scene.rules).split() for pair in pairs],
        "meets": cards_to_meet(pick.snapshot.game()),
        "picture": base64.b64encode(picture.getvalue()).decode(),
    }
