"""Running kernels on several cores. They release the GIL, so plain threads are enough."""

import collections
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.waiting import give_up_on
from drunkard_env.checks import MAX_THREADS

Job = TypeVar("Job")
Result = TypeVar("Result")


def in_order(
    work: Callable[[Job, NDArray[np.bool_]], Result], jobs: Iterable[Job], threads: int
) -> Iterator[Result]:
    """Yield `work(job, stop)` for each job, with only a few results in memory at a time.

    The calling thread only waits, so Ctrl-C reaches it at once. It then sets `stop[0]`.
    """
    stop = np.zeros(1, np.bool_)
    running: collections.deque[Future[Result]] = collections.deque()
    pool = ThreadPoolExecutor(threads, initializer=give_up_on, initargs=(stop,))
    try:
        for job in jobs:
            running.append(pool.submit(work, job, stop))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        stop[0] = True
        pool.shutdown(wait=False, cancel_futures=True)


def in_slices(work: Callable[[int, int], None], count: int, threads: int, head_start: int) -> None:
    """Call `work(start, stop)` for slices of `range(count)`, all at once.

    The calling thread's slice is longer by `head_start`, since the others must first wake up.
    """
    shared = count - head_start
    ends = [head_start + shared * (thread + 1) // threads for thread in range(threads)]
    others = [_standing_pool().submit(work, *edges) for edges in itertools.pairwise(ends)]
    try:
        work(0, ends[0])
    finally:
        for other in others:
            other.result()


@functools.cache
def _standing_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS)


if hasattr(os, "register_at_fork"):
    # A forked child has none of its parent's threads.
    os.register_at_fork(after_in_child=_standing_pool.cache_clear)
