"""How functions are compiled. With `NUMBA_DISABLE_JIT=1` they run as the Python that they are."""

import ctypes
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import lower_builtin, type_callable

from drunkard_env._engine.machine.cache import load_or_compile

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing allocates, so no references need counting. Numba's `register_jitable` documents `_nrt`.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CALLEES: set[Callable[..., Any]] = set()
_SCALARS = {int: numba.int64, bool: numba.boolean, float: numba.float64}


def inlined(function: Function) -> Function:
    """For a function on the hot path of compiled code."""
    return _for_compiled_callers(function, forceinline=True)


def pasted(function: Function) -> Function:
    """For one that is a part of its caller. Not being compiled by itself saves compile time."""
    return cast(Function, numba.njit(function, inline="always"))


def compiled(function: Function) -> Function:
    """For a function that compiled code calls, and that is large or seldom runs."""
    return _for_compiled_callers(function, forceinline=False)


def kernel(function: Function) -> Function:
    """For a function that Python calls. It releases the GIL, and is cached on disk.

    It may call the engine, its own folder, and the folders that its file imports such code from.
    """
    if numba.config.DISABLE_JIT:
        return cast(Function, functools.wraps(function)(functools.partial(_run_plain, function)))
    variants: dict[tuple[Any, ...], Callable[..., Any]] = {}
    latest: Any = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal latest
        try:
            return latest(*arguments)
        except TypeError:  # It is the first call, or the arguments have other types.
            signature = tuple(map(numba.typeof, arguments))
        if signature not in variants:
            variants[signature] = load_or_compile(function, signature, _OPTIONS, _folders(function))
        latest = variants[signature]
        return variants[signature](*arguments)

    return cast(Function, call)


def machine_code_for(
    function: Callable[..., Any], result: Any, *parameters: Any
) -> Callable[[Function], Function]:
    """Decorates what compiled code emits in place of a Python function.

    Arguments are cast to the `parameters`, of which None takes any type. `result` is a type, or
    anything else that makes a signature of the arguments' types.
    """

    @functools.wraps(function)
    def typer(*given: Any) -> Any:
        pairs = zip(parameters, given, strict=True)
        return result(*(wanted or numba.types.unliteral(kind) for wanted, kind in pairs))

    type_callable(function)(lambda _context: typer)
    kinds = (wanted or numba.types.Any for wanted in parameters)
    return cast(Callable[[Function], Function], lower_builtin(function, *kinds))


def _for_compiled_callers(function: Function, forceinline: bool) -> Function:
    """The function stays as it is for Python, and compiled code calls a compiled twin.

    A parameter annotated `int`, `float` or `bool` gets that type, whatever is passed. Left alone,
    Numba would compile the function again for each integer width.
    """
    twin = numba.njit(function, forceinline=forceinline, no_cpython_wrapper=True, **_OPTIONS)
    parameters = inspect.signature(function).parameters.values()

    def compile_for(*kinds: Any) -> Any:
        twin.compile(kinds)
        return next(each for each in twin.nopython_signatures if each.args == kinds)

    @machine_code_for(function, compile_for, *(_SCALARS.get(p.annotation) for p in parameters))
    def call_twin(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(numba.typeof(twin), signature)(builder, arguments)

    _CALLEES.add(function)
    return function


def _folders(function: Callable[..., Any]) -> frozenset[Path]:
    callees = _CALLEES.intersection(filter(inspect.isfunction, function.__globals__.values()))
    return frozenset(Path(inspect.getfile(each)).parent for each in (function, *callees))


def _run_plain(function: Callable[..., Any], *arguments: Any) -> Any:
    """As in compiled code, random streams wrap round, and fields read as full-width integers."""
    with np.errstate(over="ignore"):
        return function(*map(_as_structs, arguments))


def _as_structs(argument: Any) -> Any:
    if isinstance(argument, np.ndarray) and argument.dtype.names:
        return (_struct(argument.dtype) * len(argument)).from_buffer(argument.view(np.uint8).data)
    return argument


@functools.cache
def _struct(record: np.dtype[Any]) -> type[ctypes.Structure]:
    return cast(type[ctypes.Structure], np.ctypeslib.as_ctypes_type(record))
