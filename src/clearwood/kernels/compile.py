"""The only place that calls Numba's compiler, so that every kernel is built and cached alike."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_LAST_TESTED = (0, 68)  # the latest Numba that kernels.internals is known to fit
# Without Numba's runtime a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Wrap a hot index in this: Numba tests every signed index for being negative.
unsigned = cast(Callable[[Any], int], numba.uint64)
int64 = cast(Callable[[Any], int], numba.int64)  # so that narrow and wide numbers compile as one


@cache
def _internals_fit() -> bool:
    """Otherwise Numba's public compiler and cache serve, which are slower to start."""
    if tuple(map(int, numba.__version__.split(".")[:2])) > _LAST_TESTED:
        return False
    try:
        from clearwood.kernels.internals import KernelCache  # noqa: F401
    except ImportError:
        return False
    return True


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it where a folder can be written."""
    if not _internals_fit():
        try:
            return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
        except RuntimeError:  # no folder can be written
            return cast(Function, numba.njit(**_OPTIONS)(function))
    from clearwood.kernels.internals import Announcing, KernelCache

    compiled = numba.njit(pipeline_class=Announcing, **_OPTIONS)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def lacks_code(compiled: Any) -> bool:
    """Whether a kernel is known to be neither loaded nor cached, for any types of arguments."""
    if not _internals_fit() or getattr(compiled, "signatures", True):  # none without the JIT
        return False
    return bool(compiled._cache.is_empty(compiled.targetctx))


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    if _internals_fit():
        from clearwood.kernels.internals import Inlining

        options["pipeline_class"] = Inlining
    return cast(Function, numba.njit(**options)(function))
