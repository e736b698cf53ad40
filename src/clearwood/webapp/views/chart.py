"""Where a column's bars, rates and cuts go on its chart. Positions are shares of its size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, groupby, pairwise
from typing import NamedTuple

import numpy as np

from clearwood.session import ColumnView

_STOPS, _TICKS, _MOST_LEVELS = 150, 6, 80
_DAY = 86_400  # dates are in seconds


class Stop(NamedTuple):
    """Where a slider can rest, as ``sliders.js`` reads it."""

    value: float
    at: float
    text: str


class Span(NamedTuple):
    left: float
    right: float
    rate: float | None
    rows: float = 0
    text: str = ""


@dataclass(frozen=True)
class Chart:
    bars: list[Span]
    lines: list[Span]
    ticks: list[Stop]
    cuts: list[Stop] = field(default_factory=list)
    stops: list[Stop] = field(default_factory=list)

    @property
    def top_rate(self) -> float:
        return min(1.2, 1.35 * max((line.rate or 0 for line in self.lines), default=0)) or 1.0

    @property
    def top_rows(self) -> float:
        return max(bar.rows for bar in self.bars) or 1.0


def chart_of(column: ColumnView, text: Callable[[float], str]) -> Chart | None:
    """``text`` writes a value of the column."""
    if column.bars:
        return _along_axis(column, text)
    return _of_levels(column) if column.levels else None


def _along_axis(column: ColumnView, text: Callable[[float], str]) -> Chart:
    first_cut = min(column.cuts, default=math.inf)
    bars = [*dropwhile(lambda x: not x.rows and x.high < first_cut, column.bars)] or [*column.bars]
    low, high = bars[0].low, bars[-1].high
    is_ordinal = column.kind == "ordinal"

    def at(value: float) -> float:
        return round(min(max((value - low) / (high - low), 0), 1), 4)

    def stops(values: Sequence[float]) -> list[Stop]:
        return [Stop(x, at(x + shift), "up to " * is_ordinal + text(x)) for x in values]

    shift = 0.5 * is_ordinal  # a cut follows its level's bar
    cuts, ticks = stops(column.cuts), _round_values(column, low, high, _TICKS)
    rounds = [x for x in _round_values(column, low, high, _STOPS) if x + shift < high]
    edges = pairwise([0, *(cut.at for cut in cuts), 1])
    return Chart(
        bars=[Span(at(bar.low), at(bar.high), bar.rate, bar.rows) for bar in bars],
        lines=[Span(*ends, line.rate) for ends, line in zip(edges, column.lines, strict=False)],
        ticks=[Stop(x, at(x), text(x)) for x in ticks],
        cuts=cuts,
        stops=stops(sorted({*rounds, *column.cuts})),
    )


def _of_levels(column: ColumnView) -> Chart:
    """The commonest levels, those of a line side by side."""
    levels = sorted(column.levels, key=lambda level: -level.rows)[:_MOST_LEVELS]
    levels.sort(key=lambda level: level.group)
    bars, lines, width = list[Span](), list[Span](), 1 / len(levels)
    for group, members in groupby(levels, key=lambda level: level.group):
        left = len(bars) * width
        for level in members:
            start, name = len(bars) * width, "missing" if level.level is None else level.level
            bars.append(Span(start, start + width, level.rate, level.rows, name))
        lines.append(Span(left, bars[-1].right, column.lines[group].rate))
    return Chart(bars, lines, [])


def round_top(highest: float) -> float:
    """The end of an axis from 0: the least number that reaches so far and halves neatly."""
    if highest <= 0:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(highest))
    return next(n * unit for n in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10) if n * unit >= highest)


def _round_values(column: ColumnView, low: float, high: float, most: int) -> list[float]:
    """At most so many: multiples of 1, 2 or 5 times a power of ten, or the ends of months."""
    unit = column.step
    if column.kind == "date":
        if high - low > most * 10 * _DAY:
            first, last = np.array([low, high]).astype("M8[s]").astype("M8[M]").astype(int)
            months = (last - first) / most
            stride = next((n for n in (1, 3, 6) if n >= months), 12 * math.ceil(months / 12))
            starts = np.arange(first // stride + 1, last // stride + 1) * stride
            return list((starts.astype("M8[M]").astype("M8[s]").astype(float) - _DAY).tolist())
        unit = max(unit, 1, *(n for n in (60, 3600, _DAY) if n * most <= 3 * (high - low)))
    least = (high - low) / most / (unit or 1)
    power = math.floor(math.log10(max(least, 1) if unit else least))
    step = next(n * 10.0**power for n in (1, 2, 5, 10) if n * 10.0**power >= least) * (unit or 1)
    multiples = range(math.floor(low / step) + 1, math.floor(high / step) + 1)
    return [round(n * step, max(-power, 0)) for n in multiples]
