"""What stays in view: the header, with undo and redo, and the scores."""

from typing import Any

from htmltools import Tag, TagChild, tags

from clearwood.errors import counted
from clearwood.session import Change, Rival, Scores, Session
from clearwood.webapp.view import act, button
from clearwood.webapp.work import Work


def title(work: Work) -> str:
    return f"{work.session.table.name} · Clearwood" if work.session else "Clearwood workbench"


def header(work: Work, labels: list[str], current: str) -> TagChild:
    session = work.session
    brand = tags.h1(tags.img(src="static/icon.svg", alt=""), "Clearwood")
    if session is None:
        return brand
    subject, status = session.table.name, session.status()
    steps = tags.div(
        _step("Undo", status.undo, "Control+Z"),
        _step("Redo", status.redo, "Control+Shift+Z"),
        class_="steps",
    )
    if not session.started:
        return [brand, tags.p(subject, class_="subject"), steps if status.redo else None]
    subject += f" · {session.setup.target}"
    tabs = [
        button(
            label,
            act("show", view=label),
            id=f"tab-{at}",
            role="tab",
            aria_selected=str(label == current).lower(),
            aria_controls="middle",
            tabindex="0" if label == current else "-1",
        )
        for at, label in enumerate(labels)
    ]
    return [
        brand,
        tags.div(tabs, role="tablist", aria_label="Views"),
        tags.p(subject, class_="subject", title=subject),
        steps,
    ]


def _step(label: str, what: str | None, keys: str) -> Tag:
    """Not ``disabled``, which would take the focus away after the last step."""
    return button(
        label,
        act(label.lower()),
        id=label.lower(),
        title=f"{label}: {what} ({keys})" if what else f"Nothing to {label.lower()}",
        aria_keyshortcuts=keys,
        aria_disabled=None if what else "true",
    )


def scores(work: Work) -> TagChild:
    session = work.session
    if session is None or not session.started:
        return None
    watched = session.scores()
    rows = counted(watched.rows, "watched row" if session.split.watch else "learning row")
    own = _score(
        ["Your model", _aside(f"{watched.metric} on {rows}")],
        [figure(watched.value), _interval(watched)],
        " · ".join(f"{name} {text}" for name, text in watched.others[:2])
        if watched.before in (None, watched.value)
        else f"Before the last edit: {figure(watched.before)}",
        id="score-own",
        title="\n".join(f"{name}: {text}" for name, text in watched.others),
    )
    return [
        tags.div(own, [_rival(rival) for rival in watched.rivals], _test(session), class_="strip"),
        tags.p(" ".join(watched.cautions), class_="caution") if watched.cautions else None,
    ]


def figure(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else f"{value:.3f}"


def _score(name: TagChild, value: TagChild, note: TagChild, **attributes: Any) -> Tag:
    return tags.div(
        tags.h2(name), tags.p(value, class_="value"), tags.p(note), class_="score", **attributes
    )


def _aside(text: str) -> Tag:
    return tags.small(f" {text}")


def _interval(shown: Scores) -> TagChild:
    if shown.low is None:
        return None
    return tags.small(f" {figure(shown.low)} to {figure(shown.high)}", title="95% interval")


def _rival(rival: Rival) -> Tag:
    name: TagChild = [rival.name, _aside(rival.kind)]
    if rival.pending:
        return _score(name, "…", "Still learning", aria_busy="true")
    if rival.difference is None:
        return _score(name, figure(rival.value), rival.note or rival.verdict, title=rival.note)
    tip = f"{rival.verdict} {rival.note}".strip()
    return _score(name, figure(rival.value), _standing(rival), title=tip)


def _standing(rival: Rival) -> TagChild:
    """Words and a shape, so that it needs no colour."""
    assert rival.difference is not None
    gap = figure(abs(rival.difference))
    side = "ahead" if rival.difference > 0 else "behind"
    lead = "Yours is level" if float(gap) == 0 else f"Yours is {gap} {side}"
    if not rival.difference:
        return tags.span(lead, class_="standing level")
    if rival.beyond_chance:
        return tags.span(f"{lead}, ", tags.b("beyond chance"), class_=f"standing {side}")
    return tags.span(f"{lead}, within chance", class_="standing level")


def _test(session: Session) -> Tag:
    if not session.split.test:
        return _score("Test set", "None", "Every row is learned from", id="score-test")
    final, openings = session.last_final(), session.status().openings
    count = f"Opened {_times(openings)}" if openings else "Never opened"
    name: TagChild = ["Test set", _aside(counted(session.split.test, "row"))]
    if final is None:
        opener = button("Open…", type="button", id="open-test", data_opens="confirm")
        locked = [tags.span("Locked", class_="locked"), opener]
        return _score(name, locked, count, id="score-test")
    details = button("Details", kind="link", type="button", id="open-test", data_opens="confirm")
    return _score(
        name, [figure(final.value), _interval(final)], [f"{count} · ", details], id="score-test"
    )


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def confirmation(work: Work) -> TagChild:
    """It asks before the test set is opened, and afterwards holds what that showed."""
    session = work.session
    if session is None or not session.started:
        return None
    if final := session.last_final():
        return _final_figure(final)
    openings = session.status().openings
    return [
        tags.h2("Open the test set?", id="confirm-title"),
        tags.p(
            "The watched score flatters a model that was edited while you watched it. The "
            f"{counted(session.split.test, 'test row')} give the honest figure, as long as you "
            "do not go on editing to suit them. Open them when the model is finished."
        ),
        tags.p(
            f"They have been opened {_times(openings)} already. " if openings else None,
            "The report counts every opening, and Undo does not take one back.",
        ),
        tags.div(
            button("Keep it locked", type="button", id="keep-locked", data_closes=True),
            button("Open the test set", act("final"), kind="primary", id="final", data_closes=True),
            class_="row end",
        ),
    ]


def _final_figure(final: Scores) -> TagChild:
    def row(name: str, value: float | None, note: TagChild) -> Tag:
        return tags.tr(tags.th(name, scope="row"), tags.td(figure(value)), tags.td(note))

    interval = final.low is not None and f"{figure(final.low)} to {figure(final.high)} (95%)"
    rows = [row("Your model", final.value, interval or None)]
    for rival in final.rivals:
        note = rival.note or rival.verdict if rival.difference is None else _standing(rival)
        rows.append(row(rival.name, rival.value, note))
    return [
        tags.h2(f"{final.metric} on {counted(final.rows, 'test row')}", id="confirm-title"),
        tags.table(tags.tbody(rows), class_="grid"),
        tags.dl([tags.div(tags.dt(x), tags.dd(text)) for x, text in final.others], class_="others"),
        [tags.p(caution, class_="note warning") for caution in final.cautions],
        tags.div(button("Close", type="button", id="close", data_closes=True), class_="row end"),
    ]


def open_test_set(session: Session) -> Change:
    final = session.final()
    own = f"On {counted(final.rows, 'test row')}, your {final.metric} is {figure(final.value)}."
    return Change((own, *dict.fromkeys(x.verdict for x in final.rivals)), final.cautions)


ACTIONS: dict[str, Any] = {"undo": Session.undo, "redo": Session.redo, "final": open_test_set}
