"""Running a kernel as the plain Python that it is, for as long as that beats waiting to compile."""

import contextlib
import ctypes
import functools
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np

from drunkard_env._engine.machine.cache import engine_folder

SECONDS_PER_PROCESS = 2.0
SECONDS_PER_MACHINE = 15.0
"""About what the compile takes. Without this limit, a short script would stay slow for ever."""
LARGE_BYTES = 1_000_000
"""The records of some 300 games."""
_SECONDS_PER_MARK = 0.05


class Allowance:
    """The time that plain Python may still take. A file grows by a byte for each mark of it."""

    def __init__(self) -> None:
        self._spent = 0.0

    def covers(self, arguments: Iterable[Any]) -> bool:
        return self._spent < self._limit and _bytes_in(arguments) < LARGE_BYTES

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        start = time.thread_time()
        result = run_plain(function, *arguments)
        self.spend(time.thread_time() - start)
        return result

    def spend(self, seconds: float) -> None:
        before, self._spent = self._spent, self._spent + seconds
        marks = int(self._spent // _SECONDS_PER_MARK - before // _SECONDS_PER_MARK)
        if marks:
            with contextlib.suppress(OSError, RuntimeError):
                engine_folder().mkdir(parents=True, exist_ok=True)
                with (engine_folder() / "plain-time").open("ab") as file:
                    file.write(b"." * marks)

    @functools.cached_property
    def _limit(self) -> float:
        if os.environ.get("DRUNKARD_COMPILE_AT_ONCE", "0") not in ("", "0"):
            return 0.0
        earlier = 0.0
        with contextlib.suppress(OSError, RuntimeError):
            earlier = (engine_folder() / "plain-time").stat().st_size * _SECONDS_PER_MARK
        return min(SECONDS_PER_PROCESS, SECONDS_PER_MACHINE - earlier)


ALLOWANCE = Allowance()


def run_plain(function: Callable[..., Any], *arguments: Any) -> Any:
    """As in compiled code, random streams wrap round, and fields read as full-width integers."""
    games = [each.view(np.uint8) for each in arguments if _holds_records(each)]
    before = [each.copy() for each in games]
    try:
        with np.errstate(all="ignore"):
            return function(*map(_as_structs, arguments))
    except KeyboardInterrupt:  # A notebook goes on after it, so leave no lay half played.
        for now, then in zip(games, before, strict=True):
            now[...] = then
        raise


def _bytes_in(arguments: Iterable[Any]) -> int:
    return sum(
        _bytes_in(each) if isinstance(each, tuple) else getattr(each, "nbytes", 0)
        for each in arguments
    )


def _holds_records(argument: Any) -> bool:
    return isinstance(argument, np.ndarray) and bool(argument.dtype.names)


def _as_structs(argument: Any) -> Any:
    if _holds_records(argument):
        return (_struct(argument.dtype) * len(argument)).from_buffer(argument.view(np.uint8).data)
    return argument


@functools.cache
def _struct(record: np.dtype[Any]) -> type[ctypes.Structure]:
    return cast(type[ctypes.Structure], np.ctypeslib.as_ctypes_type(record))
