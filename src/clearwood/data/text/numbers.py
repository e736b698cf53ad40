"""Numbers as people write them: either decimal mark, grouped thousands, currency and percent."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from clearwood.data.text.cells import Cells

# Missing values among numbers and dates. Among words they are words: NA is also North America.
_NULL_WORDS = "NA N/A N.A. NaN NaT Null None Nil Missing #N/A <NA> \\N ? . - -- \u2013 \u2014"
_SHEET_ERRORS = "#DIV/0! #VALUE! #REF! #NUM! #NAME? #NULL!"
MISSING_SPELLINGS = frozenset(
    spelling
    for word in ["", *_NULL_WORDS.split(), *_SHEET_ERRORS.split()]
    for spelling in (word, word.lower(), word.upper())
)

UNIT = re.compile(r"[A-Z]{0,2}\$|[%€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|zł|Kč|kr")
_SPACES = " \xa0\u202f\u2009'\u2019"
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_MINUS = "\u2212\u2013-"


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    grouped = f"{thousands}|{lakhs}" if mark == "." else thousands
    # In 3500,- the dash stands for no cents, and is no minus.
    digits = rf"(?:\d+|{grouped})(?:[{mark}](?:[{_MINUS}]{{1,2}}|\d*))?|[{mark}]\d+"
    unit = rf"(?:\s?(?:{UNIT.pattern})\s*)?"
    return re.compile(
        rf"(?P<before>[+({_MINUS}]?{unit}[({_MINUS}]?)"
        rf"(?P<digits>(?:{digits})(?:[eE][+-]?\d+)?|(?i:inf|infinity))"
        rf"(?P<after>{unit}[)-]?{unit})"
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = {
    ".": str.maketrans("", "", "," + _SPACES),
    ",": str.maketrans(",", ".", "." + _SPACES),
}


def _number(cell: str, mark: str) -> float:
    match = _GRAMMARS[mark].fullmatch(cell if cell.isascii() else cell.translate(_HALF_WIDTH))
    if not match:
        return np.nan
    before, digits, after = match.groups()
    value = float(digits.rstrip(_MINUS).translate(_PLAIN[mark]))
    if not before and not after:
        return value
    if ("(" in before) != (")" in after):
        return np.nan
    if "%" in before + after:  # as a workbook holds it, so that its CSV export reads the same
        value = float(f"{value / 100:.15g}")
    # Accountants put a negative amount in brackets, or its sign last.
    return -value if any(sign in before + after for sign in "(" + _MINUS) else value


def looks_like_number(cell: str) -> bool:
    return bool(_GRAMMARS["."].fullmatch(cell) or _GRAMMARS[","].fullmatch(cell))


def parse_numbers(cells: Cells, mark: str) -> NDArray[np.float64]:
    """The cells as numbers with this decimal mark; NaN where a cell is not one."""
    group = "," if mark == "." else "."
    plain = cells
    if cells.hold(group + "$€£"):
        # Grouped thousands and a currency sign are common enough to be left to Arrow too.
        digits = rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d+)?"
        if cells.matching(rf"^-?([$€£]?{digits}|{digits} ?€)$")[cells.present].all():
            for sign in filter(cells.hold, group + "$€£ "):
                plain = Cells(pc.replace_substring(plain.array, sign, ""))
    if not plain.hold(group) and (values := plain.with_commas()) is not None:
        return values
    return cells.by_row(np.array([_number(cell, mark) for cell in cells.spellings], np.float64))


def column_marks(cells: Cells) -> set[str]:
    """As `evident_marks`. Most columns show theirs at once; in others, all cells are looked at."""
    is_uniform = not len(cells.unusual) and not (cells.hold(".") and cells.hold(","))
    return evident_marks(cells.sample[: None if is_uniform else 3]) or evident_marks(
        cells.where(~cells.matching(r"^-?(\d+|[1-9]\d{0,2}[.,]\d{3})$")).sample
    )


def evident_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    marks: set[str] = set()
    for cell in cells:
        if "," in cell or "." in cell:
            fitting = [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(cell)]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks


def shared_unit(spellings: Sequence[str]) -> str | None:
    """The word beside every one of many numbers, as in 12 kg or Rs. 12."""
    shape = re.compile(r"-?[\d.,]+ ?([^\d.,]{1,12}\.?)|([A-Z][A-Za-z]{0,2}\.?) -?[\d.,]+")
    units = {match and (match[1] or match[2]) for match in map(shape.fullmatch, spellings)}
    return units.pop() if len(units) == 1 and len(spellings) >= 10 else None


def may_group_thousands(cells: Cells) -> bool:
    """For cells like 3.500: money has no third decimal, and 500 beside it would be 500.000."""
    has_currency = UNIT.search(cells.joined.decode().replace("%", ""))
    return bool(has_currency or cells.matching(r"^\d\d+$").any())


def zero_padded(cells: Iterable[str]) -> str | None:
    """The first cell like 007 or 038.9."""
    match = re.search(r"\n(0\d.*)", "\n" + "\n".join(cells))
    return match[1] if match else None


def has_fractions(values: NDArray[np.float64]) -> bool:
    parts = (values[start : start + 2**14] for start in range(0, len(values), 2**14))
    return any((part > np.floor(part)).any() for part in parts)


def are_codes(cells: Cells, values: NDArray[np.float64]) -> bool:
    """Whether reading these whole numbers would lose something: 00123, or a 20-digit account."""
    if has_fractions(values):
        return False
    long = cells.where(large).spellings if (large := values >= 2**53).any() else ()
    return bool(zero_padded(cells.unusual.starting_with("0").spellings)) or any(
        cell.isdecimal() and f"{float(cell):.0f}" != cell for cell in long
    )


def are_amounts(values: NDArray[np.float64]) -> bool:
    """Fixed-width exports pad amounts too. Unlike codes, they vary widely and are most often 0."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return bool(len(distinct) > 20 and distinct[0] == 0 and counts[0] > 2 * counts[1:].max())


def plain_labels(cells: Cells) -> Any:
    """Labels as numbers, or None if that would change how any of them is spelled."""
    distinct = np.asarray(pd.to_numeric(cells.spellings, errors="coerce"), np.float64)
    if not np.isfinite(distinct).all() or are_codes(Cells(cells.spellings), distinct):
        return None
    return narrowed(cells.by_row(distinct), labels=True)


def narrowed(values: NDArray[np.float64], *, labels: bool) -> Any:
    """Whole numbers as integers. Only labels stay integers beside missing values."""
    if has_fractions(values) or (values > 2**53).any() or (values < -(2**53)).any():
        return values
    if not np.isnan(values).any():
        return values.astype(np.int64)
    return pd.Series(values).astype("Int64") if labels else values
