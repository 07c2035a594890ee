"""Playing an agent against opponents, for a number of games that is fixed beforehand."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Rules
from drunkard_env.agent import AgentLike
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, thread_count, whole_number
from drunkard_env.core import Batch, Outcomes
from drunkard_env.core.threads import in_order
from drunkard_env.players import Opponents, Player, play, seat, seat_opponents
from drunkard_env.rules import check_rules
from drunkard_training.evaluation.wrapped import Wrappers, play_wrapped

MAX_GAMES = 10**10
# Jobs are multiples of this, which 2, 3 and 4 divide, so the games of one deal stay together.
_PLANNED_GAMES_PER_JOB = 24
_GAMES_PER_JOB = range(3072, 24_577, 3072)


def play_matches(
    agent: AgentLike,
    rules: Rules,
    games: int,
    seed: int,
    opponent: Opponents = None,
    threads: int | None = None,
    every_seat: bool = False,
    wrappers: Wrappers = (),
) -> Iterator[Outcomes]:
    """Play each game to its end, a job at a time. In game `n` the agent has seat `n % players`.

    A game follows from the seed and its number alone, so two agents get the same deals. Each game
    has a deal of its own, or, with `every_seat`, each deal is played once from every seat.
    """
    players = [Player(agent, check_rules(rules)), *seat_opponents(opponent, rules)]
    agents = [player for player in players if player]
    games, bits = whole_number("games", games, 1, MAX_GAMES), seed_bits(seed)
    threads = thread_count(threads)
    # Large jobs waste less on their last long games, and small ones share out better.
    size = _GAMES_PER_JOB[min(games // (8 * _GAMES_PER_JOB.step), len(_GAMES_PER_JOB) - 1)]
    if any(player.slow for player in agents):
        size = _PLANNED_GAMES_PER_JOB
    check_hands(None, rules)
    if wrappers:
        return play_wrapped(players, wrappers, rules, games, bits)

    threads = threads if all(player.thread_safe for player in agents) else 1
    # No more jobs than these are ever under way, so their games can have numbers of their own.
    at_once = 1 if threads == 1 else 2 * threads + 1

    def play_job(first: int, stop: NDArray[np.bool_]) -> Outcomes:
        numbers = np.arange(first, min(first + size, games))
        batch = dealt_batch(rules, players, bits, numbers, every_seat)
        batch.first_id = first % (at_once * size) * rules.players
        play(batch, batch.rows, players, cancelled=lambda: bool(stop[0]))
        return batch.outcomes()

    return in_order(play_job, range(0, games, size), threads)


def dealt_batch(
    rules: Rules,
    players: list[Player | None],
    seed: int,
    numbers: NDArray[np.int64],
    every_seat: bool = False,
) -> Batch:
    batch = Batch(rules, len(numbers))
    seat(batch, players)
    batch.seed(batch.rows, seed, numbers, numbers % rules.players)
    batch.deal(batch.rows, deals=numbers // rules.players if every_seat else numbers)
    return batch
