"""The only place that calls Numba's compiler, so that every kernel is built and cached alike."""

import hashlib
import logging
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.misc.appdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_UNNOTICED = 3  # so many small functions compile within a second
_FOLDER = Path(__file__).parent
# Without Numba's runtime a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Wrap a hot index in this: Numba tests every signed index for being negative.
unsigned = cast(Callable[[Any], int], numba.uint64)
int64 = cast(Callable[[Any], int], numba.int64)  # so that narrow and wide numbers compile as one


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it where a folder can be written."""
    folder = _cache_folder(function.__module__.rpartition(".")[2])
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return cast(Function, numba.njit(cache=bool(folder), **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def pasted(function: Function) -> Function:
    """For a step with one caller and much below it, which would else be optimised once more."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def _digest(module: str) -> str:
    """Numba stamps only the defining file; this covers every kernel file that it imports too."""
    source = (_FOLDER / f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^from clearwood\.kernels\.(\w+) import", source, re.MULTILINE)
    parts = [source, str(numba.config.BOUNDSCHECK), *map(_digest, imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


@cache
def _cache_folder(module: str) -> str:
    for root in (numba.config.CACHE_DIR, _FOLDER / "__pycache__", user_cache_dir("clearwood")):
        if not root:
            continue
        folder = Path(root, f"{module}-{_digest(module)}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return ""


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says why the first run is slow. Numba sends this event only when the cache has no answer."""

    announced = False
    functions = 0

    def on_start(self, compilation: Any) -> None:
        self.functions += compilation.data["dispatcher"].py_func.__module__.startswith("clearwood.")
        if self.functions > _UNNOTICED and not self.announced:
            self.announced = True
            logging.getLogger("clearwood").warning(
                "Compiling Clearwood's kernels for this machine. "
                "This happens once, and can take a minute."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
