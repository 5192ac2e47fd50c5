"""Which labels tie for the most votes, and which of them wins. Scalars and vectors work alike."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from coterie.runtime.jit import inlined

# The bits of a rule for ties. A node keeps its label if that is a top label, and it takes the
# highest top label in place of a random one.
KEEPS_LABEL, TAKES_HIGHEST = 1, 2
# A label ties with the best at this share of its votes, since the rest may be rounding.
_TIE_RATIO = 1 - 1e-12
# The multipliers are odd, so that each step of the hash can be undone.
_MULTIPLIERS = 0x7FEB352D, 0x846CA68B


@inlined
def tie_threshold(top_votes: Any, weight: Any) -> Any:
    """Return the fewest votes that tie with the most, for weights of the type of `weight`."""
    if isinstance(weight, float):
        return top_votes * _TIE_RATIO
    return top_votes


@inlined
def tie_rank(label: Any, ties: int, key: Any) -> Any:
    """Return a label's rank. Of the labels that tie, the one with the highest rank wins."""
    return label if ties & TAKES_HIGHEST else keyed_hash(label, key)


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


keyed_hash: Callable[[Any, Any], Any] = intrinsic(_keyed_hash)
