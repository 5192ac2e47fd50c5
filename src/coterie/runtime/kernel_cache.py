"""Keep compiled kernels on disk, in one file for each kernel and argument types.

Numba's own cache drops a kernel whenever its file is touched, yet misses an edit to a function
that it calls in another file. Here the kernel's fingerprint is part of the file's name instead.
There is no index to update, so processes that compile at the same time cannot mix up their entries.
"""

import logging
import pickle
import secrets
import sys
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from coterie.runtime.fingerprint import fingerprint


class KernelCache(NullCache):  # type: ignore[misc]
    """The cache of one Numba dispatcher. A missing or damaged entry only costs a compilation."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        function = dispatcher.py_func
        module = function.__module__.rpartition(".")[2]
        self._prefix = f"{module}.{function.__name__}.{sys.implementation.cache_tag}"

    @cached_property
    def _storage(self) -> Any:
        """Numba's choice of folder and its serialiser, or `None` if no folder is writable."""
        try:
            return CompileResultCacheImpl(self._dispatcher.py_func)
        except RuntimeError:
            return None

    @cached_property
    def _current_prefix(self) -> str:
        return f"{self._prefix}.{fingerprint(self._dispatcher)}"

    def _path(self, argument_types: Any, codegen: Any) -> Path:
        settings = numba.__version__, numba.config.BOUNDSCHECK, codegen.magic_tuple()
        variant = fingerprint((settings, tuple(argument_types)))
        return Path(self._storage.locator.get_cache_path(), f"{self._current_prefix}.{variant}.nbc")

    def has_entries(self) -> bool:
        """Return whether the kernel's current code is stored, for any argument types."""
        if not self._storage:
            return False
        return any(Path(self._storage.locator.get_cache_path()).glob(f"{self._current_prefix}.*"))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the compiled kernel for these argument types, or `None` to have it compiled."""
        # Numba would refresh the context first. That loads its whole compiler, which takes
        # half a second, and finished machine code does not need it.
        if self._dispatcher.targetoptions["_nrt"]:  # but code that allocates needs the allocator
            rtsys.initialize(target_context)
        if self._storage:
            path = self._path(sig, target_context.codegen())
            with suppress(Exception):  # unpickling a damaged entry can raise anything
                return self._storage.rebuild(target_context, pickle.loads(path.read_bytes()))
        _announce_compilation(is_cached=bool(self._storage))
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Store a compiled kernel, and delete what was compiled from its earlier code."""
        if not (self._storage and self._storage.check_cachable(data)):
            return
        path = self._path(sig, data.codegen)
        draft = path.with_name(f"{self._current_prefix}.{secrets.token_hex(8)}.tmp")
        with suppress(OSError):  # such as a full disk
            self._storage.locator.ensure_cache_path()
            for other in path.parent.glob(f"{self._prefix}.*"):
                if not other.name.startswith(self._current_prefix):
                    other.unlink(missing_ok=True)
            try:
                draft.write_bytes(dumps(self._storage.reduce(data)))
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


@cache
def _announce_compilation(is_cached: bool) -> None:
    how_often = "once" if is_cached else "on every run, because no cache folder is writable"
    logging.getLogger("coterie").info(
        "Compiling the routines that this job needs. That takes a few seconds, %s.", how_often
    )
