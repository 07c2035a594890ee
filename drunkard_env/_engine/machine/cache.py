"""Keeping machine code on disk.

Numba misses a change in a callee's file, and trusts whatever it finds in its cache. So each kernel
gets a folder named after a hash of all the source that it can call, with a checksum of its files.
The folders lie outside the install, which may be read-only.
"""

import contextlib
import functools
import gc
import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock
import numba
from numba.core import event

from drunkard_env._engine.machine.waiting import waiting_for

_PACKAGE = Path(__file__).parents[2]
_CALLABLE_SOURCE = ("_engine/**/*.py", "rules.py", "layout.py")
_CONFIG_LOCK = threading.Lock()


def load_or_compile(
    function: Callable[..., Any],
    signature: tuple[Any, ...],
    options: dict[str, Any],
    sources: frozenset[Path],
) -> Any:
    """Machine code for these argument types alone. Trouble with the cache only costs a compile.

    `COMPILES`, in the function's file, says in a few plain words what a user then waits for.
    """
    dispatcher = numba.njit(function, **options)
    subject = function.__globals__.get("COMPILES", function.__module__)
    with event.trigger_event("drunkard:compile"), _without_collecting():
        with contextlib.suppress(OSError, RuntimeError):  # RuntimeError: no home, or a full one
            folder = _folder_for(function, sources)
            folder.mkdir(parents=True, exist_ok=True)
            # Processes that start together wait for the first, and then load what it compiled.
            with filelock.FileLock(folder / "lock"):
                code, checksum = folder / "code", folder / "checksum"
                if not checksum.exists() or checksum.read_bytes() != _hash(code.rglob("*.nb?")):
                    shutil.rmtree(code, ignore_errors=True)
                code.mkdir(exist_ok=True)
                dispatcher = _cached_in(code, function, options)
                with waiting_for(subject):
                    dispatcher.compile(signature)
                if dispatcher.stats.cache_misses:
                    checksum.write_bytes(_hash(code.rglob("*.nb?")))
        with waiting_for(subject):  # At once, unless the cache failed before the compile.
            dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def is_cached(function: Callable[..., Any], sources: frozenset[Path]) -> bool:
    with contextlib.suppress(OSError, RuntimeError):
        return (_folder_for(function, sources) / "checksum").exists()
    return False


def engine_folder(sources: frozenset[Path] = frozenset()) -> Path:
    """Where all is kept that belongs to this version of the engine, and of these other folders."""
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    version = _source_hash(sources)[:16].decode()
    if numba.config.BOUNDSCHECK:
        version += "-checked"
    return Path(root or Path.home() / ".cache", "drunkard-env", version)


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Numba makes a great many objects, and looking for garbage among them costs a tenth more."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _cached_in(folder: Path, function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Numba reads its `CACHE_DIR` setting once, as it wraps the function."""
    with _CONFIG_LOCK:
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            return numba.njit(function, cache=True, **options)
        finally:
            numba.config.CACHE_DIR = usual


def _folder_for(function: Callable[..., Any], sources: frozenset[Path]) -> Path:
    return engine_folder(sources) / f"{function.__module__.rpartition('.')[2]}.{function.__name__}"


@functools.cache
def _source_hash(folders: frozenset[Path]) -> bytes:
    shared = (path for pattern in _CALLABLE_SOURCE for path in _PACKAGE.glob(pattern))
    return _hash({*shared, *(path for folder in folders for path in folder.glob("*.py"))})


def _hash(files: Iterable[Path]) -> bytes:
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest().encode()
