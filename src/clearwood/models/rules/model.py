"""A list of rules, and what it says of a row for which several hold.

References
----------
Rivest, R. L. (1987). Learning decision lists. Machine Learning 2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.float32 import misread_cuts
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.errors import counted
from clearwood.models.conditions import Condition, Interval, column_indexes, holds
from clearwood.models.decision import FREE, overrule
from clearwood.models.explainer import Explainer
from clearwood.models.model import Model
from clearwood.models.reasons import Reasoner
from clearwood.models.risk_text import risk_meaning
from clearwood.models.rule import Premise, Rule, Rules
from clearwood.models.rules.explainer import RuleExplainer
from clearwood.models.state import State, read_overruled, require
from clearwood.models.text import name_text, rows_text

_BLOCK = 2**15  # rows that are tested together
_TILE = 2**11  # rows that are transposed together, within the processor's cache


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RuleSet(Model):
    """A row gets the ``shares`` of the first rule that holds, or else those of the last rule.

    That is the whole model. A condition on a missing value is false unless it says ``or_missing``.
    The last rule is the default, with no conditions, except in an ``exclusive`` set: there exactly
    one rule holds for any row, so their order does not matter.
    """

    kind = "rules"
    noun = "rule set"
    size_unit = ("rule", "rules")
    _documented = (*Model._documented, "rules", "apply")

    premises: tuple[Premise, ...]
    shares: Floats  # by rule and class: the probabilities
    counts: Floats  # by rule and class: the training weight that it decides
    rows: Floats  # by rule: the true training rows that it decides
    exclusive: bool = False
    overruled: Ints | None = None  # by rule: the class that an edit gave its leaf, or FREE

    @property
    def size(self) -> int:
        return len(self.premises)

    @property
    def training_totals(self) -> Floats:
        return np.asarray(self.counts.sum(axis=0))

    @property
    def summary(self) -> str:
        rows = rows_text(self.rows.sum(), self.counts.sum())
        return f"Rules for {name_text(self.schema.target)}: {counted(self.size, 'rule')}, {rows}"

    @property
    def policy(self) -> str:
        """How conflicts are settled, as a sentence."""
        if self.exclusive:
            return "Exactly one rule holds for any row."
        return "The first rule that holds decides, and counts only the rows that it decides."

    @cached_property
    def rule_classes(self) -> Ints:
        """The code of the class that each rule predicts."""
        return overrule(self.decide(self.shares), self.overruled)

    @cached_property
    def rules(self) -> Rules:
        """The rules as data, the default one included."""
        codes, total = self.rule_classes, self.counts.sum()
        positive, base_rate = self.positive_class, self.base_rate
        return Rules(
            Rule(
                schema=self.schema,
                premise=premise,
                label=self.schema.classes[codes[at]],
                probabilities=self.shares[at].copy(),
                counts=self.counts[at].copy(),
                rows=float(self.rows[at]),
                coverage=float(self.counts[at].sum() / total),
                positive=positive,
                base_rate=base_rate,
                overruled=self.overruled is not None and bool(self.overruled[at] != FREE),
            )
            for at, premise in enumerate(self.premises)
        )

    def apply(self, X: Any) -> Ints:
        """Find the rule that decides each row.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows,)
            Positions in `rules`, counted from 0.

        Examples
        --------
        >>> import pandas as pd
        >>> import clearwood as cw
        >>> X, y = pd.DataFrame({"age": [20, 25, 30, 50, 60]}), ["no", "no", "no", "yes", "yes"]
        >>> model = cw.TreeRulesClassifier(simplify=False).fit(X, y).model_
        >>> [model.rules[at].label for at in model.apply([{"age": 22}, {"age": 70}])]
        ['no', 'yes']
        """
        return self.segments(self.encode(X))

    def segments(self, table: Table) -> Ints:
        return self.deciding(table, table.all_rows)

    def classify(self, table: Table, rows: Ints | None = None) -> tuple[Floats, Ints]:
        at = self.deciding(table.conform(self.schema), table.all_rows if rows is None else rows)
        return self.shares.take(at, axis=0), self.rule_classes.take(at)

    def deciding(self, table: Table, rows: Ints) -> Ints:
        """As :meth:`apply`, for rows of a table that has this schema."""
        return first_holding(self.premises, table, rows)

    def _tested_columns(self) -> Bools:
        used = np.zeros(len(self.schema.columns), bool)
        for premise in self.premises:
            used[column_indexes(self.schema, premise.conditions)] = True
        return used

    def _float32_tests(self) -> tuple[Array, Floats]:
        tests = [c for each in self.premises for c in each.conditions if isinstance(c, Interval)]
        columns = np.array([self.schema.positions[test.column.name] for test in tests], np.intp)
        return misread_cuts(columns.repeat(2), np.ravel([(test.low, test.high) for test in tests]))

    def as_rules(self) -> Self:
        return self

    def explainer(self, table: Table) -> Explainer:
        deciding = self.deciding(table, table.all_rows)
        return RuleExplainer(table, self.rules, deciding, self.exclusive)

    def reasoner(self) -> Reasoner:
        from clearwood.models.rules.reasoner import RuleReasoner

        risks = self.shares[:, self.positive_class]
        expected = self.expected_outputs(self.shares)[:, self.positive_class]
        return RuleReasoner.of(
            self.schema, self.premises, risks, expected, self.deciding, exclusive=self.exclusive
        )

    def expected_outputs(self, outputs: Floats) -> Floats:
        """Rule x class: the mean of ``outputs`` for a row that no earlier rule has taken."""
        weights = self.counts.sum(axis=1, keepdims=True) + 1e-12  # so that an empty rule counts too
        sums = (outputs * weights)[::-1].cumsum(axis=0)
        return np.asarray((sums / weights[::-1].cumsum(axis=0))[::-1])

    def _add_contributions(self, amounts: Floats, table: Table, vote: float, hard: bool) -> Floats:
        """A rule that holds credits its columns. One that is passed over credits those at fault."""
        outputs = vote * self._as_output(self.shares, hard)
        deciding = self.deciding(table, table.all_rows)
        expected = self.expected_outputs(outputs)
        for at, premise in enumerate(self.premises):
            if not (places := column_indexes(self.schema, premise.conditions)):
                continue
            move = outputs[at] - expected[0 if self.exclusive else at]
            amounts[np.flatnonzero(deciding == at)[:, None], places] += move / len(places)
            if not self.exclusive and len(passed := np.flatnonzero(deciding > at)):
                failed = np.zeros((len(passed), amounts.shape[1]))
                for condition in premise.conditions:
                    fails = ~holds(condition, table)[passed]
                    failed[:, column_indexes(self.schema, [condition])] += fails[:, None]
                failed /= failed.sum(axis=1, keepdims=True)
                amounts[passed] += failed[:, :, None] * (expected[at + 1] - expected[at])
        return np.asarray(expected[0])

    def _importances(self) -> Floats:
        """The fall in Gini impurity that each rule brings, shared equally by its columns."""
        weights = self.counts.sum(axis=1, keepdims=True)
        shares = self.counts / np.where(weights > 0, weights, 1.0)
        falls = (weights * (shares - self.counts.sum(axis=0) / weights.sum()) ** 2).sum(axis=1)
        amounts = np.zeros(len(self.schema.columns))
        for premise, fall in zip(self.premises, falls, strict=True):
            if places := column_indexes(self.schema, premise.conditions):
                amounts[places] += fall / len(places)
        return amounts

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        return self.shares.take(self.deciding(table, rows), axis=0)

    @property
    def legend(self) -> list[str]:
        heading = [self.policy] if self.size > 1 else []
        if len(self.classes) == 2:
            meaning = risk_meaning(self.schema, self.positive_class, self.base_rate)
            expected = self.shares * self.counts.sum(axis=1, keepdims=True)
            smoothed = " It is smoothed, so that a few rows never make a certainty."
            is_plain = self.rates is not None or np.allclose(expected, self.counts)
            heading.append(meaning if is_plain else meaning + smoothed)
        return heading

    def _body(self) -> str:
        return "\n".join([*self.legend, "", str(self.rules)]).lstrip("\n")

    def _state(self) -> State:
        return {
            "conditions": [premise.conditions for premise in self.premises],
            "gapless": [sorted(premise.complete) for premise in self.premises],
            "shares": self.shares,
            "counts": self.counts,
            "rows": self.rows,
            "exclusive": self.exclusive,
            **({} if self.overruled is None else {"overruled": self.overruled}),
        }

    @classmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        premises = tuple(
            Premise(tuple(conditions), frozenset(map(str, complete)))
            for conditions, complete in zip(state["conditions"], state["gapless"], strict=True)
        )
        exclusive = bool(state["exclusive"])
        require(all(isinstance(c, Condition) for p in premises for c in p.conditions), "condition")
        require(premises and (exclusive or not premises[-1].conditions), "default rule")
        shares, counts, rows = (np.asarray(state[k], float) for k in ("shares", "counts", "rows"))
        require(shares.shape == counts.shape == (len(premises), len(schema.classes)), "counts")
        require(rows.shape == (len(premises),), "counts")
        require(
            all(np.isfinite(a).all() and a.min() >= 0 for a in (shares, counts, rows)), "counts"
        )
        require(counts.any() and np.allclose(shares.sum(axis=1), 1), "probabilities")
        return cls(
            schema=schema,
            premises=premises,
            shares=shares,
            counts=counts,
            rows=rows,
            exclusive=exclusive,
            overruled=read_overruled(schema, state, len(premises)),
        )


def first_holding(premises: Sequence[Premise], table: Table, rows: Ints) -> Ints:
    """The position of the first premise that holds for each row, or else that of the last.

    Rules share many conditions, so each is tested once, into a bit for each row.
    """
    numbers: dict[Condition, int] = {}
    needs = [[numbers.setdefault(c, len(numbers)) for c in p.conditions] for p in premises[:-1]]
    first = np.full(len(rows), len(needs), np.int32)
    for start in range(0, len(rows), _BLOCK):
        block = rows[start : start + _BLOCK]
        part = _by_column(table, block)
        waiting = np.packbits(np.ones(len(block), bool))
        truths = np.empty((len(numbers), len(waiting)), np.uint8)
        for condition, number in numbers.items():
            truths[number] = np.packbits(holds(condition, part))
        for at, needed in enumerate(needs):
            taken = np.bitwise_and.reduce(truths[needed]) & waiting
            first[start + np.flatnonzero(np.unpackbits(taken).view(bool))] = at
            waiting ^= taken
    return first


def _by_column(table: Table, rows: Ints) -> Table:
    """A copy of these rows in which each column is contiguous."""
    values = np.empty((len(rows), table.values.shape[1]), order="F")
    for start in range(0, len(rows), _TILE):
        values[start : start + _TILE] = table.values[rows[start : start + _TILE]]
    return Table(table.schema, values)
