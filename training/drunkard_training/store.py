"""Finished jobs on disk, so that a command with an output folder goes on where it was stopped.

A result is used again only if all that it depends on is as it was: our code, the libraries, the
job's arguments, each agent's folder, and every other file that an agent's code has opened.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import itertools
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import drunkard_agents
import drunkard_env
from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.files import policy_bytes
from drunkard_agents.trained.network import Network
from drunkard_env.files import read_json, write_json
from drunkard_env.policies import Player, reads
from drunkard_env.policies.code import Code, files_in
from drunkard_env.policies.opponents import agents_among
from drunkard_env.policies.remote import process_of
from drunkard_training.jobs import Finished, Job, run_jobs
from drunkard_training.progress import Progress
from drunkard_training.versions import versions

FORMAT_VERSION = 1
FILES_READ = "files_read"
"""Under this key, the value of a job with code must have what `files_read` gives."""

_LOG = logging.getLogger(__name__)
_MAX_BYTES = 256 * 2**20
_MOST_FILES = 20_000
_NAMES_SHOWN = 8


class Store:
    """Runs jobs whose values are JSON, and keeps each value in a file of `folder`.

    Args:
        folder: Where the files lie.
        workers: The number of jobs to run at once. By default it is one for each core.
        scheduler: The address of a Dask cluster to run them on.
        report: Is told how far they have come.
    """

    def __init__(
        self, folder: Path, workers: int | None, scheduler: str | None, report: Progress
    ) -> None:
        self._folder = folder
        self._run_jobs = functools.partial(
            run_jobs, workers=workers, scheduler=scheduler, report=report
        )
        # A round robin asks about each agent many times.
        self._fingerprint = functools.cache(self._fingerprint_of)
        self._until_the_end: list[Path] = []

    def run(self, jobs: Sequence[Job]) -> dict[Job, Finished]:
        """Run the jobs that have not finished before. One that failed is tried again."""
        paths = {job: self._path_for(job) for job in jobs}
        finished = {}
        for job, path in paths.items():
            value = _stored_value(path)
            if value is not None:
                finished[job] = Finished(job, value)
        self._tell_of_reuse(list(finished), len(jobs))
        due = [job for job in jobs if job not in finished]
        with contextlib.closing(self._run_jobs(due)) as finishing:
            for ended in finishing:
                finished[ended.job] = ended
                if not ended.error:
                    self._keep(paths[ended.job], ended.value)
        return {job: finished[job] for job in jobs}

    def end(self) -> None:
        """The command is complete, so drop the results of users' code and models.

        Code may depend on more than files, such as the date or a server.
        """
        for path in self._until_the_end:
            with contextlib.suppress(OSError):
                path.unlink()
        with contextlib.suppress(OSError):
            self._folder.rmdir()  # This fails unless it is empty.

    def _path_for(self, job: Job) -> Path | None:
        """None if a change to one of its agents could go unnoticed."""
        everyone = [*job.agents, *agents_among(job.opponent)]
        agents = [self._fingerprint(each) for each in everyone if isinstance(each, Player | Code)]
        if None in agents or len(agents) < len(everyone):
            return None
        recipe = (_our_code(), job.work.__name__, agents, job.arguments, job.seed, job.limits)
        path = self._folder / f"{_digest(repr(recipe).encode())[:24]}.json"
        if not all(map(_is_known_whole, everyone)):
            self._until_the_end.append(path)
        return path

    def _keep(self, path: Path | None, value: dict[str, Any]) -> None:
        if path is None:
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_json(path, {"format_version": FORMAT_VERSION, "value": value})
        except OSError as error:
            _LOG.warning("A stop would lose a result: %s", error)

    def _tell_of_reuse(self, reused: list[Job], total: int) -> None:
        if not reused:
            return
        names = list(dict.fromkeys(job.name for job in reused))
        listed = ", ".join(names[:_NAMES_SHOWN])
        if len(names) > _NAMES_SHOWN:
            listed += f" and {len(names) - _NAMES_SHOWN:,} more"
        _LOG.warning(
            "Reusing %d of %d results from %s, whose files have not changed: %s.",
            len(reused),
            total,
            self._folder,
            listed,
        )

    def _fingerprint_of(self, agent: Player | Code) -> str | None:
        """All that its play depends on besides our code, or None if that cannot be told."""
        if isinstance(agent, Code):
            return self._with_files(repr(agent), agent.folder)
        if not agent.source:
            return None
        if type(agent.given) is Network:
            return f"{agent.name} {_digest(policy_bytes(agent.given))}"
        if agent.source in AGENTS:
            return f"{agent.name} {agent.source} {getattr(agent.given, 'budget', None)}"
        path = Path(agent.source)
        folder = path.parent
        if path.is_dir():
            folder = path
        return self._with_files(f"{agent.name} {path} {agent.view}", folder)

    def _with_files(self, description: str, folder: Path | None) -> str | None:
        if folder is None:
            return None
        own_folder = self._folder.resolve()
        theirs = (path for path in files_in(folder) if path.parent != own_folder)
        states = {path: reads.state_of(path) for path in itertools.islice(theirs, _MOST_FILES)}
        if len(states) == _MOST_FILES:
            return None
        return f"{description} {_digest(repr(states).encode())}"


def files_read(players: Iterable[Player | None]) -> list[tuple[str, reads.FileState]]:
    """In a job: the files that these agents' code has read, here or in processes of its own."""
    files = list(reads.noted().items())
    for player in filter(None, players):
        process = process_of(player)
        if process:
            files += process.call(reads.noted).items()
    return files


def _stored_value(path: Path | None) -> dict[str, Any] | None:
    """None if there is none, or if a file that its agents read has changed since."""
    if path is None:
        return None
    try:
        value: dict[str, Any] = read_json(path, _MAX_BYTES, FORMAT_VERSION)["value"]
    except (KeyError, OSError, ValueError):
        return None
    for file, state in value.get(FILES_READ, ()):
        if reads.state_of(file) != state:
            return None
    return value


def _is_known_whole(agent: object) -> bool:
    """Whether it is a bundled agent or a policy file, which run no code but ours."""
    return isinstance(agent, Player) and (agent.source in AGENTS or type(agent.given) is Network)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@functools.cache
def _our_code() -> str:
    """Covers all installed libraries, the engine, the agents' weights, and all that measures."""
    libraries = sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions())
    digest = hashlib.sha256(repr((versions(), libraries)).encode())
    packages = [*drunkard_env.__path__, *drunkard_agents.__path__, str(Path(__file__).parent)]
    for root in map(Path, packages):
        for path in sorted(root.rglob("*")):
            only_shows = {"cli", "report"} & set(path.relative_to(root).parts)
            if path.suffix in (".py", ".json", ".npz") and not only_shows:
                digest.update(path.read_bytes())
    return digest.hexdigest()
