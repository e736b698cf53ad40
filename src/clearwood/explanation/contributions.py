"""A prediction as a baseline plus one amount for each column."""

from typing import Literal, NamedTuple

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.table import Table
from clearwood.explanation.importance import places_of, used_columns
from clearwood.explanation.paths import reach
from clearwood.kernels import routing
from clearwood.kernels.nodes import LINEAR
from clearwood.models.bayes import Bayes
from clearwood.models.conditions import holds
from clearwood.models.ensemble import Ensemble
from clearwood.models.model import Model
from clearwood.models.rule_set import RuleSet
from clearwood.models.tree import Tree
from clearwood.work import checkpoint

Scale = Literal["probability", "log"]


class Contributions(NamedTuple):
    """Their sum is the probabilities or, on the log scale, scores whose softmax those are."""

    baseline: Floats  # by class
    amounts: Floats  # row x column x class
    scale: Scale = "probability"


def contributions(model: Model, table: Table) -> Contributions:
    schema = model.schema
    amounts = np.zeros((len(table), len(schema.columns), len(schema.classes)))
    if isinstance(model, Bayes):
        for term in model.terms:
            amounts[:, term.column] = term(table.values[:, term.column])
        return Contributions(model.log_priors, amounts, "log")
    if not isinstance(model, Ensemble):
        return Contributions(_Voter(model, False, 1.0).add_to(amounts, table), amounts)
    unit = model.sharpness or 1 / model.votes.sum()
    baseline = np.zeros(len(schema.classes)) if model.offsets is None else model.offsets.copy()
    for member, vote in zip(model.members, model.votes, strict=True):
        checkpoint()
        baseline += _Voter(member, model.hard, vote * unit).add_to(amounts, table)
    return Contributions(baseline, amounts, "probability" if model.offsets is None else "log")


class _Voter(NamedTuple):
    model: Model
    hard: bool
    vote: float

    def add_to(self, amounts: Floats, table: Table) -> Floats:
        """Add each column's part in this model's weighted output, and give its baseline."""
        if isinstance(self.model, Tree):
            return self._along_paths(self.model, amounts, table)
        if isinstance(self.model, RuleSet):
            return self._down_rules(self.model, amounts, table)
        return self._by_revealing(amounts, table)

    def _output(self, probabilities: Floats) -> Floats:
        if self.hard:
            probabilities = np.eye(probabilities.shape[1])[self.model.decide(probabilities)]
        return self.vote * probabilities

    def _along_paths(self, tree: Tree, amounts: Floats, table: Table) -> Floats:
        """Each test moves the output that is to be expected, and its column takes the credit."""
        outputs, weights = self._output(tree.shares), tree.weights[:, None]
        expected = outputs * weights * tree.is_leaf[:, None]
        routing.sum_upwards(tree.nodes, expected)
        own = tree.is_leaf[:, None] | (weights == 0)
        expected = np.where(own, outputs, expected / np.where(own, 1.0, weights))

        rows, nodes, parts = reached = reach(tree, table)
        while (below := nodes > 0).any():
            rows, nodes, parts = rows[below], nodes[below], parts[below]
            parents = tree.parents[nodes]
            moves = parts[:, None] * (expected[nodes] - expected[parents])
            linear = tree.nodes["kind"][parents] == LINEAR
            for node in np.unique(parents[linear]).tolist():
                places = np.array(places_of(tree.schema, tree.conditions(node)))
                here = parents == node
                np.add.at(amounts, (rows[here, None], places), moves[here, None] / len(places))
            columns = tree.nodes["column"][parents]
            np.add.at(amounts, (rows[~linear], columns[~linear]), moves[~linear])
            nodes = parents

        if self.hard and len(reached.rows) > len(table):
            # The vote on a blend is not the blend of its leaves' votes; the gaps own the rest.
            rest = self._output(tree.probabilities(table))
            np.subtract.at(rest, reached.rows, reached.weights[:, None] * outputs[reached.leaves])
            gaps = np.isnan(table.values) & used_columns(tree)
            amounts += (gaps / gaps.sum(axis=1, keepdims=True).clip(1))[:, :, None] * rest[:, None]
        return np.asarray(expected[0])

    def _down_rules(self, rules: RuleSet, amounts: Floats, table: Table) -> Floats:
        """A rule that holds credits its columns. One that is passed over credits those at fault."""
        outputs, deciding = self._output(rules.shares), rules.deciding(table, table.all_rows)
        weights = rules.counts.sum(axis=1, keepdims=True) + 1e-12  # even an empty rule has a say
        # What to expect of a row that no earlier rule has taken.
        expected = ((outputs * weights)[::-1].cumsum(axis=0) / weights[::-1].cumsum(axis=0))[::-1]
        for at, premise in enumerate(rules.premises):
            if not (places := places_of(rules.schema, premise.conditions)):
                continue
            move = outputs[at] - expected[0 if rules.exclusive else at]
            amounts[np.flatnonzero(deciding == at)[:, None], places] += move / len(places)
            if not rules.exclusive and len(passed := np.flatnonzero(deciding > at)):
                failed = np.zeros((len(passed), amounts.shape[1]))
                for condition in premise.conditions:
                    fails = ~holds(condition, table)[passed]
                    failed[:, places_of(rules.schema, [condition])] += fails[:, None]
                failed /= failed.sum(axis=1, keepdims=True)
                amounts[passed] += failed[:, :, None] * (expected[at + 1] - expected[at])
        return np.asarray(expected[0])

    def _by_revealing(self, amounts: Floats, table: Table) -> Floats:
        """From a row of gaps, fill in one column at a time: the mean of two opposite orders."""
        schema = table.schema

        def output(values: Floats) -> Floats:
            return self._output(self.model.probabilities(Table(schema, values)))

        baseline = output(np.full((1, len(schema.columns)), np.nan))
        for order in (schema.neutral_order, schema.neutral_order[::-1]):
            values, before = np.full(table.values.shape, np.nan), baseline
            for column in order:
                values[:, column] = table.values[:, column]
                after = output(values)
                amounts[:, column] += (after - before) / 2
                before = after
        return np.asarray(baseline[0])
