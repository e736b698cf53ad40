"""Each test that the covering kernel adds, against every test that it could have added."""

import numpy as np
import pytest

from clearwood.data.encode import encode
from clearwood.kernels.covering import Gain, grow, new_screen
from clearwood.learners.rules.keys import keyed_columns


def foil_gain(p, n, weights):
    before = weights[weights > 0].sum() / np.abs(weights).sum()
    return p * np.log(np.maximum(p, 1e-300) / np.maximum(p + n, 1e-300) / before)


def best_gain(keys, weights):
    sides = np.c_[np.maximum(weights, 0), np.maximum(-weights, 0)]
    tallies = []
    for column in keys:
        sums = np.array([np.bincount(column, side) for side in sides.T]).T
        below = sums[1:].cumsum(axis=0)
        tallies += [sums[:1], below, sums[1:].sum(axis=0) - below]
    return foil_gain(*np.concatenate(tallies).clip(0).T, weights).max()


@pytest.mark.parametrize("values", [20, 1_500, 10**9])
@pytest.mark.parametrize("seed", range(8))
def test_every_step_takes_the_highest_gain(seed, values):
    rng = np.random.default_rng(seed)
    X = rng.integers(values, size=(5_000, 3)) / values
    y = np.abs(X[:, 0] - 0.5) * seed + X[:, 1] * (seed % 3) + rng.normal(size=len(X)) > 1
    X[rng.random(len(X)) < 0.1 + 0.03 * seed * y, 2] = np.nan
    keyed = keyed_columns(encode(X, y))
    rows = np.arange(len(y), dtype=np.int32)
    weights = np.where(y, 1, -1) * rng.uniform(0.5, 2, len(y))
    tests = np.empty((64, 4), np.int64)
    count = grow(keyed, Gain(0.0, 1e-9, True), new_screen(0), rows.copy(), weights.copy(), tests)

    assert count > 1
    for column, low, high, _ in tests[:count]:
        keys = keyed.keys[:, rows]
        passing = (low <= keys[column]) & (keys[column] <= high)
        kept = weights[passing]
        gain = foil_gain(kept[kept > 0].sum(), -kept[kept < 0].sum(), weights)
        assert gain == pytest.approx(best_gain(keys, weights))
        rows, weights = rows[passing], kept
