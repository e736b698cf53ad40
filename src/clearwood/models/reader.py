"""How a model reads the rows that it is given, and checks them against its training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Bools, Floats
from clearwood.checks import Expected, RowCheck, announce
from clearwood.checks.scoring import MANY
from clearwood.checks.unknown import Known
from clearwood.data.encode import encode_for
from clearwood.data.float32 import float32_columns, move_onto_short_cuts, twins, with_twins_read
from clearwood.data.frames import as_input
from clearwood.data.inputs import Input
from clearwood.data.records import RecordReader
from clearwood.data.schema import Kind, Level, Schema
from clearwood.data.table import Table
from clearwood.models.profile import Profile
from clearwood.models.unknown import Unknown


@dataclass(frozen=True, eq=False)
class RowReader:
    schema: Schema
    used: Bools  # by column
    unknown: Unknown | None
    profile: Profile | None
    # The column and the number of each test that a float32 could fall on the wrong side of.
    float32_tests: tuple[Array, Floats]

    def encode(
        self,
        X: Any,
        labels: Any = None,
        *,
        user: str = "the model",
        check: RowCheck | None = None,
        every_column: bool | frozenset[str] = False,
    ) -> Table:
        """The user's rows as a table with this schema, and a warning of what is amiss in them.

        For rows that come in batches, give one ``check`` and announce its findings at the end.
        Columns that the model does not use may hold anything, unless ``every_column`` is wanted.
        The table then has every level of ``X`` too, and must be conformed to the model's schema.
        A set of names in its place asks that of those columns alone.
        """
        if labels is None and check is None and not every_column and (rows := self._usual_rows(X)):
            return Table(self.schema, np.array(rows, np.float64))
        wanted = frozenset(self.schema.names) if every_column is True else every_column
        own = check or RowCheck(self.expected)
        if by_dtype := self.schema.float32_rule == "by_dtype":
            X = as_input(X)[0]
        table = encode_for(
            self.schema,
            X,
            labels,
            user=user,
            unused=self.unused_names - wanted if wanted else self.unused_names,
            observe=own.observe,
            every_level=every_column,
        )
        if by_dtype:  # widening such columns has copied them
            columns, cuts = self.float32_tests
            for at in np.flatnonzero(float32_columns(self.schema, X)):
                move_onto_short_cuts(table.values[:, at], cuts[columns == at])
        elif (values := with_twins_read(table.values, self._twins)) is not table.values:
            table = replace(table, values=values)
        own.add(table)
        if check is None:
            announce(own.findings())
        return table

    def _usual_rows(self, X: Any) -> list[list[float]]:
        """A few dicts, as a service scores them, if all can be read and none needs a warning."""
        rows = []
        for record in X if type(X) is list and len(X) < MANY else ():
            if (row := self._records(record)) is None or not self.expected.is_usual(row):
                return []
            rows.append(row)
        return rows

    @cached_property
    def _records(self) -> RecordReader:
        return RecordReader(self.schema, self._twins, self._are_rare)

    def _are_rare(self, reading: Input, levels: list[Level]) -> bool:
        return self.used[reading.index] and not self.expected.known.new_levels(reading, levels)

    def unknown_values(self, X: Any) -> pd.DataFrame:
        check = RowCheck(self.expected, refuses=False)
        none = np.zeros(len(self.encode(X, check=check)), bool)
        names = [each.column.name for each in self.inputs]
        index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(none))
        return pd.DataFrame({name: check.unknown.flags.get(name, none) for name in names}, index)

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """How the values of each used column are read."""
        refuses, complete = self.unknown == "refuse", set(self.schema.complete_columns or ())
        return tuple(
            replace(
                each,
                aliases={**each.aliases, **self._twins.get(each.index, {})},
                refuses_missing=refuses and each.column.name in complete,
                refuses_other=refuses and each.column.has_levels,
            )
            for each in compress(self.schema.inputs[: self.schema.given], self.used)
        )

    @cached_property
    def unused_names(self) -> frozenset[str]:
        """The columns that no prediction reads, which may therefore hold anything."""
        return frozenset(compress(self.schema.names, ~self.used))

    @cached_property
    def expected(self) -> Expected:
        """What new rows are checked against."""
        columns = self.profile.columns if self.profile else None
        names = self.schema.complete_columns
        if names is None:  # the profile's rows may be only some of them
            names = tuple(compress(self.schema.names, (not c.shares[0] for c in columns or ())))
        complete = frozenset(names)
        inputs = [each for each in self.inputs if each.column.name in complete]
        known = Known(self.inputs, inputs, self.unknown, self._has_seen if columns else None)
        given = self.used & (np.arange(len(self.used)) < self.schema.given)
        return Expected.of(self.schema, given, columns, known)

    def _has_seen(self, index: int, levels: Sequence[Level]) -> Bools:
        assert self.profile is not None
        return self.profile.columns[index].has_seen(levels)

    @cached_property
    def _twins(self) -> dict[int, dict[float, float]]:
        """By numeric column: the tested numbers, by the float32 that stands for each."""
        columns, numbers = self.float32_tests
        tested = np.unique(columns).tolist() if self.schema.float32_rule == "by_value" else []
        numeric = (at for at in tested if self.schema.columns[at].kind is Kind.NUMERIC)
        return {at: own for at in numeric if (own := twins(numbers[columns == at]))}
