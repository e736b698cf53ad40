"""Binned rows, and the sums over them that are all that fitting ever sees.

Rows come in blocks, and each sum is a function of one block. So the blocks may be in this
process or on a cluster's workers.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial, reduce
from itertools import pairwise
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.sketch import Sketch
from clearwood.kernels.additive import (
    QUANTUM,
    ROUNDER,
    Layout,
    add_by_cell,
    add_scores,
    logistic_derivatives,
)
from clearwood.kernels.histogram import new_counter
from clearwood.models.binned.terms import Axis
from clearwood.models.model import Model
from clearwood.models.softmax import safe_log
from clearwood.parallel import may_share, run_jobs, side_by_side

BLOCK_ROWS = 2**14  # so that a block's scores and gradients stay in the processor's cache
_SCALINGS, _SCALED = 30, 1e-3  # the most steps for a constant, and the last one's size
_RUNS = 8  # the most threads that share a pass


@dataclass(frozen=True, eq=False)
class CellGrid:
    """The cells of one term: the bins of one column, or those of two in coarser form."""

    places: tuple[int, ...]  # its columns, as lines of a block's codes
    shape: tuple[int, ...]
    lookups: tuple[Array, ...] = ()  # for a pair, the coarse bin of each code; 256 cells at most

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def layout_of(grids: Sequence[CellGrid]) -> Layout:
    columns, lookup_starts = np.full((2, len(grids), 2), -1, np.int64)
    lookups, filled = [np.empty(0, np.int64)], 0
    for term, grid in enumerate(grids):
        columns[term, : len(grid.places)] = grid.places
        for side, lookup in enumerate(grid.lookups):
            lookups.append(lookup if side else lookup * grid.shape[1])
            lookup_starts[term, side], filled = filled, filled + len(lookup)
    starts = np.cumsum([0, *(grid.size for grid in grids)], dtype=np.int64)
    return Layout(
        starts,
        columns,
        lookup_starts,
        np.concatenate(lookups),
        max((grid.size for grid in grids), default=0),
    )


def end_to_end(tables: Sequence[Floats]) -> Floats:
    """Output x cell, from tables whose last axis is the output."""
    return np.concatenate([table.reshape(-1, table.shape[-1]) for table in tables]).T.copy()


@dataclass(frozen=True, eq=False)
class RowBlock:
    codes: Array  # axis x row: the row's bin
    labels: Ints
    weights: Floats
    cases: Floats | None = None  # where they are not the weights

    @classmethod
    def of(
        cls, axes: Sequence[Axis], values: Floats, labels: Ints, weights: Floats, cases: Floats
    ) -> Self:
        """``values`` is row x column."""
        widest = max([255, *(axis.size - 1 for axis in axes)])
        codes = np.empty((len(axes), len(labels)), np.min_scalar_type(widest))
        for line, axis in zip(codes, axes, strict=True):
            line[:] = axis.bins(values[:, axis.column])
        return cls(codes, labels, weights, None if np.array_equal(cases, weights) else cases)

    def __sizeof__(self) -> int:
        """Dask places and spills its data by this."""
        return sum(array.nbytes for array in vars(self).values() if array is not None)

    def scores(self, layout: Layout, base: Floats, tables: Floats) -> Floats:
        """Output x row: ``base`` plus each term's entry in ``tables``, which is output x cell."""
        scores = np.empty((len(base), len(self.labels)))
        add_scores(
            self.codes,
            layout,
            np.array(base, np.float64),
            tables,
            np.empty_like(self.codes[0]),
            scores,
        )
        return scores

    def by_cell(self, layout: Layout, amounts: Floats) -> Floats:
        """Kind x cell: the sums of ``amounts``, which is kind x row."""
        kinds, cells = len(amounts), layout.starts[-1]
        if kinds % 2:  # the kernel adds two at a time
            amounts = np.vstack([amounts, amounts[:1]])
        twos = np.ascontiguousarray(amounts).reshape(-1, 2, len(self.labels))
        sums, counter = np.zeros((len(twos), 2 * cells)), new_counter(layout.widest, 2)
        add_by_cell(self.codes, layout, twos, np.empty_like(self.codes[0]), counter, sums)
        return sums.reshape(-1, cells, 2).swapaxes(1, 2).reshape(-1, cells)[:kinds]


class BinnedRows(Protocol):
    def total(self, function: Callable[..., Array], *arguments: Any) -> Array:
        """The sum of ``function(block, *arguments)`` over the blocks: one pass over the rows."""


class RowSource(Protocol):
    """Rows that are yet to be binned: a sample in memory, or a table on a cluster."""

    @property
    def count(self) -> int: ...

    def value_weights(self, name: str) -> tuple[Floats, Floats]:
        """A numeric or date column's distinct values, rising, and the weight of each."""

    def value_cases(self, name: str) -> tuple[Floats, Floats]:
        """The same values, and about how many cases have each."""

    def binned(self, axes: Sequence[Axis]) -> BinnedRows: ...


@runtime_checkable
class SourceLearner(Protocol):
    """A learner that needs only sums over rows, and so runs on a cluster as it does in memory."""

    def fit_source(self, source: RowSource, sample: Sample) -> Model:
        """Only the schema, the class totals and the costs are read from ``sample``."""


@dataclass(frozen=True, eq=False)
class LocalSource:
    sample: Sample
    n_jobs: int | None = None

    @property
    def count(self) -> int:
        return len(self.sample)

    def value_weights(self, name: str) -> tuple[Floats, Floats]:
        return self._by_weights(name)

    def value_cases(self, name: str) -> tuple[Floats, Floats]:
        return self._by_cases(name)

    @cached_property
    def _by_weights(self) -> Callable[[str], tuple[Floats, Floats]]:
        sketch = Sketch.of_sample(self.sample, self.n_jobs)
        of_column = cache(sketch.value_weights)
        if may_share(self.count):  # each will be asked for
            side_by_side(of_column, list(sketch.values), self.count)
        return of_column

    @cached_property
    def _by_cases(self) -> Callable[[str], tuple[Floats, Floats]]:
        if np.array_equal(self.sample.cases, self.sample.weights):
            return self._by_weights
        by_cases = self.sample.reweighted(self.sample.cases)
        return Sketch.of_sample(by_cases, self.n_jobs).value_weights

    def binned(self, axes: Sequence[Axis]) -> "LocalRows":
        blocks = blocks_of(self.sample, axes, self.n_jobs)
        return LocalRows(blocks, self.n_jobs if len(blocks) > 1 else None)


def blocks_of(sample: Sample, axes: Sequence[Axis], n_jobs: int | None = None) -> list[RowBlock]:
    parts = sample.parts(BLOCK_ROWS)
    return run_jobs(partial(_block, axes), sample, parts, label="Binning", n_jobs=n_jobs)


def _block(axes: Sequence[Axis], sample: Sample, part: slice) -> RowBlock:
    return RowBlock.of(
        axes, sample.values(part), sample.labels[part], sample.weights[part], sample.cases[part]
    )


@dataclass(frozen=True, eq=False)
class LocalRows:
    blocks: Sequence[RowBlock]
    n_jobs: int | None

    def total(self, function: Callable[..., Array], *arguments: Any) -> Array:
        # The runs of blocks are the same for any number of threads, and so is the rounding.
        runs = [self.blocks[start::_RUNS] for start in range(min(_RUNS, len(self.blocks)))]
        add_up = partial(total_of, function)
        return reduce(np.add, run_jobs(add_up, arguments, runs, label="Adding", n_jobs=self.n_jobs))

    def thinned(self) -> "LocalRows":
        """About one block of evenly spaced rows, weighted up, for sums that need not be exact."""
        if (step := len(self.blocks)) <= 2:
            return self
        parts = [(x.codes[:, ::step], x.labels[::step], x.weights[::step]) for x in self.blocks]
        codes, labels, weights = (np.concatenate(x, axis=-1) for x in zip(*parts, strict=True))
        return LocalRows([RowBlock(np.ascontiguousarray(codes), labels, step * weights)], None)


def total_of(
    function: Callable[..., Array], arguments: tuple[Any, ...], blocks: Iterable[RowBlock]
) -> Array:
    return reduce(np.add, (function(block, *arguments) for block in blocks))


def class_weights(rows: BinnedRows, grids: Sequence[CellGrid], classes: int) -> list[Floats]:
    """For each grid, cell x class."""
    layout = layout_of(grids)
    return np.split(rows.total(_class_weights, layout, classes).T, layout.starts[1:-1])


def _class_weights(block: RowBlock, layout: Layout, classes: int) -> Floats:
    return block.by_cell(layout, (block.labels == np.arange(classes)[:, None]) * block.weights)


@dataclass(frozen=True, eq=False)
class Derivatives:
    """Of the log likelihood, by the score of each cell. Arrays are output x cell, for each grid."""

    loss: float
    gradients: list[Floats]  # sums of y - p
    hessians: list[Floats]  # sums of p (1 - p)


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Logistic with one output, which is one class's log odds; softmax with more."""

    rows: BinnedRows
    outputs: Array  # the class of each
    totals: Floats  # the weight of each class
    effective_rows: float  # Kish's effective sample size

    @property
    def scale(self) -> float:
        """From sums of weights to effective rows."""
        return self.effective_rows / float(self.totals.sum())

    def beats_constant(
        self, base: Floats, grids: Sequence[CellGrid], tables: Sequence[Floats]
    ) -> bool:
        """Whether a model's loss is the lower. Its tables go by bin, and then by output."""
        at = self.derivatives(layout_of(grids), base, end_to_end(tables), layout_of(grids[:1]))
        totals = self.totals[self.totals > 0]
        return bool(at.loss < self.scale * totals @ np.log(totals.sum() / totals))

    def best_constant(
        self, base: Floats, grids: Sequence[CellGrid], tables: Sequence[Floats]
    ) -> Floats:
        """For these tables, by iterative scaling of the classes' odds from a nearby ``base``."""
        scored, summed, scores = layout_of(grids), layout_of(grids[:1]), end_to_end(tables)
        seen = self.scale * self.totals[self.outputs]
        for _ in range(_SCALINGS):
            at = self.derivatives(scored, base, scores, summed)
            expected = seen - at.gradients[0].sum(axis=1)
            step = safe_log(seen) - safe_log(expected)
            if len(base) == 1:
                step -= safe_log(self.effective_rows - seen) - safe_log(
                    self.effective_rows - expected
                )
            base = base + step
            if np.abs(step).max() < _SCALED:
                break
        return base

    def derivatives(
        self, scored: Layout, base: Floats, tables: Floats, summed: Layout
    ) -> Derivatives:
        """By the cells of ``summed``, where the rows have the scores of ``scored``."""
        sums = self.rows.total(_derivatives, self.outputs, scored, base, tables, summed)
        sums *= self.scale
        spans = list(pairwise(summed.starts.tolist()))
        gradients, hessians = (
            [kind[:, start:stop] for start, stop in spans]
            for kind in sums[1:].reshape(2, len(base), -1)
        )
        return Derivatives(sums[0], gradients, hessians)


def _derivatives(
    block: RowBlock, outputs: Array, scored: Layout, base: Floats, tables: Floats, summed: Layout
) -> Array:
    """The loss, the gradients and the hessians, end to end."""
    scores = block.scores(scored, base, tables)
    if len(outputs) == 1:  # the other class then has the score 0
        amounts = np.empty((2, len(block.labels)))
        loss = logistic_derivatives(
            scores[0], block.labels, int(outputs[0]), block.weights, amounts
        )
        return np.append(loss, block.by_cell(summed, amounts))
    actual, highest = block.labels == outputs[:, None], scores.max(axis=0)
    odds = np.exp(scores - highest)
    normaliser = odds.sum(axis=0)
    losses = np.log(normaliser) + highest - (scores * actual).sum(axis=0)
    risks = odds / normaliser
    amounts = quantised(np.vstack([actual - risks, risks * (1 - risks) + QUANTUM, losses]))
    amounts *= block.weights
    return np.append(amounts[-1].sum(), block.by_cell(summed, amounts[:-1]))


def quantised(amounts: Floats) -> Floats:
    """Rounded to multiples of the quantum."""
    rounded = amounts + ROUNDER
    rounded -= ROUNDER
    return rounded
