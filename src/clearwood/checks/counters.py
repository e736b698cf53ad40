"""Columns that only number the rows. In a file sorted by class, one of them tells the class."""

import re

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Kind
from clearwood.data.table import Table

_FEWEST_ROWS = 30
_FIRST_LOOK = 2_000  # rows; most columns are ruled out on these
_EXPECTED_REPEATS = 14  # where chance would give so many, none is a one in a million event
_MOST_RESTARTS = 10  # as when a few numbered files are joined
_KEY_NAME = re.compile(r"(?i)(num|nbr|number|serial|(^|[\W_])(obs|seq|record|ref))\W*$")
_QUANTITY_NAME = re.compile(
    r"^x\d*$|(?i:(^|[\W_])(age|year|month|week|day|hour|minute|second|time|timestamp|date|dose"
    r"|rank|score|amount|income|price|size|value|depth|height|length|width|distance|altitude"
    r"|elevation|temp|temperature|pressure|speed|weight|mass|volume|angle|frequency|wavelength"
    r"|concentration|voltage|duration|tenure|salary|percent)s?($|[\W_]))"
)
_UNIT_NAME = re.compile(
    r"(?i)[\W_](m|[kcmnu]m|ft|mi|[kmu]?g|lbs?|m?l|m?s|secs?|mins?|h|hrs?|yrs?|deg[cf]?|[kmg]?hz"
    r"|[km]?pa|psi|k?w|kwh|mv|db|rpm|ppm|mph|kmh|pct|usd|eur|gbp)[)\]]?$|[%°$€£][CF]?[)\]]?$"
)


def counter_columns(table: Table) -> list[int]:
    if len(table) < _FEWEST_ROWS:
        return []
    first = table.values[:_FEWEST_ROWS]
    plausible = (table.schema.kinds == Kind.NUMERIC.value) & (first == np.floor(first)).all(axis=0)
    plausible &= (np.diff(np.sort(first, axis=0), axis=0) > 0).mean(axis=0) > 0.5
    return [
        index
        for index in np.flatnonzero(plausible).tolist()
        if _counts_rows(table.schema.names[index], table.values[:, index])
    ]


def may_be_measured(name: str, values: Floats) -> bool:
    """One row for each age or depth looks like a counter, unless its name or its steps tell.

    Rows are numbered upward from 0 or more, in steps of 1, 10, 100 and so on.
    """
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    if _QUANTITY_NAME.search(name):
        return True
    if _KEY_NAME.search(name):
        return False
    step = int(np.gcd.reduce(np.diff(values).astype(np.int64)))
    named = _QUANTITY_NAME.search(words) or _UNIT_NAME.search(name)
    return bool(named or values.min() < 0 < values.max() or str(step).rstrip("0") != "1")


def _counts_rows(name: str, values: Floats) -> bool:
    first = values[:_FIRST_LOOK]
    if (np.diff(first) == 1).mean() < 0.5 and (np.diff(np.sort(first)) == 0).any():
        return False
    if (values != np.floor(values)).any() or np.abs(values).max() > 2**53:
        return False
    span, steps = np.ptp(values), np.diff(np.sort(values))
    if not steps.all():
        return _restarts(values)
    # Measurements repeat by chance, as birthdays do. Numbers that were handed out never do.
    repeats = len(values) ** 2 / (2 * span)
    return bool(repeats >= _EXPECTED_REPEATS or np.ptp(steps) == 0 or _KEY_NAME.search(name))


def _restarts(values: Floats) -> bool:
    """Whether it counts up in a few runs. Runs of one length are a cycle, as of shops or days."""
    breaks = np.flatnonzero(np.diff(values) != 1)
    if len(breaks) > min(_MOST_RESTARTS, len(values) / _FEWEST_ROWS):
        return False
    lengths = np.diff(np.r_[-1, breaks, len(values) - 1])
    return bool(np.count_nonzero(lengths == lengths.max()) == 1)
