"""The private folder in which work is kept.

``tables/DIGEST/`` has the work on one table: its state, its models and its rivals' predictions.
Only the state ever changes, and SQLite makes each change whole and keeps processes apart.
"""

import hashlib
import json
import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from clearwood.errors import ClearwoodError
from clearwood.writing import replacing

State = dict[str, Any]

_LONGEST_NAME = 60  # in characters, of which a file's name has room for 255 bytes


class Stale(ClearwoodError):
    """The work has changed since the view on which an action was made."""

    def __init__(self) -> None:
        super().__init__(
            "The work has changed since this was shown, perhaps in another tab, so nothing was "
            "done. Look at it as it is now, and try again."
        )


def private_folder(*parts: str) -> Path:
    home = Path(os.environ.get("CLEARWOOD_HOME") or user_data_path("clearwood", appauthor=False))
    folder = home.expanduser().absolute()
    with _keeping(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for part in parts:
            (folder := folder / part).mkdir(0o700, exist_ok=True)
    return folder


@contextmanager
def _keeping(place: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise ClearwoodError(
            f"Cannot keep the work in {str(place)!r}: {getattr(error, 'strerror', None) or error}. "
            "Make room there, or name another folder in the environment variable CLEARWOOD_HOME."
        ) from error


def digest(*parts: Any) -> str:
    """Of plain data and of bytes."""
    found = hashlib.sha256()
    for part in parts:
        found.update(part if isinstance(part, bytes) else json.dumps(part, default=str).encode())
    return found.hexdigest()[:32]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise ClearwoodError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def kept_upload(path: str | os.PathLike[str], name: str) -> Path:
    """The name keeps its ending, from which some formats are told."""
    safe = re.sub(r"[^\w.()+ -]", "_", re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:].strip(". ")
    kept = private_folder("uploads", file_digest(Path(path))) / (safe or "table")
    if not kept.exists():
        with replacing(kept) as draft:
            shutil.copyfile(path, draft)
    return kept


class Record:
    """A JSON object with a revision number, which threads and processes share."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._connected() as base:
            base.execute("CREATE TABLE IF NOT EXISTS state (id PRIMARY KEY, revision, json)")
            if not base.execute("SELECT 1 FROM state").fetchone():
                base.execute("INSERT OR IGNORE INTO state VALUES (0, 0, '{}')")

    @property
    def revision(self) -> int:
        with self._connected() as base:
            return int(base.execute("SELECT revision FROM state").fetchone()[0])

    def read(self) -> tuple[int, State]:
        with self._connected() as base:
            revision, text = base.execute("SELECT revision, json FROM state").fetchone()
        return revision, json.loads(text)

    def write(self, revision: int, state: State) -> None:
        """As the next revision, if ``revision`` is still the latest."""
        update = "UPDATE state SET revision = revision + 1, json = ? WHERE revision = ?"
        with self._connected() as base:
            if not base.execute(update, (json.dumps(state), revision)).rowcount:
                raise Stale

    def update(self, change: Callable[[State], State]) -> State:
        """For a change that holds whatever others have done meanwhile."""
        while True:
            revision, state = self.read()
            try:
                self.write(revision, changed := change(state))
            except Stale:
                continue
            return changed

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with (
            _keeping(self._path),
            closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as base,
        ):
            yield base
