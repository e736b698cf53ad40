"""Intervals for a card's odds ratios, which allow for its lines being chosen on the same rows.

The points are shrunk and rounded, so an interval starts from plain logistic regression on the
card's lines. Where the search chose those, it is widened: ``benchmarks/odds_ratios.py`` measures
how often it then holds the true ratio.

References
----------
- Altman, Lausen, Sauerbrei and Schumacher (1994). Dangers of using "optimal" cutpoints in the
  evaluation of prognostic factors. Journal of the National Cancer Institute 86.
- White (1982). Maximum likelihood estimation of misspecified models. Econometrica 50.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from clearwood.arrays import Array, Floats
from clearwood.kernels.additive import add_cross_sums
from clearwood.learners.additive.rows import BinnedRows, RowBlock, quantised
from clearwood.metrics.intervals import Z
from clearwood.models.scorecard.model import Scorecard

# Of a normal prior around the card's own log odds. It keeps a line with no events finite.
_PRECISION = 0.04
_MOST_STEPS, _LONGEST_STEP, _LAST_STEP = 12, 2.0, 0.3  # in log odds
# For lines that were chosen, in standard errors: the least reach on each side, and how far past a
# ratio of 1 an interval goes where noise could have made the line.
_CHOSEN, _PAST_ONE = 2.3, 0.5
_TRIES = 2_500  # for each column, about the pairs of cuts that a line is chosen from


def with_odds_intervals(
    card: Scorecard, rows: BinnedRows, lookups: Mapping[int, Array], fixed: Collection[int]
) -> Scorecard:
    """``rows`` have the label 1 for an event. ``lookups`` give each term's bin for each code, by
    its place in the codes, and ``fixed`` are the columns whose lines were given beforehand."""
    if card.positive is None or not card.terms:
        return replace(card, odds_intervals=())
    own = np.concatenate(card.log_odds_ratios)
    estimates, errors = line_regression(card, rows, lookups)
    sizes = [len(term.scores) for term in card.terms]
    chosen = np.repeat([term.axes[0].column not in fixed for term in card.terms], sizes)
    low, high = _ends(estimates, errors, chosen, len(card.schema.columns))
    table = np.column_stack([own, np.minimum(low, own), np.maximum(high, own)])
    return replace(card, odds_intervals=tuple(np.split(table.round(6), np.cumsum(sizes[:-1]))))


def _ends(estimates: Floats, errors: Floats, chosen: Array, columns: int) -> tuple[Floats, Floats]:
    """A search favours lines that chance has pushed away from a ratio of 1. So an interval takes in
    1 unless its line beats the best of as many tries on noise, and narrows the further it does so.
    """
    noise = math.sqrt(2 * math.log(_TRIES * columns))
    z = np.abs(estimates) / np.where(errors > 0, errors, 1.0)
    inward = _CHOSEN + (noise - _CHOSEN) * (noise / np.maximum(z, noise)) ** 2
    inward = np.minimum(inward, np.maximum(z + _PAST_ONE, _CHOSEN))
    inward, outward = (errors * np.where(chosen, reach, Z) for reach in (inward, _CHOSEN))
    below, above = np.where(estimates > 0, [inward, outward], [outward, inward])
    return estimates - below, estimates + above


def line_regression(
    card: Scorecard, rows: BinnedRows, lookups: Mapping[int, Array]
) -> tuple[Floats, Floats]:
    """By bin, across the terms: the log odds ratio of its line, and the standard error of that.

    Newton's method starts from the card's points, so a long table takes one pass over its rows.
    """
    assert card.positive is not None
    lines: list[Array] = []  # by term, each bin's coefficient; that of a reference line stays 0
    references, count = [], 0
    for term, shared, line in zip(card.terms, card.missing_lines, card.reference_bins, strict=True):
        lines.append(count + np.r_[shared, 1 : len(term.scores)])
        references.append(count + line)
        count += len(term.scores)
    cells = [own[bins].astype(np.uint32) for own, bins in zip(lines, lookups.values(), strict=True)]
    # Every row is on one line of the first column, which can therefore carry the constant.
    constant = np.arange(count) < len(lines[0])
    free = np.setdiff1d(np.concatenate(lines), references)
    design = np.vstack([constant, np.eye(count)[free]])
    points = np.concatenate([term.scores[:, 0] for term in card.terms])
    scores = card.class_scores(card.intercept + points[references].sum())
    level = scores[card.positive] - np.logaddexp.reduce(np.delete(scores, card.positive))
    start = np.r_[level, np.concatenate(card.log_odds_ratios)[free]]
    here, prior = start, _PRECISION * np.eye(len(start))
    for _ in range(_MOST_STEPS):
        total = rows.total(_sums, list(lookups), cells, here @ design)
        hessian, spread = (design @ _square(x, count) @ design.T + prior for x in total[1:])
        inverse = np.linalg.inv(hessian)
        step = inverse @ (design @ total[0, :count] - prior @ (here - start))
        length = float(np.abs(step).max())
        here = here + step * _LONGEST_STEP / max(length, _LONGEST_STEP)
        if length < _LAST_STEP:
            break
    estimates, errors = np.zeros((2, count))
    estimates[free], errors[free] = here[1:], np.sqrt((inverse @ spread @ inverse).diagonal()[1:])
    return estimates[np.concatenate(lines)], errors[np.concatenate(lines)]


def _sums(
    block: RowBlock, places: Sequence[int], lookups: Sequence[Array], scores: Floats
) -> Floats:
    """The gradient, the hessian and the gradient's variance: each by line, then by pair of lines.

    Where weights are not counts, the last two differ, and give the sandwich estimate.
    """
    cells = np.array([x.take(block.codes[at]) for at, x in zip(places, lookups, strict=True)])
    risks, count = expit(sum(scores.take(own) for own in cells)), len(scores)
    residuals = quantised(block.labels - risks) * block.weights
    amounts = [residuals, quantised(risks * (1 - risks)) * block.weights]
    if block.cases is not None:
        amounts.append(residuals**2 / block.cases)
    total = np.zeros((3, count + math.comb(count, 2)))
    for kind, (amount, sums) in enumerate(zip(amounts, total, strict=False)):
        sums[:count] = sum(np.bincount(own, amount, count) for own in cells)
        if kind:
            add_cross_sums(cells, amount, sums[count:])
    total[2] = total[len(amounts) - 1]
    return total


def _square(sums: Floats, count: int) -> Floats:
    below = np.zeros((count, count))
    below[np.tri(count, k=-1, dtype=bool)] = sums[count:]
    return below + below.T + np.diag(sums[:count])
