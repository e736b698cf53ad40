"""What estimators that hold another estimator have in common."""

from dataclasses import dataclass, field
from typing import Any

from clearwood.data.encode import encode
from clearwood.data.table import Table
from clearwood.estimators.base import Classifier


@dataclass(kw_only=True, repr=False, eq=False)
class Wrapper(Classifier):
    estimator: Any = field(default=None, kw_only=False)

    def _encode(self, X: Any, y: Any, sample_weight: Any = None) -> Table:
        """The table is encoded once, so what an inner estimator declares of it holds for all."""
        categorical, ordinal, inner = None, None, self
        while isinstance(inner, Classifier):
            categorical = inner.categorical_features if categorical is None else categorical
            ordinal = inner.ordinal_features if ordinal is None else ordinal
            inner = inner.get_params(deep=False).get("estimator")
        return encode(X, y, sample_weight, categorical=categorical, ordinal=ordinal)
