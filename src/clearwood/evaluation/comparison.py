"""Several learners on the same folds: their ranking, and which differences are real."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from clearwood.checks import Finding
from clearwood.documents import Document, Result
from clearwood.errors import ClearwoodError
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.choice import choice_verdict, choose, lines_to_read
from clearwood.evaluation.experiment import Experiment
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.verdicts import shared_findings
from clearwood.learners.settings import check_choice, check_number
from clearwood.metrics import METRICS
from clearwood.metrics.differences import TESTS, Difference, adjusted, difference


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Result):
    """Learners ranked on the same folds, beside the best constant guess.

    :func:`compare` makes it. Printing it shows the ranking and the verdict.

    Attributes
    ----------
    evaluations : dict of str to Evaluation
        Each learner's evaluation by name, best first. ``comparison[name]`` gives one.
    table : DataFrame
        The ranking: each learner's scores with their intervals, size, time and p-value.
    tests : tuple of Difference
        The best against each of the others, with Holm's correction.
    best : str
        The name of the winner.
    simplest : str
        The name of the smallest model that is within ``margin`` of the best, and not measurably
        worse than it.
    shown_metrics : tuple of str
        The table's metrics, with the deciding one first.
    margin : float
        How far behind the best a recommended model may be, in the metric's units.
    baseline : str
        The name of the constant guess.
    metric : str
        What the learners are ranked by.
    significance : str
        The name of the test.
    alpha : float
        The level of the tests.
    verdict : str
        The result in words.
    description : str
        How it was estimated.
    notes : tuple of str
        What to bear in mind, the findings included.
    findings : tuple of Finding
        What the checks found, each once.
    settings : dict
        The options that were used. Groups, weights and a test set are not kept.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import C45Classifier, compare
    >>> X, y = load_iris(return_X_y=True)
    >>> trees = {"full": C45Classifier(), "stump": C45Classifier(max_depth=1)}
    >>> comparison = compare(trees, X, y, folds=5)
    >>> comparison.best, comparison["stump"].size
    ('full', 2.0)
    >>> comparison.test("stump", "constant").significant
    True
    """

    evaluations: dict[str, Evaluation]
    tests: tuple[Difference, ...]
    metric: str
    significance: str
    alpha: float
    best: str
    simplest: str
    margin: float
    baseline: str
    verdict: str
    description: str
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]
    settings: dict[str, Any]

    @property
    def shown_metrics(self) -> tuple[str, ...]:
        """The table's metrics, with the deciding one first."""
        usual = [self.metric, "cost", "accuracy", "balanced_accuracy", "auc"]
        if METRICS[self.metric].uses != "decisions":  # whoever ranks rows also wants true risks
            usual.append("log_loss")
        return tuple(name for name in dict.fromkeys(usual) if name in self[self.best].metrics)

    @property
    def table(self) -> pd.DataFrame:
        """The ranking, with a row for each learner."""
        pvalues = {test.second: test.adjusted_pvalue for test in self.tests}
        records = []
        for name, evaluation in self.evaluations.items():
            record: dict[str, Any] = {"learner": name}
            for metric in self.shown_metrics:
                record[metric] = evaluation.metrics[metric]
                record[f"{metric}_low"], record[f"{metric}_high"] = evaluation.interval(metric)
            record |= {"size": evaluation.size, "fit_seconds": evaluation.fit_seconds}
            records.append(record | {"adjusted_pvalue": pvalues.get(name, math.nan)})
        return pd.DataFrame(records).set_index("learner")

    def test(self, first: str, second: str) -> Difference:
        """Test any pair by itself, with no correction for the other pairs.

        Parameters
        ----------
        first, second : str
            The names of two learners.

        Returns
        -------
        Difference
            The advantage of the first, and its test.
        """
        return difference(self[first], self[second], self.metric, self.significance, self.alpha)

    def __getitem__(self, name: str) -> Evaluation:
        check_choice("The learner", name, self.evaluations)
        return self.evaluations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.evaluations)

    def __repr__(self) -> str:
        return f"<Comparison by {self.metric}: {', '.join(self.evaluations)}>"

    def document(self) -> Document:
        from clearwood.evaluation.document import comparison_document  # which imports this class

        return comparison_document(self)

    def to_dict(self) -> dict[str, Any]:
        from clearwood.evaluation.dicts import result_dict

        return result_dict(self)


def run_comparison(
    experiment: Experiment, candidates: Sequence[Candidate], significance: str | None, alpha: float
) -> Comparison:
    significance = experiment.significance(significance)
    check_number("alpha", alpha, 0, 0.5, above=True)
    evaluations = [
        experiment.evaluate(candidate, f"Evaluating {candidate.name} ({at} of {len(candidates)})")
        for at, candidate in enumerate(candidates, 1)
    ]
    baseline = experiment.baseline
    while any(candidate.name == baseline.name for candidate in candidates):
        baseline = replace(baseline, name=f"best {baseline.name}")
    return ranked([*evaluations, baseline], experiment.metric, significance, alpha)


def ranked(
    evaluations: list[Evaluation], metric: str, significance: str, alpha: float
) -> Comparison:
    """The last evaluation is the constant guess's."""
    baseline = evaluations[-1]

    def loss(evaluation: Evaluation) -> float:
        value = round(evaluation.score(metric), 12)
        return math.inf if math.isnan(value) else -METRICS[metric].sign * value

    best, *others = order = sorted(evaluations, key=lambda e: (loss(e), lines_to_read(e)))
    if math.isinf(loss(best)):
        raise ClearwoodError(
            f"The {METRICS[metric].title} is undefined on these test rows. Choose another metric."
        )
    tests = adjusted(
        [difference(best, each, metric, significance, alpha) for each in others], alpha
    )
    by_name = {evaluation.name: evaluation for evaluation in order}
    simplest, margin = choose(by_name, tests, metric)
    how = f"The best is tested against the rest by {TESTS[significance]}"
    how += f", at the {alpha * 100:g}% level"
    how += ", with Holm's correction." if len(tests) > 1 else "."
    findings = shared_findings(order)
    notes = [note for e in order for note in e.notes if note not in map(str, e.findings)]
    return Comparison(
        evaluations=by_name,
        tests=tests,
        metric=metric,
        significance=significance,
        alpha=alpha,
        best=best.name,
        simplest=simplest,
        margin=margin,
        baseline=baseline.name,
        verdict=choice_verdict(by_name, tests, metric),
        description=baseline.description,
        notes=tuple(dict.fromkeys([how, *notes, *map(str, findings)])),
        findings=findings,
        settings=best.settings | {"metric": metric, "significance": significance, "alpha": alpha},
    )
