"""Where compiled kernels lie on disk."""

import hashlib
import os
import re
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_KERNELS = Path(__file__).parent


def folders() -> list[Path]:
    """Where compiled code is looked for, in order."""
    places = numba.config.CACHE_DIR, _KERNELS / "__pycache__", _user_folder()
    return [Path(place) for place in places if place]


@cache
def writable_folder() -> Path | None:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def file_name(module: str, kernel: str, signature: Any, codegen: Any) -> str:
    """It covers all that the compiled code depends on. With no signature, it is a glob for any."""
    versions = numba.__version__, sys.implementation.cache_tag, numba.config.BOUNDSCHECK
    build = _short_hash(repr((_digest(module), codegen.magic_tuple(), versions)))
    types = "*" if signature is None else _short_hash(str(signature))
    return f"{module}.{kernel}-{build}-{types}.nbc"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _user_folder() -> str:
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    base = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME") or usual
    return f"{os.path.expanduser(base)}/clearwood"  # noqa: PTH111 (Path fails with no home)


@cache
def _digest(module: str) -> str:
    """Of a kernel file, and of every kernel file that it imports."""
    source = (_KERNELS / f"{module}.py").read_text(encoding="utf-8")
    imported = re.findall(r"^ *from clearwood\.kernels\.(\w+) import", source, re.MULTILINE)
    return hashlib.sha256("".join([source, *map(_digest, imported)]).encode()).hexdigest()
