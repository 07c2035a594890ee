"""`review`, of one game or of a policy."""

import collections
import heapq
import os
from collections.abc import Iterable
from typing import NamedTuple, overload

from drunkard_agents.registry import AGENTS
from drunkard_env import AgentLike, Decision, Game, Opponents, Rules
from drunkard_env.checks import one_of, whole_number
from drunkard_env.game import saved_form
from drunkard_env.policies import AgentView, Player
from drunkard_env.policies.names import BUNDLED
from drunkard_env.policies.opponents import resolve_opponents, view_of_env
from drunkard_env.policies.player import AGENT_VIEWS
from drunkard_env.policies.resolving import resolve
from drunkard_env.policies.wrappers import Wrappers
from drunkard_env.rules import has_tie_choice
from drunkard_training.evaluation.copies import copy_of
from drunkard_training.evaluation.measuring import (
    GAMES_KEPT,
    RulesLike,
    measure,
    rules_for,
    usual_games,
)
from drunkard_training.evaluation.result import Result
from drunkard_training.evaluation.statistics import paired
from drunkard_training.progress import Progress, progress_bar
from drunkard_training.reviewing.picks import Pick, picks_made
from drunkard_training.reviewing.prices import Pricer
from drunkard_training.reviewing.reports import GameReview, PolicyReview

USUAL_GAMES = 300
FEWEST_GAMES = 20
_PLAYED_PER_PRICED = 30
"""Playing a game takes far less time than pricing it."""
_PLAYED_PER_PRICED_IF_TABULAR = 300
"""A tabular game is short."""
_MOST_TRICKS = 2000
"""A longer game goes round in circles, and its few picks would be counted again and again."""
_SHOWN = 5


class _Effort(NamedTuple):
    """How much work goes into the prices of a policy's picks."""

    worlds: int
    """For each pick. A few will do, since the number of picks averages the noise away."""
    priced_again: int
    """So many of the costliest picks then get a full price."""


_EFFORT = _Effort(worlds=16, priced_again=60)
_EFFORT_AGAINST_AGENTS = _Effort(worlds=4, priced_again=20)
"""An agent takes far longer to roll out than random play."""


@overload
def review(
    subject: Game,
    *,
    opponent: Opponents = None,
    seat: int | None = None,
    view: AgentView | None = None,
) -> GameReview: ...
@overload
def review(
    subject: AgentLike,
    rules: RulesLike = None,
    games: int | None = None,
    seed: int | None = None,
    opponent: Opponents = None,
    *,
    seat: int | None = None,
    view: AgentView | None = None,
    wrappers: Wrappers = (),
    chdir: bool = True,
    progress: Progress | None = None,
) -> PolicyReview: ...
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
    progress: Progress | None = None,
) -> GameReview | PolicyReview:
    """Set each pick beside `tracker`'s, and price the difference from what its seat knew then.

    Args:
        subject: An agent in any form that `evaluate` takes, or a `Game`, or its .json file.
        rules: For an agent, as in `evaluate`.
        games: For an agent, the number of games to price. It is 300 by default.
        seed: For an agent, it fixes those games. It is 0 by default.
        opponent: For an agent, as in `evaluate`. For a game, who played the other seats, if the
            game does not name them.
        seat: For a game, whose picks to review. By default it is the game's own seat.
        view: For an agent, as in `evaluate`. For a game, the seat's view, if it saw all cards.
        wrappers: For an agent, as in `evaluate`.
        chdir: Whether a file of code runs in its own folder.
        progress: Takes the place of the progress bar, as in `evaluate`.

    Returns:
        A `GameReview` for a game, and a `PolicyReview` for an agent.

    Raises:
        ValueError: If an argument does not go with the subject, or the rules have no decisions.
    """
    if isinstance(subject, str | os.PathLike) and os.fspath(subject).lower().endswith(".json"):
        subject = Game.load(subject)
    if isinstance(subject, Game):
        if wrappers or any(each is not None for each in (rules, games, seed)):
            raise ValueError("a game is played already: it takes only a seat, opponent and view")
        return _review_game(subject, seat, opponent, view, chdir, progress)

    if seat is not None:
        raise ValueError("a policy is reviewed in every seat by turns: only a game takes a seat")
    if games is None:
        games = USUAL_GAMES
    games = whole_number("games", games, FEWEST_GAMES, GAMES_KEPT)
    seed = whole_number("seed", 0 if seed is None else seed, 0)
    player = resolve(subject, view, wrappers=wrappers, chdir=chdir, seed=seed)
    rules = rules_for(player, rules)
    if rules.variant == "classic":
        raise ValueError("these rules have no decisions, so there are no picks to review")
    env_view = view_of_env(player, view)
    opponents = resolve_opponents(opponent, rules, env_view, chdir=chdir, seed=seed)
    pricer = Pricer(rules, opponents, player.view)
    played = _games_to_play(games, pricer, [player, *opponents])
    with progress_bar(progress) as report:
        reference = measure(
            pricer.reference, copy_of(opponents), rules, played, seed, progress=report, kept=0
        )
        result = measure(
            player, opponents, rules, played, seed, progress=report, wrappers=wrappers, kept=games
        )
        return _review_policy(result, reference, games, pricer, report)


def _games_to_play(priced: int, pricer: Pricer, players: list[Player | None]) -> int:
    """The cost is measured on more games than are priced, as far as the players are quick."""
    per_priced = _PLAYED_PER_PRICED_IF_TABULAR if pricer.solution else _PLAYED_PER_PRICED
    return max(priced, min(priced * per_priced, usual_games(players)))


def _review_game(
    game: Game,
    seat: int | None,
    opponent: Opponents,
    view: AgentView | None,
    chdir: bool,
    progress: Progress | None,
) -> GameReview:
    if seat is None:
        seat = game.seat
    seat = whole_number("seat", seat, 0, game.rules.players - 1)
    one_of("view", view or "memory", AGENT_VIEWS)
    if opponent is None:
        opponents = _opponents_named(game, seat)
    else:
        opponents = resolve_opponents(opponent, game.rules, view, chdir=chdir)
    pricer = Pricer(game.rules, opponents, view)
    return review_picks(game, seat, picks_made(game, seat), pricer, progress)


def review_picks(
    game: Game, seat: int, made: list[Pick], pricer: Pricer, progress: Progress | None = None
) -> GameReview:
    """Price some of the picks that a seat `made` in a game."""
    picks: list[Pick] = []
    with progress_bar(progress) as report:
        for pick in pricer.priced(pricer.compared(made), seat):
            picks.append(pick)
            report("Pricing", len(picks), len(made))
    as_it_stands = game.copy()  # The caller may play on.
    return GameReview(as_it_stands, seat, picks, pricer.reference.name, pricer.why_unpriced)


def _opponents_named(game: Game, seat: int) -> list[Player | None] | None:
    """Only a bundled agent's name counts, so a file cannot make us run code."""
    agents = saved_form(game).agents
    names = agents[seat + 1 :] + agents[:seat]
    if not all(name in AGENTS for name in names):
        return None
    return resolve_opponents([f"{BUNDLED}{name}" for name in names], game.rules)


def _review_policy(
    result: Result, reference: Result, games: int, pricer: Pricer, report: Progress
) -> PolicyReview:
    """Price the picks in the first `games` of a result, and set it beside the reference's."""
    effort = _EFFORT_AGAINST_AGENTS if pricer.against_agents else _EFFORT
    prices = dict.fromkeys(_decisions_in(result.rules), 0.0)
    made = collections.Counter[Decision]()
    differing = collections.Counter[Decision]()
    costliest: list[tuple[int, Pick]] = []
    numbers = (result.outcomes.tricks[:games] <= _MOST_TRICKS).nonzero()[0].tolist()
    for done, number in enumerate(numbers, start=1):
        game = result.game(number)
        picks = pricer.compared(picks_made(game, game.seat))
        made.update(pick.decision for pick in picks)
        unlike_reference = [pick for pick in picks if pick.differs]
        for pick in pricer.priced(unlike_reference, game.seat, effort.worlds):
            differing[pick.decision] += 1
            prices[pick.decision] += (pick.cost or 0) / len(numbers)
            costliest.append((number, pick))
        costliest = _costliest(costliest, effort.priced_again)
        report("Pricing", done, len(numbers))

    gap = paired(result.outcomes.loser_share, reference.outcomes.loser_share)
    return PolicyReview(
        cost=gap.mean,
        interval=gap.interval(),
        differs={kind: differing[kind] / max(made[kind], 1) for kind in prices},
        summed_prices={} if pricer.why_unpriced else prices,
        shown=_clear_mistakes(costliest, pricer),
        result=result,
        reference=pricer.reference.name,
        why_unpriced=pricer.why_unpriced,
    )


def _decisions_in(rules: Rules) -> list[Decision]:
    decisions: list[Decision] = []
    if has_tie_choice(rules):
        decisions.append("tie")
    if rules.reorder != "off":
        decisions.append(rules.reorder)
    return decisions


def _clear_mistakes(picks: Iterable[tuple[int, Pick]], pricer: Pricer) -> list[tuple[int, Pick]]:
    """A few worlds may make a pick look bad by chance, so price these again in full."""
    mistakes = []
    for number, rough in picks:
        (pick,) = pricer.priced([rough], seat=number % rough.rules.players)
        if pick.better or pricer.why_unpriced:
            mistakes.append((number, pick))
    return _costliest(mistakes, _SHOWN)


def _costliest(picks: Iterable[tuple[int, Pick]], count: int) -> list[tuple[int, Pick]]:
    """Each pick comes after the number of its game. Without prices, these are the first."""
    return heapq.nlargest(count, picks, key=lambda numbered: numbered[1].cost or 0)
