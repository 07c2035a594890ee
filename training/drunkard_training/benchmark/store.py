"""Finished cells on disk, so that a benchmark goes on where it stopped."""

import functools
import hashlib
import operator
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import drunkard_agents
import drunkard_env
import drunkard_training
from drunkard_env.files import read_json, write_json
from drunkard_training.benchmark.plan import Contestant, as_failure
from drunkard_training.jobs import Finished, Progress, guarded, run_apart, run_jobs
from drunkard_training.storage import versions

FORMAT_VERSION = 1
_MAX_BYTES = 64 * 2**20


class Job(NamedTuple):
    work: Callable[..., dict[str, Any]]
    contestants: tuple[Contestant, ...]
    arguments: tuple[Any, ...]
    """Those after the contestants' players."""
    effort: float
    """Roughly the seconds it takes. Long jobs start first, and move the progress bar further."""

    @property
    def can_be_kept(self) -> bool:
        """A user's code may read anything, so its cells are played anew each time."""
        return all(who.fingerprint for who in self.contestants)

    @property
    def key(self) -> str:
        agents = [who.fingerprint or ("code", who.name) for who in self.contestants]
        recipe = repr((_code_hash(), self.work.__name__, agents, self.arguments))
        return hashlib.sha256(recipe.encode()).hexdigest()[:24]


@functools.cache
def _code_hash() -> str:
    """Covers the libraries, the engine, the agents with their weights, and all that measures."""
    digest = hashlib.sha256(repr(versions()).encode())
    for package in (drunkard_env, drunkard_agents, drunkard_training):
        root = Path(package.__path__[0])
        for path in sorted(root.rglob("*")):
            only_shows = {"cli", "report"} & set(path.relative_to(root).parts)
            if path.suffix in (".py", ".json", ".npz") and not only_shows:
                digest.update(path.read_bytes())
    return digest.hexdigest()


class Store:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._cells: dict[str, dict[str, Any]] = {}

    def __getitem__(self, job: Job) -> dict[str, Any]:
        """A job's result, or its `failure`."""
        return self._cells[job.key]

    def fill(
        self,
        jobs: list[Job],
        workers: int | None,
        scheduler: str | None,
        timeout: float | None,
        report: Progress,
    ) -> None:
        """Run the jobs that have no stored result."""
        self._folder.mkdir(exist_ok=True)
        unique = {job.key: job for job in jobs}
        due = [job for key, job in unique.items() if not (job.can_be_kept and self._load(key))]
        due.sort(key=lambda job: -job.effort)
        total, left = sum(job.effort for job in due), {job.key: job.effort for job in due}

        def tell(playing: Sequence[str] = ()) -> None:
            what = f"Playing, {len(left)} of {len(unique)} cells to go: {', '.join(playing)}"
            done = round(1000 * (total - sum(left.values()))) + (not left)
            report(what.rstrip(": "), done, round(1000 * total) + 1)

        tell()
        for job, cell, error in _play(due, workers, scheduler, timeout, tell):
            if error:
                names = " against ".join(who.name for who in job.contestants)
                cell = {"failure": as_failure(names or job.work.__name__, error)}
            elif job.can_be_kept:
                stored = {"format_version": FORMAT_VERSION} | cell
                write_json(self._folder / f"{job.key}.json", stored)
            self._cells[job.key] = cell
            del left[job.key]
            tell()

    def _load(self, key: str) -> bool:
        try:
            self._cells[key] = read_json(self._folder / f"{key}.json", _MAX_BYTES, FORMAT_VERSION)
        except (FileNotFoundError, ValueError):
            return False
        del self._cells[key]["format_version"]
        return True


def _play(
    jobs: list[Job],
    workers: int | None,
    scheduler: str | None,
    timeout: float | None,
    tell: Callable[[list[str]], None],
) -> Iterator[Finished]:
    """Each job's end, with the job as its key."""
    apart = [job for job in jobs if not scheduler and any(w.plays_apart for w in job.contestants)]
    here = [job for job in jobs if scheduler or not any(w.plays_apart for w in job.contestants)]
    # A cluster's workers share no disk with us, so files of code are loaded here and sent.
    calls = _calls(here)
    is_safe = [all(who.player and who.player.thread_safe for who in j.contestants) for j in here]
    for safe, threads in ((True, workers), (False, 1)):
        some = [number for number in range(len(here)) if is_safe[number] == safe]
        ends = run_jobs(operator.call, [calls[n] for n in some], threads, scheduler, "threads")
        yield from (end._replace(key=here[some[end.key]]) for end in ends)

    # A file has one process for all its games against random play, and one for the bundled
    # agents of the round robin. Two files that meet there share one.
    ended: dict[str, ValueError] = {}
    for seats in (1, 2):
        groups: dict[str, list[Job]] = {}
        for job in (job for job in apart if len(job.contestants) == seats):
            names = [who.name for who in job.contestants if who.plays_apart]
            if error := next((ended[name] for name in names if name in ended), None):
                yield Finished(job, None, error)
            else:
                groups.setdefault(" against ".join(names), []).append(job)
        work = {name: functools.partial(_play_in_turn, group) for name, group in groups.items()}
        for name, theirs, error in run_apart(work, workers, timeout, tell):
            ended |= {name: error} if error else {}
            for number, job in enumerate(groups[name]):
                yield Finished(job, None, error) if error else theirs[number]._replace(key=job)


def _play_in_turn(jobs: list[Job]) -> list[Finished]:
    return [guarded(None, *call) for call in _calls(jobs)]


def _calls(jobs: list[Job]) -> list[tuple[Any, ...]]:
    """Each job's work and its arguments. A file of code is loaded once."""
    everyone = {who.name: who for job in jobs for who in job.contestants}
    players = {
        name: who.load() if who.plays_apart else who.player for name, who in everyone.items()
    }
    return [(job.work, *(players[w.name] for w in job.contestants), *job.arguments) for job in jobs]
