"""A row's reasons in the exported module: each column's amount, and how to word it."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple

from clearwood.data.schema import Schema
from clearwood.exports import parts
from clearwood.exports.python.functions import function, functions, test
from clearwood.models.binned.word_reasons import WordReasons
from clearwood.models.reason_text import UNSTATED, Wording
from clearwood.models.reasons import SCALE, SHIFT
from clearwood.models.text import number_text


def reason_functions(schema: Schema, reasons: parts.Reasons) -> list[str]:
    """The source of ``reasons(row)``, and then of the functions that it calls."""
    count = len(reasons.names)
    about = (
        f'"""The {count} main reasons for its risk, worst first, with None where it has fewer."""'
    )
    sources = [function("reasons(row)", [about, *_reasons(reasons, "wording")])]
    if reasons.has_codes:
        about = '"""The code of each of its reasons, or None where that has none."""'
        sources.append(function("reason_codes(row)", [about, *_reasons(reasons, "code")]))
    for number, words in enumerate(reasons.words, 1):
        sources.append(function(f"words_{number}(x)", _words(words, count)))
    sources += functions(schema, reasons.amounts, "risks")
    if reasons.segments:
        sources += functions(schema, reasons.segments, "segment_of")
    for number, wording in enumerate(reasons.wordings, 1):
        sources.append(function(f"wording_{number}(x, segment)", _wording(wording, wording.texts)))
        if reasons.has_codes:
            sources.append(function(f"code_{number}(x, segment)", _wording(wording, wording.codes)))
    return sources


def _reasons(reasons: parts.Reasons, stem: str) -> Iterator[str]:
    count = len(reasons.names)
    yield "x = read(row)"
    yield f"amounts, segment = risks(x), {'segment_of(x)[0]' if reasons.segments else None}"
    for rule in reasons.passed:
        tests = zip(map(test, rule.conditions), rule.credits, strict=True)
        credits = ", ".join(f"({holds}, {list(places)})" for holds, places in tests)
        yield f"if segment > {rule.rule}:"
        yield f"    share_among_failed(amounts, {number_text(rule.move)}, [{credits}])"
    for at, wording in enumerate(reasons.wordings):
        if wording.is_hidden:
            yield f"amounts[{at}] = 0.0  # it is kept out of the reasons"
    yield f"wordings = [{', '.join(f'{stem}_{at + 1}' for at in range(len(reasons.wordings)))}]"
    for number, words in enumerate(reasons.words, 1):
        yield f"for amount, text in words_{number}(x):"
        yield "    amounts.append(amount)"
        given = "text" if stem == "wording" else repr(words.code)
        yield f"    wordings.append(lambda x, segment, text={given}: text)"
    yield f"steps = [math.floor(amount * {SCALE} + {SHIFT}) for amount in amounts]"
    yield "order = sorted(range(len(steps)), key=lambda at: -steps[at])"
    yield f"texts = [wordings[at](x, segment) for at in order[:{count}] if steps[at] > 0]"
    yield f"return texts + [None] * ({count} - len(texts))"


def _words(words: WordReasons, count: int) -> Iterator[str]:
    """The amount and the text of each of a row's riskiest words."""
    yield "risky = ("
    for pattern, amount, text in zip(words.patterns, words.amounts, words.texts, strict=True):
        yield f"    ({astuple(pattern)}, ({number_text(amount)}, {text!r})),"
    yield ")"
    yield f"found = x[{words.source!r}, 'words']"
    yield f"return [reason for pattern, reason in risky if pattern in found][:{words.slots(count)}]"


def _wording(wording: Wording, texts: Sequence[str | None]) -> Iterator[str]:
    if wording.codes and len(set(texts)) == 1:  # the user's words for the whole column
        yield f"return {texts[0]!r}"
        return
    if wording.by_segment is not None:
        yield "stated = {"
        for segment, place in enumerate(wording.by_segment.tolist()):
            if place != UNSTATED:
                yield f"    {segment}: {texts[place]!r},"
        yield "}"
        yield f"if segment in stated and not missing(x[{wording.column.name!r}]):"
        yield "    return stated[segment]"
    bins = parts.bins_of(wording.column, wording.axis)
    for premise, [place] in zip(bins.premises, bins.values.tolist(), strict=True):
        if premise.conditions:
            yield f"if {test(premise.conditions[0])}:"
        yield f"{'    ' * bool(premise.conditions)}return {texts[int(place)]!r}"
