"""Each part as a function of ``x``, a row that has been read."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import assert_never

from clearwood.arrays import TIE
from clearwood.data.schema import Kind, Schema
from clearwood.exports import parts
from clearwood.exports.branch_order import BranchOrder, NoneOf, OrderedBranch, Test, shortest
from clearwood.models.conditions import Interval, IsMissing, Linear, OneOf
from clearwood.models.decision import Decision
from clearwood.models.text import name_text, number_text, value_text
from clearwood.models.tiers import Tiers

_Lines = Iterator[str]


def functions(schema: Schema, part: parts.Part, name: str) -> list[str]:
    """The source of the part's function, and then of those that it calls."""
    called: list[str] = []
    zeros = f"[0.0] * {len(schema.classes)}"

    def call(inner: parts.Part, role: str, number: int) -> str:
        inner_name = f"{role if name in ('model', 'card') else name}_{number}"
        called.extend(functions(schema, inner, inner_name))
        return f"{inner_name}(x)"

    def body() -> _Lines:
        match part:
            case parts.Leaves():
                yield from _tree(schema, part)
            case parts.Blend():
                yield from _blend(part)
            case parts.FirstMatch():
                yield from _first_match(schema, part)
            case parts.ByLevel():
                yield "values = {"
                for level, values in zip(part.column.levels, part.values[:-1], strict=True):
                    yield f"    {level!r}: {tuple(values.tolist())},"
                yield "}"
                yield f"return values.get(x[{part.column.name!r}], {_numbers(part.values[-1])})"
            case parts.Gaussian():
                yield f"if missing(value := x[{part.column.name!r}]):"
                yield f"    return {zeros}"
                yield "return ["
                for shape in zip(part.means, part.deviations, part.peaks, strict=True):
                    yield f"    log_density(value, {', '.join(map(number_text, shape))}),"
                yield "]"
            case parts.Scaled():
                value = f"x[{part.column.name!r}]"
                yield f"return [factor * {value} for factor in {_numbers(part.factors)}]"
            case parts.OneHot():
                shares = call(part.probabilities, "probabilities", 1)
                yield f"chosen = {deciding(schema, part.decision, shares)}"
                yield f"return [float(code == chosen) for code in range({len(schema.classes)})]"
            case parts.Corrected(correction=step):
                numbers = map(number_text, (math.exp(step.level), step.slope, step.floor))
                shares = call(part.probabilities, "learned", 1)
                yield f"return corrected({shares}, {step.positive}, {', '.join(numbers)})"
            case parts.Sum():
                yield f"totals = {_numbers(part.start)}"
                for number, term in enumerate(part.terms, 1):
                    yield f"add(totals, 1, {call(term, 'term', number)})"
                yield from _linked(part.link)
            case parts.Vote():
                yield f"totals = {zeros}"
                for at, member in enumerate(part.members):
                    output = call(member, "member", at + 1)
                    yield f"add(totals, {number_text(part.votes[at])}, {output})"
                yield from _linked(part.link)
            case _:
                assert_never(part)

    source = function(f"{name}(x)", body())
    return [source, *called]


def card_functions(schema: Schema, part: parts.Sum, card: parts.Card) -> list[str]:
    """As :func:`functions`, with ``points(row)`` to give a scorecard's totals before their link."""
    if len(card.totals) == 1:
        about, points = "", f"round(card(read(row))[{card.totals['points']}])"
    else:
        about, points = ", in the order of CLASSES", "list(map(round, card(read(row))))"
    return [
        function("points(row)", [f'"""The points of one row{about}."""', f"return {points}"]),
        function("model(x)", ["totals = card(x)", *_linked(part.link)]),
        *functions(schema, replace(part, link=parts.Divide(1.0)), "card"),
    ]


def tier_function(tiers: Tiers) -> str:
    body = ['"""The tier of one row."""', f"risk = predict_proba(row)[{tiers.positive}]"]
    for name, limit in zip(tiers.names, tiers.limits[:-1], strict=False):
        body += [f"if risk <= {number_text(limit)} + {TIE}:", f"    return {name!r}"]
    return function("tier(row)", [*body, f"return {tiers.names[-1]!r}"])


def function(signature: str, body: Iterable[str]) -> str:
    return "\n".join([f"def {signature}:", *_indented(body)])


def deciding(schema: Schema, decision: Decision, shares: str) -> str:
    """The call that turns these probabilities into a class code."""
    arguments = [shares, f"order={list(schema.precedence)}"]
    if decision.costs is not None:
        utilities = decision.utilities(len(schema.classes)).T + 0.0
        arguments.append(f"utilities={utilities.tolist()}")
    if decision.positive is not None:
        arguments.append(f"threshold=({decision.positive}, {number_text(decision.threshold)})")
    return f"decide({', '.join(arguments)})"


def _linked(link: parts.Link) -> _Lines:
    if link == parts.Divide(1.0):
        yield "return totals"
    elif isinstance(link, parts.Divide):
        yield f"return [total / {number_text(link.divisor)} for total in totals]"
    elif link.slope == 1 and not link.offsets.any():
        yield "return softmax(totals)"
    else:
        yield f"scores = {_numbers(link.offsets)}"
        yield f"add(scores, {number_text(link.slope)}, totals)"
        yield "return softmax(scores)"


def _tree(schema: Schema, leaves: parts.Leaves) -> _Lines:
    order, is_leaf = BranchOrder(leaves.tree), leaves.tree.is_leaf

    def below(node: int) -> _Lines:
        while not is_leaf[node]:
            *others, last = order.branches(node)
            for other in others:
                yield f"if {test(other.condition)}:{_dates([other.condition])}"
                yield from _indented(below(other.node))
            node = last.node
        yield _returning(schema, leaves, node)

    return below(0)


def _blend(blend: parts.Blend) -> _Lines:
    order, is_leaf = BranchOrder(blend.tree), blend.tree.is_leaf

    def going(branch: OrderedBranch) -> str:
        """How much of what reaches the node takes this branch."""
        holds = test(branch.condition)
        if branch.share is None:
            return f"({holds})"
        return f"({number_text(branch.share)} if {_unknown(branch.condition)} else {holds})"

    def below(node: int, depth: int) -> _Lines:
        while not is_leaf[node]:
            *others, last = order.branches(node)
            for other in others:
                step = f"part_{depth + 1} := part_{depth} * {going(other)}"
                yield f"if {step}:{_dates([other.condition])}"
                yield from _indented(below(other.node, depth + 1))
            yield f"part_{depth} *= {going(last)}"
            node = last.node
        yield f"add(shares, part_{depth}, {_numbers(blend.values[node])})"

    yield "# A missing value sends a part of the row down every branch."
    yield f"shares, part_0 = [0.0] * {blend.values.shape[1]}, 1.0"
    yield from below(0, 0)
    yield "return shares"


def _first_match(schema: Schema, rules: parts.FirstMatch) -> _Lines:
    for at, premise in enumerate(rules.premises[:-1]):
        several = len(premise.conditions) > 1
        tests = [
            f"({test(each)})" if several and getattr(each, "or_missing", False) else test(each)
            for each in premise.conditions
        ]
        yield f"if {' and '.join(tests) or True}:{_dates(premise.conditions)}"
        yield f"    {_returning(schema, rules, at)}"
    yield _returning(schema, rules, -1)


def test(condition: Test) -> str:
    value = _tested(condition)
    match condition := shortest(condition):
        case IsMissing():
            return f"{'' if condition.missing else 'not '}missing({value})"
        case Interval(is_point=True):
            known = f"{value} == {number_text(condition.high)}"
        case Interval(low=low, high=high):
            known = f"{value} <= {number_text(high)}"
            if high == math.inf:
                known = f"{value} > {number_text(low)}"
            elif low > -math.inf:
                known = f"{number_text(low)} < {known}"
        case OneOf(levels=[level]):
            known = f"{value} == {level!r}"
        case OneOf():
            known = f"{value} in {{{', '.join(map(repr, condition.levels))}}}"
        case NoneOf():
            listed = ", ".join(map(repr, condition.levels))
            known = f"not missing({value}) and {value} not in {{{listed}}}"
        case Linear():
            known = f"{value} {'>' if condition.above else '<='} {number_text(condition.threshold)}"
        case _:
            assert_never(condition)
    return f"{known} or missing({value})" if condition.or_missing else known


def _unknown(condition: Test) -> str:
    return f"missing({_tested(condition)})"


def _tested(condition: Test) -> str:
    if not isinstance(condition, Linear):
        return f"x[{condition.column.name!r}]"
    text = ""
    for column, factor in zip(condition.columns, condition.coefficients, strict=True):
        sign = ("-" if factor < 0 else "") if not text else " - " if factor < 0 else " + "
        text += f"{sign}{number_text(abs(factor))} * x[{column.name!r}]"
    return text


def _dates(conditions: Iterable[Test]) -> str:
    """A comment that spells out the cuts which are written in seconds."""
    dates = [
        value_text(condition.column, cut)
        for condition in conditions
        if isinstance(condition, Interval) and condition.column.kind is Kind.DATE
        for cut in (condition.low, condition.high)
        if math.isfinite(cut)
    ]
    return f"  # {', '.join(dates)}" if dates else ""


def _returning(schema: Schema, lookup: parts.Lookup, at: int) -> str:
    comment = "" if lookup.codes is None else f"  # {name_text(schema.classes[lookup.codes[at]])}"
    return f"return {_numbers(lookup.values[at])}{comment}"


def _numbers(values: Iterable[float]) -> str:
    return str(list(map(float, values)))


def _indented(lines: Iterable[str]) -> _Lines:
    return (f"    {line}" for line in lines)
