"""Short SIMD vectors that kernels keep in registers. Numba only vectorises loops over memory.

A vector holds `LANES` numbers or truth values. Arithmetic and comparisons work lane by lane, and
either operand may be a scalar. Kernels call the names at the end of the file, which are
defined as in `intrinsics`. See `simd_generic` for code that takes both vectors and scalars.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from coterie.runtime.arrays import Numbers
from coterie.runtime.intrinsics import address_of

LANES = 16
_CACHE_LINE_BYTES = 64


def lanes_for(width: int) -> int:
    """Return the number of vectors that it takes to hold `width` numbers."""
    return -(-width // LANES)


def zeroed_lanes(shape: tuple[int, ...], dtype: Any) -> Numbers:
    """Return zeros aligned to a cache line, with `shape[-1]` vectors along the last axis."""
    length = int(np.prod(shape)) * LANES
    padded = np.zeros(length + _CACHE_LINE_BYTES, dtype)
    first = -padded.ctypes.data % _CACHE_LINE_BYTES // padded.itemsize
    return padded[first : first + length].reshape(*shape[:-1], shape[-1] * LANES)


class Lanes(types.Type):  # type: ignore[misc]
    """Numba's type for a vector."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, LANES))


register_model(Lanes)(_Model)


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    choice = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, choice)


def as_lanes(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """Emit a value as a vector, broadcasting it if it is a scalar."""
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, lanes.dtype)
    vector = context.get_value_type(lanes)(ir.Undefined)
    return _shuffled(
        builder, builder.insert_element(vector, number, ir.IntType(32)(0)), [0] * LANES
    )


def _define_operator(symbol: Any, emit: Callable[..., Any], *, compares: bool = False) -> None:
    """Define an operator by `emit(builder, is_float, left, right)`."""

    def vector_among(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, Lanes)), None)

    def result_type(left: Any, right: Any) -> Any:
        lanes = vector_among(left, right)
        return Lanes(types.boolean) if lanes and compares else lanes

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = vector_among(*signature.args)
        operands = zip(arguments, signature.args, strict=True)
        vectors = (as_lanes(context, builder, value, kind, lanes) for value, kind in operands)
        return emit(builder, isinstance(lanes.dtype, types.Float), *vectors)

    type_callable(symbol)(lambda _: result_type)
    lower_builtin(symbol, Lanes, types.Any)(generate)
    lower_builtin(symbol, types.Number, Lanes)(generate)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, is_float, *operands: getattr(builder, "f" * is_float + name)(*operands)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, is_float, *operands: (
        builder.fcmp_ordered if is_float else builder.icmp_unsigned
    )(sign, *operands)


_define_operator(operator.add, _instruction("add"))
_define_operator(operator.iadd, _instruction("add"))
_define_operator(operator.sub, _instruction("sub"))
_define_operator(operator.mul, _instruction("mul"))
_define_operator(operator.truediv, _instruction("div"))
_define_operator(operator.and_, _instruction("and_"))
_define_operator(operator.or_, _instruction("or_"))
_define_operator(operator.eq, _comparison("=="), compares=True)
_define_operator(operator.ne, _comparison("!="), compares=True)
_define_operator(operator.gt, _comparison(">"), compares=True)


def _vector_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = context.get_value_type(Lanes(signature.args[0].dtype))
    return address_of(context, builder, signature, arguments, kind)


def _load(_typing: Any, array: Any, index: Any) -> Any:
    """Read vector number `index` of the array, which starts at `index * LANES`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_vector_address(context, builder, signature, arguments), align=1)

    return Lanes(array.dtype)(array, index), generate


def _load_from(_typing: Any, array: Any, position: Any) -> Any:
    """Read the vector that starts at `array[position]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = context.get_value_type(signature.return_type).as_pointer()
        address = address_of(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, kind), align=1)

    return Lanes(array.dtype)(array, position), generate


def _store_from(_typing: Any, array: Any, position: Any, _vector: Any) -> Any:
    """Write the vector that starts at `array[position]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), 1)
        return context.get_dummy_value()

    return types.void(array, position, Lanes(array.dtype)), generate


def _lane_numbers(_typing: Any) -> Any:
    """Return 0, 1, ..., `LANES` - 1."""

    def generate(context: Any, _builder: Any, signature: Any, _arguments: Any) -> Any:
        return context.get_value_type(signature.return_type)(list(range(LANES)))

    return Lanes(types.uint32)(), generate


def _mask_bits(_typing: Any, truths: Any) -> Any:
    """Return a number whose bits say which lanes are true."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(truths), generate


def _in_lane(_typing: Any, vector: Any, lane: Any) -> Any:
    """Return the number in one lane."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return vector.dtype(vector, lane), generate


def _store(_typing: Any, array: Any, index: Any, _vector: Any) -> Any:
    """Write vector number `index` of the array, which starts at `index * LANES`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _vector_address(context, builder, signature, arguments), 1)
        return context.get_dummy_value()

    return types.void(array, index, Lanes(array.dtype)), generate


def _broadcast(_typing: Any, number: Any) -> Any:
    """Put one number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return as_lanes(context, builder, arguments[0], number, signature.return_type)

    return Lanes(number)(number), generate


def _masked(_typing: Any, mask: Any, vector: Any) -> Any:
    """Keep the lanes whose bits are set in the mask, and zero the others."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.trunc(arguments[0], ir.IntType(LANES))
        chosen = builder.bitcast(bits, ir.VectorType(ir.IntType(1), LANES))
        return builder.select(chosen, arguments[1], arguments[1].type(None))

    return vector(types.uint64, vector), generate


def _multiply_add(_typing: Any, total: Any, _vector: Any, number: Any) -> Any:
    """Return `total + vector * number`, in one instruction where the processor has it."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        name = f"llvm.fmuladd.v{LANES}f{total.dtype.bitwidth}"
        fused = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 3), name
        )
        factor = as_lanes(context, builder, arguments[2], number, total)
        return builder.call(fused, [arguments[1], factor, arguments[0]])

    return total(total, total, number), generate


def _clipped(_typing: Any, vector: Any, lowest: Any, highest: Any) -> Any:
    """Clamp each lane to the range from `lowest` to `highest`."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        lanes = arguments[0]
        for beyond, bound, kind in zip("<>", arguments[1:], (lowest, highest), strict=True):
            limit = as_lanes(context, builder, bound, kind, vector)
            lanes = builder.select(builder.fcmp_ordered(beyond, lanes, limit), limit, lanes)
        return lanes

    return vector(vector, lowest, highest), generate


def _reduced(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Emit the lanes combined by halves, in an order that is the same on every processor."""
    while half := vector.type.count // 2:
        low, high = list(range(half)), list(range(half, 2 * half))
        vector = combine(_shuffled(builder, vector, low), _shuffled(builder, vector, high))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _lane_sum(_typing: Any, vector: Any) -> Any:
    """Add up the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _reduced(builder, arguments[0], builder.fadd)

    return vector.dtype(vector), generate


def _lane_max(_typing: Any, vector: Any) -> Any:
    """Return the highest float in the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def higher(first: Any, second: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", first, second), first, second)

        return _reduced(builder, arguments[0], higher)

    return vector.dtype(vector), generate


load: Callable[[Any, Any], Any] = intrinsic(_load)
load_from: Callable[[Any, Any], Any] = intrinsic(_load_from)
store_from: Callable[[Any, Any, Any], None] = intrinsic(_store_from)
lane_numbers: Callable[[], Any] = intrinsic(_lane_numbers)
mask_bits: Callable[[Any], int] = intrinsic(_mask_bits)
in_lane: Callable[[Any, Any], Any] = intrinsic(_in_lane)
store: Callable[[Any, Any, Any], None] = intrinsic(_store)
broadcast: Callable[[Any], Any] = intrinsic(_broadcast)
masked: Callable[[Any, Any], Any] = intrinsic(_masked)
multiply_add: Callable[[Any, Any, Any], Any] = intrinsic(_multiply_add)
clipped: Callable[[Any, Any, Any], Any] = intrinsic(_clipped)
lane_sum: Callable[[Any], float] = intrinsic(_lane_sum)
lane_max: Callable[[Any], float] = intrinsic(_lane_max)
