"""Sets of seats as bit masks, and the machine instructions that Numba has no name for."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from drunkard_env._engine.machine.jit import inlined, machine_code_for

_NONZERO = ir.Constant(ir.IntType(1), 1)
_CACHE_LINE = 64


@inlined
def has(mask: int, place: int) -> bool:
    return (mask >> place) & 1 == 1


@inlined
def each_bit(mask: int) -> Iterator[int]:
    """The places of the set bits, lowest first."""
    while mask:
        yield lowest_bit(mask)
        mask &= mask - 1


def lowest_bit(bits: int) -> int:
    """The place of the lowest set bit. There must be one."""
    return highest_bit(bits & -bits)


def highest_bit(bits: int) -> int:
    """The place of the highest set bit. There must be one."""
    return int(bits).bit_length() - 1


def count_bits(bits: int) -> int:
    return int(bits).bit_count()


def either(condition: Any, if_true: int, if_false: int) -> int:
    """A choice of two integers with no branch, for conditions that a processor cannot predict."""
    return if_true if condition else if_false


def prefetch(record: Any, start: int, stop: int) -> None:
    """Start loading these bytes of a record into the processor's cache."""


def is_machine_code() -> bool:
    return False


@machine_code_for(is_machine_code, types.boolean)
def _is_machine_code(_context: Any, _builder: Any, _signature: Any, _args: Any) -> Any:
    return cgutils.true_bit


@machine_code_for(lowest_bit, types.int64, types.int64)
def _lowest_bit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], _NONZERO)


@machine_code_for(highest_bit, types.int64, types.int64)
def _highest_bit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.sub(args[0].type(63), builder.ctlz(args[0], _NONZERO))


@machine_code_for(count_bits, types.int64, types.int64)
def _count_bits(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


@machine_code_for(either, types.int64, types.boolean, types.int64, types.int64)
def _either(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    chosen = builder.select(*args)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@machine_code_for(prefetch, types.void, None, types.int64, types.int64)
def _prefetch(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
    int32, start = cgutils.int32_t, builder.bitcast(args[0], cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [start.type, int32, int32, int32])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    with cgutils.for_range_slice(builder, *args[1:], args[1].type(_CACHE_LINE)) as (offset, _):
        line = builder.gep(start, [offset])
        builder.call(fetch, [line, int32(1), int32(3), int32(1)])  # to write, keep close, data
