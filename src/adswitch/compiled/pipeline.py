"""Compile our own code in a third of the time that Numba takes by itself.

Numba optimises each function and makes machine code of it, and does both again inside every function that
calls it. Here that is done once, for the entry point. A user's code goes Numba's usual way.
"""

from types import SimpleNamespace
from typing import Any

from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary

# Numba's other passes serve features that our code does without, such as closures and array expressions.
PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _Part(JITCodeLibrary):
    """Code that runs only after it has been linked into an entry point."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _get_module_for_linking(self) -> Any:
        """With all that it calls, at any depth."""
        whole, parts, others = JITCodeLibrary(self._codegen, self.name), [self], dict[Any, None]()
        for part in parts:
            whole._final_module.link_in(part._final_module, preserve=True)
            for called in part._linking_libraries:
                if not isinstance(called, _Part):
                    others[called] = None
                elif called not in parts:
                    parts.append(called)
        for other in others:
            whole._final_module.link_in(other._get_module_for_linking(), preserve=True)
        whole._finalized = True
        return whole._get_module_for_linking()


class _Whole(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Numba's extra round removes reference counts, and parts have none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _PartFlags(compiler.Flags):
    """Numba compares a copy of the caller's flags at every operator, and compiles anew if they differ."""

    first: _PartFlags | None = None

    def copy(self) -> _PartFlags:
        _PartFlags.first = _PartFlags.first or _PartFlags(self)
        return _PartFlags.first

    def __hash__(self) -> int:
        return 0


class PartCompiler(compiler.Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags = _PartFlags(self.state.flags)

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.flags.forceinline = not hasattr(state.func_id.func, "outlined")
        state.library = _Part(state.targetctx.codegen(), state.func_id.func_qualname)
        [pipeline] = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] in PASSES]
        pipeline.finalize()
        return [pipeline]


class EntryCompiler(compiler.Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()
