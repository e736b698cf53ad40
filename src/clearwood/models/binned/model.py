"""What additive models and scorecards share: a constant plus tables over bins.

    total    = intercept + the row's score in each term
    log odds = slope x total + offsets

With one output these are the log odds of the ``positive`` class. With an output for each class,
the probabilities are their softmax.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.float32 import misread_cuts
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.models.binned.terms import MISSING, Term
from clearwood.models.binned.unknown import (
    UNKNOWN_WORDS,
    at_average_risk,
    at_highest_risk,
    average_alone,
    mean_scores,
    whole_points,
    with_unknown_bins,
)
from clearwood.models.explainer import Contributions, Explainer
from clearwood.models.model import Model
from clearwood.models.reasons import Reasoner
from clearwood.models.softmax import softmax
from clearwood.models.state import State, require
from clearwood.models.unknown import Unknown, check_unknown

_BLOCK_ROWS = 2**14  # scored together, so that their values stay in the processor's cache


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BinnedModel(Model):
    score_unit: ClassVar[str] = "log odds"  # or "points", which are whole

    terms: tuple[Term, ...]
    intercept: Floats  # by output
    positive: int | None  # the class of the one output; None where each class has its own
    # By column: 1 where the risk only rises, -1 only falls, 2 has one peak, and -2 one valley.
    directions: Mapping[int, int]
    rows: int
    class_totals: Floats  # the training weight of each class

    @property
    def training_totals(self) -> Floats:
        return self.class_totals

    @property
    def slope(self) -> float:
        return 1.0

    @cached_property
    def offsets(self) -> Floats:
        """By class."""
        return np.zeros(len(self.classes))

    def totals(self, table: Table, rows: Ints) -> Floats:
        """Row x output. The table must have this schema."""
        if len(rows) == len(self.intercept) == 1:
            return np.array([[self._total(table.values[rows.item()].tolist())]])
        totals = np.tile(self.intercept, (len(rows), 1))
        for start in range(0, len(rows), _BLOCK_ROWS):
            part = slice(start, start + _BLOCK_ROWS)
            values = table.values[rows[part]]
            for term in self.terms:
                totals[part] += term(values)
            for index, output in self.schema.score_columns:
                totals[part, output] += values[:, index]
        return totals

    def _total(self, row: list[float]) -> float:
        """For a lone row and one output, Python is several times quicker than NumPy."""
        total: float = self.intercept.item()
        for term in self.terms:
            total += term.scores.item(*[axis.bin(row[axis.column]) for axis in term.axes], 0)
        for index, _ in self.schema.score_columns:
            total += row[index]
        return total

    def by_class(self, outputs: Floats) -> Floats:
        """The last axis as one entry for each class. A single output leaves the others 0."""
        if self.positive is None:
            return outputs
        return np.asarray(outputs * self._is_positive)

    @cached_property
    def _is_positive(self) -> Floats:
        return np.asarray(np.arange(len(self.classes)) == self.positive, np.float64)

    def class_scores(self, totals: Floats) -> Floats:
        """The scores whose softmax is the probabilities."""
        return self.by_class(self.slope * totals) + self.offsets

    def _tested_columns(self) -> Bools:
        used = [axis.column for term in self.terms for axis in term.axes]
        return np.isin(np.arange(len(self.schema.columns)), used)

    def with_schema(self, schema: Schema) -> Self:
        places = self.schema.places_in(schema).tolist()
        terms = tuple(
            replace(term, axes=tuple(replace(a, column=places[a.column]) for a in term.axes))
            for term in self.terms
        )
        return replace(self, schema=schema, terms=terms)

    @property
    def specials(self) -> tuple[Array, Floats]:
        return self._numbers_of_axes("specials")

    def _float32_tests(self) -> tuple[Array, Floats]:
        cut_columns, cuts = misread_cuts(*self._numbers_of_axes("cuts"))
        special_columns, specials = self.specials
        return np.r_[cut_columns, special_columns], np.r_[cuts, specials]

    def _numbers_of_axes(self, name: str) -> tuple[Array, Floats]:
        axes = [axis for term in self.terms for axis in term.axes]
        numbers = [getattr(axis, name) for axis in axes]
        columns = np.array([axis.column for axis in axes], np.intp)
        return columns.repeat(list(map(len, numbers))), np.concatenate([np.empty(0), *numbers])

    @property
    def unknown_words(self) -> str:
        """What its unknown bins get, to stand beside them."""
        return UNKNOWN_WORDS[self.unknown or "average"]

    def with_unknown(self, policy: Unknown) -> Self:
        check_unknown(policy)
        terms = map(at_average_risk if self.unknown else self._with_unknown_blanks, self.terms)
        if policy == "riskiest":
            terms = map(partial(at_highest_risk, risk=self._risk_of), terms)
        return replace(self, terms=tuple(terms), unknown=policy)

    def _risk_of(self, scores: Floats) -> Floats:
        """The log odds of the class whose risk is meant, for one term's scores in a usual row."""
        by_class = self.class_scores(self._usual_totals + scores)
        others = np.delete(by_class, self._risk_class, axis=-1)
        return np.asarray(by_class[..., self._risk_class] - np.logaddexp.reduce(others, axis=-1))

    @cached_property
    def _usual_totals(self) -> Floats:
        means = (mean_scores(term, 0) for term in self.terms if len(term.axes) == 1)
        return self.intercept + sum(means)

    def _with_unknown_blanks(self, term: Term) -> Term:
        """A term saved before bins could be unknown. With no rows at hand, it is averaged alone."""
        for side, axis in enumerate(term.axes):
            if term.weights.take(MISSING, axis=side).any():
                continue
            scores = mean_scores(term, side)
            if len(term.axes) == 1:
                start = self.class_scores(self._usual_totals)
                start = start if self.positive is None else start[[self.positive]]
                centred = replace(term, scores=self.slope * (term.scores - scores))
                scores = scores + average_alone(centred, start) / self.slope
            if self.score_unit == "points":
                scores = whole_points(scores, term, self.slope)
            axes = *term.axes[:side], replace(axis, unknown=(MISSING,)), *term.axes[side + 1 :]
            term = with_unknown_bins(replace(term, axes=axes), side, scores)
        return term

    def _importances(self) -> Floats:
        """A pair's importance is shared equally by its columns."""
        amounts = np.zeros(len(self.schema.columns))
        for term in self.terms:
            amounts[[axis.column for axis in term.axes]] += term.importance / len(term.axes)
        for name, lexicon in self.schema.lexicons.items():
            amounts[self.schema.positions[name]] += lexicon.spread
        return amounts

    def contributions(self, table: Table) -> Contributions:
        """Each term's log odds. A pair's are shared equally by its columns."""
        amounts = np.zeros((len(table), len(self.schema.columns), len(self.classes)))
        for term in self.terms:
            share = self.by_class(self.slope * term(table.values)) / len(term.axes)
            for axis in term.axes:
                amounts[:, axis.column] += share
        for index, output in self.schema.score_columns:
            code = output if self.positive is None else self.positive
            amounts[:, index, code] = table.values[:, index]
        return Contributions(self.class_scores(self.intercept), amounts, "log")

    def explainer(self, table: Table) -> Explainer:
        from clearwood.models.binned.explainer import BinnedExplainer  # predicting needs none of it

        return BinnedExplainer(table, self)

    @property
    def _risk_class(self) -> int:
        """The class whose risk its scores were fitted to tell, whatever its threshold is of."""
        return self.positive_class if self.positive is None else self.positive

    def reasoner(self) -> Reasoner:
        from clearwood.models.binned.reasoner import BinnedReasoner
        from clearwood.models.binned.word_reasons import WordReasons

        # What each class's score does to the log odds of the positive class against the others.
        weights = np.full((len(self.classes), 1), -1 / (len(self.classes) - 1 or 1))
        weights[self._risk_class] = 1
        weights *= np.sign(self.slope)
        risks = [replace(t, scores=self.by_class(t.scores) @ weights) for t in self.terms]
        reasoner = BinnedReasoner.of(self.schema, risks, from_best=self.score_unit == "points")
        words = (
            WordReasons.of(name, lexicon, self.by_class(lexicon.scores) @ weights[:, 0])
            for name, lexicon in self.schema.lexicons.items()
        )
        return replace(reasoner, words=tuple(words))

    def _state(self) -> State:
        return {
            "terms": [term.state() for term in self.terms],
            "directions": sorted(self.directions.items()),
            "rows": self.rows,
            "totals": self.class_totals,
        }

    @staticmethod
    def _shared_fields(schema: Schema, state: State, outputs: int) -> State:
        """The fields that ``_state`` here has saved, checked."""
        totals, rows = state["totals"].astype(np.float64), int(state["rows"])
        directions = dict(state["directions"])
        require(totals.shape == (len(schema.classes),) and (totals >= 0).all(), "totals")
        require(rows > 0 and 0 < totals.sum() < np.inf, "totals")
        require(set(directions) <= set(range(len(schema.columns))), "monotone column")
        require(set(directions.values()) <= {1, -1, 2, -2}, "direction")
        terms = tuple(Term.from_state(schema, term, outputs) for term in state["terms"])
        return {"terms": terms, "directions": directions, "rows": rows, "class_totals": totals}

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        return softmax(self.class_scores(self.totals(table, rows)))
