"""Shaping a scorecard or an additive model: its columns, their lines, and points set by hand."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from clearwood.data.sample import Sample
from clearwood.data.schema import Kind
from clearwood.editing.rates import keeping_rates
from clearwood.editing.rows import GivenRows
from clearwood.errors import ClearwoodError, counted, in_spelling, option, warn
from clearwood.learners.monotone import AUTO, check_monotone, direction_name, directions_of
from clearwood.learners.scorecard.refit import refit, with_points
from clearwood.learners.settings import by_column, check_by_column
from clearwood.models.additive.model import Additive
from clearwood.models.binned.conditions import bin_texts
from clearwood.models.binned.terms import MISSING
from clearwood.models.model import Model
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import column_text, name_text, rows_text

_MOST_LISTED = 12  # of a column's lines, in a sentence


def set_points(model: Model, rows: GivenRows, points: Any) -> Model:
    if not isinstance(model, Scorecard):
        raise ClearwoodError(
            f"Only a scorecard has points to set, but this is: {model.summary}. Fit a scorecard."
        )
    if not isinstance(points, Mapping):
        raise ClearwoodError(f"points cannot be {points!r}. Give them by line, as in {{7: 25}}.")
    edited, sentences = with_points(model, points), []
    before, after = _lines(model), _lines(edited)
    for line in points:
        (name, text, old), new = before[line], after[line][-1]
        place = f"the points of {name} ({text})"
        freed = f"Freed {place}, which the next fit may change."
        pinned = f"Pinned {place} at {new}{f', from {old}' * (old != new)}."
        sentences.append(freed if points[line] is None else pinned)
    return edited.edited(*sentences) if sentences else model


def check_pins_kept(model: Model, edited: Model, points: Mapping[Any, Any]) -> None:
    """Refuse a call that pins a line and also takes it away."""
    assert isinstance(model, Scorecard)
    lines, kept = _lines(model), _pinned(edited)
    for line, given in points.items():
        if given is not None and (place := lines[line][:2]) not in kept:
            raise ClearwoodError(
                f"Line {line}, {place[0]} ({place[1]}), is to be pinned, but this edit replaces or "
                "drops it. Make two edits, reading the new numbers in between."
            )


def shape_card(
    model: Model, rows: GivenRows, bins: Any, add: Any, drop: Any, monotone: Any
) -> Model:
    """With none of the four, it only fits the points again."""
    if not isinstance(model, Scorecard | Additive):
        example = in_spelling("split={0: ('age', [30, 50])}", '--split "0:age<=30,50"')
        instead = f"Force a test, as in {example}." if model.kind == "tree" else "Fit one of those."
        directions = "and takes a new direction, " * (monotone is not None)
        raise ClearwoodError(
            "Only a scorecard or an additive model has bins to set and columns to add or drop, "
            f"{directions}but this is: {model.summary}. {instead}"
        )
    check_by_column("bins", bins, "[cut or group of levels, ...]")
    only_refits = bins is None and add is None and drop is None and monotone is None
    bins = _by_name(model, "bins", bins)
    add, drop = _names(model, "add", add), _names(model, "drop", drop)
    if not (bins or add or drop or monotone or only_refits):
        return model
    if monotone:
        model = _with_directions(model, monotone)
    purpose = "Setting bins" if bins else "Adding a column" if add else "Dropping a column"
    purpose = purpose if bins or add or drop else "Fitting the points again"
    sample = rows.read(purpose, every_column=frozenset([*_used_names(model), *bins, *add]))
    change: Any = partial(refit, trial=True) if rows.is_trial else _refitted
    return keeping_rates(model, partial(change, sample=sample, bins=bins, add=add, drop=drop))


def _with_directions(model: Scorecard | Additive, given: Any) -> Scorecard | Additive:
    """Its points have yet to be fitted to them."""
    check_by_column("monotone", given, "'rising', 'falling' or None")
    asked = _by_name(model, "monotone", given)
    held = {name: way for name, way in asked.items() if way is not None}
    check_monotone(held, may_turn=True)
    new = directions_of(model.schema, held)
    if AUTO in new.values():
        raise ClearwoodError("An edit cannot find a direction. Give 'rising' or 'falling'.")
    if new and model.positive is None and not (isinstance(model, Additive) and model.directions):
        raise ClearwoodError(
            f"A direction is of one class's risk, and this model has {model.score_unit} for each "
            f"class. Fit it again with {option('positive')} and the direction."
        )
    kept = {at: way for at, way in model.directions.items() if model.schema.names[at] not in asked}
    sentences = [
        f"Gave {name_text(name)} the direction {direction_name(new[model.schema.positions[name]])}."
        if name in held
        else f"Freed the direction of {name_text(name)}."
        for name in asked
    ]
    return replace(model, directions=kept | new).edited(*sentences)


def _refitted(
    model: Any, sample: Sample, bins: dict[str, Any], add: list[str], drop: list[str]
) -> Model:
    edited: Scorecard | Additive = refit(model, sample, bins=bins, add=add, drop=drop)
    rebinned, lost = set(map(name_text, bins)), sorted(_pinned(model) - _pinned(edited))
    if places := ", ".join(f"{name} ({text})" for name, text in lost if name in rebinned):
        warn(f"The new bins replace {places}, whose points were pinned. Pin a new line instead.")
    used = _used_names(model)
    columns = dict(zip(model.schema.names, model.schema.columns, strict=True))

    def what(name: str) -> str:
        return f"the {'line' if columns[name].pattern else 'column'} {column_text(columns[name])}"

    sentences = [f"Dropped {what(name)}." for name in drop]
    for name in dict.fromkeys([*add, *bins]):
        if columns[name].pattern or columns[name].kind is Kind.TEXT:
            sentences.append(f"Added {what(name)}.")
            continue
        shown, lines = name_text(name), _lines_text(edited, name)
        sentences.append(
            f"Gave {shown} {lines}." if name in used else f"Added the column {shown}, in {lines}."
        )
    if not sentences:
        rows = rows_text(edited.rows, edited.class_totals.sum())
        sentences = [f"Fitted the {model.score_unit} again on {rows}."]
    return edited.edited(*sentences)


def _used_names(model: Model) -> set[str]:
    return set(model.schema.names) - model.reader.unused_names


def relearned_card(model: Scorecard | Additive, sample: Sample) -> Model:
    """The same lines, under the same numbers, with what these rows make of their points."""
    change: Any = partial(refit, sample=sample, trial=True)
    return keeping_rates(model, change)


def have_same_lines(first: Any, second: Any) -> bool:
    return [line[:2] for line in _lines(first)] == [line[:2] for line in _lines(second)]


def _by_name(model: Model, setting: str, given: Mapping[Any, Any] | None) -> dict[str, Any]:
    entries = by_column(model.schema, option(setting).removesuffix("="), given)
    return {model.schema.names[index]: entry for index, entry in entries.items()}


def _names(model: Model, setting: str, given: Any) -> list[str]:
    """Each once. One name will do for a list."""
    if given is None:
        return []
    keys = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if isinstance(given, Mapping) or any(isinstance(key, list | dict | set) for key in keys):
        raise ClearwoodError(f"{setting} cannot be {given!r}. Give a list of columns' names.")
    return list(_by_name(model, setting, dict.fromkeys(keys)))


def _lines(card: Scorecard) -> list[tuple[str, str, str]]:
    """The column, the text and the points of each row of its card."""
    return [
        (name_text(entry.name), text, "/".join(map(str, points)))
        for entry in card.columns
        for text, points in zip(entry.texts, entry.points, strict=True)
    ]


def _pinned(model: Model) -> set[tuple[str, str]]:
    if not isinstance(model, Scorecard) or not model.pinned:
        return set()
    pairs = zip(_lines(model), model.card["pinned"], strict=True)
    return {line[:2] for line, is_pinned in pairs if is_pinned}


def _lines_text(model: Scorecard | Additive, name: str) -> str:
    """Such as ``3 lines: up to 30; 31 to 50; over 50``. Those for unknown values are left out."""
    index = model.schema.positions[name]
    if isinstance(model, Scorecard):
        [entry] = (entry for entry in model.columns if entry.column.name == name)
        texts = [
            text for text, unknown in zip(entry.texts, entry.unknown, strict=True) if not unknown
        ]
    else:
        [axis] = next(t.axes for t in model.terms if [a.column for a in t.axes] == [index])
        every = bin_texts(model.schema.columns[index], axis)
        texts = [every[at] for at in (*range(1, axis.size), MISSING) if at not in axis.unknown]
    assert model.size_unit is not None
    count = counted(len(texts), *model.size_unit)
    return f"{count}: {'; '.join(texts)}" if len(texts) <= _MOST_LISTED else count
