"""A beam search for the conjunctions of conditions within which residuals add up most.

A group's gain is R² / (V (1 - V / all V) + skew R / 3), where R and V are the sums of its residuals
and of their variances. That is near the likelihood ratio statistic, with no logarithm to take. Each
condition has a price, which is about what the best of so many choices gains by chance.

References
----------
Lavrač, Kavšek, Flach and Todorovski (2004). Subgroup discovery with CN2-SD. JMLR 5.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.binning import distinct, encode_column, quantile_edges
from clearwood.data.schema import Column, Kind
from clearwood.data.table import Table
from clearwood.kernels.histogram import add_node, new_counter
from clearwood.learners.additive.bins import round_date
from clearwood.learners.trees.thresholds import short_cut
from clearwood.metrics.bands import ODDS_LIMIT
from clearwood.models.conditions import Condition, Interval, IsMissing, OneOf
from clearwood.models.rule import Premise

MOST_CONDITIONS = 3
LEAST_MISS = math.log(ODDS_LIMIT)
_BINS = 100
# The parts into which a column is cut for a range with one end, and for a range with two.
_COARSE, _FINE = (10, 5), (_BINS, 20)
_MOST_LISTED, _FEWEST_OF_LEVEL = 6, 10  # levels in a condition, and rows for one to be named
_SMOOTHING = 2.0  # added to V, so that a few events among a few rows gain little
_PRICE, _SECOND_END_PRICE, _MISSING_PRICE = 4.0, 4.0, 2.0
_SIZE_PRICE = 2.0
_CHANCE = 3.5  # standard errors
# A cut is the shortest number within one of these spans of bins around it. The widest may lose
# this much gain.
_SPANS, _ROUNDING_PRICE = (
    ((0, 0), (-1, -1), (1, 1), (-2, -2), (2, 2), (-1, 1), (-2, 2), (-4, 4)),
    3.0,
)


class _Test(NamedTuple):
    column: int
    lines: bytes  # the codes that pass, rising; 0 is a missing value
    price: float


Tests = frozenset[_Test]


class _Runs(NamedTuple):
    """Conditions, column after column, as the lines ``low < line <= high`` of a histogram."""

    low: Array
    high: Array
    missing: Bools  # whether a missing value passes
    blanks: Array  # the column's line for missing values
    prices: Floats
    firsts: Array  # where each column's start, and where the last end


class BinnedRows:
    """Some rows' codes, and every condition that is tried, as a run of lines of a histogram."""

    def __init__(self, table: Table, cases: Floats) -> None:
        self.table, columns = table, table.schema.columns
        self.codes = np.empty((len(columns), len(table)), np.uint8)
        # By column: each bin's highest value or, for levels in no order, each line's level.
        self.keys = [self._encode(at, column, cases) for at, column in enumerate(columns)]
        self.is_set = np.array([column.kind is Kind.NOMINAL for column in columns])
        sizes = np.array([len(keys) + 2 for keys in self.keys])  # the last is for unnamed levels
        self.starts = np.r_[0, sizes.cumsum()]
        self.counter = new_counter(int(sizes.max()), 2)
        self.coarse, self.fine = self._runs(_COARSE), self._runs(_FINE)
        line_owners = np.repeat(np.arange(len(columns)), sizes)
        within = np.arange(self.starts[-1]) - self.starts[line_owners]
        is_level = self.is_set[line_owners] & (within > 0) & (within < sizes[line_owners] - 1)
        self.level_lines, self.level_owners = np.flatnonzero(is_level), line_owners[is_level]

    def _encode(self, at: int, column: Column, cases: Floats) -> Floats:
        values = np.ascontiguousarray(self.table.values[:, at])
        keys, rows = distinct(values, cases)
        if column.kind is Kind.NOMINAL:
            common = np.argsort(-rows, kind="stable")[:_BINS]
            keys = np.sort(keys[common[rows[common] >= _FEWEST_OF_LEVEL]])
            lines = np.full(len(column.levels) + 1, len(keys) + 1)
            lines[np.r_[-1, keys].astype(np.intp) + 1] = np.arange(len(keys) + 1)
            self.codes[at] = lines[np.fmax(values + 1, 0).astype(np.intp)]
            return keys
        edges = keys[:-1] if len(keys) <= _BINS else quantile_edges(keys, rows, _BINS)
        encode_column(column, values, edges, self.codes[at])
        return np.asarray(np.r_[edges, keys[-1:]])

    def _runs(self, parts: tuple[int, int]) -> _Runs:
        runs = [self._column_runs(at, parts) for at in range(len(self.keys))]
        counts = [each.shape[1] for each in runs]
        low, high, missing, prices = np.concatenate(runs, axis=1)
        blanks = self.starts[:-1].repeat(counts)
        ends = (blanks + end.astype(np.intp) for end in (low, high))
        return _Runs(next(ends), next(ends), missing > 0, blanks, prices, np.cumsum([0, *counts]))

    def _column_runs(self, at: int, parts: tuple[int, int]) -> Floats:
        size = len(self.keys[at])
        if self.is_set[at]:  # the first few, once they are sorted by their residuals
            high = np.arange(size + 1)
            listed = np.minimum(high, len(self.table.schema.columns[at].levels) - high)
            low, prices = np.zeros(size + 1), (listed - 1).clip(0) * (1 + math.log(size + 1))
            prices[listed > _MOST_LISTED] = np.inf
        else:
            ends, inner = (np.unique(np.arange(1, n) * size // n) for n in parts)
            ends, inner = np.unique(np.r_[ends, 1, size - 1]), inner[inner > 0]
            ends = ends[(ends > 0) & (ends < size)]
            first, second = (inner[side] for side in np.triu_indices(len(inner), 1))
            low = np.r_[0, 0, np.zeros(len(ends)), ends, first]
            high = np.r_[0, size, ends, np.full(len(ends), size), second]
            prices = np.r_[np.zeros(2 + 2 * len(ends)), np.full(len(first), _SECOND_END_PRICE)]
        prices += _PRICE + 2 * math.log(len(self.codes))
        runs = np.array([low, high, np.zeros(len(low)), prices])
        if self.codes[at].all():
            return runs
        also = np.array([low, high, np.ones(len(low)), prices + _MISSING_PRICE * (high > 0)])
        return np.concatenate([runs, also], axis=1)

    def passing(self, tests: Tests) -> Bools:
        rows = np.ones(len(self.table), bool)
        for column, lines, _ in tests:
            codes = self.codes[column]
            if lines[-1] - lines[0] == len(lines) - 1:  # comparing is quicker than looking up
                rows &= (lines[0] <= codes) & (codes <= lines[-1])
            else:
                rows &= np.bincount(list(lines), minlength=256).astype(bool).take(codes)
        return rows


class Search:
    """For residuals that add up above zero. Rows that take no part have no variance."""

    def __init__(
        self, rows: BinnedRows, residuals: Floats, variances: Floats, skew: float, width: int
    ) -> None:
        """``skew`` is the residuals' third cumulant over their variance; ``width``, the beam's."""
        self._width = width
        self._total, self._skew, self._taking_part = float(variances.sum()), skew, variances > 0
        self._rows, self._variances = rows, variances
        # Centred, so that a group gains only by how it differs from the other rows.
        self._residuals = residuals - variances * (residuals.sum() / self._total)
        self._improvements: dict[Tests, list[Tests]] = {}
        self.values: dict[Tests, float] = {}  # each group's gain, less its price

    @cached_property
    def best(self) -> list[Tests]:
        """Some groups, best first."""
        beam, reached, width = [Tests()], [], self._width
        for _ in range(MOST_CONDITIONS):
            longer = (new for old in beam for new in self._longer(old, self._rows.coarse, width))
            beam = sorted(dict.fromkeys(longer), key=self.values.__getitem__, reverse=True)[:width]
            reached += beam[: math.ceil(width / 12)]
        finalists = dict.fromkeys(map(self.improved, reached))
        return sorted(finalists, key=self.values.__getitem__, reverse=True)

    def improved(self, tests: Tests) -> Tests:
        """Once no condition is better dropped, replaced or added, given the others."""
        while True:
            bases = [tests - {test} for test in sorted(tests)]
            near = [tests, *filter(None, bases)]
            for base in bases + [tests] * (len(tests) < MOST_CONDITIONS):
                if base not in self._improvements:
                    self._improvements[base] = list(self._longer(base, self._rows.fine, 1))
                near += self._improvements[base]
            best = max(near, key=self._value)
            if self.values[best] <= self.values[tests] + 1e-9:
                return tests
            tests = best

    def _gain(self, residual: Floats, variance: Floats) -> Floats:
        variance = np.maximum(variance, 1e-9)
        spread = np.abs(variance * (1 - variance / self._total))
        # Among many rows, a slight miss in a large group must not hide a bad one in a small group.
        slight = np.maximum(LEAST_MISS * spread - _CHANCE * np.sqrt(spread), 0)
        size = np.maximum(residual - slight, 0)
        statistic = size**2 / (spread + self._skew / 3 * size + _SMOOTHING)
        # There are more small groups than large ones for chance to choose among.
        return np.asarray(statistic + _SIZE_PRICE * np.log(variance / self._total))

    def _value(self, tests: Tests) -> float:
        if tests not in self.values:
            own = self._rows.passing(tests)
            gain = self._gain(self._residuals[own].sum(), self._variances[own].sum())
            self.values[tests] = float(gain) - sum(test.price for test in tests)
        return self.values[tests]

    def _longer(self, tests: Tests, runs: _Runs, most: int) -> Iterator[Tests]:
        """These tests with the best one more, for each of the best columns that they lack."""
        rows = self._rows
        own: Ints = np.flatnonzero(rows.passing(tests) & self._taking_part).astype(np.int32)
        sums, labels = np.zeros(2 * rows.starts[-1]), np.zeros(len(own), np.int32)
        amounts = self._residuals.take(own), self._variances.take(own)
        add_node(rows.codes, rows.starts, own, labels, amounts, rows.counter, sums)
        residual, variance, levels = sums[::2], sums[1::2], rows.level_lines
        order = np.arange(len(residual))
        means = residual[levels] / (variance[levels] + _SMOOTHING)
        order[levels] = levels[np.lexsort([-means, rows.level_owners])]
        totals = []
        for each in residual, variance:
            running = each[order].cumsum()
            totals.append(running[runs.high] - running[runs.low] + each[runs.blanks] * runs.missing)
        values = self._gain(*totals) - runs.prices - sum(test.price for test in tests)
        values[(totals[0] <= 1e-9) | (totals[1] <= 1e-9)] = -np.inf
        tops = np.maximum.reduceat(values, runs.firsts[:-1])
        tops[[test.column for test in tests]] = -np.inf
        for column in np.argsort(-tops, kind="stable")[:most].tolist():
            if tops[column] > -np.inf:
                first, last = runs.firsts[column : column + 2]
                at = first + values[first:last].argmax()
                lines = np.sort(order[runs.low[at] + 1 : runs.high[at] + 1]) - runs.blanks[at]
                passing = bytes(int(runs.missing[at])) + lines.astype(np.uint8).tobytes()
                longer = tests | {_Test(column, passing, float(runs.prices[at]))}
                self.values[longer] = float(tops[column])
                yield longer

    def readable(self, tests: Tests) -> Premise:
        """As conditions, with the roundest numbers that do about as well."""
        return Premise(tuple(self._condition(test, tests - {test}) for test in sorted(tests)))

    def _condition(self, test: _Test, others: Tests) -> Condition:
        rows, or_missing = self._rows, test.lines[0] == 0
        column, keys = rows.table.schema.columns[test.column], rows.keys[test.column]
        bins = np.array(list(test.lines[or_missing:]), np.intp) - 1
        if not len(bins) or len(bins) == (len(column.levels) or len(keys)):
            return IsMissing(column, or_missing)
        if column.kind is Kind.NOMINAL:
            return OneOf(column, tuple(column.levels[int(key)] for key in keys[bins]), or_missing)
        if column.kind is Kind.ORDINAL:
            low = int(keys[bins[0] - 1]) + 1 if bins[0] else 0
            high = int(keys[bins[-1]]) + 1 if bins[-1] < len(keys) - 1 else None
            return OneOf(column, column.levels[low:high], or_missing)
        among, every = rows.passing(others), rows.table.values[:, test.column]
        values, residuals, variances = every[among], self._residuals[among], self._variances[among]

        def gain(interval: Interval) -> float:
            inside = (interval.low < values) & (values <= interval.high)
            inside |= np.isnan(values) & or_missing
            return float(self._gain(residuals[inside].sum(), variances[inside].sum()))

        ends = {"low": bins[0] - 1, "high": bins[-1]}
        ends = {side: at for side, at in ends.items() if 0 <= at < len(keys) - 1}
        found = Interval(column, or_missing=or_missing)
        found = replace(found, **{side: keys[at] for side, at in ends.items()})
        cut = round_date if column.kind is Kind.DATE else short_cut
        known = np.unique(every[~np.isnan(every)])
        for side, at in ends.items():
            choices = {}
            for span in _SPANS:
                first, last = known.searchsorted(keys[np.clip(np.add(span, at), 0, len(keys) - 2)])
                end = cut(known[first : last + 2])
                moved = replace(found, low=end) if side == "low" else replace(found, high=end)
                choices[moved] = gain(moved) + _ROUNDING_PRICE * (span[1] - span[0]) / 8
            found = max(choices, key=choices.__getitem__)
        return found
