"""Each part as operators that give a tensor of rows x classes."""

import math
from functools import partial, reduce
from typing import assert_never

import numpy as np

from clearwood.arrays import TIE
from clearwood.data.schema import Column, Schema
from clearwood.errors import ClearwoodError
from clearwood.exports import parts
from clearwood.exports.onnx.builder import Builder
from clearwood.exports.onnx.trees import leaf_reached, linear_sums
from clearwood.kernels.bayes import FARTHEST
from clearwood.models.conditions import Condition, Interval, IsMissing, Linear, OneOf
from clearwood.models.correction import TINY, Correction
from clearwood.models.decision import Decision
from clearwood.models.rule import Premise
from clearwood.models.tiers import Tiers


class Formulas:
    def __init__(self, graph: Builder, schema: Schema, table: str) -> None:
        """``table`` is rows x columns: a level is its code, and NaN is missing."""
        self._graph, self._schema, self._table = graph, schema, table
        self._tests: dict[Condition, str] = {}

    def values(self, part: parts.Part) -> str:
        add = self._graph.add
        match part:
            case parts.Leaves():
                return add("Gather", part.values, leaf_reached(self._graph, part.tree, self._table))
            case parts.Blend():
                raise ClearwoodError(
                    "This tree sends a row with a missing value down every branch, and an ONNX "
                    "tree follows only one, so they would disagree. Export it to sql or python, or "
                    "fit a tree that learns where missing values go: cart, compact or forest."
                )
            case parts.FirstMatch():
                return add("Gather", part.values, self._first_holding(part.premises))
            case parts.ByLevel():
                by_row = add("Gather", part.values, self._level(part.column))
                return add("Squeeze", by_row, np.array([1], np.int64))
            case parts.Gaussian():
                value = self._column(part.column)
                z = add("Mul", add("Abs", add("Sub", value, part.means)), 1 / part.deviations)
                z = add("Min", z, FARTHEST)
                density = add("Sub", part.peaks, add("Mul", add("Mul", z, z), 0.5))
                return add("Where", self._known(value), density, 0.0)
            case parts.OneHot():
                codes = self.decided(part.decision, self.values(part.probabilities))
                return add("Gather", np.eye(len(self._schema.classes)), codes)
            case parts.Corrected():
                return self._corrected(part.correction, self.values(part.probabilities))
            case parts.Sum():
                start = add("Gather", part.start[None], self._first_holding((Premise(),)))
                totals = reduce(partial(add, "Add"), map(self.values, part.terms), start)
                return self._linked(part.link, totals)
            case parts.Vote():
                members = zip(part.members, part.votes, strict=True)
                outputs = (add("Mul", self.values(member), vote) for member, vote in members)
                return self._linked(part.link, reduce(partial(add, "Add"), outputs))
            case parts.Scaled():
                raise NotImplementedError  # only free text has these, and `export` refuses that
            case _:
                assert_never(part)

    def decided(self, decision: Decision, shares: str) -> str:
        """Class codes, as :meth:`Decision.decide` finds them."""
        graph, order = self._graph, np.array(self._schema.precedence, np.int64)
        scores = shares
        if decision.costs is not None:
            scores = graph.add("MatMul", shares, decision.utilities(len(order)))
        if decision.positive is not None:
            share = graph.add("Gather", shares, np.array([decision.positive], np.int64), axis=1)
            reached = graph.add("GreaterOrEqual", share, decision.threshold - TIE)
            is_positive = np.arange(len(order)) == decision.positive
            scores = graph.add("Where", is_positive, graph.add("Where", reached, 2.0, -2.0), scores)
        scores = graph.add("Gather", scores, order, axis=1)
        best = graph.add("ReduceMax", scores, np.array([1], np.int64))
        good = graph.add("GreaterOrEqual", scores, graph.add("Sub", best, TIE))
        first = graph.add("ArgMax", graph.cast(good, np.int32), axis=1, keepdims=0)
        return graph.add("Gather", order, first)

    def tier_places(self, tiers: Tiers, shares: str) -> str:
        """The position of each row's tier, which is the number of cuts below its risk."""
        graph = self._graph
        risk = graph.add("Gather", shares, np.array([tiers.positive], np.int64), axis=1)
        passed = graph.cast(graph.add("Greater", risk, np.r_[tiers.cuts, np.inf]), np.int64)
        return graph.add("ReduceSum", passed, np.array([1], np.int64), keepdims=0)

    def _corrected(self, correction: Correction, shares: str) -> str:
        """As :class:`Correction` does it."""
        add, across = self._graph.add, np.array([1], np.int64)
        is_event = np.arange(len(self._schema.classes)) == correction.positive

        def side(classes: str) -> str:
            share = add("Max", add("ReduceSum", classes, across), correction.floor)
            return add("Pow", share, correction.slope)

        event = add("Mul", side(add("Where", is_event, shares, 0.0)), math.exp(correction.level))
        rest = side(add("Where", is_event, 0.0, shares))
        others = add("Where", is_event, 0.0, add("Add", shares, TINY))
        others = add("Mul", add("Div", others, add("ReduceSum", others, across)), rest)
        return add("Div", add("Where", is_event, event, others), add("Add", event, rest))

    def _linked(self, link: parts.Link, totals: str) -> str:
        add = self._graph.add
        if isinstance(link, parts.Divide):
            return add("Div", totals, link.divisor)
        return add("Softmax", add("Add", add("Mul", totals, link.slope), link.offsets), axis=1)

    def _first_holding(self, premises: tuple[Premise, ...]) -> str:
        """For each row, the position of the first premise that holds, or else of the last."""
        add, first = self._graph.add, self._schema.columns[0]
        always = add("Or", self._test(IsMissing(first)), self._test(IsMissing(first, False)))
        holding = [
            reduce(partial(add, "And"), map(self._test, premise.conditions), always)
            for premise in premises[:-1]
        ]
        truths = self._graph.cast(add("Concat", *holding, always, axis=1), np.int32)
        return add("ArgMax", truths, axis=1, keepdims=0)

    def _test(self, condition: Condition) -> str:
        """Rows x 1: whether it holds. Rules share many conditions, so each is written once."""
        if condition not in self._tests:
            self._tests[condition] = self._new_test(condition)
        return self._tests[condition]

    def _new_test(self, condition: Condition) -> str:
        add = self._graph.add
        if isinstance(condition, Linear):
            value = linear_sums(self._graph, self._schema, [condition], self._table)
        else:
            value = self._column(condition.column)
        match condition:
            case IsMissing():
                return add("Not", self._known(value)) if condition.missing else self._known(value)
            case Interval():
                above = add("Greater", value, float(condition.low))
                true = add("And", above, add("LessOrEqual", value, float(condition.high)))
            case OneOf():
                chosen = np.isin(np.arange(len(condition.column.levels) + 1), condition.codes)
                true = add("Gather", chosen, self._level(condition.column))
            case Linear():
                compare = "Greater" if condition.above else "LessOrEqual"
                true = add(compare, value, float(condition.threshold))
            case _:
                assert_never(condition)
        return add("Or", true, add("Not", self._known(value))) if condition.or_missing else true

    def _column(self, column: Column) -> str:
        place = np.array([self._schema.positions[column.name]], np.int64)
        return self._graph.add("Gather", self._table, place, axis=1)

    def _known(self, value: str) -> str:
        return self._graph.add("Equal", value, value)  # which is false only of NaN

    def _level(self, column: Column) -> str:
        """Rows x 1: the level's code, or one past the last where it is missing."""
        value = self._column(column)
        code = self._graph.add("Where", self._known(value), value, float(len(column.levels)))
        return self._graph.cast(code, np.int64)
