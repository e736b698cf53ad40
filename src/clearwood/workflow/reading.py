"""A path or a frame as rows, and what each of their columns is for."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearwood.checks import announce
from clearwood.checks.training import alignment_findings
from clearwood.data.conventions import Conventions
from clearwood.data.encode import encode
from clearwood.data.frames import as_input, as_series
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.data.text.levels import Finder, spelled
from clearwood.data.text.numbers import MISSING_SPELLINGS, looks_like_number
from clearwood.errors import ClearwoodError, counted, option, suggestion, warn
from clearwood.io import Batch, Reading, ReadOptions, read_batches, read_file
from clearwood.io.missing import without_missing
from clearwood.io.options import names_meant
from clearwood.models.file import load
from clearwood.models.model import Model, as_model
from clearwood.workflow.options import FileOptions, TableOptions, flag, is_path
from clearwood.workflow.remarks import note

_BATCH_ROWS = 100_000
_ONLY_FOR_FILES = ("encoding", "delimiter", "decimal", "dates", "skip", "sheet")


def read_model(model: Any) -> Model:
    return load(model) if is_path(model) else as_model(model)


def read_rows(
    data: Any, options: FileOptions, target: Any = None, schema: Schema | None = None, **how: Any
) -> Reading:
    """All the rows. ``target`` is a column's name, or a frame's labels, which become a column."""
    name = target if isinstance(target, str) else None
    if is_path(data):
        rows = read_file(data, read_options(options, schema), target=name, schema=schema, **how)
        _pass_on(rows)
    else:
        rows = _of_frame(data, options, schema)
    if name is not None or target is None:
        return replace(rows, target=name or rows.target)
    labels = column_or_values(rows.frame, target, "target")
    name = str(getattr(labels, "name", None) or "class")
    if getattr(labels, "name", None) is None and name in rows.frame:
        raise ClearwoodError(f"The table has a column {name!r}. Give the labels as a named Series.")
    return replace(rows, frame=rows.frame.assign(**{name: labels.array}), target=name)


def batches_of(
    data: Any, options: FileOptions, schema: Schema, unused: Collection[str], **how: Any
) -> Iterator[Batch]:
    """Rows for a model to score, so many at a time that memory stays flat."""
    if is_path(data):
        reading = read_options(options, schema)
        for batch in read_batches(data, reading, schema=schema, unused=unused, **how):
            _pass_on(batch)
            yield batch
        return
    frame = _of_frame(data, options, schema).frame
    for start in range(0, max(len(frame), 1), _BATCH_ROWS):
        part = frame.iloc[start : start + _BATCH_ROWS]
        yield Batch(part, part, (), (), start / max(len(frame), 1))


def in_memory(
    X: Any, y: Any, options: TableOptions, model: Model, unused: Collection[str] | None = None
) -> tuple[Any, Any, Any]:
    """Rows for a model, their labels and their weights, from paths and names where they are so."""
    labels, weights = y, options.weight
    as_given = replace(options, weight=None, weight_kind="auto", silence=()) == TableOptions()
    if as_given and not any(is_path(each) for each in (X, y, weights)):
        return X, labels, weights
    name, unused = (
        y if isinstance(y, str) else None,
        model.reader.unused_names if unused is None else unused,
    )
    frame = read_rows(X, options, name, model.schema, unused=unused).frame
    ignored_columns(options, list(frame.columns))
    labels = column_or_values(frame, labels, "target")
    return frame, labels, column_or_values(frame, weights, "weight")


def read_options(options: FileOptions, schema: Schema | None = None) -> ReadOptions:
    """A model's schema brings its spellings of missing values and its date format."""
    given = {name: getattr(options, name) for name in _ONLY_FOR_FILES}
    as_spelled = (*options.categorical, *options.ordinal)
    own = ReadOptions.of(options.missing, as_spelled, options.text or (), **given)
    if schema is None:
        return own
    trained = schema.date_order if "%" in (schema.date_order or "") else None
    return replace(
        own, missing=(*own.missing, *schema.missing_spellings), dates=own.dates or trained
    )


def _of_frame(data: Any, options: FileOptions, schema: Schema | None) -> Reading:
    for name in _ONLY_FOR_FILES:
        if getattr(options, name) is not None:
            raise ClearwoodError(
                f"{name} is for reading a file, but this is a frame. Leave it out."
            )
    rows, names = as_input(data)
    if names is None:  # an array's columns go by position
        width = rows.shape[1]
        known = schema is not None and len(schema.input_names) == width
        names = schema.input_names if schema and known else tuple(f"x{at}" for at in range(width))
    frame = pd.DataFrame(rows).set_axis(names, axis=1)
    frame, conventions = without_missing(frame, read_options(options), Conventions.of(rows), schema)
    conventions.attach(frame)
    return Reading(frame, (), (), None, conventions)


def _pass_on(rows: Reading | Batch) -> None:
    for text in rows.notes:
        note(text)
    for message in rows.warnings:
        warn(message)


class ColumnUses(NamedTuple):
    inputs: list[str]  # those to learn from
    categorical: list[str]
    ordinal: dict[str, list[str]]
    text: list[str] | None


def column_uses(options: TableOptions, names: list[str], *reserved: Any) -> ColumnUses:
    """``reserved`` columns, such as the target, have another use and are not learned from."""
    others = [name for name in reserved if isinstance(name, str)]
    if isinstance(options.weight, str):
        others.append(column_named(options.weight, names, "weight"))
    unused = {*others, *ignored_columns(options, names)}
    categorical = _columns_named(options.categorical, names, "categorical")
    text = _columns_named(options.text or (), names, "text")
    return ColumnUses(
        [name for name in names if name not in unused],
        [name for name in categorical if name not in unused],
        {name: _order(options, name) for name in options.ordinal if name not in unused},
        None if options.text is None else [name for name in text if name not in unused],
    )


def encode_rows(rows: Reading, options: TableOptions, *reserved: Any, check_text: bool) -> Table:
    """A file's reader has checked its text already, and could name the line."""
    frame, conventions = rows.frame, rows.conventions
    uses = column_uses(options, list(frame.columns), rows.target, *reserved)
    if not uses.inputs:
        raise ClearwoodError(
            f"The table has no columns to learn from beside the target. Check {flag('ignore')}, "
            f"and whether the file needs another {flag('delimiter')}."
        )
    inputs = frame[uses.inputs].copy(deep=False)
    for name, order in uses.ordinal.items():
        inputs[name] = frame[name].astype(object).map(listed := _listed(frame[name], order))
        renamed = {cell: level for cell, level in listed.items() if isinstance(cell, str)}
        conventions = conventions.respelled(name, renamed)
    conventions.attach(inputs)
    return encode(
        inputs,
        frame[rows.target] if rows.target else np.arange(len(frame)) % 2,  # inspect needs none
        column_or_values(frame, options.weight, "weight"),
        categorical=uses.categorical,
        ordinal=uses.ordinal,
        text=uses.text,
        weight_kind=options.weight_kind,
        check_text=check_text,
    )


def in_time_order(times: Any, options: FileOptions) -> Any:
    """The column, in the order that ``ordinal`` gives its levels, if any."""
    if (name := getattr(times, "name", None)) not in options.ordinal:
        return times
    order = _order(options, str(name))
    cells = times.astype(object).map(_listed(times, order))
    if len(unlisted := cells[cells.notna() & ~cells.isin(order)]):
        raise ClearwoodError(
            f"{flag('ordinal')} does not list {unlisted.iloc[0]!r} for {name!r}. Add it."
        )
    return cells.astype(pd.CategoricalDtype(list(dict.fromkeys(order)), ordered=True))


def column_named(name: str, names: Sequence[str], role: str) -> str:
    """``role`` is the option that names it."""
    if name not in names and (name := name.strip()) not in names:  # a header's names are stripped
        raise ClearwoodError(
            f"{flag(role)}: the table has no column {name!r}. {suggestion(name, names)}"
        )
    return name


def column_or_values(frame: Any, given: Any, role: str) -> Any:
    """An option that names a column, or has a value for each row, or is None."""
    if given is None or isinstance(given, str):
        return frame[column_named(given, list(frame.columns), role)] if given else None
    if np.ndim(given) != 1 or len(given) != len(frame):
        raise ClearwoodError(
            f"{option(role)} must name a column, or have a value for each of the table's "
            f"{counted(len(frame), 'row')}."
        )
    announce(alignment_findings(frame, **{role: given}))
    return as_series(given)


def ignored_columns(options: FileOptions, names: list[str]) -> list[str]:
    """Those of ``ignore``, once every column that an option names is known to be there."""
    _columns_named(options.categorical, names, "categorical")
    _columns_named(options.text or (), names, "text")
    for name in options.ordinal:
        column_named(name, names, "ordinal")
    return _columns_named(options.ignore, names, "ignore")


def _columns_named(given: Iterable[str], names: list[str], role: str) -> list[str]:
    return [column_named(name, names, role) for name in names_meant(given, names)]


def _order(options: FileOptions, name: str) -> list[str]:
    return [spelled(level) for level in options.ordinal[name]]


def _listed(column: Any, order: list[str]) -> Mapping[Any, str]:
    """Each cell as the order spells it: 2.0 is 2, LOW is low, and NA among numbers is missing."""
    find = Finder(order)
    missing = MISSING_SPELLINGS if all(map(looks_like_number, order)) else ()
    cells = column.dropna().unique().tolist()
    return {cell: find(spelled(cell)) for cell in cells if cell not in missing}
