"""What every format's reader is given, and what it hands back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from clearwood.arrays import Array
from clearwood.data.conventions import Conventions
from clearwood.data.schema import Column, Kind, Level, Schema
from clearwood.data.text.cells import Cells
from clearwood.data.text.levels import Finder, tidy
from clearwood.errors import listing
from clearwood.io.missing import Missing
from clearwood.io.options import ReadOptions
from clearwood.parallel import may_share, side_by_side

_COLUMNS_AT_ONCE = 4
_BATCH_CELLS = 4_000_000  # so that a wide table's batches are no larger than a narrow one's


class Remarks:
    """Sentences for the user. Each is said once, however many batches or columns it concerns."""

    def __init__(self) -> None:
        self._said: set[tuple[str, str | None]] = set()
        self._waiting: dict[str, list[str]] = {}

    def add(self, sentence: str, column: str | None = None) -> None:
        """With ``column``, ``{}`` in the sentence stands for all the columns that it concerns."""
        if (sentence, column) not in self._said:
            self._said.add((sentence, column))
            self._waiting.setdefault(sentence, []).extend([] if column is None else [column])

    def take(self) -> tuple[str, ...]:
        waiting, self._waiting = self._waiting, {}
        return tuple(
            sentence.replace("{}", listing(columns, 5), 1) if columns else sentence
            for sentence, columns in waiting.items()
        )


@dataclass
class Source:
    """One file, while it is being read."""

    path: Path
    options: ReadOptions
    expected: frozenset[str]  # column names that the caller will look for
    batch_rows: int | None  # None reads the file whole
    schema: Schema | None = None  # of the model that will score it
    is_standard_input: bool = False
    advance: Callable[[float], None] | None = None  # shows progress
    notes: Remarks = field(default_factory=Remarks)
    warnings: Remarks = field(default_factory=Remarks)
    # What the format's reader finds out:
    format: str = ""
    unit: str = "line"  # what a place in the file is called
    is_workbook: bool = False
    separator: str | None = None
    target: str | None = None
    nominal: set[str] = field(default_factory=set)  # columns that the file declares to be so
    unused: set[str] = field(default_factory=set)  # those that it says are not to be learned from
    pointed: frozenset[int] = frozenset()  # columns whose decimal mark is known to be a point
    date_orders: set[str] = field(default_factory=set)  # those that were settled, not guessed
    decimal_comma: bool = False
    percent_columns: set[str] = field(default_factory=set)
    spellings: dict[str, dict[Level, Level]] = field(default_factory=dict)  # see Conventions
    done: float = 1.0
    cells: Callable[[Any], Cells] = Cells  # of a column of its text

    def __post_init__(self) -> None:
        self._name = "standard input" if self.is_standard_input else repr(self.path.name)
        self.origin = self.path  # which stays when a copy is read in its place
        self.missing = Missing(self.options, self.schema)
        self._find_name = Finder((*self.schema.names, self.schema.target) if self.schema else ())

    def known(self, name: str) -> Column | None:
        """The model's column of about this name. The target has the classes for levels."""
        if (schema := self.schema) is None:
            return None
        if (name := self._find_name(name)) in schema.positions:
            return schema.columns[schema.positions[name]]
        return Column(name, Kind.NOMINAL, schema.classes) if name == schema.target else None

    def as_cells(self, columns: Sequence[Any]) -> Iterator[Cells | pd.Series]:
        """A block's columns, with `Cells` for text. Threads examine a few at a time."""

        def examined(column: Any) -> Cells | pd.Series:
            return column if isinstance(column, pd.Series) else self.cells(column)

        rows = max(map(len, columns), default=0)
        step = _COLUMNS_AT_ONCE if may_share(rows) else 1
        for start in range(0, len(columns), step):
            yield from side_by_side(examined, columns[start : start + step], rows)

    def rows_at_once(self, width: int) -> int | None:
        return self.batch_rows and max(1, min(self.batch_rows, _BATCH_CELLS // width))

    def reach(self, share: float) -> None:
        """Note how much has been read. Only the last block is said to be all of it."""
        self.done = min(share, 0.99)
        if self.advance:
            self.advance(self.done)

    @property
    def date_order(self) -> str | None:
        settled = next(iter(self.date_orders)) if len(self.date_orders) == 1 else None
        return self.options.dates or settled

    def conventions(self) -> Conventions:
        """By which a model will read later rows as these were read."""
        return Conventions(
            missing_spellings=self.missing.everywhere,
            missing_by_column=tuple(dict.fromkeys([*self.missing.by_column, *self.missing.met])),
            date_order=self.date_order,
            decimal_comma=self.decimal_comma or self.options.decimal == ",",
            percent_columns=tuple(sorted(self.percent_columns)),
            spellings={name: own for name, own in self.spellings.items() if own},
        )

    def __str__(self) -> str:
        return self._name


@dataclass(frozen=True)
class Block:
    """Consecutive rows. A column is Arrow's text, or a pandas Series where the format has types."""

    names: Sequence[str]
    columns: Sequence[Any]
    lines: Sequence[int] | Array  # each row's place in the file, from 1

    def positions(self, source: Source) -> dict[str, int]:
        """A distinct name for each column, and its position. Blank margins are dropped."""
        names = [tidy(name) for name in self.names]
        taken = set(names)
        positions: dict[str, int] = {}
        for position, (name, column) in enumerate(zip(names, self.columns, strict=True)):
            if not name and not isinstance(column, pd.Series) and not Cells(column).joined.strip():
                continue
            if name in source.unused:
                continue
            if not name or name in positions:
                fault = f"repeats the name {name!r}" if name else "has no name"
                name = f"{name or 'column'}_{position + 1}"
                while name in taken:
                    name += "_"
                taken.add(name)
                source.warnings.add(f"Column {position + 1} {fault}, so it is called {name!r}.")
            positions[name] = position
        return positions
