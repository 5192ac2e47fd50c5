"""The array types that kernels take. Any other type would make Numba compile them again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.runtime.jit import compilable

# Unsigned, because Numba checks every signed index for being negative.
Indices = NDArray[np.uint32]
Floats = NDArray[np.float64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
Numbers = NDArray[Any]

Index = int | np.integer[Any]

# Marks a missing entry in an array of `Indices`.
NO_INDEX = np.uint32(2**32 - 1)


@compilable
def empty_indices(length: int) -> Indices:
    """Return an uninitialised index array for a kernel to fill."""
    return np.empty(length, np.uint32)


@compilable
def identity(length: int) -> Indices:
    """Return 0, 1, ..., length - 1."""
    return np.arange(length, dtype=np.uint32)


def dot(first: Numbers, second: Numbers) -> float:
    """Return the inner product, without BLAS, whose rounding depends on its thread count."""
    return float(np.einsum("i,i", first, second))


def entropy_terms(shares: Floats) -> Floats:
    """Return each share's term of an entropy, `-p log p`."""
    return -shares * np.log(np.where(shares > 0, shares, 1))


def read_only[Array: Numbers](array: Array) -> Array:
    """Return a view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view
