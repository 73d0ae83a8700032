"""Compiles the kernels that only other kernels call.

Numba would optimise each of those on its own and make machine code for it, and then do both again inside
every caller. Leaving that to the outermost kernel takes half the time.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """The caller's library does this for all that it links."""

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Numba would tell the machine code where its Python objects are. There is none, nor any of those."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class InnerCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing_context: Any, target_context: Any, _: Any, *rest: Any) -> None:
        library = _LinkOnlyLibrary(target_context.codegen(), "inner kernel")
        super().__init__(typing_context, target_context, library, *rest)
