"""What the benchmark holds its agents against: perfect play, and the game with no decisions."""

import numpy as np

from drunkard_agents import solve
from drunkard_env import Rules, simulate
from drunkard_training.benchmark.folder import Row
from drunkard_training.evaluation.matches import dealt_batch
from drunkard_training.evaluation.statistics import Sample

_LENGTH_BIN = 20
_LENGTH_BINS = 50
_DEALS_AT_ONCE = 8192


def solve_cell(rules: Rules) -> Row:
    """The least that anyone can lose against random play in a small game."""
    solution = solve(rules)
    return {"optimal_loser_rate": solution.optimal_loser_rate, "positions": solution.positions}


def game_lengths(rules: Rules, games: int, seed: int) -> Row:
    """How many tricks random games take, with the counts for a histogram."""
    tricks = simulate(rules, games, seed, threads=1).tricks
    counts = np.bincount(
        np.minimum(tricks // _LENGTH_BIN, _LENGTH_BINS), minlength=_LENGTH_BINS + 1
    )
    return {
        "games": games,
        "mean": float(tricks.mean()),
        "median": float(np.median(tricks)),
        "longest": int(tricks.max()),
        "bin": _LENGTH_BIN,
        "counts": counts[:_LENGTH_BINS].tolist(),
    }


def losses_by_aces(rules: Rules, games: int, seed: int) -> Row:
    """A player's loser rate in random games, by the number of aces that they were dealt."""
    samples = [Sample()] * (rules.suits + 1)
    for first in range(0, games, _DEALS_AT_ONCE):
        numbers = np.arange(first, min(first + _DEALS_AT_ONCE, games))
        batch = dealt_batch(rules, [None] * rules.players, seed, numbers)
        aces = (batch.dealt_ranks() == rules.ranks - 1).sum(axis=1)
        batch.run_on(batch.rows)
        shares = batch.outcomes().loser_share
        samples = [sample.plus(shares[aces == count]) for count, sample in enumerate(samples)]
    return {
        "by_aces": [
            {
                "aces": aces,
                "games": sample.count,
                "loser_rate": sample.mean,
                "interval": sample.interval(),
            }
            for aces, sample in enumerate(samples)
            if sample.count
        ]
    }
