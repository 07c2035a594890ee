"""A worker's life: it sets itself up, and then answers one call after another."""

import contextlib
import ctypes
import os
import pickle
import random
import sys
import tempfile
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wrapt

from drunkard_env.policies.failures import portable


class Setting(NamedTuple):
    """What a worker starts with."""

    folder: Path
    environment: dict[str, str]
    seed: int


class Links(NamedTuple):
    """How a worker reaches the other processes."""

    owner: Connection
    connect_to_supervisor: Callable[[], Connection]


links: Links | None = None
"""None unless this process is a worker."""


def serve(own_links: Links, setting: Setting, scratch: Path) -> None:
    """Answer calls until the owner drops its `Worker`. `scratch` is for temporary files."""
    global links
    links = own_links
    owner = own_links.owner
    _take_on(setting, scratch)
    _lead_own_children(owner, scratch)
    _seed_global_generators(setting.seed % 2**32)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            owner.send_bytes(_answer(owner.recv_bytes()))


def tell_owner(*news: object) -> None:
    """In a worker: pass these arguments to the `on_news` of the call that is under way."""
    assert links
    links.owner.send(("news", news))


def _take_on(setting: Setting, scratch: Path) -> None:
    tempfile.tempdir = str(scratch)
    os.chdir(setting.folder)
    os.environ.clear()
    os.environ.update(setting.environment)
    sys.path[:] = setting.environment["PYTHONPATH"].split(os.pathsep)


def _seed_global_generators(seed: int) -> None:
    """This is the one place where they are seeded, so never in the user's own process."""
    random.seed(seed)
    np.random.seed(seed)
    # Torch takes seconds to import, so it gets its seed if and when anything imports it.
    wrapt.register_post_import_hook(lambda torch: torch.manual_seed(seed), "torch")


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps(("answer", function(*arguments)))
    except BaseException as error:  # Ctrl-C never reaches a worker, so that too is a user's raise.
        return pickle.dumps(("error", portable(error)))


def _lead_own_children(owner: Connection, scratch: Path) -> None:
    """Make sure that ending this process ends all that it starts."""
    if sys.platform == "win32":
        _start_windows_job()
        os.environ["TMPDIR"] = str(scratch)  # They will have no time to clear up.
    else:
        os.setsid()
        # If a child held the connection open, the owner would not notice a crash here.
        os.register_at_fork(after_in_child=owner.close)


def _start_windows_job() -> None:
    """Windows has no process groups. It ends all in a job when the last handle to that closes."""
    kernel = ctypes.windll.kernel32  # type: ignore[attr-defined,unused-ignore]
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    kernel.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, which is class 9
    limits[4] = 0x2000  # Its LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
