"""Telling how far long work has come."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import NoReturn

from tqdm import tqdm

Progress = Callable[[str, int, int], None]
"""Gets what is being done, how much of it is done, and the total."""

_QUIET_SECONDS = 3


def no_progress(_what: str, _done: int, _total: int) -> None:
    """For work that nobody watches."""


@contextlib.contextmanager
def progress_bar(given: Progress | None = None) -> Iterator[Progress]:
    """Yields the caller's own `Progress`, or one that draws a bar in a terminal or a notebook.

    Short work shows nothing.
    """
    bar = _Bar()
    with contextlib.closing(bar):
        yield given or bar.draw


class _Bar:
    """Shows one piece of work after another, each with a bar of its own."""

    def __init__(self) -> None:
        self._bar: tqdm[NoReturn] | None = None

    def draw(self, what: str, done: int, total: int) -> None:
        bar = self._bar
        if bar is None or total != bar.total or done < bar.n:
            bar = self._start_anew(total)
        bar.set_description(what, refresh=False)
        bar.update(done - bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _start_anew(self, total: int) -> "tqdm[NoReturn]":
        self.close()
        seconds_a_frame = 0.2 if sys.stderr.isatty() else 2  # A log keeps every frame.
        self._bar = tqdm(
            total=total,
            delay=_QUIET_SECONDS,
            mininterval=seconds_a_frame,
            miniters=0,
            bar_format="{l_bar}{bar}| {elapsed}, {remaining} to go",
        )
        return self._bar
