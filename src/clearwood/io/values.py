"""Reading one column's cells as numbers or dates, the same way in every batch of a file."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clearwood.arrays import Array
from clearwood.data.schema import Schema
from clearwood.data.text import dates, numbers
from clearwood.data.text.cells import Cells
from clearwood.data.text.dates import DAY_FIRST, MONTH_FIRST
from clearwood.data.text.levels import may_be_personal
from clearwood.errors import ClearwoodError, listing, option
from clearwood.io.source import Source

_OTHER = {".": ",", ",": ".", DAY_FIRST: MONTH_FIRST, MONTH_FIRST: DAY_FIRST}
_UNITLESS = b"0123456789.,+-eE"


class Notation:
    """A file's decimal marks and date orders.

    The user's option decides; else the column's own cells; else the file's other cells; else the
    file that a model was ``trained`` on; else a default, with a warning. What decided a column's
    first batch holds for the rest.
    """

    def __init__(self, source: Source, sample: set[str], trained: Schema | None) -> None:
        self._source = source
        self._sample = sample
        self._trained = trained
        self._trained_order = (
            trained.date_order if trained and trained.date_order in _OTHER else None
        )
        self.marks: dict[str, str] = {}
        self._orders: dict[str, str] = {}
        self._in_future: set[str] = set()

    @cached_property
    def _file_marks(self) -> set[str]:
        return numbers.evident_marks(self._sample)

    @cached_property
    def _file_orders(self) -> dict[str, str]:
        return dates.evident_orders(self._sample)

    def numbers(self, name: str, cells: Cells) -> NDArray[np.float64]:
        """NaN stands for a cell that is not a number."""
        if mark := self.marks.get(name) or self._source.options.decimal:
            return numbers.parse_numbers(cells, mark)
        if not cells.hold(",."):
            return numbers.parse_numbers(cells, ".")
        if own := numbers.column_marks(cells):
            first = "," if own == {","} else "."
            mark, values = first, numbers.parse_numbers(cells, first)
            if 2 * np.count_nonzero(np.isnan(values) & cells.present) > cells.count:
                mark, values = _OTHER[first], numbers.parse_numbers(cells, _OTHER[first])
        else:
            mark = self._assumed_mark(name, cells)
            values = numbers.parse_numbers(cells, mark)
        self.marks[name] = mark
        return values

    def _assumed_mark(self, name: str, cells: Cells) -> str:
        """For a column in which every number, like 1,234, can be read both ways."""
        if self._file_marks == {"."}:
            return "."
        if self._file_marks == {","} and self._source.separator != ",":  # else perhaps a list
            return ","
        doubtful = cells.where(cells.matching("[,.]")).spellings
        cell = next(filter(numbers.looks_like_number, doubtful), "")
        european = self._source.separator == ";" or (self._trained and self._trained.decimal_comma)
        mark = "," if european and "," in cell else "."
        doubt = "," in cell or european or self._file_marks or numbers.may_group_thousands(cells)
        if cell and doubt:
            value = numbers.parse_numbers(Cells([cell]), mark)[0]
            self._source.warnings.add(
                f"The file does not settle its decimal mark: {cell!r} in {name!r} was read as "
                f"{value:g}. If that is wrong, pass {option('decimal', _OTHER[mark])}."
            )
        return mark

    def describe_numbers(self, name: str, cells: Cells, values: NDArray[np.float64]) -> None:
        """Say what was done to a column that has been accepted as numbers."""
        source = self._source
        self._match_percentages(name, cells.hold("%"), values)
        if cells.hold(",") and (self.marks.get(name) or source.options.decimal) == ",":
            source.notes.add("Read decimal commas in {}.", name)
            source.decimal_comma = True
            if not source.options.decimal and "." in self._file_marks:
                source.warnings.add(
                    "The commas in {} were read as decimal marks, though other columns have "
                    f"points. If they are lists or codes, name them with {option('categorical')}.",
                    name,
                )
        if cells.plain_numbers is not None or not cells.unusual.joined.translate(None, _UNITLESS):
            return
        units = numbers.UNIT.findall(cells.joined.decode())
        if len(set(units)) > 1 or ("%" in units and len(units) < cells.count):
            source.warnings.add(
                f"{name!r} mixes units: only some cells have {listing(sorted(set(units)))}. No "
                "currency was converted, and 12% is 0.12; give the column one unit."
            )
        elif "%" in units:
            source.notes.add("Read the percentages in {} as shares: 12% is 0.12.", name)
        elif units:
            source.notes.add(f"Dropped the sign {units[0]} in {{}}.", name)

    def _match_percentages(self, name: str, percent: bool, values: NDArray[np.float64]) -> None:
        """A model that learned from 12% means 0.12 by it, and one that learned from 12 does not."""
        source = self._source
        if percent:
            source.percent_columns.add(name)
        if not self._trained or percent == (name in self._trained.percent_columns):
            return
        if percent:
            source.warnings.add(
                "This file has % signs in {}, and training had none. 12% was read as 0.12; if the "
                "model learned it as 12, remove the signs.",
                name,
            )
        elif (np.abs(values) > 1).any():
            source.warnings.add(
                "Training had % signs in {}, so the model takes 12 for 1200%. If these are "
                "percentages, write 12% or 0.12.",
                name,
            )

    def dates(self, name: str, cells: Cells) -> NDArray[np.datetime64]:
        """NaT stands for a cell that is not a date."""
        date_format = self._source.options.date_format
        for iso in () if date_format else (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            if (converted := cells.converted(iso)) is not None:
                return converted
        spellings = cells.spellings
        times: NDArray[Any] = np.full(len(spellings), np.datetime64("NaT", "us"))
        if date_format:
            times = dates.parse_format(spellings, date_format)
            if "%y" in date_format:
                self._check_century(name, spellings, times)
        if (rest := np.isnat(times)).any():
            times[rest] = dates.parse_dates(spellings[rest], self._order(name, spellings[rest]))
            short = [
                at
                for at in np.flatnonzero(rest & ~np.isnat(times))
                if dates.is_short(spellings[at])
            ]
            if short:
                self._describe_short_years(name, spellings[short].tolist())
                self._check_century(name, spellings[short], times[short])
        return cells.by_row(times)

    def _check_century(self, name: str, cells: Array, times: Array) -> None:
        """A year of birth such as 55 is read as 2055."""
        future = np.flatnonzero(times > np.datetime64("now"))
        if len(future) and name not in self._in_future:
            self._in_future.add(name)
            latest = future[times[future].argmax()]
            cell, date = repr(cells[latest]), str(times[latest].astype("M8[D]"))
            if may_be_personal(name):
                cell, date = "A year", date[:4]
            self._source.warnings.add(
                f"{cell} in {name!r} was read as {date}, which is in the future. "
                "If such dates are past, write their years with four digits."
            )

    def _describe_short_years(self, name: str, cells: list[str]) -> None:
        source = self._source
        source.notes.add(
            "Guessed the century of the two-digit years in {}: 69 is 1969, and 68 is 2068.", name
        )
        if not source.options.dates and (date_format := dates.year_first_format(cells)):
            source.warnings.add(
                "The last field of the dates in {} was taken for the year. If it is the first, "
                f"pass {option('dates', date_format)}.",
                name,
            )

    def _order(self, name: str, cells: Array) -> str:
        source = self._source
        example = dates.needing_order(cells)
        if example is None:
            return DAY_FIRST
        own = dates.evident_orders(cells)
        given = source.options.dates or ""
        told = given if given in _OTHER else dates.order_in_format(given, example)
        order = told or self._orders.get(name) or next(iter(own), None)
        if order is None and len(self._file_orders) == 1:
            order = next(iter(self._file_orders))
        dotted = "." in example[:3]  # hardly anybody writes 03.04.2024 month first
        if order is None and not dotted:
            order = self._trained_order
        if order is None:
            order = DAY_FIRST
            if not dotted or self._trained_order == MONTH_FIRST:
                source.warnings.add(
                    "The file does not settle whether the day or the month comes first in {}. "
                    "It was read day first, so 03/04 is 3 April. If that is wrong, pass "
                    f"{option('dates', MONTH_FIRST)}.",
                    name,
                )
        elif name not in self._orders:
            source.date_orders.add(order)
        if _OTHER[order] in own:
            cause = (
                f"you gave {option('dates', given)}" if told else f"earlier dates were read {order}"
            )
            raise ClearwoodError(
                f"{own[_OTHER[order]]!r} in {name!r} can only be {_OTHER[order]}, but {cause}. "
                f"Pass {option('dates', _OTHER[order])} if all the dates are so; otherwise spell "
                f"them one way, or keep the column as text with {option('categorical')}."
            )
        self._orders[name] = order
        source.notes.add(f"Read the dates in {{}} {order.replace('-', ' ')}.", name)
        return order
