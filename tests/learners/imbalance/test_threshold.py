import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import make_classification

import clearwood as cw
from clearwood.learners.imbalance.threshold import best_threshold

X, y = make_classification(600, weights=[0.9], class_sep=0.7, random_state=0)
ORACLES = {
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "accuracy": metrics.accuracy_score,
    "f1": metrics.f1_score,
    "f2": lambda truth, guess: metrics.fbeta_score(truth, guess, beta=2),
    "mcc": metrics.matthews_corrcoef,
    "kappa": metrics.cohen_kappa_score,
    "precision": metrics.precision_score,
}


@pytest.mark.parametrize("metric", ORACLES)
def test_the_best_threshold_matches_brute_force(metric):
    rng = np.random.default_rng(1)
    shares = (rng.random(200) ** 2).round(1)
    truth = (rng.random(200) < shares * 0.8).astype(int)
    best = best_threshold(shares, truth, 1, np.ones(200), 2.0 * truth - 1, metric)
    scores = [ORACLES[metric](truth, shares >= cut) for cut in [best, *np.unique(shares)]]
    assert scores[0] == pytest.approx(max(scores))


@pytest.mark.parametrize("settings", [{"threshold": 0.2}, {"costs": {1: 4}}])
def test_a_fixed_threshold_decides_and_is_saved(settings, tmp_path):
    model = cw.ThresholdClassifier("bayes", **settings).fit(X, y)
    cw.save(model, tmp_path / "model")
    assert model.threshold_ == 0.2
    assert (cw.load(tmp_path / "model").predict(X) == (model.predict_proba(X)[:, 1] >= 0.2)).all()


def test_tuning_uses_rows_that_the_model_did_not_see():
    # On its own rows a forest is perfect at 0.5.
    forest = cw.RandomForestClassifier(n_estimators=30)
    assert cw.ThresholdClassifier(forest, threshold="balanced_accuracy").fit(X, y).threshold_ < 0.3


def test_dearer_misses_lower_the_tuned_threshold():
    cheap, dear = (
        cw.ThresholdClassifier("bayes", threshold="cost", costs={1: cost}).fit(X, y).threshold_
        for cost in (1, 20)
    )
    assert dear < cheap / 2


def test_the_out_of_bag_accuracy_is_that_of_the_threshold():
    forest = cw.RandomForestClassifier(n_estimators=30, oob_score=True)
    shares = forest.fit(X, y).oob_decision_function_[:, 1]
    moved = cw.ThresholdClassifier(forest, threshold=0.05).fit(X, y)
    expected = metrics.accuracy_score(y, shares >= 0.05 - 1e-9)
    assert expected < forest.oob_score_ - 0.1
    assert f"Out-of-bag accuracy: {expected:.1%}" in moved.describe()
