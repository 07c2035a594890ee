"""How functions are compiled."""

import inspect
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from drunkard_env.engine.base.cache import cache_folder, replace_loader

Function = TypeVar("Function", bound=Callable[..., Any])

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
    folder = cache_folder(Path(inspect.getfile(function)).parent)
    with _CONFIG_LOCK:
        # Numba reads this setting once, as it wraps the function.
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            dispatcher = numba.njit(function, cache=bool(folder), **_OPTIONS)
        finally:
            numba.config.CACHE_DIR = usual
    replace_loader(dispatcher._cache)
    return cast(Function, dispatcher)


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
