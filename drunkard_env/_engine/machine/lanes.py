"""`Lanes`: one float32 per rank, all worked on at once.

The Python below says what they do. Compiled code holds them in a vector register, for Numba cannot
turn loops over nine ranks into vector instructions, and those would be most of an observation.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from drunkard_env._engine.machine.jit import inlined, machine_code_for
from drunkard_env._engine.machine.tally import UNSEEN, count, one_of_each_below

WIDTH = 16
# Masked moves are slow without AVX-512, so the nine ranks of the 36-card deck get plain ones.
_USUAL_SIZE = 9
_INT32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT32, WIDTH)


class Lanes:
    """They add, subtract and multiply lane by lane, by lanes or by a number."""

    def __init__(self, values: Any) -> None:
        self.values = np.asarray(values, np.float32)

    def __add__(self, other: Any) -> "Lanes":
        return Lanes(self.values + _floats(other))

    def __sub__(self, other: Any) -> "Lanes":
        return Lanes(self.values - _floats(other))

    def __mul__(self, other: Any) -> "Lanes":
        return Lanes(self.values * _floats(other))


def spread(tally: int) -> Lanes:
    """A tally's count of each rank. Unseen cards are left out."""
    return Lanes([count(tally, rank) if rank < UNSEEN else 0 for rank in range(WIDTH)])


@inlined
def filled(number: float, ranks: int) -> Lanes:
    """Lanes with this number for the first `ranks` ranks, and 0 for the rest."""
    return spread(one_of_each_below(ranks)) * number


def clip(lanes: Lanes, highest: float) -> Lanes:
    """Each lane brought within 0 and `highest`."""
    return Lanes(np.minimum(np.where(lanes.values > 0, lanes.values, 0), highest))


def lane(lanes: Lanes, rank: int) -> Any:
    return lanes.values[rank]


def add_up(lanes: Lanes) -> Any:
    """The sum of the lanes, added half to half so that every machine rounds alike."""
    sums = lanes.values
    while half := len(sums) // 2:
        sums = sums[:half] + sums[half:]
    return sums[0]


def store(row: Any, start: int, lanes: Lanes, size: int) -> None:
    """Write the first `size` lanes to a contiguous float32 or int8 row, from `start` on."""
    row[start : start + size] = lanes.values[:size]


def load(row: Any, start: int, size: int) -> Lanes:
    """Read `size` lanes from a contiguous float32 row, from `start` on. The rest are 0."""
    return Lanes([*row[start : start + size], *[0] * (WIDTH - size)])


def _floats(operand: Any) -> Any:
    return operand.values if isinstance(operand, Lanes) else np.float32(operand)


# All below is their machine code.


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@machine_code_for(spread, _LANES, types.int64)
def _spread(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    halves = builder.bitcast(args[0], ir.VectorType(_INT32, 2))
    words = _take(builder, halves, halves, (rank // 8 for rank in range(WIDTH)))
    shifted = builder.lshr(words, _INTS([4 * (rank % 8) for rank in range(WIDTH)]))
    counts = builder.and_(shifted, _INTS([15 * (rank < UNSEEN) for rank in range(WIDTH)]))
    return builder.sitofp(counts, _FLOATS)


@machine_code_for(clip, _LANES, _LANES, types.float32)
def _clip(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    floor, ceiling = _FLOATS(None), _broadcast(builder, args[1])
    raised = builder.select(builder.fcmp_ordered(">", args[0], floor), args[0], floor)
    return builder.select(builder.fcmp_ordered("<", raised, ceiling), raised, ceiling)


@machine_code_for(lane, types.float32, _LANES, types.int64)
def _lane(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.extract_element(*args)


@machine_code_for(add_up, types.float32, _LANES)
def _add_up(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    sums = args[0]
    for half in (8, 4, 2, 1):
        low = _take(builder, sums, sums, range(half))
        sums = builder.fadd(low, _take(builder, sums, sums, range(half, 2 * half)))
    return builder.extract_element(sums, _INT32(0))


@machine_code_for(store, types.void, None, types.int64, _LANES, types.int64)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    (row, start, values, size), kind, suffix = args, signature.args[0], "f32"
    if kind.dtype == types.int8:
        values, suffix = builder.fptosi(values, ir.VectorType(ir.IntType(8), WIDTH)), "i8"
    address = _address(context, builder, kind, row, start, size)
    with _if_usual(builder, size) as (usual, other):
        with usual:
            first = _take(builder, values, values, range(_USUAL_SIZE))
            builder.store(first, builder.bitcast(address, first.type.as_pointer()), align=1)
        with other:
            target = builder.bitcast(address, values.type.as_pointer())
            operands = [values, target, _INT32(1), _first_lanes(builder, size)]
            _call(builder, f"llvm.masked.store.v{WIDTH}{suffix}.p0", ir.VoidType(), operands)


@machine_code_for(load, _LANES, None, types.int64, types.int64)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], *args)
    loaded = cgutils.alloca_once(builder, _FLOATS)
    with _if_usual(builder, args[2]) as (usual, other):
        with usual:
            kind = ir.VectorType(ir.FloatType(), _USUAL_SIZE)
            first = builder.load(builder.bitcast(address, kind.as_pointer()), align=1)
            padded = (min(place, _USUAL_SIZE) for place in range(WIDTH))
            builder.store(_take(builder, first, kind(None), padded), loaded)
        with other:
            source = builder.bitcast(address, _FLOATS.as_pointer())
            operands = [source, _INT32(1), _first_lanes(builder, args[2]), _FLOATS(None)]
            name = f"llvm.masked.load.v{WIDTH}f32.p0"
            builder.store(_call(builder, name, _FLOATS, operands), loaded)
    return builder.load(loaded)


def _address(context: Any, builder: Any, kind: Any, row: Any, start: Any, size: Any) -> Any:
    if kind.layout != "C" or kind.dtype not in (types.float32, types.int8):
        raise TypeError(f"lanes need a contiguous row of float32 or int8, not {kind}")
    array = context.make_array(kind)(context, builder, row)
    if context.enable_boundscheck:
        for index in (start, builder.sub(builder.add(start, size), size.type(1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start])


def _if_usual(builder: Any, size: Any) -> Any:
    return builder.if_else(builder.icmp_signed("==", size, size.type(_USUAL_SIZE)), likely=True)


def _first_lanes(builder: Any, size: Any) -> Any:
    limit = _broadcast(builder, builder.trunc(size, _INT32))
    return builder.icmp_signed("<", _INTS(list(range(WIDTH))), limit)


def _take(builder: Any, first: Any, second: Any, places: Iterable[int]) -> Any:
    """The lanes at these places of two vectors laid end to end."""
    wanted = list(places)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(wanted))(wanted))


def _call(builder: Any, name: str, result: Any, operands: list[Any]) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _broadcast(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, WIDTH)(None), number, _INT32(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _define(operation: Callable[..., Any], name: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        fits = left == _LANES and isinstance(right, LanesType | types.Number)
        return _LANES if fits else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = args
        if signature.args[1] != _LANES:
            number = context.cast(builder, right, signature.args[1], types.float32)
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
