"""Whole points for lines that are settled, around those that were set by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from clearwood.arrays import Array, Bools, Floats
from clearwood.learners.additive.averages import stays_learned, with_unknown_pool
from clearwood.learners.additive.rows import BinnedRows, CellGrid
from clearwood.learners.monotone import best_turn, rise_signs, turns
from clearwood.learners.scorecard.fitting import Task, with_average_points
from clearwood.learners.scorecard.points import Points, in_lowest_terms, ordered_pairs, small_points
from clearwood.learners.scorecard.regression import Regression, Solved
from clearwood.learners.scorecard.sums import WORD_RIDGE, numbered_across
from clearwood.models.binned.terms import MISSING, OTHER, Axis, Term
from clearwood.models.binned.unknown import average_alone, mean_scores, with_unknown_bins
from clearwood.models.scorecard.lines import LACKS, missing_line
from clearwood.models.scorecard.model import Scorecard

# Where a column's lines' own log odds have variance v, its prior has least + v (share + v). Lines
# were chosen on the same rows, which overstates a weak column; a strong one grows beside others.
_LEAST_VARIANCE, _VARIANCE_SHARE = 0.05, 0.25
_MULTIPLIER_PRECISION = 0.1  # keeps it finite where small points part the classes
_FIRMLY = 100  # a level that is held counts as so many times all the rows


@dataclass(frozen=True, eq=False)
class HeldLines:
    """One column. Points are by bin and fitted output."""

    axis: Axis
    place: int  # in a block's codes
    shared: int  # the bin whose line takes in the missing values
    direction: int
    weights: Floats  # bin x class of the task
    start: Floats | None  # its points so far, which only shorten the search
    pins: Mapping[int, Floats]
    # The mean points of the lines beside pinned ones. It is held, or they would all move with the
    # pin, the base would make up for that, and the pin would have changed nothing.
    level: Floats | None
    is_new: bool

    @property
    def grid(self) -> CellGrid:
        return CellGrid((self.place,), (self.axis.size,))

    @cached_property
    def lines(self) -> Array:
        """By bin: the bin whose points it has. A range with no rows goes with its neighbour."""
        lines, first = np.r_[self.shared, 1 : self.axis.size], self.axis.first
        sizes = np.bincount(lines, self.weights.sum(axis=1))
        sizes[[*self.pins]] += 1
        if self.axis.groups is None and len(filled := first + np.flatnonzero(sizes[first:])):
            lines[first:] = filled[np.abs(filled - lines[first:, None]).argmin(axis=1)]
            lines[MISSING] = lines[self.shared]
        return np.asarray(lines)

    @cached_property
    def pinned(self) -> Bools:
        return np.array([line in self.pins for line in self.lines.tolist()])

    @cached_property
    def learned(self) -> Bools:
        known = np.array([line not in self.axis.unknown for line in self.lines.tolist()])
        return np.asarray(known & ~self.pinned)

    @cached_property
    def members(self) -> Floats:
        """Learned line x bin."""
        return np.asarray(np.unique(self.lines[self.learned])[:, None] == self.lines, np.float64)

    @cached_property
    def shares(self) -> Floats:
        """Of each learned line, among them."""
        sizes = self.members @ self.weights.sum(axis=1) + 1e-9
        return np.asarray(sizes / sizes.sum())

    @cached_property
    def features(self) -> Floats:
        """Learned line x bin. Rows in unknown bins are fitted at the column's mean."""
        return self.members + np.outer(self.shares, ~self.pinned & ~self.learned)

    def own_log_odds(self, task: Task) -> Floats:
        """Output x learned line, about their mean: those of the event rates, with a row added."""
        likelihood = task.likelihood
        counts = likelihood.scale * self.members @ self.weights
        logs = np.log(counts + likelihood.totals / likelihood.totals.sum() + 1e-300).T
        logs = np.diff(logs, axis=0) if len(task.outputs) == 1 else logs[task.outputs]
        logs = logs - (logs @ self.shares)[:, None]
        return np.asarray(logs - logs.mean(axis=0) * (len(logs) > 1))

    def ordered(self, risks: Floats | None) -> Array:
        """Rows (a, b) of bins where b is no safer than a. A turn needs the free ``risks``."""
        first, turn = self.axis.first, None
        if turns(self.direction):
            if risks is None:
                return np.empty((0, 2), np.intp)
            sizes = self.weights.sum(axis=1) / self.weights.sum() + 1e6 * self.pinned
            turn = best_turn(risks[first:], sizes[first:], self.direction)
        lines = self.lines[first:]
        return ordered_pairs(lines, rise_signs(self.direction, len(lines), turn))


def refitted_points(
    card: Scorecard,
    task: Task,
    few_rows: BinnedRows,
    columns: Sequence[HeldLines],
    weights: Sequence[Floats],
    most: int | None,
    *,
    exact_averages: bool,
) -> Scorecard:
    """``card`` with these columns. ``weights`` are theirs, by bin and class of the card."""
    slope, offset = card.multiplier, card.constant
    usual = offset + slope * (card.intercept + sum(mean_scores(term, 0) for term in card.terms))
    words = [at for at, x in enumerate(columns) if x.axis.column >= card.schema.given]
    regression, start = _regression(task, few_rows, columns, words, slope, usual[task.outputs])
    bins = numbered_across([np.arange(column.axis.size) for column in columns])
    ordered = np.concatenate([at[x.ordered(None)] for x, at in zip(columns, bins, strict=True)])
    fit = _in_order(regression, ordered).solved(start)
    if any(turns(column.direction) for column in columns):
        risks = regression.scores(fit.coefficients)[0]
        ordered = np.concatenate(
            [at[x.ordered(risks[at])] for x, at in zip(columns, bins, strict=True)]
        )
        fit = _in_order(regression, ordered).solved(fit.coefficients)

    constant = fit.coefficients[:, 0]
    scores = regression.scores(np.c_[0 * constant, fit.coefficients[:, 1:]]).T
    exact = (scores / slope).round(4)  # so that lines which are held level round alike
    if most:
        points = _small_points(regression, fit, columns, bins, exact, slope, ordered, most, words)
    else:
        whole = np.concatenate(
            [_rounded(x, exact[at]) for x, at in zip(columns, bins, strict=True)]
        )
        shares = fit.hessians.T / fit.hessians[:, bins[0]].sum(axis=1)
        shares = shares.mean(axis=1, keepdims=True)
        base = (constant - offset) / slope + (shares * (exact - whole)).sum(axis=0)
        points = Points(np.rint(base), whole, slope, offset)

    terms = []
    for column, at, by_class in zip(columns, bins, weights, strict=True):
        information = (column.lines[:, None] == column.lines) @ fit.hessians.T[at]
        information *= column.learned[:, None] * points.slope**2
        errors = np.where(information > 0, information, np.inf) ** -0.5
        terms.append(Term((column.axis,), points.by_line[at], task.widened(errors), by_class))
    terms = _with_averages(few_rows if exact_averages else None, columns, terms, points)
    base = np.rint((task.null - offset) / slope)  # which stays for a class with no rows
    base[task.outputs] = points.base
    shared = (missing_line(t.axes[0], x.shared) for t, x in zip(terms, columns, strict=True))
    return replace(
        card,
        terms=tuple(replace(term, scores=task.widened(term.scores)) for term in terms),
        missing_lines=tuple(shared),
        intercept=base,
        multiplier=points.slope,
        constant=points.offset,
    )


def _regression(
    task: Task,
    few_rows: BinnedRows,
    columns: Sequence[HeldLines],
    words: Sequence[int],
    slope: float,
    usual: Floats,
) -> tuple[Regression, Floats]:
    """With a start whose mean log odds are ``usual``.

    The first feature is the constant, which the first column's bins carry.
    """
    null = task.null[task.outputs, None]
    precisions, centres, starts, offsets = (
        [np.zeros((1, 1))],
        [null],
        [usual.clip(-10, 10)[:, None]],
        [],
    )
    for position, column in enumerate(columns):
        own, shares = column.own_log_odds(task), column.shares
        alone = (own**2).sum() / max(own.size - len(own), 1)
        variance = _LEAST_VARIANCE + alone * (_VARIANCE_SHARE + alone)
        if position in words:  # the learner's prior on the difference, shared by the two lines
            variance = 1 / (2 * WORD_RIDGE)
        precision, centre = np.eye(len(shares)) / variance, np.zeros_like(own)
        start = own
        if column.start is not None:
            start = slope * column.start[column.members.argmax(axis=1)].T
            start -= (start @ shares)[:, None]
        if column.level is not None:
            centre += slope * column.level[:, None]
            precision += _FIRMLY * task.likelihood.effective_rows * np.outer(shares, shares)
        pinned = np.zeros((len(own), column.axis.size))
        for at, points in column.pins.items():
            pinned[:, column.lines == at] = slope * points[:, None]
        by_bin = column.weights.sum(axis=1)
        mean = ((centre + start) @ column.features + pinned) @ by_bin / by_bin.sum()
        starts[0] = starts[0] - mean[:, None]
        precisions.append(precision)
        centres.append(centre)
        starts.append(centre + start)
        offsets.append(pinned)
    features = block_diag(*(column.features for column in columns))
    features = np.vstack([np.arange(features.shape[1]) < columns[0].axis.size, features])
    regression = Regression(
        likelihood=task.likelihood,
        few_rows=few_rows,
        grids=[column.grid for column in columns],
        features=features,
        offsets=np.hstack(offsets),
        precision=block_diag(*precisions),
        centre=np.hstack(centres),
        rises=features[:0],
    )
    return regression, np.hstack(starts)


def _in_order(regression: Regression, ordered: Array) -> Regression:
    each = np.eye(regression.features.shape[1])
    return replace(regression, rises=each[ordered[:, 1]] - each[ordered[:, 0]])


def _rounded(column: HeldLines, exact: Floats) -> Floats:
    """From 0, unless a pin says where the column stands."""
    if not column.pins:
        exact = exact - exact.min(axis=0)
        if exact.shape[1] > 1:  # only the differences between classes count
            exact -= exact.min(axis=1, keepdims=True)
    return np.rint(exact) + 0.0


def _small_points(
    regression: Regression,
    fit: Solved,
    columns: Sequence[HeldLines],
    bins: Sequence[Array],
    exact: Floats,
    slope: float,
    ordered: Array,
    most: int,
    words: Sequence[int],
) -> Points:
    """As the learner's, but that a column with a pin is rounded on the scale that it has."""
    lines = np.concatenate([at[x.lines] for x, at in zip(columns, bins, strict=True)])
    firsts, lines = np.unique(lines, return_inverse=True)
    members = np.asarray(np.arange(len(firsts))[:, None] == lines, np.float64)
    owners = np.repeat(np.arange(len(columns)), list(map(len, bins)))[firsts]
    cross = members @ fit.cross[0] @ members.T
    sums = cross.diagonal()
    covariance = cross - np.outer(sums, sums) / sums[owners == 0].sum()
    held = np.array([bool(column.pins) for column in columns])[owners]
    settled = np.where(held, np.rint(exact[firsts, 0]).clip(-most, most), np.nan)
    lacking = [lines[bins[at][LACKS]] for at in words]
    whole = small_points(
        slope * exact[firsts, 0], covariance, owners, lines[ordered], most, settled, lacking
    )
    if not held.any():
        learned = np.concatenate([column.learned for column in columns])
        whole = in_lowest_terms(whole, owners, learned[firsts], most)

    features = np.vstack([regression.features[0], whole[lines]])
    total = replace(
        regression,
        features=features,
        offsets=0 * regression.offsets,
        precision=np.diag([0, _MULTIPLIER_PRECISION]),
        centre=np.zeros((1, 2)),
    )
    guess = whole @ covariance @ exact[firsts, 0] * slope / max(whole @ covariance @ whole, 1e-9)
    start = (
        fit.coefficients[0, 0]
        + sums @ (slope * exact[firsts, 0] - guess * whole) / sums[owners == 0].sum()
    )
    [[constant, multiplier]] = total.solved(np.array([[start, guess]])).coefficients
    if multiplier < 1e-6:  # more points must still mean more risk, whatever the pins say
        constant, multiplier = regression.centre[0, 0], 1e-6
    return Points(np.zeros(1), features[1:].T, float(multiplier), float(constant))


def _with_averages(
    rows: BinnedRows | None, columns: Sequence[HeldLines], terms: list[Term], points: Points
) -> list[Term]:
    """With the average risk in the unknown bins: over these rows, or else in a usual one."""
    slope, start = points.slope, points.offset + points.slope * points.base
    usual = start + slope * sum(mean_scores(term, 0) for term in terms)
    result = []
    for column, term in zip(columns, terms, strict=True):
        mean = mean_scores(term, 0)
        centred = replace(term, scores=slope * (term.scores - mean))
        has_pool = column.is_new and column.axis.other and column.learned[OTHER]
        if has_pool and len(mean) == 1 and not stays_learned(centred, usual):
            term = with_unknown_pool(term, column.axis.column)
        if rows is None:
            term = with_unknown_bins(term, 0, np.rint(mean + average_alone(centred, usual) / slope))
        result.append(term)
    if rows is None:
        return result
    grids = [column.grid for column in columns]
    tables = with_average_points(rows, result, grids, start, slope)
    return [replace(term, scores=table) for term, table in zip(result, tables, strict=True)]
