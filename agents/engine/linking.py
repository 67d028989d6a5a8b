"""Quicker compiling of routines. It only saves time, so `jit` does without it if need be."""

from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

_PRIVATE_METHODS = ("_optimize_final_module", "_finalize_final_module")
if not all(hasattr(JITCodeLibrary, method) for method in _PRIVATE_METHODS):
    raise ImportError("this numba lacks the private methods that are overridden here")


class _ForLinkingOnly(JITCodeLibrary):
    """Code that becomes machine code only inside a kernel.

    Numba would optimise and assemble each routine with all that it calls, and again for every
    caller above it. That more than doubles the wait on first use.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)
    inlined = False

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:  # one huge function would run out of registers
            if not function.is_declaration and "alwaysinline" not in function.attributes:
                function.attributes.add("alwaysinline" if self.inlined else "noinline")
                # No named tuple changes under a routine, so its fields need be loaded only once.
                for argument in () if self.inlined else function.args[2:]:
                    if isinstance(getattr(argument.type, "pointee", None), ir.LiteralStructType):
                        argument.add_attribute("noalias")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class RoutineCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        library = _ForLinkingOnly(self.state.targetctx.codegen(), function.__qualname__)
        # Numba compiles a routine again for a caller with other flags, so all get the same ones.
        library.inlined, self.state.flags.forceinline = self.state.flags.forceinline, False
        self.state.library = library
        return super().compile_extra(function)
