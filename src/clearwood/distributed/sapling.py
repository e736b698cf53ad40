"""One growing tree: how a node's histogram becomes its test and its children."""

from dataclasses import replace

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample
from clearwood.distributed.buds import Bud, Fork, assemble
from clearwood.distributed.counting import Draw
from clearwood.distributed.shards import Shards
from clearwood.distributed.survey import outline_of
from clearwood.kernels.histograms import best_test
from clearwood.kernels.nodes import BLEND, CUTS, EACH, SUBSET
from clearwood.kernels.purity import ENTROPY, ERROR, GINI
from clearwood.kernels.scans import Goal
from clearwood.kernels.splits import NO_GAPS, Split, new_bins
from clearwood.learners.trees.grow import Growth, beyond_best_first
from clearwood.learners.trees.thresholds import midpoints
from clearwood.models.tree import Tree


class Search:
    """What the trees of one fit share: the settings, the histograms' layout, and scratch."""

    def __init__(self, shards: Shards, settings: Growth, outline: Sample) -> None:
        self.shards, self.settings, self.outline = shards, settings, outline
        self.schema, self.classes = shards.bins.schema, outline.n_classes
        lines = [len(values) for values in shards.bins.lowest]
        self.starts = np.cumsum([0, *lines], dtype=np.int64)
        self.tests, self.policy = settings.tests(self.schema), settings.policy(self.classes)
        slots = max(*lines, self.classes) + 2
        self.bins, self.sides = new_bins(slots, self.classes + 1), np.empty((2, slots), np.int32)


class Sapling:
    def __init__(self, search: Search, draw: Draw, scale: Floats, rng: np.random.Generator) -> None:
        """``scale`` has the class weights, which multiply what the shards count."""
        self.search, self.draw, self.scale, self.rng = search, draw, scale, rng
        self.root = Bud(search.outline.class_totals, 0.0, open=True)
        self._weigh(self.root.counts)

    def split(self, bud: Bud, histogram: Floats) -> None:
        """Close an open node, and give it a test and children if one gains enough."""
        search, bud.open = self.search, False
        totals = histogram[: search.starts[1]].sum(axis=0)
        counts = totals[: search.classes] * self.scale
        if not counts.any():  # a draw from a handful of rows may be empty
            return
        if bud is self.root:
            self._weigh(counts)
            bud.counts, bud.rows = counts * self.tilt, float(self._rows(totals))
            if not self.limits.depth or np.count_nonzero(counts) < 2:
                return
        column, split = self._best_test(bud, histogram, counts * self.tilt)
        if column >= 0:
            lines = histogram[search.starts[column] : search.starts[column + 1]]
            self._sprout(bud, column, split, lines)

    def open_buds(self, newest: list[Bud]) -> list[Bud]:
        """Those to search next. Under a limit on leaves, those that best-first growth reaches."""
        most = self.search.settings.max_leaf_nodes
        if most is None:
            return [child for bud in newest for child in bud.children if child.open]
        tree, gains, indexes = assemble(self.root, self.search.schema, False)
        unsplit = beyond_best_first(tree, gains, most)
        split = (bud for bud, index in indexes.items() if not unsplit[index])
        return [child for bud in split for child in bud.children if child.open]

    def tree(self) -> Tree:
        tree, gains, _ = assemble(self.root, self.search.schema, self.limits.measure == ENTROPY)
        if (most := self.search.settings.max_leaf_nodes) is not None:
            tree = tree.pruned(beyond_best_first(tree, gains, most))
        return replace(tree, counts=tree.counts / self.tilt)

    def _weigh(self, totals: Floats) -> None:
        """Costs tilt the weights, and limits are shares of them: both depend on the draw."""
        search = self.search
        self.tilt = replace(outline_of(search.schema, totals), costs=search.outline.costs).tilt
        self.factors, self.total = self.scale * self.tilt, float(totals.sum())
        lightest = search.shards.lightest if self.draw.rates is None else 1.0
        self.lightest = float((lightest * self.factors)[totals > 0].min())
        self.limits = search.settings.limits(self.total, self.lightest)

    def _best_test(self, bud: Bud, histogram: Floats, counts: Floats) -> tuple[int, Split]:
        search, limits = self.search, self.limits
        present, weight = np.flatnonzero(counts), float(counts.sum())
        search.bins.total[: len(present)] = counts[present]
        flat = (histogram.take(present, axis=1) * self.factors[present]).ravel()
        order = search.schema.neutral_order
        tries = int(min(search.settings.columns_per_node or len(order), len(order)))
        order = self.rng.permutation(order) if tries < len(order) else order
        order = order[~np.isin(order, bud.spent)] if bud.spent else order
        tolerance, least = weight * 1e-11, max(limits.least, weight * 1e-10)

        def best_by(measure: int) -> tuple[int, Split]:
            goal = Goal(measure, len(present), least, tolerance, limits.logs)
            layout = search.starts, search.tests, order, tries
            return best_test(flat, *layout, search.policy, goal, search.bins, search.sides)

        column, split = best_by(limits.measure)
        gain = split.gain
        if gain < limits.gain - tolerance:
            return -1, split
        if limits.measure == ERROR and gain <= tolerance:  # let a finer measure choose among them
            column, split = best_by(GINI)
        return column, split._replace(gain=gain)

    def _sprout(self, bud: Bud, column: int, split: Split, lines: Floats) -> None:
        search, limits = self.search, self.limits
        marks, uppers = search.sides[:, : split.marks]
        branches, ways = _branches(split.kind, marks, len(lines))
        amounts = np.column_stack([lines[:, : search.classes] * self.factors, self._rows(lines)])
        sums = np.zeros((ways, search.classes + 1))
        np.add.at(sums, branches[1:], amounts[1:])
        shares = sums[:, :-1].sum(axis=1) / sums[:, :-1].sum()
        branches[0] = split.missing
        if split.missing == BLEND:
            sums += np.outer(shares, amounts[0])
        elif split.missing == NO_GAPS:
            branches[0] = np.argmax(shares * (1 + 1e-9) >= shares.max())
        else:
            sums[split.missing] += amounts[0]

        numbers = marks.astype(np.float64)
        if split.kind == CUTS:
            bins = search.shards.bins
            low, high = bins.highest[column][marks + 1], bins.lowest[column][uppers + 1]
            numbers = midpoints(low, high, np.full(len(low), search.schema.is_date[column]))
        gaps = bool(amounts[0, :-1].any())
        bud.fork = Fork(split.kind, column, numbers, branches, shares, gaps, split.gain)
        depth, spent = bud.depth + 1, bud.spent + (column,) * (split.kind == EACH)
        weights = sums[:, :-1].sum(axis=1)
        splittable = (weights > sums[:, :-1].max(axis=1)) & (weights >= 2 * limits.least)
        bud.children = [
            Bud(line[:-1], line[-1], bool(opens and depth < limits.depth), depth, bud, spent)
            for line, opens in zip(sums, splittable, strict=True)
        ]

    def _rows(self, lines: Floats) -> Floats:
        """True rows are counted beside the classes, unless every weight is 1."""
        counted = lines.shape[-1] > self.search.classes
        return np.asarray(lines[..., -1] if counted else lines.sum(axis=-1))


def _branches(kind: int, marks: Array, codes: int) -> tuple[Array, int]:
    """The branch of each code, and how many branches there are. A gap's is left to the caller."""
    keys = np.arange(-1, codes - 1)
    if kind == CUTS:
        return np.searchsorted(marks, keys), len(marks) + 1
    if kind == EACH:
        return keys, codes - 1
    branches = np.full(codes, int(kind == SUBSET))
    branches[marks + 1] = 0
    return branches, 2
