"""Any scikit-learn classifier or pipeline, given the user's own rows exactly as they were.

As a member of an ensemble it is a ``Foreign`` learner instead, and gets rows of the encoded table.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import (  # the first is public, for all its name
    _safe_indexing,
    get_tags,
    indexable,
)

from clearwood.arrays import Array, Ints
from clearwood.data.frames import as_input
from clearwood.data.sample import Sample
from clearwood.data.table import UNLABELLED, Table
from clearwood.errors import ClearwoodError
from clearwood.evaluation.entrants import Outcome
from clearwood.learners.foreign import Numbers, class_shares, seeded_clone, weight_parameter
from clearwood.models.model import Model


def needs_numbers(estimator: Any, data: Any) -> bool:
    """Whether one of scikit-learn's bare classifiers is about to be given text or gaps."""
    parts = [p for p in (estimator, *estimator.get_params().values()) if hasattr(p, "get_params")]
    if any(isinstance(p, Pipeline) or not p.__module__.startswith("sklearn.") for p in parts):
        return False
    if hasattr(data, "toarray"):
        return False
    frame = pd.DataFrame(as_input(data)[0], copy=False)
    if any(hasattr(part, "categorical_features") for part in parts):
        frame = frame.select_dtypes(exclude="category")
    if any(dtype.kind not in "fiub" for dtype in frame.dtypes):
        return True
    return bool(frame.isna().any(axis=None)) and not get_tags(estimator).input_tags.allow_nan


@dataclass(frozen=True, eq=False)
class OutsideEntrant:
    estimator: Any
    table: Table
    test: Table | None
    random_state: Any  # for steps that have no seed of their own
    given: tuple[Any, Any] | None = None  # X to train and test on; None makes numbers of the tables

    def run(self, train: Array, test: Ints, seed: int) -> Outcome:
        try:
            return self._run(train, test, seed)
        except ClearwoodError:
            raise
        except (ValueError, TypeError) as error:
            name = type(self.estimator).__name__
            raise ClearwoodError(f"{name} failed on the rows of a fold: {error}") from error

    def _inputs(self, train: Array, test: Ints) -> tuple[Any, Any]:
        if self.given is not None:
            return _rows(self.given[0], train), _rows(self.given[1], test)
        sample = Sample.of(self.table, train).narrowed()
        numbers = Numbers.learned(sample, self.estimator)
        tested = sample.table if self.test is None else self.test.conform(sample.table.schema)
        return numbers(sample.table, train), numbers(tested, test)

    def _run(self, train: Array, test: Ints, seed: int) -> Outcome:
        schema, codes = self.table.schema, self.table.labels
        assert codes is not None
        weights = np.ones(len(codes)) if self.table.weights is None else self.table.weights
        train = train[(codes[train] != UNLABELLED) & (weights[train] > 0)]
        estimator, extra = seeded_clone(self.estimator, np.random.default_rng(seed)), {}
        if self.table.weights is not None:
            if (key := weight_parameter(estimator)) is None:
                raise ClearwoodError(
                    f"{type(_final(estimator)).__name__} takes no weights. "
                    "Leave out sample_weight, or that estimator."
                )
            extra[key] = weights[train]
        training, rows = self._inputs(train, test)
        started = time.perf_counter()
        estimator.fit(training, schema.labels[codes[train]], **extra)
        seconds = time.perf_counter() - started

        labels, places = np.unique(np.ravel(estimator.predict(rows)), return_inverse=True)
        predicted = self._codes(labels)[places]
        probabilities = np.zeros((len(test), len(schema.classes)))
        # A class that the fold lacks keeps its column.
        probabilities[:, self._codes(estimator.classes_)] = class_shares(estimator, rows)
        size, kind = _size(_final(estimator))
        return Outcome(
            probabilities, predicted, size, seconds, kind, hasattr(estimator, "predict_proba")
        )

    def _codes(self, labels: Any) -> Ints:
        schema, source = self.table.schema, f"The prediction of {type(self.estimator).__name__}"
        return np.array([schema.class_code(label, source) for label in labels], np.int32)


def _rows(data: Any, rows: Array) -> Any:
    return _safe_indexing(indexable(data)[0], rows)


def _final(estimator: Any) -> Any:
    """The classifier at the end of a pipeline, or the one that a search chose."""
    if isinstance(estimator, Pipeline):
        return _final(estimator.steps[-1][1])
    return _final(estimator.best_estimator_) if hasattr(estimator, "best_estimator_") else estimator


def _size(estimator: Any) -> tuple[int | None, str]:
    if isinstance(model := getattr(estimator, "model_", None), Model) and model.size:
        return model.size, model.kind
    if hasattr(estimator, "get_n_leaves"):
        return int(estimator.get_n_leaves()), "tree"
    members = np.ravel(np.array(list(getattr(estimator, "estimators_", [])), object))
    if len(members) and all(hasattr(member, "get_n_leaves") for member in members):
        return sum(int(member.get_n_leaves()) for member in members), "ensemble"
    return None, "foreign"
