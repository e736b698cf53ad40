"""Folds inside a sample, for learners that hold rows out to prune or to tune.

Rows are assigned in an order that comes from their contents and the seed. So the folds do not
depend on the order of rows or columns, and a row of weight 3 is split as three equal rows are.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from clearwood.arrays import Array
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.parallel import side_by_side

_COMMON = 0.02  # equal rows above this share of a sample are a frequent case, not copies
_BLOCK = 2**15  # rows, which stay in the processor's cache while each column is hashed


def inner_folds(
    sample: Sample, folds: int, rng: np.random.Generator
) -> Iterator[tuple[Sample, Sample]]:
    """Stratified (training, held-out) pairs. A fold that would leave either empty is skipped.

    Weight from resampling stays with its row, and so do equal rows that are likely to be copies.
    """
    contents = _scrambled(fingerprints(sample.table)[sample.rows] + rng.integers(2**63, dtype="u8"))
    order = np.lexsort((contents, sample.labels))
    contents, labels = contents[order], sample.labels[order]
    given = sample.table.cases
    cases = np.ones(len(sample)) if given is None else given[sample.rows[order]].round().clip(1)

    opens = np.r_[True, (contents[1:] != contents[:-1]) | (labels[1:] != labels[:-1])]
    group = np.cumsum(opens) - 1
    _, same, classes = np.unique(contents[opens], return_inverse=True, return_counts=True)
    spread = are_separate(np.bincount(group, cases), classes[same] > 1)

    # Each row takes a stretch of consecutive places, which go to the folds in turn.
    # Rows that are kept together share one place.
    places = np.where(spread[group], cases, 1.0)
    stop = np.cumsum(np.where(spread[group], cases, opens))
    share = np.empty(len(sample))
    for fold in range(folds):
        taken = np.floor((stop - 1 - fold) / folds) - np.floor((stop - places - 1 - fold) / folds)
        share[order] = taken / places
        if share.any() and (share < 1).any():
            held = sample.weights * share
            yield sample.reweighted(sample.weights - held), sample.reweighted(held)


def thinned(sample: Sample, most: int) -> Sample:
    """About so many distinct rows that stand for a longer sample, in a table of their own.

    They are drawn by their contents, and weighted so that the classes keep their shares.
    """
    if len(sample) <= most:
        return sample
    contents = fingerprints(sample.table)[sample.rows]
    equal = pd.factorize(contents + sample.labels.astype(np.uint64))[0]
    first = np.flatnonzero(np.diff(np.maximum.accumulate(equal), prepend=-1))
    labels, totals = sample.labels[first], sample.class_totals
    weights: Array = np.bincount(equal, sample.weights)
    cases: Array = np.bincount(equal, sample.cases)
    # Half of the room is shared equally among the classes, so that a rare one keeps its rows.
    shares = weights / totals.sum() + weights / totals[labels] / np.count_nonzero(totals)
    chances = np.maximum(shares * most / 2, len(first) <= most).clip(max=1)
    kept = np.flatnonzero(contents[first] / 2.0**64 <= chances)
    rows, weights = sample.rows[first[kept]], (weights / chances)[kept]
    table = replace(sample.table.take(rows), weights=cases[kept], weight_kind="counts")
    groups, times = (None if x is None else x[rows] for x in (sample.groups, sample.times))
    weights *= min(cases[kept].sum() / weights.sum(), 1)  # the others' evidence is gone
    return Sample(table, table.all_rows, weights, sample.costs, groups=groups, times=times)


def are_separate(cases: Array, disputed: Array) -> Array:
    """Which groups of equal rows, of so many cases each, are observations rather than copies.

    They are if they are frequent, or if the same values also come with another class. Holding
    them all out together would hide the very case that they are tested on.
    """
    return np.asarray(disputed | (cases > max(_COMMON * cases.sum(), 3)))


def fingerprints(table: Table) -> Array:
    """A 64-bit hash of each row's values, the same in any order of named columns."""

    def of_block(start: int) -> Array:
        values = table.values[start : start + _BLOCK]
        hashes = np.zeros(len(values), np.uint64)
        for index in table.schema.neutral_order.tolist():
            hashes = _scrambled(hashes + (np.fmin(values[:, index], np.inf) + 0.0).view("u8"))
        return hashes

    def build() -> Array:
        starts = range(0, len(table), _BLOCK)
        hashes: Array = np.concatenate(side_by_side(of_block, starts, len(table)))
        for name in sorted(table.texts):
            hashes = _scrambled(hashes + table.texts[name].keys)
        return hashes

    return table.derived("fingerprints", build)


def _scrambled(bits: Array) -> Array:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> 31))
