"""Choosing a node's test: the search over its columns. It moves no row.

A column's class counts come from one of three places:

- the node's histogram, where the caller keeps one;
- the column's codes, which are then added up for this node alone;
- the node's stretch of a sorted list, for a column with more values than a code can hold. Its
  entries are ``rank << 32 | position``. Positions count the node's own rows, and so stay close
  together in memory however deep the node is.

Columns of few bins are added up and cut four at a time: see :mod:`clearwood.kernels.lanes`.
"""

from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.compile import inlined, int64, unsigned
from clearwood.kernels.histogram import Counter, add_column
from clearwood.kernels.impurity import ENTROPY, GINI, Criterion, n_log_n, purity, weight_of
from clearwood.kernels.intrinsics import lowest_bit, take_flags
from clearwood.kernels.lanes import ABOVE, BELOW, GAIN, KEYS, Lanes, add_lanes, scan_lanes
from clearwood.kernels.leaf_cases import (
    LeafCases,
    cases_in,
    count_by_code,
    count_by_rank,
    count_from_lines,
    least_cases,
)
from clearwood.kernels.multiway import best_multiway
from clearwood.kernels.nodes import CUTS, LEAF
from clearwood.kernels.scans import NO_GAIN, SortedRows
from clearwood.kernels.sorting import LOW_HALF, MISSING_RANK
from clearwood.kernels.splitting import (
    BY_CUT,
    BY_CUTS,
    BY_SUBSET,
    NONE_MISSING,
    ColumnCounts,
    ColumnSplit,
    SplitPolicy,
    best_cut,
    best_subset,
    or_by_missing,
)
from clearwood.kernels.vectors import LANES

_FEW_ROWS = 32  # among so few, a drawn column is often constant, and another must be tried


class Columns(NamedTuple):
    codes: Array  # by column and row of the table
    starts: Array  # of each column's lines in a histogram
    tests: Ints  # by column: BY_CUT and the like
    lists: Ints  # by column: which sorted list it has in place of codes, or -1
    directions: Ints  # by column: 1 where the positive class's share only rises, -1 only falls


class Search(NamedTuple):
    policy: SplitPolicy
    order: Ints  # of columns: the earlier wins a tie. Shuffled in place to draw some
    tries: int  # how many varying columns to try
    random: Array  # one 64-bit state
    gains: Floats  # out: by column, that of its best test
    ratios: Floats  # scratch by column
    averaged: Bools  # C4.5: the columns that count towards the average gain
    column: ColumnCounts
    counter: Counter


class Exact(NamedTuple):
    """What only the textbook trees need: sorted lists, and scratch for more than two branches.

    Given ``None`` in its place, Numba compiles the grower without them, in under half the time.
    For that, whatever uses it is a function of its own that first tests for ``None``.
    """

    lists: Array  # by list and place on the stack of rows
    moves: Ints  # by position in a node: the position in its child
    signed: Floats  # see SortedRows
    aside: Array  # entries of a list, while it is split
    cases: LeafCases
    ends: Ints  # by bin
    sizes: Array  # the rest is by branch
    cursors: Array
    shares: Floats


class Node(NamedTuple):
    rows: Ints  # of the table
    labels: Ints  # numbered among the classes that are present
    weights: Floats
    start: int  # of its stretch in each sorted list
    constant: Bools  # by column: no use here, nor below
    classes: Ints  # those that are present
    positive: int  # the positive class's place among them, or -1
    histogram: Floats  # empty if none is kept


@inlined
def best_test(
    columns: Columns,
    search: Search,
    exact: Exact | None,
    lanes: Lanes | None,
    criterion: Criterion,
    node: Node,
    marks: Floats,
    uppers: Ints,
) -> tuple[int, ColumnSplit]:
    """The winning column, or -1, and its test, whose keys are written to the last two."""
    order, policy, found = search.order, search.policy, search.column
    width, weight = len(order), weight_of(found.total, criterion.classes)
    perfect = -purity(criterion, found.total) - criterion.tolerance
    perfect += 0.0 if criterion.measure == ENTROPY else weight
    slack = criterion.tolerance / weight if policy.ratio else criterion.tolerance
    best, winner, best_score, tried = (
        ColumnSplit(NO_GAIN, LEAF, 0, NONE_MISSING, 0.0),
        -1,
        NO_GAIN,
        0,
    )
    lane, filled = int64(0), int64(0)
    for turn in range(width + policy.c45):
        if turn == width:  # C4.5 chooses once it has seen them all; that column is searched again
            column = _c45_choice(order, search.gains, search.ratios, search.averaged, weight)
            winner, best_score = -1, NO_GAIN
            if column < 0:
                break
        else:
            if search.tries < width:
                drawn = turn + _draw(search.random, width - turn)
                order[turn], order[drawn] = order[drawn], order[turn]
            column = order[turn]
            search.gains[column] = NO_GAIN
            if node.constant[column]:
                continue
        if lane == filled:
            lane, filled = 0, _search_lanes(lanes, columns, search, criterion, node, turn, tried)
        in_lane, split = _lane_split(lanes, lane, filled, node, column, found)
        lane += in_lane
        if not in_lane:
            split = _search_column(columns, search, exact, criterion, node, column)
        tried += not node.constant[column]
        score = search.gains[column] = split.gain
        if policy.ratio and score > NO_GAIN:
            information = n_log_n(weight, criterion.logs) - split.branch_logs
            score = search.ratios[column] = score / max(information, criterion.tolerance)
        if score > best_score + slack:
            best, winner, best_score = split, column, score
            for at in range(split.marks):
                marks[at], uppers[at] = found.marks[at], found.uppers[at]
        enough = tried >= search.tries or (best.gain >= perfect and not policy.ratio)
        if enough and winner >= 0 and not policy.c45:
            break
    return winner, best


@inlined
def _search_lanes(
    lanes: Lanes | None,
    columns: Columns,
    search: Search,
    criterion: Criterion,
    node: Node,
    turn: int,
    tried: int,
) -> int:
    """Search this turn's column beside some that are yet to be tried. Returns the lanes filled.

    The draws that tell which those are get undone, so that a tree is the same without lanes.
    """
    if lanes is None:
        return int64(0)
    order, width, size = search.order, len(search.order), len(node.rows)
    usable = criterion.measure == GINI and not len(node.histogram) and turn < width
    if not usable or size < lanes.least_rows[order[turn]]:
        return int64(0)
    state, ahead, filled, lines = search.random[0], turn, 0, 0
    while True:
        column = order[ahead]
        tried += not node.constant[column]
        if size >= lanes.least_rows[column] and not node.constant[column]:
            lanes.columns[filled], filled = column, filled + 1
            lines = max(lines, columns.starts[column + 1] - columns.starts[column])
        if filled == LANES or ahead == width - 1 or (tried >= search.tries and size > _FEW_ROWS):
            break
        ahead += 1
        if search.tries < width:
            drawn = lanes.swaps[ahead] = ahead + _draw(search.random, width - ahead)
            order[ahead], order[drawn] = order[drawn], order[ahead]
    search.random[0] = state
    for back in range(ahead if search.tries < width else turn, turn, -1):
        order[back], order[lanes.swaps[back]] = order[lanes.swaps[back]], order[back]
    if filled == 1:
        return int64(0)
    for spare in range(filled, LANES):
        lanes.columns[spare] = lanes.columns[0]
    totals, classes = search.column.total, criterion.classes
    lines |= 1  # a power of two would put every class in the same few lines of the cache
    add_lanes(lanes, columns.codes, node.rows, node.labels, node.weights, lines)
    scan_lanes(lanes, criterion, lines, totals, weight_of(totals, classes))
    return filled


@inlined
def _lane_split(
    lanes: Lanes | None, lane: int, filled: int, node: Node, column: int, found: ColumnCounts
) -> tuple[bool, ColumnSplit]:
    """Whether the column is the one in this lane, and if so its test."""
    if lanes is None:
        return False, ColumnSplit(NO_GAIN, LEAF, 0, NONE_MISSING, 0.0)
    if lane == filled or lanes.columns[lane] != column:
        return False, ColumnSplit(NO_GAIN, LEAF, 0, NONE_MISSING, 0.0)
    node.constant[column] = lanes.found[KEYS * LANES + lane] < 2
    found.marks[0], found.uppers[0] = (
        lanes.found[BELOW * LANES + lane],
        lanes.found[ABOVE * LANES + lane],
    )
    return True, ColumnSplit(lanes.found[GAIN * LANES + lane], CUTS, 1, NONE_MISSING, 0.0)


@inlined
def _search_column(
    columns: Columns,
    search: Search,
    exact: Exact | None,
    criterion: Criterion,
    node: Node,
    column: int,
) -> ColumnSplit:
    policy, found, classes = search.policy, search.column, criterion.classes
    how, first, stop = columns.tests[column], columns.starts[column], columns.starts[column + 1]
    rows, used, values = _sorted_rows(exact, columns.lists[column], how != BY_CUT, node, found)
    if columns.lists[column] < 0 and len(node.histogram):
        lines = node.histogram[first * policy.all_classes : stop * policy.all_classes]
        values = used = _copy_lines(lines, policy.all_classes, node.classes, found)
    elif columns.lists[column] < 0:
        counter = Counter(classes, search.counter.copies, search.counter.seen)
        sums = found.counts[: (stop - first) * classes]
        add_column(columns.codes[column], node.rows, node.labels, (node.weights,), counter, sums)
        values = used = _list_slots(counter.seen, stop - first, found.slots, found.keys)

    absent, cases = weight_of(found.counts, classes), _cases(exact)
    all_cases = _count_cases(exact, columns, node, column)
    split = ColumnSplit(NO_GAIN, LEAF, 0, NONE_MISSING, 0.0)
    if values + (absent > 0 and not policy.blend) < 2:
        node.constant[column] = True
    elif how == BY_CUT:
        direction = columns.directions[column] * (node.positive >= 0)
        rising = max(node.positive, 0), int64(direction)
        split = best_cut(policy, criterion, found, used, rows, absent, rising, cases)
    elif how < BY_CUTS:
        split = best_subset(how, policy, criterion, found, used, absent, cases)
    else:
        split = best_multiway(how, policy, criterion, found, used, absent, _ends(exact), cases)
    fewest = least_cases(cases)
    apart = absent >= criterion.min_weight and fewest <= cases_in(cases, 0) <= all_cases - fewest
    if values and apart and not policy.blend and how != BY_SUBSET:
        split = or_by_missing(split, criterion, found, absent)
    _clear(found.counts, found.slots, used, classes)
    return split


@inlined
def _ends(exact: Exact | None) -> Ints | None:
    if exact is None:
        return None
    return exact.ends


@inlined
def _cases(exact: Exact | None) -> LeafCases | None:
    if exact is None:
        return None
    return exact.cases


@inlined
def _count_cases(exact: Exact | None, columns: Columns, node: Node, column: int) -> float:
    """Fill the slots of ``exact.cases``, if they are in use, and return the node's cases."""
    if exact is None:
        return 0.0
    if not exact.cases.least:
        return 0.0
    first, stop = columns.starts[column], columns.starts[column + 1]
    if len(exact.cases.by_line):
        return count_from_lines(exact.cases, first, stop)
    if columns.lists[column] < 0:
        return count_by_code(
            exact.cases, columns.codes[column], stop - first, node.rows, node.weights
        )
    entries = exact.lists[columns.lists[column], node.start : node.start + len(node.rows)]
    by_key = columns.tests[column] != BY_CUT
    return count_by_rank(exact.cases, entries, by_key, node.rows, node.weights)


@inlined
def _copy_lines(lines: Floats, width: int, classes: Ints, column: ColumnCounts) -> int:
    """Take one column from a node's histogram, without absent classes. Returns the used slots."""
    counts, used, present = column.counts, 0, len(classes)
    for slot in range(len(lines) // width):
        weight = 0.0
        for at in range(present):
            count = lines[unsigned(slot * width + classes[at])]
            counts[unsigned(slot * present + at)] = count
            weight += count
        column.slots[unsigned(used)], column.keys[slot] = slot, slot - 1
        used += (weight > 0) & (slot > 0)
    return used


@inlined
def _list_slots(seen: Array, lines: int, slots: Ints, keys: Ints) -> int:
    """List the slots that rows were added to, but for slot 0, and clear their flags."""
    used = 0
    for start in range(0, lines, 64):
        bits = take_flags(seen, start) & (-1 if start else -2)
        while bits:
            slot = start + lowest_bit(bits)
            slots[unsigned(used)], keys[unsigned(slot)] = slot, slot - 1
            used += 1
            bits &= bits - 1
    return used


@inlined
def _sorted_rows(
    exact: Exact | None, place: int, in_slots: bool, node: Node, column: ColumnCounts
) -> tuple[SortedRows | None, int, int]:
    """A sorted column's known rows, the slots used, and its distinct values (2 for any more).

    The missing rows are added to slot 0, and if ``in_slots`` the others to a slot for each key.
    """
    if exact is None:
        return None, int64(0), int64(0)
    labels, weights, classes = node.labels, node.weights, len(node.classes)
    entries = exact.lists[max(place, 0), node.start : node.start + len(labels) * (place >= 0)]
    known, used = len(entries), 0
    while known and entries[known - 1] >> 32 == MISSING_RANK:
        known -= 1
        position = entries[known] & LOW_HALF
        column.counts[labels[position]] += weights[position]
    for at in range(known if in_slots else 0):
        key, position = entries[at] >> 32, entries[at] & LOW_HALF
        if not used or key != column.keys[used]:
            column.slots[used], column.keys[used + 1] = used + 1, key
            used += 1
        column.counts[used * classes + labels[position]] += weights[position]
    values = 1 + (entries[0] | LOW_HALF < entries[known - 1]) if known else 0
    return SortedRows(entries[:known], labels, weights, exact.signed), used, values


@inlined
def _clear(counts: Floats, slots: Ints, used: int, classes: int) -> None:
    if classes == 2:
        counts[0] = counts[1] = 0.0
        for at in range(used):
            counts[unsigned(2 * slots[at])] = counts[unsigned(2 * slots[at] + 1)] = 0.0
    else:
        for at in range((slots[used - 1] + 1 if used else 1) * classes):
            counts[at] = 0.0


@inlined
def _c45_choice(order: Ints, gains: Floats, ratios: Floats, averaged: Bools, weight: float) -> int:
    """The highest gain ratio among tests of at least average gain."""
    total, count = 0.0, 0
    for column in order:
        if gains[column] > NO_GAIN and averaged[column]:
            total, count = total + gains[column], count + 1
    winner, best = -1, 0.0
    for column in order:
        enough = count > 0 and gains[column] >= total / count - 1e-3 * weight
        if enough and ratios[column] > best + 1e-6:
            winner, best = column, ratios[column]
    return winner


@inlined
def _draw(random: Array, count: int) -> int:
    """A number below ``count``, from the high bits of Knuth's 64-bit linear congruence."""
    random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int64(random[0] >> np.uint64(33)) * count >> 31
