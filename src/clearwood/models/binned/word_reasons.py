"""The words of a lexicon as reasons: each that raises the risk is ranked beside the columns."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.free_text.patterns import Pattern
from clearwood.data.lexicon import Lexicon
from clearwood.data.table import Table


@dataclass(frozen=True, eq=False)
class WordReasons:
    source: str  # the column of free text
    patterns: tuple[Pattern, ...]  # the riskiest first
    amounts: Floats
    texts: tuple[str, ...]
    code: str | None = None
    most: int | None = None  # of them in one row's reasons

    @classmethod
    def of(cls, source: str, lexicon: Lexicon, risks: Floats) -> Self:
        order = np.argsort(-risks, kind="stable")[: np.count_nonzero(risks > 0)]
        patterns = tuple(lexicon.patterns[at] for at in order.tolist())
        return cls(source, patterns, risks[order], tuple(each.text(source) for each in patterns))

    def reworded(self, code: str | None, text: str) -> Self:
        """The user's words for the whole column, which are then given once."""
        return replace(self, texts=(text,) * len(self.texts), code=code, most=1)

    def slots(self, count: int) -> int:
        """How many of a row's words can be among so many reasons."""
        return min(count, self.most or count, len(self.patterns))

    def leading(self, table: Table, count: int) -> Array:
        """Row x slot: the position of each of its riskiest patterns, or -1 once it has no more."""
        found = table.texts[self.source].counts(self.patterns).sorted_indices()
        places = found.indptr[:-1, None] + np.arange(self.slots(count))
        ended = places >= found.indptr[1:, None]
        return np.append(found.indices, -1)[np.where(ended, -1, places)]
