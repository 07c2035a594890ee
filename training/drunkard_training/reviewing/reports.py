"""What a review has found: in figures, in words, and as one self-contained page."""

import base64
import dataclasses
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from drunkard_env import Decision, Rules
from drunkard_env.drawing.picture import draw_picture
from drunkard_env.drawing.text import draw_text
from drunkard_training.evaluation.ranking import points
from drunkard_training.evaluation.result import Result, rules_line
from drunkard_training.reviewing.picks import Pick, cards_to_meet, named

_MOST_LINES, _MOST_TILES = 10, 50
_TEMPLATE = Path(__file__).with_name("review.html.jinja")
_KINDS = {"tie": "ties", "trick": "orders of won cards", "deck": "orders of the deck"}


@dataclasses.dataclass(frozen=True, repr=False)
class GameReview:
    """One seat's picks in one game."""

    rules: Rules
    seat: int
    ending: str
    picks: list[Pick]
    reference: str
    why_unpriced: str

    @property
    def cost(self) -> float | None:
        return None if self.why_unpriced else math.fsum(pick.cost or 0 for pick in self.picks)

    @property
    def mistakes(self) -> list[Pick]:
        """The costliest first."""
        mistakes = [pick for pick in self.picks if pick.better]
        return sorted(mistakes, key=lambda pick: -(pick.cost or 0))

    @property
    def shown(self) -> list[Pick]:
        """The mistakes. Without prices, the picks that differ from the reference's."""
        return [pick for pick in self.picks if pick.differs] if self.why_unpriced else self.mistakes

    def __repr__(self) -> str:
        lines = [self._summary(), *map(str, self.shown[:_MOST_LINES])]
        if len(self.shown) > _MOST_LINES:
            lines.append(f"And {len(self.shown) - _MOST_LINES} more.")
        return "\n  ".join(lines)

    def to_html(self) -> str:
        """A self-contained page."""
        chart = None if self.why_unpriced else _chart_of(self.picks, self.mistakes)
        shown = [("", pick) for pick in self.shown]
        return _page(f"seat {self.seat}", self._summary(), shown, review=self, chart=chart)

    _repr_html_ = to_html

    def _summary(self) -> str:
        start = f"{rules_line(self.rules)}{self.ending}. Picks of seat {self.seat}: "
        start += f"{len(self.picks):,}."
        if self.cost is None:
            return f"{start} Unlike {self.reference}'s: {len(self.shown):,}.\n{self.why_unpriced}"
        return (
            f"{start} Clear mistakes: {len(self.mistakes):,}. Beside {self.reference}'s, its picks "
            f"cost {points(self.cost)} points of its chance of losing."
        )


@dataclasses.dataclass(frozen=True, repr=False)
class PolicyReview:
    """How much more a policy loses than the reference, and where."""

    cost: float
    """Its loser rate less the reference's, measured on the same deals."""
    interval: tuple[float, float]
    """95%."""
    differs: dict[Decision, float]
    """The share of its picks that are not the reference's."""
    summed_prices: dict[Decision, float]
    """In the mean game. It is empty where there are no prices."""
    shown: list[tuple[int, Pick]]
    """`costliest`. Without prices, the first picks that differ."""
    result: Result
    reference: str
    why_unpriced: str

    @property
    def by_decision(self) -> dict[Decision, float]:
        """`cost`, shared out: each kind takes its prices, and the rest in proportion to their size.

        Prices of one sign are simply scaled. Those that cancel out would blow up if they were.
        """
        prices = self.summed_prices
        rest, size = self.cost - sum(prices.values()), sum(map(abs, prices.values()))
        return {
            kind: price + rest * (abs(price) / size if size else 1 / len(prices))
            for kind, price in prices.items()
        }

    @property
    def costliest(self) -> list[tuple[int, Pick]]:
        """Its worst mistakes, each after the number of its game in `result`."""
        return [] if self.why_unpriced else self.shown

    def __repr__(self) -> str:
        lines = [self._summary(), *(f"  {words}" for words, _ in self._bars())]
        for place, pick in self._placed():
            lines += ["", f"{place}{pick} {cards_to_meet(pick.game())}".rstrip()]
            lines.append(draw_text(pick.scene()))
        return "\n".join(lines)

    def to_html(self) -> str:
        """A self-contained page."""
        name, shown = self.result.agent, self._placed()
        return _page(name, self._summary(), shown, review=self, bars=self._bars())

    _repr_html_ = to_html

    def _summary(self) -> str:
        result, (low, high) = self.result, map(points, self.interval)
        return (
            f"{rules_line(result.rules)}Against {result.opponent}, the picks of {result.agent} "
            f"cost {points(self.cost)} points of loser rate beside {self.reference}'s (95% "
            f"interval {low} to {high}, over {result.games:,} games).\n{self.why_unpriced}"
        ).rstrip()

    def _bars(self) -> list[tuple[str, float]]:
        if self.why_unpriced:
            return [(f"{x:.0%} of {_KINDS[kind]} differ", x) for kind, x in self.differs.items()]
        costs = self.by_decision.items()
        return [(f"{points(cost)} points in {_KINDS[kind]}", cost) for kind, cost in costs]

    def _placed(self) -> list[tuple[str, Pick]]:
        players = self.result.rules.players
        return [(f"Game {game}, seat {game % players}. ", pick) for game, pick in self.shown]


def _page(subject: str, summary: str, shown: Sequence[tuple[str, Pick]], **parts: Any) -> str:
    """Each pick that is `shown` comes after the words that say which game it is from."""
    template = jinja2.Template(_TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    tiles = [_tile(place, pick) for place, pick in shown[:_MOST_TILES]]
    more = len(shown) - len(tiles)
    return str(template.render(subject=subject, summary=summary, tiles=tiles, more=more, **parts))


def _chart_of(picks: Sequence[Pick], mistakes: Sequence[Pick]) -> dict[str, Any]:
    """Its places are in percent, from its top left corner."""
    highest = max((pick.chance or 0 for pick in picks), default=0)
    top = min(math.floor(10 * highest) + 1, 10) / 10
    places = {
        id(pick): (100 * (number + 0.5) / len(picks), 100 * (1 - (pick.chance or 0) / top))
        for number, pick in enumerate(picks)
    }
    marks = [(*places[id(pick)], 100 * (pick.cost or 0) / top) for pick in mistakes[:_MOST_TILES]]
    return {"top": top, "line": list(places.values()), "marks": marks}


def _tile(place: str, pick: Pick) -> dict[str, Any]:
    scene, picture = pick.scene(), io.BytesIO()
    draw_picture(scene).save(picture, "PNG")
    pairs = zip(pick.ranks, pick.reference, strict=True)
    return {
        "place": f"{place}Trick {pick.trick}",
        "cost": "" if pick.cost is None else points(pick.cost),
        "pairs": [named(pair, scene.rules).split() for pair in pairs],
        "meets": cards_to_meet(pick.game()),
        "picture": base64.b64encode(picture.getvalue()).decode(),
    }
