"""Running independent jobs side by side: in threads, in processes, or on a Dask cluster."""

import contextlib
import functools
import itertools
import logging
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import cloudpickle
import joblib

from drunkard_env.checks import MAX_THREADS, thread_count, whole_number
from drunkard_env.seating import AgentError, explain
from drunkard_env.seating.names import names_code
from drunkard_training.progress import Progress as Progress
from drunkard_training.workers import Workers

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Finished(NamedTuple):
    key: Any
    """The job's number, or its name."""
    value: Any
    error: ValueError | None
    """An `AgentError` if it was an agent's fault."""


def worker_count(workers: int | None) -> int:
    return (
        thread_count(None) if workers is None else whole_number("workers", workers, 1, MAX_THREADS)
    )


def run_jobs(
    work: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    workers: int | None,
    scheduler: str | None,
    prefer: Literal["processes", "threads"],
) -> Generator[Finished, None, None]:
    """Yield each `work(*job)` as it ends. A job that fails or is killed does not stop the rest."""
    if not jobs:
        return
    if scheduler:
        yield from _on_cluster(work, jobs, scheduler)
        return
    count = min(worker_count(workers), len(jobs))
    with contextlib.closing(Workers()) as processes:

        def run(number: int, job: tuple[Any, ...]) -> Finished:
            call = functools.partial(guarded, number, work, *job)
            try:
                return processes.call(call, None, None) if apart else call()
            except Exception as error:  # The worker died, or the job cannot be sent.
                return Finished(number, None, ValueError(explain(error)))

        apart = prefer == "processes" and count > 1
        yield from _in_threads(run, enumerate(jobs), count)


def needs_own_process(agent: object, timeout: float | None) -> bool:
    """A file of code does. So does a module, if even its import must keep to a time limit."""
    return names_code(agent, or_module=timeout is not None)


def run_apart(
    calls: Mapping[str, Callable[[], Any]],
    workers: int | None,
    timeout: float | None,
    tell: Callable[[list[str]], None],
) -> Generator[Finished, None, None]:
    """Run users' agents, each call in a new process. `tell` gets the names of those under way.

    The first few lines that each prints go to stderr, under its name.
    """
    playing: list[str] = []
    lock = threading.Lock()

    def run(name: str, call: Callable[[], Any]) -> Finished:
        printed: list[str] = []
        with lock:
            playing.append(name)
            tell(playing)
        try:
            finished: Finished = processes.call(
                functools.partial(guarded, name, call), timeout, printed
            )
        except ChildProcessError as error:
            finished = Finished(name, None, AgentError(name, str(error)))
        except Exception as error:  # An object of the caller's cannot be pickled.
            finished = Finished(name, None, AgentError(name, f"no process can get it: {error}"))
        with lock:
            playing.remove(name)
            if printed:
                print(f"{name} printed:", *printed, sep="\n    ", file=sys.stderr)
        return finished

    with contextlib.closing(Workers()) as processes:
        for finished in _in_threads(run, calls.items(), min(worker_count(workers), len(calls))):
            yield finished
            with lock:
                tell(playing)


def guarded(key: Any, work: Callable[..., Any], *arguments: Any) -> Finished:
    try:
        return Finished(key, work(*arguments), None)
    except (Exception, SystemExit) as error:
        is_agents = isinstance(error, AgentError)
        return Finished(key, None, error if is_agents else ValueError(explain(error)))  # type: ignore[arg-type]


def _in_threads(
    run: Callable[..., Finished], jobs: Iterable[Any], count: int
) -> Iterator[Finished]:
    """With a count of one, they run on the calling thread."""
    if count <= 1:
        yield from itertools.starmap(run, jobs)
        return
    threads = joblib.Parallel(
        count, backend="threading", batch_size=1, return_as="generator_unordered"
    )
    yield from threads(joblib.delayed(run)(*job) for job in jobs)


def _unpack_and_run(packed: bytes) -> Finished:
    return guarded(*cloudpickle.loads(packed))


def _on_cluster(
    work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], address: str
) -> Iterator[Finished]:
    try:
        import distributed
    except ImportError:
        raise ValueError(
            "--scheduler needs Dask: install drunkard-env with the extra [cluster]"
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ValueError(f"the scheduler at {address} has no workers") from None
        # Dask would look inside a job, and expect workers to have users' modules, so it gets bytes.
        numbers = {
            client.submit(
                _unpack_and_run,
                cloudpickle.dumps((number, work, *job)),
                pure=False,
                priority=-number,
            ): number
            for number, job in enumerate(jobs)
        }
        for future in distributed.as_completed(numbers, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # The worker died, or could not load the job.
                yield Finished(numbers[future], None, ValueError(explain(error)))
