"""Errors that name the agent, and the place in its own code."""

import contextlib
import inspect
import sysconfig
import traceback
from collections.abc import Iterator
from typing import Any

from drunkard_env.checks import printable

_OURS = ("drunkard_env", "drunkard_agents", "drunkard_training")
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib"), "<frozen")
_LONGEST_CAUSE = 600


class AgentError(ValueError):
    """An agent's own fault. `place` is `FILE, line N`, if that is known."""

    def __init__(self, name: str, cause: str, place: str | None = None) -> None:
        super().__init__(name, cause, place)
        self.name, self.place = printable(name), place and printable(place)
        self.cause = printable(" ".join(cause[:_LONGEST_CAUSE].split()))

    def __str__(self) -> str:
        place = f" in {self.place}" if self.place else ""
        return f"the agent {self.name} failed{place}: {self.cause}"


@contextlib.contextmanager
def blaming(name: str, refusal: type[Exception] = AgentError) -> Iterator[None]:
    """Any exception inside but a `refusal` becomes an `AgentError`."""
    try:
        yield
    except refusal:
        raise
    except (Exception, SystemExit) as error:
        raise failure_of(name, error) from error


def failure_of(name: str, error: BaseException) -> AgentError:
    if isinstance(error, AgentError):
        return AgentError(*error.args)
    cause = " ".join([f"{type(error).__name__}: {error}", *getattr(error, "__notes__", ())])
    return AgentError(name, cause, _users_place(error))


def explain(error: BaseException) -> str:
    """An exception as a message. The kind of an error that we did not word is part of it."""
    text = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    return "\n".join(map(printable, text.splitlines()))


def place_of(function: Any) -> str | None:
    """Where a user's function is defined."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    is_theirs = code and is_users_code(code.co_filename, function.__module__)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code and is_theirs else None


def is_users_code(file: str | None, module: str | None) -> bool:
    """Whether it is neither a library's nor ours."""
    if not file or (module or "").partition(".")[0] in _OURS:
        return False
    installed = "site-packages" in file or "dist-packages" in file
    return not (installed or file.startswith(_STANDARD_LIBRARY))


def _users_place(error: BaseException) -> str | None:
    """The deepest line of a user's code that the error passed through."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users_code(frame.f_code.co_filename, frame.f_globals.get("__name__"))
    ]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    return "{}, line {}".format(*places[-1]) if places else None
