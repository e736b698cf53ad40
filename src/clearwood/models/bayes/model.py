"""Naive Bayes over mixed columns.

A class's score is its ``log_priors`` entry plus one of ``terms`` for each column whose value is
known, and the probabilities are the softmax of the scores. Every number in them is finite.

References
----------
John, G. H. and Langley, P. (1995). Estimating continuous distributions in Bayesian classifiers.
    UAI.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Bools, Floats, Ints
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.kernels.bayes import add_gaussians
from clearwood.models.bayes.counts import Counts, NormalMoments
from clearwood.models.bayes.terms import GaussianTerm, LevelTerm
from clearwood.models.bayes.text import bayes_table
from clearwood.models.explainer import Contributions
from clearwood.models.impurity import entropy
from clearwood.models.model import Model
from clearwood.models.softmax import safe_log, softmax
from clearwood.models.state import State, require
from clearwood.models.text import columns_text, name_text, rows_text

_FLOOR = 1e-3  # no class's deviation is under this share of its column's
_POINTS = 24  # at which each class's normal distribution is sampled, for importance


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Bayes(Model):
    kind = "bayes"
    noun = "naive Bayes model"

    counts: Counts  # of all the columns but those of lexicons, which come last
    alpha: float  # added to every count of a level

    @property
    def size(self) -> int:
        """0, for it has no leaves or rules."""
        return 0

    @property
    def summary(self) -> str:
        rows = rows_text(self.counts.rows, self.counts.totals.sum())
        columns = columns_text(self.schema, [term.column for term in self.terms])
        return f"Naive Bayes for {name_text(self.schema.target)}: {columns}, {rows}"

    @property
    def training_totals(self) -> Floats:
        return self.counts.totals

    @property
    def priors(self) -> Floats:
        return self.counts.totals / float(self.counts.totals.sum())

    @property
    def log_priors(self) -> Floats:
        return safe_log(self.priors)

    @cached_property
    def terms(self) -> tuple[LevelTerm | GaussianTerm, ...]:
        """One for each column that says anything: a constant number or an empty column has none."""
        totals, moments = self.counts.totals, self.counts.moments
        # A class with no rows borrows the commonest's terms, so that no value can make it win.
        like = np.where(totals > 0, np.arange(len(totals)), totals.argmax())
        whole, known = moments.pooled(1), moments.weights > 0
        means = np.where(known, moments.means, whole.means[:, None])
        spread = whole.deviations[:, None]
        # Equal values say nothing of a class's spread, and a spike would outvote every column.
        within = replace(moments, means=np.zeros_like(means)).pooled(1).deviations[:, None]
        deviations = np.where(moments.deviations > 1e-9 * spread, moments.deviations, within)
        deviations = np.maximum(np.where(known, deviations, spread), _FLOOR * spread)
        means, deviations = means[:, like], deviations[:, like]
        terms: list[LevelTerm | GaussianTerm] = []
        for index, column in enumerate(self.schema.columns[: len(self.counts.levels)]):
            if np.count_nonzero(counts := self.counts.by_level(index, column)):
                smoothed = counts + np.where(counts.any(axis=0), self.alpha, 1.0)
                logs = safe_log(smoothed / smoothed.sum(axis=0)) * counts.any(1, keepdims=True)
                terms.append(LevelTerm(index, logs[:, like], column.binary))
            elif whole.deviations[index] > 1e-300:
                terms.append(GaussianTerm(index, means[index], deviations[index]))
        return tuple(terms)

    def scores(self, table: Table, rows: Ints) -> Floats:
        """Row x class: the log of prior times likelihood. The table must have this schema."""
        by_class = np.repeat(self.log_priors[:, None], len(rows), axis=1)
        columns, gaussians = self._gaussians
        add_gaussians(table.cells, rows, columns, gaussians, np.empty(256), by_class)
        scores = by_class.T
        for term in self.terms:
            if isinstance(term, LevelTerm):
                scores += term(table.values[:, term.column][rows])
        for index, output in self.schema.score_columns:
            scores[:, output] += table.values[:, index][rows]
        return scores

    @cached_property
    def _gaussians(self) -> tuple[Ints, Floats]:
        terms = [term for term in self.terms if isinstance(term, GaussianTerm)]
        packed = np.empty((len(terms), len(self.schema.classes), 3))
        for place, term in zip(packed, terms, strict=True):
            place.T[:] = term.means, 1 / term.deviations, term.peaks
        return np.array([term.column for term in terms], np.int32), packed

    def _tested_columns(self) -> Bools:
        used = np.zeros(len(self.schema.columns), bool)
        used[[term.column for term in self.terms]] = True
        return used

    def with_schema(self, schema: Schema) -> Self:
        counts = self.counts
        kept = np.flatnonzero(self.schema.places_in(schema)[: len(counts.levels)] >= 0)
        sizes = zip(kept, schema.level_counts, strict=False)
        levels = tuple(counts.levels[index][:size] for index, size in sizes)
        moments = NormalMoments(*(part[kept] for part in vars(counts.moments).values()))
        return replace(self, schema=schema, counts=replace(counts, levels=levels, moments=moments))

    def contributions(self, table: Table) -> Contributions:
        amounts = np.zeros((len(table), len(self.schema.columns), len(self.classes)))
        for term in self.terms:
            amounts[:, term.column] = term(table.values[:, term.column])
        for index, output in self.schema.score_columns:
            amounts[:, index, output] = table.values[:, index]
        learned = Contributions(self.log_priors, amounts, "log", "prior")
        return self.correction.of_contributions(learned) if self.correction else learned

    def _importances(self) -> Floats:
        """How far each column alone is expected to lower the class's entropy, where it is known."""
        counts, information = self.counts, np.zeros(len(self.schema.columns))
        points, masses = np.polynomial.hermite_e.hermegauss(_POINTS)
        for term in self.terms:
            if isinstance(term, LevelTerm):
                joint = counts.by_level(term.column, self.schema.columns[term.column])
            else:
                values = (term.means[:, None] + term.deviations[:, None] * points).ravel()
                known = counts.moments.weights[term.column]
                chances = np.outer(known, masses / masses.sum()).reshape(-1, 1)
                joint = chances * softmax(term(values) + self.log_priors)
            left = joint.sum(axis=1) @ entropy(joint)
            information[term.column] = max(0.0, joint.sum() * entropy(joint.sum(axis=0)) - left)
        for name, lexicon in self.schema.lexicons.items():
            information[self.schema.positions[name]] += lexicon.spread
        return information

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        return softmax(self.scores(table, rows))

    def _body(self) -> str:
        corrected = self.corrected(self.priors[None])[0] if self.correction else None
        return bayes_table(self.schema, self.counts, self.terms, corrected)

    def _state(self) -> State:
        counts = self.counts
        levels = np.concatenate(counts.levels)
        tallies = {"rows": counts.rows, "totals": counts.totals, "levels": levels}
        return {"alpha": self.alpha, **tallies, **vars(counts.moments)}

    @classmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        columns = schema.columns[: len(schema.columns) - len(schema.score_columns)]
        classes, sizes = len(schema.classes), schema.level_counts[: len(columns)]
        shapes = {"totals": (classes,), "levels": (sizes.sum(), classes)}
        shapes |= dict.fromkeys(("weights", "means", "deviations"), (len(sizes), classes))
        parts = {name: state[name].astype(np.float64) for name in shapes}
        for name, part in parts.items():
            require(part.shape == shapes[name] and np.isfinite(part).all(), name)
            require(name == "means" or (part >= 0).all(), name)
        totals, levels, *moments = parts.values()
        alpha, rows = float(state["alpha"]), int(state["rows"])
        require(0 <= alpha < math.inf, "alpha")
        require(rows > 0 and 0 < totals.sum() < math.inf, "totals")
        require(not parts["weights"][[c.has_levels for c in columns]].any(), "weights")
        by_column = tuple(np.split(levels, sizes.cumsum()[:-1]))
        counts = Counts(rows, totals, by_column, NormalMoments(*moments))
        return cls(schema=schema, counts=counts, alpha=alpha)
