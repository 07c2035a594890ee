"""Sets of seats as bit masks, and the machine instructions that Numba has no name for."""

from collections.abc import Iterator

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature

from drunkard_env._engine.machine.jit import Values, inlined, machine_code_for
from drunkard_env._engine.machine.types import Struct

# Tells LLVM that the bits are never all 0, which spares a check.
_NONZERO = ir.Constant(ir.IntType(1), 1)
_CACHE_LINE = 64


@inlined
def has(mask: int, place: int) -> bool:
    """Whether the bit at this place is set."""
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


def either(condition: bool, if_true: int, if_false: int) -> int:
    """A choice of two integers with no branch, for conditions that a processor cannot predict."""
    return if_true if condition else if_false


def prefetch(record: Struct, start: int, stop: int) -> None:
    """Start loading these bytes of a record into the processor's cache."""


def is_machine_code() -> bool:
    """True in compiled code, and False in plain Python."""
    return False


# All below is the machine code that stands for those functions, as LLVM instructions.


@machine_code_for(is_machine_code, types.boolean)
def _is_machine_code(
    _context: BaseContext, _builder: ir.IRBuilder, _signature: Signature, _args: Values
) -> ir.Value:
    return cgutils.true_bit


@machine_code_for(lowest_bit, types.int64, types.int64)
def _lowest_bit(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    return builder.cttz(args[0], _NONZERO)


@machine_code_for(highest_bit, types.int64, types.int64)
def _highest_bit(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    (bits,) = args
    leading_zeros = builder.ctlz(bits, _NONZERO)
    return builder.sub(bits.type(63), leading_zeros)


@machine_code_for(count_bits, types.int64, types.int64)
def _count_bits(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    return builder.ctpop(args[0])


@machine_code_for(either, types.int64, types.boolean, types.int64, types.int64)
def _either(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    chosen = builder.select(*args)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


@machine_code_for(prefetch, types.void, None, types.int64, types.int64)
def _prefetch(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> None:
    record, start, stop = args
    int32 = cgutils.int32_t
    address = builder.bitcast(record, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, int32, int32, int32])
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    with cgutils.for_range_slice(builder, start, stop, start.type(_CACHE_LINE)) as (offset, _):
        line = builder.gep(address, [offset])
        builder.call(fetch, [line, int32(1), int32(3), int32(1)])  # to write, keep close, data
