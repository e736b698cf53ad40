"""The boundary: whatever the user holds becomes a NumPy matrix of numbers or a pandas frame."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array
from clearwood.errors import ClearwoodError, listing


def as_input(data: Any) -> tuple[Any, tuple[str, ...] | None]:
    """The rows as a matrix or frame, and the columns' names where they have any."""
    if hasattr(data, "toarray"):
        raise ClearwoodError("X is a sparse matrix, which is not supported. Pass X.toarray().")
    if isinstance(data, dict):
        raise ClearwoodError("X is a dict. Pass pandas.DataFrame(X), or [X] if it is one row.")
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = pd.DataFrame(data)
    if not isinstance(data, pd.DataFrame | np.ndarray | list | tuple):
        data = _from_other_library(data)
    if isinstance(data, list | tuple) and data and all(isinstance(row, dict) for row in data):
        data = pd.DataFrame(data)
    if not isinstance(data, pd.DataFrame):
        return _as_matrix(data), None
    labels = data.columns.tolist()  # several times as fast as iterating over them
    if labels == list(range(len(labels))):  # pandas' stand-in for no names
        return data, None
    names = tuple(map(str, labels))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ClearwoodError(f"More than one column is named {listing(repeated)}. Rename them.")
    return data, names


def as_series(data: Any) -> Any:
    """One column from any library as a pandas series. Anything else is returned as an array."""
    if isinstance(data, pd.Series):
        return data
    if isinstance(data, pd.Categorical | pd.Index):
        return pd.Series(data)
    if not isinstance(data, np.ndarray | list | tuple):
        data = _from_other_library(data)
    if isinstance(data, pd.Series | pd.DataFrame):
        return data
    array = _as_array(data)
    return pd.Series(array) if array.ndim == 1 else array


def misalignment(data: Any, other: Any, name: str) -> tuple[str, str] | None:
    """The fault and its remedy, where two pandas indexes have the same rows in other orders."""
    if not all(isinstance(each, pd.DataFrame | pd.Series) for each in (data, other)):
        return None
    ours, theirs = data.index, other.index
    if len(ours) != len(theirs) or ours.equals(theirs) or not ours.isin(theirs).all():
        return None
    return (
        f"X and {name} are not aligned: their indexes hold the same rows in different orders, and "
        "rows are matched by position.",
        f"Give {name}.loc[X.index]; or, if the order is right, {name}.to_numpy().",
    )


def _as_array(data: Any) -> Array:
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.array(None), data.data)
    if not isinstance(data, list | tuple):
        return np.asarray(data)
    return np.array(data, dtype=object)  # left to itself, NumPy turns 1 beside "a" into "1"


def _as_matrix(data: Any) -> Any:
    array = _as_array(data)
    if array.ndim != 2:
        raise ClearwoodError(
            f"X must be a table of rows and columns, but its shape is {array.shape}. Reshape your "
            "data with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row."
        )
    return array if array.dtype.kind in "fiu" else pd.DataFrame(array)


def _from_other_library(data: Any) -> Any:
    import narwhals as nw

    if type(data).__module__.startswith("pyarrow") and not hasattr(data, "schema"):
        return data.to_pandas(integer_object_nulls=True)  # Narwhals takes only chunked arrays
    is_dask = hasattr(data, "map_partitions") and data.ndim == 2  # which Narwhals is dropping
    wrapped = data if is_dask else nw.from_native(data, pass_through=True, allow_series=True)
    if is_dask or isinstance(wrapped, nw.LazyFrame):
        raise ClearwoodError(
            "X is a lazy frame, and this needs its rows in memory. Collect it, or a sample of it. "
            "For Dask, clearwood.distributed can fit, evaluate and predict without that."
        )
    if isinstance(wrapped, nw.Series):
        return _from_narwhals(wrapped)
    if isinstance(wrapped, nw.DataFrame):
        columns = [_from_narwhals(series) for series in wrapped.iter_columns()]
        return pd.concat(columns, axis=1) if columns else pd.DataFrame()
    return data


def _from_narwhals(series: Any) -> Any:
    """Through NumPy, since Polars' own conversion to pandas needs PyArrow."""
    import narwhals as nw

    if series.implementation.is_pyarrow():
        return series.to_native().to_pandas(integer_object_nulls=True).rename(series.name)
    if series.dtype == nw.Enum:
        values = pd.Categorical(series.to_numpy(), series.dtype.categories, ordered=True)
    elif series.dtype.is_integer() and series.null_count():
        values = pd.array(series.to_list())  # whole numbers stay whole beside a null
    else:
        values = series.to_numpy()
    return pd.Series(values, name=series.name)
