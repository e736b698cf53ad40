import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clearwood.kernels.sorting import LOW_HALF, MISSING_RANK, sorted_list


def check(values):
    entries, order = sorted_list(values), np.argsort(values, kind="stable")
    ranks = np.where(np.isnan(values), MISSING_RANK, np.unique(values, return_inverse=True)[1])
    assert (entries & LOW_HALF).tolist() == order.tolist()
    assert (entries >> 32).tolist() == ranks[order].tolist()


@given(st.lists(st.floats(allow_infinity=False) | st.sampled_from([0.0, -0.0, 1.0]), min_size=1))
def test_any_floats_sort_as_numpy_sorts_them(values):
    check(np.array(values))


@pytest.mark.parametrize("neighbours", [10, 5000])
@pytest.mark.parametrize("sign", [1, -1])
def test_values_that_differ_only_in_their_last_bits(neighbours, sign):
    rng = np.random.default_rng(0)
    values = rng.normal(size=5000)
    values[:neighbours] = sign * (1 + rng.integers(0, 3000, neighbours) * 2.0**-52)
    values[::50] = np.nan
    check(values)
