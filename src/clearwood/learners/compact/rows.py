"""The rows that the search sees: distinct, binned, and in an order set by their contents alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.binning import MAX_BINS, Binned, Edges, distinct, encode_column, quantile_edges
from clearwood.data.inner import fingerprints
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.table import Table
from clearwood.learners.trees.grow import Growth, grow, grown_tree
from clearwood.models.tree.model import Tree
from clearwood.models.tree.node_tests import cuts_in_pool
from clearwood.parallel import meanwhile, side_by_side

_MOST_ROWS = 400_000
_LONG = 50_000  # distinct rows, from which they need no teacher and some can be held out
_ROWS_AT_ONCE = 1024
_MOST_COLUMNS = 100
_SCREENING_TREES = 50
_QUANTILES = 48
_PILOT_CUTS = 16  # on each column
_PILOTS, _PILOT_ROWS = 3, 100_000
_FEW_BLANKS, _FEW_BLANKS_SHARE = 10, 0.02  # with fewer cases than both, a blank is not learned
_MANY_LEVELS, _DEVIATIONS = 32, 3.0  # so many levels must differ by this much more than chance
_CLEAN = 0.98  # a pilot's accuracy, above which the rows of one bin are worth getting right


@dataclass(frozen=True)
class TrainingRows:
    # Its table's weights say how many cases each row is, whatever weight classes or costs gave it.
    sample: Sample
    edges: Edges
    binned: Binned
    pool_test: Callable[[Floats, Floats], bool] | None = None  # see learns_pool; None learns none

    @classmethod
    def of(cls, sample: Sample, rng: np.random.Generator) -> Self:
        sample = _screened(
            _with_commonest_levels(_without_random_levels(_distinct(sample, rng))), rng
        )
        edges = _edges(sample, rng)
        return cls(sample, edges, Binned.of(sample, edges))

    def take(self, rows: Array, columns: Array) -> Self:
        """The same bins, for some rows in any order and some columns."""
        sample = self.sample
        table = Table(*_cut(sample.table, rows, columns), sample.labels[rows], sample.cases[rows])
        sample = Sample(table, table.all_rows, sample.weights[rows])
        edges = {new: self.edges[old] for new, old in enumerate(columns) if old in self.edges}
        return replace(self, sample=sample, edges=edges, binned=Binned.of(sample, edges))

    @property
    def is_long(self) -> bool:
        return len(self.sample) > _LONG

    @cached_property
    def class_weights(self) -> Floats:
        """By class, the weight of one case. Costs and class weights make them differ."""
        sample = self.sample
        cases = np.bincount(sample.labels, cases_of(sample), sample.n_classes)
        ones = np.ones(len(cases))
        return np.asarray(np.divide(sample.class_totals, cases, out=ones, where=cases > 0))

    @cached_property
    def effective_rows(self) -> float:
        """Kish's: how many cases of equal weight would be as much evidence as these.

        Merging equal rows hides how uneven their sampling weights were, but the total still tells.
        """
        total = float(self.sample.weights.sum())
        kish = float(1 / np.sum((self.sample.weights / total) ** 2 / cases_of(self.sample)))
        return min(kish, max(total, 1.0))

    @cached_property
    def stops(self) -> list[Bools]:
        """By column and code: rare levels and blanks that are not learned. They pass no test."""
        cases, columns = cases_of(self.sample), self.sample.table.schema.columns

        def of_column(index: int) -> Bools:
            stops, codes = np.zeros(self.binned.bins.lines[index], bool), self.binned.codes[index]
            stops[0] = too_few_blanks(cases, codes == 0)
            if (other := columns[index].other) is not None:
                pool, totals = (
                    np.bincount(self.sample.labels, each, self.sample.n_classes).astype(np.float64)
                    for each in (cases * (codes == other + 1), cases)
                )
                stops[other + 1] = not (self.pool_test and self.pool_test(pool, totals))
            return stops

        return side_by_side(of_column, range(len(columns)), len(cases))

    def codes(self, index: int, column: Column, values: Floats) -> Array:
        """The codes that other values of a column would have here, where it is at ``index``."""
        own = self.sample.table.schema.columns[index]
        if own.kind is not column.kind:  # all that is left of it is whether it is missing
            values = values * 0
        elif len(own.levels) < len(column.levels):
            unlisted = np.nan if own.other is None else own.other
            keys = np.array([*(own.codes.get(level, unlisted) for level in column.levels), np.nan])
            values = keys[np.fmin(values, len(column.levels)).astype(np.intp)]
        codes = np.empty(len(values), np.uint8)
        encode_column(own, values, self.edges.get(index), codes)
        return codes


def too_few_blanks(cases: Floats, missing: Bools) -> bool:
    return bool(cases[missing].sum() < min(_FEW_BLANKS, _FEW_BLANKS_SHARE * cases.sum()))


def bootstrap(sample: Sample, rng: np.random.Generator) -> Sample:
    """Cases are drawn, not weight, so that a rare and costly row can be left out too."""
    cases = cases_of(sample)
    draws = rng.poisson(cases)
    return sample.reweighted(sample.weights / cases * draws) if draws.any() else sample


def grow_long(sample: Sample, growth: Growth, rng: np.random.Generator, binned: Binned) -> Tree:
    """A greedy tree, of whose children only the smaller are added up.

    The weights lose their last bits, so that one histogram less another is exact.
    """
    unit = 2.0 ** (np.frexp(sample.weights.sum())[1] - 50)
    sample = sample.reweighted(np.ceil(sample.weights / unit) * unit)
    grower = growth.grower(binned, rng, histograms=True)
    growth.load(grower, sample).finish_on_threads()
    return grown_tree(grower, sample, growth)


def cases_of(sample: Sample) -> Floats:
    """Each row's cases as evidence: at least one, and no more than can be drawn."""
    return sample.cases.clip(1, 1e15)


def _distinct(sample: Sample, rng: np.random.Generator) -> Sample:
    """Equal rows as one, so that a weight and a repeat draw the same random numbers."""
    contents = fingerprints(sample.table)[sample.rows] + sample.labels.astype(np.uint64)
    with meanwhile(lambda: np.argsort(contents), len(sample)) as sorted_order:
        by_row = contents, sample.rows, sample.labels, sample.weights, cases_of(sample)
        totals, order = sample.class_totals, sorted_order()
    contents, rows, labels, weights, cases = side_by_side(
        lambda x: x.take(order), by_row, len(order)
    )
    if (repeats := contents[1:] == contents[:-1]).any():
        opens = np.flatnonzero(np.r_[True, ~repeats])
        rows, labels = rows.take(opens), labels.take(opens)
        weights, cases = np.add.reduceat(weights, opens), np.add.reduceat(cases, opens)
    if len(rows) > _MOST_ROWS:
        # Half of the room is shared equally among the classes, so that a rare one keeps its rows.
        shares = weights / totals.sum() + weights / totals.take(labels) / np.count_nonzero(totals)
        chances = (shares * _MOST_ROWS / 2).clip(max=1)
        kept = np.flatnonzero(rng.random(len(rows)) < chances)
        rows, labels, cases = rows.take(kept), labels.take(kept), cases.take(kept)
        weights = weights.take(kept) / chances.take(kept)
    table = Table(*_cut(sample.table, rows, sample.schema.neutral_order), labels, cases)
    return Sample(table, table.all_rows, weights)


def _cut(table: Table, rows: Array, columns: Array) -> tuple[Schema, Floats]:
    """Some rows and columns. Each column's values lie together, and are copied only once."""
    chosen = tuple(table.schema.columns[index] for index in columns)
    values, rows = np.empty((len(rows), len(columns)), order="F"), rows.astype(np.intp)

    def copy_column(place: int) -> None:
        table.values[:, columns[place]].take(rows, out=values[:, place], mode="clip")

    def copy_rows(start: int) -> None:
        part = slice(start, start + _ROWS_AT_ONCE)
        values[part] = table.values[rows[part]][:, columns]

    if table.values.flags.f_contiguous:
        side_by_side(copy_column, range(len(columns)), len(rows))
    else:
        side_by_side(copy_rows, range(0, len(rows), _ROWS_AT_ONCE), len(rows))
    return replace(table.schema, columns=chosen, named=False, left_out=()), values


def _without_random_levels(sample: Sample) -> Sample:
    """Among many levels some grouping always fits the noise, and a teacher would learn it too.

    So a column whose levels differ by no more than chance keeps only whether it is missing.
    The sample's values are changed in place.
    """
    table, values, columns = sample.table, sample.table.values, list(sample.schema.columns)
    for index, column in enumerate(columns):
        if column.kind is Kind.NOMINAL and len(column.levels) > _MANY_LEVELS:
            known = np.flatnonzero(~np.isnan(values[:, index]))
            counts = np.zeros((len(column.levels), sample.n_classes))
            cells = values[known, index].astype(np.intp), sample.labels[known]
            np.add.at(counts, cells, cases_of(sample)[known])
            counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
            if len(counts) > _MANY_LEVELS and not _differ(counts):
                columns[index], values[known, index] = Column(column.name, Kind.NUMERIC), 0.0
    schema = replace(table.schema, columns=tuple(columns))
    return replace(sample, table=replace(table, schema=schema, values=values))


def _differ(counts: Floats) -> bool:
    """Pearson's test of levels x classes, with Haldane's variance, which allows for rare levels."""
    sizes, (levels, classes) = counts.sum(axis=1), counts.shape
    shares = counts.sum(axis=0) / sizes.sum()
    expected, freedom = np.outer(sizes, shares), (levels - 1) * (classes - 1)
    variance = 2 * freedom + ((1 / shares).sum() - classes**2 - 2 * classes + 2) * (1 / sizes).sum()
    excess = ((counts - expected) ** 2 / expected).sum() - freedom
    return bool(excess > _DEVIATIONS * np.sqrt(max(variance, 1.0)))


def _with_commonest_levels(sample: Sample) -> Sample:
    """As many as there are bins. The rest go where new levels do."""
    columns = list(sample.table.schema.columns)
    for index, column in enumerate(columns):
        if column.kind is Kind.NOMINAL and len(column.levels) > MAX_BINS:
            codes, weights = distinct(sample.column(index), sample.weights)
            commonest = codes[np.argsort(-weights, kind="stable")].astype(int)
            kept = np.sort(commonest[commonest != column.other][: MAX_BINS - column.has_other])
            levels = (column.levels[code] for code in kept)
            columns[index] = column.with_levels(levels, has_other=column.has_other)
    schema = replace(sample.table.schema, columns=tuple(columns))
    return replace(sample, table=sample.table.conform(schema))


def _screened(sample: Sample, rng: np.random.Generator) -> Sample:
    """Of very many columns, those that a forest makes most use of."""
    width = len(sample.table.schema.columns)
    if width <= _MOST_COLUMNS:
        return sample
    growth = Growth(columns_per_node=max(width // 8, _MOST_COLUMNS // 4), max_depth=8)
    binned, importance = Binned.by_quantiles(sample, _QUANTILES), np.zeros(width)
    for _ in range(_SCREENING_TREES):
        importance += grow(bootstrap(sample, rng), growth, rng, binned).importances
    kept = np.sort(np.argsort(-importance, kind="stable")[:_MOST_COLUMNS])
    schema, values = _cut(sample.table, sample.table.all_rows, kept)
    return replace(sample, table=replace(sample.table, schema=schema, values=values))


def _edges(sample: Sample, rng: np.random.Generator) -> Edges:
    """Quantiles, and the cuts of a greedy pilot tree: quantiles alone would blur a sharp threshold.

    The pilot has bins too. On a clean table it is grown again with finer ones around its cuts.
    """
    is_long = len(sample) > _LONG
    found_in = _ample_values if is_long else distinct
    table = sample.table
    ordered = [at for at, each in enumerate(table.schema.columns) if each.kind is not Kind.NOMINAL]
    read = side_by_side(
        lambda at: found_in(table.values[:, at], sample.weights), ordered, len(table)
    )
    values = dict(zip(ordered, read, strict=True))
    edges = {index: found[:-1] for index, (found, _) in values.items()}
    many = [index for index in edges if len(edges[index]) >= _QUANTILES + _PILOT_CUTS]
    even = {index: quantile_edges(*values[index], _QUANTILES) for index in many}
    fine = edges | {index: quantile_edges(*values[index], MAX_BINS) for index in many}
    for _ in range(_PILOTS if many else 0):
        tree, clean = _pilot(sample, fine, rng)
        heaviest_first = tree.nodes[np.argsort(-tree.weights, kind="stable")]
        (places, columns), exact = cuts_in_pool(heaviest_first), True
        for index in many:
            found, cuts = values[index][0], tree.pool[places[columns == index][:_PILOT_CUTS]]
            sharp = found[np.searchsorted(found, cuts, side="right") - 1]
            edges[index] = np.union1d(even[index], sharp)
            if clean and len(cuts) and len(found) > MAX_BINS:
                if is_long:
                    values[index] = distinct(sample.column(index), np.ones(len(sample)))
                finer = _around(values[index][0], fine[index], cuts)
                fine[index], exact = np.union1d(edges[index], finer), False
        if exact:
            break
    return edges


def _pilot(sample: Sample, edges: Edges, rng: np.random.Generator) -> tuple[Tree, bool]:
    """The tree, and whether it is clean. If it is not, a long table's first rows are enough."""
    greedy, parts = grow_long if len(sample) > _LONG else grow, [sample]
    if len(sample) > 2 * _PILOT_ROWS:
        first = sample.table.take(slice(_PILOT_ROWS))
        parts.insert(0, Sample(first, first.all_rows, sample.weights[:_PILOT_ROWS]))
    for part in parts:
        tree = greedy(part, Growth(max_depth=8), rng, Binned.of(part, edges))
        if tree.counts[tree.is_leaf].max(axis=1).sum() <= _CLEAN * tree.weights[0]:
            return tree, False
    return tree, True


def _ample_values(column: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """As `distinct`, from the first rows if they have more values than bins, and else from all.

    Those are a random sample. All rows count alike, since weights would need a far slower sort.
    """
    first = distinct(column[:_LONG], weights[:_LONG])
    return first if len(first[0]) > MAX_BINS else distinct(column, np.ones(len(column)))


def _around(values: Floats, edges: Floats, cuts: Floats) -> Floats:
    """Some of ``values``, evenly spread over the bins on both sides of each cut."""
    limits = np.r_[0, np.searchsorted(values, edges), len(values) - 1]
    bins = np.searchsorted(edges, cuts)
    low, high = limits[(bins - 1).clip(0)], limits[(bins + 2).clip(max=len(limits) - 1)]
    room = (MAX_BINS - _QUANTILES - _PILOT_CUTS) // len(cuts)
    return np.asarray(values[np.linspace(low, high, room, endpoint=False).astype(np.intp).ravel()])
