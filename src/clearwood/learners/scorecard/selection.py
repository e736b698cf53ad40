"""Stepwise selection of a card's steps by least squares, with no pass over the rows.

A step is a yes/no feature of one column, such as ``age > 25``. A column with k chosen steps takes
k + 1 lines. Given the steps' covariances, the exact gain of every addition, removal and exchange,
with all other steps refitted, comes from a few small matrix products.
"""

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from clearwood.arrays import Array, Bools, Floats
from clearwood.learners.scorecard.candidates import ColumnSteps
from clearwood.learners.scorecard.sums import CellMoments
from clearwood.models.scorecard.lines import LEAST_INFORMATION, agreement, evidence_of

USUAL_LINES = 40

# A line must earn, in log likelihood, a fixed amount plus a share of all that the teacher gains.
# The amount can be far below a test of significance, since the teacher has shed most of the noise.
# The share keeps a long table's card short; it falls where the user allows a longer card.
_LINE_PENALTY, _LINE_SHARE = 0.15, 0.0015
_CHANCE_GAIN, _CHANCE_GAIN_BY_COLUMN = 2, 0.25  # about the most that a teacher gains on noise
# A nominal column also pays for each level, since the card lists them. It pays more the fewer rows
# a level has, as with ticket numbers: such a list is long, and new rows are seldom in it.
_LEVEL_PENALTY, _RARE_LEVEL_PENALTY = 0.02, 0.3
# A column whose scores hardly correlate with its own event rates pays this much more, in log
# likelihood and as a share of the teacher's gain. One with little information pays a part of it.
_LEAST_AGREEMENT, _DOUBT_PENALTY, _DOUBT_SHARE, _WEAK_PART = 0.3, 1.0, 0.005, 0.25

_COLLINEAR = 1e-6  # a step with a smaller share of its variance unexplained adds nothing
_LEAST_GAIN = 1e-6  # in log likelihood
_ATTEMPTS = 5  # moves of one kind to try, since a monotone column can spoil the best one


@dataclass(frozen=True)
class CardLimits:
    lines: int
    columns: int
    table_columns: int
    brevity: float = 1.0  # multiplies the share of the teacher's gain that a line must earn
    quick: bool = False  # whether the search ends where no single move gains


def chosen_parts(
    columns: Sequence[ColumnSteps], moments: CellMoments, limits: CardLimits
) -> dict[int, Array]:
    """For each of ``columns`` that the card uses, by its position: the line of each cell."""
    counts = [len(column.steps) for column in columns]
    owner = np.repeat(np.arange(len(columns)), counts)
    fixed = np.array([column.fixed for column in columns])
    of_steps = moments.pooled(
        sparse.csr_array(block_diag(*(c.steps for c in columns)), dtype=float)
    )
    problem = Problem(
        # A little is added so that two fixed columns may say the same.
        covariance=of_steps.covariance + 1e-8 * np.diag(of_steps.covariance.diagonal()),
        target=of_steps.target,
        column=owner,
        lines=np.concatenate([column.step_lines for column in columns]) * ~fixed[owner],
        sign=np.concatenate([column.signs for column in columns]),
        fixed=fixed[owner],
        conflicts=block_diag(*(column.conflicts for column in columns)),
        entry_lines=np.array([column.entry_lines for column in columns]) * ~fixed,
        entry_penalty=np.array([_level_penalty(column) for column in columns]),
        line_penalty=_line_penalty(moments, limits),
        max_lines=limits.lines - sum(column.fixed_lines for column in columns if column.fixed),
        max_columns=limits.columns - int((fixed & (np.array(counts) == 0)).sum()),
    )
    steps = select(problem, quick=limits.quick)
    defended = _defended(problem, steps, columns, moments.variance / 2)
    chosen = np.split(np.isin(np.arange(len(owner)), defended), np.cumsum(counts[:-1]))
    return {
        position: column.parts(steps)
        for position, (column, steps) in enumerate(zip(columns, chosen, strict=True))
        if column.fixed or steps.any()
    }


def _defended(
    problem: "Problem", steps: Array, columns: Sequence[ColumnSteps], gain: float
) -> Array:
    """The steps, once each column that is hard to defend has had to earn a higher penalty."""
    if problem.target.shape[1] > 1:  # several classes have no one order of risk
        return steps
    fit, charged = _Fit.of(problem, steps), np.zeros(len(columns))
    allowed, penalty = np.ones(len(problem.column), bool), _DOUBT_PENALTY + _DOUBT_SHARE * gain
    while ((doubts := _doubts(columns, fit)) > charged).any():
        charged = np.maximum(charged, doubts)
        dearer = replace(problem, entry_penalty=problem.entry_penalty + penalty * charged)
        fit = _Fit.of(dearer, fit.steps)
        for at in np.flatnonzero(charged * fit.counts):
            others = problem.column != at
            trial = _climb(_Fit.of(dearer, fit.steps[others[fit.steps]]), others, exchange=True)
            if trial.value > fit.value:
                fit = _climb(trial, allowed, exchange=True)
    return fit.steps


def _doubts(columns: Sequence[ColumnSteps], fit: "_Fit") -> Floats:
    """By column: the part of that penalty which it must pay as it stands."""
    doubts, coefficients = np.zeros(len(columns)), np.zeros(len(fit.problem.column))
    coefficients[fit.steps] = fit.coefficients[:, 0]
    for at in np.unique(fit.problem.column[fit.steps[~fit.problem.fixed[fit.steps]]]):
        column, own = columns[at], coefficients[fit.problem.column == at]
        lines = column.parts(own != 0)
        scores = np.zeros(lines.max() + 1)
        scores[lines] = own @ column.steps
        weights = (np.arange(len(scores))[:, None] == lines[column.cells]) @ column.term.weights
        if agreement(scores, weights, 1) < _LEAST_AGREEMENT:
            doubts[at] = 1
        elif evidence_of(weights, 1)[1] < LEAST_INFORMATION:
            doubts[at] = _WEAK_PART
    return doubts


def _line_penalty(moments: CellMoments, limits: CardLimits) -> float:
    """Where chance could explain the teacher, a column must beat the best of as many noisy ones."""
    gain, count = moments.variance / 2, limits.table_columns
    share = limits.brevity * _LINE_SHARE * min(1, USUAL_LINES / limits.lines)
    chance = (_CHANCE_GAIN + _CHANCE_GAIN_BY_COLUMN * count) * max(len(moments.means) - 1, 1)
    noise_share = (chance / max(gain, chance)) ** 3
    return _LINE_PENALTY + share * gain + noise_share * math.log1p(count) / 2


def _level_penalty(column: ColumnSteps) -> float:
    cases = column.cases[column.axis.first :]
    if column.axis.groups is None or (levels := np.count_nonzero(cases)) <= 2:
        return 0.0
    return float(levels * (_LEVEL_PENALTY + _RARE_LEVEL_PENALTY * levels / cases.sum()))


@dataclass(frozen=True)
class Problem:
    """Maximise the gain in log likelihood less the penalties, within the limits."""

    covariance: Floats  # steps x steps
    target: Floats  # steps x outputs: the covariance with each score that is to be fitted
    column: Array  # of each step
    lines: Array  # that each step adds
    sign: Array  # that each step's coefficient must have, or 0; only with one output
    fixed: Bools  # steps that stay, whatever they gain
    conflicts: Bools  # steps x steps: pairs that would leave too few rows between them
    entry_lines: Array  # that each column takes besides those of its steps
    entry_penalty: Floats  # that each column pays besides that of its lines
    line_penalty: float
    max_lines: int
    max_columns: int

    @cached_property
    def step_cost(self) -> Floats:
        return self.line_penalty * self.lines.astype(np.float64)

    @cached_property
    def bound_sign(self) -> Array:
        """The sign of each step that leaves if it has the other, or 0."""
        return np.asarray(self.sign * ~self.fixed)

    @cached_property
    def variances(self) -> Floats:
        return self.covariance.diagonal().copy()

    @cached_property
    def entry_cost(self) -> Floats:
        return np.asarray(self.line_penalty * self.entry_lines + self.entry_penalty)


def select(problem: Problem, *, quick: bool = False) -> Array:
    """The chosen steps, in rising order."""
    allowed = np.ones(len(problem.column), bool)
    best = _climb(_Fit.of(problem, np.flatnonzero(problem.fixed)), allowed, exchange=True)
    if quick:
        return np.sort(best.steps)
    # No single move replaces a column of several steps, or a cut by two that conflict with it.
    # So try doing without each column in turn, and then without each such cut.
    free = best.steps[~problem.fixed[best.steps]]
    bans = [problem.column == column for column in np.unique(problem.column[free])]
    bans += [np.arange(len(allowed)) == step for step in free if problem.conflicts[step].any()]
    peaks = {frozenset(best.steps.tolist())}
    for banned in bans:
        others = ~banned
        trial = _climb(_Fit.of(problem, best.steps[others[best.steps]]), others, exchange=False)
        trial = _climb(trial, allowed, exchange=True, peaks=peaks)
        peaks.add(frozenset(trial.steps.tolist()))
        if trial.value > best.value + _LEAST_GAIN:
            best = trial
    return np.sort(best.steps)


def _climb(
    fit: "_Fit", allowed: Bools, *, exchange: bool, peaks: Container[frozenset[int]] = ()
) -> "_Fit":
    """Make moves until none raises the value, as is known already of the ``peaks``."""
    while frozenset(fit.steps.tolist()) not in peaks:
        for steps in fit.moves(allowed, exchange):
            trial = _Fit.of(fit.problem, steps)
            if trial.value > fit.value + _LEAST_GAIN:
                fit = trial
                break
        else:
            break
    return fit


def _largest(gains: Floats) -> Iterator[int]:
    """Flat positions of the largest positive gains. Near ties go to the first, not to rounding."""
    gains = gains.flatten()
    for _ in range(_ATTEMPTS):
        most = gains.max(initial=0.0)
        if most <= _LEAST_GAIN:
            return
        position = int((gains >= most * (1 - 1e-7)).argmax())
        gains[position] = 0
        yield position


@dataclass(frozen=True)
class _Fit:
    """Least squares on some steps."""

    problem: Problem
    steps: Array
    inverse: Floats  # of their covariance
    coefficients: Floats

    @classmethod
    def of(cls, problem: Problem, steps: Array) -> "_Fit":
        """The fit on ``steps``, less any that would go against their column's direction."""
        while True:
            inverse: Array = np.linalg.inv(
                problem.covariance.take(steps[:, None] * len(problem.column) + steps)
            )
            coefficients = inverse @ problem.target[steps]
            signed = coefficients[:, 0] * problem.bound_sign[steps]
            if signed.min(initial=0) >= 0:
                return cls(problem, steps, inverse, coefficients)
            steps = np.delete(steps, signed.argmin())

    @cached_property
    def counts(self) -> Array:
        """The number of steps in each column."""
        return np.bincount(self.problem.column[self.steps], minlength=len(self.problem.entry_lines))

    @cached_property
    def value(self) -> float:
        problem = self.problem
        cost = problem.step_cost[self.steps].sum() + problem.entry_cost @ (self.counts > 0)
        return float((self.coefficients * problem.target[self.steps]).sum() / 2 - cost)

    @cached_property
    def _left(self) -> tuple[Floats, Floats, Floats]:
        """Each candidate's loadings on the chosen steps, and what those leave unexplained."""
        shared = self.problem.covariance[self.steps]
        loadings = self.inverse @ shared
        residual = self.problem.target.T - self.coefficients.T @ shared
        explained = np.einsum("ij,ij->j", loadings, shared)
        return loadings, residual, self.problem.variances - explained

    def moves(self, allowed: Bools, exchange: bool) -> Iterator[Array]:
        """Sets of steps that promise a higher value: removals, then additions, then exchanges."""
        problem, steps = self.problem, self.steps
        columns = problem.column[steps]
        last = self.counts[columns] == 1
        precision = self.inverse.diagonal()
        saved = problem.step_cost[steps] + last * problem.entry_cost[columns]
        lost = (self.coefficients**2).sum(axis=1) / precision / 2
        removal = np.where(problem.fixed[steps], -np.inf, saved - lost)
        for position in _largest(removal):
            yield np.delete(steps, position)

        loadings, residual, variance = self._left
        used = self.counts > 0
        enters = ~used[problem.column]
        spare_lines = problem.max_lines - problem.lines[steps].sum() - problem.entry_lines @ used
        spare_columns = problem.max_columns - np.count_nonzero(used)
        conflicts = problem.conflicts[steps].sum(axis=0)
        free = allowed.copy()
        free[steps] = False

        gains, lines = self._additions(residual, variance, enters)
        fits = free & (conflicts == 0) & (lines <= spare_lines) & (enters <= spare_columns)
        for step in _largest(np.where(fits, gains / np.maximum(lines, 1), 0)):
            yield np.append(steps, step)
        if not exchange:
            return

        # The same, in one row for each step that might make way.
        enters = enters | (last[:, None] & (columns[:, None] == problem.column))
        gains, lines = self._additions(
            residual[:, None] + loadings * (self.coefficients.T / precision)[..., None],
            variance + loadings**2 / precision[:, None],
            enters,
        )
        freed = problem.lines[steps] + last * problem.entry_lines[columns]
        fits = free & (conflicts == problem.conflicts[steps])
        fits &= (lines <= spare_lines + freed[:, None]) & (enters <= spare_columns + last[:, None])
        for flat in _largest(np.where(fits, gains + removal[:, None], 0)):
            position, step = divmod(flat, len(free))
            yield np.append(np.delete(steps, position), step)

    def _additions(self, residual: Floats, variance: Floats, enters: Bools) -> tuple[Floats, Array]:
        """Each candidate's gain less its cost, and its lines. ``residual`` is by output first."""
        problem = self.problem
        useful = variance > _COLLINEAR * problem.variances
        useful &= residual[0] * problem.sign >= 0
        gains = (residual**2).sum(axis=0) / np.where(useful, 2 * variance, np.inf)
        gains -= problem.step_cost + enters * problem.entry_cost[problem.column]
        gains[~useful] = -np.inf
        return gains, problem.lines + enters * problem.entry_lines[problem.column]
