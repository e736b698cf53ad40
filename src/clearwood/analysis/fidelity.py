"""How closely a copy follows its teacher on held-out rows, and what it costs on their outcomes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from clearwood.analysis.copies import Teaching
from clearwood.arrays import Ints
from clearwood.data.sample import Sample
from clearwood.learners.auto.judge import Judge
from clearwood.metrics import Predictions, Scoring
from clearwood.metrics.risk import rank_correlation
from clearwood.models.model import Model


def fidelity(copy: Model, teaching: Teaching, held: Sample) -> dict[str, float]:
    """Both decide by the copy's rule, so that costs or a threshold bind the teacher too."""
    ours, weights = copy.probabilities(held.table, held.rows), held.weights / held.weights.sum()
    theirs = teaching.probabilities[held.rows]
    decided, wanted = copy.decide(ours), copy.decide(theirs)
    classes = range(len(copy.classes)) if len(copy.classes) > 2 else [copy.positive_class]
    pairs = ((ours[:, at].round(12), theirs[:, at].round(12)) for at in classes)
    # A copy that ranks nothing gets 0, unless the teacher ranks nothing either.
    defined = [rank_correlation(own, taught, weights) for own, taught in pairs if np.ptp(taught)]
    return {
        "agreement": float(np.average(decided == wanted, weights=held.weights)),
        "rank_correlation": float(np.mean(defined)) if defined else math.nan,
        "mean_difference": float(weights @ np.abs(ours - theirs).sum(axis=1) / 2),
        "constant_agreement": float(np.bincount(wanted, weights).max()),
        "rows": len(held),
    }


def on_outcomes(
    copy: Model, teaching: Teaching, held: Sample, labels: Ints
) -> dict[str, dict[str, Any]] | None:
    """``labels`` are by row of the table. None where the held-out rows have only one class."""
    held = Sample.of(replace(held.table, labels=labels), held.rows)
    if np.count_nonzero(held.class_totals) < 2:
        return None
    is_counts = held.table.cases is not None
    ours, theirs = (
        Predictions.of(held.labels, copy.decide(each), each, held.weights, counts=is_counts)
        for each in (copy.probabilities(held.table, held.rows), teaching.probabilities[held.rows])
    )
    judge = Judge.usual(held.n_classes, Scoring(copy.positive_class, copy.decision.costs))
    scores, teachers = judge.scores(ours), judge.scores(theirs)
    return {
        name: {"copy": scores[name], "teacher": teachers[name], "advantage": lead, "interval": ends}
        for name, (lead, *ends) in judge.leads(ours, theirs).items()
    }
