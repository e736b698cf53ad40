"""A test that the user forces on a node."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
import pandas as pd

from clearwood.data.columns import read_column
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.editing.counting import tested_part
from clearwood.errors import ClearwoodError, listing
from clearwood.kernels.nodes import BLEND
from clearwood.learners.compact.rows import too_few_blanks
from clearwood.models.conditions import (
    Interval,
    IsMissing,
    OneOf,
    holds,
    with_or_missing,
)
from clearwood.models.impurity import gini
from clearwood.models.tree.model import Tree
from clearwood.models.tree.node_tests import Unseen, binary_nodes, multiway_nodes
from clearwood.models.tree.unknown import with_unseen

_SIDES = ("left", "right")
_MOST_LISTED = 60


@dataclass(frozen=True)
class ForcedSplit:
    branches: tuple[Interval | OneOf | IsMissing, ...]  # a known value takes exactly one
    missing: int | None = None  # the branch of missing values; None leaves that to the rows
    named: tuple[Level, ...] = ()  # the levels that the user listed

    @classmethod
    def read(cls, schema: Schema, given: Any) -> "ForcedSplit":
        shaped = isinstance(given, tuple | list) and len(given) in (2, 3)
        if not shaped or not all(isinstance(side, str) and side in _SIDES for side in given[2:]):
            raise ClearwoodError(
                f"A split cannot be {given!r}. Give (column, value), (column, [cuts]), (column, "
                "[levels]) or (column, [[levels], [levels]]), and perhaps 'left' or 'right' as a "
                "third item, for missing values."
            )
        column, value = column_named(schema, given[0]), given[1]
        if value is None:
            return cls((IsMissing(column, False), IsMissing(column)))
        split = _by_level(column, value) if column.has_levels else _by_cut(column, value)
        if not given[2:]:
            return split
        side = 0 if given[2] == "left" else len(split.branches) - 1
        if split.missing not in (None, side):
            raise _missing_twice(column)
        return replace(split, missing=side)

    @property
    def column(self) -> Column:
        return self.branches[0].column

    def __str__(self) -> str:
        """As it follows "Split the root"."""
        shown = [with_or_missing(test, at == self.missing) for at, test in enumerate(self.branches)]
        if len(shown) == 2:
            return f"at {shown[0]}"
        return f"into {len(shown):,} branches: {'; '.join(map(str, shown))}"

    def stump(self, tree: Tree, sample: Sample) -> Tree:
        """The test and its leaves, not yet counted, by the rules of the tree that it joins."""
        schema, is_open, first = sample.schema, self.missing is None, self.branches[0]
        side = self._best_for_missing(sample) if self.missing is None else self.missing
        if len(self.branches) == 2:
            tests = [with_or_missing(first, side == 0), None, None]
            nodes, pool = binary_nodes(schema, tests, [1], [not is_open])
        else:
            branches = cast(tuple[Interval | OneOf, ...], self.branches)
            nodes, pool = multiway_nodes(schema, branches, side, not is_open)
        if tree.blends and is_open and not isinstance(first, IsMissing):
            nodes["missing"][0] = BLEND
        counts, rows = np.zeros((len(nodes), len(schema.classes))), np.zeros(len(nodes))
        stump = Tree(schema=schema, nodes=nodes, pool=pool, counts=counts, rows=rows)
        if tree.unknown is None or isinstance(first, IsMissing):
            return stump
        missing = np.isnan(sample.table.column(self.column.name)[sample.rows])
        is_unseen = not missing.any() or too_few_blanks(sample.cases, missing)
        levels: tuple[int, ...] = ()
        if (other := self.column.other) is not None and self.column.levels[other] not in self.named:
            levels = (other,)  # new levels stop here, unless the user has named them
        return with_unseen(stump, {0: Unseen(is_open and is_unseen, levels)})

    def _best_for_missing(self, sample: Sample) -> int:
        """Missing values join the branch that leaves least impurity, or else the heaviest."""
        part = tested_part(sample.table, sample.rows, self.branches[0])
        counts = np.array(
            [
                np.bincount(sample.labels, sample.weights * holds(test, part), sample.n_classes)
                for test in (*self.branches, IsMissing(self.column))
            ],
            np.float64,
        )
        # An empty branch must not learn from missing values.
        if not len(filled := np.flatnonzero(counts[:-1].any(axis=1))):
            return len(self.branches) - 1
        alone, joined = counts[filled], counts[filled] + counts[-1]
        rises = joined.sum(axis=1) * gini(joined) - alone.sum(axis=1) * gini(alone)
        least = rises <= rises.min() + 1e-9 * counts.sum()
        return int(filled[np.argmax(alone.sum(axis=1) * least)])


def named_levels(schema: Schema, split: Any) -> dict[str, list[Level]]:
    """By column: the levels that these splits name, which are as the user gave them."""
    named = defaultdict[str, list[Level]](list)
    for given in split.values() if isinstance(split, Mapping) else ():
        forced = ForcedSplit.read(schema, given)
        named[forced.column.name] += forced.named
    return named


def column_named(schema: Schema, key: Any) -> Column:
    """By its name, or by its position among the columns that the model was fitted on."""
    names, name = schema.input_names, str(key)
    if name not in names and isinstance(key, Integral) and 0 <= int(key) < len(names):
        name = names[int(key)]
    if name not in schema.positions:
        why = "was left out in fitting" if name in names else "the model does not have"
        raise ClearwoodError(
            f"A split names the column {name!r}, which {why}. "
            f"Choose from {listing(schema.names, _MOST_LISTED)}."
        )
    return schema.columns[schema.positions[name]]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _missing_twice(column: Column) -> ClearwoodError:
    return ClearwoodError(
        f"A split of {column.name!r} puts missing values in two branches. Keep one."
    )


def _by_cut(column: Column, value: Any) -> ForcedSplit:
    """Among the cuts, None stands in the branch that takes missing values."""
    entries = list(value) if _is_list(value) else [value]
    blanks = [at for at, entry in enumerate(entries) if entry is None]
    cuts = [_cut(column, entry) for entry in entries if entry is not None] or [_cut(column, value)]
    if blanks[1:]:
        raise _missing_twice(column)
    if blanks and cuts != sorted(set(cuts)):
        raise ClearwoodError(
            f"A split of {column.name!r} has None among cuts that do not rise, {entries!r}. "
            "Put them in order, with None in the branch that is to take missing values."
        )
    ends = pairwise([-math.inf, *sorted(set(cuts)), math.inf])
    return ForcedSplit(tuple(Interval(column, *pair) for pair in ends), next(iter(blanks), None))


def _cut(column: Column, value: Any) -> float:
    is_date, cut = column.kind is Kind.DATE, math.nan
    if not _is_list(value) and not (is_date and isinstance(value, Real)):
        try:
            [cut], _ = read_column(column, pd.Series([value]))
        except ClearwoodError:
            cut = math.nan  # its message speaks of a table's cells
    if not math.isfinite(cut):
        wanted = "date, such as '2024-12-31'" if is_date else "finite number"
        raise ClearwoodError(
            f"{column.name!r} cannot be split at {value!r}. Give one {wanted}, or a list of them."
        )
    return float(cut)


def _by_level(column: Column, value: Any) -> ForcedSplit:
    """A branch for each group, and one for the levels that none lists, if there are any."""
    groups, missing = _groups(column, value)
    listed = [code for group in groups for code in group]
    if twice := [column.levels[code] for code, times in Counter(listed).items() if times > 1]:
        raise ClearwoodError(
            f"A split of {column.name!r} has {listing(twice, 3)} in two groups. Keep one."
        )
    rest = sorted(set(range(len(column.levels))) - set(listed))
    if rest and rest != [column.other]:
        groups.append(rest)
    else:
        groups[-1] = sorted(groups[-1] + rest)
    if not listed or len(groups) < 2:
        raise ClearwoodError(
            f"A split of {column.name!r} at {value!r} puts every level on one side. "
            f"Its levels are {listing(column.levels, _MOST_LISTED)}; leave some for each side."
        )
    branches = (OneOf(column, tuple(column.levels[code] for code in group)) for group in groups)
    return ForcedSplit(tuple(branches), missing, tuple(column.levels[code] for code in listed))


def _groups(column: Column, value: Any) -> tuple[list[list[int]], int | None]:
    """The codes in each group, and which group has None. A plain list is one group.

    One level of an ordinal column stands for itself and those below it.
    """
    if not _is_list(value):
        code = _code(column, value)
        return [list(range(code + 1)) if column.kind is Kind.ORDINAL else [code]], None
    entries = list(value)
    if not any(map(_is_list, entries)):
        entries = [entries]
    lists = [list(entry) if _is_list(entry) else [entry] for entry in entries]
    blanks = [at for at, levels in enumerate(lists) if any(level is None for level in levels)]
    groups = [sorted({_code(column, x) for x in levels if x is not None}) for levels in lists]
    if blanks[1:]:
        raise _missing_twice(column)
    if any(groups) and not all(groups):
        raise ClearwoodError(
            f"A split of {column.name!r} has a group with no level in it. Leave that out; to set "
            f"missing values apart, first split at whether {column.name!r} is missing."
        )
    return groups, next(iter(blanks), None)


def _code(column: Column, level: Any) -> int:
    if isinstance(level, str) and level in column.named_codes:
        return column.named_codes[level]
    [code], _ = read_column(column, pd.Series([level], dtype=object))
    if math.isnan(code) or (code == column.other and level != column.levels[-1]):
        alike = [
            at for at, known in enumerate(column.levels) if str(known).lower() == str(level).lower()
        ]
        if len(alike) == 1:
            return alike[0]
        raise ClearwoodError(
            f"A split names the level {level!r}, which {column.name!r} did not have in training"
            f"{', or had too seldom' * column.has_other}. "
            f"Choose from {listing(column.levels, _MOST_LISTED)}."
        )
    return int(code)
