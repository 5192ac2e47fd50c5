"""Operations that take a scalar or a vector alike, so that one formula can serve both.

With these, `array[indices]`, `-x`, `abs(x)`, `x.real` and complex arithmetic work on vectors, and
round exactly as they do on scalars. Importing this file is what defines them.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload, overload_attribute

from coterie.runtime.jit import INLINED
from coterie.runtime.simd import LANES, Lanes, as_lanes

_INT32, _INT64, _FLOAT64 = ir.IntType(32), ir.IntType(64), ir.DoubleType()
# The terms of the series for atanh that it takes to reach the precision of a 64-bit float.
_ODD_POWERS = range(1, 21, 2)


class ComplexLanes(NamedTuple):
    """A vector of complex numbers."""

    real: Any
    imag: Any


def _is_complex(kind: Any) -> bool:
    return getattr(kind, "instance_class", None) is ComplexLanes


def _like(value: Any, number_type: Any) -> Any:
    """Return an LLVM type with the shape of a scalar or vector, and this type of number."""
    is_vector = isinstance(value.type, ir.VectorType)
    return ir.VectorType(number_type, LANES) if is_vector else number_type


def _select(_typing: Any, condition: Any, first: Any, second: Any) -> Any:
    """Return `first if condition else second`, without a branch that could be mispredicted."""
    kind = types.unliteral(first)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        if isinstance(kind, Lanes):
            return builder.select(
                *arguments[:2], as_lanes(context, builder, arguments[2], second, kind)
            )
        chosen = builder.select(*arguments[:2], context.cast(builder, arguments[2], second, kind))
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(condition, kind, second), generate


def _as_float(_typing: Any, number: Any) -> Any:
    """Convert an unsigned whole number to a 64-bit float, or return such a float as it is."""
    is_float = getattr(number, "dtype", number) == types.float64

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        value = arguments[0]
        return value if is_float else builder.uitofp(value, _like(value, _FLOAT64))

    return (Lanes(types.float64) if isinstance(number, Lanes) else types.float64)(number), generate


def _log(_typing: Any, number: Any) -> Any:
    """Return the natural logarithm of a positive 64-bit float. The C library has none for vectors.

    The number is split into `m * 2 ** k` with m near 1, and `log(m) = 2 atanh((m - 1) / (m + 1))`.
    """

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        floats, words = arguments[0].type, _like(arguments[0], _INT64)

        def constant(kind: Any, value: float) -> Any:
            return kind([value] * LANES if isinstance(kind, ir.VectorType) else value)

        bits = builder.bitcast(arguments[0], words)
        rounded_up = builder.add(bits, constant(words, _bits_of(1.0) - _bits_of(math.sqrt(0.5))))
        biased_exponent = builder.lshr(rounded_up, constant(words, 52))
        scale = builder.sub(
            builder.shl(biased_exponent, constant(words, 52)), constant(words, _bits_of(1.0))
        )
        mantissa = builder.bitcast(builder.sub(bits, scale), floats)
        # The low bits of the float 2 ** 52 count in ones, which converts the exponent.
        shifted = builder.or_(biased_exponent, constant(words, _bits_of(2.0**52)))
        exponent = builder.fsub(builder.bitcast(shifted, floats), constant(floats, 2.0**52 + 1023))

        one = constant(floats, 1.0)
        ratio = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
        # Estrin's scheme sums the series in pairs of terms, which the processor can overlap.
        power, terms = (
            builder.fmul(ratio, ratio),
            [constant(floats, 2 / odd) for odd in _ODD_POWERS],
        )
        while len(terms) > 1:
            pairs = [terms[first : first + 2] for first in range(0, len(terms), 2)]
            terms = [
                builder.fadd(low, builder.fmul(*high, power)) if high else low
                for low, *high in pairs
            ]
            power = builder.fmul(power, power)
        return builder.fadd(
            builder.fmul(exponent, constant(floats, math.log(2))), builder.fmul(ratio, *terms)
        )

    return number(number), generate


def _bits_of(number: float) -> int:
    return int(np.float64(number).view(np.int64))


@intrinsic  # type: ignore[untyped-decorator]
def _gather(_typing: Any, array: Any, indices: Any, stride: Any, offset: Any) -> Any:
    """Read `array[indices * stride + offset]`, counting a complex number as two floats."""
    lanes = Lanes(getattr(array.dtype, "underlying_float", array.dtype))

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(lanes)(ir.Undefined)
        data = context.make_array(array)(context, builder, arguments[0]).data
        data = builder.bitcast(data, vector.type.element.as_pointer())
        for lane in map(_INT32, range(LANES)):
            index = builder.zext(builder.extract_element(arguments[1], lane), _INT64)
            address = builder.gep(
                data, [builder.add(builder.mul(index, arguments[2]), arguments[3])]
            )
            vector = builder.insert_element(vector, builder.load(address), lane)
        return vector

    return lanes(array, indices, types.int64, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def _magnitude(_typing: Any, vector: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(arguments[0].type, [arguments[0].type])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{LANES}f64")
        return builder.call(function, arguments)

    return vector(vector), generate


def _for_vectors(function: Any) -> Any:
    return overload(function, strict=False, jit_options=INLINED)


@_for_vectors(operator.getitem)  # type: ignore[untyped-decorator]
def _getitem(array: Any, index: Any) -> Any:
    if not isinstance(array, types.Array):
        return None
    if isinstance(index, types.BaseTuple) and len(index) == 2 and isinstance(index[0], Lanes):
        return lambda array, index: _gather(array, index[0], array.shape[1], index[1])
    if isinstance(index, Lanes) and isinstance(array.dtype, types.Complex):
        return lambda array, index: ComplexLanes(
            _gather(array, index, 2, 0), _gather(array, index, 2, 1)
        )
    return (lambda array, index: _gather(array, index, 1, 0)) if isinstance(index, Lanes) else None


@_for_vectors(abs)  # type: ignore[untyped-decorator]
def _abs(vector: Any) -> Any:
    return (lambda vector: _magnitude(vector)) if isinstance(vector, Lanes) else None  # noqa: PLW0108


@_for_vectors(operator.neg)  # type: ignore[untyped-decorator]
def _negative(vector: Any) -> Any:
    if _is_complex(vector):
        return lambda vector: ComplexLanes(-vector.real, -vector.imag)
    return (lambda vector: vector * -1.0) if isinstance(vector, Lanes) else None


@_for_vectors(operator.sub)  # type: ignore[untyped-decorator]
def _subtract(left: Any, _right: Any) -> Any:
    if _is_complex(left):
        return lambda left, right: ComplexLanes(left.real - right.real, left.imag - right.imag)
    return None


@_for_vectors(operator.mul)  # type: ignore[untyped-decorator]
def _multiply(left: Any, right: Any) -> Any:
    if _is_complex(right):
        return lambda left, right: ComplexLanes(
            left.real * right.real - left.imag * right.imag,
            left.real * right.imag + left.imag * right.real,
        )
    if _is_complex(left):
        return lambda left, right: ComplexLanes(left.real * right, left.imag * right)
    return None


@overload_attribute(Lanes, "real", strict=False)  # type: ignore[untyped-decorator]
def _real(_vector: Any) -> Any:
    return lambda _vector: _vector


select: Callable[[Any, Any, Any], Any] = intrinsic(_select)
as_float: Callable[[Any], Any] = intrinsic(_as_float)
log: Callable[[Any], Any] = intrinsic(_log)
