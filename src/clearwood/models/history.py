"""How a model came to be, as plain data: the estimator that fitted it, and each edit since."""

import datetime
import inspect
import os
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any, Self, TypedDict

import numpy as np
import pandas as pd

from clearwood.checks.findings import is_silenced
from clearwood.data.sample import Sample
from clearwood.data.table import UNLABELLED
from clearwood.models.effect import Effect

_SCALARS = (str, bytes, int, float, Decimal, datetime.date, datetime.time, datetime.timedelta)
_WITHOUT_EFFECT = {"n_jobs"}  # on the model, whose file must be the same on any number of cores


@dataclass(frozen=True)
class Unrecorded:
    """Stands for a value that is not plain data, such as a function or a random generator."""

    type_name: str


class RowCounts(TypedDict):
    """The rows that were given. Those that are in neither of the other counts had no weight."""

    given: int
    unlabelled: int
    used: list[int]  # by class


class FitContext(TypedDict, total=False):
    """What a script and a model document need beside the settings. It has no path and no row."""

    rows: RowCounts
    by_name: bool  # whether it was a file or a frame, whose columns can be picked by their names
    silenced: list[str]  # the checks that would have left a column out
    warned: list[str]  # the findings that were raised, by the names that ``silence`` takes
    options: dict[str, Any]  # of ``clearwood.fit``, where that fitted it
    reading: dict[str, Any]  # of ``read_table``, where the rows came from a file
    set_aside: dict[str, str]  # by column that was not learned from: the option that named it


class EditContext(TypedDict, total=False):
    """What the numbers in an edit meant, and what the edit made stale."""

    rows: RowCounts
    weighted: bool  # whether those rows had weights
    lines: dict[int, list[str]]  # by number: the column and the text of a card's line
    bins: dict[str, list[Any]]  # of those lines' columns, as ``edit`` takes them
    nodes: dict[int, list[str]]  # by number: the conditions from a tree's root to that node
    estimate: dict[str, Any]  # of the model before the edit


def row_counts(sample: Sample) -> RowCounts:
    unlabelled = int(np.count_nonzero(sample.table.labels == UNLABELLED))
    used = np.bincount(sample.labels, minlength=sample.n_classes).tolist()
    return RowCounts(given=len(sample.table), unlabelled=unlabelled, used=used)


def sample_context(sample: Sample, X: Any) -> FitContext:
    """Of the sample that is being learned from, which was encoded from ``X``."""
    given = {name for name in getattr(X, "columns", ()) if isinstance(name, str)}
    by_name = isinstance(X, str | os.PathLike) or given.issuperset(sample.schema.input_names)
    named = [f"counter:{name}" for name in sample.schema.names if is_silenced("counter", name)]
    silenced = ["counter"] if is_silenced("counter") else named
    return FitContext(rows=row_counts(sample), by_name=by_name, silenced=silenced)


@lru_cache
def _defaults(kind: type) -> Mapping[str, Any]:
    return {name: each.default for name, each in inspect.signature(kind).parameters.items()}


@dataclass(frozen=True)
class FitRecord:
    """An estimator's class and the settings that differ from its defaults.

    A setting that is itself a Clearwood estimator is a record too.
    """

    estimator: str
    settings: Mapping[str, Any]
    context: FitContext = field(default_factory=FitContext, compare=False, repr=False)

    @classmethod
    def of(cls, estimator: Any) -> Self:
        kind: type = type(estimator)
        return cls.of_settings(kind.__name__, estimator.get_params(deep=False), _defaults(kind))

    @classmethod
    def of_settings(
        cls, name: str, settings: Mapping[str, Any], defaults: Mapping[str, Any]
    ) -> Self:
        """For the command line, which makes no estimator. ``name`` is that of its class."""
        keys = sorted(settings.keys() - _WITHOUT_EFFECT)
        given = {k: recorded(settings[k]) for k in keys if settings[k] is not defaults.get(k)}
        # By repr, since a setting may read 1 as a count and 1.0 as a share.
        return cls(
            name, {k: v for k, v in given.items() if repr(v) != repr(recorded(defaults.get(k)))}
        )


@dataclass(frozen=True)
class EditRecord:
    """One call of ``edit``. Files of formats 1 and 2 kept only the sentences."""

    sentences: tuple[str, ...]
    arguments: Mapping[str, Any] | None = None  # those given, but for the rows and their weights
    used_rows: bool = False  # whether it learned from rows, and so needs some to be repeated
    effect: Effect | None = None  # what it cost or gained, if it came with rows
    context: EditContext = field(default_factory=EditContext, compare=False, repr=False)

    @property
    def had_rows(self) -> bool:
        """Whether rows came with it, if only to measure it or to count the new scores."""
        return self.used_rows or bool(self.effect) or "measure" in (self.arguments or ())


def recorded(value: Any) -> Any:
    """A copy of an argument that is made of dicts, lists and the scalars that a file can hold."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Series([value]).iloc[0]
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, (*_SCALARS, pd.Interval, FitRecord)):
        return value
    if hasattr(value, "_learner"):
        return FitRecord.of(value)
    if isinstance(value, Mapping):
        return {_key(key): recorded(item) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(map(recorded, value), key=repr)
    if isinstance(value, Collection) and not isinstance(value, pd.DataFrame):
        return [recorded(item) for item in value]
    return Unrecorded(type(value).__name__)


def _key(key: Any) -> Any:
    return Unrecorded(type(key).__name__) if isinstance(key, tuple | Set) else recorded(key)
