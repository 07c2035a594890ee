"""Jobs on a Dask cluster. It shares no disk with us, so the folders of agents' code go along."""

import contextlib
import functools
import io
import logging
import os
import pickle
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath
from typing import Any

import cloudpickle

from drunkard_env.policies.code import Code, files_in
from drunkard_training.job_process import Conditions, Ended, Monitor, run_in_process

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60
_MOST_MEGABYTES = 256


class Cluster:
    """A connection to a scheduler."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._upload_once = functools.cache(self._upload)

    def run(self, function: Callable[[Monitor], Any], conditions: Conditions) -> Ended:
        """Run a job's function in a process of its own there, and wait for its end."""
        # Dask would look inside a job, and expect workers to have users' modules, so it gets bytes.
        pickled, folders = pickled_for_any_machine(function)
        uploads = [self._upload_once(folder) for folder in folders]
        task = self._client.submit(_run, pickled, pickle.dumps(conditions), uploads, pure=False)
        ended: Ended = task.result()
        return ended

    def _upload(self, folder: Path) -> Any:
        return self._client.submit(bytes, _packed(folder))


@contextlib.contextmanager
def on_cluster(address: str) -> Iterator[Cluster]:
    """Connect to the scheduler at this address, and wait until it has a worker."""
    try:
        import distributed
    except ImportError:
        raise ValueError(
            "--scheduler needs Dask: install drunkard-env with the extra [cluster]"
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise ValueError(f"the scheduler at {address} has no workers") from None
        yield Cluster(client)


def pickled_for_any_machine(value: object) -> tuple[bytes, set[Path]]:
    """Returns the pickle, and the folders of all code in it, which must be sent along."""
    pickled = io.BytesIO()
    pickler = _Pickler(pickled)
    pickler.dump(value)
    return pickled.getvalue(), pickler.folders


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Notes the folder of all code. Unpickled, the code points to that folder's copy."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.folders: set[Path] = set()

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, PurePath):  # Linux cannot make a `WindowsPath`, nor the other way.
            return Path, (value.as_posix(),)
        if not (isinstance(value, Code) and value.folder):
            return super().reducer_override(value)
        if not value.chdir and value.folder != Path.cwd():
            raise ValueError("on a cluster, code runs in its own folder: turn chdir on")
        self.folders.add(value.folder)
        return _moved, (dict(vars(value)), _name_of_copy(value.folder))


def _name_of_copy(folder: Path) -> str:
    return f"{zlib.crc32(os.fsencode(folder)):x}/{folder.name}"


def _packed(folder: Path) -> bytes:
    files = {}
    size = 0
    for path in files_in(folder):
        size += path.stat().st_size
        if size > _MOST_MEGABYTES * 1e6:
            raise ValueError(
                f"{folder} holds over {_MOST_MEGABYTES} MB, which is too much to send to a "
                "cluster: give the agent a folder of its own"
            )
        copy = Path(_name_of_copy(folder), path.relative_to(folder))
        files[copy.as_posix()] = path.read_bytes()
    return pickle.dumps(files)


# All below runs on the cluster.


def _run(function: bytes, conditions: bytes, folders: list[bytes]) -> Ended:
    from distributed import get_worker

    dask_worker = get_worker()
    task = dask_worker.state.tasks[dask_worker.get_current_task()]
    unpacking = pickle.dumps(functools.partial(_unpack_and_run, function, folders))
    return run_in_process(unpacking, pickle.loads(conditions), lambda: task.state == "cancelled")


def _unpack_and_run(function: bytes, folders: list[bytes], monitor: Monitor) -> Any:
    for files in map(pickle.loads, folders):
        for name, content in files.items():
            path = Path(tempfile.gettempdir(), name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return pickle.loads(function)(monitor)


def _moved(fields: dict[str, Any], name_of_copy: str) -> Code:
    fields.update(folder=Path(tempfile.gettempdir(), name_of_copy), chdir=True)
    return Code(**fields)
