"""Every column of a sample binned alone, and which columns repeat each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clearwood.analysis.merging import LineLimits, chance_gain, merged, sum_by
from clearwood.arrays import Array, Floats
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Column, Kind, Schema
from clearwood.learners.additive.bins import bin_columns
from clearwood.learners.additive.rows import LocalSource
from clearwood.learners.additive.specials import Specials, SpecialValues
from clearwood.learners.additive.tally import Tally
from clearwood.learners.monotone import Monotone, direction_name, directions_of
from clearwood.learners.scorecard.fixed_bins import fixed_bins, named_levels, placed_missing
from clearwood.learners.scorecard.sums import OneAgainstRest
from clearwood.learners.settings import by_column
from clearwood.models.binned.conditions import bin_levels
from clearwood.models.binned.terms import MISSING, Axis, Term
from clearwood.models.scorecard.lines import CardColumn, card_column
from clearwood.models.text import value_text
from clearwood.parallel import checkpoint

REPEATS_FROM = 0.7  # a correlation, of either sign
MOST_COMPARED = 1000  # columns, the best first
_ROWS_COMPARED = 2**15


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    """A column's lines, as a card with no points would have them."""

    lines: CardColumn  # those that have rows, or that the user asked for
    axis: Axis
    line_of: Array  # by bin of the axis; -1 for one that has no line
    fine: Axis  # the bins that the lines were made from
    shared: int  # the bin whose line takes in the missing values
    missing: float  # the share of the rows

    @property
    def name(self) -> str:
        return self.lines.column.name

    @cached_property
    def woe(self) -> Floats:
        return self.lines.evidence[0]

    @cached_property
    def information_value(self) -> float:
        return self.lines.evidence[1]

    @cached_property
    def gini(self) -> float:
        """Of the rows ranked by their lines' event rates."""
        by_rate = self.lines.weights[np.argsort(self.lines.rates[:, 0])]
        others, events = (by_rate / by_rate.sum(axis=0)).T
        return max(float(2 * events @ (others.cumsum() - others / 2) - 1), 0.0)

    @property
    def chance_value(self) -> float:
        """About how much information value its levels' grouping would find in pure noise."""
        axis, (others, events) = self.axis, self.lines.weights.sum(axis=0)
        has_levels = axis.groups is not None and self.lines.column.kind is not Kind.TEXT
        if not has_levels or axis.size - axis.first < 2:
            return 0.0
        return float(2 * chance_gain(self.fine.size - axis.first) * (1 / others + 1 / events))

    @property
    def setting(self) -> list[Any]:
        """Its entry in the setting ``bins``; empty if its ordinary values are all on one line."""
        column, axis = self.lines.column, self.axis
        if column.kind is Kind.TEXT:
            return []
        joined = [] if self.shared == MISSING else [self.shared - axis.first]
        if column.has_levels:
            levels = bin_levels(column, axis)[axis.first :]
            groups = [[*group, *[None] * (at in joined)] for at, group in enumerate(levels)]
            return groups if len(groups) > 1 or joined else []
        is_date = column.kind is Kind.DATE
        cuts: list[Any] = [value_text(column, x) if is_date else x for x in axis.cuts.tolist()]
        for at in joined:
            cuts.insert(at, None)
        return cuts


def binned_columns(
    sample: Sample,
    positive: int,
    bins: Mapping[Any, Any] | None,
    special_values: SpecialValues,
    monotone: Monotone,
    limits: LineLimits,
) -> tuple[list[BinnedColumn], Sample, Specials]:
    """The columns, best first; the sample with its rare levels pooled; and the special values."""
    named = by_column(sample.schema, "bins", named_levels(bins))
    sample = sample.narrowed().pooled(named, keep_rare=False)
    schema = sample.schema
    directions, fixed = directions_of(schema, monotone), fixed_bins(sample, bins)
    placed = placed_missing(sample, bins, fixed)
    if sample.table.texts:
        sample = _with_words(sample, positive, limits.most - 1)
    source = LocalSource(sample)
    specials = Specials.of(schema, special_values, source)
    binnings = bin_columns(sample.schema, source, specials.codes, fixed)
    rows = OneAgainstRest(source.binned([each.axis for each in binnings]), positive)
    tally, columns = Tally.of(rows, binnings, 2), []
    for binning, sides, cases in zip(binnings, tally.weights, tally.cases, strict=True):
        checkpoint()
        axis = fine = binning.axis
        column = schema.columns[at := fine.column]
        if at not in fixed and column.kind is not Kind.TEXT:
            direction = direction_name(directions[at]) if at in directions else None
            axis, places = merged(fine, sides, cases, limits, direction)
            sides = sum_by(places, sides)
        shared = axis.first + placed[at] if at in placed else MISSING
        binned = _with_lines(sample, axis, fine, sides, shared)
        columns.append(replace(binned, lines=replace(binned.lines, column=column)))
    columns.sort(key=lambda each: (-round(each.information_value, 12), each.axis.column))
    return columns, sample, specials


def _with_words(sample: Sample, positive: int, most: int) -> Sample:
    """With each column of free text as levels: the first of its best words that a message has."""
    from clearwood.learners.words.choice import chosen_columns

    table, schema = sample.table, sample.schema
    assert table.labels is not None
    columns, values = list(schema.columns), table.values.copy(order="K")
    events = (table.labels == positive).astype(np.int32)
    for name, messages in table.texts.items():
        at = schema.positions[name]
        own = Schema((schema.columns[at],), (False, True), (0, 1))
        alone = replace(table, schema=own, values=values[:, [at]], labels=events)
        alone = replace(alone, texts={name: messages})
        words = chosen_columns(replace(sample, table=alone), most)
        has = alone.under(own.with_derived(words)).values[:, 1:]
        levels = [f"{'else ' * (n > 0)}{x.name[len(name) + 1 :]}" for n, x in enumerate(words)]
        levels.append("any other message" if words else "any message")
        columns[at] = Column(name, Kind.NOMINAL, tuple(levels), declared=True)
        values[:, at] += np.c_[has, np.ones(len(has))].argmax(axis=1)
    schema = replace(schema, columns=tuple(columns))
    return replace(sample, table=replace(table, schema=schema, values=values, texts={}))


def _with_lines(sample: Sample, axis: Axis, fine: Axis, sides: Floats, shared: int) -> BinnedColumn:
    """``shared`` is the bin whose line takes in the missing values."""
    zeros = np.zeros((axis.size, 1))
    lines = card_column(sample.schema, Term((axis,), zeros, zeros, sides), shared, 1, {})
    bins = lines.bins
    kept = np.flatnonzero((lines.rows > 0) | ((bins >= axis.first) & (axis.size > axis.first + 1)))
    line_of = np.full(axis.size, -1)
    line_of[bins[kept]] = np.arange(len(kept))
    line_of[MISSING] = line_of[shared]
    by_line: dict[str, Any] = {
        name: array[kept] for name, array in vars(lines).items() if isinstance(array, np.ndarray)
    }
    lines = replace(lines, texts=[lines.texts[at] for at in kept], **by_line)
    return BinnedColumn(
        lines, axis, line_of, fine, shared, float(sides[MISSING].sum() / sides.sum())
    )


def repeats(sample: Sample, columns: Sequence[BinnedColumn]) -> pd.DataFrame:
    """For each column that repeats a better one, the closest such, and their two correlations.

    Weights of evidence compare columns of any kind. Ranks also find the copy of an ordered column
    that says too little of the class to have lines.
    """
    columns = columns[:MOST_COMPARED]
    drawn = spread(len(sample), _ROWS_COMPARED)
    rows, weights = sample.rows[drawn], sample.weights[drawn]
    shares = weights / weights.sum()
    woes, ranks = np.zeros((2, len(columns), len(rows)), np.float32)
    for at, each in enumerate(columns):
        values = sample.table.values[:, each.axis.column][rows]
        woes[at] = _standardised(each.woe[each.line_of], each.axis.bins(values), shares)
        if each.fine.groups is None:
            bins, first = each.fine.bins(values), each.fine.first
            by_bin = np.bincount(bins, shares, each.fine.size)[first:]
            middles = by_bin.cumsum() - by_bin / 2 - by_bin.sum() / 2
            ranks[at] = _standardised(np.r_[np.zeros(first), middles], bins, shares)
    by_woe, by_rank = (_correlations(scores) for scores in (woes, ranks))
    closeness = np.tril(np.nan_to_num(np.fmax(np.abs(by_woe), np.abs(by_rank))), -1)
    found = [
        (columns[at].name, columns[other].name, by_woe[at, other], by_rank[at, other])
        for at, other in enumerate(closeness.argmax(axis=1))
        if closeness[at, other] >= REPEATS_FROM
    ]
    return pd.DataFrame(found, columns=["column", "repeats", "correlation", "rank_correlation"])


def _standardised(scores: Floats, bins: Array, shares: Floats) -> Floats:
    """By row, its bin's score, so scaled that the dot product of two is their correlation."""
    by_bin = np.bincount(bins, shares, len(scores))
    centred = scores - by_bin @ scores
    deviation = np.sqrt(by_bin @ centred**2)
    return np.asarray(
        (centred / deviation if deviation > 1e-9 else 0 * centred)[bins] * shares**0.5
    )


def _correlations(scores: Array) -> Floats:
    """NaN for a column whose scores do not vary."""
    products = (scores @ scores.T).astype(np.float64)
    varies = products.diagonal() > 0
    return np.where(np.outer(varies, varies), products.round(4).clip(-1, 1), np.nan)
