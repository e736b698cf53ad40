"""Larger models label the rows, so that small nodes are split on more than chance.

They label extra rows too, which are mixed from real ones.

References
----------
- Breiman and Shang (1996). Born again trees. Technical report, University of California, Berkeley.
- Wolpert (1992). Stacked generalization. Neural Networks 5, 241-259.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.binning import MAX_BINS
from clearwood.data.sample import Sample
from clearwood.kernels.compact import add_votes
from clearwood.learners.compact.rows import TrainingRows, cases_of
from clearwood.learners.compact.search import Effort
from clearwood.learners.trees.grow import Growth, lightest_leaf
from clearwood.learners.trees.grower import Grower
from clearwood.models.additive.model import Additive

_FEWEST_TREES, _ROWS_IN_FOREST = 16, 200_000  # a long table needs fewer
# Of all mixed rows: times the real rows, and in rows.
_MIXED_WEIGHT, _MOST_MIXED_WEIGHT = 3.0, 12_000
_CLEAN = 0.01  # the noise under which their weight falls
_FOREST_SHARE = 0.3  # of a risk, beside the additive model's, unless it earns more
_VOTE_PRIOR = 0.05  # added to each class's share of the votes, which may be 0
_RIDGE, _NEWTON_STEPS = 4.0, 8  # of a stack; the first is the precision of each slope's prior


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


class Votes(NamedTuple):
    """A forest's, by row and class. Each forest has mixed rows of its own."""

    on_real: Floats  # from the trees that did not draw the row
    on_mixed: Floats
    mixed: Array  # their codes

    @classmethod
    def of_forest(cls, rows: TrainingRows, effort: Effort, rng: np.random.Generator) -> Self:
        real, mixed = plain_sample(rows), _mixed(rows, effort.mixed_rows, rng)
        trees = min(max(_ROWS_IN_FOREST // len(real), _FEWEST_TREES), effort.most_trees)
        growth = Growth(columns_per_node=round(max(len(mixed) ** 0.5, len(mixed) / 4)))
        grower, codes = growth.grower(rows.binned, rng), np.hstack([rows.binned.codes, mixed])
        # Cases are drawn, not weight, so that a rare and costly row can be left out too.
        chances = -np.expm1(-cases_of(real))  # of being in a bootstrap
        weights = real.weights / chances
        limits = growth.limits(weights.sum(), lightest_leaf(weights))
        votes = np.zeros((codes.shape[1], real.n_classes))
        extra = np.arange(len(real), len(votes), dtype=np.int32)
        for _ in range(trees):
            is_drawn = rng.random(len(real)) < chances
            is_drawn |= not is_drawn.any()
            drawn = real.rows.compress(is_drawn)
            grower.load(drawn, real.labels.take(drawn), weights.take(drawn), limits)
            grower.finish()
            vote(grower, codes, np.concatenate([real.rows.compress(~is_drawn), extra]), votes)
        return cls(votes[: len(real)], votes[len(real) :], mixed)


@dataclass(frozen=True)
class Teacher:
    """Probabilities here are plain: they leave out the class weights and costs."""

    rows: TrainingRows
    mixed: Array  # the codes of the mixed rows
    on_real: Floats  # row x class, from the trees that did not draw the row
    on_mixed: Floats
    noise: float  # the forest's mean out-of-bag loss: its error rate, where there are no costs

    @classmethod
    def of(cls, rows: TrainingRows, regrets: Floats, *forests: Votes) -> Self:
        real, unseen = rows.sample, np.sum([forest.on_real for forest in forests], axis=0)
        votes = np.vstack([forest.on_mixed for forest in forests])
        mixed = np.hstack([forest.mixed for forest in forests])
        lost = regrets[real.labels, ((unseen * rows.class_weights) @ regrets).argmin(axis=1)]
        judged = unseen.any(axis=1)
        unseen[~judged, real.labels[~judged]] = 1  # so frequent a row that every tree drew it
        noise = float(np.average(lost * judged, weights=real.weights))
        return cls(rows, mixed, _normalised(unseen), _normalised(votes), noise)

    def with_additive(self, model: Additive) -> Self:
        """An additive model's risks are far steadier than a forest's, but miss some patterns.

        Where the forest accounts for much that the additive model gets wrong, they are stacked: a
        mean would blur the sharp risks that they agree on.
        """
        real = plain_sample(self.rows)
        tables = map(self.rows.binned.bins.table, (self.rows.binned.codes, self.mixed))
        on_real, on_mixed = map(model.probabilities, tables)
        apart, residuals = (self.on_real - on_real)[:, 1], real.labels - on_real[:, 1]
        slope = real.weights @ (apart * residuals) / (real.weights @ apart**2 + 1e-12)
        if slope > _FOREST_SHARE:
            weights = real.weights * (self.rows.effective_rows / real.weights.sum())
            both = (on_real, self.on_real), (on_mixed, self.on_mixed)
            on_real, on_mixed = _stacked(*both, real.labels, weights)
        else:
            on_real += _FOREST_SHARE * (self.on_real - on_real)
            on_mixed += _FOREST_SHARE * (self.on_mixed - on_mixed)
        return replace(self, on_real=on_real, on_mixed=on_mixed)

    def expected(self) -> Floats:
        """Row x class: each real row's weight, shared among the classes as the teacher expects."""
        return np.asarray(
            plain_sample(self.rows).weights[:, None] * self.on_real * self.rows.class_weights
        )

    def for_accuracy(self, *, mixing: bool) -> TeacherRows:
        """The real rows keep their labels, and a mixed row has its two likeliest classes."""
        real = TeacherRows.real(self.rows)
        if not mixing or not self.noise:
            return real
        mixed = TeacherRows.soft(self.mixed, self._mixed_shares(), most=2)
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
                np.hstack([codes, self.mixed]),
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

    def _mixed_shares(self) -> Floats:
        """The teacher fades where the real rows say enough: on a clean table, and a large one."""
        rows = self.rows
        ratio = _MIXED_WEIGHT * min(self.noise / _CLEAN, 1)
        ratio = min(ratio, _MOST_MIXED_WEIGHT / rows.effective_rows)
        each = ratio * float(rows.sample.weights.sum()) / len(self.on_mixed)
        return each * _normalised(self.on_mixed * rows.class_weights)


def vote(grower: Grower, codes: Array, rows: Ints, votes: Floats) -> None:
    """Add the class shares that the grower's tree gives to ``rows``, which it reorders."""
    tree, size = grower.tree, grower.size
    scratch = np.empty((size, 2), np.int32), np.empty(MAX_BINS + 1, bool)
    add_votes(tree.nodes[:size], tree.pool, tree.uppers, tree.counts, codes, rows, *scratch, votes)


def additive_model(rows: TrainingRows, monotone: Mapping[str, str], positive: int) -> Additive:
    """It has no pairs, which the forest finds."""
    from clearwood.learners.additive.learner import AdditiveLearner  # which accuracy does not need

    label = rows.sample.table.schema.classes[positive]
    learner = AdditiveLearner(max_pairs=0, monotone=monotone, positive=label, special_values=[])
    return learner.fit(plain_sample(rows), np.random.default_rng(0))


def _stacked(
    fitted: Sequence[Floats], others: Sequence[Floats], labels: Ints, weights: Floats
) -> tuple[Floats, Floats]:
    """A logistic regression on the log odds of an additive model and of a forest (Wolpert).

    It takes and gives probabilities: of the rows that it is ``fitted`` on, and of ``others``.
    """
    own, other = (
        np.stack([np.ones(len(smooth)), _log_odds(smooth, 1e-6), _log_odds(votes, _VOTE_PRIOR)])
        for smooth, votes in (fitted, others)
    )
    slopes = usual = np.array([0.0, 0.5, 0.5])
    for _ in range(_NEWTON_STEPS):
        risks = _probabilities(slopes @ own)[:, 1]
        gradient = own @ (weights * (labels - risks)) - _RIDGE * (slopes - usual)
        hessian = own * (weights * risks * (1 - risks)) @ own.T + _RIDGE * np.eye(3)
        slopes = slopes + np.linalg.solve(hessian, gradient).clip(-0.5, 0.5)
    return _probabilities(slopes @ own), _probabilities(slopes @ other)


def _log_odds(shares: Floats, prior: float) -> Floats:
    return np.asarray(np.log((shares[:, 1] + prior) / (shares[:, 0] + prior)))


def _probabilities(log_odds: Floats) -> Floats:
    risks = 1 / (1 + np.exp(-log_odds.clip(-30, 30)))
    return np.column_stack([1 - risks, risks])


def plain_sample(rows: TrainingRows) -> Sample:
    """A pure leaf votes the same whatever its class weighs, so a forest would ignore costs and
    class weights. Teachers learn the plain odds, and their answers are weighted afterwards."""
    real = rows.sample
    return real.reweighted(real.weights / rows.class_weights[real.labels])


def _normalised(votes: Floats) -> Floats:
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


def _mixed(rows: TrainingRows, count: int, rng: np.random.Generator) -> Array:
    """Each mixed row takes each value from either of two real rows of one class."""
    real, codes = rows.sample, rows.binned.codes
    by_class = np.argsort(real.labels, kind="stable")
    reached = np.cumsum(real.weights[by_class])
    evenly = (np.arange(count) + 0.5) * (reached[-1] / count)
    ones = by_class[np.searchsorted(reached, evenly)]
    others = ones[np.argsort(real.labels[ones] + rng.random(count))]
    swapped = rng.integers(2, size=(len(codes), count), dtype=bool)
    one, other = codes.take(ones, axis=1), codes.take(others, axis=1)
    return np.asarray(one + swapped * (other - one))
