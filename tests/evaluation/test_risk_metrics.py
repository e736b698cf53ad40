"""The measures of one class's risk, against scikit-learn, SciPy and simulation."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr
from scipy.stats import ks_2samp
from sklearn import metrics as oracle
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import clearwood as cw
from clearwood.metrics import METRICS, curves
from clearwood.metrics.predictions import Scoring
from tests.tables import mixed_table

OF_POSITIVE = [name for name, metric in METRICS.items() if metric.needs == "positive"]


@pytest.fixture
def of_risks(predictions_of):
    return lambda actual, risks: predictions_of(actual, None, np.c_[1 - np.array(risks), risks])


def calibration(own, odds, weights=None):
    weights = np.ones(len(own)) if weights is None else weights
    regression = LogisticRegression(C=1e12, tol=1e-10, max_iter=1000)
    return {
        "calibration_slope": regression.fit(odds[:, None], own, weights).coef_.item(),
        "calibration_intercept": brentq(lambda a: weights @ (own - expit(odds + a)), -99, 99),
    }


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "positive"), [(2, 0), (2, 1), (4, 2)])
def test_they_match_scikit_learn(random_predictions, classes, positive, weighted):
    p = random_predictions(classes, weighted)
    own, risks = p.actual == positive, p.probabilities[:, positive]
    weights = {"sample_weight": p.weights}
    alarms, found, _ = oracle.roc_curve(own, risks, **weights)
    expected = {
        "gini": 2 * oracle.roc_auc_score(own, risks, **weights) - 1,
        "npv": oracle.precision_score(~own, p.predicted != positive, **weights),
        "ks": np.abs(found - alarms).max(),
        "average_precision": oracle.average_precision_score(own, risks, **weights),
        **calibration(own, logit(risks), p.weights),
    }
    scores = {name: METRICS[name].score(p, Scoring(positive)) for name in OF_POSITIVE}
    assert scores == pytest.approx(expected, abs=1e-6)
    if not weighted:
        assert scores["ks"] == pytest.approx(ks_2samp(risks[own], risks[~own]).statistic)


@pytest.mark.parametrize(("stretch", "shift"), [(8, 0), (1, -15), (0.02, 3), (-1, 0), (5, 12)])
@pytest.mark.parametrize("unpooled", [500, 100])
def test_calibration_is_found_however_wrong_the_risks_are(
    of_risks, stretch, shift, unpooled, monkeypatch
):
    monkeypatch.setattr("clearwood.metrics.risk._MOST_UNPOOLED", unpooled)
    rng = np.random.default_rng(0)
    odds = rng.normal(size=500)
    own, risks = rng.logistic(size=500) < odds, expit(stretch * odds + shift)
    expected = calibration(own, logit(risks))
    found = {name: METRICS[name].score(of_risks(own, risks), Scoring(1)) for name in expected}
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("metric", OF_POSITIVE)
def test_influence_is_the_derivative_by_a_rows_weight(random_predictions, metric):
    p, scoring = random_predictions(3, weighted=True, rows=60), Scoring(1)
    nudged = [replace(p, weights=p.weights * (1 + 1e-4 * step)) for step in np.eye(len(p))]
    slopes = [
        (METRICS[metric].score(q, scoring) - METRICS[metric].score(p, scoring)) / 1e-4
        for q in nudged
    ]
    assert METRICS[metric].influence(p, scoring) == pytest.approx(slopes, abs=1e-4)


@pytest.mark.parametrize("separation", [0.0, 1.2])
@pytest.mark.slow
def test_intervals_hold_the_truth(of_risks, separation):
    rng = np.random.default_rng(0)

    def drawn(rows):
        own = rng.random(rows) < 0.25
        x = rng.normal(size=rows) + separation * own
        return of_risks(own, expit(1.2 * x - 0.72 + logit(0.25)))

    endless = drawn(200_000)
    truths = {name: METRICS[name].score(endless, Scoring(1)) for name in OF_POSITIVE}
    truths["ks"] = 2 * ndtr(separation / 2) - 1
    held = dict.fromkeys(truths, 0)
    for p in (drawn(400) for _ in range(200)):
        for name, truth in truths.items():
            low, high = METRICS[name].interval(
                p, Scoring(1), METRICS[name].score(p, Scoring(1)), refitted=False
            )
            held[name] += low <= truth <= high
    assert all(180 <= count <= 199 for count in held.values()), held


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("actual", "risks", "undefined"),
    [
        ([0, 0], [0.0, 1.0], set(OF_POSITIVE) - {"npv"}),
        ([1], [1.0], set(OF_POSITIVE) - {"average_precision"}),
        ([0, 0, 1, 1], [0.0, 0.0, 1.0, 1.0], {"calibration_slope"}),
        ([0, 1, 1], [0.3, 0.3, 0.3], {"calibration_slope"}),
        ([0, 1, 0, 1, 0, 1], [0.0, 0.0, 0.0, 1.0, 1.0, 1.0], set()),
    ],
)
def test_tiny_groups_and_certainties(of_risks, actual, risks, undefined):
    p = of_risks(actual, risks)
    found = {name: METRICS[name].score(p, Scoring(1)) for name in OF_POSITIVE}
    assert {name for name, value in found.items() if math.isnan(value)} == undefined
    for name, value in found.items():
        low, high = METRICS[name].interval(p, Scoring(1), value, refitted=False)
        assert math.isnan(low) or low <= value <= high


def test_net_benefit_counts_false_alarms_at_the_odds_of_the_threshold(of_risks):
    actual = [1] * 65 + [0] * 225 + [1] * 22 + [0] * 590
    curve = curves.decision_curve(of_risks(actual, [0.1] * 290 + [0.05] * 612), 1, "yes")
    [at] = np.flatnonzero(curve.thresholds == 0.1)
    assert curve.net_benefit[at] == pytest.approx((65 - 225 / 9) / 902)
    assert curve.flag_all[at] == pytest.approx((87 - 815 / 9) / 902)
    assert curve.net_benefit[0] == pytest.approx(curve.flag_all[0])
    assert not curve.net_benefit[at + 1 :].any()


def test_an_evaluation_has_them_only_with_a_positive_class(penguins):
    several = cw.evaluate(cw.NaiveBayesClassifier(), *penguins, folds=2)
    assert not several.metrics.keys() & set(OF_POSITIVE)
    result = cw.evaluate(cw.NaiveBayesClassifier(), *mixed_table(), folds=2)
    for name in OF_POSITIVE:
        low, high = result.intervals[name]
        assert low < result.metrics[name] < high
    assert result.fold_metrics["gini"].tolist() == (2 * result.fold_metrics["auc"] - 1).tolist()
    margins = cw.evaluate(LinearSVC(), *mixed_table(), folds=2).metrics
    assert math.isnan(margins["calibration_slope"])
    assert margins["ks"] > 0
