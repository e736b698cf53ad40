"""A score for each of many words, which a model adds up over a message."""

from dataclasses import dataclass

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.free_text.patterns import Pattern


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A message's score is the sum of those of the patterns that it has."""

    patterns: tuple[Pattern, ...]
    scores: Floats  # pattern x output
    weights: Floats  # pattern x class: the training weight of the rows that have it
    spread: float  # the importance of the words together, in the unit of its model's columns
    counted: bool = False  # whether a word counts each time that it comes; so do its weights
    # Where they are counted: all the different words, and their weight by class. These take in
    # the words that were too rare to keep.
    vocabulary: int = 0
    totals: tuple[float, ...] = ()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Lexicon)
            and (self.patterns, self.counted) == (other.patterns, other.counted)
            and np.array_equal(self.scores, other.scores)
        )

    def __hash__(self) -> int:
        return hash(self.scores.shape)
