"""The three ways in: one estimator, several, or one at several sizes."""

import copy
import operator
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from clearwood.errors import ClearwoodError, suggestion
from clearwood.evaluation.comparison import Comparison, run_comparison
from clearwood.evaluation.entrants import Entrant
from clearwood.evaluation.plan import for_comparing
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.sizes import Sizes, run_sizes
from clearwood.evaluation.task import Task, row_count, shared_setting
from clearwood.evaluation.trial import ALPHA, Trial, make_scoring
from clearwood.evaluation.wording import joined
from clearwood.learners.catalog import build
from clearwood.learners.learner import weighted
from clearwood.learners.nesting import decider, own_setting
from clearwood.models.decision import cost_matrix


class Options(TypedDict, total=False):
    """What all three functions take; :func:`evaluate` describes each."""

    folds: int | None
    repeats: int | None
    test_size: float | None
    groups: Any
    cv: Any
    test: Any
    sample_weight: Any
    costs: Mapping[Any, Any] | None
    positive: Any
    metric: str | None
    beta: float | None
    random_state: Any
    n_jobs: int | None
    executor: Any


def evaluate(
    estimator: Any, X: Any, y: Any, method: str = "cv", **options: Unpack[Options]
) -> Evaluation:
    """Estimate how a Clearwood or scikit-learn estimator will do on rows that it has not seen.

    Parameters
    ----------
    method : ``"cv"``, ``"holdout"``, ``"subsampling"``, ``"loo"`` or ``"bootstrap"``.
    folds : for ``"cv"``; 10.
    repeats : for ``"cv"`` (1), ``"subsampling"`` (10) and ``"bootstrap"`` (100).
    test_size : the share of rows that ``"holdout"`` and ``"subsampling"`` test on; a third.
    groups : each row's patient, customer or the like. A group never both trains and tests.
    cv : a scikit-learn splitter, or a list of (train, test) positions, in place of a method.
    test : ``(X_test, y_test)``, a separate test set, in place of a method.
    sample_weight : case counts, for training and for the metrics.
    costs : what mistakes are judged by; the estimator's own by default. The estimator is
        evaluated as it is: to fit for costs, give them to it.
    positive : the class that precision, recall, AUC and the curves are about.
    metric : what verdicts and rankings go by: cost where there are costs, otherwise accuracy.
    beta : adds the metric ``f_beta``, in which recall counts ``beta`` times as much as precision.
    random_state : fixes the folds; 0. The estimator's own fixes its fits.
    n_jobs, executor : threads for the folds, or an executor such as a Dask client.
    """
    name = type(estimator).__name__
    task, trial = _prepare({name: estimator}, X, y, method, options)
    return trial.evaluate(name, task.entrant(estimator, options.get("random_state", 0)))


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    method: str = "cv",
    *,
    significance: str | None = None,
    alpha: float = ALPHA,
    **options: Unpack[Options],
) -> Comparison:
    """Rank ``{name: estimator}`` and the best constant guess on the same folds.

    Parameters
    ----------
    significance : ``"corrected"`` (the default on several folds), ``"paired"`` or ``"5x2cv"``;
        on one test set ``"mcnemar"``, ``"delong"`` or ``"rows"``, by default as suits the metric.
    alpha : the level of the tests, which Holm's correction shares among them.
    method, options : as for :func:`evaluate`. Up to 2,000 rows, the default is three rounds of ten
        folds; give ``folds`` or ``repeats`` for another number.
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise ClearwoodError("Give the estimators by name, as in {'cart': CARTClassifier()}.")
    chosen = {**options, **for_comparing(method, significance, row_count(X), options)}
    task, trial = _prepare(estimators, X, y, method, chosen)
    seed = options.get("random_state", 0)
    entrants = {str(name): task.entrant(estimator, seed) for name, estimator in estimators.items()}
    return run_comparison(trial, entrants, significance, alpha)


def evaluate_sizes(
    estimator: Any,
    X: Any,
    y: Any,
    method: str = "cv",
    *,
    sizes: Iterable[int] | None = None,
    **options: Unpack[Options],
) -> Sizes:
    """Evaluate a tree estimator at each leaf budget, beside a random forest, on the same folds.

    Parameters
    ----------
    sizes : the values of ``max_leaf_nodes``; by default from 2 to 64, until the trees stop growing.
    method, options : as for :func:`evaluate`.
    """
    name = type(estimator).__name__
    task, trial = _prepare({name: estimator}, X, y, method, options)
    task.entrant(estimator, None)  # refuses what is no estimator
    known = estimator.get_params() if hasattr(estimator, "_learner") else {}
    if "max_leaf_nodes" not in known or "n_estimators" in known:
        raise ClearwoodError(
            f"{name} has no leaf budget to vary. "
            "Give one of Clearwood's single trees, such as CompactTreeClassifier()."
        )

    def tree_with(budget: int) -> Entrant:
        return task.entrant(copy.copy(estimator).set_params(max_leaf_nodes=budget), None)

    forest = weighted(build("forest"), estimator.class_weight, estimator.costs)
    return run_sizes(trial, tree_with, task.like(estimator, forest), sizes)


def _prepare(
    named: Mapping[str, Any], X: Any, y: Any, method: str, options: Mapping[str, Any]
) -> tuple[Task, Trial]:
    for name in options.keys() - Options.__annotations__.keys():
        raise ClearwoodError(
            f"There is no option {name!r}. {suggestion(name, Options.__annotations__)}"
        )
    task = Task(X, y, options.get("sample_weight"), options.get("test"))
    return task, trial_for(task, named, method, options)


def trial_for(
    task: Task, named: Mapping[str, Any], method: str, options: Mapping[str, Any]
) -> Trial:
    """The folds and the scoring that these estimators, by name, are to share."""
    get: Any = options.get
    estimators, schema = [decider(each) for each in named.values()], task.sample.table.schema

    def same_costs(one: Any, other: Any) -> bool:
        matrices: Any = cost_matrix(schema, one), cost_matrix(schema, other)
        return np.array_equal(*matrices)

    costs, positive = (
        shared_setting(estimators, name, same) if get(name) is None else get(name)
        for name, same in (("costs", same_costs), ("positive", operator.eq))
    )
    thresholded = any(own_setting(estimator, "threshold") is not None for estimator in estimators)
    scoring = make_scoring(task.sample, costs, positive, get("beta"), thresholded)
    given = {name: get(name) for name in ("folds", "repeats", "test_size")}
    plan = task.plan(method, get("cv"), get("groups"), get("random_state", 0), **given)
    unaware = [
        str(name)
        for name, each in zip(named, estimators, strict=True)
        if not same_costs(own_setting(each, "costs"), costs)
    ]
    if costs is not None and unaware:
        note = (
            f"The costs only judge {joined(unaware)}, and played no part in fitting. "
            "A Clearwood estimator that is given costs= itself is fitted for them."
        )
        plan = replace(plan, notes=(*plan.notes, note))
    settings = {"costs": costs, "positive": positive, "beta": get("beta")}
    rest = get("n_jobs"), get("executor"), get("metric")
    return Trial(task.sample, plan, scoring, task.test_sample, settings, *rest)
