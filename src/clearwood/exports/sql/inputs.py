"""Reading a table's column as ``predict`` does. A missing value becomes NULL."""

import math
import re

from clearwood.data.inputs import Input
from clearwood.data.schema import Column, Kind, Level
from clearwood.errors import ClearwoodError
from clearwood.exports import reading as tables
from clearwood.exports.names import timestamp_text
from clearwood.exports.sql.dialect import SqlDialect
from clearwood.exports.sql.messages import functions_of
from clearwood.exports.sql.syntax import (
    NULL,
    Sql,
    all_of,
    among,
    case,
    filled,
    is_null,
    number,
    operation,
)
from clearwood.models.text import value_text

_MOST_COMPARED = 16  # float32 twins in one CASE; more are divided into ranges first


def typed(reading: Input, value: Sql, dialect: SqlDialect, *, percent: bool) -> Sql:
    """A cell as a level, a double or a date. ``percent`` says that it may be written as 12%."""
    column = reading.column
    if column.kind is Kind.TEXT:
        return filled(functions_of(dialect, column.name).read, value)
    if column.has_levels:
        read_level = _numbered_level if tables.has_numbered_levels(column) else _text_level
        return read_level(reading, value, dialect)
    read = _date(column, value, dialect) if column.kind is Kind.DATE else dialect.as_number(value)
    if percent:
        text = dialect.as_text(value)
        share = filled("REPLACE(REPLACE({0}, ' ', ''), '%', 'e-2')", text)  # rounded only once
        has_sign = operation("<>", filled("REPLACE({0}, '%', '')", text), text)
        read = case([(has_sign, dialect.as_number(share))], read)
    if dialect.or_error:
        read = filled(dialect.or_error, value, read, dialect.string(column.name))
    return case(_word_cases(reading, value, dialect), read)


def recoded(reading: Input, value: Sql, dialect: SqlDialect) -> Sql:
    """What :func:`typed` gave, without missing codes, and with each float32 twin as its decimal."""
    if reading.column.has_levels:
        return value
    codes = [value_literal(reading.column, c, dialect) for c in tables.missing_numbers(reading)]
    cases = [(among(value, codes), NULL)] if codes else []
    return case(cases + _twin_cases(value, list(tables.decimals(reading).items())), value)


def accepted(reading: Input, value: Sql, dialect: SqlDialect) -> list[Sql]:
    """The tests that a value which has been read must pass, or else its row is refused."""
    if not reading.refuses_other or (other := tables.unlisted_level(reading)) is None:
        return [is_null(value, False)] * reading.refuses_missing
    listed = operation("<>", value, level_literals(reading, dialect)[other])
    return [listed if reading.refuses_missing else operation("OR", listed, is_null(value))]


def value_literal(column: Column, value: float, dialect: SqlDialect) -> Sql:
    """A number, date or time to compare with what :func:`typed` gives."""
    if column.kind is not Kind.DATE:
        return number(value)
    if dialect.seconds or column.clock:
        return Sql(f"{number(value).text} /* {value_text(column, value)} */")
    template = dialect.timestamp_literal or dialect.timestamp or dialect.cast("TIMESTAMP")
    return filled(template, dialect.string(timestamp_text(value, " ")))


def level_literals(reading: Input, dialect: SqlDialect) -> dict[Level, Sql]:
    """What :func:`typed` gives for each level, and for a value that matches none."""
    column, other = reading.column, tables.unlisted_level(reading)
    if tables.has_numbered_levels(column):
        literals = {level: number(float(level)) for level in column.named_levels}
        unlisted = Sql(f"{number(tables.other_number(column)).text} /* other */")
    else:
        literals = {level: _text(str(level), dialect) for level in column.named_levels}
        unlisted = dialect.string(other or "")
    return literals if other is None else literals | {other: unlisted}


def _text(text: str, dialect: SqlDialect) -> Sql:
    return dialect.string(text.rstrip(" ") if dialect.ignores_padding else text)


def _twin_cases(value: Sql, twins: list[tuple[float, float]]) -> list[tuple[Sql, Sql]]:
    if len(twins) <= _MOST_COMPARED:
        return [(operation("=", value, number(twin)), number(meant)) for twin, meant in twins]
    size = math.ceil(len(twins) / _MOST_COMPARED)
    ranges = [twins[at : at + size] for at in range(0, len(twins), size)]
    return [
        (operation("<=", value, number(part[-1][0])), case(_twin_cases(value, part), value))
        for part in ranges
    ]


def _date(column: Column, value: Sql, dialect: SqlDialect) -> Sql:
    if column.clock:
        if not dialect.time_of_day:
            raise ClearwoodError(
                f"The time of day {column.name!r} cannot be read in {dialect.name}. "
                "Choose another dialect, or declare the column categorical and fit again."
            )
        return filled(dialect.time_of_day, value)
    return filled(dialect.seconds or dialect.timestamp or dialect.cast("TIMESTAMP"), value)


def _numbered_level(reading: Input, value: Sql, dialect: SqlDialect) -> Sql:
    column, read = reading.column, dialect.as_number(value)
    listed = tables.levels_by_number(reading)
    aliases = tables.by_level({key: level for key, level in listed.items() if key != level})
    missing = [*reading.missing_words, "nan", "NaN"]
    cases = [(among(read, [number(float(level)) for level in column.named_levels]), read)]
    cases += [
        (among(read, list(map(number, keys))), number(float(to))) for to, keys in aliases.items()
    ]
    if (other := tables.unlisted_level(reading)) is not None:
        if reading.missing_numbers:
            cases.append((among(read, list(map(number, reading.missing_numbers))), NULL))
        given = _is_given(dialect.as_text(value), missing, dialect)
        cases.append((given, level_literals(reading, dialect)[other]))
    return case(_word_cases(reading, value, dialect) + cases)


def _word_cases(reading: Input, value: Sql, dialect: SqlDialect) -> list[tuple[Sql, Sql]]:
    """Words such as NA are put aside before a cast that would fail on them."""
    words = [w for w in reading.missing_words if not dialect.or_error or re.search("[1-9]", w)]
    if not words:
        return []
    tests = [among(filled(dialect.trim, dialect.as_text(value)), list(map(dialect.string, words)))]
    if dialect.may_be_word and reading.column.kind is not Kind.DATE:
        tests.insert(0, filled(dialect.may_be_word, value))
    return [(all_of(tests), NULL)]


def _text_level(reading: Input, value: Sql, dialect: SqlDialect) -> Sql:
    """One branch gives the text itself, so that the result keeps its exact collation."""
    column, read = reading.column, dialect.as_text(value)
    read = filled(dialect.exact_text, value) if dialect.exact_text else read
    listed = tables.levels_in_database(reading)
    if dialect.ignores_padding:
        _check_padding(column, listed, dialect)
    aliases = tables.by_level({text: level for text, level in listed.items() if text != str(level)})

    def among_texts(texts: list[str]) -> Sql:
        return among(read, [_text(text, dialect) for text in texts])

    cases = [(among_texts(list(map(str, column.named_levels))), read)]
    cases += [(among_texts(keys), _text(str(to), dialect)) for to, keys in aliases.items()]
    if (other := tables.unlisted_level(reading)) is not None:
        given = _is_given(read, tables.missing_texts(reading, listed), dialect)
        cases.append((given, dialect.string(other)))
    return case(cases)


def _is_given(text: Sql, missing: list[str], dialect: SqlDialect) -> Sql:
    trimmed = filled(dialect.trim, text)
    words = missing if dialect.empty_is_null else ["", *missing]
    return among(trimmed, list(map(dialect.string, words)), negated=True)


def _check_padding(column: Column, listed: dict[str, Level], dialect: SqlDialect) -> None:
    seen: dict[str, str] = {}
    for text, level in listed.items():
        if listed[first := seen.setdefault(text.rstrip(" "), text)] != level:
            raise ClearwoodError(
                f"{dialect.name} ignores trailing spaces, and so cannot tell {first!r} from "
                f"{text!r} in {column.name!r}. Merge the two and fit again, or export to python."
            )
