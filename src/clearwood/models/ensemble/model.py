"""Models that vote.

    output = a member's probabilities or, in a ``hard`` vote, 1 for the class that it decides on
    totals = the sum over members of vote x output
    probabilities = totals / sum(votes)                      where ``sharpness`` is None
                    softmax(sharpness x totals + offsets)    otherwise, which is boosting's

Members have the ensemble's schema, and may be of any kind, ensembles too.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.errors import counted
from clearwood.models.explainer import Contributions
from clearwood.models.model import Model
from clearwood.models.softmax import softmax
from clearwood.models.state import State, require
from clearwood.models.text import name_text, percent_text
from clearwood.parallel import checkpoint

_METHODS = ("Random forest", "Bagging", "AdaBoost")
_CELLS_AT_ONCE = 2**20  # few enough to stay in cache while every member reads them
_MOST_COLUMNS, _MOST_LINES = 15, 400  # in a description


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ensemble(Model):
    kind = "ensemble"
    _documented = (*Model._documented, "members", "votes")

    method: str  # one of _METHODS: a name to show, with no bearing on the output
    members: tuple[Model, ...]
    votes: Floats  # by member, and positive
    hard: bool = False
    sharpness: float | None = None
    offsets: Floats | None = None  # by class; given exactly when sharpness is
    oob_accuracy: float | None = None
    # By row of the training table, for the estimator to read. It is never saved.
    oob_probabilities: Floats | None = None
    # Some rows of that table, and by member which were out of its bag. Profiling clears this.
    bags: tuple[Ints, Bools] | None = None

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def summary(self) -> str:
        first, size = self.members[0], self.size
        parts = [counted(len(self.members), first.noun)]
        if size and first.size_unit:
            parts.append(f"{counted(size, *first.size_unit)} in all")
        return f"{self.method} for {name_text(self.schema.target)}: {', '.join(parts)}"

    @property
    def training_totals(self) -> Floats:
        return self.members[0].training_totals

    def with_schema(self, schema: Schema) -> Self:
        members = tuple(member.with_schema(schema) for member in self.members)
        return replace(self, schema=schema, members=members)

    def edited(self, *edits: str) -> Self:
        return replace(super().edited(*edits), oob_accuracy=None, oob_probabilities=None)

    @property
    def of_trees(self) -> bool:
        """Whether every member is one tree, so that importance is the fall in impurity."""
        return all(member.kind == "tree" for member in self.members)

    def _tested_columns(self) -> Bools:
        used = np.zeros(len(self.schema.columns), bool)
        for member in self.members:
            used |= member.used_columns
            if used.all():
                break
        return used

    def _float32_tests(self) -> tuple[Array, Floats]:
        columns, numbers = zip(*(member._float32_tests() for member in self.members), strict=True)
        return np.concatenate(columns), np.concatenate(numbers)

    def _importances(self) -> Floats:
        return self._mean_importances

    @cached_property
    def _mean_importances(self) -> Floats:
        return np.asarray(self.votes @ np.array([member.importances for member in self.members]))

    def contributions(self, table: Table) -> Contributions:
        """The members' contributions, weighted as their outputs are."""
        amounts = np.zeros((len(table), len(self.schema.columns), len(self.classes)))
        baseline = np.zeros(len(self.classes)) if self.offsets is None else self.offsets.copy()
        unit = self.sharpness or 1 / self.votes.sum()
        for member, vote in zip(self.members, self.votes, strict=True):
            checkpoint()
            baseline += member._add_contributions(amounts, table, vote * unit, self.hard)
        learned = Contributions(baseline, amounts, "probability" if self.offsets is None else "log")
        return self.correction.of_contributions(learned) if self.correction else learned

    def output(self, member: Model, table: Table, rows: Ints) -> Floats:
        """Row x class: what one member says, before its vote weighs it."""
        output = np.zeros((len(rows), len(self.schema.classes)))
        self._add_output(output, member, table.conform(self.schema), rows, 1.0)
        return output

    def totals(self, table: Table, rows: Ints) -> Floats:
        """Row x class: the weighted votes. The table must have this schema."""
        totals = np.zeros((len(rows), len(self.schema.classes)))
        block = max(_CELLS_AT_ONCE // (table.values.shape[1] + totals.shape[1]), 4096)
        for start in range(0, len(rows), block):
            some, sums = rows[start : start + block], totals[start : start + block]
            for member, vote in zip(self.members, self.votes.tolist(), strict=True):
                checkpoint()
                self._add_output(sums, member, table, some, vote)
        return totals

    def _add_output(
        self, sums: Floats, member: Model, table: Table, rows: Ints, vote: float
    ) -> None:
        if self.hard:
            votes = np.eye(len(self.schema.classes)).take(member.decisions(table, rows), axis=0)
            sums += vote * votes
        else:
            member._add_probabilities(sums, table, rows, vote)

    def from_totals(self, totals: Floats) -> Floats:
        if self.sharpness is None or self.offsets is None:
            return totals / float(self.votes.sum())
        return softmax(self.sharpness * totals + self.offsets)

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        return self.from_totals(self.totals(table, rows))

    @property
    def legend(self) -> list[str]:
        how = "Each member votes for one class" if self.hard else "Probabilities are averaged"
        lines = [f"{how}{'' if np.ptp(self.votes) == 0 else ', with a weight of its own'}."]
        if self.oob_accuracy is not None:
            lines.append(f"Out-of-bag accuracy: {self.oob_accuracy:.1%}.")
        return lines

    def _body(self) -> str:
        return "\n".join([*self.legend, *self._importance_lines(), "", *self._member_lines()])

    def _importance_lines(self) -> list[str]:
        if not self.of_trees or not (importance := self.schema.by_source(self.importances)).any():
            return []
        used = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
        lines = [
            f"{percent_text(importance[index]):>6}  {name_text(self.schema.names[index])}"
            for index in used[:_MOST_COLUMNS]
        ]
        if len(rest := used[_MOST_COLUMNS:]):
            lines.append(
                f"{percent_text(importance[rest].sum()):>6}  {counted(len(rest), 'other')}"
            )
        return ["", "Columns, by their share of the fall in impurity:", *lines]

    def _member_lines(self) -> list[str]:
        """The members in full, where that is short enough to be read."""
        lines: list[str] = []
        for number, (member, vote) in enumerate(zip(self.members, self.votes, strict=True), 1):
            if self.size <= _MOST_LINES:
                heading, *body = filter(None, member.describe().split("\n"))
                lines += [f"Member {number}, vote {vote:.3g}. {heading}"]
                lines += [f"    {line}" for line in body]
            if not 0 < len(lines) <= _MOST_LINES:
                return ["The members are too long to print; each is a model in `members`."]
        return lines

    def _state(self) -> State:
        names = ("method", "members", "votes", "hard", "sharpness", "offsets", "oob_accuracy")
        return {name: getattr(self, name) for name in names}

    @classmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        members, votes = tuple(state["members"]), state["votes"].astype(np.float64)
        sharpness, offsets, accuracy = state["sharpness"], state["offsets"], state["oob_accuracy"]
        require(state["method"] in _METHODS, "method")
        require(members and all(isinstance(member, Model) for member in members), "members")
        require(votes.shape == (len(members),) and ((votes > 0) & (votes < 1e100)).all(), "votes")
        require((sharpness is None) == (offsets is None), "offsets")
        if sharpness is not None:
            require(0 < sharpness < 1e100 and offsets.shape == (len(schema.classes),), "offsets")
            require(np.isfinite(offsets).all(), "offsets")
        require(accuracy is None or 0 <= accuracy <= 1, "out-of-bag accuracy")
        return cls(
            schema=schema,
            method=state["method"],
            members=members,
            votes=votes,
            hard=bool(state["hard"]),
            sharpness=sharpness,
            offsets=offsets,
            oob_accuracy=accuracy,
        )
