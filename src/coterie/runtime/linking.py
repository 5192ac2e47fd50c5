"""Compile a function that only other compiled code calls, without making machine code for it.

Numba optimises every function and makes machine code for it, and then does both again inside each
caller. Where helpers call helpers, most of the compilation time goes into code that never runs.
"""

from copy import copy
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LibraryForLinking(JITCodeLibrary):  # type: ignore[misc]
    @property
    def codegen(self) -> Any:
        # Numba would store a pointer in the machine code, of which there is none.
        codegen = copy(self._codegen)
        codegen.set_env = lambda _name, _environment: None
        return codegen

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, _name: str) -> int:
        self._ensure_finalized()
        return 0


class CompilerForLinking(Compiler):  # type: ignore[misc]
    """A `pipeline_class` for Numba that leaves a function's code for its callers to optimise."""

    def compile_extra(self, function: Any) -> Any:
        """Compile a Python function."""
        codegen = self.state.targetctx.codegen()
        self.state.library = _LibraryForLinking(codegen, function.__qualname__)
        return super().compile_extra(function)
