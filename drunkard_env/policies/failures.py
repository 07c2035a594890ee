"""Errors that name the agent, and the place in its own code."""

import contextlib
import copy
import functools
import inspect
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType

from drunkard_env.checks import printable
from drunkard_env.saved import SavedGame

_OUR_PACKAGES = ("drunkard_env", "drunkard_agents", "drunkard_training")
_LONGEST_CAUSE = 600
_MOST_FRAMES = 30


class AgentError(ValueError):
    """An agent's own fault.

    Args:
        name: The agent's.
        cause: What went wrong. It is cut to one short line.
        place: `FILE, line N` in the agent's code, if that is known.
    """

    traceback: str | None = None
    """As Python prints it, from where the agent's code was entered."""
    game: SavedGame | None = None
    """The game in which it failed, up to that pick."""
    games_done: int | None = None
    """How many games it had finished, if it played under limits."""

    def __init__(self, name: str, cause: str, place: str | None = None) -> None:
        super().__init__(name, cause, place)
        self.name = printable(name)
        self.cause = printable(" ".join(cause[:_LONGEST_CAUSE].split()))
        self.place = place and printable(place)

    def __str__(self) -> str:
        if self.place:
            return f"the agent {self.name} failed in {self.place}: {self.cause}"
        return f"the agent {self.name} failed: {self.cause}"


@contextlib.contextmanager
def blaming(name: str, refusal: type[Exception] = AgentError) -> Iterator[None]:
    """Any exception inside becomes an `AgentError`, but for Ctrl-C and a `refusal`."""
    try:
        yield
    except (refusal, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise failure_of(name, error) from error


def failure_of(name: str, error: BaseException) -> AgentError:
    """What the agent raised, as an error that names it."""
    if type(error) is AgentError:
        return copy.copy(error)  # The caller makes `error` its cause, which cannot be itself.
    failure = AgentError(name, _kind_and_text(error), _users_place(error))
    failure.traceback = _users_traceback(error)
    return failure


def in_several_games(name: str) -> AgentError:
    """The error for an object with `new_game()` that is asked in two games at once."""
    return AgentError(
        name,
        "an object with new_game() remembers one game, so it cannot fill several seats or envs "
        "at once. Give the class, and each gets an object of its own",
    )


def explain(error: BaseException) -> str:
    """An exception as a message. The kind of an error that we did not word is part of it."""
    text = _text_of(error) if isinstance(error, ValueError) else _kind_and_text(error)
    return "\n".join(map(printable, text.splitlines()))


def portable(error: BaseException) -> Exception:
    """An error that says the same, and that another process can unpickle.

    That process lacks the user's classes, so the error may neither be nor hold one of them.
    """
    if type(error) is AgentError:
        return error
    if isinstance(error, OSError) and error.errno:
        return OSError(error.errno, error.strerror, error.filename)
    if isinstance(error, TypeError):
        return TypeError(_text_of(error))
    return ValueError(explain(error))


def place_of(function: Callable[..., object]) -> str | None:
    """Where a user's function is defined."""
    with contextlib.suppress(Exception):  # An object's own `__getattr__` may raise anything.
        function = inspect.unwrap(function)
        code = function.__code__
        if is_users_code(code.co_filename, function.__module__):
            return f"{code.co_filename}, line {code.co_firstlineno}"
    return None


def is_users_code(file: str | None, module: str | None) -> bool:
    """Whether it is neither a library's nor ours."""
    if not file or file.startswith("<frozen"):
        return False
    if (module or "").partition(".")[0] in _OUR_PACKAGES:
        return False
    if "site-packages" in file or "dist-packages" in file:
        return False
    return not _is_in_standard_library(Path(file).absolute())


@functools.cache
def _standard_library() -> tuple[str, ...]:
    """Its folders. Windows keeps the compiled modules in one of their own."""
    folders = (
        sysconfig.get_path("stdlib"),
        Path(os.__file__).parent,
        Path(sys.base_prefix, "DLLs"),
    )
    return tuple(map(_real_path, folders))


def _is_in_standard_library(path: Path) -> bool:
    """The path may be a file or a folder. It ends in a separator, so only whole names match."""
    real_path = _real_path(path.parent) + path.name + os.sep
    return real_path.startswith(_standard_library())


@functools.cache
def _real_path(folder: str | Path) -> str:
    """Links are followed, since Homebrew's Python reaches its own library through one."""
    return os.path.realpath(folder).rstrip(os.sep) + os.sep


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:  # The user's own `__str__` has failed.
        return "(it has no text)"


def _kind_and_text(error: BaseException) -> str:
    notes = map(str, vars(error).get("__notes__", ()))
    return " ".join([f"{type(error).__name__}: {_text_of(error)}", *notes])


def _is_users_frame(frame: FrameType) -> bool:
    return is_users_code(frame.f_code.co_filename, frame.f_globals.get("__name__"))


def _users_place(error: BaseException) -> str | None:
    """The deepest line of a user's code that the error passed through."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return f"{error.filename}, line {error.lineno}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if _is_users_frame(frame):
            return f"{frame.f_code.co_filename}, line {line}"
    return None


def _users_traceback(error: BaseException) -> str:
    """Our own frames, which come first, would only hide the user's."""
    entry = error.__traceback__
    while entry and not _is_users_frame(entry.tb_frame):
        entry = entry.tb_next
    frames = traceback.format_tb(entry, limit=-_MOST_FRAMES)
    last_line = _kind_and_text(error)[:_LONGEST_CAUSE]
    text = "".join(["Traceback (most recent call last):\n", *frames, last_line])
    return "\n".join(map(printable, text.splitlines()))
