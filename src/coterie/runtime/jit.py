"""The one wrapper around Numba: lazy, cached on disk, and free of the GIL."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, NullCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would
# make threads that share an array wait for each other.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It takes arrays to fill and returns numbers."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        dispatcher._cache = _KernelCache(function)
    except RuntimeError:  # no folder is writable
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, into the body of each caller."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )


@cache
def source_digest() -> str:
    """Return text that changes with any of the package's code, but not with its line ends."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes().replace(b"\r", b""))
    return digest.hexdigest()


@cache
def _announce_compilation(cached: bool) -> None:
    how_often = "once" if cached else "on every run, because no cache folder is writable"
    logging.getLogger("coterie").info(
        "Compiling the routines that this job needs. That takes a few seconds, %s.", how_often
    )


class _NoCache(NullCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce_compilation(cached=False)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, made to notice edits to callees and to survive damaged entries."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), source_digest(), numba.config.BOUNDSCHECK

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba's own version first loads its whole compiler, half a second that
        # finished machine code does not need.
        try:
            compiled = self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged entry can raise anything
            compiled = None
            with suppress(OSError):
                self.flush()
        # Processes that compile at once, as a cluster's workers do, may take each other's entry.
        if compiled is not None and compiled.signature.args != tuple(sig):
            compiled = None
        if compiled is None:
            _announce_compilation(cached=True)
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk or a damaged index only costs a later compilation
            super().save_overload(sig, data)
