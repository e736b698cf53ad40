"""Named versions and their comparison, with the model's history beside them."""

from collections.abc import Sequence

from htmltools import Tag, TagChild, tags

from clearwood.errors import ClearwoodError
from clearwood.session import Change, Session, Version, VersionComparison
from clearwood.webapp.frame import figure
from clearwood.webapp.view import Place, View, act, button, field, options, select


def middle(session: Session, place: Place) -> TagChild:
    versions = session.versions()
    name = tags.input(name="name", id="version-name", required=True, autocomplete="off")
    return tags.div(
        tags.h2("Versions"),
        tags.form(
            field("Name for the current model", name),
            button("Keep this version", kind="primary", id="keep"),
            act("keep"),
            class_="row bottom",
        ),
        [_table(session, versions), _comparison(session, versions, place)]
        if versions
        else tags.p(
            "Keep a version before you try something else. You can then compare the two on the "
            "watched rows, and go back to either.",
            class_="muted",
        ),
        class_="stack wide",
    )


def _table(session: Session, versions: Sequence[Version]) -> Tag:
    def row(at: int, version: Version) -> Tag:
        def action(label: str) -> Tag:
            return button(
                label,
                act(label.lower(), name=version.name),
                kind="quiet",
                id=f"{label.lower()}-{at}",
                aria_label=f"{label} {version.name}",
            )

        return tags.tr(
            tags.th(version.name, scope="row"),
            tags.td(version.summary),
            tags.td(version.edits, class_="num"),
            tags.td(figure(version.value), class_="num"),
            tags.td(
                tags.span("Current", class_="tag") if version.is_current else action("Restore"),
                action("Forget"),
                class_="num",
            ),
        )

    headings = tags.tr(
        tags.th("Name"),
        tags.th("Model"),
        tags.th("Edits", class_="num"),
        tags.th(session.scores().metric, class_="num"),
        tags.th(tags.span("Actions", class_="sr")),
    )
    rows = [row(at, version) for at, version in enumerate(versions)]
    return tags.table(tags.thead(headings), tags.tbody(rows), class_="grid")


def _comparison(session: Session, versions: Sequence[Version], place: Place) -> Tag:
    names = [version.name for version in versions]
    others = [version.name for version in versions if not version.is_current] or names
    first = place["first"] if place.get("first") in names else others[-1]
    second = place["second"] if place.get("second") in names else ""
    kept = {name: name for name in names}
    choices = {"first": kept, "second": {"": "The current model"} | kept}
    pickers = [
        field(label, tags.select(options(choices[key], chosen), select(), name=key, id=key))
        for label, key, chosen in (("Compare", "first", first), ("with", "second", second))
    ]
    try:
        found = session.compare(first, second or None)
    except ClearwoodError as error:
        result: TagChild = tags.p(str(error), class_="note")
    else:
        result = [
            tags.p(found.verdict, _difference(found), class_="note", id="comparison"),
            tags.div(
                _compared(found.first, found.metric, found.first_value, found.only_first),
                _compared(
                    second or "The current model",
                    found.metric,
                    found.second_value,
                    found.only_second,
                ),
                class_="halves",
            ),
        ]
    return tags.div(tags.div(pickers, class_="halves"), result, class_="panel stack")


def _difference(found: VersionComparison) -> str:
    if not found.difference or found.low is None:
        return ""
    low, high = figure(found.low), figure(found.high)
    return f" The difference is {figure(found.difference)}, with a 95% interval of {low} to {high}."


def _compared(name: str, metric: str, value: float | None, only: Sequence[str]) -> Tag:
    return tags.div(
        tags.h3(f"{name}: {metric} {figure(value)}"),
        tags.ul([tags.li(line) for line in only], aria_label=f"Only in {name}")
        if only
        else tags.p("No edit that the other lacks.", class_="muted"),
    )


def side(session: Session, place: Place) -> TagChild:
    status = session.status()
    rows = [
        tags.li(tags.span(step.text), tags.span("" if step.value is None else figure(step.value)))
        for step in status.steps
    ]
    return tags.div(
        tags.div(tags.h2("History"), tags.small(session.scores().metric), class_="spread"),
        tags.p(status.summary, class_="muted"),
        tags.ol(rows, class_="history"),
        tags.p(f"Redo would repeat: {status.redo}", class_="muted") if status.redo else None,
        tags.p(
            tags.kbd("Ctrl+Z"),
            " undoes a step and ",
            tags.kbd("Ctrl+Shift+Z"),
            " redoes it, in any view. Every step is saved as you go.",
            class_="muted small",
        ),
        class_="stack",
    )


def keep(session: Session, place: Place, *, name: str) -> Change:
    return session.keep(name)


def restore(session: Session, place: Place, *, name: str) -> Change:
    return session.restore(name)


def forget(session: Session, place: Place, *, name: str) -> Change:
    return session.forget(name)


VIEW = View(middle, side, {"keep": keep, "restore": restore, "forget": forget})
