"""A card or an additive model, with its columns ranked, and beside it one column's lines."""

from functools import partial

from htmltools import TagChild

from clearwood.errors import ClearwoodError
from clearwood.models.text import event_text
from clearwood.session import CardEntry, CardView, Change, LevelRow, Session
from clearwood.webapp.view import Place, View, number
from clearwood.webapp.views.chart import chart_of
from clearwood.webapp.views.markup import render


def middle(session: Session, place: Place) -> TagChild:
    card = session.card()
    terms = [entry for entry in (*card.columns, *card.pairs) if entry.lines]
    points = [0, *(each for term in terms for line in term.lines for each in line.points)]
    return render(
        "card",
        card=card,
        terms=terms,
        positions={name: at for at, name in enumerate(sorted(x.name for x in card.columns))},
        chosen=_chosen(card, place).name,
        lowest=min(points),
        span=max(points) - min(points) or 1,
        event=event_text(session.model.schema, session.labels.index(card.event)),
        most_strength=max(entry.strength or 0 for entry in card.columns) or 1,
    )


def side(session: Session, place: Place) -> TagChild:
    card = session.card()
    entry = _chosen(card, place)
    column = session.column(entry.name)
    chart = chart_of(column, partial(session.value_text, column.name))
    grouped: dict[int, list[tuple[int, LevelRow]]] = {}
    for at, level in enumerate(column.levels if column.kind == "nominal" else ()):
        grouped.setdefault(level.group, []).append((at, level))
    return render("column", card=card, entry=entry, column=column, chart=chart, grouped=grouped)


def _chosen(card: CardView, place: Place) -> CardEntry:
    return next((x for x in card.columns if x.name == place.get("column")), card.columns[0])


def _change(method: str, session: Session, place: Place, *, column: str, **value: object) -> Change:
    """Call a method that takes a column. That column stays in view, wherever it then ranks."""
    place["column"] = column
    change: Change = getattr(session, method)(column, *value.values())
    return change


def _regroup(
    session: Session, place: Place, *, column: str, levels: list[int], line: int | None
) -> Change:
    """Move the levels at these positions to that line, or to a new one."""
    if not levels:
        raise ClearwoodError("Tick the levels to move first, or drag one onto a line.")
    groups: dict[int | None, list[str | None]] = {}
    for at, level in enumerate(session.column(column).levels):
        groups.setdefault(line if at in levels else level.group, []).append(level.level)
    return _change("set_groups", session, place, column=column, value=list(groups.values()))


def _missing(session: Session, place: Place, *, column: str, value: str) -> Change:
    line = int(number(value, "The line")) if value else None
    return _change("set_missing", session, place, column=column, value=line)


def _pin(session: Session, place: Place, *, line: int, value: str) -> Change:
    if not value.strip():
        return session.unpin(line)
    return session.pin(line, number(value.replace("\N{MINUS SIGN}", "-"), "Points"))


def _keep(session: Session, place: Place, *, line: int, points: str, value: bool) -> Change:
    return _pin(session, place, line=line, value=points if value else "")


VIEW = View(
    middle,
    side,
    {
        "add": partial(_change, "add"),
        "drop": partial(_change, "drop"),
        "cut": partial(_change, "set_cuts"),
        "group": partial(_change, "set_groups"),
        "direct": partial(_change, "set_direction"),
        "regroup": _regroup,
        "missing": _missing,
        "pin": _pin,
        "keep": _keep,
    },
)
