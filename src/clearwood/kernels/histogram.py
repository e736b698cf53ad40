"""Adding rows up by bin.

A histogram has a line for each code of a column, and a line has ``width`` sums. A row adds its
amounts to the sums of its line, from its label on:

    class weights           width = classes   label = the class   amounts = (weight,)
    a soft label            as above, with the row listed once for each class that shares it
    gradient and hessian    width = 2         label = 0           amounts = (gradient, hessian)

A node's histogram is those of its columns end to end: column ``c`` has the lines ``starts[c]`` to
``starts[c + 1] - 1``, and the first of them is for its missing values.
"""

from typing import NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.intrinsics import read_ahead, take_flags

_COPIES = 4


class Counter(NamedTuple):
    """The working memory of :func:`add_column`."""

    width: int
    copies: Floats  # all zero between calls
    seen: Array  # by code: set to 1 where a row is added, and left for the caller to clear


def new_counter(lines: int, width: int) -> Counter:
    """For columns of up to so many codes. ``seen`` comes in whole blocks of 64."""
    return Counter(width, np.zeros(_COPIES * lines * width), np.zeros(lines + 63 & -64, np.uint8))


@inlined
def add_column(
    codes: Array,
    rows: Ints | None,
    labels: Ints | None,
    amounts: tuple[Floats, ...],
    counter: Counter,
    sums: Floats,
) -> None:
    """Add ``rows`` to one column's ``sums``. ``labels`` and ``amounts`` are in their order.

    With no ``rows`` every row is added, and with no ``labels`` each has the label 0.
    """
    width, copies, seen = counter
    count = len(codes) if rows is None else len(rows)
    size, done = len(sums), 0
    if count > 16 * size:
        # Neighbours often share a bin, and each would wait for the last: add into four copies.
        done = count // _COPIES * _COPIES
        for start in range(0, done, _COPIES):
            for copy in range(_COPIES):
                at = unsigned(start + copy)
                code = int64(codes[at]) if rows is None else read_ahead(codes, rows, start + copy)
                cell = code * width + (0 if labels is None else labels[at]) + copy * size
                for part in range(len(amounts)):
                    copies[unsigned(cell + part)] += amounts[part][at]
        for cell in range(size):
            for place in range(cell, _COPIES * size, size):
                sums[cell] += copies[unsigned(place)]
                copies[unsigned(place)] = 0.0
            seen[unsigned(cell) // unsigned(width)] |= sums[cell] != 0
    for at in range(unsigned(done), unsigned(count)):
        code = int64(codes[at]) if rows is None else read_ahead(codes, rows, int64(at))
        cell = code * width + (0 if labels is None else labels[at])
        for part in range(len(amounts)):
            sums[unsigned(cell + part)] += amounts[part][at]
        seen[unsigned(code)] = 1


@kernel
def add_node(
    codes: Array,
    starts: Array,
    rows: Ints,
    labels: Ints,
    amounts: tuple[Floats, ...],
    counter: Counter,
    histogram: Floats,
) -> None:
    """Add ``rows`` to the histogram of every column. ``codes`` is by column and row.

    A column of one line is left out: it has no bins, and may have no codes.
    """
    column, width = int64(0), counter.width
    while column < len(codes):
        together = 0
        while together < 4 and column + together < len(codes):
            if starts[column + together + 1] - starts[column + together] == 1:
                break
            together += 1
        if together == 4:
            _add_four(codes, starts, column, rows, labels, amounts, width, histogram)
        elif together:
            sums = histogram[starts[column] * width : starts[column + 1] * width]
            add_column(codes[column], rows, labels, amounts, counter, sums)
            for start in range(0, starts[column + 1] - starts[column], 64):
                take_flags(counter.seen, start)
        column += 4 if together == 4 else 1


@inlined
def _add_four(
    codes: Array,
    starts: Array,
    first: int,
    rows: Ints,
    labels: Ints,
    amounts: tuple[Floats, ...],
    width: int,
    histogram: Floats,
) -> None:
    """Four columns share the reading of each row, and their waits for memory overlap."""
    a, b, c, d = unsigned(first), unsigned(first + 1), unsigned(first + 2), unsigned(first + 3)
    line_a, line_b, line_c, line_d = starts[a], starts[b], starts[c], starts[d]
    for at in range(len(rows)):
        row = unsigned(rows[at])
        for part in range(len(amounts)):
            place, amount = labels[at] + part, amounts[part][at]
            histogram[unsigned((line_a + codes[a, row]) * width + place)] += amount
            histogram[unsigned((line_b + codes[b, row]) * width + place)] += amount
            histogram[unsigned((line_c + codes[c, row]) * width + place)] += amount
            histogram[unsigned((line_d + codes[d, row]) * width + place)] += amount


@kernel
def add_nodes(
    codes: Array,
    starts: Array,
    bounds: Array,
    rows: Ints,
    labels: Ints,
    amounts: tuple[Floats],
    counter: Counter,
    histograms: Floats,
) -> None:
    """The same for several nodes, where ``n`` has the rows from ``bounds[n]`` to the next.

    It takes a column at a time, whose codes then stay in the cache.
    """
    for column in range(len(codes)):
        first, last = starts[column] * counter.width, starts[column + 1] * counter.width
        for node in range(len(histograms)):
            own = slice(bounds[node], bounds[node + 1])
            sums = histograms[node, first:last]
            add_column(codes[column], rows[own], labels[own], (amounts[0][own],), counter, sums)


@kernel
def group_by_node(nodes: Ints, bounds: Array, order: Ints) -> None:
    """A counting sort of rows by their node, where -1 is none.

    ``bounds`` comes zeroed, with 3 more entries than there are nodes. Node ``n`` then has
    ``order[bounds[n + 1] : bounds[n + 2]]``.
    """
    for node in nodes:
        bounds[unsigned(node + 3)] += 1
    for at in range(1, len(bounds)):
        bounds[at] += bounds[at - 1]
    for at in range(len(nodes)):
        cursor = unsigned(nodes[at] + 2)
        order[unsigned(bounds[cursor])] = at
        bounds[cursor] += 1
