"""The row loops of additive models and cards: scores looked up by cell, and sums by cell.

The cells of several terms lie end to end. A term on one column has a cell for each of its codes.
A term on two columns has coarser bins, and a row's cell is the sum of one lookup for each column:
with 2 x 3 bins, the first column's lookup holds 0s and 3s, and the second's 0s, 1s and 2s.
"""

import math
from typing import NamedTuple

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.histogram import Counter, add_column

# A row's amounts are whole multiples of this. With whole weights every sum is then exact, and so
# the same in any order of rows, on any number of workers, and for a weight as for repeats.
QUANTUM = 2.0**-26
ROUNDER = 1.5 * 2.0**52 * QUANTUM  # a sum this large keeps no finer digits


class Layout(NamedTuple):
    starts: Array  # where each term's cells start, and where the last end
    columns: Array  # term x 2: its places among the codes; the second is -1 for one column
    lookup_starts: Array  # term x 2: where the lookup of each column of a pair starts
    lookups: Array
    widest: int  # the most cells of any term


@inlined
def _pair_cells(codes: Array, layout: Layout, term: int, cells: Array) -> bool:
    """Whether the term is a pair. If so, fill in each row's cell."""
    if layout.columns[term, 1] < 0:
        return False
    one, other = codes[layout.columns[term, 0]], codes[layout.columns[term, 1]]
    of_one = layout.lookups[layout.lookup_starts[term, 0] :]
    of_other = layout.lookups[layout.lookup_starts[term, 1] :]
    for row in range(len(cells)):
        cells[row] = of_one[unsigned(one[row])] + of_other[unsigned(other[row])]
    return True


@kernel
def add_scores(
    codes: Array, layout: Layout, base: Floats, tables: Floats, buffer: Array, scores: Floats
) -> None:
    """Write ``base`` plus every term to ``scores``, output x row. ``tables`` is output x cell."""
    for output in range(len(scores)):
        totals, constant = scores[output], base[output]
        for row in range(len(totals)):
            totals[row] = constant
    for term in range(len(layout.columns)):
        paired = _pair_cells(codes, layout, term, buffer)
        cells = buffer if paired else codes[layout.columns[term, 0]]
        for output in range(len(scores)):
            table, totals = tables[output, layout.starts[term] :], scores[output]
            for row in range(len(cells)):
                totals[row] += table[unsigned(cells[row])]


@kernel
def logistic_derivatives(
    scores: Floats, labels: Ints, positive: int, weights: Floats, amounts: Floats
) -> float:
    """Write each row's y - p and p (1 - p) to ``amounts``, and give the loss, all weighted."""
    gradients, hessians, loss = amounts[0], amounts[1], 0.0
    for row in range(len(scores)):  # calls overlap best in loops of their own
        gradients[row] = math.exp(-abs(scores[row]))
    for row in range(len(scores)):
        hessians[row] = math.log(1 + gradients[row])
    for row in range(len(scores)):
        score, actual, odds = scores[row], labels[row] == positive, gradients[row]
        risk = max(odds, 1.0 * (score > 0)) / (1 + odds)
        own = hessians[row] + max(score, 0.0) - score * actual
        gradients[row] = (actual - risk + ROUNDER - ROUNDER) * weights[row]
        hessians[row] = (risk * (1 - risk) + QUANTUM + ROUNDER - ROUNDER) * weights[row]
        loss += (own + ROUNDER - ROUNDER) * weights[row]
    return loss


@kernel
def add_by_cell(
    codes: Array, layout: Layout, amounts: Floats, buffer: Array, counter: Counter, sums: Floats
) -> None:
    """Add two amounts at a time: ``amounts`` is kind x 2 x row, and ``sums`` kind x 2 * cells."""
    for term in range(len(layout.columns)):
        paired = _pair_cells(codes, layout, term, buffer)
        cells = buffer if paired else codes[layout.columns[term, 0]]
        for kind in range(len(amounts)):
            histogram = sums[kind, 2 * layout.starts[term] : 2 * layout.starts[term + 1]]
            add_column(cells, None, None, (amounts[kind, 0], amounts[kind, 1]), counter, histogram)


@kernel
def add_cross_sums(cells: Array, weights: Floats, sums: Floats) -> None:
    """Add each row's weight to every pair of cells that it is in.

    ``cells`` is column x row, numbered across all columns. ``sums`` is the part of the table below
    its diagonal, row after row: (1, 0), (2, 0), (2, 1), (3, 0) and so on.
    """
    for later in range(len(cells)):
        for earlier in range(later):
            one, other = cells[later], cells[earlier]
            for row in range(len(weights)):
                cell = int64(one[row])
                sums[unsigned((cell * (cell - 1) >> 1) + other[row])] += weights[row]
