"""A SELECT under construction: the table's columns that it reads, then steps that add columns."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, assert_never

from clearwood.data.inputs import Input
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.errors import ClearwoodError
from clearwood.exports.branch_order import NoneOf, Test, shortest
from clearwood.exports.names import free_name
from clearwood.exports.sql import inputs
from clearwood.exports.sql.dialect import SqlDialect
from clearwood.exports.sql.messages import Messages
from clearwood.exports.sql.syntax import (
    BREAK,
    Sql,
    all_of,
    among,
    case,
    filled,
    in_groups,
    indented,
    is_null,
    number,
    operation,
    times,
)
from clearwood.models.conditions import Interval, IsMissing, Linear, OneOf

_MOST_STEPS = 40
_MOST_COPIED = 5_000
_POSTGRES_NAME = 63  # bytes; it cuts a longer one short
_NAME_PART = r'[\w$-]+|"[^"]+"'
_EVERY_ROW = 2**64 - 1  # MySQL does not merge a step that has a limit


class _Input(NamedTuple):
    name: Sql
    levels: dict[Level, Sql]


class Query:
    def __init__(
        self,
        schema: Schema,
        readings: Iterable[Input],
        dialect: SqlDialect,
        table: str,
        keep: list[str],
    ) -> None:
        self.schema, self.dialect = schema, dialect
        self._readings = {reading.column.name: reading for reading in readings}
        self._table, self._keep = _table_parts(table), keep
        self._inputs: dict[str, _Input] = {}
        self._messages: dict[str, Messages] = {}
        self._constants: list[str] = []
        self._copied = 0  # how long the statement would grow if each use read its column anew
        self._steps: dict[int, list[str]] = defaultdict(list)
        self._defined = 0
        self._taken = {given.casefold() for given in (*schema.names, *keep, self._table[-1])}

    def value(self, column: Column) -> Sql:
        """A column of the table, with NULL wherever ``predict`` sees a missing value."""
        if column.source is not None or column.kind is Kind.TEXT:
            return self.messages(column.source or column.name).value(column)
        self._copied += 1 + len(column.levels)
        return self._input(column).name

    def messages(self, name: str) -> Messages:
        """A column of free text."""
        if name not in self._messages:
            text = self._input(self.schema.columns[self.schema.positions[name]]).name
            self._messages[name] = Messages(self, name, text)
        return self._messages[name]

    def constants(self, wanted: str, columns: list[str], rows: list[str]) -> str:
        """Give the name of a table of the query's own, which has these rows of VALUES."""
        name = free_name(wanted, self._taken)
        opening = "AS MATERIALIZED" if self.dialect.kept_apart == "materialized" else "AS"
        values = indented(["VALUES", indented(rows, ",\n")])
        self._constants.append(f"{name} ({', '.join(columns)}) {opening} (\n{values}\n)")
        return name

    def level(self, column: Column, level: Level) -> Sql:
        return self._input(column).levels[level]

    def define(self, wanted: str, value: Sql) -> Sql:
        """Work out a value once, in the first step that can, and give the column that holds it."""
        self._defined += 1
        alias = free_name(f"{wanted}_{self._defined}", self._taken)
        self._steps[value.step + 1].append(self._aliased(value, alias))
        if value.step >= _MOST_STEPS or self._defined > self.dialect.most_columns:
            raise self._too_large()
        return Sql(self.dialect.identifier(alias).text, value.step + 1)

    def test(self, condition: Test) -> Sql:
        """True where the condition holds. Elsewhere it is false or NULL: never negate it."""
        if isinstance(condition, Interval) and (pattern := condition.column.pattern):
            lacks, has = (condition.low < value <= condition.high for value in (0, 1))
            if has != lacks:
                found = self.messages(str(condition.column.source)).has(pattern)
                return found if has else filled("NOT ({0})", found)
        tested = self._tested(condition)
        match condition := shortest(condition):
            case Interval():
                known = self._inside(tested, condition)
            case OneOf() | NoneOf():
                literals = self._input(condition.column).levels
                levels = [literals[level] for level in condition.levels]
                known = among(tested, levels, negated=isinstance(condition, NoneOf))
            case IsMissing():
                return is_null(tested, condition.missing)
            case Linear():
                compare = ">" if condition.above else "<="
                known = operation(compare, tested, number(condition.threshold))
            case _:
                assert_never(condition)
        return operation("OR", known, is_null(tested)) if condition.or_missing else known

    def unknown(self, condition: Test) -> Sql:
        return is_null(self._tested(condition))

    def select(self, outputs: list[tuple[str, Sql]]) -> str:
        """The whole statement: the kept columns and then the outputs."""
        outputs = self._unless_refused(outputs)
        read = [column for column in self.schema.columns if column.name in self._inputs]
        if len(read) + len(self._keep) + self._defined + len(outputs) > self.dialect.most_columns:
            raise self._too_large()
        self._check_names([column.name for column in read])
        if taken := [name for name, _ in outputs if name in self._keep]:
            raise ClearwoodError(
                f"The column {taken[0]!r} cannot be kept, as the result has one of that name. "
                "Leave it out, or score a view that renames it."
            )
        names = [*self._keep, *(name for name, _ in outputs)]
        self._check_names(names, exact=not self.dialect.distinct_outputs)
        # A kept column that the model reads too must come out as it went in.
        used = {column.name.casefold() for column in read}
        held = {
            given: free_name(f"kept_{at}", self._taken) if given.casefold() in used else given
            for at, given in enumerate(self._keep, 1)
        }
        first = [self._aliased(self._source(given), alias) for given, alias in held.items()]
        second = [self.dialect.identifier(alias).text for alias in held.values()]
        recodes = False
        for name in (column.name for column in read):
            reading, own = self._readings[name], self._inputs[name].name
            percent = name in self.schema.percent_columns
            typed = inputs.typed(reading, self._source(name), self.dialect, percent=percent)
            first.append(self._aliased(typed, name))
            recoded = inputs.recoded(reading, own, self.dialect)
            second.append(own.text if recoded == own else self._aliased(recoded, name))
            recodes |= recoded != own
        reading_steps = {"typed": first, "inputs": second} if recodes else {"inputs": first}
        kept = [(given, self.dialect.identifier(alias)) for given, alias in held.items()]
        last = [self._aliased(value, name) for name, value in (*kept, *outputs)]
        statement = self._statement(reading_steps if first else {}, last)
        return self.dialect.finished(statement.replace(BREAK, "\n"))

    def _unless_refused(self, outputs: list[tuple[str, Sql]]) -> list[tuple[str, Sql]]:
        """Each output is NULL in a row that the model refuses."""
        tests = [
            test
            for reading in self._readings.values()
            if reading.refuses_missing or reading.refuses_other
            for test in inputs.accepted(reading, self.value(reading.column), self.dialect)
        ]
        if not tests:
            return outputs
        known = self.define("known", case([(in_groups(tests, all_of), number(1))], number(0)))
        is_known, guarded = operation("=", known, number(1)), []
        for name, value in outputs:
            if value.depth >= self.dialect.deepest_case:
                value = self.define("output", value)
            guarded.append((name, case([(is_known, value)])))
        return guarded

    def _statement(self, reading_steps: dict[str, list[str]], last: list[str]) -> str:
        # Unless they are told not to, some engines copy a step's formula into each of its uses.
        costly = self._steps or len(reading_steps) > 1 or self._copied > _MOST_COPIED
        apart = self.dialect.kept_apart if costly else ""
        opening = "AS MATERIALIZED" if apart == "materialized" else "AS"
        ending = [f"LIMIT {_EVERY_ROW}"] if apart == "limit" else []
        table = ".".join(self.dialect.identifier(part).text for part in self._table)
        source, alias, steps = f"{table} {self.dialect.table_alias}", "t", [*self._constants]
        added = [
            *reading_steps.items(),
            *((f"step_{at}", self._steps[at]) for at in sorted(self._steps)),
        ]
        for name, columns in added:
            select = _select(columns if name in reading_steps else [f"{alias}.*", *columns], source)
            source = alias = free_name(name, self._taken)
            steps.append(f"{alias} {opening} (\n{indented([select, *ending])}\n)")
        return f"{'WITH ' * bool(steps)}{', '.join(steps)}\n{_select(last, source)}\n".lstrip()

    def _input(self, column: Column) -> _Input:
        if column.name not in self._inputs:
            levels = inputs.level_literals(self._readings[column.name], self.dialect)
            self._inputs[column.name] = _Input(self.dialect.identifier(column.name), levels)
        return self._inputs[column.name]

    def _aliased(self, value: Sql, name: str) -> str:
        return f"{value.text} AS {self.dialect.identifier(name).text}"

    def _source(self, given: str) -> Sql:
        # Were it not qualified, SQLite would take the name of an absent column for a string.
        return filled("t.{0}", self.dialect.identifier(given))

    def _tested(self, condition: Test) -> Sql:
        if not isinstance(condition, Linear):
            return self.value(condition.column)
        (column, factor), *others = zip(condition.columns, condition.coefficients, strict=True)
        result = times(factor, self.value(column))
        for column, factor in others:
            term = times(abs(factor), self.value(column))
            result = operation("-" if factor < 0 else "+", result, term)
        return result

    def _inside(self, value: Sql, interval: Interval) -> Sql:
        column, low, high = interval.column, interval.low, interval.high
        if low == -math.inf:
            return operation("<=", value, self._cut(column, high))
        if interval.is_point:
            return operation("=", value, self._cut(column, high))
        above = operation(">", value, self._cut(column, low))
        if high == math.inf:
            return above
        return all_of([above, operation("<=", value, self._cut(column, high))])

    def _cut(self, column: Column, cut: float) -> Sql:
        return inputs.value_literal(column, cut, self.dialect)

    def _check_names(self, names: list[str], *, exact: bool = False) -> None:
        """Refuse names that the database could not hold, or could not tell apart."""
        seen: dict[object, str] = {}
        for given in names:
            self.dialect.check_name(given)
            key = given.encode(errors="backslashreplace")
            if self.dialect.name == "postgres":
                key = key[:_POSTGRES_NAME]
            elif not exact:
                key = key.lower()
            if key in seen:
                raise ClearwoodError(
                    f"{self.dialect.name} cannot tell the columns {seen[key]!r} and {given!r} "
                    "apart. Rename one, or export to python."
                )
            seen[key] = given

    def _too_large(self) -> ClearwoodError:
        return ClearwoodError(
            f"As SQL this model needs more than {self.dialect.most_columns:,} working columns or "
            f"{_MOST_STEPS} steps, which databases do not allow. Fit a smaller one, or export to "
            "python."
        )


def _table_parts(given: str) -> list[str]:
    """``risk.loans`` has two."""
    if not given.strip():
        raise ClearwoodError("The table's name is empty. Give the table to score, such as 'loans'.")
    if re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", given):
        return [part.strip('"') for part in re.findall(_NAME_PART, given)]
    return [given]


def _select(columns: list[str], source: str) -> str:
    return "\n".join(["SELECT", indented(columns, ",\n"), f"FROM {source}"])
