"""Bagging: each member learns from a bootstrap sample, and all have an equal vote.

References
----------
- Breiman (1996). Bagging predictors. Machine Learning 24, 123-140.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from clearwood.arrays import Array
from clearwood.data.sample import Sample, spread
from clearwood.errors import counted, warn
from clearwood.learners.drawing import CaseOrder
from clearwood.learners.learner import Learner
from clearwood.learners.settings import check_choice, check_flag, check_whole
from clearwood.learners.sklearn_adapter import as_learner
from clearwood.learners.trees.presets import tree
from clearwood.models.decision import Decision
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.model import Model
from clearwood.parallel import checkpoint, run_jobs, thread_count

_WATCHED_ROWS = 2_000  # their out-of-bag scores go into the profile


@dataclass(frozen=True, kw_only=True)
class Bagging:
    MEMBER: ClassVar = "tree"
    takes_many_words: ClassVar = True
    usual_member: ClassVar = staticmethod(tree)

    estimator: Any = None  # whatever as_learner takes; a full tree by default
    n_estimators: int = 10
    voting: str = "soft"
    balanced: bool = False
    oob_score: bool = False
    n_jobs: int | None = None
    executor: Any = None

    def __post_init__(self) -> None:
        check_whole("n_estimators", self.n_estimators, 1)
        check_choice("voting", self.voting, ("soft", "hard"))
        check_flag("balanced", self.balanced)
        check_flag("oob_score", self.oob_score)
        thread_count(self.n_jobs)

    def __getstate__(self) -> dict[str, Any]:
        """On a worker, as one fold or member of something larger, it fits its own members."""
        return {**vars(self), "executor": None}

    @property
    def member(self) -> Learner:
        return self.usual_member() if self.estimator is None else as_learner(self.estimator)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Ensemble:
        learner = self.member
        watched = spread(len(sample), _WATCHED_ROWS)
        fitted = run_jobs(
            _fit_member,
            _Plan(learner, sample, CaseOrder.of(sample), self.balanced, self.oob_score, watched),
            np.random.SeedSequence(rng.integers(2**63)).spawn(self.n_estimators),
            label="Fitting members",
            n_jobs=self.n_jobs,
            executor=self.executor,
        )
        schema = sample.table.schema  # a member from another process comes with a copy of it
        model = Ensemble(
            schema=schema,
            method="Bagging",
            members=tuple(
                m if m.schema is schema else replace(m, schema=schema) for m, _, _ in fitted
            ),
            votes=np.ones(self.n_estimators),
            hard=self.voting == "hard",
            bags=(sample.rows[watched], np.array([left_out for _, _, left_out in fitted])),
        )
        costs, first = sample.costs, model.members[0].decision
        if not model.hard:  # averaging drops the members' decisions, so carry their costs over
            costs = first.costs if costs is None else costs
            if first.positive is not None:
                warn(
                    "A soft vote ignores its members' thresholds. "
                    "Put one around the ensemble instead."
                )
        model = replace(model, decision=Decision(costs))
        if self.oob_score:
            return _with_out_of_bag(model, sample, [bits for _, bits, _ in fitted], self.n_jobs)
        return model


@dataclass(frozen=True)
class _Plan:
    learner: Learner
    sample: Sample
    ordered: CaseOrder
    balanced: bool
    oob_score: bool
    watched: Array  # positions in the sample


def _fit_member(plan: _Plan, seed: np.random.SeedSequence) -> tuple[Model, Array, Array]:
    """The member, and which rows were out of its bag: a bit for each, and the watched ones."""
    checkpoint()
    rng = np.random.default_rng(seed)
    counts = plan.ordered.bootstrap(plan.sample.weights, rng, plan.balanced)
    unseen = np.packbits(counts == 0) if plan.oob_score else np.empty(0, np.uint8)
    return plan.learner.fit(plan.sample.reweighted(counts), rng), unseen, counts[plan.watched] == 0


def _with_out_of_bag(
    model: Ensemble, sample: Sample, unseen: list[Array], n_jobs: int | None
) -> Ensemble:
    """Score each row by the members that did not learn from it."""
    table = sample.table
    totals = np.zeros((len(table), sample.n_classes))

    def add_votes(_: None, stretch: Array) -> None:
        # Threads take rows, not members, so that sums are made in one order.
        rows = sample.rows[8 * stretch[0] : 8 * stretch[-1] + 8]
        for member, bits in zip(model.members, unseen, strict=True):
            left_out = rows.compress(np.unpackbits(bits[stretch], count=len(rows)).view(bool))
            totals[left_out] = totals.take(left_out, axis=0) + model.output(member, table, left_out)

    stretches = np.array_split(np.arange(len(unseen[0])), min(thread_count(n_jobs), len(unseen[0])))
    run_jobs(add_votes, None, stretches, label="Scoring out-of-bag rows", n_jobs=n_jobs)
    with np.errstate(invalid="ignore"):
        probabilities = totals / totals.sum(axis=1, keepdims=True)
    if unscored := int(np.isnan(probabilities[sample.rows, 0]).sum()):
        warn(
            f"The out-of-bag score leaves out {counted(unscored, 'row')} that every "
            "member learned from. Raise n_estimators, or use cross-validation."
        )
    return scored_out_of_bag(replace(model, oob_probabilities=probabilities), sample)


def scored_out_of_bag(model: Ensemble, sample: Sample) -> Ensemble:
    """With the out-of-bag accuracy of the decision that it has now."""
    if model.oob_probabilities is None:
        return model
    scored = ~np.isnan(model.oob_probabilities[sample.rows, 0])
    if not scored.any():
        return model
    rows, cases = sample.rows[scored], sample.table.weights
    right = model.decide(model.oob_probabilities[rows]) == sample.labels[scored]
    accuracy = np.average(right, weights=None if cases is None else cases[rows])
    return replace(model, oob_accuracy=float(accuracy))
