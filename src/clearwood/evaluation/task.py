"""The user's rows and settings, made ready for any number of estimators."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from clearwood.data.encode import encode, encode_for
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.data.target import case_counts, learn_classes, read_classes
from clearwood.errors import ClearwoodError
from clearwood.evaluation.entrants import Entrant, LearnerEntrant
from clearwood.evaluation.plan import (
    Plan,
    make_plan,
    plan_for_test,
    plan_from_splits,
    refuse_settings,
)
from clearwood.learners.foreign import as_learner
from clearwood.learners.learner import Learner
from clearwood.learners.nesting import own_seed, own_setting


@dataclass(frozen=True, eq=False)
class Task:
    X: Any
    y: Any
    sample_weight: Any = None
    test: Any = None  # (X, y) or (X, y, sample_weight)
    _encoded: dict[str, tuple[Table, Table | None]] = field(default_factory=dict, init=False)

    @cached_property
    def sample(self) -> Sample:
        """Labels and weights alone: a pipeline's X may be text or sparse, and need no encoding."""
        rows = row_count(self.X)
        schema, labels = learn_classes(self.y, rows)
        weights = case_counts(self.sample_weight, rows)
        return Sample.of(Table(schema, np.empty((rows, 0)), labels, weights))

    @cached_property
    def test_sample(self) -> Sample | None:
        if self.test is None:
            return None
        if not isinstance(self.test, tuple | list) or len(self.test) not in (2, 3):
            raise ClearwoodError("test must be (X_test, y_test), with weights third if it has any.")
        X, y, weights = (*self.test, None)[:3]
        schema, rows = self.sample.table.schema, row_count(X)
        labels = read_classes(schema, y, rows)
        return Sample.of(Table(schema, np.empty((rows, 0)), labels, case_counts(weights, rows)))

    def plan(self, method: str, cv: Any, groups: Any, random_state: Any, **given: Any) -> Plan:
        if self.test_sample is not None:
            return plan_for_test(
                self.sample, self.test_sample, method, cv=cv, groups=groups, **given
            )
        if isinstance(cv, Integral) and given["folds"] is None:  # as scikit-learn reads a number
            cv, given["folds"] = None, cv
        if cv is None:
            return make_plan(self.sample, method, groups=groups, random_state=random_state, **given)
        refuse_settings("cv", method, **given)
        if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
            raise ClearwoodError(f"cv is {cv!r}. Give a splitter, or a list of (train, test) rows.")
        if not hasattr(cv, "split"):
            return plan_from_splits(self.sample, cv, "the given list", groups)
        try:
            splits = list(cv.split(self.X, self.sample.table.labels, groups))
        except ValueError as error:
            raise ClearwoodError(f"{type(cv).__name__} cannot split these rows: {error}") from error
        return plan_from_splits(self.sample, splits, " ".join(repr(cv).split()), groups)

    def entrant(self, estimator: Any, random_state: Any) -> Entrant:
        if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
            raise ClearwoodError(
                f"Cannot evaluate {estimator!r}. Give an estimator, such as CARTClassifier(): "
                "each fold needs a new fit."
            )
        if hasattr(estimator, "_learner"):
            return self.like(estimator, as_learner(estimator))
        from clearwood.evaluation.outside import OutsideEntrant, needs_numbers

        as_learner(estimator)  # refuses what is no classifier
        if needs_numbers(estimator, self.X):
            return OutsideEntrant(estimator, *self._tables(None), random_state)
        test = None if self.test_sample is None else self.test_sample.table
        given = self.X, self.X if test is None else self.test[0]
        return OutsideEntrant(estimator, self.sample.table, test, random_state, given)

    def like(self, estimator: Any, learner: Learner) -> LearnerEntrant:
        """A learner with this estimator's reading of the columns, and its seed."""
        return LearnerEntrant(learner, *self._tables(estimator), own_seed(estimator))

    def _tables(self, estimator: Any) -> tuple[Table, Table | None]:
        """Encoded once for all the estimators that declare the same columns."""
        declared = {
            "categorical": own_setting(estimator, "categorical_features"),
            "ordinal": own_setting(estimator, "ordinal_features"),
        }
        with np.printoptions(threshold=2**62):
            key = repr(declared)
        if key not in self._encoded:
            table, test = encode(self.X, self.y, self.sample_weight, **declared), None
            if self.test_sample is not None:
                known, test = self.test_sample.table, encode_for(table.schema, self.test[0])
                test = replace(test, labels=known.labels, weights=known.weights)
            self._encoded[key] = table, test
        return self._encoded[key]


def shared_setting(estimators: Iterable[Any], setting: str, same: Callable[..., bool]) -> Any:
    """The costs, or the positive class, that the estimators which have any agree on."""
    found = [own_setting(e, setting) for e in estimators]
    found = [value for value in found if value is not None]
    if not all(same(value, found[0]) for value in found[1:]):
        raise ClearwoodError(
            f"The estimators differ in their {setting}. Say with {setting}= what all are judged by."
        )
    return found[0] if found else None


def row_count(data: Any) -> int:
    if not isinstance(data, Mapping):  # whose length counts columns
        with suppress(TypeError, IndexError):
            return int(data.shape[0] if hasattr(data, "shape") else len(data))
    raise ClearwoodError(
        f"X is a {type(data).__name__}. Give a table that is in memory: a frame or an array."
    )
