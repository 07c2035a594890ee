"""Telling the time that goes into our own compiling from all other time."""

from collections.abc import Callable
from typing import Any

from numba.core import event


def tell_compiles(listener: Callable[[bool], None]) -> None:
    """From now on, call it with True when a kernel starts to compile, and with False after."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _event: Any) -> None:
            listener(True)

        def on_end(self, _event: Any) -> None:
            listener(False)

    event.register("drunkard:compile", Listener())
