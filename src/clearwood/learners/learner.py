"""What a learner is, and the steps that come before any learner's own work."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeVar, cast

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Level, Schema
from clearwood.errors import ClearwoodError, warn
from clearwood.learners.settings import by_column, check_number, check_whole
from clearwood.models.decision import cost_matrix, default_positive
from clearwood.models.model import Model
from clearwood.parallel import on_threads

_LEAST_POOL, _Z_OF_RISK, _Z_OF_ANY_CLASS = 20, 2.0, 3.0


class _Poolable(Protocol):
    @property
    def schema(self) -> Schema: ...
    def pooled(self, named: Mapping[int, Collection[Level]], *, keep_rare: bool) -> Self: ...


Rows = TypeVar("Rows", bound=_Poolable)


class Learner(Protocol):
    """Frozen settings. Every statistic comes from the sample, and all chance from ``rng``."""

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model: ...


def learn(learner: Learner, sample: Sample, rng: np.random.Generator) -> Model:
    """Fit as if the sample's rows were the whole table. An ensemble's members skip this."""
    with on_threads(getattr(unwrapped(learner), "n_jobs", None)):
        model = with_words(learner, sample).fit(pooled_for(learner, sample.narrowed()), rng)
    # An ensemble warns of unknown values, or refuses them, for its members. So do a tree's rules.
    policy = getattr(_innermost(learner), "unknown", None)
    if model.unknown is None and policy and (model.kind == "ensemble" or policy == "refuse"):
        model = replace(model, unknown=policy)
    positive = default_positive(model.schema, sample.class_totals, model.decision.costs)
    if model.positive_class == positive or model.named_positive is not None:
        return model
    return replace(model, named_positive=positive)  # balancing has hidden which class is the rarer


def with_words(learner: Learner, sample: Sample) -> Learner:
    """With the step that chooses words, if the sample has free text.

    The step goes inside any wrappers, so it sees their weights, and their folds choose afresh.
    """
    if not sample.table.texts or delegates(learner):
        return learner
    wrapper: Any = learner
    if hasattr(wrapper, "learner"):
        return cast(Learner, replace(wrapper, learner=with_words(wrapper.learner, sample)))
    from clearwood.learners.words.step import Worded  # which other tables should not wait for

    return Worded(learner)


def delegates(learner: Learner) -> bool:
    """Whether it calls :func:`learn` for its own fits, and so takes the rows as they are."""
    return bool(getattr(unwrapped(learner), "delegates", False))


def _innermost(learner: Learner) -> Learner:
    """An ensemble's members, and the tree of rules, share its schema."""
    inner = unwrapped(learner)
    return _innermost(inner.member) if hasattr(inner, "member") else inner


def pooled_for(learner: Learner, rows: Rows) -> Rows:
    """With a level for rare and new ones, if the learner has a rule for unknown values."""
    inner = _innermost(learner)
    if (unknown := getattr(inner, "unknown", None)) is None or delegates(learner):
        return rows
    named = by_column(rows.schema, "bins", getattr(inner, "named_levels", None))
    # To refuse new levels, an export must know every one that is not new.
    return rows.pooled(named, keep_rare=unknown == "refuse")


def learns_pool(pool: Floats, totals: Floats, positive: int | None) -> bool:
    """Whether the pooled rare levels are learned like any level. Both arrays are cases by class.

    A new level joins the pool and must not be rewarded, so a z-test must find the pool riskier than
    average. With no ``positive`` class, it must differ in any. Otherwise it gets the average.
    """
    size, shares = pool.sum(), totals / totals.sum()
    variances = size * (1 - size / totals.sum()) * shares * (1 - shares)
    z = (pool - size * shares) / np.sqrt(variances.clip(1e-9))
    differs = np.abs(z).max() > _Z_OF_ANY_CLASS if positive is None else z[positive] > _Z_OF_RISK
    return bool(size >= _LEAST_POOL and differs)


def unwrapped(learner: Learner) -> Learner:
    """The learner inside any that only weigh or resample its rows, or move its threshold."""
    while hasattr(learner, "learner"):
        learner = learner.learner
    return learner


def generator(random_state: Any) -> np.random.Generator:
    """A seed, ``None`` for a fresh one, or either of NumPy's generators."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    if not isinstance(random_state, np.random.Generator):
        check_whole("random_state", random_state, 0, optional=True)
    return np.random.default_rng(random_state)


@dataclass(frozen=True)
class Weighted:
    """Puts class weights into the sample, and costs into both it and the model's decision."""

    learner: Learner
    class_weight: Any = None
    costs: Any = None

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        reweights = False
        if self.class_weight is not None:
            scale = sample.class_scale(self._class_factors(sample))
            reweights = not np.allclose(scale, 1)
            sample = sample.reweighted(sample.weights * scale[sample.labels])
        costs = cost_matrix(sample.table.schema, self.costs)
        model = self.learner.fit(sample if costs is None else replace(sample, costs=costs), rng)
        if costs is not None:
            model = replace(model, decision=replace(model.decision, costs=costs))
        return replace(model, rebalanced="weights") if reweights and not model.rebalanced else model

    def _class_factors(self, sample: Sample) -> Floats:
        totals = sample.class_totals
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return 1 / np.where(totals > 0, totals, 1.0)
        if not isinstance(self.class_weight, Mapping):
            raise ClearwoodError(
                f"class_weight is {self.class_weight!r}. Give 'balanced' or {{class: weight}}."
            )
        factors = np.ones(len(totals))
        for label, weight in self.class_weight.items():
            check_number(f"class_weight for {label!r}", weight, 0)
            factors[sample.table.schema.class_code(label, "class_weight")] = weight
        if not totals @ factors:
            raise ClearwoodError("class_weight leaves no weight. Make one of them positive.")
        return factors


def weighted(learner: Learner, class_weight: Any, costs: Any) -> Learner:
    if isinstance(class_weight, Mapping) and getattr(learner, "balanced", False):
        warn(
            "balanced=True evens the classes out again, which undoes class_weight. "
            "Give only one of them, or give costs."
        )
    unchanged = class_weight is None and costs is None
    return learner if unchanged else Weighted(learner, class_weight, costs)
