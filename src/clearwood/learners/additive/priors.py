"""What a term is expected to look like, and how strongly the data says that it should be held.

A term's scores are a basis times coefficients. The coefficients fall into *parts*, and those of
one part are independent normals with one variance:

    line     a slope in the column's value
    walk     a step between each two neighbouring bins, wider where they are further apart
    levels   an offset for each level, special value, and the missing values
    pair     the products of two columns' steps or offsets

References
----------
- MacKay (1992). Bayesian interpolation. Neural Computation 4, 415-447.
- Wood and Fasiolo (2017). A generalized Fellner-Schall method for smoothing parameter optimization
  with application to Tweedie location, scale and shape models. Biometrics 73, 1071-1081.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.learners.additive.bins import Binning
from clearwood.models.binned.terms import Axis

_USUAL_VARIANCE = 0.05  # of a part, in squared log odds, before any column has been seen
_USUAL_WEIGHT = 0.3  # how many parts that belief is worth
_POOLING = 2.0  # how many effective parameters the other columns' variance is worth to a part
_LEAST_VARIANCE, _MOST_VARIANCE = 1e-7, 100.0  # the upper limit keeps separable classes finite


@dataclass(frozen=True, eq=False)
class Basis:
    matrix: Floats | None  # cell x coefficient; None where each cell is a coefficient
    kinds: tuple[str, ...]  # by part
    parts: Array  # by coefficient

    @classmethod
    def of(cls, parts: dict[str, Floats]) -> "Basis":
        widths = [part.shape[1] for part in parts.values()]
        numbers = np.repeat(np.arange(len(parts)), widths)
        return cls(np.hstack(list(parts.values())), tuple(parts), numbers)

    def scores(self, coefficients: Floats) -> Floats:
        """Output x cell, from output x coefficient."""
        return coefficients if self.matrix is None else coefficients @ self.matrix.T

    def collect(self, sums: Floats) -> Floats:
        """Output x coefficient, from sums by output and cell."""
        return sums if self.matrix is None else sums @ self.matrix


def column_basis(binning: Binning, weights: Floats) -> Basis | None:
    """From the weight in each bin. A column whose rows are all in one bin has none."""
    filled, first = np.flatnonzero(weights), binning.axis.first
    if len(filled) < 2:
        return None
    if binning.positions is None:
        if len(filled) > 2:
            return Basis(None, ("levels",), np.zeros(len(weights), np.intp))
        return Basis.of({"line": _standardised(_offsets(filled[:1], len(weights)), weights)})
    parts, ordinary = {}, weights[first:]
    if len(np.unique(binning.positions[ordinary > 0])) > 1:
        parts["line"] = _below(first, _standardised(binning.positions[:, None], ordinary))
    if np.count_nonzero(ordinary) > 2:
        parts["walk"] = _below(first, _walk(ordinary))
    if filled[0] < first:
        parts["levels"] = _offsets(filled[filled < first], len(weights))
    return Basis.of(parts) if parts else None


def pair_factor(axis: Axis, weights: Floats) -> Floats:
    """Bin x coefficient, for one side of a pair. A bin with no rows has no part in the pair."""
    filled = np.flatnonzero(weights)
    has_order = axis.groups is None or axis.size - axis.first == 2
    ordered = filled[filled >= axis.first] if has_order else filled[:0]
    if len(ordered) < 2:
        return _standardised(_offsets(filled, len(weights)), weights) * (weights > 0)[:, None]
    walk = _below(axis.first, _walk(weights[axis.first :]))
    both = np.hstack([walk, np.sqrt(2) * _offsets(filled[filled < axis.first], len(weights))])
    return _standardised(both, weights) * (weights > 0)[:, None]


def pair_basis(one: Floats, other: Floats) -> Basis:
    products = one[:, None, :, None] * other[:, None]
    return Basis.of({"pair": products.reshape(len(one) * len(other), -1)})


def _walk(weights: Floats) -> Floats:
    """A random walk along the bins' normal scores, so that the tails may move more freely."""
    shares = weights / weights.sum()
    middles = (shares.cumsum() - shares / 2).clip(1e-9, 1 - 1e-9).tolist()
    distances = np.diff(list(map(NormalDist().inv_cdf, middles))).clip(1e-9)
    return _standardised(np.tri(len(weights), len(weights) - 1, -1) * np.sqrt(distances), weights)


def _offsets(bins: Array, size: int) -> Floats:
    return np.asarray(np.arange(size)[:, None] == bins, np.float64)


def _below(first: int, matrix: Floats) -> Floats:
    return np.vstack([np.zeros((first, matrix.shape[1])), matrix])


def _standardised(matrix: Floats, weights: Floats) -> Floats:
    """Centred, and scaled so that coefficients of variance 1 give the rows' scores variance 1."""
    shares = weights / weights.sum()
    centred = matrix - shares @ matrix
    return np.asarray(centred / np.sqrt(max(shares @ (centred**2).sum(axis=1), 1e-9)))


@dataclass(frozen=True)
class PartFit:
    """The sufficient statistics for one part's variance."""

    kind: str
    variance: float
    squares: float  # the sum of its squared coefficients
    edf: float  # its effective degrees of freedom


def updated_variances(parts: Sequence[PartFit]) -> Floats:
    """A step towards the variances with the most evidence (MacKay; Fellner and Schall).

    Alone, a part would take squares / edf, which is noisy where the data says little. So
    each is drawn to a variance that all parts of its kind share, and the smaller ones weigh more
    in that: one strong column must not loosen the prior of all the weak ones.
    """
    by_kind = defaultdict(list)
    for place, part in enumerate(parts):
        by_kind[part.kind].append(place)
    figures = np.array([(p.variance, p.squares, max(p.edf, 1e-12)) for p in parts])
    updated = np.empty(len(parts))
    for kind, places in by_kind.items():
        variances, squares, edf = figures[places].T
        pooling = 0.0 if kind == "pair" else _POOLING  # pairs were chosen for being large
        precisions = edf / (edf + pooling) / variances
        shared = precisions @ (squares / edf) + _USUAL_WEIGHT
        shared /= precisions.sum() + _USUAL_WEIGHT / _USUAL_VARIANCE
        updated[places] = (squares + pooling * shared) / (edf + pooling)
    return updated.clip(_LEAST_VARIANCE, _MOST_VARIANCE)
