"""Finished jobs on disk, so that a command goes on where it was stopped."""

import contextlib
import functools
import hashlib
import itertools
import logging
from collections.abc import Callable, Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import drunkard_agents
import drunkard_env
from drunkard_agents.registry import AGENTS
from drunkard_agents.trained.files import policy_bytes
from drunkard_agents.trained.network import Network
from drunkard_env.policies import Player
from drunkard_env.policies.code import Code, files_in
from drunkard_env.policies.stand_in import StandIn
from drunkard_training.jobs import Finished, Job, run_jobs
from drunkard_training.progress import Progress
from drunkard_training.versions import versions

_MOST_FILES = 20_000


class Store(NamedTuple):
    folder: Path
    read: Callable[[Path], Any]
    write: Callable[[Path, Any], None]
    lasts: bool
    """Whether jobs stay after the command's end. Those of code never do: it may read anything."""

    def run(
        self, jobs: Sequence[Job], workers: int | None, scheduler: str | None, report: Progress
    ) -> Generator[Finished, None, None]:
        """`run_jobs`, but for those that had finished before. One that failed is tried again."""
        fingerprint = functools.cache(self._fingerprint)
        paths, due = {}, []
        for job in jobs:
            if all(agents := list(map(fingerprint, job.agents))):
                recipe = _code_hash(), job.work.__name__, agents, job.arguments, job.limits
                paths[job] = self.folder / _digest(repr(recipe).encode())[:24]
            try:
                yield Finished(job, self.read(paths[job]))
            except (KeyError, OSError, ValueError):
                due.append(job)
        with contextlib.closing(run_jobs(due, workers, scheduler, report)) as finishing:
            for finished in finishing:
                if finished.job in paths and not finished.error:
                    self._keep(paths[finished.job], finished.value)
                yield finished
        for job, path in paths.items():
            if not (self.lasts and all(map(_is_known_whole, job.agents))):
                with contextlib.suppress(OSError):
                    path.unlink()

    def _keep(self, path: Path, value: Any) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.write(path, value)
        except OSError as error:
            logging.getLogger(__name__).warning("A stop would lose a result: %s", error)

    def _fingerprint(self, agent: Player | Code | None) -> str | None:
        """All that its play depends on besides our code, or None if that cannot be told."""
        if isinstance(agent, Code):
            files = self._state_of(agent.folder) if agent.folder else None
            return files and f"{agent} {files}"
        if not (agent and agent.source):
            return None if agent else "random play"
        if isinstance(agent, StandIn):
            return self._fingerprint(agent.code)
        if type(agent.given) is Network:
            return _digest(policy_bytes(agent.given))
        if agent.source in AGENTS:
            return f"{agent.source} {getattr(agent.given, 'budget', None)}"
        files = self._state_of(path if (path := Path(agent.source)).is_dir() else path.parent)
        return files and f"{path} {agent.view} {files}"

    def _state_of(self, folder: Path) -> str | None:
        """An empty file has no time, since the shell makes `> marks.csv` anew for each command."""
        theirs = (path for path in files_in(folder) if path.parent != self.folder.resolve())
        stats = {path: path.stat() for path in itertools.islice(theirs, _MOST_FILES)}
        state = {p: s.st_size and (s.st_size, s.st_mtime, s.st_ctime) for p, s in stats.items()}
        return _digest(repr(state).encode()) if len(state) < _MOST_FILES else None


def _is_known_whole(agent: Any) -> bool:
    return isinstance(agent, Player) and (agent.source in AGENTS or type(agent.given) is Network)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@functools.cache
def _code_hash() -> str:
    """Covers the libraries, the engine, the agents with their weights, and all that measures."""
    digest = hashlib.sha256(repr(versions()).encode())
    packages = *drunkard_env.__path__, *drunkard_agents.__path__, str(Path(__file__).parent)
    for root in map(Path, packages):
        for path in sorted(root.rglob("*")):
            only_shows = {"cli", "report"} & set(path.relative_to(root).parts)
            if path.suffix in (".py", ".json", ".npz") and not only_shows:
                digest.update(path.read_bytes())
    return digest.hexdigest()
