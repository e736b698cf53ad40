"""Turning a column into one byte per row."""

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.kernels.compile import kernel, unsigned
from clearwood.kernels.sorting import LOW_HALF, MISSING_RANK


@kernel
def code_small_integers(values: Floats, most: int, codes: Array) -> tuple[int, int]:
    """Code whole numbers of a range under ``most`` with no sort. Gives the lowest, and the keys.

    The keys are 0 if the column is not of that kind.
    """
    low, high = np.inf, -np.inf
    for value in values:
        if not np.isnan(value):
            low, high = min(low, value), max(high, value)
            if value != np.floor(value) or high - low >= most or abs(value) > 2.0**50:
                return 0, 0
    if low > high:
        low = high = 0.0
    for row in range(len(values)):
        codes[row] = 0 if np.isnan(values[row]) else int(values[row] - low) + 1
    return int(low), int(high - low) + 1


@kernel
def code_by_weight(
    entries: Array, weights: Floats, most: int, codes: Array, first_rows: Array, last_rows: Array
) -> int:
    """Cut a sorted list into at most ``most`` bins of about equal weight, and give their number.

    Only rows of positive weight count. Few enough distinct values get a bin each; so does a heavy
    one, and the bins that are left are shared among the weight that is left.
    """
    values, remaining, previous = 0, 0.0, -1
    for entry in entries:
        weight = weights[unsigned(entry & LOW_HALF)]
        if weight > 0 and entry >> 32 != MISSING_RANK:
            values, remaining = values + (entry >> 32 != previous), remaining + weight
            previous = entry >> 32
    bins, filled, quota, previous = 0, 0.0, 0.0, -1
    for entry in entries:
        row, rank = unsigned(entry & LOW_HALF), entry >> 32
        codes[row] = 0
        if weights[row] == 0 or rank == MISSING_RANK:
            continue
        if rank != previous:
            if bins < most and (filled >= quota * (1 - 1e-9) or values <= most - bins):
                first_rows[bins], filled, quota = row, 0.0, remaining / (most - bins)
                bins += 1
            values, previous = values - 1, rank
        codes[row], last_rows[bins - 1] = bins, row
        filled, remaining = filled + weights[row], remaining - weights[row]
    return bins
