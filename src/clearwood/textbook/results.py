"""The working as plain data: steps, each made of sentences and tables of figures."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd

from clearwood.arrays import Floats
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.documents import Block, Cell, Document, Figure, Grid, Listing, Result, Section, plain
from clearwood.errors import ClearwoodError, counted, option, suggestion
from clearwood.models.document import data_section
from clearwood.models.model import Model
from clearwood.models.text import name_text, shortened, value_text

Line = dict[str, Any]
Entry = TypeVar("Entry")
_FEWEST_LINES = 30

_LONGEST_MESSAGE = 200


@dataclass(frozen=True)
class Limit:
    """How much is shown: so many nodes, rules or rounds, or with None everything."""

    steps: int | None

    @property
    def lines(self) -> int | None:
        """The most in one table."""
        return None if self.steps is None else max(self.steps, _FEWEST_LINES)

    def allows(self, number: int) -> bool:
        return self.steps is None or number <= self.steps

    def notice(self, total: int, noun: str) -> list[str]:
        """A sentence on what is left out, if anything is."""
        if self.steps is None or total <= self.steps:
            return []
        return [
            f"This shows the first {self.steps:,} of {counted(total, noun)}. "
            f"For the rest, give {option('limit', total)}."
        ]


@dataclass(frozen=True)
class LearnerRun:
    """One run of a learner, from which its working is written."""

    learner: Any
    sample: Sample
    entries: Sequence[Any]  # of its journal
    model: Any
    row: Table | None  # to be classified
    limit: Limit

    def first(self, kind: type[Entry]) -> Entry | None:
        return next((entry for entry in self.entries if isinstance(entry, kind)), None)


@dataclass(frozen=True)
class Figures:
    """A table. Those of one name, each with its ``place`` put first, make one frame."""

    name: str
    lines: Sequence[Line]
    place: Line = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)  # where a key will not do

    def grid(self, most: int | None) -> Grid:
        header = [self.headings.get(key, key.replace("_", " ")) for key in self.lines[0]]
        return Grid("", header, [list(map(_cell, line.values())) for line in self.lines[:most]])


Part = str | Figures | Listing


@dataclass(frozen=True)
class Step:
    title: str
    parts: Sequence[Part]


@dataclass(frozen=True, eq=False, repr=False)
class Working(Result):
    """What :func:`clearwood.steps` gives. Print it, or end a notebook's cell with it.

    Attributes
    ----------
    model : Model
        The model in which the working ends.
    steps : sequence of Step
        Each has a ``title``, and ``parts``: its sentences and tables.
    """

    title: str
    method: Sequence[str]  # sentences that define the figures
    steps: Sequence[Step]
    model: Model
    main_table: str
    limit: Limit
    learner: str = ""  # its name on the command line

    @property
    def tables(self) -> list[str]:
        """The names that :meth:`to_frame` takes."""
        return list(dict.fromkeys([self.main_table, *(each.name for each in self._figures())]))

    def to_frame(self, table: str | None = None) -> pd.DataFrame:
        """The figures of the steps that are shown, unrounded.

        Parameters
        ----------
        table : str, default=None
            One of ``tables``. By default the first: a tree's or a rule learner's ``candidates``,
            naive Bayes's ``factors``, or AdaBoost's ``rounds``.

        Returns
        -------
        DataFrame
        """
        name = self.main_table if table is None else table
        if name not in self.tables:
            raise ClearwoodError(
                f"This working has no table {name!r}. {suggestion(name, self.tables)}"
            )
        named = [figures for figures in self._figures() if figures.name == name]
        return pd.DataFrame([each.place | line for each in named for line in each.lines])

    def document(self) -> Document:
        steps = [
            Section(f"step-{number}", step.title, list(self._shown(step)))
            for number, step in enumerate(self.steps, 1)
        ]
        sections = [
            Section("method", "The method", self.method),
            *steps,
            data_section(self.model, None),
        ]
        opening = [f"{self.title}."]
        return Document("The working", self.title, sections, opening=opening, headed=True)

    def to_dict(self) -> dict[str, Any]:
        steps = [{"title": s.title, "parts": list(map(_part_dict, s.parts))} for s in self.steps]
        keys = {"learner": self.learner, "title": self.title, "method": self.method, "steps": steps}
        return dict(plain(keys))

    def _shown(self, step: Step) -> Iterator[Block]:
        """A step's parts, with each long table or listing cut short."""
        most = self.limit.lines
        for part in step.parts:
            if isinstance(part, str):
                yield part
            elif isinstance(part, Listing):
                lines = part.text.splitlines()
                yield Listing(textwrap.indent("\n".join(lines[:most]), "  "))
                yield from Limit(most).notice(len(lines), "line")
            elif part.lines:
                yield part.grid(most)
                yield from Limit(most).notice(len(part.lines), "line")

    def _figures(self) -> Iterator[Figures]:
        return (part for step in self.steps for part in step.parts if isinstance(part, Figures))

    def __repr__(self) -> str:
        return str(self)


def _part_dict(part: Part) -> dict[str, Any]:
    if isinstance(part, Figures):
        return {"table": part.name, "lines": [part.place | line for line in part.lines]}
    return {"text": part.text if isinstance(part, Listing) else part}


def _cell(value: object) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Figure(value, cell_text(value))
    return cell_text(value)


def cell_text(value: object) -> str:
    """Three decimals, unless they would make a small figure look like 0."""
    if value is None or isinstance(value, bool):
        return "<--" if value else ""  # a "yes" could be taken for a class
    if isinstance(value, float):
        return f"{value:.2e}" if 0 < abs(value) < 0.0005 else f"{value:z,.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def figure(value: Any) -> float:
    """Without the last bits of rounding, which would print where 0 is meant."""
    return round(float(value), 12) + 0.0


def count(weight: Any) -> int | float:
    """Whole where it can be: weights and missing values make fractions of rows."""
    return round(weight) if abs(weight - round(weight)) < 1e-9 else float(weight)


def count_text(weight: Any) -> str:
    return cell_text(count(weight))


def counts_text(schema: Schema, counts: Floats) -> str:
    """``no: 5, yes: 9``."""
    pairs = zip(schema.classes, counts, strict=True)
    return ", ".join(f"{name_text(label)}: {count_text(weight)}" for label, weight in pairs)


def row_text(row: Table) -> str:
    given = zip(row.schema.columns[: row.schema.given], row.values[0], strict=False)
    cells = {column.name: value_text(column, value) for column, value in given}
    for name, messages in row.texts.items():
        cells[name] = repr(shortened(messages.strings[0].as_py(), _LONGEST_MESSAGE))
    return ", ".join(f"{name_text(name)} = {text}" for name, text in cells.items())
