"""Several agents on the same deals: a ranking, and a paired verdict for every two."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from drunkard_env import Agent, AgentLike, Opponents, Rules, View
from drunkard_env.cards import check_hands
from drunkard_env.checks import one_of, thread_count, whole_number
from drunkard_env.layout import VIEWS
from drunkard_env.players import seat_opponents
from drunkard_env.seating import as_agent, label
from drunkard_env.seating.blame import explain, is_blamed, name_of
from drunkard_training.evaluation.ranking import Comparison, Pair, Standing
from drunkard_training.evaluation.result import (
    MAX_OUTCOMES,
    Result,
    evaluate,
    opponent_name,
    rules_for,
    usual_games,
)
from drunkard_training.evaluation.statistics import Sample, holm, verdict

MAX_AGENTS = 200
MAX_GAMES_IN_ALL = 100_000_000
_GAMES_AT_ONCE = 65_536


def compare(
    *agents: AgentLike,
    rules: Rules | Mapping[str, Any] | None = None,
    games: int | None = None,
    seed: int = 0,
    opponent: Opponents = None,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    view: View | None = None,
    keep_going: bool = False,
) -> Comparison:
    """Evaluate each agent on the same deals, and compare them game by game.

    The arguments are `evaluate`'s, and the first agent's own rules are the default. `view` is for
    those that name none. With `keep_going`, an agent that fails gets a row with its error.
    `progress` gets the agents done, and their number.
    """
    whole_number("the number of agents", len(agents), 1 if keep_going else 2, MAX_AGENTS)
    usual_view, errors = one_of("view", view or "memory", VIEWS), {}

    def attempt(name: str, work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return work(*arguments, **options)
        except Exception as error:
            if not keep_going or not (
                is_blamed(error) or isinstance(error, ValueError | OSError | TypeError)
            ):
                raise
            errors[name] = " ".join(explain(error).split())

    players: dict[str, Agent] = {}
    for name, given in zip(_distinct(map(name_of, agents)), agents, strict=True):
        if player := attempt(name, as_agent, given, usual_view=usual_view):
            players[label(name, player)] = player
    rules = rules_for(next(iter(players.values()), None), rules)
    others = seat_opponents(opponent, rules)
    most = min(MAX_OUTCOMES, MAX_GAMES_IN_ALL // len(agents))
    games = usual_games([*players.values(), *others]) if games is None else games
    # What is wrong for all must not look like each agent's fault.
    whole_number("games", games, 1, most), whole_number("seed", seed, 0)
    thread_count(threads), check_hands(None, rules)
    results: dict[str, Result] = {}
    for done, (name, player) in enumerate(players.items(), start=1):
        if result := attempt(name, evaluate, player, rules, games, seed, opponent, threads):
            results[name] = result
        if progress:
            progress(done, len(players))
    rows = sorted(_corrected(results), key=lambda row: results[row.agent].loser_rate)
    rows += [Standing(name, None, error) for name, error in errors.items()]
    against = opponent_name(opponent, others)
    return Comparison(rules, against, games, seed, rows, _pairs(results, games))


def _distinct(names: Iterable[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        numbered = (f"{name} #{number}" for number in itertools.count(2))
        taken.append(next(each for each in itertools.chain([name], numbered) if each not in taken))
    return taken


def _corrected(results: dict[str, Result]) -> list[Standing]:
    samples = [Sample().plus(result.outcomes.loser_share) for result in results.values()]
    fair = [result.fair_rate for result in results.values()]
    p_values = holm(list(map(Sample.p_value, samples, fair)))
    rows = []
    for (name, result), p_value in zip(results.items(), p_values, strict=True):
        judged = verdict(result.loser_rate, result.fair_rate, p_value)
        played = vars(result)["played"]._replace(agent=name)
        rows.append(Standing(name, dataclasses.replace(result, verdict=judged, played=played)))
    return rows


def _pairs(results: dict[str, Result], games: int) -> list[Pair]:
    """The sums of all differences and of their squares follow from one matrix product."""
    names, shares = list(results), [result.outcomes.loser_share for result in results.values()]
    totals, products = np.zeros(len(names)), np.zeros((len(names), len(names)))
    for first in range(0, games if names else 0, _GAMES_AT_ONCE):
        # In twelfths every share is whole, so these sums are exact.
        twelfths = np.rint([12 * each[first : first + _GAMES_AT_ONCE] for each in shares])
        totals, products = totals + twelfths.sum(axis=1), products + twelfths @ twelfths.T
    places = list(itertools.combinations(range(len(names)), 2))
    samples = [
        Sample(
            games,
            float(totals[a] - totals[b]) / 12,
            float(products[a, a] - 2 * products[a, b] + products[b, b]) / 144,
            lowest=-1,
        )
        for a, b in places
    ]
    p_values = holm([sample.p_value(0) for sample in samples])
    return [
        Pair(names[a], names[b], sample.mean, sample.interval(), verdict(sample.mean, 0, p_value))
        for (a, b), sample, p_value in zip(places, samples, p_values, strict=True)
    ]
