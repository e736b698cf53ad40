"""The compact tree's objectives and constraints, and its size on long tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import clearwood as cw
from benchmarks.tables import suite_folds, suite_table
from clearwood import CARTClassifier, ClearwoodError, CompactTreeClassifier
from clearwood.learners.compact import rows as training_rows
from clearwood.learners.compact import sizing
from clearwood.learners.compact.objective import Loss
from clearwood.learners.compact.search import best_pruning
from clearwood.models.tree.monotone import _pooled

GRADES = list("abcde")


def fit(X, y, sample_weight=None, **settings):
    return CompactTreeClassifier(**settings).fit(X, y, sample_weight)


def graded_risk(rows, seed=0):
    """Risks from 2% to 45%: they differ widely, and the decision is the same for every row."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 4))
    return X, rng.random(rows) < 0.02 + 0.28 * X[:, 0] ** 2 + 0.15 * (X[:, 1] > 0.6)


def winding(rows, seed, classes=2):
    """A risk that rises, falls and interacts, so that an unconstrained tree is not monotone."""
    rng = np.random.default_rng(seed)
    a, b, grade, kind = (
        *rng.random((2, rows)),
        rng.integers(5, size=rows),
        rng.integers(3, size=rows),
    )
    odds = (
        2 * np.sin(7 * a)
        + 5 * (b - 0.5) * np.where(kind, 1, -1)
        + (grade == 2)
        + 4 * a
        - kind
        - 1.5
    )
    y = (rng.random(rows) < 1 / (1 + np.exp(-odds))).astype(int)
    X = pd.DataFrame(
        {
            "a": a,
            "b": b,
            "grade": pd.Categorical.from_codes(grade, GRADES, ordered=True),
            "kind": np.array(list("xyz"))[kind],
        }
    )
    return X.mask(rng.random(X.shape) < 0.08), np.where(
        y, 1, 2 * rng.integers(classes - 1, size=rows)
    )


def worst_step(fitted, X, column, direction):
    """The largest move of any row's risk the wrong way, as one column runs through its values."""
    values = GRADES if column == "grade" else np.linspace(-0.01, 1.01, 150)
    grid = X.loc[X.index.repeat(len(values))].assign(**{column: np.tile(values, len(X))})
    risks = fitted.predict_proba(grid)[:, 1].reshape(len(X), -1)
    return (-direction * np.diff(risks, axis=1)).max()


def test_risk_keeps_apart_segments_that_get_the_same_decision():
    (X, y), (later, outcomes) = graded_risk(3000), graded_risk(20_000, seed=1)
    risks = {
        objective: fit(X, y, objective=objective).predict_proba(later)[:, 1]
        for objective in ("accuracy", "auto", "risk")
    }
    for objective in "auto", "risk":
        assert roc_auc_score(outcomes, risks[objective]) > roc_auc_score(
            outcomes, risks["accuracy"]
        )
        assert log_loss(outcomes, risks[objective]) < log_loss(outcomes, risks["accuracy"])


def test_auto_is_accuracy_where_the_classes_hardly_overlap():
    X = np.random.default_rng(0).random((600, 3))
    y = (X[:, 0] > 0.3) & (X[:, 1] > 0.4)
    assert fit(X, y).describe() == fit(X, y, objective="accuracy").describe()


def test_risk_finds_next_to_nothing_in_noise():
    X = np.random.default_rng(0).random((1000, 5))
    assert np.ptp(fit(X, np.arange(1000) % 4 == 0, objective="risk").predict_proba(X)[:, 1]) < 0.15


def test_costs_leave_the_risks_those_of_the_rows():
    X, y = graded_risk(3000)
    risks = fit(X, y, objective="risk", costs={True: 5}).predict_proba(X)[:, 1]
    assert risks.mean() == pytest.approx(y.mean(), abs=0.01)


@pytest.mark.slow
def test_with_costs_it_does_not_lose_to_cart(public_data):
    X, y = suite_table("telco-churn")
    lost = dict.fromkeys([CompactTreeClassifier, CARTClassifier], 0)
    for training, test in suite_folds("telco-churn"):
        for kind in lost:
            fitted = kind(costs={"Yes": 5}).fit(X.iloc[training], y.iloc[training])
            wrong = fitted.predict(X.iloc[test]) != y.iloc[test]
            lost[kind] += (wrong * np.where(y.iloc[test] == "Yes", 5, 1)).sum()
    assert lost[CompactTreeClassifier] <= lost[CARTClassifier]


def test_a_column_of_thousands_of_random_levels_is_not_learned_by_heart():
    X, y = graded_risk(6000)
    X = pd.DataFrame(X, columns=list("abcd"))
    X["agency"] = [f"b{code}" for code in np.random.default_rng(1).integers(2000, size=len(X))]
    for objective in "auto", "accuracy":
        assert "agency" not in fit(X, y, costs={True: 20}, objective=objective).describe()


@pytest.mark.parametrize(
    ("seed", "settings"),
    list(
        enumerate(
            [
                {},
                {"objective": "accuracy"},
                {"objective": "risk", "max_leaf_nodes": 40},
                {"costs": {1: 4}, "min_samples_leaf": 20},
                {"classes": 3},
                {"classes": 3, "objective": "risk"},
                {"long": True, "max_leaf_nodes": 60},
            ]
        )
    ),
)
@pytest.mark.slow
def test_monotone_holds_for_every_row(seed, settings, monkeypatch, tmp_path):
    settings = dict(settings)
    if settings.pop("long", False):
        monkeypatch.setattr(training_rows, "_LONG", 1000)
    X, y = winding(1500, seed, settings.pop("classes", 2))
    ways = {"a": "rising", "b": "falling" if seed % 2 else "rising", "grade": "rising"}
    bound = fit(X, y, monotone=ways, positive=1, **settings)
    assert bound.model_.size > 2
    assert worst_step(fit(X, y, **settings), X[:150], "a", 1) > 0.1
    cw.save(bound, tmp_path / "model")
    loaded = cw.load(tmp_path / "model")
    for column, way in ways.items():
        assert worst_step(loaded, X[:150], column, 1 if way == "rising" else -1) <= 1e-12
    np.testing.assert_allclose(loaded.predict_proba(X).sum(axis=1), 1)


def test_monotone_auto_finds_each_direction():
    X, y = graded_risk(3000)
    X[:, 1] *= -1
    directions = fit(X[:, :2], y, monotone="auto").model_.monotone.directions
    assert directions == {0: 1, 1: -1}


def test_pooling_a_chain_is_isotonic_regression():
    from scipy.optimize import isotonic_regression

    risks, weights = np.random.default_rng(0).random((2, 12))
    pooled = _pooled(risks, weights, np.eye(12, k=1, dtype=bool))
    np.testing.assert_allclose(pooled, isotonic_regression(risks, weights=weights).x)


@pytest.mark.parametrize("least", [8, 120, 0.15])
@pytest.mark.parametrize(
    "settings", [{"objective": "accuracy"}, {"costs": {1: 6}}, {"class_weight": {1: 5}}], ids=str
)
def test_no_leaf_has_too_few_rows(least, settings):
    X, y = winding(1000, seed=3)
    tree = fit(X, y, min_samples_leaf=least, **settings).model_
    assert tree.size > 2
    assert tree.rows[tree.is_leaf].min() >= (least if least > 1 else least * len(X))


def test_a_leaf_of_exactly_the_least_rows_is_allowed():
    X = np.arange(200.0)[:, None]
    assert fit(X, X[:, 0] < 30, min_samples_leaf=30).model_.rows.tolist() == [200, 30, 170]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"objective": "auc"}, "objective"),
        ({"min_samples_leaf": 0}, "min_samples_leaf"),
        ({"monotone": {"kind": "rising"}}, "'kind'"),
        ({"monotone": {"c": "rising"}}, "'c'"),
        ({"positive": 7}, "positive"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(ClearwoodError, match=message):
        fit(*winding(50, 0), **settings)


def slanted(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 6))
    return X, (X[:, :2].sum(axis=1) > 1) ^ (rng.random(rows) < 0.2)


def test_a_long_noisy_table_gets_a_small_tree_near_the_best_and_hears_of_larger_ones():
    (X, y), later = slanted(60_000, 0), slanted(40_000, 1)
    chosen, larger = fit(X, y), fit(X, y, max_leaf_nodes=2000)
    assert chosen.model_.size <= 64
    assert larger.model_.size < 300
    assert chosen.score(*later) > larger.score(*later) - 0.01
    tiny = fit(X, y, max_leaf_nodes=4)
    gain = float(tiny.describe().partition(" points more accurate")[0].split()[-1]) / 100
    assert gain == pytest.approx(larger.score(*later) - tiny.score(*later), abs=0.02)


def test_a_long_clean_table_keeps_its_rare_rule():
    X = np.random.default_rng(0).random((60_000, 3))
    y = (X[:, 0] > 0.5) | (X[:, 1] > 0.996)
    fitted = fit(X, y)
    assert fitted.model_.size == 3
    assert fitted.score(X, y) > 0.9999


def test_a_long_table_is_searched_in_the_columns_that_matter(monkeypatch):
    monkeypatch.setattr(training_rows, "_LONG", 1000)
    monkeypatch.setattr(training_rows, "_PILOT_ROWS", 1000)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((5000, 6)), columns=list("abcdef"))
    X["grade"], X["rare"] = rng.choice(GRADES, 5000), np.arange(5000) % 250 == 0
    X["e"] = X["e"].mask(X["e"] < 0.1)
    y = np.select([X["rare"], X["e"].isna(), X["grade"].isin(["b", "d"])], [0, 1, 2], X["c"] > 0.3)
    fitted = fit(X, y, rng.uniform(0.5, 2, 5000))
    assert set(X.columns[fitted.feature_importances_ > 0]) == {"c", "e", "grade", "rare"}
    assert fitted.score(X, y) == 1


def test_a_pruning_below_the_strongest_tests_is_as_good_as_any():
    tree = cw.TreeClassifier().fit(*slanted(5000, 0)).model_
    losses, free = Loss(1 - np.eye(2), 0.25).of_leaves(tree.counts), np.zeros(tree.nodes.size)
    alphas = sizing._alphas(tree, losses)
    assert tree.size > 600
    for most in 1, 2, 7, 64, 300:
        leaves = sizing._best_leaves(tree, losses, alphas, most)
        assert len(leaves) == most
        assert tree.weights[leaves].sum() == tree.weights[0]
        least = best_pruning(tree.nodes, losses, free, np.zeros(most))[0]
        assert losses[leaves].sum() == pytest.approx(least, rel=1e-3)
