"""Medians of interleaved repeats, so that a busy spell hits every contender alike."""

import os
import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

Trial = Callable[[], float]


def rate_of(work: Callable[[], int]) -> Trial:
    """`work` returns how many things it did. The trial returns how many that is a second."""

    def trial() -> float:
        start = time.perf_counter()
        return work() / (time.perf_counter() - start)

    return trial


def in_checkout(checkout: Path, setup: Callable[[], Trial]) -> Trial:
    """The same trial on the code of another checkout, in a process that waits between rounds."""
    folders = (Path(__file__).parent, checkout, checkout / "agents", checkout / "training")
    code = "import pickle, sys; trial = pickle.load(sys.stdin.buffer)()\n"
    code += "while sys.stdin.buffer.readline(): print(trial(), flush=True)"
    process = subprocess.Popen(
        [sys.executable, "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))},
    )
    orders = process.stdin
    answers = process.stdout
    assert orders
    assert answers
    orders.write(pickle.dumps(setup))

    def trial() -> float:
        orders.write(b"\n")
        return float(answers.readline())

    return trial


def medians(setups: dict[str, Callable[[], Trial]], repeats: int) -> dict[str, float | str]:
    """Each contender's median, or why it was skipped. One round to warm up is not counted."""
    trials = {}
    skipped = {}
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
