"""From the sample to the population: a new event rate, and calibration on newer rows."""

import math
from collections.abc import Callable
from dataclasses import astuple, replace
from numbers import Real
from typing import Any

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.editing.reason_texts import without_lost_lines
from clearwood.errors import ClearwoodError, warn
from clearwood.learners.profiling import learned_totals
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import Term
from clearwood.models.correction import (
    LOWEST_FLOOR,
    STEEPEST,
    Correction,
    EventRates,
    log_odds,
    rate_text,
)
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.kinds import is_own
from clearwood.models.model import Model
from clearwood.models.risk_text import class_text
from clearwood.models.rules.model import RuleSet
from clearwood.models.scorecard.lines import Scale
from clearwood.models.scorecard.model import Scorecard

_MOST_STEPS, _TOLERANCE = 100, 1e-10


def with_base_rate(model: Model, rate: Any) -> Model:
    """With every row's odds multiplied by the population's odds over the sample's."""
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 0 < float(rate) < 1:
        raise ClearwoodError(
            f"base_rate is {rate!r}. Give the share of events in the population, above 0 and "
            "below 1, such as 0.03 for 3%."
        )
    code = _corrected_class(model)
    old = model.rates or EventRates(code, _learned_rate(model, code))
    is_meant = code == model.positive_class
    new = replace(old, population=float(rate) if is_meant else 1 - float(rate))
    before = rate_text(old.rate if is_meant else 1 - old.rate)
    label = class_text(model.schema, model.positive_class)
    return _moved(model, old, new).edited(
        f"Corrected the risk of {label} from a rate of {before} to {rate_text(float(rate))}."
    )


def calibrated(model: Model, sample: Sample) -> Model:
    """With the level and the slope of its log odds fitted to these rows."""
    code, learned = _corrected_class(model, anew=True), replace(model, correction=None)
    events, label = sample.labels == code, class_text(model.schema, code)
    if events.all() or not events.any():
        raise ClearwoodError(
            f"Calibrating needs rows of both {model.schema.classes[code]!r} and another class. "
            "Give such rows, or give base_rate."
        )
    probabilities = learned.probabilities(sample.table, sample.rows)
    sides = np.array(Correction(code, 0.0).sides(probabilities))
    # A pure leaf's 0 counts as half of the least probability that any other row has.
    floor = 0.0 if sides.all() else min(float(sides[sides > 0].min()), 0.5) / 2
    floor = max(floor, LOWEST_FLOOR)
    odds = np.log(sides[0].clip(floor) / sides[1].clip(floor))
    weights = sample.weights / sample.weights.sum()
    # With a score for each class, one class's log odds are no sum of terms that could be scaled.
    has_slope = np.ptp(odds) > 1e-9 and getattr(model, "positive", code) is not None
    if has_slope and odds[events].min() >= odds[~events].max():
        raise ClearwoodError(
            f"The model's risks part these rows perfectly by {label}, so no slope fits them best. "
            "Calibrate on more rows, which it did not learn from, or give base_rate."
        )
    level, slope = logistic_fit(odds, events, weights, has_slope=bool(has_slope))
    if not 0 < slope <= STEEPEST:
        raise ClearwoodError(
            f"On these rows the slope of the risk of {label} is {slope:.3g}, and only one above 0 "
            f"and up to {STEEPEST:g} can be used. Calibrate on more rows, or fit the model again."
        )
    rates = EventRates(code, float(weights[events].sum()), calibrated=True, scale=_own_scale(model))
    fitted = f"level {level:+.3f}, slope {slope:.3f}" if has_slope else f"level {level:+.3f} alone"
    model = replace(_corrected(learned, Correction(code, level, slope, floor)), rates=rates)
    return model.edited(f"Calibrated the risk of {label} on the rows given: {fitted}.")


def keeping_rates(model: Model, change: Callable[[Model], Model]) -> Model:
    """Make an edit that learns from rows, on the sample's scale, and then correct the result.

    A base rate is always put back. A calibration holds only for a tree that keeps its counts.
    """
    if (rates := model.rates) is None:
        return without_lost_lines(change(model))
    bare = replace(model, rates=None, correction=None)
    if isinstance(bare, Scorecard) and rates.scale:
        bare = _with_scale(bare, Scale(*rates.scale))
    edited = without_lost_lines(change(bare))
    if model.correction and np.allclose(edited.training_totals, model.training_totals):
        return replace(edited, rates=rates, correction=model.correction)
    if rates.calibrated:
        warn("This edit learned the risks again from its rows, so the calibration is gone.")
        edited = edited.edited("Dropped the calibration, which the edit before replaced.")
    if rates.population is None:
        return edited
    own = EventRates(rates.positive, _learned_rate(edited, rates.positive))
    return _moved(edited, own, replace(own, population=rates.population))


def _corrected_class(model: Model, *, anew: bool = False) -> int:
    """The class that its correction is of. Of two classes, either serves for both."""
    code = meant = model.positive_class
    if isinstance(model, BinnedModel) and model.positive is not None:
        code = model.positive
    elif model.rates is not None and not anew:
        code = model.rates.positive
    if code != meant and len(model.classes) > 2:
        first, second = (model.schema.classes[at] for at in (code, meant))
        raise ClearwoodError(
            f"This model's risks were fitted or corrected for {first!r}, so they cannot be "
            f"corrected for {second!r}. Make {first!r} the positive class, or fit it again."
        )
    return code


def _learned_rate(model: Model, code: int) -> float:
    """The class's share of what the model learned from, after any class weights or resampling."""
    totals = learned_totals(model)
    if model.profile is not None and not model.rebalanced:
        real = model.profile.class_shares
        if not is_own(model):
            totals = real
        elif isinstance(model, Ensemble):  # its members are near the sample, or else balanced
            totals = totals * (1 if model.offsets is None else np.exp(model.offsets))
            learned, even = totals / totals.sum(), (real > 0) / np.count_nonzero(real)
            totals = min(real, even, key=lambda shares: float(np.abs(shares - learned).sum()))
    if not 0 < (rate := float(totals[code] / totals.sum())) < 1:
        raise ClearwoodError(
            f"{rate:.0%} of the rows that the model learned from were "
            f"{model.schema.classes[code]!r}, so it has no odds to correct. Fit it on both sides."
        )
    return rate


def _moved(model: Model, old: EventRates, new: EventRates) -> Model:
    shift = new.shift - old.shift
    if isinstance(model, Scorecard) and model.scale is not None:
        # Each is rounded from the sample's rate, so that a second correction adds no error.
        shift = (round(new.shift / model.slope) - round(old.shift / model.slope)) * model.slope
    step = model.correction or Correction(new.positive, 0.0)
    return replace(_corrected(model, replace(step, level=step.level + shift)), rates=new)


def _corrected(model: Model, correction: Correction) -> Model:
    """With the correction in its own numbers where they can hold it, and else as its last step."""
    if isinstance(model, RuleSet):
        return replace(model, shares=correction(model.shares))
    if not isinstance(model, BinnedModel):
        return replace(model, correction=correction)
    level, slope = correction.level, correction.slope
    places = np.arange(len(model.intercept)) == correction.positive
    moves = level * (places if model.positive is None else 1.0)
    if not isinstance(model, Scorecard):
        terms = tuple(_scaled(term, slope) for term in model.terms)
        return replace(model, intercept=slope * model.intercept + moves, terms=terms)
    if model.scale is None:
        constant = level + slope * model.constant
        return replace(model, multiplier=slope * model.multiplier, constant=constant)
    if slope == 1:
        return replace(model, intercept=model.intercept + np.rint(moves / model.slope))
    # Every total stays, and the scale says what it now stands for, in the digits that it prints.
    odds, pdo = model.scale.base_odds**slope / math.exp(level), model.scale.pdo / slope
    scale = replace(model.scale, base_odds=float(f"{odds:.5g}"), pdo=float(f"{pdo:.5g}"))
    return _with_scale(model, scale)


def _own_scale(model: Model) -> tuple[float, ...]:
    """A scorecard's scale before any calibration."""
    if model.rates is not None and model.rates.scale:
        return model.rates.scale
    return astuple(model.scale) if isinstance(model, Scorecard) and model.scale else ()


def _with_scale(card: Scorecard, scale: Scale) -> Scorecard:
    multiplier, constant = scale.slope_and_offset(by_class=card.positive is None)
    return replace(card, scale=scale, multiplier=multiplier, constant=constant)


def _scaled(term: Term, slope: float) -> Term:
    averages = None if term.averages is None else slope * term.averages
    return replace(term, scores=slope * term.scores, errors=slope * term.errors, averages=averages)


def logistic_fit(
    odds: Floats, events: Any, weights: Floats, *, has_slope: bool
) -> tuple[float, float]:
    """The level and the slope, by Newton's method. A step is halved until the loss falls."""
    values, ranks = np.unique(odds, return_inverse=True)
    totals, own = np.bincount(ranks, weights), np.bincount(ranks, weights * events)
    inputs = np.array([np.ones(len(values)), values][: 1 + has_slope])
    offset = 0.0 if has_slope else values

    def loss(coefficients: Floats) -> float:
        scores = coefficients @ inputs + offset
        return float((totals * np.logaddexp(0, scores) - own * scores).sum())

    start = log_odds(float(own.sum()))
    found = np.array([start, 0.0] if has_slope else [start - (totals * values).sum()])
    for _ in range(_MOST_STEPS):
        risks = np.exp(-np.logaddexp(0, -(found @ inputs + offset)))
        hessian = (inputs * (totals * risks * (1 - risks))) @ inputs.T
        step, least = np.linalg.pinv(hessian) @ (inputs @ (own - totals * risks)), loss(found)
        while np.abs(step).max() > _TOLERANCE and not loss(found + step) <= least:
            step /= 2
        found = found + step
        if np.abs(step).max() <= _TOLERANCE:
            break
    return float(found[0]), float(found[1]) if has_slope else 1.0
