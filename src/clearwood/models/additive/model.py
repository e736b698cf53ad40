"""An additive model: a row's scores are a constant plus one entry of each term.

With two classes the one score is the log odds of the positive class. With more, each class has a
score, and the probabilities are their softmax.

References
----------
Hastie, T. and Tibshirani, R. (1990). Generalized Additive Models. Chapman and Hall.
Lou, Y., Caruana, R., Gehrke, J. and Hooker, G. (2013). Accurate intelligible models with pairwise
    interactions. KDD.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clearwood.data.schema import Schema
from clearwood.errors import counted
from clearwood.models.additive.text import additive_text
from clearwood.models.binned.document import unknown_sentences
from clearwood.models.binned.model import BinnedModel
from clearwood.models.state import State, require
from clearwood.models.text import columns_text, direction_sentences, name_text, rows_text


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Additive(BinnedModel):
    kind = "additive"
    noun = "additive model"
    size_unit = ("bin", "bins")

    # Its terms are of columns, and then of pairs; each averages 0 over the training rows.
    risk_class: int  # the class whose risk is meant, also where each class has a score

    @property
    def size(self) -> int:
        """The bins and cells that were learned from training rows. A word counts as one."""
        bins = sum(int((term.weights.any(axis=-1) & term.known).sum()) for term in self.terms)
        return bins + sum(len(lexicon.patterns) for lexicon in self.schema.lexicons.values())

    @property
    def summary(self) -> str:
        pairs = sum(len(term.axes) == 2 for term in self.terms)
        parts = [
            columns_text(self.schema, [t.axes[0].column for t in self.terms if len(t.axes) == 1]),
            *[counted(pairs, "pair")] * (pairs > 0),
        ]
        parts.append(rows_text(self.rows, self.class_totals.sum()))
        return f"Additive model for {name_text(self.schema.target)}: {', '.join(parts)}"

    @property
    def remarks(self) -> list[str]:
        return [*unknown_sentences(self), *super().remarks, *self.constraints]

    @property
    def constraints(self) -> list[str]:
        return direction_sentences(self.schema, self.risk_class, self.directions)

    @property
    def _risk_class(self) -> int:
        return self.risk_class

    def _body(self) -> str:
        return additive_text(self)

    def _state(self) -> State:
        return super()._state() | {"constant": self.intercept, "positive": self.risk_class}

    @classmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        constant, positive = state["constant"].astype(np.float64), state["positive"]
        outputs = 1 if len(schema.classes) == 2 else len(schema.classes)
        require(constant.shape == (outputs,) and np.isfinite(constant).all(), "constant")
        require(type(positive) is int and 0 <= positive < len(schema.classes), "class")
        return cls(
            schema=schema,
            intercept=constant,
            positive=positive if outputs == 1 else None,
            risk_class=positive,
            **cls._shared_fields(schema, state, outputs),
        )
