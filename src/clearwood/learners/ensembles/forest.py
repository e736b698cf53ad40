"""A random forest: bagging over trees that draw their candidate columns at each node.

References
----------
- Breiman (2001). Random forests. Machine Learning 45, 5-32.
"""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from clearwood.data.binning import MAX_BINS, Binned
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError
from clearwood.learners.ensembles.bagging import Bagging
from clearwood.learners.settings import check_whole
from clearwood.learners.trees.grow import Growth, weighs_cases
from clearwood.learners.trees.learner import TreeLearner
from clearwood.models.ensemble.model import Ensemble


@dataclass(frozen=True, kw_only=True)
class Forest:
    takes_many_words: ClassVar = True

    n_estimators: int = 100
    max_features: str | float | None = "sqrt"
    max_bins: int | None = 256
    criterion: str = "gini"
    missing: str = "learn"
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float = 1
    voting: str = "soft"
    balanced: bool = False
    oob_score: bool = False
    n_jobs: int | None = None
    executor: Any = None

    def __post_init__(self) -> None:
        check_whole("max_bins", self.max_bins, 2, optional=True)
        if (self.max_bins or 0) > MAX_BINS + 1:
            raise ClearwoodError(
                f"max_bins cannot be {self.max_bins}. Give up to {MAX_BINS + 1}, "
                "or None to try every cut."
            )
        self._bagging(TreeLearner(self.growth(1)))  # these check the other settings

    def fit(self, sample: Sample, rng: np.random.Generator) -> Ensemble:
        growth = self.growth(len(sample.table.schema.columns))
        plain = weighs_cases(sample) and sample.costs is None and not self.balanced
        growth = replace(growth, weights_are_cases=plain)
        bins = self.max_bins
        binned = None if bins is None else Binned.by_quantiles(sample, bins)
        model = self._bagging(TreeLearner(growth, binned=binned)).fit(sample, rng)
        return replace(model, method="Random forest")

    def __getstate__(self) -> dict[str, Any]:
        """On a worker, as one fold or member of something larger, it fits its own members."""
        return {**vars(self), "executor": None}

    def growth(self, width: int) -> Growth:
        return Growth(
            criterion=self.criterion,
            missing=self.missing,
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            columns_per_node=max(1, _columns_per_node(self.max_features, width)),
            penalise_levels=True,
            lanes=True,
        )

    def _bagging(self, learner: TreeLearner) -> Bagging:
        return Bagging(
            estimator=learner,
            n_estimators=self.n_estimators,
            voting=self.voting,
            balanced=self.balanced,
            oob_score=self.oob_score,
            n_jobs=self.n_jobs,
            executor=self.executor,
        )


def _columns_per_node(wanted: Any, width: int) -> int:
    match wanted:
        case None:
            return width
        case "sqrt":
            return math.isqrt(width)
        case "log2":
            return int(math.log2(width))
        case Integral() if not isinstance(wanted, bool) and int(wanted) >= 1:
            return int(wanted)
        case Real() if not isinstance(wanted, bool) and 0 < float(wanted) <= 1:
            return int(float(wanted) * width)
    raise ClearwoodError(
        f"max_features cannot be {wanted!r}. Give 'sqrt', 'log2', a number of columns, "
        "a share of them up to 1.0, or None for all."
    )
