"""Larger models label the rows, so that small nodes are split on more than chance.

They label extra rows too, which are mixed from real ones.

References
----------
- Breiman and Shang (1996). Born again trees. Technical report, University of California, Berkeley.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.binning import Binned
from clearwood.data.sample import Sample
from clearwood.data.table import Table
from clearwood.learners.compact.rows import TrainingRows, bootstrap
from clearwood.learners.compact.search import Effort
from clearwood.learners.trees.grow import Growth, grown_tree
from clearwood.models.additive.model import Additive

_FEWEST_TREES, _ROWS_IN_FOREST = 24, 500_000  # a long table needs fewer
_MIXED_WEIGHT, _MOST_MIXED_WEIGHT = (
    3.0,
    12_000,
)  # of all mixed rows: times the real rows, and in rows
_CLEAN = 0.01  # the noise under which their weight falls
_FOREST_SHARE = 0.3  # the least that it has of a risk, beside the additive model's


@dataclass(frozen=True)
class TeacherRows:
    """The real rows, then the mixed ones. A row with a soft label stands once for each class that
    shares it, with that class's part of its weight."""

    codes: Array  # by column and row
    labels: Ints
    weights: Floats
    sources: Array  # the real row that each stands for, or a later position for a mixed row

    @classmethod
    def real(cls, rows: TrainingRows) -> Self:
        real = rows.sample
        return cls(rows.binned.codes, real.labels, real.weights, real.rows)

    @classmethod
    def soft(cls, codes: Array, shares: Floats, most: int) -> Self:
        """``shares`` is row x class. A row's weight goes to its ``most`` likeliest classes."""
        likeliest = np.argsort(-shares, axis=1, kind="stable")[:, :most]
        parts = np.take_along_axis(shares, likeliest, axis=1)
        parts *= (shares.sum(axis=1) / parts.sum(axis=1))[:, None]
        ranks, kept = np.nonzero(parts.T)
        labels = likeliest[kept, ranks].astype(np.int32)
        return cls(codes.take(kept, axis=1), labels, parts[kept, ranks], kept)

    def cases(self, real: Sample) -> Floats:
        """A real row's cases are shared as its weight is. A mixed row's go by its weight."""
        whole = np.bincount(self.sources, self.weights)
        cases = whole * (real.cases.sum() / real.weights.sum())
        cases[: len(real)] = real.cases
        return np.asarray(self.weights * cases[self.sources] / whole[self.sources])


@dataclass(frozen=True)
class Teacher:
    """Probabilities here are plain: they leave out the class weights and costs."""

    rows: TrainingRows
    picks: Array  # by column and mixed row: the real row whose value it takes
    on_real: Floats  # row x class, from the trees that did not draw the row
    on_mixed: Floats
    noise: float  # the forest's mean out-of-bag loss: its error rate, where there are no costs

    @classmethod
    def forest(
        cls, rows: TrainingRows, regrets: Floats, effort: Effort, rng: np.random.Generator
    ) -> Self:
        real, picks = rows.sample, _picks(rows.sample, effort.mixed_rows, rng)
        trees = min(max(_ROWS_IN_FOREST // len(real), _FEWEST_TREES), effort.most_trees)
        mixed = np.take_along_axis(rows.binned.codes, picks, axis=1)
        votes, unseen = _votes(rows, mixed, trees, rng)
        lost = regrets[real.labels, ((unseen * rows.class_weights) @ regrets).argmin(axis=1)]
        judged = unseen.any(axis=1)
        unseen[~judged, real.labels[~judged]] = 1  # so frequent a row that every tree drew it
        noise = float(np.average(lost * judged, weights=real.weights))
        return cls(rows, picks, _normalised(unseen), _normalised(votes), noise)

    def with_additive(self, model: Additive) -> Self:
        """An additive model's risks are far steadier than a forest's, but miss some patterns.

        The forest's share is larger where it accounts for what the additive model gets wrong.
        """
        real = _plain(self.rows)
        mixed = Table(real.table.schema, np.take_along_axis(real.table.values.T, self.picks, 1).T)
        on_real, on_mixed = model.probabilities(real.table), model.probabilities(mixed)
        apart, residuals = (self.on_real - on_real)[:, 1], real.labels - on_real[:, 1]
        slope = real.weights @ (apart * residuals) / (real.weights @ apart**2 + 1e-12)
        share = float(np.clip(slope, _FOREST_SHARE, 1))
        return replace(
            self,
            on_real=on_real + share * (self.on_real - on_real),
            on_mixed=on_mixed + share * (self.on_mixed - on_mixed),
        )

    def expected(self) -> Floats:
        """Row x class: each real row's weight, shared among the classes as the teacher expects."""
        return np.asarray(
            _plain(self.rows).weights[:, None] * self.on_real * self.rows.class_weights
        )

    def for_accuracy(self, *, mixing: bool) -> TeacherRows:
        """The real rows keep their labels, and a mixed row has its two likeliest classes."""
        real = TeacherRows.real(self.rows)
        if not mixing or not self.noise:
            return real
        mixed = TeacherRows.soft(self._mixed_codes(), self._mixed_shares(), most=2)
        return TeacherRows(
            np.hstack([real.codes, mixed.codes]),
            np.r_[real.labels, mixed.labels],
            np.r_[real.weights, mixed.weights],
            np.r_[real.sources, len(real.sources) + mixed.sources],
        )

    def for_risk(self, *, mixing: bool, own_label: float, by_rank: float) -> TeacherRows:
        """Every label is soft. A real row's is ``own_label`` parts its own.

        With two classes, a risk is drawn ``by_rank`` of the way to its rank among the rows. That
        spends leaves where many rows have similar risks, which is where ranking is won.
        """
        real, codes = self.rows.sample, self.rows.binned.codes
        shares = (1 - own_label) * self.expected()
        shares[np.arange(len(real)), real.labels] += own_label * real.weights
        if mixing and self.noise:
            codes, shares = (
                np.hstack([codes, self._mixed_codes()]),
                np.r_[shares, self._mixed_shares()],
            )
        if by_rank and real.n_classes == 2:
            weights = shares.sum(axis=1)
            risks = shares[:, 1] / weights
            _, place = np.unique(risks.round(9), return_inverse=True)
            tied = np.bincount(place, weights)
            risks += by_rank * (((tied.cumsum() - tied / 2) / weights.sum())[place] - risks)
            shares = np.c_[1 - risks, risks] * weights[:, None]
        return TeacherRows.soft(codes, shares, most=3)

    def _mixed_codes(self) -> Array:
        return np.take_along_axis(self.rows.binned.codes, self.picks, axis=1)

    def _mixed_shares(self) -> Floats:
        """The teacher fades where the real rows say enough: on a clean table, and a large one."""
        rows = self.rows
        ratio = _MIXED_WEIGHT * min(self.noise / _CLEAN, 1)
        ratio = min(ratio, _MOST_MIXED_WEIGHT / rows.effective_rows)
        each = ratio * float(rows.sample.weights.sum()) / len(self.on_mixed)
        return each * _normalised(self.on_mixed * rows.class_weights)


def additive_model(rows: TrainingRows, monotone: Mapping[str, str], positive: int) -> Additive:
    # Imported here, since trees for accuracy need neither it nor SciPy.
    from clearwood.learners.additive.learner import AdditiveLearner

    label = rows.sample.table.schema.classes[positive]
    learner = AdditiveLearner(monotone=monotone, positive=label, special_values=[])
    return learner.fit(_plain(rows), np.random.default_rng(0))


def _plain(rows: TrainingRows) -> Sample:
    """A pure leaf votes the same whatever its class weighs, so a forest would ignore costs and
    class weights. Teachers learn the plain odds, and their answers are weighted afterwards."""
    real = rows.sample
    return real.reweighted(real.weights / rows.class_weights[real.labels])


def _normalised(votes: Floats) -> Floats:
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


def _votes(
    rows: TrainingRows, mixed: Array, trees: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A forest's votes on the mixed rows, and on the real rows that each tree did not draw."""
    # The forest sees bin numbers for values, so that its cuts fall midway in rank.
    real, bins = _plain(rows), rows.binned.bins.numbered()
    binned, mixed_table = Binned(bins, rows.binned.codes, {}), bins.table(mixed)
    real = replace(real, table=replace(real.table, values=bins.table(binned.codes).values))
    growth = Growth(columns_per_node=round(max(len(mixed) ** 0.5, len(mixed) / 4)))
    votes = np.zeros((len(mixed_table), real.n_classes))
    unseen_votes = np.zeros((len(real), real.n_classes))
    grower = growth.grower(binned, rng)
    for _ in range(trees):
        drawn = bootstrap(real, rng)
        growth.load(grower, drawn).finish()
        tree, unseen = grown_tree(grower, drawn, growth), np.delete(real.rows, drawn.rows)
        votes += tree.probabilities(mixed_table)
        unseen_votes[unseen] += tree.probabilities(real.table, unseen)
    return votes, unseen_votes


def _picks(real: Sample, count: int, rng: np.random.Generator) -> Array:
    """Each mixed row takes each value from either of two real rows of one class."""
    by_class = np.argsort(real.labels, kind="stable")
    reached = np.cumsum(real.weights[by_class])
    evenly = (np.arange(count) + 0.5) * (reached[-1] / count)
    ones = by_class[np.searchsorted(reached, evenly)]
    others = ones[np.argsort(real.labels[ones] + rng.random(len(ones)), kind="stable")]
    swapped = rng.integers(2, size=(len(ones), len(real.table.schema.columns)), dtype=bool).T
    return np.ascontiguousarray(np.where(swapped, others, ones))
