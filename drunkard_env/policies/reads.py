"""The files that an agent's code reads. A stored result is stale once one of them has changed."""

import contextlib
import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

from drunkard_env._engine.machine.cache import engine_folder
from drunkard_env.policies.failures import is_users_code

FileState: TypeAlias = list[int]

_noted: dict[str, FileState] = {}


def start_noting() -> None:
    """From now on, note each file that this process opens. Python cannot undo this."""
    ignored = tuple(f"{folder}{os.sep}" for folder in _our_own_folders())

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not arguments[2] & os.O_WRONLY:
            _note(arguments[0], ignored)
        elif event == "import":  # It names a file only for a module of machine code.
            _note(arguments[1], ignored)

    sys.addaudithook(on_event)


def noted() -> dict[str, FileState]:
    """Each file's absolute path, and its state when this process first opened it."""
    return dict(_noted)


def state_of(path: str | Path) -> FileState:
    """What changes when the file does."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return []
    if status.st_size == 0:  # The shell makes `> log.txt` anew for each command.
        return [0]
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _our_own_folders() -> list[Path]:
    """This process's temporary files and our machine code come and go, and change no pick."""
    folders = [Path(tempfile.gettempdir())]
    with contextlib.suppress(RuntimeError):  # There is no home, and so no cache.
        folders.append(engine_folder().parent)
    return folders


def _note(file: object, ignored: tuple[str, ...]) -> None:
    if not isinstance(file, str | bytes | os.PathLike):
        return
    path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100 (a Path would cost every import)
    if path.startswith(ignored) or not is_users_code(path, None):
        return
    if path.endswith(".pyc"):
        path = _source_of(path)
    if path not in _noted:
        _noted[path] = state_of(path)


def _source_of(bytecode: str) -> str:
    """Python opens a module's bytecode in place of its source, for as long as that is unchanged."""
    try:
        return importlib.util.source_from_cache(bytecode)
    except ValueError:
        return bytecode
