"""Permutation importance: how much worse rows are scored once a column is shuffled.

An evaluation drops each fold's model as soon as it is tested, so it measures this there, on a few
rows of each fold. Its loss is the Brier score, which notices a rare class where accuracy would not.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.data.table import UNLABELLED, Table
from clearwood.data.weights import read_weights
from clearwood.errors import ClearwoodError
from clearwood.evaluation.cases import Pieces
from clearwood.learners.learner import generator
from clearwood.learners.nesting import final_classifier, own_weight_kind
from clearwood.learners.settings import check_choice, check_whole
from clearwood.metrics import METRICS
from clearwood.metrics.classification import squared_errors
from clearwood.metrics.predictions import Predictions, Scoring
from clearwood.models.model import Model
from clearwood.parallel import run_jobs
from clearwood.scorers import External, as_scorer, has_risks, labels_for
from clearwood.scorers.classifier import Classifier
from clearwood.scorers.external import named_frame

MOST_ROWS = 3_000  # of an evaluation, over all folds
_MOST_COLUMNS = 30  # of a fold's model: those that it uses most
_CELLS_AT_ONCE = 2**21


def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    *,
    metric: str | None = None,
    n_repeats: int = 5,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measure what a model loses when each column in turn is shuffled.

    Parameters
    ----------
    model : Model, fitted classifier or str
        Clearwood's, or any that has ``predict_proba``. The name of a column of scores serves too,
        and then only that column can matter.
    X : data frame, list of rows or array
        Rows that the model was not fitted on.
    y : array-like of shape (n_rows,)
        The true class of each row. Rows without one take no part.
    metric : str, default=None
        Any that :func:`compare` takes, such as ``"auc"``; one of a class is the mean over the
        classes. None means ``"cost"`` for a model with costs, and else ``"accuracy"``.
    n_repeats : int, default=5
        Shuffles of each column.
    sample_weight : array-like of shape (n_rows,), default=None
        Counts of cases or sampling weights, read as the model's own were.
    random_state : int, Generator or None, default=0
        The seed of the shuffles.
    n_jobs : int, default=None
        Threads; None means one, and -1 every core. The result is the same for any number.

    Returns
    -------
    pandas.DataFrame
        Indexed by column, most important first. ``importance`` is the mean loss, which is
        positive where the column helps, and ``std`` is its spread over the shuffles.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45.

    Examples
    --------
    >>> import clearwood as cw
    >>> frame = cw.read_table("examples/penguins.csv")
    >>> X, y = frame[["year", "flipper_length_mm"]], frame["species"]
    >>> tree = cw.TreeClassifier(max_depth=1).fit(X[::2], y[::2])
    >>> cw.permutation_importance(tree, X[1::2], y[1::2]).index.tolist()
    ['flipper_length_mm', 'year']
    """
    asked = own_weight_kind(final_classifier(model))
    others = (
        named_frame(X).columns.difference([getattr(y, "name", "")], sort=False)
        if isinstance(model, str)
        else ()
    )
    model = as_scorer(model, X, y, weights=sample_weight, others=others)
    costs = model.decision.costs
    metric = metric or ("accuracy" if costs is None else "cost")
    scoring = Scoring(costs=costs)
    check_choice("metric", metric, [name for name, each in METRICS.items() if each.decides])
    check_whole("n_repeats", n_repeats, 1)
    if metric == "cost" and costs is None:
        raise ClearwoodError("This model has no costs. Fit it with some, or choose another metric.")
    if METRICS[metric].uses == "probabilities" and not has_risks(model):
        raise ClearwoodError(f"Points have no {metric}. Choose another metric, such as 'auc'.")
    model, table = _to_shuffle(model, X, y)
    schema = model.schema
    if table.labels is None or not (table.labels != UNLABELLED).any():
        raise ClearwoodError("No row has a label. Give the true class of each row as y.")
    if asked == "auto" and schema.weight_kind == "sampling":
        asked = "sampling"
    sample = Sample.of(table := read_weights(sample_weight, asked, table))
    if not len(sample):
        raise ClearwoodError("Every row with a label has weight zero. Give some a positive weight.")

    rows, weights = sample.rows, sample.weights
    assert table.labels is not None
    if table.cases is not None:  # each case is given a value of its own
        pieces = Pieces.of(sample)
        rows, weights = pieces.rows, pieces.cases
    values = np.asfortranarray(table.values[rows])
    # A value is dealt out as often as its row's weight says: once each, if the weights are equal.
    places = (np.arange(len(rows)) + 0.5) * weights.mean()
    donors = np.searchsorted(weights.cumsum(), places)
    # Every column meets the same shuffles, so its result depends on no other column.
    seeds = generator(random_state).integers(2**63, size=n_repeats).tolist()
    measure, actual = METRICS[metric], table.labels[rows]

    def score(probabilities: Floats, predicted: Ints) -> float:
        return measure.score(Predictions.of(actual, predicted, probabilities, weights), scoring)

    def scores_without(_: None, column: int) -> list[float]:
        own = values[:, schema.family(column)][donors]
        shuffles = (np.random.default_rng(seed).permutation(own) for seed in seeds)
        batches = _classify_changed(model, Table(schema, values), [column] * n_repeats, shuffles)
        return [score(*copy) for batch in batches for copy in zip(*batch, strict=True)]

    if math.isnan(intact := score(*model.classify(Table(schema, values)))):
        raise ClearwoodError(f"{metric} is undefined on these rows. Give rows of several classes.")
    used = np.flatnonzero(model.used_columns[: schema.given]).tolist()
    losses = np.zeros((schema.given, n_repeats))
    scores = run_jobs(scores_without, None, used, label="Shuffling columns", n_jobs=n_jobs)
    losses[used] = measure.sign * (intact - np.reshape(scores, (len(used), n_repeats))) + 0.0
    return _ranked(schema, losses.mean(axis=1), losses.std(axis=1))


def _to_shuffle(model: Model, X: Any, y: Any) -> tuple[Model, Table]:
    """The model and the table whose columns are shuffled. A row with no score has no label."""
    if not isinstance(model, External):
        return model, model.encode(X, y)
    if isinstance(model, Classifier):
        model, values = model.by_place(X)
    else:
        values = model.encode(X).values
    labels = None if y is None else labels_for(model, y, len(values))
    if labels is not None:
        labels[np.isnan(values[:, model.used_columns]).any(axis=1)] = UNLABELLED
    return model, Table(model.schema, values, labels)


class FoldImportance(NamedTuple):
    """Sums over the rows of one fold, with ``rise`` a row's rise in loss for each column."""

    weight: float
    squared_weight: float
    rises: Floats  # of weight x rise
    squared_rises: Floats  # of weight x rise ** 2


def fold_importance(model: Model, table: Table, rows: Array, donors: Floats) -> FoldImportance:
    """Score these rows again with each column's values taken from ``donors``, one for each row."""
    assert table.labels is not None
    values, actual = np.ascontiguousarray(table.values[rows]), table.labels[rows]
    weights = np.ones(len(rows)) if table.weights is None else table.weights[rows]
    schema = model.schema
    used = np.flatnonzero(model.used_columns[: schema.given])
    if len(used) > _MOST_COLUMNS:
        used = used[
            np.argsort(-schema.by_source(model.importances)[used], kind="stable")[:_MOST_COLUMNS]
        ]
    rises = np.zeros((schema.given, len(rows)))
    if len(used):
        table = Table(table.schema, values)
        intact = squared_errors(model.probabilities(table), actual)
        changes = (donors[:, schema.family(column)] for column in used.tolist())
        batches = _classify_changed(model, table, used.tolist(), changes)
        rises[used] = np.concatenate([squared_errors(each, actual) for each, _ in batches]) - intact
    squares = rises**2 @ weights
    return FoldImportance(weights.sum(), float(weights @ weights), rises @ weights, squares)


def pooled_importance(schema: Schema, folds: Sequence[FoldImportance]) -> pd.DataFrame:
    """The mean rise of each column, and its standard error."""
    weight, squared_weight, rises, squares = (
        np.sum(part, axis=0) for part in zip(*folds, strict=True)
    )
    means = rises / weight
    variances = (squares / weight - means**2).clip(0) * squared_weight / weight**2
    return _ranked(schema, means, np.sqrt(variances))


def _classify_changed(
    model: Model, table: Table, columns: Sequence[int], changes: Iterator[Floats]
) -> Iterator[tuple[Floats, Ints]]:
    """The probabilities and the classes, by copy and row, of copies that each have one column
    changed, with any that are derived from it. Small tables are stacked, since each call of a
    model has a fixed cost."""
    values, n = table.values, len(table)
    step = max(_CELLS_AT_ONCE // (values.size + n * len(model.classes)), 1)
    copies = np.concatenate([values] * min(step, len(columns)))
    for start in range(0, len(columns), step):
        families = map(table.schema.family, columns[start:][:step])
        batch = [(slice(at * n, at * n + n), family) for at, family in enumerate(families)]
        for place in batch:
            copies[place] = next(changes)
        probabilities, predicted = model.classify(Table(table.schema, copies[: len(batch) * n]))
        yield probabilities.reshape(len(batch), n, -1), predicted.reshape(len(batch), n)
        for rows, column in batch:
            copies[rows, column] = values[:, column]


def _ranked(schema: Schema, importance: Floats, std: Floats) -> pd.DataFrame:
    frame = pd.DataFrame(
        {"importance": importance, "std": std},
        pd.Index(schema.names[: schema.given], name="column"),
    )
    return frame.sort_values("importance", ascending=False, kind="stable")
