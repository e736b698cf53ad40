"""From the lines of a card to their log odds, and from those to whole points.

Rounding each line by itself loses much where points are small. So ``small_points`` starts from many
multipliers and changes one line at a time, which lets related columns make up for each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.learners.scorecard.candidates import ColumnSteps
from clearwood.learners.scorecard.sums import CellMoments, Imitation, numbered_across
from clearwood.models.scorecard.lines import LACKS

# At a stretch of 1 the widest column just fills the range of points. Beyond that its ends are
# clipped, which pays where few rows are there.
_STRETCHES = np.geomspace(0.5, 4, 40)
_OFFSETS = (0, 0.25, 0.5, 0.75)
_FLAT = 0.01  # log odds so near to each other are not stretched into points


@dataclass(frozen=True, eq=False)
class Lines:
    """The lines of the columns that a card uses, numbered across all of them."""

    columns: Sequence[ColumnSteps]
    parts: Sequence[Array]  # by column: each cell's line, from 0
    cell_moments: CellMoments  # of these columns' cells

    @cached_property
    def of_cells(self) -> list[Array]:
        return numbered_across(self.parts)

    @cached_property
    def of_bins(self) -> list[Array]:
        return [x[column.cells] for x, column in zip(self.of_cells, self.columns, strict=True)]

    @cached_property
    def owners(self) -> Array:
        """Each line's column."""
        return np.repeat(np.arange(len(self.parts)), [parts.max() + 1 for parts in self.parts])

    @cached_property
    def moments(self) -> CellMoments:
        return self.cell_moments.pooled(self.indicators(self.of_cells))

    @cached_property
    def ordered(self) -> Array:
        """Rows (a, b): neighbouring lines of monotone columns, where b has no less risk than a."""
        both = zip(self.columns, self.of_cells, strict=True)
        return np.concatenate([ordered_pairs(x[c.axis.first :], c.rises) for c, x in both])

    @cached_property
    def known(self) -> Bools:
        """By line: whether it has a bin whose points are learned."""
        both = zip(self.columns, self.of_bins, strict=True)
        learned = np.concatenate([lines[column.term.known] for column, lines in both])
        return np.isin(np.arange(len(self.owners)), learned)

    def indicators(self, lines: Sequence[Array]) -> Floats:
        """Line x cell or line x bin, from each one's line."""
        return np.eye(len(self.owners))[:, np.concatenate(lines)]

    def joined(self, one: int, other: int) -> Self:
        """With two lines of one column made one."""
        parts = [np.where(lines == one, other, lines) for lines in self.of_cells]
        return replace(self, parts=[np.unique(x, return_inverse=True)[1] for x in parts])


@dataclass(frozen=True, eq=False)
class Points:
    """Log odds = ``offset + slope * (base + the points of a row's lines)``."""

    base: Floats  # by output
    by_line: Floats  # line x output
    slope: float
    offset: float


def ordered_pairs(lines: Array, rises: Array) -> Array:
    """From each ordinary bin's line and the sign of each rise: (a, b) where b is no safer."""
    pairs = np.c_[lines[:-1], lines[1:]]
    pairs[rises < 0] = pairs[rises < 0, ::-1]
    return np.asarray(pairs[(rises != 0) & (lines[:-1] != lines[1:])])


def log_odds(lines: Lines, imitation: Imitation) -> tuple[Lines, Floats, Floats]:
    """The lines, the constant, and line x output. Lines that go the wrong way are joined."""
    while True:
        constant, scores = imitation.fit(lines.indicators(lines.of_bins), lines.moments)
        rises = np.diff(scores[lines.ordered, 0]).ravel()
        if rises.min(initial=0) >= 0:
            return lines, constant, scores
        lines = lines.joined(*lines.ordered[rises.argmin()])


def with_unknown_lines_held(
    lines: Lines, constant: Floats, scores: Floats
) -> tuple[Floats, Floats]:
    """Lines of unknown cells take their column's mean, so that they do not stretch its points."""
    held, shares = scores.copy(), lines.moments.shares
    for column, of_cells in zip(lines.columns, lines.of_cells, strict=True):
        unknown = of_cells[column.alone[~column.term.known[column.alone]]]
        known = np.setdiff1d(of_cells, unknown)
        if len(unknown) and (share := shares[known].sum()):
            held[unknown] = shares[known] @ scores[known] / share
    return constant + shares @ (scores - held), held


def scaled_points(
    lines: Lines, constant: Floats, scores: Floats, slope: float, offset: float
) -> Points:
    """Rounded to a given scale, with no line below 0. The base makes up for the rounding."""
    exact = scores / slope
    same = lines.owners[:, None] == lines.owners
    points = exact - np.array([exact[column].min(axis=0) for column in same])
    if points.shape[1] > 1:  # only the differences between classes count
        points -= points.min(axis=1, keepdims=True)
    points = np.rint(points)
    base = (constant - offset) / slope + lines.moments.shares @ (exact - points)
    return Points(np.rint(base), points, slope, offset)


def hand_points(lines: Lines, imitation: Imitation, scores: Floats, most: int) -> Points:
    """At most ``most`` either way, with the multiplier and the constant that suit them."""
    pairs = zip(lines.columns, lines.of_bins, strict=True)
    lacking = [of_bins[LACKS] for column, of_bins in pairs if column.is_word]
    covariance, owners = lines.moments.covariance, lines.owners
    whole = small_points(scores[:, 0], covariance, owners, lines.ordered, most, zeros=lacking)
    total = in_lowest_terms(whole, lines.owners, lines.known, most)[None].astype(np.float64)
    features = total @ lines.indicators(lines.of_bins)
    constant, slope = imitation.fit(features, lines.moments.pooled(total))
    return Points(np.zeros(1), total.T, slope.item() or 1.0, constant.item())


def small_points(
    log_odds: Floats,
    covariance: Floats,
    column: Array,
    ordered: Array,
    most: int,
    held: Floats | None = None,
    zeros: Sequence[int] = (),
) -> Array:
    """Points from ``-most`` to ``most`` whose total correlates best with that of ``log_odds``.

    Each entry is a line of ``column``, and ``covariance`` is that of the lines' indicators.
    In each row (a, b) of ``ordered``, line a may not have more points than line b. ``held`` has
    the points of whole columns that are settled already, and NaN for the other lines. The lines
    in ``zeros`` are those of lacking a word, from which its points are measured.
    """
    same = column[:, None] == column
    lowest, highest = _extremes(log_odds, same)
    centred = log_odds - (lowest + highest) / 2
    held = np.full(len(column), np.nan) if held is None else held
    for line in zeros:
        centred[same[line]] -= centred[line]
    free = np.isnan(held)
    climbs = free & ~np.isin(np.arange(len(column)), zeros)
    if (widest := np.abs(centred).max()) < _FLAT:
        return np.nan_to_num(held).astype(np.int64)
    stretched = np.outer(_STRETCHES, centred * most / widest)
    starts = np.concatenate([np.floor(stretched + offset) for offset in _OFFSETS])
    starts = np.unique(np.where(free, starts.clip(-most, most), held), axis=0)
    points = _best_climb(starts, covariance, covariance @ log_odds, ordered, most, climbs)
    return np.where(free, _from_zero(points, same, most), points).astype(np.int64)


def in_lowest_terms(points: Array, column: Array, known: Bools, most: int) -> Array:
    """With no common factor in the differences between a column's ``known`` lines."""
    same = (column[:, None] == column) & (known | np.eye(len(known), dtype=bool))
    rises = (points - _extremes(points, same)[0]).astype(np.int64)
    if (factor := np.gcd.reduce(rises[known])) <= 1:
        return points
    return _from_zero(np.rint(rises / factor), same, most).astype(np.int64)


def _from_zero(points: Floats, same: Array, most: int) -> Floats:
    """People add more easily than they subtract: start each column at 0 where its top allows."""
    lowest, highest = _extremes(points, same)
    return np.asarray(points + np.minimum(-lowest, most - highest))


def _extremes(values: Floats, same: Array) -> tuple[Floats, Floats]:
    """For each line, the least and greatest value in its column."""
    return np.where(same, values, np.inf).min(axis=1), np.where(same, values, -np.inf).max(axis=1)


def _best_climb(
    points: Floats, covariance: Floats, target: Floats, ordered: Array, most: int, free: Bools
) -> Floats:
    """Improve each row of ``points`` by one point at a time, all rows at once; give the best."""
    count = len(target)
    changes = np.concatenate([np.eye(count), -np.eye(count)])
    change_target = changes @ target
    change_variance = np.tile(covariance.diagonal(), 2)
    differences = np.eye(count)[:, ordered[:, 1]] - np.eye(count)[:, ordered[:, 0]]
    narrows = differences.T @ changes.T < 0  # pairs x changes
    while True:
        spread = points @ covariance
        shared, variance = points @ target, np.einsum("ij,ij->i", points, spread)
        now = _explained(shared, variance)
        after = _explained(
            shared[:, None] + change_target,
            variance[:, None] + 2 * spread @ changes.T + change_variance,
        )
        after[(points @ changes.T >= most) | ((points @ differences == 0) @ narrows)] = 0
        after[:, ~np.tile(free, 2)] = 0
        better = after.max(axis=1) > now * (1 + 1e-9)
        if not better.any():
            return np.asarray(points[_first_best(now)])
        points[better] += changes[_first_best(after[better])]


def _explained(shared: Floats, variance: Floats) -> Floats:
    """The variance that a total explains, under its best positive multiplier."""
    return np.asarray(np.maximum(shared, 0) ** 2 / np.maximum(variance, 1e-9))


def _first_best(values: Floats) -> Array:
    """Along the last axis. Near ties go to the first, not to rounding."""
    return np.asarray((values >= values.max(axis=-1, keepdims=True) * (1 - 1e-10)).argmax(axis=-1))
