"""The cells of a column of free text, and the columns that are derived from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array, vstack

from clearwood.arrays import Array, Floats
from clearwood.data.free_text.counting import (
    are_blank,
    as_texts,
    count_all,
    count_given,
    count_words,
)
from clearwood.data.free_text.patterns import Pattern
from clearwood.data.schema import Column
from clearwood.data.table import Memo

_HANDFUL, _RARE_SHARE = 5, 0.1
_BLOCK_ROWS = 2**13  # of messages that are worked on together, to bound the memory


def fewest_messages(messages: int) -> int:
    """Among so many, a pattern that fewer have is too rare to learn from or to name."""
    return min(_HANDFUL, math.ceil(_RARE_SHARE * messages))


def _release_before(strings: Any) -> None:
    """Arrow keeps the memory that it has freed, where NumPy cannot use it."""
    if len(strings) >= _BLOCK_ROWS:
        pa.default_memory_pool().release_unused()


@dataclass(frozen=True, eq=False)
class Split:
    """Every pattern of some messages that a model could use. It knows no labels."""

    patterns: Any  # as count_all gives them
    counts: csr_array  # row x pattern
    places: dict[Pattern, int] = field(default_factory=dict)  # of those that have been named

    def named(self, places: Array) -> tuple[Pattern, ...]:
        found = {self.patterns[at]: at for at in places.tolist()}
        self.places.update(found)
        return tuple(found)


@dataclass(frozen=True, eq=False)
class Messages:
    """One for each row of a table."""

    strings: Any  # an Arrow array, in which a missing message is empty
    _memo: Memo = field(default_factory=Memo, init=False, repr=False)

    @classmethod
    def of(cls, cells: Any) -> Self:
        return cls(as_texts(cells))

    def __len__(self) -> int:
        return len(self.strings)

    def take(self, rows: Array | slice) -> "Messages":
        return Messages(self.strings[rows] if isinstance(rows, slice) else self.strings.take(rows))

    @property
    def values(self) -> Floats:
        """What stands for them in a table: NaN for a blank, and else 0."""
        return np.where(are_blank(self.strings), np.nan, 0.0)

    @cached_property
    def keys(self) -> Array:
        """A 64-bit hash of each, which its copies share."""
        blocks = (self.strings[part].to_numpy(zero_copy_only=False) for part in self._blocks)
        hashes = (pd.util.hash_array(block, categorize=False) for block in blocks)
        return np.concatenate([np.empty(0, np.uint64), *hashes])

    @property
    def split(self) -> Split:
        """Made once for all the folds. It leaves out what even a tenth of the rows would."""
        least = fewest_messages(math.ceil(len(pd.unique(self.keys)) / 10))

        def build() -> Split:
            _release_before(self.strings)
            split = Split(*count_all(self.strings, least))
            _release_before(self.strings)
            return split

        return self._memo.get_or_build("split", build)

    @property
    def words(self) -> Split:
        """The same with every word, however rare."""
        return self._memo.get_or_build("words", lambda: Split(*count_words(self.strings)))

    def counts(self, patterns: Sequence[Pattern], rows: slice = slice(None)) -> csr_array:
        """Row x pattern, for all the rows or for one block of them."""
        for split in list(self._memo.values()):
            if all(pattern in split.places for pattern in patterns):
                whole = len(self.strings[rows]) == len(self)
                counts = split.counts if whole else split.counts[rows]
                return counts[:, [split.places[pattern] for pattern in patterns]]
        if len(strings := self.strings[rows]) > _BLOCK_ROWS:
            return vstack([self.counts(patterns, block) for block in self._blocks], "csr")
        _release_before(strings)
        return count_given(strings, patterns)

    def bits(self, patterns: Sequence[Pattern]) -> Array:
        """Pattern x row, as `numpy.packbits` gives it: whether the row has the pattern."""
        blocks = (self.counts(patterns, rows).T.astype(bool).toarray() for rows in self._blocks)
        return np.hstack([np.packbits(block, axis=1) for block in blocks])

    def fill(self, values: Floats, columns: dict[int, Column]) -> None:
        """Write these columns, which are derived from the messages, into ``values``."""
        tests = {at: each.pattern for at, each in columns.items() if each.pattern is not None}
        lexicon = next((each.lexicon for each in columns.values() if each.lexicon), None)
        for rows in self._blocks:
            if tests:
                values[rows, list(tests)] = (self.counts(list(tests.values()), rows) > 0).toarray()
            if lexicon:
                counts = self.counts(lexicon.patterns, rows)
                counts.sort_indices()  # so that a sum does not depend on the order of the words
                scores = (counts if lexicon.counted else counts.sign()) @ lexicon.scores
                for at in columns.keys() - tests.keys():
                    values[rows, at] = scores[:, columns[at].output]

    @property
    def _blocks(self) -> list[slice]:
        return [slice(at, at + _BLOCK_ROWS) for at in range(0, len(self), _BLOCK_ROWS)]
