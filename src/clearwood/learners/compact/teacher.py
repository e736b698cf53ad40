"""A forest labels rows mixed from real ones, so that small nodes are split on more than luck."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind
from clearwood.data.table import Table
from clearwood.kernels.compact import BINS
from clearwood.learners.compact.bins import Binned, bootstrap
from clearwood.learners.trees.grow import Growth, grow

_FEWEST_TREES, _MOST_TREES, _ROWS_IN_FOREST = 24, 64, 500_000  # a long table needs fewer
_MIXED_ROWS = 12_000
_MIXED_WEIGHT = 3.0  # against the real rows' 1
_CLEAN = 0.01  # the noise under which their weight falls
_VALUES = np.r_[np.nan, np.arange(BINS - 1.0)]  # a bin as the forest reads it


@dataclass(frozen=True)
class Lesson:
    """The real rows, then the mixed ones, each of which is shared between its likeliest classes."""

    codes: Array
    labels: Array  # rows x 2
    weights: Floats  # rows x 2
    noise: float  # what the forest loses on a real row that it has not seen: 1 for a mistake


def taught(binned: Binned, regrets: Floats, rng: np.random.Generator) -> Lesson:
    real, mixed, stakes = _as_sample(binned), _mixed(binned, rng), binned.stakes
    # A pure leaf votes the same whatever its class weighs, so a forest is deaf to costs and class
    # weights. It learns the plain odds, and its votes are weighted afterwards.
    plain = real.reweighted(real.weights / stakes[real.labels])
    votes, unseen_votes = _votes(plain, Table(real.table.schema, _VALUES.take(mixed)), rng)
    votes *= stakes
    lost = regrets[real.labels, ((unseen_votes * stakes) @ regrets).argmin(axis=1)]
    noise = float(np.average(lost * unseen_votes.any(axis=1), weights=real.weights))
    labels, weights = np.c_[real.labels, real.labels], np.c_[real.weights, np.zeros(len(real))]
    if not noise:
        return Lesson(binned.codes, labels, weights, noise)

    # The teacher fades where the real rows say enough: on a clean table, and on a large one.
    ratio = min(_MIXED_WEIGHT * min(noise / _CLEAN, 1), len(mixed) / binned.effective_rows)
    likeliest = np.argsort(-votes, axis=1, kind="stable")[:, :2]
    shares = np.take_along_axis(votes, likeliest, axis=1)
    shares *= ratio * real.weights.sum() / len(mixed) / shares.sum(axis=1, keepdims=True)
    codes = np.r_[binned.codes, mixed]
    return Lesson(codes, np.r_[labels, likeliest], np.r_[weights, shares], noise)


def _as_sample(binned: Binned) -> Sample:
    columns = tuple(
        Column(column.name, Kind.NOMINAL, tuple(range(size - 1)))
        if column.kind is Kind.NOMINAL
        else Column(column.name, Kind.NUMERIC)
        for column, size in zip(binned.schema.columns, binned.sizes, strict=True)
    )
    schema = replace(binned.schema, columns=columns)
    table = Table(schema, _VALUES.take(binned.codes), binned.labels, binned.cases)
    return Sample(table, table.all_rows, binned.weights)


def _votes(real: Sample, mixed: Table, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A forest's votes on the mixed rows, and on the real rows that each tree did not draw."""
    width = len(real.table.schema.columns)
    growth = Growth(columns_per_node=round(max(width**0.5, width / 4)))
    votes = np.zeros((len(mixed), real.n_classes))
    unseen_votes = np.zeros((len(real), real.n_classes))
    for _ in range(min(max(_ROWS_IN_FOREST // len(real), _FEWEST_TREES), _MOST_TREES)):
        drawn = bootstrap(real, rng)
        tree, unseen = grow(drawn, growth, rng), np.delete(real.rows, drawn.rows)
        votes += tree.probabilities(mixed)
        unseen_votes[unseen] += tree.probabilities(real.table, unseen)
    return votes, unseen_votes


def _mixed(binned: Binned, rng: np.random.Generator) -> Array:
    """Rows that take each value from either of two real rows of one class."""
    by_class = np.argsort(binned.labels, kind="stable")
    reached = np.cumsum(binned.weights[by_class])
    evenly = (np.arange(_MIXED_ROWS) + 0.5) * (reached[-1] / _MIXED_ROWS)
    ones = by_class[np.searchsorted(reached, evenly)]
    others = ones[np.argsort(binned.labels[ones] + rng.random(len(ones)), kind="stable")]
    swapped = rng.integers(2, size=(len(ones), binned.codes.shape[1]), dtype=bool)
    return np.asarray(np.where(swapped, binned.codes[others], binned.codes[ones]))
