"""A fitted direction as a test that can be read. Its numbers are fixed as they will print."""

import math
from typing import NamedTuple, Self

import numpy as np

from clearwood.arrays import Bools, Floats, Ints
from clearwood.data.table import Table
from clearwood.kernels.directions import Terms, best_cut
from clearwood.kernels.grower import Limits
from clearwood.kernels.nodes import LINEAR
from clearwood.learners.trees.grower import OpenNode
from clearwood.learners.trees.keyed import Test
from clearwood.learners.trees.thresholds import shortest_decimal

_MOST_DIGITS = 3
_DIGIT_SHARE = 0.002  # of the gain, that a further digit must add however many rows there are


class NodeRows(NamedTuple):
    """A node that is about to be split, and its best test on one column."""

    rows: Ints
    labels: Ints
    weights: Floats
    counts: Floats
    weight: float
    entropy: float  # in bits, times the weight; and so is the gain
    column: int
    gain: float

    @classmethod
    def of(cls, node: OpenNode, test: Test) -> Self:
        counts = [count for count in node.counts.tolist() if count > 0]
        weight = sum(counts)
        entropy = sum([count * math.log2(weight / count) for count in counts])
        return cls(*node, weight, entropy, test.column, test.gain)


class LinearCut(NamedTuple):
    columns: list[int]
    coefficients: tuple[float, ...]
    sums: Floats  # by row of the node, added up as routing does it
    gain: float
    low: float  # the sums on either side
    high: float
    missing_below: bool


def short_cut(
    table: Table, node: NodeRows, answer: Terms, terms: int, limits: Limits, digit_penalty: float
) -> LinearCut | None:
    """Round the coefficients first and cut after, so that the gain is the printed test's."""
    columns, exact = _scaled(table, answer, terms)
    if not all(1e-300 < abs(coefficient) < 1e300 for coefficient in exact):
        return None
    values = [table.values[:, column][node.rows] for column in columns]
    # 0.1 + 0.2 and 0.3 must take one branch, as they would for a reader or in exact decimals.
    noise = 1e-12 * float(np.abs(exact) @ np.fmax.reduce(np.abs(values), axis=1))
    part = (
        node.labels,
        node.weights,
        max(limits.min_weight, 1e-10 * node.weight),
        limits.logs,
        node.counts,
    )
    best, most = None, 0.0
    for coefficients, digits in _roundings(exact).items():
        sums = coefficients[0] * values[0]
        for coefficient, column in zip(coefficients[1:], values[1:], strict=True):
            sums += coefficient * column
        found = best_cut(sums, sums.argsort(), noise, *part, np.empty(len(node.counts)))
        cut = LinearCut(columns, coefficients, sums, *found)
        worth = cut.gain * (1 - _DIGIT_SHARE * digits) - digit_penalty * (digits - 1)
        if worth > most:
            best, most = cut, worth
        if cut.gain >= node.entropy * (1 - 1e-9):
            break
    return best


def _roundings(exact: list[float]) -> dict[tuple[float, ...], float]:
    """Ever finer coefficients, with their digits. The numbers on coins count as less than one."""
    roundings = {tuple(map(_coin, exact)): 0.75}
    for digits in range(1, _MOST_DIGITS + 1):
        roundings.setdefault(tuple(float(f"{number:.{digits - 1}e}") for number in exact), digits)
    return roundings


def _coin(number: float) -> float:
    """About the nearest of 1, 2, 5, 10, 20 and so on, which are a third of a decade apart."""
    power, third = divmod(round(3 * math.log10(abs(number))), 3)
    return math.copysign(float(f"{(1, 2, 5)[third]}e{power}"), number)


def _scaled(table: Table, answer: Terms, terms: int) -> tuple[list[int], list[float]]:
    """The most influential column counts once. What is added comes before what is taken away."""
    columns, fitted, influences = (part[:terms].tolist() for part in answer)
    schema = table.schema
    names = [schema.names[column] if schema.named else column for column in columns]
    order = sorted(range(terms), key=names.__getitem__)
    unit = fitted[max(order, key=lambda term: round(abs(influences[term]), 6))] or math.nan
    order.sort(key=lambda term: fitted[term] / unit < 0)
    return [columns[term] for term in order], [fitted[term] / unit for term in order]


def linear_test(cut: LinearCut, node: NodeRows) -> tuple[Test, Bools]:
    """The test, and each row's branch. If no value is missing, one would go the heavier way."""
    threshold = shortest_between(cut.low, cut.high)
    below, absent = cut.sums <= threshold, np.isnan(cut.sums)
    seen, missing_below = bool(absent.any()), cut.missing_below
    if not seen:
        missing_below = node.weights[below].sum() > node.weight * (0.5 - 1e-9)
    pairs = [number for pair in zip(cut.columns, cut.coefficients, strict=True) for number in pair]
    marks, missing = (threshold, *pairs), int(not missing_below)
    test = Test(LINEAR, cut.columns[0], marks, (), missing, gain=cut.gain, saw_missing=seen)
    return test, ~(below | absent if missing_below else below)


def shortest_between(low: float, high: float) -> float:
    """The shortest decimal between two sums, kept clear of both so that no rounding can matter."""
    margin = high / 100 - low / 100
    return shortest_decimal(low + margin, high - margin)
