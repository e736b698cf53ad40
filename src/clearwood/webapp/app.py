"""The application: Shiny's page and socket, and the routes by which files come and go."""

from pathlib import Path
from urllib.parse import quote

import shiny
from htmltools import HTMLDependency, TagList, head_content, tags
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route

from clearwood.webapp.tab import Tab
from clearwood.webapp.view import act, button
from clearwood.webapp.work import Work

_STATIC = Path(__file__).parent / "static"


def application(work: Work) -> Starlette:
    def server(inputs: shiny.Inputs, _: shiny.Outputs, connection: shiny.Session) -> None:
        tab = Tab(work, connection.send_custom_message)
        connection.on_ended(tab.close)

        @shiny.reactive.effect
        def receive() -> None:
            tab.receive(inputs["request"]())

    # Shiny's file input is not used: its value holds a path, and a page can set any input.
    async def upload(request: Request) -> Response:
        key, path = work.new_upload()
        try:
            with path.open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
        except (OSError, ClientDisconnect) as error:
            path.unlink(missing_ok=True)
            reason = getattr(error, "strerror", "it was interrupted")
            return PlainTextResponse(f"The upload could not be kept: {reason}.", 507)
        return PlainTextResponse(key)

    async def download(request: Request) -> Response:
        if (file := work.downloads.get(request.path_params["key"])) is None:
            return PlainTextResponse("There is no such download.", 404)
        disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        return Response(
            file.data,
            headers={"Content-Disposition": disposition},
            media_type="application/octet-stream",
        )

    page = shiny.App(_page(), server, static_assets={"/static": _STATIC})
    return Starlette(
        routes=[
            Route("/upload", upload, methods=["POST"]),
            Route("/download/{key}", download),
            Mount("", page),
        ]
    )


def _page() -> TagList:
    """The empty frame. ``Tab`` fills its parts."""

    def files(suffix: str) -> list[str]:
        found = [*sorted(_STATIC.glob(f"*{suffix}")), *sorted(_STATIC.glob(f"views/*{suffix}"))]
        return [path.relative_to(_STATIC.parent).as_posix() for path in found]

    head = head_content(
        tags.title("Clearwood workbench"),
        tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
        tags.link(rel="icon", href="static/icon.svg"),
        [tags.link(rel="stylesheet", href=name) for name in files(".css")],
        [tags.script(type="module", src=name) for name in files(".js")],
    )
    progress = tags.div(
        tags.span(id="step", role="status"),
        tags.progress(id="bar", aria_labelledby="step"),
        button("Cancel", act("cancel"), id="cancel"),
        id="progress",
        hidden=True,
    )
    lost = tags.dialog(
        tags.h2("The connection to the workbench is lost", id="lost-title"),
        tags.p(
            "Your work is saved. If the workbench is still running, reload this page. If it has "
            "stopped, start it again and open the new address that it prints."
        ),
        tags.div(button("Reload", kind="primary", id="reload"), class_="row end"),
        id="lost",
        role="alertdialog",
        aria_labelledby="lost-title",
    )
    return TagList(
        head,
        # A higher version replaces Shiny's own, whose inline script the guard's policy forbids.
        HTMLDependency("shiny-busy-indicators", "999"),
        tags.a("Skip to the side panel", href="#side", class_="skip"),
        tags.header(id="header"),
        tags.section(id="scores", aria_label="Scores"),
        tags.main(
            tags.div(id="middle", role="tabpanel", tabindex="-1"),
            tags.aside(id="side", aria_label="Details", tabindex="-1"),
        ),
        tags.footer(tags.div(id="message", role="status", aria_live="polite"), progress),
        tags.dialog(id="confirm", aria_labelledby="confirm-title"),
        lost,
    )
