"""Quantile bins that do not depend on how the rows are partitioned or ordered.

They come from the rows whose numbers have the lowest hashes. The lowest of two such samples are
the lowest of both partitions together, so samples merge exactly.

References
----------
Cohen, E. and Kaplan, H. (2007). Summarizing data using bottom-k sketches. PODC.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data import binning
from clearwood.data.sample import Sample
from clearwood.kernels.sampling import add_hashes
from clearwood.parallel import run_jobs, side_by_side

_ROWS = 2**15  # 128 for each bin
_FEWEST_ROWS, _MOST_CELLS = 2**12, 2**22  # a wide table's sample is shorter


@dataclass(frozen=True)
class Sketch:
    size: int  # the most rows that it keeps
    hashes: Array  # distinct and rising: rows with the same numbers are kept as one
    rows: Floats  # how many those are
    weights: Floats
    values: Mapping[str, Array]
    distinct: Mapping[str, Floats | None]  # all of a column's values, if each can have a bin

    @classmethod
    def of(cls, numbers: Mapping[str, Floats], weights: Floats, width: int) -> "Sketch":
        hashes, distinct = _summary(numbers, len(weights))
        whole = cls(_size(width), hashes, np.ones(len(weights)), weights, numbers, distinct)
        return whole._thinned()

    @classmethod
    def of_sample(cls, sample: Sample, n_jobs: int | None = None) -> "Sketch":
        """A part at a time, so that the table is never copied whole."""
        columns = sample.table.schema.columns
        places = {column.name: at for at, column in enumerate(columns) if not column.has_levels}
        size = _size(len(columns))

        def of_part(_: None, part: slice) -> tuple[Array, dict[str, Floats | None]]:
            values = np.require(sample.values(part), requirements=("F", "W"))
            return _summary({name: values[:, at] for name, at in places.items()}, len(values))

        parts = run_jobs(of_part, None, sample.parts(size), label="Binning", n_jobs=n_jobs)
        hashes = np.concatenate([own for own, _ in parts])
        distinct = {name: _union([found[name] for _, found in parts]) for name in places}
        # Each row's number stands in for its values, until it is known which rows are kept.
        kept = cls(size, hashes, np.ones(len(sample)), sample.weights, {"": sample.rows}, distinct)
        kept = kept._thinned()
        rows, values = kept.values[""], sample.table.values
        taken = side_by_side(lambda at: values[:, at][rows], [*places.values()], len(sample))
        return replace(kept, values=dict(zip(places, taken, strict=True)))

    def merged(self, other: "Sketch") -> "Sketch":
        values, distinct = {}, {}
        for name in {*self.values, *other.values}:
            values[name] = np.r_[self.column(name), other.column(name)]
            distinct[name] = _union([x.distinct.get(name, np.empty(0)) for x in (self, other)])
        hashes, rows = np.r_[self.hashes, other.hashes], np.r_[self.rows, other.rows]
        weights = np.r_[self.weights, other.weights]
        return Sketch(self.size, hashes, rows, weights, values, distinct)._thinned()

    def column(self, name: str) -> Floats:
        return self.values[name] if name in self.values else np.full(len(self.hashes), np.nan)

    def edges(self, name: str, most: int) -> Floats:
        """The edges of up to ``most`` bins of about equal weight."""
        distinct = self.distinct.get(name, np.empty(0))
        if distinct is not None and len(distinct) <= most:
            return distinct[:-1]
        return binning.quantile_edges(*binning.distinct(self.column(name), self.weights), most)

    def value_weights(self, name: str) -> tuple[Floats, Floats]:
        """A column's known values, rising, and their weights. Of few values, none is missed."""
        values, weights = binning.distinct(self.column(name), self.weights)
        every = self.distinct.get(name)
        if every is None or len(every) == len(values):
            return values, weights
        padded = np.full(len(every), self.weights.min())
        padded[np.searchsorted(every, values)] = weights
        return every, padded

    def _thinned(self) -> "Sketch":
        rising = np.sort(self.hashes)
        steps = np.flatnonzero(rising[1:] != rising[:-1])
        limit = rising[steps[self.size - 1] if len(steps) >= self.size else -1]
        low = np.flatnonzero(self.hashes <= limit)
        hashes, first, same = np.unique(self.hashes[low], return_index=True, return_inverse=True)
        rows, weights = (np.bincount(same, x[low]).astype(float) for x in (self.rows, self.weights))
        values = {name: column[low[first]] for name, column in self.values.items()}
        return Sketch(self.size, hashes, rows, weights, values, self.distinct)


def _summary(numbers: Mapping[str, Floats], rows: int) -> tuple[Array, dict[str, Floats | None]]:
    """Each row's hash, and each column's values if they are few."""
    hashes = np.zeros(rows, np.uint64)
    for name, values in numbers.items():
        add_hashes(values, values.view(np.uint64), zlib.crc32(name.encode()), hashes)
    return hashes, {name: binning.few_distinct(values) for name, values in numbers.items()}


def _union(parts: Sequence[Floats | None]) -> Floats | None:
    few = [part for part in parts if part is not None]
    if len(few) < len(parts):
        return None
    return few[0] if len(few) == 1 else binning.few_distinct(np.concatenate(few))


def _size(width: int) -> int:
    return max(_FEWEST_ROWS, min(_ROWS, _MOST_CELLS // width))
