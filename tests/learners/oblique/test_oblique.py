import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.accuracy import score
from clearwood import (
    CARTClassifier,
    ClearwoodError,
    ObliqueTreeClassifier,
    load,
    save,
)
from clearwood.data.binning import Binned
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.kernels import grower as kernels
from clearwood.learners.catalog import settings_of
from clearwood.learners.oblique.decimals import shortest_between
from clearwood.learners.oblique.learner import Oblique
from clearwood.learners.trees.grow import Growth, grow, grown_tree
from clearwood.models.conditions import Linear, holds
from clearwood.models.tree.structure import structure
from tests.tables import mixed_table


def square(rows=600, names="xyz", seed=0):
    return pd.DataFrame(np.random.default_rng(seed).random((rows, len(names))), columns=list(names))


def slanted(rows=500, classes=2, seed=0):
    """A mixed table whose numbers carry enough of the signal for linear tests."""
    X, y = mixed_table(rows, classes, seed, missing=0.03)
    twist = np.random.default_rng(seed).normal(size=rows).round(2)
    return X.assign(amount=(X["amount"] + 2 * twist).round(3), twist=100 * twist), y


def linear_tests(tree):
    firsts = [tree.conditions(index)[0] for index in np.flatnonzero(~tree.is_leaf)]
    return [test for test in firsts if isinstance(test, Linear)]


def fitted(X, y, weights=None, **settings):
    return ObliqueTreeClassifier(**settings).fit(X, y, weights).model_


@pytest.mark.parametrize("rows", [100, 400, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_a_diagonal_takes_one_test(rows, seed):
    X = square(rows, "xyuvw", seed)
    tree = fitted(X, X.x + X.y < 1)
    assert tree.size == 2
    assert str(tree.conditions(0, brief=True)[0]) == "x + y <= 1"


@pytest.mark.parametrize(
    "factors", [(0.8, 1, 0), (0.37, -1, 0), (1, 2, -3), (1, 0.15, 0), (1, 1, 1)]
)
def test_any_clean_slope_takes_one_test(factors):
    X = square(1000)
    sums = X @ factors
    tree = fitted(X, sums < sums.median())
    assert tree.size == 2
    assert len(linear_tests(tree)[0].columns) == np.count_nonzero(factors)


def test_coefficients_are_in_the_columns_own_units():
    X = square(1000, "xy")
    frame = pd.DataFrame({"income": 1e9 + X.x * 50_000, "rate": X.y / 100})
    [test] = linear_tests(fitted(frame, X.x + X.y < 1))
    assert test.coefficients[1] / test.coefficients[0] == pytest.approx(5e6)


def test_a_column_that_only_corrects_another_is_found_among_many():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 30))).add_prefix("c")
    y = X.c3 > 0
    X["c3"] += 3 * X.c17
    tree = fitted(X, y)
    assert (tree.size, {column.name for column in linear_tests(tree)[0].columns}) == (
        2,
        {"c3", "c17"},
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_test_stays_where_it_is_as_good(seed):
    X = square(800, seed=seed)
    flipped = np.random.default_rng(seed).random(len(X)) < 0.05
    tree = fitted(X, (X.x < 0.4) ^ flipped)
    assert (tree.size, linear_tests(tree)) == (2, [])


def test_several_classes_are_grouped():
    X = square(1500)
    bands = pd.cut(X.x - X.y, [-1, -0.4, 0, 0.4, 1], labels=list("cadb")).astype(str)
    tree = fitted(X, bands)
    assert tree.size == 4
    assert (tree.predict(X) == bands).all()
    assert {each.column for each in structure(tree).repetitions} == {"x", "y"}


@pytest.mark.parametrize("most", [1, 2, 3, 50])
def test_max_terms(most):
    X = square(800, "abcdef")
    tests = linear_tests(fitted(X, X.sum(axis=1) < 3, max_terms=most))
    assert max((len(test.columns) for test in tests), default=1) == min(most, 6)


@pytest.mark.parametrize("classes", [2, 5])
def test_counts_are_those_of_the_rows_that_satisfy_the_conditions(classes):
    X, y = slanted(classes=classes)
    tree = fitted(X, y, ccp_alpha=0)
    table = encode(X, y).conform(tree.schema)
    reaches = {0: np.ones(len(X), bool)}
    for index, condition in tree.walk():
        reaches[index] = reaches[tree.parents[index]] & holds(condition, table)
        counts = np.bincount(table.labels[reaches[index]], minlength=classes)
        assert (counts == tree.counts[index]).all()
    assert (tree.tally(Sample.of(table))[0] == tree.counts).all()
    assert {column.name for test in linear_tests(tree) for column in test.columns} == {
        "amount",
        "count",
        "twist",
    }
    assert "colour" in tree.describe()
    assert "day" in tree.describe()


def test_the_printed_test_picks_the_same_rows_in_exact_decimals():
    X = square(2000).round(1)  # many sums are equal but for rounding
    y = X.x + X.y - X.z + np.random.default_rng(1).normal(size=len(X)) / 5 < 0.5
    tree, table = fitted(X, y, ccp_alpha=0), encode(X, y)
    rows = [{name: Decimal(repr(v)) for name, v in row.items()} for row in X.to_dict("records")]
    root = linear_tests(tree)[0]
    text = re.sub(r"\d[\d.]*", r"Decimal('\g<0>')", str(root).removesuffix(" or missing"))
    assert [eval(text, {"Decimal": Decimal}, row) for row in rows] == holds(root, table).tolist()
    coefficients = [number for test in linear_tests(tree) for number in test.coefficients]
    assert all(float(f"{number:.2e}") == number for number in coefficients)


@pytest.mark.parametrize("missing_class", [False, True])
def test_missing_values_go_where_their_class_is(missing_class):
    X = square()
    y = X.x + X.y < 1
    X.loc[:59, "x"], y[:60] = np.nan, missing_class
    tree = fitted(X, y)
    assert tree.size == 2
    assert (tree.predict(X) == y).all()
    assert "or missing" in tree.describe()


@pytest.mark.parametrize("limit", [0.7, 1.3])
def test_a_missing_value_never_seen_goes_the_heavier_way(limit):
    X = square()
    tree = fitted(X, X.x + X.y < limit)
    assert tree.predict(X[:1].assign(y=np.nan))[0] == (limit > 1)


@pytest.mark.parametrize("rows", [400, 3000])
def test_order_does_not_matter_and_weights_are_copies(rows):
    X, y = slanted(rows, classes=3)
    weights = np.random.default_rng(0).integers(0, 4, rows)
    copies = np.random.default_rng(1).permutation(np.repeat(np.arange(rows), weights))
    one = fitted(X, y, weights, ccp_alpha=0)
    other = fitted(X.iloc[copies, ::-1], y.iloc[copies], ccp_alpha=0)
    assert linear_tests(one)
    assert [str(test) for _, test in one.walk()] == [str(test) for _, test in other.walk()]
    assert (one.counts == other.counts).all()


def test_costs_move_the_boundary_and_keep_the_counts():
    X = square(3000)
    bad = X.x + X.y + np.random.default_rng(1).normal(size=len(X)) / 4 > 1.2
    y = np.where(bad, "bad", "good")
    plain, wary = fitted(X, y), fitted(X, y, costs={"bad": 8})
    losses = [np.where(bad, 8, 1) @ (tree.predict(X) != y) for tree in (plain, wary)]
    assert losses[1] < 0.8 * losses[0]
    assert wary.counts[0] == pytest.approx([bad.sum(), (~bad).sum()])


def test_limits():
    X, y = slanted(1000, classes=4)
    assert fitted(X, y, ccp_alpha=0, max_leaf_nodes=6).size in (5, 6)
    assert fitted(X, y, ccp_alpha=0, max_depth=3).depth == 3
    assert fitted(X, y, max_depth=0).size == fitted(X, y, max_leaf_nodes=1).size == 1
    assert fitted(X, y, ccp_alpha=0, min_samples_leaf=40).rows.min() >= 40


@pytest.mark.parametrize("scales", [(1e-150, 1e150), (1e-300, 1e300), (1e308, 1e308), (1e-9, 1e-9)])
def test_extreme_constant_and_copied_columns(scales, tmp_path):
    X = square(300, "xy")
    y = X.x + X.y < 1
    X = (X * list(scales)).assign(constant=3.0, empty=np.nan, copy=lambda frame: frame.x)
    save(fitted(X, y, ccp_alpha=0), tmp_path / "model.json")
    assert (load(tmp_path / "model.json").predict(X) == y).all()


@pytest.mark.parametrize(
    "settings", [{"max_terms": 0}, {"max_terms": 2.5}, {"ccp_alpha": -1}, {"max_depth": "deep"}]
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ClearwoodError, match=next(iter(settings))):
        fitted(square(10), [0, 1] * 5, **settings)


@pytest.mark.parametrize("deep", [False, True])
def test_stepping_grows_the_engines_own_tree(deep):
    X, y = mixed_table(1500, 6)
    if deep:  # each test peels off one column's rows, which stay open while the rest are split
        X = np.r_[np.repeat(-np.eye(90), 4, axis=0), np.zeros((360, 90))]
        y = np.r_[np.arange(360) % 4 > 0, np.zeros(360, bool)]
    sample, settings = Sample.of(encode(X, y)), Growth(criterion="entropy")
    grower = settings.grower(Binned.exactly(sample.table), np.random.default_rng(0))
    settings.load(grower, sample)
    while test := grower.choose():
        if len(grower.node.rows) < 100:
            grower.finish_branch()
        else:
            grower.impose(test)
    stepped = grown_tree(grower, sample, settings)
    assert (stepped.depth > 64) == deep
    assert stepped.describe() == grow(sample, settings, np.random.default_rng(0)).describe()


def test_stepping_gives_the_kernel_as_much_memory_as_the_engine_does(monkeypatch):
    """The kernel checks no bounds."""
    calls = []

    def record(_columns, search, exact, _lanes, _limits, stack, buffers, classes, tree, *_):
        parts = (
            *search.column,
            *exact._replace(cases=exact.cases.by_slot),
            *stack,
            *buffers.aside,
            classes,
            *tree,
        )
        calls.append([np.shape(part) for part in parts])
        return kernels.DONE, 0

    monkeypatch.setattr(kernels, "grow", record)
    sample, rng = Sample.of(encode(*mixed_table(400, 3))), np.random.default_rng(0)
    grow(sample, Growth(), rng)
    stepping = Growth().grower(Binned.exactly(sample.table), rng, histograms=True)
    Growth().load(stepping, sample).choose()
    assert calls[0] == calls[1]


@given(st.floats(-1e12, 1e12), st.floats(1e-11, 10))
def test_a_threshold_lies_strictly_between(low, share):
    high = low + max(abs(low), 1e-200) * share
    assert low < shortest_between(low, high) < high


@pytest.mark.parametrize(
    ("low", "high", "threshold"), [(0.9952, 1.0001, 1), (5, 6, 5.5), (-1, 50, 0), (212, 234, 220)]
)
def test_a_threshold_is_short(low, high, threshold):
    assert shortest_between(low, high) == threshold


def test_one_test_beats_cart_on_correlated_measurements():
    X, y = load_breast_cancer(return_X_y=True)
    oblique = ObliqueTreeClassifier(max_depth=1).fit(X[::2], y[::2])
    assert oblique.score(X[1::2], y[1::2]) > CARTClassifier().fit(X[::2], y[::2]).score(
        X[1::2], y[1::2]
    )
    assert np.count_nonzero(oblique.feature_importances_) > 1


@pytest.mark.usefixtures("public_data")
def test_it_beats_c50_on_vehicle_with_half_the_leaves():
    result = score(Oblique(), "vehicle")
    assert result["accuracy"] > 71.4
    assert result["size"] < 73 / 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_it_is_a_scikit_learn_estimator_with_the_command_lines_settings():
    results = check_estimator(ObliqueTreeClassifier(), on_fail=None, on_skip=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert ObliqueTreeClassifier()._settings() == settings_of("oblique")
