"""Ridge logistic regression on sparse columns, by Newton's method with conjugate gradients.

References
----------
- Lin, Weng and Keerthi (2008). Trust region Newton method for large-scale logistic regression.
  JMLR 9, 627-650.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.sparse.linalg import LinearOperator, cg

from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample
from clearwood.learners.additive.fitting import constant_scores
from clearwood.models.softmax import softmax

_MOST_STEPS, _MOST_HALVINGS, _MOST_DIRECTIONS = 50, 20, 100
_FREE = 1e-3  # the penalty on the constant, which only keeps it finite


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Rows' classes. Two classes have one output, the log odds of the ``positive`` one."""

    hits: Floats  # row x output: 1 where the row has that output's class
    weights: Floats  # row x 1
    offsets: Floats  # row x output: the scores that a regression adds to

    @classmethod
    def of(cls, sample: Sample, positive: int = 1) -> Self:
        classes = [positive] if sample.n_classes == 2 else np.arange(sample.n_classes)
        hits = (sample.labels[:, None] == classes).astype(np.float64)
        start = constant_scores(sample.class_totals, positive)
        return cls(hits, sample.weights[:, None], np.broadcast_to(start, hits.shape))

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(self.hits[rows], self.weights[rows], self.offsets[rows])

    def moved(self, scores: Floats) -> Self:
        return replace(self, offsets=self.offsets + scores)

    @cached_property
    def chances(self) -> Floats:
        if self.hits.shape[1] == 1:
            return np.asarray(0.5 + 0.5 * np.tanh(self.offsets / 2))
        return softmax(self.offsets)

    @cached_property
    def losses(self) -> Floats:
        """Each row's log loss, unweighted."""
        own = np.einsum("ij,ij->i", self.hits, self.chances)
        own = own if self.hits.shape[1] > 1 else np.abs(1 - self.hits[:, 0] - self.chances[:, 0])
        return np.asarray(-np.log(own.clip(1e-15)))

    @property
    def loss(self) -> float:
        return float(np.einsum("i,i->", self.weights[:, 0], self.losses))

    @cached_property
    def residuals(self) -> Floats:
        return self.weights * (self.hits - self.chances)

    @cached_property
    def curvatures(self) -> Floats:
        return self.weights * self.chances * (1 - self.chances)

    def bent(self, change: Floats) -> Floats:
        """Row x output: the loss's Hessian times a change in the scores."""
        if self.hits.shape[1] == 1:
            return self.curvatures * change
        mean = np.einsum("ij,ij->i", self.chances, change)[:, None]
        return np.asarray(self.weights * self.chances * (change - mean))


@dataclass(frozen=True, eq=False)
class Regression:
    """Its numbers are the constant and then each column's coefficient, by output."""

    columns: csr_array | csc_array  # of 0 and 1
    outcomes: Outcomes
    penalties: Floats  # by column

    def scores(self, numbers: Floats) -> Floats:
        return np.asarray(self.columns @ numbers[1:] + numbers[0])

    def solve(self, start: Floats | None = None, tolerance: float = 1e-4) -> Floats:
        """Until a step gains under ``tolerance``. The ``start`` may lack the last columns."""
        ridge = np.r_[_FREE, self.penalties][:, None]
        numbers = np.zeros((len(ridge), self.outcomes.hits.shape[1]))
        if start is not None:
            numbers[: len(start)] = start
        now = self.outcomes.moved(self.scores(numbers))
        for _ in range(_MOST_STEPS):
            step = self._newton_step(now, self._sums(now.residuals) - ridge * numbers, ridge)
            change, before = self.scores(step), now.loss + (ridge * numbers**2).sum() / 2
            for size in 0.5 ** np.arange(_MOST_HALVINGS):
                trial, moved = numbers + size * step, now.moved(size * change)
                if (gain := before - moved.loss - (ridge * trial**2).sum() / 2) >= 0:
                    numbers, now = trial, moved
                    break
            if gain < tolerance:
                break
        return numbers

    def _newton_step(self, now: Outcomes, slope: Floats, ridge: Floats) -> Floats:
        def curved(flat: Floats) -> Floats:
            way = flat.reshape(slope.shape)
            return (self._sums(now.bent(self.scores(way))) + ridge * way).ravel()

        shape, diagonal = (slope.size, slope.size), (self._sums(now.curvatures) + ridge).ravel()
        hessian = LinearOperator(shape, curved, dtype=float)
        scaling = LinearOperator(shape, lambda way: way / diagonal, dtype=float)
        step = cg(hessian, slope.ravel(), rtol=0.1, maxiter=_MOST_DIRECTIONS, M=scaling)[0]
        return np.asarray(step.reshape(slope.shape))

    @cached_property
    def _transposed(self) -> csr_array | csc_array:
        return self.columns.T

    def _sums(self, amounts: Floats) -> Floats:
        """Over all the rows, and then over those that have each column."""
        return np.vstack([np.einsum("ij->j", amounts), self._transposed @ amounts])
