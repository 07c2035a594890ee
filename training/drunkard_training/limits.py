"""One call in a new process, within limits on its time, its memory and what it prints."""

import contextlib
import functools
import importlib
import math
import os
import pickle
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numba
import psutil
from numba.core import event

from drunkard_env.checks import printable
from drunkard_env.policies.processes import Worker, tell

_LINES_SHOWN, _LINE_LENGTH, _BYTES_KEPT = 5, 200, 2**16


class Limits(NamedTuple):
    seconds: float | None
    """The time that our own code takes to start and to compile does not count."""
    megabytes: int
    """For the process and all that it has started."""


class OutOfTimeError(ChildProcessError):
    pass


class Ended(NamedTuple):
    value: Any
    error: Exception | None
    """A ChildProcessError if the process died or was stopped."""
    printed: str


def run_in_process(call: bytes, limits: Limits | None, is_stopped: Callable[[], bool]) -> Ended:
    """Run a pickled function. Without limits, what it prints goes straight to stderr."""
    worker = Worker(ChildProcessError, _warm_up)
    path, process = worker.scratch / "printed", psutil.Process(worker.pid)
    spent, last, is_paused = 0.0, time.monotonic(), True

    def hear(pauses: bool) -> None:
        nonlocal is_paused
        check()
        is_paused = pauses

    def check() -> None:
        nonlocal spent, last
        now = time.monotonic()
        spent, last = spent + (0 if is_paused else now - last), now
        if is_stopped():
            raise ChildProcessError("the work was stopped")
        if limits and spent > (limits.seconds or math.inf):
            raise OutOfTimeError(f"it took longer than the limit of {limits.seconds:g} seconds")
        if limits and _megabytes(process) > limits.megabytes:
            raise ChildProcessError(f"it took more than the limit of {limits.megabytes:,} MB")
        if printed.seek(0, os.SEEK_END) > _BYTES_KEPT:  # Or an endless loop could fill the disk.
            printed.truncate(_BYTES_KEPT)

    with contextlib.closing(worker), path.open("w+b", buffering=0) as printed:
        value, error = None, None
        try:
            value = worker.call(_run, call, path if limits else None, hear=hear, check=check)
        except Exception as raised:
            error = raised
        printed.seek(0)
        return Ended(value, error, printed.read(_BYTES_KEPT).decode(errors="replace"))


def show_printed(name: str, printed: str) -> None:
    if lines := [printable(line[:_LINE_LENGTH]) for line in printed.splitlines()]:
        shown = [*lines[:_LINES_SHOWN], "…"] if len(lines) > _LINES_SHOWN else lines
        sys.stderr.write("\n    ".join([f"\n{name} printed:", *shown]) + "\n")  # Below the bar.


def _megabytes(process: psutil.Process) -> float:
    with contextlib.suppress(psutil.Error):  # One has just ended.
        return sum(each.memory_info().rss for each in (process, *process.children(True))) / 1e6
    return 0


@functools.cache
def _warm_up() -> None:
    """What every job would spend its first second on."""
    importlib.import_module("drunkard_training.evaluation.comparison")
    numba.njit(lambda: 0)()


class _PausesTheClock(event.Listener):  # type: ignore[misc]
    def on_start(self, _event: Any) -> None:
        tell(True)

    def on_end(self, _event: Any) -> None:
        tell(False)


def _run(call: bytes, printed: Path | None) -> Any:
    if printed:
        file = printed.open("a", buffering=1, encoding="utf-8", errors="backslashreplace")
        sys.stdout = sys.stderr = file
        os.dup2(file.fileno(), 1), os.dup2(file.fileno(), 2)
        event.register("drunkard:compile", _PausesTheClock())
    function = pickle.loads(call)
    tell(False)
    return function()
