"""Each part, and the decision, as SQL."""

import math
from typing import assert_never

from clearwood.arrays import TIE, Floats
from clearwood.data.schema import Kind
from clearwood.errors import ClearwoodError
from clearwood.exports import parts
from clearwood.exports.sql.lookups import Spell, blends, lookups
from clearwood.exports.sql.query import Query
from clearwood.exports.sql.syntax import (
    Sql,
    case,
    filled,
    grouped,
    is_null,
    number,
    operation,
    plus,
    times,
    total,
)
from clearwood.kernels.bayes import FARTHEST
from clearwood.models.correction import TINY, Correction
from clearwood.models.decision import Decision

_SUBTOTALS = 400  # working columns that an ensemble's votes are spread over
_NEGLIGIBLE = -300.0  # PostgreSQL raises an error where others let EXP underflow to 0


def defined(query: Query, wanted: str, formulas: list[Sql]) -> list[Sql]:
    return [query.define(wanted, formula) for formula in formulas]


def values(query: Query, part: parts.Part) -> list[Sql]:
    """The part's number for each class."""
    codes, double = range(len(query.schema.classes)), query.dialect.double
    match part:
        case parts.Leaves() | parts.FirstMatch():
            return list(map(double, lookups(query, part, part.values, number)))
        case parts.Blend():
            return blends(query, part.tree, part.values)
        case parts.ByLevel():
            return [_by_level(query, part, column) for column in part.values.T.tolist()]
        case parts.Gaussian():
            return [_log_density(query, part, code) for code in codes]
        case parts.Scaled():
            value = query.value(part.column)
            return [times(factor, value) if factor else number(0) for factor in part.factors]
        case parts.OneHot():
            shares = defined(query, "share", values(query, part.probabilities))
            chosen = query.define("vote", decided(query, part.decision, shares, number))
            tests = [operation("=", chosen, number(code)) for code in codes]
            return [double(case([(test, number(1))], number(0))) for test in tests]
        case parts.Corrected():
            shares = defined(query, "learned", values(query, part.probabilities))
            return _corrected(query, part.correction, shares)
        case parts.Sum():
            return _linked(query, part.link, _sums(query, part))
        case parts.Vote():
            return _linked(query, part.link, _totals(query, part))
        case _:
            assert_never(part)


def card_values(
    query: Query, part: parts.Sum, card: parts.Card
) -> tuple[list[Sql], list[tuple[str, Sql]]]:
    """A scorecard's :func:`values`, and its totals of points by name."""
    totals, whole = _sums(query, part), query.dialect.cast("INT")
    for code in card.totals.values():
        totals[code] = query.define("points", totals[code])
    points = [(name, filled(whole, totals[code])) for name, code in card.totals.items()]
    return _linked(query, part.link, totals), points


def decided(query: Query, decision: Decision, shares: list[Sql], spell: Spell) -> Sql:
    """The class, as :meth:`Decision.decide` finds it. ``spell`` writes out a class code."""
    cases = []
    codes = [code for code in query.schema.precedence if code != decision.positive]
    if decision.positive is not None:
        threshold = query.dialect.double(number(decision.threshold))
        cases.append((_at_least(shares[decision.positive], threshold), spell(decision.positive)))
    if len(codes) == 1:
        return case(cases, spell(codes[0]))
    scores = [shares[code] for code in codes]
    if decision.costs is not None:
        utilities = decision.utilities(len(shares))
        scores = defined(
            query, "utility", [_weighed(query, shares, utilities[:, c]) for c in codes]
        )
    best = query.define("best", query.dialect.greatest(scores)) if len(codes) > 2 else scores[1]
    for score, code in zip(scores[:-1], codes[:-1], strict=True):
        cases.append((_at_least(score, best), spell(code)))
    return case(cases, spell(codes[-1]))


def _sums(query: Query, part: parts.Sum) -> list[Sql]:
    double = query.dialect.double
    sums = [[double(number(value))] for value in part.start]
    zeros = number(0), double(number(0))  # all that one of two classes gets from a term
    for term in part.terms:
        for terms, value in zip(sums, values(query, term), strict=True):
            if value not in zeros:
                terms.append(value)
    return list(map(total, sums))


def _totals(query: Query, vote: parts.Vote) -> list[Sql]:
    outputs = [
        [times(weight, value) for value in values(query, member)]
        for member, weight in zip(vote.members, vote.votes, strict=True)
    ]
    # DuckDB plans many short formulas several times faster than one long one.
    size = math.ceil(len(outputs) * len(query.schema.classes) / _SUBTOTALS)
    totals = []
    for terms in zip(*outputs, strict=True):
        groups = [total(terms[at : at + size]) for at in range(0, len(terms), size)]
        totals.append(total(defined(query, "votes", groups)))
    return totals


def _linked(query: Query, link: parts.Link, totals: list[Sql]) -> list[Sql]:
    if isinstance(link, parts.Softmax):
        scores = [times(link.slope, value) for value in totals]
        return _softmax(query, list(map(plus, scores, link.offsets)))
    if link.divisor == 1:
        return totals
    return [operation("/", grouped(value), number(link.divisor)) for value in totals]


def _corrected(query: Query, correction: Correction, shares: list[Sql]) -> list[Sql]:
    """As :class:`Correction` does it."""
    double, positive = query.dialect.double, correction.positive

    def side(share: Sql) -> Sql:
        if correction.floor:
            share = query.dialect.greatest([share, double(number(correction.floor))])
        if correction.slope == 1:
            return share
        return filled("POWER({0}, {1})", share, double(number(correction.slope)))

    others = shares[:positive] + shares[positive + 1 :]
    event = query.define("event", times(math.exp(correction.level), side(shares[positive])))
    rest = query.define("rest", side(total(others)))
    both = grouped(operation("+", event, rest))
    corrected = [operation("/", rest, both)]
    if len(others) > 1:
        others = [grouped(plus(share, TINY)) for share in others]
        whole = query.define("others", total(others))
        corrected = [
            operation("*", grouped(corrected[0]), grouped(operation("/", share, whole)))
            for share in others
        ]
    return [*corrected[:positive], operation("/", event, both), *corrected[positive:]]


def _by_level(query: Query, term: parts.ByLevel, amounts: list[float]) -> Sql:
    column, missing = term.column, amounts[-1]
    cases = [
        (operation("=", query.value(column), query.level(column, level)), number(amount))
        for level, amount in zip(column.levels, amounts[:-1], strict=True)
        if amount != missing
    ]
    return case(cases, number(missing))


def _log_density(query: Query, term: parts.Gaussian, code: int) -> Sql:
    column, peak = term.column, term.peaks[code]
    if column.kind is Kind.DATE and not column.clock and not query.dialect.seconds:
        raise ClearwoodError(
            f"Naive Bayes needs the date {column.name!r} in seconds, which is written only for "
            "bigquery, duckdb, mysql, postgres, spark and sqlite. Choose one of those, or fit "
            "without that column."
        )
    value = query.value(column)
    z = times(1 / term.deviations[code], filled("ABS({0})", plus(value, -term.means[code])))
    density = operation("-", number(peak), times(0.5, filled("POWER({0}, 2)", z)))
    cases = [(is_null(value), number(0)), (operation("<", z, number(FARTHEST)), density)]
    farthest = filled("POWER({0}, 2)", query.dialect.double(number(FARTHEST)))
    return case(cases, times(-0.5, farthest))


def _softmax(query: Query, scores: list[Sql]) -> list[Sql]:
    """The highest score is taken off first, so that -2000 and -2001 do not both give 0."""
    scores = defined(query, "score", scores)
    best = query.define("best", query.dialect.greatest(scores))
    odds = []
    for score in scores:
        behind = operation("-", score, best)
        tiny = operation("<", behind, number(_NEGLIGIBLE))
        odds.append(query.define("odds", case([(tiny, number(0))], filled("EXP({0})", behind))))
    whole = query.define("total", total(odds))
    return [operation("/", part, whole) for part in odds]


def _at_least(value: Sql, mark: Sql) -> Sql:
    return operation(">=", value, plus(mark, -TIE))


def _weighed(query: Query, shares: list[Sql], factors: Floats) -> Sql:
    terms = [times(factor, share) for factor, share in zip(factors, shares, strict=True) if factor]
    return total(terms or [query.dialect.double(number(0))])
