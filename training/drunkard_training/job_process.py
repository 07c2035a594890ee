"""One job in a new process, within limits on its agents' time and memory and on what they print."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from numba.core import event

from drunkard_env.checks import printable
from drunkard_env.policies import AgentError, Player
from drunkard_env.policies.processes.worker import Worker
from drunkard_training.limits import Limits, Watch
from drunkard_training.stopwatches import Reading, Stopwatch, reading_in

_LINES_SHOWN = 5
_LONGEST_LINE = 200
_BYTES_KEPT = 2**16
_STDOUT = 1
_STDERR = 2


class Conditions(NamedTuple):
    """How a job's process is to be set up, on this machine or on another."""

    seed: int
    limits: Limits | None
    names: list[str]
    """Of the agents that the limits are for."""
    resident: str | None
    """The name of the agent whose process it is. Memory that it shares with another is its own."""
    prepare: Callable[[], None] | None
    """See `Worker`."""


class Ended(NamedTuple):
    """How a job ended."""

    value: Any
    error: Exception | None
    printed: str = ""
    games: tuple[int, int] = (0, 0)
    """How many were done, and of how many."""


class Monitor(NamedTuple):
    """The files through which a job's processes show the watcher what they are doing."""

    folder: Path
    limits: Limits | None

    @property
    def printed(self) -> Path:
        """Where their output goes."""
        return self.folder / "printed"

    def stopwatch_file(self, place: int) -> Path:
        """That of the agent at this place in the job."""
        return self.folder / f"stopwatch-{place}"

    def limited(self, place: int, load: Callable[[], Player]) -> Player:
        """Load the agent at this place of the job, in the process where it will play."""
        if not self.limits:
            return load()
        _redirect_output(self.printed)
        stopwatch = Stopwatch(self.stopwatch_file(place), self.limits.seconds)
        event.register("drunkard:compile", _WhileCompiling(stopwatch))
        return stopwatch.timed_player(load)


def run_in_process(
    function: bytes, conditions: Conditions, is_stopped: Callable[[], bool]
) -> Ended:
    """Run a pickled function, which gets the job's `Monitor`.

    Without limits, what it prints goes straight to standard error.
    """
    with contextlib.ExitStack() as stack:
        worker = stack.enter_context(
            contextlib.closing(Worker(conditions.seed, conditions.prepare))
        )
        monitor = Monitor(worker.scratch, conditions.limits)
        printed = stack.enter_context(monitor.printed.open("w+b", buffering=0))
        watches = []
        if conditions.limits:
            for place, name in enumerate(conditions.names):
                watch = Watch(name, conditions.limits, monitor.stopwatch_file(place))
                watches.append(stack.enter_context(contextlib.closing(watch)))
        resident_first = sorted(watches, key=lambda watch: watch.name != conditions.resident)

        def check() -> None:
            if is_stopped():
                raise ValueError("the work was stopped")
            for watch in resident_first:
                watch.check()
            _cut_short(printed)

        try:
            ended = Ended(worker.call(_run, function, monitor, check=check), None)
        except Exception as error:
            ended = Ended(None, error)
        if watches:
            reading = watches[0].read()
            ended = ended._replace(games=(reading.games_done, reading.games))
        printed.seek(0)
        return ended._replace(printed=printed.read(_BYTES_KEPT).decode(errors="replace"))


def show_printed(name: str, printed: str) -> None:
    """Show the first lines that a job printed."""
    lines = [printable(line[:_LONGEST_LINE]) for line in printed.splitlines()]
    if len(lines) > _LINES_SHOWN:
        lines[_LINES_SHOWN:] = ["…"]
    if lines:
        heading = f"\n{name} printed:"  # It starts below the progress bar.
        sys.stderr.write("\n    ".join([heading, *lines]) + "\n")


def with_games_done(error: AgentError, done: int, games: int) -> AgentError:
    """Say how far the agent had come. An error with a line in its code needs no more words."""
    if games and not error.place:
        what, stop, remedy = error.cause.partition(". ")
        error.cause = f"{what}, after {done:,} of {games:,} games{stop}{remedy}"
    error.games_done = done
    return error


def _cut_short(printed: BinaryIO) -> None:
    """An endless loop that prints would fill the disk."""
    if printed.seek(0, os.SEEK_END) > _BYTES_KEPT:
        printed.truncate(_BYTES_KEPT)


# All below runs in the job's processes.

_games_counter: Reading | None = None
_real_stderr = sys.stderr


def count_games(_what: str, done: int, total: int) -> None:
    """A `Progress` for a job's games. With it, an agent that is stopped is told how far it came."""
    if _games_counter:
        _games_counter.games_done = done
        _games_counter.games = total


def _run(function: bytes, monitor: Monitor) -> Any:
    global _games_counter
    if monitor.stopwatch_file(0).exists():
        _games_counter = reading_in(monitor.stopwatch_file(0))
    return pickle.loads(function)(monitor)


def _redirect_output(path: Path) -> None:
    """Also what compiled libraries and child processes print."""
    global _real_stderr
    if getattr(sys.stderr, "name", None) == str(path):
        return  # Another agent of this job plays in the same process, and has done it.
    _real_stderr = os.fdopen(os.dup(_STDERR), "w", buffering=1, errors="backslashreplace")
    file = path.open("a", buffering=1, encoding="utf-8", errors="backslashreplace")
    sys.stdout = file
    sys.stderr = file
    os.dup2(file.fileno(), _STDOUT)
    os.dup2(file.fileno(), _STDERR)


class _WhileCompiling(event.Listener):  # type: ignore[misc]
    """Our compiling is not the agent's doing: neither its time, nor the notice that it prints."""

    def __init__(self, stopwatch: Stopwatch) -> None:
        self._stopwatch = stopwatch
        self._was_running = False

    def on_start(self, _event: object) -> None:
        self._was_running = self._stopwatch.is_running
        self._stopwatch.stop()
        sys.stderr = _real_stderr

    def on_end(self, _event: object) -> None:
        sys.stderr = sys.stdout
        if self._was_running:
            self._stopwatch.start()
