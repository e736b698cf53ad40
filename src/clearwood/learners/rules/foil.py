"""Textbook sequential covering, with FOIL's gain and its pruning."""

from dataclasses import dataclass

import numpy as np

from clearwood.data.sample import Sample
from clearwood.kernels.covering import Gain
from clearwood.learners.rules.covering import Rows, Search, Tests, cover_classes
from clearwood.learners.settings import check_flag
from clearwood.models.rule_set import RuleSet

_PATIENCE = 3  # bad rules in a row that end a class, since one may be an unlucky deal


@dataclass(frozen=True, kw_only=True)
class Foil:
    prune: bool = True

    def __post_init__(self) -> None:
        check_flag("prune", self.prune)

    def fit(self, sample: Sample, rng: np.random.Generator) -> RuleSet:
        least = 1e-9 * float(sample.tilted().weights.min())
        gain = Gain(prior=0.0, least=least, negations=False)
        return cover_classes(sample, gain, rng, _pruned_rules if self.prune else _full_rules)


def _full_rules(search: Search, rows: Rows) -> list[Tests]:
    """Rules until nothing gains. One that is mostly wrong is left out, and its rows set aside."""
    rules = []
    while len(tests := search.grow(rows)):
        covered, tallies = search.sift(tests, rows)
        if tallies[-1, 0] > tallies[-1, 1]:
            rules.append(tests)
        rows = rows.without(covered)
    return rules


def _pruned_rules(search: Search, rows: Rows) -> list[Tests]:
    """Rules that are mostly right, both on the rows held out and on all that are left."""
    rules, failures = [], 0
    while failures < _PATIENCE and rows.tally[0]:
        growing, held_out = search.split(rows)
        tests, worth = foil_pruned(search, search.grow(growing), held_out)
        covered = search.covered(tests, rows)
        positive, negative = covered.tally
        if len(tests) and positive > negative and (worth > 0 or not held_out.tally[0]):
            rules.append(tests)
            rows, failures = rows.without(covered), 0
        else:
            failures += 1
    return rules


def foil_pruned(search: Search, tests: Tests, held_out: Rows) -> tuple[Tests, float]:
    """Drop the last test while (pos - neg) / (pos + neg) does not fall, and give that figure."""
    if not len(tests):
        return tests, 0.0
    positive, negative = search.sift(tests, held_out)[1].T
    reached = positive + negative
    worth = np.divide(positive - negative, reached, out=np.zeros(len(tests)), where=reached > 0)
    last = len(tests) - 1
    while last and positive[last - 1] and worth[last - 1] >= worth[last] - 1e-9:
        last -= 1
    return tests[: last + 1], float(worth[last])
