"""The compact tree's learner: bin, teach, search, simplify, and say it in the user's terms."""

from dataclasses import dataclass

import numpy as np

from clearwood.data.sample import Sample
from clearwood.kernels.compact import Cases
from clearwood.learners.compact import prices
from clearwood.learners.compact.bins import Binned, binned
from clearwood.learners.compact.finish import finished
from clearwood.learners.compact.nodes import Judge
from clearwood.learners.compact.search import search, simplified
from clearwood.learners.compact.teacher import Lesson, taught
from clearwood.learners.settings import check_whole
from clearwood.models.tree import Tree


@dataclass(frozen=True, kw_only=True)
class Compact:
    max_leaf_nodes: int | None = None
    max_depth: int | None = None

    def __post_init__(self) -> None:
        check_whole("max_leaf_nodes", self.max_leaf_nodes, 1, optional=True)
        check_whole("max_depth", self.max_depth, 0, optional=True)

    def fit(self, sample: Sample, rng: np.random.Generator) -> Tree:
        bins, regrets = binned(sample.tilted(), rng), prices.regrets(sample)
        lesson = taught(bins, regrets, rng)
        noise, budget = lesson.noise, self.max_leaf_nodes
        luck = prices.luck(bins, noise)
        reading = prices.reading(bins, noise, in_budget=budget is not None)
        terms = regrets, prices.brier_weight(bins, noise), prices.fees(bins, noise)
        root = search(
            Judge(_cases(bins, lesson), *terms), (luck + reading)[:budget], self.max_depth
        )
        real = Judge(_cases(bins, lesson, len(bins.codes)), *terms)
        return finished(simplified(real, root, luck), bins, sample)


def _cases(bins: Binned, lesson: Lesson, rows: int | None = None) -> Cases:
    """The lesson's first rows, or all, as the kernels take them."""
    weights = np.ceil(lesson.weights[:rows] / lesson.weights[:rows].sum() * prices.TOTAL)
    labels, starts = lesson.labels[:rows].astype(np.int32), np.cumsum([0, *bins.sizes], dtype="i4")
    row = prices.TOTAL / bins.effective_rows
    return Cases(lesson.codes[:rows], labels, weights, starts, bins.ordered, row)
