"""The best test at a node whose rows are elsewhere, from its histogram.

A histogram has a line of class counts for each code of each column. Column ``c`` has the lines
``starts[c]`` to ``starts[c + 1] - 1``, and the first of them counts its missing values. The search
is that of :func:`clearwood.kernels.columns.best_column`, ties included.
"""

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import kernel
from clearwood.kernels.nodes import LEAF
from clearwood.kernels.purity import n_log_n, weight_of
from clearwood.kernels.scans import NO_GAIN, Goal, Rows
from clearwood.kernels.splits import NO_GAPS, Bins, Policy, Split, best_split


@kernel
def best_test(
    histogram: Floats,
    starts: Array,
    tests: Ints,
    order: Ints,
    tries: int,
    policy: Policy,
    goal: Goal,
    bins: Bins,
    sides: Ints,
) -> tuple[int, Split]:
    """Try ``tries`` varying columns of ``order``. Gives the winner, or -1, and its test.

    The test's marks are written to ``sides[0]``, and the keys above its cuts to ``sides[1]``.
    """
    classes, weight = goal.classes, weight_of(bins.total, 0, goal.classes)
    slack = goal.tolerance / weight if policy.ratio else goal.tolerance
    no_list, no_rows = starts[:0], Rows(order[:0], histogram[:0], histogram[:0])
    best, winner, best_score, tried = Split(NO_GAIN, LEAF, 0, NO_GAPS, 0.0), -1, NO_GAIN, 0
    for column in order:
        counts, used = histogram[starts[column] * classes : starts[column + 1] * classes], 0
        for at in range(len(counts)):
            bins.counts[at] = counts[at]
        for slot in range(1, starts[column + 1] - starts[column]):
            bins.slots[used], bins.keys[slot] = slot, slot - 1
            used += weight_of(counts, slot * classes, classes) > 0
        if used + (not policy.blend and weight_of(counts, 0, classes) > 0) < 2:
            continue
        split = best_split(tests[column], policy, goal, bins, used + 0, no_list, no_rows)
        score = split.gain
        if policy.ratio and score > NO_GAIN:
            score /= max(n_log_n(weight, goal.logs) - split.spread, goal.tolerance)
        if score > best_score + slack:
            best, winner, best_score = split, column, score
            for at in range(split.marks):
                sides[0, at], sides[1, at] = bins.marks[at], bins.uppers[at]
        tried += 1
        if tried >= tries and winner >= 0:
            break
    return winner, best
