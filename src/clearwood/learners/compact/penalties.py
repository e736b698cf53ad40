"""What the search charges for a leaf, a test and a mistake, in units of the rows' weight."""

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind
from clearwood.learners.compact.rows import TrainingRows
from clearwood.models.impurity import error, gini

TOTAL = 2.0**44  # the weight of all rows: so large that each row's can be a whole number
MOST_LEAVES = 4096
BRIER = 0.25  # the usual weight of the Brier score beside mistakes

_LEAVES = np.arange(1.0, MOST_LEAVES + 1)
# For accuracy, a tree of L leaves on n rows pays, in mistakes,
#     L * (_LEAST_CHANCE + _CHANCE * noise) + n * min(_READING * Gini impurity, noise) * ln(L),
# where noise is the teacher's out-of-bag error rate. The first term offsets the optimism of
# training errors, and the second prefers a tree that is short to read.
_LEAST_CHANCE, _CHANCE, _READING = 0.5, 5.5, 0.02
_READING_IN_BUDGET = 0.2  # multiplies the second term where max_leaf_nodes is given
_MOST_CHANCE = 0.05  # of n: the most for a leaf, so that a textbook's table still shows its pattern
_LEVEL_CHANCE = 1.5  # a test that groups k levels pays this * noise * (k - _FEW_LEVELS)
_FEW_LEVELS = 4  # to group these is no freer a choice than to place a cut


def for_chance(training: TrainingRows, noise: float) -> Floats:
    """For 1, 2, ... leaves, the optimism: what useless leaves would gain on the training rows."""
    rows = (_LEAST_CHANCE + _CHANCE * noise) * brier_weight(training, noise) / BRIER
    each = min(rows / training.effective_rows, _MOST_CHANCE)
    return np.asarray(TOTAL * each * _LEAVES)


def for_reading(training: TrainingRows, noise: float, *, in_budget: bool) -> Floats:
    """For 1, 2, ... leaves, the term in ln(L). It is 0 on a table with no noise."""
    rate = min(_READING * float(gini(training.sample.class_totals)), noise)
    return np.asarray(TOTAL * rate * (_READING_IN_BUDGET if in_budget else 1) * np.log(_LEAVES))


def for_risk(training: TrainingRows, chance: float, reading: float) -> Floats:
    """In nats, for L leaves on n rows: ``chance * L + reading * n * ln(L)``."""
    return np.asarray(
        TOTAL * (chance / training.effective_rows * _LEAVES + reading * np.log(_LEAVES))
    )


def for_levels(training: TrainingRows, noise: float) -> Floats:
    """By column, what chance gives a test that groups many levels. Rare levels count for less."""
    sample, codes = training.sample, training.binned.codes
    levels = np.zeros(len(codes))
    for index in np.flatnonzero(sample.table.schema.kinds == Kind.NOMINAL.value):
        weights = np.bincount(codes[index], sample.weights)
        levels[index] = np.sqrt(weights).sum() ** 2 / weights.sum()
    rows = _LEVEL_CHANCE * noise * (levels - _FEW_LEVELS).clip(0)
    return np.asarray(TOTAL * rows / training.effective_rows)


def brier_weight(training: TrainingRows, noise: float) -> float:
    """How much the Brier score counts beside mistakes, which are blind to a change in risk.

    It counts for more where a class is rare and not even a forest makes fewer mistakes than one
    leaf. All that a tree can do there is to sort rows by risk.
    """
    totals = training.sample.class_totals
    guessing, impurity = float(error(totals)), float(gini(totals))
    if not guessing:
        return BRIER
    return BRIER * max(1.0, min(noise / guessing, 1.0) ** 2 / (2 * impurity))


def regrets(sample: Sample) -> Floats:
    """What is left of the costs once the weights carry them, scaled to about 1 a mistake."""
    left = sample.regrets / sample.cost_factors[:, None]
    if not left.any():
        return 1 - np.eye(sample.n_classes)
    return np.asarray(left * (sample.n_classes - 1) / left.sum(axis=1).max())
