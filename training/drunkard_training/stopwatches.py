"""Counting an agent's own processor time, in such a way that another process can watch it."""

import ctypes
import dataclasses
import math
import mmap
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from drunkard_env.policies import Player


class Reading(ctypes.Structure):
    """What a stopwatch shows. It lies in a file that both processes see."""

    _fields_ = (
        ("pid", ctypes.c_int64),
        ("deadline", ctypes.c_double),
        ("games_done", ctypes.c_int64),
        ("games", ctypes.c_int64),
    )
    pid: int
    """The process in which the agent plays, or 0 before it has one."""
    deadline: float
    """The processor time of that process at which the agent's is used up.

    It is infinite while the agent is not being asked, so the engine and rivals cost it nothing.
    """
    games_done: int
    games: int


class Stopwatch:
    """It runs only while one agent's code does. Make it in that agent's process.

    Args:
        file: It holds the `Reading`.
        seconds: The agent's limit, if it has one.
    """

    def __init__(self, file: Path, seconds: float | None) -> None:
        self.reading = reading_in(file)
        self.reading.pid = os.getpid()
        self._seconds_left = seconds or math.inf

    @property
    def is_running(self) -> bool:
        """Never, if there is no limit."""
        return self.reading.deadline != math.inf

    def start(self) -> None:
        """The agent's code is about to run."""
        self.reading.deadline = time.process_time() + self._seconds_left

    def stop(self) -> None:
        """The agent's code has returned. A deadline that has passed stays, for the watcher."""
        if self.is_running:
            self._seconds_left = self.reading.deadline - time.process_time()
        if self._seconds_left >= 0:
            self.reading.deadline = math.inf

    def timed_player(self, load: Callable[[], Player]) -> Player:
        """Load a player on this watch, and have every later call of its code run on it too."""
        if self._seconds_left == math.inf:
            return load()
        player: Player = self._timed(load)()
        # It has no source any more, since a copy in another process would not be timed.
        return dataclasses.replace(player.with_code_wrapped(self._timed), source=None)

    def _timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A function that it returns is timed too, as the policy that `bind` gives."""

        def timed(*arguments: object) -> Any:
            self.start()
            try:
                answer = function(*arguments)
            finally:
                self.stop()
            if callable(answer):
                return self._timed(answer)
            return answer

        timed.__wrapped__ = function  # type: ignore[attr-defined]  # An error names its line.
        return timed


def reading_in(file: Path) -> Reading:
    """Setting one of its fields writes to the file."""
    with file.open("r+b") as opened:
        return Reading.from_buffer(mmap.mmap(opened.fileno(), 0))
