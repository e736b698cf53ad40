"""A readable copy of any model."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import spearmanr
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import clearwood as cw


def loans(rows=900, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 100, (rows, 4)), columns=["debt", "age", "jobs", "noise"])
    risk = expit(-2 + 1.2 * (X.debt > 60) - 0.7 * (X.age > 30) + 0.3 * (X.jobs > 50))
    return X, pd.Series(np.where(rng.random(rows) < risk, "bad", "good"), name="outcome"), risk


def test_an_old_card_is_recovered_from_its_risks_alone():
    """The weakest column is one that the outcomes of so few rows could not show."""
    X, _, risk = loans()
    copy = cw.distil("pd", X.assign(pd=risk), learner="scorecard")
    new, _, truth = loans(seed=1)
    assert set(copy.card["column"]) == {"debt", "age", "jobs"}
    assert np.abs(copy.predict_proba(new)[:, 1] - truth).mean() < 0.004
    assert copy.fidelity["rank_correlation"] > 0.98
    assert copy.card.groupby("column")["rows"].sum().round().eq(len(X)).all()
    assert copy.card["low"].isna().all()
    assert copy.summary.endswith("900 rows")


def test_a_teacher_of_interactions_gets_a_tree_with_real_counts():
    X = loans()[0]
    risk = np.where(np.where(X.debt > 40, X.age > 60, X.jobs > 50), 0.7, 0.2)
    copy = cw.distil("pd", X.assign(pd=risk), set={"max_size": 8}, min_leaf=30).model
    assert (copy.kind, copy.size) == ("tree", 4)
    assert np.abs(copy.predict_proba(X)[:, 1] - risk).mean() < 0.02
    leaves, rows = np.unique(copy.apply(X), return_counts=True)
    assert copy.rows[leaves].tolist() == rows.tolist()
    assert rows.min() >= 30
    assert copy.weights[0] == pytest.approx(len(X))


def test_a_teacher_that_adds_up_gets_a_card():
    X = loans()[0]
    risk = expit((X.debt - X.age + X.jobs - X.noise) / 50 - 2)
    assert cw.distil("pd", X.assign(pd=risk)).model.kind == "scorecard"


def test_a_tree_follows_a_teacher_whose_risks_are_all_under_a_half():
    X, _, risk = loans()
    copy = cw.distil("pd", X.assign(pd=risk), learner="compact").model
    assert copy.size == 8
    assert np.abs(copy.predict_proba(X)[:, 1] - risk).max() < 0.001


def test_fidelity_is_that_of_new_rows():
    X, y, _ = loans(3000)
    teacher, new = LogisticRegression().fit(X, y), loans(3000, seed=1)[0]
    copy = cw.distil(teacher, X, learner="scorecard", threshold=0.15, positive="bad")
    ours, theirs = copy.predict_proba(new)[:, 0], teacher.predict_proba(new)[:, 0]
    agreement = np.mean((ours >= 0.15) == (theirs >= 0.15))
    assert copy.fidelity["rank_correlation"] == pytest.approx(spearmanr(ours, theirs)[0], abs=0.02)
    assert copy.fidelity["agreement"] == pytest.approx(agreement, abs=0.03)
    assert copy.fidelity["agreement"] > copy.fidelity["constant_agreement"] + 0.2


def test_noise_in_a_teacher_is_neither_copied_nor_claimed():
    X, y, _ = loans()
    scores = np.random.default_rng(1).random(len(X))
    assert abs(cw.distil("pd", X.assign(pd=scores)).fidelity["rank_correlation"]) < 0.15

    teacher, (new, outcomes, _) = ExtraTreesClassifier(20, random_state=0).fit(X, y), loans(5000, 1)
    ours, theirs = (
        roc_auc_score(outcomes == "good", each.predict_proba(new)[:, 1])
        for each in (cw.distil(teacher, X), teacher)
    )
    assert ours > theirs


def test_only_the_teachers_columns_are_used_and_rare_levels_stay_unnamed(tmp_path):
    X, y, _ = loans()
    X["town"] = np.where(X.index < 2, "Tiny Hamlet", np.where(X.debt % 2, "north", "south"))
    teacher = cw.NaiveBayesClassifier().fit(X, y)
    copy = cw.distil(teacher, X.assign(leak=teacher.predict_proba(X)[:, 0]), output=tmp_path / "m")
    assert "leak" not in copy.model.schema.input_names
    assert "Tiny Hamlet" not in str(cw.load(tmp_path / "m").schema)
    np.testing.assert_array_equal(cw.load(tmp_path / "m").predict_proba(X), copy.predict_proba(X))


@pytest.mark.parametrize("learner", ["auto", "additive", "cart", "ripper"])
def test_several_classes_from_an_array(learner):
    X = np.random.default_rng(0).normal(size=(600, 3))
    teacher = LogisticRegression().fit(X, np.digitize(X[:, 0] + X[:, 1] / 4, [-0.5, 0.5]))
    copy = cw.distil(teacher, X, learner=learner)
    assert copy.classes.tolist() == [0, 1, 2]
    assert np.mean(copy.predict(X) == teacher.predict(X)) > 0.85
    assert copy.fidelity["agreement"] > 0.8


def test_weights_costs_and_directions_hold_together():
    X, y, risk = loans()
    rows = X.assign(pd=risk, outcome=y, size=np.where(X.debt > 60, 0.5, 2.5))
    copy = cw.fit(rows, "outcome", teacher="pd", weight="size", costs={"bad": 8}, rising="debt")
    assert "size" not in copy.model.schema.names
    assert copy.model.base_rate == pytest.approx(np.average(risk, weights=rows["size"]), abs=1e-3)
    assert np.mean((copy.predict(X) == "bad") == (risk > 1 / 9)) > 0.95
    assert set(copy.outcomes) == {"auc", "cost"}


def test_points_are_put_on_the_scale_of_the_outcomes(tmp_path, cli):
    X, y, risk = loans(3000)
    rows = X.assign(score=(500 - 40 * logit(risk)).round().mask(X.index < 5), outcome=y)
    rows.to_csv(path := tmp_path / "scored.csv", index=False)
    result = cli("fit", path, "--teacher", "score", "--target", "outcome", "--json")
    found = json.loads(result.stdout)
    assert "Left out 5 rows with no score" in result.stderr
    assert found["fidelity"]["rank_correlation"] > 0.98
    assert abs(found["outcomes"]["auc"]["advantage"]) < 0.01
    with pytest.warns(cw.ClearwoodWarning, match="no score"):
        copy = cw.distil("score", path, "outcome")
    assert np.abs(copy.predict_proba(X)[:, 0] - risk).mean() < 0.02
    with pytest.raises(cw.ClearwoodError, match="holds points"):
        cw.distil("score", rows.drop(columns="outcome").dropna())


def test_a_teacher_that_fails_is_named():
    X, y, _ = loans()
    with pytest.raises(cw.ClearwoodError, match=r"LogisticRegression.*NaN"):
        cw.distil(LogisticRegression().fit(X, y), X.mask(X > 98))


@pytest.mark.parametrize("learner", ["scorecard", "compact"])
def test_a_saved_copy_can_be_edited_and_says_why_it_has_no_script(learner, tmp_path):
    X, y, risk = loans()
    cw.distil("pd", X.assign(pd=risk), y, learner=learner, output=tmp_path / "copy.model")
    change = {"drop": ["jobs"]} if learner == "scorecard" else {"grow": [0]}
    edited = cw.edit(cw.load(tmp_path / "copy.model"), X, y, **change)
    with pytest.raises(cw.ClearwoodError, match="it is a copy"):
        edited.script()
