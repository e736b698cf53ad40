"""Which of two sets of predictions is the better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from clearwood.arrays import Floats
from clearwood.metrics import METRICS, Metric, Predictions, Scoring
from clearwood.metrics.intervals import REFIT_INFLATION, Z, variance
from clearwood.models.choice import Lead

LEVEL = 0.2  # in margins, a lead too small to count: 0.002 of AUC, or 0.4 points of accuracy
_TINY = 1e-12


@dataclass(frozen=True)
class Judge:
    """The metrics by which predictions of the same rows are compared. Each counts in units of its
    margin, so that 0.01 of AUC is worth 2 points of accuracy."""

    metrics: Sequence[Metric]
    scoring: Scoring

    @classmethod
    def usual(cls, classes: int, scoring: Scoring) -> Self:
        """By the decisions and, where there are two classes, by the ranking too."""
        names = ["auc"] * (classes == 2) + ["accuracy" if scoring.costs is None else "cost"]
        return cls([METRICS[name] for name in names], scoring)

    def scores(self, tested: Predictions) -> dict[str, float]:
        return {metric.name: metric.score(tested, self.scoring) for metric in self.metrics}

    def leads(self, first: Predictions, second: Predictions) -> dict[str, Lead]:
        """By metric, how much better the first is."""
        leads = {}
        for metric in self.metrics:
            lead, terms = self._lead(metric, first, second)
            reach = Z * math.sqrt(REFIT_INFLATION * variance(first, terms))
            leads[metric.name] = lead, lead - reach, lead + reach
        return leads

    def advantage(self, first: Predictions, second: Predictions) -> tuple[float, float]:
        """The first's lead over all the metrics, in margins, and its standard error."""
        total, terms = 0.0, np.zeros(len(first))
        for metric in self.metrics:
            margin = max(_TINY, *(metric.margin_behind(x, self.scoring) for x in (first, second)))
            lead, own = self._lead(metric, first, second)
            total, terms = total + lead / margin, terms + own / margin
        return total, math.sqrt(variance(first, terms))

    def clearly_beats(self, first: Predictions, second: Predictions, z: float = Z) -> bool:
        lead, error = self.advantage(first, second)
        return lead > max(z * error, LEVEL)

    def _lead(
        self, metric: Metric, first: Predictions, second: Predictions
    ) -> tuple[float, Floats]:
        """With each row's term in it. A metric that these rows leave undefined gives no lead."""
        lead = metric.score(first, self.scoring) - metric.score(second, self.scoring)
        if math.isnan(lead):
            return 0.0, np.zeros(len(first))
        terms = metric.influence(first, self.scoring) - metric.influence(second, self.scoring)
        return round(metric.sign * lead, 12) + 0.0, metric.sign * terms
