"""A sample and its chosen words as binned rows, with no table of floats in between."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats
from clearwood.data.schema import Schema
from clearwood.learners.additive.rows import BLOCK_ROWS, LocalRows, LocalSource, RowBlock
from clearwood.models.binned.terms import Axis


@dataclass(frozen=True, eq=False)
class WordSource(LocalSource):
    """Many messages have the same few words, so equal rows are passed over as one."""

    schema: Schema = field(kw_only=True)  # the sample's, and then the words

    @cached_property
    def _bits(self) -> dict[str, Array]:
        """By the name of a word's column: a bit for each row of the table."""
        bits: dict[str, Array] = {}
        for source, messages in self.sample.table.texts.items():
            own = {
                c.name: c.pattern for c in self.schema.columns if c.pattern and c.source == source
            }
            if own:
                bits |= zip(own, messages.bits(list(own.values())), strict=True)
        return bits

    def value_weights(self, name: str) -> tuple[Floats, Floats]:
        if name not in self._bits:
            return super().value_weights(name)
        has = np.unpackbits(self._bits[name])[self.sample.rows]
        return np.arange(2.0), np.bincount(has, self.sample.weights, 2).astype(np.float64)

    def binned(self, axes: Sequence[Axis]) -> LocalRows:
        sample, widest = self.sample, max([255, *(axis.size - 1 for axis in axes)])
        first, weights, cases = self._distinct(axes)
        are_same, blocks = np.array_equal(cases, weights), []
        for start in range(0, len(first), BLOCK_ROWS):
            places = first[part := slice(start, start + BLOCK_ROWS)]
            codes = np.empty((len(axes), len(places)), np.min_scalar_type(widest))
            for line, axis in zip(codes, axes, strict=True):
                line[:] = self._bins(axis, sample.rows[places])
            own = None if are_same else cases[part]
            blocks.append(RowBlock(codes, sample.labels[places], weights[part], own))
        return LocalRows(blocks, self.n_jobs if len(blocks) > 1 else None)

    def _distinct(self, axes: Sequence[Axis]) -> tuple[Array, Array, Array]:
        """The place of the first of each set of equal rows, and the set's weight and cases."""
        sample = self.sample
        keys = pd.factorize(sample.weights / sample.cases, size_hint=1)[0]
        keys = keys * sample.n_classes + sample.labels
        for axis in axes:
            if keys.max() >= 2**62 // axis.size:
                keys = np.unique(keys).searchsorted(keys)
            keys *= axis.size
            keys += self._bins(axis, sample.rows)
        order = keys.argsort(kind="stable")
        keys.sort()
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        weights, cases = (np.add.reduceat(x[order], starts) for x in (sample.weights, sample.cases))
        return order[starts], weights, cases

    def _bins(self, axis: Axis, rows: Array) -> Array:
        if (bits := self._bits.get(self.schema.names[axis.column])) is None:
            return axis.bins(self.sample.table.values[rows, axis.column])
        return np.asarray(axis.bins(np.arange(2.0)).astype(np.uint8)[np.unpackbits(bits)[rows]])
