"""From the user's frame or array to a :class:`Table`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.columns import (
    binary_columns,
    is_identifier,
    learn_column,
    read_cell,
    read_column,
)
from clearwood.data.conventions import Conventions
from clearwood.data.float32 import as_decimals, with_twins_read
from clearwood.data.frames import as_input
from clearwood.data.free_text.finding import is_free_text
from clearwood.data.inputs import Input
from clearwood.data.limits import MOST_COLUMNS, MOST_LEVELS, MOST_ROWS, check_limit
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.data.table import UNLABELLED, Table
from clearwood.data.target import learn_classes, read_classes
from clearwood.data.text.checks import check_kind, check_spellings, unseen_levels_text
from clearwood.data.weights import checked_weights, read_weights
from clearwood.errors import ClearwoodError, counted, listing, suggestion, warn
from clearwood.parallel import side_by_side

if TYPE_CHECKING:
    from clearwood.data.messages import Messages

_FEW_ROWS, _BLOCK = 20, 2**15  # rows
_SCALARS = np.floating, np.int64, np.bool_

Observer = Callable[[Column, Any, list[Level]], None]  # a column, its cells, and its unseen levels


def encode(
    data: Any,
    labels: Any,
    weights: Any = None,
    *,
    categorical: Iterable[str | int] | None = None,
    ordinal: Mapping[Any, Sequence[Any]] | None = None,
    text: Iterable[str | int] | None = None,
    weight_kind: Any = "auto",
    check_text: bool = True,
) -> Table:
    """A table to learn from. Ids and a copy of the target are left out, with a warning.

    ``text`` names the columns of free text. If it is None, they are found.
    """
    data, given_names = as_input(data)
    rows, width = data.shape
    _check_shape(rows, width)
    schema, codes = learn_classes(labels, rows)
    usable = codes != UNLABELLED
    if weights is not None and not (usable := usable & (checked_weights(weights, rows) > 0)).any():
        raise ClearwoodError("Every row with a label has weight zero. Give some a positive weight.")
    names = given_names or tuple(f"x{position}" for position in range(width))
    nominal, orders = declarations(names, categorical, ordinal)
    schema = replace(schema, named=given_names is not None)
    free = _text_positions(names, text, nominal | orders.keys())
    texts: dict[str, Messages] = {}

    def finished(schema: Schema, values: Floats) -> Table:
        values = as_decimals(values)
        schema = Conventions.of(data).applied_to(schema, values)
        schema = _with_contents(schema, values, None if usable.all() else np.flatnonzero(usable))
        table = read_weights(weights, weight_kind, Table(schema, values, codes, texts=texts))
        name = getattr(weights, "name", None)
        named = name if isinstance(name, str) and name else None
        return replace(table, schema=replace(schema, weight_kind=table.weight_kind, weight=named))

    if isinstance(data, np.ndarray) and not (nominal or orders or free):
        schema = replace(schema, columns=tuple(Column(name, Kind.NUMERIC) for name in names))
        return finished(schema, _matrix(data))

    values, is_empty = np.empty((rows, width), order="F"), np.zeros(width, bool)
    messages: dict[int, Messages] = {}
    given = _series(data)

    def learned(at: int, *, only_one_left: bool = False) -> Column | str:
        """Fill a column of the values, or say why it is left out."""
        name, series, undeclared = names[at], given[at], at not in nominal and at not in orders
        may_be_text = text is None and undeclared and name != schema.target
        if at in free or (may_be_text and is_free_text(name, series)):
            messages[at] = _messages(series)
            values[:, at] = messages[at].values
            return Column(name, Kind.TEXT)
        column, encoded = learn_column(name, series, nominal=at in nominal, order=orders.get(at))
        if name == schema.target and not only_one_left and same_groups(encoded, codes):
            warn(f"Left out the column {name!r}, which is the target itself. Drop it from X.")
            return "target"
        if check_text and undeclared:
            check_kind(column)
        if undeclared and not only_one_left and is_identifier(column, encoded):
            return "id"
        remedy = "Leave it out, or merge its rare levels."
        check_limit(len(column.levels), MOST_LEVELS, f"Column {name!r}", "levels", remedy)
        if check_text and undeclared:
            check_spellings(name, column.levels, "levels")
        values[:, at], is_empty[at] = encoded, np.isnan(encoded[0]) and np.isnan(encoded).all()
        return column

    found = side_by_side(learned, range(width - 1), rows)
    found.append(learned(width - 1, only_one_left=all(isinstance(each, str) for each in found)))
    columns = {at: each for at, each in enumerate(found) if isinstance(each, Column)}
    left_out = tuple((at, name) for at, name in enumerate(names) if at not in columns)
    texts |= {names[at]: messages[at] for at in sorted(messages)}
    if ids := [name for at, name in left_out if found[at] == "id"]:
        warn(
            f"Left out {listing(ids)}: nearly every row has a value of "
            "its own, like an id. To keep such a column, declare it categorical."
        )
    empty = tuple(compress(names, is_empty))
    schema = replace(
        schema, columns=tuple(columns.values()), left_out=left_out, empty_columns=empty
    )
    return finished(schema, _closed_up(values, list(columns)))


def _closed_up(values: Floats, kept: list[int]) -> Floats:
    """Those columns alone, in place. None has to move for an id that comes first."""
    for place, at in enumerate(kept, kept[0]):
        if place != at:
            values[:, place] = values[:, at]
    return values[:, kept[0] : kept[0] + len(kept)]


def _messages(cells: Any) -> "Messages":
    from clearwood.data.messages import Messages  # which other tables should not wait for

    return Messages.of(cells)


def _with_contents(schema: Schema, values: Floats, rows: Array | None) -> Schema:
    """With the columns marked that are binary in these rows, and those that lack no value."""

    def all_finite(start: int) -> Array:
        finite = np.isfinite(values[start : start + _BLOCK])
        # All at once is far quicker than by column, and usually enough.
        return np.ones(values.shape[1], bool) if finite.all() else np.asarray(finite.all(axis=0))

    by_block = side_by_side(all_finite, range(0, len(values), _BLOCK), len(values))
    complete = np.asarray(np.all(by_block, axis=0))
    for index in np.flatnonzero(~complete).tolist():
        if np.isinf(values[:, index]).any():
            _finite(schema, values)
        complete[index] = rows is not None and not np.isnan(values[:, index][rows]).any()
    columns = list(schema.columns)
    for index in binary_columns(schema, values, rows):
        columns[index] = replace(columns[index], binary=True)
    names = tuple(compress(schema.names, complete))
    return replace(schema, columns=tuple(columns), complete_columns=names)


def _without_missing_codes(schema: Schema, values: Floats) -> Floats:
    """In place: with such codes, the values are always a copy."""
    if not (schema.missing_spellings or schema.missing_by_column):
        return values
    coded = [each for each in schema.inputs if each.missing_numbers and not each.column.has_levels]
    values = with_twins_read(values, {each.index: each.aliases for each in coded})
    for each in coded:
        values[np.isin(values[:, each.index], each.missing_numbers), each.index] = np.nan
    return values


def encode_for(
    schema: Schema,
    data: Any,
    labels: Any = None,
    *,
    user: str = "the model",
    unused: Collection[str] = (),
    observe: Observer | None = None,
    every_level: bool | Collection[str] = False,
) -> Table:
    """A table to predict, read by a model's schema: by name where both have names.

    A column that is ``unused`` counts as missing if it cannot be read. It may also be absent if it
    was empty in training or is free text; any other absence suggests the wrong table.
    ``observe`` hears of each column that is converted; without it, unseen levels get a warning.
    With ``every_level``, the table's schema also lists the nominal levels that the model's lacks,
    for every column or for those named.
    """
    data, names = as_input(data)
    whole, schema = schema, schema.as_given()
    if names is None and isinstance(data, pd.DataFrame):
        numbered = tuple(map(str, data.columns))  # 0, 1, 2 are names if the model has such names
        names = numbered if set(schema.names) <= set(numbered) else None
    positions = _positions(schema, names, data.shape[1], user, unused)
    codes = None if labels is None else read_classes(schema, labels, len(data))
    plain = all(each.kind is Kind.NUMERIC and not each.duration for each in schema.columns)
    has_missing_codes = schema.missing_spellings or schema.missing_by_column
    if isinstance(data, np.ndarray) and plain and not (schema.left_out or has_missing_codes):
        return Table(schema, _finite(schema, _matrix(data)), codes)

    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, copy=False)
    # Taking a column out of a frame costs more than reading a few cells in Python.
    few = _cells(frame) if len(frame) <= _FEW_ROWS else None
    at_once = plain and not few and positions == list(range(frame.shape[1])) and _is_numeric(frame)
    if at_once:
        values = frame.to_numpy(np.float64, copy=True)
    else:
        values = np.empty((len(frame), len(positions)), order="F")
    series = None if few or at_once else _series(frame)
    columns, texts = list(schema.columns), {}
    unread = () if at_once else zip(schema.columns, positions, strict=True)
    for index, (column, position) in enumerate(unread):
        has_no_levels = column.kind is Kind.NOMINAL and not column.levels
        lists_all = every_level if isinstance(every_level, bool) else column.name in every_level
        if column.kind is Kind.TEXT:
            cells = [None] * len(frame) if position is None else frame.iloc[:, position]
            texts[column.name] = _messages(cells)
            values[:, index] = texts[column.name].values
        elif position is None or (has_no_levels and not lists_all):
            values[:, index] = np.nan
        elif few and None not in (read := [read_cell(column, cell) for cell in few[position]]):
            values[:, index] = read
        else:
            given = series[position] if series else frame.iloc[:, position]
            reading = schema.inputs[index]
            # With no levels on record, none can be called new.
            hears = (lambda *_: None) if has_no_levels else observe
            values[:, index], unlisted = _read(reading, given, column.name in unused, hears)
            if lists_all and unlisted and column.kind is Kind.NOMINAL:
                columns[index] = replace(
                    column, levels=(*column.levels, *unlisted), has_other=False
                )
                values[:, index] = read_column(columns[index], given, reading.missing_words)[0]
    values = _without_missing_codes(schema, values)
    if every_level and tuple(columns) != schema.columns:
        schema = replace(schema, columns=tuple(columns))
    if unused and (infinite := np.isinf(values)).any():
        values[infinite & np.isin(schema.names, list(unused))] = np.nan
    table = Table(schema, _finite(schema, values), codes, texts=texts)
    if derived := whole.columns[whole.given :]:
        return table.under(schema.with_derived(derived) if every_level else whole)
    return table


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes)


def _cells(frame: pd.DataFrame) -> list[list[Any]]:
    """By column, as Python's own values."""
    # A lone row is quicker to take whole, unless that would turn its integers into floats.
    if len(frame) == 1 and (row := frame.iloc[0]).dtype == object:
        return [[cell.item() if isinstance(cell, _SCALARS) else cell] for cell in row.tolist()]
    return list(frame.to_numpy(object).T.tolist())


def _read(
    reading: Input, series: Any, is_unused: bool, observe: Observer | None
) -> tuple[Floats | float, list[Level]]:
    column = reading.column
    try:
        values, unseen = read_column(column, series, reading.missing_words)
    except ClearwoodError:
        if is_unused:
            return np.nan, []
        raise
    if observe:
        observe(column, series, unseen)
    elif unseen:
        warn(" ".join(unseen_levels_text(column, unseen)))
    return values, unseen


def same_groups(values: Floats, codes: Ints) -> bool:
    """Whether a column is the labels, however either is spelled."""
    known = codes != UNLABELLED
    return np.array_equal(pd.factorize(values[known])[0], pd.factorize(codes[known])[0])


def _series(data: Any) -> list[Any]:
    return [series for _, series in pd.DataFrame(data, copy=False).items()]


def _matrix(array: Any) -> Floats:
    """No copy of a float64 array that is contiguous in either order."""
    return np.asarray(array, np.float64, order="F" if array.flags.f_contiguous else "C")


def _finite(schema: Schema, values: Floats) -> Floats:
    if np.isinf(values).any():
        row, index = np.argwhere(np.isinf(values))[0]
        raise ClearwoodError(
            f"Column {schema.names[index]!r} holds an infinity ({values[row, index]}) in row "
            f"{row + 1:,}. Replace it with a number, or leave the cell empty."
        )
    return values


def _check_shape(rows: int, width: int) -> None:
    if not rows:
        raise ClearwoodError("The table has no rows. Give it some to learn from.")
    if not width:  # the second sentence is the one that scikit-learn's protocol expects
        raise ClearwoodError(
            "The table has no columns to learn from. "
            f"Found 0 feature(s) (shape=({rows}, 0)) while a minimum of 1 is required."
        )
    check_limit(rows, MOST_ROWS, "The table", "rows", "Sample it, or fit on a cluster.")
    check_limit(width, MOST_COLUMNS, "The table", "columns", "Choose the useful ones first.")


def _position(names: tuple[str, ...], key: Any, setting: str) -> int:
    if str(key) in names:
        return names.index(str(key))
    if isinstance(key, Integral) and 0 <= int(key) < len(names):
        return int(key)
    raise ClearwoodError(
        f"{setting} names {key!r}, which is not a column. {suggestion(key, names)}"
    )


def positions_named(names: tuple[str, ...], given: Any, setting: str) -> set[int]:
    """The columns that a setting gives by name, by position or as a mask."""
    keys = [] if given is None else np.atleast_1d(np.array(given, object)).tolist()
    if len(keys) == len(names) and all(isinstance(key, bool | np.bool_) for key in keys):
        keys = [name for name, chosen in zip(names, keys, strict=True) if chosen]
    return {_position(names, key, setting) for key in keys}


def _text_positions(names: tuple[str, ...], text: Any, declared: set[int]) -> set[int]:
    free = positions_named(names, text, "text_features")
    if both := [names[at] for at in sorted(free & declared)]:
        raise ClearwoodError(
            f"{listing(both)} cannot be free text and also categorical or ordinal. Choose one."
        )
    return free


def declarations(
    names: tuple[str, ...], categorical: Any, ordinal: Any
) -> tuple[set[int], dict[int, Sequence[Any]]]:
    """The positions declared nominal, and the orders of those declared ordinal."""
    ordinal = {} if ordinal is None else ordinal
    if not isinstance(ordinal, Mapping) or any(np.ndim(order) != 1 for order in ordinal.values()):
        raise ClearwoodError("ordinal_features must look like {'size': ['small', 'large']}.")
    return (
        positions_named(names, categorical, "categorical_features"),
        {_position(names, key, "ordinal_features"): list(order) for key, order in ordinal.items()},
    )


def _positions(
    schema: Schema, names: tuple[str, ...] | None, width: int, user: str, unused: Collection[str]
) -> list[int | None]:
    if names is None or not schema.named:
        if width != len(schema.input_names):  # worded as scikit-learn's protocol expects
            raise ClearwoodError(
                f"X has {width} features, but {user} is expecting {len(schema.input_names)} "
                "features as input. Give the columns that it was fitted on."
            )
        if names and set(names) == set(map(str, range(width))):  # pandas' numbers, reordered
            names = tuple(f"x{name}" for name in names)
        if names is None or set(names) != set(schema.input_names):
            names = schema.input_names
    found = {name: position for position, name in enumerate(names)}
    optional = {name for name in (*schema.empty_columns, *schema.text_columns) if name in unused}
    if absent := [name for name in schema.names if name not in found and name not in optional]:
        others = [name for name in names if name not in schema.positions]
        hint = f" The table has {listing(others)} instead." if others else ""
        raise ClearwoodError(
            f"The table lacks {counted(len(absent), 'column')} that the model needs: "
            f"{listing(absent)}.{hint} Add or rename the column; it may be empty where the values "
            "are unknown."
        )
    return [found.get(name) for name in schema.names]
