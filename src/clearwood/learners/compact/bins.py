"""A sample as distinct rows of one-byte bins, in an order that depends on their contents alone."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.inner import fingerprints
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema
from clearwood.data.table import Table
from clearwood.kernels.compact import BINS
from clearwood.kernels.nodes import CUTS
from clearwood.learners.trees.grow import Growth, grow
from clearwood.learners.trees.layout import binned_layout
from clearwood.models.impurity import impurity_importance

_MOST_ROWS = 100_000
_MOST_COLUMNS = 100
_SCREENING_TREES = 50
_QUANTILES = 48
_PILOT_CUTS = 16  # on each column


@dataclass(frozen=True)
class Binned:
    schema: Schema  # of the columns that are searched
    codes: Array  # rows x columns; 0 is a gap
    labels: Ints
    weights: Floats
    cases: Floats  # how many observations each row is, whatever weight classes or costs gave it
    # By column. For an ordered one, the highest value of each bin but the last, from bin 1 on;
    # for a nominal one, the bin of each level.
    keys: list[Array]

    @property
    def ordered(self) -> Bools:
        return np.asarray(self.schema.kinds != Kind.NOMINAL.value)

    @property
    def sizes(self) -> list[int]:
        """Each column's bins, that of gaps included."""
        pairs = zip(self.keys, self.ordered, strict=True)
        return [len(keys) + 2 if cut else int(keys.max(initial=0)) + 1 for keys, cut in pairs]

    @property
    def class_totals(self) -> Floats:
        return np.bincount(self.labels, self.weights).astype(np.float64)

    @property
    def stakes(self) -> Floats:
        """By class, the weight of one observation. Costs and class weights make them differ."""
        classes = len(self.schema.classes)
        weights = np.bincount(self.labels, self.weights, classes)
        cases = np.bincount(self.labels, self.cases, classes)
        return np.asarray(np.divide(weights, cases, out=np.ones(classes), where=cases > 0))

    @property
    def effective_rows(self) -> float:
        """Kish's: how many observations of equal weight would be as much evidence as these."""
        return float(1 / np.sum((self.weights / self.weights.sum()) ** 2 / self.cases))

    def code(self, column: int, values: Floats) -> Array:
        return _code(self.schema.columns[column].kind, self.keys[column], values)


def binned(sample: Sample, rng: np.random.Generator) -> Binned:
    sample = _screened(_distinct(sample, rng), rng)
    table, cuts = sample.table, _pilot_cuts(sample, rng)
    codes, keys = np.empty(table.values.shape, np.uint8), []
    for index, column in enumerate(table.schema.columns):
        values = table.values[:, index]
        known = ~np.isnan(values)
        distinct, places = np.unique(values[known], return_inverse=True)
        weights = np.bincount(places, sample.weights[known])
        if column.kind is Kind.NOMINAL:
            keys.append(_level_bins(len(column.levels), distinct, weights))
        else:
            keys.append(_edges(distinct, weights, cuts.get(index, [])))
        codes[:, index] = _code(column.kind, keys[-1], values)
    return Binned(table.schema, codes, sample.labels, sample.weights, _cases(sample), keys)


def bootstrap(sample: Sample, rng: np.random.Generator) -> Sample:
    """Observations are drawn, not weight, so that a rare and costly row can be left out too."""
    cases = _cases(sample)
    draws = rng.poisson(cases)
    return sample.reweighted(sample.weights / cases * draws) if draws.any() else sample


def _cases(sample: Sample) -> Floats:
    given = sample.table.weights
    return np.ones(len(sample)) if given is None else given[sample.rows].clip(1, 1e15)


def _code(kind: Kind, keys: Array, values: Floats) -> Array:
    if kind is Kind.NOMINAL:
        return np.asarray(np.r_[keys, 0][np.fmin(values, len(keys)).astype(np.intp)])
    return np.where(np.isnan(values), 0, np.searchsorted(keys, values) + 1)


def _distinct(sample: Sample, rng: np.random.Generator) -> Sample:
    """Equal rows as one, so that a weight and a repeat draw the same random numbers."""
    contents = fingerprints(sample.table)[sample.rows] + sample.labels.astype(np.uint64)
    order = np.argsort(contents)
    opens = np.flatnonzero(np.r_[True, np.diff(contents[order]) != 0])
    rows, labels = sample.rows[order[opens]], sample.labels[order[opens]]
    weights = np.add.reduceat(sample.weights[order], opens)
    cases = np.add.reduceat(_cases(sample)[order], opens)
    if len(rows) > _MOST_ROWS:
        # Half of the room is shared equally among the classes, so that a rare one keeps its rows.
        totals = sample.class_totals
        shares = weights / totals.sum() + weights / totals[labels] / np.count_nonzero(totals)
        chances = (shares * _MOST_ROWS / 2).clip(max=1)
        kept = rng.random(len(rows)) < chances
        rows, labels, cases = rows[kept], labels[kept], cases[kept]
        weights = (weights / chances)[kept]
    table = Table(sample.table.schema, sample.table.values[rows], labels, cases)
    return _with_columns(Sample(table, table.all_rows, weights), table.schema.neutral_order)


def _with_columns(sample: Sample, columns: Array) -> Sample:
    table = sample.table
    chosen = tuple(table.schema.columns[index] for index in columns)
    schema = replace(table.schema, columns=chosen, named=False, left_out=())
    values = np.asfortranarray(table.values[:, columns])
    return replace(sample, table=replace(table, schema=schema, values=values))


def _screened(sample: Sample, rng: np.random.Generator) -> Sample:
    """Of very many columns, those that a forest makes most use of."""
    width = len(sample.table.schema.columns)
    if width <= _MOST_COLUMNS:
        return sample
    growth = Growth(columns_per_node=max(width // 8, _MOST_COLUMNS // 4), max_depth=8)
    layout, importance = binned_layout(sample, _QUANTILES), np.zeros(width)
    for _ in range(_SCREENING_TREES):
        importance += impurity_importance(grow(bootstrap(sample, rng), growth, rng, layout))
    return _with_columns(sample, np.sort(np.argsort(-importance, kind="stable")[:_MOST_COLUMNS]))


def _pilot_cuts(sample: Sample, rng: np.random.Generator) -> dict[int, list[float]]:
    """By column, where an exact greedy tree cuts: quantiles alone would blur a sharp threshold."""
    tree = grow(sample, Growth(max_depth=8), rng)
    cuts: dict[int, list[float]] = {}
    for node in tree.nodes[np.argsort(-tree.weights, kind="stable")]:
        if node["kind"] == CUTS:
            cuts.setdefault(int(node["column"]), []).append(tree.pool[node["start"]])
    return cuts


def _edges(distinct: Floats, weights: Array, cuts: list[float]) -> Floats:
    if len(distinct) <= _QUANTILES + _PILOT_CUTS:
        return distinct[:-1]
    # A value that most rows share, often 0, must not use up the quantiles.
    reached = np.cumsum(weights.clip(max=weights.sum() / _QUANTILES))
    even = np.searchsorted(reached, reached[-1] * np.arange(1, _QUANTILES) / _QUANTILES)
    sharp = np.searchsorted(distinct, cuts[:_PILOT_CUTS], side="right") - 1
    return np.asarray(distinct[np.unique(np.r_[even, sharp].clip(0, len(distinct) - 2))])


def _level_bins(levels: int, present: Floats, weights: Array) -> Array:
    """A bin for each of the commonest levels. The rest go where gaps and unseen levels do."""
    commonest = np.sort(present[np.argsort(-weights, kind="stable")[: BINS - 1]]).astype(np.intp)
    bins = np.zeros(levels, np.uint8)
    bins[commonest] = np.arange(1, len(commonest) + 1)
    return bins
