"""Random play, in bulk."""

import dataclasses

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.batch import Batch
from drunkard_env._engine.machine.threads import in_order
from drunkard_env.cards import Hands, check_hands
from drunkard_env.checks import seed_bits, thread_count, whole_number
from drunkard_env.rules import Rules, check_rules

MAX_GAMES = 100_000_000
_GAMES_PER_JOB = 4096


@dataclasses.dataclass(frozen=True, eq=False)
class Simulation:
    """The outcome of each game."""

    tricks: NDArray[np.int32]
    """(games,)"""
    loser_share: NDArray[np.float64]
    """(games, players): each seat's share of the loss. Each row sums to 1."""
    unfinished: NDArray[np.bool_]
    """(games,): stopped at `max_tricks`, with the loss shared by all who were still in."""


def simulate(
    rules: Rules,
    games: int = 1_000_000,
    seed: int | None = 0,
    hands: Hands | None = None,
    threads: int | None = None,
) -> Simulation:
    """Play games in which everyone picks at random.

    The result follows from the seed alone, whatever the number of threads (by default one a core).
    With `hands`, every game starts from them.
    """
    start = Batch(check_rules(rules), 1)
    start.seat([[]] * rules.players)
    start.seed(start.rows, seed_bits(seed))
    games, dealt = whole_number("games", games, 1, MAX_GAMES), check_hands(hands, rules)
    threads = thread_count(threads)
    result = Simulation(
        np.empty(games, np.int32), np.empty((games, rules.players)), np.empty(games, np.bool_)
    )

    def play(first: int, stop: NDArray[np.bool_]) -> None:
        job = slice(first, first + _GAMES_PER_JOB)
        outcomes = result.tricks[job], result.loser_share[job], result.unfinished[job]
        start.simulate(dealt, first, *outcomes, stop)

    for _ in in_order(play, range(0, games, _GAMES_PER_JOB), threads):
        pass
    return result
