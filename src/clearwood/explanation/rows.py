"""One row's explanation, as data. Each part is worked out when it is first asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.encode import encode_for
from clearwood.data.schema import Label
from clearwood.data.table import Table
from clearwood.explanation.change import Change, Changes, decoded
from clearwood.explanation.contributions import Contributions, Scale, contributions
from clearwood.explanation.paths import Path, Reach, paths_of, reach
from clearwood.explanation.text import described
from clearwood.models.model import Model, as_model
from clearwood.models.rule import Rule
from clearwood.models.rule_set import RuleSet
from clearwood.models.text import name_text, percent_text
from clearwood.models.tree import Tree


def explain(model: Any, X: Any) -> list["Explanation"]:
    """Why a model or fitted estimator predicts what it does, for each row of a table.

    One row, as a dict or a pandas series by column name, is a table too, and gives a list of one.
    """
    model = as_model(model)
    table = encode_for(model.schema, [dict(X)] if _is_one_row(X, model) else X)
    probabilities = model.probabilities(table)
    # A copy, since the parts are worked out later and the table may be the user's own array.
    table = Table(model.schema, table.values.copy())
    batch = _Batch(model, table, probabilities, model.decide(probabilities))
    return [Explanation(batch, row) for row in range(len(table))]


def _is_one_row(X: Any, model: Model) -> bool:
    if not isinstance(X, Mapping | pd.Series):
        return False
    return any(name in X and np.ndim(X[name]) == 0 for name in model.schema.names)


@dataclass(frozen=True, eq=False)
class _Batch:
    """What the rows of one call share, so that the work is done for all of them at once."""

    model: Any
    table: Table
    probabilities: Floats
    codes: Ints

    @cached_property
    def reached(self) -> Reach:
        return reach(self.model, self.table)

    @cached_property
    def changes(self) -> Changes:
        return Changes(self.model)

    @cached_property
    def deciding(self) -> Any:
        return self.model.deciding(self.table, self.table.all_rows)

    @cached_property
    def contributions(self) -> Contributions:
        return contributions(self.model, self.table)


class Explanation:
    """Why one row gets its prediction. Print it, or read its parts. :func:`explain` makes these.

    Every array of probabilities or contributions follows the order of :attr:`classes`.
    """

    def __init__(self, batch: _Batch, row: int) -> None:
        self._batch, self._row = batch, row
        self._model: Model = batch.model
        self._values = batch.table.values[row]
        self._code = int(batch.codes[row])

    @property
    def classes(self) -> Array:
        return self._model.classes

    @property
    def prediction(self) -> Label:
        return self._model.schema.classes[self._code]

    @property
    def probabilities(self) -> Floats:
        return self._batch.probabilities[self._row].copy()  # type: ignore[no-any-return]

    @property
    def values(self) -> dict[str, Any]:
        """The row as the model read it: a gap or an unseen level is ``None``."""
        cells = zip(self._model.schema.columns, self._values, strict=True)
        return {column.name: decoded(column, value) for column, value in cells}

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """In a tree, the ways that the row goes, heaviest first. Other models have none.

        The sum of each one's ``weight`` times its ``probabilities`` is :attr:`probabilities`.
        """
        if not isinstance(self._model, Tree):
            return ()
        return paths_of(self._model, self._batch.reached, self._row)

    @cached_property
    def change(self) -> Change | None:
        """In a tree, the smallest change to the row that alters its prediction, if there is one."""
        if not isinstance(self._model, Tree):
            return None
        return self._batch.changes.smallest(self._values, self._code)

    @property
    def rule(self) -> Rule | None:
        """In a rule set, the rule that decides."""
        if not isinstance(self._model, RuleSet):
            return None
        return self._model.rules[int(self._batch.deciding[self._row])]

    @property
    def baseline(self) -> Floats:
        """What the model expects before it looks at any column."""
        return self._batch.contributions.baseline.copy()

    @property
    def contributions(self) -> dict[str, Floats]:
        """What each column adds to :attr:`baseline`, on the :attr:`scale`."""
        amounts = self._batch.contributions.amounts[self._row].copy()
        return dict(zip(self._model.schema.names, amounts, strict=True))

    @property
    def scale(self) -> Scale:
        """``"probability"``: the baseline and contributions add up to :attr:`probabilities`.

        ``"log"``, in Bayes and boosting: those are the softmax of the sum.
        """
        return self._batch.contributions.scale

    def describe(self) -> str:
        """The explanation as text, in the user's own column and level names."""
        return described(self, self._model, self._values)

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        share = percent_text(self.probabilities[self._code])
        return f"<Explanation: {name_text(self.prediction)}, {share}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """In a notebook, show all of it, unless it is one of a list."""
        printer.text(self.describe() if len(printer.stack) == 1 else repr(self))
