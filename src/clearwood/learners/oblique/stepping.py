"""The engine's growth, halted at each node so that a better test can take the place of its own.

The kernel returns once it has chosen a test and has no room for the children, so it is given room
for one split at a time. Another test reaches it as a spare column that is missing in the rows of
the second branch. It then deals the rows and their sorted lists as it does for any test.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Bools, Floats, Ints
from clearwood.data.sample import Sample
from clearwood.kernels import growth
from clearwood.kernels.nodes import LINEAR, MISSING
from clearwood.learners.trees.grow import Growth, beyond_best_first, harvest
from clearwood.learners.trees.layout import exact_layout
from clearwood.models.tree import Tree
from clearwood.work import checkpoint


class Bud(NamedTuple):
    """A node that is about to be split, and the best test on one column."""

    rows: Ints
    labels: Ints
    weights: Floats
    counts: Floats
    weight: float
    entropy: float  # in bits, times the weight; and so is the gain
    column: int
    gain: float


class LinearSplit(NamedTuple):
    numbers: list[float]  # as in a tree's pool
    missing: int  # the branch of rows with a gap
    gaps: bool
    gain: float


class SteppedGrowth:
    """Iterate over the buds; each gets its own test unless :meth:`substitute` is called."""

    def __init__(self, sample: Sample, settings: Growth, rng: np.random.Generator) -> None:
        space = settings.workspace(sample, exact_layout(sample.table), rng)
        self._sample, self._settings, self._spare_column = sample, settings, len(space.search.tests)
        counted = self._spare_column - len(space.listed)
        codes = np.pad(space.columns.codes[:counted], ((0, 1), (0, 0)))
        places = np.append(space.columns.places, np.int32(counted))
        constant = np.pad(space.sapling.constant, ((0, 0), (0, 1)))
        self._space = space._replace(
            columns=space.columns._replace(places=places, codes=codes),
            sapling=space.sapling._replace(constant=constant),
        )
        self.limits, self._used = space.limits, space.sapling.used
        self._sides, self._stack = codes[-1], space.stack
        self._linear: dict[int, LinearSplit] = {}

    def __iter__(self) -> Iterator[Bud]:
        used, (rows, labels, weights, _) = self._used, self._stack
        while self._run(room=used.item(growth.NODES) + 2 * used.item(growth.CHOSEN)):
            sapling = self._space.sapling
            index, start, stop, _ = sapling.open[used[growth.OPEN] - 1].tolist()
            node = rows[start:stop], labels[start:stop], weights[start:stop], sapling.counts[index]
            counts = [count for count in node[-1].tolist() if count > 0]
            weight = sum(counts)
            entropy = sum([count * math.log2(weight / count) for count in counts])
            yield Bud(
                *node,
                weight,
                entropy,
                sapling.nodes["column"].item(index),
                sapling.gains.item(index),
            )

    def substitute(self, split: LinearSplit, below: Bools) -> None:
        """Split the present bud by this test. ``below`` flags the rows of its first branch."""
        index, start, stop, _ = self._space.sapling.open[self._used[growth.OPEN] - 1].tolist()
        self._sides[self._stack.ids[start:stop]] = below
        pool = self._used[growth.POOL]
        self._space.sapling.nodes[index] = self._spare_column, 0, 2, 1, pool, pool, MISSING, 0
        self._space.sapling.gains[index] = split.gain
        self._linear[index] = split

    def finish_branch(self) -> None:
        """Grow all of the present bud's subtree without halting."""
        self._run(floor=int(self._used[growth.OPEN]) - 1)

    def tree(self) -> Tree:
        tree = harvest(self._sample, self._space)
        nodes, length = tree.nodes, len(tree.pool)
        numbers: list[float] = []
        for index, split in self._linear.items():
            start, first = length + len(numbers), nodes["first"][index]
            numbers += split.numbers
            place = start, length + len(numbers)
            nodes[index] = split.numbers[1], first, 2, split.missing, *place, LINEAR, split.gaps
        tree = replace(tree, pool=np.r_[tree.pool, numbers])
        most, gains = self._settings.max_leaf_nodes, self._space.sapling.gains
        return tree.pruned(beyond_best_first(tree, gains, most)) if most else tree

    def _run(self, room: int | None = None, floor: int = 0) -> bool:
        """Grow the open nodes above ``floor``. True if it halted for want of ``room`` nodes."""
        while True:
            checkpoint()
            whole = self._space.sapling
            above = whole.open[floor:], whole.constant[floor:]
            part = growth.Sapling(whole.nodes[:room], *whole[1:6], *above, whole.used)
            self._used[growth.OPEN] -= floor
            wanting, needed = growth.grow(*self._space[:-1], part)
            self._used[growth.OPEN] += floor
            if wanting == growth.DONE:
                return False
            if wanting == growth.NODES and room is not None and needed > room:
                return True
            if wanting != growth.PAUSED:
                needed += floor if wanting == growth.OPEN else 0
                self._space = self._space.with_room(wanting, needed)
