"""Finding the values that training never saw: new levels, and blanks where it had none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from typing import Any

import numpy as np

from clearwood.arrays import Array, Bools
from clearwood.checks.findings import Finding, unsilenced
from clearwood.data.columns import read_column
from clearwood.data.inputs import Input
from clearwood.data.schema import Column, Kind, Level
from clearwood.data.table import Table
from clearwood.data.text.checks import unseen_levels_text
from clearwood.errors import ClearwoodError, counted, listing, option

_MOST_LEVELS = 10_000
_MOST_NAMED = 5  # columns with a finding of their own
_NO_WORDS = "read as a message with no words"
_OUTCOMES = {"average": "given the average risk", "riskiest": "given the highest risk"}


@dataclass(frozen=True, eq=False)
class Known:
    """What training saw in the columns that a model uses."""

    inputs: Sequence[Input]
    complete: Sequence[Input] = ()  # those in which it saw no blank
    policy: str | None = None  # the model's ``unknown``
    # Which of these levels of a column training saw, though too seldom for the schema to list.
    has_seen: Callable[[int, Sequence[Level]], Bools] | None = None

    def new_levels(self, reading: Input, unlisted: list[Level]) -> list[Level]:
        """Without those that are only rare. An export cannot tell which, so all are refused."""
        if self.has_seen and reading.column.has_other and self.policy != "refuse":
            return list(compress(unlisted, ~self.has_seen(reading.index, unlisted)))
        return unlisted


@dataclass
class _Tally:
    rows: int = 0
    first: int = 0  # counted from 1
    levels: dict[Level, None] = field(default_factory=dict)

    def add(self, flags: Bools, before: int) -> None:
        self.rows += int(np.count_nonzero(flags))
        self.first = self.first or before + int(flags.argmax()) + 1

    def __str__(self) -> str:
        return f"{counted(self.rows, 'row')} ({'first in ' * (self.rows > 1)}row {self.first:,})"


class UnknownValues:
    """Over any number of batches. ``flags`` marks those of the last one, by column name."""

    def __init__(self, known: Known, *, refuses: bool) -> None:
        self.flags: dict[str, Bools] = {}
        self.new_levels: dict[Column, _Tally] = {}
        self.blanks: dict[Column, _Tally] = {}
        self._known, self._refuses = known, refuses and known.policy == "refuse"
        self._new: dict[str, Bools] = {}  # in the batch that is being encoded
        self._rows = self._last_rows = 0

    def observe(self, column: Column, given: Any, unlisted: list[Level]) -> None:
        if not unlisted:
            return
        used = (each for each in self._known.inputs if each.column.name == column.name)
        reading = next(used, None)
        if new := self._known.new_levels(reading, unlisted) if reading else unlisted:
            flags = ~np.isnan(read_column(column.with_levels(new), given)[0])
            self._new |= {column.name: flags} if reading else {}
            tally = self.new_levels.setdefault(column, _Tally())
            tally.add(flags, self._rows)
            tally.levels.update(dict.fromkeys(islice(new, _MOST_LEVELS - len(tally.levels))))

    def add(self, table: Table) -> None:
        self.flags, self._new = self._new, {}
        values = table.values
        for each in self._known.complete if np.isnan(values).any() else ():
            blank, name = np.isnan(values[:, each.index]), each.column.name
            new = self.flags.get(name)
            if (blank := blank if new is None else blank & ~new).any():
                self.blanks.setdefault(each.column, _Tally()).add(blank, self._rows)
                self.flags[name] = blank if new is None else blank | new
        self._rows, self._last_rows = self._rows + len(values), len(values)
        if self._refuses and self.flags:
            raise self._refusal()

    def output_columns(self) -> dict[str, Array]:
        """The last column of a scored batch, for a model with a rule for unknown values."""
        if self._known.policy is None:
            return {}
        named = np.full(self._last_rows, "", object)
        for name in (each.column.name for each in self._known.inputs):
            if (rows := self.flags.get(name)) is not None:
                named[rows] = np.where(named[rows] == "", name, named[rows] + f", {name}")
        return {"unknown": named}

    def _refusal(self) -> ClearwoodError:
        found = [*self.new_levels.items(), *self.blanks.items()]
        used = [(column, tally) for column, tally in found if column.name in self.flags]
        column, tally = min(used, key=lambda pair: pair[1].first)
        held = f"holds {listing(tally.levels, 3)}" if tally.levels else "is blank"
        return ClearwoodError(
            f"Column {column.name!r} {held} in {tally}. The model learned from nothing like that, "
            "and is set to refuse such rows. Correct them or set them aside, or edit the model "
            f"with {option('unknown', 'average')}."
        )

    def findings(self) -> Iterator[Finding]:
        outcome = _OUTCOMES.get(self._known.policy or "")
        levels, used = [], {each.column.name for each in self._known.inputs}
        for column, tally in self.new_levels.items():
            taken = f"in {tally}, {outcome}" if outcome and column.has_other else None
            seen, remedy = unseen_levels_text(
                column, list(tally.levels), taken, is_used=column.name in used
            )
            finding = Finding(check="levels", column=column.name, seen=seen, remedy=remedy)
            if remedy.startswith("Did you mean"):
                yield finding
            else:
                levels.append(finding)
        yield from _shortened(levels, "have levels not seen in training")
        blanks = [
            Finding(
                check="blanks",
                column=column.name,
                seen=f"Column {column.name!r} is missing in {tally}, and never was in training. "
                "For that column, a blank is "
                f"{_NO_WORDS if column.kind is Kind.TEXT else outcome}.",
                remedy="Fill it in if you can.",
            )
            for column, tally in self.blanks.items()
        ]
        yield from _shortened(blanks if outcome else [], "have blanks, and had none in training")


def _shortened(findings: list[Finding], what: str) -> Iterator[Finding]:
    """Dozens of like warnings would bury the others, so the last ones are made into one."""
    kept = unsilenced(findings)
    yield from kept[: _MOST_NAMED + (len(kept) == _MOST_NAMED + 1)]
    if len(rest := [each.column for each in kept[_MOST_NAMED:]]) > 1:
        seen = f"{len(rest):,} more columns {what}: {listing(rest)}."
        yield Finding(check=kept[0].check, seen=seen, remedy="Those are treated the same way.")
