"""Worker processes that end with their parent, however it ends, and whose deaths stay their own.

The pools of joblib and the standard library do neither: their workers outlive `kill -9`, and one
that dies takes all jobs with it.
"""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

# Ctrl-C reaches the whole process group, and is for the parent to handle.
_START = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    f"from {__name__} import serve; serve()"
)


class Workers:
    """Each thread that calls gets a process of its own, and a new one if that has died."""

    def __init__(self) -> None:
        self._processes: dict[int, Any] = {}
        self._lock, self._closed = threading.Lock(), False

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        process = self._process()
        try:
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            code = _end(process)
        how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
        raise ChildProcessError(f"its process {how}")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._processes.values():
                process.kill()
                _end(process)

    def _process(self) -> Any:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise ChildProcessError("the work was stopped")
            if thread not in self._processes or self._processes[thread].poll() is not None:
                self._processes[thread] = subprocess.Popen(
                    [sys.executable, "-P", "-c", _START],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env={"OMP_NUM_THREADS": "1", **os.environ}
                    | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                )
            return self._processes[thread]


def _end(process: Any) -> int:
    code: int = process.wait()
    for pipe in (process.stdin, process.stdout):
        with contextlib.suppress(OSError):
            pipe.close()
    return code


def serve() -> None:
    """The worker's side. The system closes the pipe of calls when the parent dies."""
    incoming, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What an agent prints must not get among the answers.
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(incoming))
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = calls.get()
        pickle.dump(function(*arguments), answers)
        sys.stdout.flush()
        answers.flush()
