import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

import clearwood as cw
from clearwood.evaluation.slider import slider
from tests.tables import mixed_table


@pytest.fixture
def written(tmp_path):
    def write(subject, **options):
        cw.report(subject, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def sections(html):
    return re.findall(r'<section[^>]* id="(\w+)"', html)


@pytest.mark.slow
def test_the_verdict_comes_first_and_the_record_last(written, loans):
    *_, tree, evaluation = loans
    html = written(tree, evaluation=evaluation, notes=["Read as UTF-8."], warnings=["Look out."])
    assert sections(html) == [
        "verdict",
        "model",
        "estimate",
        "importance",
        "threshold",
        "data",
        "settings",
    ]
    for words in (evaluation.description, "Read as UTF-8.", "Look out.", "max_leaf_nodes=12"):
        assert words in html
    assert not re.search(r'(src|href)="(?!data:|#)|url\(|@import', html)


def test_a_model_alone_is_not_passed_off_as_tested(written, loans):
    html = written(loans[2].model_)
    assert "no estimate of how the model does on new rows" in html
    assert sections(html) == ["verdict", "model", "data"]


@pytest.mark.slow
def test_it_is_the_same_whatever_the_users_matplotlib_settings(written, loans):
    first = written(loans[2])
    with matplotlib.rc_context({"text.usetex": True, "text.color": "white", "font.size": 30}):
        assert written(loans[2]) == first
        assert matplotlib.rcParams["font.size"] == 30


def test_a_forest_shows_what_it_leans_on(written, loans):
    forest = cw.RandomForestClassifier(n_estimators=20, oob_score=True).fit(*loans[:2])
    html = written(forest)
    assert 'alt="Importance"' in html
    assert f"Out-of-bag accuracy: {forest.oob_score_:.1%}." in html


def test_bayes_shows_what_a_level_alone_would_predict(written, buys_computer):
    html = written(cw.NaiveBayesClassifier(alpha=0).fit(*buys_computer))
    assert "yes 60%, no 40%" in re.search(r"<tr>.*>senior<.*</tr>", html)[0]


def test_a_huge_tree_gives_a_small_page_that_says_what_it_leaves_out(written):
    X, y = mixed_table(6000, 8)
    tree = cw.TreeClassifier().fit(X, y)
    html = written(tree)
    hidden = int(re.search(r"([\d,]+) leaves are only counted", html)[1].replace(",", ""))
    listed = len(re.findall(r'<div class="branch"><span>[^<]*</span><b>', html))
    assert hidden + listed == tree.model_.size > 2000
    assert len(html) < 1_000_000


def test_scores_that_are_not_probabilities_get_no_slider(written):
    X = np.random.default_rng(0).normal(size=(60, 2))
    html = written(cw.evaluate(LinearSVC(), X, X[:, 0] > 0, folds=2))
    assert 'alt="ROC curve' in html
    assert 'alt="Calibration' not in html
    assert "threshold" not in sections(html)


def test_test_rows_of_one_class_get_no_curves(written):
    X, y = pd.DataFrame({"x": range(8)}), list("aaaabbbb")
    html = written(cw.evaluate(cw.TreeClassifier(), X, y, test=(X[:3], y[:3])))
    assert re.findall(r'alt="([^"]*)"', html) == []
    assert "Actual \\ predicted" in html


def test_a_mistake_is_named_and_loses_nothing(tmp_path, loans, penguins):
    *_, tree, evaluation = loans
    path = tmp_path / "report.html"
    path.write_text("kept")
    other = cw.TreeClassifier().fit(*penguins)
    for subject, given, message in [
        (cw.TreeClassifier(), None, "not fitted"),
        (other, evaluation, "same table"),
        (tree, 0.9, "result of clearwood.evaluate"),
        ("loans.csv", None, "but got a str"),
    ]:
        with pytest.raises(cw.ClearwoodError, match=message):
            cw.report(subject, path, evaluation=given)
    assert path.read_text() == "kept"
    with pytest.raises(cw.ClearwoodError, match="Cannot write"):
        cw.report(tree, tmp_path / "absent" / "report.html")


def test_another_models_evaluation_is_refused(written, loans):
    X, y, tree, evaluation = loans
    with pytest.raises(cw.ClearwoodError, match="another kind of model"):
        written(cw.NaiveBayesClassifier().fit(X, y), evaluation=evaluation)
    with pytest.raises(cw.ClearwoodError, match="'amount' among its columns"):
        written(tree, evaluation=cw.evaluate(tree, X.drop(columns="amount"), y, folds=2))


def test_the_slider_starts_at_the_threshold_that_was_evaluated(loans):
    moved = cw.ThresholdClassifier("bayes", threshold=0.3, costs={"bad": 5})
    [sweep] = slider(cw.evaluate(moved, *loans[:2], folds=2), "bad", None).sweeps
    assert sweep.states[sweep.start] == [*sweep.own, "30.0%"]


@pytest.mark.parametrize("learner", [cw.TreeClassifier(), cw.TreeRulesClassifier(simplify=False)])
def test_two_classes_show_the_risk_of_the_positive_one_beside_its_base_rate(written, learner):
    X = pd.DataFrame({"debt": [0] * 60 + [1] * 40})
    y = pd.Series([1] * 3 + [0] * 57 + [1] * 27 + [0] * 13, name="default")
    html = written(learner.fit(X, y))
    assert "Risk is the probability of default = 1, 30" in html
    assert ">Risk<" in html
    assert re.search(r">5(\.0)?%<", html)
    assert not re.search(r">95(\.0)?%<", html)


def test_a_name_that_promises_another_format_gets_a_warning(loans, tmp_path):
    with pytest.warns(cw.ClearwoodWarning, match="holds HTML"):
        cw.report(loans[-2], tmp_path / "report.pdf")


@pytest.mark.slow
def test_the_columns_and_levels_that_were_read_are_the_tables_own(written):
    rows = np.arange(120)
    notes = [f"we spoke on day {n} and they {'paid' if n % 2 else 'moved'} then" for n in rows]
    X = pd.DataFrame({"note": notes, "job": np.array([*"abcdef"])[rows // 2 % 6]})
    card = cw.ScorecardClassifier(text_features=["note"], bins={"job": [["a", "b"]]})
    model = card.fit(X, (rows % 2 == 1) & (X["job"] > "b")).model_
    assert len(model.words)
    assert model.schema.columns[1].has_other
    table = written(model).partition("Read as")[2].partition("</table>")[0]
    assert "a, b, c, d, e, f<" in table
    assert "note" in table
    assert "note has" not in table
