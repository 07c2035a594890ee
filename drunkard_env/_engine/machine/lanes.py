"""`Lanes`: one float32 per rank, all worked on at once.

The Python below says what they do. Compiled code holds them in a vector register, for Numba cannot
turn loops over nine ranks into vector instructions, and those would be most of an observation.
"""

import operator
from collections.abc import Callable, Iterable

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import ArrayLike, NDArray

from drunkard_env._engine.machine.jit import Values, inlined, machine_code_for
from drunkard_env._engine.machine.tally import UNSEEN, count, one_of_each_below
from drunkard_env._engine.machine.types import Float32, Floats

WIDTH = 16
_HALVES = (8, 4, 2, 1)
# Masked moves are slow without AVX-512, so the nine ranks of the 36-card deck get plain ones.
_USUAL_SIZE = 9
_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT32, WIDTH)


class Lanes:
    """They add, subtract and multiply lane by lane, by lanes or by a number."""

    def __init__(self, values: ArrayLike) -> None:
        self.values: Floats = np.asarray(values, np.float32)

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return Lanes(self.values + _floats(other))

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return Lanes(self.values - _floats(other))

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return Lanes(self.values * _floats(other))


def spread(tally: int) -> Lanes:
    """A tally's count of each rank. Unseen cards are left out."""
    counts = [count(tally, rank) for rank in range(UNSEEN)]
    return Lanes(counts + [0] * (WIDTH - UNSEEN))


@inlined
def zeros() -> Lanes:
    """Lanes that are all 0."""
    return spread(0)


@inlined
def filled(number: float, ranks: int) -> Lanes:
    """Lanes with this number for the first `ranks` ranks, and 0 for the rest."""
    return spread(one_of_each_below(ranks)) * number


def clip(lanes: Lanes, highest: float) -> Lanes:
    """Each lane brought within 0 and `highest`."""
    return Lanes(np.minimum(np.where(lanes.values > 0, lanes.values, 0), highest))


def lane(lanes: Lanes, rank: int) -> Float32:
    """The number in one rank's lane."""
    number: Float32 = lanes.values[rank]
    return number


def add_up(lanes: Lanes) -> Float32:
    """The sum of the lanes, added half to half so that every machine rounds alike."""
    sums = lanes.values
    for half in _HALVES:
        sums = sums[:half] + sums[half:]
    total: Float32 = sums[0]
    return total


def store(row: Floats | NDArray[np.int8], start: int, lanes: Lanes, size: int) -> None:
    """Write the first `size` lanes to a contiguous float32 or int8 row, from `start` on."""
    row[start : start + size] = lanes.values[:size]


def load(row: Floats, start: int, size: int) -> Lanes:
    """Read `size` lanes from a contiguous float32 row, from `start` on. The rest are 0."""
    return Lanes([*row[start : start + size], *[0] * (WIDTH - size)])


@inlined
def clear(row: Floats, start: int, stop: int) -> None:
    """`row[start:stop] = 0`, as a loop that compiles to the fastest code."""
    part = row[start:stop]
    for place in range(len(part)):
        part[place] = 0


def _floats(operand: Lanes | float) -> Floats | np.float32:
    if isinstance(operand, Lanes):
        return operand.values
    return np.float32(operand)


# All below is their machine code, as LLVM instructions. The rest of the engine can be read
# without it.


class LanesType(types.Type):  # type: ignore[misc]
    """What Numba calls `Lanes`."""

    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@machine_code_for(spread, _LANES, types.int64)
def _spread(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    # Each lane takes the half of the tally that has its rank, and shifts its four bits down.
    halves = builder.bitcast(args[0], ir.VectorType(_INT32, 2))
    words = _take(builder, halves, halves, (rank // 8 for rank in range(WIDTH)))
    shifted = builder.lshr(words, _INTS([4 * (rank % 8) for rank in range(WIDTH)]))
    counts = builder.and_(shifted, _INTS([15 * (rank < UNSEEN) for rank in range(WIDTH)]))
    return builder.sitofp(counts, _FLOATS)


@machine_code_for(clip, _LANES, _LANES, types.float32)
def _clip(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    lanes, highest = args
    floor = _FLOATS(None)
    ceiling = _broadcast(builder, highest)
    raised = builder.select(builder.fcmp_ordered(">", lanes, floor), lanes, floor)
    return builder.select(builder.fcmp_ordered("<", raised, ceiling), raised, ceiling)


@machine_code_for(lane, types.float32, _LANES, types.int64)
def _lane(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    return builder.extract_element(*args)


@machine_code_for(add_up, types.float32, _LANES)
def _add_up(
    _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, args: Values
) -> ir.Value:
    sums = args[0]
    for half in _HALVES:
        low = _take(builder, sums, sums, range(half))
        high = _take(builder, sums, sums, range(half, 2 * half))
        sums = builder.fadd(low, high)
    return builder.extract_element(sums, _INT32(0))


@machine_code_for(store, types.void, None, types.int64, _LANES, types.int64)
def _store(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> None:
    row, start, values, size = args
    row_type = signature.args[0]
    suffix = "f32"
    if row_type.dtype == types.int8:
        values = builder.fptosi(values, ir.VectorType(ir.IntType(8), WIDTH))
        suffix = "i8"
    address = _address(context, builder, row_type, row, start, size)
    with builder.if_else(_is_usual(builder, size), likely=True) as (usual, other):
        with usual:
            first = _take(builder, values, values, range(_USUAL_SIZE))
            builder.store(first, builder.bitcast(address, first.type.as_pointer()), align=1)
        with other:
            target = builder.bitcast(address, values.type.as_pointer())
            operands = [values, target, _INT32(1), _first_lanes(builder, size)]
            _call(builder, f"llvm.masked.store.v{WIDTH}{suffix}.p0", ir.VoidType(), operands)


@machine_code_for(load, _LANES, None, types.int64, types.int64)
def _load(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
) -> ir.Value:
    row, start, size = args
    address = _address(context, builder, signature.args[0], row, start, size)
    loaded = cgutils.alloca_once(builder, _FLOATS)
    with builder.if_else(_is_usual(builder, size), likely=True) as (usual, other):
        with usual:
            kind = ir.VectorType(ir.FloatType(), _USUAL_SIZE)
            first = builder.load(builder.bitcast(address, kind.as_pointer()), align=1)
            padded = (min(place, _USUAL_SIZE) for place in range(WIDTH))
            builder.store(_take(builder, first, kind(None), padded), loaded)
        with other:
            source = builder.bitcast(address, _FLOATS.as_pointer())
            operands = [source, _INT32(1), _first_lanes(builder, size), _FLOATS(None)]
            name = f"llvm.masked.load.v{WIDTH}f32.p0"
            builder.store(_call(builder, name, _FLOATS, operands), loaded)
    return builder.load(loaded)


def _address(
    context: BaseContext,
    builder: ir.IRBuilder,
    kind: types.Array,
    row: ir.Value,
    start: ir.Value,
    size: ir.Value,
) -> ir.Value:
    """The address of `row[start]`. With bounds checks on, both ends are checked."""
    if kind.layout != "C" or kind.dtype not in (types.float32, types.int8):
        raise TypeError(f"lanes need a contiguous row of float32 or int8, not {kind}")
    array = context.make_array(kind)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.sub(builder.add(start, size), size.type(1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start])


def _is_usual(builder: ir.IRBuilder, size: ir.Value) -> ir.Value:
    return builder.icmp_signed("==", size, size.type(_USUAL_SIZE))


def _first_lanes(builder: ir.IRBuilder, size: ir.Value) -> ir.Value:
    """A mask that is true for the first `size` lanes."""
    limit = _broadcast(builder, builder.trunc(size, _INT32))
    return builder.icmp_signed("<", _INTS(list(range(WIDTH))), limit)


def _take(
    builder: ir.IRBuilder, first: ir.Value, second: ir.Value, places: Iterable[int]
) -> ir.Value:
    """The lanes at these places of two vectors laid end to end."""
    wanted = list(places)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(wanted))(wanted))


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, operands: Values) -> ir.Value:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _broadcast(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    """A vector with this number in every lane."""
    first = builder.insert_element(ir.VectorType(number.type, WIDTH)(None), number, _INT32(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _define(operation: Callable[..., object], name: str) -> None:
    """Have an operator on lanes compile to the LLVM instruction of this name."""

    def result_type(left: types.Type, right: types.Type) -> LanesType | None:
        fits = left == _LANES and isinstance(right, LanesType | types.Number)
        return _LANES if fits else None

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> ir.Value:
        left, right = args
        _, right_type = signature.args
        if right_type != _LANES:
            number = context.cast(builder, right, right_type, types.float32)
            right = _broadcast(builder, number)
        return getattr(builder, name)(left, right)

    type_callable(operation)(lambda _context: result_type)
    lower_builtin(operation, LanesType, LanesType)(emit)
    lower_builtin(operation, LanesType, types.Number)(emit)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.isub, "fsub")
_define(operator.mul, "fmul")
