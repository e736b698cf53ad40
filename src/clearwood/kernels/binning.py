"""Turning a column into a small code for each row: 0 where it is missing, else 1 + its bin."""

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.kernels.compile import kernel, unsigned

_BLOCK = 2048  # so many values fit in the processor's nearest cache
_FEW_EDGES = 20


@kernel
def merge_equal(values: Floats, weights: Floats) -> int:
    """Move each known value of a sorted column to the front once, with the sum of its weights."""
    count = 0
    for at in range(len(values)):
        if count and values[at] == values[count - 1]:
            weights[count - 1] += weights[at]
        elif not np.isnan(values[at]):
            values[count], weights[count] = values[at], weights[at]
            count += 1
    return count


@kernel
def quantile_starts(weights: Floats, starts: Array) -> int:
    """Group distinct values into at most ``len(starts)`` bins of about equal weight.

    Writes the first value of each bin, and returns the bins. A heavy value gets a bin to itself,
    and the bins that are left share the weight that is left: weights 9, 1, 1, 1, 1 and three bins
    give the starts 0, 1, 3.
    """
    remaining = 0.0
    for at in range(len(weights)):
        remaining += weights[at]
    bins, filled, quota = 0, 0.0, 0.0
    for at in range(len(weights)):
        unused = len(starts) - bins
        if unused and (filled >= quota * (1 - 1e-9) or len(weights) - at <= unused):
            starts[bins], filled, quota = at, 0.0, remaining / unused
            bins += 1
        filled, remaining = filled + weights[at], remaining - weights[at]
    return bins


@kernel
def count_edges(values: Floats, edges: Floats, first: int, codes: Array) -> None:
    """Code each value as ``first`` + the ``edges`` below it, or 0 where it is missing.

    Each step is taken for a block of rows together, and no jump depends on a value. A few edges are
    compared one by one, with many values at a time; more are searched by halves.
    """
    for start in range(0, len(values), _BLOCK):
        block, below = values[start : start + _BLOCK], codes[start : start + _BLOCK]
        for at in range(len(block)):
            below[at] = 0
        for place in range(len(edges) if len(edges) <= _FEW_EDGES else 0):
            edge = edges[place]
            for at in range(len(block)):
                below[at] += block[at] > edge
        answers = len(edges) + 1 if len(edges) > _FEW_EDGES else 1  # that are open, from ``below``
        while answers > 1:
            half = answers >> 1
            probes, answers = edges[half - 1 :], answers - half
            for at in range(len(block)):
                # By the sign's bit, since the compiler would make a jump of a comparison.
                excess = np.float64(probes[unsigned(below[at])] - block[at] + 0.0)
                below[at] += half & excess.view(np.int64) >> 63
        for at in range(len(block)):
            below[at] = 0 if np.isnan(block[at]) else below[at] + first


@kernel
def find_extremes(values: Floats, codes: Array, lowest: Floats, highest: Floats) -> None:
    """The lowest and highest value of each code; infinities where it has none."""
    for code in range(len(lowest)):
        lowest[code], highest[code] = np.inf, -np.inf
    for at in range(len(values)):
        value, code = values[at], unsigned(codes[at])
        if value < lowest[code]:
            lowest[code] = value
        if value > highest[code]:
            highest[code] = value
