"""Telling how far long work has come."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

from tqdm import tqdm

Progress = Callable[[str, int, int], None]
"""Gets what is being done, how much of it is done, and the total."""

_QUIET_SECONDS = 3


def unheard(_what: str, _done: int, _total: int) -> None:
    """For work that nobody watches."""


@contextlib.contextmanager
def progress_bar(given: Progress | None = None) -> Iterator[Progress]:
    """Yields the caller's own `Progress`, or one that draws a bar in a terminal or a notebook.

    Short work shows nothing.
    """
    bar: Any = None

    def draw(what: str, done: int, total: int) -> None:
        nonlocal bar
        if bar is None or total != bar.total or done < bar.n:
            if bar is not None:
                bar.close()
            bar = tqdm(
                total=total,
                delay=_QUIET_SECONDS,
                mininterval=0.2 if sys.stderr.isatty() else 2,  # A log keeps every frame.
                miniters=0,
                bar_format="{l_bar}{bar}| {elapsed}, {remaining} to go",
            )
        bar.set_description(what, refresh=False)
        bar.update(done - bar.n)

    try:
        yield given or draw
    finally:
        if bar is not None:
            bar.close()
