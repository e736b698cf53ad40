"""A scorecard's scale, and its lines as data: their points, rows and weight of evidence.

References
----------
Siddiqi, N. (2006). Credit Risk Scorecards. Wiley.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.schema import Column, Schema
from clearwood.models.binned.conditions import bin_texts
from clearwood.models.binned.terms import MISSING, OTHER, Axis, Term

LEAST_INFORMATION = 0.02  # the information value below which a column is customarily left out
LACKS, HAS = 1, 2  # the bins of a word


@dataclass(frozen=True)
class Scale:
    """``base_points`` are odds of ``base_odds`` to 1 against, and ``pdo`` more double the odds."""

    base_points: float
    base_odds: float
    pdo: float

    def slope_and_offset(self, by_class: bool) -> tuple[float, float]:
        """From points to log odds. Where each class has its own points, more are likelier."""
        step = math.log(2) / self.pdo
        if by_class:
            return step, -step * self.base_points
        return -step, step * self.base_points - math.log(self.base_odds)


@dataclass(frozen=True, eq=False)
class CardColumn:
    """Arrays are by line: the ordinary bins, the special values, and then missing values alone."""

    column: Column
    texts: list[str]
    points: Array  # line x output
    weights: Floats  # line x class
    unknown: Bools  # whether the line is for values that training did not see
    positive: int | None
    direction: int  # as in the model's directions, or 0
    bins: Array  # on the term's axis
    pinned: Bools  # whether its points were set by hand
    remark: str = ""  # why the column is hard to defend, if it is
    offsets: str = ""  # the name of the column whose points such a column corrects
    lacking: Floats | None = None  # by class: the weight of the rows without a word, if it is one

    @property
    def name(self) -> str:
        """That of the user's column."""
        return self.column.source or self.column.name

    @property
    def all_weights(self) -> Floats:
        """Line x class, and last the rows that lack a word, which have no line and no points."""
        return self.weights if self.lacking is None else np.vstack([self.weights, self.lacking])

    @property
    def all_points(self) -> Array:
        return self.points if self.lacking is None else np.vstack([self.points, 0 * self.points])

    @property
    def rows(self) -> Floats:
        return np.asarray(self.weights.sum(axis=1))

    @property
    def reference(self) -> int:
        """The bin that odds ratios are against: the commonest line's, or that of lacking a word."""
        if self.lacking is not None:
            return LACKS
        return int(self.bins[(self.rows * ~self.unknown).round(6).argmax()])

    @property
    def rates(self) -> Floats:
        """Line x output: the share of the class among the line's rows; NaN where it has none."""
        events = self.weights if self.positive is None else self.weights[:, [self.positive]]
        return np.asarray(events / np.where(self.rows > 0, self.rows, np.nan)[:, None])

    @property
    def evidence(self) -> tuple[Floats, float]:
        """Each line's weight of evidence, and the column's information value, for one output."""
        assert self.positive is not None
        by_line, value = evidence_of(self.all_weights, self.positive)
        return by_line[: len(self.texts)], value


def evidence_of(weights: Floats, positive: int) -> tuple[Floats, float]:
    """The weights of evidence and the information value of a table that is line x class.

    Where a line holds just one of the two sides, the other is given half a row.
    """
    rows, events = weights.sum(axis=1), weights[:, positive]
    sides, evidence = np.array([rows - events, events])[:, rows > 0], np.zeros(len(weights))
    if not sides.any(axis=1).all():
        return evidence, 0.0
    others, positives = np.where(sides > 0, sides, 0.5) / sides.sum(axis=1, keepdims=True)
    evidence[rows > 0] = np.log(others / positives)
    return evidence, float((others - positives) @ evidence[rows > 0])


def agreement(risks: Floats, weights: Floats, positive: int) -> float:
    """Over the rows, the correlation of their lines' ``risks`` with the lines' own log odds."""
    shares = weights.sum(axis=1) / weights.sum()
    one, other = (x - shares @ x for x in (risks, -evidence_of(weights, positive)[0]))
    spread = math.sqrt((shares @ one**2) * (shares @ other**2))
    return float(shares @ (one * other) / spread) if spread > 1e-12 else 0.0


def missing_line(axis: Axis, learned: int) -> int:
    """The bin whose line takes in the missing values. All that is unknown shares one."""
    if MISSING not in axis.unknown:
        return learned
    return OTHER if axis.other and OTHER in axis.unknown else MISSING


def card_column(
    schema: Schema,
    term: Term,
    shared: int,
    positive: int | None,
    directions: Mapping[int, int],
    pinned: Collection[tuple[int, int]] = (),
) -> CardColumn:
    """``shared`` is the bin whose line takes in the missing values."""
    [axis] = term.axes
    column = schema.columns[axis.column]
    texts, weights = bin_texts(column, axis), term.weights.copy()
    order = [*range(axis.first, axis.size), *range(1, axis.first)]
    if shared == MISSING:
        order.append(MISSING)
    else:
        texts[shared] += ", or missing"
        weights[shared] += weights[MISSING]
    points = term.scores[order].astype(np.int64)
    texts, direction = [texts[at] for at in order], directions.get(axis.column, 0)
    bins, by_hand = np.array(order), np.array([(axis.column, at) in pinned for at in order])
    return CardColumn(
        column, texts, points, weights[bins], ~term.known[bins], positive, direction, bins, by_hand
    )


def as_one_line(entry: CardColumn) -> CardColumn:
    """A word's column, with only the line of the rows that have it."""
    has = entry.bins == HAS
    by_line: dict[str, Any] = {
        name: x[has] for name, x in vars(entry).items() if isinstance(x, np.ndarray)
    }
    texts = [entry.texts[int(has.argmax())]]
    return replace(entry, texts=texts, lacking=entry.weights[~has].sum(axis=0), **by_line)


def card_frame(
    columns: Sequence[CardColumn], classes: Array | None, odds_ratios: Sequence[Floats]
) -> pd.DataFrame:
    """With ``classes``, the points and the rate come once for each, and there are no odds."""
    endings = [""] if classes is None else [f"_{label}" for label in classes]
    names = ["column", "bin", *(f"points{x}" for x in endings), "rows"]
    names += (f"rate{x}" for x in endings)
    names += ["woe", "information_value", "odds_ratio", "low", "high"] * (classes is None)
    lines = []
    for at, entry in enumerate(columns):
        parts = [entry.texts, *entry.points.T, entry.rows, *entry.rates.T]
        if classes is None:
            weights, value = entry.evidence
            parts += [weights, [value] * len(weights), *odds_ratios[at].T]
        lines += [
            (entry.name, *line, entry.remark, entry.offsets)
            for line in zip(*parts, entry.unknown, entry.pinned, strict=True)
        ]
    return pd.DataFrame(lines, columns=[*names, "unknown", "pinned", "remark", "offsets"])
