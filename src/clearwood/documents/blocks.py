"""A document and its blocks. Every word is plain text, which each renderer escapes."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

Bar = Sequence[tuple[str, float]]  # each colour, and its share of the length
Key = Sequence[tuple[str, str]]  # each colour, and what it stands for


@dataclass(frozen=True)
class Figure:
    """A cell that holds a number. With ``bar``, it is drawn, and the text is its tip."""

    value: float  # unrounded, to sort by
    text: str
    interval: str = ""  # 95%, as "81.0% to 85.2%"
    margin: str = ""  # the same, where there is less room: "±2.1", or "(96.0-100.0)"
    bar: Bar | None = None

    def __str__(self) -> str:
        return f"{self.text} {self.margin}".rstrip()


Cell = str | Figure


@dataclass(frozen=True)
class Grid:
    """A table."""

    kind: ClassVar[str] = "grid"

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    sorts: bool = False  # whether the rows' order means nothing, so that a reader may change it
    key: Key = ()
    explained: bool = False  # whether the last column is prose, which a terminal has no room for
    grouped: bool = False  # whether an empty first cell stands for the one above it
    spare: Sequence[int] = ()  # the columns that a terminal drops, in turn, until the table fits
    abbreviations: Mapping[str, str] = field(default_factory=dict)  # of headings, in a terminal

    def is_number(self, at: int) -> bool:
        return any(isinstance(cell := row[at], Figure) and cell.bar is None for row in self.rows)


@dataclass(frozen=True)
class Note:
    """A paragraph that is set apart."""

    kind: Literal["heading", "warning", "aside"]
    text: str
    of_pictures: bool = False  # whether it means nothing without them


@dataclass(frozen=True)
class Listing:
    """Lines that stay as they are."""

    kind: ClassVar[str] = "listing"

    text: str
    # The same text in pieces, if a page is to colour some: those marked "for" or "against".
    pieces: Sequence[tuple[str, str]] = ()

    @classmethod
    def of_pieces(cls, pieces: Sequence[tuple[str, str]]) -> "Listing":
        return cls("".join(text for text, _ in pieces), pieces)


@dataclass(frozen=True)
class Detail:
    """Blocks that only a report has room for. They are not made until one is written.

    With ``printed``, a terminal shows that text in their place, and a notebook shows the blocks.
    """

    blocks: "Callable[[], Iterable[Block]]"
    printed: Callable[[], str] | None = None


@dataclass(frozen=True)
class Picture:
    """A plot that ``reporting.pictures`` knows by this name, and draws of the subject."""

    kind: ClassVar[str] = "picture"

    plot_name: str
    subject: Any
    caption: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Gallery:
    """Pictures side by side."""

    kind: ClassVar[str] = "gallery"

    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Branch:
    """One line of a tree's outline."""

    node: int
    depth: int
    condition: str
    columns: tuple[str, ...]  # as the condition spells them
    label: str  # what a row that stopped here would be given
    mark: str  # what follows the label, where an edit fixed it
    chance: str  # that class's probability or, with two classes, the risk of the positive one
    is_risk: bool
    shares: str
    bar: Bar
    rows: float
    weight: float
    size: str  # those two in words
    leaves: int  # at or below this node
    is_open: bool  # whether its children follow
    unseen: bool = False  # whether it is the branch for unseen values; ``node`` is then its test

    @property
    def has_chance(self) -> bool:
        return bool(self.weight or self.unseen)

    @property
    def is_folded(self) -> bool:
        return self.leaves > 1 and not self.is_open


@dataclass(frozen=True)
class FoldingTree:
    kind: ClassVar[str] = "tree"

    branches: Sequence[Branch]
    opened: Collection[int]  # the nodes that start unfolded
    key: Key
    caption: str
    chance_name: str


@dataclass(frozen=True)
class Sweep:
    """Every figure of one class's slider, as text, so that the page does no sums of its own."""

    label: str
    start: int  # the stop that is shown first
    states: Sequence[Sequence[str]]  # for each stop: the four cells, the measures, the threshold
    own: Sequence[str]  # the cells and measures of the model's own decisions
    cheapest: int  # the stop that does best by the last measure


@dataclass(frozen=True)
class Slider:
    kind: ClassVar[str] = "slider"

    measures: Sequence[str]
    sweeps: Sequence[Sweep]
    other: str  # what a row that is not flagged is called
    flagged_first: bool  # two classes keep the order of every other confusion matrix


@dataclass(frozen=True)
class LiveCard:
    """A scorecard, for a workbook to score rows with. Nothing else shows it."""

    kind: ClassVar[str] = "live card"

    card: Any


Block = str | Note | Listing | Grid | Detail | Picture | Gallery | FoldingTree | Slider | LiveCard


@dataclass(frozen=True)
class Section:
    name: str  # its anchor in a page
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Tile:
    """A figure that a page sets large, beside the verdict."""

    name: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Document:
    """All that a result says. A page puts the verdict first, and a terminal last."""

    kind: str  # such as "Validation report"
    title: str
    sections: Sequence[Section]
    verdict: Sequence[str] = ()
    tiles: Sequence[Tile] = ()
    failed: bool = False
    opening: Sequence[str] = ()  # the lines that say what was done
    headed: bool = False  # whether a terminal shows the sections' titles
    warnings: Sequence[str] = ()  # a terminal has shown these already, as they were raised
    caveat: Sequence[str] = ()  # what a page says where there is no verdict
