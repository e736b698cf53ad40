"""What the client asks of the shards while a tree grows. No answer changes a shard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.distributed.shards import Bins, Shard, on_grid
from clearwood.kernels import shards as kernels
from clearwood.kernels.shards import BLENDED, Paths
from clearwood.models.tree import Tree


class Scratch:
    """Room that a task uses again for each shard and tree.

    A Dask worker returns freed arrays to the system, so fresh ones cost more than the counting.
    """

    def __init__(self, shards: list[Shard]) -> None:
        size = max(len(shard.labels) for shard in shards)
        self.weights, self.lots = np.empty((2, size))
        self.ends, self.order = np.empty((2, size), np.int32)
        self.ones = np.ones(size)


@dataclass(frozen=True, eq=False)
class Draw:
    """The rows that one tree learns from: all, a bootstrap sample, or all but a fold.

    It is worked out from each row's position whenever it is needed, and so takes no memory.
    """

    seed: int = 0
    rates: Floats | None = None  # by class, how often a bootstrap draws each case on average
    fold: tuple[int, int] | None = None  # which one is held out, and of how many

    def weights(self, shard: Shard, scratch: Scratch, *, held_out: bool = False) -> Floats:
        size = len(shard.labels)
        given = scratch.ones[:size] if shard.weights is None else _writable(shard.weights)
        if self.rates is None and self.fold is None:
            return given
        lots, weights = scratch.lots[:size], scratch.weights[:size]
        kernels.draw_lots(self.seed, shard.first, lots)
        if self.fold is not None:
            fold, folds = self.fold
            lots *= folds
            np.multiply(given, (np.floor(lots, out=lots) == fold) == held_out, out=weights)
            return weights
        assert self.rates is not None
        np.multiply(given, self.rates[shard.labels], out=weights)
        kernels.poisson(lots, weights, weights)
        return weights


Request = tuple[Draw, Paths]  # some nodes of one tree
Packed = tuple[Array, ...]


class Arrivals(NamedTuple):
    """A shard's rows at the wanted nodes. Node ``n`` has ``rows[bounds[n] : bounds[n + 1]]``."""

    bounds: Array
    rows: Ints  # positions in the next four
    codes: Array
    labels: Array
    weights: Floats
    fractions: Floats  # how much of each row arrived, where missing values blend

    def packed(self) -> Packed:
        """The bounds, then copies of the last four that hold only these rows, in order."""
        return self.bounds, *(part.take(self.rows, axis=0) for part in self[2:])


def histograms(
    requests: Sequence[Request], starts: Array, classes: int, with_rows: bool, shards: list[Shard]
) -> Floats:
    """By wanted node, line and class. ``with_rows`` counts the true rows as one more class."""
    stops, scratch = np.cumsum([paths.wanted for _, paths in requests]), Scratch(shards)
    counts = np.zeros((stops[-1], starts[-1], classes + with_rows))
    for request, own in zip(requests, np.split(counts, stops[:-1]), strict=True):
        for shard in shards:
            found = _arrivals(*request, shard, scratch)
            fractions = found.fractions if with_rows else np.empty(0)
            kernels.count_into(own, _writable(starts), *found[:5], fractions)
    return counts


def rows_at(requests: Sequence[Request], shards: list[Shard]) -> dict[int, list[Packed]]:
    scratch = Scratch(shards)
    return {
        shard.first: [_arrivals(*request, shard, scratch).packed() for request in requests]
        for shard in shards
    }


def tally(tree: Tree, bins: Bins, draw: Draw, factors: Floats, shards: list[Shard]) -> Floats:
    """By node, the class weights and then the rows that reach it: the draw's fold, or else all."""
    amounts, scratch = np.zeros((len(tree.nodes), len(factors) + 1)), Scratch(shards)
    for shard in shards:
        weights = draw.weights(shard, scratch, held_out=True)
        rows = np.flatnonzero(weights * factors.take(shard.labels))
        if len(rows):
            table = bins.table(shard.codes.take(rows, axis=0), shard.labels[rows])
            amounts += np.column_stack(tree.tally(Sample(table, table.all_rows, weights[rows])))
    return amounts


def _arrivals(draw: Draw, paths: Paths, shard: Shard, scratch: Scratch) -> Arrivals:
    """They hold good until ``scratch`` is used again."""
    paths = Paths._make([*paths[:2], *(_writable(part) for part in paths[2:])])
    codes, labels, size = _writable(shard.codes), _writable(shard.labels), len(shard.labels)
    weights, ends = draw.weights(shard, scratch), scratch.ends[:size]
    kernels.route(paths, codes, weights, ends, np.empty(kernels.BLOCK, np.int32))
    if not len(paths.forks) or not len(blended := np.flatnonzero(ends == BLENDED)):
        bounds, rows = _grouped(ends, paths.wanted, scratch.order[:size])
        return Arrivals(bounds, rows, codes, labels, weights, scratch.ones[:size])
    (more_rows, more_ends), more_fractions = _spread(paths, codes, blended)
    ends = np.r_[ends, more_ends]
    bounds, order = _grouped(ends, paths.wanted, np.empty(len(ends), np.int32))
    rows, fractions = np.r_[:size, more_rows][order], np.r_[np.ones(size), more_fractions][order]
    parts = on_grid(weights[rows] * fractions, shard.grain), on_grid(fractions, shard.grain)
    in_order = np.arange(len(rows), dtype=np.int32)
    return Arrivals(bounds, in_order, codes.take(rows, axis=0), labels[rows], *parts)


def _writable(array: Any) -> Array:
    """What came over the wire may be read-only, for which a kernel would compile again."""
    return np.asarray(np.require(array, requirements="W"))


def _grouped(ends: Ints, wanted: int, order: Ints) -> tuple[Array, Ints]:
    bounds = np.zeros(wanted + 3, np.int64)
    kernels.group(ends, bounds, order)
    return bounds[1:-1] - bounds[1], order[bounds[1] :]


def _spread(paths: Paths, codes: Array, rows: Array) -> tuple[Array, Floats]:
    stack, room = np.empty((len(paths.forks) + 1, 2)), 4 * len(rows)
    while True:
        found, fractions = np.empty((2, room), np.int32), np.empty(room)
        count = kernels.spread(paths, codes, rows, found, fractions, stack)
        if count <= room:
            return found[:, :count], fractions[:count]
        room = count
