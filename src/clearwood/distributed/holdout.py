"""Evaluating on a Dask frame. Only the labels, the weights and the predictions come to the client.

The folds are made from those as they are in memory, and so hold the same rows.
"""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.distributed.fitting import learn_from, learner_of, roles_of
from clearwood.distributed.roles import Roles
from clearwood.distributed.survey import survey
from clearwood.distributed.tasks import Partitions
from clearwood.errors import ClearwoodError
from clearwood.evaluation.api import trial_for
from clearwood.evaluation.entrants import Outcome
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.task import Task
from clearwood.learners.learner import Learner
from clearwood.learners.nesting import own_seed
from clearwood.models.model import Model


def evaluate(
    estimator: Any,
    frame: Any,
    *,
    target: Any,
    weight: Any = None,
    test_size: float | None = None,
    costs: Any = None,
    positive: Any = None,
    random_state: Any = 0,
) -> Evaluation:
    """Learn from part of a Dask frame as :func:`fit` does, and test on a stratified holdout.

    The settings are those of :func:`fit` and of :func:`clearwood.evaluate`.
    """
    learner, partitions = learner_of(estimator), Partitions.of(frame)
    rows = Rows.of(partitions, roles_of(estimator, partitions, target, weight))
    name = type(estimator).__name__
    options = {"test_size": test_size, "costs": costs, "positive": positive}
    trial = trial_for(
        rows.task, {name: estimator}, "holdout", options | {"random_state": random_state}
    )
    return trial.evaluate(name, ClusterEntrant(learner, rows, own_seed(estimator)))


@dataclass(frozen=True, eq=False)
class Rows:
    """A table whose labels and weights are here, and whose columns are on a cluster."""

    partitions: Partitions
    roles: Roles
    lengths: list[int]
    task: Task

    @classmethod
    def of(cls, partitions: Partitions, roles: Roles) -> "Rows":
        parts = partitions.gathered(
            "Reading the labels", partitions.mapped(partial(_labels, roles))
        )
        lengths = [len(labels) for labels, _ in parts]
        if not any(lengths):
            raise ClearwoodError("The table has no rows. Give it some to learn from.")
        labels = pd.concat([labels for labels, _ in parts if len(labels)], ignore_index=True)
        weights = None if roles.weight is None else np.concatenate([each for _, each in parts])
        return cls(partitions, roles, lengths, Task(np.empty((len(labels), 0)), labels, weights))

    @property
    def sample(self) -> Sample:
        return self.task.sample

    def taken(self, positions: Array) -> Partitions:
        """Those rows alone. Each partition is sent one bit for each of its own."""
        chosen = np.zeros(sum(self.lengths), bool)
        chosen[positions] = True
        bits = map(np.packbits, np.split(chosen, np.cumsum(self.lengths)[:-1]))
        return replace(self.partitions, parts=self.partitions.mapped(_chosen, bits))


@dataclass(frozen=True, eq=False)
class ClusterEntrant:
    learner: Learner
    rows: Rows
    random_state: Any = 0
    test: None = None

    @property
    def table(self) -> Table:
        return self.rows.sample.table

    def run(self, train: Array, test: Ints, seed: int) -> Outcome:
        started = time.perf_counter()
        # The schema and the bins come from the training rows alone, but the classes are all there.
        training = self.rows.taken(np.intersect1d(train, self.rows.sample.rows, assume_unique=True))
        table = survey(training, self.rows.roles, self.table.schema)
        model = learn_from(table, self.learner, np.random.default_rng(seed))
        seconds, tested = time.perf_counter() - started, self.rows.taken(test)
        parts = tested.gathered("Testing", tested.mapped(partial(_probabilities, model)))
        probabilities = np.concatenate(parts)
        return Outcome.of(model, probabilities, seconds)


def _labels(roles: Roles, frame: Any) -> tuple[Any, Floats | None]:
    return frame[roles.target].reset_index(drop=True).copy(), roles.weights(frame)


def _chosen(frame: Any, bits: Array) -> Any:
    return frame[np.unpackbits(bits, count=len(frame)).view(bool)]


def _probabilities(model: Model, frame: Any) -> Floats:
    return model.predict_proba(frame.rename(columns=str))
