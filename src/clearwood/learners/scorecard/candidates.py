"""The steps that a card may take in one column.

A column's bins are first put in order and pooled into cells: the missing values, each special
value, and then the ordinary cells. Levels are ordered by the teacher's scores. A step is either
"above this cut" or "is in this unordered cell". Until an unordered cell takes its own step, it
goes with the ordinary cell whose score is nearest, so that it needs no line of its own. An
unknown cell with rows always has its own, which takes no line: its points are set by rule, and its
rows must not move those of an ordinary cell.
"""

from dataclasses import dataclass

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.learners.additive.bins import coarsen
from clearwood.learners.additive.rows import CellGrid
from clearwood.learners.additive.tally import events
from clearwood.learners.monotone import best_turn, rise_signs, turns
from clearwood.models.binned.terms import MISSING, Axis, Term


@dataclass(frozen=True, eq=False)
class ColumnSteps:
    term: Term  # the teacher's
    place: int  # the column's line in a block's codes
    rises: Array  # from each ordinary cell to the next: 1 if the risk may only rise, -1 fall, or 0
    fixed: bool  # whether the user gave its bins
    missing: int | None  # the bin in which the user put the missing values
    cases: Floats  # of each bin
    cells: Array  # of each bin
    weights: Floats  # of each cell
    steps: Bools  # step x cell: the unordered cells' own steps, and then the cuts
    alone: Array  # the unordered cells that have a step
    signs: Array  # that each step's coefficient must have, or 0
    conflicts: Bools  # step x step
    is_word: bool = False  # a pattern of free text, which has no line for the rows that lack it

    @property
    def axis(self) -> Axis:
        return self.term.axes[0]

    @property
    def grid(self) -> CellGrid:
        return CellGrid((self.place,), (self.axis.size,))

    @property
    def step_lines(self) -> Array:
        """The lines that each step adds. Those of special values come with the column."""
        lines = np.ones(len(self.steps), np.int64)
        lines[: len(self.alone)] = (self.alone == MISSING) & self.term.known[MISSING]
        return lines

    @property
    def entry_lines(self) -> int:
        """The lines that it takes before any step: one, and those of its special values."""
        return (not self.is_word) + int(self.term.known[1 : self.axis.first].sum())

    @property
    def fixed_lines(self) -> int:
        """Its lines, if every bin is kept."""
        lines = self.term.known[1:].sum() + self.step_lines[: len(self.alone)].sum()
        return int(lines) - self.is_word

    def parts(self, chosen: Bools) -> Array:
        """The cells that no chosen step tells apart share a number, from 0."""
        taken = self.steps[chosen | (self.step_lines == 0)]
        keys = [cell.tobytes() for cell in taken.T]  # np.unique is slow along an axis
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        return np.array([numbers[key] for key in keys])


def candidates(
    term: Term,
    cases: Floats,
    place: int,
    direction: int,
    fixed: bool,
    most_cells: int,
    least_cases: float,
    placed: int | None = None,
) -> ColumnSteps:
    """``cases`` is bin x class. ``placed`` is the ordinary bin, from 0, of the missing values."""
    [axis], by_bin = term.axes, term.weights.sum(axis=1)
    scores, first = _main_scores(term.scores, by_bin), axis.first
    cells = _cells(axis, by_bin, scores, axis.size if fixed else most_cells)
    if (missing := None if placed is None else first + placed) is not None:
        cells[MISSING] = cells[missing]
    weights: Array = np.bincount(cells, by_bin)
    means = np.bincount(cells, by_bin * scores) / np.where(weights > 0, weights, 1)

    positions = np.arange(len(weights))
    if len(filled := first + np.flatnonzero(weights[first:])):
        positions[:first] = filled[np.abs(means[filled] - means[:first, None]).argmin(axis=1)]
    least, sizes = least_cases * (1 - 1e-9), np.bincount(cells, cases.sum(axis=1))
    below, ordinary = sizes[filled].cumsum()[:-1], sizes[filled].sum()
    allowed = (below >= least) & (ordinary - below >= least)
    counts, fewest = events(cases, cells)
    fewest *= not fixed
    lower, every = counts[filled].cumsum(axis=0)[:-1], counts[filled].sum(axis=0)
    allowed &= np.minimum(lower.max(axis=1), (every - lower).max(axis=1)) >= fewest
    cuts, below = filled[:-1][allowed], below[allowed]

    wanted = term.known[:first] & (sizes[:first] < sizes.sum()) & (ordinary >= least)
    wanted[MISSING] &= sizes[MISSING] >= least and missing is None
    wanted |= ~term.known[:first] & (sizes[:first] > 0) & (sizes[:first] < sizes.sum())
    alone = np.flatnonzero(wanted)
    steps = np.concatenate([alone[:, None] == np.arange(len(weights)), positions > cuts[:, None]])
    conflicts = np.zeros((len(steps), len(steps)), bool)
    conflicts[len(alone) :, len(alone) :] = np.abs(below[:, None] - below) < least
    ordered = means[first:], weights[first:]
    turn = best_turn(*ordered, direction) if turns(direction) else None
    rises = rise_signs(direction, len(weights) - first, turn)
    return ColumnSteps(
        term=term,
        place=place,
        rises=rises,
        fixed=fixed,
        missing=missing,
        cases=cases.sum(axis=1),
        cells=cells,
        weights=weights,
        steps=steps,
        alone=alone,
        signs=np.r_[np.zeros(len(alone), np.int64), rises[cuts - first]],
        conflicts=conflicts,
    )


def _main_scores(scores: Floats, weights: Floats) -> Floats:
    """One number for each bin: its score or, with several classes, their main component."""
    component = np.linalg.eigh(scores.T * weights @ scores)[1][:, -1]
    # Its sign is arbitrary, so fix it, or rounding could reverse the order of the levels.
    return np.asarray(scores @ component * np.sign(component[np.abs(component).round(6).argmax()]))


def _cells(axis: Axis, weights: Floats, scores: Floats, most: int) -> Array:
    order, first = np.arange(axis.size), axis.first
    if axis.groups is not None and axis.size > first:
        order[first:] = first + np.argsort(scores[first:].round(9), kind="stable")
        axis = Axis(axis.column, np.arange(axis.size - first - 1.0), other=axis.other)
    cells = np.empty_like(order)
    cells[order] = coarsen(axis, weights[order], scores[order, None], most)[1]
    return cells
