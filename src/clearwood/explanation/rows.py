"""One row's explanation, as data. Each part is worked out when it is first asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.schema import Kind, Label
from clearwood.data.table import Table
from clearwood.documents import Document, Listing, Result, Section, plain
from clearwood.errors import ClearwoodError, option, suggestion
from clearwood.explanation.text import contrast, contribution_lines
from clearwood.explanation.words import Word, marked_message, words_of
from clearwood.models.explainer import Change, Contributions, Explainer, Path, Scale, decoded
from clearwood.models.model import Model, as_model
from clearwood.models.rule import Rule
from clearwood.models.text import event_text, name_text, percent_text, shares_text


def explain(model: Any, X: Any, *, fixed: str | Iterable[str] | None = None) -> list["Explanation"]:
    """Say why a model predicts what it does, for each row of a table.

    Parameters
    ----------
    model : Model or fitted estimator
        The model to explain.
    X : data frame, list of rows or array
        The rows. One row, as a dict or a pandas series by column name, is a table too.
    fixed : list of str, default=None
        Columns that a smallest change must leave as they are, such as age.

    Returns
    -------
    list of Explanation
        One for each row.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
    >>> tree = cw.TreeClassifier().fit(X, y)
    >>> cw.explain(tree, [{"age": 25}, {"age": 60}])
    [<Explanation: no, 100%>, <Explanation: yes, 100%>]
    """
    model = as_model(model)
    # The model lists no rare level, and none of a column that it does not use.
    nominal = (each for each in model.schema.columns if each.kind is Kind.NOMINAL)
    unlisted = frozenset(each.name for each in nominal if each.has_other or not each.levels)
    unlisted -= set(model.schema.empty_columns)
    given = model.encode([dict(X)] if _is_one_row(X, model) else X, every_column=unlisted)
    # A copy, since the parts are worked out later and the table may be the user's own array.
    given = Table(given.schema, given.values.copy(), texts=given.texts)
    table = given.under(model.schema)
    probabilities, codes = model.classify(table)
    batch = _Batch(model, table, given, probabilities, codes, _positions(model, fixed))
    return [Explanation(batch, row) for row in range(len(table))]


def _positions(model: Model, fixed: str | Iterable[str] | None) -> frozenset[int]:
    """A column that was left out of the fit is never changed anyway."""
    schema = model.schema
    names = [] if fixed is None else [fixed] if isinstance(fixed, str) else list(map(str, fixed))
    for name in names:
        if name not in schema.input_names:
            raise ClearwoodError(
                f"{option('fixed').rstrip('=')} names {name!r}, which is not a column. "
                f"{suggestion(name, schema.input_names)}"
            )
    return frozenset(schema.positions[name] for name in names if name in schema.positions)


def _is_one_row(X: Any, model: Model) -> bool:
    if not isinstance(X, Mapping | pd.Series):
        return False
    return any(name in X and np.ndim(X[name]) == 0 for name in model.schema.names)


@dataclass(frozen=True, eq=False)
class _Batch:
    """What the rows of one call share, so that the work is done for all of them at once."""

    model: Model
    table: Table
    given: Table  # the same rows with their own levels
    probabilities: Floats
    codes: Ints
    fixed: frozenset[int]

    @cached_property
    def explainer(self) -> Explainer:
        # A change is a value for a column, and no one message is the nearest to another.
        schema = self.model.schema
        texts = (schema.family(schema.positions[name]) for name in schema.text_columns)
        return replace(self.model.explainer(self.table), fixed=self.fixed.union(*texts))

    @cached_property
    def contributions(self) -> Contributions:
        return self.model.contributions(self.table)


class Explanation(Result):
    """Why one row gets its prediction. Print it, or read its parts. :func:`explain` makes these.

    Every array of probabilities or contributions follows the order of `classes`.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The model's labels.
    prediction : label
        What ``predict`` gives for the row.
    probabilities : ndarray of shape (n_classes,)
        What ``predict_proba`` gives for the row.
    values : dict
        The row as the model read it. A missing value or an unseen level is None.
    paths : tuple of Path
        In a tree, the ways that the row goes, heaviest first. Each has ``conditions``, a
        ``weight`` and its leaf's ``probabilities``; their weighted sum is `probabilities`.
    change : Change or None
        In a tree, an additive model or a scorecard, the smallest change to the row that alters its
        prediction: the new ``values``, and the ``prediction`` and ``probabilities`` they lead to.
    rule : Rule or None
        In a rule set, the rule that decides.
    baseline : ndarray of shape (n_classes,)
        What the model expects before it looks at any column.
    contributions : dict of str to ndarray of shape (n_classes,)
        What each column adds to `baseline`.
    words : list
        With free text, the words and patterns of it that counted, strongest first. Each has its
        ``column``, its ``condition``, its ``spans`` in the text, and the ``contributions`` that it
        makes to that column's.
    scale : {"probability", "log"}
        Whether the baseline and contributions add up to `probabilities` or, in naive Bayes,
        boosting, additive models and scorecards, to scores of which those are the softmax.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50, 60]}), ["no", "no", "yes", "yes"]
    >>> tree = cw.TreeClassifier().fit(X, y)
    >>> [found] = cw.explain(tree, {"age": 25})
    >>> found.prediction, found.change.values
    ('no', {'age': 41.0})
    >>> found.baseline + found.contributions["age"]
    array([1., 0.])
    """

    def __init__(self, batch: _Batch, row: int) -> None:
        self._batch, self._row = batch, row
        self._model = batch.model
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
        given = self._batch.given
        cells = zip(given.schema.as_given().columns, given.values[self._row], strict=False)
        values = {column.name: decoded(column, value) for column, value in cells}
        return values | {name: text or None for name, text in self._texts.items()}

    @cached_property
    def words(self) -> list[Word]:
        if not self._texts:
            return []
        row, contributions = slice(self._row, self._row + 1), self._batch.contributions
        own = contributions._replace(amounts=contributions.amounts[row])
        words = words_of(self._model, self._batch.table.take(row), own)
        return sorted(words, key=lambda word: -abs(word.contributions @ self._contrast[0]))

    @property
    def _texts(self) -> dict[str, str]:
        texts = self._batch.table.texts
        return {name: each.strings[self._row].as_py() for name, each in texts.items()}

    @cached_property
    def _contrast(self) -> tuple[Floats, str, str]:
        code = self._model.explained_class(self._code)
        return contrast(self._model.schema, self._batch.contributions, self._row, code)

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        return self._batch.explainer.paths(self._row)

    @property
    def change(self) -> Change | None:
        return self._batch.explainer.change(self._row, self._code)

    @property
    def rule(self) -> Rule | None:
        return self._batch.explainer.rule(self._row)

    @property
    def baseline(self) -> Floats:
        return self._batch.contributions.baseline.copy()

    @property
    def contributions(self) -> dict[str, Floats]:
        schema = self._model.schema
        amounts = schema.by_source(self._batch.contributions.amounts[self._row].copy())
        return dict(zip(schema.names, amounts, strict=False))

    @property
    def scale(self) -> Scale:
        return self._batch.contributions.scale

    def describe(self) -> str:
        """The explanation as text, in the user's own column and level names."""
        return "\n\n".join(each.text for each in self._listings())

    def _listings(self) -> list[Listing]:
        listings, unused = [Listing(self._account())], self._model.reader.unused_names
        for name, text in self._texts.items():
            if text and name not in unused:
                weights, sides, unit = self._contrast
                words = [word for word in self.words if word.column == name]
                heading = f"The words of {name_text(name)} that count {sides}:"
                heading = heading if words else f"No word of {name_text(name)} counts here:"
                amounts = [float(word.contributions @ weights) for word in words]
                listings.append(marked_message(text, words, amounts, heading, unit))
        return listings

    def _account(self) -> str:
        batch, schema = self._batch, self._model.schema
        verdict = event_text(schema, self._code)
        heading = f"Prediction: {verdict} ({shares_text(schema, self.probabilities)})."
        reasons = batch.explainer.lines(self._row, self._code) or contribution_lines(
            batch.given, batch.contributions, self._row, self._model.explained_class(self._code)
        )
        return "\n".join([heading, *self._model.remarks, *self._other_levels(), "", *reasons])

    def _other_levels(self) -> list[str]:
        values, used = self.values, self._model.reader.inputs
        return [
            f"{name_text(column.name)} is {name_text(values[column.name])}, which is rare or new, "
            f"and so counts as {column.levels[-1]}."
            for index, column in ((each.index, each.column) for each in used)
            if self._batch.table.values[self._row, index] == column.other
        ]

    def document(self) -> Document:
        title = f"Why {event_text(self._model.schema, self._code)}"
        reasons = Section("reasons", "The reasons", self._listings())
        return Document("Explanation", title, [reasons])

    def to_dict(self) -> dict[str, Any]:
        names = (
            "prediction",
            "classes",
            "probabilities",
            "values",
            "scale",
            "baseline",
            "contributions",
        )
        keys = {name: getattr(self, name) for name in names}
        if self._texts:
            keys["words"] = list(map(vars, self.words))
        if self.paths:
            keys["paths"] = [
                {
                    "conditions": list(map(str, path.conditions)),
                    "weight": path.weight,
                    "probabilities": path.probabilities,
                }
                for path in self.paths
            ]
        if (change := self.change) or self.paths:
            parts = "values", "prediction", "probabilities"
            keys["change"] = change and {part: getattr(change, part) for part in parts}
        if (rule := self.rule) is not None:
            keys["rule"] = {
                "number": self._model.rules.index(rule) + 1,
                "conditions": list(map(str, rule.conditions)),
                "coverage": rule.coverage,
                "accuracy": rule.accuracy,
            }
        return dict(plain(keys))

    def __repr__(self) -> str:
        share = percent_text(self.probabilities[self._code])
        return f"<Explanation: {name_text(self.prediction)}, {share}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """In a notebook, show all of it, unless it is one of a list."""
        printer.text(self.describe() if len(printer.stack) == 1 else repr(self))
