"""How functions are compiled. With `NUMBA_DISABLE_JIT=1` they run as the Python that they are."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.extending import lower_builtin, type_callable

from drunkard_env._engine.machine.cache import is_cached, load_or_compile
from drunkard_env._engine.machine.plain import ALLOWANCE, run_plain

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing allocates, so no references need counting. Numba's `register_jitable` documents `_nrt`.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CALLEES: set[Callable[..., Any]] = set()
_PARTS: set[Callable[..., Any]] = set()
_SCALARS = {int: numba.int64, bool: numba.boolean, float: numba.float64}


def inlined(function: Function) -> Function:
    """For a function on the hot path of compiled code."""
    return _for_compiled_callers(function, forceinline=True)


def part_of_caller(function: Function) -> Function:
    """For one that is compiled only within its caller, which saves compile time."""
    _PARTS.add(function)
    return function


def compiled(function: Function) -> Function:
    """For a function that compiled code calls, and that is large or seldom runs."""
    return _for_compiled_callers(function, forceinline=False)


def kernel(function: Function) -> Function:
    """For a function that Python calls. It releases the GIL, and is cached on disk.

    It may call the engine, its own folder, and the folders that its file imports such code from.
    """
    return _for_python_callers(function, lazy=False)


def lazy_kernel(function: Function) -> Function:
    """For a kernel that runs as plain Python until it is worth compiling: see `plain.py`.

    Both ways must give the same bits, and no call with small arguments may take long.
    """
    return _for_python_callers(function, lazy=True)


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


def _for_python_callers(function: Function, lazy: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return cast(Function, functools.wraps(function)(functools.partial(run_plain, function)))
    variants: dict[tuple[Any, ...], Callable[..., Any]] = {}
    latest: Any = None
    was_cached = functools.cache(lambda: is_cached(function, _folders(function)))

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal latest
        try:
            return latest(*arguments)
        except TypeError:  # There is no machine code yet, or the arguments have other types.
            pass
        if lazy and not variants and not was_cached() and ALLOWANCE.covers(arguments):
            return ALLOWANCE.run(function, *arguments)
        signature = tuple(map(numba.typeof, arguments))
        if signature not in variants:
            whole, folders = _with_parts(function), _folders(function)
            variants[signature] = load_or_compile(whole, signature, _OPTIONS, folders)
        latest = variants[signature]
        return variants[signature](*arguments)

    return cast(Function, call)


def _for_compiled_callers(function: Function, forceinline: bool) -> Function:
    """The function stays as it is for Python, and compiled code calls a compiled twin.

    A parameter annotated `int`, `float` or `bool` gets that type, whatever is passed. Left alone,
    Numba would compile the function again for each integer width.
    """
    options = _OPTIONS | {"forceinline": forceinline, "no_cpython_wrapper": True}
    twin = functools.cache(lambda: numba.njit(_with_parts(function), **options))
    parameters = inspect.signature(function).parameters.values()

    def compile_for(*kinds: Any) -> Any:
        twin().compile(kinds)
        return next(each for each in twin().nopython_signatures if each.args == kinds)

    @machine_code_for(function, compile_for, *(_SCALARS.get(p.annotation) for p in parameters))
    def call_twin(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_function(numba.typeof(twin()), signature)(builder, arguments)

    _CALLEES.add(function)
    return function


def _folders(function: Callable[..., Any]) -> frozenset[Path]:
    callees = _CALLEES.intersection(filter(inspect.isfunction, function.__globals__.values()))
    return frozenset(Path(inspect.getfile(each)).parent for each in (function, *callees))


def _with_parts(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy for Numba, in which the names of its parts stand for functions that Numba inlines."""
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if inspect.isfunction(names.get(name)) and names[name] in _PARTS:
            names[name] = numba.njit(_with_parts(names[name]), inline="always")
    return FunctionType(function.__code__, names)
