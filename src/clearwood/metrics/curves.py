"""Curves as plain data, each for one class against the rest.

A point's threshold means "predict the class when its probability is at least this". Tied
probabilities make one step. Where the test rows lack the class, or have no other, shares are NaN.
"""

import math
from dataclasses import dataclass

import numpy as np

from clearwood.arrays import TIE, Array, Floats
from clearwood.data.schema import Label
from clearwood.metrics.classification import ratio
from clearwood.metrics.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Roc:
    """The ROC curve of one class, as :meth:`Evaluation.roc` gives it.

    Attributes
    ----------
    positive : label
        The class that is set against the rest.
    thresholds : ndarray of float
        Falling, from infinity. A row is flagged when its probability is at least this.
    false_positive_rate, true_positive_rate : ndarray of float
        The shares of the other rows, and of the class's own, that are flagged at each threshold.
    hull : ndarray of int
        The positions of the points on the convex hull: the only ones that are best for some costs.
    auc : float
        The area under the curve.

    References
    ----------
    Fawcett (2006). An introduction to ROC analysis. Pattern Recognition Letters 27.

    Provost and Fawcett (2001). Robust classification for imprecise environments. Machine Learning
    42.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import NaiveBayesClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> curve = evaluate(NaiveBayesClassifier(), X, y).roc(positive=0)
    >>> round(curve.auc, 2)
    1.0
    """

    positive: Label
    thresholds: Floats
    false_positive_rate: Floats
    true_positive_rate: Floats
    hull: Array
    auc: float


@dataclass(frozen=True, eq=False)
class PrecisionRecall:
    """One class's precision against recall, as :meth:`Evaluation.precision_recall` gives it.

    Attributes
    ----------
    positive : label
        The class that is set against the rest.
    thresholds : ndarray of float
        Falling. A row is flagged when its probability is at least this.
    recall, precision : ndarray of float
        The share of the class that is flagged, and of the flagged rows that are of the class.
    average_precision : float
        The area under the curve.
    base_rate : float
        The precision of guessing.

    References
    ----------
    Davis and Goadrich (2006). The relationship between precision-recall and ROC curves. ICML.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import NaiveBayesClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> curve = evaluate(NaiveBayesClassifier(), X, y).precision_recall(positive=0)
    >>> round(curve.average_precision, 2), round(curve.base_rate, 2)
    (1.0, 0.33)
    """

    positive: Label
    thresholds: Floats
    recall: Floats
    precision: Floats
    average_precision: float
    base_rate: float


@dataclass(frozen=True, eq=False)
class Lift:
    """What is gained by acting only on the likeliest rows, as :meth:`Evaluation.lift` gives it.

    Attributes
    ----------
    positive : label
        The class that is set against the rest.
    thresholds : ndarray of float
        Falling. A row is flagged when its probability is at least this.
    targeted : ndarray of float
        The share of all rows that are flagged.
    gain : ndarray of float
        The share of the class that is among them.
    lift : ndarray of float
        ``gain`` over ``targeted``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import NaiveBayesClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> curve = evaluate(NaiveBayesClassifier(), X, y).lift(positive=0)
    >>> curve.lift[[0, -1]].round(1).tolist()
    [3.0, 1.0]
    """

    positive: Label
    thresholds: Floats
    targeted: Floats
    gain: Floats
    lift: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """Probabilities beside the observed rates, as :meth:`Evaluation.calibration` gives them.

    Attributes
    ----------
    positive : label
        The class that is set against the rest.
    predicted : ndarray of float
        The mean probability in each bin that has rows.
    observed : ndarray of float
        The share of the class there.
    weights : ndarray of float
        The rows there, or their weight.
    error : float
        The mean distance between ``predicted`` and ``observed``, by weight.

    References
    ----------
    Niculescu-Mizil and Caruana (2005). Predicting good probabilities with supervised learning.
    ICML.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import NaiveBayesClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> curve = evaluate(NaiveBayesClassifier(), X, y).calibration(positive=0, bins=2)
    >>> curve.observed.tolist(), curve.weights.tolist()
    ([0.0, 1.0], [100.0, 50.0])
    """

    positive: Label
    predicted: Floats
    observed: Floats
    weights: Floats
    error: float


@dataclass(frozen=True, eq=False)
class CostCurve:
    """What a row would cost at each threshold, as :meth:`Evaluation.cost_curve` gives it.

    Attributes
    ----------
    positive : label
        The class that is set against the rest.
    thresholds : ndarray of float
        Falling, from infinity. A row is flagged when its probability is at least this.
    cost : ndarray of float
        The mean cost of a row; the error rate where no costs were given.
    best_threshold, best_cost : float
        The lowest point. It is chosen on the test rows, so its cost is a little optimistic.

    References
    ----------
    Elkan (2001). The foundations of cost-sensitive learning. IJCAI.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import NaiveBayesClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> curve = evaluate(NaiveBayesClassifier(), X, y).cost_curve(positive=0)
    >>> curve.best_cost < 0.1 < float(curve.cost[0])
    True
    """

    positive: Label
    thresholds: Floats
    cost: Floats
    best_threshold: float
    best_cost: float

    @property
    def best_threshold_text(self) -> str:
        """The shortest percentage that gives ``best_cost``; empty if it is best to flag no row."""
        lower = self.thresholds[self.thresholds < self.best_threshold].max(initial=-np.inf)
        if np.isinf(self.best_threshold):
            return ""
        for places in range(12):
            percent = math.floor((self.best_threshold + TIE / 2) * 10 ** (places + 2)) / 10**places
            if percent / 100 > lower + TIE:
                break
        return f"{percent:.{places}f}%"


@dataclass(frozen=True, eq=False)
class DecisionCurve:
    """Vickers and Elkin's net benefit, as :meth:`Evaluation.decision_curve` gives it.

    Whoever acts from a risk t counts a false positive as t / (1 - t) of a true one. The net benefit
    is the true positives less the false ones so counted, per row. Flagging no row gives 0.

    Attributes
    ----------
    positive : label
        The class that is set against the rest.
    thresholds : ndarray of float
        Rising, from 0.01 to 0.99. A row is flagged when its probability is at least this.
    net_benefit : ndarray of float
        That of the model.
    flag_all : ndarray of float
        That of flagging every row.

    References
    ----------
    Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating prediction
    models. Medical Decision Making 26.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import NaiveBayesClassifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> curve = evaluate(NaiveBayesClassifier(), X, y).decision_curve(positive=0)
    >>> curve.net_benefit[curve.thresholds == 0.5].round(2).tolist()
    [0.33]
    """

    positive: Label
    thresholds: Floats
    net_benefit: Floats
    flag_all: Floats


def _steps(predictions: Predictions, code: int) -> tuple[Floats, Floats, Floats]:
    """Falling thresholds, with the true and the false positives at each."""
    scores, positives, negatives, _ = predictions.tally(code)
    tp, fp = (np.r_[0.0, weights[::-1].cumsum()] for weights in (positives, negatives))
    return np.r_[np.inf, scores[::-1]], tp, fp


def roc(predictions: Predictions, code: int, label: Label) -> Roc:
    thresholds, tp, fp = _steps(predictions, code)
    x, y = ratio(fp, fp[-1]), ratio(tp, tp[-1])
    return Roc(label, thresholds, x, y, _upper_hull(fp, tp), float(np.trapezoid(y, x)))


def _upper_hull(x: Floats, y: Floats) -> Array:
    """Andrew's monotone chain, over the points at which the curve turns right."""
    corners = np.arange(len(x))
    for _ in range(8):  # each pass drops about half of them, far faster than the loop below
        dx, dy = np.diff(x[corners]), np.diff(y[corners])
        corners = corners[np.r_[True, dx[:-1] * dy[1:] < dy[:-1] * dx[1:], True]]
    hull: list[int] = []
    for c in corners.tolist():
        while len(hull) > 1:
            a, b = hull[-2:]
            if (x[b] - x[a]) * (y[c] - y[a]) < (y[b] - y[a]) * (x[c] - x[a]):
                break
            hull.pop()
        hull.append(c)
    return np.array(hull)


def precision_recall(predictions: Predictions, code: int, label: Label) -> PrecisionRecall:
    thresholds, tp, fp = (values[1:] for values in _steps(predictions, code))
    recall, precision = ratio(tp, tp[-1]), tp / (tp + fp)
    area = float((np.diff(recall, prepend=0.0) * precision).sum())
    return PrecisionRecall(label, thresholds, recall, precision, area, float(precision[-1]))


def lift(predictions: Predictions, code: int, label: Label) -> Lift:
    thresholds, tp, fp = (values[1:] for values in _steps(predictions, code))
    targeted, gain = (tp + fp) / (tp + fp)[-1], ratio(tp, tp[-1])
    return Lift(label, thresholds, targeted, gain, gain / targeted)


def calibration(
    predictions: Predictions, code: int, label: Label, bins: int, strategy: str = "uniform"
) -> Calibration:
    scores, weights = predictions.probabilities[:, code], predictions.weights
    edges = np.linspace(0, 1, bins + 1)[1:-1]
    if strategy == "quantile" and len(edges):
        edges = np.quantile(
            scores, np.arange(1, bins) / bins, method="inverted_cdf", weights=weights
        )
    places = np.searchsorted(edges, scores)
    totals = np.bincount(places, weights).astype(np.float64)
    used = totals > 0
    predicted, observed = (
        np.bincount(places, weights * values)[used] / totals[used]
        for values in (scores, predictions.actual == code)
    )
    error = float(np.average(np.abs(predicted - observed), weights=totals[used]))
    return Calibration(label, predicted, observed, totals[used], error)


def cost_curve(
    predictions: Predictions, code: int, label: Label, costs: Floats | None
) -> CostCurve:
    """A row below the threshold gets the cheapest of the other classes."""
    costs = 1 - np.eye(predictions.n_classes) if costs is None else costs
    expected = predictions.probabilities @ costs
    expected[:, code] = np.inf
    shares = predictions.weights / predictions.weights.sum()
    below = shares * costs[predictions.actual, expected.argmin(axis=1)]
    above = shares * costs[predictions.actual, code]
    scores, _, _, places = predictions.tally(code)
    cost = below.sum() + np.r_[0.0, np.bincount(places, above - below)[::-1].cumsum()]
    thresholds, best = np.r_[np.inf, scores[::-1]], int(cost.round(12).argmin())
    return CostCurve(label, thresholds, cost, float(thresholds[best]), float(cost[best]))


def decision_curve(predictions: Predictions, code: int, label: Label) -> DecisionCurve:
    steps, tp, fp = _steps(predictions, code)
    thresholds, total = np.arange(1, 100) / 100, tp[-1] + fp[-1]
    reached = np.searchsorted(-steps, -thresholds, "right") - 1
    odds = thresholds / (1 - thresholds)
    net_benefit = (tp[reached] - fp[reached] * odds) / total
    return DecisionCurve(label, thresholds, net_benefit, (tp[-1] - fp[-1] * odds) / total)
