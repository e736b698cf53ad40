"""Learners on the same held-out rows of a sample, and the differences between them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.learners.learner import Learner, generator, learn
from clearwood.metrics import Metric, Predictions, Scoring
from clearwood.metrics.intervals import REFIT_INFLATION, Z, variance
from clearwood.models.choice import Lead
from clearwood.models.decision import Decision
from clearwood.parallel import run_jobs


class Trial(NamedTuple):
    """One learner on one fold."""

    probabilities: Floats  # of the held-out rows
    size: int


@dataclass(frozen=True)
class Trials:
    """What each learner made of the held-out rows of the folds so far."""

    scoring: Scoring
    held: list[Sample] = field(default_factory=list)
    results: dict[str, list[Trial]] = field(default_factory=dict)

    def add(
        self,
        learners: Mapping[str, Learner],
        fold: tuple[Sample, Sample],
        seed: int,
        n_jobs: int | None,
    ) -> None:
        jobs = list(learners.values())
        found = run_jobs(_tried, (*fold, seed), jobs, label="Choosing", n_jobs=n_jobs)
        self.held.append(fold[1])
        for name, trial in zip(learners, found, strict=True):
            self.results.setdefault(name, []).append(trial)

    def size(self, name: str) -> float:
        return float(np.mean([trial.size for trial in self.results[name]]))

    def probabilities(self, name: str) -> Floats:
        return np.vstack([trial.probabilities for trial in self.results[name]])

    def predictions(self, probabilities: Floats) -> Predictions:
        return predictions_of(self.held, probabilities, self.scoring)


def predictions_of(held: Sequence[Sample], probabilities: Floats, scoring: Scoring) -> Predictions:
    """``probabilities`` are of the samples' rows, end to end."""
    table = held[0].table
    labels = np.concatenate([part.labels for part in held])
    weights = np.concatenate([part.weights for part in held])
    decided = Decision(scoring.costs).decide(table.schema, probabilities)
    predictions = Predictions.of(labels, decided, probabilities, weights)
    return predictions if table.cases is None else replace(predictions, cases=weights)


def lead(first: Predictions, second: Predictions, metric: Metric, scoring: Scoring) -> Lead:
    """By how much the first is better, on the same rows."""
    advantage = metric.sign * (metric.score(first, scoring) - metric.score(second, scoring)) + 0.0
    terms = metric.influence(first, scoring) - metric.influence(second, scoring)
    reach = Z * math.sqrt(REFIT_INFLATION * variance(first, terms))
    return advantage, advantage - reach, advantage + reach


def _tried(fold: tuple[Sample, Sample, int], learner: Learner) -> Trial:
    training, held, seed = fold
    model = learn(learner, training, generator(seed))
    return Trial(model.probabilities(held.table, held.rows), model.size)
