"""Metrics of one class's risk against the rest, as credit and medicine use them.

Where one is undefined, as when the rows lack the class, it is NaN and its gradient is 0.

References
----------
DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated receiver
operating characteristic curves: a nonparametric approach. Biometrics 44.

Cox (1958). Two further applications of a model for binary regression. Biometrika 45.
"""

import math

import numpy as np

from clearwood.arrays import Floats
from clearwood.metrics.classification import Measurement, actual_totals, average
from clearwood.metrics.predictions import Predictions, Scoring

_NEAREST = np.finfo(np.float64).eps  # to 0 or 1 that a probability is taken to be, as in log loss
_MOST_STEPS, _TOLERANCE = 200, 1e-9
_MOST_UNPOOLED, _RUN = 50_000, 16  # distinct probabilities


def _undefined(predictions: Predictions) -> Measurement:
    return Measurement(math.nan, lambda: np.zeros(len(predictions)))


def _positive(scoring: Scoring) -> int:
    assert scoring.positive is not None
    return scoring.positive


def placements(predictions: Predictions, code: int) -> Floats:
    """DeLong's: the share of the other side that each entry is rightly ranked against."""
    _, positives, negatives, places = predictions.tally(code)
    beating = 1 - _share_below(positives)
    return np.where(predictions.actual == code, _share_below(negatives)[places], beating[places])


def _share_below(weights: Floats) -> Floats:
    """Ties count half."""
    return np.asarray((weights.cumsum() - weights / 2) / weights.sum())


def rank_correlation(first: Floats, second: Floats, weights: Floats) -> float:
    """Spearman's, with weights. It is 0 where either has only one value."""
    ranks = []
    for values in first, second:
        places = np.unique(values, return_inverse=True)[1]
        if not places.any():
            return 0.0
        ranks.append(_share_below(np.bincount(places, weights).astype(np.float64))[places])
    (one, both), (_, other) = np.cov(ranks, aweights=weights, bias=True)
    return float(both / math.sqrt(one * other))


def class_auc(predictions: Predictions, code: int, keep: bool = True) -> float:
    if code not in predictions.aucs:  # each takes a sort, and many metrics and tests want it
        _, positives, negatives, _ = predictions.tally(code, keep)
        area = math.nan
        if positives.any() and negatives.any():
            # Not @: on long vectors it wakes BLAS's threads, which spin on cores that folds need.
            area = min(1.0, float((_share_below(negatives) * positives).sum() / positives.sum()))
        predictions.aucs[code] = area
    return predictions.aucs[code]


def auc(predictions: Predictions, scoring: Scoring) -> Measurement:
    codes, positive = range(predictions.n_classes), scoring.positive

    def by_class() -> Floats:
        return np.array([class_auc(predictions, code, keep=False) for code in codes])

    def gradient() -> Floats:
        totals = actual_totals(predictions.confusion)
        sums, classes = np.zeros(len(predictions)), 0
        for code in codes if positive is None else [positive]:
            if not math.isnan(area := class_auc(predictions, code)):
                own = predictions.actual == code
                side = np.where(own, totals[code], totals.sum() - totals[code])
                sums += (placements(predictions, code) - area) / side
                classes += 1
        return sums / max(classes, 1)

    value = average(by_class()) if positive is None else class_auc(predictions, positive)
    return Measurement(value, gradient, by_class)


def gini(predictions: Predictions, scoring: Scoring) -> Measurement:
    area, gradient, _ = auc(predictions, scoring)
    assert gradient is not None
    return Measurement(2 * area - 1, lambda: 2 * gradient())


def npv(predictions: Predictions, scoring: Scoring) -> Measurement:
    """The negative predictive value: of the rows not flagged, the share that are not the class."""
    code = _positive(scoring)
    passed = predictions.predicted != code
    if not (total := float(predictions.weights[passed].sum())):
        return _undefined(predictions)
    other = predictions.actual != code
    value = float(predictions.weights[passed & other].sum()) / total
    return Measurement(value, lambda: passed * (other - value) / total)


def ks(predictions: Predictions, scoring: Scoring) -> Measurement:
    """The largest distance between the two sides' cumulative distributions of the probability."""
    code = _positive(scoring)
    _, positives, negatives, places = predictions.tally(code)
    if not (positives.any() and negatives.any()):
        return _undefined(predictions)
    own, others = (side.cumsum() / side.sum() for side in (positives, negatives))
    at = int(np.abs(others - own).argmax())

    def gradient() -> Floats:
        of_own = (own[at] - (places <= at)) / positives.sum()
        of_others = ((places <= at) - others[at]) / negatives.sum()
        sign = np.sign(others[at] - own[at])
        return np.asarray(sign * np.where(predictions.actual == code, of_own, of_others))

    return Measurement(min(1.0, abs(float(others[at] - own[at]))), gradient)


def average_precision(predictions: Predictions, scoring: Scoring) -> Measurement:
    """The mean, over the class's rows, of the precision of flagging each and all above it."""
    code = _positive(scoring)
    _, positives, negatives, places = predictions.tally(code)
    if not positives.any():
        return _undefined(predictions)
    found, flagged = (side[::-1].cumsum()[::-1] for side in (positives, positives + negatives))
    precision, total = found / flagged, positives.sum()
    value = min(1.0, float((positives * precision).sum() / total))

    def gradient() -> Floats:
        # An entry moves the precision at every threshold that it reaches.
        reach = positives / flagged
        as_own = (precision - value + reach.cumsum())[places] * (predictions.actual == code)
        return np.asarray((as_own - (reach * precision).cumsum()[places]) / total)

    return Measurement(value, gradient)


def calibration_slope(predictions: Predictions, scoring: Scoring) -> Measurement:
    """Of a logistic regression of the class on the predicted log odds; 1 is ideal."""
    code = _positive(scoring)
    scores, positives, negatives, _ = predictions.tally(code)
    odds = _log_odds(scores)
    own, others = odds[positives > 0], odds[negatives > 0]
    # Where a cut separates the two sides, or all have one probability, no slope is the best.
    if not (len(own) and len(others) and own[0] < others[-1] and others[0] < own[-1]):
        return _undefined(predictions)
    inputs = np.array([np.ones(len(odds)), odds])
    return _last_coefficient(predictions, code, inputs, np.zeros(len(odds)))


def calibration_intercept(predictions: Predictions, scoring: Scoring) -> Measurement:
    """Of that regression with its slope held at 1; above 0, the risks are too low."""
    code = _positive(scoring)
    scores, positives, negatives, _ = predictions.tally(code)
    if not (positives.any() and negatives.any()):
        return _undefined(predictions)
    return _last_coefficient(predictions, code, np.ones((1, len(scores))), _log_odds(scores))


def _log_odds(probabilities: Floats) -> Floats:
    kept = probabilities.clip(_NEAREST, 1 - _NEAREST)
    return np.asarray(np.log(kept / (1 - kept)))


def _last_coefficient(
    predictions: Predictions, code: int, inputs: Floats, offset: Floats
) -> Measurement:
    """Of a logistic regression. ``inputs`` is input x distinct probability."""
    _, positives, negatives, places = predictions.tally(code)
    if (fitted := _regression(inputs, offset, positives, positives + negatives)) is None:
        return _undefined(predictions)
    coefficients, inverse, risks = fitted

    def gradient() -> Floats:
        residuals = (predictions.actual == code) - risks[places]
        return np.asarray(residuals * np.einsum("i,ij->j", inverse[-1], inputs)[places])

    return Measurement(float(coefficients[-1]), gradient)


def _regression(
    inputs: Floats, offset: Floats, events: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats] | None:
    """Newton's method: the coefficients, the inverse hessian and the risks, if it converges."""
    from scipy.special import expit

    coefficients, longest, previous = np.zeros(len(inputs)), 4.0, np.zeros(len(inputs))
    if len(weights) > _MOST_UNPOOLED:  # a fit to runs of neighbours leaves few steps to take
        starts = np.arange(0, len(weights), _RUN)
        sums = (np.add.reduceat(x, starts, axis=-1) for x in (inputs, offset, events, weights))
        sizes = np.diff(starts, append=len(weights))
        rough = _regression(next(sums) / sizes, next(sums) / sizes, *sums)
        coefficients = coefficients if rough is None else rough[0]
    for _ in range(_MOST_STEPS):
        risks = expit(np.einsum("i,ij->j", coefficients, inputs) + offset)
        expected = weights * risks
        inverse = np.linalg.pinv(np.einsum("ik,jk->ij", inputs * (expected * (1 - risks)), inputs))
        step = inverse @ np.einsum("ij,j->i", inputs, events - expected)
        if (length := float(np.abs(step).max())) < _TOLERANCE:
            return coefficients, inverse, risks
        if step @ previous < 0:  # far from the answer, a full step can overshoot for ever
            longest /= 2
        previous = step * min(1.0, longest / length)
        coefficients += previous
    return None
