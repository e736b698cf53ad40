"""Which column of a partition is the target, which holds weights, and which rows count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Bools, Floats
from clearwood.data.encode import declarations
from clearwood.data.free_text.finding import is_free_text
from clearwood.errors import ClearwoodError, suggestion

NO_TEXT = (
    "Free text cannot be learned from partitions on a cluster, since its words are chosen from all "
    "the rows at once."
)


@dataclass(frozen=True)
class ColumnSpec:
    target: Any
    weight: Any  # None where every row counts once
    inputs: Mapping[str, Any]  # each column to learn from: its name, and the frame's key for it
    nominal: frozenset[str]
    orders: Mapping[str, Sequence[Any]]
    weight_kind: Any = "auto"
    finds_text: bool = True  # False where the user has said that no column is free text

    @classmethod
    def of(
        cls, keys: Sequence[Any], target: Any, weight: Any, categorical: Any, ordinal: Any
    ) -> "ColumnSpec":
        if len(set(map(str, keys))) < len(keys):
            raise ClearwoodError("More than one column has the same name. Rename them.")
        named = {"target": target} | ({} if weight is None else {"weight": weight})
        for setting, key in named.items():
            if not isinstance(key, str | int | None) or key not in keys:
                shown = repr(key) if isinstance(key, str | int | None) else type(key).__name__
                raise ClearwoodError(
                    f"{setting} must be the name of a column, not {shown}. {suggestion(key, keys)}"
                )
        inputs = {str(key): key for key in keys if key not in named.values()}
        if not inputs:
            raise ClearwoodError("The table has no columns to learn from. Give it some.")
        names = tuple(inputs)
        nominal, orders = declarations(names, categorical, ordinal)
        by_name = {names[at]: order for at, order in orders.items()}
        return cls(target, weight, inputs, frozenset(names[at] for at in nominal), by_name)

    def with_text(self, named: Any) -> "ColumnSpec":
        """``named`` are the columns that the user calls free text, or None."""
        if named is not None and np.size(named):
            raise ClearwoodError(f"{NO_TEXT} Fit on one machine, or leave the column out.")
        return replace(self, finds_text=named is None)

    def free_text(self, frame: Any) -> list[str]:
        """The columns that a fit on one machine would take as free text, judged by these rows."""
        declared = {*self.nominal, *self.orders}
        inputs = self.inputs.items() if self.finds_text else ()
        return [n for n, key in inputs if n not in declared and is_free_text(n, frame[key])]

    def labelled(self, frame: Any) -> Bools:
        labels = frame[self.target]
        known = labels.notna()
        if labels.dtype.kind not in "biuf":
            blanks = [
                text for text in labels.unique() if isinstance(text, str) and not text.strip()
            ]
            known &= ~labels.isin(blanks)
        return np.asarray(known, bool)

    def usable(self, frame: Any) -> tuple[Any, Floats | None]:
        """The rows that have a label and some weight, and their weights as given."""
        kept, weights = self.labelled(frame), self.weights(frame)
        if weights is not None:
            kept = kept & (weights > 0)
            weights = weights[kept]
        return frame if kept.all() else frame[kept], weights

    def weights(self, frame: Any) -> Floats | None:
        if self.weight is None:
            return None
        given = frame[self.weight]
        weights: Floats = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
        if len(wrong := given[~(weights >= 0) | (weights > 1e100)]):
            raise ClearwoodError(
                f"The weight column {self.weight!r} holds {wrong.tolist()[0]!r}. "
                "Give finite weights of 0 or more."
            )
        return weights
