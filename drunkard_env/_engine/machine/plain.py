"""Running a kernel as the plain Python that it is, for as long as that beats waiting to compile."""

import contextlib
import ctypes
import functools
import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeGuard, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from drunkard_env._engine.machine.cache import engine_folder

Result = TypeVar("Result")

SECONDS_PER_PROCESS = 2.0
SECONDS_PER_MACHINE = 15.0
"""About what the compile takes. Without this limit, a short script would stay slow for ever."""
LARGE_BYTES = 1_000_000
"""The records of some 300 games."""
_SECONDS_PER_MARK = 0.05


class Allowance:
    """The time that plain Python may still take, in this process and on this machine.

    The machine's time is kept in a file, which grows by one mark for each twentieth of a second.
    Processes can add to it at the same time, with no lock.
    """

    def __init__(self) -> None:
        self._spent = 0.0

    def covers(self, arguments: Iterable[object]) -> bool:
        """Whether a call with these arguments should still run as plain Python."""
        return self._spent < self._limit and _bytes_in(arguments) < LARGE_BYTES

    def run(self, function: Callable[..., Result], *arguments: object) -> Result:
        """Run a kernel as plain Python, and count the time that it takes."""
        start = time.thread_time()
        result = run_plain(function, *arguments)
        self.spend(time.thread_time() - start)
        return result

    def spend(self, seconds: float) -> None:
        """Count this time against both limits."""
        marks_before = int(self._spent // _SECONDS_PER_MARK)
        self._spent += seconds
        marks = int(self._spent // _SECONDS_PER_MARK) - marks_before
        if marks:
            with contextlib.suppress(OSError, RuntimeError):
                engine_folder().mkdir(parents=True, exist_ok=True)
                with _marks_file().open("ab") as file:
                    file.write(b"." * marks)

    @functools.cached_property
    def _limit(self) -> float:
        if os.environ.get("DRUNKARD_COMPILE_AT_ONCE", "0") not in ("", "0"):
            return 0.0
        earlier = 0.0
        with contextlib.suppress(OSError, RuntimeError):
            earlier = _marks_file().stat().st_size * _SECONDS_PER_MARK
        return min(SECONDS_PER_PROCESS, SECONDS_PER_MACHINE - earlier)


ALLOWANCE = Allowance()


def run_plain(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a compiled function's Python source, so that it gives what its machine code gives.

    As in compiled code, random streams wrap round, and fields read as full-width integers.
    """
    games = [each.view(np.uint8) for each in arguments if _holds_records(each)]
    before = [each.copy() for each in games]
    try:
        with np.errstate(all="ignore"):
            return function(*map(_as_structs, arguments))
    except KeyboardInterrupt:  # A notebook goes on after it, so leave no lay half played.
        for now, then in zip(games, before, strict=True):
            now[...] = then
        raise


def _marks_file() -> Path:
    return engine_folder() / "plain-time"


def _bytes_in(arguments: Iterable[object]) -> int:
    size = 0
    for argument in arguments:
        if isinstance(argument, tuple):
            size += _bytes_in(argument)
        else:
            size += getattr(argument, "nbytes", 0)
    return size


def _holds_records(argument: object) -> TypeGuard[NDArray[np.void]]:
    return isinstance(argument, np.ndarray) and bool(argument.dtype.names)


def _as_structs(argument: object) -> object:
    """Records as C structs over the same bytes. Their fields read as attributes, and quickly."""
    if not _holds_records(argument):
        return argument
    array_type = _struct(argument.dtype) * len(argument)
    return array_type.from_buffer(argument.view(np.uint8).data)


@functools.cache
def _struct(record: np.dtype[Any]) -> type[ctypes.Structure]:
    return cast(type[ctypes.Structure], np.ctypeslib.as_ctypes_type(record))
