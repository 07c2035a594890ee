"""While a kernel compiles: saying what the wait is for, and ending it on Ctrl-C."""

import contextlib
import functools
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

from numba.core import event

_THREAD = threading.local()


def give_up_on(stop: Any) -> None:
    """Have this thread, which Ctrl-C does not reach, give up compiling once `stop[0]` is set."""
    _THREAD.stop = stop


@contextlib.contextmanager
def waiting_for(subject: str) -> Iterator[None]:
    """Ctrl-C is held until Numba's next pass, for LLVM's calls back to Python would swallow it."""
    stop = getattr(_THREAD, "stop", [False])
    holds = threading.current_thread() is threading.main_thread()
    if holds := holds and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: stop.__setitem__(0, True))
    try:
        with event.install_listener("numba:run_pass", _Passes(subject, stop)):
            yield
    finally:
        if holds:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if stop[0]:
        raise KeyboardInterrupt


class _Passes(event.Listener):  # type: ignore[misc]
    """Numba runs none for code that it finds in its cache. It tells of every thread's passes."""

    def __init__(self, subject: str, stop: Any) -> None:
        self._subject, self._stop, self._thread = subject, stop, threading.get_ident()

    def on_start(self, _event: Any) -> None:
        if threading.get_ident() == self._thread:
            _announce(self._subject)
            if self._stop[0]:
                raise KeyboardInterrupt

    def on_end(self, _event: Any) -> None:
        pass


@functools.cache
def _announce(subject: str) -> None:
    print(f"drunkard-env: compiling {subject}, to run fast from now on.", file=sys.stderr)
