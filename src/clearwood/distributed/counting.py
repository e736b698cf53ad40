"""What the client asks of the shards while a tree grows. No answer changes a shard."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample
from clearwood.distributed.shards import Bins, Shard, on_grid
from clearwood.kernels import shards as kernels
from clearwood.kernels.shards import BLENDED, Paths
from clearwood.models.tree import Tree


@dataclass(frozen=True, eq=False)
class Draw:
    """The rows that one tree learns from: all, a bootstrap sample, or all but a fold.

    It is worked out from each row's position whenever it is needed, and so takes no memory.
    """

    seed: int = 0
    rates: Floats | None = None  # by class, how often a bootstrap draws each case on average
    fold: tuple[int, int] | None = None  # which one is held out, and of how many

    def weights(self, shard: Shard, *, held_out: bool = False) -> Floats:
        size = len(shard.labels)
        weights = np.ones(size) if shard.weights is None else shard.weights.copy()
        if self.rates is None and self.fold is None:
            return weights
        lots = np.empty(size)
        kernels.draw_lots(self.seed, shard.first, lots)
        if self.fold is not None:
            weights *= (np.floor(lots * self.fold[1]) == self.fold[0]) == held_out
        if self.rates is not None:
            kernels.poisson(lots, weights * self.rates.take(shard.labels), weights)
        return weights


Request = tuple[Draw, Paths]  # some nodes of one tree


class Arrivals(NamedTuple):
    """A shard's rows at the wanted nodes. Node ``n`` has ``bounds[n]`` to ``bounds[n + 1]``."""

    bounds: Array
    codes: Array
    labels: Array
    weights: Floats
    fractions: Floats  # how much of each row arrived, where missing values blend


def histograms(
    requests: Sequence[Request], starts: Array, classes: int, with_rows: bool, shards: list[Shard]
) -> Floats:
    """By wanted node, line and class. ``with_rows`` counts the true rows as one more class."""
    stops = np.cumsum([paths.wanted for _, paths in requests])
    counts = np.zeros((stops[-1], starts[-1], classes + with_rows))
    for request, own in zip(requests, np.split(counts, stops[:-1]), strict=True):
        for shard in shards:
            rows = _arrivals(*request, shard)
            fractions = rows.fractions if with_rows else np.empty(0)
            kernels.count_into(own, starts.copy(), *rows[:4], fractions)
    return counts


def rows_at(requests: Sequence[Request], shards: list[Shard]) -> dict[int, list[Arrivals]]:
    return {shard.first: [_arrivals(*each, shard) for each in requests] for shard in shards}


def tally(tree: Tree, bins: Bins, draw: Draw, factors: Floats, shards: list[Shard]) -> Floats:
    """By node, the class weights and then the rows that reach it: the draw's fold, or else all."""
    amounts = np.zeros((len(tree.nodes), len(factors) + 1))
    for shard in shards:
        weights = draw.weights(shard, held_out=True)
        rows = np.flatnonzero(weights * factors.take(shard.labels))
        if len(rows):
            table = bins.table(shard.codes.take(rows, axis=0), shard.labels[rows])
            amounts += np.column_stack(tree.tally(Sample(table, table.all_rows, weights[rows])))
    return amounts


def _arrivals(draw: Draw, paths: Paths, shard: Shard) -> Arrivals:
    # Arrays that came over the wire may be read-only, for which a kernel would compile again.
    paths = Paths._make([*paths[:2], *(np.require(part, requirements="W") for part in paths[2:])])
    codes, weights = np.require(shard.codes, requirements="W"), draw.weights(shard)
    ends = np.empty(len(codes), np.int32)
    kernels.route(paths, codes, weights, ends, np.empty(kernels.BLOCK, np.int32))
    blended = np.flatnonzero(ends == BLENDED) if len(paths.forks) else ()
    if len(blended):
        (more_rows, more_ends), more_fractions = _spread(paths, codes, np.asarray(blended))
        ends = np.r_[ends, more_ends]
    bounds, order = np.zeros(paths.wanted + 3, np.int64), np.empty(len(ends), np.int32)
    kernels.group(ends, bounds, order)
    rows, bounds = order[bounds[1] :], bounds[1:-1] - bounds[1]
    if len(blended):
        fractions = np.r_[np.ones(len(codes)), more_fractions][rows]
        rows = np.r_[np.arange(len(codes)), more_rows][rows]
        weights = on_grid(weights[rows] * fractions, shard.grain)
        fractions = on_grid(fractions, shard.grain)
    else:
        weights, fractions = weights.take(rows), np.ones(len(rows))
    return Arrivals(bounds, codes.take(rows, axis=0), shard.labels.take(rows), weights, fractions)


def _spread(paths: Paths, codes: Array, rows: Array) -> tuple[Array, Floats]:
    stack, room = np.empty((len(paths.forks) + 1, 2)), 4 * len(rows)
    while True:
        found, fractions = np.empty((2, room), np.int32), np.empty(room)
        count = kernels.spread(paths, codes, rows, found, fractions, stack)
        if count <= room:
            return found[:, :count], fractions[:count]
        room = count
