"""How names, numbers, dates and class shares are spelled wherever a model is shown."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from clearwood.arrays import Bools, Floats
from clearwood.data.schema import Column, Kind, Schema
from clearwood.errors import counted

DAY = 86_400
_AWKWARD = re.compile(r"^\s|\s$|^$|^['\"]|[,{}|]|: | or missing$")
_BARE = re.compile(r"[-+]?[\d.]+|true|false", re.IGNORECASE)
_LONG_DECIMAL = re.compile(r"(-?0\.0*\d{4}|-?\d+\.\d{3})\d{6,}(e.*|)")
_MOST_SHARES = 4
_LINE_LENGTH = 100
_LONG_SET = re.compile(r" in \{.{60,}\}")
_LISTED = re.compile(r"""(?:(?<![^{ ])(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|.)*?(?:, |$)""")


def name_text(name: object) -> str:
    """A name, level or label as given; quoted if it could be misread or could steer a terminal."""
    text = str(name)
    return text if text.isprintable() and not _AWKWARD.search(text) else repr(text)


def column_text(column: Column, holds: bool = True) -> str:
    """A column's name; or, for a pattern of free text, that a message has it or lacks it."""
    if column.pattern is None:
        return name_text(column.name)
    return column.pattern.text(name_text(column.source), holds)


def columns_text(schema: Schema, tested: Iterable[int]) -> str:
    """How many of the user's columns a model uses, and how many words of them it adds up."""
    scored = [schema.positions[name] for name in schema.lexicons]
    text = counted(len({*schema.sources[list(tested)].tolist(), *scored}), "column")
    words = sum(len(lexicon.patterns) for lexicon in schema.lexicons.values())
    return f"{text}, {counted(words, 'word')}" if words else text


def shortened(text: str, most: int) -> str:
    """Cut from the middle, since long names often differ only at one end."""
    if len(text) <= most:
        return text
    tail = (most - 1) // 2
    return f"{text[: most - 1 - tail]}…{text[-tail:]}"


def wrapped_sets(text: str) -> str:
    """With each line that a set of levels makes too long broken between levels, and indented."""
    lines = []
    for line in text.split("\n"):
        if len(line) <= _LINE_LENGTH or not (found := _LONG_SET.search(line)):
            lines.append(line)
            continue
        indent = line[: len(line) - len(line.lstrip("| "))] + "      "
        first, *others = _LISTED.findall(line[found.start() : found.end()])
        lines.append(line[: found.start()] + first)
        for level in filter(None, others):
            if len(lines[-1]) + len(level.rstrip()) > max(_LINE_LENGTH, len(indent) + 40):
                lines[-1:] = lines[-1].rstrip(), indent
            lines[-1] += level
        if len(lines[-1]) + len(outcome := line[found.end() :]) > _LINE_LENGTH:
            lines[-1:] = lines[-1] + outcome[: outcome.startswith(":")], indent
            outcome = outcome.lstrip(": ")
        lines[-1] += outcome
    return "\n".join(lines)


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def date_text(seconds: float) -> str:
    if not abs(seconds) < 9e12:  # beyond any calendar
        return f"{number_text(seconds)} s"
    stamp = np.datetime64(round(seconds * 1e6), "us")
    unit = "D" if seconds % DAY == 0 else "s" if seconds % 1 == 0 else "us"
    return str(stamp.astype(f"M8[{unit}]")).replace("T", " ")


def clock_text(seconds: float) -> str:
    """A time of day, with its seconds only where it has any."""
    text = date_text(seconds).partition(" ")[2] or "00:00:00"
    return "24:00" if seconds >= DAY else "00:00" if seconds < 0 else text.removesuffix(":00")


def value_text(column: Column, value: float) -> str:
    """An encoded value in the user's terms."""
    if np.isnan(value):
        return "missing"
    if column.has_levels:
        return name_text(column.levels[int(value)])
    if column.clock:
        return clock_text(value)
    return date_text(value) if column.kind is Kind.DATE else number_text(value)


def cell_text(column: Column, value: float) -> str:
    """A row's own value. Long decimals are cut off, since rounding could put one across a cut."""
    text = value_text(column, value)
    if column.kind is not Kind.NUMERIC or not (long := _LONG_DECIMAL.fullmatch(text)):
        return text
    return f"{long[1]}…{long[2]}"


def amount_text(amount: float) -> str:
    """A count of rows or a weight, which blending can make fractional."""
    return f"{amount:,.1f}".removesuffix(".0")


def rows_text(rows: float, weight: float) -> str:
    """True rows, with their weight beside them where it differs."""
    count, weighted = amount_text(rows), amount_text(weight)
    text = f"{count} {'row' if count == '1' else 'rows'}"
    return text if weighted == count else f"{text}, weight {weighted}"


def percent_text(share: float) -> str:
    """Whole percents that never round to none or all."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return f"{share:.0%}"


def event_text(schema: Schema, code: int) -> str:
    """A class with its column, since a bare 1 or "yes" says little: ``default = 1``."""
    return f"{name_text(schema.target)} = {name_text(schema.classes[code])}"


def direction_sentences(schema: Schema, code: int, directions: Mapping[int, int]) -> list[str]:
    """``directions`` has 1 where the class's risk only rises, 2 for a peak, and their negatives."""
    ways = {
        1: "never falls",
        -1: "never rises",
        2: "has one peak: it never rises again once it has fallen",
        -2: "has one valley: it never falls again once it has risen",
    }
    return [
        f"The risk of {event_text(schema, code)} {ways[direction]} "
        f"as {name_text(schema.names[column])} grows."
        for column, direction in sorted(directions.items())
    ]


def unused_sentences(schema: Schema, used: Bools, why: str = "") -> list[str]:
    names = [name_text(schema.names[at]) for at in np.flatnonzero(~used[: schema.given])]
    return [f"Not used{why}: {', '.join(names)}."] if names else []


def names_itself(schema: Schema) -> bool:
    """Whether the labels are words. A bare 0 or True would be taken for one more figure."""
    return not all(_BARE.fullmatch(str(label)) for label in schema.classes)


def shares_text(schema: Schema, shares: Floats) -> str:
    """The classes that are present, largest first: ``no 93%, yes 7%``, or ``0: 93%, 1: 7%``."""
    present = [code for code in np.argsort(-shares, kind="stable") if shares[code] > 0]
    parts = [(name_text(schema.classes[code]), shares[code]) for code in present]
    if len(parts) > _MOST_SHARES:
        rest = parts[_MOST_SHARES - 1 :]
        parts[_MOST_SHARES - 1 :] = [(f"{len(rest)} others", sum(share for _, share in rest))]
    gap = " " if names_itself(schema) else ": "
    return ", ".join(f"{name}{gap}{percent_text(share)}" for name, share in parts)
