"""The best test on one column at one node, from its class counts.

A *key* is a level's code, or a value's rank or bin. The caller counts each key's rows into a slot
of ``Bins.counts`` (slot 0 holds the missing ones) and lists the occupied slots in order of key. For
a single cut it may give a sorted list instead. The test's keys come back in ``marks``.
"""

import math
from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, pasted
from clearwood.kernels.nodes import BLEND, CUTS, EACH, MISSING, SUBSET
from clearwood.kernels.purity import ENTROPY, n_log_n, purity, weight_of
from clearwood.kernels.scans import NO_GAIN, Goal, Rows, scan_bins, scan_list

BY_CUT, BY_CUTS, BY_SUBSET, BY_LEVEL, BY_WARY_SUBSET = range(5)  # how a column may be tested
NO_GAPS = -2  # in place of a branch for missing values, where the node has none
MOST_ENUMERATED = 10  # levels whose every grouping is tried
MOST_ORDERS = 8  # beyond that, the classes by whose share the levels are ordered


class Policy(NamedTuple):
    ratio: bool  # compare columns by gain ratio
    blend: bool
    c45: bool
    strict: bool  # every occupied branch of a multiway test must hold the least weight, not two
    all_classes: int
    wariness: float = 0.0  # see _less_chance


class Bins(NamedTuple):
    counts: Floats
    slots: Ints
    keys: Ints  # by slot
    total: Floats  # the node's class counts
    marks: Ints  # out: the highest key below each cut, or the keys of a subset
    uppers: Ints  # out: the lowest key above each cut
    within: Floats  # the rest is scratch
    left: Floats
    order: Ints
    shares: Floats


class Split(NamedTuple):
    gain: float  # times the node's weight; NO_GAIN if there is no test
    kind: int
    marks: int  # how many
    missing: int  # the branch of missing values, BLEND or NO_GAPS
    spread: float  # the sum of n log n over the branches' weights, if the policy needs it


def new_bins(slots: int, classes: int) -> Bins:
    def ints() -> Ints:
        return np.empty(slots, np.int32)

    total, within, left = np.zeros((3, classes))
    counts = np.zeros(slots * classes)
    return Bins(
        counts, ints(), ints(), total, ints(), ints(), within, left, ints(), np.empty(slots)
    )


@pasted
def best_split(
    how: int, policy: Policy, goal: Goal, bins: Bins, used: int, entries: Array, rows: Rows
) -> Split:
    """``used`` slots are listed in ``bins``; or else ``entries`` lists the known rows."""
    gap = weight_of(bins.counts, 0, goal.classes)
    if how == BY_CUT:
        split = _one_cut(policy, goal, bins, used, entries, rows, gap)
    elif how in (BY_SUBSET, BY_WARY_SUBSET):
        split = _subset(policy, goal, bins, used, gap)
        if how == BY_SUBSET:
            return split
        split = _less_chance(split, policy.wariness * (used - 1), goal, bins)
    else:
        split = _multiway(how, policy, goal, bins, used, gap)
    if gap >= goal.least and not policy.blend:
        measure, classes, least, tolerance, logs = goal
        _begin(goal, bins, False, False)
        known = weight_of(bins.within, 0, classes)
        gain = purity(measure, bins.within, classes, logs) - purity(
            measure, bins.total, classes, logs
        )
        gain += purity(measure, bins.counts, classes, logs)
        if known >= least and gain > split.gain + tolerance:
            return Split(gain, MISSING, 0, 1, n_log_n(known, logs) + n_log_n(gap, logs))
    return split


@inlined
def _begin(goal: Goal, bins: Bins, with_gaps: bool, gaps_left: bool) -> None:
    for label in range(goal.classes):
        bins.within[label] = bins.total[label] - (0.0 if with_gaps else bins.counts[label])
        bins.left[label] = bins.counts[label] if gaps_left else 0.0


@inlined
def _two_way(
    policy: Policy, goal: Goal, bins: Bins, left: float, gap: float, side: int
) -> tuple[int, float]:
    """The branch of missing values and the spread, for a test with ``left`` on its first branch."""
    spread = 0.0
    if policy.ratio:
        right = weight_of(bins.within, 0, goal.classes) - left
        spread = n_log_n(left, goal.logs) + n_log_n(right, goal.logs)
        spread += n_log_n(gap, goal.logs) if policy.blend else 0.0
    return BLEND if policy.blend else side if gap > 0 else NO_GAPS, spread


@inlined
def _one_cut(
    policy: Policy, goal: Goal, bins: Bins, used: int, entries: Array, rows: Rows, gap: float
) -> Split:
    if policy.c45:
        tenth = 0.1 * (weight_of(bins.total, 0, goal.classes) - gap) / policy.all_classes
        least = max(goal.least, min(tenth, 25.0) - 1e-6)
        goal = Goal(goal.measure, goal.classes, least, goal.tolerance, goal.logs)
    best, best_side, best_left, allowed = NO_GAIN, 1, 0.0, 0
    for turn in range(2 if gap > 0 and not policy.blend else 1):  # gaps on the right, then the left
        _begin(goal, bins, not policy.blend, turn == 1)
        if len(entries):
            gain, at, allowed, left = scan_list(goal, entries, rows, bins.left, bins.within)
        else:
            slots = bins.slots[:used]
            gain, at, allowed, left = scan_bins(goal, bins.counts, slots, bins.left, bins.within)
        if gain > best + goal.tolerance:
            best, best_side, best_left = gain, 1 - turn, left
            if len(entries):
                bins.marks[0], bins.uppers[0] = entries[at] >> 32, entries[at + 1] >> 32
            else:
                bins.marks[0] = bins.keys[bins.slots[at]]
                bins.uppers[0] = bins.keys[bins.slots[at + 1]]
    if policy.c45 and allowed:  # the cost of naming one cut among those allowed
        best -= math.log2(allowed)
        best = best if best > goal.tolerance else NO_GAIN
    missing, spread = _two_way(policy, goal, bins, best_left, gap, best_side)
    return Split(best, CUTS, 1, missing, spread)


@inlined
def _subset(policy: Policy, goal: Goal, bins: Bins, used: int, gap: float) -> Split:
    """Unless they blend, missing values are one more level. ``uppers`` flags the chosen slots."""
    classes, slots, chosen = goal.classes, bins.slots, bins.uppers
    count = used
    if gap > 0 and not policy.blend:
        slots[used], count = 0, used + 1
    _begin(goal, bins, not policy.blend, False)
    total = weight_of(bins.within, 0, classes)
    if classes > 2 and count <= MOST_ENUMERATED:
        best, left = _every_grouping(goal, bins, count)
    else:
        best, left = _ordered_groupings(goal, bins, count, total)
    if best == NO_GAIN:
        return Split(NO_GAIN, SUBSET, 0, NO_GAPS, 0.0)
    # List the lighter side, so that a level which the node never saw goes the heavier way.
    listed = 1 if left < total - left - goal.tolerance else 0
    if abs(2 * left - total) <= goal.tolerance:
        listed = chosen[slots[0]]
    marks = 0
    for at in range(used):
        if chosen[slots[at]] == listed:
            bins.marks[marks] = bins.keys[slots[at]]
            marks += 1
    missing, spread = _two_way(policy, goal, bins, left, gap, 0 if chosen[0] == listed else 1)
    if marks == 0 or marks == used:
        return Split(best, MISSING, 0, 1, spread)
    return Split(best, SUBSET, marks, missing, spread)


@inlined
def _less_chance(split: Split, cases: float, goal: Goal, bins: Bins) -> Split:
    """Charge a subset for its levels: on noise, each explains about one case's impurity."""
    weight = weight_of(bins.total, 0, goal.classes)
    impurity = -purity(goal.measure, bins.total, goal.classes, goal.logs) / weight
    gain = split.gain - cases * (impurity if goal.measure == ENTROPY else 1 + impurity)
    return Split(
        gain if gain > 0 else NO_GAIN, split.kind, split.marks, split.missing, split.spread
    )


@inlined
def _every_grouping(goal: Goal, bins: Bins, count: int) -> tuple[float, float]:
    """In Gray-code order, so that one level changes sides at each step."""
    measure, classes, least, tolerance, logs = goal
    left, right = bins.left, bins.shares
    total = weight_of(bins.within, 0, classes)
    best, best_bits, best_weight = NO_GAIN, 0, 0.0
    for step in range(1, 1 << max(count - 1, 0)):
        bits, moved = step ^ step >> 1, 0
        while not step >> moved & 1:
            moved += 1
        sign = 1.0 if bits >> moved & 1 else -1.0
        for label in range(classes):
            left[label] += sign * bins.counts[bins.slots[moved] * classes + label]
            right[label] = bins.within[label] - left[label]
        weight = weight_of(left, 0, classes)
        if least <= weight <= total - least:
            score = purity(measure, left, classes, logs) + purity(measure, right, classes, logs)
            if score > best + tolerance:
                best, best_bits, best_weight = score, bits, weight
    for at in range(count):
        bins.uppers[bins.slots[at]] = best_bits >> at & 1
    return best - purity(measure, bins.within, classes, logs), best_weight


@inlined
def _ordered_groupings(goal: Goal, bins: Bins, count: int, total: float) -> tuple[float, float]:
    """Order the levels by one class's share, and cut. That is exact for two classes.

    With more, it is done for each class that has at least an even share of the node.
    """
    classes, order, shares = goal.classes, bins.order[:count], bins.shares
    best, best_weight, tried = NO_GAIN, 0.0, 0
    for label in range(1 if classes == 2 else classes):
        if classes > 2 and (bins.within[label] * classes < 0.999 * total or tried == MOST_ORDERS):
            continue
        tried += 1
        for at in range(count):
            slot = order[at] = bins.slots[at]
            share = bins.counts[slot * classes + label]
            share /= weight_of(bins.counts, slot * classes, classes)
            # Rounding noise must not order equal shares; the slot does.
            shares[slot] = np.floor(share * 2.0**32 + 0.5) * 2.0**20 + slot
        _sort(order, shares)
        for other in range(classes):
            bins.left[other] = 0.0
        gain, last, _, weight = scan_bins(goal, bins.counts, order, bins.left, bins.within)
        if gain > best + goal.tolerance:
            best, best_weight = gain, weight
            for at in range(count):
                bins.uppers[order[at]] = at <= last
    return best, best_weight


@inlined
def _sort(slots: Ints, shares: Floats) -> None:
    """Shell's sort, which needs neither memory nor recursion."""
    stride = 1
    while stride < len(slots) // 9:
        stride = 3 * stride + 1
    while stride:
        for at in range(stride, len(slots)):
            slot, to = slots[at], at
            while to >= stride and shares[slots[to - stride]] > shares[slot]:
                slots[to] = slots[to - stride]
                to -= stride
            slots[to] = slot
        stride //= 3


@inlined
def _multiway(how: int, policy: Policy, goal: Goal, bins: Bins, used: int, gap: float) -> Split:
    """A branch per group of bins. The group that starts at bin ``b`` ends before ``order[b]``."""
    measure, classes, least, tolerance, logs = goal
    ends, group = bins.order, bins.left
    if how == BY_CUTS:
        _group_by_description_length(goal, bins, used)
    else:
        for at in range(used):
            ends[at] = at + 1
    joins = gap > 0 and not policy.blend
    score, spread, groups, heavy, start = 0.0, 0.0, 0, 0, 0
    best_change, best_weight, missing = NO_GAIN, 0.0, BLEND if policy.blend else NO_GAPS
    while start < used:
        weight = _sum_bins(goal, bins, start, ends[start], group)
        alone = purity(measure, group, classes, logs)
        score, spread = score + alone, spread + n_log_n(weight, logs)
        heavy += weight >= least
        if joins:
            for label in range(classes):
                group[label] += bins.counts[label]
            change = purity(measure, group, classes, logs) - alone
            if change > best_change + tolerance:
                best_change, best_weight = change, weight
                missing = groups if how == BY_CUTS else bins.keys[bins.slots[start]]
        start = ends[start]
        if start < used:
            bins.marks[groups] = bins.keys[bins.slots[start - 1]]
            bins.uppers[groups] = bins.keys[bins.slots[start]]
        groups += 1
    if heavy < 2 or (policy.strict and heavy < groups):
        return Split(NO_GAIN, EACH, 0, NO_GAPS, 0.0)
    if joins:
        score += best_change
        spread += n_log_n(best_weight + gap, logs) - n_log_n(best_weight, logs)
    else:
        spread += n_log_n(gap, logs)
    _begin(goal, bins, joins, False)
    gain = score - purity(measure, bins.within, classes, logs)
    if how == BY_CUTS:
        return Split(gain, CUTS, groups - 1, missing, spread)
    return Split(gain, EACH, 0, missing, spread)


@inlined
def _sum_bins(goal: Goal, bins: Bins, start: int, stop: int, sums: Floats) -> float:
    for label in range(goal.classes):
        sums[label] = 0.0
    for at in range(start, stop):
        for label in range(goal.classes):
            sums[label] += bins.counts[bins.slots[at] * goal.classes + label]
    return weight_of(sums, 0, goal.classes)


@inlined
def _group_by_description_length(goal: Goal, bins: Bins, used: int) -> None:
    """Fayyad and Irani's rule. The first cut is always made: pruning is what judges it."""
    goal = Goal(ENTROPY, goal.classes, goal.least, goal.tolerance, goal.logs)
    ends, start = bins.order, 0
    ends[0] = used
    while start < used:
        stop = ends[start]
        weight = _sum_bins(goal, bins, start, stop, bins.within)
        _sum_bins(goal, bins, start, start, bins.left)
        gain, last, _, _ = scan_bins(
            goal, bins.counts, bins.slots[start:stop], bins.left, bins.within
        )
        cut, price = start + last + 1, math.log2(max(weight - 1, 1.0))
        for part in range(3 if last >= 0 else 0):  # the whole, then each side
            low, high = cut if part == 2 else start, cut if part == 1 else stop
            size, present = _sum_bins(goal, bins, low, high, bins.left), 0
            for label in range(goal.classes):
                present += bins.left[label] > 0
            bits = -present * purity(ENTROPY, bins.left, goal.classes, goal.logs) / size
            price += bits if part else math.log2(3.0 ** min(present, 600) - 2) - bits
        if last >= 0 and (stop - start == used or gain > price + goal.tolerance):
            ends[start], ends[cut] = cut, stop
        else:
            start = stop
