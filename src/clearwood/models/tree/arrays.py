"""A decision tree as flat arrays; :mod:`clearwood.kernels.nodes` gives their layout."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.float32 import misread_cuts
from clearwood.data.sample import Sample
from clearwood.data.schema import Level, Schema
from clearwood.data.table import Table
from clearwood.kernels import routing
from clearwood.kernels.nodes import BLEND, LEAF, LINEAR
from clearwood.models.conditions import Condition, OneOf, with_or_missing
from clearwood.models.decision import FREE, OWN_VOTE, Decision, overrule
from clearwood.models.model import Model
from clearwood.models.tree.monotone import MonotoneRisk
from clearwood.models.tree.node_tests import Unseen, branch_conditions, cuts_in_pool
from clearwood.parallel import may_share, side_by_side

_PARTS = 8  # the most threads that share many rows
if TYPE_CHECKING:
    from clearwood.models.tree.unknown import SpelledOut


class FitLimits(NamedTuple):
    """The settings of a fit that edits keep to."""

    min_samples_leaf: float = 1  # below 1, a share of the cases
    max_depth: int | None = None

    def least_cases(self, cases: float) -> float:
        """In a leaf of a tree that has so many in all."""
        return self.min_samples_leaf * (cases if self.min_samples_leaf < 1 else 1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TreeArrays(Model):
    """A tree's nodes, and the way rows take through them. Algorithms on trees take one of these.

    Node 0 is the root, and a node's children always come after it.
    """

    nodes: Array
    pool: Floats
    counts: Floats  # by node and class: the training weight
    rows: Floats  # by node: true training rows, in fractions where missing values blend
    smoothed: Floats | None = None  # the probabilities, where they are not the shares of counts
    by_entropy: bool = False  # whether importance is measured by entropy, or else by Gini
    monotone: MonotoneRisk | None = None  # the constraints that its probabilities obey
    overruled: Ints | None = None  # by node: the class that an edit gave a leaf, or FREE
    # By node. A row with such a value stops there, and gets what ``unknown`` says.
    unseen: Mapping[int, Unseen] = field(default_factory=dict)
    limits: FitLimits = field(default=FitLimits())

    @property
    def plain(self) -> "TreeArrays":
        """A tree with the same answers in which every row reaches a leaf."""
        return self.spelled_out.tree if self.unseen else self

    @cached_property
    def spelled_out(self) -> "SpelledOut":
        from clearwood.models.tree.unknown import spelled_out

        learned = spelled_out(replace(self, correction=None))
        return learned._replace(tree=replace(learned.tree, correction=self.correction))

    def unseen_branch(self, index: int) -> tuple[Condition, int]:
        """What stops a row at this node, and the leaf of the plain tree that it gets."""
        column = self.schema.columns[self.nodes["column"][index]]
        return self.unseen[index].condition(column), self.spelled_out.stops[index]

    @property
    def size(self) -> int:
        return int(self.is_leaf.sum())

    @property
    def training_totals(self) -> Floats:
        return np.asarray(self.counts[0])

    @property
    def depth(self) -> int:
        return int(self.depths.max())

    @property
    def is_leaf(self) -> Bools:
        return np.asarray(self.nodes["kind"] == LEAF)

    @property
    def parents(self) -> Ints:
        """-1 for the root."""
        return self._ancestry[0]

    @property
    def depths(self) -> Ints:
        return self._ancestry[1]

    @cached_property
    def leaves_below(self) -> list[int]:
        """For each node, the leaves at or below it."""
        leaves = self.is_leaf.astype(np.float64)[:, None]
        routing.sum_upwards(self.nodes, leaves)
        return list(map(int, leaves[:, 0]))

    @cached_property
    def weights(self) -> Floats:
        """Each node's training weight. A row that blends enters a child in proportion to it."""
        return np.asarray(np.einsum("nk->n", self.counts))

    @cached_property
    def shares(self) -> Floats:
        """Each node's probabilities."""
        return self.corrected(self.learned_shares)

    @cached_property
    def learned_shares(self) -> Floats:
        """Those before any correction. An empty node has those of its parent."""
        if self.smoothed is not None:
            return self.smoothed
        empty = np.flatnonzero(self.weights == 0)
        shares = self.counts / np.where(self.weights == 0, 1.0, self.weights)[:, None]
        for index in empty:
            shares[index] = shares[self.parents[index]]
        return np.asarray(shares)

    @cached_property
    def node_classes(self) -> Ints:
        """The code of the class that each node predicts."""
        return overrule(self.decide(self.shares), self.overruled)

    def is_overruled(self, index: int) -> bool:
        return self.overruled is not None and bool(self.overruled[index] != FREE)

    @cached_property
    def overruling_votes(self) -> Floats:
        """Node x class: 1 for the class of each overruled leaf."""
        assert self.overruled is not None
        return np.asarray(self.overruled[:, None] == np.arange(len(self.classes)), np.float64)

    @cached_property
    def blends(self) -> bool:
        """Whether a row with a missing value can reach several leaves."""
        return bool((self.nodes["missing"] == BLEND).any())

    def children(self, index: int) -> range:
        first = int(self.nodes[index]["first"])
        return range(first, first + int(self.nodes[index]["branches"]))

    def columns_at(self, index: int) -> list[int]:
        """The columns that a node tests: one, or several in a linear test."""
        node = self.nodes[index]
        if node["kind"] != LINEAR:
            return [int(node["column"])]
        return list(map(int, self.pool[node["start"] + 1 : node["stop"] : 2]))

    def _tested_columns(self) -> Bools:
        used = np.zeros(len(self.schema.columns), bool)
        used[self.nodes["column"][~self.is_leaf]] = True
        for index in np.flatnonzero(self.nodes["kind"] == LINEAR).tolist():
            used[self.columns_at(index)] = True
        return used

    def with_schema(self, schema: Schema) -> Self:
        if schema.names == self.schema.names:
            return replace(self, schema=schema)
        places, nodes, pool = self.schema.places_in(schema), self.nodes.copy(), self.pool.copy()
        tests = ~self.is_leaf & (nodes["column"] >= 0)
        nodes["column"][tests] = places[nodes["column"][tests]].clip(0)
        for node in nodes[nodes["kind"] == LINEAR]:
            columns = pool[node["start"] + 1 : node["stop"] : 2]
            columns[:] = places[columns.astype(np.intp)]
        return replace(self, schema=schema, nodes=nodes, pool=pool)

    def _float32_tests(self) -> tuple[Array, Floats]:
        places, columns = cuts_in_pool(self.nodes)
        return misread_cuts(columns, self.pool[places])

    def _is_plain_for_missing(self, index: int) -> bool:
        """Whether a missing value takes the first of the heaviest branches, as the legend says."""
        weights = self.weights[self.children(index)]
        heaviest = np.flatnonzero(weights >= weights.max(initial=0) * (1 - 1e-9))
        return int(self.nodes[index]["missing"]) in heaviest[:1]

    def conditions(self, index: int, *, brief: bool = False) -> tuple[Condition, ...]:
        """What leads to each child. Where none takes a missing value, it blends.

        ``brief`` is how trees are shown: "or missing" only where training saw a missing value or
        a lighter branch takes it, and without the levels that cannot get this far.
        """
        conditions = branch_conditions(self.schema, self.nodes[index], self.pool)
        if unseen := self.unseen.get(index):
            conditions = tuple(map(unseen.excluded, conditions))
        if not brief:
            return conditions
        if not self.nodes[index]["saw_missing"] and (
            self.unknown or self._is_plain_for_missing(index)
        ):
            conditions = tuple(with_or_missing(condition, False) for condition in conditions)
        if conditions and isinstance(conditions[0], OneOf):
            gone = self._levels_ruled_out(index)
            conditions = tuple(_without(condition, gone) for condition in conditions)
        return conditions

    def _levels_ruled_out(self, index: int) -> set[Level]:
        """Those of the node's column that its ancestors send elsewhere."""
        column, gone = self.nodes["column"][index], set[Level]()
        while (parent := int(self.parents[index])) >= 0:
            if self.nodes["column"][parent] == column:
                taken = self.conditions(parent)[index - self.nodes["first"][parent]]
                gone.update(taken.others if isinstance(taken, OneOf) else ())
            index = parent
        return gone

    def walk(self, *, brief: bool = False) -> Iterator[tuple[int, Condition]]:
        """Every node below the root, in reading order, with the condition that leads to it."""
        waiting = list(zip(self.children(0), self.conditions(0, brief=brief), strict=True))[::-1]
        while waiting:
            index, condition = waiting.pop()
            yield index, condition
            branches = zip(self.children(index), self.conditions(index, brief=brief), strict=True)
            waiting += list(branches)[::-1]

    def walk_with_unseen(self) -> Iterator[tuple[int, Condition, int | None]]:
        """A brief walk. After a node's subtree comes the node again, with its unseen branch."""
        above = [0]
        for index, condition in [*self.walk(brief=True), (0, None)]:
            while above and above[-1] != self.parents[index]:
                if (done := above.pop()) in self.unseen:
                    yield done, *self.unseen_branch(done)
            if condition is not None:
                above.append(index)
                yield index, condition, None

    def ends(self, table: Table, rows: Ints) -> Ints:
        """Each row's leaf, or the node that stops or blends it. The table must have this schema."""
        return self._route(table, rows)[0]

    def classify(self, table: Table, rows: Ints | None = None) -> tuple[Floats, Ints]:
        if self.unseen:
            return self.plain.classify(table, rows)
        if rows is None and len(table) > len(self.nodes) and not self.blends:  # decide by node
            ends = self.ends(table.conform(self.schema), table.all_rows)
            return self.shares.take(ends, axis=0), self.node_classes.take(ends)
        probabilities, codes = super().classify(table, rows)
        if self.overruled is None:
            return probabilities, codes
        rows = table.all_rows if rows is None else rows
        votes = self._mean_over_leaves(self.overruling_votes, table.conform(self.schema), rows)
        votes[np.arange(len(rows)), codes] += OWN_VOTE
        return probabilities, Decision().decide(self.schema, votes)

    def decisions(self, table: Table, rows: Ints) -> Ints:
        if self.blends:
            return super().decisions(table, rows)
        return self.plain.node_classes.take(self.plain.ends(table.conform(self.schema), rows))

    def _add_probabilities(self, sums: Floats, table: Table, rows: Ints, vote: float) -> None:
        """Where rows take one path, this makes no copy of the probabilities."""
        if self.blends:
            super()._add_probabilities(sums, table, rows, vote)
            return
        tree = self.plain
        ends = tree.ends(table, rows)
        if not routing.add_shares(tree._steps[0], tree._amounts, ends, vote, sums):
            empty = tree.weights[ends] == 0
            sums[empty] += vote * tree.shares[ends[empty]]

    def tally(self, sample: Sample) -> tuple[Floats, Floats]:
        """The class weights and the rows of a sample that reach each node."""
        table, classes = sample.table.conform(self.schema), sample.n_classes
        ends, blended = self._route(table, sample.rows)
        single = np.ones(len(sample))
        single[blended] = 0
        amounts = np.empty((len(self.nodes), classes + 1))
        cells = ends.astype(np.intp) * classes + sample.labels
        counts = np.bincount(cells, sample.weights * single, len(self.nodes) * classes)
        amounts[:, :-1] = counts.reshape(-1, classes)
        amounts[:, -1] = np.bincount(ends, single, len(self.nodes))
        if len(blended):
            by_row = np.zeros((len(blended), classes + 1))
            by_row[np.arange(len(blended)), sample.labels[blended]] = sample.weights[blended]
            by_row[:, -1] = 1
            self._blend(table, sample.rows[blended], amounts, by_row, to_rows=False)
        routing.sum_upwards(self.nodes, amounts)
        return amounts[:, :-1].copy(), amounts[:, -1].copy()

    def recounted(self, sample: Sample) -> Self:
        """The same tests, with the counts of another sample."""
        counts, rows = self.tally(sample)
        return replace(self, counts=counts, rows=rows, smoothed=None)

    def pruned(self, leaves: Bools) -> Self:
        """The tree in which the flagged nodes are leaves."""
        nodes = self.nodes.copy()
        nodes[leaves | self.is_leaf] = 0
        kept = np.flatnonzero(replace(self, nodes=nodes).depths >= 0)
        nodes = nodes.take(kept)
        nodes["first"] = np.searchsorted(kept, nodes["first"])
        lengths = nodes["stop"] - nodes["start"]
        stops = np.cumsum(lengths)
        pool = self.pool[np.arange(stops[-1]) + np.repeat(nodes["stop"] - stops, lengths)]
        nodes["start"], nodes["stop"] = stops - lengths, stops
        smoothed = None if self.smoothed is None else self.smoothed[kept]
        counts, rows = self.counts.take(kept, axis=0), self.rows.take(kept)
        tests = [at for at in self.unseen if not leaves[at] and at in kept]
        unseen = {int(np.searchsorted(kept, at)): self.unseen[at] for at in tests}
        tree = replace(
            self, nodes=nodes, pool=pool, counts=counts, rows=rows, smoothed=smoothed, unseen=unseen
        )
        return tree if self.overruled is None else tree.with_overruled(self.overruled[kept])

    def with_overruled(self, overruled: Ints) -> Self:
        return replace(self, overruled=overruled if (overruled != FREE).any() else None)

    def prepare(self) -> None:
        """Pack the tree for predicting now, while it is still in the processor's cache."""
        _ = self.plain._steps

    @property
    def _amounts(self) -> Floats:
        return self.counts if self.smoothed is None else self.smoothed

    @cached_property
    def _steps(self) -> tuple[Array, bool]:
        steps, levels = np.empty(len(self.nodes), routing.STEP), self.schema.level_counts
        return steps, routing.pack_steps(self.nodes, self.pool, self._amounts, levels, steps)

    @cached_property
    def _ancestry(self) -> tuple[Ints, Ints]:
        parents, depths = np.full((2, len(self.nodes)), -1, np.int32)
        routing.trace(self.nodes, parents, depths)
        return parents, depths

    def _route(self, table: Table, rows: Ints) -> tuple[Ints, Array]:
        """Where each row's single path ends, and the positions of those that blend there."""
        if self.unseen:
            leaves, none = self.plain._route(table, rows)
            return self.spelled_out.origins.take(leaves), none
        if may_share(len(rows)):
            parts = side_by_side(
                partial(self._walk, table), np.array_split(rows, _PARTS), len(rows)
            )
            ends, blended = np.concatenate([own for own, _ in parts]), any(x for _, x in parts)
        else:
            ends, blended = self._walk(table, rows)
        return ends, np.flatnonzero(~self.is_leaf[ends]) if blended else np.empty(0, np.intp)

    def _walk(self, table: Table, rows: Ints) -> tuple[Ints, bool]:
        ends = np.empty(len(rows) + routing.SPARE_ENDS, np.int32)
        blended = routing.route(self.nodes, *self._steps, self.pool, table.cells, rows, ends)
        return ends[: len(rows)], bool(blended)

    def _blend(
        self, table: Table, rows: Ints, by_node: Floats, by_row: Floats, *, to_rows: bool
    ) -> None:
        scratch = np.empty(len(self.nodes), np.int32), np.empty(len(self.nodes))
        tree = self.nodes, self.pool, self.weights
        routing.blend(*tree, table.cells, rows, by_node, by_row, to_rows, *scratch)

    def _probabilities(self, table: Table, rows: Ints) -> Floats:
        return self.plain._mean_over_leaves(self.plain.learned_shares, table, rows)

    def _mean_over_leaves(self, by_node: Floats, table: Table, rows: Ints) -> Floats:
        """For each row, the numbers of its leaf, or their mean over the leaves that share it."""
        ends, blended = self._route(table, rows)
        means = by_node.take(ends, axis=0)
        if len(blended):
            mixed = np.zeros((len(blended), means.shape[1]))
            self._blend(table, rows[blended], by_node, mixed, to_rows=True)
            means[blended] = mixed
        return means


def _without(condition: Condition, gone: set[Level]) -> Condition:
    if not gone or not isinstance(condition, OneOf):
        return condition
    levels = tuple(level for level in condition.levels if level not in gone)
    # Put as "not in", the whole set can still be the shorter to read.
    short = levels and len(levels) <= max(3, len(condition.others))
    return replace(condition, levels=levels) if short else condition
