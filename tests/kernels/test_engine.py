"""The parts of the binned engine against brute force."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from clearwood.data.binning import Binned, distinct, encode_column, quantile_edges
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind
from clearwood.kernels.histogram import add_node, new_counter
from clearwood.kernels.pruning import choose_leaves
from clearwood.learners.trees.grow import Growth, grow

CODES = 6
ORDERED = [True, True, False, False]


def soft_rows(seed, classes, size=40):
    """Binned rows, each listed twice, with a class and a weight each time."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(CODES, size=(size, 4)), columns=list("abcd")).replace(0, None)
    table = encode(frame.astype(float), np.arange(size) % classes, categorical=["c", "d"])
    rows = np.tile(table.all_rows, 2)
    labels = rng.integers(classes, size=2 * size, dtype=np.int32)
    weights = rng.integers(1, 5, size=2 * size).astype(float)
    return Binned.by_quantiles(Sample.of(table), 255), rows, labels, weights


def loaded(binned, rows, labels, weights, **settings):
    growth = Growth(**settings)
    grower = growth.grower(binned, np.random.default_rng(0), histograms=True)
    grower.load(rows, labels, weights, growth.limits(weights.sum(), 1))
    return grower


@pytest.mark.parametrize("seed", range(5))
def test_a_code_counts_the_edges_below_a_value(seed):
    rng = np.random.default_rng(seed)
    values = np.r_[rng.integers(-50, 50, 500) / 4, np.nan, np.inf, -np.inf]
    edges, codes = np.unique(rng.integers(-40, 40, 3**seed) / 4), np.empty(len(values), np.uint8)
    lowest, highest = encode_column(Column("x", Kind.NUMERIC), values, edges, codes)
    assert codes.tolist() == [0 if np.isnan(v) else 1 + sum(edges < v) for v in values]
    for code in set(codes) - {0}:
        own = values[codes == code]
        assert (lowest[code], highest[code]) == (own.min(), own.max())


def test_a_heavy_value_gets_a_bin_and_the_others_share_the_rest():
    values, weights = np.array([0, 1, 2, 3, 4, np.nan]), np.array([9.0, 1, 1, 1, 1, 50])
    repeated = values.repeat(weights.astype(int))
    assert quantile_edges(*distinct(values, weights), 3).tolist() == [0, 2]
    assert quantile_edges(*distinct(repeated, np.ones(len(repeated))), 3).tolist() == [0, 2]


@pytest.mark.parametrize("size", [40, 3001])
@pytest.mark.parametrize("adding", ["class weights", "gradient and curvature"])
def test_a_histogram_sums_whatever_rows_add(adding, size):
    binned, rows, labels, weights = soft_rows(0, 3, size)
    amounts, width = (weights,), 3
    if adding != "class weights":
        amounts, width, labels = (weights - 2.5, weights / 4), 2, labels * 0
    starts = binned.bins.starts
    found, expected = np.zeros(starts[-1] * width), np.zeros((starts[-1], width))
    add_node(binned.codes, starts, rows, labels, amounts, new_counter(CODES, width), found)
    for column, (part, amount) in product(range(4), enumerate(amounts)):
        np.add.at(expected, (starts[column] + binned.codes[column, rows], labels + part), amount)
    np.testing.assert_array_equal(found, expected.ravel())


def gain(right, labels, weights, classes, criterion):
    if right.all() or not right.any():
        return -np.inf
    one, other = (np.bincount(labels[side], weights[side], classes) for side in (~right, right))
    parts = one, other, one + other
    purity = [part.max() if criterion == "error" else part @ part / part.sum() for part in parts]
    return purity[0] + purity[1] - purity[2]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("classes", "criterion"), [(2, "gini"), (2, "error"), (4, "gini")])
def test_each_column_gets_its_best_test(seed, classes, criterion):
    binned, rows, labels, weights = soft_rows(seed, classes, size=12 + 3 * seed)
    grower = loaded(binned, rows, labels, weights, criterion=criterion)
    for column, ordered in enumerate(ORDERED):
        lines, codes = binned.bins.lines[column], binned.codes[column, rows]
        gains = [
            gain(np.array(sides)[codes], labels, weights, classes, criterion)
            for sides in product((False, True), repeat=lines)
            if not ordered or sides[1:] == tuple(sorted(sides[1:]))
        ]
        grower.restart(grower.limits, barred=np.arange(4) != column)
        test = grower.choose()
        right = test.branches(lines)[codes] == 1
        assert test.column == column
        assert test.gain == pytest.approx(max(gains))
        assert test.gain == pytest.approx(gain(right, labels, weights, classes, criterion))


@pytest.mark.parametrize("seed", range(3))
def test_grown_nodes_count_the_rows_that_reach_them(seed):
    binned, rows, labels, weights = soft_rows(seed, 3, size=200)
    grower = loaded(binned, rows, labels, weights)
    grower.finish()
    reached = [(0, np.arange(len(rows)))]
    for node, part in reached:
        expected = np.bincount(labels[part], weights[part], 3)
        np.testing.assert_array_equal(grower.tree.counts[node], expected)
        if first := grower.tree.nodes["first"][node]:
            test = grower.test(node)
            codes = binned.codes[test.column, rows[part]]
            sides = test.branches(binned.bins.lines[test.column])[codes]
            reached += [(first + side, part[sides == side]) for side in (0, 1)]
    assert len(reached) == grower.size > 100


@pytest.mark.parametrize("most", [1, 3, 6, 20])
@pytest.mark.parametrize("seed", range(3))
def test_pruning_is_the_best_of_all_subtrees(seed, most):
    grower = loaded(*soft_rows(seed, 3, size=200), max_depth=4)
    grower.finish()
    size, rng = grower.size, np.random.default_rng(seed)
    firsts, counts = grower.tree.nodes["first"][:size].copy(), grower.tree.counts[:size]
    losses = counts.sum(axis=1) - counts.max(axis=1)
    by_test, by_leaves = rng.random(size), np.cumsum(rng.random(most) * 8)

    def subtrees(node):
        yield 1, losses[node]
        if firsts[node]:
            for one, other in product(subtrees(firsts[node]), subtrees(firsts[node] + 1)):
                yield one[0] + other[0], one[1] + other[1] + by_test[node]

    best = min(loss + by_leaves[count - 1] for count, loss in subtrees(0) if count <= most)
    leaves, room = np.empty(size, np.int32), (np.empty(size * 6), np.empty((size, 2), np.int64))
    assert choose_leaves(firsts, losses, by_test, by_leaves, *room, leaves) == pytest.approx(best)
    kept = losses[leaves == 1].sum() + by_test[leaves > 1].sum() + by_leaves[leaves[0] - 1]
    assert kept == pytest.approx(best)


@pytest.mark.parametrize("low", [-300, 0, 2**49])
def test_whole_numbers_are_coded_as_by_their_edges(low):
    values = low + np.array([254, 0, np.nan, 7, 7, 253])
    column, (by_range, by_edges) = Column("x", Kind.NUMERIC), np.empty((2, 6), np.uint8)
    extremes = encode_column(column, values, range(low, low + 254), by_range)
    expected = encode_column(column, values, np.arange(low, low + 254.0), by_edges)
    assert by_range.tolist() == by_edges.tolist() == [255, 1, 0, 8, 8, 254]
    np.testing.assert_array_equal(extremes, expected)


@pytest.mark.parametrize("first_missing", [0, 7, 8, 150, 199])
def test_rows_reach_their_leaves_wherever_the_first_missing_value_is(first_missing):
    rng = np.random.default_rng(first_missing)
    X = rng.normal(size=(200, 3))
    X[first_missing::3, 1] = np.nan
    y = np.where(np.isnan(X[:, 1]), 2, rng.integers(2, size=200))
    table = encode(X, y)
    tree = grow(Sample.of(table), Growth(), rng)
    assert tree.counts[tree.ends(table, table.all_rows)].argmax(axis=1).tolist() == y.tolist()
