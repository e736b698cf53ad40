"""Free text in SQL. A message is rewritten once as its tokens, with a space on either side of each,
and a word is then plain text to search for. The steps are those of `free_text.tokens.tokens_of`.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from itertools import pairwise
from typing import TYPE_CHECKING

from clearwood.data.free_text import tokens
from clearwood.data.free_text.patterns import Pattern
from clearwood.data.free_text.tokens import Ranges, Role
from clearwood.data.schema import Column
from clearwood.errors import ClearwoodError
from clearwood.exports.reading import folds, patterns_of
from clearwood.exports.sql.dialect import SqlDialect, TextFunctions
from clearwood.exports.sql.syntax import Sql, call, case, filled, number, operation

if TYPE_CHECKING:
    from clearwood.exports.sql.query import Query

_MOST_NESTED = 60  # calls of REPLACE in one step
_SURROGATES = 0xD800  # which no database holds, and no expression may name
_NO_ACCENT = "[^\u0300-\u036f]"
_NUMBERED = ("digits", "length")

# SQLite has no regular expressions. This halves a text until each piece is plain or one character.
_WALK = """(
  WITH RECURSIVE pieces (place, piece) AS (
    SELECT 0, {0}
    UNION ALL
    SELECT place + half * (LENGTH(piece) / 2),
      CASE half WHEN 0 THEN SUBSTR(piece, 1, LENGTH(piece) / 2)
      ELSE SUBSTR(piece, LENGTH(piece) / 2 + 1) END
    FROM pieces, (SELECT 0 AS half UNION ALL SELECT 1)
    WHERE LENGTH(piece) > 1 AND piece GLOB {1}
  )
  SELECT {2}
  FROM (
    SELECT piece, UNICODE(piece) AS point, piece NOT GLOB {1} AS plain
    FROM pieces WHERE LENGTH(piece) <= 1 OR piece NOT GLOB {1} ORDER BY place
  )
)"""


def functions_of(dialect: SqlDialect, name: str) -> TextFunctions:
    if dialect.free_text is None:
        raise ClearwoodError(
            f"This model reads the free text in {name!r}, which is cut into words only in duckdb, "
            f"mysql, postgres and sqlite, not in {dialect.name}. Choose one of those, or export "
            "to python."
        )
    return dialect.free_text


class Messages:
    """One column of free text. Each step is added to the query when it is first needed."""

    def __init__(self, query: "Query", name: str, text: Sql) -> None:
        self._query, self._name, self._text = query, name, text
        self._functions = functions_of(query.dialect, name)
        self._string = query.dialect.string

    def value(self, column: Column) -> Sql:
        """As in a table: of a derived column, or of the text's own, which is 0 unless blank."""
        if column.pattern:
            return case([(self.has(column.pattern), number(1))], number(0))
        return self._scores[column.output] if column.lexicon else self._unless_blank

    def has(self, pattern: Pattern) -> Sql:
        """True or false, never NULL."""
        if pattern.kind == "length":
            return operation(">", self._length, number(pattern.number))
        if pattern.kind == "digits":
            return self._matches(self._tokens, "[0-9]" * pattern.number)
        if pattern.kind == "prefix":
            return self._matches(self._tokens, _needle(pattern) + _NO_ACCENT)
        return filled(self._functions.contains, self._tokens, self._string(_needle(pattern)))

    def table(
        self, patterns: Sequence[Pattern], names: list[str], cells: Iterable[list[Sql]]
    ) -> tuple[str, Sql]:
        """A table ``w`` with these cells beside each pattern, and the test that a message has it.

        No engine takes a formula of many thousands of terms well.
        """
        functions, needle = self._functions, Sql("w.needle")
        rows = [
            call(functions.row, [self._string(_needle(pattern)), *own]).text
            for pattern, own in zip(patterns, cells, strict=True)
        ]
        table = self._query.constants("lexicon", ["needle", *names], rows)
        found = filled(functions.contains, self._tokens, needle)
        cases = [
            (operation("=", needle, self._string(_needle(pattern))), self.has(pattern))
            for pattern in patterns
            if pattern.kind in _NUMBERED
        ]
        if cases:
            cases = [(Sql("w.needle NOT LIKE ' %'"), case(cases))]
        if any(pattern.kind == "prefix" for pattern in patterns):
            unaccented = filled(functions.join, needle, self._string(_NO_ACCENT))
            cases += [
                (filled("NOT ({0})", found), Sql("FALSE")),
                (
                    Sql("w.needle NOT LIKE '% '"),
                    filled(functions.matches, self._tokens, unaccented),
                ),
            ]
            found = Sql("TRUE")
        return f"{table} AS w", case(cases, found)

    @cached_property
    def _scores(self) -> list[Sql]:
        """By output: the sum of the scores of the message's words."""
        query, functions, double = self._query, self._functions, self._query.dialect.double
        lexicon = query.schema.lexicons[self._name]
        names = [f"score_{at + 1}" for at in range(lexicon.scores.shape[1])]
        cells = (list(map(_with_exponent, scores)) for scores in lexicon.scores.tolist())
        table, found = self.table(lexicon.patterns, names, cells)
        amounts = [double(Sql(f"w.{name}")) for name in names]
        if lexicon.counted:  # with two spaces between them, the repeats of a word do not overlap
            text = query.define("tokens", filled("REPLACE({0}, ' ', '  ')", self._tokens))
            count = "{1} * (LENGTH({0}) - LENGTH(REPLACE({0}, w.needle, ''))) / LENGTH(w.needle)"
            amounts = [filled(count, text, amount) for amount in amounts]
        sums = [filled("COALESCE(SUM({0}), 0)", amount) for amount in amounts]
        search = f"(SELECT {{0}} FROM {table} WHERE {{1}})"
        if len(sums) == 1:
            return [query.define("words", filled(search, sums[0], found))]
        sums = [filled(functions.packed, each) for each in sums]
        packed = call(functions.pack, sums, functions.separator)
        both = query.define("words", filled(search, packed, found))
        places = range(len(sums))
        return [double(filled(functions.unpack, both, number(at), number(at + 1))) for at in places]

    @cached_property
    def _tokens(self) -> Sql:
        folded = folds(patterns_of(self._query.schema, self._name))
        parted = self._substituted(folded) if self._functions.substitute else self._walked(folded)
        space, join = self._string(" "), self._functions.join
        return self._query.define("tokens", filled(join, space, filled(join, parted, space)))

    def _substituted(self, folded: dict[str, str]) -> Sql:
        text = self._substitute(self._text, self._class(tokens.IGNORED), Sql("''"))
        if self._functions.translate:
            single = {old: new for old, new in folded.items() if len(new) == 1}
            old, new = (self._string("".join(each)) for each in (single, single.values()))
            text = filled(self._functions.translate, text, old, new)
            folded = {old: new for old, new in folded.items() if old not in single}
        for at, pair in enumerate([*folded.items(), (tokens.DOTTED_I, "i")], 1):
            text = self._replace(text, *pair)
            text = text if at % _MOST_NESTED else self._query.define("folded", text)
        between, sign = self._functions.between.format, self._class(tokens.SIGNS)
        text = self._substitute(text, f"({self._class(Role.ALONE.value)})", Sql(between(" ", " ")))
        text = self._substitute(text, f"({sign})", Sql(between("", " ")))
        # A lone space is left alone, since MariaDB takes long over each match in a long text.
        spaces = self._class(tokens.SPACES)
        text = self._substitute(text, f"{spaces}{{2,}}|[^ {self._others}]", Sql("' '"))
        return self._substitute(text, f" ({sign})", Sql(between("", "")))

    def _walked(self, folded: dict[str, str]) -> Sql:
        piece = Sql("piece")
        known = " ".join(
            f"WHEN {self._string(old).text} THEN {self._string(new).text}"
            for old, new in folded.items()
        )
        own = Sql(f"CASE piece {known} ELSE piece END") if folded else piece
        before = [
            (_among(Role.ALONE.value), Sql("' '")),
            (_among(tokens.SIGNS), Sql("CHAR(8)")),
        ]
        spelt = case(
            [
                (Sql("plain"), piece),
                (_among(tokens.SPACES), Sql("' '")),
                (_among(tokens.IGNORED), Sql("''")),
            ],
            filled("COALESCE({0} || {1} || ' ', {1})", case(before), own),
        )
        text = filled(
            _WALK, self._text, Sql("'*[^a-z0-9 ]*'"), filled("GROUP_CONCAT({0}, '')", spelt)
        )
        text = self._replace(self._query.define("parted", text), tokens.DOTTED_I, "i")
        # Each run of spaces becomes one, and a sign then joins the token before it.
        pairs = ("' '", "CHAR(1, 2)"), ("CHAR(2, 1)", "''"), ("CHAR(1, 2)", "' '")
        pairs_of_signs = ("CHAR(32, 8)", "''"), ("CHAR(8)", "''")
        return reduce(
            lambda inner, pair: filled("REPLACE({0}, {1}, {2})", inner, *map(Sql, pair)),
            (*pairs, *pairs_of_signs),
            text,
        )

    @cached_property
    def _length(self) -> Sql:
        if self._functions.substitute:
            counted = self._substitute(self._text, self._class(tokens.UNCOUNTED), Sql("''"))
            return self._query.define("length", filled(self._functions.length, counted))
        each = case([(_among(tokens.UNCOUNTED), number(0))], Sql("LENGTH(piece)"))
        walk = filled(_WALK, self._text, Sql("'*[^ -~]*'"), filled("SUM({0})", each))
        return self._query.define("length", walk)

    @cached_property
    def _unless_blank(self) -> Sql:
        if self._functions.substitute:
            written = self._matches(self._text, f"[{self._others}]")
        else:
            points = [p for a, b in _held(tokens.SPACES) for p in range(max(a, 1), b + 1)]
            written = filled(f"TRIM({{0}}, CHAR({', '.join(map(str, points))})) <> ''", self._text)
        return self._query.define("written", case([(written, number(0))]))

    @property
    def _others(self) -> str:
        """The inside of a class of all the characters that are no spaces."""
        ends = [*sorted(tokens.SPACES), (0x110000, 0)]
        gaps = tuple((before[1] + 1, after[0] - 1) for before, after in pairwise(ends))
        return tokens.character_class(gaps, braced=self._functions.braced)

    def _class(self, ranges: Ranges) -> str:
        return f"[{tokens.character_class(_held(ranges), braced=self._functions.braced)}]"

    def _matches(self, text: Sql, expression: str) -> Sql:
        return filled(self._functions.matches, text, self._string(expression))

    def _substitute(self, text: Sql, expression: str, replacement: Sql) -> Sql:
        return filled(self._functions.substitute, text, self._string(expression), replacement)

    def _replace(self, text: Sql, old: str, new: str) -> Sql:
        return filled("REPLACE({0}, {1}, {2})", text, self._string(old), self._string(new))


def _needle(pattern: Pattern) -> str:
    """The text to search for, which starts with a space; or else a name for the pattern."""
    if pattern.kind in _NUMBERED:
        return f"{pattern.kind} {pattern.value}"
    return f" {pattern.value}{' ' * (pattern.kind != 'prefix')}"


def _held(ranges: Ranges) -> Ranges:
    return tuple(each for each in ranges if each[0] != _SURROGATES)


def _among(ranges: Ranges) -> Sql:
    """Of the ``point`` of a piece of walked text."""
    tests = (f"point BETWEEN {a} AND {b}" if a < b else f"point = {a}" for a, b in _held(ranges))
    return operation("OR", *map(Sql, tests))


def _with_exponent(value: float) -> Sql:
    """So that no engine makes decimals of a column of them."""
    text = number(value).text
    return Sql(text if "e" in text else f"{text}e0")
