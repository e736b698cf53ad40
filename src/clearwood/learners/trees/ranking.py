"""How well each column alone would split a table: the first step of a tree, laid open."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Floats
from clearwood.checks import announce
from clearwood.checks.training import alignment_findings
from clearwood.data.encode import encode
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind
from clearwood.data.table import Table
from clearwood.learners.trees.grow import Growth, grow
from clearwood.models.impurity import entropy, error, gini
from clearwood.models.tree.model import Tree


def rank_splits(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    categorical_features: Any = None,
    ordinal_features: Any = None,
    text_features: Any = None,
) -> pd.DataFrame:
    """How well each column alone would split the table, as at the root of a tree.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_columns)
        A pandas, Polars or Arrow frame, or an array. Text and missing values are welcome.
    y : array-like of shape (n_rows,)
        Each row's class.
    sample_weight : array-like of shape (n_rows,), default=None
        How many cases each row stands for.
    categorical_features : list of str or int, default=None
        Names or positions of numeric columns whose values are only names.
    ordinal_features : dict, default=None
        The levels of columns that have an order: ``{"size": ["small", "large"]}``.
    text_features : list of str or int, default=None
        The columns of free text, each of which is ranked by its best word. None has them found.

    Returns
    -------
    DataFrame
        A row for each column, the highest gain first. ``gain`` and ``gain_ratio`` are those of a
        branch per level, or of a number's best cut, with missing values discounted as in C4.5.
        ``gini`` and ``error`` are the lowest that a two-way test leaves, and ``split`` is the test
        that leaves that Gini.

    Examples
    --------
    >>> import clearwood as cw
    >>> frame = cw.read_table("examples/buys_computer.csv")
    >>> X, y = frame.drop(columns="buys_computer"), frame["buys_computer"]
    >>> cw.rank_splits(X, y)["gain"].round(3).to_dict()
    {'age': 0.247, 'student': 0.152, 'credit_rating': 0.048, 'income': 0.029}
    """
    declared = {"categorical": categorical_features, "ordinal": ordinal_features}
    table = encode(X, y, sample_weight, text=text_features, **declared)
    announce(alignment_findings(X, y=y, sample_weight=sample_weight))
    return rank_columns(Sample.of(table))


def rank_columns(sample: Sample) -> pd.DataFrame:
    schema = sample.table.schema
    tables = (
        best_word(sample, column.name) if column.kind is Kind.TEXT else alone(sample.table, at)
        for at, column in enumerate(schema.columns)
    )
    scores = [_scores(replace(sample, table=table)) for table in tables]
    frame = pd.DataFrame(scores, index=pd.Index(schema.names, name="column"))
    return frame.sort_values("gain", ascending=False, kind="stable")


def alone(table: Table, index: int) -> Table:
    """The table with only this column."""
    schema = replace(table.schema, columns=table.schema.columns[index : index + 1], left_out=())
    return replace(table, schema=schema, values=table.values[:, [index]])


def best_word(sample: Sample, name: str) -> Table:
    """The table with only the pattern of this free text that has the highest gain."""
    from clearwood.data.messages import fewest_messages  # which other tables should not wait for

    table, split = sample.table, sample.table.texts[name].split
    by_class = np.zeros((len(table), sample.n_classes))
    by_class[sample.rows, sample.labels] = sample.weights
    holds = split.counts.sign()
    having = holds.T @ by_class
    sides = having, (sample.class_totals - having).clip(0)
    left = sum(side.sum(axis=1) * entropy(side) for side in sides)
    distinct = np.unique(table.texts[name].keys, return_index=True)[1]
    is_common = holds[distinct].sum(axis=0) >= fewest_messages(len(distinct))
    if not is_common.any():
        return alone(table, table.schema.positions[name])
    best = int(np.where(is_common, left, np.inf).round(9).argmin())
    column = Column.of_pattern(name, split.patterns[best])
    schema = replace(table.schema, columns=(column,), left_out=())
    return replace(table, schema=schema, values=holds[:, [best]].toarray().astype(float), texts={})


def _scores(sample: Sample) -> dict[str, Any]:
    def stump(rows: Sample, **settings: Any) -> Tree:
        return grow(rows, Growth(max_depth=1, **settings), np.random.default_rng(0))

    def after(tree: Tree, impurity: Any) -> float:
        leaves = tree.is_leaf
        return float(tree.weights[leaves] @ impurity(tree.counts[leaves]) / tree.weights[0])

    gain, spread = 0.0, 0.0
    known, total = (
        sample.reweighted(sample.weights * ~np.isnan(sample.column(0))),
        sample.weights.sum(),
    )
    if len(known):
        tree = stump(known, criterion="entropy", categorical_splits="multiway")
        gain = (
            max(float(entropy(tree.counts[0])) - after(tree, entropy), 0) * tree.weights[0] / total
        )
        branches: Floats = np.r_[tree.weights[tree.is_leaf], max(total - tree.weights[0], 0)]
        spread = float(entropy(branches))
    binary = stump(sample)
    return {
        "gain": gain,
        "gain_ratio": gain / spread if spread > 1e-12 else 0.0,
        "gini": after(binary, gini),
        "error": after(stump(sample, criterion="error"), error),
        "split": str(binary.conditions(0, brief=True)[0]) if binary.size > 1 else "",
    }
