"""A scorecard: whole points for each line, and a rule that turns their total into a risk."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.errors import counted
from clearwood.models.binned.document import unknown_sentences
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import MISSING
from clearwood.models.binned.unknown import at_average_risk
from clearwood.models.scorecard.candidates import Candidate, marked, points_correlations
from clearwood.models.scorecard.lines import (
    HAS,
    LACKS,
    CardColumn,
    Scale,
    as_one_line,
    card_column,
    card_frame,
    missing_line,
)
from clearwood.models.scorecard.text import card_text, rounding_sentences, scale_sentences
from clearwood.models.softmax import safe_log
from clearwood.models.state import State, require
from clearwood.models.text import (
    columns_text,
    direction_sentences,
    name_text,
    rows_text,
    wrapped_sets,
)
from clearwood.models.tiers import tier_lines
from clearwood.models.unknown import Unknown


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scorecard(BinnedModel):
    kind = "scorecard"
    noun = "scorecard"
    size_unit = ("line", "lines")
    score_unit = "points"
    _documented = (*BinnedModel._documented, "card", "base", "points", "candidates", "correlations")

    missing_lines: tuple[int, ...]  # by term: the bin whose line takes in the missing values
    multiplier: float
    constant: float
    scale: Scale | None  # None for a score with small points, where more favour the positive class
    pinned: frozenset[tuple[int, int]] = frozenset()  # the column and bin of points set by hand
    candidates: tuple[Candidate, ...] = ()  # every column of the table, best first
    # The training weight in each two bins, numbered across the terms, below the diagonal.
    pair_weights: Floats | None = None
    # By term, bin x 3: the log odds ratio as it was fitted, and the ends of its 95% interval.
    odds_intervals: tuple[Floats, ...] = ()

    @property
    def slope(self) -> float:
        return self.multiplier

    @cached_property
    def offsets(self) -> Floats:
        """The classes other than the positive one share the rest as they did in training."""
        if self.positive is None:
            return np.full(len(self.classes), self.constant)
        others = np.delete(self.class_totals, self.positive)
        shares = others / others.sum() if others.any() else np.ones(len(others))
        return np.insert(safe_log(shares), self.positive, self.constant)

    @property
    def base(self) -> Any:
        """The points that every row starts from; an array where each class has its own."""
        whole = self.intercept.astype(np.int64)
        return whole if self.positive is None else whole.item()

    @property
    def card(self) -> pd.DataFrame:
        """A row for each line: its column, bin, points, training rows, event rate and evidence.

        The lines that are ``unknown`` are for values that training did not see, and those that are
        ``pinned`` were set by hand. A column that is hard to defend has a ``remark``, and
        ``offsets`` names the column whose points it corrects. A word of free text has one
        line, whose points go to the messages that have it.

        ``odds_ratio`` is what the line's points do to the odds of the event, against the column's
        commonest line. ``low`` and ``high`` are a 95% interval that allows for the lines having
        been chosen on the same rows. They are blank where the points are no longer those fitted.
        """
        if self.positive is None:
            return card_frame(self.columns, self.classes, ())
        return card_frame(self.columns, None, self.odds_ratios)

    @property
    def log_odds_ratios(self) -> list[Floats]:
        """By term and bin, against the commonest line. The card must have one output."""
        return [
            self.slope * (term.scores[:, 0] - term.scores[reference, 0])
            for term, reference in zip(self.terms, self.reference_bins, strict=True)
        ]

    @property
    def reference_bins(self) -> list[int]:
        """By term, the bin of its commonest line."""
        return [entry.reference for entry in self._unmarked_columns]

    @property
    def odds_ratios(self) -> list[Floats]:
        """By term, line x 3: the odds ratio and the ends of its interval, or NaN."""
        # Made-up rows are no evidence, though the regression counted them.
        saved = () if self.rebalanced == "smote" else self.odds_intervals
        tables = []
        for at, (entry, ratios) in enumerate(zip(self.columns, self.log_odds_ratios, strict=True)):
            own = ratios[entry.bins]
            fitted, low, high = saved[at][entry.bins].T if saved else np.full((3, len(own)), np.nan)
            table = np.column_stack([own, np.minimum(low, own), np.maximum(high, own)])
            # Whichever edit moved the points, the interval was not made for the new ones.
            moved = ~np.isclose(own, fitted, rtol=1e-3, atol=1e-5)
            table[moved | entry.pinned | entry.pinned[entry.bins == entry.reference].any(), 1:] = (
                np.nan
            )
            table[entry.unknown | (entry.rows == 0)] = np.nan
            tables.append(np.exp(table.clip(-700, 700)))
        return tables

    @property
    def correlations(self) -> pd.DataFrame | None:
        """Between the points of each two columns, in the training rows. Old files have none."""
        if self.pair_weights is None:
            return None
        names = [self.schema.names[term.axes[0].column] for term in self.terms]
        return pd.DataFrame(points_correlations(self.terms, self.pair_weights), names, names)

    def points(self, X: Any) -> Array:
        """Each row's total: ``base`` plus the points of one line for each column.

        Parameters
        ----------
        X : data frame, list of rows or array
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of int, of shape (n_rows,)
            Of shape (n_rows, n_classes) where each class has its own points.
        """
        table = self.encode(X)
        totals = self.totals(table, table.all_rows).astype(np.int64)
        return totals if self.positive is None else totals[:, 0]

    def output_columns(self, table: Table) -> dict[str, Array]:
        totals = self.totals(table, table.all_rows).astype(np.int64)
        by_class = [f"points_{label}" for label in self.schema.classes]
        return dict(zip(by_class if self.positive is None else ["points"], totals.T, strict=True))

    @cached_property
    def columns(self) -> tuple[CardColumn, ...]:
        """The lines of each term."""
        columns = self._unmarked_columns
        if self.positive is None or self.pair_weights is None:
            return columns
        return marked(columns, self.slope, points_correlations(self.terms, self.pair_weights))

    @cached_property
    def _unmarked_columns(self) -> tuple[CardColumn, ...]:
        columns = (
            card_column(self.schema, term, shared, self.positive, self.directions, self.pinned)
            for term, shared in zip(self.terms, self.missing_lines, strict=True)
        )
        return tuple(as_one_line(x) if x.column.pattern else x for x in columns)

    @property
    def size(self) -> int:
        """Lines for unknown values do not count: a rule sets them, and every column has one."""
        return sum(int((~column.unknown).sum()) for column in self._unmarked_columns)

    def with_unknown(self, policy: Unknown) -> Self:
        card = super().with_unknown(policy)
        shared = map(missing_line, (term.axes[0] for term in card.terms), self.missing_lines)
        card = replace(card, missing_lines=tuple(shared))
        return card.with_line_points(self.pinned_points)

    def with_words_from_zero(self) -> Self:
        """With no points for lacking a word, which therefore needs no line. The base has them."""
        terms, shared, base = list(self.terms), list(self.missing_lines), self.intercept
        for at, term in enumerate(terms):
            [axis] = term.axes
            if axis.column >= self.schema.given:
                scores, base = np.zeros_like(term.scores), base + term.scores[LACKS]
                scores[HAS] = term.scores[HAS] - term.scores[LACKS]
                if self.positive is None and (axis.column, HAS) not in self.pinned:
                    scores[HAS] -= scores[HAS].min()  # only the differences between classes count
                axes = (replace(axis, unknown=()),)
                terms[at], shared[at] = (
                    replace(term, axes=axes, scores=scores, averages=None),
                    LACKS,
                )
        return replace(self, terms=tuple(terms), missing_lines=tuple(shared), intercept=base)

    def with_schema(self, schema: Schema) -> Self:
        places = self.schema.places_in(schema).tolist()
        pinned = frozenset((places[column], at) for column, at in self.pinned)
        return replace(super().with_schema(schema), pinned=pinned)

    @property
    def pinned_points(self) -> dict[tuple[int, int], Floats]:
        """By column and bin: the points that were set by hand."""
        terms = {term.axes[0].column: term for term in self.terms}
        return {(column, at): terms[column].scores[at] for column, at in sorted(self.pinned)}

    def with_line_points(self, points: Mapping[tuple[int, int], Floats]) -> Self:
        """With these points, by column and bin. Missing values follow the line that they share."""
        terms = list(self.terms)
        for (column, at), given in points.items():
            place = [term.axes[0].column for term in terms].index(column)
            term, bins = terms[place], [at, *[MISSING] * (at == self.missing_lines[place])]
            scores, errors = term.scores.copy(), term.errors.copy()
            scores[bins], errors[bins] = given, 0
            if (averages := term.averages) is not None:
                averages = averages.copy()
                averages[bins] = given
            terms[place] = replace(term, scores=scores, errors=errors, averages=averages)
        return replace(self, terms=tuple(terms))

    @property
    def summary(self) -> str:
        lines = counted(self.size, "line")
        columns = columns_text(self.schema, [term.axes[0].column for term in self.terms])
        rows = rows_text(self.rows, self.class_totals.sum())
        return f"Scorecard for {name_text(self.schema.target)}: {lines}, {columns}, {rows}"

    @property
    def remarks(self) -> list[str]:
        sentences = *scale_sentences(self, self.scale), *rounding_sentences(self)
        return [*sentences, *unknown_sentences(self), *super().remarks]

    @property
    def constraints(self) -> list[str]:
        if self.positive is None:
            return []
        return direction_sentences(self.schema, self.positive, self.directions)

    def describe(self, *, lines: bool = False) -> str:
        """The card as text. ``lines`` numbers each line by its row in ``card``, for an edit."""
        body = wrapped_sets(self._body(lines))
        return "\n".join([f"{self.summary}.", *self.remarks, "", body, *tier_lines(self)])

    def _body(self, numbered: bool = False) -> str:
        weighted = bool(self.rebalanced) or not math.isclose(self.rows, self.class_totals.sum())
        return card_text(self, self.columns, self.scale, weighted, numbered)

    def _state(self) -> State:
        return super()._state() | {
            "missing_lines": self.missing_lines,
            "base": self.intercept,
            "positive": self.positive,
            "multiplier": self.multiplier,
            "constant": self.constant,
            "scale": self.scale and astuple(self.scale),
            "pinned": sorted(self.pinned),
            "candidates": [astuple(candidate) for candidate in self.candidates],
            "pair_weights": self.pair_weights,
            "odds_intervals": list(self.odds_intervals),
        }

    @classmethod
    def _from_state(cls, schema: Schema, state: State) -> Self:
        positive, shared, classes = state["positive"], state["missing_lines"], len(schema.classes)
        require(positive is None or (type(positive) is int and 0 <= positive < classes), "class")
        outputs = classes if positive is None else 1
        fields = cls._shared_fields(schema, state, outputs)
        terms, base = fields["terms"], state["base"].astype(np.float64)
        require(base.shape == (outputs,) and len(shared) == len(terms), "shape of the card")
        for points in base, *(t.scores for t in terms), *(at_average_risk(t).scores for t in terms):
            require(((points == np.rint(points)) & (np.abs(points) < 2**53)).all(), "points")
        for term, line in zip(terms, shared, strict=True):
            require(len(term.axes) == 1 and line in range(len(term.scores)), "line")
            require((term.scores[line] == term.scores[MISSING]).all(), "line of missing values")
            if term.axes[0].column >= schema.given:
                require(len(term.scores) == 3 and not term.scores[:HAS].any(), "line of a word")
        multiplier, constant = float(state["multiplier"]), float(state["constant"])
        scale = Scale(*map(float, state["scale"])) if state["scale"] else None
        require(math.isfinite(constant) and 0 < abs(multiplier) < math.inf, "scale")
        require(scale is not None or positive is not None, "scale")
        bins = {(t.axes[0].column, at) for t in terms for at in range(len(t.scores))}
        pinned = frozenset((column, at) for column, at in state.get("pinned", ()))
        require(pinned <= bins, "pinned lines")
        if (pairs := state.get("pair_weights")) is not None:
            pairs = pairs.astype(np.float64)
            require(bool(terms) and pairs.shape == (math.comb(len(bins), 2),), "pairs of lines")
            require(((pairs >= 0) & (pairs < np.inf)).all(), "pairs of lines")
        odds = tuple(table.astype(np.float64) for table in state.get("odds_intervals", ()))
        shapes = [(len(term.scores), 3) for term in terms]
        require(not odds or [table.shape for table in odds] == shapes, "intervals of odds ratios")
        return cls(
            schema=schema,
            intercept=base,
            positive=positive,
            missing_lines=tuple(shared),
            multiplier=multiplier,
            constant=constant,
            scale=scale,
            pinned=pinned,
            candidates=tuple(Candidate.from_state(schema, x) for x in state.get("candidates", ())),
            pair_weights=pairs,
            odds_intervals=odds,
            **fields,
        )
