"""Running entrants on the same folds, and judging them on the same terms."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.errors import ClearwoodError, listing
from clearwood.evaluation.differences import choose_test, difference
from clearwood.evaluation.entrants import Entrant, Outcome
from clearwood.evaluation.folds import Fold
from clearwood.evaluation.intervals import MEASURED
from clearwood.evaluation.plan import Plan
from clearwood.evaluation.predictions import Predictions, Scoring
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.verdicts import evaluation_verdict
from clearwood.learners.imbalance.threshold import usual_positive
from clearwood.learners.learner import generator
from clearwood.learners.settings import check_choice, check_number
from clearwood.models.decision import Decision, cost_matrix
from clearwood.work import run_jobs

ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Trial:
    sample: Sample  # every row that can be learned from
    plan: Plan
    scoring: Scoring
    test: Sample | None = None  # a separate test set
    settings: dict[str, Any] = field(default_factory=dict)
    n_jobs: int | None = None
    executor: Any = None
    chosen_metric: str | None = None

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, MEASURED)
        if self.metric == "cost" and self.scoring.costs is None:
            raise ClearwoodError("The metric 'cost' needs costs. Give them, or choose another.")

    @property
    def metric(self) -> str:
        """What verdicts and rankings go by."""
        return self.chosen_metric or ("accuracy" if self.scoring.costs is None else "cost")

    def significance(self, wanted: str | None = None) -> str:
        plain = self._test_rows.table.weights is None and self.plan.groups is None
        return choose_test(wanted, self.metric, self.plan, plain, self.scoring.positive is not None)

    def evaluate(self, name: str, entrant: Entrant, label: str | None = None) -> Evaluation:
        seeds = generator(entrant.random_state).integers(2**63, size=len(self._folds)).tolist()
        outcomes = run_jobs(
            _run_fold,
            entrant,
            list(zip(self._folds, seeds, strict=True)),
            label=label or f"Evaluating {name}",
            n_jobs=self.n_jobs if len(seeds) > 1 else None,  # a lone fold keeps its own threads
            executor=self.executor,
        )
        evaluation = self._judged(name, outcomes, entrant.table.schema, self.baseline)
        gain = difference(evaluation, self.baseline, self.metric, self.significance(), ALPHA)
        # Set in place, so that the metrics which the verdict needed are not computed again.
        object.__setattr__(evaluation, "verdict", evaluation_verdict(evaluation, self.metric, gain))
        return evaluation

    @cached_property
    def baseline(self) -> Evaluation:
        """One guess for every fold. Guessing each fold's own majority would be a straw man:
        under leave-one-out with even classes, it is always wrong."""
        schema, totals = self.sample.table.schema, self.sample.class_totals
        shares = (totals / totals.sum())[None]
        guess = Decision(self.scoring.costs if self.metric == "cost" else None).decide(
            schema, shares
        )
        if self.metric in ("precision", "recall", "f1") and self.scoring.positive is not None:
            guess[0] = self.scoring.positive  # any other guess would score nothing
        elif self.metric == "specificity" and guess[0] == self.scoring.positive:
            guess[0] = np.where(np.arange(len(totals)) == guess[0], -1, totals).argmax()
        outcomes = [
            Outcome(shares.repeat(n, axis=0), guess.repeat(n), 1, 0.0, "constant")
            for n in (len(fold.test) for fold in self._folds)
        ]
        return self._judged("constant", outcomes, schema, None)

    @property
    def _test_rows(self) -> Sample:
        return self.sample if self.test is None else self.test

    @cached_property
    def _folds(self) -> list[Fold]:
        """The bootstrap also needs the error of a model on its own training rows."""
        everything = [Fold(self.sample.rows, self.sample.rows)]
        return self.plan.folds + everything * (self.plan.method == "bootstrap")

    def _judged(
        self, name: str, outcomes: list[Outcome], schema: Schema, baseline: Evaluation | None
    ) -> Evaluation:
        plan, apparent = self.plan, None
        if plan.method == "bootstrap":
            apparent = self._pooled(self._folds[-1:], [outcomes.pop()])
        tested = self._pooled(plan.folds, outcomes)
        if plan.method == "bootstrap":  # each row counts once, however many resamples omit it
            tested = replace(tested, weights=tested.weights / np.bincount(tested.rows)[tested.rows])
        sizes = [outcome.size for outcome in outcomes if outcome.size is not None]
        settings = self.settings | {"metric": self.chosen_metric}
        return Evaluation(
            name=name,
            schema=schema,
            baseline=baseline,
            method=plan.method,
            description=plan.description,
            settings=plan.settings | {k: v for k, v in settings.items() if v is not None},
            notes=(*plan.notes, *self._caveats(name, outcomes[0], tested)),
            kind=outcomes[0].kind,
            size=float(np.mean(sizes)) if len(sizes) == len(outcomes) else None,
            fit_seconds=float(np.median([outcome.seconds for outcome in outcomes])),
            _tested=tested,
            _scoring=self.scoring,
            _repeats=np.array([fold.repeat for fold in plan.folds], np.int32),
            _test_train_ratio=plan.test_train_ratio,
            _apparent=apparent,
            _probabilistic=outcomes[0].probabilistic,
            _decisions=tuple(outcome.decision for outcome in outcomes if outcome.decision),
        )

    def _pooled(self, folds: list[Fold], outcomes: list[Outcome]) -> Predictions:
        table, groups = self._test_rows.table, self.plan.groups
        assert table.labels is not None
        rows = np.concatenate([fold.test for fold in folds])
        return Predictions(
            rows,
            np.arange(len(folds), dtype=np.int32).repeat([len(fold.test) for fold in folds]),
            rows if groups is None else groups[rows],
            np.ones(len(rows)) if table.weights is None else table.weights[rows],
            table.labels[rows],
            np.concatenate([outcome.predicted for outcome in outcomes]),
            np.concatenate([outcome.probabilities for outcome in outcomes]),
        )

    def _caveats(self, name: str, outcome: Outcome, tested: Predictions) -> list[str]:
        caveats = []
        classes = self.sample.table.schema.labels
        if untested := classes[~tested.confusion.any(axis=1)].tolist():
            caveats.append(f"No test row is {listing(untested, 5)}, so no metric speaks for that.")
        if self.plan.method == "bootstrap":
            caveats.append(
                "Accuracy and error are .632 estimates, which flatter a model that memorises its "
                "rows; .632+ corrects for that. All else, tests too, is from out-of-bag rows."
            )
        if self.plan.method == "loo":
            caveats.append(
                "Leaving a row out makes its class rarer in training, so AUC comes out too low, "
                "most of all for a weak model."
            )
        if not outcome.probabilistic:
            caveats.append(f"{name} gives no probabilities, so it has no log loss or Brier score.")
        return caveats


def _run_fold(entrant: Entrant, job: tuple[Fold, int]) -> Outcome:
    fold, seed = job
    return entrant.run(fold.training_rows(len(entrant.table)), fold.test, seed)


def make_scoring(
    sample: Sample, costs: Any, positive: Any, beta: float | None, thresholded: bool
) -> Scoring:
    schema = sample.table.schema
    if beta is not None:
        check_number("beta", beta, 0, above=True)
    matrix = cost_matrix(schema, costs)
    if positive is not None:
        return Scoring(schema.class_code(positive, "positive"), matrix, beta)
    # Several classes have no positive one, unless a threshold singles it out.
    if thresholded or sample.n_classes == 2:
        return Scoring(usual_positive(replace(sample, costs=matrix)), matrix, beta)
    return Scoring(None, matrix, beta)
