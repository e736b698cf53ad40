"""Several learners on the same folds: their ranking, and which differences are real."""

import math
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.errors import ClearwoodError
from clearwood.evaluation.differences import TESTS, Difference, difference, tested_score
from clearwood.evaluation.entrants import Entrant
from clearwood.evaluation.metrics import LOSSES
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.significance import holm
from clearwood.evaluation.trial import ALPHA, Trial
from clearwood.evaluation.verdicts import comparison_verdict
from clearwood.evaluation.wording import metric_name, positive_text, pvalue_text
from clearwood.learners.settings import check_choice, check_number


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """Learners ranked on the same folds, beside the best constant guess.

    Attributes
    ----------
    evaluations : each :class:`Evaluation` by name, best first; ``comparison[name]`` gives one.
    tests : the best against each of the others, with Holm's correction.
    best, simplest, baseline : the names of the winner, of the smallest model that is not
        measurably worse, and of the constant guess.
    metric, significance, alpha : what ranks them, the test, and its level.
    table : the ranking as a pandas frame.
    verdict, description, notes : the result, how it was estimated and what to bear in mind.
    settings : the options that were used. Groups, weights and a test set are not kept.
    """

    evaluations: dict[str, Evaluation]
    tests: tuple[Difference, ...]
    metric: str
    significance: str
    alpha: float
    best: str
    simplest: str
    baseline: str
    verdict: str
    description: str
    notes: tuple[str, ...]
    settings: dict[str, Any]

    @property
    def _shown_metrics(self) -> tuple[str, ...]:
        """The table's metrics, with the deciding one first."""
        usual = (self.metric, "cost", "accuracy", "balanced_accuracy", "auc")
        return tuple(name for name in dict.fromkeys(usual) if name in self[self.best].metrics)

    @property
    def table(self) -> pd.DataFrame:
        pvalues = {test.second: test.adjusted_pvalue for test in self.tests}
        records = []
        for name, evaluation in self.evaluations.items():
            record: dict[str, Any] = {"learner": name}
            for metric in self._shown_metrics:
                record[metric] = evaluation.metrics[metric]
                record[f"{metric}_low"], record[f"{metric}_high"] = evaluation._interval(metric)
            record |= {"size": evaluation.size, "fit_seconds": evaluation.fit_seconds}
            records.append(record | {"adjusted_pvalue": pvalues.get(name, math.nan)})
        return pd.DataFrame(records).set_index("learner")

    def test(self, first: str, second: str) -> Difference:
        """Any pair by itself, with no correction for the other pairs."""
        return difference(self[first], self[second], self.metric, self.significance, self.alpha)

    def __getitem__(self, name: str) -> Evaluation:
        check_choice("The learner", name, self.evaluations)
        return self.evaluations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.evaluations)

    def __repr__(self) -> str:
        return f"<Comparison by {self.metric}: {', '.join(self.evaluations)}>"

    def _repr_html_(self) -> str:
        """For notebooks. Reporting is a higher layer, so it is found by name."""
        return str(pkgutil.resolve_name("clearwood.reporting.cells:cell")(self))

    def __str__(self) -> str:
        table = self.table
        shown = table[[*self._shown_metrics, "size"]].astype(float).round(3).rename_axis(None)
        shown["adjusted_pvalue"] = table["adjusted_pvalue"].map(pvalue_text, na_action="ignore")
        heading = f"By {self.description}. {positive_text(self[self.best])}"
        return "\n".join([heading, "", shown.to_string(na_rep=""), "", self.verdict, *self.notes])


def run_comparison(
    trial: Trial,
    entrants: Mapping[str, Entrant],
    significance: str | None = None,
    alpha: float = ALPHA,
) -> Comparison:
    significance = trial.significance(significance)
    check_number("alpha", alpha, 0, 0.5, above=True)
    evaluations = [
        trial.evaluate(name, entrant, f"Evaluating {name} ({at} of {len(entrants)})")
        for at, (name, entrant) in enumerate(entrants.items(), 1)
    ]
    baseline = trial.baseline
    while baseline.name in entrants:
        baseline = replace(baseline, name=f"best {baseline.name}")
    return ranked([*evaluations, baseline], trial.metric, significance, alpha)


def ranked(
    evaluations: list[Evaluation], metric: str, significance: str, alpha: float
) -> Comparison:
    """The last evaluation is the constant guess's."""
    baseline = evaluations[-1]

    def loss(evaluation: Evaluation) -> float:
        value = round(tested_score(evaluation, metric), 12)
        return math.inf if math.isnan(value) else value if metric in LOSSES else -value

    best, *others = order = sorted(evaluations, key=lambda e: (loss(e), _bulk(e)))
    if math.isinf(loss(best)):
        raise ClearwoodError(
            f"The {metric_name(metric)} is undefined on these test rows. Choose another metric."
        )
    pairs = [difference(best, other, metric, significance, alpha) for other in others]
    adjusted = holm(np.array([pair.pvalue for pair in pairs])).tolist()
    tests = tuple(
        replace(pair, adjusted_pvalue=pvalue, significant=pvalue < alpha)
        for pair, pvalue in zip(pairs, adjusted, strict=True)
    )
    close = [e for e, test in zip(others, tests, strict=True) if test.adjusted_pvalue >= alpha]
    simplest = min([best, *close], key=_bulk).name
    by_name = {evaluation.name: evaluation for evaluation in order}
    how = f"The best is tested against the rest by {TESTS[significance]}"
    how += f", at the {alpha * 100:g}% level"
    how += ", with Holm's correction." if len(tests) > 1 else "."
    return Comparison(
        evaluations=by_name,
        tests=tests,
        metric=metric,
        significance=significance,
        alpha=alpha,
        best=best.name,
        simplest=simplest,
        baseline=baseline.name,
        verdict=comparison_verdict(by_name, tests, simplest, metric),
        description=best.description,
        notes=tuple(dict.fromkeys([how, *(note for e in order for note in e.notes)])),
        settings=best.settings | {"metric": metric, "significance": significance, "alpha": alpha},
    )


def _bulk(evaluation: Evaluation) -> float:
    """How many lines there are to read: leaves, rules, or the rows of naive Bayes' table."""
    if evaluation.kind == "bayes":
        return 1 + float(np.maximum(evaluation.schema.level_counts, 1).sum())
    return 0 if evaluation.kind == "constant" else evaluation.size or math.inf
