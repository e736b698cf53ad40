"""What a table's columns and classes are. A schema holds no statistics; a model keeps its own."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from clearwood.errors import ClearwoodError, suggestion

if TYPE_CHECKING:
    from clearwood.data.free_text.patterns import Pattern
    from clearwood.data.inputs import Input
    from clearwood.data.lexicon import Lexicon

Level = str | bool | int | float
Label = Any  # a level, or a date or time
Float32Rule = Literal["none", "by_dtype", "by_value"]
WeightKind = Literal["counts", "sampling"]
OTHER = "(other)"


class Kind(StrEnum):
    NUMERIC = "numeric"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    DATE = "date"  # held as seconds since 1970, in UTC where the data has a time zone
    TEXT = "text"  # free text, held as 0 or missing; models use the columns derived from it


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[Level, ...] = field(default=(), repr=False, hash=False)
    # Declared levels were listed by the user, so they exist even where no row has them.
    declared: bool = field(default=False, repr=False)
    clock: bool = field(default=False, repr=False)  # a date column of times of day, all on day 0
    duration: bool = field(default=False, repr=False, compare=False)  # held as seconds
    binary: bool = field(default=False, repr=False, compare=False)  # numbers, all 0 or 1
    has_other: bool = field(default=False, repr=False)  # its last level stands for all unlisted
    # Whether levels that it no longer lists were text. An export's type of input depends on it.
    had_text: bool = field(default=False, repr=False, compare=False)
    # Other spellings of levels, and their codes in a labelled file: each with its level.
    spellings: tuple[tuple[Level, Level], ...] = field(default=(), repr=False, compare=False)
    # A derived column names the free text that it comes from. It is 1 where that has its pattern,
    # and else 0; or it is one output of a lexicon. It is never missing.
    source: str | None = field(default=None, repr=False)
    pattern: "Pattern | None" = field(default=None, repr=False)
    lexicon: "Lexicon | None" = field(default=None, repr=False)
    output: int = field(default=0, repr=False)

    @classmethod
    def of_pattern(cls, source: str, pattern: "Pattern") -> Self:
        return cls(pattern.text(source), Kind.NUMERIC, binary=True, source=source, pattern=pattern)

    @classmethod
    def of_lexicon(cls, source: str, lexicon: "Lexicon") -> tuple[Self, ...]:
        outputs = lexicon.scores.shape[1]
        names = [
            f"{source} (score{f' {at + 1}' * (outputs > 1)} of words)" for at in range(outputs)
        ]
        return tuple(
            cls(name, Kind.NUMERIC, source=source, lexicon=lexicon, output=at)
            for at, name in enumerate(names)
        )

    @property
    def has_levels(self) -> bool:
        return self.kind in (Kind.NOMINAL, Kind.ORDINAL)

    @cached_property
    def codes(self) -> dict[Level, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @property
    def other(self) -> int | None:
        """The code of the level that stands for any rare or new one, if there is such a level."""
        return len(self.levels) - 1 if self.has_other else None

    @property
    def named_levels(self) -> tuple[Level, ...]:
        """The levels that are values of the user's."""
        return self.levels[: self.other]

    @cached_property
    def named_codes(self) -> dict[Level, int]:
        return {level: code for code, level in enumerate(self.named_levels)}

    @property
    def holds_text(self) -> bool:
        """Whether any of its levels is text, and not a number or a Boolean."""
        return self.had_text or any(isinstance(level, str) for level in self.named_levels)

    def with_levels(self, levels: Iterable[Level], *, has_other: bool = False) -> Self:
        """With these named levels, and only their spellings."""
        kept = dict.fromkeys(levels)
        spellings = tuple(pair for pair in self.spellings if pair[1] in kept)
        other = OTHER
        while other in kept:
            other = f"({other})"
        listed = (*kept, other) if has_other else tuple(kept)
        return replace(
            self, levels=listed, has_other=has_other, had_text=self.holds_text, spellings=spellings
        )


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]  # the user's, and then any that are derived from them
    classes: tuple[Label, ...]  # sorted, as scikit-learn's scorers assume
    precedence: tuple[int, ...]  # class codes in the order in which they win ties
    target: str = "class"
    named: bool = True  # False when learned from an array, whose columns go by position
    left_out: tuple[tuple[int, str], ...] = ()  # position and name of each unused input column
    missing_spellings: tuple[str, ...] = ()  # what marks a missing value in the user's files
    date_order: str | None = None  # of their training file's dates: an order or a format
    decimal_comma: bool = False  # whether that file had one
    percent_columns: tuple[str, ...] = ()  # those that it wrote as 12%
    missing_by_column: tuple[tuple[str, str], ...] = ()  # a column, and what marks one there alone
    empty_columns: tuple[str, ...] = field(default=(), compare=False)  # in the training table
    # Those in which that table had no missing value. None where it was not recorded.
    complete_columns: tuple[str, ...] | None = field(default=None, compare=False)
    weight_kind: WeightKind | None = field(default=None, compare=False)  # of its weights, if any
    weight: str | None = field(default=None, compare=False)  # the name of their column
    float32_rule: Float32Rule = field(default="by_value", compare=False)  # see data.float32

    @cached_property
    def inputs(self) -> tuple["Input", ...]:
        """How each column's values are read."""
        from clearwood.data.inputs import Input

        return tuple(Input.of(self, index) for index in range(len(self.columns)))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def level_counts(self) -> NDArray[np.int32]:
        return np.array([len(column.levels) for column in self.columns], np.int32)

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return np.array([column.kind.value for column in self.columns])

    @cached_property
    def is_date(self) -> NDArray[np.bool_]:
        return np.asarray(self.kinds == Kind.DATE.value)

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        """The columns as they were given, those left out included."""
        names = list(self.names[: self.given])
        for position, name in self.left_out:
            names.insert(position, name)
        return tuple(names)

    @cached_property
    def given(self) -> int:
        """How many of the columns are the user's own."""
        return sum(column.source is None for column in self.columns)

    @cached_property
    def text_columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.kind is Kind.TEXT)

    @property
    def text_order(self) -> list[str]:
        """The same names, in the neutral order."""
        return sorted(self.text_columns) if self.named else list(self.text_columns)

    @cached_property
    def sources(self) -> NDArray[np.intp]:
        """By column: the index of the user's column that it is, or is derived from."""
        found = (self.positions.get(c.source or c.name, at) for at, c in enumerate(self.columns))
        return np.fromiter(found, np.intp)

    @cached_property
    def lexicons(self) -> dict[str, "Lexicon"]:
        """By the name of the column of free text."""
        return {c.source: c.lexicon for c in self.columns if c.source and c.lexicon}

    @cached_property
    def score_columns(self) -> list[tuple[int, int]]:
        """The index of each column of a lexicon, and the output that a model adds it to."""
        return [(at, column.output) for at, column in enumerate(self.columns) if column.lexicon]

    def family(self, index: int) -> list[int]:
        """One of the user's columns, and those that are derived from it."""
        return list(map(int, np.flatnonzero(self.sources == index)))

    def by_source(self, amounts: NDArray[Any], axis: int = 0) -> NDArray[Any]:
        """From amounts by column to amounts by the user's column, which takes in those derived."""
        if self.given == len(self.columns):
            return amounts
        by_column = np.moveaxis(amounts, axis, 0)
        sums = by_column[: self.given].copy()
        np.add.at(sums, self.sources[self.given :], by_column[self.given :])
        return np.moveaxis(sums, 0, axis)

    def with_derived(self, columns: Iterable[Column]) -> Self:
        """With these derived columns in place of any that it has."""
        return replace(self, columns=(*self.columns[: self.given], *columns))

    def places_in(self, other: "Schema") -> NDArray[np.intp]:
        """By column: its index in a schema with other derived columns, or -1."""
        return np.array([other.positions.get(name, -1) for name in self.names], np.intp)

    def as_given(self) -> Self:
        return self if self.given == len(self.columns) else self.with_derived(())

    @cached_property
    def neutral_order(self) -> NDArray[np.int32]:
        """Column indexes in an order that does not depend on how a frame was arranged."""
        indexes = range(self.given)
        order = sorted(indexes, key=self.names.__getitem__) if self.named else indexes
        return np.array([*order, *range(self.given, len(self.columns))], np.int32)

    @cached_property
    def labels(self) -> NDArray[Any]:
        """The classes as an array, to be indexed by class codes."""
        numeric = all(isinstance(label, bool | int | float) for label in self.classes)
        return np.array(self.classes, dtype=None if numeric else object)

    def missing_numbers_in(self, name: str) -> list[float]:
        """The numbers, such as -999, that the user said mark a missing value in this column."""
        return sorted(set(filter(math.isfinite, map(self._as_number, self._missing_in(name)))))

    def missing_words_in(self, name: str) -> list[str]:
        """The text, such as NA, that the user said marks a missing value in this column."""
        words = {spelling.strip() for spelling in self._missing_in(name)}
        return sorted(word for word in words if word and not math.isfinite(self._as_number(word)))

    def _missing_in(self, name: str) -> list[str]:
        return [
            *self.missing_spellings,
            *(text for column, text in self.missing_by_column if column == name),
        ]

    @property
    def probability_names(self) -> list[str]:
        """The columns that follow ``prediction`` wherever rows are scored."""
        return [f"probability_{label}" for label in self.classes]

    def class_code(self, label: Label, setting: str) -> int:
        """Find a class that the user named in ``setting``, by value or else by its spelling."""
        if label in self.classes:
            return self.classes.index(label)
        spellings = [str(known) for known in self.classes]
        if str(label) in spellings:
            return spellings.index(str(label))
        if (twin := same_number(label, self.classes)) is not None:
            return self.classes.index(twin)
        raise ClearwoodError(
            f"{setting} names the class {label!r}, which {self.target!r} does not have. "
            + suggestion(label, self.classes)
        )

    def _as_number(self, spelling: str) -> float:
        try:
            return float(spelling.replace(",", ".") if self.decimal_comma else spelling)
        except ValueError:
            return math.nan


def same_number(label: Label, classes: Iterable[Label]) -> Label | None:
    """The class that is the same number in the other type: 1.0 for "1", or "1.0" for 1."""

    def number(value: Label) -> float:
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            return math.nan

    others = [each for each in classes if isinstance(each, str) != isinstance(label, str)]
    twins = [each for each in others if number(each) == number(label)]
    return twins[0] if len(twins) == 1 else None
