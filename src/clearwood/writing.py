"""Writing a file so that it is either whole or untouched."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clearwood.errors import ClearwoodError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft to write, which takes the place of ``path`` only if the block succeeds."""
    given = Path(path).expanduser()
    target = given.resolve()
    draft = target.with_name(f".clearwood-{uuid.uuid4().hex}{target.suffix}")
    try:
        if given.exists() and not given.is_file():  # a pipe or a device is written, not replaced
            yield given
            return
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ClearwoodError(
            f"Cannot write {str(path)!r}: {error.strerror or error}. "
            "Name a file in a folder that exists, has room and can be written."
        ) from error
