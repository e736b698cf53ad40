"""Giving each column its name and its type: from its cells, or from the model that will use it."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from clearwood.arrays import Array, Bools
from clearwood.data.float32 import shortened
from clearwood.data.free_text.finding import is_free_text
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.text import dates, levels, numbers
from clearwood.data.text.cells import Cells
from clearwood.errors import ClearwoodError, counted, listing, option
from clearwood.io import checks
from clearwood.io.options import names_meant
from clearwood.io.source import Block, Source
from clearwood.io.values import Notation

_FEWEST_DATES = 6  # fewer spellings may well be meant as levels
MOST_MERGED = 5_000  # beyond this many spellings a column holds names or keys, not levels
_LIKELY_MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan")
_CODE = re.compile(r"[A-Za-z]{1,3}-?\d[\d.]*[A-Za-z]?|\d+[A-Z]\d*")  # V57, E950.1, 12B
_WHOLE = re.compile(r"(-?\d+)(?:\.0)?")
_NUMBER, _DATE, _TIME, _DURATION = "number", "date", "time of day", "duration"


class TypeInference:
    """Turns the blocks of one file into frames."""

    def __init__(self, source: Source, target: str | None, unused: Collection[str] = ()) -> None:
        """``unused`` names the columns of a model in which nothing needs to be readable."""
        self._source, self._unused = source, unused
        self.target = target
        self.typed: frozenset[str] = frozenset()  # inferred, though the model lacks them
        self._schema = schema = source.schema
        self._known = {c.name: c for c in schema.as_given().columns} if schema else {}
        self._finders: dict[str, levels.Finder] = {}
        self._respelled: set[str] = set()  # the columns for which that has been said
        self._positions: dict[str, int] = {}
        self._lines: Sequence[int] | Array = ()

    def frame(self, block: Block) -> pd.DataFrame:
        if not self._positions:
            self._start(block)
        self._lines, source = block.lines, self._source
        read = source.as_cells([block.columns[p] for p in self._positions.values()])
        columns = {name: self._column(name, next(read)) for name in self._positions}
        frame = pd.DataFrame(columns, copy=False)
        for name, known in self._known.items():
            if known.kind is Kind.NUMERIC and name in columns and name not in self._unused:
                checks.check_finite(source, name, columns[name], block.lines)
        if source.is_workbook:
            checks.check_formulas(source, frame, self._known or columns)
        if source.is_workbook or source.separator:
            checks.check_totals(source, frame, block.lines)
        return frame

    def given(self, block: Block) -> pd.DataFrame:
        columns = (block.columns[position] for position in self._positions.values())
        plain = (c if isinstance(c, pd.Series) else _as_written(c) for c in columns)
        return pd.DataFrame(dict(zip(self._given_names, plain, strict=True)), copy=False)

    def keep_as_text(self, names: Sequence[str]) -> None:
        """In the blocks still to come, as if they had been declared categorical."""
        self._categorical.update(names)

    def _start(self, block: Block) -> None:
        source, schema = self._source, self._schema
        self._positions = block.positions(source)
        self._given_names = list(self._positions)
        if schema:
            self._follow(schema)
        for warning in source.missing.settle(self._positions):
            source.warnings.add(warning)
        self._categorical = set(names_meant(source.options.categorical, self._positions))
        self._free_text = set(names_meant(source.options.text, self._positions))
        self._free_text |= {name for name, c in self._known.items() if c.kind is Kind.TEXT}
        self._categorical |= source.nominal
        texts = [c for c in block.columns[:200] if not isinstance(c, pd.Series)]
        sample = {cell.strip() for column in texts for cell in column[:200].to_pylist() if cell}
        self._notation = Notation(source, sample, schema)
        self._notation.marks.update(
            (name, ".") for name, position in self._positions.items() if position in source.pointed
        )

    def _follow(self, schema: Schema) -> None:
        """Find the model's columns in the file."""
        names = list(self._positions)
        if not schema.named and not self._known.keys() <= set(names):
            by_position = dict(zip(schema.input_names, names, strict=False))
            self._known = {by_position[n]: c for n, c in self._known.items() if n in by_position}
            return
        find = levels.Finder(names)
        renames = {
            found: name
            for name in (*self._known, schema.target)
            if (found := find(name)) != name and found not in schema.input_names
        }
        for found in renames:
            self._source.notes.add("Matched {} to the model's spelling of the name.", found)
        self._positions = {renames.get(n, n): p for n, p in self._positions.items()}

    def _column(self, name: str, column: Any) -> Any:
        known = self._known.get(name)
        if isinstance(column, pd.Series):
            if self._is_free_text(name, column):
                return column
            if isinstance(column.dtype, pd.DatetimeTZDtype):  # only the cells as given keep a zone
                column = column.dt.tz_convert(None)
            if (kept := self._as_declared(name, column, known)) is not None:
                return kept
            if column.dtype.kind == "f":
                self._notation.marks[name] = "."
            written = levels.spelled_cells(column)
        elif self._is_free_text(name, written := column):
            # NA or 123 is a message too.
            return written.without(_missing_cells(frozenset(), True)).array.to_pandas()
        cells = written.stripped()
        if known and not known.has_levels:
            return self._known_values(name, cells, known)
        if self._schema and not known and name == self._schema.target:
            known = Column(name, Kind.NOMINAL, self._schema.classes)
        if known:
            return self._known_levels(name, cells, known)
        as_text = (self._schema and name not in self.typed) or name in self._categorical
        typed = as_text or isinstance(column, pd.Series)
        if not typed and (values := self._inferred(name, cells)) is not None:
            if cells.plain_numbers is None:
                self._source.missing.record(name, cells.among(_missing_cells(frozenset(), False)))
            return values
        cells = self._text(name, cells, merge=not as_text)
        if not self._schema and cells.spelling_count <= MOST_MERGED:
            own = self._source.spellings.setdefault(name, {})
            if len(own) <= MOST_MERGED:
                own.update(levels.as_numbers(cells.spellings) | levels.changes(written, cells))
        return cells.array.to_pandas()

    def _is_free_text(self, name: str, cells: Cells | pd.Series) -> bool:
        if name in self._free_text:
            return name not in self._known or self._known[name].kind is Kind.TEXT
        if self._schema or name in self._categorical or name == self.target:
            return False
        if isinstance(cells, pd.Series):
            return is_free_text(name, cells)
        return cells.may_be_phrases and is_free_text(name, cells.as_series())

    def _filled(self, name: str, cells: Cells, *, words: bool) -> Cells:
        """The user's spellings of a missing value always hold; the usual ones not among words."""
        spellings = self._source.missing.of(name)
        if spellings:  # among codes too, 9 finds 9.0
            whole = (match[1] for match in map(_WHOLE.fullmatch, spellings) if match)
            known = self._known[name].codes if name in self._known else {}
            spellings |= {text for n in whole for text in (n, f"{n}.0") if text not in known}
        if not spellings and cells.plain_numbers is not None:
            return cells
        return cells.without(_missing_cells(spellings, words))

    def _as_declared(self, name: str, column: pd.Series, known: Column | None) -> Any:
        """A column whose format gave it a type, or None if it has to be read as text."""
        kind = column.dtype.kind
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        if known:
            fits = kind in {Kind.NUMERIC: "iufbm", Kind.DATE: "M"}.get(known.kind, "")
            fits = kind == "m" if known.clock else fits
        elif self._schema and name == self._schema.target:
            fits = False
        else:
            typed = kind != "O" or pd.api.types.infer_dtype(column) == "time"
            fits = categorical or (typed and name not in self._categorical)
        if not fits:
            return None
        missing = self._source.missing.of(name)
        if categorical:
            return column.cat.remove_categories({"", *missing} & set(column.cat.categories))
        if kind in "iuf" and missing:
            codes = _missing_numbers(missing)
            single = column.dtype == np.float32  # whose 99.9 is not a double's
            column = column.mask(column.isin(codes.astype(np.float32) if single else codes))
        if kind == "O" and missing:  # times of day
            times = dates.as_clock_times(np.array(list(map(dates.clock_seconds, missing))))
            column = column.mask(column.isin(times), None)
        if kind == "M" and missing:
            column = column.mask(self._are_missing_dates(name, column.to_numpy()))
        if column.dtype.kind == "f" and name == self.target:
            return numbers.narrowed(
                shortened(column.to_numpy(np.float64, na_value=np.nan)), labels=True
            )
        return column

    def _inferred(self, name: str, written: Cells) -> Any:
        """The column as numbers, dates or times, or None if it is text."""
        cells = self._filled(name, written, words=False)
        if not (sample := cells.sample):
            blank = not self._filled(name, written, words=True).present.any()
            return np.full(len(cells), np.nan) if blank else None
        if name == self.target:
            return numbers.plain_labels(cells) if _mostly_numbers(sample) else None
        date_format = self._source.options.date_format
        if date_format and np.isnat(dates.parse_format(sample, date_format)).mean() <= 0.1:
            kind = _DATE
        elif _mostly_numbers(sample):
            kind = _NUMBER
        elif _mostly(sample, dates.looks_like_date):
            kind = _DATE
        elif _mostly(sample, dates.looks_like_clock_time):
            kind = _TIME
        else:
            self._explain_text(name, sample)
            return None
        values = self._parsed(name, cells, kind)
        if (stray := np.isnan(values) & cells.present).any():
            # Levels such as 2, 3, 4 and "5 or more" are no mistake, and need no warning.
            strays, count = cells.where(stray), stray.sum()
            few = 5 * strays.spelling_count <= cells.spelling_count - strays.spelling_count
            mixed_marks = any(map(numbers.looks_like_number, strays.sample))
            if count <= 0.1 * cells.count or count == 1 or few or mixed_marks:
                fault, remedy = self._strays(name, cells, stray, kind)
                self._source.warnings.add(f"{fault}, so the column was read as text. {remedy}")
            return None
        if kind == _NUMBER and numbers.are_codes(cells, values):
            if not numbers.are_amounts(values):
                self._source.notes.add("Kept {} as text, so that no digit is lost.", name)
                return None
            self._source.notes.add(
                "Read {} as amounts padded with zeros. "
                f"Name any codes with {option('categorical')}.",
                name,
            )
        elif kind == _NUMBER and (padded := numbers.zero_padded(sample)):
            self._source.warnings.add(
                f"{name!r} was read as numbers, so {levels.quoted(name, padded)} loses its leading "
                f"zero. Name codes with {option('categorical')}, and give dates a format with "
                f"{option('dates')}."
            )
        return self._finished(name, cells, values, kind)

    def _explain_text(self, name: str, sample: list[str]) -> None:
        if len(sample) >= _FEWEST_DATES and all(map(dates.resembles_date, sample)):
            cells = "its cells" if levels.may_be_personal(name) else f"cells such as {sample[0]!r}"
            self._source.warnings.add(
                f"{name!r} was read as text. If {cells} are dates, give {option('dates')} their "
                "format: %b-%y reads Mar-24, and %d.%m.%y reads 1.3.24."
            )
        elif unit := numbers.shared_unit(sample):
            place = "end in" if sample[0].endswith(unit) else "start with"
            self._source.warnings.add(
                f"{name!r} was read as text, because its numbers {place} {unit!r}. "
                "If they are amounts, move the unit to the header."
            )

    def _parsed(self, name: str, cells: Cells, kind: str) -> NDArray[Any]:
        if kind == _TIME:
            return cells.by_row(np.array(list(map(dates.clock_seconds, cells.spellings)), float))
        if kind == _DURATION:
            return cells.by_row(dates.elapsed(cells.spellings))
        read = self._notation.dates if kind == _DATE else self._notation.numbers
        return read(name, cells)

    def _known_values(self, name: str, written: Cells, known: Column) -> Any:
        cells = self._filled(name, written, words=False)
        kind = _NUMBER if known.kind is Kind.NUMERIC else _TIME if known.clock else _DATE
        kind = _DURATION if known.duration and cells.hold(":") else kind
        values = self._parsed(name, cells, kind)
        if kind == _TIME and (np.isnan(values) & cells.present).any():
            kind, values = _DURATION, cells.by_row(dates.elapsed(cells.spellings))
        if (stray := np.isnan(values) & cells.present).any():
            if name in self._unused:
                return self._text(name, written, merge=False).array.to_pandas()
            fault, remedy = self._strays(name, cells, stray, _TIME if known.clock else kind)
            raise ClearwoodError(f"{fault}, as the model needs. {remedy}")
        return self._finished(name, cells, values, kind)

    def _finished(self, name: str, cells: Cells, values: Any, kind: str) -> Any:
        missing = self._source.missing.of(name)
        if kind == _DATE and missing:
            values[self._are_missing_dates(name, values)] = np.datetime64("NaT", "us")
        if kind in (_DATE, _DURATION):
            return values
        if kind == _TIME:
            self._source.notes.add("Read {} as times of day.", name)
            values[np.isin(values, list(map(dates.clock_seconds, missing)))] = np.nan
            return dates.as_clock_times(values)
        self._notation.describe_numbers(name, cells, values)
        if missing:
            values = np.where(np.isin(values, _missing_numbers(missing)), np.nan, values)
        return values if self._schema else numbers.narrowed(values, labels=False)

    def _are_missing_dates(self, name: str, values: Array) -> Bools:
        """So that 9999-12-31 finds that date however the file spells or stores it."""
        trained = self._schema.date_order if self._schema else None
        how = self._source.date_order or trained
        codes = dates.missing_dates(self._source.missing.of(name), how)
        return np.isin(values.astype("M8[us]"), codes)

    def _strays(self, name: str, cells: Cells, stray: Bools, kind: str) -> tuple[str, str]:
        """What is wrong with the cells that are not of the column's kind, and the remedy."""
        rows = np.flatnonzero(stray)
        cell = cells[rows[0]]
        more = f" (and {counted(len(rows) - 1, 'more cell')})" if len(rows) > 1 else ""
        # With a model this is an error, which no report keeps.
        withheld = not self._schema and levels.may_be_personal(name, [cell])
        fault = (
            f"{'A cell' if withheld else repr(cell[:60])} in {name!r}, {self._source.unit} "
            f"{self._lines[rows[0]]:,}{more}, is not a {kind}"
        )
        if kind == _NUMBER and numbers.looks_like_number(cell):
            return fault, f"Give the column one decimal mark, and name it with {option('decimal')}."
        if kind == _NUMBER and _CODE.fullmatch(cell) and not self._schema:
            return fault, f"If it holds codes, say so with {option('categorical', name)}."
        if kind == _DATE and cell.isdecimal() and len(cell) == 5:
            return fault, "If it is a spreadsheet's day number, format the column as dates."
        missing = option("missing") if withheld else option("missing", cell[:60])
        remedy = f"Mend it, or pass {missing} if it marks a missing value."
        return fault, remedy + (f" {option('dates')} takes a format." if kind == _DATE else "")

    def _known_levels(self, name: str, cells: Cells, known: Column) -> Any:
        # Among levels that are numbers, NA is missing here as it was in training.
        cells = self._filled(name, levels.tidied(cells), words=known.holds_text)
        if not known.levels:  # the model does not use the column
            return cells.array.to_pandas()
        if name not in self._finders:
            self._finders[name] = levels.Finder(known.named_levels, known.spellings)
        found = [*map(self._finders[name], cells.spellings), None]
        if name not in self._respelled:
            self._note_respelling(known, dict(zip(cells.spellings, found, strict=False)))
        if any(not isinstance(code, str) for code, _ in known.spellings):  # and among their codes
            blank = numbers.MISSING_SPELLINGS - known.codes.keys()
            found = [None if level in blank else level for level in found]
        return pd.Series(np.array(found, object)).array.take(cells.codes)

    def _note_respelling(self, known: Column, found: dict[str, Any]) -> None:
        """Only a file's reader is this lenient, so the rows could score otherwise elsewhere."""
        seen = {spelling for spelling, _ in known.spellings}
        guessed = {
            text: level
            for text, level in found.items()
            if isinstance(level, str) and text != level and text not in seen
            if not numbers.looks_like_number(text)
        }
        if not guessed:
            return
        self._respelled.add(known.name)
        which = f"{listing(guessed, 3)} as {listing(dict.fromkeys(guessed.values()), 3)}"
        if levels.may_be_personal(known.name, found):
            which = f"{counted(len(guessed), 'new spelling')} as the model's own"
        self._source.notes.add(
            f"In {known.name!r}, read {which}. A frame in Python, and an export, match only the "
            "spellings that training saw."
        )

    def _text(self, name: str, cells: Cells, *, merge: bool) -> Cells:
        cells = self._filled(name, levels.tidied(cells), words=True)
        if merge and cells.spelling_count <= MOST_MERGED:
            spellings = cells.spellings
            if merged := levels.merges_in(cells):
                cells = cells.respelled(merged.get(spelling, spelling) for spelling in spellings)
                self._source.warnings.add(levels.merges_text(name, merged, spellings))
            for word in _LIKELY_MISSING:
                if word not in merged and word in spellings:
                    labels = name == self.target
                    (self._source.warnings if labels else self._source.notes).add(
                        f"Kept {word!r} as a {'class' if labels else 'level'} of {{}}. "
                        f"If it marks a missing value, pass {option('missing', word)}.",
                        name,
                    )
        return cells


@lru_cache(maxsize=64)
def _missing_cells(spellings: frozenset[str], words: bool) -> Any:
    return Cells(["", *spellings, *(() if words else numbers.MISSING_SPELLINGS)]).array


@lru_cache(maxsize=64)
def _missing_numbers(spellings: frozenset[str]) -> NDArray[np.float64]:
    """So that the spelling -999 also finds -999.0, and -999,0 finds -999."""
    pointed, with_commas = (numbers.parse_numbers(Cells(list(spellings)), mark) for mark in ".,")
    return np.where(np.isnan(pointed), with_commas, pointed)


def _as_written(column: Any) -> Any:
    return pd.arrays.ArrowExtensionArray(column.fill_null(""))


def _mostly(sample: list[str], test: Callable[[Any], bool]) -> bool:
    return 2 * sum(map(test, sample)) >= len(sample)


def _mostly_numbers(sample: list[str]) -> bool:
    try:
        np.array(sample, np.float64)
    except ValueError:
        return _mostly(sample, numbers.looks_like_number)
    return True
