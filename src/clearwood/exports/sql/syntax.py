"""Small pieces of SQL, and numbers spelled so that every engine reads the very same float."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

from sqlglot import exp

from clearwood.errors import ClearwoodError
from clearwood.models.text import number_text

Sql = Any  # an expression; SQLGlot's versions disagree on the name of their base class

_MOST_OPERANDS = 50  # in one sum or call: engines limit both depth and arguments


def number(value: float) -> Sql:
    return exp.Literal(this=_spelling(float(value)), is_string=False)


@lru_cache(maxsize=4096)
def _spelling(value: float) -> str:
    text = number_text(value)
    if value.is_integer() and abs(value) < 1e15:
        return text
    # SQLite rounds twice, so it can misread digits that lie almost halfway between two floats.
    ulps = abs(Fraction(text) - Fraction(value)) / Fraction(math.ulp(value))
    if ulps > (0.499 if 1e-9 < abs(value) < 1e15 else 0.45):
        return f"{value:.17e}"
    # DuckDB takes plain digits for a DECIMAL, which converts exactly only up to 15 of them.
    long = len(text.replace(".", "").lstrip("-0")) > 15
    return f"{text}e0" if long and "e" not in text else text


def text(value: str) -> Sql:
    return exp.Literal.string(_writable(value))


def name(value: str) -> Sql:
    return exp.to_identifier(_writable(value), quoted=True)


def _writable(value: str) -> str:
    if "\0" in value:
        raise ClearwoodError(f"SQL cannot hold the NUL in {value!r}. Remove it, and fit again.")
    return value


def double(value: Sql) -> Sql:
    return cast(value, "DOUBLE")


def cast(value: Sql, to: str) -> Sql:
    return exp.Cast(this=value, to=_type(to).copy())


_type = lru_cache(exp.DataType.build)


def operation(kind: Callable[..., Sql], *operands: Sql) -> Sql:
    """The operands joined from left to right. Unlike SQLGlot's operators, it copies nothing."""
    return reduce(lambda left, right: kind(this=left, expression=right), operands)


def grouped(value: Sql) -> Sql:
    return exp.Paren(this=value) if isinstance(value, exp.Binary) else value


def is_null(value: Sql) -> Sql:
    return exp.Is(this=grouped(value), expression=exp.Null())


def among(value: Sql, choices: list[Sql]) -> Sql:
    if len(choices) == 1:
        return exp.EQ(this=value, expression=choices[0])
    return exp.In(this=value, expressions=choices)


def case(cases: Sequence[tuple[Sql, Sql]], default: Sql | None = None) -> Sql:
    if not cases:
        return exp.Null() if default is None else default
    return exp.Case(ifs=[exp.If(this=when, true=then) for when, then in cases], default=default)


def total(terms: list[Sql]) -> Sql:
    return _in_groups(terms, lambda group: operation(exp.Add, *group))


def greatest(terms: list[Sql]) -> Sql:
    return _in_groups(
        terms, lambda group: exp.Greatest(this=group[0], expressions=group[1:], ignore_nulls=True)
    )


def _in_groups(terms: list[Sql], join: Callable[[list[Sql]], Sql]) -> Sql:
    if len(terms) <= _MOST_OPERANDS:
        return join(terms) if len(terms) > 1 else terms[0]
    groups = [terms[at : at + _MOST_OPERANDS] for at in range(0, len(terms), _MOST_OPERANDS)]
    return _in_groups([grouped(_in_groups(group, join)) for group in groups], join)
