"""The owner's side: asking for a worker, and calling functions in it."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from drunkard_env.policies.processes import serving, supervisor

_POLL_SECONDS = 0.1


class WorkerDiedError(ChildProcessError):
    """A worker's process has ended. The text says how."""


class Worker:
    """A new process that answers calls.

    Args:
        seed: For the global generators of `random`, NumPy and torch in that process.
        prepare: On Linux the supervisor calls this first, so the worker finds that work done.
    """

    def __init__(self, seed: int, prepare: Callable[[], None] | None = None) -> None:
        self._connect = _way_to_supervisor()
        self._owner_pid = os.getpid()
        self._connection = self._connect()
        setting = serving.Setting(Path.cwd(), _environment(), seed)
        self._connection.send(supervisor.Start(setting, self._owner_pid, prepare))
        self.pid: int
        self.scratch: Path
        """Its temporary folder, which goes when it ends."""
        self.pid, self.scratch = self._connection.recv()

    def call(
        self,
        function: Callable[..., Any],
        *arguments: object,
        on_news: Callable[..., None] | None = None,
        check: Callable[[], None] | None = None,
    ) -> Any:
        """Return what `function(*arguments)` gives in the worker, or raise what it raises.

        Args:
            function: It travels by cloudpickle, as the arguments do.
            *arguments: For the function.
            on_news: Gets what the function passes to `tell_owner`.
            check: Called often while the function runs. It ends the worker by raising.
        """
        return self.call_pickled(cloudpickle.dumps((function, arguments)), on_news, check)

    def call_pickled(
        self,
        request: bytes,
        on_news: Callable[..., None] | None = None,
        check: Callable[[], None] | None = None,
    ) -> Any:
        """`call`, for a function and a tuple of arguments that are pickled already."""
        if self._connection.closed or os.getpid() != self._owner_pid:
            raise WorkerDiedError("its process was stopped, or belongs to one that has forked")
        try:
            self._connection.send_bytes(request)
            kind, content = self._reply(on_news, check)
        except (EOFError, ConnectionError):
            raise WorkerDiedError(_how_it_ended(self.close())) from None
        except BaseException:  # Its answer would be taken for that of the next call.
            self.close()
            raise
        if kind == "error":
            raise content
        return content

    def close(self) -> int:
        """End it, and all the processes that it has started. Returns its exit code."""
        with self._connection, self._connect() as to_supervisor:
            to_supervisor.send(supervisor.End(self.pid))
            return int(to_supervisor.recv())

    def _reply(
        self, on_news: Callable[..., None] | None, check: Callable[[], None] | None
    ) -> tuple[str, Any]:
        while True:
            while check and not self._connection.poll(_POLL_SECONDS):
                check()
            kind, content = self._connection.recv()
            if kind != "news":
                return kind, content
            if on_news:
                on_news(*content)


def _how_it_ended(exit_code: int) -> str:
    if exit_code < 0:
        return f"its process was killed by signal {-exit_code}"
    return f"its process ended with exit code {exit_code}"


def _environment() -> dict[str, str]:
    environment = {"OMP_NUM_THREADS": "1", **os.environ}
    environment["PYTHONPATH"] = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
    # The order in which a set of strings is walked follows from this, so it must not vary.
    environment["PYTHONHASHSEED"] = "0"
    # A time limit's clock stops for compiling, but would run during slow plain Python.
    environment["DRUNKARD_COMPILE_AT_ONCE"] = "1"
    return environment


class _RunningSupervisor(NamedTuple):
    process: "subprocess.Popen[bytes]"
    connect: Callable[[], Connection]


_supervisor: _RunningSupervisor | None = None
_ONE_START_AT_A_TIME = threading.Lock()


def _way_to_supervisor() -> Callable[[], Connection]:
    """The first call starts one. A worker uses the one that started it."""
    global _supervisor
    if serving.links:
        return serving.links.connect_to_supervisor
    with _ONE_START_AT_A_TIME:
        if _supervisor is None or _supervisor.process.poll() is not None:
            _supervisor = _start_supervisor()
        return _supervisor.connect


def _start_supervisor() -> _RunningSupervisor:
    """It gets a session of its own, since Ctrl-C is the owner's to handle."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-u", "-c", f"from {supervisor.__name__} import main; main()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=sys.prefix,
        env=_environment(),
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdout
    return _RunningSupervisor(process, pickle.load(process.stdout))
