"""The settings ``monotone`` and ``positive``, which mean the same in each learner that has them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Label, Schema
from clearwood.errors import ClearwoodError, in_spelling
from clearwood.learners.imbalance.threshold import usual_positive
from clearwood.learners.settings import by_column, check_by_column, check_choice

Monotone: TypeAlias = Mapping[Any, str] | str | None

RISING, FALLING, AUTO = 1, -1, 0  # AUTO leaves the direction for the learner to find
PEAK, VALLEY = 2, -2  # the sign is the direction before the turn
_TURNING = {"peak": PEAK, "valley": VALLEY}
_STRAIGHT = {"rising": RISING, "falling": FALLING, "auto": AUTO}
_DIRECTIONS = _STRAIGHT | _TURNING


def check_monotone(monotone: Any, *, may_turn: bool = False) -> None:
    """All that can be checked without a table. ``may_turn`` allows a peak or a valley."""
    if not (isinstance(monotone, str) and monotone == "auto"):
        check_by_column("monotone", monotone, "'rising', 'falling' or 'auto'")
        for column, direction in (monotone or {}).items():
            if not may_turn and isinstance(direction, str) and direction in _TURNING:
                raise ClearwoodError(
                    f"monotone for {column!r} cannot be {direction!r} in a tree. Give 'rising', "
                    "'falling' or 'auto', or fit a scorecard or an additive model."
                )
            choices = _DIRECTIONS if may_turn else _STRAIGHT
            check_choice(f"monotone for {column!r}", direction, choices)


def directions_of(schema: Schema, monotone: Monotone) -> dict[int, int]:
    """RISING, FALLING, PEAK, VALLEY or AUTO, by the index of each constrained column."""
    if isinstance(monotone, str):
        given = enumerate(schema.columns[: schema.given])
        return {at: AUTO for at, column in given if column.kind not in (Kind.NOMINAL, Kind.TEXT)}
    directions = {}
    for index, direction in by_column(schema, "monotone", monotone).items():
        column = schema.columns[index]
        if column.kind is Kind.NOMINAL:
            setting = in_spelling("monotone", "--rising or --falling")
            how = in_spelling("ordinal_features", "--ordinal COL=LOW,...,HIGH")
            raise ClearwoodError(
                f"{setting} names {column.name!r}, whose levels have no order. "
                f"Declare it ordinal with {how}, or leave it free."
            )
        if column.kind is Kind.TEXT or column.source:
            raise ClearwoodError(
                f"{column.source or column.name!r} is free text, which has no order. Give it no "
                "direction."
            )
        directions[index] = _DIRECTIONS[direction]
    return directions


def direction_name(direction: int) -> str:
    return next(name for name, known in _DIRECTIONS.items() if known == direction)


def turns(direction: int) -> bool:
    return direction in _TURNING.values()


def rise_signs(direction: int, bins: int, turn: int | None) -> Array:
    """The sign that the risk's change from each bin to the next must have, with a turn in a bin."""
    way = int(np.sign(direction))
    return np.where(np.arange(bins - 1) < (bins if turn is None else turn), way, -way)


def nearest_in_shape(risks: Floats, weights: Floats, way: float, turn: int | None) -> Floats:
    """By weighted least squares: values that go ``way`` up to the bin ``turn``, and then back."""
    from scipy.optimize import isotonic_regression  # slow to import, and trees need none of it

    def rising(part: slice) -> Floats:
        nearest = isotonic_regression(way * risks[part], weights=weights[part] + 1e-9).x
        return np.asarray(way * np.maximum.accumulate(nearest))

    if turn is None or turn >= len(risks) - 1:
        return rising(np.s_[:])
    return np.asarray(np.r_[rising(np.s_[: turn + 1]), rising(np.s_[:turn:-1])[::-1]])


def best_turn(risks: Floats, weights: Floats, direction: int) -> int:
    """The bin at the top of the peak, or the bottom of the valley, that is nearest to these."""
    way = int(np.sign(direction))
    shapes = np.array([nearest_in_shape(risks, weights, way, at) for at in range(len(risks))])
    misses = (shapes - risks) ** 2 @ weights
    best = shapes[np.argmax(misses <= misses.min() * (1 + 1e-9) + 1e-12)]
    return int((way * best).round(9).argmax())


def keeps_shape(risks: Floats, direction: int) -> bool:
    turn = int((direction * risks).argmax()) if turns(direction) else None
    return bool((np.diff(risks) * rise_signs(direction, len(risks), turn) >= 0).all())


def positive_class(sample: Sample, positive: Label) -> int:
    """The code of the class that was named, or else of the one that an evaluation would choose.

    That is judged on the whole table, so that no fold, weighting or resampling turns it round.
    """
    if positive is not None:
        return sample.table.schema.class_code(positive, "positive")
    return usual_positive(replace(Sample.of(sample.table.real or sample.table), costs=sample.costs))
