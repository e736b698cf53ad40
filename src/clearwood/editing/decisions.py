"""The edits that any model takes: of its risks, its decisions and its reasons."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from clearwood.editing.rates import calibrated, with_base_rate
from clearwood.editing.reason_texts import with_reason_texts
from clearwood.editing.requests import class_named
from clearwood.editing.rows import GivenRows
from clearwood.editing.tiers import with_tiers
from clearwood.errors import ClearwoodError
from clearwood.learners.imbalance.policy import Policy
from clearwood.learners.imbalance.threshold import check_threshold, metric_threshold, real_risks
from clearwood.models.decision import Decision, cost_matrix
from clearwood.models.model import Model
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text, number_text


def set_costs(model: Model, rows: GivenRows, costs: Any) -> Model:
    matrix = cost_matrix(model.schema, costs)
    decision = Decision(matrix if costs else None)  # a threshold would override the costs
    stated = decision.costs_text(model.schema) or "every mistake costs 1"
    meant, named = model.positive_class, model.decision.positive is not None
    model = replace(model, decision=decision).edited(f"Set the costs: {stated}.")
    if named or model.positive_class != meant:  # or its risks and reasons would turn round
        model = replace(model, named_positive=meant)
    return model


def set_threshold(model: Model, rows: GivenRows, positive: Any, threshold: Any) -> Model:
    """With this positive class and this threshold, unless that has yet to be tuned."""
    schema = model.schema
    if threshold is not None:
        check_threshold(threshold)
    if positive is not None:
        code = class_named(schema, positive, "positive")
        if threshold is None and model.decision.positive not in (None, code):
            raise ClearwoodError(
                f"The model's threshold is for {schema.classes[model.positive_class]!r}. "
                f"Give a new one for {positive!r} too."
            )
        if code != model.positive_class:
            decision = Decision(model.decision.costs)
            model = replace(model, decision=decision, named_positive=code)
            model = model.edited(f"Made {name_text(schema.classes[code])} the positive class.")
    if threshold is None or isinstance(threshold, str):
        return model
    return _with_threshold(model, float(threshold))


def set_base_rate(model: Model, rows: GivenRows, rate: Any) -> Model:
    return with_base_rate(model, rate)


def set_calibration(model: Model, rows: GivenRows, wanted: bool) -> Model:
    return calibrated(model, rows.read("Calibrating"))


def set_tiers(model: Model, rows: GivenRows, tiers: Any) -> Model:
    proposes = isinstance(tiers, Integral) and rows.given
    sample = rows.read("Proposing tiers") if proposes else None
    return _as_measured(with_tiers(model, tiers, sample), model)


def set_reason_texts(model: Model, rows: GivenRows, texts: Any) -> Model:
    return _as_measured(with_reason_texts(model, texts), model)


def _as_measured(edited: Model, model: Model) -> Model:
    """New names change no risk and no class, so all that was measured of the model still holds."""
    return replace(
        edited,
        profile=model.profile,
        estimate=model.estimate,
        notes=model.notes,
        choice=model.choice,
    )


def tune_threshold(model: Model, given: GivenRows, aim: Any) -> Model:
    """``aim`` is a metric or a policy. A number has been set already."""
    if not isinstance(aim, str):
        return model
    sample = given.read(f"Tuning the threshold for {aim!r}")
    positive, table, rows = model.positive_class, sample.table, sample.rows
    if not 0 < np.count_nonzero(sample.labels == positive) < len(sample):
        raise ClearwoodError(
            f"A threshold can only be tuned on rows of both {model.schema.classes[positive]!r} and "
            "another class. Give such rows, or give the threshold as a probability."
        )
    # At the two extremes, only the rows of overruled leaves go against the threshold.
    risks, below = _at(model, 2.0).classify(table, rows)
    risks = np.where(below == positive, np.inf, risks[:, positive])
    risks[_at(model, 0.0).decisions(table, rows) != positive] = -np.inf
    if (policy := Policy.parse(aim)) is None:
        priced = replace(sample, costs=model.decision.costs)
        threshold = metric_threshold([priced], risks.clip(0, 1), below, positive, aim)
        return _with_threshold(model, threshold, f", the best for {aim} on the rows given")
    threshold, note = policy.choose(real_risks([sample], risks, positive), "On the rows given")
    caution = "Expect less on new rows if the model learned from those."
    return replace(_with_threshold(model, threshold, f", for {policy}"), notes=(note, caution))


def _at(model: Model, threshold: float) -> Model:
    return replace(model, decision=Decision(model.decision.costs, model.positive_class, threshold))


def _with_threshold(model: Model, threshold: float, why: str = "") -> Model:
    label = class_text(model.schema, model.positive_class)
    record = f"Set the threshold of {label} to {number_text(threshold)}{why}."
    return _at(model, threshold).edited(record)
