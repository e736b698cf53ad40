"""Rules from a decision tree: one for each leaf, or simplified into a short ordered list."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, warn
from clearwood.learners.foreign import as_learner
from clearwood.learners.rules.candidates import Truths, candidates
from clearwood.learners.rules.cases import Cases
from clearwood.learners.rules.ordered import ordered_rules
from clearwood.learners.rules.selection import select
from clearwood.learners.settings import check_flag
from clearwood.learners.trees.presets import c45
from clearwood.models.conditions import merged
from clearwood.models.leaf_rules import BLENDING, leaf_rules
from clearwood.models.rule import Premise
from clearwood.models.rule_set import RuleSet
from clearwood.models.tree import Tree


@dataclass(frozen=True)
class TreeRules:
    estimator: Any = None  # a learner or an estimator of one tree
    simplify: bool = True

    def __post_init__(self) -> None:
        check_flag("simplify", self.simplify)

    def fit(self, sample: Sample, rng: np.random.Generator) -> RuleSet:
        learner = _WholeRowC45() if self.estimator is None else as_learner(self.estimator)
        tree = learner.fit(sample, rng)
        if not isinstance(tree, Tree):
            raise ClearwoodError(
                "Tree rules need one Clearwood tree, and the estimator gives another kind of "
                "model. Give a tree, such as c45, cart or compact."
            )
        if not self.simplify and tree.size > 1:
            if tree.blends and tree.nodes["gaps"].any():
                warn(BLENDING)
            return replace(leaf_rules(tree), schema=sample.table.schema)
        if tree.decision.costs is not None:  # the tree was given costs of its own
            sample = replace(sample, costs=tree.decision.costs)
        cases = Cases.of(sample)
        truths = Truths(cases)
        chosen = select(candidates(tree, sample.tilt, cases, truths), cases, truths)
        rules = ordered_rules(sample, [Premise(merged(rule.conditions)) for rule in chosen])
        return replace(rules, decision=tree.decision)


class _WholeRowC45:
    """C4.5, except that a gap takes the branch that is best for it, as a rule can state."""

    def fit(self, sample: Sample, rng: np.random.Generator) -> Tree:
        # C4.5 gives a tie to the earlier column, which would make rules depend on their order.
        table, order = sample.table, sample.table.schema.neutral_order
        schema = replace(table.schema, columns=tuple(table.schema.columns[at] for at in order))
        table = replace(table, schema=schema, values=table.values[:, order])
        learner = c45()
        learner = replace(learner, growth=replace(learner.growth, missing="learn"))
        return learner.fit(replace(sample, table=table), rng)
