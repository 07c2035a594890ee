"""Running independent jobs side by side: here through joblib, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import cloudpickle
import joblib

from drunkard_env.checks import thread_count

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


class Finished(NamedTuple):
    number: int
    value: Any
    error: str | None


def run_jobs(
    work: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    workers: int | None,
    scheduler: str | None,
    prefer: Literal["processes", "threads"],
) -> Iterator[Finished]:
    """Yield each `work(*job)` as it ends. A job that fails does not stop the others."""
    if not jobs:
        return iter(())
    if scheduler:
        return _on_cluster(work, jobs, scheduler)
    parallel = joblib.Parallel(
        min(thread_count(workers), len(jobs)),
        prefer=prefer,
        batch_size=1,
        return_as="generator_unordered",
    )
    finished: Iterator[Finished] = parallel(
        joblib.delayed(_guarded)(work, number, job) for number, job in enumerate(jobs)
    )
    return finished


def _guarded(work: Callable[..., Any], number: int, job: tuple[Any, ...]) -> Finished:
    try:
        return Finished(number, work(*job), None)
    except Exception as error:
        return Finished(number, None, f"{type(error).__name__}: {error}")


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
