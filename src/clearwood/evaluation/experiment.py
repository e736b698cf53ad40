"""Running candidates on the same folds, and scoring them on the same terms."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypedDict

import numpy as np

from clearwood.arrays import Array
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.errors import ClearwoodError, gathering_warnings, listing, option, suggestion
from clearwood.evaluation.candidates import Candidate, aim, shared_setting
from clearwood.evaluation.cases import Pieces, scoring_weights, weights_text
from clearwood.evaluation.datasets import Dataset, FoldResult
from clearwood.evaluation.effects import measured_findings
from clearwood.evaluation.folds import Fold
from clearwood.evaluation.importance import MOST_ROWS, pooled_importance
from clearwood.evaluation.optimism import Optimism, Resampler
from clearwood.evaluation.plan import (
    BOOTSTRAPS,
    Plan,
    choose_plan,
    choose_test,
    make_plan,
    plan_without_fitting,
)
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.verdicts import caveats, evaluation_verdict
from clearwood.evaluation.wording import joined
from clearwood.learners.imbalance.threshold import usual_positive
from clearwood.learners.learner import Learner, generator
from clearwood.learners.settings import check_choice, check_number
from clearwood.metrics import METRICS
from clearwood.metrics.differences import difference
from clearwood.metrics.predictions import Predictions, Scoring
from clearwood.models.decision import Decision, cost_matrix
from clearwood.parallel import run_jobs

ALPHA = 0.05
_MOST_POOLED = 300_000  # predictions of rows that resamples left out


class Options(TypedDict, total=False):
    """What every function that evaluates takes; :func:`clearwood.evaluate` describes each."""

    folds: int | None
    repeats: int | None
    test_size: float | None
    groups: Any
    time: Any
    cv: Any
    test: Any
    sample_weight: Any
    weight_kind: str | None
    costs: Mapping[Any, Any] | None
    positive: Any
    metric: str | None
    beta: float | None
    random_state: Any
    n_jobs: int | None
    executor: Any


@dataclass(frozen=True, eq=False)
class Experiment:
    """The rows, the folds and the scoring that some candidates share."""

    dataset: Dataset
    sample: Sample  # every row that can be learned from
    plan: Plan
    scoring: Scoring
    options: Mapping[str, Any]

    @classmethod
    def set_up(
        cls,
        dataset: Dataset,
        candidates: Sequence[Candidate],
        method: str,
        options: Mapping[str, Any],
    ) -> Self:
        """Check the options. Costs and a positive class that are not given are the candidates'."""
        for name in options.keys() - Options.__annotations__.keys():
            raise ClearwoodError(
                f"There is no option {name!r}. {suggestion(name, Options.__annotations__)}"
            )
        sample = Sample.of(dataset.table)

        def same_costs(one: Any, other: Any) -> bool:
            matrices: list[Any] = [cost_matrix(dataset.table.schema, each) for each in (one, other)]
            return np.array_equal(*matrices)

        costs = shared_setting("costs", options, candidates, same_costs)
        positive = shared_setting("positive", options, candidates)
        has_threshold = any(candidate.has_threshold for candidate in candidates)
        scoring = _make_scoring(sample, costs, positive, options.get("beta"), has_threshold)
        plan = choose_plan(dataset, sample, method, options)
        if all(candidate.frozen for candidate in candidates):
            plan = plan_without_fitting(plan, sample)
        plan = replace(plan, notes=(*plan.notes, *_weight_notes(dataset, sample)))
        if unaware := [each.name for each in candidates if not same_costs(each.costs, costs)]:
            note = (
                f"The costs only judge {joined(unaware)}, and played no part in fitting. "
                "A Clearwood estimator that is given costs= itself is fitted for them."
            )
            plan = replace(plan, notes=(*plan.notes, note))
        settled = {**options, "costs": costs, "positive": positive}
        aims = {aim(candidate.learner, costs is not None) for candidate in candidates}
        if not options.get("metric") and len(aims) == 1:
            settled["metric"] = aims.pop()
        return cls(dataset, sample, plan, scoring, settled)

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, [name for name, m in METRICS.items() if m.decides])
        if self.metric == "cost" and self.scoring.costs is None:
            raise ClearwoodError("The metric 'cost' needs costs. Give them, or choose another.")

    @property
    def metric(self) -> str:
        """What verdicts and rankings go by."""
        return self.options.get("metric") or ("accuracy" if self.scoring.costs is None else "cost")

    def significance(self, wanted: str | None = None) -> str:
        plain = self.dataset.test_table.weights is None and self.plan.groups is None
        return choose_test(wanted, self.metric, self.plan, plain, self.scoring.positive is not None)

    def evaluate(
        self, candidate: Candidate, label: str | None = None, *, importance: bool = False
    ) -> Evaluation:
        """``label`` stands beside the progress bar."""
        label = label or f"Evaluating {candidate.name}"
        evaluation = self._run(candidate, label, importance)
        findings = measured_findings(self, candidate, evaluation)
        notes = list(map(str, findings))
        if candidate.prefitted:
            part = candidate.name if candidate.frozen else f"A part of {candidate.name}"
            notes.append(
                f"{part} was scored as it is. Any of these rows that it was fitted to flatter it."
            )
        shuffled = self._shuffled and self._shuffled._run(candidate, f"{label}, shuffled")
        # Set in place, so that the metrics which were needed so far are not computed again.
        vars(evaluation).update(
            notes=(*evaluation.notes, *notes),
            shuffled=shuffled,
            findings=tuple(findings),
            frozen=candidate.frozen,
            prefitted=candidate.prefitted,
        )
        gain = difference(evaluation, self.baseline, self.metric, self.significance(), ALPHA)
        vars(evaluation).update(verdict=evaluation_verdict(evaluation, self.metric, gain))
        return evaluation

    def _run(self, candidate: Candidate, label: str, importance: bool = False) -> Evaluation:
        dataset = self.dataset.prepared_for(candidate)
        dataset = replace(dataset, groups=self.plan.groups, times=self.plan.times)
        if self.plan.method == "optimism":
            return self._resampled(dataset, candidate, label)
        if importance:
            dataset = replace(dataset, shuffled_rows=math.ceil(MOST_ROWS / len(self._folds)))
        seeds = [candidate.random_state]  # on a test set, the very model that fitting gives
        if self.plan.method != "test":
            seeds = generator(seeds[0]).integers(2**63, size=len(self._folds)).tolist()
        results = run_jobs(
            _run_fold,
            (dataset, candidate.learner, self.plan.pieces),
            list(zip(self._folds, seeds, strict=True)),
            label=label,
            # A lone fold keeps its learner's own threads.
            n_jobs=self.options.get("n_jobs") if len(seeds) > 1 else None,
            executor=self.options.get("executor"),
        )
        evaluation = self._scored(candidate.name, results, dataset.table.schema, self.baseline)
        if importance and dataset.table.values.size:
            shares = np.isnan(dataset.table.values)[self.sample.rows].mean(axis=0)
            evaluation = replace(evaluation, missing=(shares, len(self.sample)))
        return evaluation

    def _resampled(self, dataset: Dataset, candidate: Candidate, label: str) -> Evaluation:
        plan, seed, rows = self.plan, candidate.random_state, self.sample.rows
        resampler = Resampler(dataset, candidate.learner, rows, plan.pieces, self.scoring)
        own, whole = resampler.whole(seed)  # the very model that fitting gives
        positive = self.scoring.positive
        followed = own.predicted if positive is None else np.full_like(rows, positive)
        resampler = replace(resampler, followed=followed)
        seeds = generator(seed).integers(2**63, size=len(plan.folds)).tolist()
        threads = {name: self.options.get(name) for name in ("n_jobs", "executor")}
        jobs = list(zip(plan.folds, seeds, strict=True))
        resamples = run_jobs(Resampler.run, resampler, jobs, label=label, **threads)
        optimism = Optimism.of(resampler, own, whole, resamples)
        results = [each.result for each in resamples[: len(self._folds) - 1]]
        evaluation = self._scored(candidate.name, results, dataset.table.schema, self.baseline, own)
        notes = *evaluation.notes, *optimism.notes
        return replace(evaluation, optimism=optimism, notes=notes, size=whole.size)

    @cached_property
    def _shuffled(self) -> "Experiment | None":
        """Beside a test out of time, the one that would have been made without it."""
        return self._at_random(self.options.get("groups")) if self.plan.method == "time" else None

    @property
    def shuffles(self) -> bool:
        """Whether the folds are drawn at random, rather than given by the user."""
        return self.plan.method not in ("test", "time", "splitter", "fitted")

    @property
    def has_groups(self) -> bool:
        return self.plan.groups is not None

    def without(self, candidate: Candidate, columns: list[str]) -> Evaluation:
        dataset = self.dataset.prepared_for(candidate).without(columns)
        label = f"Evaluating {candidate.name} without {listing(columns, 2)}"
        return replace(self, dataset=dataset)._run(candidate, label)

    def in_time(self, candidate: Candidate, column: str) -> Evaluation:
        """As with ``time=column``."""
        dataset = self.dataset.prepared_for(candidate)
        dataset = replace(dataset.without([column]), time=dataset.column(column))
        method = "holdout" if self.plan.method == "holdout" else "cv"
        with gathering_warnings():
            plan = choose_plan(dataset, self.sample, method, {"groups": self.options.get("groups")})
        label = f"Evaluating {candidate.name} on later rows"
        return replace(self, dataset=dataset, plan=plan)._run(candidate, label)

    def in_groups(self, candidate: Candidate, groups: Array) -> Evaluation:
        label = f"Evaluating {candidate.name}, copies together"
        return self._at_random(groups)._run(candidate, label)

    def on_rows(self, evaluation: Evaluation, rows: Array) -> Evaluation:
        """The same predictions, of some of the rows that were tested."""
        return replace(evaluation, tested=evaluation.tested.take(rows))

    def _at_random(self, groups: Any) -> "Experiment":
        """The same method with these groups, and in no order of time."""
        given = {name: self.options.get(name) for name in ("folds", "repeats", "test_size")}
        if given["folds"] and groups is not None:
            given["folds"] = min(given["folds"], len(set(groups)))
        seed, method = self.options.get("random_state", 0), self.plan.settings.get("method", "cv")
        with gathering_warnings():
            divide = self.dataset.separate_cases
            plan = make_plan(
                self.sample, method, groups=groups, random_state=seed, divide=divide, **given
            )
        return replace(self, plan=plan)

    @cached_property
    def baseline(self) -> Evaluation:
        """One guess for every fold. Guessing each fold's own majority would be unfair to it:
        under leave-one-out with even classes, it is always wrong."""
        schema, totals = self.sample.table.schema, self.sample.class_totals
        shares = (totals / totals.sum())[None]
        if self.plan.method in ("test", "time"):  # another class may be the commonest there
            tested = np.concatenate([fold.test for fold in self.plan.folds])
            totals = Sample.of(self.dataset.test_table, tested).class_totals
        decision = Decision(self.scoring.costs if self.metric == "cost" else None)
        guess = decision.decide(schema, (totals / totals.sum())[None])
        if self.metric in ("precision", "recall", "f1") and self.scoring.positive is not None:
            guess[0] = self.scoring.positive  # any other guess would score nothing
        elif self.metric == "specificity" and guess[0] == self.scoring.positive:
            guess[0] = np.where(np.arange(len(totals)) == guess[0], -1, totals).argmax()
        results = [
            FoldResult(shares.repeat(n, axis=0), guess.repeat(n), 1, 0.0, "constant")
            for n in (len(fold.test) for fold in self._folds)
        ]
        return self._scored("constant", results, schema, None)

    @cached_property
    def _folds(self) -> list[Fold]:
        """The bootstrap also needs the error of a model on its own training rows."""
        pieces = self.plan.pieces
        rows = np.arange(len(pieces), dtype=np.int32) if pieces else self.sample.rows
        folds = self.plan.folds
        if self.plan.method == "optimism":  # every resample counts, but curves need only some
            folds = folds[: max(_MOST_POOLED // len(folds[0].test), 20)]
        return folds + [Fold(rows, rows)] * (self.plan.method in BOOTSTRAPS)

    def _scored(
        self,
        name: str,
        results: list[FoldResult],
        schema: Schema,
        baseline: Evaluation | None,
        trained: Predictions | None = None,
    ) -> Evaluation:
        plan, sample = self.plan, self.sample
        if plan.method in BOOTSTRAPS and trained is None:
            trained = self._pooled(self._folds[-1:], [results.pop()])
        folds = self._folds[: len(results)]
        tested = self._pooled(folds, results)
        if plan.method in BOOTSTRAPS:  # each row counts once, however many resamples omit it
            tested = replace(
                tested, weights=tested.weights / np.bincount(tested.items)[tested.items]
            )
        sizes = [result.size for result in results if result.size is not None]
        importances = [result.importance for result in results if result.importance]
        settings = {key: self.options.get(key) for key in ("costs", "positive", "beta", "metric")}
        settings["weight_kind"] = (
            self.dataset.table.weight_kind or self.dataset.test_table.weight_kind
        )
        return Evaluation(
            name=name,
            schema=schema,
            baseline=baseline,
            method=plan.method,
            description=plan.description,
            settings=plan.settings | {k: v for k, v in settings.items() if v is not None},
            notes=(
                *plan.notes,
                *caveats(name, plan.method, schema, tested, results[0].probabilistic),
            ),
            kind=results[0].kind,
            size=float(np.mean(sizes)) if len(sizes) == len(results) else None,
            fit_seconds=float(np.median([result.seconds for result in results])),
            importance=pooled_importance(schema, importances) if importances else None,
            size_unit=results[0].size_unit,
            tested=tested,
            scoring=self.scoring,
            repeats=np.array([fold.repeat for fold in folds], np.int32),
            test_train_ratio=plan.test_train_ratio,
            trained=trained,
            class_cases=np.bincount(sample.labels, sample.cases, sample.n_classes).astype(float),
            probabilistic=results[0].probabilistic,
            decisions=tuple(result.decision for result in results if result.decision),
        )

    def _pooled(self, folds: list[Fold], results: list[FoldResult]) -> Predictions:
        table, groups = self.dataset.test_table, self.plan.groups
        cases: Array | None
        assert table.labels is not None
        rows = units = np.concatenate([fold.test for fold in folds])
        if pieces := self.plan.pieces:
            rows, weights = pieces.rows[units], pieces.cases[units]
            # Unless every piece is tested, the chance in which were drawn is that of single cases.
            cases = weights if self.plan.method == "cv" else np.ones(len(rows))
        else:
            units, weights = rows if groups is None else groups[rows], scoring_weights(table)[rows]
            cases = weights if self.dataset.separate_cases and groups is None else None
        return Predictions(
            rows,
            np.arange(len(folds), dtype=np.int32).repeat([len(fold.test) for fold in folds]),
            units,
            weights,
            table.labels[rows],
            np.concatenate([result.predicted for result in results]),
            np.concatenate([result.probabilities for result in results]),
            cases,
        )


def _run_fold(shared: tuple[Dataset, Learner, Pieces | None], job: tuple[Fold, Any]) -> FoldResult:
    (dataset, learner, pieces), (fold, seed) = shared, job
    if pieces is None:
        return dataset.run_fold(learner, fold.training_rows(len(dataset.table)), fold.test, seed)
    parts = fold.training_rows(len(pieces)), fold.test
    counts = [pieces.counts(part, len(dataset.table)) for part in parts]
    train, test = (np.flatnonzero(each).astype(np.int32) for each in counts)
    result = dataset.divided(*counts).run_fold(learner, train, test, seed)
    at = np.searchsorted(test, pieces.rows[fold.test])
    return result._replace(probabilities=result.probabilities[at], predicted=result.predicted[at])


def _weight_notes(dataset: Dataset, sample: Sample) -> list[str]:
    notes = [weights_text(sample)]
    if dataset.test is not None:
        notes.append(weights_text(Sample.of(dataset.test), "The test rows' weights"))
    cases = dataset.test_table.cases
    if cases is not None and cases.max() > 1 and not dataset.separate_cases:
        notes.append(
            "A row's repeats are tested together, as one observation. If they were observed "
            f"separately, give {option('weight_kind', 'counts')}."
        )
    return list(filter(None, notes))


def _make_scoring(
    sample: Sample, costs: Any, positive: Any, beta: float | None, has_threshold: bool
) -> Scoring:
    schema = sample.table.schema
    if beta is not None:
        check_number("beta", beta, 0, above=True)
    matrix = cost_matrix(schema, costs)
    if positive is not None:
        return Scoring(schema.class_code(positive, "positive"), matrix, beta)
    # Several classes have no positive one, unless a threshold singles it out.
    if has_threshold or sample.n_classes == 2:
        return Scoring(usual_positive(replace(sample, costs=matrix)), matrix, beta)
    return Scoring(None, matrix, beta)
