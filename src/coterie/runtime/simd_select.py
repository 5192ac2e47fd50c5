"""Comparisons and selections on the vectors of `simd`, whose lanes may be floats or uint32."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

# The multipliers are odd, so that each step of the hash can be undone.
_MULTIPLIERS = 0x7FEB352D, 0x846CA68B


def _selection(symbol: str) -> Any:
    def select(_typing: Any, left: Any, _right: Any, chosen: Any, _other: Any) -> Any:
        """In each lane, compare `left` with `right`, and take `chosen` if it holds or `other`."""

        def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            is_float = isinstance(left.dtype, types.Float)
            compare = builder.fcmp_ordered if is_float else builder.icmp_unsigned
            return builder.select(compare(symbol, *arguments[:2]), *arguments[2:])

        return chosen(left, left, chosen, chosen), generate

    return intrinsic(select)


def _add_where_equal(_typing: Any, left: Any, _right: Any, total: Any, _amount: Any) -> Any:
    """Return `total`, plus `amount` in the lanes where two vectors of uint32 are equal."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        is_equal = builder.icmp_unsigned("==", *arguments[:2])
        added = builder.select(is_equal, arguments[3], arguments[3].type(None))
        add = builder.fadd if isinstance(total.dtype, types.Float) else builder.add
        return add(arguments[2], added)

    return total(left, left, total, total), generate


def _keyed_hash(_typing: Any, value: Any, _key: Any) -> Any:
    """Hash a uint32, or each lane of a vector of them. No two values have one hash under a key."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = builder.xor(*arguments)

        def constant(number: int) -> Any:
            is_vector = isinstance(bits.type, ir.VectorType)
            return bits.type([number] * bits.type.count if is_vector else number)

        for multiplier in _MULTIPLIERS:
            bits = builder.mul(bits, constant(multiplier))
            bits = builder.xor(bits, builder.lshr(bits, constant(15)))
        return bits

    return value(value, value), generate


where_equal: Callable[[Any, Any, Any, Any], Any] = _selection("==")
where_greater: Callable[[Any, Any, Any, Any], Any] = _selection(">")
add_where_equal: Callable[[Any, Any, Any, Any], Any] = intrinsic(_add_where_equal)
keyed_hash: Callable[[Any, Any], Any] = intrinsic(_keyed_hash)
