"""What a card needs from the rows: one pass to choose its steps, and a few to set its points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from clearwood.arrays import Array, Bools, Floats
from clearwood.kernels.additive import Layout, add_cross_sums
from clearwood.learners.additive.rows import (
    BinnedRows,
    CellGrid,
    Likelihood,
    RowBlock,
    end_to_end,
    layout_of,
    quantised,
)
from clearwood.learners.scorecard.candidates import ColumnSteps
from clearwood.models.binned.terms import Term
from clearwood.models.scorecard.lines import HAS, LACKS
from clearwood.models.softmax import softmax

_TOLERANCE = 2e-3  # a refit stops about this near to the best log odds
_TINY = 1e-9
# The teacher's probabilities are less noisy than the labels, but blur a sharp boundary. So the more
# of the labels it explains, the more of them is mixed back in. Below 1, points stay finite.
_MOST_LABEL_SHARE = 0.9
# The precision of a normal prior on a word's log odds. The few rows that have a word are often all
# of one class, and its points would otherwise outweigh every other line.
WORD_RIDGE = 0.5


@dataclass(frozen=True, eq=False)
class OneAgainstRest:
    """The same rows with two classes: 1 for the positive one, and 0 for all others."""

    rows: BinnedRows
    positive: int

    def total(self, function: Callable[..., Array], *arguments: Any) -> Array:
        return self.rows.total(_relabelled, self.positive, function, *arguments)


def _relabelled(
    block: RowBlock, positive: int, function: Callable[..., Array], *arguments: Any
) -> Array:
    labels = (block.labels == positive).astype(block.labels.dtype)
    return function(replace(block, labels=labels), *arguments)


@dataclass(frozen=True, eq=False)
class AdditiveTeacher:
    """A smooth model, as the row loops take it. Its outputs are the classes that have rows."""

    layout: Layout
    constant: Floats  # by output
    tables: Floats  # output x bin
    null: Floats  # the constant of the model with no columns

    @classmethod
    def of(cls, terms: dict[int, Term], constant: Floats, null: Floats) -> Self:
        """``terms`` are by their place in a block's codes."""
        layout = layout_of(
            [CellGrid((place,), (len(term.scores),)) for place, term in terms.items()]
        )
        return cls(layout, constant, end_to_end([term.scores for term in terms.values()]), null)


def numbered_across(lookups: Sequence[Array]) -> list[Array]:
    """Each column's numbers from 0, moved up to follow those of the column before."""
    starts = np.cumsum([0, *(lookup.max() + 1 for lookup in lookups[:-1])])
    return [lookup + start for lookup, start in zip(lookups, starts, strict=True)]


@dataclass(frozen=True, eq=False)
class CellMoments:
    """Weighted least squares of the teacher's scores on the indicators of cells."""

    weight: float
    variance: float  # of the scores, times the weight, as are the two below
    covariance: Floats  # cell x cell
    target: Floats  # cell x output
    shares: Floats  # of the weight, in each cell
    means: Floats  # of the scores, by output
    label_share: float  # of the labels themselves in what is fitted

    @classmethod
    def of(
        cls, likelihood: Likelihood, teacher: AdditiveTeacher, columns: Sequence[ColumnSteps]
    ) -> Self:
        lookups = [cells.astype(np.uint32) for cells in numbered_across([c.cells for c in columns])]
        count = int(lookups[-1].max()) + 1
        pairs = math.comb(count, 2)
        layout = layout_of([column.grid for column in columns])
        places = [column.place for column in columns]
        total = likelihood.rows.total(
            _moments, likelihood.outputs, teacher, layout, places, lookups, pairs
        )
        total *= likelihood.scale
        cross, by_bin = np.zeros((count, count)), total[pairs:]
        cross[np.tri(count, k=-1, dtype=bool)] = total[:pairs]
        cells = np.concatenate(lookups)
        weights, squares, missed, null_missed, *scores = (
            np.bincount(cells, x) for x in by_bin.reshape(-1, len(cells))
        )
        first = len(columns[0].weights)  # any one column's cells hold every row
        label_share = _MOST_LABEL_SHARE * max(1 - missed.sum() / (null_missed.sum() or 1.0), 0) ** 2
        target, residuals = np.split(np.column_stack(scores), 2, axis=1)
        weight, target = weights[:first].sum(), target + label_share * residuals
        means = target[:first].sum(axis=0) / weight
        return cls(
            weight,
            squares[:first].sum() - weight * means @ means,
            cross + cross.T + np.diag(weights) - np.outer(weights, weights / weight),
            target - np.outer(weights, means),
            weights / weight,
            teacher.null + means,
            label_share,
        )

    def of_cells(self, kept: Bools) -> Self:
        return replace(
            self,
            covariance=self.covariance[np.ix_(kept, kept)],
            target=self.target[kept],
            shares=self.shares[kept],
        )

    def pooled(self, members: Any) -> Self:
        """For unions of cells. ``members`` is union x cell, and may be sparse."""
        return replace(
            self,
            covariance=members @ (members @ self.covariance).T,
            target=members @ self.target,
            shares=members @ self.shares,
        )


def _moments(
    block: RowBlock,
    outputs: Array,
    teacher: AdditiveTeacher,
    layout: Layout,
    places: Sequence[int],
    lookups: Sequence[Array],
    pairs: int,
) -> Floats:
    """The cross table of the cells, and then the sums by bin that ``CellMoments.of`` names.

    A row weighs the mean of p (1 - p) between the null model's score and the teacher's. Its
    p (1 - p) under the teacher alone would hide the rows that the teacher is sure of, and a short
    card would then get just those wrong.
    """
    scores = block.scores(teacher.layout, teacher.constant, teacher.tables)
    null = teacher.null[:, None]
    changes = scores - null
    if len(scores) == 1:
        before, after = expit(null), expit(scores)
    else:
        before, after = softmax(null.T).T, softmax(scores.T).T
        changes -= changes.mean(axis=0)
    squares = (changes**2).sum(axis=0)
    hessians = ((after - before) * changes).sum(axis=0) + _TINY * np.mean(before * (1 - before))
    hessians /= squares + _TINY
    actual = block.labels == outputs[:, None]
    missed = [((actual - chances) ** 2).sum(axis=0) for chances in (after, before)]
    amounts = np.vstack([hessians, hessians * squares, *missed, hessians * changes, actual - after])
    amounts = quantised(amounts) * block.weights
    cells = np.array([x.take(block.codes[at]) for at, x in zip(places, lookups, strict=True)])
    total = np.zeros(pairs + len(amounts) * layout.starts[-1])
    add_cross_sums(cells, amounts[0], total[:pairs])
    total[pairs:] = block.by_cell(layout, amounts).ravel()
    return total


def pair_sums(
    rows: BinnedRows,
    places: Sequence[int],
    lookups: Sequence[Array],
    model: tuple[Layout, Floats, Floats] | None = None,
) -> Floats:
    """Output x pair of cells, below the diagonal: the rows' weight, or their hessians in a model.

    ``lookups`` give the cell of each bin of the columns at ``places``, from 0 in each.
    """
    across = [cells.astype(np.uint32) for cells in numbered_across(lookups)]
    return rows.total(_pair_sums, places, across, model)


def _pair_sums(
    block: RowBlock,
    places: Sequence[int],
    lookups: Sequence[Array],
    model: tuple[Layout, Floats, Floats] | None,
) -> Floats:
    amounts = np.ones((1, len(block.labels)))
    if model:
        scores = block.scores(*model)
        risks = expit(scores) if len(scores) == 1 else softmax(scores.T).T
        amounts = quantised(risks * (1 - risks))
    cells = np.array([x.take(block.codes[at]) for at, x in zip(places, lookups, strict=True)])
    totals = np.zeros((len(amounts), math.comb(int(lookups[-1].max()) + 1, 2)))
    for each, total in zip(amounts, totals, strict=True):
        add_cross_sums(cells, each * block.weights, total)
    return totals


@dataclass(frozen=True, eq=False)
class Imitation:
    """Logistic regression of the teacher's probabilities on features of the card's columns.

    Its loss is the loss on the labels plus a linear term, so the teacher is scored only once.
    """

    likelihood: Likelihood
    layout: Layout
    excess: Floats  # output x bin: the events, less those that the card is to expect
    words: Floats  # bin x word: 1 for having it, and -1 for lacking it

    @classmethod
    def of(
        cls,
        likelihood: Likelihood,
        teacher: AdditiveTeacher,
        columns: Sequence[ColumnSteps],
        label_share: float,
    ) -> Self:
        layout = layout_of([column.grid for column in columns])
        at = likelihood.derivatives(teacher.layout, teacher.constant, teacher.tables, layout)
        excess = (1 - label_share) * np.concatenate(at.gradients, axis=1)
        starts = layout.starts[:-1][[column.is_word for column in columns]]
        bins = np.arange(excess.shape[1])[:, None]
        return cls(
            likelihood, layout, excess, (bins == starts + HAS) - 1.0 * (bins == starts + LACKS)
        )

    def fit(self, features: Floats, moments: CellMoments) -> tuple[Floats, Floats]:
        """The constant, and feature x output. ``features`` is feature x bin, as ``moments`` are."""
        # In terms of features that are uncorrelated, with variance 1, a few steps are enough.
        variances, vectors = np.linalg.eigh(moments.covariance / moments.weight)
        kept = variances > 1e-10
        basis = vectors[:, kept] / np.sqrt(variances[kept])
        centre, outputs = moments.shares @ basis, len(moments.means)
        # Every row is in one bin of the first column, which can therefore carry the constant.
        every_row = np.arange(features.shape[1]) < self.layout.starts[1]
        design = np.vstack([every_row, basis.T @ features - np.outer(centre, every_row)])

        scale = moments.weight

        def objective(flat: Floats) -> tuple[float, Floats]:
            tables = flat.reshape(outputs, -1) @ design
            at = self.likelihood.derivatives(self.layout, np.zeros(outputs), tables, self.layout)
            of_words = tables @ self.words
            by_bin = self.excess + WORD_RIDGE * of_words @ self.words.T
            gradient = (by_bin - np.concatenate(at.gradients, axis=1)) @ design.T
            loss = at.loss + (self.excess * tables).sum() + WORD_RIDGE / 2 * (of_words**2).sum()
            return loss / scale, gradient.ravel() / scale

        start = np.column_stack([moments.means, moments.target.T @ basis / moments.weight])
        options = {"gtol": _TOLERANCE, "ftol": 1e-12}
        best = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
        constant, coefficients = np.split(best.reshape(outputs, -1).T, [1])
        return constant[0] - centre @ coefficients, basis @ coefficients

    def hessians(self, constant: Floats, scores: Floats) -> Floats:
        """Bin x output: the sums of p (1 - p), where the bins have these scores."""
        at = self.likelihood.derivatives(self.layout, constant, scores.T.copy(), self.layout)
        return np.concatenate(at.hessians, axis=1).T
