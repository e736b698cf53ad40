"""Long work that another thread can follow and cancel."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from clearwood.errors import ClearwoodError
from clearwood.parallel import cancelled_by, showing_progress

Result = TypeVar("Result")

_POLL_SECONDS = 0.05
_job: ContextVar["Job | None"] = ContextVar("job", default=None)


class Cancelled(ClearwoodError):
    """The job was cancelled, and the session is as it was."""


@dataclass(frozen=True)
class Progress:
    label: str
    done: float
    total: float  # 0 where the length is not known


class Job:
    """Within ``with job:``, a session's work sets ``progress`` and stops at ``cancel()``."""

    def __init__(self) -> None:
        self.progress: Progress | None = None
        self._cancelled = threading.Event()
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._exits.callback(_job.reset, _job.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()
        self.progress = None

    def cancel(self) -> None:
        self._cancelled.set()

    def run(self, label: str, work: Callable[[], Result]) -> Result:
        """On a thread of its own, so that cancelling need not wait for the next checkpoint."""

        def display(step: str, done: float, total: float) -> None:
            if not self._cancelled.is_set():
                known = 0 < done < total
                self.progress = Progress(step, done, total) if known else Progress(label, 0, 0)

        def watched() -> Result:
            _job.set(None)
            with cancelled_by(self._cancelled), showing_progress(display):
                return work()

        if not self._cancelled.is_set():
            self.progress = Progress(label, 0, 0)
            future = in_background(watched)
            while not (self._cancelled.is_set() or future.done()):
                wait([future], _POLL_SECONDS)
        if self._cancelled.is_set():
            raise Cancelled("Cancelled. Nothing has changed.")
        return future.result()


def cancellable(label: str, work: Callable[[], Result]) -> Result:
    """``work`` must change nothing, since it may go on for a while after it has been given up."""
    job = _job.get()
    return work() if job is None else job.run(label, work)


def in_background(work: Callable[[], Result]) -> "Future[Result]":
    """On a daemon thread: an executor's would hold up the end of the program."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future
