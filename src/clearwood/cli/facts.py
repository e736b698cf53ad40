"""Evaluations and comparisons for ``--json``."""

from dataclasses import asdict
from typing import Any

from clearwood.evaluation import Comparison, Evaluation, Sizes


def evaluation_facts(evaluation: Evaluation) -> dict[str, Any]:
    baseline = evaluation.baseline
    return {
        **_terms(evaluation),
        **_scores(evaluation),
        "per_class": evaluation.per_class.to_dict("index"),
        "baseline": baseline and _scores(baseline),
        "verdict": evaluation.verdict,
        "notes": evaluation.notes,
        "settings": evaluation.settings,
    }


def comparison_facts(comparison: Comparison) -> dict[str, Any]:
    facts = {
        **_terms(comparison[comparison.best]),
        "metric": comparison.metric,
        "ranking": [_scores(evaluation) for evaluation in comparison.evaluations.values()],
        "significance": comparison.significance,
        "tests": [asdict(test) for test in comparison.tests],
        "best": comparison.best,
        "simplest": comparison.simplest,
        "baseline": comparison.baseline,
        "verdict": comparison.verdict,
        "notes": comparison.notes,
        "settings": comparison.settings,
    }
    if isinstance(comparison, Sizes):
        budgets = comparison.budgets.items()
        facts["sizes"] = [{"max_leaves": budget, **_scores(result)} for budget, result in budgets]
    return facts


def _terms(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "target": evaluation.schema.target,
        "classes": evaluation.classes,
        "positive": evaluation.positive,
        "costs": evaluation.costs,
        "method": evaluation.method,
        "description": evaluation.description,
    }


def _scores(evaluation: Evaluation) -> dict[str, Any]:
    return {
        "learner": evaluation.name,
        "metrics": evaluation.metrics,
        "intervals": evaluation.intervals,
        "confusion": evaluation.confusion.to_numpy(),
        "size": evaluation.size,
        "fit_seconds": evaluation.fit_seconds,
    }
