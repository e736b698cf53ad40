"""From probabilities to a class: the likeliest, the cheapest, or by a threshold.

References
----------
Elkan, C. (2001). The foundations of cost-sensitive learning. IJCAI.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from clearwood.arrays import TIE, Floats, Ints
from clearwood.data.sample import handful
from clearwood.data.schema import Schema
from clearwood.errors import ClearwoodError
from clearwood.models.risk_text import class_text
from clearwood.models.text import name_text, names_itself, number_text

_AFFIRMATIVE = ("1", "1.0", "true", "yes")
_MANY_ROWS = 256
FREE = -1  # in place of a class, for a leaf or rule that is not overruled
# Where a row is shared among leaves, its parts in overruled leaves vote for their classes, against
# this vote for the class that its probabilities call for. It takes over half of the row to win.
OWN_VOTE = 0.500001


@dataclass(frozen=True, eq=False)
class Decision:
    costs: Floats | None = None  # actual x predicted
    positive: int | None = None  # this class is chosen exactly when its share reaches threshold
    threshold: float = 0.5

    def utilities(self, n_classes: int) -> Floats:
        """The matrix that turns probabilities into scores between -1 and 1; the highest wins."""
        if self.costs is None:
            return np.eye(n_classes)
        return -self.costs / (float(np.abs(self.costs).max()) or 1.0)

    def decide(self, schema: Schema, probabilities: Floats) -> Ints:
        """Class codes. Among scores within TIE of the best, the first in precedence wins."""
        order = np.array(schema.precedence, np.int32)
        scores = probabilities.T
        scores = (scores if self.costs is None else self.utilities(len(order)).T @ scores)[order]
        scores = np.ascontiguousarray(scores)
        if self.positive is not None:
            reached = probabilities[:, self.positive] >= self.threshold - TIE
            scores[schema.precedence.index(self.positive)] = np.where(reached, 2.0, -2.0)
        good = scores >= scores.max(axis=0) - TIE
        if len(probabilities) < _MANY_ROWS:
            return np.asarray(order.take(good.argmax(axis=0)))
        # A loop over classes is several times quicker than argmax over a short axis.
        place = np.zeros(len(probabilities), np.int32)
        waiting = ~good[0]
        for is_good in good[1:]:
            place += waiting
            waiting &= ~is_good
        return order.take(place)

    def describe(self, schema: Schema) -> str:
        """A sentence, or nothing where the likeliest class is simply predicted."""
        if self.positive is not None:
            name, threshold = class_text(schema, self.positive), number_text(self.threshold)
            return f"Predicts {name} when its probability is {threshold} or more."
        stated = self.costs_text(schema)
        return stated and f"Predicts the class of least expected cost: {stated}."

    def costs_text(self, schema: Schema) -> str:
        if self.costs is None:
            return ""
        names, stated = [name_text(label) for label in schema.classes], []
        for actual, row in enumerate(self.costs):
            wrong = np.delete(row, actual)
            if row[actual] == 0 and (wrong == wrong[0]).all():
                if wrong[0] != 1:
                    stated.append(f"missing {_row_text(schema, actual)} costs {wrong[0]:g}")
                continue
            stated += [
                f"{names[actual]} predicted as {names[predicted]} costs {cost:g}"
                for predicted, cost in enumerate(row)
                if cost != (predicted != actual)
            ]
        if (self.costs[~np.eye(len(names), dtype=bool)] == 1).any():
            stated.append("any other mistake costs 1" if stated else "every mistake costs 1")
        return "; ".join(stated)


def _row_text(schema: Schema, code: int) -> str:
    label = class_text(schema, code)
    return f"a {label} row" if names_itself(schema) else f"a row with {label}"


def overrule(codes: Ints, overruled: Ints | None) -> Ints:
    """The classes of leaves or rules, once those that an edit has fixed are put in."""
    return codes if overruled is None else np.where(overruled == FREE, codes, overruled)


def default_positive(schema: Schema, totals: Floats, costs: Floats | None) -> int:
    """Of two classes, the dearer to miss, or else the one that means yes; otherwise the rarest."""
    if len(schema.classes) != 2:
        return rarest(totals * (totals >= handful(totals.sum())))  # ignores a label of a few rows
    stakes = np.ones(2) if costs is None else np.ptp(costs, axis=1)
    yes = [str(label).lower() in _AFFIRMATIVE for label in schema.classes]
    return max((1, 0), key=lambda code: (stakes[code], yes[code], code == rarest(totals)))


def rarest(totals: Floats) -> int:
    """Among equals, the last: 1 rather than 0, and yes rather than no."""
    totals = np.where(totals > 0, totals, np.inf)
    return int(np.flatnonzero(totals <= totals.min() * (1 + 1e-9))[-1])


def cost_matrix(schema: Schema, costs: Any) -> Floats | None:
    """``{"bad": 5}`` or ``{actual: {predicted: cost}}`` as actual x predicted; the rest is 0/1."""
    if costs is None:
        return None
    if not isinstance(costs, Mapping):
        raise ClearwoodError(
            f"costs is {costs!r}. Give {{class: cost}} or {{actual: {{predicted: cost}}}}."
        )
    matrix = 1 - np.eye(len(schema.classes))
    for label, given in costs.items():
        actual = schema.class_code(label, "A cost")
        if isinstance(given, Mapping):
            for predicted, cost in given.items():
                matrix[actual, schema.class_code(predicted, "A cost")] = _amount(label, cost)
        elif _amount(label, given) < 0:
            raise ClearwoodError(
                f"The cost of getting {label!r} wrong is {given}. Give 0 or more; a benefit is a "
                "negative cost on a stated pair of actual and predicted class."
            )
        else:
            matrix[actual] *= given
    return matrix


def _amount(label: Any, cost: Any) -> float:
    if not isinstance(cost, Real) or not math.isfinite(cost):
        raise ClearwoodError(f"The cost for {label!r} is {cost!r}. Give a finite number.")
    return float(cost)
