"""Dividing the rows in three: to learn from, to watch, and to test on at the end."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.data.weights import checked_weights
from clearwood.errors import ClearwoodError, counted
from clearwood.evaluation.cases import Pieces
from clearwood.evaluation.folds import held_out
from clearwood.evaluation.time_order import NO_TIME, later_folds, time_ranks
from clearwood.learners.learner import generator
from clearwood.session.opening import classes_of, whole_labels
from clearwood.workflow.options import FileOptions
from clearwood.workflow.reading import column_or_values, in_time_order, read_rows

WATCHED = TESTED = 0.2


def split_rows(
    X: Any,
    y: Any = None,
    *,
    target: str,
    groups: str | None = None,
    time: str | None = None,
    ordinal: Mapping[str, Any] | None = None,
    counts: str | None = None,
    seed: int = 0,
    holdout: bool = True,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The rows to learn from, to watch and to test on: 60%, 20% and 20% of each class.

    Rows with no class or no time are in none of them. A group is in only one.

    Parameters
    ----------
    X : data frame
        The rows.
    y : array-like of shape (n_rows,), default=None
        Each row's class, unless ``X`` has them.
    target : str
        The name of the classes' column, in ``X`` and in the parts.
    groups, time : str, default=None
        A column whose rows stay together, and one by which the parts follow each other.
    ordinal : dict, default=None
        The order of the time's levels, by its column's name.
    counts : str, default=None
        A column that counts each row's cases, which are then what is divided.
    seed : int, default=0
        Fixes the draw.
    holdout : bool, default=True
        Without it, all the rows are in the first part.

    Returns
    -------
    learn, watch, test : DataFrame
    """
    table = read_rows(X, FileOptions()).frame
    if y is not None:
        table = table.assign(**{target: column_or_values(table, y, "y").array})
    schema, labels = classes_of(column_or_values(table, target, "target"))
    rows, rng = np.flatnonzero(labels >= 0), generator(seed)
    units = None if groups is None else _group_codes(table, groups, rows)

    def part(positions: Array, **replaced: Any) -> pd.DataFrame:
        if not len(positions):
            raise ClearwoodError(
                f"There are too few {'groups' if groups else 'rows'} to learn from some, watch "
                "some and keep some for a test. Give more."
            )
        own = table.take(positions)
        return own.assign(**{target: whole_labels(own[target])}, **replaced)

    if not holdout:
        return (learn := part(rows)), learn[:0], learn[:0]
    if counts is not None:
        weights = checked_weights(column_or_values(table, counts, "weight"), len(table))
        pieces = Pieces.of(Sample.of(Table(schema, np.empty((len(table), 0)), labels, weights)))
        drawn = _at_random(np.arange(len(pieces)), labels[pieces.rows], None, rng)
        shares = [pieces.counts(each, len(table)) for each in drawn]
        learn, watch, test = (part(np.flatnonzero(x), **{counts: x[x > 0]}) for x in shares)
    elif time is not None:
        times = column_or_values(table, time, "time")
        ranks = time_ranks(in_time_order(times, FileOptions(ordinal=ordinal or {})), len(table))
        learn, watch, test = map(part, _in_time(rows[ranks[rows] != NO_TIME], ranks, units, time))
    else:
        learn, watch, test = map(part, _at_random(rows, labels, units, rng))
    return learn, watch, test


def _group_codes(table: pd.DataFrame, name: str, rows: Array) -> Array:
    codes: Array = pd.factorize(column_or_values(table, name, "groups"))[0]
    if len(absent := rows[codes[rows] < 0]):
        raise ClearwoodError(
            f"{name!r} is missing in row {absent[0] + 1:,} ({counted(len(absent), 'row')} in all). "
            "Give every row a group; it may be one of its own."
        )
    return codes


def _at_random(rows: Array, labels: Array, units: Array | None, rng: Any) -> list[Array]:
    parts = []
    for share in TESTED, WATCHED / (1 - TESTED):
        own = None if units is None else np.unique(units[rows], return_inverse=True)[1]
        held = held_out(labels[rows], own, share, rng) if len(rows) > 1 else rows < 0
        parts.append(rows[held])
        rows = rows[~held]
    return [rows, *reversed(parts)]


def _in_time(rows: Array, ranks: Array, units: Array | None, name: str) -> list[Array]:
    """Rows of one time stay together. Of a group, only those in its latest part are kept."""
    if (times := len(np.unique(ranks[rows]))) < 3:
        raise ClearwoodError(
            f"{name!r} has {counted(times, 'time')}, and it takes three to learn, watch and test "
            "in turn. Choose another column for the time, or none."
        )
    parts, share = [], TESTED
    for kept in 2, 1:  # so many times must be left for the earlier parts
        ends = np.unique(own := ranks[rows])
        own = np.maximum(own, ends[min(kept, len(ends)) - 1])
        groups = None if units is None else units[rows]
        [fold] = later_folds(rows, own, np.array([1 - share]), groups)
        assert fold.train is not None
        parts.append(fold.test)
        rows, share = fold.train, WATCHED / (1 - TESTED)
    return [rows, *reversed(parts)]
