"""A tree's nodes, the learning rows at each, and the tests that could be made there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from clearwood.arrays import Floats, Ints
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Kind
from clearwood.editing.requests import nodes_named
from clearwood.editing.rows import with_levels_of
from clearwood.editing.splits import ForcedSplit, column_named
from clearwood.editing.tiers import short_between
from clearwood.errors import ClearwoodError
from clearwood.learners.settings import check_choice
from clearwood.learners.trees.grow import Growth, grow
from clearwood.learners.trees.ranking import best_word
from clearwood.models.conditions import Interval, OneOf
from clearwood.models.impurity import entropy, gini
from clearwood.models.model import Model
from clearwood.models.text import DAY
from clearwood.models.tree.model import Tree
from clearwood.parallel import checkpoint
from clearwood.session import typed, words
from clearwood.session.state import Moment
from clearwood.session.store import digest
from clearwood.session.study import among_latest
from clearwood.session.views import Branch, NodeTest, NodeView, TreeNode, figure

_MOST_SEARCHED = 100_000  # rows in which the best cuts are sought; all are counted
_MOST_KEPT = 200  # rankings
_MOST_BRANCHES = 30  # a column with more levels keeps its two-way test


def impurity_of(criterion: str) -> Any:
    check_choice("criterion", criterion, ("gain", "gain_ratio", "gini"))
    return gini if criterion == "gini" else entropy


def as_tree(model: Model) -> Tree:
    if not isinstance(model, Tree):
        raise ClearwoodError(f"Only a tree has nodes, and this is: {model.summary}.")
    return model


def tree_nodes(tree: Tree) -> tuple[TreeNode, ...]:
    is_leaf, amounts = tree.is_leaf, tree.rows if tree.rebalanced else tree.weights
    return tuple(
        TreeNode(
            node=node,
            parent=int(tree.parents[node]) if node else None,
            children=tuple(tree.children(node)),
            depth=int(tree.depths[node]),
            condition=str(condition),
            column=None
            if is_leaf[node]
            else tree.schema.names[tree.schema.sources[tree.columns_at(node)[0]]],
            leaf=bool(is_leaf[node]),
            prediction=str(tree.schema.classes[tree.node_classes[node]]),
            overruled=tree.is_overruled(node),
            rows=float(tree.rows[node]),
            share=float(amounts[node] / amounts[0]),
            counts=tuple(tree.counts[node].tolist()),
            risk=float(tree.shares[node, tree.positive_class]),
        )
        for node, condition in [(0, ""), *tree.walk(brief=True)]
    )


def _way_to(nodes: Sequence[TreeNode], node: int) -> list[TreeNode]:
    """From the root down to the node."""
    by_number = {each.node: each for each in nodes}
    way = [by_number[node]]
    while (parent := way[0].parent) is not None:
        way.insert(0, by_number[parent])
    return way


def tested_above(nodes: Sequence[TreeNode], node: int) -> list[str]:
    return [each.column for each in _way_to(nodes, node) if each.column is not None]


def node_view(
    nodes: Sequence[TreeNode], node: int, tests: tuple[NodeTest, ...], criterion: str
) -> NodeView:
    own = (way := _way_to(nodes, node))[-1]
    path = tuple(each.condition for each in way[1:])
    impurity = float(impurity_of(criterion)(np.array(own.counts))) + 0.0
    note = "" if tests else "No test tells the classes of these rows apart."
    return NodeView(own, path, tests, impurity, note)


def read_test(column: Column, text: str) -> Any:
    """What ``edit`` takes after the column in a split."""
    if column.kind is Kind.TEXT:
        return words.typed_word(column, text).name
    if text.strip().lower() == typed.MISSING:
        return None
    if not column.has_levels:
        cuts = typed.read_cuts(column, text)
        return cuts[0] if len(cuts) == 1 else cuts
    is_cut = column.kind is Kind.ORDINAL and text.strip().startswith("<=")
    groups = typed.read_groups(column, text.strip()[2:].strip() if is_cut else text)
    return groups[0][0] if is_cut else groups[0] if len(groups) == 1 else groups


@dataclass(frozen=True, eq=False)
class RoutedRows:
    """The learning rows, and where in a tree each ends."""

    tree: Tree  # with levels in the columns that it does not use
    sample: Sample
    ends: Ints

    @classmethod
    def of(cls, tree: Tree, sample: Sample, split: Any = None) -> Self:
        """Rare levels are pooled, but for those that a ``split`` names."""
        table = sample.table.conform(
            sample.schema.with_derived(tree.schema.columns[tree.schema.given :])
        )
        sample = replace(sample, table=table)
        tree, sample = with_levels_of(tree, sample, split)
        return cls(tree, sample, tree.ends(sample.table, sample.rows))

    def at(self, node: int) -> Sample:
        [node] = nodes_named(self.tree, node, "node")
        below, parents = np.arange(len(self.tree.nodes)) == node, self.tree.parents
        for each in range(node + 1, len(below)):
            below[each] = below[parents[each]]
        return self.sample.reweighted(self.sample.weights * below[self.ends])

    def best_tests(self, here: Sample, criterion: str, multiway: bool) -> tuple[NodeTest, ...]:
        """Each column's best two-way test or, with ``multiway``, a branch for each level."""
        tests = []
        for column in self.tree.schema.as_given().columns if len(here) > 1 else ():
            checkpoint()
            if column.kind is Kind.TEXT:
                if (word := best_word(here, column.name).schema.columns[0]).pattern:
                    short = word.name.removeprefix(f"{column.name} ")
                    tests.append(self.tried(here, column.name, word.name, short, criterion))
                continue
            own = words.column_alone(here, column)
            text = _each_level(own) if multiway and column.has_levels else None
            if (text := text or self._best_text(own, criterion)) is not None:
                tests.append(self._counted(own, read_test(column, text), text, criterion))
        useful = (test for test in tests if test.gain > 1e-12)
        return tuple(sorted(useful, key=lambda test: -round(test.gain, 12)))

    def tried(self, here: Sample, name: str, value: Any, text: str, criterion: str) -> NodeTest:
        column = source = column_named(self.tree.schema, name)
        if source.kind is Kind.TEXT:
            column, value = words.typed_word(source, value), words.CUT
        own = words.column_alone(here, column)
        return replace(self._counted(own, value, text, criterion), column=source.name)

    @cached_property
    def _least(self) -> float:
        return max(self.tree.limits.least_cases(float(self.sample.cases.sum())), 1)

    def _best_text(self, sample: Sample, criterion: str) -> str | None:
        drawn = spread(len(sample), _MOST_SEARCHED)
        least = max(self._least * len(drawn) / len(sample), 1)
        if len(drawn) < len(sample):
            sample = words.column_alone(
                replace(sample, rows=drawn, weights=sample.weights[drawn]), sample.schema.columns[0]
            )
        measure = "gini" if criterion == "gini" else "entropy"
        growth = Growth(criterion=measure, max_depth=1, min_samples_leaf=least)
        stump, [column] = grow(sample, growth, np.random.default_rng(0)), sample.schema.columns
        if stump.size == 1:
            return None
        first, last = stump.conditions(0)
        if isinstance(first, Interval):
            values = sample.column(0)
            below, above = values[values <= first.high], values[values > first.high]
            if not (len(below) and len(above)):
                return typed.MISSING
            return typed.written(
                [typed.plain_cut(column, _cut_between(column, below.max(), above.min()))]
            )
        if not (isinstance(first, OneOf) and isinstance(last, OneOf)):
            return typed.MISSING
        if column.kind is Kind.ORDINAL:
            return f"<= {typed.written([[first.levels[-1]]])}"
        present = np.flatnonzero(sample.level_cases(0)[: len(column.named_levels)])
        sides = [
            [column.levels[at] for at in np.intersect1d(x.codes, present)] for x in (first, last)
        ]
        return typed.written([min(sides, key=len)]) if all(sides) else None

    def _counted(self, sample: Sample, value: Any, text: str, criterion: str) -> NodeTest:
        """By the edit's own rules, such as where missing values go. ``sample`` has one column."""
        [column], tree = sample.schema.columns, self.tree
        split = ForcedSplit.read(sample.schema, (column.name, value))
        if not len(sample):
            raise ClearwoodError("No learning row reaches this node. Choose another.")
        stump = split.stump(tree, sample)
        stump.nodes["saw_missing"][0] = np.isnan(sample.column(0)).any()
        counts, rows = stump.tally(sample)
        conditions = [str(each) for each in stump.conditions(0, brief=True)]
        stopped = (counts[0] - counts[1:].sum(axis=0)).clip(0)  # at a value that is unknown there
        parts = np.vstack([counts[1:], stopped])
        parts = parts[parts.sum(axis=1) > 1e-9 * counts[0].sum()]
        impurity, sizes = impurity_of(criterion), parts.sum(axis=1)
        gain = max(0.0, float(impurity(counts[0]) - sizes @ impurity(parts) / sizes.sum()))
        if criterion == "gain_ratio" and gain:
            gain /= float(entropy(sizes)) or 1.0
        branches = tuple(
            Branch(condition, float(count), tuple(own.tolist()), _risk(own, tree.positive_class))
            for condition, count, own in zip(conditions, rows[1:], counts[1:], strict=True)
        )
        shown = conditions[0] if len(conditions) == 2 else "; ".join(conditions)
        return NodeTest(column.name, shown, gain, branches, text)


def _risk(counts: Floats, event: int) -> float | None:
    return figure(counts[event] / counts.sum()) if counts.any() else None


def _each_level(sample: Sample) -> str | None:
    [column] = sample.schema.columns
    present = np.flatnonzero(sample.level_cases(0)[: len(column.named_levels)])
    if not 2 <= len(present) <= _MOST_BRANCHES:
        return None
    return typed.written([[column.levels[at]] for at in present])


def _cut_between(column: Column, low: float, high: float) -> float:
    if column.kind is Kind.DATE:  # the last one that is below, as a whole day if that is enough
        day = np.ceil(low / DAY) * DAY
        return float(day if day < high else low)
    cut = short_between(low, high)
    return cut if low <= cut < high else float(low)


def nodes_of(now: Moment) -> tuple[TreeNode, ...]:
    tree = as_tree(now.model)
    return now.study.remembered(("nodes", tree), lambda: tree_nodes(tree))


def routed(now: Moment) -> RoutedRows:
    tree = as_tree(now.model)
    return now.study.latest("routed", tree, lambda: RoutedRows.of(tree, now.begun.sample))


def best_tests(now: Moment, node: int, criterion: str, multiway: bool) -> tuple[NodeTest, ...]:
    """They are kept by the node's rows, which an edit at the node or elsewhere leaves alone."""
    rows = routed(now)
    here, tree = rows.at(node), rows.tree
    rules = tree.schema.as_given().columns, tree.limits, tree.unknown, tree.blends
    key = digest(here.rows.tobytes()), *rules, tree.positive_class, criterion, multiway
    kept: dict[Any, Any] = now.study.latest("rankings", None, dict)
    tests = among_latest(kept, key, lambda: rows.best_tests(here, criterion, multiway), _MOST_KEPT)
    return tuple(replace(test, is_current=_is_made_at(tree, node, test)) for test in tests)


def _is_made_at(tree: Tree, node: int, test: NodeTest) -> bool:
    own, counts = tree.counts[list(tree.children(node))], [each.counts for each in test.branches]
    return (
        len(own) == len(counts)
        and tree.schema.names[tree.schema.sources[tree.columns_at(node)[0]]] == test.column
        and any(np.allclose(order, counts) for order in (own, own[::-1]))
    )


def typed_split(now: Moment, name: str, text: str) -> tuple[str, Any]:
    column = column_named(now.begun.sample.schema, name)
    return column.name, read_test(column, str(text))
