"""The teacher's additive model of two classes: a term for each column, on the tree's own bins.

The terms have the priors of :mod:`clearwood.learners.additive.priors`. A teacher needs neither
pairs, which its forest finds, nor the last digits, so a few sweeps of backfitting serve.

References
----------
- Hastie and Tibshirani (1990). Generalized Additive Models. Chapman and Hall.
- Wolpert (1992). Stacked generalization. Neural Networks 5, 241-259.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.binning import Bins
from clearwood.data.schema import Kind
from clearwood.learners.additive.bins import Binning
from clearwood.learners.additive.posterior import PenalisedTerm, Posterior
from clearwood.learners.additive.priors import column_basis, updated_variances
from clearwood.learners.additive.rows import CellGrid
from clearwood.models.binned.terms import Axis
from clearwood.parallel import checkpoint

_MOST_SWEEPS, _CONVERGED = 8, 0.003  # the last sweep saves under this share of the log loss
_SEGMENTS = 24  # of a number's curve
_LONGEST_STEP = 3.0  # in log odds: further than this, one Newton step is unreliable
_DRIFT = 1.0  # the scores may move so far before the derivatives are computed again
_SURE = 30.0  # log odds
_VOTE_PRIOR = 0.05  # added to each class's share of the votes, which may be 0
_RIDGE = 4.0  # the precision of the prior on each slope of a stack


@dataclass(frozen=True)
class LogOdds:
    """Of the second class."""

    constant: float
    terms: Mapping[int, Floats]  # by column and code
    evidence: float = 0.0  # the sum of the terms' log Bayes factors, as each came in

    @classmethod
    def fitted(
        cls, bins: Bins, codes: Array, labels: Array, weights: Floats, directions: Array
    ) -> Self:
        """``weights`` add up to the evidence, in rows. ``directions`` are by column."""
        terms = _flat_terms(bins, codes, weights, directions)
        totals = np.bincount(labels, weights, 2).clip(1e-300)
        constant = float(np.log(totals[1]) - np.log(totals[0]))
        if not terms or abs(constant) > _SURE:
            return cls(constant, {})
        scores = np.full(len(labels), constant)
        loss, evidence = np.inf, 0.0
        for sweep in range(_MOST_SWEEPS):
            checkpoint()
            terms, shift, posteriors = _sweep(terms, codes, labels, weights, scores, not sweep)
            if not sweep:
                evidence = sum(posterior.evidence for posterior in posteriors)
            constant += shift
            before, loss = loss, _log_loss(scores, labels, weights)
            if not terms or before - loss < _CONVERGED * loss:
                break
        return cls(constant, {term.axes[0].column: term.scores[0] for term in terms}, evidence)

    def probabilities(self, codes: Array) -> Floats:
        """Row x class."""
        scores = np.full(codes.shape[1], self.constant)
        for column, by_code in self.terms.items():
            scores += by_code.take(codes[column])
        return _of_both_classes(scores)


def stacked(
    fitted: Sequence[Floats], others: Sequence[Floats], labels: Array, weights: Floats
) -> tuple[Floats, Floats]:
    """A logistic regression on the log odds of an additive model and of a forest (Wolpert).

    It takes and gives probabilities: of the rows that it is ``fitted`` on, and of ``others``.
    """
    own, other = (
        np.stack([np.ones(len(smooth)), _log_odds(smooth, 1e-6), _log_odds(votes, _VOTE_PRIOR)])
        for smooth, votes in (fitted, others)
    )
    slopes = usual = np.array([0.0, 0.5, 0.5])
    for _ in range(_MOST_SWEEPS):
        risks = _risks(slopes @ own)
        gradient = own @ (weights * (labels - risks)) - _RIDGE * (slopes - usual)
        hessian = own * (weights * risks * (1 - risks)) @ own.T + _RIDGE * np.eye(3)
        slopes = slopes + np.linalg.solve(hessian, gradient).clip(-0.5, 0.5)
    return _of_both_classes(slopes @ own), _of_both_classes(slopes @ other)


def _sweep(
    terms: Sequence[PenalisedTerm],
    codes: Array,
    labels: Array,
    weights: Floats,
    scores: Floats,
    is_first: bool,
) -> tuple[list[PenalisedTerm], float, list[Posterior]]:
    """A Newton step for each term in turn, which moves the rows' ``scores``; then new priors.

    At first, a term that the rows give no evidence for is left out.
    Gives the terms, the change in the constant, and the posterior that each step went by.
    """
    moved, posteriors, shifts, drift = [], [], 0.0, np.inf
    for term in terms:
        if drift > _DRIFT:
            risks, drift = _risks(scores), 0.0
            gradients, hessians = weights * (labels - risks), weights * risks * (1 - risks)
        own = codes[term.axes[0].column].astype(np.intp)
        sums: list[Array] = [np.bincount(own, x, term.grid.size) for x in (gradients, hessians)]
        posterior = Posterior.of(term, sums[0][None], sums[1][None])
        if is_first and posterior.evidence <= 0:
            continue
        step, shift, by_code = _newton_step(posterior, sums[0].sum())
        change = by_code.take(own)
        scores += change
        gradients -= hessians * change
        shifts, drift = shifts + shift, drift + np.abs(by_code).max()
        moved.append(term.coefficients + step)
        posteriors.append(posterior)
    if not posteriors:
        return [], 0.0, []
    parts = [part for posterior in posteriors for part in posterior.parts()]
    ends = np.cumsum([len(posterior.term.variances) for posterior in posteriors])
    variances = np.split(updated_variances(parts), ends[:-1])
    terms = [
        replace(posterior.term, coefficients=coefficients, variances=own)
        for posterior, coefficients, own in zip(posteriors, moved, variances, strict=True)
    ]
    return terms, shifts, posteriors


def _log_odds(shares: Floats, prior: float) -> Floats:
    return np.asarray(np.log((shares[:, 1] + prior) / (shares[:, 0] + prior)))


def _of_both_classes(scores: Floats) -> Floats:
    risks = _risks(scores)
    return np.column_stack([1 - risks, risks])


def _risks(scores: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-scores.clip(-_SURE, _SURE))))


def _log_loss(scores: Floats, labels: Array, weights: Floats) -> float:
    return float(-weights @ np.log(_risks(np.where(labels, scores, -scores))))


def _newton_step(posterior: Posterior, sum_gradients: float) -> tuple[Floats, float, Floats]:
    """The change in a term's coefficients, that in the constant, and that of both by code."""
    term = posterior.term
    step = posterior.feasible(posterior.mean) - term.coefficients
    shift = sum_gradients / posterior.data.sum_hessians.item() - np.vdot(posterior.centre, step)
    by_code = term.basis.scores(step)[0] + shift
    length = _LONGEST_STEP / max(np.abs(by_code).max(), _LONGEST_STEP)
    return length * step, float(length * shift), length * by_code


def _flat_terms(
    bins: Bins, codes: Array, weights: Floats, directions: Array
) -> list[PenalisedTerm]:
    terms = []
    for index, column in enumerate(bins.schema.columns):
        lines = int(bins.lines[index])
        positions = None if column.kind is Kind.NOMINAL else _positions(bins, index)
        binning = Binning(Axis(index), positions)
        by_code: Array = np.bincount(codes[index], weights, lines)
        if basis := column_basis(binning, by_code, _SEGMENTS):
            term = PenalisedTerm.flat((binning.axis,), CellGrid((index,), (lines,)), basis, 1)
            if directions[index] and lines > 2:
                term = replace(term, directions=directions[[index]])
            terms.append(term)
    return terms


def _positions(bins: Bins, index: int) -> Floats:
    """The middle of each bin, from 0 to 1. Outliers do not stretch the first and the last."""
    own = slice(bins.starts[index] + 1, bins.starts[index + 1])
    lowest, highest = bins.lowest[own] / 4, bins.highest[own] / 4  # so that nothing overflows
    if len(lowest) < 2:
        return np.zeros(len(lowest))
    middles = lowest + highest
    middles[0], middles[-1] = 2 * highest[0], 2 * lowest[-1]
    return np.asarray((middles - middles[0]) / (middles[-1] - middles[0] or 1.0))
