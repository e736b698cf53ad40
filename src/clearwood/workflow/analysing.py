"""``bin_columns`` and ``strategy``, on a path or a frame."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clearwood import checks
from clearwood.analysis.bins import ColumnBins
from clearwood.analysis.columns import binned_columns, repeats
from clearwood.analysis.merging import LineLimits
from clearwood.analysis.strategy import Strategy, strategy_of
from clearwood.checks.training import alignment_findings
from clearwood.data.frames import as_input
from clearwood.data.sample import Sample
from clearwood.data.weights import read_weights
from clearwood.errors import ClearwoodError
from clearwood.learners.additive.specials import check_special_values
from clearwood.learners.monotone import check_monotone, positive_class
from clearwood.learners.settings import check_by_column, check_number, check_whole
from clearwood.models.decision import cost_matrix
from clearwood.models.model import Model
from clearwood.models.text import event_text
from clearwood.validation.inputs import weight_column
from clearwood.workflow.learners import cost_table
from clearwood.workflow.options import EstimateOptions, TableOptions, flag, grouped
from clearwood.workflow.reading import in_memory, read_model
from clearwood.workflow.remarks import watching, write_report
from clearwood.workflow.training import read_training
from clearwood.writing import check_writable


def bin_columns(
    X: Any,
    y: Any = None,
    *,
    positive: Any = None,
    bins: Any = None,
    special_values: Any = None,
    monotone: Any = None,
    max_bins: int = 8,
    min_samples_bin: float | None = None,
    sample_weight: Any = None,
    report: Any = None,
    **options: Any,
) -> ColumnBins:
    """Bin every column alone, and say how much each tells of the class and which repeat others.

    Missing values, each special value and the pool of rare levels have lines of their own.

    Parameters
    ----------
    X : path, data frame or array
        The table.
    y : str or array-like of shape (n_rows,), default=None
        The column to predict, or each row's class. None serves for a file that names its own.
    positive : label, default=None
        The class to set against the rest. None is the one that means yes, or else the rarest.
    bins : dict, default=None
        Your own cuts or groups for some columns, as ``ScorecardClassifier`` takes them.
    special_values : list or dict, default=None
        Codes that stand outside the order: a list for every numeric column, or one by column.
        They are found in the columns for which none is given.
    monotone : dict or "auto", default=None
        By column, the shape that its lines' event rates must have: "rising", "falling", "peak",
        "valley", or "auto" for the better of the first two. "auto" alone is for every ordered one.
    max_bins : int, default=8
        The most lines for a column's ordinary values.
    min_samples_bin : float, default=None
        The fewest rows on such a line; below 1, a share of all rows. None is 2%, but lets a column
        of two values keep both.
    sample_weight : str or array-like of shape (n_rows,), default=None
        A column of weights, or each row's.
    report : path, default=None
        Where to write a report, as HTML or an ``.xlsx`` workbook.
    **options : dict
        The options of :func:`fit` for reading, from ``ignore`` to ``weight_kind``.

    Returns
    -------
    ColumnBins

    Notes
    -----
    A column starts as the scorecard's fine bins, about 64 at most, with levels in order of their
    event rates. Its lines are the partition of those with the highest log likelihood, less
    1 + 0.7 ln(possible cuts) for each cut. A zigzag is kept only if it beats the best peak or
    valley by twice that for each further turn. Each line needs five events, seen or due. Among
    k > 2 levels a cut costs (k - 1) / pi more, and there is none unless a chi-squared test at
    5% / (k - 1) tells them apart. Where a line lacks events or other rows, its weight of evidence
    counts half a row. Correlations use up to 32,768 rows.

    References
    ----------
    - Siddiqi (2017). Intelligent Credit Scoring, 2nd edition. Wiley.
    - Fisher (1958). On grouping for maximum homogeneity. JASA 53, 789-798.

    Examples
    --------
    >>> import clearwood as cw
    >>> found = cw.bin_columns("examples/penguins.csv", "sex", bins={"body_mass_g": [4000]})
    >>> found.table.query("column == 'body_mass_g'")["bin"].tolist()
    ['up to 4000', 'over 4000']
    """
    [reading] = grouped({"sample_weight": sample_weight, **options}, TableOptions)
    check_by_column("bins", bins, "[cut or group of levels, ...]")
    check_special_values(special_values)
    check_monotone(monotone, may_turn=True)
    check_whole(flag("max_bins"), max_bins, 2)
    if min_samples_bin is not None:
        check_number(flag("min_samples_bin"), min_samples_bin, 0)
    check_writable(report, X)
    with watching(reading) as warned:
        training = read_training(X, y, reading, EstimateOptions())
        checks.announce(each for each in training.findings if each.severity == "serious")
        sample = training.sample
        code = positive_class(sample, positive)
        if not sample.class_totals[code] or np.count_nonzero(sample.class_totals) < 2:
            raise ClearwoodError(
                f"{'Every' if sample.class_totals[code] else 'No'} row has "
                f"{event_text(sample.schema, code)}, so no column can tell of it. Give rows both "
                "of that class and of another."
            )
        limits = LineLimits(max_bins, min_samples_bin)
        columns, sample, specials = binned_columns(
            sample, code, bins, special_values, monotone, limits
        )
    result = ColumnBins(
        schema=sample.schema,
        columns=columns,
        repeats=repeats(sample, columns),
        positive=sample.schema.classes[code],
        rows=len(sample),
        notes=specials.notes(sample.schema, specials.found),
        findings=training.findings,
        warnings=tuple(warned),
    )
    write_report(result, report, training.notes, warned)
    return result


def strategy(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    costs: Any = None,
    sample_weight: Any = None,
    positive: Any = None,
    report: Any = None,
    **options: Any,
) -> Strategy:
    """For each cut-off on a model's risk: the share accepted, their event rate, and the cost.

    Give rows that the model did not learn from. To adopt a cut-off, give its ``threshold`` to
    :func:`edit`.

    Parameters
    ----------
    model : Model, fitted estimator or path
        Of any kind. It is not changed.
    X : path, data frame or array
        Rows with the model's columns, and perhaps others.
    y : str or array-like of shape (n_rows,), default=None
        The column of outcomes, or each row's class. None is the column that the model learned.
        Rows with no label are left out.
    costs : dict, default=None
        ``{class: cost}`` or ``{actual: {predicted: cost}}``, where a gain is a negative cost. None
        takes the model's own; if it has none, every mistake costs 1.
    sample_weight : str or array-like of shape (n_rows,), default=None
        A column of weights, or each row's. None takes the column that the model was weighted by,
        if the table has it.
    positive : label, default=None
        The class whose risk is meant; by default the model's own. Of several others, an accepted
        row is given the one of least expected cost.
    report : path, default=None
        Where to write a report, as HTML or an ``.xlsx`` workbook.
    **options : dict
        The options of :func:`fit` for reading, from ``ignore`` to ``weight_kind``.

    Returns
    -------
    Strategy

    References
    ----------
    Siddiqi (2017). Intelligent Credit Scoring, 2nd edition. Wiley.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X = pd.DataFrame({"debt": [1] * 60 + [2] * 40})
    >>> y = ["good"] * 57 + ["bad"] * 3 + ["good"] * 24 + ["bad"] * 16
    >>> found = cw.strategy(cw.ScorecardClassifier().fit(X, y), X, y, costs={"bad": 5})
    >>> found.cheapest[["accepted", "event_rate", "cost"]].tolist()
    [0.6, 0.05, 0.39]
    """
    if costs is None:
        costs = options.pop("cost", None)
    [reading] = grouped({"sample_weight": sample_weight, **options}, TableOptions)
    check_writable(report, model, X)
    with watching(reading) as warned:
        fitted = read_model(model)
        schema = fitted.schema
        if isinstance(costs, Mapping):
            costs = cost_table(costs, schema) or {}
        matrix = fitted.decision.costs if costs is None else cost_matrix(schema, costs)
        code = fitted.positive_class
        if positive is not None:
            code = schema.class_code(positive, flag("positive"))
        sample = _labelled_rows(fitted, X, y, reading)
    result = replace(strategy_of(fitted, sample, code, matrix), warnings=tuple(warned))
    write_report(result, report, (), warned)
    return result


def _labelled_rows(model: Model, X: Any, y: Any, reading: TableOptions) -> Sample:
    X, y, weights = in_memory(X, model.schema.target if y is None else y, reading, model)
    rows, names = as_input(X)
    kept = [name for name in names or () if name not in reading.ignore]
    if weights is None and (name := weight_column(model.schema, kept)):
        weights = rows[name]
    checks.announce(alignment_findings(X, y=y, sample_weight=weights))
    # Every figure is a ratio of weights, so their kind does not matter.
    sample = Sample.of(read_weights(weights, "sampling", model.encode(rows, y)))
    if not len(sample):
        raise ClearwoodError("No row has both a label and some weight. Give rows with outcomes.")
    return sample
