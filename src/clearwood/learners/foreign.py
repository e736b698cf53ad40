"""Any scikit-learn classifier as a learner. scikit-learn is imported only when one is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.limits import check_limit
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError
from clearwood.learners.learner import Learner
from clearwood.learners.trees.presets import tree
from clearwood.models.model import Model, State
from clearwood.models.text import name_text

Inputs = Callable[[Table, Ints], Any]  # some rows, in the form that an estimator takes
_MOST_CELLS = 2**29


def as_learner(estimator: Any) -> Learner:
    """A Clearwood estimator's learner, a learner as it is, or a scikit-learn classifier's."""
    if isinstance(estimator, type):
        name = estimator.__name__
        raise ClearwoodError(f"{name} is a class, not a classifier. Give {name}() instead.")
    if hasattr(estimator, "_learner"):
        return cast(Learner, estimator._learner())
    if hasattr(estimator, "get_params"):
        from sklearn.base import is_classifier

        if is_classifier(estimator):
            return Foreign(estimator)
    elif hasattr(estimator, "fit") and not hasattr(estimator, "predict"):
        return cast(Learner, estimator)
    raise ClearwoodError(
        f"Expected a Clearwood or scikit-learn classifier, but got a {type(estimator).__name__}."
    )


@dataclass(frozen=True)
class Foreign:
    """Fits a clone. A pipeline gets the user's own columns, and a bare classifier gets numbers."""

    estimator: Any

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        if np.count_nonzero(sample.class_totals) < 2:  # most classifiers refuse a single class
            return tree(max_depth=0).fit(sample, rng)
        parts = {"": self.estimator} | self.estimator.get_params()
        refusal = None
        if any(hasattr(p, "steps") or hasattr(p, "categorical_features") for p in parts.values()):
            try:
                return self._fit(sample, _as_given, rng)
            except (ValueError, TypeError) as error:  # it may be a pipeline for numbers only
                refusal = error
        try:
            return self._fit(sample, Numbers.learned(sample, self.estimator), rng)
        except (ValueError, TypeError) as error:
            cause = refusal or error
            raise ClearwoodError(
                f"{type(self.estimator).__name__} could not be fitted: {cause}"
            ) from cause

    def _fit(self, sample: Sample, inputs: Inputs, rng: np.random.Generator) -> Model:
        estimator = seeded_clone(self.estimator, rng)
        chosen, extra = np.arange(len(sample)), {}
        if (sample.weights != 1).any():
            if key := weight_parameter(estimator):
                extra[key] = sample.weights
            else:
                chosen = np.repeat(chosen, _copies(sample.weights, rng))
        # The user's own labels, which the estimator's settings may name, if it can take them.
        schema = sample.table.schema
        plain = {type(label) for label in schema.classes} in ({str}, {int}, {bool})
        labels = schema.labels if plain else np.arange(sample.n_classes)
        rows = sample.rows[chosen]
        estimator.fit(inputs(sample.table, rows), labels[sample.labels[chosen]], **extra)
        places = pd.Index(labels).get_indexer(estimator.classes_)
        return ForeignModel(schema=schema, estimator=estimator, inputs=inputs, places=places)


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """An unfitted copy, in which every step that had no seed has one."""
    from sklearn.base import clone

    estimator = clone(estimator)
    for key, value in estimator.get_params().items():
        if key.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{key: int(rng.integers(2**31 - 1))})
    return estimator


def class_shares(estimator: Any, inputs: Any) -> Floats:
    """Its probabilities; else its margins, squeezed into shares that rank rows; else its vote."""
    from scipy.special import softmax

    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(inputs))
    pairwise = "ovo" in map(str, estimator.get_params().values()) and len(estimator.classes_) > 2
    if pairwise or not hasattr(estimator, "decision_function"):
        return np.asarray(np.ravel(estimator.predict(inputs))[:, None] == estimator.classes_, float)
    margins = np.asarray(estimator.decision_function(inputs), np.float64)
    margins = np.column_stack([-margins, margins]) / 2 if margins.ndim == 1 else margins
    return np.asarray(softmax(np.arcsinh(margins), axis=1))  # large margins must not all round to 1


def weight_parameter(estimator: Any) -> str | None:
    """The argument of ``fit`` that takes weights, if there is one."""
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        key = weight_parameter(last)
        return key and f"{name}__{key}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _copies(weights: Floats, rng: np.random.Generator) -> Array:
    """Each row as often as its weight says, a fraction by chance; at most ten a row on average."""
    weights = weights * min(1.0, 10 / weights.mean())
    return np.asarray(np.diff(np.floor(np.r_[0, weights.cumsum()] + rng.random())), np.intp)


def _as_given(table: Table, rows: Ints) -> Any:
    """The rows in the user's names and levels. A column that was left out holds empty text."""
    schema, values = table.schema, table.values[rows]
    if not schema.named and not schema.left_out and (schema.kinds == Kind.NUMERIC.value).all():
        return values
    known = {c.name: _decoded(c, values[:, at]) for at, c in enumerate(schema.columns)}
    frame = pd.DataFrame({name: known.get(name, "") for name in schema.input_names})
    return frame if schema.named else frame.to_numpy()


def _decoded(column: Column, values: Floats) -> Any:
    if not column.has_levels:
        return pd.to_datetime(values, unit="s") if column.kind is Kind.DATE else values
    codes = np.nan_to_num(values, nan=-1).astype(np.intp)
    if column.declared:
        return pd.Categorical.from_codes(codes, list(column.levels), column.kind is Kind.ORDINAL)
    return pd.Series(np.array([*column.levels, np.nan], object)[codes]).infer_objects()


@dataclass(frozen=True)
class Numbers:
    """An indicator for each nominal level, and the training median in place of a gap."""

    fills: Floats  # by column; NaN where the estimator takes gaps itself

    @classmethod
    def learned(cls, sample: Sample, estimator: Any) -> Self:
        from sklearn.utils import get_tags

        fills = np.full(len(sample.table.schema.columns), np.nan)
        if not get_tags(estimator).input_tags.allow_nan:
            for index in range(len(fills)):
                values = sample.column(index)
                known = values[~np.isnan(values)]
                fills[index] = np.median(known) if len(known) else 0.0
        return cls(fills)

    def __call__(self, table: Table, rows: Ints) -> Floats:
        schema, values = table.schema, table.values[rows]
        nominal = schema.kinds == Kind.NOMINAL.value
        cells = len(rows) * int(schema.level_counts[nominal].sum())
        remedy = "Leave out the columns with the most levels, or encode them in a pipeline."
        check_limit(cells, _MOST_CELLS, "With a column for each level, the table", "cells", remedy)
        filled = np.where(np.isnan(values), self.fills, values)
        return np.hstack(
            [
                values[:, [at]] == np.arange(levels) if nominal[at] else filled[:, [at]]
                for at, levels in enumerate(schema.level_counts)
            ],
            dtype=np.float64,
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForeignModel(Model):
    """A fitted scikit-learn classifier. It predicts, but cannot be read, saved or exported."""

    kind = "foreign"

    estimator: Any
    inputs: Inputs
    places: Array  # the class code of each of the estimator's classes

    @property
    def size(self) -> int:
        """0, for it has no leaves or rules to read."""
        return 0

    @property
    def summary(self) -> str:
        return f"{type(self.estimator).__name__} for {name_text(self.schema.target)}"

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        probabilities = np.zeros((len(rows), len(self.schema.classes)))
        if len(rows):
            try:
                probabilities[:, self.places] = class_shares(
                    self.estimator, self.inputs(table, rows)
                )
            except (ValueError, TypeError) as error:
                raise ClearwoodError(f"{self.summary} could not predict: {error}") from error
        return probabilities

    def _body(self) -> str:
        return repr(self.estimator)

    def _state(self) -> State:
        raise ClearwoodError(
            f"This model holds a scikit-learn {type(self.estimator).__name__}, which a model file "
            "cannot: the file is plain data, never code. Use one of Clearwood's own learners; or, "
            "in Python, pickle it."
        )

    @classmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        raise ValueError("a scikit-learn model is never saved")
