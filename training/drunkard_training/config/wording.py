"""How a message names an option: as a flag on the command line, and as a keyword in Python."""

import contextlib
import contextvars
import os
import re
import shlex
from collections.abc import Iterator

_AS_FLAGS = contextvars.ContextVar("as_flags", default=False)


@contextlib.contextmanager
def naming_flags() -> Iterator[None]:
    """For a command. It holds on this thread only, so what a worker raises must name no option."""
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


def worded(flags: str, keywords: str) -> str:
    return flags if _AS_FLAGS.get() else keywords


def switch(name: str) -> str:
    return worded(f"--{name}", f"{name}=True")


def shell_word(word: str, windows: bool = os.name == "nt") -> str:
    """Quoted for a command that the user will type. cmd.exe knows only double quotes."""
    if not windows:
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w\\/:.-]+", word) else f'"{word}"'
