"""An evaluation and a comparison as data for JSON."""

from dataclasses import asdict
from typing import Any

from clearwood.documents import plain
from clearwood.evaluation.comparison import Comparison
from clearwood.evaluation.optimism_document import optimism_dict
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.sizes import Sizes


def result_dict(result: Evaluation | Comparison) -> dict[str, Any]:
    one = result if isinstance(result, Evaluation) else result[result.best]
    keys = {
        "target": one.schema.target,
        "classes": one.classes,
        "positive": one.positive,
        "costs": one.costs,
        "method": one.method,
        "description": one.description,
        **(_evaluation(result) if isinstance(result, Evaluation) else _comparison(result)),
        "verdict": result.verdict,
        "notes": result.notes,
        "findings": [finding.to_dict() for finding in result.findings],
        "settings": result.settings,
    }
    return dict(plain(keys))


def _evaluation(evaluation: Evaluation) -> dict[str, Any]:
    return {
        **_scores(evaluation),
        "per_class": evaluation.per_class.to_dict("index"),
        "baseline": evaluation.baseline and _scores(evaluation.baseline),
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    keys = {
        "metric": comparison.metric,
        "ranking": [_scores(evaluation) for evaluation in comparison.evaluations.values()],
        "significance": comparison.significance,
        "tests": [asdict(test) for test in comparison.tests],
        "best": comparison.best,
        "simplest": comparison.simplest,
        "margin": comparison.margin,
        "baseline": comparison.baseline,
    }
    if isinstance(comparison, Sizes):
        column, budgets = comparison.budget.column, comparison.budgets.items()
        keys["sizes"] = [{column: limit, **_scores(each)} for limit, each in budgets]
    return keys


def _scores(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "learner": evaluation.name,
        "metrics": evaluation.metrics,
        "intervals": evaluation.intervals,
        "confusion": evaluation.confusion.to_numpy(),
        "size": evaluation.size,
        "fit_seconds": evaluation.fit_seconds,
        **optimism_dict(evaluation),
        **({"shuffled": _scores(evaluation.shuffled)} if evaluation.shuffled else {}),
    }
