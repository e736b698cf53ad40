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
    def _holders(self) -> dict[str, Array]:
        """By the name of a word's column: the places in the sample of the rows that have it."""
        holders = {}
        for source, messages in self.sample.table.texts.items():
            own = {
                c.name: c.pattern for c in self.schema.columns if c.pattern and c.source == source
            }
            if own:
                counts = messages.counts(list(own.values()))[self.sample.rows].tocsc()
                holders |= zip(own, np.split(counts.indices, counts.indptr[1:-1]), strict=True)
        return holders

    def value_weights(self, name: str) -> tuple[Floats, Floats]:
        if name not in self._holders:
            return super().value_weights(name)
        has = self.sample.weights[self._holders[name]].sum()
        return np.arange(2.0), np.array([max(self.sample.weights.sum() - has, 0), has])

    def binned(self, axes: Sequence[Axis]) -> LocalRows:
        sample, widest = self.sample, max([255, *(axis.size - 1 for axis in axes)])
        codes = np.empty((len(axes), len(sample)), np.min_scalar_type(widest))
        kinds = pd.factorize(sample.weights / sample.cases)[0] * sample.n_classes + sample.labels
        for line, axis in zip(codes, axes, strict=True):
            if (holders := self._holders.get(self.schema.names[axis.column])) is None:
                line[:] = axis.bins(sample.column(axis.column))
            else:
                line[:], line[holders] = axis.bins(np.arange(2.0))
            if kinds.max() >= 2**62 // axis.size:
                kinds = pd.factorize(kinds)[0]
            kinds = kinds * axis.size + line
        _, first, kinds = np.unique(kinds, return_index=True, return_inverse=True)
        weights: Array = np.bincount(kinds, sample.weights)
        cases: Array = np.bincount(kinds, sample.cases)
        are_same, blocks = np.array_equal(cases, weights), []
        for start in range(0, len(first), BLOCK_ROWS):
            rows = first[part := slice(start, start + BLOCK_ROWS)]
            own = None if are_same else cases[part]
            blocks.append(
                RowBlock(codes.take(rows, axis=1), sample.labels[rows], weights[part], own)
            )
        return LocalRows(blocks, self.n_jobs if len(blocks) > 1 else None)
