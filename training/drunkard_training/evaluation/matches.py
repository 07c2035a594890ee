"""Playing an agent against opponents, for a number of games that is fixed beforehand."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Game, Rules
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, thread_count, whole_number
from drunkard_env.core import Batch, Outcomes, Rows
from drunkard_env.core.threads import in_order
from drunkard_env.players import GAMES_AT_ONCE, Watcher, play, seat, seat_all
from drunkard_env.recording import MAX_PICKS, PickLog, replay
from drunkard_env.seating import Player, SeatedPlayer
from drunkard_env.seating.functions import FunctionPolicy
from drunkard_env.seating.models import Wrappers
from drunkard_training.evaluation.through_envs import play_in_envs

MAX_GAMES = 10**10
# Jobs are multiples of 12, which 2, 3 and 4 divide, so the games of one deal stay together.
_SMALL_JOB, _WRAPPED_JOB = 24, 504
_GAMES_PER_JOB = range(3072, 24_577, 3072)
_TRIAL_GAMES = 4
_GAMES_PER_MODEL_CALL = 8192
"""A call to a model costs as much as hundreds of its picks, so it gets more games at once."""
_BYTES_OF_OBJECTS = 64 * 2**20
"""The most that the objects of an agent with `act` may take together."""

Seated = Sequence[SeatedPlayer | None]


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
        return replay(self.rules, origin, self.at_random, log.picks(row))


def play_match(
    match: Match, threads: int | None = None, progress: Callable[[int], None] = lambda _: None
) -> Iterator[Played]:
    """Play each game to its end, a job at a time. `progress` gets the games played so far."""
    players, threads = [match.player, *match.opponents], thread_count(threads)
    seated, agents = seat_all(players, match.rules), [player for player in players if player]
    is_slow = any(player.pace == "slow" for player in agents)
    if match.wrappers or match.watchers or not all(player.thread_safe for player in agents):
        size = _SMALL_JOB if is_slow else _WRAPPED_JOB if match.wrappers else _GAMES_PER_JOB[-1]
        yield from _on_this_thread(match, seated, size, progress)
        return
    # Large jobs waste less on their last long games, and small ones share out better.
    size = _GAMES_PER_JOB[min(match.games // (8 * _GAMES_PER_JOB.step), len(_GAMES_PER_JOB) - 1)]
    size = _SMALL_JOB if is_slow else size
    # No more jobs than these are ever under way, so their games can have numbers of their own.
    under_way = 1 if threads == 1 else 2 * threads + 1

    def play_job(first: int, stop: NDArray[np.bool_]) -> Played:
        batch, log = _start_job(match, seated, first, size)
        batch.first_id = first % (under_way * size) * match.rules.players
        play(batch, batch.rows, seated, cancelled=lambda: bool(stop[0]), watchers=[log])
        return Played(batch.outcomes(), log.packed())

    for number, played in enumerate(in_order(play_job, range(0, match.games, size), threads), 1):
        progress(min(number * size, match.games))
        yield played


def _on_this_thread(
    match: Match, seated: Seated, usual_size: int, progress: Callable[[int], None]
) -> Iterator[Played]:
    """Users' functions play the first games one at a time, and go on so if they keep anything."""
    everyone = dict.fromkeys(each for one in seated if one for each in one.members or [one])
    functions = {e.policy: e.player for e in everyone if isinstance(e.policy, FunctionPolicy)}
    for function, player in functions.items():
        with player.folder:
            function.watch()
    as_loop = seated[0] and isinstance(seated[0].policy, FunctionPolicy) and not match.every_seat
    # Against random play a plain loop is fast, so there even random numbers come in its order.
    or_drawn = bool(as_loop and not any([*seated[1:], *match.watchers]))
    first, keeps_state = 0, False
    together = GAMES_AT_ONCE if functions else _GAMES_PER_MODEL_CALL

    def play_job(size: int, at_once: int) -> Played:
        batch, log = _start_job(match, seated, first, size)
        if match.wrappers or (as_loop and at_once == 1):
            game = match.rules, seed_bits(match.seed), first + batch.rows
            outcomes = play_in_envs(seated, match.wrappers, *game, log, match.watchers, at_once)
        else:
            watchers: list[Watcher] = [log, *match.watchers]
            ended = lambda count: progress(first + count)  # noqa: E731
            play(batch, batch.rows, seated, watchers=watchers, at_once=at_once, progress=ended)
            outcomes = batch.outcomes()
        return Played(outcomes, log.packed())

    def has_changed(function: FunctionPolicy) -> bool:
        with functions[function].folder:
            return function.has_changed(or_drawn)

    while first < match.games:
        on_trial, size = bool(functions) and first == 0, usual_size
        if not on_trial:
            each_game = sum(function.bytes_per_game() for function in functions) + 1
            size = min(size, max(_BYTES_OF_OBJECTS // each_game // 2 * 2, 2))
        singly = on_trial or keeps_state
        size = _TRIAL_GAMES if on_trial else min(size, _WRAPPED_JOB) if singly else size
        played = play_job(size, 1 if singly else together)
        if not keeps_state and any(map(has_changed, functions)):
            keeps_state = True
            if not singly:
                continue  # Its first games gave no sign of that, so these are played again.
        progress(first := first + len(played.outcomes.tricks))
        yield played


def _start_job(match: Match, seated: Seated, first: int, size: int) -> tuple[Batch, PickLog]:
    numbers = np.arange(first, min(first + size, match.games))
    batch = dealt_batch(match.rules, seated, seed_bits(match.seed), numbers, match.every_seat)
    return batch, PickLog(min(max(match.kept - first, 0), len(numbers)))


def dealt_batch(
    rules: Rules, players: Seated, seed: int, numbers: Rows, every_seat: bool = False
) -> Batch:
    batch = Batch(rules, len(numbers))
    seat(batch, players)
    batch.seed(batch.rows, seed, numbers, numbers % rules.players)
    batch.deal(batch.rows, deals=numbers // rules.players if every_seat else numbers)
    return batch
