"""The checks of rows that are to be scored, against what the model saw in training."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.checks.findings import Finding, unsilenced
from clearwood.checks.unknown import Known, UnknownValues
from clearwood.data.sample import spread
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.data.table import Table
from clearwood.errors import counted

_FEWEST_TRAINED = 50  # rows; the range of fewer says too little
MANY = 20  # with fewer new rows, only values that are far outside count
_MOST_ROWS = 500  # of each batch, for the ranges
_FAR = 10  # times the range's width beyond it, or times smaller than its positive low end
_SHRUNK = 5


class Summary(Protocol):
    """What a profile keeps of a column."""

    @property
    def shares(self) -> Floats: ...  # by bin, with the missing first
    @property
    def rows(self) -> float: ...
    @property
    def edges(self) -> Floats | None: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


@dataclass(frozen=True, eq=False)
class Expected:
    """What training leads a model to expect. It is made once, so that one row is checked fast."""

    schema: Schema
    used: Bools
    known: Known
    missing: Floats | None  # each column's share; None for a model with no profile
    ranged: Array  # the used columns of numbers that varied; the rest is by these
    low: Floats
    high: Floats
    far_low: Floats
    far_high: Floats
    reaches_zero: Bools  # or nearly, so that a zero is no surprise
    small: Floats  # a positive value that is well below the usual ones
    tails: float  # the share of training rows outside a range

    @classmethod
    def of(
        cls,
        schema: Schema,
        used: Bools,
        profile: Sequence[Summary] | None,
        known: Known | None = None,
    ) -> Self:
        profile = profile or ()
        rows = profile[0].rows if profile else 1.0
        ranged = [
            index
            for index, each in enumerate(profile)
            if used[index]
            and schema.columns[index].kind is Kind.NUMERIC  # new dates are always later
            and each.rows * (1 - each.shares[0]) >= _FEWEST_TRAINED
            and each.low < each.high
        ]
        low, high = (np.array([getattr(profile[at], e) for at in ranged]) for e in ("low", "high"))
        with np.errstate(over="ignore"):
            reach = _FAR * (high - low)
            reaches_zero = (low <= (high - low) / _SHRUNK) & (high >= 0)
            far_low, far_high = np.where(low > 0, low / _FAR, low - reach), high + reach
        return cls(
            schema=schema,
            used=used,
            known=known or Known(()),
            missing=np.array([each.shares[0] for each in profile]) if profile else None,
            ranged=np.array(ranged, np.intp),
            low=low,
            high=high,
            far_low=far_low,
            far_high=far_high,
            reaches_zero=reaches_zero,
            small=np.array([_usual(profile[at]) / _SHRUNK for at in ranged]),
            tails=max(10 / rows, 0.01),
        )

    def is_usual(self, row: list[float]) -> bool:
        """Whether a :class:`RowCheck` would find nothing in it, among under MANY such rows."""
        is_blank = True
        for value, (low, high, may_be_zero, may_be_blank) in zip(row, self._limits, strict=True):
            if low <= value <= high or (value == 0 and may_be_zero):
                is_blank = False
            elif not (may_be_blank and math.isnan(value)):
                return False
        return not is_blank

    @cached_property
    def _limits(self) -> list[tuple[float, float, bool, bool]]:
        width, largest = len(self.schema.columns), sys.float_info.max
        low, high = np.full(width, -largest), np.full(width, largest)
        zero, blank = np.ones((2, width), bool)
        low[self.ranged] = self.far_low.clip(min=-largest)
        high[self.ranged] = self.far_high.clip(max=largest)
        zero[self.ranged] = self.reaches_zero
        blank[[each.index for each in self.known.complete]] = self.known.policy is None
        return list(zip(low.tolist(), high.tolist(), zero.tolist(), blank.tolist(), strict=True))


def _usual(summary: Summary) -> float:
    """About the median of the positive values, or less."""
    edges = np.empty(0) if summary.edges is None else summary.edges[summary.edges > 0]
    return float(edges[(len(edges) - 1) // 2]) if len(edges) else summary.high / 10


class RowCheck:
    """Counts what is amiss over any number of batches, so that a file gets each finding once."""

    def __init__(self, expected: Expected, *, refuses: bool = True) -> None:
        """Unless ``refuses``, it only counts the rows that a model is set to refuse."""
        self.unknown = UnknownValues(expected.known, refuses=refuses)
        self._expected = expected
        self._rows = self._blank = self._first_blank = 0
        self._filled = np.zeros(len(expected.used), bool)
        self._tally = np.zeros((6, len(expected.ranged)))
        self._ends = np.full((2, len(expected.ranged)), np.nan)
        self._retyped: dict[Column, None] = {}

    def observe(self, column: Column, given: Any, unseen: list[Level]) -> None:
        """Hears of each column as it is encoded."""
        self.unknown.observe(column, given, unseen)
        retyped = given.dtype.kind in ("iuf" if column.duration else "m") and not column.has_levels
        # A model with no profile is too old to know whether it learned from durations.
        if retyped and self._expected.missing is not None and given.notna().any():
            self._retyped[column] = None

    def add(self, table: Table) -> None:
        values, expected = table.values, self._expected
        self.unknown.add(table)
        if not len(values):
            return
        some = values if len(values) <= _MOST_ROWS else values[spread(len(values), _MOST_ROWS)]
        filled = np.asarray(~np.isnan(some).all(axis=0))
        for index in np.flatnonzero(~filled & ~self._filled) if some is not values else ():
            filled[index] = not np.isnan(values[:, index]).all()
        self._filled |= filled
        blank = np.flatnonzero(np.isnan(values[:, filled.argmax()]))
        if len(blank := blank[np.isnan(values[blank]).all(axis=1)]):
            self._first_blank = self._first_blank or self._rows + int(blank[0]) + 1
            self._blank += len(blank)
        self._rows += len(values)
        if len(expected.ranged):
            self._add_numbers(some[:, expected.ranged], len(values) / len(some))

    def _add_numbers(self, numbers: Floats, weight: float) -> None:
        expected = self._expected
        zero = (numbers == 0) & expected.reaches_zero  # the same in any unit
        known, positive, other = ~np.isnan(numbers), numbers > 0, ~zero
        outside = ((numbers < expected.low) | (numbers > expected.high)) & other
        far = ((numbers < expected.far_low) | (numbers > expected.far_high)) & other
        tiny = positive & (numbers < expected.small)
        tests = known, outside, far, zero, positive, tiny
        self._tally += weight * np.add.reduce(tests, axis=1, dtype=np.int16)
        self._ends[0] = np.fmin(self._ends[0], np.fmin.reduce(numbers))
        self._ends[1] = np.fmax(self._ends[1], np.fmax.reduce(numbers))

    def findings(self) -> tuple[Finding, ...]:
        return unsilenced(
            [*self.unknown.findings(), *self._durations(), *self._units(), *self._blanks()]
        )

    def _durations(self) -> Iterator[Finding]:
        for column in self._retyped:
            if not self._expected.used[self._expected.schema.positions[column.name]]:
                continue
            if column.duration:
                seen = "held durations in training, and these plain numbers are read as seconds"
                remedy = "If they are in another unit, convert them with pandas.to_timedelta."
            else:
                seen = "held plain numbers in training, and these durations are read as seconds"
                remedy = "Give numbers in the unit that training had."
            seen = f"Column {column.name!r} {seen}."
            yield Finding(check="duration", column=column.name, seen=seen, remedy=remedy)

    def _units(self) -> Iterator[Finding]:
        expected = self._expected
        known, outside, far, zero, positive, tiny = self._tally
        if not far.any() and self._rows < MANY:
            return
        moved = (known >= MANY) & (
            outside >= np.maximum((known - zero) / 2, 3 * expected.tails * known)
        )
        moved |= far >= np.maximum(np.where(known >= MANY, known / 10, known / 2), 1)
        shrunk = (positive >= MANY) & (tiny >= 0.75 * positive)
        for at in np.flatnonzero(moved | shrunk):
            name = expected.schema.names[expected.ranged[at]]
            how = "lies outside" if moved[at] else "is far smaller than"
            here, trained = _span(*self._ends[:, at]), _span(expected.low[at], expected.high[at])
            yield Finding(
                check="units",
                column=name,
                seen=f"Column {name!r} {how} what training saw ({here} here, against {trained}).",
                remedy="Check its units: if they have changed, convert it or fit again.",
            )

    def _blanks(self) -> Iterator[Finding]:
        missing, schema = self._expected.missing, self._expected.schema
        # Where training had many such rows, the model has learned what they mean.
        read = np.array([bool(c.levels) or not c.has_levels for c in schema.columns])
        usual = read.sum() == 1 if missing is None else missing[read].prod() >= 0.01
        named = {
            *self.unknown.new_levels,
            *(self.unknown.blanks if self._expected.known.policy else ()),
        }
        # The warning of a lone column's unknown values has said it all.
        if (
            self._blank
            and self._expected.used.any()
            and not usual
            and not (named and read.sum() == 1)
        ):
            yield Finding(
                check="blanks",
                seen=f"Every column{' that the model reads' * (not read.all())} is missing in "
                f"{counted(self._blank, 'row')} "
                f"({'first in ' * (self._blank > 1)}row {self._first_blank:,}), so "
                f"{'those predictions rest' if self._blank > 1 else 'that prediction rests'} "
                "on nothing.",
                remedy="Fill in such rows, or set them aside.",
            )
        if missing is None or self._rows < MANY or self._blank == self._rows:
            return
        for index in np.flatnonzero(~self._filled & self._expected.used & (missing < 0.5)):
            if (column := schema.columns[index]) not in named:
                yield Finding(
                    check="blanks",
                    column=column.name,
                    seen=f"Column {column.name!r} is missing in every row, though training had it "
                    f"in {1 - missing[index]:.0%}.",
                    remedy="Fill it in, or fit a model without it.",
                )


def _span(low: float, high: float) -> str:
    ends = (f"{end:,.0f}" if 1000 <= abs(end) < 1e15 else f"{end:.4g}" for end in (low, high))
    return " to ".join(dict.fromkeys(ends))
