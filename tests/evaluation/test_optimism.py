"""The correction for optimism, against a plain loop and against fresh rows."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import clearwood as cw
from clearwood.data.encode import encode
from clearwood.data.inner import inner_folds
from clearwood.data.sample import Sample
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.plan import make_plan
from clearwood.learners.catalog import build


def patients(rows, columns=5, effect=1.2, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return X, (effect * (X["x0"] - X["x1"] / 2) + rng.logistic(size=rows) > 0.7).to_numpy(int)


def test_it_agrees_with_a_plain_loop_of_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    X, y = patients(200)
    result = cw.evaluate(LogisticRegression(C=1e9, tol=1e-10), X, y, "optimism", repeats=15)
    design = sm.add_constant(X.to_numpy())

    def scores(fitted, rows):
        odds, risks = design[rows] @ fitted.params, fitted.predict(design[rows])
        slope = sm.Logit(y[rows], sm.add_constant(odds)).fit(disp=0).params[1]
        return np.array([roc_auc_score(y[rows], risks), slope, brier_score_loss(y[rows], risks)])

    everyone, whole = np.arange(200), sm.Logit(y, design).fit(disp=0)
    optimism, risks = [], []
    for fold in make_plan(Sample.of(encode(X, y)), "optimism", repeats=15).folds:
        fitted = sm.Logit(y[fold.train], design[fold.train]).fit(disp=0)
        optimism.append(scores(fitted, fold.train) - scores(fitted, everyone))
        risks.append(fitted.predict(design))
    names, apparent = ("auc", "calibration_slope", "brier"), scores(whole, everyone)
    assert [result.apparent[name] for name in names] == pytest.approx(apparent, abs=1e-4)
    corrected = apparent - np.mean(optimism, axis=0)
    assert [result.metrics[name] for name in names] == pytest.approx(corrected, abs=1e-4)
    assert all(result.interval(n)[0] < result.metrics[n] < result.interval(n)[1] for n in names)
    movement = np.abs(risks - whole.predict(design)).mean(axis=0)
    assert result.instability["movement"].to_numpy() == pytest.approx(movement, abs=1e-4)
    assert result.instability["high"].to_numpy() == pytest.approx(
        np.quantile(risks, 0.975, axis=0), abs=1e-4
    )


def test_a_learner_that_memorises_noise_comes_out_at_chance_and_is_told_why():
    result = cw.evaluate(cw.TreeClassifier(), *patients(300, effect=0), "optimism", repeats=20)
    assert result.apparent["auc"] == 1
    assert result.optimism.table["harrell"]["auc"] > 0.75
    assert result.metrics["auc"] == pytest.approx(0.5, abs=0.05)
    assert "almost perfectly" in " ".join(result.notes)
    assert ".632+" in result.verdict


def test_a_pipeline_chooses_its_columns_afresh_and_noise_earns_nothing():
    pipeline = make_pipeline(SelectKBest(k=4), LogisticRegression())
    result = cw.evaluate(pipeline, *patients(150, 40, effect=0), "optimism", repeats=20)
    assert result.apparent["auc"] > 0.65
    assert result.metrics["auc"] == pytest.approx(0.5, abs=0.06)
    assert len(result.selection) == 40
    assert result.selection.sum() == pytest.approx(4)
    assert "too few events" in str(result)


def test_a_card_counts_how_often_each_column_is_chosen(tmp_path):
    X, y = patients(400)
    result = cw.evaluate(cw.ScorecardClassifier(), X, y, "optimism", repeats=10)
    own = cw.ScorecardClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert result.apparent["auc"] == pytest.approx(roc_auc_score(y, own))
    assert result.instability["risk"].to_numpy() == pytest.approx(own)
    assert result.metrics["auc"] < result.apparent["auc"]
    assert result.selection["x0"] == 1
    assert result.selection[["x2", "x3", "x4"]].mean() < 0.6
    assert json.loads(json.dumps(result.to_dict()))["selection"]["x0"] == 1
    cw.report(result, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "How stable the fit is" in page
    assert "too few events" not in page


class Watched:
    """A learner that notes how much of its inner folds is on both sides."""

    def __init__(self):
        self.excess = []

    def fit(self, sample, rng):
        held = sum(part.weights.sum() for _, part in inner_folds(sample, 3, rng))
        shared = [np.intersect1d(a.rows, b.rows).size for a, b in inner_folds(sample, 3, rng)]
        self.excess.append((sum(shared), sample.cases.sum() / held))
        return build("tree", {"max_depth": 1}).fit(sample, rng)


def test_a_row_that_is_drawn_twice_is_one_case_on_one_side_of_an_inner_fold():
    learner = Watched()
    cw.evaluate(Candidate(name="watched", learner=learner), *patients(200), "optimism", repeats=3)
    shared, cases = zip(*learner.excess[1:], strict=True)
    assert shared == (0, 0, 0)
    assert max(cases) < 0.75


def test_a_search_with_folds_of_its_own_gets_no_copies():
    seen = []

    class Counting(LogisticRegression):
        def fit(self, X, y):
            seen.append(pd.DataFrame(X).duplicated().sum())
            return super().fit(X, y)

    search = GridSearchCV(Counting(), {"C": [1]}, cv=2)
    result = cw.evaluate(search, *patients(100), "optimism", repeats=2)
    assert seen
    assert not any(seen)
    assert "holds rows out" in result.optimism.why_632


def test_groups_are_drawn_whole():
    X, y = patients(60, effect=0)
    groups = np.arange(60).repeat(4)
    X = X.iloc[groups] + np.random.default_rng(1).normal(0, 0.01, (240, 5))
    result = cw.evaluate(cw.TreeClassifier(), X, y[groups], "optimism", repeats=20, groups=groups)
    assert result.metrics["auc"] < 0.62


def test_a_table_of_counts_gives_what_its_cases_give():
    X, y = patients(1500, 2)
    cases = (X > 0).astype(int).assign(y=y)
    counts = cases.value_counts().reset_index()
    tree, names = cw.TreeClassifier(), ["x0", "x1"]
    whole = cw.evaluate(tree, cases[names], y, "optimism", repeats=10)
    merged = cw.evaluate(
        tree, counts[names], counts["y"], "optimism", repeats=10, sample_weight=counts["count"]
    )
    assert merged.apparent["auc"] == pytest.approx(whole.apparent["auc"])
    assert merged.interval("auc") == pytest.approx(whole.interval("auc"), abs=0.025)


def test_several_classes_weights_blank_labels_and_scores_that_only_rank():
    X, y = patients(150)
    labels = pd.Series(np.where(X["x2"] > 0.5, 2, y)).mask(X.index < 5)
    weights = np.random.default_rng(0).uniform(0.5, 2, 150)
    with pytest.warns(cw.ClearwoodWarning):
        result = cw.evaluate(LinearSVC(), X, labels, "optimism", repeats=4, sample_weight=weights)
    assert list(result.instability.index) == list(range(5, 150))
    assert np.isnan(result.metrics["brier"])
    assert 0.7 < result.metrics["auc"] <= 1
    assert "decision changes" in str(result)


def test_compare_takes_it_and_time_order_refuses_it():
    X, y = patients(150)
    learners = {"bayes": cw.NaiveBayesClassifier(), "tree": cw.TreeClassifier()}
    comparison = cw.compare(learners, X, y, "optimism", repeats=8, metric="auc")
    assert comparison.best == "bayes"
    assert comparison.table["auc"]["tree"] < 0.75
    assert comparison.table["auc"]["constant"] == 0.5
    with pytest.raises(cw.ClearwoodError, match="does not go with the method 'optimism'"):
        cw.evaluate(cw.TreeClassifier(), X, y, "optimism", time=np.arange(150))


def test_fit_takes_it_and_the_model_keeps_the_corrected_figures():
    X, y = patients(100, 8)
    fitted = cw.fit(X, y, learner="bayes", method="optimism", repeats=5)
    assert fitted.model.estimate.metrics["auc"] == fitted.evaluation.metrics["auc"]
    assert "Corrected for optimism" in str(fitted)
    assert f"{y.sum()} cases of 1 for 8 candidate parameters" in " ".join(str(fitted).split())
    with pytest.raises(cw.ClearwoodError, match="optimism"):
        cw.fit(X, y, learner="bayes", method="optimism", time=np.arange(100))


def test_a_report_counts_the_levels_of_columns_that_were_not_kept(tmp_path):
    X, y = patients(200, 2)
    X["ward"] = np.random.default_rng(0).choice(list("abcdefghij"), 200)
    cw.fit(X, y, learner="cart", max_leaves=2, report=tmp_path / "report.html")
    assert "for 11 candidate parameters" in (tmp_path / "report.html").read_text()
