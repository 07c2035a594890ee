"""What a review has found: in figures and in words."""

import dataclasses
import math

from drunkard_env import Decision, Game, Rules
from drunkard_env.drawing import words
from drunkard_env.drawing.text import draw_text
from drunkard_env.game import saved_form, state_of
from drunkard_training.evaluation.ranking import points
from drunkard_training.evaluation.result import Result, rules_line
from drunkard_training.reviewing.pages import ShownPick, chart_of, review_page
from drunkard_training.reviewing.picks import Pick, cards_to_meet, scene_at

_MOST_LINES = 10
_KINDS = {"tie": "ties", "trick": "orders of won cards", "deck": "orders of the deck"}


@dataclasses.dataclass(frozen=True, repr=False)
class GameReview:
    """One seat's picks in one game, as `review` returns them. A notebook shows it as a page."""

    game: Game = dataclasses.field(compare=False)
    """The game, as it stood when it was reviewed."""
    seat: int
    """Whose picks these are."""
    picks: list[Pick]
    """All the seat's picks, in the order that they were made."""
    reference: str
    """The name of the agent that they are set beside."""
    why_unpriced: str
    """Why the picks have no costs. It is empty if they have."""

    @property
    def rules(self) -> Rules:
        """Those of the game."""
        return self.game.rules

    @property
    def cost(self) -> float | None:
        """The sum of the picks' costs, or None if they have none."""
        if self.why_unpriced:
            return None
        return math.fsum(pick.cost or 0 for pick in self.picks)

    @property
    def mistakes(self) -> list[Pick]:
        """The picks that were clearly worse than the reference's, the costliest first."""
        mistakes = [pick for pick in self.picks if pick.better]
        return sorted(mistakes, key=lambda pick: -(pick.cost or 0))

    @property
    def shown(self) -> list[Pick]:
        """The mistakes. Without prices, the picks that differ from the reference's."""
        if self.why_unpriced:
            return [pick for pick in self.picks if pick.differs]
        return self.mistakes

    def __repr__(self) -> str:
        lines = [self._summary(), *map(str, self.shown[:_MOST_LINES])]
        if len(self.shown) > _MOST_LINES:
            lines.append(f"And {len(self.shown) - _MOST_LINES} more.")
        return "\n  ".join(lines)

    def to_html(self) -> str:
        """A self-contained page."""
        return review_page(
            subject=self._whose(),
            summary=self._summary(),
            reference=self.reference,
            is_priced=not self.why_unpriced,
            shown=[ShownPick("", pick, self.game, self.seat) for pick in self.shown],
            chart=None if self.why_unpriced else chart_of(self.picks, self.mistakes),
        )

    _repr_html_ = to_html

    def _whose(self) -> str:
        name = self.game.names[self.seat]
        if name in (None, words.seat_names(self.rules)[self.seat]):
            return f"seat {self.seat}"
        return f"{name} in seat {self.seat}"

    def _summary(self) -> str:
        ending = "The game goes on"
        if self.game.over:
            ending = words.ending(words.shown_names(saved_form(self.game)), state_of(self.game))
        start = f"{rules_line(self.rules)}{ending}. Picks of {self._whose()}: {len(self.picks):,}."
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
    """The 95% interval of `cost`."""
    differs: dict[Decision, float]
    """For each kind of decision, the share of its picks that are not the reference's."""
    summed_prices: dict[Decision, float]
    """For each kind of decision, its picks' costs in the mean game. Empty without prices."""
    shown: list[tuple[int, Pick]]
    """`costliest`. Without prices, the first picks that differ."""
    result: Result
    """What `evaluate` gives for the same games."""
    reference: str
    """The name of the agent that the policy is set beside."""
    why_unpriced: str
    """Why single picks have no costs. It is empty if they have."""

    @property
    def by_decision(self) -> dict[Decision, float]:
        """`cost`, shared out: each kind takes its prices, and the rest in proportion to their size.

        Prices of one sign are simply scaled. Those that cancel out would blow up if they were.
        """
        prices = self.summed_prices
        rest = self.cost - sum(prices.values())
        total_size = sum(map(abs, prices.values()))
        costs = {}
        for kind, price in prices.items():
            share = abs(price) / total_size if total_size else 1 / len(prices)
            costs[kind] = price + rest * share
        return costs

    @property
    def costliest(self) -> list[tuple[int, Pick]]:
        """Its worst mistakes, each after the number of its game in `result`."""
        if self.why_unpriced:
            return []
        return self.shown

    def __repr__(self) -> str:
        lines = [self._summary(), *(f"  {label}" for label, _ in self._bars())]
        for number, pick in self.shown:
            lines += ["", f"{self._place(number)}{pick} {cards_to_meet(pick)}"]
            lines.append(draw_text(scene_at(pick)))
        return "\n".join(lines)

    def to_html(self) -> str:
        """A self-contained page."""
        games = {number: self.result.game(number) for number, _ in self.shown}
        return review_page(
            subject=self.result.agent,
            summary=self._summary(),
            reference=self.reference,
            is_priced=not self.why_unpriced,
            shown=[
                ShownPick(self._place(number), pick, games[number], games[number].seat)
                for number, pick in self.shown
            ],
            bars=self._bars(),
        )

    _repr_html_ = to_html

    def _summary(self) -> str:
        result = self.result
        low, high = map(points, self.interval)
        return (
            f"{rules_line(result.rules)}Against {result.opponent}, the picks of {result.agent} "
            f"cost {points(self.cost)} points of loser rate beside {self.reference}'s (95% "
            f"interval {low} to {high}, over {result.games:,} games).\n{self.why_unpriced}"
        ).rstrip()

    def _bars(self) -> list[tuple[str, float]]:
        """For each kind of decision, a label and the figure in it."""
        if self.why_unpriced:
            shares = self.differs.items()
            return [(f"{share:.0%} of {_KINDS[kind]} differ", share) for kind, share in shares]
        costs = self.by_decision.items()
        return [(f"{points(cost)} points in {_KINDS[kind]}", cost) for kind, cost in costs]

    def _place(self, number: int) -> str:
        return f"Game {number}, seat {number % self.result.rules.players}. "
