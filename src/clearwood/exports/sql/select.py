"""Any model's probabilities and decision as SQL."""

import math
import re

from sqlglot import exp

from clearwood.arrays import Floats
from clearwood.data.schema import Kind, Level
from clearwood.errors import ClearwoodError
from clearwood.exports.sql import inputs
from clearwood.exports.sql.lookups import blends, lookups
from clearwood.exports.sql.printing import dialect_named, printed
from clearwood.exports.sql.query import Query
from clearwood.exports.sql.syntax import (
    Sql,
    among,
    case,
    double,
    greatest,
    grouped,
    is_null,
    name,
    number,
    operation,
    total,
)
from clearwood.exports.terms import check_size, plain_labels, unexportable
from clearwood.kernels.bayes import FARTHEST
from clearwood.models.bayes import Bayes, GaussianTerm, LevelTerm
from clearwood.models.decision import TIE
from clearwood.models.ensemble import Ensemble
from clearwood.models.model import Model
from clearwood.models.rule_set import RuleSet
from clearwood.models.tree import Tree

_MOST_CELLS = 250_000  # leaves or rules, times classes
_NAME_PART = r'[\w$-]+|"[^"]+"'
_SUBTOTALS = 400  # working columns that an ensemble's votes are spread over
_NEGLIGIBLE = -300.0  # PostgreSQL raises an error where others let EXP underflow to 0


def to_sql(model: Model, dialect: str, table: str, keep: list[str]) -> str:
    check_size(model, _MOST_CELLS, "SQL", "export to python or onnx")
    schema, dialect = model.schema, dialect_named(dialect)
    query = Query(schema, dialect, _table(table), keep)
    labels = plain_labels(schema)

    def label(code: float) -> Sql:
        return _literal(labels[int(code)], dialect)

    if isinstance(model, Tree | RuleSet) and _is_plain(model):
        codes = model.decide(model.shares)[:, None]
        [prediction], shares = lookups(query, model, codes, label), _probabilities(query, model)
    else:
        shares = _defined(query, "share", _probabilities(query, model))
        *cases, (_, last) = _decision(query, model, shares)
        prediction = case([(test, label(code)) for test, code in cases], label(last))
    outputs = dict(
        zip(["prediction", *schema.probability_names], [prediction, *shares], strict=True)
    )
    return printed(query.select(outputs), dialect) + "\n"


def _table(given: str) -> Sql:
    """``risk.loans`` has two parts. Every part is quoted, so a name can never be a statement."""
    if not given.strip():
        raise ClearwoodError("The table's name is empty. Give the table to score, such as 'loans'.")
    parts = [given]
    if re.fullmatch(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}", given):
        parts = [part.strip('"') for part in re.findall(_NAME_PART, given)]
    return exp.table_(*map(name, parts[::-1]))


def _literal(label: Level, dialect: str) -> Sql:
    if isinstance(label, str):
        return inputs.string(label, dialect)
    if isinstance(label, float):
        return double(number(label))
    return exp.convert(label)


def _is_plain(model: Tree | RuleSet) -> bool:
    return not (isinstance(model, Tree) and model.blends)


def _defined(query: Query, wanted: str, values: list[Sql]) -> list[Sql]:
    return [query.define(wanted, value) for value in values]


def _probabilities(query: Query, model: Model) -> list[Sql]:
    match model:
        case Tree() if model.blends:
            return blends(query, model, model.shares)
        case Tree() | RuleSet():
            return list(map(double, lookups(query, model, model.shares, number)))
        case Bayes():
            return _softmax(query, _bayes_scores(query, model))
        case Ensemble():
            return _vote(query, model)
    raise unexportable(model)


def _vote(query: Query, ensemble: Ensemble) -> list[Sql]:
    outputs = [
        [_times(vote, part) for part in _output(query, member, ensemble.hard)]
        for member, vote in zip(ensemble.members, ensemble.votes, strict=True)
    ]
    # DuckDB plans many short formulas several times faster than one long one.
    size = math.ceil(len(outputs) * len(ensemble.classes) / _SUBTOTALS)
    totals = []
    for parts in zip(*outputs, strict=True):
        groups = [total(list(parts[at : at + size])) for at in range(0, len(parts), size)]
        totals.append(grouped(total(_defined(query, "votes", groups))))
    if ensemble.sharpness is None or ensemble.offsets is None:
        return [_over(part, number(ensemble.votes.sum())) for part in totals]
    scores = [_times(ensemble.sharpness, part) for part in totals]
    return _softmax(query, list(map(_plus, scores, ensemble.offsets)))


def _output(query: Query, member: Model, hard: bool) -> list[Sql]:
    if not hard:
        return _probabilities(query, member)
    codes = list(range(len(member.classes)))
    if isinstance(member, Tree | RuleSet) and _is_plain(member):
        chosen = member.decide(member.shares)[:, None] == codes
        return list(map(double, lookups(query, member, chosen, number)))
    shares = _defined(query, "share", _probabilities(query, member))
    *cases, (_, last) = _decision(query, member, shares)
    vote = query.define("vote", case([(test, number(code)) for test, code in cases], number(last)))
    return [double(case([(among(vote.copy(), [number(c)]), number(1))], number(0))) for c in codes]


def _bayes_scores(query: Query, bayes: Bayes) -> list[Sql]:
    """The terms come in the order in which the model adds them, and so round alike."""
    scores = [[double(number(prior))] for prior in bayes.log_priors]
    for term in sorted(bayes.terms, key=lambda term: isinstance(term, LevelTerm)):
        column = bayes.schema.columns[term.column]
        if column.kind is Kind.DATE and not inputs.counts_seconds(query.dialect):
            raise ClearwoodError(
                f"Naive Bayes needs the date {column.name!r} in seconds, which is written only for "
                "duckdb, postgres and sqlite. Choose one of those, or fit without that column."
            )
        for code, terms in enumerate(scores):
            if isinstance(term, GaussianTerm):
                gap = is_null(query.value(column))
                terms.append(case([(gap, number(0))], _bell(query.value(column), term, code)))
            else:
                levels = inputs.level_literals(column, column.levels, query.dialect)
                tests = [among(query.value(column), [level]) for level in levels]
                logs = map(number, term.logs[:, code])
                terms.append(case(list(zip(tests, logs, strict=True)), number(0)))
    return list(map(total, scores))


def _bell(value: Sql, term: GaussianTerm, code: int) -> Sql:
    z = _times(1 / term.deviations[code], exp.Abs(this=_plus(value, -term.means[code])))
    z = exp.Least(this=z, expressions=[number(FARTHEST)], ignore_nulls=True)
    square = exp.Pow(this=z, expression=number(2))
    return operation(exp.Sub, number(term.peaks[code]), _times(0.5, square))


def _softmax(query: Query, scores: list[Sql]) -> list[Sql]:
    """The highest score is taken off first, so that -2000 and -2001 do not both give 0."""
    scores = _defined(query, "score", scores)
    best = query.define("best", greatest([score.copy() for score in scores]))
    odds = []
    for score in scores:
        behind = operation(exp.Sub, score, best.copy())
        tiny = operation(exp.LT, behind.copy(), number(_NEGLIGIBLE))
        odds.append(query.define("odds", case([(tiny, number(0))], exp.Exp(this=behind))))
    whole = query.define("total", total([part.copy() for part in odds]))
    return [_over(part, whole.copy()) for part in odds]


def _decision(query: Query, model: Model, shares: list[Sql]) -> list[tuple[Sql, int]]:
    """Tests with their class codes; the first that holds decides. The last needs no testing."""
    decision, cases = model.decision, []
    codes = [code for code in model.schema.precedence if code != decision.positive]
    if decision.positive is not None:
        reached = _at_least(shares[decision.positive].copy(), number(decision.threshold))
        cases.append((reached, decision.positive))
    if len(codes) == 1:
        return [*cases, (None, codes[0])]
    scores = [shares[code] for code in codes]
    if decision.costs is not None:
        merits = decision.merits(len(shares))
        scores = _defined(query, "merit", [_weighed(shares, merits[:, code]) for code in codes])
    best = scores[1]
    if len(codes) > 2:
        best = query.define("best", greatest([score.copy() for score in scores]))
    tests = [_at_least(score.copy(), best.copy()) for score in scores]
    return [*cases, *zip(tests, codes, strict=True)]


def _at_least(value: Sql, mark: Sql) -> Sql:
    mark = double(mark) if isinstance(mark, exp.Literal) else mark
    return operation(exp.GTE, value, _plus(mark, -TIE))


def _weighed(values: list[Sql], factors: Floats) -> Sql:
    pairs = zip(factors, values, strict=True)
    terms = [_times(factor, value.copy()) for factor, value in pairs if factor]
    return total(terms or [double(number(0))])


def _times(factor: float, value: Sql) -> Sql:
    return value if factor == 1 else operation(exp.Mul, number(factor), grouped(value))


def _plus(value: Sql, amount: float) -> Sql:
    join = exp.Sub if amount < 0 else exp.Add
    return operation(join, value, number(abs(amount))) if amount else value


def _over(top: Sql, bottom: Sql) -> Sql:
    return exp.Div(this=top, expression=bottom, typed=True)
