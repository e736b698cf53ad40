"""One pass over the rows, a batch at a time. It keeps a few numbers for each, and counts by bin."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats, Ints
from clearwood.checks import Finding, RowCheck
from clearwood.data.draw import Draw
from clearwood.data.encode import encode_for
from clearwood.data.sample import spread
from clearwood.data.schema import Kind, Level, Schema, WeightKind
from clearwood.data.table import UNLABELLED, Table
from clearwood.data.weights import WeightSums, effective_rows, is_table_of_counts
from clearwood.errors import ClearwoodError
from clearwood.evaluation.results import Evaluation
from clearwood.learners.profiling import line_totals, profile_rows
from clearwood.metrics.predictions import Predictions, Scoring
from clearwood.models.model import Model
from clearwood.models.profile import (
    MISSING,
    Histogram,
    Profile,
    by_code,
    level_digests,
    tolerant_edges,
)
from clearwood.models.text import number_text
from clearwood.scorers import External, classify_rows, has_risks
from clearwood.scorers.external import readable_columns


class RowsToScore(NamedTuple):
    """Some of the rows to score."""

    inputs: Any  # a frame or an array, with the model's columns
    labels: Ints | None = None  # class codes or UNLABELLED
    weights: Floats | None = None
    extras: Mapping[str, Any] = {}  # by role, "by" or "time": a series


class Batches(NamedTuple):
    """The rows to score, a part at a time, and what is known of them beforehand."""

    rows: Iterable[RowsToScore]
    reference: Iterable[RowsToScore] | None
    names: dict[str, str]  # of the columns that have the roles "by" and "time"
    expects_outcomes: bool
    # Once they are read: all the rows or an even draw, by position, in the columns that describe
    # a row. So it has neither the outcome, nor the weight, nor a score.
    frame: Callable[[], Any]
    findings: tuple[Finding, ...] = ()
    inputs: Any = None  # all the rows as they were given, where they are in memory


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them or -1."""

    codes: Array
    values: Any


class _Levels(NamedTuple):
    """A batch's column, with the levels that the model does not name too."""

    levels: tuple[Level, ...]
    digests: Array
    codes: Floats


class Output(NamedTuple):
    probabilities: Floats
    predicted: Ints


@dataclass(frozen=True, eq=False)
class BinTotals:
    """The new rows' weight in one column."""

    by_bin: Floats
    below: float = 0.0  # the training range
    above: float = 0.0
    unseen: float = 0.0  # with a level that training never saw
    commonest: dict[int, tuple[int, Level]] = field(default_factory=dict)  # by bin, with its rows

    def __add__(self, other: "BinTotals") -> "BinTotals":
        commonest = dict(self.commonest)
        for at, (rows, level) in other.commonest.items():
            our_rows, ours = commonest.get(at, (0, level))
            if ours == level or rows > our_rows:
                commonest[at] = rows + our_rows * (ours == level), level
        below, above = self.below + other.below, self.above + other.above
        unseen = self.unseen + other.unseen
        return BinTotals(self.by_bin + other.by_bin, below, above, unseen, commonest)


@dataclass(frozen=True, kw_only=True, eq=False)
class Scored:
    """Every row that has some weight."""

    schema: Schema
    positions: Array  # in the table as it was given
    labels: Ints
    weights: Floats
    weight_kind: WeightKind | None  # None without weights
    outputs: list[Output]  # by model
    extras: dict[str, Coded]
    profile: Profile | None
    counts: list[BinTotals]  # by column, in the bins of that profile
    lines: dict[int, Floats]  # the weight on the model's own lines, as in a profile
    words: dict[str, Floats]  # by lexicon and pattern: the weight, as the lexicon has training's
    unknown_rows: int  # those with a value that training never saw
    unknown_columns: tuple[str, ...]  # where those values are
    drawn: Table  # some of the rows, drawn evenly, with their labels and weights
    digests: dict[int, Floats]  # by column that has levels: those rows' digests, or NaN
    findings: tuple[Finding, ...]  # what predict would warn of
    probabilistic: tuple[bool, ...]  # by model; False for points, whose probabilities only rank
    unscored: Ints  # the labels of the rows that were left out for a blank score
    frame: Any = None  # as ``Batches.frame`` gives it

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def labelled(self) -> Array:
        return np.flatnonzero(self.labels != UNLABELLED)

    @cached_property
    def frame_places(self) -> Array:
        """Each row's place in ``frame``, or -1."""
        return np.asarray(self.frame.index.get_indexer(self.positions))

    def cells(self, most: int, among: Array | None = None) -> tuple[Table, Array]:
        """Up to ``most`` of the rows, in every column that is no id, whether used or not.

        It gives their table, and which rows they are.
        """
        rows = np.arange(len(self)) if among is None else among
        rows = rows[self.frame_places[rows] >= 0]
        rows = rows[spread(len(rows), most)]
        is_whole = np.array_equal(places := self.frame_places[rows], np.arange(len(self.frame)))
        frame = self.frame if is_whole else self.frame.iloc[places]
        found = dict(readable_columns(frame, frame.columns, self.schema))
        values = np.array(list(found.values())).reshape(len(found), len(rows)).T
        schema = Schema(
            tuple(found), self.schema.classes, self.schema.precedence, self.schema.target
        )
        return Table(schema, values, self.labels[rows]), rows

    def cases(self, rows: Any = slice(None)) -> Floats:
        """How many cases each of these rows is."""
        weights = self.weights[rows]
        return weights if self.weight_kind == "counts" else np.ones(len(weights))

    def evidence(self, rows: Any = slice(None)) -> float:
        """How many rows of equal weight would tell as much as these."""
        weights = self.weights[rows]
        is_sample = self.weight_kind == "sampling" and len(weights)
        return effective_rows(weights) if is_sample else float(weights.sum())

    def predictions(self, rows: Array, model: int = 0) -> Predictions:
        """One model's, of some labelled rows."""
        pick = slice(None) if len(rows) == len(self) else rows
        probabilities, predicted = self.outputs[model]
        return Predictions.of(
            self.labels[pick],
            predicted[pick],
            probabilities[pick],
            self.weights[pick],
            rows=self.positions[pick],
            counts=self.weight_kind == "counts",
        )

    def evaluation(self, scoring: Scoring, model: int = 0) -> Evaluation | None:
        """One model's results on all the labelled rows, if there are any."""
        if not len(self.labelled):
            return None
        return Evaluation(
            name=("this model", "the other model")[model],
            schema=self.schema,
            tested=self.predictions(self.labelled, model),
            scoring=scoring,
            method="validation",
            description="scoring new rows with the model as it is",
            kind="saved",
            probabilistic=self.probabilistic[model],
        )


def score_rows(
    models: list[Model], batches: Iterable[RowsToScore], profile: Profile | None, weight_kind: str
) -> Scored:
    """The columns are counted and drawn as the first model reads them."""
    model, draw, is_weighted = models[0], None, False
    schema, width = model.schema, len(model.schema.columns)
    with_levels = [at for at, column in enumerate(schema.columns) if column.has_levels]
    unscored: list[Ints] = []
    labels, weights, counts, lines = [], [], list[BinTotals](), dict[int, Floats]()
    words: dict[str, Floats] = {}
    unknown_rows, unknown_columns = 0, dict[str, None]()
    outputs: list[list[Output]] = [[] for _ in models]
    extras: dict[str, list[Coded]] = {}
    checks = [RowCheck(each.reader.expected, refuses=False) for each in models]
    for batch in batches:
        inputs = [_factorized(batch.inputs, schema), *[batch.inputs] * (len(models) - 1)]
        tables = [m.encode(x, check=c) for m, x, c in zip(models, inputs, checks, strict=True)]
        size, is_weighted = len(tables[0]), batch.weights is not None
        labels.append(np.full(size, UNLABELLED, np.int32) if batch.labels is None else batch.labels)
        weights.append(np.ones(size) if batch.weights is None else batch.weights)
        for each, table, own in zip(models, tables, outputs, strict=True):
            own.append(Output(*classify_rows(each, batch.inputs, table)))
        blank = np.any([np.isnan(own[-1].probabilities[:, 0]) for own in outputs], axis=0)
        unscored.append(labels[-1][blank & (weights[-1] > 0)])
        weights[-1] = weights[-1] * ~blank
        for role, series in batch.extras.items():
            codes, values = pd.factorize(series)
            extras.setdefault(role, []).append(Coded(codes.astype(np.int32), values))
        if flags := checks[0].unknown.flags:
            unknown_rows += int(
                np.count_nonzero(np.any(list(flags.values()), axis=0) * weights[-1])
            )
            unknown_columns |= dict.fromkeys(flags)
        levels = _every_level(tables[0], inputs[0])
        if profile is not None:
            found = [
                _count_levels(old, levels[at], weights[-1])
                if at in levels
                else _count_numbers(old, tables[0].values[:, at], weights[-1])
                for at, old in enumerate(profile.columns)
            ]
            counts = [a + b for a, b in zip(counts, found, strict=True)] if counts else found
            totals = line_totals(model, tables[0], weights[-1]) if profile.lines else {}
            lines = {key: own + lines.get(key, 0.0) for key, own in totals.items()}
            for name, lexicon in schema.lexicons.items():
                held = tables[0].texts[name].counts(lexicon.patterns)
                held = held if lexicon.counted else held.sign()
                words[name] = weights[-1] @ held + words.get(name, 0.0)
        # Each batch has level codes of its own, but the digests are the same in all.
        by_row = (by_code(own.digests, own.codes, np.nan) for own in levels.values())
        cells = pd.DataFrame(np.column_stack([tables[0].values, *by_row]), labels[-1], copy=False)
        own_draw = Draw.of(cells, weights[-1], profile_rows(width), seed=len(labels))
        draw = draw.merged(own_draw) if draw else own_draw
    if draw is None:
        raise ClearwoodError("The table has no rows. Give it some to score.")
    every_weight = np.concatenate(weights)
    positions = np.flatnonzero(every_weight).astype(np.int32)
    if not len(positions) and any(map(len, unscored)):
        raise ClearwoodError("No row has a score to judge. Fill in the blank scores.")
    if not len(positions):
        raise ClearwoodError("Every weight is zero. Give at least one row a positive weight.")
    kept = slice(None) if len(positions) == len(every_weight) else positions
    cells = draw.frame.to_numpy()
    drawn = Table(schema, cells[:, :width].copy(), draw.frame.index.to_numpy(np.int32))
    sums, kind = WeightSums.of(every_weight), None
    if is_weighted:
        kind = sums.kind(
            weight_kind, lambda: is_table_of_counts(replace(drawn, values=cells), draw.weights)
        )
    unit = sums.unit("counts")  # so that shares which add up to 1 are not shown as one case
    return Scored(
        schema=schema,
        positions=positions,
        labels=np.concatenate(labels)[kept],
        weights=every_weight[kept] / unit,
        weight_kind=kind,
        outputs=[
            Output(*(np.concatenate(parts)[kept] for parts in zip(*own, strict=True)))
            for own in outputs
        ],
        extras={role: _joined(parts, kept) for role, parts in extras.items()},
        profile=profile,
        counts=counts,
        lines=lines,
        words={name: own / unit for name, own in words.items()},
        unknown_rows=unknown_rows,
        unknown_columns=tuple(unknown_columns),
        drawn=replace(drawn, weights=draw.weights / sums.unit(kind or "counts"), weight_kind=kind),
        digests=dict(zip(with_levels, cells[:, width:].T, strict=True)),
        findings=() if isinstance(model, External) else checks[0].findings(),
        probabilistic=tuple(map(has_risks, models)),
        unscored=np.concatenate(unscored),
    )


def _factorized(inputs: Any, schema: Schema) -> Any:
    """With text levels as categories, which are then hashed once however often they are read."""
    if not isinstance(inputs, pd.DataFrame) or not inputs.columns.is_unique:
        return inputs
    inputs = inputs.copy(deep=False)
    for name in (each.name for each in schema.columns if each.has_levels and each.name in inputs):
        if pd.api.types.infer_dtype(inputs[name]) == "string":
            codes, levels = pd.factorize(inputs[name])
            inputs[name] = pd.Categorical.from_codes(codes, levels, validate=False)
    return inputs


def _count_numbers(histogram: Histogram, values: Floats, weights: Floats) -> BinTotals:
    by_bin = np.bincount(histogram.bins(values), weights, len(histogram.shares))
    below, above = (
        weights[sign * values > tolerant_edges(np.array([sign * end]), np.inf)].sum()
        for sign, end in ((-1, histogram.low), (1, histogram.high))
    )
    return BinTotals(by_bin.astype(np.float64), below, above)


def _every_level(table: Table, inputs: Any) -> dict[int, _Levels]:
    """By column that has levels. Where the model's codes may hide some, it is read again."""
    schema = table.schema
    found = {
        at: (column.levels, table.values[:, at])
        for at, column in enumerate(schema.columns)
        if column.has_levels
    }
    hidden = {
        at: replace(column, kind=Kind.NOMINAL).with_levels(column.named_levels)
        for at, column in ((at, schema.columns[at]) for at in found)
        if not (found[at][1] < len(column.named_levels)).all()
    }
    if hidden:
        names = {column.name for column in hidden.values()}
        rest = tuple(pair for pair in enumerate(schema.input_names) if pair[1] not in names)
        part = replace(schema, columns=tuple(hidden.values()), left_out=rest)
        read = encode_for(part, inputs, unused=names, observe=lambda *_: None, every_level=True)
        for at, column, codes in zip(hidden, read.schema.columns, read.values.T, strict=True):
            found[at] = column.levels, codes
    return {at: _Levels(own, level_digests(own), codes) for at, (own, codes) in found.items()}


def _count_levels(histogram: Histogram, column: _Levels, weights: Floats) -> BinTotals:
    levels, digests, bins = column.levels, column.digests, histogram.digest_bins(column.digests)
    codes = np.fmax(column.codes + 1, 0).astype(np.intp)  # with 0 for a missing value
    rows, totals = (np.bincount(codes, each, len(levels) + 1) for each in (weights > 0, weights))
    by_bin = np.bincount(np.append(MISSING, bins), totals, len(histogram.shares))
    rows, totals = rows[1:], totals[1:]
    commonest = {}
    for place in np.unique(bins[rows > 0]).tolist():
        code = int(np.where(bins == place, rows, 0).argmax())
        commonest[place] = int(rows[code]), levels[code]
    unseen = totals[~histogram.find(digests)[1]].sum() if histogram.remembers_levels else 0.0
    return BinTotals(by_bin.astype(np.float64), unseen=float(unseen), commonest=commonest)


def _joined(parts: list[Coded], kept: Any) -> Coded:
    filled = [pd.Series(part.values) for part in parts if len(part.values)]
    if len({series.dtype.kind in "iuf" for series in filled}) > 1:
        # A file's column may look like numbers in one batch and like text in another.
        filled = [s.map(number_text) if s.dtype.kind in "iuf" else s for s in filled]
    places, values = pd.factorize(pd.concat(filled) if filled else pd.Series([], dtype=object))
    starts = np.cumsum([0, *(len(part.values) for part in parts)])
    codes = [
        np.r_[places[start : start + len(part.values)], -1].astype(np.int32)[part.codes]
        for start, part in zip(starts, parts, strict=False)
    ]
    return Coded(np.concatenate(codes)[kept], values)
