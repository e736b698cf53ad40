"""What every format's reader is given, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from clearwood.data.files.options import ReadOptions
from clearwood.errors import listing

Cells = NDArray[Any]  # text, one string for each row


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
    levels: frozenset[Any] = frozenset()  # a model's, which are data even if they read "Total"
    notes: Remarks = field(default_factory=Remarks)
    warnings: Remarks = field(default_factory=Remarks)
    # What the format's reader finds out:
    unit: str = "line"  # what a place in the file is called
    is_workbook: bool = False
    separator: str | None = None
    target: str | None = None
    pointed: frozenset[int] = frozenset()  # columns whose decimal mark is known to be a point
    date_orders: set[str] = field(default_factory=set)  # those that were settled, not guessed
    decimal_comma: bool = False
    percent_columns: set[str] = field(default_factory=set)
    done: float = 1.0

    def habits(self) -> dict[str, Any]:
        """The fields of a schema by which a model will read later files as this one was read."""
        order = next(iter(self.date_orders)) if len(self.date_orders) == 1 else None
        return {
            "gap_spellings": self.options.missing,
            "date_order": self.options.dates or order,
            "decimal_comma": self.decimal_comma or self.options.decimal == ",",
            "percent_columns": tuple(sorted(self.percent_columns)),
        }

    def __str__(self) -> str:
        return repr(self.path.name)


@dataclass(frozen=True)
class Block:
    """Consecutive rows. A column is `Cells`, or a pandas Series where the format has types."""

    names: Sequence[str]
    columns: Sequence[Any]
    lines: Sequence[int]  # each row's place in the file, from 1
