"""Which dialects there are, and how a statement is laid out in them."""

from typing import Any

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.dialect import Dialect, Dialects
from sqlglot.errors import UnsupportedError

from clearwood.errors import ClearwoodError, suggestion
from clearwood.exports.sql.syntax import Sql

_NOT_SQL = {"", "dax", "prql", "solr", "tableau"}
DIALECTS = sorted({dialect.value for dialect in Dialects} - _NOT_SQL)
_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "sqlite3": "sqlite"}
_WIDTH = 88


def dialect_named(given: str) -> str:
    name = _OTHER_NAMES.get(str(given).lower(), str(given).lower())
    if name not in DIALECTS:
        raise ClearwoodError(f"There is no SQL dialect {given!r}. {suggestion(given, DIALECTS)}")
    return name


def printed(statement: Sql, name: str) -> str:
    dialect = Dialect.get_or_raise(name)
    usual: Any = dialect.generator_class

    class Readable(usual):  # type: ignore[misc]
        """Keeps each THEN beside its WHEN, and gives a bracket no line of its own."""

        SENTINEL_LINE_BREAK = "\0"  # stands in for a break in a user's text, which has no NUL

        def case_sql(self, expression: Sql) -> str:
            lines = [
                f"WHEN {self.sql(when, 'this')} THEN {self.sql(when, 'true')}"
                for when in expression.args["ifs"]
            ]
            if default := self.sql(expression, "default"):
                lines.append(f"ELSE {default}")
            if len(expression.args["ifs"]) == 1 and sum(map(len, lines)) < _WIDTH:
                return " ".join(["CASE", *lines, "END"])
            return "\n".join(["CASE", self.indent("\n".join(lines)), "END"])

        def paren_sql(self, expression: exp.Paren) -> str:
            return f"({self.sql(expression, 'this')})"

    generator = Readable(
        dialect=dialect, pretty=True, max_text_width=10**9, unsupported_level=ErrorLevel.RAISE
    )
    try:
        return str(generator.generate(statement, copy=False))
    except UnsupportedError as error:
        raise ClearwoodError(
            f"This model cannot be written for {name}: {error} Choose another dialect."
        ) from error
