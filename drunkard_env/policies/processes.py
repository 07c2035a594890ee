"""Worker processes that end with their owner, however it ends, and whose deaths stay their own.

One *keeper* starts and ends them. It runs no user's code, so it can always act when its owner
has gone. On Linux it forks them, which spares each the imports.

The pools of loky and the standard library would not do: their workers outlive `kill -9`, one that
dies fails all jobs, and the standard ones run the user's script again.
"""

import contextlib
import ctypes
import functools
import multiprocessing
import os
import pickle
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

import cloudpickle

from drunkard_env.policies.failures import explain

_POLL_SECONDS = 0.1
_STARTING = threading.Lock()
_keepers: list[tuple[Any, Callable[[], Any]]] = []
"""In the owner: each with what connects to it. Only the last can be alive."""
_workers: dict[int, Any] = {}
"""In the keeper: by their process ids."""
_owner: Any = None
"""In a worker: its connection."""


class Worker:
    """A new process that answers calls. `failure` makes the error for its end, from the cause.

    On Linux the keeper calls `prepare` first, so that the worker finds that work done.
    """

    def __init__(self, failure: Callable[[str], Exception], prepare: Any = None) -> None:
        self._connect, self._owner_id, self._failure = _keeper(), os.getpid(), failure
        self._connection = self._connect()
        self._connection.send(("start", prepare, Path.cwd(), _environment()))
        self.pid, self.scratch = self._connection.recv()
        """`scratch` is its temporary folder, which goes when it ends."""

    def call(self, function: Any, *arguments: Any, hear: Any = None, check: Any = None) -> Any:
        """`function(*arguments)` there. `hear` gets what that `tell`s.

        `check` is called often meanwhile, and ends the process by raising.
        """
        if self._connection.closed or os.getpid() != self._owner_id:
            raise self._failure("its process was stopped, or belongs to one that has forked")
        request = cloudpickle.dumps((function, arguments))
        try:
            kind, content = self._exchange(request, hear, check)
        except (EOFError, ConnectionError):
            code = self.close()
            how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
            raise self._failure(f"its process {how}") from None
        except BaseException:  # Its answer would be taken for that of the next call.
            self.close()
            raise
        if kind == "error":
            raise content
        return content

    def close(self) -> int:
        """End it, and all the processes that it has started. Returns its exit code."""
        with self._connection, self._connect() as keeper:
            keeper.send(("end", self.pid))
            return int(keeper.recv())

    def _exchange(self, request: bytes, hear: Any, check: Any) -> tuple[str, Any]:
        self._connection.send_bytes(request)
        while True:
            while check and not self._connection.poll(_POLL_SECONDS):
                check()
            kind, content = self._connection.recv()
            if kind != "news":
                return kind, content
            hear(*content)


def tell(*news: Any) -> None:
    """In a worker: call the `hear` of the call under way."""
    _owner.send(("news", news))


def _environment() -> dict[str, str]:
    """A time limit can leave compiling out, but not the plain Python that would come before it."""
    paths = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
    usual = {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
    return usual | dict(os.environ) | {"PYTHONPATH": paths, "DRUNKARD_COMPILE_AT_ONCE": "1"}


def _keeper() -> Callable[[], Any]:
    """Connects to the keeper. Ctrl-C does not reach that, since it is the owner's to handle."""
    with _STARTING:
        if not _keepers or _keepers[-1][0].poll() is not None:
            process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", f"from {__name__} import keep; keep()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=sys.prefix,
                env=_environment(),
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            assert process.stdout
            _keepers.append((process, pickle.load(process.stdout)))
        return _keepers[-1][1]


def keep() -> None:
    """The keeper's life. The system closes its standard input when the owner dies."""
    lifeline, key = os.dup(0), secrets.token_bytes()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    tempfile.tempdir = folder = tempfile.mkdtemp(prefix="drunkard-")

    def end_with_owner() -> None:
        os.read(lifeline, 1)
        for pid in list(_workers):
            _end(pid)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    # A socket's path must be short.
    listener = Listener(
        None if sys.platform == "win32" else f"{folder}/s", backlog=128, authkey=key
    )
    threading.Thread(target=end_with_owner, daemon=True).start()
    with contextlib.suppress(OSError):
        os.write(1, pickle.dumps(functools.partial(Client, listener.address, authkey=key)))
    os.dup2(2, 1)  # What agents print must not get among the owner's results.
    while True:
        # The owner may break off at any point.
        with contextlib.suppress(EOFError, ConnectionError), listener.accept() as connection:
            kind, *arguments = connection.recv()
            connection.send(_start(connection, *arguments) if kind == "start" else _end(*arguments))


def _start(connection: Any, prepare: Any, *setting: Any) -> tuple[int, Path]:
    for pid in [pid for pid, (process, _) in _workers.items() if process.exitcode == 0]:
        _end(pid)  # Its `Worker` was dropped.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    if prepare and sys.platform == "linux":
        prepare()
    scratch = Path(tempfile.mkdtemp())
    process = context.Process(target=_serve, args=(connection, scratch, *setting))
    process.start()
    _workers[process.pid] = process, scratch
    return process.pid, scratch


def _end(pid: int) -> int:
    if not (known := _workers.pop(pid, None)):
        return 0
    process, scratch = known
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
    process.kill()
    process.join()
    shutil.rmtree(scratch, ignore_errors=True)
    return int(process.exitcode)


def _serve(connection: Any, scratch: Path, folder: Path, environment: dict[str, str]) -> None:
    """A worker's life. It also ends when its `Worker` is dropped."""
    global _owner
    _owner, tempfile.tempdir = connection, str(scratch)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:] = environment["PYTHONPATH"].split(os.pathsep)
    if sys.platform == "win32":
        _tie_children_to_this_process()
        os.environ["TMPDIR"] = str(scratch)  # They will have no time to clear up.
    else:
        os.setsid()
        os.register_at_fork(after_in_child=connection.close)  # Or a crash would not close it.
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            connection.send_bytes(_answer(connection.recv_bytes()))


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps(("answer", function(*arguments)))
    except Exception as error:
        is_known = type(error).__module__.startswith(("builtins", "drunkard_"))  # To the owner.
        return pickle.dumps(("error", error if is_known else ValueError(explain(error))))


def _tie_children_to_this_process() -> None:
    """Windows has no process groups. It ends all in a job when the last handle to that closes."""
    kernel: Any = ctypes.windll.kernel32  # type: ignore[attr-defined,unused-ignore]
    kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which is class 9
    limits[4] = 0x2000  # Its LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
