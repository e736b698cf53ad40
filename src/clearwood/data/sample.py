"""Weighted rows of a table: the only thing that a learner sees."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.columns import binary_columns, read_column
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.data.table import UNLABELLED, Table
from clearwood.parallel import side_by_side

# A level is rare, and is not named, if it has fewer cases than this and less than this share.
_HANDFUL, _RARE_SHARE = 5, 0.02


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    rows: Ints  # distinct and rising; a row drawn twice has twice the weight
    weights: Floats  # positive, one per entry of rows; they add up to the evidence, in rows
    costs: Floats | None = None  # actual x predicted, where the user gave costs
    whole_schema: Schema | None = None  # once narrowed: the schema with every row's levels
    # For a learner that tests models on rows that it holds out. The arrays are by row of the table.
    groups: Array | None = None  # codes
    times: Array | None = None  # ranks; -1 for no time
    real: "Sample | None" = None  # where some rows are made up, the sample that they came from

    @classmethod
    def of(cls, table: Table, rows: Array | None = None) -> "Sample":
        """The given rows (all by default; repeats add up), less those with no label or weight."""
        assert table.labels is not None
        weights = (table.labels != UNLABELLED).astype(np.float64)
        if rows is not None:
            weights *= np.bincount(rows, minlength=len(table))
        if table.weights is not None:
            weights *= table.weights
        kept = np.flatnonzero(weights != 0)  # many times quicker than on the numbers
        return cls(table, kept.astype(np.int32), weights[kept])

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def n_classes(self) -> int:
        return len(self.table.schema.classes)

    @cached_property
    def labels(self) -> Ints:
        assert self.table.labels is not None
        return self.table.labels.take(self.rows)

    @cached_property
    def class_totals(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.n_classes).astype(np.float64)

    @cached_property
    def cases(self) -> Floats:
        """How many cases each row is, whatever it has been weighted by. Least sizes count these."""
        counts = self.table.cases
        return np.ones(len(self)) if counts is None else counts.take(self.rows)

    def column(self, index: int) -> Floats:
        values = self.table.values[:, index]
        return values.copy() if len(self) == len(values) else values[self.rows]

    def parts(self, rows: int) -> list[slice]:
        """Consecutive stretches of at most so many of its rows."""
        return [slice(start, start + rows) for start in range(0, len(self), rows)]

    def values(self, part: slice) -> Floats:
        """Row x column, for a stretch of its rows."""
        return self.table.values[part if len(self) == len(self.table) else self.rows[part]]

    def reweighted(self, weights: Array) -> "Sample":
        """The same rows with other weights. A row of weight 0 drops out."""
        weights = np.asarray(weights, np.float64)
        kept = weights > 0
        if kept.all():
            return replace(self, weights=weights)
        at = np.flatnonzero(kept)
        return replace(self, rows=self.rows.take(at), weights=weights.take(at))

    def class_scale(self, factors: Floats) -> Floats:
        """``factors``, one per class, rescaled so that they leave the total weight as it is."""
        return factors * float(self.class_totals.sum() / (self.class_totals @ factors))

    @cached_property
    def regrets(self) -> Floats:
        """What each prediction loses against the best one for that class; 0 or 1 with no costs."""
        if self.costs is None:
            return 1 - np.eye(self.n_classes)
        regrets: Floats = self.costs - self.costs.min(axis=1, keepdims=True)
        return regrets

    @cached_property
    def cost_factors(self) -> Floats:
        """A factor per class that makes the fewest errors mean the least cost.

        It is exact for two classes, and wherever a cost depends on the actual class alone.
        """
        stakes = self.regrets.sum(axis=1)
        if self.costs is None or not stakes.any():
            return np.ones(self.n_classes)
        return self.class_scale(np.maximum(stakes, 1e-6 * stakes.max()))

    def cost_weighted(self) -> "Sample":
        """The sample to search on, with costs as weights. Divide counts by ``cost_factors``."""
        if self.costs is None:
            return self
        return Sample(self.table, self.rows, self.weights * self.cost_factors[self.labels])

    def narrowed(self) -> "Sample":
        """The same rows under the schema that they would have had as a table of their own."""
        if len(self) == len(self.table):
            return self
        columns = list(self.table.schema.columns)
        for index in binary_columns(self.table.schema, self.table.values, self.rows):
            columns[index] = replace(columns[index], binary=True)
        for index, column in enumerate(columns):
            if column.has_levels and not column.declared and not column.has_other:
                present = np.flatnonzero(self.level_cases(index))
                columns[index] = column.with_levels(column.levels[code] for code in present)
        return self._with_columns(columns)

    def pooled(self, named: Mapping[int, Collection[Level]], *, keep_rare: bool) -> "Sample":
        """With one more level in each nominal column, for rare levels and for any new ones.

        Rare levels are often personal, and too few to learn from. Those ``named``, by column, are
        kept.
        """
        columns = list(self.table.schema.columns)
        nominal = [index for index, column in enumerate(columns) if column.kind is Kind.NOMINAL]
        counted = side_by_side(self.level_cases, nominal, len(self))
        for index, cases in zip(nominal, counted, strict=True):
            columns[index] = with_other(columns[index], cases, named.get(index, ()), keep_rare)
        return self._with_columns(columns)

    def level_cases(self, index: int) -> Floats:
        """The cases of each level of a column."""
        missing = len(self.table.schema.columns[index].levels)
        codes = np.fmin(self.column(index), missing).astype(np.intp)
        cases = None if self.table.cases is None else self.cases
        return np.bincount(codes, cases, missing)[:missing].astype(np.float64)

    def _with_columns(self, columns: list[Column]) -> "Sample":
        table, whole = self.table, self.whole_schema or self.table.schema
        pairs = zip(columns, table.schema.columns, strict=True)
        if any(new != old or new.binary != old.binary for new, old in pairs):
            table = table.under(replace(table.schema, columns=tuple(columns)))
        return replace(self, table=table, whole_schema=whole)


def handful(cases: float) -> float:
    """Among so many cases, fewer than this are too few to learn from or to name."""
    return min(_HANDFUL, _RARE_SHARE * cases)


def with_other(column: Column, cases: Floats, named: Collection[Level], keep_rare: bool) -> Column:
    """A nominal column whose levels have so many ``cases``, with a level for all rare ones."""
    if len(column.levels) == 2 and all(type(level) is bool for level in column.levels):
        return column  # a Boolean has no third value
    least = 0 if keep_rare else handful(cases.sum())
    common = ((cases > 0) & (cases >= least)).tolist()
    wanted = set(read_column(column, pd.Series(list(named), dtype=object))[0]) if named else ()
    kept = (level for at, level in enumerate(column.named_levels) if common[at] or at in wanted)
    return column.with_levels(kept, has_other=True)


def spread(rows: int, most: int) -> Array:
    """Rising positions of all the rows, or of one drawn from each of ``most`` equal stretches."""
    if rows <= most:
        return np.arange(rows)
    starts = np.arange(most + 1) * rows // most
    return np.random.default_rng(0).integers(starts[:-1], starts[1:])
