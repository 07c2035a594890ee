"""Sets of seats as bit masks, and the machine instructions that Numba has no name for."""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from drunkard_env._engine.machine.jit import inlined, machine_code_for

_NONZERO = ir.Constant(ir.IntType(1), 1)
_CACHE_LINE, _LINES_FETCHED = 64, 8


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


def prefetch(record: Any) -> None:
    """Start loading the first 512 bytes of a record into the processor's cache."""


@machine_code_for(lowest_bit, types.int64, types.int64)
def _lowest_bit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], _NONZERO)


@machine_code_for(highest_bit, types.int64, types.int64)
def _highest_bit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.sub(args[0].type(63), builder.ctlz(args[0], _NONZERO))


@machine_code_for(count_bits, types.int64, types.int64)
def _count_bits(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


@machine_code_for(prefetch, types.void, None)
def _prefetch(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
    int32, start = cgutils.int32_t, builder.bitcast(args[0], cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [start.type, int32, int32, int32])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for number in range(_LINES_FETCHED):
        line = builder.gep(start, [int32(number * _CACHE_LINE)])
        builder.call(fetch, [line, int32(1), int32(3), int32(1)])  # to write, keep close, data
