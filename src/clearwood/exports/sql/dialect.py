"""What may differ among databases. SQLGlot spells names, text and types, and this adds the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

import sqlglot
from sqlglot import exp

from clearwood.errors import ClearwoodError
from clearwood.exports.sql.syntax import BREAK, Sql, call, filled, in_groups

_QUOTED_OR_FLOAT = re.compile(r"""'[^']*'|"[^"]*"|\b(\d+\.?\d*)e[+-]?\d+""")
_DECIMAL_DIGITS = 38


@dataclass(frozen=True, kw_only=True)
class TextFunctions:
    """Templates for free text. None of them may heed letter case, a collation or a locale."""

    read: str  # a cell as text that is never NULL
    join: str = "{0} || {1}"
    length: str = "LENGTH({0})"  # in characters
    contains: str = "STRPOS({0}, {1}) > 0"
    matches: str  # whether a pattern of plain characters and classes is found anywhere
    substitute: str = ""  # every match of a regular expression. Without this, text is walked
    between: str = r"'{0}\1{1}'"  # a replacement: the first group, with these on either side
    braced: bool = True  # how the expressions spell a code point
    translate: str = ""
    row: str = "({0})"  # of VALUES
    pack: str  # several doubles as one value, to come out of a subquery
    packed: str = "{0}"  # each of them
    separator: str = ", "
    unpack: str  # {1} counts from 0, and {2} from 1


@dataclass(frozen=True)
class SqlDialect:
    """In a template, ``{0}`` is the value. One that is left empty is a plain cast."""

    name: str

    # Reading a column
    number: str = ""  # a double, which is NULL for blanks and NaN
    exact_text: str = ""  # text that is equal only to the very same spelling
    seconds: str = ""  # a date as seconds since 1970. Without this, it stays a timestamp
    timestamp: str = ""
    time_of_day: str = ""  # as seconds since midnight
    text_type: str = ""
    may_be_word: str = ""  # a quick test that spares a column of numbers a cast to text
    trim: str = "TRIM({0})"
    ignores_padding: bool = False  # whether trailing spaces count for nothing, as in a CHAR
    empty_is_null: bool = False
    # Where text such as $1,200 would be read as NULL: what was read, {1}, or else an error.
    # Text with no digit but 0, such as NA or 0000-00-00, stays missing. {2} is the column's name.
    or_error: str = ""

    free_text: TextFunctions | None = None  # only where it has been run

    # Writing values
    double_cast: str = ""
    float_digits: int | None = None  # the most that a literal with an exponent may have
    timestamp_literal: str = ""
    truths: tuple[str, str] = ("FALSE", "TRUE")
    unicode_prefix: str = ""
    greatest_call: str = "GREATEST({0})"
    greatest_separator: str = ", "
    joins_lines: bool = False  # whether a backslash and a line break vanish, even within quotes
    expands_variables: bool = False  # whether ${...} is replaced, even within quotes
    hex_text: str = ""  # for text with a backslash, where a setting says what that means

    # Names
    upper_case: str = ""  # a pattern of the names that need no quotes, if those are stored so
    illegal: str = ""  # a pattern that no column's name may match
    longest_name: int | None = None
    names_in_bytes: bool = False
    distinct_outputs: bool = False  # whether the result's names must differ by more than case

    # The statement
    table_alias: str = "AS t"
    kept_apart: Literal["materialized", "limit", ""] = ""  # how to have a step computed only once
    most_columns: int = 1_600  # PostgreSQL's limit is 1,664 and SQLite's 2,000
    deepest_case: int = 100
    longest_statement: int | None = None  # in bytes

    def identifier(self, name: str) -> Sql:
        """Always in quotes, so that a name can never be a statement."""
        if self.expands_variables and "${" in name:
            raise ClearwoodError(
                f"{self.name} would take the ${{ in the name {name!r} for a variable. Rename it."
            )
        if self.upper_case and re.fullmatch(self.upper_case, name):
            name = "".join(c if len(c.upper()) > 1 else c.upper() for c in name)  # ß stays
        return Sql(self._spelled(exp.to_identifier(_writable(name), quoted=True)))

    def string(self, value: str) -> Sql:
        text = self._spelled(exp.Literal.string(_writable(value)))
        if self.hex_text and "\\" in text:
            return Sql(self.hex_text.format(value.encode(errors="replace").hex()))
        if self.expands_variables:
            text = text.replace("${", r"$\u007B")
        if self.joins_lines:
            text = re.sub(rf"\\(?=\r?{BREAK})", r"\\' + N'", text)
        return Sql(text if value.isascii() else self.unicode_prefix + text)

    def cast(self, to: str) -> str:
        """The template of a cast to a type in SQLGlot's own spelling."""
        cast = exp.Cast(this=exp.column("operand"), to=exp.DataType.build(to))
        return self._spelled(cast).replace("operand", "{0}")

    def double(self, value: Sql) -> Sql:
        return filled(self._double, value)

    def as_number(self, cell: Sql) -> Sql:
        if self.number:
            return filled(self.number, cell)
        # NaN fails this test both where it is unordered and where it is the largest number.
        return filled("CASE WHEN ABS({0}) < 1e308 THEN {0} END", self.double(cell))

    def as_text(self, cell: Sql) -> Sql:
        return filled(
            f"CAST({{0}} AS {self.text_type})" if self.text_type else self.cast("TEXT"), cell
        )

    def greatest(self, values: Sequence[Sql]) -> Sql:
        return in_groups(values, lambda v: call(self.greatest_call, v, self.greatest_separator))

    def check_name(self, name: str) -> None:
        """Refuse a name that no column can have."""
        if not name:
            raise ClearwoodError("SQL cannot read a column with no name. Name it, and refit.")
        if self.illegal and (found := re.search(self.illegal, name)):
            raise ClearwoodError(
                f"{self.name} does not allow the {found[0]!r} in the column name {name!r}. "
                "Rename that column or class, and fit again."
            )
        length = len(name.encode(errors="replace")) if self.names_in_bytes else len(name)
        if self.longest_name and length > self.longest_name:
            unit = "bytes" if self.names_in_bytes else "characters"
            raise ClearwoodError(
                f"The column name {name!r} is longer than the {self.longest_name} {unit} that "
                f"{self.name} allows. Rename that column or class, and fit again."
            )

    def finished(self, statement: str) -> str:
        """The statement as the database takes it, unless it is too long."""
        if self.float_digits:
            statement = _QUOTED_OR_FLOAT.sub(self._short_literal, statement)
        most = self.longest_statement
        if most and (length := len(statement.encode(errors="replace"))) > most:
            raise ClearwoodError(
                f"This query has {length:,} bytes, and {self.name} takes at most {most:,}. Fit "
                "fewer or smaller members (n_estimators, max_depth), or export to python or onnx."
            )
        return statement

    def _short_literal(self, found: re.Match[str]) -> str:
        """A number with too many digits for a float's literal is written as a decimal."""
        if not found[1] or len(found[1].replace(".", "").lstrip("0")) <= (self.float_digits or 0):
            return found[0]
        plain = f"{Decimal(found[0]):f}"
        if len(plain.replace(".", "")) > _DECIMAL_DIGITS:
            raise ClearwoodError(
                f"{self.name} cannot write the number {found[0]} exactly. Change the units of "
                "very large or very small columns and fit again, or export to python."
            )
        return self.double(Sql(plain)).text

    @cached_property
    def _double(self) -> str:
        return self.double_cast or self.cast("DOUBLE")

    @cached_property
    def _generator(self) -> Any:
        return sqlglot.Dialect.get_or_raise(self.name).generator()

    def _spelled(self, node: Any) -> str:
        return str(self._generator.generate(node, copy=False)).replace("\n", BREAK)


def _writable(value: str) -> str:
    if "\0" in value:
        raise ClearwoodError(f"SQL cannot hold the NUL in {value!r}. Remove it, and fit again.")
    return value
