"""What is evaluated: a learner, with the terms on which it is fitted."""

import copy
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from clearwood.errors import ClearwoodError
from clearwood.evaluation.budgets import Budget, budget_of
from clearwood.learners.catalog import build, settings_of
from clearwood.learners.imbalance.resampling import Resampled
from clearwood.learners.imbalance.threshold import Thresholded
from clearwood.learners.learner import Learner, weighted
from clearwood.learners.names import USUAL
from clearwood.learners.nesting import final_classifier, own_seed, own_setting, own_weight_kind
from clearwood.learners.sklearn_adapter import (
    SklearnLearner,
    as_learner,
    has_fitted_part,
    is_frozen,
)
from clearwood.metrics import METRICS


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidate:
    """Made from an estimator, or by the command line, which has no use for scikit-learn."""

    name: str
    learner: Learner
    random_state: Any = 0  # fixes its fits
    costs: Any = None  # what it is fitted for
    positive: Any = None
    has_threshold: bool = False
    frozen: bool = False  # fitted already, and only scored
    prefitted: bool = False  # it, or a part of it, is fitted already
    categorical: Any = None  # how it reads the columns of a frame
    ordinal: Any = None
    text: Any = None
    weight_kind: str | None = None  # None leaves it to be judged
    budget: Budget | None = None  # what limits its size
    with_limit: Callable[[int], Learner] | None = None  # the learner, at a value of that


def as_candidate(estimator: Any, random_state: Any = 0) -> Candidate:
    """``random_state`` is for the steps of a scikit-learn estimator that have no seed."""
    if isinstance(estimator, Candidate):
        return estimator
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise ClearwoodError(
            f"Cannot evaluate {estimator!r}. Give an estimator, such as CARTClassifier(): "
            "each fold needs a new fit."
        )
    learner, last_step = as_learner(estimator), final_classifier(estimator)
    is_ours = not isinstance(learner, SklearnLearner)
    budget = budget_of(estimator.get_params()) if is_ours else None
    return Candidate(
        name=type(estimator).__name__,
        learner=learner,
        random_state=own_seed(estimator) if is_ours else random_state,
        costs=own_setting(last_step, "costs"),
        positive=own_setting(last_step, "positive"),
        has_threshold=own_setting(last_step, "threshold") is not None,
        frozen=_is_wholly_frozen(estimator),
        prefitted=has_fitted_part(estimator),
        categorical=own_setting(estimator, "categorical_features"),
        ordinal=own_setting(estimator, "ordinal_features"),
        text=own_setting(estimator, "text_features"),
        weight_kind=None if (kind := own_weight_kind(last_step)) == "auto" else kind,
        budget=budget,
        with_limit=partial(_with_limit, estimator, budget.setting) if budget else None,
    )


def _is_wholly_frozen(estimator: Any) -> bool:
    if is_frozen(estimator) or not hasattr(estimator, "steps"):
        return is_frozen(estimator)
    return all(step in (None, "passthrough") or is_frozen(step) for _, step in estimator.steps)


def usual_candidates(options: Mapping[str, Any]) -> list[Candidate]:
    """The usual learners, fitted for the costs and the positive class that they are judged by."""
    costs, positive = options.get("costs"), options.get("positive")
    shared = {"positive": positive, "n_jobs": options.get("n_jobs")}
    candidates = []
    for name in USUAL:
        settings = {key: value for key, value in shared.items() if key in settings_of(name)}
        candidate = Candidate(
            name=name,
            learner=weighted(build(name, settings), None, costs),
            random_state=options.get("random_state", 0),
            costs=costs,
            positive=positive,
        )
        candidates.append(candidate)
    return candidates


def shared_setting(
    name: str,
    options: Mapping[str, Any],
    candidates: Sequence[Candidate],
    same: Callable[[Any, Any], bool] = operator.eq,
) -> Any:
    """The option if it is given, or else the value that the candidates which have one agree on."""
    if options.get(name) is not None:
        return options[name]
    found = [value for each in candidates if (value := getattr(each, name)) is not None]
    if not all(same(value, found[0]) for value in found[1:]):
        raise ClearwoodError(
            f"The estimators differ in their {name}. Say with {name}= what all are judged by."
        )
    return found[0] if found else None


def aim(learner: Learner, has_costs: bool) -> str | None:
    """The metric that suits a learner which gives up accuracy on purpose; None for any other."""
    layers: list[Any] = [learner]
    while hasattr(layers[-1], "learner"):
        layers.append(layers[-1].learner)
    thresholds = [e.threshold for e in layers if isinstance(e, Thresholded)]
    threshold = next((each for each in thresholds if each is not None), None)
    if threshold in METRICS and METRICS[threshold].decides:
        return "accuracy" if threshold == "cost" and not has_costs else str(threshold)
    moved = threshold is not None or any(isinstance(each, Resampled) for each in layers)
    return "balanced_accuracy" if moved and not has_costs else None


def with_inner(learner: Any, inner: Learner) -> Learner:
    """``inner``, with the same class weights, costs, resampling and threshold as ``learner``."""
    if not hasattr(learner, "learner"):
        return inner
    wrapper: Learner = replace(learner, learner=with_inner(learner.learner, inner))
    return wrapper


def _with_limit(estimator: Any, setting: str, limit: int) -> Learner:
    return as_learner(copy.copy(estimator).set_params(**{setting: limit}))
