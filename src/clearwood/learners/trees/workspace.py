"""The arrays that the growth kernel works in. It checks no index, so their sizes are set here."""

from typing import NamedTuple, Self

import numpy as np

from clearwood.arrays import Array, Ints
from clearwood.data.sample import Sample
from clearwood.kernels import growth
from clearwood.kernels.columns import COPIES, MOST_COUNTED, Columns, Search
from clearwood.kernels.nodes import NODE
from clearwood.kernels.partition import Spare, Stack
from clearwood.kernels.splits import BY_CUTS, BY_LEVEL, Bins, Policy, new_bins
from clearwood.learners.trees.layout import Layout

_PARTS = {
    growth.NODES: ("nodes", "counts", "rows", "gains"),
    growth.POOL: ("pool", "above"),
    growth.OPEN: ("open", "constant"),
}


class Workspace(NamedTuple):
    """The kernel's arguments, in order."""

    columns: Columns
    listed: Ints
    search: Search
    policy: Policy
    limits: growth.Limits
    bins: Bins
    stack: Stack
    spare: Spare
    renumbered: Ints
    sapling: growth.Sapling

    def with_room(self, wanting: int, room: int) -> Self:
        """Answer the kernel's call for larger arrays."""
        if wanting == growth.ROWS:
            ids, labels, weights = (_enlarged(part, room) for part in self.stack[:3])
            lists = _enlarged(self.stack.lists, room, 1) if len(self.listed) else self.stack.lists
            return self._replace(stack=Stack(ids, labels, weights, lists))
        larger = {name: _enlarged(getattr(self.sapling, name), room) for name in _PARTS[wanting]}
        return self._replace(sapling=self.sapling._replace(**larger))


def new_workspace(
    sample: Sample,
    layout: Layout,
    tests: Ints,
    policy: Policy,
    limits: growth.Limits,
    tries: int,
    rng: np.random.Generator,
) -> Workspace:
    classes, levels = sample.n_classes, int(sample.table.schema.level_counts.max())
    slots = max(COPIES * (MOST_COUNTED + 1), classes, levels) + 2
    if (tests[layout.listed] == BY_CUTS).any():
        slots = max(slots, len(sample) + 2)
    return Workspace(
        layout.columns,
        layout.listed,
        _search(sample, tests, policy, tries, slots, rng),
        policy,
        limits,
        new_bins(slots, classes),
        _stack(sample, layout),
        _spare(len(sample), slots),
        np.empty(classes, np.int32),
        _sapling(sample, limits.depth),
    )


def _enlarged(array: Array, room: int, axis: int = 0) -> Array:
    larger = np.empty((*array.shape[:axis], room * 3 // 2, *array.shape[axis + 1 :]), array.dtype)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def _search(
    sample: Sample, tests: Ints, policy: Policy, tries: int, slots: int, rng: np.random.Generator
) -> Search:
    schema, width = sample.table.schema, len(tests)
    order = np.arange(width, dtype=np.int32) if policy.c45 else schema.neutral_order.copy()
    random = rng.integers(2**63, size=1, dtype="u8") if tries < width else np.zeros(1, "u8")
    # Columns with a level for every few rows would drag C4.5's average gain up.
    averaged = (tests != BY_LEVEL) | (schema.level_counts < 0.3 * sample.class_totals.sum() - 1e-6)
    averaged |= not averaged.any()
    (gains, ratios), seen = np.empty((2, width)), np.zeros(MOST_COUNTED + 1, np.uint8)
    marks, uppers = np.zeros((2, slots), np.int32)
    return Search(tests, order, tries, random, averaged, gains, ratios, seen, marks, uppers)


def _stack(sample: Sample, layout: Layout) -> Stack:
    size = len(sample)
    lists = np.empty((len(layout.lists), size + 1) if layout.lists else (1, 0), np.int64)
    if layout.lists:
        positions = np.full(len(sample.table), -1, np.int32)
        positions[sample.rows] = np.arange(size, dtype=np.int32)
        for whole, entries in zip(layout.lists, lists, strict=True):
            growth.narrow_list(whole, positions, entries)
    return Stack(sample.rows.copy(), sample.labels.copy(), sample.weights.copy(), lists)


def _spare(size: int, slots: int) -> Spare:
    branches, moved, ids, labels = np.empty((4, size), np.int32)
    sizes, offsets, cursors = np.empty((3, slots), np.int64)
    weights, shares = np.empty(size), np.empty(slots)
    entries = weights.view(np.int64)
    return Spare(branches, moved, ids, labels, weights, entries, sizes, offsets, cursors, shares)


def _sapling(sample: Sample, depth: int) -> growth.Sapling:
    """A root, with room for the usual tree."""
    room = min(len(sample) // 2 + 16, 2 ** min(depth + 1, 24), 2**24 // sample.n_classes)
    nodes, counts = np.empty(room, NODE), np.empty((room, sample.n_classes))
    rows, gains, pool, above = np.empty((4, room))
    nodes[0], counts[0], rows[0], gains[0] = 0, sample.class_totals, len(sample), 0.0
    waiting = np.empty((64, 4), np.int64)
    waiting[0] = 0, 0, len(sample), 0
    constant = np.zeros((64, len(sample.table.schema.columns)), bool)
    used = np.zeros(growth.CHOSEN + 1, np.int64)
    used[growth.NODES] = 1
    used[growth.OPEN] = depth > 0 and np.count_nonzero(sample.class_totals) > 1
    return growth.Sapling(nodes, counts, rows, gains, pool, above, waiting, constant, used)
