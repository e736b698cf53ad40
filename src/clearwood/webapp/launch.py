"""``workbench``: start the application, and give a handle on it."""

import html
import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Self

import clearwood
from clearwood.errors import ClearwoodError, option, suggestion
from clearwood.session import Change, Session
from clearwood.webapp.work import Work

_READING = ("sheet", "delimiter", "encoding", "decimal", "dates", "skip", "missing")
_KINDS = {"categorical": "nominal", "text": "text"}
_STARTING = ("weight", "weight_kind", "groups", "time", "silence", "seed")
_OPTIONS = (*_READING, *_KINDS, *_STARTING, "ordinal", "ignore", "positive")
_STARTS = {
    **{x: {"learner": x, "origin": "fitted"} for x in ("tree", "card", "additive", "auto")},
    **{f"empty {name}": {"learner": name, "origin": "empty"} for name in ("tree", "card")},
}


def workbench(
    data: Any = None,
    target: Any = None,
    *,
    model: Any = None,
    port: int | None = None,
    browser: bool = True,
    **options: Any,
) -> "Workbench":
    """Build a tree, a scorecard or an additive model by hand, in the browser.

    It prints its address and returns at once, while the application runs in the background.
    A script that calls it then stays at its end, until Ctrl-C or :meth:`Workbench.stop`.
    Earlier work on the same table is found again. It needs ``pip install "clearwood[workbench]"``.

    Parameters
    ----------
    data : path or data frame, default=None
        The table. With None, the page offers an upload, or resumes work on the last one.
    target : str or array-like of shape (n_rows,), default=None
        The column to predict, or the class of each of a pandas frame's rows. With None, the page
        asks for it.
    model : Model, fitted estimator, path or str, default=None
        The model to start from, or ``"tree"``, ``"card"``, ``"additive"`` or ``"auto"`` to have one
        fitted, or ``"empty tree"`` or ``"empty card"``. None means a fitted tree.
    port : int, default=None
        The port on 127.0.0.1. None means a free one.
    browser : bool, default=True
        Whether to open the page in your browser.
    **options : dict
        The options of :func:`fit` for reading, from ``ignore`` to ``weight_kind``, and
        ``groups``, ``time``, ``positive`` and ``seed``.

    Returns
    -------
    Workbench

    Examples
    --------
    >>> import clearwood as cw
    >>> bench = cw.workbench("examples/penguins.csv", "species", browser=False)
    http://127.0.0.1:...
    >>> cw.save(bench.model, "penguins.model")  # as it stands in the page now
    >>> bench.stop()
    """
    if find_spec("shiny") is None:
        raise ClearwoodError(
            'The workbench needs Shiny. Install it with: pip install "clearwood[workbench]"'
        )
    from clearwood.webapp.app import application
    from clearwood.webapp.serving import Server, listen

    given = {name: value for name, value in options.items() if value is not None}
    if unknown := next((name for name in options if name not in _OPTIONS), None):
        raise ClearwoodError(f"There is no option {unknown!r}. {suggestion(unknown, _OPTIONS)}")
    with ExitStack() as closing:
        listener = closing.enter_context(listen(port))
        work = Work()
        closing.callback(work.close)
        beginning = _beginning(work, data, target, _origin(model), given)
        server = Server(application(work), listener)
        closing.callback(server.stop)
        print(address := f"{server.guard.origin}/{server.guard.token}/", flush=True)
        work.begin(beginning)
        bench = Workbench(address, work, closing.pop_all())
    if browser:  # on a thread, since some browsers keep their caller waiting
        once = f"{server.guard.origin}/{server.guard.ticket}"
        threading.Thread(target=webbrowser.open, args=(once,), daemon=True).start()
    if sys._getframe(1).f_globals.get("__name__") == "__main__":
        # The public atexit, or a thread that is no daemon, would be too late: by then no pool
        # of threads takes work. This module registers a hook too, which it could not if a fit
        # first imported it during the wait.
        import_module("concurrent.futures.process")
        threading._register_atexit(_outlast_script, bench)  # type: ignore[attr-defined]
    return bench


class Workbench:
    """A running workbench, from :func:`workbench`. A ``with`` block stops it at its end.

    Attributes
    ----------
    address : str
        The page's address. Whoever has it, on this computer, can see the table.

    Examples
    --------
    >>> import clearwood as cw
    >>> with cw.workbench("examples/penguins.csv", browser=False) as bench:
    ...     print(bench.session.table.name)
    http://127.0.0.1:...
    penguins.csv
    """

    def __init__(self, address: str, work: Work, closing: ExitStack) -> None:
        self.address = address
        self._work, self._closing = work, closing
        self._stopped = threading.Event()

    @property
    def session(self) -> Session | None:
        """The work that the page shows, once its first model is fitted. None without a table."""
        self._work.wait_until_begun()
        return self._work.session

    @property
    def model(self) -> "clearwood.Model":
        """The model as it stands in the page now."""
        session, notice = self.session, self._work.notice
        if session is None or not session.started:
            reason = notice.message if notice and not notice.ok else "Start one in the page."
            raise ClearwoodError(f"The workbench has no model yet. {reason}")
        return session.model

    def wait(self) -> None:
        """Wait until it is stopped. Ctrl-C stops it."""
        try:
            while not self._stopped.wait(0.5):  # Windows hears Ctrl-C only between waits
                pass
        finally:
            self.stop()

    def stop(self) -> None:
        """Stop serving the page. The work is saved, and ``model`` can still be read."""
        self._closing.close()
        self._stopped.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<Workbench: {'stopped' if self._stopped.is_set() else self.address}>"

    def _repr_html_(self) -> str:
        if self._stopped.is_set():
            return "The workbench has stopped."
        link = html.escape(self.address)
        return f'<a href="{link}" target="_blank" rel="noreferrer">Open the workbench</a>'


def _outlast_script(bench: Workbench) -> None:
    """Not after a prompt or a notebook, which have ``ps1``, nor after a script that failed."""
    if not hasattr(sys, "ps1") and not hasattr(sys, "last_value"):
        with suppress(KeyboardInterrupt):
            bench.wait()
    bench.stop()


def _origin(model: Any) -> dict[str, Any]:
    if model is None:
        return {}
    if isinstance(model, str) and model in _STARTS:
        return _STARTS[model]
    is_path = isinstance(model, str | os.PathLike)
    return {"model": clearwood.load(model) if is_path else model, "origin": "saved"}


def _beginning(
    work: Work, data: Any, target: Any, origin: dict[str, Any], given: dict[str, Any]
) -> Callable[[], str | Change | None]:
    """Read and check now, so that a mistake is raised to the caller. Give what is left to do."""
    from clearwood.webapp.starting import greeting, start_options

    if data is None:
        if named := ["target"] * (target is not None) + ["model"] * bool(origin) + list(given):
            raise ClearwoodError(f"{option(named[0]).rstrip('=')} needs a table. Give one too.")
        return partial(_resume_upload, work, greeting)
    if not isinstance(target, str | None) and hasattr(data, "assign"):
        labels, target = target, str(getattr(target, "name", None) or "class")
        if len(labels) != len(data):
            raise ClearwoodError("target must name a column, or have a class for each row.")
        data = data.assign(**{target: list(labels)})
    work.use(session := Session(data, **{k: v for k, v in given.items() if k in _READING}))
    chosen = _choices(session, given | {"target": target}) | origin
    if target is not None:
        session.classes(chosen["target"])
    elif "model" not in origin:
        work.choices = chosen
        return partial(greeting, session)

    def start() -> str | Change:
        work.choices = chosen  # which the form shows, if this fails or is cancelled
        change = session.open(**start_options(chosen))
        work.choices = {}
        return change or greeting(session)

    return start


def _resume_upload(work: Work, greeting: Callable[[Session], str]) -> str | None:
    if (path := Session.last_upload()) is None:
        return None
    work.use(session := Session(path))
    return greeting(session)


def _choices(session: Session, given: dict[str, Any]) -> dict[str, Any]:
    """The options of ``fit`` under the names that the session and the form use."""
    known = [column.name for column in session.table.columns]

    def column(name: Any, role: str) -> str:
        if not isinstance(name, str):
            raise ClearwoodError(f"{role} must be the name of one of the table's columns.")
        if name not in known:
            flag = option(role).rstrip("=")
            raise ClearwoodError(
                f"{flag}: the table has no column {name!r}. {suggestion(name, known)}"
            )
        return name

    def columns(role: str) -> list[str]:
        """One name, several, or several with commas between."""
        texts = [texts] if isinstance(texts := given.get(role, ()), str) else texts
        parts = ([text] if text in known else map(str.strip, text.split(",")) for text in texts)
        return [column(name, role) for names in parts for name in names]

    kinds: dict[str, Any] = {name: kind for role, kind in _KINDS.items() for name in columns(role)}
    kinds |= {column(name, "ordinal"): list(o) for name, o in given.get("ordinal", {}).items()}
    chosen = {name: given.get(name) for name in ("target", *_STARTING)}
    for role in ("target", "weight", "groups", "time"):
        chosen[role] = None if chosen[role] is None else column(chosen[role], role)
    chosen |= {"kinds": kinds or None, "ignore": columns("ignore") or None}
    chosen["event"] = given.get("positive")
    return {name: value for name, value in chosen.items() if value is not None}
