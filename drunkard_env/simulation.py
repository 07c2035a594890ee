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
    """How each game of `simulate` ended. Every array has one row a game."""

    tricks: NDArray[np.int32]
    """(games,): the number of tricks. A trick counts once, with all its ties."""
    loser_share: NDArray[np.float64]
    """(games, players): each seat's share of the loss. Each row sums to 1."""
    unfinished: NDArray[np.bool_]
    """(games,): whether it was stopped at `max_tricks`. All who were still in share that loss."""


def simulate(
    rules: Rules,
    games: int = 1_000_000,
    seed: int | None = 0,
    hands: Hands | None = None,
    threads: int | None = None,
) -> Simulation:
    """Play many games in which everyone picks at random.

    Args:
        rules: The rules of all the games.
        games: The number of games, from 1 to 100 million.
        seed: The same seed gives the same games. With None, they are new each time.
        hands: Each seat's cards, top card first, as for `Game`. Every game then starts from
            these. By default, each game gets a shuffled deck.
        threads: How many threads play at once. The default is one for each core. It has no effect
            on the result.

    Returns:
        The length of each game, and who lost it.

    Raises:
        ValueError: If a number is out of range, or the hands do not fit the rules.
    """
    start = Batch(check_rules(rules), 1)
    start.set_views([[]] * rules.players)  # A seat that reads no view plays at random.
    start.seed(start.rows, seed_bits(seed))
    games = whole_number("games", games, 1, MAX_GAMES)
    dealt = check_hands(hands, rules)
    threads = thread_count(threads)

    tricks = np.empty(games, np.int32)
    loser_share = np.empty((games, rules.players))
    unfinished = np.empty(games, np.bool_)

    def play_job(first_game: int, stop: NDArray[np.bool_]) -> None:
        job = slice(first_game, first_game + _GAMES_PER_JOB)
        start.simulate(dealt, first_game, tricks[job], loser_share[job], unfinished[job], stop)

    for _ in in_order(play_job, range(0, games, _GAMES_PER_JOB), threads):
        pass  # Each job writes its own rows of the arrays.
    return Simulation(tricks, loser_share, unfinished)
