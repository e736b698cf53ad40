"""The one adapter of scikit-learn classifiers, which imports scikit-learn only when given one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.frames import as_input
from clearwood.data.limits import check_limit
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.table import UNLABELLED, Table
from clearwood.data.text.dates import as_clock_times
from clearwood.errors import ClearwoodError
from clearwood.learners.learner import Learner
from clearwood.learners.trees.presets import tree
from clearwood.models.model import Model
from clearwood.models.state import State
from clearwood.models.text import name_text

Inputs = Callable[[Table, Ints], Any]  # some rows, in the form that an estimator takes
_MOST_CELLS = 2**29
MOST_REPEATED_ROWS = 10_000


def as_learner(estimator: Any) -> Learner:
    """A Clearwood estimator's learner, a learner as it is, or a scikit-learn classifier's."""
    if isinstance(estimator, type):
        name = estimator.__name__
        raise ClearwoodError(f"{name} is a class, not a classifier. Give {name}() instead.")
    if hasattr(estimator, "_learner") and not is_frozen(estimator):
        return cast(Learner, estimator._learner())
    if hasattr(estimator, "get_params"):
        from sklearn.base import is_classifier

        if is_classifier(estimator):
            return SklearnLearner(estimator)
    elif hasattr(estimator, "fit") and not hasattr(estimator, "predict"):
        return cast(Learner, estimator)
    raise ClearwoodError(
        f"Expected a Clearwood or scikit-learn classifier, but got a {type(estimator).__name__}."
    )


def is_frozen(estimator: Any) -> bool:
    """scikit-learn's ``FrozenEstimator`` is fitted for good, and passes for the one inside it."""
    return any(each.__name__ == "FrozenEstimator" for each in type(estimator).__mro__)


def has_fitted_part(estimator: Any) -> bool:
    """Whether it, or any step or member, keeps what it learned before when it is fitted again."""
    settings = estimator.get_params()
    return any(map(is_frozen, [estimator, *settings.values()])) or any(
        isinstance(value, str) and (key.rpartition("__")[2], value) == ("cv", "prefit")
        for key, value in settings.items()
    )


@dataclass(frozen=True, eq=False)
class RawTable(Table):
    """Encoded labels and weights, beside the user's own ``X``, which may be text or sparse."""

    X: Any = None


@dataclass(frozen=True)
class SklearnLearner:
    """Fits a clone. A pipeline gets the user's own columns, and a bare classifier gets numbers."""

    takes_many_words: ClassVar = True

    estimator: Any
    learn_inputs: Callable[[Sample, Any], Inputs] | None = None  # in place of either

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        """As a learner, which must take any sample that an ensemble draws."""
        if np.count_nonzero(sample.class_totals) < 2:  # most classifiers refuse a single class
            return tree(max_depth=0).fit(sample, rng)
        parts = self.estimator, *self.estimator.get_params().values()
        refusal = None
        encodes = (hasattr(p, "steps") or hasattr(p, "categorical_features") for p in parts)
        if self.learn_inputs is None and any(encodes):
            try:
                return self._fit_sample(sample, decoded_rows, rng)
            except (ValueError, TypeError) as error:  # it may be a pipeline for numbers only
                refusal = error
        try:
            inputs = (self.learn_inputs or Numbers.learned)(sample, self.estimator)
            return self._fit_sample(sample, inputs, rng)
        except (ValueError, TypeError) as error:
            cause = refusal or error
            raise ClearwoodError(
                f"{type(self.estimator).__name__} could not be fitted: {cause}"
            ) from cause

    def fit_rows(self, table: Table, rows: Array, rng: np.random.Generator) -> "SklearnModel":
        """As the user would fit it: on these rows in their order, repeats and all."""
        assert table.labels is not None
        rows = rows[table.labels[rows] != UNLABELLED]
        if table.weights is not None:
            rows = rows[table.weights[rows] > 0]
        weights = None if table.weights is None else table.weights[rows]
        with _explaining(f"{type(self.estimator).__name__} failed on the rows of a fold"):
            inputs: Inputs = _raw_rows
            if not isinstance(table, RawTable):
                sample = Sample.of(table, rows).narrowed()
                if table.texts:
                    from clearwood.learners.words.step import with_chosen_words

                    sample = with_chosen_words(self, sample)
                table, inputs = sample.table, Numbers.learned(sample, self.estimator)
            clone = _seeded_clone(self.estimator, rng)
            return _fit(clone, inputs, table, rows, table.schema.labels, weights)

    def needs_numbers(self, X: Any) -> bool:
        """Whether it is a bare classifier of scikit-learn's that cannot take ``X`` as it is."""
        from sklearn.utils import get_tags

        settings = self.estimator.get_params().values()
        parts = [part for part in (self.estimator, *settings) if hasattr(part, "get_params")]
        if any(hasattr(p, "steps") or not p.__module__.startswith("sklearn.") for p in parts):
            return False
        if is_frozen(self.estimator) or hasattr(X, "toarray"):
            return False
        frame = pd.DataFrame(as_input(X)[0], copy=False)
        if any(hasattr(part, "categorical_features") for part in parts):
            frame = frame.select_dtypes(exclude="category")
        if any(dtype.kind not in "fiub" for dtype in frame.dtypes):
            return True
        has_missing = bool(frame.isna().any(axis=None))
        return has_missing and not get_tags(self.estimator).input_tags.allow_nan

    def _fit_sample(self, sample: Sample, inputs: Inputs, rng: np.random.Generator) -> Model:
        clone, rows = _seeded_clone(self.estimator, rng), sample.rows
        weights: Floats | None = None
        if self.learn_inputs is not None and sample.table.cases is not None:
            rows, weights = _as_rows(sample)
        elif (sample.weights != 1).any():
            weights = sample.weights
        if weights is not None and not _weight_parameter(clone):
            rows, weights = np.repeat(rows, _copies(weights, rng)), None
        # The user's own labels, which the estimator's settings may name, if it can take them.
        schema = sample.table.schema
        plain = {type(label) for label in schema.classes} in ({str}, {int}, {bool})
        labels = schema.labels if plain else np.arange(sample.n_classes)
        return _fit(clone, inputs, sample.table, rows, labels, weights)


def _fit(
    estimator: Any, inputs: Inputs, table: Table, rows: Array, labels: Array, weights: Floats | None
) -> "SklearnModel":
    """``labels`` has the name by which the estimator is to know each class."""
    assert table.labels is not None
    extra = {}
    if weights is not None and not is_frozen(estimator):
        if (key := _weight_parameter(estimator)) is None:
            raise ClearwoodError(
                f"{type(final_step(estimator)).__name__} takes no weights. "
                "Leave out sample_weight, or that estimator."
            )
        extra[key] = weights
    estimator.fit(inputs(table, rows), labels[table.labels[rows]], **extra)
    return SklearnModel(schema=table.schema, estimator=estimator, read_rows=inputs, labels=labels)


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except ClearwoodError:
        raise
    except (ValueError, TypeError) as error:
        raise ClearwoodError(f"{failure}: {error}") from error


def final_step(estimator: Any) -> Any:
    """The classifier at the end of a pipeline, or the one that a fitted search chose."""
    if is_frozen(estimator):
        return final_step(estimator.estimator)
    if hasattr(estimator, "steps"):
        return final_step(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return final_step(estimator.best_estimator_)
    return estimator


def _seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """An unfitted copy, in which every step that had no seed has one."""
    from sklearn.base import clone

    estimator = clone(estimator)
    for key, value in estimator.get_params().items():
        if key.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{key: int(rng.integers(2**31 - 1))})
    return estimator


def _class_shares(estimator: Any, inputs: Any) -> Floats:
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


def _weight_parameter(estimator: Any) -> str | None:
    """The argument of ``fit`` that takes weights, if there is one."""
    from sklearn import get_config
    from sklearn.utils.metadata_routing import get_routing_for_object
    from sklearn.utils.validation import has_fit_parameter

    routed = get_config()["enable_metadata_routing"]
    if routed and get_routing_for_object(estimator).consumes("fit", ["sample_weight"]):
        return "sample_weight"  # a pipeline or a search hands it to the steps that asked for it
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        key = _weight_parameter(last)
        return key and f"{name}__{key}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _as_rows(sample: Sample) -> tuple[Ints, Floats | None]:
    """Counts as repeated rows, with any weight left over: leaf sizes and folds count rows there."""
    cases = sample.cases * min(1.0, MOST_REPEATED_ROWS / float(sample.cases.sum()))
    copies = np.rint(cases).clip(1).astype(np.intp)
    weights = (sample.weights / copies).repeat(copies)
    return sample.rows.repeat(copies), weights if (weights != 1).any() else None


def _copies(weights: Floats, rng: np.random.Generator) -> Array:
    """Each row as often as its weight says, a fraction by chance; at most ten a row on average."""
    weights = weights * min(1.0, 10 / weights.mean())
    return np.asarray(np.diff(np.floor(np.r_[0, weights.cumsum()] + rng.random())), np.intp)


def _raw_rows(table: Table, rows: Ints) -> Any:
    from sklearn.utils import _safe_indexing, indexable  # the first is public, for all its name

    assert isinstance(table, RawTable)
    return _safe_indexing(indexable(table.X)[0], rows)


def decoded_rows(table: Table, rows: Ints) -> Any:
    """The rows in the user's names and levels. A column that was left out holds empty text."""
    schema, values = table.schema, table.values[rows]
    if not schema.named and not schema.left_out and (schema.kinds == Kind.NUMERIC.value).all():
        return values
    known = {c.name: _decoded(c, values[:, at]) for at, c in enumerate(schema.columns)}
    known |= {name: each.strings.take(rows).to_pandas() for name, each in table.texts.items()}
    frame = pd.DataFrame({name: known.get(name, "") for name in schema.input_names})
    return frame if schema.named else frame.to_numpy()


def _decoded(column: Column, values: Floats) -> Any:
    if column.clock:
        return as_clock_times(values)
    if not column.has_levels:
        return pd.to_datetime(values, unit="s") if column.kind is Kind.DATE else values
    codes = np.nan_to_num(values, nan=-1).astype(np.intp)
    if column.declared:
        return pd.Categorical.from_codes(codes, list(column.levels), column.kind is Kind.ORDINAL)
    return pd.Series(np.array([*column.levels, np.nan], object)[codes]).infer_objects()


@dataclass(frozen=True)
class Numbers:
    """An indicator for each nominal level, and the training median in place of a missing value."""

    fills: Floats  # by column; NaN where the estimator takes missing values itself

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
class SklearnModel(Model):
    """A fitted scikit-learn classifier. It predicts, but cannot be read, saved or exported."""

    kind = "sklearn"

    estimator: Any
    read_rows: Inputs
    labels: Array  # the name by which the estimator knows each class

    @property
    def size(self) -> int:
        """0, for it has no leaves or rules to read."""
        return 0

    @property
    def summary(self) -> str:
        return f"{type(final_step(self.estimator)).__name__} for {name_text(self.schema.target)}"

    @property
    def inner_size(self) -> tuple[int | None, tuple[str, str] | None, str]:
        """The classifier's size, its unit (None for leaves) and kind, where it has a size."""
        estimator = final_step(self.estimator)
        if isinstance(model := getattr(estimator, "model_", None), Model) and model.size:
            return model.size, model.size_unit, model.kind
        if hasattr(estimator, "get_n_leaves"):
            return int(estimator.get_n_leaves()), None, "tree"
        members = np.ravel(np.array(list(getattr(estimator, "estimators_", [])), object))
        if len(members) and all(hasattr(member, "get_n_leaves") for member in members):
            return sum(int(member.get_n_leaves()) for member in members), None, "ensemble"
        return None, None, self.kind

    def own_predictions(self, table: Table, rows: Ints) -> Ints:
        """The class codes that its ``predict`` gives, which need not be the likeliest."""
        with _explaining(f"{self.summary} could not predict"):
            inputs = self.read_rows(table.conform(self.schema), rows)
            return self._codes(np.ravel(self.estimator.predict(inputs)))

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        # A class that the training rows lacked keeps its column.
        probabilities = np.zeros((len(rows), len(self.schema.classes)))
        if len(rows):
            with _explaining(f"{self.summary} could not predict"):
                shares = _class_shares(self.estimator, self.read_rows(table, rows))
                probabilities[:, self._codes(self.estimator.classes_)] = shares
        return probabilities

    def _codes(self, labels: Array) -> Ints:
        found, places = np.unique(labels, return_inverse=True)
        codes = pd.Index(self.labels).get_indexer(found)
        for at in np.flatnonzero(codes < 0):  # spelled another way, or no class at all
            codes[at] = self.schema.class_code(found[at], f"The prediction of {self.summary}")
        return np.asarray(codes[places], np.int32)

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
