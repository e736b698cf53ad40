"""What a worker does to the rows of one partition: hash, bin, draw, route and count them."""

import math
from typing import Any, NamedTuple

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned

EDGES = 256  # the room for one column's edges; the search below takes 8 steps
BLOCK = 512  # rows that go down together, so that their waits for memory overlap
DROPPED, BLENDED = -1, -2
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_NORMAL_FROM = 500.0  # a Poisson count with a higher mean is drawn as a normal one


class Paths(NamedTuple):
    """The ways from the root to some wanted nodes, which are numbered first.

    At any other node ``n``, a row with the code ``c`` in ``columns[n]`` goes to
    ``moves[starts[n] + c]``. That is a node, DROPPED, or BLENDED: to each of the nodes
    ``forks[fork_starts[n] : fork_starts[n + 1]]``, with its share.
    """

    wanted: int
    root: int
    columns: Ints
    starts: Ints
    moves: Ints
    fork_starts: Ints
    forks: Ints
    shares: Floats


@inlined
def _scrambled(bits: Any) -> Any:
    """The finaliser of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def add_hashes(values: Floats, bits: Array, salt: int, hashes: Array) -> None:
    """Add a column to each row's hash. A gap adds nothing, and columns may come in any order."""
    for row in range(len(values)):
        mixed = _scrambled(bits[row] + np.uint64(salt) * _GOLDEN)
        hashes[row] += np.uint64(0) if np.isnan(values[row]) else mixed


@kernel
def code_by_edges(values: Floats, edges: Floats, codes: Array, extremes: Floats) -> None:
    """Code a value as 1 + the edges that it reaches, and note each code's least and greatest.

    ``edges`` is padded with infinities to EDGES. A gap has the code 0.
    """
    for row in range(len(values)):
        value, key = values[row], 0
        for shift in range(8):
            step = 128 >> shift
            key += step * int64(edges[unsigned(key + step - 1)] <= value)
        codes[row] = 0 if np.isnan(value) else key + 1
        if value < extremes[0, unsigned(key)]:
            extremes[0, unsigned(key)] = value
        if value > extremes[1, unsigned(key)]:
            extremes[1, unsigned(key)] = value


@kernel
def draw_lots(seed: int, first: int, lots: Floats) -> None:
    """A number from 0 to 1 for each row, which depends only on the seed and the row's position."""
    start = _scrambled(np.uint64(seed))
    for row in range(len(lots)):
        bits = _scrambled(start + np.uint64(first + row) * _GOLDEN)
        lots[row] = (int64(bits >> np.uint64(11)) + 0.5) * 2.0**-53


@kernel
def poisson(lots: Floats, means: Floats, counts: Floats) -> None:
    """The Poisson count that each lot stands for."""
    last_mean, none = 0.0, 1.0
    for row in range(len(lots)):
        lot, mean = lots[row], means[row]
        if mean > _NORMAL_FROM:  # Tukey's lambda distribution stands in for the normal quantile
            counts[row] = np.rint(mean + 4.91 * (lot**0.14 - (1 - lot) ** 0.14) * math.sqrt(mean))
            continue
        if mean != last_mean:
            last_mean, none = mean, math.exp(-mean)
        count, chance = 0, none
        while lot > chance > 0:
            count += 1
            lot, chance = lot - chance, chance * mean / count
        counts[row] = count


@kernel
def route(paths: Paths, codes: Array, weights: Floats, ends: Ints, moving: Ints) -> None:
    """Write each row's wanted node, or DROPPED or BLENDED. A row of no weight is dropped."""
    wanted, columns, starts, moves = paths.wanted, paths.columns, paths.starts, paths.moves
    for start in range(0, len(ends), BLOCK):
        count = 0
        for row in range(start, min(start + BLOCK, len(ends))):
            end = paths.root if weights[row] > 0 else DROPPED
            ends[row], moving[unsigned(count)] = end, row
            count += end >= wanted
        while count:
            still = 0
            for turn in range(count):
                at = unsigned(moving[turn])
                node = unsigned(ends[at])
                end = moves[unsigned(starts[node] + int64(codes[at, unsigned(columns[node])]))]
                ends[at], moving[unsigned(still)] = end, at
                still += end >= wanted
            count = still


@kernel
def spread(
    paths: Paths, codes: Array, rows: Array, found: Ints, fractions: Floats, stack: Floats
) -> int:
    """Follow every path of the rows that blend, and give how many reach a wanted node.

    As far as there is room, each writes its row and node to ``found``, and its fraction.
    """
    count = 0
    for row in rows:
        stack[0, 0], stack[0, 1], depth = paths.root, 1.0, 1
        while depth:
            depth -= 1
            node, fraction, last = int(stack[depth, 0]), stack[depth, 1], 0
            while node >= paths.wanted:
                code = int64(codes[row, paths.columns[node]])
                last, node = node, int64(paths.moves[paths.starts[node] + code])
            if node == BLENDED:
                for fork in range(paths.fork_starts[last], paths.fork_starts[last + 1]):
                    stack[depth, 0] = paths.forks[fork]
                    stack[depth, 1] = fraction * paths.shares[fork]
                    depth += 1
            elif node != DROPPED:
                if count < len(fractions):
                    found[0, count], found[1, count], fractions[count] = row, node, fraction
                count += 1
    return count


@kernel
def group(ends: Ints, bounds: Array, order: Ints) -> None:
    """A counting sort. ``bounds`` comes zeroed, with 3 more entries than there are wanted nodes.

    Node ``n`` gets ``order[bounds[n + 1] : bounds[n + 2]]``; the rows that reach none come first.
    """
    for end in ends:
        bounds[unsigned(max(end, DROPPED) + 3)] += 1
    for at in range(1, len(bounds)):
        bounds[at] += bounds[at - 1]
    for at in range(len(ends)):
        cursor = unsigned(max(ends[at], DROPPED) + 2)
        order[unsigned(bounds[cursor])] = at
        bounds[cursor] += 1


@kernel
def count_into(
    histograms: Floats,
    starts: Array,
    bounds: Array,
    rows: Ints,
    codes: Array,
    labels: Array,
    weights: Floats,
    fractions: Floats,
) -> None:
    """Add ``rows``, which are grouped by node, so that one histogram at a time is in the cache.

    If there are ``fractions``, they are summed in the last entry of each line.
    """
    width, columns = histograms.shape[2], codes.shape[1]
    for node in range(len(histograms)):
        lines = histograms[node]
        for turn in range(bounds[node], bounds[node + 1]):
            at = unsigned(rows[turn])
            row, label, weight = codes[at], unsigned(labels[at]), weights[at]
            for column in range(columns):
                lines[unsigned(starts[column] + int64(row[column])), label] += weight
            for column in range(columns if len(fractions) else 0):
                line = unsigned(starts[column] + int64(row[column]))
                lines[line, unsigned(width - 1)] += fractions[at]
