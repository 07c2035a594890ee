"""Sets of seats as bit masks, and the machine instructions that Numba has no name for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from drunkard_env.engine.base.jit import inlined

_NONZERO = ir.Constant(ir.IntType(1), 1)
_CACHE_LINE = 64


def instruction(define: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, with a type."""
    wrapped: Callable[..., Any] = intrinsic(define)
    return wrapped


@instruction
def lowest_bit(_typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit. There must be one."""
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.cttz(args[0], _NONZERO)


@instruction
def highest_bit(_typing: Any, bits: Any) -> Any:
    """The place of the highest set bit. There must be one."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], _NONZERO))

    return types.int64(types.int64), emit


@instruction
def count_bits(_typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@instruction
def either(_typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A choice of two integers with no branch, for conditions that a processor cannot predict."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), emit


@inlined
def has(mask: int, place: int) -> bool:
    return (mask >> place) & 1 == 1


@instruction
def prefetch(_typing: Any, record: Any, size: Any) -> Any:
    """Start loading a record's first `size` bytes, a constant, into the processor's cache."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        int32, start = cgutils.int32_t, builder.bitcast(args[0], cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [start.type, int32, int32, int32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, size.literal_value, _CACHE_LINE):
            line = builder.gep(start, [int32(offset)])
            builder.call(fetch, [line, int32(1), int32(3), int32(1)])  # to write, keep close, data

    return types.void(record, size), emit


class SetBits(types.SimpleIteratorType):  # type: ignore[misc]
    """The type of `each_bit(mask)`: a pointer to the bits that are yet to come."""

    def __init__(self) -> None:
        super().__init__("SetBits", types.int64)


@instruction
def each_bit(_typing: Any, mask: Any) -> Any:
    """Loop over the places of the set bits, lowest first, with no branch on the clear ones."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[0])

    return SetBits()(types.int64), emit


def _next_bit(_context: Any, builder: Any, _signature: Any, args: Any, result: Any) -> None:
    bits = builder.load(args[0])
    result.set_valid(builder.icmp_unsigned("!=", bits, bits.type(0)))
    result.yield_(builder.cttz(bits, _NONZERO))
    builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), args[0])


register_model(SetBits)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, ir.IntType(64).as_pointer())
)
lower_builtin("iternext", SetBits)(iternext_impl(RefType.UNTRACKED)(_next_bit))
