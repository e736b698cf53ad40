"""The first pass: the partitions agree on a schema, as if the table had been encoded whole."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwood import checks
from clearwood.arrays import Floats
from clearwood.data.columns import is_identifier, learn_column, only_0_and_1
from clearwood.data.draw import Draw
from clearwood.data.encode import encode_for
from clearwood.data.limits import MOST_CLASSES, MOST_LEVELS, check_limit
from clearwood.data.sample import Sample, with_other
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.data.sketch import Sketch
from clearwood.data.table import Table
from clearwood.data.target import learn_classes
from clearwood.data.weights import WeightSums, is_table_of_counts
from clearwood.distributed.columns import NO_TEXT, ColumnSpec
from clearwood.distributed.tasks import Partitions
from clearwood.errors import ClearwoodError, counted, listing, warn
from clearwood.learners.profiling import profile_rows, profiled
from clearwood.models.model import Model


@dataclass(frozen=True)
class TableSummary:
    """What is known of a table once every partition has been read."""

    partitions: Partitions
    spec: ColumnSpec
    schema: Schema
    lengths: tuple[int, ...]  # each partition's usable rows
    totals: Floats  # by class, in cases
    unit: float  # the weight that stands for one row's evidence
    sketch: Sketch
    draw: Draw
    level_cases: Mapping[str, Counter[Level]]  # by nominal column

    def pooled(self, named: Mapping[int, Collection[Level]], *, keep_rare: bool) -> Self:
        """As :meth:`Sample.pooled`."""
        columns = list(self.schema.columns)
        for index, column in enumerate(columns):
            if column.kind is Kind.NOMINAL:
                cases = np.array([self.level_cases[column.name][level] for level in column.levels])
                columns[index] = with_other(column, cases, named.get(index, ()), keep_rare)
        return replace(self, schema=replace(self.schema, columns=tuple(columns)))

    @property
    def class_sample(self) -> Sample:
        return class_sample_of(self.schema, self.totals)

    def scale(self, class_sample: Sample) -> Floats:
        """The factor by which each class was weighted, to make ``class_sample``."""
        return class_sample.class_totals / np.where(self.totals > 0, self.totals, 1.0)

    def profiled(self, model: Model) -> Model:
        """The model with a profile of the rows that were drawn."""
        table, kind = _drawn_table(self.schema, self.spec, self.draw), self.schema.weight_kind
        sample = Sample.of(replace(table, weights=self.draw.weights / self.unit, weight_kind=kind))
        return profiled(model, sample, sum(self.lengths))


def class_sample_of(schema: Schema, totals: Floats) -> Sample:
    """One row for each class, with all its weight: enough to apply class weights and costs."""
    values = np.full((len(totals), len(schema.columns)), np.nan)
    return Sample.of(Table(schema, values, np.arange(len(totals), dtype=np.int32), totals))


@dataclass(frozen=True)
class _ColumnSummary:
    """One column in some partitions."""

    column: Column  # with no levels, once there are more than MOST_LEVELS
    known: int
    levels: int  # past MOST_LEVELS, the sum over partitions
    rows: Counter[Level]  # by level; of a numeric column, its zeros and ones
    weights: Counter[Level]


@dataclass(frozen=True)
class _PartialSummary:
    lengths: tuple[int, ...]
    unlabelled: int
    sums: WeightSums
    labels: Counter[Any]  # rows by label
    weights: Counter[Any]
    class_orders: frozenset[tuple[Any, ...]]  # of a categorical target
    columns: Mapping[str, _ColumnSummary]
    sketch: Sketch | None
    draw: Draw | None = None


def summarize(
    partitions: Partitions, spec: ColumnSpec, classes: Schema | None = None
) -> TableSummary:
    """``classes`` has those of a larger table that these rows are part of."""
    found = partitions.merged(
        "Reading the table", partial(_summarize_partition, spec), partial(_merge, spec)
    )
    if not found.labels and not found.unlabelled:
        raise ClearwoodError("The table has no rows. Give it some to learn from.")
    schema = classes or _classes(found, spec)
    if found.sketch is None or found.draw is None:
        raise ClearwoodError("Every row with a label has weight zero. Give some a positive weight.")
    totals = np.array([found.weights[label] for label in schema.classes], np.float64)
    texts = spec.free_text(found.draw.frame)
    schema = _with_columns(schema, found.columns, found.sketch, spec, texts)
    schema = _without_counters(schema, found.sketch)
    draw, rows, kind = found.draw, sum(found.lengths), None
    if spec.weight is not None:
        drawn = partial(_drawn_table, schema, spec, draw)
        kind = found.sums.kind(spec.weight_kind, lambda: is_table_of_counts(drawn(), draw.weights))
    schema = replace(
        schema,
        complete_columns=tuple(name for name in schema.names if found.columns[name].known == rows),
        weight_kind=kind,
        weight=None if spec.weight is None else str(spec.weight),
    )
    unit = found.sums.unit(kind or "counts")
    cases = {n: c.weights if kind == "counts" else c.rows for n, c in found.columns.items()}
    return TableSummary(
        partitions, spec, schema, found.lengths, totals / unit, unit, found.sketch, draw, cases
    )


def _drawn_table(schema: Schema, spec: ColumnSpec, draw: Draw) -> Table:
    return encode_for(schema, draw.frame.rename(columns=str), draw.frame[spec.target])


def _summarize_partition(spec: ColumnSpec, frame: Any) -> _PartialSummary:
    if absent := [key for key in (spec.target, *spec.inputs.values()) if key not in frame]:
        raise ClearwoodError(f"A partition lacks {listing(absent)}. Give all the same columns.")
    labels = frame[spec.target][spec.labelled(frame)]
    unlabelled, rows = len(frame) - len(labels), _by_label(spec, labels, None)
    declared = isinstance(labels.dtype, pd.CategoricalDtype) and len(labels)
    orders = frozenset([tuple(labels.dtype.categories)] if declared else [])
    frame, weights = spec.usable(frame)
    if not len(frame):
        return _PartialSummary((0,), unlabelled, WeightSums(), rows, Counter(), orders, {}, None)
    columns, numbers = {}, {}
    for name, key in spec.inputs.items():
        column, values = learn_column(
            name, frame[key], nominal=name in spec.nominal, order=spec.orders.get(name)
        )
        if not column.has_levels:
            numbers[name] = _finite(name, values)
        known = len(values) - int(np.count_nonzero(np.isnan(values)))
        tallies = (_by_level(column, values, each) for each in (None, weights))
        columns[name] = _bounded(_ColumnSummary(column, known, len(column.levels), *tallies))
    totals = rows if weights is None else _by_label(spec, frame[spec.target], weights)
    weights = np.ones(len(frame)) if weights is None else weights
    sketch = Sketch.of(numbers, weights, len(columns))
    draw = Draw.of(frame, weights, profile_rows(len(columns)), seed=len(frame))
    return _PartialSummary(
        (len(frame),),
        unlabelled,
        WeightSums.of(weights),
        rows,
        totals,
        orders,
        columns,
        sketch,
        draw,
    )


def _finite(name: str, values: Floats) -> Floats:
    if np.isinf(values).any():
        raise ClearwoodError(
            f"Column {name!r} holds an infinity. Replace it with a number, or leave the cell empty."
        )
    return frozen(values)


def frozen(values: Floats) -> Floats:
    """Contiguous and read-only, so that a kernel is compiled for one kind of array."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False
    return values


def _by_level(column: Column, values: Floats, weights: Floats | None) -> Counter[Level]:
    known = ~np.isnan(values)
    if not column.has_levels and (column.duration or not only_0_and_1(values)):
        return Counter()
    levels = column.levels if column.has_levels else (0, 1)
    sums = np.bincount(values[known].astype(np.intp), None if weights is None else weights[known])
    return Counter(dict(zip(levels, sums.tolist(), strict=False)))


def _by_label(spec: ColumnSpec, labels: Any, weights: Floats | None) -> Counter[Any]:
    codes, found = pd.factorize(labels)
    _check_classes(spec, len(found))
    return Counter(dict(zip(found.tolist(), np.bincount(codes, weights).tolist(), strict=True)))


def _check_classes(spec: ColumnSpec, count: int) -> None:
    remedy = "If it is continuous, cut it into bands; if not, merge the rare classes."
    check_limit(count, MOST_CLASSES, f"The target {spec.target!r}", "classes or more", remedy)


def _merge(spec: ColumnSpec, one: _PartialSummary, other: _PartialSummary) -> _PartialSummary:
    columns, sketch = one.columns or other.columns, one.sketch or other.sketch
    if one.sketch and other.sketch:
        columns = {
            name: _merge_columns(seen, other.columns[name]) for name, seen in columns.items()
        }
        sketch = one.sketch.merged(other.sketch)
    _check_classes(spec, len(labels := one.labels + other.labels))
    return _PartialSummary(
        one.lengths + other.lengths,
        one.unlabelled + other.unlabelled,
        one.sums + other.sums,
        labels,
        one.weights + other.weights,
        one.class_orders | other.class_orders,
        columns,
        sketch,
        one.draw.merged(other.draw) if one.draw and other.draw else one.draw or other.draw,
    )


def _merge_columns(one: _ColumnSummary, other: _ColumnSummary) -> _ColumnSummary:
    ours, theirs, known = one.column, other.column, one.known + other.known
    if ours.kind is not theirs.kind:
        if not (one.known and other.known):  # an empty column can pass for any kind
            return max(one, other, key=lambda seen: (seen.known, seen.column.has_levels))
        raise ClearwoodError(
            f"Column {ours.name!r} is {ours.kind} in one partition and {theirs.kind} in another. "
            "Give it one type throughout, or declare it categorical."
        )
    if max(one.levels, other.levels) > MOST_LEVELS:
        return _bounded(replace(one, known=known, levels=one.levels + other.levels))
    if ours.levels != theirs.levels:
        if ours.kind is Kind.ORDINAL:
            raise ClearwoodError(
                f"The partitions do not agree on the order of the levels of {ours.name!r}. "
                "List them in ordinal_features."
            )
        levels = sorted({*ours.levels, *theirs.levels}, key=lambda it: (isinstance(it, str), it))
        ours = replace(ours, levels=tuple(levels))
    tallies = one.rows + other.rows, one.weights + other.weights
    return _bounded(_ColumnSummary(ours, known, len(ours.levels), *tallies))


def _bounded(seen: _ColumnSummary) -> _ColumnSummary:
    """A column of ids must not be gathered as its levels."""
    if seen.levels <= MOST_LEVELS:
        return seen
    return replace(seen, column=replace(seen.column, levels=()), rows=Counter(), weights=Counter())


def _classes(found: _PartialSummary, spec: ColumnSpec) -> Schema:
    """By the usual checks, on a short stand-in for the labels in which the rare stay rare."""
    texts = {isinstance(label, str) for label in found.labels}
    if len(texts) > 1:
        raise ClearwoodError(
            f"The target {spec.target!r} holds both text and numbers: {listing(found.labels)}. "
            "Give it one type throughout, or declare it categorical."
        )
    repeats = np.minimum(list(found.labels.values()), 2 * len(found.labels)).astype(int)
    labels = pd.Series(list(found.labels), name=spec.target, dtype=object).repeat(repeats)
    if found.class_orders:
        order = next(iter(found.class_orders)) if len(found.class_orders) == 1 else None
        labels = labels.astype(pd.CategoricalDtype(order))
    schema = learn_classes(labels, len(labels))[0]
    if found.unlabelled:
        warn(f"Left out {counted(found.unlabelled, 'row')} with no label in {schema.target!r}.")
    return schema


def _with_columns(
    schema: Schema,
    found: Mapping[str, _ColumnSummary],
    sketch: Sketch,
    spec: ColumnSpec,
    texts: list[str],
) -> Schema:
    if len(texts) == len(found):
        raise ClearwoodError(f"{NO_TEXT} The table has only {listing(texts)}. Fit on one machine.")
    if texts:
        warn(f"Left out {listing(texts)}. {NO_TEXT} To use it, fit on one machine.")
    columns: list[Column] = []
    last = [name for name in found if name not in texts][-1]
    left_out = []
    for at, (name, seen) in enumerate(found.items()):
        is_kept = name in spec.nominal or (not columns and name == last)
        if name in texts or (not is_kept and _identifies_rows(seen, sketch)):
            left_out.append((at, name))
            continue
        remedy = "Leave it out, or merge its rare levels."
        check_limit(seen.levels, MOST_LEVELS, f"Column {name!r}", "levels or so", remedy)
        zeros, ones = seen.rows[0], seen.rows[1]
        binary = seen.column.kind is Kind.NUMERIC and 0 < ones == seen.known - zeros < seen.known
        columns.append(replace(seen.column, binary=binary))
    if ids := [name for _, name in left_out if name not in texts]:
        warn(
            f"Left out {listing(ids)}: nearly every row has a value of "
            "its own, like an id. To keep such a column, declare it categorical."
        )
    return replace(schema, columns=tuple(columns), left_out=tuple(left_out))


def _without_counters(schema: Schema, sketch: Sketch) -> Schema:
    """Judged on the sketch's rows, which are the same however the table is partitioned."""
    values = np.column_stack([sketch.column(name) for name in schema.names])
    rows = Table(schema, values.repeat(sketch.rows.clip(max=2).astype(int), axis=0))
    table, findings = checks.checked(rows, has_target=False)
    checks.announce(findings)
    return table.schema


def _identifies_rows(seen: _ColumnSummary, sketch: Sketch) -> bool:
    column = seen.column
    if not column.has_levels:
        repeats = sketch.rows.clip(max=2).astype(int)
        return is_identifier(column, sketch.column(column.name).repeat(repeats))
    if seen.levels < 0.9 * seen.known:
        return False
    return seen.levels > MOST_LEVELS or is_identifier(column, np.arange(float(seen.known)))
