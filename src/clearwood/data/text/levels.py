"""Text as levels: which spellings are the same level."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clearwood.arrays import Array
from clearwood.data.float32 import shortened
from clearwood.data.text.cells import Cells
from clearwood.errors import counted, listing, option

_PERSONAL_NAME = re.compile(
    r"(?i)name|mail|phone|mobile|address|street|birth|passport|account|iban"
    r"|(^|[\W_])(id|ssn|dob|tel|user|customer|client|patient)($|[\W_])"
)
_MOST_IMPERSONAL = 50  # spellings; a column with more may name people


def may_be_personal(name: str, spellings: Collection[Any] = ()) -> bool:
    """Whether a warning must not quote this column's values. Warnings are kept in reports."""
    many = len(spellings) > _MOST_IMPERSONAL
    return bool(many or _PERSONAL_NAME.search(name) or any("@" in str(s) for s in spellings))


def quoted(name: str, cell: str) -> str:
    """A cell of this column, for a warning."""
    return "a value" if may_be_personal(name, [cell]) else repr(cell)


def tidy(text: str) -> str:
    """Without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text.strip("\0\ufeff\u200b").strip())


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def spelled(value: object) -> str:
    """A typed value as it would stand in a CSV file."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else str(value)
    return str(value)


class Finder:
    """Finds one of the known levels or names from a spelling of it."""

    def __init__(self, known: Iterable[Any], aliases: Iterable[tuple[Any, Any]] = ()) -> None:
        """``aliases`` are other spellings or codes, each with its level. The levels come first."""
        self._exact: dict[str, Any] = {}
        self._near: dict[str, set[Any]] = {}
        for pairs in aliases, ((level, level) for level in known):
            near: dict[str, set[Any]] = {}
            for spelling, level in pairs:
                self._exact[spelled(spelling)] = level
                near.setdefault(self._key(spelled(spelling)), set()).add(level)
            self._near |= near

    def __call__(self, spelling: str) -> Any:
        """The known value, or the spelling itself if none or several are like it."""
        if spelling in self._exact:
            return self._exact[spelling]
        near = self._near.get(self._key(spelling), ()) if self._near else ()
        return next(iter(near)) if len(near) == 1 else spelling

    @staticmethod
    def _key(spelling: str) -> str:
        # A column of whole numbers gains ".0" in many tools once a value is missing, and a
        # spreadsheet strips a code's leading zeros. Single quotes may have been read as text.
        return re.sub(r"^(-?)0*(\d+)(?:\.0+)?$", r"\1\2", folded(spelling).strip("'"))


def tidied(cells: Cells) -> Cells:
    if (letters := cells.each_once.joined).isascii() and b"\0" not in letters:
        return cells
    return cells.respelled(map(tidy, cells.spellings))


def changes(written: Cells, read: Cells) -> dict[str, str]:
    """Each spelling in the file that was read as another, with that other."""
    if read is written:
        return {}
    rows = np.empty(written.spelling_count + 1, np.intp)
    rows[written.codes] = np.arange(len(written))  # any one row of each
    pairs = zip(written.spellings, read.array.take(rows[:-1]).to_pylist(), strict=True)
    return {text: level for text, level in pairs if level is not None and level != text}


def as_numbers(known: Array) -> dict[str, str]:
    """Levels such as 007 and 2.50, by their spelling in a program that took them for numbers."""
    numbers = Cells(known).plain_numbers
    if numbers is None or len(np.unique(numbers)) < len(known) or (abs(numbers) >= 2**53).any():
        return {}
    pairs = zip(map(spelled, numbers.tolist()), known, strict=True)
    return {text: level for text, level in pairs if text != level}


def merges(counts: Any, spellings: Any) -> dict[str, str]:
    """Spellings that differ from a commoner one only in form, each with that commoner one."""
    commonest: dict[str, str] = {}
    found = {}
    for spelling in spellings[np.argsort(-counts, kind="stable")]:
        if (kept := commonest.setdefault(folded(spelling), spelling)) != spelling:
            found[spelling] = kept
    return found


def merges_in(cells: Cells) -> dict[str, str]:
    spellings = cells.spellings
    if len(set(map(folded, spellings))) == len(spellings):  # which saves counting the rows
        return {}
    return merges(np.bincount(cells.codes)[: len(spellings)], spellings)


def merges_text(name: str, merged: dict[str, str], spellings: Collection[str]) -> str:
    which = f"{listing(merged, 3)} into {listing(dict.fromkeys(merged.values()), 3)}"
    if may_be_personal(name, spellings):
        which = f"{counted(len(merged), 'spelling')} in all"
    return (
        f"In {name!r}, merged spellings that differ only by case, spaces or a dot: {which}. "
        f"To keep them apart, pass {option('categorical', name)}."
    )


def spelled_cells(column: pd.Series) -> Cells:
    """A typed column as it would stand in a CSV file."""
    if isinstance(column.dtype, pd.StringDtype):
        return Cells(pa.array(column))
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # Parquet's lists and structs cannot be hashed
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    if column.dtype == np.float32:  # by its shortest digits, or 27.7 would be 27.700000762939453
        values = pd.Index(shortened(values.to_numpy(np.float64)))
    return Cells.coded(codes, map(spelled, values.tolist()))
