"""What ``validate`` is given, as models and batches of rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from clearwood.checks import announce
from clearwood.checks.training import alignment_findings
from clearwood.data.frames import as_input, as_series
from clearwood.data.schema import Schema
from clearwood.data.weights import checked_weights
from clearwood.errors import ClearwoodError, counted, listing, option, suggestion
from clearwood.learners.profiling import score_class
from clearwood.models.model import Model
from clearwood.scorers import External, ScoreColumn, as_scorer, labels_for
from clearwood.scorers.external import named_frame
from clearwood.validation.scoring import Batches, RowsToScore

_BATCH_CELLS = 2**21


def read_scorers(
    model: Any,
    against: Any,
    X: Any,
    y: Any,
    weights: Any,
    roles: dict[str, Any],
    reference: Any,
    terms: dict[str, Any],
    reading: dict[str, Any],
) -> list[Model]:
    """The model, and any other. ``reading`` is for the first of them that is a column."""
    subjects = [model] if against is None else [model, against]
    scores = [each for each in subjects if isinstance(each, str)]
    if not scores and (given := [name for name, value in reading.items() if value is not None]):
        raise ClearwoodError(f"{option(given[0])} is for a column of scores. Leave it out.")
    named = [each if isinstance(each, str) else _name(each) for each in roles.values()]
    terms = terms | {"weights": weights, "roles": [*named, *scores]}
    if isinstance(model, str) and reference is not None:  # whose columns can be watched too
        watched = _describing(X, _name(y), _name(weights), *scores).columns
        terms["others"] = watched.intersection(named_frame(reference).columns).tolist()
    like = None
    if isinstance(model, str) and not isinstance(against, str | None):
        uncut: dict[str, Any] = terms | {"threshold": None}
        like = as_scorer(against, X, y, **uncut).schema
    first = as_scorer(model, X, y, like=like, **terms, **reading)
    if against is None:
        return [first]
    terms |= {"threshold": None, "others": (), "like": first.schema}
    if len(first.classes) == 2 and (code := positive_code(first, terms["positive"])) is not None:
        terms["positive"] = first.schema.classes[code]
    second = as_scorer(against, X, y, **terms, **({} if isinstance(model, str) else reading))
    if list(map(str, second.classes)) != list(map(str, first.classes)):
        raise ClearwoodError(
            f"The model predicts {listing(first.schema.classes)}, but the one in "
            f"{option('against')} {listing(second.schema.classes)}. Give one with the same classes."
        )
    return [first, second]


def batches_in_memory(
    models: list[Model], X: Any, y: Any, weights: Any, roles: dict[str, Any], reference: Any
) -> Batches:
    schema, (data, names) = models[0].schema, as_input(X)
    labels = None if y is None else labels_for(models[0], y, len(data))
    extras = {role: _column(data, names, given, role) for role, given in roles.items()}
    announce(misaligned := alignment_findings(X, y=y, **roles, sample_weight=weights))
    rows = RowsToScore(data, labels, _weights(schema, data, names, weights), extras)
    earlier = None
    if reference is not None:
        old, old_names = as_input(reference)
        given = old[name] if (name := _name(weights)) in (old_names or ()) else None
        given = given if isinstance(models[0], External) else None
        earlier = _in_batches(RowsToScore(old, weights=_weights(schema, old, old_names, given)))
    scores = [each.name for each in models if isinstance(each, ScoreColumn)]
    weight = weight_column(schema, names or ()) if weights is None else _name(weights)
    frame = _describing(data, schema.target, _name(y), weight, *scores)
    if names is None and schema.named and len(schema.input_names) == frame.shape[1]:
        frame = frame.set_axis(schema.input_names, axis=1)
    return Batches(
        rows=_in_batches(rows),
        reference=earlier,
        names={role: str(series.name) for role, series in extras.items()},
        expects_outcomes=y is not None,
        frame=lambda: frame,
        findings=misaligned,
        inputs=data,
    )


def _describing(X: Any, *others: Any) -> Any:
    """The rows by position, without the columns that have these other uses."""
    frame = named_frame(X).reset_index(drop=True)
    return frame.drop(columns=[name for name in frame if name in others])


def _name(values: Any) -> Any:
    return getattr(values, "name", None)


def weight_column(schema: Schema, names: Iterable[str]) -> str | None:
    """The column that the model was weighted by, if these rows have it.

    Weights that were computed from the outcome or from an input may merely have kept its name.
    """
    is_own = schema.weight not in (schema.target, *schema.input_names)
    return schema.weight if is_own and schema.weight in set(names) else None


def _weights(schema: Schema, data: Any, names: tuple[str, ...] | None, given: Any) -> Any:
    if given is None and (name := weight_column(schema, names or ())):
        given = _column(data, names, name, "sample_weight")
    return None if given is None else checked_weights(given, len(data))


def positive_code(model: Model, given: Any) -> int | None:
    if given is not None:
        return model.schema.class_code(given, option("positive").rstrip("="))
    named = model.decision.positive is not None or model.named_positive is not None
    if not named and (decided := model.tiers or model.rates) is not None:
        return decided.positive
    if model.estimate is not None and not named:
        return model.estimate.positive
    return score_class(
        model, model.profile.class_shares if model.profile else model.training_totals
    )


def _column(data: Any, names: tuple[str, ...] | None, given: Any, role: str) -> Any:
    if np.ndim(given) == 0:
        known = names or tuple(map(str, range(data.shape[1])))
        if str(given) not in known:
            raise ClearwoodError(
                f"{role} names {given!r}, which is not a column. {suggestion(given, known)}"
            )
        at = known.index(str(given))
        return pd.DataFrame(data, copy=False).iloc[:, at].rename(str(given))
    series = as_series(given)
    if series.shape != (len(data),):
        raise ClearwoodError(
            f"{role} has the shape {series.shape}. Name a column of X, or give one value for each "
            f"of its {counted(len(data), 'row')}."
        )
    return series.rename(series.name or {"by": "group", "time": "period"}[role])


def _in_batches(rows: RowsToScore) -> Iterator[RowsToScore]:
    """So that the table is never encoded whole."""
    size = max(_BATCH_CELLS // max(rows.inputs.shape[1], 1), 1_000)
    for start in range(0, len(rows.inputs), size):
        part = slice(start, start + size)
        yield RowsToScore(
            getattr(rows.inputs, "iloc", rows.inputs)[part],
            None if rows.labels is None else rows.labels[part],
            None if rows.weights is None else rows.weights[part],
            {role: series.iloc[part] for role, series in rows.extras.items()},
        )
