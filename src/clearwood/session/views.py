"""What a session shows, as plain frozen data. A figure that does not exist is None."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Texts = tuple[str, ...]
Numbers = tuple[float, ...]


def figure(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


@dataclass(frozen=True)
class TableColumn:
    name: str
    kind: str
    kinds: Texts  # those that it may be given
    missing: int
    distinct: int
    values: str
    levels: Texts
    can_be_target: bool


@dataclass(frozen=True)
class TableView:
    """How a table was read. None of it relates a column to the class."""

    name: str
    rows: int
    notes: Texts
    warnings: Texts
    sheets: Texts
    options: Mapping[str, Any]
    columns: tuple[TableColumn, ...]
    target: str | None  # a guess


@dataclass(frozen=True)
class Rows:
    columns: Texts
    cells: tuple[Texts, ...]
    total: int
    start: int


@dataclass(frozen=True)
class ClassCount:
    label: str
    rows: int
    share: float
    is_default_event: bool


@dataclass(frozen=True)
class Setup:
    """What a model was started with."""

    target: str
    event: str | None = None
    learner: str = "tree"
    origin: str = "fitted"  # or "empty" or "saved"
    kinds: Mapping[str, Any] = field(default_factory=dict)
    ignore: Texts = ()
    weight: str | None = None
    weight_kind: str = "auto"
    groups: str | None = None
    time: str | None = None
    seed: int = 0
    holdout: bool = True  # without it, every row is learned from
    silence: Texts = ()


@dataclass(frozen=True)
class Split:
    learn: int
    watch: int
    test: int
    text: str


@dataclass(frozen=True)
class Note:
    severity: str
    text: str


@dataclass(frozen=True)
class Change:
    sentences: Texts
    warnings: Texts = ()


@dataclass(frozen=True)
class Status:
    summary: str
    undo: str | None  # what it would take back
    redo: str | None
    steps: "tuple[Step, ...]"
    openings: int  # of the test set


@dataclass(frozen=True)
class Step:
    """The start, or one edit."""

    text: str
    value: float | None  # the watched score after it; None for what a saved model came with


@dataclass(frozen=True)
class Version:
    name: str
    summary: str
    edits: int
    is_current: bool
    value: float | None  # its watched score, if it has the current model's target and split


@dataclass(frozen=True)
class VersionComparison:
    metric: str
    first: str
    second: str
    first_value: float | None
    second_value: float | None
    difference: float | None  # the first's less the second's
    low: float | None
    high: float | None
    beyond_chance: bool
    verdict: str
    only_first: Texts  # edits
    only_second: Texts


@dataclass(frozen=True)
class Rival:
    """Another model's score on the same rows, and the paired test of the difference."""

    name: str
    kind: str = ""  # in a word or two
    value: float | None = None
    difference: float | None = None  # ours less its
    low: float | None = None
    high: float | None = None
    beyond_chance: bool = False
    verdict: str = ""
    note: str = ""
    pending: bool = False


@dataclass(frozen=True)
class Scores:
    rows: int
    metric: str
    value: float | None
    low: float | None
    high: float | None
    before: float | None  # the watched score before the model's last edit
    rivals: tuple[Rival, ...]
    pending: bool
    cautions: Texts
    others: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Input:
    name: str
    kind: str
    levels: Texts
    used: bool
    example: str


@dataclass(frozen=True)
class TreeNode:
    node: int
    parent: int | None
    children: tuple[int, ...]
    depth: int
    condition: str
    column: str | None  # that it tests
    leaf: bool
    prediction: str
    overruled: bool
    rows: float
    share: float
    counts: Numbers
    risk: float


@dataclass(frozen=True)
class TreeView:
    labels: Texts
    event: str
    nodes: tuple[TreeNode, ...]  # in reading order


@dataclass(frozen=True)
class Branch:
    condition: str
    rows: float
    counts: Numbers
    risk: float | None


@dataclass(frozen=True)
class NodeTest:
    column: str
    text: str
    gain: float  # by the criterion asked for; information gain is in bits
    branches: tuple[Branch, ...]
    typed: str  # as split_node takes it
    is_current: bool = False


@dataclass(frozen=True)
class NodeView:
    node: TreeNode
    path: Texts
    tests: tuple[NodeTest, ...]  # best first
    impurity: float  # entropy or Gini
    note: str


@dataclass(frozen=True)
class CardEntry:
    name: str
    kind: str
    used: bool
    strength: float | None  # of the column alone
    lines: "tuple[Line, ...]"  # none if it is out
    direction: str | None = None
    reason: str = ""  # why the learner left it out
    source: str | None = None  # the free text that this is, or that this word is of


@dataclass(frozen=True)
class CardView:
    kind: str
    unit: str
    base: float | None  # None where each class has its own
    outputs: Texts
    measure: str  # of the columns' strengths
    meaning: str  # what more points do to the risk
    columns: tuple[CardEntry, ...]
    pairs: tuple[CardEntry, ...]
    notes: Texts


@dataclass(frozen=True)
class Line:
    text: str
    rows: float
    share: float
    rate: float | None
    points: Numbers = ()  # by output
    number: int | None = None  # its row in the card
    pinned: bool = False
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Bar:
    low: float
    high: float
    rows: float
    rate: float | None


@dataclass(frozen=True)
class LevelRow:
    level: str | None  # None is missing
    rows: float
    rate: float | None
    group: int  # its place among the column's lines


@dataclass(frozen=True)
class ColumnView:
    name: str
    kind: str
    used: bool
    can_pin: bool
    lines: tuple[Line, ...]
    direction: str | None = None
    directions: Texts = ()  # those that it may be given
    cuts: Numbers = ()
    typed: str = ""  # its cuts or groups, as text
    bars: tuple[Bar, ...] = ()
    step: float = 0  # the finest that a cut can take; 0 for any
    missing_line: int | None = None  # the place of the line that takes missing values
    missing_rows: float = 0
    levels: tuple[LevelRow, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class Cutoff:
    threshold: float
    accepted: float
    event_rate: float | None
    cost: float  # per row
    points: int | None


@dataclass(frozen=True)
class TierRow:
    name: str
    up_to: float
    share: float
    event_rate: float | None


@dataclass(frozen=True)
class DecisionView:
    event: str
    threshold: float
    points: int | None
    base_rate: float
    now: Cutoff
    best: Cutoff
    costs: tuple[float, float] | None  # of a missed event, and of a false alarm
    curve: tuple[Cutoff, ...]
    tiers: tuple[TierRow, ...]
    note: str


@dataclass(frozen=True)
class Case:
    prediction: str
    event: str
    risk: float
    probabilities: Numbers
    points: int | None
    tier: str | None
    reasons: Texts
    explanation: str
    unknown: Texts
    warnings: Texts


@dataclass(frozen=True)
class Format:
    key: str
    title: str


@dataclass(frozen=True)
class Download:
    name: str
    data: bytes = field(repr=False)
    warnings: Texts = ()
