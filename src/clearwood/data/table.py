"""A table encoded once, with the derived forms that learners share."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.schema import Column, Schema, WeightKind
from clearwood.kernels.sorting import sorted_list

if TYPE_CHECKING:
    from clearwood.data.messages import Messages

Derived = TypeVar("Derived")
UNLABELLED = -1


class Memo(dict[Hashable, Any]):
    """Values built once among threads, and rebuilt rather than sent to another process."""

    def __init__(self) -> None:
        self.lock = threading.RLock()

    def get_or_build(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        with self.lock:
            if key not in self:
                self[key] = build()
            found: Derived = self[key]
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()


@dataclass(frozen=True, eq=False)
class Table:
    """Immutable. It shares representation between samples, never statistics."""

    schema: Schema
    values: Floats  # rows x columns, in either order; a level is its code, and NaN is missing
    labels: Ints | None = None  # class codes or UNLABELLED; None in a table to be predicted
    weights: Floats | None = None  # the user's, scaled to add up to their evidence in rows
    real: "Table | None" = None  # where some rows are made up, the table that they came from
    weight_kind: WeightKind | None = None
    # By column of free text. Once the derived columns are in ``values``, no model needs these.
    texts: Mapping[str, "Messages"] = field(default_factory=dict, kw_only=True, repr=False)
    _memo: Memo = field(default_factory=Memo, init=False, repr=False)
    _sorted: Memo = field(default_factory=Memo, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def cases(self) -> Floats | None:
        """How many cases each row stands for. None where each is one, whatever its weight."""
        return None if self.weight_kind == "sampling" else self.weights

    def column(self, name: str) -> Floats:
        return self.values[:, self.schema.positions[name]]

    def take(self, rows: Array | slice) -> "Table":
        """Some rows, as a table of their own."""
        labels = None if self.labels is None else self.labels[rows]
        weights = None if self.weights is None else self.weights[rows]
        texts = {name: messages.take(rows) for name, messages in self.texts.items()}
        is_by_column = self.values.flags.f_contiguous and np.asarray(rows).dtype.kind == "i"
        values = (
            self.values.T.take(np.asarray(rows), axis=1).T if is_by_column else self.values[rows]
        )
        return Table(
            self.schema, values, labels, weights, weight_kind=self.weight_kind, texts=texts
        )

    def derived(self, key: Hashable, build: Callable[[], Derived]) -> Derived:
        """What ``build`` gives, computed once for this table."""
        return self._memo.get_or_build(key, build)

    @property
    def all_rows(self) -> Ints:
        return np.arange(len(self), dtype=np.int32)

    @property
    def cells(self) -> tuple[Floats, int, int]:
        """For kernels, whatever the order: the flat values, a row's step and a column's step."""
        flat = self.values.ravel("K").view()
        flat.flags.writeable = False  # one signature, for writable and read-only input alike
        rows, columns = self.values.shape
        return (flat, columns, 1) if self.values.flags.c_contiguous else (flat, 1, rows)

    def sorted_list(self, column: int) -> Array:
        """A column without levels, as :func:`kernels.sorting.sorted_list` gives it."""
        return self._sorted.get_or_build(column, lambda: sorted_list(self.values[:, column]))

    def conform(self, schema: Schema) -> "Table":
        """The same rows in the level codes of ``schema``, and with its derived columns.

        A level that a column lacks becomes its ``other`` level, or else missing.
        """
        if schema.columns is self.schema.columns or schema.columns == self.schema.columns:
            return self
        return self.under(schema)

    def under(self, schema: Schema) -> "Table":
        """As :meth:`conform`, but always with that very schema."""
        values, given = self.values, self.schema.given
        if is_rederived := self.schema.columns[given:] != schema.columns[given:]:
            values = self._rederived(schema)
        pairs = zip(self.schema.columns[:given], schema.columns[: schema.given], strict=True)
        for index, (old, new) in enumerate(pairs):
            if old.levels != new.levels[: len(old.levels)]:
                values = self.values.copy(order="K") if values is self.values else values
                codes = np.nan_to_num(values[:, index], nan=-1).astype(np.intp)
                values[:, index] = _new_codes(old, new)[codes]
        table = replace(self, schema=schema, values=values)
        if not is_rederived:
            object.__setattr__(table, "_sorted", self._sorted)  # the numbers are the same
        return table

    def _rederived(self, schema: Schema) -> Floats:
        values = np.empty((len(self), len(schema.columns)), order="F")
        values[:, : schema.given] = self.values[:, : schema.given]
        new: dict[str, dict[int, Column]] = {}
        for index, column in enumerate(schema.columns[schema.given :], schema.given):
            at = self.schema.positions.get(column.name)
            if at is not None and self.schema.columns[at] == column:
                values[:, index] = self.values[:, at]
            else:
                new.setdefault(str(column.source), {})[index] = column
        for source, columns in new.items():
            self.texts[source].fill(values, columns)
        return values


def _new_codes(old: Column, new: Column) -> Floats:
    """By old code, and last for a missing value."""
    unlisted = np.nan if new.other is None else new.other
    return np.array([*(new.codes.get(level, unlisted) for level in old.levels), np.nan])
