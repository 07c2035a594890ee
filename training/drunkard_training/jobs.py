"""Running independent jobs side by side: in threads, in processes, or on a Dask cluster."""

import contextlib
import dataclasses
import functools
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, Literal, NamedTuple

import cloudpickle

from drunkard_env import Opponents
from drunkard_env.checks import MAX_THREADS, thread_count
from drunkard_env.policies import AgentError, Player
from drunkard_env.policies.code import Code
from drunkard_env.policies.opponents import agents_among
from drunkard_env.policies.processes.worker import WorkerDiedError
from drunkard_env.policies.remote import load_in_new_process
from drunkard_env.policies.resolving import load_here
from drunkard_training.cluster import Cluster, on_cluster
from drunkard_training.job_process import (
    Conditions,
    Ended,
    Monitor,
    run_in_process,
    show_printed,
    with_games_done,
)
from drunkard_training.limits import Limits, OutOfTimeError
from drunkard_training.progress import Progress, no_progress

_PROGRESS_STEPS = 1000
_NAMES_SHOWN = 3


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """A call of `work(*players, **arguments)`, with a player for each of the `agents`."""

    name: str
    work: Callable[..., Any]
    agents: tuple[Player | Code, ...]
    arguments: dict[str, Any]
    place: Literal["process", "thread", "caller"]
    """Where it runs. Code needs a process. On a cluster, every job has one."""
    limits: Limits | None = None
    """For each of the agents by itself."""
    effort: float = 1
    """Long jobs start first, and move the progress bar further."""
    seed: int = 0
    """For the global generators of its process."""
    opponent: Opponents = None
    """If there is one, `work` gets it as `opponent`. It is under no limit of time."""
    prepare: Callable[[], None] | None = None
    """What each such job would spend its first second on. It is done once for all."""

    @property
    def resident(self) -> Player | Code | None:
        """The agent that plays in the job's own process. Other code gets a process each.

        Code changes the working folder and the imports. So it can live beside agents that were
        named, but not beside an object, which may need the modules of the user's program.
        """
        everyone = [*self.agents, *agents_among(self.opponent)]
        has_objects = not all(map(_was_named, everyone))
        code = [agent for agent in self.agents if isinstance(agent, Code)]
        if code and not has_objects:
            return code[0]
        return next((agent for agent in self.agents if isinstance(agent, Player)), None)

    def run(self, monitor: Monitor | None = None) -> Any:
        """Load the agents and do the work. A job that has a process gets a `monitor`."""
        players = [self._player(place, monitor) for place in range(len(self.agents))]
        if self.opponent is None:
            return self.work(*players, **self.arguments)
        return self.work(*players, opponent=self.opponent, **self.arguments)

    def _player(self, place: int, monitor: Monitor | None) -> Player:
        agent = self.agents[place]
        if isinstance(agent, Player):
            return monitor.limited(place, lambda: agent) if monitor else agent
        assert monitor
        load = functools.partial(monitor.limited, place, functools.partial(load_here, agent))
        if agent is self.resident:
            return load()
        return load_in_new_process(agent, load, self.seed + place)


def _was_named(agent: object) -> bool:
    if isinstance(agent, Player):
        return agent.source is not None
    return isinstance(agent, str | Code)


class Finished(NamedTuple):
    """A job, and what it gave or raised."""

    job: Job
    value: Any
    error: Exception | None = None


def run_jobs(
    jobs: Sequence[Job], workers: int | None, scheduler: str | None, report: Progress = no_progress
) -> Generator[Finished, None, None]:
    """Yield each job as it ends. One that fails or is killed does not stop the rest."""
    if not jobs:
        return
    longest_first = sorted(jobs, key=lambda job: -job.effort)
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(on_cluster(scheduler)) if scheduler else None
        runner = _Runner(jobs, cluster, report)
        stack.callback(runner.is_stopped.set)
        if cluster:
            yield from runner.side_by_side(longest_first, MAX_THREADS)
            return
        away = [job for job in longest_first if job.place != "caller"]
        here = [job for job in longest_first if job.place == "caller"]
        yield from runner.side_by_side(away, thread_count(workers, "workers"))
        yield from map(runner.run, here)


class _Runner:
    """Runs the jobs of one call, from any thread, and reports how far they have come."""

    def __init__(self, jobs: Sequence[Job], cluster: Cluster | None, report: Progress) -> None:
        self.is_stopped = threading.Event()
        self._cluster = cluster
        self._report = report
        self._total_effort = sum(job.effort for job in jobs)
        self._effort_done = 0.0
        self._under_way: list[str] = []
        self._lock = threading.Lock()
        self._out_of_time: dict[Player | Code, AgentError] = {}

    def side_by_side(self, jobs: list[Job], threads: int) -> Iterator[Finished]:
        """This pool's threads are daemons, so Ctrl-C does not wait for the jobs under way."""
        if jobs:
            with ThreadPool(min(threads, len(jobs))) as pool:
                yield from pool.imap_unordered(self.run, jobs)

    def run(self, job: Job) -> Finished:
        with self._shown_as_under_way(job):
            for agent in job.agents:
                if agent in self._out_of_time:  # Each of its jobs would wait out the limit.
                    return Finished(job, None, self._out_of_time[agent])
            try:
                if self._cluster or job.place == "process":
                    return self._finished(job, self._run_in_process(job))
                return Finished(job, job.run())
            except Exception as error:
                return Finished(job, None, error)

    def _run_in_process(self, job: Job) -> Ended:
        names = [agent.name for agent in job.agents]
        resident = job.resident.name if job.resident else None
        conditions = Conditions(job.seed, job.limits, names, resident, job.prepare)
        if self._cluster:
            return self._cluster.run(job.run, conditions)
        return run_in_process(cloudpickle.dumps(job.run), conditions, self.is_stopped.is_set)

    def _finished(self, job: Job, ended: Ended) -> Finished:
        show_printed(job.name, ended.printed)
        error = ended.error
        if isinstance(error, WorkerDiedError) and job.resident:
            error = AgentError(job.resident.name, str(error))
        if isinstance(error, AgentError) and job.limits:
            error = with_games_done(error, *ended.games)
        if isinstance(error, OutOfTimeError):
            for agent in job.agents:
                if agent.name == error.name:
                    self._out_of_time[agent] = error
        return Finished(job, ended.value, error)

    @contextlib.contextmanager
    def _shown_as_under_way(self, job: Job) -> Iterator[None]:
        with self._lock:
            self._under_way.append(job.name)
            self._report_progress()
        yield
        with self._lock:
            self._under_way.remove(job.name)
            self._effort_done += job.effort
            self._report_progress()

    def _report_progress(self) -> None:
        if not self.is_stopped.is_set():
            names = ", ".join(self._under_way[:_NAMES_SHOWN])
            done = round(_PROGRESS_STEPS * self._effort_done / self._total_effort)
            self._report(f"Playing {names}".rstrip(), done, _PROGRESS_STEPS)
