"""The form that starts a model: the target, the event, what to start from, and the rows' roles."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from htmltools import Tag, TagChild, tags

import clearwood
from clearwood.errors import ClearwoodError
from clearwood.session import Change, Session
from clearwood.webapp.view import Place, act, button, field, options
from clearwood.webapp.work import Work

ROLES = {"weight": "Weights", "groups": "Groups", "time": "Time", "target": "Target"}
LEARNERS = {
    "tree": ("Tree", "Questions in turn"),
    "card": ("Scorecard", "Points that add up"),
    "additive": ("Additive", "A curve for each column"),
    "auto": ("Automatic", "Whichever does best"),
}
_HINTS = {
    "groups": "Rows that share this, such as a customer, stay together.",
    "time": "Learn from earlier rows, and test on later ones.",
    "weight": "Each row's count or sampling weight.",
}
_CAN_BE_EMPTY = ("tree", "card")
_ORIGINS = {"fitted": "Fitted for me", "empty": "Empty", "saved": "A saved model"}


def greeting(session: Session) -> str:
    if session.started:
        return f"This is your earlier work on {session.table.name}, as you left it."
    return f"Read {session.table.name}. Choose what to predict, then press Start."


def choices(work: Work) -> dict[str, Any]:
    """What the form shows: the last start's setup, under what has been chosen since."""
    session = work.session
    assert session is not None
    first = {"learner": "tree", "origin": "fitted", "kinds": {}, "ignore": ()}
    last = asdict(session.setup) if session.started else {"target": session.table.target}
    chosen = first | last | work.choices
    if chosen["origin"] == "empty" and chosen["learner"] not in _CAN_BE_EMPTY:
        chosen["learner"] = "card"
    return chosen


def form(work: Work) -> Tag:
    session, chosen = work.session, choices(work)
    assert session is not None
    columns = session.table.columns
    targets = {c.name: c.name for c in columns if c.can_be_target or c.name == chosen["target"]}
    others = {"": "None"} | {c.name: c.name for c in columns if c.name != chosen["target"]}
    roles = [field(ROLES[r], _picker(r, others, chosen.get(r)), hint) for r, hint in _HINTS.items()]
    learners = {key: [tags.b(name), tags.small(about)] for key, (name, about) in LEARNERS.items()}
    if (origin := chosen["origin"]) == "empty":
        learners = {key: learners[key] for key in _CAN_BE_EMPTY}
    return tags.div(
        tags.div(
            tags.h2("Start again" if session.started else "What do you want to predict?"),
            field("Target", _picker("target", {"": "Choose a column"} | targets, chosen["target"])),
            _event(session, chosen),
            _radios("origin", "Start from", _ORIGINS, origin),
            _saved(chosen)
            if origin == "saved"
            else _radios("learner", "Kind of model", learners, chosen["learner"]),
            tags.details(
                tags.summary("Groups, time and weights", id="roles-summary"),
                tags.div(roles, class_="stack"),
                id="roles",
                open=any(chosen.get(role) for role in _HINTS),
            ),
            class_="stack",
        ),
        tags.div(
            button("Start", act("start"), kind="primary", id="start"),
            tags.small(
                "Nothing changes until you start, and Undo takes that back."
                if session.started
                else "The rows are split in three: to learn from, to watch, and a locked test set.",
                class_="muted",
            ),
            class_="closing",
        ),
        class_="form",
    )


def _picker(what: str, among: dict[str, str], chosen: str | None) -> Tag:
    return tags.select(options(among, chosen), act("choose", what=what), id=f"choose-{what}")


def _event(session: Session, chosen: dict[str, Any]) -> TagChild:
    if not chosen["target"]:
        return None
    try:
        classes = session.classes(chosen["target"])
    except ClearwoodError as error:
        return tags.p(str(error), class_="note warning")
    among = {each.label: f"{each.label} ({each.share:.1%} of rows)" for each in classes}
    default = next((each.label for each in classes if each.is_default_event), None)
    if default is None:
        among = {"": "None: every class counts alike"} | among
    event = default if chosen.get("event") is None else str(chosen["event"])
    return field("Event", _picker("event", among, event), "The class whose risk you want to know.")


def _radios(what: str, legend: str, among: dict[str, Any], chosen: str) -> Tag:
    radios = [
        tags.label(
            tags.input(
                act("choose", what=what),
                type="radio",
                name=what,
                value=value,
                id=f"{what}-{value}",
                checked=value == chosen,
            ),
            label,
        )
        for value, label in among.items()
    ]
    return tags.fieldset(tags.legend(legend), tags.div(radios, class_=f"segments {what}"))


def _saved(chosen: dict[str, Any]) -> Tag:
    model = chosen.get("model")
    return tags.label(
        tags.b("Choose another model file" if model else "Choose a model file"),
        tags.span(model.summary if model else "Saved by clearwood fit, or downloaded here"),
        tags.input(act("open_model"), type="file", id="model-file"),
        class_="file drop small",
    )


def order_text(levels: Sequence[Any]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(levels)
    return line.getvalue()


def choose(work: Work, place: Place, *, what: str, value: Any, column: str = "") -> str:
    if work.session is None:
        raise ClearwoodError("Open a table first.")
    chosen, found = choices(work), {each.name: each for each in work.session.table.columns}
    if what in ("use", "kind", "order") and column not in found:
        raise ClearwoodError(f"The table has no column {column!r}.")
    if what == "use":
        others = [name for name in chosen["ignore"] if name != column]
        changed: dict[str, Any] = {"ignore": others if value else [*others, column]}
    elif what in ("kind", "order"):
        kinds = {name: kind for name, kind in chosen["kinds"].items() if name != column}
        if what == "order":
            kinds[column] = next(csv.reader([value], skipinitialspace=True))
        elif value != found[column].kind:
            kinds[column] = list(found[column].levels) if value == "ordinal" else value
        changed = {"kinds": kinds}
    elif what in (*ROLES, "event", "learner", "origin"):  # never "model", which may be a path
        changed = {what: value or None} | ({"event": None} if what == "target" else {})
    else:
        raise ClearwoodError(f"There is no choice {what!r}.")
    work.choices = work.choices | changed
    return "Press Start when you are ready." if work.session.started else ""


def open_model(work: Work, place: Place, *, files: Mapping[str, str]) -> str:
    path = work.keep_upload(files)
    try:
        model = clearwood.load(path)
    except ClearwoodError as error:
        raise ClearwoodError(str(error).replace(str(path), path.name)) from None
    work.choices = work.choices | {"model": model, "origin": "saved"}
    if work.session and model.schema.target in [c.name for c in work.session.table.columns]:
        work.choices |= {"target": model.schema.target, "event": None}
    return f"Read {path.name}. Press Start to work on it."


def start_options(chosen: dict[str, Any]) -> dict[str, Any]:
    """The choices as ``Session.start`` takes them."""
    given = {name: value for name, value in chosen.items() if value is not None}
    origin = given.pop("origin", None)
    given.pop("learner" if origin == "saved" else "model", None)
    return {"target": None} | given | ({"empty": True} if origin == "empty" else {})


def start(work: Work, place: Place) -> Change:
    if work.session is None:
        raise ClearwoodError("Open a table first.")
    chosen = choices(work)
    if not chosen["target"]:
        raise ClearwoodError("Choose the target: the column that you want to predict.")
    if chosen["origin"] == "saved" and "model" not in chosen:
        raise ClearwoodError("Choose a model file, or start from a fitted or an empty model.")
    change = work.session.start(**start_options(chosen))
    work.choices, place["leave"] = {}, True
    return change


ACTIONS: dict[str, Any] = {"choose": choose, "open_model": open_model, "start": start}
