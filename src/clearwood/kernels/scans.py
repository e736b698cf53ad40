"""The inner loops: moving rows from the right of a cut to the left, and keeping the best place.

Both scans start from the class counts ``left`` (which they spoil) and divide the counts ``within``.
Both give (gain x weight or NO_GAIN, the last position on the left, the cuts that were allowed, the
weight on the left). Of equal cuts the lowest wins.

Two classes under Gini are the commonest case and have their own loop. With each row's weight signed
by its class, W the sum of weights and S of signed weights, W x gain is
(S_left W - S W_left)^2 / (2 W W_left W_right), which can be compared without a division.
"""

from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.bits import prefetch
from clearwood.kernels.compile import inlined, unsigned
from clearwood.kernels.purity import (
    ENTROPY,
    ERROR,
    GINI,
    finished,
    n_log_n,
    purity,
    weight_of,
    with_count,
)
from clearwood.kernels.sorting import LOW_HALF, row_ahead

NO_GAIN = -np.inf
Scanned = tuple[float, int, int, float]


class Goal(NamedTuple):
    """What a scan looks for at one node."""

    measure: int
    classes: int  # those present at the node, numbered from 0
    least: float  # the weight that each side must hold
    tolerance: float  # gains this close are equal
    logs: Floats


class Rows(NamedTuple):
    """One node's rows, by their position in it."""

    labels: Ints
    weights: Floats
    signed: Floats  # for two classes under Gini: the weight, negative for class 0


@inlined
def is_quick(goal: Goal) -> bool:
    return goal.measure == GINI and goal.classes == 2


@inlined
def scan_bins(goal: Goal, counts: Floats, slots: Ints, left: Floats, within: Floats) -> Scanned:
    """Cut a row of bins; the class counts of each start at ``counts[slot * classes]``."""
    measure, classes, least, tolerance, logs = goal
    total, weight = weight_of(within, 0, classes), weight_of(left, 0, classes)
    best, best_at, allowed, best_weight = NO_GAIN, -1, 0, 0.0
    if is_quick(goal):
        balance, signed, bar = within[1] - within[0], left[1] - left[0], -1.0
        for at in range(len(slots) - 1):
            start = unsigned(2 * slots[at])
            first, second = counts[start], counts[start + unsigned(1)]
            weight += first + second
            signed += second - first
            lean, sides = signed * total - balance * weight, weight * (total - weight)
            if lean * lean > bar * sides and weight >= least and total - weight >= least:
                best, best_at, best_weight = lean * lean / sides, at, weight
                bar = best + 2 * total * tolerance
        return best / (2 * total), best_at, allowed, best_weight
    for at in range(len(slots) - 1):
        on_left, on_right, weight = 0.0, 0.0, 0.0
        for label in range(classes):
            count = left[label] + counts[unsigned(slots[at] * classes + label)]
            left[label] = count
            weight += count
            on_left = with_count(measure, on_left, count, logs)
            on_right = with_count(measure, on_right, within[label] - count, logs)
        if weight >= least and total - weight >= least:
            allowed += 1
            score = finished(measure, on_left, weight, logs)
            score += finished(measure, on_right, total - weight, logs)
            if score > best + tolerance:
                best, best_at, best_weight = score, at, weight
    return best - purity(measure, within, classes, logs), best_at, allowed, best_weight


@inlined
def scan_list(goal: Goal, entries: Array, rows: Rows, left: Floats, within: Floats) -> Scanned:
    """Cut a sorted list of ``rank << 32 | position``, in constant time per row."""
    measure, classes, least, tolerance, logs = goal
    labels, weights, signs = rows
    total, weight = weight_of(within, 0, classes), weight_of(left, 0, classes)
    best, best_at, allowed, best_weight = NO_GAIN, -1, 0, 0.0
    if is_quick(goal):
        balance, signed, bar = within[1] - within[0], left[1] - left[0], -1.0
        for at in range(len(entries) - 1):
            prefetch(signs, row_ahead(entries, at))
            entry = entries[unsigned(at)]
            moved = signs[unsigned(entry & LOW_HALF)]
            weight += abs(moved)
            signed += moved
            lean, sides = signed * total - balance * weight, weight * (total - weight)
            if (
                lean * lean > bar * sides
                and entry | LOW_HALF < entries[unsigned(at + 1)]
                and weight >= least
                and total - weight >= least
            ):
                best, best_at, best_weight = lean * lean / sides, at, weight
                bar = best + 2 * total * tolerance
        return best / (2 * total), best_at, allowed, best_weight
    on_left, on_right = _sides(goal, left, within)
    for at in range(len(entries) - 1):
        prefetch(labels, row_ahead(entries, at))
        prefetch(weights, row_ahead(entries, at))
        entry = entries[unsigned(at)]
        position = unsigned(entry & LOW_HALF)
        label, moved = unsigned(labels[position]), weights[position]
        before, rest = left[label], within[label] - left[label]
        left[label] = before + moved
        weight += moved
        if measure == GINI:
            on_left += moved * (2 * before + moved)
            on_right -= moved * (2 * rest - moved)
        elif measure == ENTROPY:
            on_left += n_log_n(before + moved, logs) - n_log_n(before, logs)
            on_right += n_log_n(rest - moved, logs) - n_log_n(rest, logs)
        if entry | LOW_HALF < entries[unsigned(at + 1)] and least <= weight <= total - least:
            allowed += 1
            if measure == ERROR:  # a maximum cannot be updated
                on_left, on_right = _sides(goal, left, within)
            score = finished(measure, on_left, weight, logs)
            score += finished(measure, on_right, total - weight, logs)
            if score > best + tolerance:
                best, best_at, best_weight = score, at, weight
    return best - purity(measure, within, classes, logs), best_at, allowed, best_weight


@inlined
def _sides(goal: Goal, left: Floats, within: Floats) -> tuple[float, float]:
    on_left, on_right = 0.0, 0.0
    for label in range(goal.classes):
        on_left = with_count(goal.measure, on_left, left[label], goal.logs)
        on_right = with_count(goal.measure, on_right, within[label] - left[label], goal.logs)
    return on_left, on_right
