"""The scorecard's learner: fit a smooth teacher, choose a few steps that follow it, and round.

References
----------
- Siddiqi (2017). Intelligent Credit Scoring, 2nd edition. Wiley.
- Paul, Bair, Hastie and Tibshirani (2008). "Preconditioning" for feature selection and regression
  in high-dimensional problems. Annals of Statistics 36, 1595-1618.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from clearwood.arrays import Array
from clearwood.data.sample import Sample
from clearwood.data.schema import Label, Schema
from clearwood.errors import ClearwoodError, listing, warn
from clearwood.learners.additive.bins import bin_columns
from clearwood.learners.additive.fitting import Fitted
from clearwood.learners.additive.learner import contrary_notes
from clearwood.learners.additive.rows import LocalSource, RowSource
from clearwood.learners.additive.specials import Specials, SpecialValues, check_special_values
from clearwood.learners.monotone import Monotone, check_monotone, directions_of, positive_class
from clearwood.learners.scorecard.candidates import ColumnSteps, candidates
from clearwood.learners.scorecard.fitting import Task, filled, teacher_terms
from clearwood.learners.scorecard.fixed_bins import (
    check_least_size,
    fixed_bins,
    least_cases,
    named_levels,
    placed_missing,
    with_blanks_expected,
)
from clearwood.learners.scorecard.odds import with_odds_intervals
from clearwood.learners.scorecard.screening import screened
from clearwood.learners.scorecard.selection import USUAL_LINES, CardLimits
from clearwood.learners.scorecard.sums import AdditiveTeacher
from clearwood.learners.settings import check_by_column, check_number, check_whole
from clearwood.models.binned.terms import Term
from clearwood.models.scorecard.lines import Scale
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.unknown import Unknown, check_unknown
from clearwood.parallel import progress, thread_count

_FEWEST_CANDIDATES = 32  # only so many of the teacher's strongest columns are searched
_COARSE_PDO = 2  # here one point changes the odds by 41%
_ALL_CELLS, _FEWEST_CELLS = 1024, 16  # the cross table is of about so many cells; and for a column


@dataclass(frozen=True, kw_only=True)
class ScorecardLearner:
    """Costs change only the decision: the probabilities stay those of the rows."""

    brevity: ClassVar[float] = 1.0  # see CardLimits
    is_draft: ClassVar[bool] = False  # only to be tested: a short search, and nothing for readers

    max_lines: int = USUAL_LINES
    max_columns: int | None = None
    min_samples_bin: float | None = None
    bins: Mapping[Any, Sequence[Any]] | None = None
    special_values: SpecialValues = None
    unknown: Unknown = "average"
    monotone: Monotone = None
    positive: Label = None
    base_points: float = 600
    base_odds: float = 50
    pdo: float = 20
    max_points: int | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        check_whole("max_lines", self.max_lines, 0)
        check_whole("max_columns", self.max_columns, 1, optional=True)
        if self.min_samples_bin is not None:
            check_number("min_samples_bin", self.min_samples_bin, 0)
        check_by_column("bins", self.bins, "[cut or group of levels, ...]")
        check_special_values(self.special_values)
        check_unknown(self.unknown)
        check_monotone(self.monotone, may_turn=True)
        check_number("base_points", self.base_points, -1e9, 1e9)
        check_number("base_odds", self.base_odds, 0, above=True)
        check_number("pdo", self.pdo, 0, 1e9, above=True)
        check_whole("max_points", self.max_points, 1, optional=True)
        thread_count(self.n_jobs)

    @property
    def named_levels(self) -> dict[Any, list[Any]]:
        """By column, the levels that must not be pooled, however rare."""
        return named_levels(self.bins)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Scorecard:
        return self.fit_source(LocalSource(sample, self.n_jobs), sample)

    def fit_source(self, source: RowSource, sample: Sample) -> Scorecard:
        """Only the schema, the class totals and the costs are read from ``sample``."""
        schema, totals = sample.table.schema, sample.class_totals
        positive = self._positive(sample)
        if self.pdo < _COARSE_PDO and not self.max_points:
            warn(
                f"With pdo={self.pdo:g}, whole points are so coarse that rounding loses lines and "
                "accuracy. Raise pdo, or give max_points for a score with small points."
            )
        directions = directions_of(schema, self.monotone)
        fixed = fixed_bins(sample, self.bins)
        placed = placed_missing(sample, self.bins, fixed)
        with progress("Fitting the card", 1):
            specials = Specials.of(schema, self.special_values, source)
            binnings = bin_columns(schema, source, specials.codes, fixed)
            rows = source.binned([binning.axis for binning in binnings])
            task = Task.of(rows, binnings, fixed, totals, positive, placed)
            smooth = task.teacher(directions)
            card = self._empty_card(sample, source.count, positive, task, smooth)
            lookups: dict[int, Array] = {}
            has_lines = fixed or (smooth.terms and self.max_lines)
            if np.count_nonzero(task.likelihood.totals) > 1 and has_lines:
                terms = teacher_terms(task, smooth, fixed)
                columns = self._candidates(schema, terms, smooth, fixed, placed, task)
                self._check_fixed(schema, [column for column in columns if column.fixed], task)
                teacher = AdditiveTeacher.of(
                    terms, smooth.base[task.outputs], task.null[task.outputs]
                )
                most = self.max_columns or len(columns)
                # Words have earned their lines already, and each tells of only a few rows.
                brevity = self.brevity * (schema.given == len(schema.columns))
                limits = CardLimits(
                    self.max_lines, most, len(schema.columns), brevity, self.is_draft
                )
                card, lookups = filled(card, rows, task, teacher, columns, limits, self.max_points)
            card = replace(card, schema=with_blanks_expected(schema, placed))
            if self.is_draft:
                return card.with_unknown(self.unknown)
            card = with_odds_intervals(card, task.likelihood.rows, lookups, fixed)
            full = card.size + 1 >= self.max_lines or len(card.terms) == self.max_columns
            considered = screened(card, task, lookups, smooth.contrary, full=full)
            card = replace(card, candidates=considered)
        notes = specials.notes(schema, {term.axes[0].column for term in card.terms})
        return replace(card, notes=card.notes + notes).with_unknown(self.unknown)

    def _positive(self, sample: Sample) -> int | None:
        """``None`` for a card with points for each class."""
        schema = sample.table.schema
        if len(schema.classes) <= 2 or self.positive is not None:
            return positive_class(sample, self.positive)
        for name in "monotone", "max_points":
            if getattr(self, name):
                raise ClearwoodError(
                    f"{name} speaks of the risk of one class, and {schema.target!r} has "
                    f"{len(schema.classes)}. Give positive: one of {listing(schema.classes)}."
                )
        return None

    def _empty_card(
        self, sample: Sample, rows: int, positive: int | None, task: Task, smooth: Fitted
    ) -> Scorecard:
        scale = Scale(float(self.base_points), float(self.base_odds), float(self.pdo))
        slope, offset = scale.slope_and_offset(by_class=positive is None)
        base = np.rint((task.null - offset) / slope)
        if self.max_points:
            slope, offset, base = 1.0, task.null.item(), np.zeros(1)
        return Scorecard(
            schema=sample.table.schema,
            terms=(),
            missing_lines=(),
            intercept=base,
            positive=positive,
            named_positive=positive,
            multiplier=slope,
            constant=offset,
            scale=None if self.max_points else scale,
            directions=smooth.directions,
            unknown="average",
            notes=contrary_notes(sample.table.schema, smooth),
            rows=rows,
            class_totals=sample.class_totals,
        )

    def _least_cases(self, task: Task) -> float:
        return least_cases(self.min_samples_bin, float(task.tally.cases[0].sum()))

    def _candidates(
        self,
        schema: Schema,
        terms: Mapping[int, Term],
        smooth: Fitted,
        fixed: Mapping[int, Array],
        placed: Mapping[int, int],
        task: Task,
    ) -> list[ColumnSteps]:
        def rank(place: int) -> tuple[bool, float]:
            term = terms[place]
            spread = term.weights.sum(axis=1) @ (term.scores**2).sum(axis=1) / term.weights.sum()
            return term.axes[0].column not in fixed, -round(spread, 9)

        words = len(schema.columns) - schema.given
        count = len(fixed) + words + max(_FEWEST_CANDIDATES, self.max_lines // 2)
        places = sorted(sorted(terms, key=rank)[:count])
        cells, least = max(_ALL_CELLS // len(places), _FEWEST_CELLS), self._least_cases(task)
        columns = []
        for place in places:
            index = terms[place].axes[0].column
            direction = smooth.directions.get(index, 0)
            term, cases = terms[place], task.tally.cases[place]
            steps = candidates(
                term, cases, place, direction, index in fixed, cells, least, placed.get(index)
            )
            columns.append(replace(steps, is_word=index >= schema.given))
        return columns

    def _check_fixed(self, schema: Schema, fixed: Sequence[ColumnSteps], task: Task) -> None:
        """Refuse fixed bins that the other settings leave no room for."""
        names = listing(schema.names[column.axis.column] for column in fixed)
        if (lines := sum(column.fixed_lines for column in fixed)) > self.max_lines:
            raise ClearwoodError(
                f"bins for {names} take {lines} lines, but max_lines is {self.max_lines}. "
                "Raise it, or give fewer bins."
            )
        if self.max_columns and len(fixed) > self.max_columns:
            raise ClearwoodError(
                f"bins keeps {names} in the card, but max_columns is {self.max_columns}. "
                "Raise it, or fix fewer columns."
            )
        least = self._least_cases(task)
        for column in fixed:
            check_least_size(schema, column.axis, column.cases, column.missing, least)
