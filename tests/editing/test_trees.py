"""Edits of a tree's nodes. tests/zoo.py takes overruled trees through every export and report."""

import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood import ClearwoodError, ClearwoodWarning, edit
from clearwood.models.tree.arrays import FitLimits
from clearwood.models.tree.leaf_rules import node_premises
from clearwood.models.tree.monotone import MonotoneRisk
from tests.tables import mixed_table
from tests.zoo import BLENDING_TREES, SINGLE_PATH_TREES, fit

TREES = {
    name: make
    for name, make in (SINGLE_PATH_TREES | BLENDING_TREES).items()
    if "overruled" not in name and name != "linear-blend"  # whose counts are made up
}
X, Y = mixed_table(300)


@pytest.fixture(scope="module")
def tree():
    """The root, then nodes 1 and 2, each with two leaves. It is free to grow deeper."""
    return replace(fit("cart", X, Y, max_depth=2, ccp_alpha=0), limits=FitLimits())


def reaching(tree, node):
    """The rows of X that come to a node, or that a missing value may send there in part."""
    if tree.blends:
        return node_premises(tree)[node].holds(tree.encode(X)) | X.isna().any(axis=1).to_numpy()
    return node_premises(tree)[node].holds(tree.encode(X))


def reopened(model, folder):
    cw.save(model, folder / "edited.model")
    return cw.load(folder / "edited.model")


@pytest.mark.parametrize("kind", TREES)
def test_recounting_the_training_rows_changes_nothing(kind):
    tree = TREES[kind](X, Y)
    again = edit(tree, X, Y)
    np.testing.assert_allclose(again.counts, tree.counts, atol=1e-6)
    np.testing.assert_allclose(again.rows, tree.rows, atol=1e-6)
    np.testing.assert_allclose(again.predict_proba(X), tree.predict_proba(X), atol=1e-6)


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")
@pytest.mark.parametrize("kind", TREES)
@pytest.mark.slow
def test_random_edits_of_edits_stay_sound_and_leave_the_old_tree_alone(kind, tmp_path):
    rng, tree = np.random.default_rng(0), TREES[kind](X, Y)
    tests = [("amount", 0.2), ("colour", ["red"]), ("size", "medium"), ("day", None)]
    for step in range(8):
        rows, labels = mixed_table(80, seed=step)
        reached = np.flatnonzero(edit(tree, rows, labels).weights)
        node, leaf = rng.choice(reached), rng.choice(np.flatnonzero(tree.is_leaf))
        asked = [
            {"split": {node: tests[rng.integers(4)]}},
            {"decide": {leaf: "a"}},
            {"grow": [node]},
            {"prune": [node]},
        ][step % 4]
        before = tree.describe(nodes=True)
        edited = edit(tree, rows, labels, **asked)
        assert tree.describe(nodes=True) == before
        apart = ~reaching(tree, node)
        np.testing.assert_allclose(edited.predict_proba(X)[apart], tree.predict_proba(X)[apart])
        tree = reopened(edited, tmp_path)  # which checks every count and index
        assert tree.describe(nodes=True) == edited.describe(nodes=True)
        assert tree.predict(X).tolist() == edited.predict(X).tolist()


def test_pruning_needs_no_rows_and_pools_the_leaves_below(tree):
    pruned, below = edit(tree, prune=[1]), np.isin(tree.apply(X), tree.children(1))
    assert pruned.size == 3
    np.testing.assert_allclose(pruned.predict_proba(X)[below, 1], (Y[below] == "b").mean())
    np.testing.assert_array_equal(pruned.predict_proba(X)[~below], tree.predict_proba(X)[~below])
    assert f"Edit 1: Pruned the branch ({tree.conditions(0, brief=True)[0]})" in pruned.describe()
    with pytest.warns(ClearwoodWarning, match="leaf already"):
        assert edit(pruned, prune=1).edits == pruned.edits


@pytest.mark.parametrize(
    ("test", "left"),
    [
        (("amount", 0.25), X["amount"] <= 0.25),
        ((1, "4"), X["count"] <= 4),
        (("colour", ["red", "blue"]), X["colour"].isin(["red", "blue"])),
        (("colour", "red"), X["colour"] == "red"),
        (("size", "medium"), X["size"] <= "medium"),
        (("size", ["small", "huge"]), X["size"].isin(["small", "huge"])),
        (("flag", "True"), X["flag"].fillna(False).astype(bool)),
        (("day", "2022-09-30"), X["day"] <= "2022-09-30"),
        (("day", pd.Timestamp("2023-01-01")), X["day"] <= "2023-01-01"),
        (("amount", None), X["amount"].notna()),
    ],
)
def test_a_forced_split_has_the_counts_that_pandas_finds(tree, test, left):
    weights = np.arange(len(X)) % 3 + 1.0
    forced = edit(tree, X, Y, split={0: (*test, "right")}, sample_weight=weights)
    assert forced.apply(X).tolist() == np.where(left, 1, 2).tolist()
    wanted = pd.crosstab(~left, Y, weights, aggfunc="sum")
    np.testing.assert_allclose(forced.counts[1:], wanted)


def test_missing_values_go_where_they_fit_unless_told_or_the_tree_blends():
    rows, labels = pd.DataFrame({"x": [1, 1, 1, 1, 5, 5, None, None]}), list("aaaabbbb")
    tree = fit("tree", rows, labels)
    assert edit(tree, rows, labels, split={0: ("x", 2)}).rows.tolist() == [8, 4, 4]
    assert edit(tree, rows, labels, split={0: ("x", 2, "left")}).rows.tolist() == [8, 6, 2]
    blending = edit(fit("c45", rows, labels), rows, labels, split={0: ("x", 2)})
    np.testing.assert_allclose(blending.rows, [8, 4 + 4 / 3, 2 + 2 / 3])


def test_an_empty_side_warns_and_can_be_overruled(tree):
    with pytest.warns(ClearwoodWarning, match="No row at node 0 has count > 99"):
        forced = edit(tree, X, Y, split={0: ("count", 99)})
    row = X[:1].assign(count=100)
    np.testing.assert_allclose(forced.predict_proba(row), [[0.5, 0.5]])
    assert "count > 99: b, overruled (no rows)" in edit(forced, decide={2: "b"}).describe()


def test_numbers_in_one_call_are_those_of_the_model_given(tree):
    leaf, other = tree.children(2)
    split = {leaf: ("size", "medium")}
    at_once = edit(tree, X, Y, prune=[1], split=split, decide={1: "b", other: "a"})
    in_turn = edit(edit(tree, X, Y, split=split), decide={other: "a"})
    in_turn = edit(edit(in_turn, prune=[1]), decide={1: "b"})
    assert at_once.describe().split("\n\n")[1] == in_turn.describe().split("\n\n")[1]
    assert len(at_once.edits) == 4


@pytest.mark.parametrize("decision", [{}, {"costs": {"b": 4}}])
def test_growing_is_the_compact_learner_on_the_rows_of_the_node(tree, decision):
    stump = edit(tree, X, Y, split={0: ("amount", 0.5)})
    here = stump.apply(X) == 1
    grown = edit(stump, X, Y, grow=[1], **decision)
    # The random draws follow the levels' codes, so the levels must be in the same order.
    colours = pd.CategoricalDtype(grown.schema.columns[X.columns.get_loc("colour")].levels)
    alone = cw.CompactTreeClassifier(**decision).fit(X.astype({"colour": colours}), Y, here)
    assert grown.size == alone.model_.size + 1 > 2
    seen = X[here & alone.model_.is_leaf[alone.apply(X)]]  # CART has no branch for the rest
    assert pd.factorize(grown.apply(seen))[0].tolist() == (
        pd.factorize(alone.apply(seen))[0].tolist()
    )
    np.testing.assert_array_equal(grown.predict_proba(X[~here]), stump.predict_proba(X[~here]))


def test_growing_a_node_that_is_split_grows_both_sides(tree):
    grown = edit(tree, X, Y, split={0: ("count", 5)}, grow=[0], max_leaf_nodes=2)
    assert (grown.size, grown.conditions(0)[0].high) == (4, 5)


def test_growing_says_when_it_finds_nothing(tree):
    with pytest.warns(ClearwoodWarning, match="better than chance"):
        assert edit(tree, X, ["a"] * len(X), grow=[0]).size == 1


def test_an_overruled_leaf_decides_everywhere_and_keeps_its_probabilities(tree):
    leaf = next(at for at in np.flatnonzero(tree.is_leaf) if tree.node_classes[at] == 0)
    here, overruled = tree.apply(X) == leaf, edit(tree, decide={leaf: "b"})
    wanted = np.where(here, "b", tree.predict(X)).tolist()
    np.testing.assert_array_equal(overruled.predict_proba(X), tree.predict_proba(X))
    assert overruled.predict(X).tolist() == overruled.as_rules().predict(X).tolist() == wanted
    found = cw.explain(overruled, X)
    assert [each.prediction for each in found] == wanted
    assert "which an edit overruled to b" in str(found[here.argmax()])
    for text in overruled, overruled.rules, cw.export(overruled, "dot"):
        assert "b, overruled" in str(text)
    assert set(edit(overruled, threshold=1).predict(X[here])) == {"b"}
    assert edit(overruled, decide={leaf: None}).predict(X).tolist() == tree.predict(X).tolist()


def test_a_shared_row_follows_an_overruled_leaf_that_takes_over_half_of_it():
    tree = fit("c45", pd.DataFrame({"x": [1] * 6 + [2] * 3}), list("aaaaaabbb"))
    gap = [{"x": None}]
    assert edit(tree, decide={1: "b"}).predict(gap) == ["b"]
    assert edit(tree, decide={2: "a"}, threshold=0.3).predict(gap) == ["b"]
    with pytest.warns(ClearwoodWarning, match="takes most of it"):
        assert tree.apply([*gap, {"x": 2}]).tolist() == [1, 2]


@pytest.mark.parametrize(
    "estimator",
    [
        cw.CARTClassifier(max_depth=2, ccp_alpha=0, class_weight="balanced"),
        cw.CompactTreeClassifier(class_weight="balanced"),
    ],
)
def test_an_edit_keeps_class_weights_and_the_positive_class(estimator):
    labels = Y.where(X["count"] < 5, "b")  # a is rare
    tree = estimator.fit(X, labels).model_
    again = edit(tree, X, labels)
    np.testing.assert_allclose(again.predict_proba(X), tree.predict_proba(X))
    assert "Predicts a when" in edit(again, threshold=0.2).describe()


@pytest.mark.parametrize("seed", range(12))
def test_a_constraint_is_dropped_exactly_when_some_row_breaks_it(seed):
    rng = np.random.default_rng(seed)
    grid = pd.DataFrame(product([0, 1, 2, 3, np.nan], repeat=2), columns=["u", "v"])
    rows = grid.sample(150, replace=True, random_state=seed)
    labels = rng.random(150) < (rows["u"].fillna(1) + rows["v"].fillna(3) / 4) / 4
    tree = replace(fit("tree", rows, labels, max_leaf_nodes=6), monotone=MonotoneRisk(1, {0: 1}))
    risks = tree.predict_proba(grid)[:, 1].reshape(5, 5)[:4]
    holds = bool((np.diff(risks, axis=0) >= 0).all())
    with warnings.catch_warnings(record=True, action="always") as caught:
        edited = edit(tree, rows, labels)
    assert (edited.monotone is not None) == holds == (not caught)


def test_an_overruled_leaf_can_break_a_constraint(tmp_path):
    rows = pd.DataFrame({"debt": [1, 2, 3] * 2})
    tree = fit("tree", rows, [0, 0, 1, 0, 1, 1])
    tree = reopened(replace(tree, monotone=MonotoneRisk(1, {0: 1})), tmp_path)
    assert "never falls as debt grows" in edit(tree, decide={tree.apply(rows)[0]: 0}).describe()
    with pytest.warns(ClearwoodWarning, match="never falls as debt grows"):
        edited = edit(tree, threshold=0.4, decide={tree.apply(rows)[2]: 0})
    assert edited.monotone is None


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"prune": [7]}, r"node 7.*nodes are 0 to 6.*leaves among them are 3, 4, 5, 6"),
        ({"grow": [-1]}, "node -1"),
        ({"prune": "1"}, "node '1'"),
        ({"decide": {1: "a"}}, r"not a leaf. The leaves are 3, 4, 5, 6"),
        ({"decide": {3: "A"}}, "Choose from 'a', 'b'"),
        ({"decide": [3]}, "by node"),
        ({"split": {0: "amount"}}, r"Give \(column, value\)"),
        ({"split": {0: ("amout", 1)}}, "Choose from 'amount', 'count', 'colour'"),
        ({"split": {0: ("colour", ["mauve"])}}, "'mauve'.*Choose from.*'red'"),
        ({"split": {0: ("size", "huge")}}, "every level on one side"),
        ({"split": {0: ("colour", [])}}, "every level on one side"),
        ({"split": {0: ("amount", "much")}}, "finite number"),
        ({"split": {0: ("amount", [1, "high"])}}, "finite number"),
        ({"split": {0: ("amount", np.inf)}}, "finite number"),
        ({"split": {0: ("day", 2022)}}, "date, such as"),
        ({"prune": [1], "grow": [1]}, "a leaf and also"),
        ({"prune": [0], "decide": {3: "a"}}, "Node 3 lies below node 0"),
        ({"prune": [1], "max_leaf_nodes": 3}, "Name a node to grow"),
        ({"y": None}, "both X and y"),
        ({"X": None, "y": None}, "No edit was asked for"),
        ({"X": None, "y": None, "grow": [1]}, "needs rows.*Give X and y"),
        ({"X": None, "y": None, "split": {0: ("amount", 1)}}, "needs rows"),
    ],
)
def test_a_wrong_request_says_what_would_be_right(tree, asked, message):
    with pytest.raises(ClearwoodError, match=message):
        edit(tree, **({"X": X, "y": Y} | asked))
