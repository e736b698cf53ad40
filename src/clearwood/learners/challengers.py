"""Classifiers from scikit-learn, to show what the usual choice or a black box would gain."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from clearwood.arrays import Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind
from clearwood.data.table import Table
from clearwood.learners.learner import Learner
from clearwood.learners.settings import check_choice, check_number, check_whole
from clearwood.learners.sklearn_adapter import MOST_REPEATED_ROWS, Inputs, Numbers, SklearnLearner
from clearwood.models.model import Model

_CALIBRATION_FOLDS = 3
_BATCH = 200
_MOST_BOOSTED_LEVELS = 255  # scikit-learn's limit; a column with more is cut by its codes


def logistic(*, C: float = 1.0) -> Learner:
    """Logistic regression on standardised numbers, and an indicator for each level or blank."""
    check_number("C", C, 0, above=True)
    return _Logistic(C)


def gradient_boosting(
    *, n_estimators: int = 100, learning_rate: float = 0.1, max_leaf_nodes: int = 31
) -> Learner:
    """Boosted trees on histograms, which take levels and missing values as they are."""
    check_whole("n_estimators", n_estimators, 1)
    check_number("learning_rate", learning_rate, 0, above=True)
    check_whole("max_leaf_nodes", max_leaf_nodes, 2)
    return _GradientBoosting(n_estimators, learning_rate, max_leaf_nodes)


def svm(*, C: float = 1.0, kernel: str = "rbf", gamma: float | None = None) -> Learner:
    """A support vector machine, with probabilities calibrated on folds of its training rows."""
    check_number("C", C, 0, above=True)
    check_choice("kernel", kernel, ("rbf", "linear", "poly", "sigmoid"))
    if gamma is not None:
        check_number("gamma", gamma, 0, above=True)
    return _Svm(C, kernel, gamma)


def mlp(*, hidden_units: int = 100, alpha: float = 3.0, max_iter: int = 1000) -> Learner:
    """A network with one hidden layer. ``alpha`` penalises large weights, as a fixed prior."""
    check_whole("hidden_units", hidden_units, 1)
    check_number("alpha", alpha, 0)
    check_whole("max_iter", max_iter, 1)
    return _Mlp(hidden_units, alpha, max_iter)


@dataclass(frozen=True)
class _Logistic:
    takes_many_words: ClassVar = True

    inverse_penalty: float

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        nominal = sample.table.schema.kinds == Kind.NOMINAL.value
        filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        columns = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), nominal),  # sparse, for thousands of levels
            (make_pipeline(filled, StandardScaler()), ~nominal),
        )
        regression = LogisticRegression(C=self.inverse_penalty, max_iter=1000)
        return SklearnLearner(make_pipeline(columns, regression), _codes).fit(sample, rng)


@dataclass(frozen=True)
class _GradientBoosting:
    takes_many_words: ClassVar = True

    n_estimators: int
    learning_rate: float
    max_leaf_nodes: int

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        from sklearn.ensemble import HistGradientBoostingClassifier

        schema = sample.table.schema
        few_levels = schema.level_counts <= _MOST_BOOSTED_LEVELS
        trees = HistGradientBoostingClassifier(
            max_iter=self.n_estimators,
            learning_rate=self.learning_rate,
            max_leaf_nodes=self.max_leaf_nodes,
            categorical_features=(schema.kinds == Kind.NOMINAL.value) & few_levels,
            early_stopping=False,  # or long tables would get another learner than short ones
        )
        return SklearnLearner(trees, _codes).fit(sample, rng)


def _codes(sample: Sample, estimator: Any) -> Inputs:
    """The encoded values as they are, but 0 throughout a column that training found empty."""
    width = len(sample.table.schema.columns)
    return partial(_coded_rows, [at for at in range(width) if np.isnan(sample.column(at)).all()])


def _coded_rows(empty: list[int], table: Table, rows: Ints) -> Floats:
    values = table.values[rows]
    values[:, empty] = 0
    return values


@dataclass(frozen=True)
class _Svm:
    takes_many_words: ClassVar = True

    penalty: float
    kernel: str
    gamma: float | None

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.model_selection import StratifiedKFold
        from sklearn.svm import SVC

        machine = SVC(C=self.penalty, kernel=self.kernel, gamma=self.gamma or "scale")
        counts = np.bincount(sample.labels)
        folds = min(_CALIBRATION_FOLDS, int(counts[counts > 0].min()))
        if folds > 1:  # a class of one row cannot be held out; its margins then only rank rows
            splits = StratifiedKFold(folds, shuffle=True, random_state=int(rng.integers(2**31)))
            machine = CalibratedClassifierCV(machine, cv=splits, ensemble=False)
        return SklearnLearner(machine, _Scaled.learned).fit(sample, rng)


@dataclass(frozen=True)
class _Mlp:
    takes_many_words: ClassVar = True

    hidden_units: int
    alpha: float
    max_iter: int

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        from sklearn.neural_network import MLPClassifier

        network = MLPClassifier(
            (self.hidden_units,),
            # scikit-learn charges the penalty once a batch; this makes it once for all the rows.
            alpha=self.alpha
            * min(1.0, _BATCH / max(len(sample), min(sample.cases.sum(), MOST_REPEATED_ROWS))),
            learning_rate_init=0.01,
            tol=1e-3,
            max_iter=self.max_iter,
        )
        return SklearnLearner(network, _Scaled.learned).fit(sample, rng)


@dataclass(frozen=True)
class _Scaled:
    """Standardised by the training rows. Indicators are not scaled, or rare levels would rule."""

    numbers: Numbers
    centres: Floats
    scales: Floats

    @classmethod
    def learned(cls, sample: Sample, estimator: Any) -> Self:
        numbers = Numbers.learned(sample, estimator)
        values = numbers(sample.table, sample.rows)
        centres = np.average(values, axis=0, weights=sample.weights)
        spreads = np.sqrt(np.average((values - centres) ** 2, axis=0, weights=sample.weights))
        kept = ((values == 0) | (values == 1)).all(axis=0) | (np.ptp(values, axis=0) == 0)
        return cls(numbers, centres, np.where(kept | (spreads == 0), 1.0, spreads))

    def __call__(self, table: Table, rows: Ints) -> Floats:
        return (self.numbers(table, rows) - self.centres) / self.scales
