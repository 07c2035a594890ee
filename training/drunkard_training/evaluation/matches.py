"""Playing an agent against opponents, for a number of games that is fixed beforehand."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from drunkard_env import Rules
from drunkard_env._engine.for_training import NOBODY, Batch, Outcomes, Rows, in_order
from drunkard_env.cards import check_hands
from drunkard_env.checks import seed_bits, thread_count, whole_number
from drunkard_env.game import saved_form
from drunkard_env.players import GAMES_AT_ONCE, ByRole, Watcher, bind_all, keep_what_they_read, play
from drunkard_env.policies import AgentError, Player
from drunkard_env.policies.bound import BoundFunctionPlayer
from drunkard_env.policies.player import PLANNER_GAMES
from drunkard_env.policies.wrappers import Wrappers
from drunkard_env.recording import PickLog
from drunkard_training.evaluation.one_by_one import AnyPlayers, FunctionAgainstEngine, OneByOne
from drunkard_training.evaluation.replays import Picks, Replays
from drunkard_training.evaluation.wrapped import InWrappers

MAX_GAMES = 10**10

# A match is played in parts. Their sizes are multiples of 12, which 2, 3 and 4 divide, so the
# games of one deal stay together.
_PLANNER_PART = 24
_ONE_BY_ONE_PART = 504
_SMALL_PART = 3072
_LARGE_PART = 24_576
_GAMES_PER_MODEL_CALL = 8192
"""A call to a model costs as much as hundreds of its picks, so it gets more games at once."""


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
    keeps_outcomes: bool = True
    """Whether the result has each game's outcome, or only their sums."""
    kept: int = 0
    """The picks of so many games are noted."""
    keeps_crash: bool = False
    """Whether an `AgentError` gets the game in which it was raised."""
    watchers: Sequence[Watcher] = ()

    def __post_init__(self) -> None:
        whole_number("games", self.games, 1, MAX_GAMES)
        check_hands(None, self.rules)

    @property
    def players(self) -> list[Player | None]:
        """By role."""
        return [self.player, *self.opponents]

    @property
    def games_per_deal(self) -> int:
        """So many games in a row have the same cards."""
        return self.rules.players if self.every_seat else 1

    def new_replays(self) -> Replays:
        """With no game in it yet."""
        return Replays(self.rules, self.seed, self.players, self.games_per_deal)


class Played(NamedTuple):
    """Some games of a match that follow each other."""

    outcomes: Outcomes
    pick_digests: NDArray[np.int32]
    log: PickLog


def play_match(
    match: Match, threads: int | None = None, progress: Callable[[int], None] = lambda _: None
) -> Iterator[Played]:
    """Play each game to its end, a part at a time. `progress` gets the games played so far."""
    threads = thread_count(threads)
    bound = bind_all(match.players, match.rules)
    if match.wrappers or any(player.one_at_a_time for player in match.players if player):
        return _one_by_one(match, bound, progress)
    return _in_batches(match, bound, threads, progress)


def dealt_batch(
    rules: Rules, players: ByRole, seed: int, numbers: Rows, every_seat: bool = False
) -> Batch:
    """A batch in which the games of these numbers have just been dealt."""
    batch = Batch(rules, len(numbers))
    keep_what_they_read(batch, players)
    batch.seed(batch.rows, seed, numbers, numbers % rules.players)
    deals = numbers
    if every_seat:
        deals = numbers // rules.players
    batch.deal(batch.rows, deals=deals)
    return batch


def _in_batches(
    match: Match, bound: ByRole, threads: int, progress: Callable[[int], None]
) -> Iterator[Played]:
    in_threads = not match.watchers and all(each.thread_safe for each in match.players if each)
    size = _part_size(match, in_threads)
    at_once = _GAMES_PER_MODEL_CALL
    if in_threads:
        at_once = GAMES_AT_ONCE
    # No more parts than these are ever under way, so their games can have numbers of their own.
    under_way = 1
    if in_threads and threads > 1:
        under_way = 2 * threads + 1

    def play_part(first: int, stop: NDArray[np.bool_] | None = None) -> Played:
        numbers = np.arange(first, min(first + size, match.games))
        batch = dealt_batch(match.rules, bound, seed_bits(match.seed), numbers, match.every_seat)
        batch.first_id = first % (under_way * size) * match.rules.players

        def goes_on(ended: int) -> bool:
            if stop is not None:
                return not stop[0]
            progress(first + ended)
            return True

        return _play_batch(match, bound, batch, first, at_once, goes_on)

    firsts = range(0, match.games, size)
    parts = in_order(play_part, firsts, threads) if in_threads else map(play_part, firsts)
    for first, played in zip(firsts, parts, strict=True):
        progress(min(first + size, match.games))
        yield played


def _play_batch(
    match: Match,
    bound: ByRole,
    batch: Batch,
    first: int,
    at_once: int,
    goes_on: Callable[[int], bool],
) -> Played:
    """Play a dealt batch to its end. Its games have the numbers from `first` on."""
    games = len(batch.rows)
    log = _log_for(match, first, games)
    crash_log = PickLog(games if match.keeps_crash else 0)
    watchers: list[Watcher] = [log, crash_log, *match.watchers]
    try:
        play(batch, batch.rows, bound, watchers=watchers, at_once=at_once, goes_on=goes_on)
    except AgentError as error:
        if crash_log.games:
            row = _row_that_fails(batch, bound, error)
            if row is not None:
                _attach_game(error, match, first + row, crash_log.picks(row))
        raise
    return Played(batch.outcomes(), batch.pick_digests(), log)


def _part_size(match: Match, in_threads: bool) -> int:
    if any(player.usual_games <= PLANNER_GAMES for player in match.players if player):
        return _PLANNER_PART
    if in_threads:  # Large parts waste less on their last long games; small ones share out better.
        return min(_SMALL_PART * (match.games // _LARGE_PART + 1), _LARGE_PART)
    return _LARGE_PART


def _row_that_fails(batch: Batch, bound: ByRole, error: AgentError) -> int | None:
    """A batch agent fails for many games at once. Ask it in each alone, until it fails again."""
    if not error.traceback:  # Its process has died, or it has passed a limit.
        return None
    for row, role in enumerate(batch.run_on(batch.rows).tolist()):
        if role == NOBODY:
            continue
        to_move = bound[role]
        if to_move and to_move.player.name == error.name:
            try:
                to_move.picks(batch, batch.rows[row : row + 1])
            except AgentError as again:
                if again.place != error.place:  # That is another fault.
                    return None
                return row
    return None


def _one_by_one(match: Match, bound: ByRole, progress: Callable[[int], None]) -> Iterator[Played]:
    games = _way_to_play(match, bound)
    progress(0)
    for first in range(0, match.games, _ONE_BY_ONE_PART):
        outcomes = []
        digests = []
        picks: list[Picks] = []
        for number in range(first, min(first + _ONE_BY_ONE_PART, match.games)):
            try:
                games.play(number, number // match.games_per_deal)
            except AgentError as error:
                if match.keeps_crash:
                    _attach_game(
                        error, match, number, (games.learners_picks, games.opponents_picks)
                    )
                raise
            outcomes.append(games.batch.outcomes())
            digests.append(games.batch.pick_digests())
            picks.append((games.learners_picks, games.opponents_picks))
            progress(number + 1)
        log = _log_for(match, first, len(picks))
        _note(log, picks)
        yield Played(joined(outcomes), np.concatenate(digests), log)


def _way_to_play(match: Match, bound: ByRole) -> OneByOne:
    seed = seed_bits(match.seed)
    if match.wrappers:
        return InWrappers(bound, match.rules, seed, match.wrappers)
    learner, *opponents = bound
    needs_more = match.player.history or match.player.view == "tabular" or match.watchers
    if isinstance(learner, BoundFunctionPlayer) and not needs_more and not any(opponents):
        return FunctionAgainstEngine(learner, match.rules, seed)
    return AnyPlayers(bound, match.rules, seed, match.watchers)


def joined(parts: Sequence[Outcomes]) -> Outcomes:
    """The outcomes of games that follow each other."""
    return Outcomes(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _log_for(match: Match, first: int, games: int) -> PickLog:
    return PickLog(min(max(match.kept - first, 0), games))


def _note(log: PickLog, picks: Sequence[Picks]) -> None:
    """Note the picks of many games at once, as if they had been played in a batch."""
    for role, by_game in enumerate(zip(*picks, strict=True)):
        rows = np.arange(len(picks)).repeat([len(each) for each in by_game])
        log(None, rows, role, np.fromiter(itertools.chain(*by_game), np.int64))


def _attach_game(error: AgentError, match: Match, number: int, picks: Picks) -> None:
    error.game = saved_form(match.new_replays().game_with(number, picks))
