"""The files that an agent's code reads. A stored result is stale once one of them has changed."""

import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

from drunkard_env.policies.failures import is_users_code

FileState: TypeAlias = list[int]

_NUMBA_CACHE = (".nbi", ".nbc")
_noted: dict[str, FileState] = {}


def start_noting() -> None:
    """From now on, note each file that this process opens. Python cannot undo this."""
    scratch = os.path.join(tempfile.gettempdir(), "")  # noqa: PTH118 (it adds the separator)

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not arguments[2] & os.O_WRONLY:
            _note(arguments[0], scratch)
        elif event == "import":  # It names a file only for a module of machine code.
            _note(arguments[1], scratch)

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


def _note(file: object, scratch: str) -> None:
    if not isinstance(file, str | bytes | os.PathLike):
        return
    path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100 (a Path would cost every import)
    if path.startswith(scratch) or path.endswith(_NUMBA_CACHE) or not is_users_code(path, None):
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
