"""The oblique tree for scikit-learn."""

from dataclasses import dataclass
from typing import Any

from clearwood.estimators.trees import BaseTree


@dataclass(kw_only=True, repr=False, eq=False)
class ObliqueTreeClassifier(BaseTree):
    """A pruned tree whose tests may weigh a few numeric columns: ``0.8*x + y <= 1``.

    A test on one column is used wherever it is as good. The coefficients are short decimals in
    the columns' own units, and those printed are those executed.

    Parameters
    ----------
    max_terms : the most columns in one test.

    The other settings are those of :class:`CARTClassifier`.
    """

    _name = "oblique"

    max_terms: int = 4
    ccp_alpha: float | None = None
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1
    random_state: Any = 0
