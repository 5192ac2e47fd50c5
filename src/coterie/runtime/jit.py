"""The one wrapper around Numba: lazy, cached on disk, and free of the GIL."""

from collections.abc import Callable
from functools import cache, wraps
from itertools import count
from types import FunctionType
from typing import Any, NoReturn, cast

import numba
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.core.typing.templates import infer_getattr, make_overload_method_template
from numba.extending import overload, register_jitable

from coterie.runtime.errors import CoterieError
from coterie.runtime.kernel_cache import KernelCache
from coterie.runtime.linking import CompilerForLinking

# Kernels allocate nothing, so they need no reference counts, whose atomic updates would
# make threads that share an array wait for each other.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ALLOCATING = _OPTIONS | {"_nrt": True}
_FOR_LINKING = {"no_cpython_wrapper": True, "pipeline_class": CompilerForLinking}
INLINED = _OPTIONS | _FOR_LINKING | {"forceinline": True}
_COMPILABLE = _ALLOCATING | _FOR_LINKING | {"forceinline": False}
# A report on a small graph takes fewer searches than this, so a newcomer does not wait for them.
CALLS_BEFORE_COMPILING = 64

_method_names: set[str] = set()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It takes arrays to fill and returns numbers."""
    return _cached(function, _OPTIONS)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, into the body of each caller."""
    return cast(Function, numba.njit(**INLINED)(function))


def compilable[Function: Callable[..., Any]](function: Function) -> Function:
    """Leave a function as plain Python, but let `compiled_when_hot` code call it too.

    Such a function allocates arrays and calls kernels. On a large graph it runs in Python, which
    starts the threads and sees Ctrl-C. On a small graph, Python's calls would cost more than the
    kernels, so the same source runs compiled.
    """
    return cast(Function, register_jitable(**_COMPILABLE)(function))


def compiled_when_hot[Function: Callable[..., Any]](function: Function) -> Function:
    """Return a form of a `compilable` function that runs compiled if it is called often.

    Compiling takes seconds and saves about a millisecond a call. So the first calls run in Python,
    unless an earlier process has already left compiled code on disk.
    """
    dispatcher: Any = _cached(function, _ALLOCATING)
    calls = count()

    @cache
    def was_compiled_before() -> bool:
        return isinstance(dispatcher, Dispatcher) and dispatcher._cache.has_entries()

    def call(*arguments: Any) -> Any:
        is_hot = next(calls) >= CALLS_BEFORE_COMPILING or was_compiled_before()
        return (dispatcher if is_hot else function)(*arguments)

    return cast(Function, call)


def with_methods[Class: type](named_tuple: Class) -> Class:
    """Let compiled code call a named tuple's methods, which are `inlined` or else compilable.

    Numba compiles a kernel for each class of its arguments, so the call costs nothing at run time.
    Methods with the same name must have the same number of parameters in every class.
    """
    for name, method in vars(named_tuple).items():
        is_method = isinstance(method, Dispatcher | FunctionType) and not name.startswith("_")
        if is_method and name not in _method_names:
            _method_names.add(name)
            _register_method(name, method)
    return named_tuple


def _register_method(name: str, example: Any) -> None:
    @wraps(getattr(example, "py_func", example), assigned=())  # Numba reads the signature
    def implementation(self: Any, *_arguments: Any) -> Any:
        method = getattr(self.instance_class, name)
        return getattr(method, "py_func", method)

    # A call that is not inlined would keep the address of any kernel that it is given, and code
    # that holds an address cannot be cached.
    options = (INLINED if isinstance(example, Dispatcher) else _COMPILABLE) | {"forceinline": True}
    overload(implementation, jit_options=options, strict=False)(implementation)
    template = make_overload_method_template(types.BaseNamedTuple, name, implementation, "never")

    # Numba's `overload_method` would also hide a field of that name in every other named tuple.
    @infer_getattr
    class UnlessField(template):  # type: ignore[misc, valid-type]
        def resolve(self, named_tuple: Any, attribute: str) -> Any:
            is_field = attribute in named_tuple.fields
            return None if is_field else super().resolve(named_tuple, attribute)


def _cached[Function: Callable[..., Any]](function: Function, options: dict[str, Any]) -> Function:
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run_uncompiled)
    dispatcher = numba.njit(nogil=True, **options)(function)
    dispatcher._cache = KernelCache(dispatcher)
    return cast(Function, dispatcher)


def _refuse_to_run_uncompiled(*_arguments: Any, **_options: Any) -> NoReturn:
    raise CoterieError(
        "NUMBA_DISABLE_JIT is set, but coterie's routines use processor instructions that only "
        "exist in compiled code; unset that environment variable."
    )
