"""The grower's quicker ways give the tree that its plain way does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from clearwood.data.binning import Binned
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.learners.trees import grow
from clearwood.learners.trees.grow import Growth
from clearwood.parallel import on_threads


def varied_sample(seed, classes, rows=600):
    """Columns of few and of many values, of levels, with missing values, and one constant."""
    rng = np.random.default_rng(seed)
    sizes = 1, 2, 3, 5, 9, 16, 17, 40, 200, 10**6
    frame = pd.DataFrame({f"of {size}": rng.integers(size, size=rows) / 4 for size in sizes})
    frame["gaps"] = np.where(rng.random(rows) < 0.2, np.nan, rng.integers(6, size=rows))
    for name in "abc":
        frame[name] = rng.choice(list("vwxyz"), rows)
    score = frame["of 5"] + frame["of 16"] / 2 + (frame["a"] > "w") + rng.random(rows)
    return Sample.of(encode(frame, (score * 3).astype(int) % classes))


def grown(growth, sample, binned, **options):
    grower = growth.grower(binned, np.random.default_rng(1), **options)
    growth.load(grower, sample).finish()
    return grow.grown_tree(grower, sample, growth)


def assert_same(tree, other):
    assert tree.size > 20
    assert tree.nodes.tolist() == other.nodes.tolist()
    assert tree.pool.tolist() == other.pool.tolist()
    assert tree.counts.tolist() == other.counts.tolist()


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"columns_per_node": 1},
        {"columns_per_node": 3},
        {"columns_per_node": 9, "min_samples_leaf": 4, "weights_are_cases": True},
        {"criterion": "error"},
    ],
)
def test_lanes_change_no_tree(settings, whole, classes):
    sample, growth = varied_sample(classes, classes), Growth(**settings)
    weights = np.random.default_rng(0).exponential(size=len(sample))
    binned = Binned.by_quantiles(sample, 255)
    sample = sample.reweighted(weights.round() if whole else weights)
    assert binned.complete.sum() == len(binned.complete) - 1
    in_lanes = grown(replace(growth, lanes=True), sample, binned)
    assert_same(in_lanes, grown(growth, sample, binned))


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize(
    "settings", [{}, {"criterion": "gain_ratio"}, {"min_samples_leaf": 3}, {"max_depth": 7}]
)
def test_subtraction_changes_no_tree_beside_a_sorted_list(settings, classes):
    sample, growth = varied_sample(classes, classes, rows=2000), Growth(**settings)
    sample = sample.reweighted(np.random.default_rng(0).integers(3, size=len(sample)))
    binned = Binned.exactly(sample.table)
    assert binned.lists
    assert grow._keeps_histograms(sample, growth, binned)
    assert not grow._keeps_histograms(sample.reweighted(sample.weights / 3), growth, binned)
    assert_same(grown(growth, sample, binned, histograms=True), grown(growth, sample, binned))


@pytest.mark.usefixtures("short_is_long")
def test_bins_are_the_same_on_any_number_of_threads():
    sample = varied_sample(0, 2)
    one = Binned.by_quantiles(sample, 32)
    with on_threads(3):
        three = Binned.by_quantiles(sample, 32)
    assert one.codes.tolist() == three.codes.tolist()
    assert np.array_equal(one.bins.highest, three.bins.highest, equal_nan=True)
