"""The compact tree's learner, and what it pays for a leaf."""

from dataclasses import dataclass

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.kernels.compact import Cases
from clearwood.learners.compact.bins import Binned, binned
from clearwood.learners.compact.finish import finished
from clearwood.learners.compact.search import search
from clearwood.learners.compact.teacher import Lesson, taught
from clearwood.learners.settings import check_whole
from clearwood.models.impurity import gini
from clearwood.models.tree import Tree

_MOST_LEAVES = 2048
_TOTAL = 2.0**44  # the weight of a lesson, each row's being rounded to a whole number
_READING = 0.025  # the share of the table's impurity that e times as many leaves must remove
_LUCK = 6.0  # the rows that a leaf gets right by luck, per unit of the table's noise
_LEAST_LUCK = 0.25
_TOLL = 1.0


@dataclass(frozen=True, kw_only=True)
class Compact:
    max_leaf_nodes: int | None = None

    def __post_init__(self) -> None:
        check_whole("max_leaf_nodes", self.max_leaf_nodes, 1, optional=True)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Tree:
        bins = binned(sample.tilted(), rng)
        lesson = taught(bins, rng)
        prices = _prices(bins, lesson.noise)[: self.max_leaf_nodes]
        return finished(search(_cases(bins, lesson), _regrets(sample), prices), bins, sample)


def _prices(bins: Binned, noise: float) -> Floats:
    """What a tree of 1, 2, ... leaves is charged: for the reader's effort, and for luck."""
    leaves = np.arange(1.0, _MOST_LEAVES + 1)
    reading = _READING * gini(np.bincount(bins.labels, bins.weights).astype(float)) * np.log(leaves)
    luck = (_LEAST_LUCK + _LUCK * noise) / bins.effective_rows * leaves
    return np.asarray(_TOTAL * (reading + luck))


def _cases(bins: Binned, lesson: Lesson) -> Cases:
    weights = np.ceil(lesson.weights / lesson.weights.sum() * _TOTAL)
    starts = np.cumsum([0, *bins.sizes], dtype=np.int32)
    tolls = np.where(bins.ordered, 0.0, _TOLL * _TOTAL / bins.effective_rows)
    return Cases(lesson.codes, lesson.labels.astype(np.int32), weights, starts, bins.ordered, tolls)


def _regrets(sample: Sample) -> Floats:
    """What is left of the costs once the weights are tilted, scaled to about 1 a mistake."""
    regrets = sample.regrets / sample.tilt[:, None]
    if not regrets.any():
        return 1 - np.eye(sample.n_classes)
    return np.asarray(regrets * (sample.n_classes - 1) / regrets.sum(axis=1).max())
