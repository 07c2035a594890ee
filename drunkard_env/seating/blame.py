"""Errors that name the agent, and the place in its own code."""

import contextlib
import inspect
import os
import sysconfig
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

_OURS = ("drunkard_env", "drunkard_agents", "drunkard_training")
_LIBRARIES = (*(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")), "<frozen")
_BLAME = "the agent "


def name_of(agent: Any) -> str:
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent)
    if isinstance(agent, np.ndarray | list | tuple):
        return "the action table"
    names = (getattr(agent, attribute, None) for attribute in ("name", "__name__"))
    return next((name for name in names if isinstance(name, str)), type(agent).__name__).strip("<>")


def place_of(function: Any) -> str:
    """` (FILE, line N)` for a function's definition, or nothing."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return f" ({code.co_filename}, line {code.co_firstlineno})" if code else ""


@contextlib.contextmanager
def blaming(name: str, keeps_type: bool = False) -> Iterator[None]:
    """An exception inside becomes a ValueError that says it all, or else gets that as a note."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if is_blamed(error):
            raise
        place = _users_place(error)
        message = f"{_BLAME}{name} failed{place}: {type(error).__name__}: {error}"
        if not keeps_type or isinstance(error, SystemExit):
            raise ValueError(message) from error
        if place:
            error.add_note(message)
        raise


def explain(error: BaseException) -> str:
    """An exception in one message: whose it is, if it is an agent's, and what went wrong."""
    notes = [note for note in getattr(error, "__notes__", ()) if note.startswith(_BLAME)]
    plain = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    return str(notes[0]) if notes else plain


def is_blamed(error: BaseException) -> bool:
    return explain(error).startswith(_BLAME)


def _users_place(error: BaseException) -> str:
    """The deepest line that is neither a library's nor ours."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(_LIBRARIES)
        and frame.f_globals.get("__name__", "").partition(".")[0] not in _OURS
    ]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    return " in {}, line {}".format(*places[-1]) if places else ""
