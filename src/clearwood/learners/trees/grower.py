"""The growth kernel as an object: choose a node's test, impose another, or grow to the end.

The kernel checks no index, so the sizes of its arrays are all set here.
"""

from collections.abc import Sequence
from copy import copy, deepcopy
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.binning import MAX_BINS, Binned
from clearwood.data.sample import Sample
from clearwood.kernels import grower
from clearwood.kernels.grower import OPEN_NODE, USED, GrowingTree, Limits
from clearwood.kernels.histogram import add_node, new_counter
from clearwood.kernels.lanes import new_lanes
from clearwood.kernels.leaf_cases import LeafCases
from clearwood.kernels.nodes import CUTS, NODE
from clearwood.kernels.partition import Buffers, RowStack
from clearwood.kernels.scans import NO_GAIN
from clearwood.kernels.search import Columns, Exact, Search
from clearwood.kernels.sorting import narrow_list
from clearwood.kernels.splitting import BY_CUT, BY_CUTS, BY_LEVEL, SplitPolicy, new_column_counts
from clearwood.learners.trees.keyed import Test
from clearwood.parallel import checkpoint, has_idle_thread, may_share, meanwhile

_FIRST_OPEN = 64  # room for open nodes
_ARRAYS = {
    grower.NODES: ("nodes", "counts", "rows", "gains"),
    grower.POOL: ("pool", "uppers"),
    grower.OPEN: ("open", "constant", "histograms"),
}


class OpenNode(NamedTuple):
    """The node that is to be split next."""

    rows: Ints
    labels: Ints
    weights: Floats
    counts: Floats


class LeastLeaf(NamedTuple):
    """The fewest cases in a leaf, where the rows' weights are not their cases."""

    cases: float = 0.0
    per_weight: Floats = np.empty(0)  # by row of the table: its cases over its weight
    by_line: Floats = np.empty(0)  # or else the cases in each line of a node's histogram

    @classmethod
    def of(cls, sample: Sample, cases: float) -> "LeastLeaf":
        per_weight = np.zeros(len(sample.table))
        per_weight[sample.rows] = sample.cases / sample.weights
        return cls(cases, per_weight)


class Grower:
    """Grows trees on the rows of one binned table.

    ``tests`` says how each column may be tested, and ``tries`` how many are drawn at each node.
    With ``histograms``, each large open node keeps one, so that only the smaller child is added up.
    ``directions`` binds the cuts of binned columns; see :class:`~clearwood.kernels.search.Columns`.
    ``lanes`` changes no tree. It is quicker, but without sorted lists it takes another compilation.
    """

    def __init__(
        self,
        binned: Binned,
        tests: Ints,
        policy: SplitPolicy,
        *,
        tries: int | None = None,
        rng: np.random.Generator | None = None,
        histograms: bool = False,
        directions: Ints | None = None,
        lanes: bool = False,
    ) -> None:
        self.binned, schema = binned, binned.bins.schema
        width, classes, lines = len(tests), policy.all_classes, int(binned.bins.lines.max())
        lists = np.full(width, -1, np.int32)
        lists[list(binned.lists)] = np.arange(len(binned.lists))
        directions = np.zeros(width, np.int32) if directions is None else directions
        self._columns = Columns(binned.codes, binned.bins.starts, tests, lists, directions)
        self._slots = max(lines, classes) + 2
        if (tests[lists >= 0] == BY_CUTS).any():
            self._slots += binned.codes.shape[1]
        tries = min(tries or width, width)
        random = np.zeros(1, np.uint64)
        if rng is not None and tries < width:
            random = rng.integers(2**63, size=1, dtype=np.uint64)
        self._search = Search(
            policy=policy,
            order=np.arange(width, dtype=np.int32) if policy.c45 else schema.neutral_order.copy(),
            tries=int(tries),
            random=random,
            gains=np.empty(width),
            ratios=np.empty(width),
            averaged=np.ones(width, bool),
            column=new_column_counts(self._slots, classes),
            counter=new_counter(min(lines, MAX_BINS + 1), classes),
        )
        self._classes = np.empty(2 * classes, np.int32)
        self._cells = int(binned.bins.starts[-1]) * classes if histograms else 0
        self._is_exact = (
            binned.exact or bool(binned.lists) or policy.blend or tests.max() >= BY_CUTS
        )
        self._plain = binned.complete & (tests == BY_CUT) & (directions == 0)
        self._plain &= not (policy.blend or policy.c45)
        self._has_lanes = lanes

    def load(
        self,
        rows: Ints,
        labels: Ints,
        weights: Floats,
        limits: Limits,
        least: LeastLeaf | None = None,
    ) -> None:
        """Take these rows of the table, and open a root that has them all."""
        size, classes = len(rows), self._search.policy.all_classes
        self._least = least
        self._stack = RowStack(rows.copy(), labels.copy(), weights.copy())
        branches, ids, spare_labels = np.empty((3, size), np.int32)
        aside = RowStack(ids, spare_labels, np.empty(size))
        self._buffers = Buffers(branches, aside, np.empty(self._slots, np.int64))
        self._exact = self._new_exact(rows, least) if self._is_exact or least else None
        self._lanes = None
        if self._has_lanes or self._exact is not None:
            self._lanes = new_lanes(self.binned.bins.lines, self._plain & (not least), classes)
        if not hasattr(self, "tree"):
            self.tree = self._new_tree(min(size // 2 + 16, 2 ** min(limits.depth + 1, 24)))
        kept = grower.pays_to_keep(size, len(self._columns.tests), self._cells)
        self._size, self._histogram = size, np.zeros(self._cells * kept)
        self._counts = np.bincount(labels, weights, classes).astype(np.float64, copy=False)
        if len(self._histogram):
            codes, starts = self._columns.codes, self._columns.starts
            add_node(codes, starts, rows, labels, (weights,), self._search.counter, self._histogram)
        if self._search.policy.c45:
            # Columns with a level for every few rows would drag C4.5's average gain up.
            few = self.binned.bins.schema.level_counts < 0.3 * self._counts.sum() - 1e-6
            averaged = (self._columns.tests != BY_LEVEL) | few
            self._search.averaged[:] = averaged | (not averaged.any())
        self.restart(limits)

    def choose_from(
        self,
        counts: Floats,
        histogram: Floats,
        limits: Limits,
        barred: Sequence[int],
        least: LeastLeaf | None = None,
    ) -> Test | None:
        """The test of a node whose rows are elsewhere."""
        if least or not hasattr(self, "tree"):
            self.load(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), limits, least)
        self._counts, self._histogram = counts, histogram.ravel()
        self.restart(limits, barred)
        return self.choose()

    def restart(self, limits: Limits, barred: Sequence[int] | Bools = ()) -> None:
        """Go back to the root, at which and below which the ``barred`` columns are not tried.

        A tree that has had a sorted list or a blended row split needs :meth:`load` instead.
        """
        tree, self.limits = self.tree, limits
        tree.nodes[0], tree.counts[0], tree.rows[0], tree.gains[0] = 0, self._counts, self._size, 0
        cells = len(self._histogram)
        tree.open[0], tree.histograms[0, :cells] = (0, 0, self._size, 0, cells), self._histogram
        tree.constant[0] = False
        if len(barred):
            tree.constant[0, np.asarray(barred)] = True
        tree.used[0] = 1, 0, limits.depth > 0 and np.count_nonzero(self._counts) > 1, False
        self._search.gains[:] = NO_GAIN

    def choose(self) -> Test | None:
        """Apply any test that is waiting, and give that of the next node that has one."""
        return self.test(self._top()[0]) if self._run(0, halt=True) else None

    def allows(self, branches: Bools) -> bool:
        """Whether a linear test, which has judged by weight, leaves enough cases on both sides."""
        if self._least is None:
            return True
        cases = self.node.weights * self._least.per_weight[self.node.rows]
        return bool(np.bincount(branches, cases, 2).min() >= self._least.cases)

    def impose(self, test: Test, branches: Bools | None = None) -> None:
        """Give the next open node this test. A linear one needs each row's branch too."""
        nodes, start, waiting, _ = self.tree.used.item()
        stop, index = start + len(test.marks), self._top()[0]
        if stop > len(self.tree.pool):
            self._enlarge(grower.POOL, stop)
        tree = self.tree
        if branches is not None:
            self._buffers.branches[: len(branches)] = branches
        tree.nodes[index] = test.record(0, start)
        tree.pool[start:stop], tree.gains[index] = test.marks, test.gain
        tree.uppers[start : start + len(test.uppers)] = test.uppers
        tree.used[0] = nodes, start, waiting, True

    def finish_branch(self) -> None:
        """Grow all that is below the next open node."""
        self._run(self.tree.used.item()[2] - 1, halt=False)

    def finish(self) -> None:
        self._run(0, halt=False)

    def finish_on_threads(self, floor: int = 0) -> None:
        """As `finish`, for a tree that draws no columns and whose weights add up exactly.

        An idle thread takes the open node that would come last, so nodes are numbered alike.
        """
        if not may_share(self._size) or self._least:  # whose cases round by the order of the rows
            self._run(floor, halt=False)
            return
        while (waiting := self.tree.used.item()[2]) > floor:
            index, start, stop, depth, _ = self.tree.open.item(floor)
            if waiting > floor + 1 and has_idle_thread(stop - start):
                rows = RowStack._make(part[start:stop] for part in self._stack)
                work = partial(self._new()._grown, rows, depth, self.tree.constant[floor].copy())
                with meanwhile(work, stop - start) as branch:
                    self.finish_on_threads(floor + 1)
                    self._graft(index, branch())
            elif waiting > floor + 1 and not may_share(stop - start):
                self.finish_on_threads(floor + 1)  # among which there may be a larger one
                self.finish_branch()
            elif may_share(len(self.node.rows)):
                self._run(floor, halt=True)
            else:
                self.finish_branch()

    def _new(self) -> Self:
        """With the same settings, and scratch space of its own."""
        new = copy(self)
        new._search, new._classes = deepcopy((self._search, self._classes))
        del new.tree
        return new

    def _grown(self, rows: RowStack, depth: int, barred: Bools) -> Self:
        self.load(*rows, self.limits._replace(depth=self.limits.depth - depth))
        self.restart(self.limits, barred)
        self.finish_on_threads()
        return self

    def _graft(self, index: int, branch: Self) -> None:
        """Close the next open node, which is at ``index``, with another grower's finished tree."""
        (size, pool, waiting, _), (added, marks, *_) = (x.tree.used.item() for x in (self, branch))
        if size + added > len(self.tree.nodes):
            self._enlarge(grower.NODES, size + added)
        if pool + marks > len(self.tree.pool):
            self._enlarge(grower.POOL, pool + marks)
        tree, nodes = self.tree, branch.tree.nodes[:added]
        for field, shift in ("first", size - 1), ("start", pool), ("stop", pool):
            nodes[field][nodes["branches"] > 0] += shift
        for name in _ARRAYS[grower.NODES]:
            own, new = getattr(tree, name), getattr(branch.tree, name)
            own[index], own[size : size + added - 1] = new[0], new[1:added]
        for name in _ARRAYS[grower.POOL]:
            getattr(tree, name)[pool : pool + marks] = getattr(branch.tree, name)[:marks]
        tree.used[0] = size + added - 1, pool + marks, waiting - 1, False

    @property
    def size(self) -> int:
        """The nodes so far."""
        return int(self.tree.used.item()[0])

    @property
    def gains(self) -> Floats:
        """By column, the gain of its best test at the last node that was searched."""
        return self._search.gains

    @property
    def ratios(self) -> Floats:
        """By column, the gain ratio of that test, where the tree is grown by gain ratio."""
        return self._search.ratios

    @property
    def averaged(self) -> Bools:
        """By column, whether it counts towards C4.5's average gain."""
        return self._search.averaged

    @property
    def node(self) -> OpenNode:
        index, start, stop = self._top()[:3]
        ids, labels, weights = self._stack
        return OpenNode(
            ids[start:stop], labels[start:stop], weights[start:stop], self.tree.counts[index]
        )

    def test(self, index: int) -> Test:
        tree = self.tree
        column, _, ways, missing, start, stop, kind, _ = tree.nodes.item(index)
        uppers = tuple(tree.uppers[start:stop].tolist()) if kind == CUTS else ()
        marks = tuple(tree.pool[start:stop].tolist())
        return Test(kind, column, marks, uppers, missing, ways, tree.gains.item(index))

    def _top(self) -> tuple[int, ...]:
        top: tuple[int, ...] = self.tree.open.item(self.tree.used.item()[2] - 1)
        return top

    def _run(self, floor: int, *, halt: bool) -> bool:
        """True if it halted with a test chosen."""
        while True:
            checkpoint()
            why, room = grower.grow(
                self._columns,
                self._search,
                self._exact,
                self._lanes,
                self.limits,
                self._stack,
                self._buffers,
                self._classes,
                self.tree,
                floor,
                halt,
            )
            if why in (grower.DONE, grower.CHOSEN):
                return why == grower.CHOSEN
            if why != grower.PAUSED:
                self._enlarge(why, room)

    def _new_tree(self, nodes: int) -> GrowingTree:
        classes = self._search.policy.all_classes
        room = min(nodes, 2**24 // classes)
        return GrowingTree(
            nodes=np.empty(room, NODE),
            counts=np.empty((room, classes)),
            rows=np.empty(room),
            gains=np.empty(room),
            pool=np.zeros(room + self._slots),
            uppers=np.zeros(room + self._slots, np.int32),
            open=np.empty(_FIRST_OPEN, OPEN_NODE),
            constant=np.empty((_FIRST_OPEN, len(self._columns.tests)), bool),
            histograms=np.empty((_FIRST_OPEN, self._cells)),
            used=np.zeros(1, USED),
        )

    def _new_exact(self, rows: Ints, least: LeastLeaf | None) -> Exact:
        size, whole = len(rows), self.binned.lists.values()
        lists = np.empty((len(whole), size + 1) if whole else (1, 0), np.int64)
        if whole:
            positions = np.full(self.binned.codes.shape[1], -1, np.int32)
            positions[rows] = np.arange(size, dtype=np.int32)
            for entries, narrowed in zip(whole, lists, strict=True):
                narrow_list(entries, positions, narrowed)
        shared = self._buffers.aside.weights  # its three uses never overlap in time
        return Exact(
            lists=lists,
            moves=np.empty(size, np.int32),
            signed=shared,
            aside=shared.view(np.int64),
            cases=LeafCases(*(least or LeastLeaf()), np.empty(size + self._slots if least else 0)),
            ends=np.empty(self._slots, np.int32),
            sizes=np.empty(self._slots, np.int64),
            cursors=np.empty(self._slots, np.int64),
            shares=np.empty(self._slots),
        )

    def _enlarge(self, which: int, room: int) -> None:
        if which != grower.ROWS:
            larger = {name: _enlarged(getattr(self.tree, name), room) for name in _ARRAYS[which]}
            self.tree = self.tree._replace(**larger)
            return
        self._stack = RowStack(*(_enlarged(part, room) for part in self._stack))
        if self._exact is not None and self.binned.lists:
            self._exact = self._exact._replace(lists=_enlarged(self._exact.lists, room, axis=1))


def _enlarged(array: Array, room: int, axis: int = 0) -> Array:
    larger = np.zeros((*array.shape[:axis], room * 3 // 2, *array.shape[axis + 1 :]), array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger
