from statistics import NormalDist

import numpy as np
import pytest

from clearwood.kernels.pessimistic import pessimistic_errors
from clearwood.kernels.row_bits import generalise

LEVEL = 0.25, NormalDist().inv_cdf(0.75)


def slowly(truths, wrong, weights):
    def rate(kept):
        covered = truths[kept].all(axis=0)
        weight = weights[covered].sum()
        errors = weights[covered & wrong].sum()
        return pessimistic_errors(weight, errors, *LEVEL) / weight if weight else 1

    kept = list(range(len(truths)))
    while len(kept) > 1:
        shorter = min(([at for at in kept if at != out] for out in kept), key=rate)
        if rate(shorter) > rate(kept):
            break
        kept = shorter
    return kept


@pytest.mark.parametrize("rows", [50, 64, 129, 500])
@pytest.mark.parametrize("seed", range(5))
def test_the_same_conditions_are_dropped_as_by_trying_each_in_turn(seed, rows):
    rng = np.random.default_rng(seed)
    truths, weights = rng.random((7, rows)) < 0.75, rng.uniform(0.5, 2, rows)
    labels = (truths[:2].all(axis=0) ^ (rng.random(rows) < 0.1)).astype(np.int32)
    padded = np.pad(truths, [(0, 0), (0, -rows % 64)])
    bits = np.packbits(padded, axis=1, bitorder="little").view(np.int64)
    kept, tallies = np.ones(7, bool), np.zeros((8, 2))
    generalise(bits, labels, weights, 1, LEVEL, kept, np.zeros_like(bits[:3]), tallies)
    assert np.flatnonzero(kept).tolist() == slowly(truths, labels != 1, weights)
    assert tallies[-1, 0] == pytest.approx(weights[truths[kept].all(axis=0)].sum())
