"""Fingerprint a kernel by everything that Numba compiles into its machine code.

That is its bytecode, the functions that it calls and the constants that it reads, followed through
all files. Comments, docstrings, line numbers and the names of local variables are left out.
"""

import hashlib
import inspect
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.extending import _Intrinsic


def fingerprint(value: Any) -> str:
    """Return a short hash of a kernel and its dependencies, or of a tuple of Numba types."""
    return hashlib.sha256("\0".join(_parts(value, set())).encode()).hexdigest()[:20]


def _parts(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    """Yield texts that together describe a value, and are the same in every process."""
    if isinstance(value, Dispatcher):
        yield repr(sorted(value.targetoptions.items()))
        yield from _parts(value.py_func, seen)
    elif isinstance(value, _Intrinsic):
        # An intrinsic also relies on the types and operators that its module registers.
        yield _module_fingerprint(inspect.getmodule(value._defn))
        yield from _parts(value._defn, seen)
    elif isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
        if value not in seen and _is_ours(value.__module__):
            seen.add(value)
            yield from _code_parts(value.__code__, value.__doc__)
            yield from _parts((value.__defaults__, *_globals_read_by(value)), seen)
    elif isinstance(value, types.BaseNamedTuple):
        yield from _parts((value.instance_class, *value.types), seen)
    elif isinstance(value, type):
        # Machine code finds a named tuple's fields by their order, and fills in their defaults.
        yield f"{value.__module__}.{value.__qualname__}{getattr(value, '_fields', '')}"
        yield from _parts(tuple(getattr(value, "_field_defaults", {}).values()), seen)
        for name, member in vars(value).items():
            if isinstance(member, Dispatcher | FunctionType) and not name.startswith("_"):
                yield from _parts(member, seen)
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)}"
        for item in value:
            yield from _parts(item, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    else:
        yield value.__name__ if isinstance(value, ModuleType) else repr(value)


def _is_ours(module_name: str) -> bool:
    return module_name.partition(".")[0] == "coterie"


def _code_parts(code: CodeType, docstring: str | None = None) -> Iterator[str]:
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    yield f"{code.co_code.hex()}{code.co_names}{arguments}"
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_parts(constant)
        elif isinstance(constant, frozenset):  # its order changes from process to process
            yield repr(sorted(map(repr, constant)))
        elif docstring is None or constant != docstring:
            yield repr(constant)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _globals_read_by(function: FunctionType) -> Iterator[Any]:
    """Yield the values that a function takes from its closure, its module and our other modules."""
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    names = dict.fromkeys(_names_in(function.__code__))
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and _is_ours(value.__name__):
            yield from (vars(value)[name] for name in names if name in vars(value))


@cache
def _module_fingerprint(module: Any) -> str:
    return fingerprint(tuple(_code_parts(module.__loader__.get_code(module.__name__))))
