"""Playing an agent against opponents, for a number of games that is fixed beforehand."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Agent, Rules
from drunkard_env.batch import Batch, new_records
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, thread_count, whole_number
from drunkard_env.engine.rows import deal_rows
from drunkard_env.players import Opponents, Player, seat_opponents
from drunkard_env.rules import check_rules
from drunkard_env.threads import in_order

MAX_GAMES = 10**10
# Jobs are multiples of this, which 2, 3 and 4 divide, so the games of one deal stay together.
_PLANNED_GAMES_PER_JOB = 24
_GAMES_PER_JOB = range(3072, 24_577, 3072)


class Outcomes(NamedTuple):
    """How some games ended for the agent, in the order of their numbers."""

    loser_share: NDArray[np.float64]
    tricks: NDArray[np.int32]
    unfinished: NDArray[np.bool_]


def play_matches(
    agent: Agent,
    rules: Rules,
    games: int,
    seed: int,
    opponent: Opponents = None,
    threads: int | None = None,
    every_seat: bool = False,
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
    if any(player.plans for player in agents):
        size = _PLANNED_GAMES_PER_JOB
    check_hands(None, rules)

    def play(first: int, stop: NDArray[np.bool_]) -> Outcomes:
        numbers = np.arange(first, min(first + size, games))
        batch = dealt_batch(rules, players, bits, numbers, every_seat)
        batch.play(batch.rows, players, cancelled=lambda: bool(stop[0]))
        return outcomes_of(batch)

    thread_safe = all(player.thread_safe for player in agents)
    return in_order(play, range(0, games, size), threads if thread_safe else 1)


def dealt_batch(
    rules: Rules,
    players: list[Player | None],
    seed: int,
    numbers: NDArray[np.int64],
    every_seat: bool = False,
) -> Batch:
    batch = Batch(rules, new_records(rules, len(numbers)))
    batch.seat(players[0].view if players[0] else "table", players[1:])
    batch.games["seed"], batch.games["fixed_seat"] = seed, numbers % rules.players
    deals = numbers // rules.players if every_seat else numbers
    deal_rows(batch.games, batch.rows, check_hands(None, rules), deals, numbers)
    return batch


def outcomes_of(batch: Batch) -> Outcomes:
    sharers = batch.games["sharers"]
    share = (sharers >> batch.games["learner"] & 1) / np.maximum(np.bitwise_count(sharers), 1)
    return Outcomes(share, batch.games["tricks"].copy(), batch.games["unfinished"].copy())
