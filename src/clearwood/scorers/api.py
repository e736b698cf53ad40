"""``as_scorer``: whatever the user has that scores rows, as a model."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Ints
from clearwood.data.frames import as_input, as_series
from clearwood.data.schema import Column, Kind, Label, Schema
from clearwood.data.table import UNLABELLED, Table
from clearwood.data.target import learn_classes, read_classes
from clearwood.data.weights import read_weights
from clearwood.errors import ClearwoodError, listing, option, suggestion
from clearwood.learners.settings import check_choice
from clearwood.metrics import METRICS
from clearwood.models.decision import Decision, default_positive
from clearwood.models.model import Model, as_model
from clearwood.scorers.classifier import Classifier, estimator_name, fitted_classes, input_names
from clearwood.scorers.column import DIRECTIONS, SCALES, ScoreColumn, read_scores, score_column
from clearwood.scorers.external import named_frame, readable_columns

_NO_OUTCOMES = Schema((), ("no event", "the event"), (0, 1), "the outcome")


def own_model(subject: Any) -> Model | None:
    """Clearwood's model in it; None for a column's name, or for another library's classifier."""
    if isinstance(subject, str):
        return None
    try:
        return as_model(subject)
    except ClearwoodError:
        if hasattr(subject, "_learner") or getattr(subject, "refit", True) is False:
            raise
        return None


def as_scorer(
    subject: Any,
    X: Any,
    y: Any = None,
    *,
    positive: Any = None,
    threshold: float | None = None,
    scale: str | None = None,
    direction: str | None = None,
    weights: Any = None,
    weight_kind: str = "auto",
    roles: Sequence[str] = (),
    others: Collection[str] = (),
    like: Schema | None = None,
) -> Model:
    """A model as it is, or one around a fitted classifier or the name of a column of ``X``.

    Its ``predict_proba(X)`` is checked, and is NaN only where a column of scores is blank.
    :func:`labels_for` reads ``y`` by its classes, and its ``notes`` say how a column was read.

    ``roles`` are columns, such as the groups, that a classifier may not have been fitted on.
    A column's schema also has the ``others``. Without ``y``, it has the classes of ``like``.
    """
    check_choice("scale", scale, (*SCALES, None))
    check_choice("direction", direction, (*DIRECTIONS, None))
    is_number = isinstance(threshold, Real) and math.isfinite(threshold)
    if threshold is not None and not is_number:
        raise ClearwoodError(f"{option('threshold', threshold)} is no cut-off. Give a number.")
    if isinstance(subject, str):
        reading = {"scale": scale, "direction": direction, "threshold": threshold}
        return _column(subject, X, y, positive, like, others, weights, weight_kind, reading)
    if (model := own_model(subject)) is None:
        model = _classifier(subject, X, y, positive, [*roles, _name(weights)])
    return model if threshold is None else _at_threshold(model, positive, threshold)


def labels_for(model: Model, y: Any, rows: int) -> Ints:
    """Class codes. A column of scores sets one class against all the others."""
    if isinstance(model, ScoreColumn):
        event, other = (model.schema.classes[model.positive_class - at] for at in (0, 1))
        if other == _not(event):
            schema, codes = _classes_in(y, rows)
            is_event = codes == schema.classes.index(event)
            return np.where(codes == UNLABELLED, codes, is_event).astype(np.int32)
    return read_classes(model.schema, y, rows)


def columns_read(model: Model, X: Any, names: Iterable[str]) -> set[str] | None:
    """Those of these columns that its answers depend on; None for a column of scores."""
    if isinstance(model, ScoreColumn):
        return None
    if isinstance(model, Classifier):
        return model.reads(X, names)
    return {each.column.name for each in model.reader.inputs}.intersection(names)


def _column(
    name: str,
    X: Any,
    y: Any,
    positive: Any,
    like: Schema | None,
    others: Collection[str],
    weights: Any,
    weight_kind: str,
    reading: dict[str, Any],
) -> ScoreColumn:
    frame = named_frame(X)
    if name not in frame:
        hint = suggestion(name, frame.columns)
        raise ClearwoodError(f"There is no column {name!r} of scores, nor such a model. {hint}")
    if name == _name(y):
        raise ClearwoodError(f"{name!r} is the outcome itself. Name the column of scores.")
    schema, labels, code = _two_classes(y, len(frame), positive, like)
    # Whether weights are counts shows only in whole rows.
    names = others if weights is None else frame.columns
    names = [each for each in names if each not in (name, _name(y), _name(weights))]
    found = {Column(name, Kind.NUMERIC): read_scores(X, name)} | dict(
        readable_columns(frame, names)
    )
    rows = Table(replace(schema, columns=tuple(found)), np.array([*found.values()]).T, labels)
    rows = read_weights(weights, weight_kind, rows)
    columns = tuple(column for column in found if column.name == name or column.name in others)
    schema = replace(_with_columns(schema, columns, X), weight_kind=rows.weight_kind)
    return score_column(name, X, rows, schema, code, **reading)


def _classifier(estimator: Any, X: Any, y: Any, positive: Any, roles: Sequence[str]) -> Classifier:
    own, frame = fitted_classes(estimator), named_frame(X)
    if own is None and y is None:
        raise ClearwoodError(
            f"This {type(estimator).__name__} has no classes_. Fit it, or give the outcomes."
        )
    if own is None:
        own = list(_classes_in(y, len(frame))[0].classes)
    classes = tuple(sorted(own, key=lambda label: (isinstance(label, str), label)))
    schema = Schema((), classes, tuple(range(len(classes))), str(_name(y) or "class"))
    totals = np.ones(len(classes))
    if y is not None:
        codes = _same_classes(estimator, schema, y, len(frame))
        totals = np.bincount(codes + 1, None, 3)[1:].astype(np.float64)
    code = None if positive is None else schema.class_code(positive, _flag("positive"))
    if code is None and len(classes) == 2:
        code = default_positive(schema, totals.clip(1), None)
    inputs = input_names(estimator, X, [_name(y)], roles)
    columns = tuple(column for column, _ in readable_columns(frame, inputs))
    if not columns:  # such as free text alone
        columns = (Column(inputs[0], Kind.NOMINAL),)
    return Classifier(
        schema=_with_columns(schema, columns, X),
        named_positive=code,
        estimator=estimator,
        inputs=inputs,
        places=tuple(map(own.index, classes)),
    )


def _same_classes(estimator: Any, schema: Schema, y: Any, rows: int) -> Ints:
    try:
        return read_classes(schema, y, rows)
    except ClearwoodError:
        if (labels := as_series(y)).shape != (rows,):
            raise
        raise ClearwoodError(
            f"{estimator_name(estimator)} has other classes than the outcome: it predicts "
            f"{listing(schema.classes)}, and {schema.target!r} holds "
            f"{listing(labels.dropna().unique().tolist())}. Give the labels as it learned them."
        ) from None


def _two_classes(y: Any, rows: int, positive: Any, like: Schema | None) -> tuple[Schema, Ints, int]:
    """The classes of a column of scores, each row's code, and the code of the one that it is of."""
    if like is not None and len(like.classes) == 2:
        schema = Schema((), like.classes, like.precedence, like.target)
    elif y is None:
        named = _NO_OUTCOMES.classes if positive is None else (_not(positive), positive)
        return replace(_NO_OUTCOMES, classes=named), np.full(rows, UNLABELLED, np.int32), 1
    else:
        schema = _classes_in(y, rows)[0]
    if y is not None and positive is not None and schema.classes[0] == _not(positive):
        schema = _classes_in(y, rows)[0]  # the other score is of one class among several too
    codes = np.full(rows, UNLABELLED, np.int32) if y is None else read_classes(schema, y, rows)
    code = None if positive is None else schema.class_code(positive, _flag("positive"))
    if len(schema.classes) == 2:
        totals = np.bincount(codes + 1, minlength=3)[1:].astype(np.float64)
        return schema, codes, default_positive(schema, totals, None) if code is None else code
    if code is None:
        raise ClearwoodError(
            f"A score is of one class, but {schema.target!r} has {listing(schema.classes)}. Name "
            f"the one that it is of with {option('positive')}."
        )
    event = schema.classes[code]
    codes = np.where(codes == UNLABELLED, codes, codes == code).astype(np.int32)
    return Schema((), (_not(event), event), (0, 1), schema.target), codes, 1


def _classes_in(y: Any, rows: int) -> tuple[Schema, Ints]:
    """As for learning, but with no warning of the rows that have no label."""
    labels = as_series(y)
    if isinstance(labels, pd.Series) and labels.hasnans:
        schema = learn_classes(labels.dropna(), int(labels.count()))[0]
        return schema, read_classes(schema, y, rows)
    return learn_classes(y, rows)


def _with_columns(schema: Schema, columns: tuple[Column, ...], X: Any) -> Schema:
    """The others are left out, so that an array's columns keep their places."""
    kept = {column.name for column in columns}
    if as_input(X)[1] is not None:
        return replace(schema, columns=columns)
    places = {name: at for at, name in enumerate(named_frame(X))}
    rest = tuple((at, name) for name, at in places.items() if name not in kept)
    columns = tuple(sorted(columns, key=lambda column: places[column.name]))
    return replace(schema, columns=columns, named=False, left_out=rest)


def _at_threshold(model: Model, positive: Any, threshold: float) -> Model:
    if not 0 <= threshold <= 1:
        raise ClearwoodError(
            f"{option('threshold', threshold)} is no risk. For a model, give one from 0 to 1."
        )
    if positive is not None:
        code = model.schema.class_code(positive, _flag("positive"))
    elif len(model.classes) == 2 or model.named_positive is not None:
        code = model.positive_class
    else:
        raise ClearwoodError(
            f"{option('threshold')} is the risk of one class. Name it with {option('positive')}."
        )
    if (estimate := model.estimate) is not None:  # its other figures were of another cut-off
        kept = [name for name, metric in METRICS.items() if metric.uses != "decisions"]
        figures = {name: value for name, value in estimate.metrics.items() if name in kept}
        estimate = replace(estimate, metrics=figures)
    decision = Decision(model.decision.costs, code, threshold)
    return replace(model, decision=decision, estimate=estimate)


def _not(label: Label) -> str:
    return f"not {label}"


def _name(values: Any) -> Any:
    return getattr(values, "name", None)


def _flag(name: str) -> str:
    return option(name).rstrip("=")
