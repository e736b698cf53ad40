"""What every fitted model offers, whatever its kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.schema import Kind, Schema
from clearwood.data.table import Table
from clearwood.data.weights import WEIGHT_READINGS
from clearwood.documents import Document, Result
from clearwood.errors import ClearwoodError
from clearwood.models.choice import Choice
from clearwood.models.correction import Correction, EventRates
from clearwood.models.decision import Decision, default_positive
from clearwood.models.explainer import Contributions, Explainer, add_by_filling_in
from clearwood.models.history import EditRecord, FitRecord
from clearwood.models.profile import Estimate, Profile
from clearwood.models.reader import RowReader
from clearwood.models.reasons import Reasoner, ReasonText
from clearwood.models.remarks import REBALANCINGS, edit_lines
from clearwood.models.rule import Rules
from clearwood.models.state import State
from clearwood.models.text import wrapped_sets
from clearwood.models.tiers import Tiers, tier_lines
from clearwood.models.unknown import Unknown
from clearwood.models.words import words_frame


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(Result, ABC):
    """A fitted classifier: immutable plain data that holds no training rows.

    Get one from a fitted estimator's ``model_`` or from :func:`clearwood.load`.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The labels, in the order of the probability columns.
    size : int
        Leaves, rules, a scorecard's lines or an additive model's bins, summed over an ensemble;
        0 for naive Bayes.
    summary : str
        Its kind, target and size, in one phrase.
    edits : tuple of str
        What :func:`clearwood.edit` has done to it, oldest first.
    history : tuple of EditRecord
        The same as data. Each call has its ``arguments``, its ``sentences`` and ``used_rows``.
        If it came with rows, its ``effect`` is what it cost or gained.
        The ``arguments`` are None for an edit that was saved in format 1 or 2.
    fitted_by : FitRecord or None
        The name of the ``estimator`` that fitted it, and the ``settings`` that were not defaults.
    tiers : Tiers or None
        The ``names`` of its ranges of risk, and the ``limits`` at which they end.
    words : DataFrame
        The ``column`` and ``condition`` of each word of free text that it uses, with any scores.
    rules : tuple of Rule
        For a tree or a rule set: its rules as data. ``apply(X)`` gives each row's leaf or rule.
    card : DataFrame
        For a scorecard: a row for each line. ``points(X)`` gives each row's total.
    base : int
        For a scorecard: the points that every row starts from.
    members : tuple of Model
        For an ensemble: its models.
    votes : ndarray of shape (n_members,)
        For an ensemble: the weight of each member.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
    >>> model = cw.TreeClassifier().fit(X, y).model_
    >>> model
    <Tree for class: 2 leaves, depth 1, 3 rows>
    >>> model.classes.tolist(), model.size
    (['no', 'yes'], 2)
    """

    kind: ClassVar[str]  # its name in a model file
    noun: ClassVar[str] = "member"  # what an ensemble calls one of these
    size_unit: ClassVar[tuple[str, str] | None] = None  # what `size` counts: singular and plural
    _documented: ClassVar[tuple[str, ...]] = (
        *("classes", "size", "summary", "edits", "history", "fitted_by", "tiers", "words"),
        *("predict", "predict_proba", "tier", "unknown_values", "describe", "script", "to_dict"),
    )

    schema: Schema
    decision: Decision = field(default_factory=Decision)
    rebalanced: str | None = None  # how the classes' shares were changed before it learned
    named_positive: int | None = None  # the class whose risk is meant, where counts cannot tell
    unknown: Unknown | None = None  # what unknown values get; None by the textbook's own rule
    notes: tuple[str, ...] = ()  # what the learner found out about this very fit, as sentences
    fitted_by: FitRecord | None = None  # None for a fold's, a member, or one of format 1 or 2
    history: tuple[EditRecord, ...] = ()  # the edits since, oldest first
    profile: Profile | None = None  # its training rows by bin; a fold's or a member's has none
    estimate: Estimate | None = None  # how good it was expected to be
    rates: EventRates | None = None  # what its risks stand for, once an edit has corrected them
    correction: Correction | None = None  # its last step, unless its own numbers have taken it in
    tiers: Tiers | None = None
    choice: Choice | None = None  # how auto chose it
    reason_texts: tuple[ReasonText, ...] = ()

    @property
    def classes(self) -> Array:
        """The labels, in the order of the probability columns."""
        return self.schema.labels

    @property
    def edits(self) -> tuple[str, ...]:
        """What :func:`clearwood.edit` has done to it, as sentences, oldest first."""
        return tuple(sentence for edit in self.history for sentence in edit.sentences)

    @property
    def words(self) -> pd.DataFrame:
        """A row for each word of free text that it uses."""
        return words_frame(self.schema)

    def predict(self, X: Any) -> Array:
        """The label of each row: the likeliest, unless the model has costs or a threshold.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows,)
            One of `classes` for each row.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> model.predict([{"age": 25}, {"age": 60}]).tolist()
        ['no', 'yes']
        """
        table = self.encode(X)
        return self.classes.take(self.decisions(table, table.all_rows))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns follow `classes`, and each row adds up to 1.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 20, 50]}), ["no", "yes", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> model.predict_proba([{"age": 25}])
        array([[0.5, 0.5]])
        """
        return self.probabilities(self.encode(X))

    def tier(self, X: Any) -> Array:
        """The name of each row's tier: the first whose upper end its risk does not exceed.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of str, of shape (n_rows,)

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.edit(cw.TreeClassifier().fit(X, y), tiers={"approve": 0.1, "decline": 1})
        >>> model.tier([{"age": 25}, {"age": 60}]).tolist()
        ['approve', 'decline']
        """
        if self.tiers is None:
            raise ClearwoodError(
                "This model has no tiers. Give it some, such as "
                "edit(model, tiers={'approve': 0.05, 'refer': 0.15, 'decline': 1})."
            )
        return self.tiers(self.predict_proba(X))

    def unknown_values(self, X: Any) -> pd.DataFrame:
        """Find the values that training never saw: new levels, and blanks where it had none.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        DataFrame of bool
            A row for each of `X`, and a column for each that the model uses.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> model.unknown_values([{"age": 25}, {"age": None}])["age"].tolist()
        [False, True]
        """
        return self.reader.unknown_values(X)

    def describe(self) -> str:
        """The model as text, in the user's own column and level names.

        Returns
        -------
        str
            A summary, and then the model itself. ``print(model)`` shows the same.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> model = cw.TreeClassifier().fit(X, y).model_
        >>> print(model.describe())
        Tree for class: 2 leaves, depth 1, 3 rows.
        Unless a test says otherwise, a missing value takes the first branch with most rows.
        Risk is the probability of yes, 33% overall. Lift is a leaf's risk divided by that.
        <BLANKLINE>
        age <= 40: no (2 rows, 67% of all; risk 0%, lift 0.0)
        age > 40: yes (1 row, 33% of all; risk 100%, lift 3.0)
        """
        body = wrapped_sets(self._body())
        text = "\n".join([f"{self.summary}.", *self.remarks, "", body]).rstrip()
        return "\n".join([text, *tier_lines(self)])

    def script(self) -> str:
        """Python source that fits the model again and repeats its edits.

        Returns
        -------
        str
            It defines ``build(X, y)``, which gives this model from the same rows, and a new one
            from others.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
        >>> module = {}
        >>> exec(cw.TreeClassifier().fit(X, y).model_.script(), module)
        >>> module["build"](X, y)
        <Tree for class: 2 leaves, depth 1, 3 rows>
        """
        from clearwood.models.script import script

        return script(self)

    def document(self) -> Document:
        from clearwood.models.document import untested_document  # which knows every kind

        return untested_document(self)

    def to_dict(self) -> dict[str, Any]:
        from clearwood.models.document import model_dict

        return model_dict(self)

    @property
    def rules(self) -> Rules:
        """A tree's or rule set's rules as data. Other models have no such attribute."""
        raise AttributeError(f"Only a tree or a rule set has rules, and this is: {self.summary}.")

    @property
    def remarks(self) -> list[str]:
        """What a reader must know of how it decides and what its figures mean, as sentences."""
        sentences = (
            self.decision.describe(self.schema),
            WEIGHT_READINGS.get(self.schema.weight_kind or ""),
            self.rates.describe(self.schema)
            if self.rates
            else REBALANCINGS.get(self.rebalanced or ""),
        )
        return [*filter(None, sentences), *self.notes, *edit_lines(self.history)]

    @property
    def legend(self) -> list[str]:
        """How to read the model itself, wherever that is shown."""
        return []

    @property
    def positive_class(self) -> int:
        """The code of the class whose risk is meant."""
        for known in (self.decision.positive, self.named_positive):
            if known is not None:
                return known
        return default_positive(self.schema, self.training_totals, self.decision.costs)

    @property
    def constraints(self) -> list[str]:
        """What it was made to obey, as sentences."""
        return []

    def explained_class(self, predicted: int) -> int:
        """Whose probability an explanation follows: with two classes, always the positive one."""
        return self.positive_class if len(self.classes) == 2 else predicted

    @property
    def training_totals(self) -> Floats:
        """The weight of each class in what it learned from; all equal if it cannot say."""
        return np.ones(len(self.schema.classes))

    @property
    def base_rate(self) -> float:
        """The positive class's share of the rows that its risks stand for."""
        totals, code = self.training_totals, self.positive_class
        shares = totals / totals.sum()
        if (rates := self.rates) is None:
            return float(shares[code])
        if code == rates.positive:
            return rates.rate
        return float((1 - rates.rate) * shares[code] / (1 - shares[rates.positive] or 1.0))

    def edited(self, *edits: str) -> Self:
        """With these edits on record, and without anything that was measured before them.

        Every edit ends here. A kind of model that stores a score of its own drops it too.
        """
        profile = self.profile and self.profile.without_scores()
        history = (*self.history, EditRecord(edits))
        return replace(self, history=history, notes=(), profile=profile, estimate=None, choice=None)

    @cached_property
    def reader(self) -> RowReader:
        """How it reads and checks rows."""
        tests = self._float32_tests()
        return RowReader(self.schema, self.used_columns, self.unknown, self.profile, tests)

    def encode(self, X: Any, labels: Any = None, **options: Any) -> Table:
        """The user's rows as a table with this schema. See :meth:`RowReader.encode`."""
        return self.reader.encode(X, labels, **options)

    @property
    def specials(self) -> tuple[Array, Floats]:
        """The column and the number of every special value that it tests for."""
        return np.empty(0, np.intp), np.empty(0)

    def _float32_tests(self) -> tuple[Array, Floats]:
        """The column and the number of each test that a float32 could be on the wrong side of."""
        return np.empty(0, np.intp), np.empty(0)

    def with_unknown(self, policy: Unknown) -> Self:
        """The same model with another rule for values that training never saw."""
        raise ClearwoodError(
            "Only a compact tree, a scorecard or an additive model has a choice for unknown "
            f"values, but this is: {self.summary}. Fit one of those."
        )

    def without_unused_levels(self) -> Self:
        """With no value of a nominal column that it does not use, since those may be personal."""
        columns = tuple(
            column if used or column.kind is not Kind.NOMINAL else column.with_levels(())
            for column, used in zip(self.schema.columns, self.used_columns, strict=True)
        )
        unchanged = columns == self.schema.columns
        return self if unchanged else self.with_schema(replace(self.schema, columns=columns))

    def with_schema(self, schema: Schema) -> Self:
        """Under a schema that differs only in the columns that it does not use.

        Those may have other levels; and those that are derived may come or go.
        """
        return replace(self, schema=schema)

    def probabilities(self, table: Table, rows: Ints | None = None) -> Floats:
        """As :meth:`predict_proba`, for some or all rows of a table that is already encoded."""
        if table.texts and rows is not None and len(rows) < len(table):  # derive no more than those
            table, rows = table.take(rows), None
        table = table.conform(self.schema)
        return self.corrected(self._probabilities(table, table.all_rows if rows is None else rows))

    def corrected(self, learned: Floats) -> Floats:
        """Row x class: the probabilities that it gives for those that it learned."""
        return learned if self.correction is None else self.correction(learned)

    def classify(self, table: Table, rows: Ints | None = None) -> tuple[Floats, Ints]:
        """The probabilities and the class codes of some or all rows of an encoded table."""
        probabilities = self.probabilities(table, rows)
        return probabilities, self.decide(probabilities)

    def decide(self, probabilities: Floats) -> Ints:
        """The classes that these probabilities call for. For rows, :meth:`classify` knows more."""
        return self.decision.decide(self.schema, probabilities)

    def decisions(self, table: Table, rows: Ints) -> Ints:
        """The class code of each of these rows."""
        return self.classify(table, rows)[1]

    # What a model says of itself. The defaults need nothing but its probabilities.

    @property
    def used_columns(self) -> Bools:
        """By column: whether it, or one that is derived from it, can bear on a prediction."""
        used = self._tested_columns().copy()
        used[[index for index, _ in self.schema.score_columns]] = True
        used[self.schema.sources[used]] = True
        return used

    def _tested_columns(self) -> Bools:
        return np.ones(len(self.schema.columns), bool)

    @property
    def importances(self) -> Floats:
        """Each column's share of all that the model learned; all 0 if it cannot say."""
        amounts = self._importances()
        return np.asarray(amounts / (amounts.sum() or 1.0))

    def _importances(self) -> Floats:
        """By column, in any unit."""
        return np.zeros(len(self.schema.columns))

    def contributions(self, table: Table) -> Contributions:
        """Each row's prediction as a baseline plus an amount for each column."""
        amounts = np.zeros((len(table), len(self.schema.columns), len(self.classes)))
        return Contributions(self._add_contributions(amounts, table, 1.0, hard=False), amounts)

    def explainer(self, table: Table) -> Explainer:
        """What finds the paths, rules and changes of a table that has this schema."""
        return Explainer(table)

    def scored_columns(self, table: Table, probabilities: Floats) -> dict[str, Array]:
        """Its :meth:`output_columns`, and then any tier."""
        tiers = {} if self.tiers is None else {"tier": self.tiers(probabilities)}
        return self.output_columns(table) | tiers

    def output_columns(self, table: Table) -> dict[str, Array]:
        """What a scored table has after the probabilities, by name. ``table`` has this schema."""
        return {}

    def segments(self, table: Table) -> Ints:
        """What ``apply`` gives for a table that has this schema: each row's leaf or rule."""
        raise ClearwoodError(
            f"Only one tree or a rule set puts each row in a segment, but this is: {self.summary}. "
            "Explain a row to see what decided it."
        )

    def reasoner(self) -> Reasoner:
        """What ranks and words the columns that raise a row's risk."""
        raise ClearwoodError(
            "Only a scorecard, an additive model, one tree or a rule set gives reasons, but this "
            f"is: {self.summary}. Fit one of those, or explain a row to see what each column adds."
        )

    def as_rules(self) -> "Model":
        """The same model as a rule set."""
        raise ClearwoodError(
            f"Only one tree or a rule set can be shown as rules, but this is: {self.summary}. "
            "Show it as it is, or fit rules with the learner tree-rules or ripper."
        )

    # As a member of an ensemble, its output is its probabilities or, in a hard vote, 1 for the
    # class that it decides on.

    def _as_output(self, probabilities: Floats, hard: bool) -> Floats:
        if not hard:
            return probabilities
        return np.eye(len(self.classes)).take(self.decide(probabilities), axis=0)

    def _add_probabilities(self, sums: Floats, table: Table, rows: Ints, vote: float) -> None:
        """``sums += vote * probabilities``. The table must have this schema."""
        sums += vote * self.probabilities(table, rows)

    def _add_contributions(self, amounts: Floats, table: Table, vote: float, hard: bool) -> Floats:
        """Add each column's part in ``vote`` times the output, and return the baseline."""

        def output(values: Floats) -> Floats:
            return vote * self._as_output(self.probabilities(Table(self.schema, values)), hard)

        return add_by_filling_in(amounts, table, output)

    # What each kind of model must supply.

    @property
    @abstractmethod
    def size(self) -> int:
        """Leaves (empty ones too) or rules (the default one too); summed over an ensemble."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """One phrase, such as ``Tree for Churn: 7 leaves, depth 4``."""

    @abstractmethod
    def _probabilities(self, table: Table, rows: Ints) -> Floats: ...

    @abstractmethod
    def _body(self) -> str:
        """What :meth:`describe` prints below the summary."""

    @abstractmethod
    def _state(self) -> State:
        """What to save: JSON values, arrays, conditions and other models, nested at will."""

    @classmethod
    @abstractmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        """Rebuild a saved model, passing everything that a kernel relies on to :func:`require`."""

    def __dir__(self) -> list[str]:
        """What a notebook offers to complete. The other members serve Clearwood's own packages."""
        return [*self._documented, *(name for name in super().__dir__() if name.startswith("_"))]

    def __repr__(self) -> str:
        return f"<{self.summary}>"

    def __str__(self) -> str:
        return self.describe()


def as_model(subject: Any) -> Model:
    """A model, or the model of a fitted estimator, a search, a one-step pipeline or ``fit``."""
    if isinstance(subject, Model):
        return subject
    if isinstance(model := getattr(subject, "model_", getattr(subject, "model", None)), Model):
        return model
    if hasattr(subject, "best_estimator_"):
        return as_model(subject.best_estimator_)
    name = type(subject).__name__
    if name == "Pipeline":
        *earlier, last = (step for _, step in subject.steps)
        if all(step is None or step == "passthrough" for step in earlier):
            return as_model(last)
        raise ClearwoodError(
            "This pipeline changes the rows before its last step, and a model alone would not. "
            "Give its last step, pipeline[-1], and rows that pipeline[:-1] has transformed."
        )
    if hasattr(subject, "_learner") or hasattr(subject, "refit"):
        if getattr(subject, "refit", True) is False:
            raise ClearwoodError(f"This {name} keeps no model. Fit it with refit=True.")
        raise ClearwoodError(f"This {name} is not fitted yet. Call its fit method first.")
    raise ClearwoodError(f"Expected a Clearwood model or fitted estimator, but got a {name}.")
