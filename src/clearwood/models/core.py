"""What Clearwood's own packages ask of any model. They work on encoded tables."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.schema import Kind, Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError
from clearwood.models.choice import Choice
from clearwood.models.correction import Correction, EventRates
from clearwood.models.decision import Decision, default_positive
from clearwood.models.explainer import Contributions, Explainer, add_by_filling_in
from clearwood.models.history import EditRecord, FitRecord
from clearwood.models.profile import Estimate, Profile
from clearwood.models.reader import RowReader
from clearwood.models.reasons import Reasoner, ReasonText
from clearwood.models.state import State
from clearwood.models.tiers import Tiers
from clearwood.models.unknown import Unknown


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModelCore(ABC):
    """The part of :class:`clearwood.Model` that users do not call."""

    kind: ClassVar[str]  # its name in a model file
    noun: ClassVar[str] = "member"  # what an ensemble calls one of these
    size_unit: ClassVar[tuple[str, str] | None] = None  # what `size` counts: singular and plural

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
    def positive_class(self) -> int:
        """The code of the class whose risk is meant."""
        for known in (self.decision.positive, self.named_positive):
            if known is not None:
                return known
        return default_positive(self.schema, self.training_totals, self.decision.costs)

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
        """As ``predict_proba``, for some or all rows of a table that is already encoded."""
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
        """What ``describe`` prints below the summary."""

    @abstractmethod
    def _state(self) -> State:
        """What to save: JSON values, arrays, conditions and other models, nested at will."""

    @classmethod
    @abstractmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        """Rebuild a saved model, passing everything that a kernel relies on to :func:`require`."""
