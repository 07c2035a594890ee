"""A review as one self-contained page, on which each costly pick opens its game."""

import base64
import dataclasses
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from drunkard_env import Game
from drunkard_env.drawing.frames import MAX_TRICKS
from drunkard_env.drawing.page import game_element, page_script
from drunkard_env.drawing.picture import LONGEST_NAME_IN_PICTURE, draw_picture
from drunkard_env.drawing.words import shown_names
from drunkard_env.game import saved_form
from drunkard_training.evaluation.ranking import points
from drunkard_training.reviewing.picks import Pick, cards_to_meet, named, scene_at

_MOST_TILES = 50
_TEMPLATE = Path(__file__).with_name("review.html.jinja")


class ShownPick(NamedTuple):
    """A pick that gets a tile on the page."""

    place: str
    """The words that say which game it is from."""
    pick: Pick
    game: Game
    seat: int


class Chart(NamedTuple):
    """The chance of losing from pick to pick. Places are in percent, from the top left corner."""

    top: float
    """The chance at its upper edge."""
    line: list[tuple[float, float]]
    marks: list[tuple[float, float, float]]
    """The place of each mistake, and its cost as a height."""


def review_page(
    subject: str,
    summary: str,
    reference: str,
    is_priced: bool,
    shown: Sequence[ShownPick],
    chart: Chart | None = None,
    bars: Sequence[tuple[str, float]] = (),
) -> str:
    """Fill the template. A game's review has a `chart`, and a policy's has `bars`."""
    tiled = shown[:_MOST_TILES]
    games = list(dict.fromkeys((each.game, each.seat) for each in tiled))
    template = jinja2.Template(_TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    page = template.render(
        subject=subject,
        summary=summary,
        reference=reference,
        is_priced=is_priced,
        chart=chart,
        bars=bars,
        tiles=[_tile(each, games.index((each.game, each.seat))) for each in tiled],
        more=len(shown) - len(tiled),
        script=page_script(),
        games=[game_element(saved_form(game), seat) for game, seat in games],
        max_tricks=MAX_TRICKS,
    )
    return str(page)


def chart_of(picks: Sequence[Pick], mistakes: Sequence[Pick]) -> Chart:
    """For picks that have been priced."""
    highest = max((pick.chance or 0 for pick in picks), default=0)
    top = min(math.floor(10 * highest) + 1, 10) / 10
    places = {}
    for index, pick in enumerate(picks):
        across = 100 * (index + 0.5) / len(picks)
        down = 100 * (1 - (pick.chance or 0) / top)
        places[pick.number] = (across, down)
    marked = mistakes[:_MOST_TILES]
    marks = [(*places[pick.number], 100 * (pick.cost or 0) / top) for pick in marked]
    return Chart(top, list(places.values()), marks)


def _tile(shown: ShownPick, game_index: int) -> dict[str, object]:
    pick = shown.pick
    names = shown_names(saved_form(shown.game), LONGEST_NAME_IN_PICTURE)
    picture = io.BytesIO()
    draw_picture(dataclasses.replace(scene_at(pick), names=names)).save(picture, "PNG")
    pairs = zip(pick.ranks, pick.reference, strict=True)
    return {
        "place": shown.place,
        "trick": pick.trick,
        "cost": "" if pick.cost is None else points(pick.cost),
        "pairs": [named(pair, pick.rules).split() for pair in pairs],
        "meets": cards_to_meet(pick, names),
        "picture": base64.b64encode(picture.getvalue()).decode(),
        "game": game_index,
        "pick": pick.number,
    }
