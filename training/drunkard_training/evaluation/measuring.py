"""`evaluate`: from an agent of any form to its result."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from drunkard_env import AgentLike, Opponents, Rules
from drunkard_env.core import Outcomes
from drunkard_env.players import resolve_opponents
from drunkard_env.rules import check_rules
from drunkard_env.seating import AgentView, Player, resolve
from drunkard_env.seating.models import Wrappers
from drunkard_training.evaluation.matches import Match, Replays, play_match
from drunkard_training.evaluation.result import MAX_OUTCOMES, Context, Result, add_up, with_context
from drunkard_training.evaluation.seeds import stream

GAMES_KEPT = 100_000
USUAL_GAMES = {"fast": 100_000, "python": 10_000, "slow": 1000}
"""By the pace of the slowest player."""

RulesLike = Rules | Mapping[str, Any] | None


def evaluate(
    agent: AgentLike,
    rules: RulesLike = None,
    games: int | None = None,
    seed: int = 0,
    opponent: Opponents = None,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
    *,
    view: AgentView | None = None,
    wrappers: Wrappers = (),
    chdir: bool = False,
) -> Result:
    """Play `games` games to their ends, on deals that training never sees, rotating the seats.

    `agent` is a name, a path, a function, a class with `act`, an SB3 model, a table or an `Agent`.
    `rules` are by default those it was trained under, if it knows them, and else `Drunkard-v0`'s.
    `view` is what a function or a class gets, through any `wrappers`. `opponent` is as for the
    environment. With `chdir`, a file of code runs in its own folder. `progress` gets the number of
    games played so far.
    """
    player = resolve(agent, view, wrappers=wrappers, chdir=chdir)
    rules = rules_for(player, rules)
    opponents = resolve_opponents(opponent, rules, view, chdir)
    if games is None:
        counted = [each for each in (player, *opponents) if each]
        if player.given is agent and not (isinstance(opponent, str) or wrappers):
            # With agents that are given as objects, a planner gets the full count.
            counted = [each for each in counted if "python" in (each.pace, player.pace)]
        games = min(usual_games(counted), USUAL_GAMES["python" if wrappers else "fast"])
    return measure(player, opponents, rules, games, seed, threads, progress, wrappers)


def measure(
    player: Player,
    opponents: list[Player | None],
    rules: Rules,
    games: int,
    seed: int,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
    wrappers: Wrappers = (),
    kept: int = GAMES_KEPT,
) -> Result:
    """`evaluate`, once all is settled. The first `kept` games can be had again."""
    match = Match(player, opponents, rules, games, stream(seed, "evaluation"), wrappers, kept=kept)
    replays = Replays(rules, match.seed, [each is None for each in (player, *opponents)])
    jobs: list[Outcomes] = []

    def outcomes() -> Iterator[Outcomes]:
        for played in play_match(match, threads, progress or (lambda _: None)):
            replays.add(played)
            jobs.extend([played.outcomes] if games <= MAX_OUTCOMES else [])
            yield played.outcomes

    result = add_up(outcomes()).result(1 / rules.players)
    assumed = [sentence for each in (player, *opponents) if each for sentence in each.assumed]
    context = Context(
        player.label,
        opponents_name(opponents),
        rules,
        seed,
        player.view,
        (*dict.fromkeys(assumed), *_other_rules(player, rules)),
        Outcomes(*map(np.concatenate, zip(*jobs, strict=True))) if jobs else None,
        replays,
    )
    return with_context(result, context)


def rules_for(player: Player | None, given: RulesLike) -> Rules:
    """Options change the player's own rules, or else `Drunkard-v0`'s."""
    if given is None or isinstance(given, Mapping):
        return Rules.from_options(given or {}, player.rules if player else None)
    return check_rules(given)


def usual_games(players: Iterable[Player | None]) -> int:
    return min((USUAL_GAMES[each.pace] for each in players if each), default=USUAL_GAMES["fast"])


def opponents_name(opponents: Iterable[Player | None]) -> str:
    return " and ".join(dict.fromkeys(each.label if each else "random play" for each in opponents))


def _other_rules(player: Player, rules: Rules) -> list[str]:
    own = player.rules
    if not own or own.plays_like(rules) or player.view == "tabular":
        return []
    theirs = (f"{name}={value}" for name, value in vars(own).items() if value != vars(rules)[name])
    return [f"{player.name} was made for other rules: {', '.join(theirs)}."]
