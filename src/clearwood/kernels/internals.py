"""What builds on parts of Numba that it does not promise to keep. Kernels also run without this."""

import glob
import logging
import pickle
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, ClassVar

from numba.core import serialize, typed_passes, types, untyped_passes
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult

from clearwood.errors import ClearwoodError
from clearwood.kernels.cache import file_name, folders, writable_folder
from clearwood.writing import replacing

_UNNOTICED = 3  # so many small functions compile within a second
# These serve what no kernel has: with blocks, closures, raise, literals and array expressions.
_NEEDLESS_PASSES = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
}


class KernelCache(NullCache):  # type: ignore[misc]
    """A file for each signature of one kernel.

    Numba's own cache misses a change in a file that a kernel imports, cannot be read from a folder
    that cannot be written, and loads the whole compiler before its first answer.
    """

    def __init__(self, function: Any) -> None:
        self._module, self._name = function.__module__.rpartition(".")[2], function.__name__

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = file_name(self._module, self._name, signature, context.codegen())
        for folder in folders():
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                saved = pickle.loads((folder / name).read_bytes())
                return CompileResult._rebuild(context, *saved)
        return None

    def is_empty(self, context: Any) -> bool:
        pattern = file_name(self._module, self._name, None, context.codegen())
        return not any(glob.glob(pattern, root_dir=folder) for folder in folders())  # noqa: PTH207

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if folder := writable_folder():
            path = folder / file_name(self._module, self._name, signature, compiled.codegen)
            # A full disk must not stop the work, and another process must not read half a file.
            with suppress(ClearwoodError), replacing(path) as draft:
                draft.write_bytes(serialize.dumps(compiled._reduce()))


class _Unbuilt(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only linked into its callers.

    Numba would optimise it and make machine code of it, and do both again for each function above
    it. That is over half of the time that compiling takes, and nothing ever runs that code.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _Typing:
    """A typing context that resolves each call of a built-in function or operator only once."""

    _signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        resolve = self._context.resolve_function_type
        if keywords or isinstance(function, types.Dispatcher):
            return resolve(function, arguments, keywords)
        if (key := (function, *arguments)) not in self._signatures:
            self._signatures[key] = resolve(function, arguments, keywords)
        return self._signatures[key]


class Announcing(Compiler):  # type: ignore[misc]
    """Says why the first run is slow. Numba makes a compiler only when the cache has no answer."""

    functions = 0

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.typingctx = _Typing(self.state.typingctx)
        Announcing.functions += 1
        if Announcing.functions == _UNNOTICED + 1:
            logging.getLogger("clearwood").warning(
                "Compiling Clearwood's kernels for this machine. "
                "This happens once, and can take half a minute."
            )

    def define_pipelines(self) -> Any:
        [pipeline] = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0] not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]


class Inlining(Announcing):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unbuilt(self.state.targetctx.codegen(), function.__name__)
        return super().compile_extra(function)
