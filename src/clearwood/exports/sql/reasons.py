"""A row's reasons in SQL: each column's amount, then its rank, then the text at each rank."""

from collections.abc import Iterator, Sequence

import numpy as np

from clearwood.exports import parts
from clearwood.exports.sql.formulas import defined, values
from clearwood.exports.sql.lookups import lookups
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
from clearwood.models.binned.word_reasons import WordReasons
from clearwood.models.reason_text import UNSTATED, Wording
from clearwood.models.reasons import SCALE, SHIFT, code_names


def reason_columns(query: Query, reasons: parts.Reasons) -> list[tuple[str, Sql]]:
    steps = [
        query.define("amount", filled("FLOOR({0})", plus(times(SCALE, amount), SHIFT)))
        for amount in (_amounts(query, reasons) if reasons.wordings else ())
    ]
    shown = [at for at, wording in enumerate(reasons.wordings) if not wording.is_hidden]
    steps, wordings = [steps[at] for at in shown], [reasons.wordings[at] for at in shown]
    texts = [_text(query, reasons, wording, wording.texts) for wording in wordings]
    word_codes = []
    for words in reasons.words:
        for step, text in _leading_words(query, words, len(reasons.names)):
            steps.append(step)
            texts.append(text)
            word_codes.append(words.code)
    ranks = defined(query, "rank", [_rank(steps, at) for at in range(len(steps))])
    columns = _at_ranks(query, reasons.names, ranks, defined(query, "text", texts))
    if reasons.has_codes:
        coded = [(rank, w) for rank, w in zip(ranks, wordings, strict=False) if any(w.codes)]
        codes = defined(query, "code", [_text(query, reasons, w, w.codes) for _, w in coded])
        of_words = [(r, c) for r, c in zip(ranks[len(wordings) :], word_codes, strict=True) if c]
        codes += [query.dialect.string(code) for _, code in of_words]
        coded_ranks = [rank for rank, _ in (*coded, *of_words)]
        columns += _at_ranks(query, code_names(reasons.names), coded_ranks, codes)
    return columns


def _leading_words(query: Query, words: WordReasons, count: int) -> Iterator[tuple[Sql, Sql]]:
    """The amount, in steps, and the text of each of a row's riskiest words."""
    steps, string = np.floor(words.amounts * SCALE + SHIFT).tolist(), query.dialect.string
    cells = [
        [number(at), number(step), string(text)]
        for at, (step, text) in enumerate(zip(steps, words.texts, strict=True))
    ]
    messages, slots = query.messages(words.source), words.slots(count)
    table, found = messages.table(words.patterns, ["place", "steps", "reason"], cells)
    for slot in range(slots):
        search = f"(SELECT w.place FROM {table} WHERE {{0}} ORDER BY w.place LIMIT 1 OFFSET {slot})"
        place = query.define("word", filled(search, found))
        step, text = (
            filled(f"(SELECT {{0}} FROM {table} WHERE w.place = {{1}})", Sql(value), place)
            for value in ("COALESCE(MAX(w.steps), 0)", "MAX(w.reason)")
        )
        yield query.define("amount", step), text


def _at_ranks(
    query: Query, names: list[str], ranks: list[Sql], texts: list[Sql]
) -> list[tuple[str, Sql]]:
    columns = []
    for place, name in enumerate(names, 1):
        tests = [operation("=", rank, number(place)) for rank in ranks]
        columns.append(
            (name, case(list(zip(tests, texts, strict=True))) if tests else _no_text(query))
        )
    return columns


def _no_text(query: Query) -> Sql:
    """A bare NULL has no type, and a table that is made from the result needs one."""
    return case([(operation("=", number(1), number(0)), query.dialect.string(" "))])


def _amounts(query: Query, reasons: parts.Reasons) -> list[Sql]:
    terms = [[amount] for amount in values(query, reasons.amounts)]
    if reasons.passed and (rules := reasons.segments):
        deciding = query.define("rule", lookups(query, rules, rules.values, number)[0])
        for rule in reasons.passed:
            tests = list(map(query.test, rule.conditions))
            faults = [
                case([(test, number(0))], number(len(credits)))
                for test, credits in zip(tests, rule.credits, strict=True)
            ]
            each = operation("/", query.dialect.double(number(rule.move)), grouped(total(faults)))
            is_passed = operation(">", deciding, number(rule.rule))
            share = query.define("passed", case([(is_passed, each)], number(0)))
            for test, credits in zip(tests, rule.credits, strict=True):
                for at in credits:
                    terms[at].append(case([(test, number(0))], share))
    return list(map(total, terms))


def _rank(steps: list[Sql], at: int) -> Sql:
    """From 1, or NULL if the column does not raise the risk. An earlier column wins a tie."""
    ahead = [
        case([(operation(">=" if other < at else ">", step, steps[at]), number(1))], number(0))
        for other, step in enumerate(steps)
        if other != at
    ]
    return case([(operation(">", steps[at], number(0)), total([number(1), *ahead]))])


def _text(
    query: Query, reasons: parts.Reasons, wording: Wording, texts: Sequence[str | None]
) -> Sql:
    def spell(place: float) -> Sql:
        text = texts[int(place)]
        return _no_text(query) if text is None else query.dialect.string(text)

    if wording.codes and len(set(texts)) == 1:  # the user's words for the whole column
        return spell(0)
    bins = parts.bins_of(wording.column, wording.axis)
    [text] = lookups(query, bins, bins.values, spell)
    if wording.by_segment is None or reasons.segments is None:
        return text
    [stated] = lookups(query, reasons.segments, wording.by_segment[:, None], number)
    stated = query.define("range", case([(is_null(query.value(wording.column), False), stated)]))
    places = np.unique(wording.by_segment[wording.by_segment != UNSTATED]).tolist()
    return case([(operation("=", stated, number(place)), spell(place)) for place in places], text)
