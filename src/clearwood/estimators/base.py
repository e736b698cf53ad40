"""The scikit-learn protocol, written once over any learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from clearwood.arrays import Array, Floats
from clearwood.data.encode import encode, encode_for
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.learners.catalog import build
from clearwood.learners.learner import Learner, generator, learn, weighted
from clearwood.learners.nesting import own_seed
from clearwood.models.model import Model

_SHARED = ("categorical_features", "ordinal_features", "class_weight", "costs", "random_state")


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """What every Clearwood estimator takes and gives.

    Parameters
    ----------
    categorical_features : names or positions of numeric columns to treat as nominal.
    ordinal_features : ``{column: [levels, from lowest to highest]}``.
    class_weight : ``"balanced"`` or ``{class: weight}``, rescaled to keep the total weight.
    costs : ``{"bad": 5}`` (getting a ``bad`` row wrong costs 5, any other mistake 1) or
        ``{actual: {predicted: cost}}``. The model is fitted for them, and ``predict`` gives the
        class of least expected cost.

    Attributes
    ----------
    model_ : the fitted :class:`~clearwood.Model`.
    classes_, n_features_in_, feature_names_in_ : as in scikit-learn.
    """

    _name: ClassVar[str]  # the learner's name in the catalog

    categorical_features: Sequence[str | int] | None = None
    ordinal_features: Mapping[Any, Sequence[Any]] | None = None
    class_weight: str | Mapping[Any, float] | None = None
    costs: Mapping[Any, Any] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a pandas, Polars or Arrow frame, or an array. A weight counts cases."""
        learner = self._learner()
        sample = Sample.of(self._encode(X, y, sample_weight))
        return self._adopt(learn(learner, sample, self._generator()))

    def predict(self, X: Any) -> Array:
        """The label of each row: the likeliest, unless there are costs or a threshold."""
        probabilities = self.predict_proba(X)
        return self.model_.classes.take(self.model_.decide(probabilities))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, in the order of ``classes_``."""
        return self._probabilities(self._encode_for(X))

    def describe(self) -> str:
        """The fitted model as text."""
        check_is_fitted(self)
        return self.model_.describe()

    def _learner(self) -> Learner:
        return weighted(build(self._name, self._settings()), self.class_weight, self.costs)

    def _settings(self) -> dict[str, Any]:
        return {k: v for k, v in self.get_params(deep=False).items() if k not in _SHARED}

    def _generator(self) -> np.random.Generator:
        return generator(own_seed(self))

    def _encode(self, X: Any, y: Any, sample_weight: Any = None) -> Table:
        return encode(
            X,
            y,
            sample_weight,
            categorical=self.categorical_features,
            ordinal=self.ordinal_features,
        )

    def _encode_for(self, X: Any) -> Table:
        check_is_fitted(self)
        return encode_for(self.model_.schema, X, user=type(self).__name__)

    def _probabilities(self, table: Table) -> Floats:
        return self.model_.probabilities(table)

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.classes_ = model.classes
        self.n_features_in_ = len(model.schema.input_names)
        self.__dict__.pop("feature_names_in_", None)
        if model.schema.named:
            self.feature_names_in_ = np.array(model.schema.input_names, object)
        return self

    def _per_input_column(self, amounts: Floats) -> Floats:
        """One amount per column of the model, spread over the input's: 0 for those left out."""
        schema = self.model_.schema
        used = dict(zip(schema.names, amounts, strict=True))
        return np.array([used.get(name, 0.0) for name in schema.input_names])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags
