"""Dates as people write them. pandas parses; this settles which field is the day."""

import re
import warnings
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clearwood.arrays import Array, Floats
from clearwood.errors import ClearwoodError, option

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
_ZONE = r"Z|UTC|GMT|[+-]\d\d(?::?\d\d)?"
_TIME = rf"(?:(?:[T:]|,? +)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AP]M|{_ZONE})?))?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}", re.I)
# The look-ahead keeps out version numbers such as 1.2.10.
_YEAR_LAST = re.compile(
    rf"(?!(?:\d\.\d+|\d+\.\d)\.\d\d$)(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{{4}}|\d\d){_TIME}", re.I
)
_WORDED = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[-/ ]?{_MONTH}|{_MONTH}[- ]{_DAY}(?!\d)),?[-/ ]?"
    rf"(?P<year>\d{{4}}|\d\d){_TIME}|{_MONTH}[- ]\d{{4}}",
    re.I,
)
_DATE_LIKE = re.compile(
    rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|(?:{_DAY}[-/ ]?)?{_MONTH}[-/ ]?\d{{2,4}})(?:[ T:].*)?"
    r"|(?:19|20)\d\d[-/](?:0\d|1[012])|(?:0?\d|1[012])[-/](?:19|20)\d\d",
    re.I,
)
_CLOCK = re.compile(
    r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?(?:([AP])\.?M\.?)?", re.I
)
_FAR_YEAR = re.compile(r"(?<!\d)(?:0\d|1[0-6]|2[2-9]|[3-9]\d)\d\d")


def clock_seconds(cell: str) -> float:
    """The seconds since midnight of a time such as 9:05 or 2:30 PM; NaN for anything else."""
    if not (match := _CLOCK.fullmatch(cell)):
        return np.nan
    hour = int(match[1])
    if match[4]:
        hour = hour % 12 + 12 * (match[4] in "Pp") if hour <= 12 else hour
    return hour * 3600 + int(match[2]) * 60 + float(match[3] or 0)


def looks_like_clock_time(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell))


def as_clock_times(seconds: Floats) -> Array:
    """Seconds since midnight as Python's times, with None where missing."""
    codes, distinct = pd.factorize(seconds)
    times = [(datetime.min + timedelta(seconds=each)).time() for each in distinct]
    return np.asarray(np.array([*times, None], object)[codes])


def elapsed(cells: Iterable[str]) -> Array:
    """Durations such as 26:30:00, and times of day as the time since midnight; else NaT."""
    spelled = [
        # A bare number would be taken for nanoseconds.
        f"{seconds:f}s" if not np.isnan(seconds := clock_seconds(cell)) else cell * (":" in cell)
        for cell in cells
    ]
    return np.asarray(pd.to_timedelta(spelled, errors="coerce").to_numpy())


def looks_like_date(cell: str) -> bool:
    return any(shape.fullmatch(cell) for shape in (_YEAR_FIRST, _YEAR_LAST, _WORDED))


def resembles_date(cell: str) -> bool:
    """Perhaps a date, but one that takes a format to read: Mar-24, 2024-03, 1.3.24."""
    return bool(_DATE_LIKE.fullmatch(cell))


def order_in_format(date_format: str, cell: str) -> str | None:
    """The order that a format sets for the cells that have its separator."""
    if date_format[2:3] != cell.lstrip("0123456789")[0]:
        return None
    return {"%d": DAY_FIRST, "%m": MONTH_FIRST}.get(date_format[:2])


def evident_orders(cells: Iterable[str]) -> dict[str, str]:
    """Each order of day and month that some cell cannot be read without, with such a cell."""
    orders: dict[str, str] = {}
    for match in filter(None, map(_YEAR_LAST.fullmatch, cells)):
        first, second = int(match[1]), int(match[2])
        if min(first, second) <= 12 < max(first, second) <= 31:
            orders.setdefault(DAY_FIRST if first > 12 else MONTH_FIRST, match[0])
    return orders


def needing_order(cells: Iterable[str]) -> str | None:
    """A cell whose meaning depends on the order of day and month."""
    matches = filter(None, map(_YEAR_LAST.fullmatch, cells))
    return next((match[0] for match in matches if int(match[1]) != int(match[2])), None)


def is_short(cell: str) -> bool:
    """Whether the year has only two digits."""
    return not re.search(r"\d{4}", cell)


def year_first_format(cells: list[str]) -> str | None:
    """The format, if cells like 24/03/01 may well start with the year.

    With hyphens that is common. With other marks, the first field must vary less than the last.
    """
    shape = re.compile(r"(\d\d)([-/.])(?:0\d|1[012])\2([012]\d|3[01])")
    fields = [match.groups() for match in map(shape.match, cells) if match]
    if len(fields) < len(cells):
        return None
    firsts, marks, lasts = zip(*fields, strict=True)
    likely = marks[0] == "-" or len(set(firsts)) < len(set(lasts))
    return marks[0].join(["%y", "%m", "%d"]) if likely else None


def parse_dates(cells: Array, order: str) -> NDArray[np.datetime64]:
    """The cells as times, in UTC where they have a zone; NaT where a cell is not a date."""
    spelled = np.array([_unambiguous(cell, order) for cell in cells], object)
    times = parse_format(spelled, "ISO8601")
    if (rest := np.isnat(times) & (spelled != "")).any():  # month names, AM and PM
        times[rest] = parse_format(spelled[rest], "mixed")
    return times


def missing_dates(spellings: Iterable[str], how: str | None) -> NDArray[np.datetime64]:
    """The dates among spellings of a missing value. ``how`` is the file's order or format."""
    cells = np.array(sorted(spellings), object)
    times = parse_format(cells, how) if how and "%" in how else parse_dates(cells, how or DAY_FIRST)
    for order in DAY_FIRST, MONTH_FIRST:  # one of which may be all that fits: 12/31/9999
        times = np.where(np.isnat(times), parse_dates(cells, order), times)
    return times[~np.isnat(times)]


def parse_format(cells: Any, date_format: str) -> NDArray[np.datetime64]:
    try:
        # Python's filters are of all threads. They stay as they are for the form that never warns.
        with (
            nullcontext() if date_format == "ISO8601" else warnings.catch_warnings(action="ignore")
        ):
            times = pd.to_datetime(pd.Index(cells), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ClearwoodError(
            f"{date_format!r} is not a date format ({error}). "
            f"Give {option('dates')} one like %d.%m.%Y."
        ) from None
    parsed = np.array(times.tz_localize(None), "datetime64[us]")
    # pandas 2 reads a column in nanoseconds, which reach only from 1677 to 2262.
    for row in np.flatnonzero(np.isnat(parsed)):
        if isinstance(cell := cells[row], str) and _FAR_YEAR.search(cell):
            with suppress(ValueError, OverflowError):
                parsed[row] = _far_date(cell, date_format)
    return parsed


def _far_date(cell: str, date_format: str) -> Any:
    if date_format == "mixed":
        moment = pd.Timestamp(cell)
    elif date_format == "ISO8601":
        moment = datetime.fromisoformat(cell)
    else:
        moment = datetime.strptime(cell, date_format)
    offset = np.timedelta64(moment.utcoffset() or timedelta())
    return np.datetime64(moment.replace(tzinfo=None).isoformat(), "us") - offset


def _unambiguous(cell: str, order: str) -> str:
    if match := _YEAR_FIRST.fullmatch(cell):
        year, month, day, time = match.groups()
    elif match := _YEAR_LAST.fullmatch(cell):
        day, month, year, time = match.groups()
        if order == MONTH_FIRST:
            day, month = month, day
    elif (match := _WORDED.fullmatch(cell)) and match["year"]:
        start, end = match.span("year")
        # SAS puts a colon before the time: 03APR1955:10:00:00.
        return cell[:start] + _in_full(match["year"]) + re.sub("^:", " ", cell[end:])
    else:
        return cell if match else ""
    return f"{_in_full(year)}-{month:0>2}-{day:0>2} {time or '00:00'}" if int(month) <= 12 else ""


def _in_full(year: str) -> str:
    """As strptime has it. Left to pandas, the century would depend on today's date."""
    return year if len(year) == 4 else ("19" if year >= "69" else "20") + year
