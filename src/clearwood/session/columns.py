"""One column of a card or an additive model: its lines, its rows in detail, and new cuts."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Kind
from clearwood.errors import ClearwoodError
from clearwood.models.binned.conditions import bin_levels, term_name
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import MISSING, Axis, Term
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import DAY
from clearwood.session import typed, words
from clearwood.session.cards import (
    Alone,
    as_binned,
    bare_lines,
    binned,
    cuts_of,
    direction_of,
    is_used,
    lexicon_lines,
    lined_bins,
    main_terms,
    shared_bin,
    term_lines,
)
from clearwood.session.state import Moment
from clearwood.session.views import Bar, ColumnView, LevelRow, Line

_BARS, _TAIL, _MOST_SORTED = 50, 0.01, 50_000  # the bars leave out that share at each end


@dataclass(frozen=True, eq=False)
class ColumnLines:
    """One column's lines: the model's own, or else those that it would get alone."""

    model: BinnedModel
    sample: Sample  # of this column alone, with all its levels
    column: Column  # with the levels that the axis knows
    axis: Axis
    shared: int  # the bin whose line takes in the missing values
    term: Term | None

    @classmethod
    def of(cls, model: BinnedModel, sample: Sample, binned: Alone, name: str) -> Self:
        column = words.column_or_word(model.schema, name)
        name, own = column.name, words.column_alone(sample, column)
        if (term := main_terms(model).get(name)) is None:
            if column.pattern or column.kind is Kind.TEXT:
                return cls(model, own, column, Axis(0, np.array([words.CUT])), MISSING, None)
            found = binned[name]
            return cls(model, own, found.lines.column, found.axis, found.shared, None)
        column = model.schema.columns[term.axes[0].column]
        return cls(model, own, column, term.axes[0], shared_bin(model, term), term)

    @property
    def whole(self) -> Column:
        return self.sample.schema.columns[0]

    @cached_property
    def _values(self) -> Floats:
        table = self.sample.table.conform(replace(self.sample.schema, columns=(self.column,)))
        return table.values[:, 0][self.sample.rows]

    def _tally(self, places: Array, size: int) -> Iterator[tuple[float, float | None]]:
        """The weight and the event rate of each place."""
        weights = self.sample.weights
        is_event = self.sample.labels == self.model.positive_class
        sums = (np.bincount(places, each, size)[:size] for each in (weights, weights * is_event))
        for rows, events in zip(*sums, strict=True):
            yield float(rows), float(events / rows) if rows else None

    def view(self) -> ColumnView:
        model, column = self.model, self.column
        if column.pattern or column.kind is Kind.TEXT:
            return self._of_words()
        missing = float(self.sample.weights @ np.isnan(self._values))
        can_turn = column.kind is not Kind.NOMINAL and model.positive is not None
        cuts, bins = (
            tuple(cuts_of(column, self.axis)),
            lined_bins(self.column, self.axis, self.shared),
        )
        is_nominal = column.kind is Kind.NOMINAL
        in_pairs = [t for t in model.terms if len(t.axes) > 1 and self._is_in(t)]
        note = "" if self.term else "It is not in the model. These are the lines it gets alone."
        if in_pairs:
            pairs = "; ".join(term_name(model.schema, term) for term in in_pairs)
            note = f"Changing its lines drops the term{'s' * (len(in_pairs) > 1)} for {pairs}."
        return ColumnView(
            name=column.name,
            kind=column.kind.value,
            used=is_used(model, column.name),
            direction=direction_of(model, column.name),
            directions=("rising", "falling", "peak", "valley") if can_turn else (),
            can_pin=isinstance(model, Scorecard) and self.term is not None,
            lines=tuple(term_lines(model, self.term) if self.term else self._lines_alone()),
            cuts=cuts,
            typed=typed.written(self._groups() if column.has_levels else self.setting(cuts)),
            bars=() if is_nominal else self._bars(),
            step=0 if is_nominal else self._step,
            missing_line=bins.index(self.shared),
            missing_rows=missing,
            levels=tuple(self._levels()) if column.has_levels else (),
            note=note,
        )

    def _of_words(self) -> ColumnView:
        """Free text, or one of its words. Neither has cuts or levels."""
        model, column = self.model, self.column
        lines = term_lines(model, self.term) if self.term else lexicon_lines(model, column.name)
        return ColumnView(
            name=column.name,
            kind=words.kind_name(column),
            used=is_used(model, column.name),
            can_pin=isinstance(model, Scorecard) and self.term is not None,
            lines=tuple(lines) or (tuple(self._lines_alone()) if column.pattern else ()),
        )

    def _is_in(self, term: Term) -> bool:
        return any(self.model.schema.names[axis.column] == self.column.name for axis in term.axes)

    def _lines_alone(self) -> Iterator[Line]:
        sample, axis = self.sample, self.axis
        cells = axis.bins(self._values).astype(np.intp) * sample.n_classes + sample.labels
        counts = np.bincount(cells, sample.weights, axis.size * sample.n_classes)
        by_bin = counts.astype(np.float64).reshape(axis.size, -1)
        return bare_lines(self.column, axis, self.shared, by_bin, self.model.positive_class)

    def _levels(self) -> Iterator[LevelRow]:
        size, bins = len(self.column.levels), lined_bins(self.column, self.axis, self.shared)
        codes = np.fmin(self._values, size).astype(np.intp)
        places = [*self.axis.bins(np.arange(size, dtype=np.float64)).tolist(), MISSING]
        levels, named = [*map(str, self.column.levels), None], {*map(str, self.column.named_levels)}
        for level, at, (rows, rate) in zip(
            levels, places, self._tally(codes, size + 1), strict=True
        ):
            if rows or level in named:
                yield LevelRow(level, rows, rate, bins.index(at or self.shared))

    @cached_property
    def _ordinary(self) -> Array:
        """Whether each row has a value that is neither missing nor special."""
        return np.asarray(self.axis.bins(self._values) >= self.axis.first)

    @cached_property
    def _range(self) -> tuple[float, float, bool]:
        """Of nearly all the values and of every cut; and whether the values are whole."""
        known = self._values[self._ordinary]
        some = known[spread(len(known), _MOST_SORTED)] if len(known) else np.zeros(1)
        ends = np.quantile(some, [_TAIL, 1 - _TAIL], method="nearest")
        low, high = ends if ends[0] < ends[1] else (some.min(), some.max())
        cuts = self.axis.cuts
        margin = (high - low) / _BARS
        low, high = min([low, *cuts[:1] - margin]), max([high, *cuts[-1:] + margin])
        return float(low), float(high), not (some % 1).any()

    @property
    def _step(self) -> float:
        if self.column.kind is Kind.DATE and not (self._values[self._ordinary] % DAY).any():
            return DAY
        return float(self._range[2])

    def _bars(self) -> tuple[Bar, ...]:
        """Of equal width. The first and the last take in the values beyond them."""
        (low, high, _), unit = self._range, self._step
        edges: Array = np.linspace(low, high if high > low else low + 1, _BARS + 1)
        if self.column.has_levels:
            edges = np.arange(len(self.column.levels) + 1) - 0.5
        elif unit:  # each bar has as many whole numbers or days, the last at its upper end
            low = (math.floor(low / unit) - 1) * unit
            width = math.ceil((high - low) / unit / _BARS) * unit
            edges = low + width * np.arange(math.ceil((high - low) / width) + 1.0)
        count = len(edges) - 1
        places = np.where(self._ordinary, np.searchsorted(edges[1:-1], self._values), count)
        tallies = enumerate(self._tally(places, count))
        return tuple(Bar(float(edges[at]), float(edges[at + 1]), *each) for at, each in tallies)

    def _joined(self) -> int | None:
        """The ordinary bin, from 0, that the missing values were put in."""
        is_learned = self.shared >= self.axis.first and MISSING not in self.axis.unknown
        return self.shared - self.axis.first if is_learned else None

    def _groups(self) -> list[list[Any]]:
        named = set(self.column.named_levels)
        levels = bin_levels(self.column, self.axis)[self.axis.first :]
        groups = [
            [*(x for x in group if x in named), *[None] * (at == self._joined())]
            for at, group in enumerate(levels)
        ]
        return list(filter(None, groups))

    def setting(self, cuts: Sequence[float]) -> list[Any]:
        """As ``bins`` takes them. New cuts are tidied, and missing values stay where they were."""
        (low, high, is_whole), old = self._range, cuts_of(self.column, self.axis)
        new = sorted(
            {x if x in old else typed.tidied(self.column, x, high - low, is_whole) for x in cuts}
        )
        entries = [typed.plain_cut(self.column, cut) for cut in new]
        if (at := self._joined()) is not None and entries:
            if len(new) != len(old):  # the line that has the upper end of theirs
                at = int(np.searchsorted(new, [*old, math.inf][at])) if at else 0
            entries.insert(at, None)
        return entries

    def with_missing(self, line: int | None) -> list[Any]:
        """The lines as they are, but with missing values on that one, or on their own."""
        ordinary = self.axis.size - self.axis.first
        if line is not None and line not in range(ordinary):
            if lined_bins(self.column, self.axis, self.shared)[line : line + 1] != [MISSING]:
                raise ClearwoodError("Missing values can join only one of the ordinary lines.")
            line = None
        moved = replace(self, shared=MISSING if line is None else self.axis.first + line)
        moved = replace(moved, axis=replace(self.axis, unknown=()))
        if self.column.kind is Kind.NOMINAL:
            return moved._groups()
        return moved.setting(cuts_of(self.column, self.axis))

    def given_cuts(self, cuts: Any) -> list[Any]:
        if self.column.kind is Kind.NOMINAL:
            raise ClearwoodError(f"{self.column.name!r} has levels. Group them instead.")
        if isinstance(cuts, str):
            read = typed.read_groups if self.column.has_levels else typed.read_cuts
            return read(self.column, cuts)
        try:
            numbers = [float(cut) for cut in cuts]
        except (TypeError, ValueError):
            raise ClearwoodError(f"The cuts cannot be {cuts!r}. Give numbers.") from None
        return self.setting(numbers)

    def given_groups(self, groups: Any) -> list[list[Any]]:
        if not self.column.has_levels:
            raise ClearwoodError(f"{self.column.name!r} has no levels. Give its cuts instead.")
        read = typed.read_groups if isinstance(groups, str) else typed.level_groups
        return read(self.whole, groups)


def lines_of(now: Moment, name: str) -> ColumnLines:
    return ColumnLines.of(as_binned(now.model), now.begun.sample, binned(now), name)
