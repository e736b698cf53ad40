"""Tables for the cluster's tests, and how its trees are compared with those grown in memory."""

import dask
import dask.dataframe as dd
import numpy as np

from tests.tables import mixed_table


def coarse_table(rows=600, classes=3, seed=0):
    """No column has over 255 values, so each value is a bin: the cuts are those of exact growth."""
    X, y = mixed_table(rows, classes, seed)
    return X.assign(amount=X["amount"].round(1), day=X["day"].dt.floor("7D"), **{"class": y})


def from_parts(parts):
    with dask.config.set({"dataframe.convert-string": False}):
        delayed = [dask.delayed(part, pure=False) for part in parts]
        return dd.from_delayed(delayed, meta=parts[0].iloc[:0], verify_meta=False)


def partitioned(frame, cuts=None):
    """A Dask frame cut at the given rows, or in three. A repeated cut gives an empty partition."""
    cuts = [len(frame) // 5, len(frame) // 2] if cuts is None else cuts
    edges = zip([0, *cuts], [*cuts, len(frame)], strict=True)
    return from_parts([frame.iloc[start:stop] for start, stop in edges])


def in_memory(estimator, frame, weight=None):
    X = frame.drop(columns=["class", *filter(None, [weight])])
    return estimator.fit(X, frame["class"], weight and frame[weight]).model_


def assert_same_tree(found, expected):
    assert found.schema == expected.schema
    assert found.nodes.tolist() == expected.nodes.tolist()
    assert found.pool.tolist() == expected.pool.tolist()
    np.testing.assert_allclose(found.counts, expected.counts, rtol=1e-8, atol=1e-9)
    np.testing.assert_allclose(found.rows, expected.rows, rtol=1e-8, atol=1e-9)
    assert found.by_entropy == expected.by_entropy
