"""What all the browser tabs of one workbench share: the session, and the change under way."""

import logging
import secrets
import shutil
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from clearwood.errors import ClearwoodError
from clearwood.session import Cancelled, Change, Download, Job, Session

_MOST_DOWNLOADS = 8  # held in memory for the browser to fetch


@dataclass(frozen=True)
class Reply:
    """What the page is told when an action ends."""

    ok: bool = True
    message: str = ""
    warnings: tuple[str, ...] = ()
    download: str | None = None  # the key of a file to fetch


@dataclass(frozen=True)
class Unread:
    """An upload that could not be read. Other reading options may help."""

    path: Path
    reason: str
    options: dict[str, Any]


class Work:
    def __init__(self) -> None:
        self.session: Session | None = None
        self.choices: dict[str, Any] = {}  # arguments for Session.start, not yet acted on
        self.unread: Unread | None = None
        self.job: Job | None = None
        self._notice: tuple[str, Reply] | None = None
        self.downloads: dict[str, Download] = {}
        self.drawing = ThreadPoolExecutor(1, "clearwood-drawing")
        self._changing = ThreadPoolExecutor(1, "clearwood-changing")
        self._uploads: dict[str, Path] = {}
        self._folder = TemporaryDirectory(prefix="clearwood-", ignore_cleanup_errors=True)
        self.is_beginning = False
        self._beginning: list[Future[Reply]] = []
        self._opened = 0
        self._actions = 0

    @property
    def revision(self) -> str:
        """An action names the one that its page showed."""
        return f"{self._opened}.{self.session.revision if self.session else 0}"

    @property
    def state(self) -> object:
        """When this changes, every tab is drawn again."""
        return self.revision, self._actions, bool(self.session and self.session.pending)

    @property
    def notice(self) -> Reply | None:
        """How the work began, until something else is done."""
        revision, reply = self._notice or (None, None)
        return reply if reply and revision == self.revision else None

    def begin(self, action: Callable[[], Any]) -> None:
        """The first action, which no tab asked for."""
        self.is_beginning = True
        self._beginning = [self.run(action)]

    def wait_until_begun(self) -> None:
        wait(self._beginning)

    def run(self, action: Callable[[], Any]) -> Future[Reply]:
        """Actions run in turn, off the event loop. Each can be cancelled, and none raises."""

        def run() -> Reply:
            self.job = Job()
            try:
                with self.job:
                    reply = self._reply(action())
            except Cancelled:
                reply = Reply(message="Cancelled. Nothing was changed.")
            except Exception as error:
                reply = Reply(ok=False, message=explained(error))
            if self.is_beginning and not reply.ok:  # its caller may not be looking at the page
                logging.getLogger(__name__).warning("No model was started: %s", reply.message)
            self._notice = (self.revision, reply) if self.is_beginning else None
            self.job, self.is_beginning = None, False
            self._actions += 1
            return reply

        return self._changing.submit(run)

    def cancel(self) -> None:
        if job := self.job:
            job.cancel()

    def use(self, session: Session) -> None:
        """Work on another table. The earlier work stays saved."""
        earlier, self.session = self.session, session
        self.choices, self.unread = {}, None
        self._opened += 1
        if earlier:
            earlier.close()

    def new_upload(self) -> tuple[str, Path]:
        """The page knows an upload only by its key."""
        key = secrets.token_hex(16)
        self._uploads[key] = Path(self._folder.name, key)
        return key, self._uploads[key]

    def keep_upload(self, files: Mapping[str, str]) -> Path:
        """From each upload's key and name. Only C4.5's ``.names`` comes with another file."""
        if not set(files) <= set(self._uploads):
            raise ClearwoodError("That upload did not arrive. Choose the file again.")
        arrived = {self._uploads.pop(key): name for key, name in files.items()}
        try:
            headers = [path for path, name in arrived.items() if name.endswith(".names")]
            if len(tables := [path for path in arrived if path not in headers]) != 1:
                raise ClearwoodError("Choose one file, or a .data file together with its .names.")
            kept = Session.keep_upload(tables[0], arrived[tables[0]])
            for header in headers:
                shutil.copyfile(header, kept.with_suffix(".names"))
            return kept
        finally:
            for path in arrived:
                path.unlink(missing_ok=True)

    def close(self) -> None:
        self.cancel()
        for executor in (self._changing, self.drawing):
            executor.shutdown(cancel_futures=True)
        if self.session:
            self.session.close()
        self._folder.cleanup()

    def _reply(self, outcome: str | Change | Download | None) -> Reply:
        if isinstance(outcome, Change):
            return Reply(message=" ".join(outcome.sentences), warnings=tuple(outcome.warnings))
        if isinstance(outcome, Download):
            key = secrets.token_hex(16)
            self.downloads = dict([*self.downloads.items(), (key, outcome)][-_MOST_DOWNLOADS:])
            return Reply(True, f"Downloaded {outcome.name}.", outcome.warnings, key)
        return Reply(message=outcome or "")


def explained(error: Exception) -> str:
    """A plain message. A fault of our own also goes to the log, with its traceback."""
    if isinstance(error, ClearwoodError):
        return str(error)
    if isinstance(error, MemoryError):
        return "This ran out of memory. Use fewer rows or a smaller model."
    logging.getLogger(__name__).error("The workbench met a fault: %r", error, exc_info=error)
    return f"That failed unexpectedly ({type(error).__name__}: {error}). Your work is kept."
