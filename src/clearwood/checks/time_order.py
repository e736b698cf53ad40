"""Tables that span time, where a shuffled estimate lets a model learn from the future."""

import re

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.checks.crosstab import Crosstab, quantiles
from clearwood.checks.findings import Finding
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Kind
from clearwood.errors import option

_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 60, 5_000, 2**17
_PERIODS = 3
_LEAST_CHANGE = 0.01  # in nats a row; on many rows, changes far too small to matter are certain
_DEVIATIONS = 4.5  # from what chance gives; enough for the most changed of a hundred columns
_TIME_NAME = re.compile(r"(?i)year|yr|month|date|time|period|vintage|(^|[\W_])(ts|dt)($|[\W_])")
_BIRTH_NAME = re.compile(r"(?i)birth|born|built|(^|[\W_])dob($|[\W_])")
# Years, 202412, 20241231, and seconds or milliseconds since 1970.
_TIME_RANGES = (1900, 2100), (190001, 210012), (19000101, 21001231), (3e8, 5e9), (3e11, 5e12)


def time_findings(sample: Sample) -> list[Finding]:
    """At most one, and only a note: whether time matters depends on the use of the model."""
    schema = sample.table.schema
    columns = schema.columns if schema.named or schema.is_date.any() else ()
    times = [index for index, column in enumerate(columns) if _may_be_time(column)]
    if not times or len(sample) < _FEWEST_ROWS:
        return []
    most = max(min(_MOST_ROWS, _MOST_CELLS // len(schema.columns)), 500)
    positions = spread(len(sample), most)
    whole, rows = sample.table.values, sample.rows[positions]
    times = [index for index in times if _holds_times(schema.columns[index], whole[rows, index])]
    if not times:
        return []
    values, labels = whole[rows], sample.labels[positions]
    ordered = [index for index in times if _in_order(values[:, index])]
    for index in (ordered or times)[:3]:
        if _pattern_changes(values, labels, schema.level_counts, index):
            name = schema.names[index]
            return [_finding(name, f"The pattern changes with {name!r}")]
    names = [schema.names[index] for index in ordered[:1]]
    return [_finding(name, f"The rows are in order of {name!r}") for name in names]


def _finding(name: str, seen: str) -> Finding:
    return Finding(
        check="time",
        column=name,
        severity="note",
        seen=f"{seen}, and a shuffled estimate learns from later rows too.",
        remedy=f"If the model is for rows still to come, evaluate with {option('time', name)}.",
    )


def _may_be_time(column: Column) -> bool:
    if column.has_levels or column.clock or _BIRTH_NAME.search(column.name):
        return False
    return column.kind is Kind.DATE or bool(_TIME_NAME.search(column.name))


def _holds_times(column: Column, values: Floats) -> bool:
    known = values[~np.isnan(values)]
    # A date that many rows lack is that of some event, and not of the row.
    if len(known) < 0.9 * len(values) or known.min() == known.max():
        return False
    in_range = (low <= known.min() and known.max() <= high for low, high in _TIME_RANGES)
    return column.kind is Kind.DATE or any(in_range)


def _in_order(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    ranks = np.sort(known).searchsorted(known)
    return bool(abs(np.corrcoef(ranks, np.arange(len(known)))[0, 1]) > 0.8)


def _pattern_changes(values: Floats, labels: Array, level_counts: Array, index: int) -> bool:
    """A G-test, for each other column, of whether its bins' classes differ between periods."""
    known = ~np.isnan(values[:, index])
    values, labels = values[known], np.unique(labels[known], return_inverse=True)[1]
    times = values[:, index].copy()
    periods = np.quantile(times, np.arange(1, _PERIODS) / _PERIODS).searchsorted(times, "right")
    if not np.ptp(periods):
        periods = (times > times.min()).astype(np.intp)
    values[:, index] = 0  # in its place, this tests the classes' shares alone
    values[:, level_counts > 30] = 0  # too few rows to a level
    edges = quantiles(values, np.array([0.25, 0.5, 0.75]))
    crosstab, classes = Crosstab.of(values, level_counts.clip(0, 30), edges), labels.max() + 1
    counts = crosstab.counts(periods * classes + labels, _PERIODS * classes)
    counts = counts.reshape(-1, _PERIODS, classes)
    by_period, by_class = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    expected = by_period * by_class / np.maximum(by_class.sum(axis=2, keepdims=True), 1)
    ratios = np.divide(counts, expected, out=np.ones(counts.shape), where=counts > 0)
    statistic = crosstab.by_column(2 * (counts * np.log(ratios)).sum(axis=(1, 2)))
    free = [np.maximum((sums > 0).sum(axis=(1, 2)) - 1, 0) for sums in (by_period, by_class)]
    freedom = np.maximum(crosstab.by_column(free[0] * free[1]), 1)
    # Wilson and Hilferty: the cube root of a chi-square is nearly normal.
    variance = 2 / (9 * freedom)
    deviations = (np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance)
    matters = (statistic - freedom) / (2 * len(labels)) >= _LEAST_CHANGE
    return bool((matters & (deviations > _DEVIATIONS)).any())
