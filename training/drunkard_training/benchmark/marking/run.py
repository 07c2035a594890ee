"""Marking a class: each entry against one opponent, and then perhaps against all the others."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from drunkard_env import Rules
from drunkard_env.cards import check_hands
from drunkard_env.checks import seconds, whole_number
from drunkard_env.policies import AgentError, Player
from drunkard_env.policies.code import Code
from drunkard_env.policies.names import bundled_name
from drunkard_env.policies.player import cheats
from drunkard_env.policies.resolving import name_of
from drunkard_training.benchmark.cells import play_cell, result_in
from drunkard_training.benchmark.entries import (
    Entry,
    as_failure,
    effort_of,
    job_for,
    look_up,
)
from drunkard_training.benchmark.marking.entries import entry_at
from drunkard_training.benchmark.round_robin import RoundRobin
from drunkard_training.config.benchmark import USUAL_MEGABYTES
from drunkard_training.evaluation.ranking import Comparison, rank
from drunkard_training.evaluation.result import Result
from drunkard_training.evaluation.seeds import stream
from drunkard_training.evaluation.standings import Place
from drunkard_training.jobs import Finished, Job
from drunkard_training.limits import Limits
from drunkard_training.store import Store

MAX_ENTRIES = 250
MAX_ENTRIES_OF_A_ROUND_ROBIN = 100
MAX_GAMES = 100_000
MAX_PAIR_GAMES = 10_000

# A file that asks an SB3 model for each pick is the slowest of the ordinary submissions.
# The default time limit gives it over twice what it needs.
_SECONDS_TO_START = 60
_SECONDS_A_GAME = 0.1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The flags of `drunkard mark`. `pair_games` is None if there is no round robin."""

    rules: Rules
    opponent: str
    games: int
    pair_games: int | None
    seed: int
    timeout: float | None
    memory: int | None

    def __post_init__(self) -> None:
        check_hands(None, self.rules)
        whole_number("--games", self.games, 1, MAX_GAMES)
        whole_number("--seed", self.seed, 0)
        seconds("--timeout", self.timeout)
        if self.memory is not None:
            whole_number("--memory", self.memory, 1)
        if self.pair_games is None:
            return
        if whole_number("--pair-games", self.pair_games, 2, MAX_PAIR_GAMES) % 2:
            raise ValueError("--pair-games must be even, since each deal is played from both seats")
        if self.rules.players != 2:
            raise ValueError(f"a round robin is for 2 players, not {self.rules.players}")

    def limits(self, games: int) -> Limits:
        """What an agent may take for so many games."""
        usual_seconds = _SECONDS_TO_START + _SECONDS_A_GAME * games
        return Limits(self.timeout or usual_seconds, self.memory or USUAL_MEGABYTES)


class Meeting(NamedTuple):
    """Two agents' games against each other."""

    first: str
    second: str
    result: Result
    """The first's."""
    game: str
    """The text of one saved game."""


class Tournament(NamedTuple):
    """What came of the round robin."""

    places: list[Place]
    meetings: list[Meeting]
    """Those between agents that have a place."""
    failures: dict[str, AgentError]
    """Of those who have a mark, but failed in a pair."""
    absent: dict[str, str]
    """Why each entry without a place has none."""


class Marks(NamedTuple):
    """What came of marking a class."""

    comparison: Comparison
    failures: dict[str, AgentError]
    """Of the entries that have no mark."""
    tournament: Tournament | None


class Marking:
    """Making one checks all that could be wrong for the whole class. It runs no student's code."""

    def __init__(self, paths: dict[str, Path], settings: Settings) -> None:
        _check_size(len(paths), has_round_robin=bool(settings.pair_games))
        self._settings = settings
        self._opponent = _opponent_of(settings)
        self._entries = [entry_at(path, name, settings.rules) for name, path in paths.items()]

    def run(self, store: Store) -> Marks:
        """Play all that the store lacks."""
        settings = self._settings
        opponent = self._try_opponent(store)
        jobs = {entry.name: self._mark_job(entry) for entry in self._entries if entry.agent}
        finished = store.run(list(jobs.values()))
        failures = {}
        outcomes: dict[str, Result | str] = {}
        for entry in self._entries:
            if entry.failure:
                failures[entry.name] = entry.failure
                outcomes[entry.name] = entry.failure.cause
                continue
            _, cell, error = finished[jobs[entry.name]]
            if error:
                failures[entry.name] = as_failure(entry.name, error)
                outcomes[entry.name] = str(failures[entry.name])
            else:
                outcomes[entry.name] = result_in(cell, entry.name)
        comparison = rank(outcomes, settings.rules, opponent, settings.seed)
        return Marks(comparison, failures, self._play_round_robin(comparison, store))

    def _try_opponent(self, store: Store) -> str:
        """One game shows whether it can play, or else every row would fail. Returns its label."""
        if self._opponent is None:
            return "random play"
        job = self._cell_job(self._opponent, opponent=None, games=1)
        _, cell, error = store.run([job])[job]
        if error:
            raise ValueError(f"the opponent cannot play: {as_failure(job.name, error)}")
        if cheats(cell["view"]):
            return f"{self._opponent.given_name} (cheats)"
        return self._opponent.given_name

    def _mark_job(self, entry: Entry) -> Job:
        opponent = None
        if self._opponent:
            opponent = self._opponent.agent
        return self._cell_job(entry, opponent, self._settings.games)

    def _cell_job(self, entry: Entry, opponent: Player | Code | None, games: int) -> Job:
        """The deals are those of `evaluate` and `compare`, so all three give one figure."""
        settings = self._settings
        arguments = {
            "rules": settings.rules,
            "games": games,
            "seed": settings.seed,
            "deal_seed": stream(settings.seed, "evaluation"),
            "keeps_crash": True,
        }
        limits = settings.limits(settings.games)
        effort = effort_of(games, settings.rules, [entry])
        return job_for(entry.name, play_cell, [entry], arguments, limits, effort, opponent)

    def _play_round_robin(self, comparison: Comparison, store: Store) -> Tournament | None:
        settings = self._settings
        games = settings.pair_games
        if games is None:
            return None
        # In the order of their marks, two copies of one agent are next to each other. So each
        # third agent meets both from the same side, and draws the same random numbers.
        by_name = {entry.name: entry for entry in self._entries}
        playing = [by_name[row.agent] for row in comparison.rows if row.rank]
        round_robin = RoundRobin(
            playing,
            settings.rules,
            lambda _first, _second: games,
            stream(settings.seed, "benchmark"),
            settings.limits(games),
            keeps_games=True,
        )
        finished = store.run(list(round_robin.pairs))
        return _tournament(comparison, round_robin, finished)


def _tournament(
    comparison: Comparison, round_robin: RoundRobin, finished: dict[Job, Finished]
) -> Tournament:
    """Sum a round robin up, so that each entry has either a place or the reason for none."""
    absent = {}
    for row in comparison.rows:
        if row.cheats:
            absent[row.agent] = "it cheats: it sees hidden cards"
        elif row.rank is None:
            absent[row.agent] = "it has no mark"
    failures = {}
    for name, (job, cell, error) in round_robin.stopped(finished).items():
        failures[name] = as_failure(job.name, error or ValueError(cell["not_played"]))
        absent[name] = f"in {job.name}, {failures[name]}"
    meetings = []
    for job, (first, second) in round_robin.pairs.items():
        if first.name not in absent and second.name not in absent:
            cell = finished[job].value
            result = result_in(cell, first.name)
            meetings.append(Meeting(first.name, second.name, result, cell["game"]))
    if not meetings:
        for row in comparison.rows:
            absent.setdefault(row.agent, "it had nobody to play")
    return Tournament(round_robin.standings(finished), meetings, failures, absent)


def _check_size(entries: int, has_round_robin: bool) -> None:
    if entries > MAX_ENTRIES:
        raise ValueError(
            f"a class may have {MAX_ENTRIES} entries, not {entries:,}. Split the folder: with the "
            "same flags, the marks of its parts can be compared"
        )
    if has_round_robin and entries > MAX_ENTRIES_OF_A_ROUND_ROBIN:
        raise ValueError(
            f"a round robin takes {MAX_ENTRIES_OF_A_ROUND_ROBIN} entries, not {entries}. Mark the "
            "class without it, and then hold it in a folder of the best"
        )


def _opponent_of(settings: Settings) -> Entry | None:
    """None is random play by the engine."""
    if bundled_name(settings.opponent) == "random":
        return None
    opponent = look_up(name_of(settings.opponent), settings.opponent, [settings.rules])
    if opponent.failure:
        raise ValueError(f"the opponent cannot play: {opponent.failure}")
    return opponent
