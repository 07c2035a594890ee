"""While a kernel compiles: saying what the wait is for, and ending it on Ctrl-C."""

import contextlib
import functools
import signal
import sys
import threading
from collections.abc import Iterator

from numba.core import event

from drunkard_env._engine.machine.types import Array

_THREAD = threading.local()


def give_up_on(stop: Array[bool]) -> None:
    """Have this thread, which Ctrl-C does not reach, give up compiling once `stop[0]` is set."""
    _THREAD.stop = stop


@contextlib.contextmanager
def waiting_for(subject: str) -> Iterator[None]:
    """Wrap a compile. If Numba has work to do, this names the `subject` on stderr."""
    stop: Array[bool] = getattr(_THREAD, "stop", [False])
    with _holding_ctrl_c(stop), event.install_listener("numba:run_pass", _Passes(subject, stop)):
        yield
    if stop[0]:
        raise KeyboardInterrupt


@contextlib.contextmanager
def _holding_ctrl_c(stop: Array[bool]) -> Iterator[None]:
    """Have Ctrl-C only set `stop[0]`, since LLVM's calls back to Python would swallow an error."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def set_stop(*_: object) -> None:
        stop[0] = True

    signal.signal(signal.SIGINT, set_stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class _Passes(event.Listener):  # type: ignore[misc]
    """Listens to the steps of a compile, which Numba calls passes. Cached code has none."""

    def __init__(self, subject: str, stop: Array[bool]) -> None:
        self._subject = subject
        self._stop = stop
        self._thread = threading.get_ident()

    def on_start(self, _event: event.Event) -> None:
        if threading.get_ident() == self._thread:  # Other threads' passes come here too.
            _announce(self._subject)
            if self._stop[0]:
                raise KeyboardInterrupt

    def on_end(self, _event: event.Event) -> None:
        pass


@functools.cache
def _announce(subject: str) -> None:
    print(f"drunkard-env: compiling {subject}, to run fast from now on.", file=sys.stderr)
