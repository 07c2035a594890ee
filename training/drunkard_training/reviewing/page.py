"""A review as one self-contained page, for a notebook or a file."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from drunkard_env import Decision
from drunkard_env.cards import rank_name
from drunkard_env.drawing.picture import draw_picture
from drunkard_training.reviewing.picks import DECISION_NAMES, Pick, cards_to_meet, points

MOST_MISTAKES = 50
_TEMPLATE = Path(__file__).with_name("review.html.jinja")


def game_page(
    title: str, summary: str, notes: Sequence[str], picks: Sequence[Pick], mistakes: Sequence[Pick]
) -> str:
    """The chart's places are in percent, from its top left corner."""
    highest = max((pick.chance for pick in picks), default=0)
    top = min(math.floor(10 * highest) + 1, 10) / 10
    places = {
        id(pick): (100 * (number + 0.5) / len(picks), 100 * (1 - pick.chance / top))
        for number, pick in enumerate(picks)
    }
    shown = mistakes[:MOST_MISTAKES]
    chart = {
        "top": top,
        "line": list(places.values()),
        "marks": [(*places[id(pick)], 100 * pick.cost / top) for pick in shown],
    }
    listed = [("", pick) for pick in shown]
    return _page(title, summary, notes, listed, chart=chart, more=len(mistakes) - len(shown))


def policy_page(
    title: str,
    summary: str,
    notes: Sequence[str],
    by_decision: Mapping[Decision, float],
    mistakes: Sequence[tuple[str, Pick]],
) -> str:
    longest = max(*by_decision.values(), 0.01)
    bars = [
        (DECISION_NAMES[decision], points(cost), 100 * max(cost, 0) / longest)
        for decision, cost in by_decision.items()
    ]
    return _page(title, summary, notes, mistakes, bars=bars)


def _page(
    title: str,
    summary: str,
    notes: Sequence[str],
    mistakes: Sequence[tuple[str, Pick]],
    **more: Any,
) -> str:
    template = jinja2.Template(_TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    shown = [_mistake(place, pick) for place, pick in mistakes]
    return str(template.render(title=title, summary=summary, notes=notes, mistakes=shown, **more))


def _mistake(place: str, pick: Pick) -> dict[str, str]:
    scene, picture = pick._position.scene(), io.BytesIO()
    draw_picture(scene).save(picture, "PNG")
    return {
        "place": f"{place}Trick {pick.trick}",
        "cost": points(pick.cost),
        "picked": rank_name(pick.rank, scene.rules),
        "better": "" if pick.better is None else rank_name(pick.better, scene.rules),
        "meets": cards_to_meet(pick._position.game()),
        "picture": base64.b64encode(picture.getvalue()).decode(),
    }
