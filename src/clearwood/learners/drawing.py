"""Drawing cases from a sample at random.

Rows are sorted by class and then by a hash of their contents, and drawn by their cumulative weight.
So a draw does not depend on the order of rows or columns, and a row of weight 3 is drawn just as
three equal rows would be.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.inner import fingerprints
from clearwood.data.sample import Sample

_MOST_POINTS = 2**16  # beyond this and a few for each row, counts are drawn instead of cases
_MOST_DRAWS = 2**53


@dataclass(frozen=True, eq=False)
class CaseOrder:
    """A sample's rows in that order. Its methods take and give weights in the sample's own."""

    order: Array  # positions in the sample, sorted
    places: Array  # the inverse
    bounds: Array  # where each class starts, and where the last ends
    opens: Bools  # in sorted order: whether a row differs from the one before

    @classmethod
    def of(cls, sample: Sample) -> Self:
        # The class goes in the top bits, so that one sort does it.
        keys = sample.labels.astype(np.uint64) << 54 | fingerprints(sample.table)[sample.rows] >> 10
        order = np.argsort(keys)
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        bounds = np.r_[0, np.bincount(sample.labels, minlength=sample.n_classes).cumsum()]
        keys = keys[order]
        return cls(order, places, bounds, np.r_[True, keys[1:] != keys[:-1]])

    def bootstrap(self, weights: Floats, rng: np.random.Generator, balanced: bool) -> Floats:
        """As many cases as there are, with replacement; or the rarest class's number of each."""
        ordered = weights if (weights == 1).all() else weights.take(self.order)
        parts = np.split(ordered, self.bounds[1:-1]) if balanced else [ordered]
        parts = [part for part in parts if len(part)]
        draws = min(max(1, round(min(part.sum() for part in parts))), _MOST_DRAWS)
        counts = np.concatenate([_draw(part, draws, rng) for part in parts], dtype=np.float64)
        return counts.take(self.places)

    def resized(self, weights: Floats, factors: Floats, rng: np.random.Generator) -> Floats:
        """Each class's cases times its factor: whole copies first, the rest without replacement."""
        group = np.cumsum(self.opens) - 1
        shuffled = self.order[np.argsort(rng.permutation(group[-1] + 1)[group], kind="stable")]
        labels = np.searchsorted(self.bounds, self.places[shuffled], side="right") - 1
        resized = weights.copy()
        for label in np.flatnonzero(factors != 1):
            chosen = shuffled[labels == label]
            reach = np.r_[0, weights[chosen].cumsum() * factors[label]]
            resized[chosen] = np.diff(np.floor(reach * max(1, 1 / (reach[-1] or 1)) + rng.random()))
        return resized


def _draw(weights: Floats, draws: int, rng: np.random.Generator) -> Array:
    """How many of ``draws`` random points land on each row."""
    if draws > max(_MOST_POINTS, 8 * len(weights)):
        return rng.multinomial(draws, weights / weights.sum())
    points = rng.random(draws)
    if (weights == 1).all():
        points *= len(weights)
        return np.bincount(points.astype(np.intp), minlength=len(weights))
    edges = weights.cumsum()
    points.sort()
    return np.diff(np.searchsorted(points * edges[-1], edges), prepend=0)
