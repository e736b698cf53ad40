"""The Data view: opening a table, how it was read, and what its columns are."""

import re
from pathlib import Path
from typing import Any

from htmltools import Tag, TagChild, tags

from clearwood.errors import ClearwoodError, counted
from clearwood.session import Cancelled, Session, TableColumn
from clearwood.webapp import starting
from clearwood.webapp.view import Place, View, act, button, field, number, options
from clearwood.webapp.work import Unread, Work

_FORMATS = "CSV, Excel, Parquet, SAS, SPSS, Stata, ARFF, or C4.5's .data with its .names"
_KINDS = {
    "numeric": "Number",
    "nominal": "Category",
    "ordinal": "Ordered category",
    "date": "Date",
    "text": "Free text",
    "id": "Identifier",
}
_READING = {
    "delimiter": ("Delimiter", "such as ; or tab"),
    "decimal": ("Decimal mark", ". or ,"),
    "encoding": ("Encoding", "such as cp1250"),
    "dates": ("Dates", "day-first or month-first"),
    "skip": ("Lines above the header", "a number"),
    "missing": ("Also means missing", "such as -999; n/k"),
}
_PREVIEW_ROWS = 8


def middle(work: Work, place: Place) -> TagChild:
    if work.unread:
        return _unread(work, work.unread)
    if work.is_beginning:
        return tags.p("Getting your model ready…", class_="empty")
    if work.session is None:
        return _welcome()
    session, table = work.session, work.session.table
    size = f"{counted(table.rows, 'row')} and {counted(len(table.columns), 'column')}"
    found = [("warning", text) for text in table.warnings]
    found += [(note.severity, note.text) for note in session.findings] if session.started else []
    return tags.div(
        tags.div(
            tags.div(
                tags.h2(table.name), tags.p(" ".join([f"{size}.", *table.notes]), class_="muted")
            ),
            _chooser("Open another file…", "button"),
            class_="spread top",
        ),
        tags.p(session.split.text) if session.started else None,
        [tags.p(text, class_="note" if kind == "note" else "note warning") for kind, text in found],
        _details("reading", "Read it differently", _reading(table.options, table.sheets))
        if session.path
        else None,
        _details("preview", "The first rows", _preview(session)),
        _columns(session, starting.choices(work)),
        class_="stack",
    )


def side(work: Work, place: Place) -> TagChild:
    is_shown = work.session and not work.unread and not work.is_beginning
    return starting.form(work) if is_shown else None


def _welcome() -> Tag:
    steps = {
        "Open a table": "A row for each case, and a column that says what happened.",
        "Shape the model": "Split a tree or move a card's cuts, and see what each change does.",
        "Take it with you": "The model, a report, SQL, and a script that rebuilds it.",
    }
    return tags.div(
        tags.h2("Build a model that people can read"),
        _chooser([tags.b("Choose a file, or drop it here"), tags.span(_FORMATS)], "drop"),
        tags.ol([tags.li(tags.b(step), tags.span(text)) for step, text in steps.items()]),
        tags.p("Your table stays on this computer, and its file is never changed.", class_="muted"),
        class_="welcome",
    )


def _chooser(label: TagChild, look: str) -> Tag:
    return tags.label(
        label,
        tags.input(act("open"), type="file", id="table-file", multiple=True),
        class_=f"file {look}",
    )


def _unread(work: Work, unread: Unread) -> Tag:
    back = work.session and f"Back to {work.session.table.name}"
    return tags.div(
        tags.h2(f"{unread.path.name} could not be read"),
        tags.p(unread.reason, class_="note warning"),
        tags.div(
            _chooser("Open another file…", "button"),
            button(back, act("dismiss"), id="dismiss") if back else None,
            class_="row",
        ),
        tags.div(
            tags.h3("Or read it differently"), _reading(unread.options, ()), class_="panel stack"
        ),
        class_="stack narrow",
    )


def _details(name: str, title: str, content: TagChild) -> Tag:
    return tags.details(tags.summary(title, id=f"{name}-summary"), content, id=name)


def _reading(given: Any, sheets: Any) -> Tag:
    def text(name: str) -> str:
        value = given.get(name)
        return "; ".join(value) if isinstance(value, list | tuple) else str(value or "")

    fields = [
        field(label, tags.input(name=name, id=f"read-{name}", value=text(name), placeholder=hint))
        for name, (label, hint) in _READING.items()
    ]
    if len(sheets) > 1:
        names = options({"": "Found by itself"} | {sheet: sheet for sheet in sheets}, text("sheet"))
        fields.insert(0, field("Sheet", tags.select(names, name="sheet", id="read-sheet")))
    return tags.form(
        tags.div(fields, class_="thirds"),
        tags.div(
            button("Read again", id="read-again"),
            tags.span("What you leave blank is found from the file.", class_="muted small"),
            class_="row",
        ),
        act("read"),
        class_="stack",
    )


def _preview(session: Session) -> Tag:
    rows = session.preview(_PREVIEW_ROWS)
    table = tags.table(
        tags.thead(tags.tr([tags.th(name) for name in rows.columns])),
        tags.tbody([tags.tr([tags.td(cell) for cell in row]) for row in rows.cells]),
        class_="grid",
    )
    return tags.div(
        table, class_="scrolls", id="rows", tabindex="0", role="group", aria_label="Rows"
    )


def _columns(session: Session, chosen: dict[str, Any]) -> Tag:
    roles = {chosen.get(role): label for role, label in starting.ROLES.items()}

    def row(at: int, column: TableColumn) -> Tag:
        name, role = column.name, roles.get(column.name)
        given = chosen["kinds"].get(name, column.kind)
        kind = given if isinstance(given, str) else "ordinal"
        is_used = kind != "id" and name not in chosen["ignore"]
        use = tags.input(
            act("choose", what="use", column=name),
            type="checkbox",
            id=f"use-{at}",
            checked=is_used,
            disabled=kind == "id",
            aria_label=f"Use {name}",
        )
        kinds = {each: _KINDS.get(each, each) for each in (column.kind, *column.kinds)}
        picker = tags.select(
            options(kinds, kind),
            act("choose", what="kind", column=name),
            id=f"kind-{at}",
            disabled=len(kinds) == 1,
            aria_label=f"Kind of {name}",
        )
        values: TagChild = tags.span(column.values, class_="clipped", title=column.values)
        if not isinstance(given, str):
            values = tags.input(
                act("choose", what="order", column=name),
                value=starting.order_text(given),
                id=f"order-{at}",
                aria_label=f"Levels of {name}, from lowest to highest",
                title="From lowest to highest, with commas between",
            )
        return tags.tr(
            tags.td(None if role else use),
            tags.th(name, scope="row", title=name),
            tags.td(tags.span(role, class_="tag") if role else picker),
            tags.td(f"{column.missing:,}" if column.missing else "", class_="num"),
            tags.td(f"{column.distinct:,}", class_="num"),
            tags.td(values, class_="values"),
            class_=None if role or is_used else "muted",
        )

    headings = tags.tr(
        [tags.th(text) for text in ("Use", "Column", "Kind")],
        [tags.th(text, class_="num") for text in ("Missing", "Distinct")],
        tags.th("Values"),
    )
    rows = [row(at, column) for at, column in enumerate(session.table.columns)]
    return tags.table(
        tags.thead(headings), tags.tbody(rows), class_="grid columns", aria_label="Columns"
    )


def open_upload(work: Work, place: Place, *, files: dict[str, str]) -> str:
    return _open(work, place, work.keep_upload(files), {})


def read_again(work: Work, place: Place, **typed: str) -> str:
    path = work.unread.path if work.unread else work.session and work.session.path
    if not path:
        raise ClearwoodError("There is no file to read again.")
    given: dict[str, Any] = {key: typed.get(key) or None for key in (*_READING, "sheet")}
    if given["skip"]:
        given["skip"] = int(number(given["skip"], "The lines above the header"))
    given["missing"] = [
        text.strip() for text in typed.get("missing", "").split(";") if text.strip()
    ]
    if work.unread:
        return _open(work, place, path, given)
    had_model = work.session is not None and work.session.started
    work.use(session := Session(path, **given))
    if had_model and not session.started:
        return "Read so, it is another table. To find your model again, read it as before."
    return "Read it again."


def _open(work: Work, place: Place, path: Path, reading: dict[str, Any]) -> str:
    try:
        session = Session(path, **reading)
    except Cancelled:
        raise
    except ClearwoodError as error:
        work.unread = Unread(path, _in_page_terms(str(error), path), reading)
        raise ClearwoodError(f"{path.name} could not be read. Nothing was changed.") from None
    work.use(session)
    place["leave"] = True
    return starting.greeting(session)


def _in_page_terms(message: str, path: Path) -> str:
    """It names the file as the person knows it, and a field in place of Python's argument."""
    labels = {"sheet": "Sheet"} | {name: label for name, (label, _) in _READING.items()}
    message = message.replace(str(path), path.name)
    return re.sub(
        rf"\b({'|'.join(labels)})=(?=([\w'\[])?)",
        lambda found: f"“{labels[found[1]]}”{' set to ' * bool(found[2])}",
        message,
    )


def dismiss(work: Work, place: Place) -> None:
    work.unread, place["leave"] = None, True


VIEW = View(
    middle, side, {"open": open_upload, "read": read_again, "dismiss": dismiss, **starting.ACTIONS}
)
