"""Rows that are copies of each other, and so let a model be tested on rows that it learned.

A table of a few coarse columns repeats its rows honestly, and new rows will repeat them too.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.sample import spread
from clearwood.data.table import Table

_LEAST_SHARE = 0.05  # fewer copies than this cannot move an estimate far
_TIMES_CHANCE = 4
_FEW, _LONG = 30, 50_000  # rows
_FEWEST_COPIES = 5
_FIRST_LOOK, _MOST_KEYS, _WIDE = 500, 4, 200  # rows, columns to try, and columns in all
_STEADY = 0.9  # of the rows that share a key agree in a column that was copied
_MOST_ROWS_EACH = 20  # a key with more, as of a shop, will come again in new rows
KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key)$|^id[\W_]|(er|nt|ct|se)id$)|[a-z](Id|ID|Key)$")


class Copied(NamedTuple):
    rows: Bools  # by test row
    beyond_own_repeats: bool  # whether they are more than the training rows' repeats explain


def comparable(table: Table) -> Floats:
    """Its values, with a number for each message.

    That comes twice, as two columns that agree would: no two messages are equal by chance.
    """
    if not table.texts:
        return table.values
    keys = np.column_stack([each.keys >> np.uint64(11) for each in table.texts.values()])
    values, places = table.values.copy(), [table.schema.positions[name] for name in table.texts]
    values[:, places] += keys  # a blank stays missing
    return np.hstack([values, values[:, places]])


def copy_groups(rows: Any) -> Array | None:
    """A code for each row, shared by its copies; None unless far more repeat than chance would."""
    if _differ_in_fine_columns(rows) or (hashes := _hashes(rows)) is None:
        return None
    codes, distinct = pd.factorize(hashes)
    repeated = np.mean(np.bincount(codes)[codes] > 1)
    if repeated < _LEAST_SHARE or len(distinct) < _FEW:
        return None
    return np.asarray(codes) if repeated > _TIMES_CHANCE * _by_chance(rows, len(distinct)) else None


def _differ_in_fine_columns(rows: Any) -> bool:
    """Whether a few columns of a long matrix already leave too few rows alike."""
    if not isinstance(rows, np.ndarray) or rows.dtype != np.float64 or not _is_table(rows):
        return False
    if len(rows) < _LONG or rows.shape[1] <= 2 * _MOST_KEYS:
        return False
    finest = np.argsort(-_fineness(rows), kind="stable")[:_MOST_KEYS]
    hashes = np.sort(pd.util.hash_pandas_object(pd.DataFrame(rows[:, finest]), index=False))
    return bool(2 * np.count_nonzero(hashes[1:] == hashes[:-1]) < _LEAST_SHARE * len(rows))


def _fineness(values: Floats) -> Array:
    """By column, one less than the distinct values of its first rows."""
    return np.asarray((np.diff(np.sort(values[:_FIRST_LOOK], axis=0), axis=0) > 0).sum(axis=0))


def near_copy_groups(rows: Any) -> Array | None:
    """The same for copies in most columns, as of visits that differ only in a date or a reading."""
    if not _is_table(rows) or not 2 < rows.shape[1] <= _WIDE or (values := _coded(rows)) is None:
        return None
    fineness = _fineness(values)
    fine = np.flatnonzero(fineness + 1 >= _FEW)
    for key in fine[np.argsort(-fineness[fine], kind="stable")][:_MOST_KEYS]:
        steady = _steady_columns(values, key)
        # Coarse columns agree by chance, so two fine ones must.
        if np.count_nonzero(steady[fine]) >= 2 and 0.5 <= steady.mean() < 1:
            return copy_groups(values[:, steady])
    return None


def key_groups(rows: Any, names: Sequence[str]) -> Iterator[tuple[str, Array]]:
    """Each column such as ``patient_id`` whose values have a few rows each, and its codes."""
    for at, name in enumerate(names if _is_table(rows) else ()):
        if KEY_NAME.search(name):
            codes, distinct = pd.factorize(pd.DataFrame(rows, copy=False).iloc[:, at])
            known = np.count_nonzero(codes >= 0)
            if max(_FEW, known / _MOST_ROWS_EACH) <= len(distinct) <= (1 - _LEAST_SHARE) * known:
                yield name, np.where(codes >= 0, codes, len(distinct) + np.arange(len(codes)))


def _coded(rows: Any) -> Floats | None:
    """Numbers that are equal where the cells are, with NaN for missing."""
    if isinstance(rows, np.ndarray) and rows.dtype == np.float64:
        return rows
    try:
        codes = np.array([pd.factorize(cells)[0] for _, cells in pd.DataFrame(rows).items()]).T
    except (TypeError, NotImplementedError):  # a pipeline's cells may be lists
        return None
    return np.where(codes >= 0, codes, np.nan)


def _steady_columns(values: Floats, key: int) -> Bools:
    """By column: whether rows with the same value of the key nearly always agree in it."""
    codes, distinct = pd.factorize(values[:, key])
    last = np.zeros(len(distinct) + 1, np.intp)
    last[codes] = np.arange(len(codes))
    repeats = np.flatnonzero((last[codes] != np.arange(len(codes))) & (codes >= 0))
    if len(repeats) < _LEAST_SHARE * len(codes):
        return np.zeros(values.shape[1], bool)
    repeats = repeats[spread(len(repeats), _FIRST_LOOK)]
    one, other = values[repeats], values[last[codes[repeats]]]
    return np.asarray(np.isclose(one, other, 0, 0, equal_nan=True).mean(axis=0) >= _STEADY)


def copied_test_rows(training: Any, test: Any) -> Copied | None:
    """The test rows that are training rows too; None unless far more are than chance would give."""
    ours, theirs = _hashes(training), _hashes(test)
    if ours is None or theirs is None:
        return None
    counts, copied = np.unique(ours, return_counts=True)[1], np.isin(theirs, ours)
    share = copied.mean()
    if copied.sum() < _FEWEST_COPIES or len(counts) < _FEW:
        return None
    if share <= min(_TIMES_CHANCE * _by_chance(training, len(counts)), 0.9):
        return None
    # Good and Turing: a new row is a known one as often as a training row has a copy.
    own = counts[counts > 1].sum() / len(ours)
    error = np.sqrt(max(own * (1 - own), 1 / len(ours)) * (1 / len(theirs) + 2 / len(ours)))
    return Copied(copied, bool(share > own + 4 * error))


def _is_table(rows: Any) -> bool:
    return isinstance(rows, pd.DataFrame | np.ndarray) and rows.ndim == 2 and bool(rows.size)


def _hashes(rows: Any) -> Array | None:
    if not _is_table(rows):
        return None
    try:
        hashes = pd.util.hash_pandas_object(pd.DataFrame(rows, copy=False), index=False)
    except TypeError:  # a pipeline's cells may be lists
        return None
    return np.asarray(hashes)


def _by_chance(rows: Any, distinct: int) -> float:
    """Were the columns independent, a row would equal this many of the others."""
    matches = float(distinct)
    for _, cells in pd.DataFrame(rows, copy=False).items():
        matches *= (cells.value_counts(normalize=True, dropna=False) ** 2).sum()
    return matches
