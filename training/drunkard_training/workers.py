"""Worker processes that end with their parent, however it ends, and whose deaths stay their own.

The pools of joblib and the standard library do neither: their workers outlive `kill -9`, and one
that dies takes all jobs with it.
"""

import contextlib
import ctypes
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any

import cloudpickle

from drunkard_env.checks import printable
from drunkard_env.core.compiling import tell_compiles

# On Windows, Ctrl-C reaches the workers too. It is for the parent to handle.
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"from {__name__} import serve; serve()"
)
_LINES_KEPT, _LINE_BYTES = 5, 200


class Workers:
    """Each call gets a new process. With `printed`, what it prints is cut short and put there."""

    def __init__(self) -> None:
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._lock, self._closed = threading.Lock(), False

    def call(
        self, function: Callable[[], Any], timeout: float | None, printed: list[str] | None
    ) -> Any:
        """Raises ChildProcessError if it dies or runs out of time."""
        packed, process = cloudpickle.dumps(function), self._start(printed is not None)
        assert process.stdin
        messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        readers = [_in_background(_read_messages, process.stdout, messages)]
        if printed is not None:
            readers.append(_in_background(_read_lines, process.stderr, printed))
        try:
            with contextlib.suppress(OSError):  # If it has died, `_await_answer` says how.
                pickle.dump(packed, process.stdin)
                process.stdin.flush()
            return _await_answer(process, messages, timeout)
        finally:
            self._end(process)
            with contextlib.suppress(OSError):
                process.stdin.close()
            for reader in readers:
                reader.join(5)

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in list(self._processes):
            self._end(process)

    def _start(self, captures: bool) -> "subprocess.Popen[bytes]":
        settings = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        if captures:  # The time limit leaves compiling out, and could not leave out plain Python.
            settings |= {"PYTHONIOENCODING": "utf-8:backslashreplace"}
            settings |= {"DRUNKARD_COMPILE_AT_ONCE": "1"}
        with self._lock:
            if self._closed:
                raise ChildProcessError("the work was stopped")
            process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _START],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if captures else None,
                env={"OMP_NUM_THREADS": "1", **os.environ, **settings},
                start_new_session=True,
            )
            self._processes.add(process)
        return process

    def _end(self, process: "subprocess.Popen[bytes]") -> None:
        """And all the processes that it has started."""
        with self._lock:
            if process in self._processes and sys.platform != "win32":
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            self._processes.discard(process)
        process.kill()
        process.wait()


def _await_answer(
    process: "subprocess.Popen[bytes]", messages: "queue.SimpleQueue[Any]", timeout: float | None
) -> Any:
    """A message is the answer in a list, or whether the clock now runs."""
    left, clock_runs, has_ended = timeout or math.inf, False, False
    while left > 0:
        start, was_running = time.monotonic(), clock_runs
        try:
            # Its own children may hold the pipe open, so the end of the pipe is not waited for.
            if isinstance(message := messages.get(timeout=0.1), list):
                return message[0]
            clock_runs = message
        except queue.Empty:
            if has_ended:
                code = process.wait()
                how = (
                    f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
                )
                raise ChildProcessError(f"its process {how}") from None
            has_ended = process.poll() is not None
        left -= (time.monotonic() - start) * was_running
    raise ChildProcessError(f"it took longer than the limit of {timeout:g} seconds")


def _in_background(function: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _read_messages(pipe: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    with pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))


def _read_lines(pipe: IO[bytes], printed: list[str]) -> None:
    with pipe:
        while len(printed) < _LINES_KEPT and (line := pipe.readline(_LINE_BYTES)):
            printed.append(printable(line.decode(errors="replace").rstrip()))
        left_out = sum(max(chunk.count(b"\n"), 1) for chunk in iter(lambda: pipe.read(2**16), b""))
    if left_out:
        printed.append(f"… and {left_out:,} more line{'s' * (left_out > 1)}")


def serve() -> None:
    """The worker's side. The system closes the pipe of calls when the parent dies."""
    incoming, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What an agent prints must not get among the answers.
    if sys.platform == "win32":
        _tie_children_to_this_process()
    packed = pickle.load(incoming)

    def end_with_parent() -> None:
        incoming.read()
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    def send(message: object) -> None:
        answers.write(pickle.dumps(message))
        answers.flush()

    _in_background(end_with_parent)
    function = pickle.loads(packed)
    tell_compiles(lambda is_compiling: send(not is_compiling))
    send(True)
    send([function()])


def _tie_children_to_this_process() -> None:
    """Windows has no process groups. It ends all in a job when the last handle to that closes."""
    kernel: Any = ctypes.windll.kernel32  # type: ignore[attr-defined,unused-ignore]
    kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which is class 9
    limits[4] = 0x2000  # Its LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
