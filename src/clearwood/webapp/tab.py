"""One browser tab: the view that it shows, the actions that it sends, and keeping it drawn."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from htmltools import TagChild, TagList, tags

from clearwood.errors import ClearwoodError
from clearwood.webapp import downloads, frame, opening, versions
from clearwood.webapp.view import Place, View
from clearwood.webapp.views import views_for
from clearwood.webapp.work import Reply, Work, explained

_SECONDS_BETWEEN_LOOKS = 0.2
_STALE = (
    "The model changed before that arrived, so it was not done. This is the model as it is now."
)
# These mean the same whatever the page showed, so they may follow each other quickly.
_AT_ANY_REVISION = {"undo", "redo", "choose"}


class Tab:
    def __init__(self, work: Work, send: Callable[[str, Any], Awaitable[None]]) -> None:
        self._work, self._send = work, send
        self._label: str | None = None  # of the view; None means the model's own
        self._places: dict[str, Place] = {}
        self._drawn: object = None  # the work's state when it was last drawn
        self._turns = 0
        self._drawing = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def receive(self, request: dict[str, Any]) -> None:
        """Returns at once: Shiny hears nothing else, such as Cancel, while its effect runs."""
        self._spawn(self._answer(request))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _spawn(self, coroutine: Any) -> None:
        self._tasks.add(task := asyncio.create_task(coroutine))
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, request: dict[str, Any]) -> None:
        name, arguments, reply = request["name"], request["arguments"], None
        if name == "connect":  # with what this tab had selected before a reload
            self._label, self._places = arguments.get("view"), arguments.get("places", {})
            self._spawn(self._follow())
        elif name == "show":
            self._label = arguments["view"]
        elif name == "select":
            place = self._places.get(request["view"], {}) | arguments
            self._places[request["view"]] = {k: v for k, v in place.items() if v is not None}
        elif name == "cancel":
            self._work.cancel()
        else:  # shielded, so that closing the tab does not lose the action
            running = asyncio.wrap_future(self._work.run(partial(self._act, request)))
            reply = await asyncio.shield(running)
        await self._draw(request["id"], reply)

    def _act(self, request: dict[str, Any]) -> Any:
        name, label, work = request["name"], request["view"], self._work
        if name not in _AT_ANY_REVISION and request["revision"] != work.revision:
            raise ClearwoodError(_STALE)
        view = self._views().get(label)
        if view and name in view.actions:
            place = self._places.setdefault(label, {})
            action = partial(view.actions[name], self._subject(view), place)
        elif name in frame.ACTIONS and work.session:
            action = partial(frame.ACTIONS[name], work.session)
        else:
            raise ClearwoodError(_STALE)
        try:
            inspect.signature(action).bind(**request["arguments"])
        except TypeError:
            raise ClearwoodError("The page sent something unknown. Reload it.") from None
        outcome = action(**request["arguments"])
        if view is opening.VIEW and self._places.get(label, {}).pop(
            "leave", False
        ):  # for the model
            self._label, self._places = None, {}
        return outcome

    async def _follow(self) -> None:
        """Shows progress, and what another tab, a notebook or the background work has changed."""
        shown: object = None
        notice = None
        while True:
            job = self._work.job
            progress = job and (asdict(step) if (step := job.progress) else {"label": "Working"})
            if progress != shown:
                await self._send("progress", {"step": (shown := progress)})
            # While this tab has a task other than this one, a drawing is on its way.
            if len(self._tasks) == 1 and self._drawn != self._work.state:
                self._spawn(self._draw())
            if self._work.notice is not notice and (notice := self._work.notice):
                await self._send("notice", asdict(notice))
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _draw(self, request: int | None = None, reply: Reply | None = None) -> None:
        """Send the screen, with any reply. A mere selection is passed over if another waits."""
        turn = self._turns = self._turns + 1
        async with self._drawing:
            screen = None
            if reply or turn == self._turns:
                self._drawn = self._work.state
                screen = await asyncio.wrap_future(self._work.drawing.submit(self._screen))
            await self._send("reply", {"id": request, "screen": screen, **asdict(reply or Reply())})

    def _screen(self) -> dict[str, Any]:
        work = self._work
        revision, views = work.revision, self._views()
        label = self._label if self._label in views else next(iter(views))
        view, place = views[label], dict(self._places.get(label, {}))
        parts: dict[str, Callable[[], TagChild]] = {
            "header": lambda: frame.header(work, list(views), label),
            "middle": lambda: view.middle(self._subject(view), place),
            "side": lambda: view.side(self._subject(view), place),
            "scores": lambda: frame.scores(work),
            "confirm": lambda: frame.confirmation(work),
        }
        return {
            "revision": revision,
            "title": frame.title(work),
            "view": label,
            "kept": {"view": self._label, "places": {k: dict(v) for k, v in self._places.items()}},
            "parts": {name: _html(part) for name, part in parts.items()},
        }

    def _views(self) -> dict[str, View]:
        session = self._work.session
        if session is None or not session.started:
            return {"Data": opening.VIEW}
        own = {"Versions": versions.VIEW, "Data": opening.VIEW, "Download": downloads.VIEW}
        return views_for(session) | own

    def _subject(self, view: View) -> Any:
        """Only the opening view can change which session there is."""
        return self._work if view is opening.VIEW else self._work.session


def _html(part: Callable[[], TagChild]) -> str:
    try:
        return str(TagList(part()))
    except Exception as error:
        return str(tags.p(explained(error), class_="note warning"))
