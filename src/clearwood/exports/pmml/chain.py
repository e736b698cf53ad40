"""Each part as models in a chain, in which a model may read the outputs of those before it."""

import math
from collections.abc import Mapping, Sequence
from typing import assert_never
from xml.etree.ElementTree import Element

from clearwood.arrays import TIE
from clearwood.exports import parts
from clearwood.exports.pmml.elements import (
    Operand,
    add_outputs,
    apply,
    element,
    expression,
    model_element,
    of_all,
    output,
    segmentation,
    times,
    weighed,
)
from clearwood.exports.pmml.fields import Fields
from clearwood.exports.pmml.tables import (
    blended,
    cell_model,
    rule_set_model,
    rule_shares,
    sum_model,
    tested_names,
    tree_model,
)
from clearwood.models.correction import TINY, Correction
from clearwood.models.decision import Decision


class Chain:
    """A part's numbers are fields, which go by their names."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self.models: list[Element] = []

    def values(self, part: parts.Part) -> list[str]:
        """The part's number for each class."""
        fields = self._fields
        match part:
            case parts.Leaves():
                return self._probabilities(tree_model(fields, part))
            case parts.FirstMatch():
                self.models.append(rule_set_model(fields, part))
                confidence = self.result("confidence", "double", "confidence")
                return [self.define("share", share) for share in rule_shares(confidence, part)]
            case parts.Blend():
                return blended(fields, part)
            case parts.ByLevel() | parts.Gaussian():
                raise TypeError("A term is written only within its sum.")
            case parts.OneHot():
                place = self.decided(part.decision, self.values(part.probabilities))
                places = map(fields.schema.precedence.index, range(len(fields.labels)))
                tests = [apply("equal", place, float(at)) for at in places]
                return [self.define("vote", apply("if", test, 1.0, 0.0)) for test in tests]
            case parts.Corrected():
                return self._corrected(part.correction, self.values(part.probabilities))
            case parts.Sum() | parts.Vote():
                return self.linked(part.link, self.totals(part))
            case parts.Scaled():
                raise NotImplementedError  # only free text has these, and `export` refuses that
            case _:
                assert_never(part)

    def totals(self, part: parts.Sum | parts.Vote) -> list[str]:
        """The part's numbers before its link."""
        if isinstance(part, parts.Sum):
            # A scorecard's characteristic may test only one field, so a pair's cell is found first.
            cells = {
                term: self._cell(term)
                for term in part.terms
                if isinstance(term, parts.FirstMatch) and len(tested_names(self._fields, term)) > 1
            }
            return [self._sum(part, code, cells) for code in range(len(part.start))]
        trees = [member for member in part.members if isinstance(member, parts.Leaves)]
        if len(trees) == len(part.members):
            members = [tree_model(self._fields, tree) for tree in trees]
            content = segmentation(members, "weightedAverage", part.votes)
            means = self._probabilities(model_element("MiningModel", "classification", content))
            return [self.define("total", times(part.votes.sum(), mean)) for mean in means]
        outputs = zip(*map(self.values, part.members), strict=True)
        return [self.define("total", weighed(part.votes, column)) for column in outputs]

    def linked(self, link: parts.Link, totals: list[str]) -> list[str]:
        if isinstance(link, parts.Divide):
            return [self.define("share", apply("/", total, link.divisor)) for total in totals]
        scores = [
            self.define("score", apply("+", times(link.slope, total), offset))
            for total, offset in zip(totals, link.offsets, strict=True)
        ]
        best = self.define("best", of_all("max", scores))
        odds = [self.define("odds", apply("exp", apply("-", score, best))) for score in scores]
        whole = self.define("total", of_all("sum", odds))
        return [self.define("share", apply("/", part, whole)) for part in odds]

    def result(self, wanted: str, data_type: str, feature: str | Element, **values: object) -> str:
        """A working output of the last model."""
        name = self._fields.name(wanted)
        add_outputs(
            self.models[-1], output(name, data_type, feature, isFinalResult=False, **values)
        )
        return name

    def define(self, wanted: str, value: Operand) -> str:
        if not self.models:
            return self._fields.derive(wanted, value)
        return self.result(wanted, "double", expression(value))

    def decided(self, decision: Decision, shares: Sequence[str]) -> str:
        """The place in the precedence of the class that :meth:`Decision.decide` finds."""
        scores = list(shares)
        if decision.costs is not None:
            utilities = decision.utilities(len(shares)).T
            scores = [self.define("utility", weighed(column, shares)) for column in utilities]
        if decision.positive is not None:
            reached = apply("greaterOrEqual", shares[decision.positive], decision.threshold - TIE)
            scores[decision.positive] = self.define("reached", apply("if", reached, 2.0, -2.0))
        least = self.define("best", apply("-", of_all("max", scores), TIE))
        places = [
            apply("if", apply("greaterOrEqual", scores[code], least), float(at), float(len(scores)))
            for at, code in enumerate(self._fields.schema.precedence)
        ]
        return self.define("place", of_all("min", places))

    def finish(self, place: str) -> None:
        """End with a model whose target is the class at this place in the precedence."""
        fields = self._fields
        leaves = [
            element(
                "Node",
                element("SimplePredicate", field=place, operator="equal", value=at),
                score=fields.labels[code],
            )
            for at, code in enumerate(fields.schema.precedence)
        ]
        root = element("Node", element("True"), *leaves)
        self.models.append(fields.aim(model_element("TreeModel", "classification", root)))

    def _corrected(self, correction: Correction, shares: list[str]) -> list[str]:
        """As :class:`Correction` does it."""

        def side(share: Operand) -> Operand:
            share = apply("max", share, correction.floor) if correction.floor else share
            return share if correction.slope == 1 else apply("pow", share, correction.slope)

        at = correction.positive
        others = shares[:at] + shares[at + 1 :]
        event = self.define("event", times(math.exp(correction.level), side(shares[at])))
        rest = self.define("rest", side(of_all("sum", others)))
        both = self.define("both", apply("+", event, rest))
        others = [self.define("other", apply("+", share, TINY)) for share in others]
        whole = self.define("others", of_all("sum", others))
        tops: list[Operand] = [apply("*", rest, apply("/", share, whole)) for share in others]
        tops.insert(at, event)
        return [self.define("share", apply("/", top, both)) for top in tops]

    def _probabilities(self, model: Element) -> list[str]:
        self.models.append(self._fields.aim(model))  # or PyPMML would know no classes
        labels = self._fields.labels
        return [self.result("share", "double", "probability", value=label) for label in labels]

    def _cell(self, pair: parts.FirstMatch) -> str:
        self.models.append(cell_model(self._fields, pair))
        return self.result("cell", "double", "predictedValue")

    def _sum(self, part: parts.Sum, code: int, cells: Mapping[parts.FirstMatch, str]) -> str:
        if (model := sum_model(self._fields, part, code, cells)) is None:
            return self._fields.derive("total", part.start[code])
        self.models.append(model)
        return self.result("total", "double", "predictedValue")
