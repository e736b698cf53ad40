"""One pandas column to floats: finding its kind when fitting, and obeying it when predicting."""

import math
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats
from clearwood.data.float32 import shortened
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.data.text.dates import clock_seconds, parse_format
from clearwood.errors import ClearwoodError, listing

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_DURATIONS = {"timedelta64", "timedelta"}
_DATES = {"datetime64", "datetime", "date"}
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|uuid|index|row|rownames?|nr|no|num|number)\W*$|^id[\W_]|^unnamed)"
    r"|[a-z](Id|ID|Key|No|Number)$|^(?i:\w+(er|nt|ct|se|ow|rd|an)id)$"
)
_FEWEST_ID_ROWS = 20
_ISO_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1)
_NUMERIC = Kind.NUMERIC  # looking it up would take as long as reading a cell


def learn_column(
    name: str, series: Any, *, nominal: bool, order: Sequence[Any] | None
) -> tuple[Column, Floats]:
    """Find a column's kind and levels. ``nominal`` and ``order`` are what the user declared."""
    declared = isinstance(series.dtype, pd.CategoricalDtype)
    if not (declared or nominal or order is not None):
        inferred = pd.api.types.infer_dtype(series, skipna=True)
        if inferred == "complex":
            raise ClearwoodError(f"Complex data not supported: make column {name!r} real.")
        if inferred in _NUMBERS | _DURATIONS:
            return Column(name, Kind.NUMERIC, duration=inferred in _DURATIONS), _numbers(
                name, series
            )
        if inferred in _DATES:
            return Column(name, Kind.DATE), _seconds(name, series)
        if inferred == "time":
            return Column(name, Kind.DATE, clock=True), _clock_seconds(name, series)
    codes, found = _factorize(series)
    if order is not None:
        column = Column(name, Kind.ORDINAL, _distinct([_level(level) for level in order]), True)
        if len(column.levels) < max(len(order), 2):
            raise ClearwoodError(f"The order of {name!r} must list two or more levels, each once.")
    elif declared:
        kind = Kind.ORDINAL if series.dtype.ordered else Kind.NOMINAL
        column = Column(name, kind, _distinct(found), True)
    else:
        levels = sorted(_distinct(found), key=lambda level: (isinstance(level, str), level))
        column = Column(name, Kind.NOMINAL, tuple(levels))
    values, unlisted = _recode(column, codes, found)
    if unlisted:
        raise ClearwoodError(
            f"Column {name!r} holds {listing(unlisted)}, which its order does not list. "
            "List every level, from lowest to highest."
        )
    return column, values


def read_column(
    column: Column, series: Any, missing_words: Collection[str] = ()
) -> tuple[Floats, list[Level]]:
    """A column by a model's schema, and the levels in it that the schema does not list."""
    if column.has_levels:
        codes, found = _factorize(series)
        return _recode(column, codes, _unless_missing(found, missing_words))
    if missing_words and series.dtype.kind == "O":
        series = series.mask(series.astype(str).str.strip().isin(missing_words))
    read = _clock_seconds if column.clock else _seconds if column.kind is Kind.DATE else _numbers
    return read(column.name, series), []


def read_level(
    column: Column, text: str, missing_words: Collection[str]
) -> tuple[Floats, list[Level]]:
    """As `read_column`, for one cell of a column that has levels."""
    return _recode(column, np.zeros(1, np.intp), _unless_missing([_level(text)], missing_words))


def _unless_missing(found: list[Level | None], words: Collection[str]) -> list[Level | None]:
    return [None if str(level).strip() in words else level for level in found] if words else found


def read_cell(column: Column, cell: Any) -> float | None:
    """What `read_column` gives for a cell that needs no conversion or warning; else None."""
    kind = type(cell)
    if cell is None or cell is pd.NaT or cell is pd.NA or (kind is float and cell != cell):
        return math.nan
    if column.levels:
        return column.named_codes.get(cell) if kind in (str, bool, int, float) else None
    if column.duration:
        return cell.total_seconds() if kind is pd.Timedelta else None
    if column.kind is _NUMERIC:
        return float(cell) if kind is float or (kind is int and abs(cell) < 2**63) else None
    return _cell_seconds(cell) if column.kind is Kind.DATE and not column.clock else None


def _cell_seconds(cell: Any) -> float | None:
    if type(cell) is pd.Timestamp:
        return int(cell.asm8.astype("M8[us]").view(np.int64)) / 1e6
    if type(cell) is date or (type(cell) is str and _ISO_DATE.fullmatch(cell)):
        with suppress(ValueError):
            return (datetime.fromisoformat(str(cell)) - _EPOCH).total_seconds()
    if type(cell) is datetime and cell.tzinfo is None:
        return (cell - _EPOCH).total_seconds()
    return None


def only_0_and_1(values: Floats) -> Any:
    """By column: whether every known value is one of those."""
    return ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)


def binary_columns(schema: Schema, values: Floats, rows: Array | None = None) -> list[int]:
    """The numeric columns in which these rows have 0 and 1, and no other number."""

    found = []
    for index in np.flatnonzero(only_0_and_1(values[slice(64) if rows is None else rows[:64]])):
        column = schema.columns[index]
        if column.kind is Kind.NUMERIC and not column.duration:
            own = values[:, index] if rows is None else values[:, index][rows]
            if only_0_and_1(own) and (own == 0).any() and (own == 1).any():
                found.append(int(index))
    return found


def is_identifier(column: Column, values: Floats) -> bool:
    """Text that hardly ever repeats, or whole numbers that never do under a name like an id's."""
    if column.has_levels:
        if column.kind is Kind.ORDINAL or len(column.levels) < 0.9 * _FEWEST_ID_ROWS:
            return False
    elif column.kind is Kind.DATE or not _ID_NAME.search(column.name):
        return False
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_ID_ROWS or 0 < len(column.levels) < 0.9 * len(known):
        return False
    if column.has_levels:
        return len(pd.unique(known)) >= 0.9 * len(known)
    parts = known[: 5 * _FEWEST_ID_ROWS], known  # the first rows settle most columns
    return all(len(pd.unique(part)) == len(part) and not (part % 1).any() for part in parts)


def _level(value: Any) -> Level | None:
    """The plain Python form of a level. Blank text is missing."""
    value = value.item() if isinstance(value, np.bool_ | np.number | np.str_) else value
    if isinstance(value, float):
        return int(value) if value.is_integer() else value if np.isfinite(value) else str(value)
    if isinstance(value, bool | int):
        return value
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return text if text.strip() else None


def _distinct(levels: list[Level | None]) -> tuple[Level, ...]:
    return tuple(level for level in dict.fromkeys(levels) if level is not None)


def _factorize(series: Any) -> tuple[Array, list[Level | None]]:
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes, found = series.array.codes, series.dtype.categories
    else:
        try:
            codes, found = pd.factorize(series)
        except (TypeError, NotImplementedError):  # lists can only be told apart by their text
            codes, found = pd.factorize(series.astype(object).map(str, na_action="ignore"))
    if getattr(found.dtype, "kind", "") == "f":
        found = shortened(np.asarray(found, np.float64))
    return codes, [_level(value) for value in found.tolist()]


def _recode(column: Column, codes: Array, found: list[Level | None]) -> tuple[Floats, list[Level]]:
    known: dict[Any, int] = column.named_codes
    if any(level not in known for level in found if level is not None):
        known = {text: known[level] for text, level in column.spellings} | known
        # The number 1 finds the level "1", and the reverse; True finds "true" or "TRUE" too.
        spellings = {str(level): code for level, code in known.items()}
        if any(isinstance(level, bool) for level in found):
            spellings = {
                text.capitalize(): code
                for text, code in spellings.items()
                if text.lower() in ("true", "false")
            } | spellings
        known = {level: spellings[str(level)] for level in found if str(level) in spellings} | known
        known.pop(None, None)
    unlisted = np.nan if column.other is None else column.other
    lookup = np.array([*(np.nan if x is None else known.get(x, unlisted) for x in found), np.nan])
    values = lookup.take(codes)  # pandas' code for missing, -1, takes the last
    unknown = [at for at, level in enumerate(found) if level is not None and level not in known]
    present = np.intersect1d(unknown, codes).astype(int) if unknown else ()
    return values, list(_distinct([found[at] for at in present]))


def _numbers(name: str, series: Any) -> Floats:
    inferred = pd.api.types.infer_dtype(series, skipna=True) if series.dtype.kind == "O" else None
    if inferred == "time":
        return _clock_seconds(name, series)
    if inferred in _DURATIONS:
        series = pd.to_timedelta(series)
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    elif series.dtype.kind not in "fiub":
        given = series.astype(object)
        series = _checked(name, given, pd.to_numeric(given, errors="coerce"), "a number")
    if isinstance(series.dtype, np.dtype):  # pandas would first search it for missing values
        return np.asarray(series.values, np.float64)
    return np.asarray(series.to_numpy(np.float64, na_value=np.nan))


def _seconds(name: str, series: Any) -> Floats:
    if series.dtype.kind == "M":
        dates = pd.to_datetime(series, utc=True, cache=False)
        stamps = dates.dt.tz_localize(None).to_numpy("M8[us]")
    else:
        given = series.astype("string")
        stamps = parse_format(given.to_numpy(object, na_value=None), "ISO8601")
        _checked(name, given, pd.Series(stamps, given.index), "a date such as 2024-12-31")
    return np.asarray((stamps - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def _clock_seconds(name: str, series: Any) -> Floats:
    if series.dtype.kind == "m":  # as SAS and SPSS times come, where one passes 24 hours
        return _numbers(name, series)
    codes, found = pd.factorize(series)
    texts = [(each.replace(tzinfo=None) if isinstance(each, time) else each) for each in found]
    seconds = np.array([*(clock_seconds(str(text).strip()) for text in texts), np.nan])[codes]
    _checked(name, series, pd.Series(seconds, series.index), "a time of day such as 14:30")
    return np.asarray(seconds)


def _checked(name: str, given: Any, converted: Any, expected: str) -> Any:
    lost = given[converted.isna() & given.notna()]
    if wrong := [value for value in lost.unique() if str(value).strip()]:
        raise ClearwoodError(
            f"Column {name!r} holds {listing(wrong, 3)} where the model expects {expected}. "
            "Correct those cells, or leave them empty."
        )
    return converted
