"""Making the classes equally common: by repeating rows, dropping them, or SMOTE on mixed columns.

References
----------
- Chawla, Bowyer, Hall and Kegelmeyer (2002). SMOTE: synthetic minority over-sampling technique.
  Journal of Artificial Intelligence Research 16, 321-357.
"""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind
from clearwood.data.table import Table
from clearwood.errors import warn
from clearwood.kernels.neighbours import find_nearest
from clearwood.learners.drawing import CaseOrder
from clearwood.learners.learner import Learner
from clearwood.learners.settings import check_choice, check_whole
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.model import Model
from clearwood.parallel import checkpoint

METHODS = ("over", "under", "smote")

_MOST_POOLED = 10_000  # in a larger class, neighbours are sought among so many random rows
_MOST_NEW = 2**16  # beyond this and the sample's own size, new rows get heavier instead of more
_BLOCK = 1_000


@dataclass(frozen=True)
class Resampled:
    learner: Learner
    method: str = "over"
    k_neighbors: int = 5

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_whole("k_neighbors", self.k_neighbors, 1)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        model = self.learner.fit(self.resample(sample, rng), rng)
        if isinstance(model, Ensemble) and model.oob_probabilities is not None:
            warn("An out-of-bag score of resampled rows would mislead, so there is none.")
            model = replace(model, oob_accuracy=None, oob_probabilities=None)
        totals = sample.class_totals
        return replace(model, rebalanced=self.method) if np.ptp(totals[totals > 0]) else model

    def resample(self, sample: Sample, rng: np.random.Generator) -> Sample:
        """A copy of a row is more weight on it, so no inner fold can part the two."""
        if self.method == "smote":
            return smote(sample, self.k_neighbors, rng)
        totals = sample.class_totals
        size = totals.max() if self.method == "over" else totals[totals > 0].min()
        factors = size / np.where(totals > 0, totals, size)
        return sample.reweighted(CaseOrder.of(sample).resized(sample.weights, factors, rng))


def smote(sample: Sample, neighbours: int, rng: np.random.Generator) -> Sample:
    """A sample of a new table, in which every class has the weight of the commonest."""
    table, ordered, order = sample.table, CaseOrder.of(sample), sample.table.schema.neutral_order
    given = table.values[sample.rows]
    kinds = table.schema.kinds[order]
    nominal = kinds == Kind.NOMINAL.value
    by_level = nominal | (kinds == Kind.ORDINAL.value)
    whole = ~np.take((given % 1 > 0).any(axis=0), order)
    values, labels, weights = [given], [sample.labels], [sample.weights]
    origins = [sample.rows]  # a new row has the free text of the row that it starts from
    for label, total in enumerate(sample.class_totals):
        wanted = round(sample.class_totals.max() - total)
        if not total or not wanted:
            continue
        # Equal rows are taken as one, or each would be its copies' nearest neighbour.
        stretch = slice(*ordered.bounds[label : label + 2])
        positions, starts = ordered.order[stretch], np.flatnonzero(ordered.opens[stretch])
        own = given[np.ix_(positions[starts], order)]
        shares = np.add.reduceat(sample.weights[positions], starts)
        count = min(wanted, max(_MOST_NEW, len(sample)))
        first = rng.choice(len(own), count, p=shares / shares.sum())
        second = _neighbours(_standardised(own, nominal), nominal, first, neighbours, rng)
        new = _between(own[first], own[second], by_level, whole, rng)
        values.append(new[:, np.argsort(order)])
        origins.append(sample.rows[positions[starts][first]])
        labels.append(np.full(count, label, np.int32))
        weights.append(np.full(count, wanted / count))
    cases = None
    if table.weights is not None:
        cases = np.concatenate([table.weights[sample.rows], *weights[1:]])
    larger = Table(
        table.schema,
        np.vstack(values),
        np.concatenate(labels),
        cases,
        table.real or table,
        table.weight_kind,
        texts={name: each.take(np.concatenate(origins)) for name, each in table.texts.items()},
    )
    return Sample(larger, larger.all_rows, np.concatenate(weights), sample.costs, real=sample)


def _standardised(values: Floats, nominal: Bools) -> Floats:
    """Each ordered column in units of its deviation within the class."""
    points = values.copy()
    for index in np.flatnonzero(~nominal):
        known = values[~np.isnan(values[:, index]), index]
        if known.any():
            largest = np.abs(known).max()  # first, so that no square overflows
            points[:, index] = values[:, index] / largest / ((known / largest).std() or 1.0)
    return points


def _neighbours(
    points: Floats, nominal: Bools, rows: Array, count: int, rng: np.random.Generator
) -> Array:
    """For each of ``rows``, one of its nearest others at random; itself if it is alone."""
    pooled = np.sort(rng.permutation(len(points))[:_MOST_POOLED])
    count = min(count, len(pooled) - 1)
    if not count:
        return rows
    asked, back = np.unique(rows, return_inverse=True)
    pool, distances = np.ascontiguousarray(points[pooled].T), np.empty(len(pooled))
    nearest = np.empty((len(asked), count + 1), np.intp)
    for start in range(0, len(asked), _BLOCK):
        checkpoint()
        block = slice(start, start + _BLOCK)
        find_nearest(points[asked[block]], pool, nominal, distances, nearest[block])
    nearest = pooled[nearest]
    skipped = (nearest[:, 0] == asked)[back]  # a pooled row is its own nearest
    return np.asarray(nearest[back, rng.integers(count, size=len(rows)) + skipped])


def _between(
    first: Floats, second: Floats, by_level: Bools, whole: Bools, rng: np.random.Generator
) -> Floats:
    """A number lies between the two, and stays whole; a level or missing value is either's."""
    step = rng.random((len(first), 1))
    either = np.where(rng.random(first.shape) < step, second, first)
    mixed = (first * (1 - step) + second * step).clip(
        np.fmin(first, second), np.fmax(first, second)
    )
    return np.where(by_level | np.isnan(mixed), either, np.where(whole, mixed.round(), mixed))
