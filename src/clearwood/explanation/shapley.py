"""``contributions``: each column's Shapley value in each row's risk.

References
----------
Shapley, L. S. (1953). A value for n-person games. Contributions to the Theory of Games 2.
Sato, K. (1976). The ideal log-change index number. Review of Economics and Statistics 58.
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Floats, Ints
from clearwood.data.sample import spread
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError, option
from clearwood.kernels.nodes import LINEAR
from clearwood.kernels.shapley import BLOCK, Walk, add_shapley_values
from clearwood.models.binned.model import BinnedModel
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.explainer import Contributions
from clearwood.models.model import Model, as_model
from clearwood.models.softmax import softmax
from clearwood.models.tree.arrays import TreeArrays
from clearwood.parallel import checkpoint
from clearwood.scorers import own_model

BASE = "(base)"
_ROWS_AT_ONCE = 64 * BLOCK  # so that Ctrl-C is heard, and each class's values stay small
_FEWEST_ROWS, _MOST_SUMMARISED, _MOST_VISITS = 50, 2_000, 2**25  # a visit is one row at one node


def contributions(model: Any, X: Any, *, positive: Any = None) -> pd.DataFrame:
    """Share each row's risk among its columns, as Shapley values.

    A row adds up to the model's output for the positive class: the risk of a tree or a forest, or
    the log odds of a scorecard, an additive model or AdaBoost. For trees, a column that is left out
    is averaged over the branches by their training rows, as in ``shap``'s TreeExplainer.

    The values are exact, with two exceptions in which the output is no sum. With several classes,
    log odds are shared by a weighted difference of each class's exact values. An ensemble whose
    risks were corrected by :func:`edit` has its exact values stretched to the corrected risk.

    Parameters
    ----------
    model : Model or fitted estimator
        A tree, an ensemble of trees, a scorecard or an additive model.
    X : data frame, list of rows or array
        Rows with the columns that the model was fitted on.
    positive : label, default=None
        The class whose output is shared. None is the model's own positive class.

    Returns
    -------
    DataFrame
        A column for each of `X`, 0 where the model does not use it, and then ``(base)``, the
        output for the average training row. It has the index of a pandas `X`.

    Raises
    ------
    ClearwoodError
        If the model is of another kind, or its trees test sums of columns.

    References
    ----------
    Lundberg, S. M. and others (2020). From local explanations to global understanding with
    explainable AI for trees. Nature Machine Intelligence 2.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"debt": [10, 20, 30, 50]}), ["no", "no", "no", "yes"]
    >>> cw.contributions(cw.TreeClassifier().fit(X, y), [{"debt": 60}]).round(2)
       debt  (base)
    0  0.75    0.25
    """
    if own_model(model) is None and hasattr(model, "predict_proba"):
        raise ClearwoodError(
            "Shapley values come from the inside of one of Clearwood's models, and this is a "
            f"{type(model).__name__}. Use permutation_importance, or make a copy with distil."
        )
    model = as_model(model)
    code = None if positive is None else model.schema.class_code(positive, option("positive"))
    values = pd.DataFrame(shapley_values(model, model.encode(X), code))
    if not isinstance(X, pd.DataFrame):
        return values
    if set(values.columns).isdisjoint(map(str, X.columns)) and X.shape[1] == values.shape[1] - 1:
        return pd.DataFrame(values.to_numpy(), X.index, [*X.columns, BASE])  # read by position
    own = {str(name): name for name in X.columns} | {BASE: BASE}
    return values.reindex(columns=[*own], fill_value=0.0).rename(columns=own).set_axis(X.index)


def shapley_values(model: Model, table: Table, positive: int | None = None) -> dict[str, Floats]:
    """By name of a column, and last :data:`BASE`. The table must have the model's schema."""
    schema, code = model.schema, model.positive_class if positive is None else positive
    if BASE in schema.input_names:
        raise ClearwoodError(f"A column is named {BASE!r}, as the last one will be. Rename it.")
    values = np.empty((schema.given + 1, len(table)))
    for start in range(0, len(table) or 1, _ROWS_AT_ONCE):
        rows = table.all_rows[start : start + _ROWS_AT_ONCE]
        if isinstance(model, BinnedModel):
            found = _of_terms(model, table.values[rows])
        else:
            found = _of_trees(model, table, rows, code)
        values[:, rows] = (_in_log_odds if found.scale == "log" else _in_risk)(found, code)
    by_name = dict(zip([*schema.as_given().names, BASE], values + 0.0, strict=True))
    return {name: by_name.get(name, np.zeros(len(table))) for name in [*schema.input_names, BASE]}


def mean_sizes(model: Model, table: Table, positive: int | None) -> "pd.Series[float] | None":
    """By column, largest first: the mean absolute value, on as many of the rows as is quick.

    With no positive class it is the mean over the classes. None if there are no values, or if even
    a few rows would be slow.
    """
    codes = range(len(model.classes)) if positive is None else [positive]
    try:
        nodes = 1 if isinstance(model, BinnedModel) else sum(len(t.nodes) for t in _trees_in(model))
        if (most := min(_MOST_VISITS // (nodes * len(codes)), _MOST_SUMMARISED)) < _FEWEST_ROWS:
            return None
        table = table.take(table.all_rows[spread(len(table), most)])
        values = [pd.DataFrame(shapley_values(model, table, code)).abs() for code in codes]
    except ClearwoodError:  # which says why this kind of model has none
        return None
    means = np.average(np.mean(values, axis=0), axis=0, weights=table.weights)
    sizes = pd.Series(means, values[0].columns.rename("column"), name="contribution").drop(BASE)
    return sizes.sort_values(ascending=False, kind="stable")


def is_in_log_odds(model: Model) -> bool:
    """Whether its values are in log odds, and not in risk."""
    return isinstance(model, BinnedModel) or getattr(model, "offsets", None) is not None


def _in_risk(found: Contributions, code: int) -> Floats:
    """Column x row, with the base last."""
    amounts = found.amounts[:, :, code].T
    return np.vstack([amounts, np.full(amounts.shape[1], found.baseline[code])])


def _in_log_odds(found: Contributions, code: int) -> Floats:
    """As :func:`_in_risk`, from each class's score to the log odds of one against the others.

    The others are weighted by the logarithmic mean of their shares at the base and in the row.
    With those weights, which are Sato and Vartia's, the values add up exactly.
    """
    start, others = np.delete(found.baseline, code), np.delete(found.amounts, code, axis=2)
    if not len(start):
        raise ClearwoodError("This model knows only one class, so it has no log odds to share.")
    end = start + others.sum(axis=1)
    before, after = (x - np.logaddexp.reduce(x, axis=-1, keepdims=True) for x in (start, end))
    gap = np.abs(after - before).clip(1e-12)
    weights = softmax(np.maximum(before, after) + np.log(-np.expm1(-gap) / gap))
    values = _in_risk(found, code)
    values[:-1] -= np.einsum("rck,rk->cr", others, weights)
    values[-1] -= np.logaddexp.reduce(start)
    return values


def _of_terms(model: BinnedModel, values: Floats) -> Contributions:
    """Each term less its mean over the training rows."""
    schema, base = model.schema, model.intercept.copy()
    amounts = np.zeros((len(values), schema.given, len(base)))
    for index, output in schema.score_columns:
        words = schema.lexicons[schema.names[schema.sources[index]]]
        mean = words.weights.sum(axis=1) @ words.scores[:, output] / model.class_totals.sum()
        base[output] += mean
        amounts[:, schema.sources[index], output] += values[:, index] - mean
    for term in model.terms:
        weights = term.weights.sum(axis=-1)
        weights = weights / (weights.sum() or 1.0)
        base += (mean := np.tensordot(weights, term.scores, weights.ndim))
        first, *second = (schema.sources[axis.column] for axis in term.axes)
        if not second:
            amounts[:, first] += term(values) - mean
            continue
        # Each column of a pair has the mean of what it adds first and what it adds last.
        alone = [
            np.tensordot(weights.sum(axis=side), term.scores, (0, 1 - side))[
                axis.bins(values[:, axis.column])
            ]
            for side, axis in enumerate(term.axes)
        ]
        both, apart = term(values) - mean, alone[0] - alone[1]
        amounts[:, first] += (both + apart) / 2
        amounts[:, second[0]] += (both - apart) / 2
    return Contributions(model.class_scores(base), model.by_class(model.slope * amounts), "log")


def _of_trees(model: Model, table: Table, rows: Ints, code: int) -> Contributions:
    """For a tree or an ensemble of them. Classes that ``code``'s risk does not need are left 0."""
    trees, ensemble = _trees_in(model), model if isinstance(model, Ensemble) else None
    offsets, hard = (ensemble.offsets, ensemble.hard) if ensemble else (None, False)
    votes = np.ones(1) if ensemble is None else ensemble.votes
    unit = (ensemble and ensemble.sharpness) or 1 / votes.sum()
    blends = any(tree.blends for tree in trees)
    # Where a row reaches one leaf, a correction is only another output for that leaf.
    correction = model.correction if ensemble or blends else None
    by_node = [
        vote * unit * _outputs(tree, hard=hard, corrected=correction is None)
        for tree, vote in zip(trees, votes, strict=True)
    ]
    base = np.zeros(len(model.classes))
    amounts = np.zeros((len(rows), model.schema.given, len(base)))
    for at in range(len(base)) if correction or offsets is not None else [code]:
        base[at], amounts[:, :, at] = _of_leaves(trees, [x[:, at] for x in by_node], table, rows)
    if ensemble and hard and blends:
        # A member votes after it has blended its leaves; missing values get the difference.
        rest = unit * ensemble.totals(table, rows) - base - amounts.sum(axis=1)
        missing = (np.isnan(table.values[rows]) & model.used_columns)[:, : model.schema.given]
        amounts += np.einsum("rc,rk->rck", missing / missing.sum(axis=1)[:, None].clip(1), rest)
    found = Contributions(base, amounts)
    if offsets is not None:
        found = Contributions(base + offsets, amounts, "log")
    return correction.of_contributions(found) if correction else found


def _trees_in(model: Model) -> list[TreeArrays]:
    members = model.members if isinstance(model, Ensemble) else (model,)
    trees = [member.plain for member in members if isinstance(member, TreeArrays)]
    if len(trees) < len(members):
        raise ClearwoodError(
            "Only a tree, an ensemble of trees, a scorecard or an additive model gives Shapley "
            f"values, but this is: {model.summary}. Explain a row to see what each column adds."
        )
    if any((tree.nodes["kind"] == LINEAR).any() for tree in trees):
        raise ClearwoodError(
            "This model tests sums of columns, and such a test has no branch for a row with only "
            "some of them, so it gives no Shapley values. Explain a row to see what each adds."
        )
    return trees


def _outputs(tree: TreeArrays, *, hard: bool, corrected: bool) -> Floats:
    """Node x class."""
    if hard:
        return np.eye(len(tree.classes))[tree.node_classes]
    return tree.shares if corrected else tree.learned_shares


def _of_leaves(
    trees: list[TreeArrays], outputs: list[Floats], table: Table, rows: Ints
) -> tuple[float, Floats]:
    """The base, and row x column, for the sum over trees of the ``outputs`` of their leaves."""
    # All the words of a column of free text are known or unknown together.
    players, given = table.schema.sources.astype(np.int32), table.schema.given
    base, blocks = 0.0, np.zeros((-(-len(rows) // BLOCK), given, BLOCK))
    for tree, by_node in zip(trees, outputs, strict=True):
        checkpoint()
        shares = tree.weights / tree.weights[tree.parents].clip(1e-300)
        # n points are exact up to the degree 2n - 1, and a path of d columns has the degree d - 1.
        longest = min(tree.depth, len(np.unique(players[tree.used_columns])))
        points, weights = _quadrature(max((longest + 1) // 2, 1))
        nodes = tree.nodes, tree.pool, shares, np.ascontiguousarray(by_node)
        walk = Walk.of(tree.depth, len(points))
        add_shapley_values(*nodes, players, table.cells, rows, points, weights, walk, blocks)
        base += float((tree.weights * tree.is_leaf) @ by_node / tree.weights[0])
    return base, np.moveaxis(blocks, 1, 2).reshape(-1, given)[: len(rows)]


@cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre's points and weights, from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2
