"""Running independent jobs side by side: in threads, in processes, or on a Dask cluster."""

import contextlib
import dataclasses
import threading
from collections.abc import Callable, Generator, Sequence
from typing import Any, Literal, NamedTuple

import cloudpickle
import joblib

from drunkard_env.checks import MAX_THREADS, thread_count
from drunkard_env.policies import AgentError, Player, resolve
from drunkard_env.policies.code import Code
from drunkard_env.policies.resolving import load_here
from drunkard_training.cluster import on_cluster
from drunkard_training.limits import Limits, OutOfTimeError, run_in_process, show_printed
from drunkard_training.progress import Progress, unheard


@dataclasses.dataclass(frozen=True, eq=False)
class Job:
    """A call of `work(*players, **arguments)`. The argument `seed` also seeds the agents' code."""

    name: str
    work: Callable[..., Any]
    agents: tuple[Player | Code | None, ...]
    arguments: dict[str, Any]
    place: Literal["process", "thread", "caller"]
    """Where it runs. On a cluster, every job has a process."""
    limits: Limits | None = None
    effort: float = 1
    """Long jobs start first, and move the progress bar further."""

    @property
    def code(self) -> list[Code]:
        return [agent for agent in self.agents if isinstance(agent, Code)]

    def run(self) -> Any:
        """The first code takes over the process, unless an object has brought its modules there."""
        seed, players = self.arguments.get("seed", 0), []
        is_free = all(each.source for each in self.agents if isinstance(each, Player))
        for place, agent in enumerate(self.agents):
            if isinstance(agent, Code):
                here = is_free and agent is self.code[0]
                agent = load_here(agent, seed) if here else resolve(agent, seed=seed + place)
            players.append(agent)
        return self.work(*players, **self.arguments)


class Finished(NamedTuple):
    job: Job
    value: Any
    error: Exception | None = None


def run_jobs(
    jobs: Sequence[Job], workers: int | None, scheduler: str | None, report: Progress = unheard
) -> Generator[Finished, None, None]:
    """Yield each job as it ends. One that fails or is killed does not stop the rest."""
    if not jobs:
        return
    playing: list[str] = []
    out_of_time: dict[Code, Exception] = {}
    done, total = 0.0, sum(job.effort for job in jobs)
    is_stopped, lock = threading.Event(), threading.Lock()

    def tell() -> None:
        with lock:
            what = f"Playing {', '.join(playing[:3])}".rstrip()
            report(what, round(1000 * done / total), 1000)

    def run(job: Job) -> Finished:
        if late := [out_of_time[code] for code in job.code if code in out_of_time]:
            return Finished(job, None, late[0])  # Each of its jobs would wait out the limit.
        playing.append(job.name)
        tell()
        try:
            if not (send or job.place == "process"):
                return Finished(job, job.run())
            ended = (
                send(job.run, job.limits)
                if send
                else run_in_process(cloudpickle.dumps(job.run), job.limits, is_stopped.is_set)
            )
            show_printed(job.name, ended.printed)
            if not isinstance(ended.error, ChildProcessError):
                return Finished(job, ended.value, ended.error)
            error = AgentError(job.name, str(ended.error)) if job.agents else ended.error
            if isinstance(ended.error, OutOfTimeError) and len(job.code) == 1:
                out_of_time[job.code[0]] = error
            return Finished(job, None, error)
        except Exception as error:
            return Finished(job, None, error)
        finally:
            playing.remove(job.name)

    longest_first = sorted(jobs, key=lambda job: -job.effort)
    away = [job for job in longest_first if scheduler or job.place != "caller"]
    here = [job for job in longest_first if not scheduler and job.place == "caller"]
    threads = min(MAX_THREADS if scheduler else thread_count(workers, "workers"), len(away))
    with on_cluster(scheduler) if scheduler else contextlib.nullcontext() as send:
        try:
            for some, count in ((away, max(threads, 1)), (here, 1)):
                pool = joblib.Parallel(
                    count, "threading", "generator_unordered", batch_size=1, pre_dispatch="all"
                )
                for finished in pool(map(joblib.delayed(run), some)):
                    yield finished
                    done += finished.job.effort
                    tell()
        finally:
            is_stopped.set()
