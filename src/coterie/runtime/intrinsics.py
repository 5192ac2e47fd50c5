"""Processor operations that Numba does not expose. Only kernels can call them.

Each private function here runs at compile time. It receives the types of the arguments, and returns
a signature and a function that emits LLVM code. Kernels call the names at the end of the file.
"""

import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

# The system's function for sleeping, and its argument for a nap: 1 ms on Windows, or else 30 µs.
_SLEEP, _NAP_LENGTH = ("Sleep", 1) if sys.platform == "win32" else ("usleep", 30)
_INT32 = ir.IntType(32)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any = None) -> Any:
    """Emit the address of `arguments[0][arguments[1]]`, for items of type `kind` if given."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(
        builder.bitcast(array.data, kind.as_pointer()) if kind else array.data, [index]
    )


def _fetch_add(_typing: Any, array: Any, index: Any, amount: Any) -> Any:
    """Atomically add to array[index] and return its earlier value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, arguments[2], "acq_rel")

    return array.dtype(array, index, array.dtype), generate


def _compare_and_swap(_typing: Any, array: Any, index: Any, _expected: Any, _new: Any) -> Any:
    """Atomically set array[index] to `new` if it equals `expected`, and return whether it did."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        outcome = builder.cmpxchg(address, *arguments[2:], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, index, array.dtype, array.dtype), generate


def _load_acquire(_typing: Any, array: Any, index: Any) -> Any:
    """Read array[index] atomically, and see every write that came before its last `fetch_add`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        return builder.load_atomic(address, "acquire", array.dtype.bitwidth // 8)

    return array.dtype(array, index), generate


def _prefetcher(is_for_writing: bool) -> Any:
    def prefetch(_typing: Any, array: Any, index: Any) -> Any:
        """Start loading array[index] into the cache. An index past the end is harmless."""

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer = cgutils.voidptr_t
            kind = ir.FunctionType(ir.VoidType(), [pointer, *[_INT32] * 3])
            function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
            address = builder.bitcast(address_of(context, builder, signature, arguments), pointer)
            keep_in_all_caches, as_data = _INT32(3), _INT32(1)
            builder.call(
                function, [address, _INT32(int(is_for_writing)), keep_in_all_caches, as_data]
            )
            return context.get_dummy_value()

        return types.void(array, index), generate

    return prefetch


def _load_word(_typing: Any, array: Any, index: Any) -> Any:
    """Read the eight bytes from array[index] on as one number, the first byte highest."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        word = builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)
        return builder.bswap(word) if sys.byteorder == "little" else word

    return types.uint64(array, index), generate


def _add_and_tell_if_first(_typing: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to array[index], and return whether this is the first addition to that entry.

    Negative zero serves as a mark. An entry is untouched if all its bits are zero, as in a new
    array of zeros, so no separate array of flags is needed. But signed weights can cancel, and a
    sum of +0.0 would look untouched again. Floats are therefore added as `-(-amount - entry)`,
    which has the same value but gives -0.0 where the amounts cancel. For the same reason, an amount
    of zero must be passed as -0.0. Integer amounts must be positive.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        before, added = (
            builder.load(address),
            context.cast(builder, arguments[2], amount, array.dtype),
        )
        if isinstance(array.dtype, types.Float):
            bits = ir.IntType(array.dtype.bitwidth)
            negated = builder.bitcast(builder.fsub(builder.fneg(added), before), bits)
            total = builder.bitcast(builder.xor(negated, bits(1 << bits.width - 1)), before.type)
            before = builder.bitcast(before, bits)
        else:
            total = builder.add(before, added)
        builder.store(total, address)
        return builder.icmp_unsigned("==", before, before.type(0))

    return types.boolean(array, index, amount), generate


def _bit_count(_typing: Any, _bits: Any) -> Any:
    """Count the bits that are set in a 64-bit word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


def _leading_zeros(_typing: Any, _bits: Any) -> Any:
    """Count the zeros above the highest set bit of a 64-bit word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctlz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


def _trailing_zeros(_typing: Any, _bits: Any) -> Any:
    """Count the zeros below the lowest set bit of a 64-bit word."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


def _nap(_typing: Any) -> Any:
    """Sleep for a moment, so that another thread can have this core."""

    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [_INT32])
        sleep = cgutils.get_or_insert_function(builder.module, kind, _SLEEP)
        builder.call(sleep, [_INT32(_NAP_LENGTH)])
        return context.get_dummy_value()

    return types.void(), generate


add_and_tell_if_first: Callable[[Any, Any, Any], bool] = intrinsic(_add_and_tell_if_first)
bit_count: Callable[[Any], int] = intrinsic(_bit_count)
compare_and_swap: Callable[[Any, Any, Any, Any], bool] = intrinsic(_compare_and_swap)
fetch_add: Callable[[Any, Any, Any], int] = intrinsic(_fetch_add)
leading_zeros: Callable[[Any], int] = intrinsic(_leading_zeros)
load_acquire: Callable[[Any, Any], int] = intrinsic(_load_acquire)
load_word: Callable[[Any, Any], Any] = intrinsic(_load_word)
nap: Callable[[], None] = intrinsic(_nap)
prefetch: Callable[[Any, Any], None] = intrinsic(_prefetcher(is_for_writing=False))
prefetch_to_write: Callable[[Any, Any], None] = intrinsic(_prefetcher(is_for_writing=True))
trailing_zeros: Callable[[Any], int] = intrinsic(_trailing_zeros)
