"""What one column adds to each class's score in naive Bayes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.lexicon import Lexicon
from clearwood.kernels.bayes import FARTHEST
from clearwood.models.softmax import safe_log


@dataclass(frozen=True, eq=False)
class LevelTerm:
    """A column with levels adds ``logs[level code]``."""

    column: int
    logs: Floats  # level x class; 0 for a level that no training row had
    binary: bool = False  # a numeric column whose levels are 0 and 1; above a half is 1

    def __call__(self, values: Floats) -> Floats:
        """Row x class: what these values add to the scores."""
        values = np.where(np.isnan(values), values, values > 0.5) if self.binary else values
        return self._by_class.take(np.fmin(values, len(self.logs)).astype(np.intp), axis=1).T

    @cached_property
    def _by_class(self) -> Floats:
        """Class x level, as scores are added up. The last level is for a missing value."""
        padded = np.zeros((self.logs.shape[1], len(self.logs) + 1))
        padded[:, :-1] = self.logs.T
        return padded


@dataclass(frozen=True, eq=False)
class GaussianTerm:
    """A number or date adds ``peak - z**2 / 2``: z = min(|x - mean| / deviation, FARTHEST)."""

    column: int
    means: Floats  # by class
    deviations: Floats  # by class, and positive

    @property
    def peaks(self) -> Floats:
        """The log density at each mean."""
        return -np.log(self.deviations) - math.log(2 * math.pi) / 2

    def __call__(self, values: Floats) -> Floats:
        """Row x class: what these values add to the scores."""
        with np.errstate(over="ignore"):
            z = np.minimum(np.abs(values[:, None] - self.means) / self.deviations, FARTHEST)
        return np.where(np.isnan(z), 0.0, self.peaks - z**2 / 2)


def word_logs(lexicon: Lexicon, alpha: float, class_totals: Floats) -> Floats:
    """Word x class: the log of its share of the class's words, with ``alpha`` added to each."""
    totals = np.array(lexicon.totals)
    added = np.where(totals > 0, alpha, 1.0)
    logs = safe_log((lexicon.weights + added) / (totals + added * lexicon.vocabulary))
    # A class with no rows borrows the commonest's words, so that none can make it win.
    return logs[:, np.where(class_totals > 0, np.arange(len(totals)), class_totals.argmax())]
