"""Finished cells on disk, so that a benchmark goes on where it stopped."""

import functools
import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import drunkard_agents
import drunkard_env
import drunkard_training
from drunkard_env.files import read_json, write_json
from drunkard_training.benchmark.plan import Contestant
from drunkard_training.jobs import Progress, run_jobs
from drunkard_training.storage import versions

FORMAT_VERSION = 1
_MAX_BYTES = 64 * 2**20


class Job(NamedTuple):
    work: Callable[..., dict[str, Any]]
    arguments: tuple[Any, ...]
    effort: float
    """Roughly the seconds it takes. Long jobs start first, and move the progress bar further."""

    @property
    def can_be_kept(self) -> bool:
        """A user's code may read anything, so its cells are played anew each time."""
        return all(each.fingerprint for each in self.arguments if isinstance(each, Contestant))

    @property
    def key(self) -> str:
        parts = [
            each.fingerprint or ("code", each.name) if isinstance(each, Contestant) else each
            for each in self.arguments
        ]
        recipe = repr((_code_hash(), self.work.__name__, parts))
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
        """A job's result, or its `error`."""
        return self._cells[job.key]

    def fill(
        self,
        jobs: list[Job],
        workers: int | None,
        scheduler: str | None,
        report: Progress,
    ) -> list[str]:
        """Run the jobs that have no stored result. Returns the errors."""
        self._folder.mkdir(exist_ok=True)
        unique = {job.key: job for job in jobs}
        due = sorted(
            (job for key, job in unique.items() if not (job.can_be_kept and self._load(key))),
            key=lambda job: -job.effort,
        )
        total, done, errors = round(1000 * sum(job.effort for job in due)) + 1, 0.0, []
        report(f"Playing, {len(due)} of {len(unique)} cells to go", 0 if due else total, total)
        calls = [
            (
                job.work,
                *(each.agent if isinstance(each, Contestant) else each for each in job.arguments),
            )
            for job in due
        ]
        for count, (number, cell, error) in enumerate(
            run_jobs(operator.call, calls, workers, scheduler, "threads"), 1
        ):
            job = due[number]
            if error:
                names = " against ".join(
                    each.name for each in job.arguments if isinstance(each, Contestant)
                )
                is_named = error.startswith("the agent ")
                errors.append(error if is_named else f"{names or job.work.__name__}: {error}")
            elif job.can_be_kept:
                write_json(
                    self._folder / f"{job.key}.json", {"format_version": FORMAT_VERSION} | cell
                )
            self._cells[job.key] = cell or {"error": error}
            done += 1000 * job.effort
            left = len(due) - count
            report(
                f"Playing, {left} of {len(unique)} cells to go",
                round(done) if left else total,
                total,
            )
        return errors

    def _load(self, key: str) -> bool:
        try:
            self._cells[key] = read_json(self._folder / f"{key}.json", _MAX_BYTES, FORMAT_VERSION)
        except (FileNotFoundError, ValueError):
            return False
        del self._cells[key]["format_version"]
        return True
