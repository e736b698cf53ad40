"""Work on threads or an executor, with progress and stopping.

`run_jobs` has independent jobs, such as folds and members. Within `on_threads`, the steps of one
long fit borrow whichever threads are idle, by `meanwhile` and `side_by_side`.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import partial
from numbers import Integral
from typing import Any, TypeVar

from clearwood.errors import ClearwoodError, gathering_warnings, warn

Shared = TypeVar("Shared")
Job = TypeVar("Job")
Result = TypeVar("Result")
Display = Callable[[str, float, float], None]  # the label, how much is done, and the total

LONG = 20_000  # rows, from which a pass over them repays starting a thread
_SENDINGS = 3

_display: ContextVar[Display | None] = ContextVar("display", default=None)
# On a thread that was started here: an event from its starter, and from that one's, and so on.
_stops: ContextVar[tuple[threading.Event, ...]] = ContextVar("stops", default=())
_idle: ContextVar["_IdleThreads | None"] = ContextVar("idle", default=None)
_cancel: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


@contextmanager
def showing_progress(display: Display | None) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Give a function to call with how much is done. Work nested in this stays quiet."""
    display = _display.get() or (lambda *_: None)
    display(label, 0, total)
    try:
        with showing_progress(None):
            yield lambda done: display(label, done, total)
    finally:
        display(label, total, total)


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Once another thread sets the event, the work within gives up at its next checkpoint."""
    token = _cancel.set(event)
    try:
        yield
    finally:
        _cancel.reset(token)


def checkpoint() -> None:
    """Give up a job whose caller was interrupted: only the main thread hears Ctrl-C."""
    for event in *_stops.get(), _cancel.get():
        if event is not None and event.is_set():
            raise CancelledError


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: ``None`` is one thread, -1 every core, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ClearwoodError(
            f"n_jobs is {n_jobs!r}. Give a number of threads, or -1 for all cores."
        )
    return int(n_jobs) if n_jobs > 0 else max(1, _usable_cores() + 1 + int(n_jobs))


def _usable_cores() -> int:
    from joblib import cpu_count  # which heeds the process's affinity and a container's quota

    return int(cpu_count())


def run_jobs(
    function: Callable[[Shared, Job], Result],
    shared: Shared,
    jobs: Sequence[Job],
    *,
    label: str,
    n_jobs: int | None = None,
    executor: Any = None,
) -> list[Result]:
    """``[function(shared, job) for job in jobs]``. A Dask client is sent ``shared`` only once."""
    threads = thread_count(n_jobs)
    if executor is not None and not hasattr(executor, "submit"):
        raise ClearwoodError(
            f"executor cannot be {executor!r}. Give a Dask client or a concurrent.futures executor."
        )
    with progress(label, len(jobs)) as advance:
        if hasattr(executor, "scatter"):
            return _on_dask(executor, function, shared, jobs, advance)
        if executor is not None:
            return _collect([executor.submit(function, shared, job) for job in jobs], advance)
        if threads == 1 or len(jobs) == 1 or _stops.get():  # a job's own jobs stay on its thread
            results = []
            for job in jobs:
                checkpoint()
                results.append(function(shared, job))
                advance(len(results))
            return results
        stop = threading.Event()
        with ThreadPoolExecutor(threads, initializer=_stops.set, initargs=((stop,),)) as pool:
            try:
                return _collect([pool.submit(function, shared, job) for job in jobs], advance)
            finally:
                stop.set()


class _IdleThreads:
    """How many more may work. Nothing waits for this count, so it can fall below 0 for a while."""

    def __init__(self, count: int) -> None:
        self.count, self._lock = count, threading.Lock()

    def add(self, change: int) -> None:
        with self._lock:
            self.count += change


@contextmanager
def on_threads(n_jobs: int | None) -> Iterator[None]:
    """Let the work within use so many threads, unless it is part of a job that has its share."""
    threads = thread_count(n_jobs)
    is_outermost = threads > 1 and not (_idle.get() or _stops.get())
    token = _idle.set(_IdleThreads(threads - 1) if is_outermost else _idle.get())
    try:
        yield
    finally:
        _idle.reset(token)


def may_share(rows: int) -> bool:
    """Whether work on so many rows is long enough for threads, and has been allowed some."""
    return rows >= LONG and _idle.get() is not None


def has_idle_thread(rows: int) -> bool:
    """Whether `meanwhile` would now start work on so many rows."""
    return rows >= LONG and (idle := _idle.get()) is not None and idle.count > 0


@contextmanager
def meanwhile(
    work: Callable[[], Result], rows: int, label: str | None = None
) -> Iterator[Callable[[], Result]]:
    """Give a function for the result of ``work``, which starts now if a thread is idle.

    Its warnings and any error wait for that call, during which a ``label`` is shown as progress.
    Leaving the block gives the work up. Work on few ``rows`` gets no thread.
    """
    if rows < LONG or (idle := _idle.get()) is None or idle.count < 1:
        yield work
        return
    idle.add(-1)
    stop, messages = threading.Event(), list[str]()

    def quietly() -> Result:
        _stops.set((*_stops.get(), stop))
        with showing_progress(None), gathering_warnings() as gathered:
            try:
                return work()
            finally:
                messages.extend(gathered)
                idle.add(1)

    def result() -> Result:
        with progress(label, 1) if label else nullcontext():
            idle.add(1)  # the rest of the work may use a thread in place of this one
            wait([future])
            idle.add(-1)
        for message in messages:
            warn(message)
        return future.result()

    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(copy_context().run, quietly)
            yield result
        finally:
            stop.set()


def side_by_side(function: Callable[[Job], Result], jobs: Sequence[Job], rows: int) -> list[Result]:
    """``[function(job) for job in jobs]``, with the same warnings and error, on any idle threads.

    The jobs are the columns of so many ``rows``, or parts of them.
    """
    if not may_share(rows):
        return [function(job) for job in jobs]
    checkpoint()
    if len(jobs) < 2:
        return [function(job) for job in jobs]
    half = len(jobs) // 2
    with meanwhile(partial(side_by_side, function, jobs[half:], rows), rows) as later:
        return side_by_side(function, jobs[:half], rows) + later()


def _on_dask(
    client: Any, function: Any, shared: Any, jobs: Sequence[Any], advance: Callable[[float], None]
) -> list[Any]:
    """Dask reruns a lost worker's jobs, but not if ``shared`` was lost too: then send it again."""
    for _ in range(_SENDINGS):
        client.wait_for_workers(1)
        try:
            [sent] = client.scatter([shared], broadcast=True, hash=False)
        except OSError:  # a worker died while it was being sent
            continue
        try:
            return _collect([client.submit(function, sent, j, pure=False) for j in jobs], advance)
        except CancelledError:
            if client.status != "running":
                break
    raise ClearwoodError(
        "The cluster lost its scheduler, or lost its workers again and again. "
        "Check that it is running, and that each worker has memory for the whole table."
    )


def _collect(futures: list[Any], advance: Callable[[float], None]) -> list[Any]:
    results = []
    try:
        for future in futures:
            checkpoint()
            results.append(future.result())
            advance(len(results))
    finally:
        for future in futures[len(results) :]:
            future.cancel()
    return results
