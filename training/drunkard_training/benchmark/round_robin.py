"""A round robin: every two agents play the same deals, each deal once from either seat."""

import itertools
from collections.abc import Callable, Mapping, Sequence

from drunkard_env import Rules
from drunkard_training.benchmark.cells import play_cell_if_able, result_in
from drunkard_training.benchmark.entries import Entry, as_failure, effort_of, job_for
from drunkard_training.evaluation.standings import Place, standings
from drunkard_training.jobs import Finished, Job
from drunkard_training.limits import Limits

_EFFORT_OF_A_RIVAL = 4
"""A game between two agents takes about so many times as long as one against random play."""


class RoundRobin:
    """The jobs of a round robin, and its standings once they are done.

    Args:
        entries: Who plays.
        rules: The game, for two players.
        games_of: Gives the games of two entries. They are rounded to an even number.
        seed: Fixes the deals, and the generators that agents' code draws from.
        limits: For each agent in each pair.
        keeps_games: Whether each pair's cell holds its first game, and an error its game.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        rules: Rules,
        games_of: Callable[[Entry, Entry], float],
        seed: int,
        limits: Limits,
        keeps_games: bool = False,
    ) -> None:
        self.pairs: dict[Job, tuple[Entry, Entry]] = {}
        for pair in itertools.combinations(entries, 2):
            games = 2 * max(round(games_of(*pair) / 2), 1)
            arguments = {
                "rules": rules,
                "games": games,
                "seed": seed,
                "deal_seed": seed,
                "keeps_first_game": keeps_games,
                "keeps_crash": keeps_games,
            }
            name = " against ".join(entry.name for entry in pair)
            effort = _EFFORT_OF_A_RIVAL * effort_of(games, rules, pair)
            job = job_for(name, play_cell_if_able, pair, arguments, limits, effort)
            self.pairs[job] = pair

    def stopped(self, finished: Mapping[Job, Finished]) -> dict[str, Finished]:
        """By name, those who kept a pair from being played, each with the first such pair."""
        stopped: dict[str, Finished] = {}
        for job, pair in self.pairs.items():
            for entry in _at_fault(pair, finished[job]):
                stopped.setdefault(entry.name, finished[job])
        return stopped

    def standings(self, finished: Mapping[Job, Finished]) -> list[Place]:
        """One who has stopped is left out with all their games, so the rest meet the same field."""
        stopped = self.stopped(finished)
        shares = {}
        for job, (first, second) in self.pairs.items():
            if first.name not in stopped and second.name not in stopped:
                outcomes = result_in(finished[job].value, first.name).outcomes
                shares[first.name, second.name] = outcomes.loser_share.reshape(-1, 2).mean(axis=1)
        return standings(shares)


def _at_fault(pair: Sequence[Entry], finished: Finished) -> Sequence[Entry]:
    """Nobody, if the pair was played. If the fault cannot be laid on one of the two, both count."""
    job, cell, error = finished
    if error:
        blamed = as_failure(job.name, error).name
    elif "refused_by" in cell:
        blamed = cell["refused_by"]
    else:
        return []
    return [entry for entry in pair if entry.name == blamed] or pair
