"""The two forms in which growth reads a column, and the search over a node's columns.

A *counted* column has a byte per row of the table, 0 where it is missing, and is counted into a
histogram at each node. A column with more values than that is *listed*: each node has a sorted
stretch of ``rank << 32 | position``, where positions count the node's own rows and so stay close
together in memory however deep the node is.
"""

from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.bits import lowest_bit, read_ahead, take_flags
from clearwood.kernels.compile import inlined, int64, pasted, unsigned
from clearwood.kernels.nodes import LEAF, Cells
from clearwood.kernels.purity import ENTROPY, n_log_n, purity, weight_of
from clearwood.kernels.scans import NO_GAIN, Goal, Rows
from clearwood.kernels.sorting import LOW_HALF, MISSING_RANK
from clearwood.kernels.splits import BY_CUT, NO_GAPS, Bins, Policy, Split, best_split

MOST_COUNTED = 255  # keys of a counted column
COPIES = 4  # of its histogram that Bins must have room for


class Columns(NamedTuple):
    places: Ints  # a counted column's row in codes; for a listed one, ~its row in the lists
    keys: Ints  # how many keys a counted column has, or levels a listed one
    codes: Array  # key + 1, by place and row
    lowest: Floats  # each bin's extreme values, by place and key
    highest: Floats
    cells: Cells


class Search(NamedTuple):
    tests: Ints  # by column: BY_CUT and the like
    order: Ints  # of columns: the earlier wins a tie. Shuffled in place to draw some
    tries: int  # how many varying columns to try
    random: Array  # one 64-bit state
    averaged: Bools  # C4.5: the columns that count towards the average gain
    gains: Floats  # C4.5: scratch, by column
    ratios: Floats
    seen: Array  # 256 zero bytes
    marks: Ints  # out: those of the winning test
    uppers: Ints


class Node(NamedTuple):
    ids: Ints  # the table's row at each position
    rows: Rows
    lists: Array
    start: int  # of the node's stretch in each list
    constant: Bools  # by column: no use here, nor below


@pasted
def best_column(
    columns: Columns, search: Search, policy: Policy, goal: Goal, bins: Bins, node: Node
) -> tuple[int, Split]:
    """The winning column, or -1, and its test."""
    order, width = search.order, len(search.order)
    weight = weight_of(bins.total, 0, goal.classes)
    perfect = -purity(goal.measure, bins.total, goal.classes, goal.logs) - goal.tolerance
    perfect += 0.0 if goal.measure == ENTROPY else weight
    slack = goal.tolerance / weight if policy.ratio else goal.tolerance
    best, winner, best_score, tried = Split(NO_GAIN, LEAF, 0, NO_GAPS, 0.0), -1, NO_GAIN, 0
    for turn in range(width + policy.c45):
        if turn == width:  # C4.5 chooses once it has seen them all; that column is searched again
            column, winner, best_score = _c45_choice(search, weight), -1, NO_GAIN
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
        split = _search_column(columns, search, policy, goal, bins, node, column)
        tried += not node.constant[column]
        score = split.gain
        if policy.ratio and score > NO_GAIN:
            score /= max(n_log_n(weight, goal.logs) - split.spread, goal.tolerance)
            search.gains[column], search.ratios[column] = split.gain, score
        if score > best_score + slack:
            best, winner, best_score = split, column, score
            for at in range(split.marks):
                search.marks[at], search.uppers[at] = bins.marks[at], bins.uppers[at]
        enough = tried >= search.tries or (best.gain >= perfect and not policy.ratio)
        if enough and winner >= 0 and not policy.c45:
            break
    return winner, best


@pasted
def _search_column(
    columns: Columns,
    search: Search,
    policy: Policy,
    goal: Goal,
    bins: Bins,
    node: Node,
    column: int,
) -> Split:
    place, how, classes = columns.places[column], search.tests[column], goal.classes
    entries = node.lists[0, :0]
    if place >= 0:
        used = _count_codes(
            columns.codes[place], columns.keys[column], search.seen, node, bins, classes
        )
        varies = used > 1
    else:
        entries = node.lists[~place, node.start : node.start + len(node.ids)]
        used, known = _count_list(entries, how != BY_CUT, node.rows, bins, classes)
        varies = known > 0 and entries[0] | LOW_HALF < entries[known - 1]
        entries = entries[:known]
    split = Split(NO_GAIN, LEAF, 0, NO_GAPS, 0.0)
    if varies or (not policy.blend and used + len(entries) and weight_of(bins.counts, 0, classes)):
        split = best_split(how, policy, goal, bins, used, entries, node.rows)
    else:
        node.constant[column] = True
    _clear(bins, used, classes)
    return split


@inlined
def _count_codes(codes: Array, keys: int, seen: Array, node: Node, bins: Bins, classes: int) -> int:
    counts, ids, labels, weights = bins.counts, node.ids, node.rows.labels, node.rows.weights
    size, done = (keys + 1) * classes, 0
    if len(ids) > 16 * size:
        # Neighbours often share a bin, and each would wait for the last: count into four copies.
        done = len(ids) // COPIES * COPIES
        for at in range(0, done, COPIES):
            for copy in range(COPIES):
                row = unsigned(at + copy)
                cell = read_ahead(codes, ids, at + copy) * classes + labels[row]
                counts[unsigned(cell + copy * size)] += weights[row]
        for code in range(keys + 1):
            for cell in range(code * classes, (code + 1) * classes):
                for copy in range(cell + size, COPIES * size, size):
                    counts[cell] += counts[copy]
                    counts[copy] = 0.0
                seen[code] |= counts[cell] > 0
    for at in range(unsigned(done), unsigned(len(ids))):
        code = read_ahead(codes, ids, int64(at))
        counts[unsigned(code * classes + labels[at])] += weights[at]
        seen[unsigned(code)] = 1
    used = 0
    for start in range(0, keys + 1, 64):
        bits = take_flags(seen, start) & (-1 if start else -2)  # slot 0 is not listed
        while bits:
            slot = start + lowest_bit(bits)
            bins.slots[unsigned(used)], bins.keys[unsigned(slot)] = slot, slot - 1
            used += 1
            bits &= bits - 1
    return used


@inlined
def _count_list(
    entries: Array, binned: bool, rows: Rows, bins: Bins, classes: int
) -> tuple[int, int]:
    """Count the missing rows, and if ``binned`` the others. Gives the bins and the known rows."""
    known, used = len(entries), 0
    while known and entries[known - 1] >> 32 == MISSING_RANK:
        known -= 1
        position = entries[known] & LOW_HALF
        bins.counts[rows.labels[position]] += rows.weights[position]
    for at in range(known if binned else 0):
        key, position = entries[at] >> 32, entries[at] & LOW_HALF
        if not used or key != bins.keys[used]:
            bins.slots[used], bins.keys[used + 1] = used + 1, key
            used += 1
        bins.counts[used * classes + rows.labels[position]] += rows.weights[position]
    return used, known


@inlined
def _clear(bins: Bins, used: int, classes: int) -> None:
    counts = bins.counts
    if classes == 2:
        counts[0] = counts[1] = 0.0
        for at in range(used):
            counts[unsigned(2 * bins.slots[at])] = counts[unsigned(2 * bins.slots[at] + 1)] = 0.0
    else:
        for at in range((bins.slots[used - 1] + 1 if used else 1) * classes):
            counts[at] = 0.0


@inlined
def _c45_choice(search: Search, weight: float) -> int:
    """The highest gain ratio among tests of at least average gain."""
    total, count = 0.0, 0
    for column in search.order:
        if search.gains[column] > NO_GAIN and search.averaged[column]:
            total, count = total + search.gains[column], count + 1
    winner, best = -1, 0.0
    for column in search.order:
        enough = count > 0 and search.gains[column] >= total / count - 1e-3 * weight
        if enough and search.ratios[column] > best + 1e-6:
            winner, best = column, search.ratios[column]
    return winner


@inlined
def _draw(random: Array, count: int) -> int:
    """A number below ``count``, from the high bits of Knuth's 64-bit linear congruence."""
    random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int64(random[0] >> np.uint64(33)) * count >> 31
