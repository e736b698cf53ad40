"""Tests of whether two learners differ. Every p-value is two-sided."""

import math
from typing import Any, NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.errors import ClearwoodError
from clearwood.evaluation.metrics import placements
from clearwood.evaluation.predictions import Predictions
from clearwood.learners.settings import check_choice, check_number

_ROUNDING = 1e-12  # scores that differ by less are the same score


class Significance(NamedTuple):
    """The result of a test."""

    statistic: float
    pvalue: float


def student(difference: float, variance: float, freedom: float) -> Significance:
    """Equal scores are no difference, and a gap that never varies is a certain one."""
    from scipy.special import stdtr

    if difference == 0:
        return Significance(0.0, 1.0)
    if variance == 0:
        return Significance(math.copysign(math.inf, difference), 0.0)
    statistic = difference / math.sqrt(variance)
    return Significance(statistic, float(2 * stdtr(freedom, -abs(statistic))))


def paired_t_test(
    a: Any, b: Any, test_train_ratio: float | None = None, ddof: int = 1
) -> Significance:
    """Compare two learners' scores on the same folds.

    Folds share training rows, so the textbook test raises false alarms. With ``test_train_ratio``
    (1/9 for ten folds) this is Nadeau and Bengio's corrected test. ``ddof=0`` divides the variance
    by the number of folds, as Han, Kamber and Pei do.
    """
    check_choice("ddof", str(ddof), ("0", "1"))
    if test_train_ratio is not None:
        check_number("test_train_ratio", test_train_ratio, 0)
    gaps = differences(a, b)
    spread = float(gaps.var(ddof=ddof)) * (1 / len(gaps) + (test_train_ratio or 0))
    return student(float(gaps.mean()), spread, len(gaps) - 1)


def five_by_two_test(a: Any, b: Any) -> Significance:
    """Dietterich's test on the ten scores of five rounds of two-fold cross-validation, in order."""
    gaps = differences(np.ravel(a), np.ravel(b))
    if len(gaps) != 10:
        raise ClearwoodError(f"The 5x2cv test needs ten scores of each learner, not {len(gaps)}.")
    return student(float(gaps[0]), float(gaps.reshape(5, 2).var(axis=1, ddof=1).mean()), 5)


def mcnemar_test(actual: Any, a: Any, b: Any) -> Significance:
    """The exact test on two models' predicted labels for one test set.

    The statistic is how many more rows ``a`` gets right than ``b``.
    """
    from scipy.special import bdtr

    actual, a, b = _aligned(actual, a, b)
    wins = int(np.count_nonzero((a == actual) & (b != actual)))
    losses = int(np.count_nonzero((b == actual) & (a != actual)))
    tail = float(bdtr(min(wins, losses), wins + losses, 0.5))
    return Significance(float(wins - losses), min(1.0, 2 * tail))


def delong_test(is_positive: Any, a: Any, b: Any) -> Significance:
    """DeLong's test of two models' AUCs, from their scores for the positive class on a test set."""
    own, a, b = _aligned(is_positive, a, b)
    if not np.isin(own, (0, 1)).all() or min(np.sum(own == 1), np.sum(own == 0)) < 2:
        raise ClearwoodError(
            "DeLong's test needs True or False for each row, such as y == 'bad', and two of each."
        )
    differences(a, b)
    rows, codes = np.arange(len(own), dtype=np.int32), own.astype(np.int32)

    def placed(scores: Array) -> tuple[float, Floats]:
        columns = np.column_stack([scores, scores]).astype(np.float64)
        return placements(
            Predictions(rows, rows, rows, np.ones(len(own)), codes, codes, columns), 1
        )

    (auc_a, placed_a), (auc_b, placed_b) = placed(a), placed(b)
    sides = [(placed_a - placed_b)[codes == code] for code in (0, 1)]
    spread = sum(float(side.var(ddof=1)) / len(side) for side in sides)
    return student(round(auc_a - auc_b, 14), spread, math.inf)


def holm(pvalues: Any) -> Floats:
    """Holm's adjustment, after which any false alarm at all is as rare as the level says."""
    pvalues = np.asarray(pvalues, np.float64)
    if pvalues.ndim != 1 or ((pvalues < 0) | (pvalues > 1)).any():
        raise ClearwoodError("Give the p-values as a list of numbers from 0 to 1.")
    order = np.argsort(pvalues, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def differences(a: Any, b: Any) -> Floats:
    a, b = _aligned(a, b)
    try:
        a, b = a.astype(np.float64), b.astype(np.float64)
    except (TypeError, ValueError):
        raise ClearwoodError("The scores to test must be numbers.") from None
    if len(a) < 2 or not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise ClearwoodError("A test needs two or more scores of each learner, all of them finite.")
    return np.where(np.isclose(a, b, rtol=_ROUNDING, atol=0), 0.0, a - b)


def _aligned(*given: Any) -> list[Array]:
    arrays = [np.asarray(values) for values in given]
    if any(array.ndim != 1 or array.shape != arrays[0].shape for array in arrays):
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise ClearwoodError(f"A paired test needs lists of one length, but got shapes {shapes}.")
    return arrays
