"""A card or an additive model, with its columns ranked, and beside it one column's lines."""

from collections.abc import Sequence
from functools import partial

from htmltools import TagChild

from clearwood.errors import ClearwoodError
from clearwood.session import CardEntry, CardView, Change, LevelRow, Line, Session
from clearwood.webapp.view import Place, View, number
from clearwood.webapp.views.chart import chart_of
from clearwood.webapp.views.markup import render

_MOST_LISTED = 10


def middle(session: Session, place: Place) -> TagChild:
    card = session.card()
    terms = [entry for entry in (*card.columns, *card.pairs) if entry.lines]
    points = [0, *(each for term in terms for line in term.lines for each in line.points)]
    return render(
        "card",
        card=card,
        terms=terms,
        outline=partial(_outline, card),
        positions={name: at for at, name in enumerate(sorted(x.name for x in card.columns))},
        chosen=_chosen(card, place).name,
        lowest=min(points),
        span=max(points) - min(points) or 1,
        most_strength=max(entry.strength or 0 for entry in card.columns) or 1,
    )


def _outline(card: CardView, term: CardEntry) -> tuple[list[Line], list[Line]]:
    """The lines to draw as a shape, and those to list. Only an additive model's are cut short."""
    if card.kind == "card" or len(term.lines) <= _MOST_LISTED:
        return [], list(term.lines)
    ranges = [line for line in term.lines if (line.low, line.high) != (None, None)]
    if ranges and len(card.outputs) == 1:
        return ranges, [line for line in term.lines if line.low is line.high is None]
    strongest = sorted(term.lines, key=lambda line: -max(map(abs, line.points)))[:_MOST_LISTED]
    return [], sorted(strongest, key=lambda line: line.points, reverse=True)


def side(session: Session, place: Place) -> TagChild:
    card = session.card()
    entry = _chosen(card, place)
    column = session.column(entry.name)
    chart = chart_of(column, partial(session.value_text, column.name))
    grouped: dict[int, list[tuple[int, LevelRow]]] = {}
    for at, level in enumerate(column.levels if column.kind == "nominal" else ()):
        grouped.setdefault(level.group, []).append((at, level))
    shown = {"chart": chart, "grouped": grouped, "source": entry.source}
    return render("column", card=card, entry=entry, column=column, **shown)


def _chosen(card: CardView, place: Place) -> CardEntry:
    return next((x for x in card.columns if x.name == place.get("column")), card.columns[0])


def _change(method: str, session: Session, place: Place, *, column: str, **value: object) -> Change:
    """Call a method that takes a column. That column stays in view, wherever it then ranks."""
    place["column"] = column
    change: Change = getattr(session, method)(column, *value.values())
    return change


def _regroup(
    session: Session, place: Place, *, column: str, levels: Sequence[int], line: int | None
) -> Change:
    """Move the levels at these positions to that line, or to a new one."""
    if not levels:
        raise ClearwoodError("Tick the levels to move first, or drag one onto a line.")
    groups: dict[int | None, list[str | None]] = {}
    view = session.column(column)
    for at, level in enumerate(view.levels):
        groups.setdefault(line if at in levels else level.group, []).append(level.level)
    if not view.missing_rows and view.missing_line is not None and view.missing_line in groups:
        groups[view.missing_line].append(None)  # it is not among the levels, but keeps its line
    return _change("set_groups", session, place, column=column, value=list(groups.values()))


def _missing(session: Session, place: Place, *, column: str, value: str) -> Change:
    line = int(number(value, "The line")) if value else None
    return _change("set_missing", session, place, column=column, value=line)


def _pin(
    session: Session, place: Place, *, line: int, points: Sequence[float], value: bool
) -> Change:
    """``points`` has a figure for each output."""
    if not value:
        return session.unpin(line)
    return session.pin(line, points if len(points) > 1 else points[0])


def _set_points(
    session: Session, place: Place, *, line: int, points: Sequence[float], output: int, value: str
) -> Change:
    """An emptied field frees the line."""
    if value := value.strip().replace("\N{MINUS SIGN}", "-"):
        points = [*points[:output], number(value, "Points"), *points[output + 1 :]]
    return _pin(session, place, line=line, points=points, value=bool(value))


VIEW = View(
    middle,
    side,
    {
        "add": partial(_change, "add"),
        "add_word": partial(_change, "add_word"),
        "drop_word": lambda session, _, word: session.drop(word),
        "drop": partial(_change, "drop"),
        "cut": partial(_change, "set_cuts"),
        "group": partial(_change, "set_groups"),
        "direct": partial(_change, "set_direction"),
        "regroup": _regroup,
        "missing": _missing,
        "pin": _pin,
        "set_points": _set_points,
    },
)
