"""What every fitted model offers, whatever its kind."""

import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.encode import encode_for
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError
from clearwood.models.decision import Decision

State = dict[str, Any]
_EVENED = "so its counts and percentages are not those of the real rows."
REBALANCINGS = {
    "over": f"It learned from oversampled rows, {_EVENED}",
    "under": f"It learned from undersampled rows, {_EVENED}",
    "smote": f"It learned from real rows and rows made by SMOTE, {_EVENED}",
    "weights": "It learned with class weights, so its percentages are of weights, not of rows.",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(ABC):
    """A fitted classifier: immutable plain data that holds no training rows."""

    kind: ClassVar[str]  # its name in a model file

    schema: Schema
    decision: Decision = field(default_factory=Decision)
    rebalanced: str | None = None  # how the classes' shares were changed before it learned

    @property
    def classes(self) -> Array:
        """The labels, in the order of the probability columns."""
        return self.schema.labels

    def predict(self, X: Any) -> Array:
        """The label of each row: the likeliest, unless the model has costs or a threshold."""
        return self.classes.take(self.decide(self.predict_proba(X)))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, one column per class."""
        return self.probabilities(encode_for(self.schema, X))

    def describe(self) -> str:
        """The model as text, in the user's own column and level names."""
        return "\n".join([f"{self.summary}.", *self.remarks, "", self._body()]).rstrip()

    @property
    def remarks(self) -> list[str]:
        """What a reader must know of how it decides and what its figures mean, as sentences."""
        said = self.decision.describe(self.schema), REBALANCINGS.get(self.rebalanced or "")
        return list(filter(None, said))

    def probabilities(self, table: Table, rows: Ints | None = None) -> Floats:
        """As :meth:`predict_proba`, for some or all rows of a table that is already encoded."""
        table = table.conform(self.schema)
        return self._probabilities(table, table.all_rows if rows is None else rows)

    def decide(self, probabilities: Floats) -> Ints:
        return self.decision.decide(self.schema, probabilities)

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

    def __repr__(self) -> str:
        return f"<{self.summary}>"

    def _repr_html_(self) -> str:
        """For notebooks. Reporting is a higher layer, so it is found by name."""
        return str(pkgutil.resolve_name("clearwood.reporting.cells:cell")(self))

    def __str__(self) -> str:
        return self.describe()


def require(truth: Any, what: str) -> None:
    """Refuse a model file in which ``what`` is wrong."""
    if not truth:
        raise ValueError(f"bad {what}")


def as_model(subject: Any) -> Model:
    """A model, or a fitted estimator's model."""
    model = getattr(subject, "model_", subject)
    if isinstance(model, Model):
        return model
    name = type(subject).__name__
    if hasattr(subject, "_learner"):
        raise ClearwoodError(f"This {name} is not fitted yet. Call its fit method first.")
    raise ClearwoodError(f"Expected a Clearwood model or fitted estimator, but got a {name}.")
