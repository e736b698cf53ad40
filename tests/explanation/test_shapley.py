"""Shapley values, against their definition and against shap."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.naive_bayes import GaussianNB

import clearwood as cw
from benchmarks.explaining import for_shap
from clearwood.kernels.nodes import BLEND
from clearwood.models.conditions import holds
from clearwood.models.conditions import tested_values as values_tested

pytestmark = pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")


def table(classes=2, rows=400, blanks=0.1):
    rng = np.random.default_rng(classes)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    X["kind"] = rng.choice(list("pqrs"), rows)
    score = X.a + 2 * X.b * (X.c > 0) + 1.5 * (X.kind == "q") + rng.normal(size=rows) / 2
    y = pd.qcut(score, classes, labels=list("xyz")[:classes]).astype(str)
    return X.mask(rng.random(X.shape) < blanks), y


def by_definition(value, players):
    """``value`` gives each row's output when only a set of the players is known."""
    sets = [s for k in range(players + 1) for s in itertools.combinations(range(players), k)]
    known = {frozenset(s): value(s) for s in sets}
    amounts = [
        sum(
            (known[s | {player}] - known[s]) / (players * math.comb(players - 1, len(s)))
            for s in known
            if player not in s
        )
        for player in range(players)
    ]
    return np.column_stack([*amounts, known[frozenset()]])


def expected_risk(tree, rows, known, code, node=0):
    """A test on an unknown column, or one that blends, takes each branch by its weight."""
    if tree.is_leaf[node]:
        return np.full(len(rows), tree.shares[node, code])
    conditions, risk = tree.conditions(node), 0
    blends = np.isnan(values_tested(conditions[0], rows)) & (tree.nodes["missing"][node] == BLEND)
    averaged = blends | (tree.nodes["column"][node] not in known)
    for child, condition in zip(tree.children(node), conditions, strict=True):
        share = tree.weights[child] / (tree.weights[node] or 1)
        taken = np.where(averaged, share, holds(condition, rows))
        risk = risk + taken * expected_risk(tree, rows, known, code, child)
    return risk


def grouped(X, y):
    tree = cw.CARTClassifier(max_depth=2).fit(X, y)
    tree = cw.edit(tree, X, y, split={0: ("kind", [["p"], ["q"], ["r", "s"]])})
    return cw.edit(tree, X, y, grow=[1, 2])


TREES = {
    "deep": lambda X, y: cw.CARTClassifier(max_depth=7).fit(X, y),
    "blending": lambda X, y: cw.C45Classifier(min_samples_leaf=8).fit(X, y),
    "with unknown values": lambda X, y: cw.CompactTreeClassifier().fit(
        X.dropna(), y[X.notna().all(axis=1)]
    ),
    "groups of levels": grouped,
    "corrected": lambda X, y: cw.edit(cw.CARTClassifier(max_depth=4).fit(X, y), base_rate=0.05),
    "forest": lambda X, y: cw.RandomForestClassifier(
        n_estimators=3, max_depth=4, random_state=0
    ).fit(X, y),
    "one leaf": lambda X, y: cw.CompactTreeClassifier(max_leaf_nodes=1).fit(X, y),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", TREES)
def test_trees_match_the_definition(name, classes):
    X, y = table(classes)
    fitted = TREES[name](X, y)
    model = getattr(fitted, "model_", fitted)
    rows = X[:70].assign(kind=X.kind[:70].mask(X.index[:70] == 3, "new"))
    trees = [member.plain for member in getattr(model, "members", [model])]
    encoded = model.encode(rows)

    def value(known):
        return np.mean([expected_risk(tree, encoded, known, 1) for tree in trees], axis=0)

    found = cw.contributions(fitted, rows, positive="y")
    np.testing.assert_allclose(found, by_definition(value, 4), atol=1e-12)
    np.testing.assert_allclose(found.sum(axis=1), model.predict_proba(rows)[:, 1], atol=1e-12)


@pytest.mark.slow
def test_a_deep_forest_matches_shap():
    shap = pytest.importorskip("shap")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 25))
    y = X[:, :6].sum(axis=1) + rng.normal(size=len(X)) > 0
    forest = cw.RandomForestClassifier(n_estimators=5, random_state=0).fit(X, y).model_
    peer = shap.TreeExplainer(for_shap(forest))
    found = cw.contributions(forest, X[:100])
    np.testing.assert_allclose(found.iloc[:, :-1], peer.shap_values(X[:100]), atol=1e-10)


@pytest.mark.parametrize("learner", [cw.ScorecardClassifier, cw.AdditiveClassifier])
def test_cards_and_additive_models_match_the_definition(learner):
    X, y = table(rows=1500)
    model = learner().fit(X, y).model_
    assert learner is cw.ScorecardClassifier or any(len(term.axes) == 2 for term in model.terms)

    def value(known):
        """The mean log odds of the training rows, with a row's own values in the known columns."""
        given = [X.assign(**X.iloc[row, list(known)]).astype(X.dtypes) for row in range(3)]
        return np.array([logit(model.predict_proba(rows)[:, 1]).mean() for rows in given])

    found = cw.contributions(model, X[:3], positive="y")
    np.testing.assert_allclose(found, by_definition(value, 4), atol=1e-9)


def blending_members(ensemble, **settings):
    return ensemble(cw.C45Classifier(min_samples_leaf=20), n_estimators=3, **settings)


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("estimator", "scale"),
    [
        (cw.ScorecardClassifier(), logit),
        (cw.ScorecardClassifier(max_points=3, positive="y"), logit),
        (cw.AdditiveClassifier(class_weight={"x": 3}), logit),
        (cw.AdaBoostClassifier(n_estimators=5), logit),
        (blending_members(cw.AdaBoostClassifier), logit),
        (blending_members(cw.BaggingClassifier, voting="hard"), np.asarray),
        (cw.RandomForestClassifier(n_estimators=4), np.asarray),
        (cw.C45Classifier(), np.asarray),
    ],
    ids=lambda value: type(value).__name__,
)
def test_rows_add_up_to_the_output(estimator, scale, classes, corrected):
    X, y = table(classes)
    model = estimator.fit(X, y).model_
    model = cw.edit(model, base_rate=0.1) if corrected else model
    for code, label in enumerate(model.classes):
        found = cw.contributions(model, X, positive=label)
        assert found["(base)"].nunique() == 1
        np.testing.assert_allclose(
            found.sum(axis=1), scale(model.predict_proba(X)[:, code]), atol=1e-7
        )


@pytest.mark.parametrize(
    ("estimator", "scale"),
    [
        (cw.CARTClassifier(), np.asarray),
        (cw.ScorecardClassifier(), logit),
        (cw.AdditiveClassifier(), logit),
    ],
    ids=lambda value: type(value).__name__,
)
def test_free_text_is_one_column(estimator, scale):
    X, y = table(blanks=0)
    rng = np.random.default_rng(0)
    words = np.array(["please", "call", "the", "bank", "today", "about", "my", "card", "loan"])
    said = [" ".join(rng.choice(words, 5)) for _ in y]
    X["note"] = [
        text + " overdue" * (label == "y" and at % 4 > 0)
        for at, (text, label) in enumerate(zip(said, y, strict=True))
    ]
    model = estimator.set_params(text_features=["note"]).fit(X, y)
    found = cw.contributions(model, X, positive="y")
    np.testing.assert_allclose(found.sum(axis=1), scale(model.predict_proba(X)[:, 1]), atol=1e-9)
    assert found["note"][X.note.str.contains("overdue")].min() > 0
    assert scale is np.asarray or abs(found["note"].mean()) < 1e-9


def test_the_frame_follows_the_rows_given():
    X, y = table()
    model = cw.CARTClassifier(max_depth=3).fit(X.assign(id=[f"n{at}" for at in X.index]), y)
    rows = X.assign(id="n0", extra=1).iloc[5:9, ::-1]
    found = cw.contributions(model, rows)
    assert found.columns.tolist() == [*rows.columns, "(base)"]
    assert found.index.equals(rows.index)
    assert not found[["id", "extra"]].any(axis=None)
    assert found["a"].any() or found["b"].any()


def test_predict_writes_them(tmp_path):
    X, y = table()
    model = cw.ScorecardClassifier().fit(X, y).model_
    X.to_csv(tmp_path / "rows.csv", index=False)
    cw.predict(model, tmp_path / "rows.csv", output=tmp_path / "out.csv", contributions=True)
    written = pd.read_csv(tmp_path / "out.csv").filter(like="contribution_")
    written.columns = written.columns.str.removeprefix("contribution_")
    found = cw.contributions(model, X)
    np.testing.assert_allclose(written, found[written.columns])
    np.testing.assert_allclose(written.sum(axis=1), found.sum(axis=1))


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [(cw.NaiveBayesClassifier(), "Only a tree"), (cw.ObliqueTreeClassifier(), "sums of columns")],
)
def test_other_models_are_refused(estimator, cause):
    X = table(blanks=0)[0][["a", "b"]]
    with pytest.raises(cw.ClearwoodError, match=cause):
        cw.contributions(estimator.fit(X, X.a + X.b > 0), X)


def test_another_library_s_model_is_pointed_to_what_serves_it():
    X = table(blanks=0)[0][["a", "b"]]
    with pytest.raises(cw.ClearwoodError, match=r"GaussianNB\. Use permutation_importance"):
        cw.contributions(GaussianNB().fit(X, X.a > 0), X)


@pytest.mark.parametrize(
    "learner", [cw.ScorecardClassifier(), cw.RandomForestClassifier(n_estimators=5)]
)
def test_a_validation_s_report_has_their_mean_size(learner, tmp_path):
    X, y = table()
    model, weights = learner.fit(X, y), np.resize([1, 3], len(X))
    result = cw.validate(model, X, y, sample_weight=weights, report=tmp_path / "review.html")
    sizes = cw.contributions(model, X, positive=result.positive).abs()[result.contributions.index]
    np.testing.assert_allclose(result.contributions, np.average(sizes, 0, weights))
    page = (tmp_path / "review.html").read_text()
    assert "What moves the risk" in page
    assert f"{result.contributions.iloc[0]:.3f}" in page
    assert cw.validate(cw.NaiveBayesClassifier().fit(X, y), X, y).contributions is None
