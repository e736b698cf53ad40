"""Each kind of model as a function from ``x``, a row that has been read, to its probabilities."""

import math
from collections.abc import Iterable, Iterator
from typing import assert_never

from clearwood.data.schema import Kind
from clearwood.exports.ladder import Branch, Ladder
from clearwood.exports.terms import unexportable
from clearwood.models.bayes import Bayes, GaussianTerm, LevelTerm
from clearwood.models.conditions import Condition, Interval, IsMissing, Linear, OneOf
from clearwood.models.ensemble import Ensemble
from clearwood.models.model import Model
from clearwood.models.rule_set import RuleSet
from clearwood.models.text import date_text, name_text, number_text
from clearwood.models.tree import Tree

_Lines = Iterator[str]


class Functions:
    def __init__(self) -> None:
        self.sources: list[str] = []

    def write(self, model: Model, name: str) -> None:
        place = len(self.sources)  # a model comes before its members
        match model:
            case Tree():
                body = _blend(model) if model.blends else _tree(model)
            case RuleSet():
                body = _rules(model)
            case Bayes():
                body = _bayes(model)
            case Ensemble():
                body = self._vote(model, "member" if name == "model" else name)
            case _:
                raise unexportable(model)
        self.sources.insert(place, "\n".join([f"def {name}(x):", *_indented(body)]))

    def _vote(self, ensemble: Ensemble, stem: str) -> _Lines:
        yield f"totals = [0.0] * {len(ensemble.classes)}"
        for at, member in enumerate(ensemble.members):
            self.write(member, name := f"{stem}_{at + 1}")
            vote = number_text(ensemble.votes[at])
            if ensemble.hard:
                yield f"totals[{deciding(member, f'{name}(x)')}] += {vote}"
            else:
                yield f"add(totals, {vote}, {name}(x))"
        if ensemble.sharpness is None or ensemble.offsets is None:
            yield f"return [total / {number_text(ensemble.votes.sum())} for total in totals]"
        else:
            yield f"scores = {_numbers(ensemble.offsets)}"
            yield f"add(scores, {number_text(ensemble.sharpness)}, totals)"
            yield "return softmax(scores)"


def deciding(model: Model, shares: str) -> str:
    """The call that turns these probabilities into a class code."""
    decision, arguments = model.decision, [shares, f"order={list(model.schema.precedence)}"]
    if decision.costs is not None:
        merits = decision.merits(len(model.classes)).T + 0.0
        arguments.append(f"merits={merits.tolist()}")
    if decision.positive is not None:
        arguments.append(f"threshold=({decision.positive}, {number_text(decision.threshold)})")
    return f"decide({', '.join(arguments)})"


def _tree(tree: Tree) -> _Lines:
    ladder, labels, is_leaf = Ladder(tree), tree.decide(tree.shares), tree.is_leaf

    def below(node: int) -> _Lines:
        while not is_leaf[node]:
            *others, last = ladder.branches(node)
            for other in others:
                yield f"if {_test(other.condition)}:{_dates([other.condition])}"
                yield from _indented(below(other.node))
            node = last.node
        yield _returning(tree, node, labels[node])

    return below(0)


def _blend(tree: Tree) -> _Lines:
    ladder, is_leaf = Ladder(tree), tree.is_leaf

    def going(branch: Branch) -> str:
        """How much of what reaches the node takes this branch."""
        test = _test(branch.condition)
        if branch.share is None:
            return f"({test})"
        return f"({number_text(branch.share)} if {_unknown(branch.condition)} else {test})"

    def below(node: int, depth: int) -> _Lines:
        while not is_leaf[node]:
            *others, last = ladder.branches(node)
            for other in others:
                step = f"part_{depth + 1} := part_{depth} * {going(other)}"
                yield f"if {step}:{_dates([other.condition])}"
                yield from _indented(below(other.node, depth + 1))
            yield f"part_{depth} *= {going(last)}"
            node = last.node
        yield f"add(shares, part_{depth}, {_numbers(tree.shares[node])})"

    yield "# A missing value sends a part of the row down every branch."
    yield f"shares, part_0 = [0.0] * {len(tree.classes)}, 1.0"
    yield from below(0, 0)
    yield "return shares"


def _rules(rules: RuleSet) -> _Lines:
    labels = rules.decide(rules.shares)
    for at, premise in enumerate(rules.premises[:-1]):
        several = len(premise.conditions) > 1
        tests = [
            f"({_test(test)})" if several and getattr(test, "or_missing", False) else _test(test)
            for test in premise.conditions
        ]
        yield f"if {' and '.join(tests) or True}:{_dates(premise.conditions)}"
        yield f"    {_returning(rules, at, labels[at])}"
    yield _returning(rules, rules.size - 1, labels[-1])


def _bayes(bayes: Bayes) -> _Lines:
    """The terms come in the order in which the model adds them, and so round alike."""
    yield f"scores = {_numbers(bayes.log_priors)}"
    for term in sorted(bayes.terms, key=lambda term: isinstance(term, LevelTerm)):
        column = bayes.schema.columns[term.column]
        value = f"x[{column.name!r}]"
        yield f"if not missing({value}):"
        if isinstance(term, GaussianTerm):
            for code, shape in enumerate(zip(term.means, term.deviations, term.peaks, strict=True)):
                yield f"    scores[{code}] += bell({value}, {', '.join(map(number_text, shape))})"
        else:
            yield "    logs = {"
            for level, logs in zip(column.levels, term.logs, strict=True):
                yield f"        {level!r}: {tuple(logs.tolist())},"
            yield "    }"
            yield f"    add(scores, 1, logs[{value}])"
    yield "return softmax(scores)"


def _test(condition: Condition) -> str:
    value = _tested(condition)
    match condition:
        case IsMissing():
            return f"{'' if condition.missing else 'not '}missing({value})"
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
        case Linear():
            known = f"{value} {'>' if condition.above else '<='} {number_text(condition.threshold)}"
        case _:
            assert_never(condition)
    return f"{known} or missing({value})" if condition.or_missing else known


def _unknown(condition: Condition) -> str:
    return f"missing({_tested(condition)})"


def _tested(condition: Condition) -> str:
    if not isinstance(condition, Linear):
        return f"x[{condition.column.name!r}]"
    text = ""
    for column, factor in zip(condition.columns, condition.coefficients, strict=True):
        sign = ("-" if factor < 0 else "") if not text else " - " if factor < 0 else " + "
        text += f"{sign}{number_text(abs(factor))} * x[{column.name!r}]"
    return text


def _dates(conditions: Iterable[Condition]) -> str:
    """A comment that spells out the cuts which are written in seconds."""
    dates = [
        date_text(cut)
        for condition in conditions
        if isinstance(condition, Interval) and condition.column.kind is Kind.DATE
        for cut in (condition.low, condition.high)
        if math.isfinite(cut)
    ]
    return f"  # {', '.join(dates)}" if dates else ""


def _returning(model: Tree | RuleSet, at: int, code: int) -> str:
    return f"return {_numbers(model.shares[at])}  # {name_text(model.schema.classes[code])}"


def _numbers(values: Iterable[float]) -> str:
    return str(list(map(float, values)))


def _indented(lines: Iterable[str]) -> _Lines:
    return (f"    {line}" for line in lines)
