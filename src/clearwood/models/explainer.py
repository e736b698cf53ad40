"""The parts of an explanation, and what a kind of model implements to supply them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from clearwood.arrays import Floats
from clearwood.data.schema import Column, Kind, Label
from clearwood.data.table import Table
from clearwood.models.conditions import Condition, Linear, tested_values, with_or_missing
from clearwood.models.rule import Rule
from clearwood.models.text import cell_text, name_text

Scale = Literal["probability", "log"]


class Contributions(NamedTuple):
    """Their sum is the probabilities or, on the log scale, scores whose softmax those are."""

    baseline: Floats  # by class
    amounts: Floats  # row x column x class
    scale: Scale = "probability"
    baseline_name: str = "baseline"


@dataclass(frozen=True, eq=False)
class Path:
    """One way from the root to a leaf. A row has several where a missing value blends."""

    conditions: tuple[Condition, ...]
    weight: float  # the part of the row that goes this way
    probabilities: Floats  # the leaf's
    nodes: tuple[int, ...] = field(repr=False)  # the one that each condition leads to


@dataclass(frozen=True, eq=False)
class Change:
    values: dict[str, Any]  # the new value of each column that changes; None is missing
    prediction: Label  # of the changed row
    probabilities: Floats
    steps: tuple[str, ...] = field(repr=False)  # each change in words

    def __str__(self) -> str:
        return "; ".join(self.steps)


@dataclass(frozen=True, eq=False)
class Explainer:
    """Explains the rows of one table, sharing the work among them.

    This one finds no path, change or rule, which leaves a row to be explained by its
    contributions. A kind of model that has more to say overrides what it can answer.
    """

    table: Table  # with the model's schema
    fixed: frozenset[int] = field(default=frozenset(), kw_only=True)  # columns that no change moves

    def paths(self, row: int) -> tuple[Path, ...]:
        return ()

    def change(self, row: int, predicted: int) -> Change | None:
        """The smallest change that takes the row out of the class with the code ``predicted``."""
        return None

    def rule(self, row: int) -> Rule | None:
        return None

    def lines(self, row: int, predicted: int) -> list[str]:
        """The reasons as text, to be shown in place of the table of contributions."""
        return []

    @property
    def holding(self) -> str:
        """The line after a sentence about changes, where some columns are held fixed."""
        schema = self.table.schema
        names = [name_text(schema.names[at]) for at in sorted(self.fixed) if at < schema.given]
        return f"\nHeld fixed: {', '.join(names)}." if names else ""

    def one_row(self, row: int) -> Table:
        return Table(self.table.schema, self.table.values[row : row + 1])


def add_by_filling_in(amounts: Floats, table: Table, output: Callable[[Floats], Floats]) -> Floats:
    """Add each column's part in any ``output`` of rows, and return the baseline.

    From a row of missing values, this fills in one column at a time, and takes the mean of two
    opposite orders of the columns.
    """
    schema = table.schema
    baseline = output(np.full((1, len(schema.columns)), np.nan))
    for order in (schema.neutral_order, schema.neutral_order[::-1]):
        values, before = np.full(table.values.shape, np.nan), baseline
        for column in order:
            values[:, column] = table.values[:, column]
            after = output(values)
            amounts[:, column] += (after - before) / 2
            before = after
    return np.asarray(baseline[0])


def condition_cells(condition: Condition, row: Table) -> list[str]:
    """A condition and the row's value. It says "or missing" only where that is why it holds."""
    value = tested_values(condition, row)[0]
    shown = str(condition if np.isnan(value) else with_or_missing(condition, False))
    if isinstance(condition, Linear):
        return [shown, "missing" if np.isnan(value) else f"sum {value:.10g}"]
    if condition.column.pattern:  # a plain "no" beside "lacks" would read as a double negative
        return [shown, "has it" if value else "lacks it"]
    return [shown, shown_cell(condition.column, value)]


def shown_cell(column: Column, value: float) -> str:
    """Free text is too long for a table, and is shown below it."""
    if column.kind is Kind.TEXT and not math.isnan(value):
        return "(below)"
    return ("yes" if value else "no") if column.pattern else cell_text(column, value)


def decoded(column: Column, value: float) -> Any:
    """An encoded value as the user would give it."""
    if math.isnan(value):
        return None
    if column.has_levels:
        return column.levels[int(value)]
    if column.kind is Kind.DATE:
        moment = pd.Timestamp(np.datetime64(round(value * 1e6), "us"))
        return moment.time() if column.clock else moment
    return float(value)
