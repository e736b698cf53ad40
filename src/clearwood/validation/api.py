"""``validate``: from what scores and the rows to score, to a result."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.data.weights import check_weight_kind
from clearwood.errors import ClearwoodError, option
from clearwood.learners.profiling import is_flexible
from clearwood.learners.settings import check_choice, check_whole
from clearwood.metrics import METRICS, Scoring
from clearwood.models.model import Model
from clearwood.scorers import External, ScoreColumn, columns_read, has_risks
from clearwood.validation import checks, notes
from clearwood.validation.against import challenge, on_equal_terms
from clearwood.validation.cautions import cautions
from clearwood.validation.groups import (
    FEWEST_ROWS,
    PERIODS,
    as_groups,
    as_periods,
    by_group,
    group_proxies,
)
from clearwood.validation.inputs import batches_in_memory, positive_code, read_scorers
from clearwood.validation.proxies import with_use
from clearwood.validation.reference import first_period_scores, nearer_profile, reference_profile
from clearwood.validation.results import Validation
from clearwood.validation.scoring import Batches, score_rows
from clearwood.validation.segments import find_segments
from clearwood.validation.stability import measure_stability
from clearwood.validation.tiers import by_tier


def validate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    by: Any = None,
    time: Any = None,
    period: str | None = None,
    reference: Any = None,
    against: Any = None,
    bands: int = 10,
    positive: Any = None,
    threshold: float | None = None,
    scale: str | None = None,
    direction: str | None = None,
    sample_weight: Any = None,
    weight_kind: str = "auto",
) -> Validation:
    """Judge any fitted model or column of scores on new rows, and find where it fails.

    Parameters
    ----------
    model : Model, fitted classifier or str
        Clearwood's, or any that has ``predict_proba``; it is only called, never fitted again. Or
        the name of a column of `X` that holds risks, percentages or points.
    X : data frame, list of rows or array
        New rows, with the model's columns and perhaps others.
    y : array-like of shape (n_rows,), default=None
        Each row's class; missing where it is not known yet. None checks only stability.
    by : str or array-like of shape (n_rows,), default=None
        A column of `X`, or its values, for metrics by group. The model need not use it.
    time : str or array-like of shape (n_rows,), default=None
        The same, for metrics by period.
    period : {"day", "week", "month", "quarter", "year"}, default=None
        How dates are grouped. None takes the shortest that gives at most 24 periods.
    reference : data frame or array, default=None
        Rows to measure stability against, in place of the profile that the model keeps.
    against : Model, fitted classifier or str, default=None
        Another to compare with, on the same rows. If either gives points, the two flag equal
        shares of the rows.
    bands : int, default=10
        The most bands of risk. Rows with the same score stay together.
    positive : label, default=None
        The class whose risk is meant; by default the model's own.
    threshold : float, default=None
        The cut-off at which a row is flagged: a risk, or a column's score in its own units. None
        leaves a model its own, cuts risks at a half, and lets points flag as many rows as have
        the event.
    scale : {"risk", "percent", "points"}, default=None
        What a column of scores holds. None judges from its values, its name and the outcomes.
    direction : {"rising", "falling"}, default=None
        Whether the risk rises or falls as that score rises. None judges from the outcomes.
    sample_weight : array-like of shape (n_rows,), default=None
        Each row's weight. None takes the column of `X` that the model was weighted by, if any.
    weight_kind : {"auto", "counts", "sampling"}, default="auto"
        Whether a row of weight 3 is three rows, or only the ratios matter. "auto" reads weights
        as the model's were read, or else judges from the table.

    Returns
    -------
    Validation

    References
    ----------
    Siddiqi (2006). Credit Risk Scorecards. Wiley. For the population stability index.

    Steyerberg and others (2010). Assessing the performance of prediction models: a framework for
    traditional and novel measures. Epidemiology 21.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> import clearwood as cw
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = cw.NaiveBayesClassifier().fit(X[::2], y[::2])
    >>> result = cw.validate(model, X[1::2], y[1::2])
    >>> result.passed, result.metrics["auc"] > 0.95
    (True, True)
    """
    check_weight_kind(weight_kind)
    check_whole("bands", bands, 1)
    check_choice("period", period, (*PERIODS, None))
    if period and time is None:
        raise ClearwoodError(f"{option('period')} needs {option('time')}, a column of dates.")
    X, reference = (
        each.to_frame() if isinstance(each, pd.Series) else each for each in (X, reference)
    )
    terms = {"positive": positive, "threshold": threshold, "weight_kind": weight_kind}
    reading = {"scale": scale, "direction": direction}
    roles = {role: given for role, given in (("by", by), ("time", time)) if given is not None}
    models = read_scorers(model, against, X, y, sample_weight, roles, reference, terms, reading)
    if not isinstance(X, Batches):
        X = batches_in_memory(models, X, y, sample_weight, roles, reference)
    positive = positive_code(models[0], positive)
    return _validation(models, X, positive, period, bands, weight_kind, threshold is not None)


def _validation(
    models: list[Model],
    batches: Batches,
    positive: int | None,
    period: str | None,
    most_bands: int,
    kind: str,
    has_threshold: bool,
) -> Validation:
    model, other = (*models, None)[:2]
    assert model is not None
    said_counts = kind == "counts"
    kind = kind if kind in ("counts", "sampling") else model.schema.weight_kind or "auto"
    profile, source = model.profile, "its training rows"
    if batches.reference is not None:
        profile = reference_profile(model, batches.reference, positive, kind)
        source = "the reference rows"
    scored = replace(score_rows(models, batches.rows, profile, kind), frame=batches.frame())
    if profile and (nearer := nearer_profile(profile, scored)) is not profile:
        profile, source = nearer, "its training rows, with their class weights"

    costs, other_notes = model.decision.costs, list[str]()
    if other is not None:
        scored, other_notes = on_equal_terms(model, other, scored, has_threshold)
        if costs is None and (costs := other.decision.costs) is not None and len(scored.labelled):
            other_notes.append("Only the other model has costs, so both are judged by those.")
    scoring, scores = Scoring(positive, costs), profile.scores if profile else None
    evaluation = scored.evaluation(scoring)
    if isinstance(model, External):  # a classifier may have learned its reference by heart
        trusted = isinstance(model, ScoreColumn)
    elif batches.reference is None:
        trusted = scores is not None and scores.basis == "training"
    else:
        trusted = not is_flexible(model, checks.training_rows(model))
    stability = measure_stability(model, profile, scored, positive, trusted) if profile else None
    scores, tables, reads_group = scores if trusted else None, {}, False
    for role, name in batches.names.items():
        if role == "by":
            groups = as_groups(scored.extras[role], name)
            table = by_group(scored, groups, scoring, None)
            proxies = group_proxies(scored, groups, name)
            read = columns_read(model, batches.inputs, [name, *proxies.index])
            tables["proxies"], reads_group = with_use(proxies, read), name in (read or ())
        else:
            periods = as_periods(scored.extras[role], name, period)
            if scores is None and isinstance(model, External):
                scores = first_period_scores(scored, periods, positive)
            table = by_group(scored, periods, scoring, scores)
        tables[role] = _as_far_as_known(model, table.rename_axis(name))
    bands = None if evaluation is None else _as_far_as_known(model, evaluation.bands(most_bands))
    findings = batches.findings + cautions(model, scored)
    level, evidence = checks.check_level(model, evaluation, scored), scored.evidence()
    lacks_outcomes = batches.expects_outcomes and scored.evidence(scored.labelled) < FEWEST_ROWS
    segments = find_segments(scored, positive, said_counts)
    return Validation(
        model=model,
        rows=len(scored),
        labelled=len(scored.labelled),
        positive=None if positive is None else model.schema.classes[positive],
        evaluation=evaluation,
        bands=bands,
        segments=segments.table,
        segments_searched=segments.searched,
        tiers=by_tier(model.tiers, scored, evaluation) if model.tiers else None,
        stability=stability.table if stability else None,
        distributions=stability.distributions if stability else {},
        groups=tables.get("by"),
        proxies=tables.get("proxies"),
        reads_group=reads_group,
        periods=tables.get("time"),
        against=challenge(model, other, scored, evaluation, scoring) if other else None,
        checks=(
            checks.check_ranking(model, evaluation, positive),
            level,
            checks.check_score(model, stability, evidence, tables.get("time")),
            checks.check_columns(model, stability, evidence, batches.names.get("time")),
        ),
        findings=findings,
        notes=(
            *map(str, findings),
            *notes.decision_notes(model, has_threshold),
            *notes.row_notes(model, scored),
            *other_notes,
            *notes.label_notes(model, scored, bands, most_bands, level),
            *segments.notes,
            *notes.stability_notes(profile, stability),
        ),
        reference=source,
        unknown_rows=scored.unknown_rows,
        unscored_rows=len(scored.unscored),
        weight_kind=scored.weight_kind,
        lacks_outcomes=bool(lacks_outcomes),
        _drawn=scored.drawn,
    )


def _as_far_as_known(model: Model, table: Any) -> Any:
    """Points predict no rate. A table of their bands or groups has none, and is in points."""
    if not isinstance(model, ScoreColumn) or has_risks(model):
        return table
    of_risks = [name for name, metric in METRICS.items() if metric.uses == "probabilities"]
    unknown = ["predicted", "pvalue", *(m + end for m in of_risks for end in ("", "_low", "_high"))]
    changes: dict[str, Any] = {**dict.fromkeys(unknown, np.nan), "off": False}
    if "low" in table:
        changes["low"], changes["high"] = np.sort(model.points(table[["low", "high"]].to_numpy())).T
    return table.assign(**{name: own for name, own in changes.items() if name in table})
