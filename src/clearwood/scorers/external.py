"""What the scorers that Clearwood did not fit have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.columns import is_identifier, learn_column, read_column
from clearwood.data.frames import as_input
from clearwood.data.free_text.finding import is_free_text
from clearwood.data.schema import Column, Kind, Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError
from clearwood.models.model import Model
from clearwood.models.reader import RowReader
from clearwood.models.state import State


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class External(Model):
    """It scores the user's own rows. Its schema is that of the table under review, since what it
    learned from is unknown."""

    kind: ClassVar[str] = "external"

    def classify_rows(self, X: Any) -> tuple[Floats, Ints]:
        """The probabilities and the class codes. A row with no score has NaN probabilities."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        return self.classes.take(self.classify_rows(X)[1])

    def predict_proba(self, X: Any) -> Floats:
        return self.classify_rows(X)[0]

    @cached_property
    def reader(self) -> RowReader:
        """It checks nothing, for no value can be called new or out of range."""
        unchecked = np.zeros(len(self.schema.columns), bool)
        return RowReader(self.schema, unchecked, None, None, self._float32_tests())

    @property
    def size(self) -> int:
        return 0

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        return self.classify(table, rows)[0]

    def _body(self) -> str:
        return ""

    def _state(self) -> State:
        raise ClearwoodError(f"Only Clearwood's own models are saved, and this is: {self.summary}.")

    @classmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        raise ValueError("an external model is never saved")


def classify_rows(model: Model, X: Any, table: Table) -> tuple[Floats, Ints]:
    """Any model's probabilities and class codes for rows that ``table`` has encoded."""
    return model.classify_rows(X) if isinstance(model, External) else model.classify(table)


def has_risks(model: Model) -> bool:
    """False for points, whose probabilities only rank the rows."""
    return getattr(model, "scale", "risk") != "points"


def named_frame(X: Any) -> Any:
    """The rows as a frame whose names are text. An array's columns are x0, x1 and so on."""
    data, names = as_input(X)
    names = names or tuple(f"x{at}" for at in range(data.shape[1]))
    return pd.DataFrame(data, copy=False).set_axis(names, axis=1)


def readable_columns(
    frame: Any, names: Iterable[str], like: Schema | None = None
) -> Iterator[tuple[Column, Floats]]:
    """Those of these columns that are neither ids nor free text, each with its finite values.

    Those that have levels in the schema ``like`` have levels here too, in any order that it has.
    """
    known = {column.name: column for column in like.columns} if like else {}
    for name in names:
        column = known.get(name)
        is_text = column.kind is Kind.TEXT if column else is_free_text(name, frame[name])
        if is_text or frame[name].dtype.kind == "c":
            continue
        if column and column.kind is Kind.ORDINAL:
            yield column, read_column(column, frame[name])[0]
            continue
        nominal = bool(column and column.has_levels)
        column, values = learn_column(name, frame[name], nominal=nominal, order=None)
        if not is_identifier(column, values):
            infinite = np.isinf(values)
            yield column, np.where(infinite, np.nan, values) if infinite.any() else values
