"""The few parts that every model is written in. Each target renders these, and knows no model.

A part gives each row one number for each class.
"""

from dataclasses import dataclass

import numpy as np

from clearwood.arrays import Floats, Ints
from clearwood.data.schema import Column
from clearwood.models.binned.conditions import bin_tests
from clearwood.models.binned.terms import Axis, Term
from clearwood.models.binned.word_reasons import WordReasons
from clearwood.models.correction import Correction
from clearwood.models.decision import Decision
from clearwood.models.reason_text import Wording
from clearwood.models.rule import Premise
from clearwood.models.rules.reasoner import PassedRule
from clearwood.models.tree.arrays import TreeArrays


@dataclass(frozen=True, eq=False)
class Leaves:
    """The ``values`` of the one leaf that a row reaches."""

    tree: TreeArrays
    values: Floats  # node x class
    codes: Ints | None = None  # the class that each stands for, to be shown to a reader


@dataclass(frozen=True, eq=False)
class Blend:
    """The mean ``values`` of the leaves among which a row with missing values is shared."""

    tree: TreeArrays
    values: Floats  # node x class


@dataclass(frozen=True, eq=False)
class FirstMatch:
    """The ``values`` of the first premise that holds, or else of the last: rules, or bins."""

    premises: tuple[Premise, ...]
    values: Floats  # premise x class
    codes: Ints | None = None  # as in Leaves


@dataclass(frozen=True, eq=False)
class ByLevel:
    """The ``values`` of a row's level, looked up at once however many levels there are."""

    column: Column
    values: Floats  # level x class, with one more line for a missing value


@dataclass(frozen=True, eq=False)
class Gaussian:
    """The log density of a row's value in each class; 0 where it is missing."""

    column: Column
    means: Floats
    deviations: Floats
    peaks: Floats  # the log density at each mean


@dataclass(frozen=True, eq=False)
class Scaled:
    """A number that is never missing, such as a message's score of words, times ``factors``."""

    column: Column
    factors: Floats


@dataclass(frozen=True, eq=False)
class OneHot:
    """1 for the class that ``decision`` picks from these probabilities, and 0 for the others."""

    probabilities: "Part"
    decision: Decision


@dataclass(frozen=True, eq=False)
class Corrected:
    """These probabilities, once a correction has moved one class's odds."""

    probabilities: "Part"
    correction: Correction


@dataclass(frozen=True)
class Divide:
    """The link ``totals / divisor``."""

    divisor: float


@dataclass(frozen=True, eq=False)
class Softmax:
    """The link ``softmax(slope * totals + offsets)``."""

    offsets: Floats
    slope: float = 1.0


Link = Divide | Softmax


@dataclass(frozen=True, eq=False)
class Sum:
    """``start`` plus each term in turn, through a link."""

    start: Floats
    terms: tuple["Part", ...]
    link: Link


@dataclass(frozen=True, eq=False)
class Vote:
    """The sum of whole models' outputs, each times its vote, through a link."""

    members: tuple["Part", ...]
    votes: Floats
    link: Link


Lookup = Leaves | FirstMatch  # a row takes exactly one line of their values
Part = Lookup | Blend | ByLevel | Gaussian | Scaled | OneHot | Corrected | Sum | Vote


@dataclass(frozen=True, eq=False)
class Reasons:
    """What a target needs to rank and word the columns that raise a row's risk."""

    names: list[str]  # of the outputs
    wordings: tuple[Wording, ...]
    amounts: Part  # with a number for each wording, in place of each class
    segments: Lookup | None = None  # with one number: the row's node or rule
    passed: tuple[PassedRule, ...] = ()  # these add to the amounts
    has_codes: bool = False
    words: tuple[WordReasons, ...] = ()  # these are ranked after the wordings


@dataclass(frozen=True, eq=False)
class Card:
    """A scorecard's points, for a target that has scorecards of its own."""

    totals: dict[str, int]  # by the name of each total of points: its class
    base: Floats
    terms: tuple[Term, ...]
    riskier: bool  # whether more points mean more risk
    wordings: tuple[Wording, ...]  # of its reasons; none where each class has its own points
    has_codes: bool = False


def bins_of(column: Column, axis: Axis) -> FirstMatch:
    """With one number: the row's bin."""
    tests = bin_tests(column, axis)
    return FirstMatch(tuple(map(Premise, tests.values())), np.array(list(tests), float)[:, None])
