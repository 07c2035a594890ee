"""Watching an agent from outside its process: its time and its memory."""

import contextlib
import ctypes
import math
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from drunkard_env.policies import AgentError
from drunkard_training.stopwatches import Reading

CLOCK_FACTOR = 5
"""An agent that sleeps uses no processor time. By the clock it gets so many times its limit."""
_SECONDS_BETWEEN_SEARCHES = 1


class Limits(NamedTuple):
    """What one agent may use for its import and its games."""

    seconds: float | None
    """Its own processor time. The engine, its rivals and our compiling do not count."""
    megabytes: int
    """For its process and all that this has started."""


class OutOfTimeError(AgentError):
    """An agent has passed its limit on time."""


class Watch:
    """The watcher's side of one agent's `Stopwatch`. It makes the file that the two share."""

    def __init__(self, name: str, limits: Limits, file: Path) -> None:
        self.name = name
        self._limits = limits
        self._file = file.open("w+b", buffering=0)  # Kept open, to be read after a crash too.
        self._file.write(Reading(deadline=math.inf))
        self._clock_seconds = 0.0
        self._checked_at = time.monotonic()
        self._children: list[psutil.Process] = []
        self._children_found_at = self._checked_at

    def close(self) -> None:
        """Let go of the file."""
        self._file.close()

    def read(self) -> Reading:
        """What the stopwatch shows now."""
        self._file.seek(0)
        return Reading.from_buffer_copy(self._file.read(ctypes.sizeof(Reading)))

    def check(self) -> None:
        """Raise an `AgentError` if the agent has passed a limit. Call it often."""
        pid = self.read().pid
        if not pid:
            self._checked_at = time.monotonic()
            return
        with contextlib.suppress(psutil.Error):  # It has just ended, which its caller will notice.
            process = psutil.Process(pid)
            children = self._children_of(process)
            if self._limits.seconds:
                self._check_time(_processor_seconds(process, children), self._limits.seconds)
            self._check_memory(_megabytes(process, children))

    def _children_of(self, process: psutil.Process) -> list[psutil.Process]:
        """Finding them reads about every process of the machine, so it is not done each time."""
        now = time.monotonic()
        if now - self._children_found_at > _SECONDS_BETWEEN_SEARCHES:
            self._children = process.children(recursive=True)
            self._children_found_at = now
        return self._children

    def _check_time(self, processor_seconds: float, limit: float) -> None:
        deadline = self.read().deadline
        if processor_seconds > deadline:
            cause = f"it took longer than the limit of {limit:g} seconds of processor time"
            raise OutOfTimeError(self.name, f"{cause}. Make it faster, or raise --timeout")
        now = time.monotonic()
        if deadline != math.inf:
            self._clock_seconds += now - self._checked_at
        self._checked_at = now
        if self._clock_seconds > CLOCK_FACTOR * limit:
            cause = (
                f"it took longer than the limit of {CLOCK_FACTOR * limit:g} seconds by the clock"
            )
            raise OutOfTimeError(self.name, f"{cause}. Take out what makes it sleep or wait")

    def _check_memory(self, megabytes: float) -> None:
        if megabytes > self._limits.megabytes:
            cause = f"it took more than the limit of {self._limits.megabytes:,} MB"
            raise AgentError(self.name, f"{cause}. Make it keep less, or raise --memory")


def _processor_seconds(process: psutil.Process, children: list[psutil.Process]) -> float:
    seconds = 0.0
    for each in (process, *children):
        with contextlib.suppress(psutil.Error):  # A child has just ended.
            times = each.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _megabytes(process: psutil.Process, children: list[psutil.Process]) -> float:
    size: int = process.memory_info().rss
    for child in children:
        with contextlib.suppress(psutil.Error):  # It has just ended.
            size += _bytes_of_its_own(child)
    return size / 1e6


def _bytes_of_its_own(child: psutil.Process) -> int:
    """A child shares most of its pages with its parent, where they have been counted."""
    try:
        return int(child.memory_full_info().uss)
    except (psutil.AccessDenied, OSError):  # macOS tells that only to root, and Wine never.
        return int(child.memory_info().rss)
