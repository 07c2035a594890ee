"""How functions are compiled, and where the machine code is kept.

Numba's own cache misses a change in a callee's file. So the cache folder is named after a hash of
all the source that a kernel can call, and it lies outside the install, which may be read-only.
"""

import functools
import hashlib
import inspect
import os
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

_ENGINE = Path(__file__).parents[1]
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_SCALARS = {int: numba.int64, bool: numba.boolean, float: numba.float64}
_CONFIG_LOCK = threading.Lock()


def inlined(function: Function) -> Function:
    """Compile a function on the hot path. Only compiled code can call it."""
    return _for_compiled_callers(function, forceinline=True)


def compiled(function: Function) -> Function:
    """Compile a function that is large or seldom runs. Only compiled code can call it."""
    return _for_compiled_callers(function, forceinline=False)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    It may call the engine, and whatever is defined in its own folder.
    """
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    with _CONFIG_LOCK:
        # Numba reads this setting once, as it wraps the function.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            dispatcher = numba.njit(function, cache=bool(folder), **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual
    _load_without_compiler(dispatcher._cache)
    return cast(Function, dispatcher)


def _load_without_compiler(cache: Any) -> None:
    """Numba would import its whole compiler and SciPy first, which doubles the time to start."""

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    if hasattr(cache, "_load_overload") and hasattr(cache, "_guard_against_spurious_io_errors"):
        cache.load_overload = load


def _for_compiled_callers(function: Function, forceinline: bool) -> Function:
    """A parameter annotated `int`, `float` or `bool` gets that type, whatever is passed.

    Left alone, Numba compiles a function again for each integer width and each constant.
    """
    dispatcher = numba.njit(function, forceinline=forceinline, no_cpython_wrapper=True, **_OPTIONS)
    declared = [
        parameter.annotation for parameter in inspect.signature(function).parameters.values()
    ]
    compile_for = dispatcher.get_call_template

    def compile_as_declared(passed: tuple[Any, ...], keywords: Any) -> Any:
        pairs = zip(declared, passed, strict=True)
        return compile_for([_SCALARS.get(wanted, given) for wanted, given in pairs], keywords)

    dispatcher.get_call_template = compile_as_declared
    return cast(Function, dispatcher)


@functools.cache
def _cache_folder(source_folder: Path) -> str:
    """Empty when there is nowhere to write: every process then compiles for itself."""
    digest = hashlib.sha256(f"boundscheck={numba.config.BOUNDSCHECK}".encode())
    for source in sorted({*_ENGINE.rglob("*.py"), *source_folder.glob("*.py")}):
        digest.update(source.read_bytes())
    try:
        root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(root, "drunkard-env", digest.hexdigest()[:16])
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return ""
    return str(folder)
