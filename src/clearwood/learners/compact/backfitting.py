"""The teacher's additive model of two classes: a term for each column, on the tree's own bins.

The terms have the priors of :mod:`clearwood.learners.additive.priors`. A teacher needs neither
pairs, which its forest finds, nor the last digits, so a few sweeps of backfitting serve.

References
----------
- Hastie and Tibshirani (1990). Generalized Additive Models. Chapman and Hall. Chapter 6.
"""

from collections.abc import Mapping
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

_SWEEPS = 4  # the priors are updated after each
_SEGMENTS = 24  # of a number's curve
_LONGEST_STEP = 3.0  # in log odds: further than this, one Newton step is unreliable
_SURE = 30.0  # log odds


@dataclass(frozen=True)
class LogOdds:
    """Of the second class."""

    constant: float
    terms: Mapping[int, Floats]  # by column and code
    saved: float = 0.0  # the log loss, in nats, less the degrees of freedom that saved it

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
        saved = _log_loss(scores, labels, weights)
        for _ in range(_SWEEPS):
            checkpoint()
            moved, parts = [], []
            for term in terms:
                risks = _risks(scores)
                gradients, hessians = weights * (labels - risks), weights * risks * (1 - risks)
                own = codes[term.axes[0].column].astype(np.intp)
                sums = [np.bincount(own, x, term.grid.size)[None] for x in (gradients, hessians)]
                posterior = Posterior.of(term, *sums)
                step, shift, by_code = _newton_step(posterior, sums[0].sum())
                scores += by_code.take(own)
                constant += shift
                moved.append(term.coefficients + step)
                parts += posterior.parts()
            variances = iter(updated_variances(parts))
            terms = [
                replace(
                    term,
                    coefficients=to,
                    variances=np.fromiter(variances, float, len(term.variances)),
                )
                for term, to in zip(terms, moved, strict=True)
            ]
        saved -= _log_loss(scores, labels, weights) + sum(part.edf for part in parts)
        return cls(constant, {term.axes[0].column: term.scores[0] for term in terms}, saved)

    def probabilities(self, codes: Array) -> Floats:
        """Row x class."""
        scores = np.full(codes.shape[1], self.constant)
        for column, by_code in self.terms.items():
            scores += by_code.take(codes[column])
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
        if basis := column_basis(binning, np.bincount(codes[index], weights, lines), _SEGMENTS):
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
