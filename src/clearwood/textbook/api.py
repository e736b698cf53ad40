"""``steps``: fit a learner while its trace is recorded, and set out what it did."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from clearwood.data.encode import encode_for
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.documents import Listing
from clearwood.errors import ClearwoodError, counted
from clearwood.learners.bayes import NaiveBayes
from clearwood.learners.ensembles.boosting import AdaBoost
from clearwood.learners.learner import Learner, Weighted, learn
from clearwood.learners.profiling import profiled
from clearwood.learners.rules.foil import Foil
from clearwood.learners.rules.ripper import Ripper
from clearwood.learners.settings import check_whole
from clearwood.learners.trace import recording
from clearwood.learners.trees.learner import TreeLearner
from clearwood.models.model import Model
from clearwood.models.text import name_text
from clearwood.textbook import bayes, boosting, rules, trees
from clearwood.textbook.results import Figures, LearnerRun, Limit, Step, Working, row_text

_WRITERS: dict[type, Any] = {
    TreeLearner: trees,
    NaiveBayes: bayes,
    Foil: rules,
    Ripper: rules,
    AdaBoost: boosting,
}
_NO_WORKING = (
    "The working is shown for the learners id3, c45, cart, tree, bayes, foil, ripper and adaboost, "
    "without resampling or a threshold. Choose one of them."
)


def steps(
    estimator: Any,
    X: Any,
    y: Any,
    row: Any = None,
    *,
    sample_weight: Any = None,
    limit: int | None = 10,
) -> Working:
    """Show a learner's working on a table, as a textbook does.

    Parameters
    ----------
    estimator : ID3, C4.5, CART, tree, naive Bayes, FOIL, RIPPER or AdaBoost classifier
        Its settings are used. It is not changed, and need not be fitted.
    X : DataFrame or array-like of shape (n_rows, n_columns)
        The table to learn from.
    y : array-like of shape (n_rows,)
        Each row's class.
    row : int, dict, Series or DataFrame of one row, default=None
        A row to classify: its position in ``X``, from 0, or its values. A column that a dict leaves
        out is missing. Naive Bayes multiplies out the row's probabilities.
    sample_weight : array-like of shape (n_rows,), default=None
        How many cases each row stands for.
    limit : int or None, default=10
        How many nodes, rules or rounds are worked through. None shows everything.

    Returns
    -------
    Working
        It prints as text, displays in a notebook, and can be given to :func:`clearwood.report`.
        ``to_frame()`` has its figures, and ``model`` is what ``fit`` would have learned.

    Examples
    --------
    >>> import clearwood as cw
    >>> frame = cw.read_table("examples/buys_computer.csv")
    >>> X, y = frame.drop(columns="buys_computer"), frame["buys_computer"]
    >>> working = cw.steps(cw.ID3Classifier(), X, y)
    >>> working.to_frame().query("node == 0")["gain"].round(3).tolist()
    [0.247, 0.029, 0.152, 0.048]
    """
    if isinstance(estimator, type) or not hasattr(estimator, "_learner"):
        raise ClearwoodError(
            f"steps takes a Clearwood estimator, such as ID3Classifier(). {_NO_WORKING}"
        )
    learner, table = estimator._learner(), copy(estimator)._checked(X, y, sample_weight)
    case = None if row is None else row_table(table, row)
    return work_through(learner, Sample.of(table), estimator._generator(), case, limit)


def row_table(table: Table, row: Any) -> Table:
    """One of the table's rows, by its position, or a new one, by its values."""
    if isinstance(row, Integral) and not isinstance(row, bool):
        if not 0 <= int(row) < len(table):
            raise ClearwoodError(
                f"There is no row {row}: X has {counted(len(table), 'row')}. "
                f"Give a position from 0 to {len(table) - 1}, or the row's values."
            )
        return table.take(np.array([int(row)]))
    if isinstance(row, Mapping | pd.Series):
        # Beside a name that is no column's, an absent column is more likely misspelled.
        names = table.schema.names
        row = [(dict.fromkeys(names) if set(row.keys()) <= set(names) else {}) | dict(row)]
    elif not np.ndim(row) or not len(row):
        raise ClearwoodError(
            f"row cannot be {row!r}. Give a position in X, or a dict of the row's values."
        )
    elif np.ndim(row) == 1 and not isinstance(row[0], Mapping):
        row = [list(row)]
    case = encode_for(table.schema, row)
    if len(case) != 1:
        raise ClearwoodError(f"row has {counted(len(case), 'row')}. Give only one.")
    return case


def work_through(
    learner: Learner, sample: Sample, rng: np.random.Generator, row: Table | None, limit: int | None
) -> Working:
    check_whole("limit", limit, 1, optional=True)
    inner = learner
    while isinstance(inner, Weighted):
        inner = inner.learner
    if type(inner) not in _WRITERS:
        raise ClearwoodError(f"This learner has no working to show. {_NO_WORKING}")
    writer = _WRITERS[type(inner)]
    with recording((*writer.ENTRIES, Schema)) as entries:
        model = profiled(learn(learner, sample, rng), sample)
    seen, worked_on = sample.narrowed(), model
    if entries and isinstance(entries[0], Schema):  # with all the words that the learner was given
        offered = entries.pop(0)
        words = offered.columns[offered.given :]
        table = seen.table.under(seen.schema.with_derived(words))
        seen = replace(seen, table=replace(table, texts={}))
        worked_on = model.with_schema(model.schema.with_derived(words))
    row = None if row is None else row.conform(worked_on.schema)
    fit = LearnerRun(inner, seen, entries, worked_on, row, Limit(limit))

    name, method = writer.method(fit)
    if inner is not learner or sample.table.weights is not None:
        method.append("Counts are sums of the weights with which the learner saw the rows.")
    worked = [*writer.steps(fit), Step("The model", [Listing(model.describe())])]
    if row is not None and writer is not bayes:
        worked.append(_classified(worked_on, row))
    title = f"{name} for {name_text(model.schema.target)}, step by step"
    return Working(title, method, worked, model, writer.MAIN_TABLE, fit.limit)


def _classified(model: Model, row: Table) -> Step:
    [probabilities], [code] = (part.tolist() for part in model.classify(row))
    lines = [
        {"class": name_text(label), "probability": probabilities[at], "chosen": at == code}
        for at, label in enumerate(model.schema.classes)
    ]
    return Step("The row", [f"The model classifies {row_text(row)}.", Figures("answer", lines)])
