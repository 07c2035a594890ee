"""The supervisor's life: it starts and ends workers on request, and ends all with the owner."""

import contextlib
import functools
import multiprocessing
import os
import pickle
import secrets
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from multiprocessing.connection import Client, Connection, Listener
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from drunkard_env.policies.processes.serving import Links, Setting, serve

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_MOST_WAITING = 128


class Start(NamedTuple):
    """A request for a new worker. The answer is its process id and its temporary folder."""

    setting: Setting
    asked_by: int
    """A process id. If that is a worker's, the new worker ends with it."""
    prepare: Callable[[], None] | None
    """Work to do before forking, so that this worker and all later ones find it done."""


class End(NamedTuple):
    """A request to end a worker. The answer is its exit code."""

    pid: int


class _Started(NamedTuple):
    process: BaseProcess
    scratch: Path
    asked_by: int


class Supervisor:
    """The workers that have been started, and the socket on which requests come in."""

    def __init__(self) -> None:
        self._workers: dict[int, _Started] = {}
        self._folder = tempfile.mkdtemp(prefix="drunkard-")
        self._folders_to_delete = [self._folder]
        key = secrets.token_bytes()
        self._listener = Listener(self._new_address(), backlog=_MOST_WAITING, authkey=key)
        self.connect = functools.partial(Client, self._listener.address, authkey=key)

    def answer_requests(self) -> None:
        """It never returns."""
        while True:
            # The owner may break off at any point.
            with contextlib.suppress(EOFError, ConnectionError), self._listener.accept() as asker:
                request = asker.recv()
                if isinstance(request, Start):
                    asker.send(self._start(request, asker))
                else:
                    asker.send(self._end(request.pid))

    def end_with_owner(self, lifeline: int) -> None:
        """Wait for the system to close this pipe, as it does when the owner dies. Then clear up."""
        os.read(lifeline, 1)
        for pid in list(self._workers):
            self._end(pid)
        for folder in self._folders_to_delete:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def _new_address(self) -> str | None:
        if sys.platform == "win32":
            return None  # A named pipe, which is no file.
        # A socket's path may have only some 100 characters, and TMPDIR alone can be longer.
        folder = tempfile.mkdtemp(prefix="drunkard-", dir="/tmp")
        self._folders_to_delete.append(folder)
        return f"{folder}/socket"

    def _start(self, request: Start, asker: Connection) -> tuple[int, Path]:
        """The worker takes over the connection on which it was asked for."""
        self._clear_up_dropped_workers()
        scratch = Path(tempfile.mkdtemp(dir=self._folder))
        arguments = (Links(asker, self.connect), request.setting, scratch)
        process: BaseProcess
        if sys.platform == "linux":
            if request.prepare:
                request.prepare()
            process = multiprocessing.get_context("fork").Process(target=serve, args=arguments)
        else:
            process = multiprocessing.get_context("spawn").Process(target=serve, args=arguments)
        process.start()
        assert process.pid
        self._workers[process.pid] = _Started(process, scratch, request.asked_by)
        return process.pid, scratch

    def _clear_up_dropped_workers(self) -> None:
        """A worker ends by itself, with the code 0, when its `Worker` is dropped."""
        for pid, worker in list(self._workers.items()):
            if worker.process.exitcode == 0:
                self._end(pid)

    def _end(self, pid: int) -> int:
        worker = self._workers.pop(pid, None)
        if worker is None:
            return 0
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
        worker.process.kill()
        worker.process.join()
        for other_pid, other in list(self._workers.items()):
            if other.asked_by == pid:
                self._end(other_pid)
        shutil.rmtree(worker.scratch, ignore_errors=True)
        return worker.process.exitcode or 0


def main() -> None:
    """The owner holds the other ends of standard input and standard output."""
    lifeline = os.dup(_STDIN)
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)  # An agent's input() must not wait on it.
    supervisor = Supervisor()
    threading.Thread(target=supervisor.end_with_owner, args=(lifeline,), daemon=True).start()
    with contextlib.suppress(OSError):
        os.write(_STDOUT, pickle.dumps(supervisor.connect))
    os.dup2(_STDERR, _STDOUT)  # What agents print must not get among the owner's results.
    supervisor.answer_requests()
