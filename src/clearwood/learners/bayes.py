"""Naive Bayes: count once, and keep the counts."""

from dataclasses import dataclass

import numpy as np

from clearwood.data.sample import Sample
from clearwood.learners.settings import check_number
from clearwood.models.bayes import Bayes
from clearwood.models.bayes_counts import Counts


@dataclass(frozen=True, kw_only=True)
class NaiveBayes:
    """Costs change only the decision. To learn in parts, add up each part's ``Counts.of``."""

    alpha: float = 1.0

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 1e100)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Bayes:
        return Bayes(schema=sample.table.schema, counts=Counts.of(sample), alpha=float(self.alpha))
