"""What estimators that hold another estimator have in common."""

from dataclasses import dataclass, field
from typing import Any

from clearwood.data.encode import encode
from clearwood.data.table import Table
from clearwood.estimators.base import Classifier
from clearwood.learners.nesting import own_setting


@dataclass(kw_only=True, repr=False, eq=False)
class Wrapper(Classifier):
    estimator: Any = field(default=None, kw_only=False)

    def _encode(self, X: Any, y: Any, sample_weight: Any = None) -> Table:
        """The table is encoded once, so what an inner estimator declares of it holds for all."""
        categorical = own_setting(self, "categorical_features")
        ordinal = own_setting(self, "ordinal_features")
        return encode(X, y, sample_weight, categorical=categorical, ordinal=ordinal)
