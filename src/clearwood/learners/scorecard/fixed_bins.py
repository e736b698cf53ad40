"""The setting ``bins``, read into the cuts or groups of each column that it names.

``None`` puts the missing values in the group that it is in or, among cuts, in the bin where it
stands: ``[None, 30, 50]`` is the lowest and ``[30, None, 50]`` the middle one.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from clearwood.arrays import Array, Floats
from clearwood.data.columns import read_column
from clearwood.data.sample import Sample
from clearwood.data.schema import Column, Kind, Schema
from clearwood.errors import ClearwoodError, listing, suggestion
from clearwood.learners.settings import by_column
from clearwood.models.binned.conditions import bin_texts
from clearwood.models.binned.terms import MISSING, Axis
from clearwood.models.text import amount_text, rows_text


def fixed_bins(sample: Sample, bins: Mapping[Any, Any] | None) -> dict[int, Array]:
    """By column: its cuts, rising, or for a nominal column each named level's bin, from 1."""
    schema = sample.table.schema
    fixed: dict[int, Array] = {}
    for index, given in by_column(schema, "bins", bins).items():
        column = schema.columns[index]
        if column.kind is Kind.TEXT or column.source:
            raise ClearwoodError(
                f"bins names {column.source or column.name!r}, which is free text. Its lines are "
                "words: add or drop those with edit."
            )
        entries = _without_missing(_entries(column, given))
        if not _as_list(given):
            raise ClearwoodError(f"bins is empty for {column.name!r}. Give {_wanted(column)}.")
        # A fold may lack a rare level, which is then no mistake of the user's.
        whole = (sample.whole_schema or schema).columns[index]
        if column.kind is Kind.NOMINAL:
            codes = np.array([whole.codes[level] for level in column.named_levels], np.intp)
            groups = _level_groups(whole, entries)[codes]
            fixed[index] = np.unique(groups, return_inverse=True)[1] + 1
        elif column.kind is Kind.ORDINAL:
            fixed[index] = _ordinal_cuts(column, entries)
        else:
            fixed[index] = _cuts(column, entries)
    return fixed


def placed_missing(
    sample: Sample, bins: Mapping[Any, Any] | None, fixed: Mapping[int, Array]
) -> dict[int, int]:
    """By column whose missing values are to join an ordinary bin: that bin, from 0."""
    schema, placed = sample.table.schema, {}
    for index, given in by_column(schema, "bins", bins).items():
        column = schema.columns[index]
        entries = _entries(column, given)
        places = [at for at, entry in enumerate(entries) for x in _as_list(entry) if x is None]
        if len(places) > 1:
            raise ClearwoodError(
                f"bins has None twice for {column.name!r}. Missing values take one line: keep one."
            )
        if places and (place := _missing_bin(column, entries, places[0], fixed[index])) is not None:
            placed[index] = place
    return placed


def _missing_bin(column: Column, entries: list[Any], at: int, fixed: Array) -> int | None:
    """``None`` where they are alone, or where these rows have none of their group's levels."""
    grouped = column.kind is Kind.NOMINAL or any(map(_is_list, entries))
    if not grouped:
        if not at:
            return 0
        read = _level_codes if column.has_levels else _cuts
        return int(np.searchsorted(fixed, read(column, [entries[at - 1]])[0], side="right"))
    if not column.has_levels or not (levels := _without_missing(_as_list(entries[at]))):
        return None
    codes = read_column(column, pd.Series(levels, dtype=object))[0]
    if not len(codes := codes[codes < len(column.named_levels)].astype(np.intp)):
        return None
    nominal = column.kind is Kind.NOMINAL
    return int(fixed[codes[0]] - 1 if nominal else np.searchsorted(fixed, codes[0]))


def named_levels(bins: Mapping[Any, Any] | None) -> dict[Any, list[Any]]:
    """By column as ``bins`` gives it: all that its entry lists."""
    return {
        column: [level for entry in _without_missing(_as_list(given)) for level in _as_list(entry)]
        for column, given in (bins or {}).items()
    }


def with_blanks_expected(schema: Schema, placed: Collection[int]) -> Schema:
    """A blank that the user gave a line is neither reported nor refused as never seen."""
    if not placed or schema.complete_columns is None:
        return schema
    complete = (
        name for name in schema.complete_columns if schema.positions.get(name) not in placed
    )
    return replace(schema, complete_columns=tuple(complete))


def least_cases(min_samples_bin: float | None, cases: float) -> float:
    least = min_samples_bin or 0
    return least * cases if least < 1 else least


def check_least_size(
    schema: Schema, axis: Axis, cases: Floats, missing: int | None, least: float
) -> None:
    """``cases`` are by bin, and ``missing`` is the bin that the missing values join."""
    cases, first = cases + cases[MISSING] * (np.arange(axis.size) == missing), axis.first
    if cases[first:].min(initial=least) < least * (1 - 1e-9):
        small, column = first + cases[first:].argmin(), schema.columns[axis.column]
        raise ClearwoodError(
            f"bins gives {column.name!r} the bin {bin_texts(column, axis)[small]!r}, "
            f"which holds {rows_text(cases[small], cases[small])}, but min_samples_bin "
            f"asks for {amount_text(least)}. Join it to another, or lower min_samples_bin."
        )


def _is_list(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes)


def _as_list(given: Any) -> list[Any]:
    return list(given) if _is_list(given) else [given]


def _entries(column: Column, given: Any) -> list[Any]:
    """Among dates on a command line, ``None`` arrives as text."""
    return [
        None if isinstance(entry, str) and entry == "None" and entry not in column.codes else entry
        for entry in _as_list(given)
    ]


def _without_missing(entries: list[Any]) -> list[Any]:
    kept = (_without_missing(list(x)) if _is_list(x) else x for x in entries if x is not None)
    return [entry for entry in kept if not _is_list(entry) or entry]


def _wanted(column: Column) -> str:
    if column.has_levels:
        return "groups of its levels, such as [['a', 'b'], ['c']]"
    example = "['2024-12-31']" if column.kind is Kind.DATE else "[25, 40]"
    return f"the upper end of each bin but the last, such as {example}"


def _cuts(column: Column, entries: list[Any]) -> Floats:
    def cut(entry: Any) -> float:
        if _is_list(entry) or (column.kind is Kind.DATE and isinstance(entry, Number)):
            return np.nan
        try:
            return float(read_column(column, pd.Series([entry]))[0][0])
        except ClearwoodError:
            return np.nan

    cuts = np.array([cut(entry) for entry in entries])
    if wrong := [entries[at] for at in np.flatnonzero(~np.isfinite(cuts))]:
        raise ClearwoodError(
            f"bins has {listing(wrong, 3)} for the {column.kind} column {column.name!r}. "
            f"Give {_wanted(column)}."
        )
    return np.unique(cuts)


def _level_codes(column: Column, levels: list[Any]) -> Array:
    codes = read_column(column, pd.Series(levels, dtype=object))[0]
    if not (listed := codes < len(column.named_levels)).all():
        wrong = levels[listed.argmin()]
        raise ClearwoodError(
            f"bins has {wrong!r} for {column.name!r}, which has no such level. "
            + suggestion(wrong, column.named_levels)
        )
    return np.unique(codes).astype(np.intp)


def _level_groups(column: Column, entries: list[Any]) -> Array:
    """Each level's group. The levels that are not listed make one more."""
    groups = np.full(len(column.levels), len(entries))
    for group, entry in enumerate(entries):
        codes = _level_codes(column, _as_list(entry))
        if twice := [column.levels[code] for code in codes[groups[codes] < group]]:
            raise ClearwoodError(
                f"bins has {listing(twice, 3)} in two groups of {column.name!r}. Keep one."
            )
        groups[codes] = group
    return groups


def _ordinal_cuts(column: Column, entries: list[Any]) -> Floats:
    """From groups of neighbouring levels, or from the last level of each bin."""
    if not any(map(_is_list, entries)):
        codes = _level_codes(column, entries)
        return codes[codes < len(column.levels) - 1].astype(np.float64)
    groups = _level_groups(column, entries)
    for group, entry in enumerate(entries):
        if (np.diff(np.flatnonzero(groups == group)) > 1).any():
            raise ClearwoodError(
                f"bins groups {listing(_as_list(entry))} of the ordinal column {column.name!r}, "
                "which are not neighbours. Add the levels between them, or make it nominal."
            )
    return np.flatnonzero(np.diff(groups)).astype(np.float64)
