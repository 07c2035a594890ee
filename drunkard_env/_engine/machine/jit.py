"""How functions are compiled. With `NUMBA_DISABLE_JIT=1` they run as the Python that they are.

Python calls a `@kernel` or a `@lazy_kernel`. Those call functions that are marked `@inlined`,
`@compiled` or `@part_of_caller`. The three marks differ in speed and in compile time, and in one
more thing: the first two convert each argument that is annotated `int`, `float` or `bool` to that
type, with 64 bits. So annotate a 32-bit float as `Float32`, and it will keep its bits.
"""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType
from typing import NoReturn, TypeAlias, TypeVar, cast

import numba
from llvmlite import ir
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import lower_builtin, type_callable

from drunkard_env._engine.machine.cache import AnyFunction, Dispatcher, is_cached, load_or_compile
from drunkard_env._engine.machine.plain import ALLOWANCE, run_plain

Function = TypeVar("Function", bound=AnyFunction)
Values: TypeAlias = Sequence[ir.Value]
"""The arguments of a call, as LLVM sees them."""

# Nothing allocates, so no references need counting. Numba's `register_jitable` documents `_nrt`.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_CALLEES: set[AnyFunction] = set()  # all that are marked `inlined` or `compiled`
_PARTS: set[AnyFunction] = set()  # all that are marked `part_of_caller`
_SCALARS = {int: numba.int64, bool: numba.boolean, float: numba.float64}


def inlined(function: Function) -> Function:
    """For a function on the hot path of compiled code."""
    return _for_compiled_callers(function, forceinline=True)


def part_of_caller(function: Function) -> Function:
    """For a function that is compiled only within its caller, which saves compile time."""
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
    function: AnyFunction, result: Callable[..., Signature], *parameters: numba.types.Type | None
) -> Callable[[Function], Function]:
    """Decorates what compiled code emits in place of a Python function.

    Arguments are cast to the `parameters`, of which None takes any type. `result` is a type, or
    anything else that makes a signature of the arguments' types.
    """

    @functools.wraps(function)
    def signature_for(*given: numba.types.Type) -> Signature:
        pairs = zip(parameters, given, strict=True)
        kinds = [wanted or numba.types.unliteral(kind) for wanted, kind in pairs]
        return result(*kinds)

    type_callable(function)(lambda _context: signature_for)
    accepted = [wanted or numba.types.Any for wanted in parameters]
    return cast(Callable[[Function], Function], lower_builtin(function, *accepted))


def _for_python_callers(function: Function, lazy: bool) -> Function:
    """The function is compiled at its first call, and again for arguments of other types."""
    if numba.config.DISABLE_JIT:
        as_plain_python = functools.partial(run_plain, function)
        return cast(Function, functools.wraps(function)(as_plain_python))

    by_signature: dict[tuple[numba.types.Type, ...], AnyFunction] = {}
    latest: AnyFunction = _no_machine_code

    @functools.cache
    def was_cached() -> bool:
        return is_cached(function, _folders(function))

    @functools.wraps(function)
    def call(*arguments: object) -> object:
        nonlocal latest
        # Looking up the arguments' types takes longer than a whole step, so just try first.
        try:
            return latest(*arguments)
        except TypeError:  # There is no machine code yet, or the arguments have other types.
            pass
        if lazy and not by_signature and not was_cached() and ALLOWANCE.covers(arguments):
            return ALLOWANCE.run(function, *arguments)
        signature = tuple(map(numba.typeof, arguments))
        if signature not in by_signature:
            whole = _with_parts(function)
            folders = _folders(function)
            by_signature[signature] = load_or_compile(whole, signature, _OPTIONS, folders)
        latest = by_signature[signature]
        return by_signature[signature](*arguments)  # Another thread may have changed `latest`.

    return cast(Function, call)


def _no_machine_code(*_arguments: object) -> NoReturn:
    raise TypeError


def _for_compiled_callers(function: Function, forceinline: bool) -> Function:
    """The function stays as it is for Python, and compiled code calls a compiled twin.

    A parameter annotated `int`, `float` or `bool` gets that type, whatever is passed. Left alone,
    Numba would compile the function again for each integer width.
    """
    options = _OPTIONS | {"forceinline": forceinline, "no_cpython_wrapper": True}
    parameters = inspect.signature(function).parameters.values()
    fixed_types = [_SCALARS.get(parameter.annotation) for parameter in parameters]

    @functools.cache
    def twin() -> Dispatcher:
        return numba.njit(_with_parts(function), **options)

    def compile_for(*kinds: numba.types.Type) -> Signature:
        twin().compile(kinds)
        return next(each for each in twin().nopython_signatures if each.args == kinds)

    @machine_code_for(function, compile_for, *fixed_types)
    def call_twin(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Values
    ) -> ir.Value:
        return context.get_function(numba.typeof(twin()), signature)(builder, arguments)

    _CALLEES.add(function)
    return function


def _folders(function: AnyFunction) -> frozenset[Path]:
    """The folders of the function, and of all compiled functions that its file can name."""
    named = filter(inspect.isfunction, function.__globals__.values())
    callees = _CALLEES.intersection(named)
    return frozenset(Path(inspect.getfile(each)).parent for each in (function, *callees))


def _with_parts(function: AnyFunction) -> AnyFunction:
    """A copy for Numba, in which the names of its parts stand for functions that Numba inlines."""
    names = dict(function.__globals__)
    for name in function.__code__.co_names:
        if inspect.isfunction(names.get(name)) and names[name] in _PARTS:
            names[name] = numba.njit(_with_parts(names[name]), inline="always")
    return FunctionType(function.__code__, names)
