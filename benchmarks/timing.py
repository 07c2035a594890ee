"""Medians of interleaved repeats, so that a busy spell hits every contender alike."""

import statistics
import time
from collections.abc import Callable

Trial = Callable[[], float]


def rate_of(work: Callable[[], int]) -> Trial:
    """`work` returns how many things it did. The trial returns how many that is a second."""

    def trial() -> float:
        start = time.perf_counter()
        return work() / (time.perf_counter() - start)

    return trial


def medians(setups: dict[str, Callable[[], Trial]], repeats: int) -> dict[str, float | str]:
    """Each contender's median, or why it was skipped. One round to warm up is not counted."""
    trials, skipped = {}, {}
    for name, setup in setups.items():
        try:
            trials[name] = setup()
        except ImportError as error:
            skipped[name] = f"skipped: {error}"
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(repeats + 1)][1:]
    return {
        name: skipped.get(name) or statistics.median(each[name] for each in rounds)
        for name in setups
    }
