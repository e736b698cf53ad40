"""One term while it is fitted, and its normal posterior when all other terms are held fixed.

Arrays have the output first. The model's constant is always refitted along with the term, which
is why the term's hessian is taken about its mean.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.learners.additive.priors import Basis, PartFit
from clearwood.learners.additive.rows import CellGrid
from clearwood.learners.monotone import RISING, rise_signs
from clearwood.models.binned.terms import Axis

_FIRST_VARIANCE = 0.03
_SLACK = 1e-3  # in log odds: how far in all a term may go against its direction while it is fitted
_TIE = 1e4  # a tie between two bins is held this many times harder than data and prior hold them


@dataclass(frozen=True, eq=False)
class PenalisedTerm:
    """A term being fitted: coefficients on a basis, with a normal prior (a ridge penalty)."""

    axes: tuple[Axis, ...]
    grid: CellGrid
    basis: Basis
    variances: Floats  # by part
    coefficients: Floats
    directions: Floats | None = None  # by output: 1 where its scores may only rise, -1 only fall
    turn: int | None = None  # the ordinary bin after which those directions are reversed
    least_evidence: float = 0.0  # the log Bayes factor that it needs to be in the model

    @classmethod
    def flat(
        cls, axes: tuple[Axis, ...], grid: CellGrid, basis: Basis, outputs: int
    ) -> "PenalisedTerm":
        variances = np.full(len(basis.kinds), _FIRST_VARIANCE)
        return cls(axes, grid, basis, variances, np.zeros((outputs, len(basis.parts))))

    @property
    def scores(self) -> Floats:
        return self.basis.scores(self.coefficients)


class _Quadratic:
    """The log likelihood to second order in one term's coefficients. No prior enters it."""

    def __init__(self, term: PenalisedTerm, gradients: Floats, hessians: Floats) -> None:
        self.basis, self.hessians = term.basis, hessians
        self.sum_hessians = hessians.sum(axis=1, keepdims=True)
        self.centre = term.basis.collect(hessians) / self.sum_hessians
        at_zero = gradients + hessians * term.scores
        sum_gradients = at_zero.sum(axis=1, keepdims=True)
        self.gradient_at_zero = term.basis.collect(at_zero) - self.centre * sum_gradients

    def centred_basis(self) -> Floats:
        assert self.basis.matrix is not None
        return np.asarray(self.basis.matrix - self.centre[:, None])

    @cached_property
    def hessian(self) -> Floats:
        """Output x coefficient x coefficient."""
        centred = self.centred_basis()
        return np.asarray(centred.mT * self.hessians[:, None] @ centred)


class Posterior:
    """The Laplace approximation, at the term's present coefficients."""

    def __init__(self, term: PenalisedTerm, data: _Quadratic) -> None:
        self.term, self.data, self.centre = term, data, data.centre
        self.precisions = 1 / term.variances[term.basis.parts]  # the prior's, by coefficient

    @staticmethod
    def of(term: PenalisedTerm, gradients: Floats, hessians: Floats) -> "Posterior":
        """From the sums of the rows' gradients and hessians in each cell."""
        dense = _Dense if term.directions is None else _Monotone
        kind = _OfLevels if term.basis.matrix is None else dense
        return kind(term, _Quadratic(term, gradients, hessians))

    def with_variances(self, variances: Floats) -> "Posterior":
        return type(self)(replace(self.term, variances=variances), self.data)

    def step(self, gradient: Floats) -> Floats:
        """The Newton step for a gradient by coefficient."""
        raise NotImplementedError

    def tie_gradient(self, coefficients: Floats) -> Floats:
        """Of the penalty that holds some bins of a monotone term together."""
        return np.zeros_like(coefficients)

    def feasible(self, coefficients: Floats) -> Floats:
        """The nearest coefficients that keep the term's direction."""
        return coefficients

    @property
    def errors(self) -> Floats:
        """The standard error of each cell's score, measured from the term's mean."""
        raise NotImplementedError

    @property
    def _variances(self) -> Floats:
        """Of each coefficient."""
        raise NotImplementedError

    @property
    def _log_determinant(self) -> float:
        """Of the posterior's precision."""
        raise NotImplementedError

    @cached_property
    def mean(self) -> Floats:
        return self.step(self.data.gradient_at_zero)

    @cached_property
    def evidence(self) -> float:
        """The log Bayes factor of the term against none: the ratio of marginal likelihoods."""
        complexity = self._log_determinant - len(self.mean) * np.log(self.precisions).sum()
        return float((self.mean * self.data.gradient_at_zero).sum() - complexity) / 2

    def parts(self) -> list[PartFit]:
        basis = self.term.basis
        squares = np.bincount(basis.parts, (self.mean**2).sum(axis=0))
        edf = np.bincount(basis.parts, (1 - self.precisions * self._variances).sum(axis=0))
        return list(map(PartFit, basis.kinds, self.term.variances, squares, edf))


class _Dense(Posterior):
    def __init__(self, term: PenalisedTerm, data: _Quadratic) -> None:
        super().__init__(term, data)
        self.precision = data.hessian + np.diag(self.precisions)
        self.covariance = np.linalg.inv(self.precision)
        self.inverse = self.covariance  # what a step is made with

    def step(self, gradient: Floats) -> Floats:
        return _times(self.inverse, gradient)

    @property
    def errors(self) -> Floats:
        centred = self.data.centred_basis()
        return np.asarray(np.sqrt((centred @ self.covariance * centred).sum(axis=2).clip(0)))

    @property
    def _variances(self) -> Floats:
        return np.asarray(self.covariance.diagonal(axis1=1, axis2=2))

    @property
    def _log_determinant(self) -> float:
        return -float(np.linalg.slogdet(self.covariance)[1].sum())


class _Monotone(_Dense):
    """Neighbouring bins that the best monotone term would make equal are tied by a stiff prior.

    The ties only steer the solver's steps. They are no part of what it minimises.
    """

    def __init__(self, term: PenalisedTerm, data: _Quadratic) -> None:
        super().__init__(term, data)
        assert term.basis.matrix is not None
        assert term.directions is not None
        rises = np.diff(term.basis.matrix[term.axes[0].first :], axis=0)
        rises = rises * rise_signs(RISING, len(rises) + 1, term.turn)[:, None]
        outputs = zip(term.directions, self.covariance, strict=True)
        self.cones = [_Cone(way * rises, covariance) for way, covariance in outputs]
        free = zip(self.cones, self.step(self.data.gradient_at_zero), strict=True)
        self.ties = np.array([cone.ties(mean) for cone, mean in free])
        self.inverse = np.linalg.inv(self.precision + self.ties)

    def tie_gradient(self, coefficients: Floats) -> Floats:
        return _times(self.ties, coefficients)

    def feasible(self, coefficients: Floats) -> Floats:
        return np.array(list(map(_Cone.nearest, self.cones, coefficients)))


class _Cone:
    """The coefficients with ``rises @ coefficients >= 0``, at distances set by a covariance."""

    def __init__(self, rises: Floats, covariance: Floats) -> None:
        self.rises, self.root = rises, np.linalg.cholesky((covariance + covariance.T) / 2)
        whitened = rises @ self.root
        self.lengths = np.linalg.norm(whitened, axis=1, keepdims=True).clip(1e-12)
        self.normals = (whitened / self.lengths).T

    def nearest(self, point: Floats) -> Floats:
        if np.minimum(self.rises @ point, 0).sum() > -_SLACK:
            return point
        return np.asarray(point + self.root @ (self.normals @ self._multipliers(point)))

    def ties(self, point: Floats) -> Floats:
        """The precision that ties the rises that are 0 at the nearest point."""
        tied = (self.rises / self.lengths)[self._multipliers(point) > 0]
        return np.asarray(_TIE * tied.T @ tied)

    def _multipliers(self, point: Floats) -> Floats:
        """Those of the quadratic programme solve a non-negative least-squares problem."""
        if (self.rises @ point >= 0).all():
            return np.zeros(len(self.rises))
        from scipy.optimize import nnls  # which takes longer to import than a small fit takes

        target = -np.linalg.solve(self.root, point)
        return np.asarray(nnls(self.normals, target, maxiter=100 * len(self.rises))[0])


class _OfLevels(Posterior):
    """The precision is a diagonal less one outer product, so Sherman-Morrison inverts it."""

    def __init__(self, term: PenalisedTerm, data: _Quadratic) -> None:
        super().__init__(term, data)
        self.diagonal = data.hessians + self.precisions
        self.credibility = data.hessians / self.diagonal  # Bühlmann's Z = h / (h + 1 / variance)
        self.constant_precision = (self.credibility * self.precisions).sum(axis=1, keepdims=True)

    def step(self, gradient: Floats) -> Floats:
        shared = (self.credibility * gradient).sum(axis=1, keepdims=True) / self.constant_precision
        return np.asarray(gradient / self.diagonal + self.credibility * shared)

    @property
    def errors(self) -> Floats:
        with_mean = self.step(self.centre)
        of_mean = (with_mean * self.centre).sum(axis=1, keepdims=True)
        return np.asarray(np.sqrt((self._variances - 2 * with_mean + of_mean).clip(0)))

    @property
    def _variances(self) -> Floats:
        return np.asarray(1 / self.diagonal + self.credibility**2 / self.constant_precision)

    @property
    def _log_determinant(self) -> float:
        shrunk = np.log(self.constant_precision / self.data.sum_hessians)
        return float(np.log(self.diagonal).sum() + shrunk.sum())


def _times(matrices: Array, vectors: Array) -> Floats:
    return np.asarray((matrices @ vectors[..., None])[..., 0])
