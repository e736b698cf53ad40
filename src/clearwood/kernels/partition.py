"""Dealing a node's rows to its children.

Rows live on a stack, and the node being split is always on top. Its children take its place, and
where missing values blend they may reach above it: such a row enters every child.
"""

from typing import Any, NamedTuple

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.kernels.bits import prefetch
from clearwood.kernels.columns import Columns
from clearwood.kernels.compile import inlined, int64, unsigned
from clearwood.kernels.nodes import BLEND, CUTS, branch_for
from clearwood.kernels.sorting import LOW_HALF, MISSING_RANK, row_ahead


class Stack(NamedTuple):
    ids: Ints  # rows of the table
    labels: Ints
    weights: Floats
    lists: Array  # one row per listed column


class Spare(NamedTuple):
    """Scratch: up to ``entries``, by row of a node; after that, by branch."""

    branches: Ints
    moved: Ints
    ids: Ints
    labels: Ints
    weights: Floats
    entries: Array  # the same memory as weights
    sizes: Array
    offsets: Array
    cursors: Array
    shares: Floats


@inlined
def assign_branches(
    columns: Columns, test: Any, marks: Ints, stack: Stack, start: int, branches: Ints
) -> int:
    """Write the branch of each of the node's rows. Returns how many lack the tested value."""
    place, count, gaps = columns.places[test.column], test.stop - test.start, 0
    kind, missing, mark = test.kind, test.missing, marks[0]
    simple = kind == CUTS and count == 1
    if place >= 0:
        codes, ids = columns.codes[place], stack.ids[start:]
        for at in range(len(branches)):
            key = int64(codes[unsigned(ids[at])]) - 1
            branch = int64(key > mark) if simple else branch_for(kind, marks, 0, count, key)
            branches[at] = missing if key < 0 else branch
            gaps += key < 0
    else:
        for entry in stack.lists[~place, start : start + len(branches)]:
            key = entry >> 32
            branch = int64(key > mark) if simple else branch_for(kind, marks, 0, count, key)
            branches[unsigned(entry & LOW_HALF)] = missing if key == MISSING_RANK else branch
            gaps += key == MISSING_RANK
    return gaps


@inlined
def deal_two(stack: Stack, spare: Spare, start: int, size: int, counts: Floats) -> None:
    """Split in place, stably and without jumps: write each row to both sides, and advance one."""
    ids, labels, weights = stack.ids[start:], stack.labels[start:], stack.weights[start:]
    left, right = 0, 0
    for at in range(size):
        branch, row, label, weight = int64(spare.branches[at]), ids[at], labels[at], weights[at]
        counts[unsigned(branch), unsigned(label)] += weight
        spare.moved[at] = (right if branch else left) << 1 | branch
        here, there = unsigned(left), unsigned(right)
        ids[here], labels[here], weights[here] = row, label, weight
        spare.ids[there], spare.labels[there], spare.weights[there] = row, label, weight
        left, right = left + 1 - branch, right + branch
    for at in range(right):
        to = unsigned(left + at)
        ids[to], labels[to], weights[to] = spare.ids[at], spare.labels[at], spare.weights[at]
    spare.offsets[0], spare.offsets[1], spare.offsets[2] = start, start + left, start + size


@inlined
def deal_list_in_two(entries: Array, spare: Spare) -> None:
    moved, aside = spare.moved, spare.entries
    left, right = 0, 0
    for at in range(len(entries)):
        prefetch(moved, row_ahead(entries, at))
        entry = entries[at]
        move = moved[unsigned(entry & LOW_HALF)] & LOW_HALF
        entry = entry & ~LOW_HALF | move >> 1
        entries[unsigned(left)] = aside[unsigned(right)] = entry
        left, right = left + 1 - (move & 1), right + (move & 1)
    for at in range(right):
        entries[unsigned(left + at)] = aside[at]


@inlined
def measure_many(stack: Stack, spare: Spare, start: int, size: int, branches: int) -> int:
    """Find each child's known rows, share and place. Returns where the last child will end."""
    for branch in range(branches):
        spare.sizes[branch], spare.shares[branch] = 0, 0.0
    gaps, known = 0, 0.0
    for at in range(size):
        branch = spare.branches[at]
        if branch == BLEND:
            spare.moved[at] = gaps
            gaps += 1
        else:
            spare.moved[at] = spare.sizes[branch]
            spare.sizes[branch] += 1
            spare.shares[branch] += stack.weights[start + at]
            known += stack.weights[start + at]
    spare.offsets[0] = start
    for branch in range(branches):
        spare.shares[branch] /= known
        rows = spare.sizes[branch] + (gaps if spare.sizes[branch] else 0)
        spare.offsets[branch + 1] = spare.offsets[branch] + rows
    return int(spare.offsets[branches])


@inlined
def _children(spare: Spare, position: int, branches: int) -> tuple[int, int]:
    branch = spare.branches[position]
    return (0, branches) if branch == BLEND else (branch + 0, branch + 1)


@inlined
def _new_position(spare: Spare, position: int, branch: int) -> int:
    """In a child, the rows that blend follow those that do not."""
    blends = spare.branches[position] == BLEND
    return int(spare.moved[position] + (spare.sizes[branch] if blends else 0))


@inlined
def deal_many(stack: Stack, spare: Spare, start: int, size: int, counts: Floats) -> None:
    for at in range(size):
        spare.ids[at], spare.labels[at] = stack.ids[start + at], stack.labels[start + at]
        spare.weights[at] = stack.weights[start + at]
    for at in range(size):
        low, high = _children(spare, at, len(counts))
        for branch in range(low, high):
            if spare.sizes[branch]:
                to = spare.offsets[branch] + _new_position(spare, at, branch)
                share = spare.shares[branch] if spare.branches[at] == BLEND else 1.0
                stack.ids[to], stack.labels[to] = spare.ids[at], spare.labels[at]
                stack.weights[to] = spare.weights[at] * share
                counts[branch, spare.labels[at]] += spare.weights[at] * share


@inlined
def deal_list_to_many(entries: Array, spare: Spare, start: int, size: int, branches: int) -> None:
    for at in range(size):
        spare.entries[at] = entries[start + at]
    for branch in range(branches):
        spare.cursors[branch] = spare.offsets[branch]
    for entry in spare.entries[:size]:
        position = entry & LOW_HALF
        low, high = _children(spare, position, branches)
        for branch in range(low, high):
            if spare.sizes[branch]:
                renumbered = entry & ~LOW_HALF | _new_position(spare, position, branch)
                entries[spare.cursors[branch]] = renumbered
                spare.cursors[branch] += 1


@inlined
def deal_lists(
    listed: Ints, constant: Bools, stack: Stack, spare: Spare, start: int, size: int, ways: int
) -> None:
    """``ways`` is 0 after :func:`deal_two`, and the number of branches after :func:`deal_many`."""
    for place in range(len(listed)):
        if constant[listed[place]]:
            continue
        if ways:
            deal_list_to_many(stack.lists[place], spare, start, size, ways)
        else:
            deal_list_in_two(stack.lists[place, start : start + size], spare)
