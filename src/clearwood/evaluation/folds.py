"""Which rows train and which test, for each method of estimating."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clearwood.arrays import Array, Ints


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows are kept as briefly as they can be: leave-one-out has as many folds as rows."""

    test: Ints  # rising
    train: Ints | None = None  # a row is repeated as often as it was drawn; None for all others
    repeat: int = 0

    def training_rows(self, n_rows: int) -> Array:
        return np.delete(np.arange(n_rows), self.test) if self.train is None else self.train


def assign_folds(labels: Ints, groups: Array | None, folds: int, rng: np.random.Generator) -> Array:
    """Each row's fold. Classes are spread evenly, as far as whole groups allow."""
    if groups is not None:
        return _assign_groups(labels, groups, np.full(folds, 1 / folds), rng)
    places = np.empty(len(labels), np.intp)
    places[_shuffled_by_class(labels, rng)] = np.arange(len(labels)) % folds
    return places


def held_out(labels: Ints, groups: Array | None, share: float, rng: np.random.Generator) -> Array:
    """Whether each row is a test row: ``share`` of each class, leaving some on each side."""
    if groups is not None:
        return np.asarray(_assign_groups(labels, groups, np.array([1 - share, share]), rng) == 1)
    n = len(labels)
    tested = min(max(round(share * n), 1), n - 1)
    chosen = np.zeros(n, np.bool_)
    chosen[
        _shuffled_by_class(labels, rng)[((np.arange(tested) + 0.5) * n / tested).astype(int)]
    ] = 1
    return chosen


def resamples(
    units: Array, count: int, rng: np.random.Generator, labels: Ints | None = None
) -> Iterator[Array]:
    """How often each row is drawn, in bootstraps of whole units that each leave some unit out.

    With ``labels``, each has more than one class, if that can be.
    """
    n = int(units.max()) + 1
    if labels is not None and (n < 3 or not np.ptp(labels)):
        labels = None
    while count:
        drawn = np.bincount(rng.integers(n, size=n), minlength=n)
        if not drawn.all() and (labels is None or np.ptp(labels[drawn[units] > 0])):
            count -= 1
            yield drawn[units]


def _shuffled_by_class(labels: Ints, rng: np.random.Generator) -> Array:
    order = rng.permutation(len(labels))
    return np.asarray(order[np.argsort(labels[order], kind="stable")])


def _assign_groups(labels: Ints, groups: Array, shares: Array, rng: np.random.Generator) -> Array:
    """Large groups first, each to the part that is furthest from its share of their classes."""
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    sizes = counts.sum(axis=1)
    counts /= np.maximum(counts.sum(axis=0), 1) ** 0.5  # so that a rare class counts too
    # Sizes are blurred, or every repeat would assign groups of different sizes in the same way.
    order = np.argsort(-sizes * rng.uniform(0.5, 1.5, len(sizes)))
    filled = np.zeros((len(shares), counts.shape[1]))
    places = np.empty(len(sizes), np.intp)
    for turn, group in enumerate(order):
        need = (filled + counts[group] / 2) @ counts[group] / shares
        empty = ~filled.any(axis=1)
        if empty.sum() >= len(order) - turn:
            need[~empty] = np.inf
        places[group] = np.lexsort((filled.sum(axis=1) / shares, need))[0]
        filled[places[group]] += counts[group]
    return np.asarray(places[groups])
