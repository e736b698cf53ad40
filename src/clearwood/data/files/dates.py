"""Dates as people write them. pandas parses; this settles which field is the day."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clearwood.data.files.options import DAY_FIRST, MONTH_FIRST
from clearwood.data.files.source import Cells
from clearwood.errors import ClearwoodError

_TIME = (
    r"(?:(?:T|,? +)(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AP]M|Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?))?"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}", re.I)
# The look-ahead keeps out version numbers such as 1.2.10.
_YEAR_LAST = re.compile(
    rf"(?!(?:\d\.\d+|\d+\.\d)\.\d\d$)(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{{4}}|\d\d){_TIME}", re.I
)
_WORDED = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{_DAY}[-/ ]?{_MONTH}|{_MONTH}[- ]{_DAY}(?!\d)),?[-/ ]?"
    rf"(?:\d{{4}}|\d\d){_TIME}|{_MONTH}[- ]\d{{4}}",
    re.I,
)


def looks_like_date(cell: str) -> bool:
    return any(shape.fullmatch(cell) for shape in (_YEAR_FIRST, _YEAR_LAST, _WORDED))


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


def may_start_with_year(cell: str) -> bool:
    return bool(re.match(r"\d\d-(0\d|1[012])-([012]\d|3[01])", cell))


def parse_dates(cells: Cells, order: str) -> NDArray[np.datetime64]:
    """The cells as times, in UTC where they have a zone; NaT where a cell is not a date."""
    spelled = np.array([_unambiguous(cell, order) for cell in cells], object)
    times = parse_format(spelled, "ISO8601")
    if (rest := np.isnat(times) & (spelled != "")).any():  # month names, AM and PM
        times[rest] = parse_format(spelled[rest], "mixed")
    return times


def parse_format(cells: Any, date_format: str) -> NDArray[np.datetime64]:
    try:
        with warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(pd.Index(cells), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ClearwoodError(
            f"{date_format!r} is not a date format ({error}). Give --dates one like %d.%m.%Y."
        ) from None
    return np.array(times.tz_localize(None), "datetime64[us]")


def _unambiguous(cell: str, order: str) -> str:
    if match := _YEAR_FIRST.fullmatch(cell):
        year, month, day, time = match.groups()
    elif match := _YEAR_LAST.fullmatch(cell):
        day, month, year, time = match.groups()
        if order == MONTH_FIRST:
            day, month = month, day
        if len(year) == 2:
            year = ("19" if year >= "69" else "20") + year  # as strptime has it
    else:
        return cell if _WORDED.fullmatch(cell) else ""
    return f"{year}-{month:0>2}-{day:0>2} {time or '00:00'}" if int(month) <= 12 else ""
