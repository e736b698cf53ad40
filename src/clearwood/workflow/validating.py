"""``validate`` on a path or a frame that holds its outcome, a batch at a time."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from clearwood import validation
from clearwood.arrays import Floats
from clearwood.data.draw import Draw
from clearwood.data.schema import Schema
from clearwood.data.target import read_classes
from clearwood.data.text.numbers import MISSING_SPELLINGS
from clearwood.data.weights import checked_weights
from clearwood.errors import ClearwoodError
from clearwood.io.options import names_meant
from clearwood.models.model import Model
from clearwood.parallel import progress
from clearwood.scorers import own_model
from clearwood.validation.inputs import weight_column
from clearwood.validation.results import Validation
from clearwood.validation.scoring import Batches, RowsToScore
from clearwood.workflow.options import (
    FileOptions,
    TableOptions,
    extending,
    flag,
    grouped,
    is_path,
    names_of,
)
from clearwood.workflow.reading import (
    batches_of,
    column_named,
    column_or_values,
    ignored_columns,
    in_memory,
    read_model,
    read_rows,
)
from clearwood.workflow.remarks import note, watching, write_report
from clearwood.writing import check_writable

_MOST_DRAWN, _FEWEST_DRAWN, _DRAWN_CELLS = 200_000, 10_000, 2**22


@extending(validation.validate)
def validate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    no_outcomes: bool = False,
    report: Any = None,
    **options: Any,
) -> Validation:
    """Models and tables may also be paths, and ``y`` the name of a column. For a Clearwood model, a
    file is read in batches, and its outcome is the column that the model learned, unless ``y``
    names another or ``no_outcomes`` is true. ``report`` and the reading options are as for
    :func:`fit`.
    """
    own = signature(validation.validate).parameters.keys() - names_of(TableOptions)
    terms = {name: options.pop(name) for name in own & options.keys()}
    [reading] = grouped(options, TableOptions)
    check_writable(report, model, X, terms.get("reference"), terms.get("against"))
    if no_outcomes and y is not None:
        raise ClearwoodError(
            f"{flag('target')} names an outcome, but {flag('no_outcomes')} says that there is "
            "none. Give only one."
        )
    notes: list[str] = []
    with watching(reading) as warned:
        model, other = opened_scorer(model, X), opened_scorer(terms.pop("against", None), X)
        named = y, terms.get("by"), terms.get("time"), reading.weight
        are_own = isinstance(model, Model) and isinstance(other, Model | None)
        if are_own and is_path(X) and all(isinstance(each, str | None) for each in named):
            X, y = _from_file(model, other, X, y, no_outcomes, terms, reading, notes), None
        else:
            X, y, terms["sample_weight"] = _whole(model, other, X, y, no_outcomes, reading)
            X = _without_ignored(X, reading, model, other, terms.get("by"), terms.get("time"))
            if (reference := terms.get("reference")) is not None:
                plain = replace(reading, weight=None)
                terms["reference"] = _whole(model, None, reference, None, True, plain)[0]
        terms |= {"against": other, "weight_kind": reading.weight_kind}
        result = validation.validate(model, X, y, **terms)
    result = replace(result, warnings=tuple(warned))
    write_report(result, report, notes, warned)
    return result


def opened_scorer(subject: Any, X: Any) -> Any:
    """Clearwood's model in it, if any. Text names a column, unless it names only a file."""
    if not is_path(subject):
        return None if subject is None else own_model(subject) or subject
    if isinstance(subject, str):
        path = Path(subject).expanduser()
        is_file = path.suffix == ".model" or (os.path.exists(path) and not path.is_dir())  # noqa: PTH110
        if not is_file or subject in getattr(X, "columns", ()):
            return subject
    return read_model(subject)


def _whole(
    model: Any, other: Any, X: Any, y: Any, no_outcomes: bool, options: TableOptions
) -> tuple[Any, Any, Any]:
    """The rows, labels and weights, all at once. A score's direction takes every row to tell."""
    own = next((each for each in (model, other) if isinstance(each, Model)), None)
    if is_path(X) and y is None and not no_outcomes:
        if own is None:
            raise ClearwoodError(
                f"Name the outcome's column with {flag('target')}; or, if it is not known yet, "
                f"give {flag('no_outcomes')}."
            )
        y = None if isinstance(model, Model) and not isinstance(other, str) else own.schema.target
    if isinstance(model, Model):
        frame, y, weights = in_memory(X, y, options, model)
        frame = _typed(frame, model.schema) if is_path(X) else frame
    elif is_path(X) or is_path(y) or is_path(options.weight) or options.missing or options.ignore:
        frame = read_rows(X, options, y if isinstance(y, str) else None).frame
        y = column_or_values(frame, y, "target") if isinstance(y, str) else y
        weights = column_or_values(frame, options.weight, "weight")
    else:
        frame, weights = X, options.weight
    return frame, y, weights


def _without_ignored(X: Any, options: TableOptions, *users: Any) -> Any:
    """A column that one of these models reads, or that one of these options names, stays."""
    if not options.ignore:
        return X
    needed = {each for each in users if isinstance(each, str)}
    needed.update(*(each.schema.input_names for each in users if isinstance(each, Model)))
    return X.drop(columns=[n for n in ignored_columns(options, list(X.columns)) if n not in needed])


def _from_file(
    model: Model,
    other: Model | None,
    data: Any,
    target: str | None,
    no_outcomes: bool,
    terms: dict[str, Any],
    options: TableOptions,
    notes: list[str],
) -> Batches:
    roles = {role: terms[role].strip() for role in ("by", "time") if terms.get(role)}
    # To ignore the outcome's column is to ask for monitoring without it, too.
    ignored = names_meant(options.ignore, [model.schema.target])
    has_outcomes = not no_outcomes and bool(target or model.schema.target not in ignored)
    used_by_other = set(other.schema.names) - other.reader.unused_names if other else set()
    unused = model.reader.unused_names - used_by_other
    rows = _NewRows(model.schema, options, options.weight, has_outcomes, unused, notes)
    reference = terms.get("reference")
    return Batches(
        rows=rows.to_validate(data, target, roles, other.schema if other else None),
        reference=None if reference is None else rows.of_reference(reference),
        names=roles,
        expects_outcomes=has_outcomes,
        frame=rows.drawn,
    )


@dataclass
class _NewRows:
    schema: Schema
    options: FileOptions
    weight: str | None  # None for the column that the model was weighted by, if a file has it
    has_outcomes: bool
    unused: frozenset[str] = frozenset()  # columns that no model reads, which may hold anything
    notes: list[str] = field(default_factory=list)  # how the files were read
    _draw: Draw | None = None
    _rows: int = 0

    def to_validate(
        self, data: Any, target: str | None, roles: Mapping[str, str], other: Schema | None
    ) -> Iterator[RowsToScore]:
        """``roles`` names the columns for ``by`` and ``time``."""
        schema = replace(self.schema, target=(target or self.schema.target).strip())
        for number, frame in enumerate(self._frames(data, _with(schema, other), *roles.values())):
            names = list(frame.columns)
            labels = None
            if target or (self.has_outcomes and schema.target in names):
                given = frame[column_named(schema.target, names, "target")]
                labels = read_classes(schema, given, len(frame))
            elif self.has_outcomes and not number:
                note(
                    f"The table has no column {schema.target!r}, so only stability is checked, "
                    "and the model cannot pass. If the outcome has another name, give it with "
                    f"{flag('target')}; if it is not known yet, give {flag('no_outcomes')}."
                )
            own_weight = self._own_weight(names)  # which also checks the names in ``ignore``
            weights = _weights(frame, self.weight or own_weight)
            extras = {r: frame[column_named(name, names, r)] for r, name in roles.items()}
            weight = (self.weight or own_weight or "").strip()
            others = {schema.target, weight, *ignored_columns(self.options, names)}
            self._keep(frame.drop(columns=list(others), errors="ignore"), number)
            yield RowsToScore(self._inputs(frame), labels, weights, extras)

    def drawn(self) -> Any:
        """Some of the rows that were validated, so that memory stays flat."""
        assert self._draw is not None
        return _typed(self._draw.frame, self.schema)

    def _keep(self, frame: Any, seed: int) -> None:
        start, self._rows = self._rows, self._rows + len(frame)
        frame = frame.set_axis(range(start, self._rows))
        most = int(np.clip(_DRAWN_CELLS // (frame.shape[1] or 1), _FEWEST_DRAWN, _MOST_DRAWN))
        draw = Draw.of(frame, np.ones(len(frame)), most, seed)
        self._draw = self._draw.merged(draw) if self._draw else draw

    def of_reference(self, data: Any) -> Iterator[RowsToScore]:
        for frame in self._frames(data, self.schema):
            given = self.weight and self.weight.strip() in frame
            weights = _weights(frame, self.weight if given else self._own_weight(list(frame)))
            yield RowsToScore(self._inputs(frame), weights=weights)

    def _own_weight(self, names: list[str]) -> str | None:
        ignored = ignored_columns(self.options, names)
        return weight_column(self.schema, [name for name in names if name not in ignored])

    def _frames(self, data: Any, schema: Schema, *typed: str) -> Iterator[Any]:
        typed += tuple(name.strip() for name in (self.weight, schema.weight) if name)
        with progress("Scoring", 1.0) as advance:
            for batch in batches_of(data, self.options, schema, self.unused, typed=typed):
                self.notes.extend(batch.notes)
                yield batch.frame
                advance(min(batch.done, 0.999))

    def _inputs(self, frame: Any) -> Any:
        """A model of an array takes columns by position, so the outcome and the like must go."""
        if self.schema.named:
            return frame
        names = list(self.schema.input_names)
        return frame[names] if set(names) <= set(frame.columns) else frame.iloc[:, : len(names)]


def _typed(frame: Any, schema: Schema) -> Any:
    """A file's columns that the model lacks come as text. Here numbers and dates are read."""
    texts = [n for n in frame if n not in schema.positions and is_string_dtype(frame[n].dtype)]

    def numbers(cells: Any) -> Any:
        cells = cells.astype(str).str.replace(",", ".") if schema.decimal_comma else cells
        return pd.to_numeric(cells, errors="coerce")

    def dates(cells: Any) -> Any:
        return pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)

    typed = {}
    for name in texts:
        some = frame[name].dropna().iloc[:1_000]
        some = some[~some.isin(MISSING_SPELLINGS)]
        if read := next((f for f in (numbers, dates) if f(some).notna().all()), None):
            typed[name] = read(frame[name])
    return frame.assign(**typed)


def _with(schema: Schema, other: Schema | None) -> Schema:
    """To read by: with another model's columns and levels too."""
    columns = {column.name: column for column in schema.as_given().columns}
    for theirs in other.as_given().columns if other else ():
        ours = columns.setdefault(theirs.name, theirs)
        if ours.has_levels:
            levels = tuple(dict.fromkeys([*ours.levels, *theirs.levels]))
            columns[ours.name] = replace(ours, levels=levels)
    return replace(schema, columns=tuple(columns.values()))


def _weights(frame: Any, name: str | None) -> Floats | None:
    if name is None:
        return None
    given = frame[column_named(name, list(frame.columns), "weight")]
    # One batch may have no weight at all, though the file has.
    return np.zeros(len(given)) if given.eq(0).all() else checked_weights(given, len(given))
