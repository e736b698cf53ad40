"""The compact tree's kernels against brute force."""

from itertools import product

import numpy as np
import pytest

from clearwood.kernels import compact

BINS = 6


def random_cases(seed, classes, rows=40):
    rng = np.random.default_rng(seed)
    codes = rng.integers(BINS, size=(rows, 4), dtype=np.uint8)
    labels = rng.integers(classes, size=(rows, 2), dtype=np.int32)
    weights = rng.integers([1, 0], 5, size=(rows, 2)).astype(float)
    starts, ordered = np.arange(5, dtype=np.int32) * BINS, np.array([True, True, False, False])
    return compact.Cases(codes, labels, weights, starts, ordered, 0.0)


def counts_of(cases, chosen, classes):
    return np.bincount(cases.labels[chosen].ravel(), cases.weights[chosen].ravel(), classes)


def searched(cases, classes, by_error=False):
    histogram, tests = np.empty((4 * BINS, classes)), compact.new_tests(4, classes)
    compact.count(cases, np.arange(len(cases.codes), dtype=np.int32), histogram)
    compact.find_tests(cases, histogram, histogram[:BINS].sum(axis=0), by_error, tests)
    return histogram, tests


def merit(cases, column, sides, classes, by_error):
    right = np.array(sides, bool)[cases.codes[:, column]]
    if right.all() or not right.any():
        return -np.inf
    one, other = counts_of(cases, ~right, classes), counts_of(cases, right, classes)
    if by_error:
        return abs((one[0] - one[1]) - (other[0] - other[1]))
    purity = [counts @ counts / counts.sum() for counts in (one, other, one + other)]
    return purity[0] + purity[1] - purity[2]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("classes", "by_error"), [(2, False), (2, True), (4, False)])
def test_each_column_gets_its_best_test(seed, classes, by_error):
    cases = random_cases(seed, classes, rows=12 + 3 * seed)
    tests = searched(cases, classes, by_error)[1]
    for column, ordered in enumerate(cases.ordered):
        allowed = [
            s for s in product((0, 1), repeat=BINS) if not ordered or s[1:] == tuple(sorted(s[1:]))
        ]
        merits = {sides: merit(cases, column, sides, classes, by_error) for sides in allowed}
        assert tests.scores[column] == pytest.approx(merits[tuple(tests.sides[column, :BINS])])
        if ordered or (classes == 2 and not by_error):  # otherwise the search is not exhaustive
            assert tests.scores[column] == pytest.approx(max(merits.values()))


def grown(seed, depth):
    cases = random_cases(seed, 3, rows=200)
    histogram, tests = searched(cases, 3)
    firsts, columns = np.zeros((2, 401), np.int32)
    shoot = compact.Shoot(firsts, columns, np.zeros((401, 256), np.uint8), np.zeros((401, 3)))
    shoot.counts[0], shoot.sides[0] = histogram[:BINS].sum(axis=0), tests.sides[0]
    histograms, rows = np.stack([histogram] * 10), np.arange(200, dtype=np.int32)
    room = np.empty(201, np.int32), histograms, np.empty((10, 4), np.int64), tests
    return cases, shoot, compact.grow(cases, rows, *room, shoot, 0.0, 0.0, depth)


@pytest.mark.parametrize("seed", range(3))
def test_grown_nodes_count_the_rows_that_reach_them(seed):
    cases, shoot, size = grown(seed, depth=20)
    reached = [(0, np.arange(200))]
    for node, rows in reached:
        np.testing.assert_array_equal(shoot.counts[node], counts_of(cases, rows, 3))
        if first := shoot.firsts[node]:
            sides = shoot.sides[node, cases.codes[rows, shoot.columns[node]]]
            reached += [(first + side, rows[sides == side]) for side in (0, 1)]
    assert len(reached) == size > 100


@pytest.mark.parametrize("most", [1, 3, 6, 20])
@pytest.mark.parametrize("seed", range(3))
def test_pruning_is_the_best_of_all_subtrees(seed, most):
    _, shoot, size = grown(seed, depth=4)
    firsts, rng = shoot.firsts[:size], np.random.default_rng(seed)
    losses = shoot.counts[:size].sum(axis=1) - shoot.counts[:size].max(axis=1)
    fees, prices = rng.random(size), np.cumsum(rng.random(most) * 8)

    def subtrees(node):
        yield 1, losses[node]
        if firsts[node]:
            for one, other in product(subtrees(firsts[node]), subtrees(firsts[node] + 1)):
                yield one[0] + other[0], one[1] + other[1] + fees[node]

    best = min(loss + prices[count - 1] for count, loss in subtrees(0) if count <= most)
    leaves, room = np.empty(size, np.int32), (np.empty(size * 6), np.empty((size, 2), np.int64))
    assert compact.choose_leaves(firsts, losses, fees, prices, *room, leaves) == pytest.approx(best)
    kept = losses[leaves == 1].sum() + fees[leaves > 1].sum() + prices[leaves[0] - 1]
    assert kept == pytest.approx(best)
