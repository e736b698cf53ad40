"""Naive Bayes: class moments of numeric columns, and the log scores of rows.

Rows go in blocks, and each block column by column, which suits a table in either order.
"""

import numpy as np

from clearwood.arrays import Floats, Ints
from clearwood.kernels.compile import kernel, unsigned
from clearwood.kernels.nodes import Cells

_BLOCK = 256
_ABREAST = 16  # columns that take turns, since rows of one class wait for each other's sums
FARTHEST = 1e100  # deviations from a mean; any more could overflow when squared


@kernel
def find_ranges(cells: Cells, rows: Ints, columns: Ints, lowest: Floats, highest: Floats) -> None:
    """Widen each column's range to hold its known values."""
    values, row_step, column_step = cells
    for start in range(0, len(rows), _BLOCK):
        for place, column in enumerate(columns):
            low, high = lowest[place], highest[place]
            for row in rows[start : start + _BLOCK]:
                value = values[unsigned(row * row_step + column * column_step)]
                low, high = value if value < low else low, value if value > high else high
            lowest[place], highest[place] = low, high


@kernel
def add_moments(
    cells: Cells,
    rows: Ints,
    labels: Ints,
    weights: Floats,
    columns: Ints,
    centres: Floats,
    scales: Floats,
    sums: Floats,
) -> None:
    """By column and class, sum the weight, d and d squared, where d = (x - centre) * scale."""
    values, row_step, column_step = cells
    for start in range(0, len(rows), _BLOCK):
        for first in range(0, len(columns), _ABREAST):
            for at in range(unsigned(start), unsigned(min(start + _BLOCK, len(rows)))):
                row, label, weight = rows[at] * row_step, unsigned(labels[at]), weights[at]
                for place in range(unsigned(first), unsigned(min(first + _ABREAST, len(columns)))):
                    value = values[unsigned(row + columns[place] * column_step)]
                    if not np.isnan(value):
                        distance = value * scales[place] - centres[place, label] * scales[place]
                        sums[place, label, 0] += weight
                        sums[place, label, 1] += weight * distance
                        sums[place, label, 2] += weight * distance * distance


@kernel
def add_gaussians(
    cells: Cells, rows: Ints, columns: Ints, terms: Floats, buffer: Floats, scores: Floats
) -> None:
    """Add log densities to ``scores`` (class x row).

    ``terms`` holds, by column and class: the mean, 1 / deviation, and the log density at the mean.
    """
    values, row_step, column_step = cells
    for start in range(0, len(rows), len(buffer)):
        block = rows[start : start + len(buffer)]
        for place, column in enumerate(columns):
            for at in range(len(block)):
                buffer[at] = values[unsigned(block[at] * row_step + column * column_step)]
            for label in range(len(scores)):
                term, score = terms[place, label], scores[label, start : start + len(block)]
                mean, inverse, peak = term[0], term[1], term[2]
                for at in range(len(block)):
                    z = abs(buffer[at] - mean) * inverse
                    z = FARTHEST if z > FARTHEST else z
                    score[at] += 0.0 if np.isnan(z) else peak - 0.5 * z * z
