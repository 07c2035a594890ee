"""Playing an agent against opponents, for a number of games that is fixed beforehand."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Game, Rules
from drunkard_env._engine.batch import Batch, Outcomes, Rows
from drunkard_env._engine.machine.threads import in_order
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, thread_count, whole_number
from drunkard_env.players import GAMES_AT_ONCE, Watcher, bind_all, play, seat
from drunkard_env.policies import BoundPolicy, Player
from drunkard_env.policies.models import Wrappers
from drunkard_env.policies.player import PLANNER_GAMES
from drunkard_env.recording import MAX_PICKS, PickLog, replay
from drunkard_training.evaluation.one_by_one import OneByOne

MAX_GAMES = 10**10
# Jobs are multiples of 12, which 2, 3 and 4 divide, so the games of one deal stay together.
_PLANNER_JOB, _ONE_BY_ONE_JOB = 24, 504
_SMALL_JOB, _LARGE_JOB = 3072, 24_576
_GAMES_PER_MODEL_CALL = 8192
"""A call to a model costs as much as hundreds of its picks, so it gets more games at once."""

Policies = Sequence[BoundPolicy | None]


@dataclasses.dataclass(frozen=True)
class Match:
    """In game `n` the player has seat `n % players`.

    A game follows from the seed and its number alone, so two agents get the same deals.
    """

    player: Player
    opponents: Sequence[Player | None]
    rules: Rules
    games: int
    seed: int
    wrappers: Wrappers = ()
    every_seat: bool = False
    """Whether each deal is played once from every seat."""
    kept: int = 0
    """The picks of so many games are noted."""
    watchers: Sequence[Watcher] = ()

    def __post_init__(self) -> None:
        whole_number("games", self.games, 1, MAX_GAMES), check_hands(None, self.rules)


class Played(NamedTuple):
    """Some games of a match that follow each other."""

    outcomes: Outcomes
    log: PickLog


@dataclasses.dataclass
class Replays:
    """What it takes to play the first games of a match again."""

    rules: Rules
    seed: int
    at_random: list[bool]
    opponents: list[str | None]
    logs: list[PickLog] = dataclasses.field(default_factory=list)
    is_full: bool = False

    def add(self, played: Played) -> None:
        self.is_full |= sum(log.size for log in self.logs) + played.log.size > MAX_PICKS
        if not self.is_full:
            self.logs.append(played.log)
            self.is_full = played.log.games < len(played.outcomes.tricks)

    def __len__(self) -> int:
        return sum(log.games for log in self.logs)

    def game(self, number: int) -> Game:
        row, logs = number, iter(self.logs)
        while row >= (log := next(logs)).games:
            row -= log.games
        origin = seed_bits(self.seed), number, number % self.rules.players
        return replay(self.rules, origin, self.at_random, log.picks(row), None, self.opponents)


def play_match(
    match: Match, threads: int | None = None, progress: Callable[[int], None] = lambda _: None
) -> Iterator[Played]:
    """Play each game to its end, a job at a time. `progress` gets the games played so far."""
    players, threads = [match.player, *match.opponents], thread_count(threads)
    policies, agents = bind_all(players, match.rules), [player for player in players if player]
    if match.wrappers or any(player.one_at_a_time for player in agents):
        yield from _one_by_one(match, policies, progress)
        return
    in_threads = not match.watchers and all(player.thread_safe for player in agents)
    size, at_once = _LARGE_JOB, GAMES_AT_ONCE if in_threads else _GAMES_PER_MODEL_CALL
    if any(player.usual_games <= PLANNER_GAMES for player in agents):
        size = _PLANNER_JOB
    elif in_threads:  # Large jobs waste less on their last long games; small ones share out better.
        size = min(_SMALL_JOB * (match.games // size + 1), size)
    # No more jobs than these are ever under way, so their games can have numbers of their own.
    under_way = 2 * threads + 1 if in_threads and threads > 1 else 1

    def play_job(first: int, stop: NDArray[np.bool_] | None = None) -> Played:
        numbers = np.arange(first, min(first + size, match.games))
        batch = dealt_batch(match.rules, policies, seed_bits(match.seed), numbers, match.every_seat)
        batch.first_id = first % (under_way * size) * match.rules.players
        log = _log_for(match, first, len(numbers))

        def goes_on(ended: int) -> bool:
            if stop is None:
                progress(first + ended)
            return stop is None or not stop[0]

        play(batch, batch.rows, policies, False, [log, *match.watchers], at_once, goes_on)
        return Played(batch.outcomes(), log)

    firsts = range(0, match.games, size)
    jobs = in_order(play_job, firsts, threads) if in_threads else map(play_job, firsts)
    for first, played in zip(firsts, jobs, strict=True):
        progress(min(first + size, match.games))
        yield played


def _one_by_one(
    match: Match, policies: Policies, progress: Callable[[int], None]
) -> Iterator[Played]:
    games = OneByOne(policies, match.rules, seed_bits(match.seed), match.wrappers, match.watchers)
    games_per_deal = match.rules.players if match.every_seat else 1
    for first in range(0, match.games, _ONE_BY_ONE_JOB):
        count, played = min(_ONE_BY_ONE_JOB, match.games - first), []
        for number in range(first, first + count):
            played.append(games.play(number, number // games_per_deal))
            progress(number + 1)
        outcomes, *picks = zip(*played, strict=True)
        log = _log_for(match, first, count)
        for role, by_game in enumerate(picks):
            rows = np.arange(count).repeat(list(map(len, by_game)))
            log(None, rows, role, np.fromiter(itertools.chain(*by_game), np.int64))
        yield Played(Outcomes(*map(np.concatenate, zip(*outcomes, strict=True))), log)


def _log_for(match: Match, first: int, games: int) -> PickLog:
    return PickLog(min(max(match.kept - first, 0), games))


def dealt_batch(
    rules: Rules, players: Policies, seed: int, numbers: Rows, every_seat: bool = False
) -> Batch:
    batch = Batch(rules, len(numbers))
    seat(batch, players)
    batch.seed(batch.rows, seed, numbers, numbers % rules.players)
    batch.deal(batch.rows, deals=numbers // rules.players if every_seat else numbers)
    return batch
