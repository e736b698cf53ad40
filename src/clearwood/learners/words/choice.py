"""Choosing a few patterns for a learner: stepwise logistic regression, beside the other columns.

Each step ranks every candidate by its Newton gain on the residuals. The best few are then judged by
what they add to the columns already in, which is less if they mostly come with one of those.

References
----------
- Abramovich, Benjamini, Donoho and Johnstone (2006). Adapting to unknown sparsity by controlling
  the false discovery rate. Annals of Statistics 34, 584-653.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack
from scipy.special import chdtri

from clearwood.arrays import Array, Floats
from clearwood.data.inner import thinned
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind
from clearwood.learners.words.lexicons import best_penalty
from clearwood.learners.words.regression import Outcomes, Regression
from clearwood.learners.words.vocabulary import Vocabulary, as_evidence

_MOST_ROWS = 20_000  # on which words are chosen; the others need not be split into all of theirs
_RIDGE, _DAMPING = 1.0, 1.0  # on a chosen column's coefficient, and on a candidate's first step
_SHORTLIST, _PATIENCE = 30, 4
_FALSE_STARTS = 0.1  # among useless candidates, so many are expected to pass as the first
# The kth word passes at k to these powers times that chance: a higher bar, and a lower one.
_POWERS = np.array([1.5, 3])
_CLEAR_SHARE = 0.25  # of all the log loss: a gain that passes, however few the rows
_MOST_OTHER_STEPS, _MOST_LEVELS = 30, 20
_QUANTILES = 0.1, 0.3, 0.5, 0.7, 0.9


def chosen_columns(sample: Sample, most: int, *, filled_to: int = 0) -> list[Column]:
    """Up to ``most`` columns of patterns that gain more than chance would, best first.

    They may be ``filled_to`` a larger number with those that tell most alone.
    """
    sample = as_evidence(thinned(sample, _MOST_ROWS))
    vocabularies = [Vocabulary.of(sample, name) for name in sample.schema.text_order]
    words, classes = sum(map(len, vocabularies)), np.count_nonzero(sample.class_totals)
    if not words or classes < 2:
        return []
    parts = [each.present_by_column for each in vocabularies] + _other_steps(sample)
    candidates = hstack(parts, "csc") if len(parts) > 1 else parts[0]
    del parts
    start = _Fit.empty(candidates, Outcomes.of(sample))
    chances = (_FALSE_STARTS * np.arange(1, most + 1)[:, None] ** _POWERS / words).clip(max=0.5)
    sure, likely = _stepwise(start, words, chances)
    # Where a few words tell all, those that pass only the lower bars are noise.
    goes_on = len(likely.chosen) > len(sure.chosen) and _words_tell_more(sure, words, sample)
    chosen = [at for at in (likely if goes_on else sure).chosen if at < words]
    if filled_to:
        chosen = [*dict.fromkeys(chosen + _best(start.alone[:words], filled_to).tolist())]
    places, columns = np.array(chosen[: max(most, filled_to)], np.intp), []
    for each in vocabularies:
        patterns = each.spelt_out(places[(places >= 0) & (places < len(each))])
        columns += [Column.of_pattern(each.source, pattern) for pattern in patterns]
        places -= len(each)
    return [column for column in columns if column.name not in sample.schema.input_names]


def _stepwise(fit: "_Fit", words: int, chances: Floats) -> list["_Fit"]:
    """For each column of ``chances``: the fit whose words' gains are furthest above their bars.

    A word's bar is the gain that noise would pass with the chance of its step.
    """
    is_open, surplus = np.ones(fit.candidates.shape[1], bool), [np.zeros(chances.shape[1])]
    fits, clear = [fit] * chances.shape[1], _CLEAR_SHARE * fit.now.loss
    while (count := len(surplus) - 1) < min(len(chances), np.argmax(surplus, 0).max() + _PATIENCE):
        is_open[words:] &= len(fit.chosen) - count < _MOST_OTHER_STEPS
        if not len(shortlist := np.sort(_best(fit.alone * is_open, _SHORTLIST))):
            break
        [best] = shortlist[_best(fit.beside(shortlist) + 1, 1)].tolist()
        before, fit, is_open[best] = fit, fit.adding(best), False
        if best < words:
            bars = (chdtri(before.freedom(best), chances[count]) / 2).clip(max=clear)
            surplus.append(surplus[-1] + before.now.loss - fit.now.loss - bars)
            fits = [
                fit if at > count else old
                for old, at in zip(fits, np.argmax(surplus, 0), strict=True)
            ]
    return fits


def _words_tell_more(fit: "_Fit", words: int, sample: Sample) -> bool:
    """Whether the other words together improve on the fit, on held-out rows.

    Those that come only with a chosen one are left out: they would merely undo its shrinkage.
    """
    shared = (fit.candidates[:, fit.chosen].T @ fit.candidates).toarray().max(axis=0, initial=0)
    others = np.flatnonzero((shared < np.diff(fit.candidates.indptr))[:words])
    columns, rng = fit.candidates[:, others].tocsr(), np.random.default_rng(0)
    return len(others) > 0 and best_penalty(columns, fit.now, sample, rng) is not None


def _best(gains: Floats, count: int) -> Array:
    """The places of the largest positive gains. Near ties go to the first, not to rounding."""
    gains = gains.round(6)
    least = np.partition(gains, -count)[-count] if count < len(gains) else 0.0
    places = np.flatnonzero((gains >= least) & (gains > 0))
    return places[np.argsort(-gains[places], kind="stable")[:count]]


def _other_steps(sample: Sample) -> list[csc_array]:
    """Yes-or-no columns for the user's other ones, so that no word is chosen to repeat them."""
    steps = []
    for index in sample.schema.neutral_order.tolist():
        kind, values = sample.schema.columns[index].kind, sample.column(index)
        known = ~np.isnan(values)
        if kind is Kind.TEXT or not known.any():
            continue
        found, codes = np.unique(values[known], return_inverse=True)
        shares = np.bincount(codes, sample.weights[known]) / sample.weights[known].sum()
        if kind is Kind.NOMINAL:
            tests = values[:, None] == found[_best(shares, _MOST_LEVELS)]
        else:  # on the side with fewer rows, which is sparser
            cuts = found[shares.cumsum().round(9).searchsorted(_QUANTILES)]
            low, high = np.unique(cuts[:3]), np.unique(cuts[3:])
            tests = np.c_[values[:, None] <= low, values[:, None] > high]
        steps.append(csc_array(np.c_[tests, ~known]).astype(np.float64))
    return steps


@dataclass(frozen=True, eq=False)
class _Fit:
    """A regression on the ``chosen`` candidates."""

    candidates: csc_array  # row x candidate: the words, and then the steps of other columns
    outcomes: Outcomes
    chosen: list[int]
    numbers: Floats | None
    now: Outcomes  # with its scores

    @classmethod
    def empty(cls, candidates: csc_array, outcomes: Outcomes) -> Self:
        return cls(candidates, outcomes, [], None, outcomes)

    def adding(self, candidate: int) -> Self:
        chosen = [*self.chosen, candidate]
        penalties = np.full(len(chosen), _RIDGE)
        regression = Regression(self.candidates[:, chosen], self.outcomes, penalties)
        numbers = regression.solve(self.numbers, tolerance=0.005 * self.now.loss)
        now = self.outcomes.moved(regression.scores(numbers))
        return replace(self, chosen=chosen, numbers=numbers, now=now)

    def freedom(self, candidate: int) -> float:
        """Effective degrees of freedom, tr(2H - H^2): for a rare word, fewer than the classes."""
        curvatures = self.candidates[:, [candidate]].T @ self.now.curvatures
        shares = curvatures / (curvatures + _RIDGE)
        return max(float((shares * (2 - shares)).sum() - shares.max()), 1.0)

    @cached_property
    def alone(self) -> Floats:
        """By candidate: twice its gain, if nothing but the constant were fitted again."""
        now, by_candidate = self.now, self.candidates.T
        slopes, curvatures = by_candidate @ now.residuals, by_candidate @ now.curvatures
        curvatures *= 1 - curvatures / now.curvatures.sum(axis=0).clip(1e-12)
        return np.asarray((slopes**2 / (curvatures + _DAMPING)).sum(axis=1))

    def beside(self, shortlist: Array) -> Floats:
        """The same for a few, if the chosen ones were fitted again too. Each output is apart."""
        columns, count = (
            self.candidates[:, np.r_[self.chosen, shortlist].astype(int)],
            len(self.chosen),
        )
        by_row, old, gains = columns.tocsr(), columns[:, :count], np.zeros(len(shortlist))
        slopes, sums = columns.T @ self.now.residuals, columns.T @ self.now.curvatures
        for slope, own, curvatures in zip(slopes.T, sums.T, self.now.curvatures.T, strict=True):
            scaled = csr_array((curvatures[old.indices], old.indices, old.indptr), old.shape[::-1])
            centring = own / max(curvatures.sum(), 1e-12)
            shared = (scaled @ by_row).toarray() - np.outer(own[:count], centring)
            loadings = np.linalg.solve(shared[:, :count] + _RIDGE * np.eye(count), shared)
            left = own * (1 - centring) - np.einsum("ij,ij->j", shared, loadings)
            gains += (slope**2 / (left.clip(0) + _DAMPING))[count:]
        return gains
