"""Calls on a Dask cluster. It shares no disk with us, so the folders of agents' code go along."""

import contextlib
import functools
import io
import logging
import os
import pickle
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cloudpickle

from drunkard_env.policies.code import Code, files_in
from drunkard_training.limits import Ended, Limits, run_in_process

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 60
_MOST_MEGABYTES = 256


@contextlib.contextmanager
def on_cluster(address: str) -> Iterator[Callable[[Any, Limits | None], Ended]]:
    """Yields what runs one function there, in a process of its own, and waits for its end."""
    try:
        import distributed
    except ImportError:
        raise ValueError(
            "--scheduler needs Dask: install drunkard-env with the extra [cluster]"
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None

    @functools.cache
    def upload(folder: Path) -> Any:
        return client.submit(bytes, _packed(folder))

    def send(function: Any, limits: Limits | None) -> Any:
        # Dask would look inside a job, and expect workers to have users' modules, so it gets bytes.
        pickler = _Pickler(call := io.BytesIO())
        pickler.dump(function)
        folders = list(map(upload, pickler.folders))
        return client.submit(_run, call.getvalue(), limits, folders, pure=False).result()

    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ValueError(f"the scheduler at {address} has no workers") from None
        yield send


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the folder of all code. Unpickled, the code points to that folder's copy."""

    folders: frozenset[Path] = frozenset()

    def reducer_override(self, value: Any) -> Any:
        if not (isinstance(value, Code) and value.folder):
            return super().reducer_override(value)
        if not value.chdir and value.folder != Path.cwd():
            raise ValueError("on a cluster, code runs in its own folder: turn chdir on")
        self.folders |= {value.folder}
        return _moved, (dict(vars(value)), _copy_of(value.folder))


def _copy_of(folder: Path) -> str:
    return f"{zlib.crc32(os.fsencode(folder)):x}/{folder.name}"


def _packed(folder: Path) -> bytes:
    files, size = {}, 0
    for path in files_in(folder):
        if (size := size + path.stat().st_size) > _MOST_MEGABYTES * 1e6:
            raise ValueError(
                f"{folder} holds over {_MOST_MEGABYTES} MB, which is too much to send to a "
                "cluster: give the agent a folder of its own"
            )
        files[Path(_copy_of(folder), path.relative_to(folder)).as_posix()] = path.read_bytes()
    return pickle.dumps(files)


# All below runs on the cluster.


def _run(call: bytes, limits: Limits | None, folders: list[bytes]) -> Ended:
    from distributed import get_worker

    task = get_worker().state.tasks[get_worker().get_current_task()]
    unpacking = pickle.dumps(functools.partial(_unpack_and_run, call, folders))
    return run_in_process(unpacking, limits, lambda: task.state == "cancelled")


def _unpack_and_run(call: bytes, folders: list[bytes]) -> Any:
    for files in map(pickle.loads, folders):
        for name, content in files.items():
            path = Path(tempfile.gettempdir(), name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return pickle.loads(call)()


def _moved(fields: dict[str, Any], copy: str) -> Code:
    fields.update(folder=Path(tempfile.gettempdir(), copy), chdir=True)
    return Code(**fields)
