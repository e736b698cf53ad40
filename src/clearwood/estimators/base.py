"""The scikit-learn protocol, written once over any learner."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from clearwood.arrays import Array, Floats
from clearwood.checks import announce, checked
from clearwood.checks.training import alignment_findings
from clearwood.data.encode import encode
from clearwood.data.frames import as_series
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.estimators.docstrings import completed_docstring
from clearwood.learners.catalog import build, factory
from clearwood.learners.learner import Learner, generator, learn, weighted
from clearwood.learners.nesting import own_seed, own_setting, own_weight_kind
from clearwood.learners.profiling import profiled
from clearwood.models.history import FitRecord, sample_context
from clearwood.models.model import Model
from clearwood.parallel import on_threads

Estimator = TypeVar("Estimator", bound="type[Classifier]")

_SHARED = (
    *("categorical_features", "ordinal_features", "text_features"),
    *("weight_kind", "class_weight", "costs", "random_state"),
)


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What every Clearwood estimator takes and gives.

    Attributes
    ----------
    model_ : Model
        The fitted model, which can be described, saved, explained and exported.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_features_in_ : int
        The number of columns given to ``fit``.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, where they had any.
    findings_ : tuple of Finding
        What the checks found in the table. All but the notes were raised as warnings.
    """

    _name: ClassVar[str]  # the learner's name in the catalog

    categorical_features: Sequence[str | int] | None = None
    ordinal_features: Mapping[Any, Sequence[Any]] | None = None
    text_features: Sequence[str | int] | None = None
    weight_kind: str = "auto"
    class_weight: str | Mapping[Any, float] | None = None
    costs: Mapping[Any, Any] | None = None

    if TYPE_CHECKING:  # a type checker cannot see the settings that adapts() adds

        def __init__(self, **settings: Any) -> None: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a model from a table.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            A pandas, Polars or Arrow frame, or an array. Text and missing values are welcome.
        y : array-like of shape (n_rows,)
            Each row's class.
        sample_weight : array-like of shape (n_rows,), default=None
            Counts of cases, or sampling weights: see `weight_kind`.

        Returns
        -------
        self
        """
        learner = self._learner()
        with on_threads(own_setting(self, "n_jobs")):
            sample = Sample.of(self._checked(X, y, sample_weight))
            self._adopt(profiled(learn(learner, sample, self._generator()), sample))
        assert self.model_.fitted_by is not None
        record = replace(self.model_.fitted_by, context=sample_context(sample, X))
        self.model_: Model = replace(self.model_, fitted_by=record)
        return self

    def predict(self, X: Any) -> Array:
        """The label of each row: the likeliest, unless there are costs or a threshold.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            A frame is matched by column name, and an array by position.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        probabilities = self.predict_proba(X)
        return self.model_.classes.take(self.model_.decide(probabilities))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, in the order of ``classes_``.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            A frame is matched by column name, and an array by position.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self._probabilities(self._encode_for(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose label is predicted.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_rows, n_columns)
            The rows to predict.
        y : array-like of shape (n_rows,)
            Their labels.
        sample_weight : array-like of shape (n_rows,), default=None
            How many cases each row stands for.

        Returns
        -------
        float
        """
        from sklearn.metrics import accuracy_score  # slow to import

        predicted: Any = self.predict(X)
        announce(alignment_findings(X, y=y, sample_weight=sample_weight))
        if not all(isinstance(label, str | int) for label in self.model_.schema.classes):
            # scikit-learn refuses bands, bytes, dates and fractions, but takes their codes.
            codes = {label: code for code, label in enumerate(self.model_.schema.classes)}
            labels = np.asarray(as_series(y), object).ravel()
            y, predicted = ([codes.get(each, -1) for each in part] for part in (labels, predicted))
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def describe(self) -> str:
        """The fitted model as text, in the names and levels of your table."""
        check_is_fitted(self)
        return self.model_.describe()

    def _learner(self) -> Learner:
        return weighted(build(self._name, self._settings()), self.class_weight, self.costs)

    def _settings(self) -> dict[str, Any]:
        return {k: v for k, v in self.get_params(deep=False).items() if k not in _SHARED}

    def _generator(self) -> np.random.Generator:
        return generator(own_seed(self))

    def _encode(self, X: Any, y: Any, sample_weight: Any = None) -> Table:
        """The table is encoded once, so what an inner estimator declares of it holds for all."""
        kinds = "categorical", "ordinal", "text"
        declared = {kind: own_setting(self, f"{kind}_features") for kind in kinds}
        return encode(X, y, sample_weight, weight_kind=own_weight_kind(self), **declared)

    def _checked(self, X: Any, y: Any, sample_weight: Any = None) -> Table:
        table, findings = checked(self._encode(X, y, sample_weight))
        self.findings_ = alignment_findings(X, y=y, sample_weight=sample_weight) + findings
        announce(self.findings_)
        return table

    def _encode_for(self, X: Any) -> Table:
        if not hasattr(self, "model_"):  # the check takes longer than predicting one row
            check_is_fitted(self)
        return self.model_.encode(X, user=type(self).__name__)

    def _probabilities(self, table: Table) -> Floats:
        return self.model_.probabilities(table)

    def _adopt(self, model: Model) -> Self:
        self.model_ = replace(model, fitted_by=FitRecord.of(self))
        self.classes_ = model.classes
        self.n_features_in_ = len(model.schema.input_names)
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.input_names, object)
        return self

    def _per_input_column(self, amounts: Floats) -> Floats:
        """One amount per column of the model, spread over the input's: 0 for those left out."""
        schema = self.model_.schema
        used = dict(zip(schema.names, schema.by_source(amounts), strict=False))
        return np.array([used.get(name, 0.0) for name in schema.input_names])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


@dataclass(kw_only=True, repr=False, eq=False)
class Wrapper(Classifier):
    """An estimator that holds another."""

    estimator: Any = field(default=None, kw_only=False)

    if TYPE_CHECKING:

        def __init__(self, estimator: Any = None, **settings: Any) -> None: ...


def adapts(learner: str | type, *, seeded: bool = False) -> Callable[[Estimator], Estimator]:
    """Give an estimator the settings of a learner, as its signature has them, and document them.

    ``learner`` is a name in the catalog, or the class of a learner that wraps another. A
    ``seeded`` learner draws at random, so its estimator also takes ``random_state``.
    """

    def complete(estimator: Estimator) -> Estimator:
        if isinstance(learner, str):
            estimator._name = learner
        signature = inspect.signature(factory(learner) if isinstance(learner, str) else learner)
        settings = {
            name: (setting.annotation, setting.default)
            for name, setting in signature.parameters.items()
            if name not in ("learner", "estimator")  # Wrapper has the one inside
        }
        if seeded:
            settings["random_state"] = Any, 0
        for name, (annotation, default) in settings.items():
            estimator.__annotations__[name] = annotation
            setattr(estimator, name, default)
        dataclass(kw_only=True, repr=False, eq=False)(estimator)
        estimator.__doc__ = completed_docstring(estimator)
        return estimator

    return complete
