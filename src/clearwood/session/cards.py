"""A card's or additive model's columns, and the learning rows on each of their lines."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from clearwood.analysis.columns import BinnedColumn, binned_columns
from clearwood.analysis.merging import LineLimits
from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Kind
from clearwood.editing.splits import column_named
from clearwood.errors import ClearwoodError
from clearwood.learners.monotone import direction_name
from clearwood.learners.scorecard.additive_refit import joined_bin
from clearwood.learners.scorecard.changes import fit_settings
from clearwood.learners.trees.ranking import alone
from clearwood.models.binned.conditions import bin_levels, bin_texts, term_name
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.terms import MISSING, Axis, Term
from clearwood.models.model import Model
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.text import DAY
from clearwood.session import typed
from clearwood.session.study import kind_of
from clearwood.session.views import Bar, CardEntry, CardView, ColumnView, LevelRow, Line, figure

_BARS, _TAIL, _MOST_SORTED = 50, 0.01, 50_000  # the bars leave out that share at each end
_LIMITS = LineLimits(8, None)  # those of bin_columns

Alone = Mapping[str, BinnedColumn]


def as_binned(model: Model) -> BinnedModel:
    if not isinstance(model, BinnedModel):
        raise ClearwoodError(
            f"Only a card or an additive model has lines, and this is: {model.summary}."
        )
    return model


def binned_alone(model: Model, sample: Sample) -> Alone:
    """Each column as ``bin_columns`` gives it, best first."""
    specials = fit_settings(model).get("special_values")
    columns = binned_columns(sample, model.positive_class, None, specials, None, _LIMITS)[0]
    return {each.name: each for each in columns}


def _main_terms(model: BinnedModel) -> dict[str, Term]:
    names = model.schema.names
    return {names[term.axes[0].column]: term for term in model.terms if len(term.axes) == 1}


def _direction(model: BinnedModel, name: str) -> str | None:
    way = model.directions.get(model.schema.positions[name])
    return direction_name(way) if way else None


def card_view(model: BinnedModel, alone: Alone, revision: int, is_by_hand: bool) -> CardView:
    """``is_by_hand`` says that it began empty, so the learner's reasons mean nothing."""
    schema, terms, entries = model.schema, _main_terms(model), []
    reasons = {x.column: x.reason for x in getattr(model, "candidates", ()) if not is_by_hand}
    for column, used in zip(schema.columns, model.used_columns.tolist(), strict=True):
        name, term = column.name, terms.get(column.name)
        scores = None if term is None else term.scores[term.known]
        entries.append(
            CardEntry(
                name=name,
                kind=column.kind.value,
                used=used,
                strength=figure(alone[name].information_value) if name in alone else None,
                lines=() if term is None else tuple(_lines(model, term)),
                spread=None if scores is None else float(np.ptp(scores, axis=0).max()),
                direction=_direction(model, name),
                reason=reasons.get(name, ""),
            )
        )
    outputs = schema.classes if model.positive is None else [schema.classes[model.positive]]
    notes = [*model.constraints, *(x for x in model.remarks if not x.startswith("Edit"))]
    return CardView(
        revision=revision,
        kind=kind_of(model),
        unit=model.score_unit,
        base=None if model.positive is None else float(model.intercept[0]),
        outputs=tuple(map(str, outputs)),
        event=str(schema.classes[model.positive_class]),
        columns=tuple(sorted(entries, key=lambda x: (not x.used, -(x.strength or 0)))),
        pairs=tuple(_pair(model, term) for term in model.terms if len(term.axes) > 1),
        notes=tuple(dict.fromkeys(notes)),
    )


def _shared_bin(model: BinnedModel, term: Term) -> int:
    """The bin whose line takes in the missing values."""
    if isinstance(model, Scorecard):
        return model.missing_lines[model.terms.index(term)]
    return joined_bin(term) or MISSING


def _bins(axis: Axis, shared: int) -> list[int]:
    """Those that have a line, in a card's order."""
    return [*range(axis.first, axis.size), *range(1, axis.first), *[MISSING] * (shared == MISSING)]


def _line(text: str, counts: Floats, total: float, event: int, **others: Any) -> Line:
    rows = float(counts.sum())
    usual = {"number": None, "points": (), "pinned": False, "low": None, "high": None}
    rate = float(counts[event] / rows) if rows else None
    return Line(text=text, rows=rows, share=float(rows / total), rate=rate, **usual | others)


def _lines(model: BinnedModel, term: Term) -> Iterator[Line]:
    """With the rows that the model last learned from."""
    [axis], shared, first = term.axes, _shared_bin(model, term), None
    if isinstance(model, Scorecard):
        first = sum(len(each.texts) for each in model.columns[: model.terms.index(term)])
    column = model.schema.columns[axis.column]
    lines = _bare_lines(column, axis, shared, term.weights, model.positive_class)
    for place, (at, line) in enumerate(zip(_bins(axis, shared), lines, strict=True)):
        yield replace(
            line,
            number=None if first is None else first + place,
            points=tuple(term.scores[at].tolist()),
            pinned=(axis.column, at) in getattr(model, "pinned", ()),
        )


def _bare_lines(
    column: Column, axis: Axis, shared: int, counts: Floats, event: int
) -> Iterator[Line]:
    """``counts`` is bin x class."""
    texts, ends = bin_texts(column, axis), [-math.inf, *_cuts(column, axis), math.inf]
    for at in _bins(axis, shared):
        joined, is_range = at == shared != MISSING, at >= axis.first and axis.groups is None
        low, high = map(figure, ends[at - axis.first :][:2]) if is_range else (None, None)
        text, own = texts[at] + ", or missing" * joined, counts[at] + counts[MISSING] * joined
        yield _line(text, own, counts.sum(), event, unknown=at in axis.unknown, low=low, high=high)


def _cuts(column: Column, axis: Axis) -> list[float]:
    """Of an ordinal column, the code of the last level on each line."""
    return list((np.floor(axis.cuts) if column.has_levels else axis.cuts).tolist())


def _pair(model: BinnedModel, term: Term) -> CardEntry:
    """With a line for each cell that has rows."""
    first, second = (bin_texts(model.schema.columns[axis.column], axis) for axis in term.axes)
    total, event = term.weights.sum(), model.positive_class
    lines = tuple(
        _line(
            f"{first[i]} and {second[j]}",
            term.weights[i, j],
            total,
            event,
            unknown=False,
            points=tuple(term.scores[i, j].tolist()),
        )
        for i, j in np.argwhere(term.weights.any(axis=-1))
    )
    spread = float(np.ptp(term.scores[term.known], axis=0).max())
    return CardEntry(term_name(model.schema, term), "pair", True, None, lines, spread, None, "")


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
        name = column_named(model.schema, name).name
        own = replace(sample, table=alone(sample.table, sample.schema.positions[name]))
        if (term := _main_terms(model).get(name)) is None:
            found = binned[name]
            return cls(model, own, found.lines.column, found.axis, found.shared, None)
        column = model.schema.columns[term.axes[0].column]
        return cls(model, own, column, term.axes[0], _shared_bin(model, term), term)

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

    def view(self, revision: int) -> ColumnView:
        model, column = self.model, self.column
        [(missing, missing_rate)] = self._tally((~np.isnan(self._values)).astype(np.intp), 1)
        can_turn = column.kind is not Kind.NOMINAL and model.positive is not None
        cuts, bins = tuple(_cuts(column, self.axis)), _bins(self.axis, self.shared)
        is_nominal = column.kind is Kind.NOMINAL
        in_pairs = [t for t in model.terms if len(t.axes) > 1 and self._is_in(t)]
        note = "" if self.term else "It is not in the model. These are the lines it gets alone."
        if in_pairs:
            note = "New lines for it take out: " + "; ".join(
                f"the pair {term_name(model.schema, term)}" for term in in_pairs
            )
        return ColumnView(
            revision=revision,
            name=column.name,
            kind=column.kind.value,
            used=bool(model.used_columns[model.schema.positions[column.name]]),
            direction=_direction(model, column.name),
            directions=("rising", "falling", "peak", "valley") if can_turn else (),
            can_pin=isinstance(model, Scorecard) and self.term is not None,
            lines=tuple(_lines(model, self.term) if self.term else self._lines_alone()),
            cuts=cuts,
            typed=typed.written(self._groups() if column.has_levels else self.setting(cuts)),
            bars=() if is_nominal else self._bars(),
            step=0 if is_nominal else self._step,
            missing_line=bins.index(self.shared),
            missing_rows=missing,
            missing_rate=missing_rate,
            levels=tuple(self._levels()) if column.has_levels else (),
            note=note,
        )

    def _is_in(self, term: Term) -> bool:
        return any(self.model.schema.names[axis.column] == self.column.name for axis in term.axes)

    def _lines_alone(self) -> Iterator[Line]:
        sample, axis = self.sample, self.axis
        cells = axis.bins(self._values).astype(np.intp) * sample.n_classes + sample.labels
        counts = np.bincount(cells, sample.weights, axis.size * sample.n_classes)
        by_bin = counts.astype(np.float64).reshape(axis.size, -1)
        return _bare_lines(self.column, axis, self.shared, by_bin, self.model.positive_class)

    def _levels(self) -> Iterator[LevelRow]:
        size, bins = len(self.column.levels), _bins(self.axis, self.shared)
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
        edges = np.linspace(low, high if high > low else low + 1, _BARS + 1)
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
        (low, high, is_whole), old = self._range, _cuts(self.column, self.axis)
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
            if _bins(self.axis, self.shared)[line : line + 1] != [MISSING]:
                raise ClearwoodError("Missing values can join only one of the ordinary lines.")
            line = None
        moved = replace(self, shared=MISSING if line is None else self.axis.first + line)
        moved = replace(moved, axis=replace(self.axis, unknown=()))
        if self.column.kind is Kind.NOMINAL:
            return moved._groups()
        return moved.setting(_cuts(self.column, self.axis))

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
