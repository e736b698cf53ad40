"""The rows that auto tries its learners on, and those that it holds out to test them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from clearwood.arrays import Array, Bools
from clearwood.data.inner import inner_folds, thinned
from clearwood.data.sample import Sample

_PARTS = 3  # of which one is held out
_MOST_ROWS = 24_000  # more would hardly change a model of one page, or how it compares
# Fewer cases in all, or of the second commonest class, cannot tell learners apart.
_FEWEST_CASES, _FEWEST_OF_CLASS = 30, 3


def holdout(sample: Sample, rng: np.random.Generator) -> tuple[Sample, Sample] | None:
    """The rows to train on and those to test on, or None where there are too few."""
    sample = thinned(_real(sample), _MOST_ROWS)
    cases = np.bincount(sample.labels, sample.cases, 2)
    if cases.sum() < _FEWEST_CASES or np.sort(cases)[-2] < _FEWEST_OF_CLASS:
        return None
    groups = None if sample.groups is None else sample.groups[sample.rows]
    pairs = chain(
        [] if sample.times is None else [_latest(sample, groups)],
        inner_folds(sample, _PARTS, rng) if groups is None else _by_groups(sample, groups, rng),
    )
    for training, held in pairs:
        if min(np.count_nonzero(part.class_totals) for part in (training, held)) > 1:
            return _with_own_cases(training, sample), _with_own_cases(held, sample)
    return None


def _real(sample: Sample) -> Sample:
    """Made-up rows would give their held-out neighbours away, so weights stand in for them."""
    if (real := sample.real) is None:
        return sample
    factors = real.class_scale(sample.class_totals / real.class_totals.clip(1e-300))
    return replace(real.reweighted(real.weights * factors[real.labels]), costs=sample.costs)


def _latest(sample: Sample, groups: Array | None) -> tuple[Sample, Sample]:
    """The latest rows are held out. Their groups do not train."""
    assert sample.times is not None
    ranks = sample.times[sample.rows]
    times, counts = np.unique(ranks, return_counts=True)
    earlier = (counts.cumsum() - counts) / len(ranks)
    held = ranks >= times[np.abs(earlier - (1 - 1 / _PARTS)).argmin()]
    return _pair(sample, ~held if groups is None else ~np.isin(groups, groups[held]), held)


def _by_groups(
    sample: Sample, groups: Array, rng: np.random.Generator
) -> Iterator[tuple[Sample, Sample]]:
    """Groups go to the parts in turn, in order of their share of the rarest class."""
    codes, totals = np.unique(groups, return_inverse=True)[1], sample.class_totals
    rarest = np.where(totals > 0, totals, np.inf).argmin()
    shares = np.bincount(codes, sample.labels == rarest) / np.bincount(codes)
    parts = np.lexsort((rng.random(len(shares)), shares)).argsort()[codes] % _PARTS
    return (_pair(sample, parts != part, parts == part) for part in range(_PARTS))


def _pair(sample: Sample, training: Bools, held: Bools) -> tuple[Sample, Sample]:
    return sample.reweighted(sample.weights * training), sample.reweighted(sample.weights * held)


def _with_own_cases(part: Sample, whole: Sample) -> Sample:
    """A row that counts several cases may have been divided, and then counts only its share."""
    if whole.table.cases is None:
        return part
    shares = part.weights / whole.weights[whole.rows.searchsorted(part.rows)]
    cases = np.bincount(part.rows, (part.cases * shares).round(9), len(whole.table))
    return replace(part, table=replace(part.table, weights=cases.astype(np.float64)))
