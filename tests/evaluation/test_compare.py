import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import clearwood as cw
from clearwood import ClearwoodError, TreeClassifier, compare, evaluate_sizes, paired_t_test
from clearwood.evaluation import delong_test, five_by_two_test, holm, mcnemar_test
from tests.tables import mixed_table

RIVALS = {"stump": TreeClassifier(max_depth=1), "full": TreeClassifier()}


def corner(rows=600, seed=0):
    """Three leaves are right but for one label in twenty."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 3))
    return X, np.where((X[:, :2] > 0.3).all(axis=1) ^ (rng.random(rows) < 0.05), "in", "out")


def test_the_verdict_names_the_simplest_model_that_keeps_up():
    trees = {f"{n} leaves": TreeClassifier(max_leaf_nodes=n) for n in (2, 3, 8)}
    comparison = compare(trees | {"forest": cw.RandomForestClassifier(n_estimators=9)}, *corner())
    assert comparison.simplest == "3 leaves"
    assert {test.second for test in comparison.tests if test.significant} >= {
        "2 leaves",
        "constant",
    }
    assert "3 leaves" in comparison.verdict.rpartition("measurably better than")[2]
    table = comparison.table
    assert table["accuracy"].is_monotonic_decreasing
    assert table.index[0] == comparison.best
    assert (table["accuracy_low"] < table["accuracy"]).all()
    assert [t.adjusted_pvalue for t in comparison.tests] == list(
        holm([t.pvalue for t in comparison.tests])
    )
    assert len({tuple(e.predictions["fold"]) for e in comparison.evaluations.values()}) == 1


def test_on_noise_no_learner_is_recommended():
    X, y = corner(300)
    comparison = compare(RIVALS, X, np.random.default_rng(0).permutation(y))
    assert comparison.simplest == comparison.baseline
    assert "No learner is measurably better than always guessing" in comparison.verdict


@pytest.mark.parametrize(
    ("rows", "options", "rounds"),
    [(60, {}, 3), (60, {"folds": 3}, 1), (60, {"repeats": 1}, 1), (2001, {}, 1)],
)
def test_a_small_table_gets_three_rounds_by_default(rows, options, rounds):
    comparison = compare({"stump": RIVALS["stump"]}, *corner(rows), **options)
    assert len(comparison["stump"].predictions) == rounds * rows


@pytest.mark.parametrize(
    "sizeless",
    [
        cw.NaiveBayesClassifier(),
        make_pipeline(cw.NaiveBayesClassifier()),
        cw.BaggingClassifier("bayes", n_estimators=2),
        RidgeClassifier(),
    ],
)
def test_a_model_without_leaves_is_not_taken_for_the_smallest(sizeless):
    X = np.random.default_rng(0).random((60, 4))
    X[::2, 0] += 9
    comparison = compare({"other": sizeless, "stump": RIVALS["stump"]}, X, ["a", "b"] * 30, folds=2)
    assert comparison["other"].metrics["accuracy"] == 1
    assert (comparison.simplest, comparison["other"].size) == ("stump", None)


def test_a_search_has_the_size_of_the_tree_that_it_chose():
    search = GridSearchCV(TreeClassifier(), {"max_leaf_nodes": [3]}, cv=2)
    comparison = compare({"search": search}, *corner(100), folds=2)
    assert comparison["search"].size == 3
    assert list(comparison) == list(comparison.evaluations)
    assert "cart" not in comparison


def test_what_cannot_be_tested_is_not_called_close():
    rivals = {"bayes": cw.NaiveBayesClassifier(), "ridge": RidgeClassifier()}
    verdict = compare(rivals, *corner(), folds=5, metric="log_loss").verdict
    assert "It could not be tested against ridge." in verdict
    assert verdict.count("ridge") == 1


def test_a_bootstrap_is_ranked_by_out_of_bag_rows_and_says_so():
    comparison = compare(RIVALS, *corner(200), "bootstrap", repeats=3)
    accuracy = 1 - comparison[comparison.best].metrics["error_out_of_bag"]
    assert f"The highest out-of-bag accuracy, {accuracy:.1%}," in comparison.verdict


def test_a_learner_is_no_different_from_itself():
    comparison = compare({"a": TreeClassifier(), "constant": TreeClassifier()}, *corner(200))
    assert (comparison.tests[0].advantage, comparison.tests[0].pvalue) == (0, 1)
    assert list(comparison.evaluations) == ["a", "constant", "best constant"]


@pytest.mark.parametrize(
    ("significance", "test"),
    [
        (None, lambda a, b: paired_t_test(a, b, 1 / 9)),
        ("paired", paired_t_test),
        ("5x2cv", five_by_two_test),
    ],
)
@pytest.mark.parametrize("metric", ["accuracy", "auc"])
def test_tests_on_folds(significance, test, metric):
    comparison = compare(RIVALS, *corner(200), significance=significance, metric=metric)
    found = comparison.test("full", "stump")
    expected = test(*(comparison[name].fold_metrics[metric] for name in ("full", "stump")))
    assert (found.statistic, found.pvalue) == pytest.approx(expected)


def test_tests_on_one_test_set():
    def tested(**options):
        comparison = compare(RIVALS, *corner(), "holdout", positive="in", **options)
        a, b = (comparison[name].predictions for name in RIVALS)
        return comparison.significance, comparison.test(*RIVALS).pvalue, a, b

    name, pvalue, a, b = tested()
    assert (name, pvalue) == ("mcnemar", mcnemar_test(a.actual, a.prediction, b.prediction).pvalue)
    name, pvalue, a, b = tested(metric="auc")
    expected = delong_test(a.actual == "in", a.probability_in, b.probability_in)
    assert (name, pvalue) == ("delong", expected.pvalue)
    name, pvalue, a, b = tested(costs={"in": 3})
    costs = [(t.actual != t.prediction) * np.where(t.actual == "in", 3, 1) for t in (a, b)]
    assert (name, pvalue) == ("rows", pytest.approx(paired_t_test(*costs).pvalue))


def test_folds_too_small_for_a_metric_can_still_be_tested():
    comparison = compare(RIVALS, *corner(150), "loo", metric="balanced_accuracy")
    assert comparison.test("full", "constant").pvalue < 0.001


def test_the_constant_guess_is_the_cheapest_class():
    X, y = mixed_table(100)
    comparison = compare({"tree": TreeClassifier(costs={"b": 5})}, X, y)
    assert comparison.metric == "cost"
    assert comparison["constant"].metrics["cost"] == 0.5
    assert set(comparison["constant"].predictions["prediction"]) == {"b"}
    assert comparison.table["cost"].is_monotonic_increasing


def test_the_constant_guess_suits_the_metric():
    X, y = np.arange(40.0)[:, None], ["a", "a", "a", "b"] * 10
    assert compare(RIVALS, X, y, metric="f1")["constant"].metrics["f1"] == 0.4
    by_specificity = compare(RIVALS, X, y, folds=2, metric="specificity", positive="a")
    assert by_specificity["constant"].metrics["specificity"] == 1
    assert "The positive class is a." in str(by_specificity)
    by_accuracy = compare(RIVALS, X, y, costs={"b": 9}, metric="accuracy")
    assert by_accuracy["constant"].metrics["accuracy"] == 0.75


@pytest.mark.parametrize(
    ("estimators", "options", "message"),
    [
        ([TreeClassifier()], {}, "by name"),
        (RIVALS, {"significance": "mcnemar"}, "needs a single test set"),
        (RIVALS, {"significance": "corrected", "method": "holdout"}, "needs several folds"),
        (RIVALS, {"significance": "5x2cv", "folds": 10}, "makes its own splits"),
        (RIVALS, {"metric": "acuracy"}, "Did you mean 'accuracy'"),
        (RIVALS, {"alpha": 5}, "alpha cannot be 5"),
        ({n: TreeClassifier(costs={"in": n}) for n in (2, 3)}, {}, "differ in their costs"),
    ],
)
def test_bad_comparisons_are_refused(estimators, options, message):
    with pytest.raises(ClearwoodError, match=message):
        compare(estimators, *corner(60), **options)


def test_sizes_are_the_estimators_own_results_beside_a_forest():
    X, y = corner(300)
    estimator = TreeClassifier(costs={"in": 2})
    sizes = evaluate_sizes(estimator, X, y, sizes=[6, 2, 3], folds=5)
    assert sizes.table.index[[0, -1]].tolist() == ["constant", "forest"]
    assert sizes.table["size"].tolist()[1:-1] == list(sizes.budgets) == [2, 3, 6]
    assert sizes[sizes.simplest] is sizes.budgets[3]
    alone = cw.evaluate(TreeClassifier(costs={"in": 2}, max_leaf_nodes=6), X, y, folds=5)
    assert sizes.budgets[6].metrics["cost"] == alone.metrics["cost"]
    assert sizes.forest.size > 1000
    assert estimator.max_leaf_nodes is None
    assert "better than a tree of up to 2 leaves and always guessing" in sizes.verdict


def test_sizes_stop_once_the_trees_do():
    assert max(evaluate_sizes(TreeClassifier(max_depth=2), *corner(100), folds=2).budgets) == 16


def test_sizes_need_a_tree_and_sensible_budgets():
    for estimator in (cw.NaiveBayesClassifier(), cw.RandomForestClassifier()):
        with pytest.raises(ClearwoodError, match="no leaf budget"):
            evaluate_sizes(estimator, *corner(60))
    with pytest.raises(ClearwoodError, match="A size cannot be 0"):
        evaluate_sizes(TreeClassifier(), *corner(60), sizes=[0])
