"""Running independent jobs side by side: in threads, in processes, or on a Dask cluster."""

import contextlib
import functools
import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import cloudpickle
import joblib

from drunkard_env.checks import MAX_THREADS, thread_count, whole_number
from drunkard_env.seating.blame import explain
from drunkard_training.workers import Workers

Progress = Callable[[str, int, int], None]
"""Gets what is being done, how much of it is done, and the total."""

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Finished(NamedTuple):
    number: int
    value: Any
    error: str | None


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
    threads = joblib.Parallel(
        count, backend="threading", batch_size=1, return_as="generator_unordered"
    )
    with contextlib.closing(Workers()) as processes:
        run: Callable[..., Finished] = _guarded
        if prefer == "processes" and count > 1:
            run = functools.partial(_in_process, processes)
        yield from threads(joblib.delayed(run)(work, *numbered) for numbered in enumerate(jobs))


def _in_process(
    processes: Workers, work: Callable[..., Any], number: int, job: tuple[Any, ...]
) -> Finished:
    try:
        finished: Finished = processes.call(_unpack_and_run, cloudpickle.dumps((work, number, job)))
    except Exception as error:  # The worker died, or the job cannot be sent.
        return Finished(number, None, f"{type(error).__name__}: {error}")
    return finished


def _guarded(work: Callable[..., Any], number: int, job: tuple[Any, ...]) -> Finished:
    try:
        return Finished(number, work(*job), None)
    except (Exception, SystemExit) as error:
        return Finished(number, None, explain(error))


def _unpack_and_run(packed: bytes) -> Finished:
    return _guarded(*cloudpickle.loads(packed))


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
                cloudpickle.dumps((work, number, job)),
                pure=False,
                priority=-number,
            ): number
            for number, job in enumerate(jobs)
        }
        for future in distributed.as_completed(numbers, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:  # The worker died, or could not load the job.
                yield Finished(numbers[future], None, f"{type(error).__name__}: {error}")
