"""Bagging, random forests and boosting for scikit-learn."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from clearwood.arrays import Floats
from clearwood.data.table import Table
from clearwood.estimators.base import Classifier
from clearwood.estimators.wrapping import Wrapper
from clearwood.models.ensemble import Ensemble
from clearwood.models.model import Model
from clearwood.work import run_jobs, thread_count

_FEWEST_ROWS = 2_000  # for a thread of their own


class _Ensemble(Classifier):
    model_: Ensemble

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of the fall in impurity, where the members are trees."""
        check_is_fitted(self)
        if (importance := self.model_.importance) is None:
            raise AttributeError("Only trees have impurity. Use clearwood.permutation_importance.")
        return self._per_input_column(importance)


class _Bagged(_Ensemble):
    n_jobs: int | None
    executor: Any

    def _adopt(self, model: Model) -> Self:
        assert isinstance(model, Ensemble)
        for name in ("oob_score_", "oob_decision_function_"):
            self.__dict__.pop(name, None)
        if model.oob_probabilities is not None:
            self.oob_score_ = np.nan if model.oob_accuracy is None else model.oob_accuracy
            self.oob_decision_function_ = model.oob_probabilities
        return super()._adopt(replace(model, oob_probabilities=None))

    def _probabilities(self, table: Table) -> Floats:
        threads = max(1, min(thread_count(self.n_jobs), len(table) // _FEWEST_ROWS))
        if threads == 1:
            return self.model_.probabilities(table)
        parts = np.array_split(table.all_rows, threads)
        predict = self.model_.probabilities
        return np.vstack(run_jobs(predict, table, parts, label="Predicting", n_jobs=threads))

    def __sklearn_clone__(self) -> Self:
        """A clone shares the executor, which cannot be copied."""
        settings = self.get_params(deep=False)
        return type(self)(
            **{k: v if k == "executor" else clone(v, safe=False) for k, v in settings.items()}
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the executor behind."""
        return {**super().__getstate__(), "executor": None}


@dataclass(kw_only=True, repr=False, eq=False)
class BaggingClassifier(_Bagged, Wrapper):
    """Members that each learn from a bootstrap sample, with equal votes.

    Parameters
    ----------
    estimator : any Clearwood or scikit-learn classifier; by default, a full tree.
    n_estimators : the number of members.
    voting : ``"soft"`` averages their probabilities, and ``"hard"`` counts their predictions.
    balanced : draw from every class as many cases as the rarest has.
    oob_score : judge each row by the members that did not learn from it.
    n_jobs : threads; -1 uses every core. The model is the same for any number.
    executor : a Dask client or ``concurrent.futures`` executor to fit the members on.

    Attributes
    ----------
    oob_score_, oob_decision_function_ : the out-of-bag accuracy, and each row's probabilities
        (NaN for a row that every member learned from).
    """

    _name = "bagging"

    n_estimators: int = 10
    voting: str = "soft"
    balanced: bool = False
    oob_score: bool = False
    n_jobs: int | None = None
    executor: Any = None
    random_state: Any = 0


@dataclass(kw_only=True, repr=False, eq=False)
class RandomForestClassifier(_Bagged):
    """Bagged trees that draw their candidate columns at each node.

    Parameters
    ----------
    max_features : how many columns to draw: ``"sqrt"``, ``"log2"``, a number, a share, or ``None``
        for all.
    max_bins : numbers are cut only between this many bins of equal weight; ``None`` is exact.

    The other settings are those of :class:`BaggingClassifier` and :class:`TreeClassifier`.
    """

    _name = "forest"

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
    random_state: Any = 0


@dataclass(kw_only=True, repr=False, eq=False)
class AdaBoostClassifier(_Ensemble, Wrapper):
    """Members that each attend to the rows that the one before got wrong.

    Parameters
    ----------
    estimator : any Clearwood or scikit-learn classifier; by default, a tree of one test.
    n_estimators : the most rounds. A perfect member ends them, as does one no better than chance.
    algorithm : ``"samme"``, or ``"m1"``, whose members must get over half of the weight right.
    resample : draw each member's rows by weight, rather than pass the weights on. By default, M1
        draws and SAMME does not.
    learning_rate : 1 is the textbook's. Less takes smaller steps, and counts uneven weights as
        fewer cases. By default it is 1, but 0.5 for SAMME over a pruned tree.
    voting : ``"hard"`` gives a member's vote to its prediction; ``"soft"`` spreads it by its
        probabilities.
    balanced : start with equal weight on every class, and undersample the common ones each round.
    """

    _name = "adaboost"

    n_estimators: int = 50
    algorithm: str = "samme"
    resample: bool | None = None
    learning_rate: float | None = None
    voting: str = "hard"
    balanced: bool = False
    random_state: Any = 0
