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
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import filelock
import numba
from numba.core import event

from drunkard_env._engine.machine.waiting import waiting_for

AnyFunction: TypeAlias = Callable[..., Any]
Dispatcher: TypeAlias = numba.core.dispatcher.Dispatcher
"""What `numba.njit` makes of a function."""

_PACKAGE = Path(__file__).parents[2]
_CALLABLE_SOURCE = ("_engine/**/*.py", "rules.py", "layout.py")
_CONFIG_LOCK = threading.Lock()


def load_or_compile(
    function: AnyFunction,
    signature: tuple[numba.types.Type, ...],
    options: Mapping[str, object],
    sources: frozenset[Path],
) -> Dispatcher:
    """Machine code for these argument types alone. Trouble with the cache only costs a compile.

    `COMPILES`, in the function's file, says in a few plain words what a user then waits for.
    """
    dispatcher = numba.njit(function, **options)
    subject = function.__globals__.get("COMPILES", function.__module__)
    with event.trigger_event("drunkard:compile"), _without_collecting():
        with (
            contextlib.suppress(OSError, RuntimeError),  # RuntimeError: no home, or a full one
            _checked_folder(_folder_for(function, sources)) as code,
        ):
            dispatcher = _cached_in(code, function, options)
            with waiting_for(subject):
                dispatcher.compile(signature)
            if dispatcher.stats.cache_misses:
                _checksum_file(code).write_bytes(_checksum(code))
        with waiting_for(subject):  # At once, unless the cache failed before the compile.
            dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


def is_cached(function: AnyFunction, sources: frozenset[Path]) -> bool:
    """Whether some process has compiled the function from this very source."""
    with contextlib.suppress(OSError, RuntimeError):
        return _checksum_file(_folder_for(function, sources)).exists()
    return False


def engine_folder(sources: frozenset[Path] = frozenset()) -> Path:
    """Where all is kept that belongs to this version of the engine, and of these other folders."""
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    version = _source_hash(sources)[:16].decode()
    if numba.config.BOUNDSCHECK:
        version += "-checked"
    return Path(root or Path.home() / ".cache", "drunkard-env", version)


@contextlib.contextmanager
def _checked_folder(code: Path) -> Iterator[Path]:
    """Lock a kernel's folder of machine code, and empty it unless its checksum is right."""
    code.parent.mkdir(parents=True, exist_ok=True)
    # Processes that start together wait for the first, and then load what it compiled.
    with filelock.FileLock(code.with_name("lock")):
        stored = _checksum_file(code)
        if not stored.exists() or stored.read_bytes() != _checksum(code):
            shutil.rmtree(code, ignore_errors=True)
        code.mkdir(exist_ok=True)
        yield code


def _checksum(code: Path) -> bytes:
    return _hash(code.rglob("*.nb?"))


def _checksum_file(code: Path) -> Path:
    return code.with_name("checksum")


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


def _cached_in(folder: Path, function: AnyFunction, options: Mapping[str, object]) -> Dispatcher:
    """Numba reads its `CACHE_DIR` setting once, as it wraps the function."""
    with _CONFIG_LOCK:
        usual = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder)
        try:
            return numba.njit(function, cache=True, **options)
        finally:
            numba.config.CACHE_DIR = usual


def _folder_for(function: AnyFunction, sources: frozenset[Path]) -> Path:
    """Where a kernel's machine code lies. Its lock and its checksum lie beside that folder."""
    module = function.__module__.split(".")[-1]
    return engine_folder(sources) / f"{module}.{function.__name__}" / "code"


@functools.cache
def _source_hash(folders: frozenset[Path]) -> bytes:
    files: set[Path] = set()
    for pattern in _CALLABLE_SOURCE:
        files.update(_PACKAGE.glob(pattern))
    for folder in folders:
        files.update(folder.glob("*.py"))
    return _hash(files)


def _hash(files: Iterable[Path]) -> bytes:
    digests = sorted(hashlib.sha256(path.read_bytes()).digest() for path in files)
    return hashlib.sha256(b"".join(digests)).hexdigest().encode()
