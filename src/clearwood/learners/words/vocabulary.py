"""The patterns that enough of a sample's messages have, and the rows to judge them on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array

from clearwood.arrays import Array
from clearwood.data.free_text.patterns import Pattern
from clearwood.data.free_text.tokens import UNSPACED, is_among
from clearwood.data.messages import Split, fewest_messages
from clearwood.data.sample import Sample


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Of one column of free text. Copies of a message count once, and weights not at all."""

    source: str
    counts: csr_array  # the sample's rows x these patterns
    _split: Split
    _places: Array  # in the split

    @classmethod
    def of(cls, sample: Sample, source: str, *, only_words: bool = False) -> Self:
        messages = sample.table.texts[source]
        split = messages.words if only_words else messages.split
        counts = split.counts if len(sample) == len(messages) else split.counts[sample.rows]
        is_first = ~pd.Series(messages.keys[sample.rows]).duplicated().to_numpy()
        distinct = counts if is_first.all() else counts[is_first]
        holders = np.bincount(distinct.indices, minlength=counts.shape[1])
        kept = holders >= fewest_messages(int(is_first.sum()))
        places = np.flatnonzero(kept)
        return cls(source, counts if len(places) == len(kept) else counts[:, places], split, places)

    def __len__(self) -> int:
        return len(self._places)

    @property
    def present(self) -> csr_array:
        """1 where a row has a pattern."""
        counts = self.counts
        return csr_array((np.ones(counts.nnz), counts.indices, counts.indptr), counts.shape)

    @property
    def present_by_column(self) -> csc_array:
        counts = self.counts.tocsc()
        return csc_array((np.ones(counts.nnz), counts.indices, counts.indptr), counts.shape)

    def patterns(self, places: Array | None = None) -> tuple[Pattern, ...]:
        return self._split.named(self._places if places is None else self._places[places])

    def spelt_out(self, places: Array) -> list[Pattern]:
        """The same, with a pair for each character of an unspaced script that only comes in it.

        The two hold for the same rows, but the pair is a word that people can read.
        """
        patterns = list(self.patterns(places))
        for at, pattern in enumerate(patterns):
            if pattern.kind == "word" and is_among(pattern.value, UNSPACED):
                has = self.counts[:, [places[at]]].toarray().ravel() > 0
                shared = np.bincount(self.counts[has].indices, minlength=len(self))
                alike = self.patterns(
                    np.flatnonzero((shared == has.sum()) & (shared == self._rows_with))
                )
                pairs = (x for x in alike if x.kind == "pair" and pattern.value in x.value.split())
                patterns[at] = next(pairs, pattern)
        return list(dict.fromkeys(patterns))

    @cached_property
    def _rows_with(self) -> Array:
        return np.bincount(self.counts.indices, minlength=len(self))


def as_evidence(sample: Sample) -> Sample:
    """With weights that add up to Kish's number of cases: a resampled copy tells nothing new."""
    weights = sample.weights
    return sample.reweighted(weights * (weights.sum() / (weights**2 / sample.cases).sum()))
