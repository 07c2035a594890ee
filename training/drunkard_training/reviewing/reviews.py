"""`review`, of one game or of a policy."""

import dataclasses
import heapq
import math
import os
from collections.abc import Callable, Iterable
from typing import Any, overload

import numpy as np
from scipy import special

from drunkard_env import AgentLike, Decision, Game, Opponents, Rules
from drunkard_env.checks import whole_number
from drunkard_env.drawing.scene import ending, seat_names
from drunkard_env.drawing.text import draw_text
from drunkard_env.rules import has_tie_choice
from drunkard_env.seating import AgentView
from drunkard_env.seating.models import Wrappers
from drunkard_training.evaluation.measuring import GAMES_KEPT, RulesLike, evaluate
from drunkard_training.evaluation.result import Result, rules_line
from drunkard_training.evaluation.statistics import ALPHA
from drunkard_training.reviewing.calibration import ASSUMPTION, caveats
from drunkard_training.reviewing.page import game_page, policy_page
from drunkard_training.reviewing.picks import (
    DECISION_NAMES,
    REFERENCE,
    WORLDS,
    Pick,
    cards_to_meet,
    picks_made,
    points,
    priced,
)

USUAL_GAMES, FEWEST_GAMES = 300, 20
"""Costs are skewed, so fewer games give no honest interval."""
_ROUGH_WORLDS = 16
"""For a policy, whose many picks average the noise away."""
_CANDIDATES, _COSTLIEST = 60, 5
"""So many picks that look the costliest are priced again in full, and so many are kept."""


@dataclasses.dataclass(frozen=True, repr=False)
class GameReview:
    """One seat's picks in one game."""

    rules: Rules
    seat: int
    ending: str
    picks: list[Pick]
    assumed: tuple[str, ...]

    @property
    def cost(self) -> float:
        return math.fsum(pick.cost for pick in self.picks)

    @property
    def mistakes(self) -> list[Pick]:
        """The costliest first."""
        mistakes = [pick for pick in self.picks if pick.better is not None]
        return sorted(mistakes, key=lambda pick: -pick.cost)

    def __repr__(self) -> str:
        shown = "".join(f"\n  {pick}" for pick in self.mistakes[:10])
        more = f"\n  And {len(self.mistakes) - 10} more." * (len(self.mistakes) > 10)
        return self._summary() + shown + more + f"\nNote: {' '.join(self.assumed)}"

    def to_html(self) -> str:
        """A self-contained page."""
        title = f"Review of seat {self.seat}"
        return game_page(title, self._summary(), self.assumed, self.picks, self.mistakes)

    _repr_html_ = to_html

    def _summary(self) -> str:
        picks, mistakes = len(self.picks), len(self.mistakes)
        return (
            f"{rules_line(self.rules)}{self.ending}. Seat {self.seat} made {picks:,} "
            f"pick{'s' * (picks != 1)} and {mistakes:,} clear mistake{'s' * (mistakes != 1)}. "
            f"In all, its picks cost {points(self.cost)} points of its chance of losing."
        )


@dataclasses.dataclass(frozen=True, repr=False)
class PolicyReview:
    """What a policy's picks cost in the mean game."""

    cost: float
    """An estimate of its loser rate less the reference's."""
    interval: tuple[float, float]
    """95%, for the luck of the games alone."""
    by_decision: dict[Decision, float]
    costliest: list[tuple[int, Pick]]
    """Its worst mistakes, each after the number of its game in `result`."""
    result: Result
    assumed: tuple[str, ...]

    def __repr__(self) -> str:
        lines = [self._summary()]
        for decision, cost in self.by_decision.items():
            lines.append(f"  {points(cost):>5} in {DECISION_NAMES[decision]}")
        for place, pick in self._placed():
            lines += ["", f"{place}{pick} {cards_to_meet(pick._position.game())}".rstrip()]
            lines.append(draw_text(pick._position.scene()))
        return "\n".join(lines) + f"\nNote: {' '.join(self.assumed)}"

    def to_html(self) -> str:
        """A self-contained page."""
        title = f"Review of {self.result.agent}"
        return policy_page(title, self._summary(), self.assumed, self.by_decision, self._placed())

    _repr_html_ = to_html

    def _summary(self) -> str:
        context, (low, high) = self.result, map(points, self.interval)
        return (
            f"{rules_line(context.rules)}Over {self.result.games:,} games against "
            f"{context.opponent}, the picks of {context.agent} cost {points(self.cost)} points of "
            f"loser rate beside {REFERENCE}'s (95% interval {low} to {high})."
        )

    def _placed(self) -> list[tuple[str, Pick]]:
        players = self.result.rules.players
        return [(f"Game {game}, seat {game % players}. ", pick) for game, pick in self.costliest]


@overload
def review(subject: Game, *, seat: int = 0) -> GameReview: ...
@overload
def review(subject: AgentLike, *options: Any, **named: Any) -> PolicyReview: ...
def review(
    subject: Game | AgentLike,
    rules: RulesLike = None,
    games: int | None = None,
    seed: int | None = None,
    opponent: Opponents = None,
    *,
    seat: int | None = None,
    view: AgentView | None = None,
    wrappers: Wrappers = (),
    chdir: bool = True,
    progress: Callable[[int], None] | None = None,
) -> GameReview | PolicyReview:
    """Put a price on each pick, from what its seat knew then.

    For a `Game` or its .json file, give the `seat`, 0 by default. For an agent, the other
    arguments are `evaluate`'s, with 300 `games` by default. `progress` gets the number priced.
    """
    if isinstance(subject, str | os.PathLike) and os.fspath(subject).lower().endswith(".json"):
        subject = Game.load(subject)
    if isinstance(subject, Game):
        if wrappers or any(x is not None for x in (rules, games, seed, opponent, view)):
            raise ValueError("a game has been played already, so its review takes only a seat")
        return _review_game(subject, 0 if seat is None else seat)
    if seat is not None:
        raise ValueError("a policy is reviewed in every seat by turns: only a game takes a seat")
    games = whole_number("games", USUAL_GAMES if games is None else games, FEWEST_GAMES, GAMES_KEPT)
    seed = 0 if seed is None else seed
    options: dict[str, Any] = {"view": view, "wrappers": wrappers, "chdir": chdir}
    return _review_result(evaluate(subject, rules, games, seed, opponent, **options), progress)


def _review_game(game: Game, seat: int) -> GameReview:
    rules, seat = game.rules, whole_number("seat", seat, 0, game.rules.players - 1)
    picks = list(priced(picks_made(game, seat), WORLDS))
    end = ending(seat_names(rules), game.losers, game.tricks) if game.over else "The game goes on"
    return GameReview(rules, seat, end, picks, (ASSUMPTION, *(caveats(rules) if picks else ())))


def _review_result(result: Result, progress: Callable[[int], None] | None) -> PolicyReview:
    rules, costs, candidates = result.rules, np.zeros(result.games), list[tuple[int, Pick]]()
    by_decision: dict[Decision, float] = {"tie": 0.0} if has_tie_choice(rules) else {}
    if rules.reorder != "off":
        by_decision[rules.reorder] = 0.0
    if not by_decision:
        raise ValueError("these rules have no decisions, so there are no picks to review")
    result.game(result.games - 1)  # If it was not kept, fail now.
    for number in range(result.games):
        made = picks_made(result.game(number), number % rules.players)
        for pick in priced(made, _ROUGH_WORLDS):
            costs[number] += pick.cost
            by_decision[pick.decision] += pick.cost / result.games
            candidates.append((number, pick))
        candidates = _costliest(candidates, _CANDIDATES)
        if progress:
            progress(number + 1)
    again = priced([(pick._position, pick.rank) for _, pick in candidates], WORLDS)
    numbered = zip((number for number, _ in candidates), again, strict=True)
    mistakes = [(number, pick) for number, pick in numbered if pick.better is not None]
    cost, error = float(costs.mean()), costs.std(ddof=1) / math.sqrt(len(costs))
    margin = float(special.stdtrit(len(costs) - 1, 1 - ALPHA / 2) * error)
    interval, worst = (cost - margin, cost + margin), _costliest(mistakes, _COSTLIEST)
    return PolicyReview(cost, interval, by_decision, worst, result, _assumed(result))


def _costliest(picks: Iterable[tuple[int, Pick]], count: int) -> list[tuple[int, Pick]]:
    return heapq.nlargest(count, picks, key=lambda numbered: numbered[1].cost)


def _assumed(result: Result) -> tuple[str, ...]:
    notes = [ASSUMPTION, *caveats(result.rules)]
    if result.opponent not in ("random play", "random"):
        notes.append("Against these opponents the costs were never checked, and may be far off.")
    if result.view in ("open", "tabular"):
        notes.append("This policy sees hidden cards, and the costs give it no credit for that.")
    return tuple(notes)
