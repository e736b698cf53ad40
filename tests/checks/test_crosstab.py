import numpy as np
import pandas as pd

from clearwood.checks.crosstab import by_value


def test_each_number_has_a_bin_as_in_pandas():
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.integers(most, size=200) / 4 for most in (2, 3, 900, 12)])
    values[rng.random(values.shape) < 0.1] = np.nan
    labels = rng.integers(3, size=200)
    columns, crosstab, order = by_value(values, 50)
    assert columns.tolist() == [1, 3]
    expected = [pd.crosstab(np.nan_to_num(values[:, at], nan=-1), labels) for at in columns]
    np.testing.assert_array_equal(crosstab.counts(labels[order], 3), np.vstack(expected))
