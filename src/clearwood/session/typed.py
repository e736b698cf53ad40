"""Cuts and groups of levels as a person types them, to and from what ``edit`` takes."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from clearwood.data.schema import Column, Kind, Level
from clearwood.errors import ClearwoodError, suggestion
from clearwood.models.text import DAY, value_text

MISSING = "missing"
_ITEM = re.compile(r'\s*(?:"((?:[^"]|"")*)"|([^,|]*?))\s*(,|\||\Z)')
_NEEDS_QUOTES = re.compile(rf'[,|"]|^\s|\s$|^{MISSING}$', re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}(,\d{3})+(?!\d)")
_STEPS = 200  # of a column's range: how finely a dragged cut is placed


def read_cuts(column: Column, text: str) -> list[Any]:
    """``20000, 50000`` or ``2024-01-31``. ``missing`` stands in the range that takes blanks."""
    if column.kind is Kind.NUMERIC and (unclear := _THOUSANDS.search(text)):
        raise ClearwoodError(
            f"{unclear[0]!r} could be one number or several. Write {unclear[0].replace(',', '')} "
            f"for one, or {unclear[0].replace(',', ', ')} for several."
        )
    separator = r"[,;|\s]+" if column.kind is Kind.NUMERIC else r"[,;|]"
    items = filter(None, (x.strip() for x in re.split(separator, re.sub(r"^\s*<=", "", text))))
    if not (cuts := [None if x.lower() == MISSING else _cut(column, x) for x in items]):
        raise ClearwoodError(f"Give at least one cut for {column.name!r}, {_example(column)}.")
    return cuts


def _cut(column: Column, text: str) -> Any:
    if column.kind is Kind.DATE:
        return text
    try:
        return plain_cut(column, float(text))
    except (ValueError, OverflowError):
        raise ClearwoodError(
            f"{text!r} is not a number. Give the cuts of {column.name!r}, {_example(column)}."
        ) from None


def _example(column: Column) -> str:
    example = "14:30" if column.clock else "2024-12-31" if column.kind is Kind.DATE else "25, 40.5"
    return f"such as {example}"


def plain_cut(column: Column, cut: float) -> Any:
    """As ``edit`` takes it, and as it reads best in a script."""
    if not math.isfinite(cut):
        raise ClearwoodError(f"{column.name!r} cannot be cut at {cut}. Give a finite number.")
    if column.has_levels:
        return column.levels[min(max(math.floor(cut), 0), len(column.levels) - 1)]
    if column.kind is Kind.DATE:
        return value_text(column, cut)
    return int(cut) if cut.is_integer() and abs(cut) < 2**53 else cut


def tidied(column: Column, cut: float, span: float, is_whole: bool) -> float:
    """A cut that was dragged, as a short number or a whole day."""
    if not math.isfinite(cut):
        return cut
    if column.kind is Kind.DATE:
        unit = next((x for x in (DAY, 3600, 60) if span >= 10 * x), 1)
        return float(round(cut / unit) * unit)
    places = -math.floor(math.log10((span or abs(cut) or 1) / _STEPS))
    return float(round(cut, min(places, 0) if is_whole else places))


def read_groups(column: Column, text: str) -> list[list[Any]]:
    """``car, tv | home, missing``. A level with a comma or a bar in it stands in quotes."""
    if text in map(str, column.levels) and text.lower() != MISSING:
        return level_groups(column, [[text]])
    groups: list[list[str | None]] = [[]]
    for quoted, bare, end in (match.groups() for match in _ITEM.finditer(text)):
        if quoted is not None:
            groups[-1].append(quoted.replace('""', '"'))
        elif bare:
            groups[-1].append(None if bare.lower() == MISSING else bare)
        groups += [[] for _ in range(end == "|")]
    return level_groups(column, groups)


def level_groups(column: Column, groups: Iterable[Iterable[Any]]) -> list[list[Any]]:
    """With each level as the column has it. The pool of rare levels cannot be placed."""
    named = {str(level): level for level in column.named_levels}
    alike = {text.strip().casefold(): level for text, level in named.items()}

    def level(given: Any) -> Level | None:
        found = named.get(str(given), alike.get(str(given).strip().casefold()))
        if given is not None and found is None:
            raise ClearwoodError(
                f"The learning rows have no level {given!r} of {column.name!r}. "
                + suggestion(given, named)
            )
        return None if given is None else found

    is_level = "(other)" in named
    found = [[level(x) for x in group if is_level or x != "(other)"] for group in groups]
    if not any(found):
        raise ClearwoodError(
            f"Give levels of {column.name!r}, with a comma between levels and | between groups."
        )
    return list(filter(None, found))


def written(entries: Sequence[Any]) -> str:
    """Cuts or groups, as they would be typed."""
    if entries and isinstance(entries[0], list):
        return " | ".join(", ".join(map(_level_text, group)) for group in entries)
    return ", ".join(MISSING if cut is None else str(cut) for cut in entries)


def _level_text(level: Level | None) -> str:
    if level is None:
        return MISSING
    text = str(level)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
