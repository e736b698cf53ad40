"""A row's reasons: the columns that raise its risk most, worst first.

They are ranked in the same way for every kind of model, here and in the exports.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from clearwood.arrays import Array, Floats, Ints
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError
from clearwood.models.state import State, require

if TYPE_CHECKING:
    from clearwood.models.binned.word_reasons import WordReasons
    from clearwood.models.reason_text import Wording

# Amounts are compared as floor(amount * SCALE + SHIFT), so that the order in which an engine adds
# never breaks a tie. Unlike 0.5, this shift leaves no simple fraction on the edge of a step.
SCALE, SHIFT = 1e9, 0.3183
_MOST_REASONS = 100
_BLOCK_ROWS = 2**14


def reason_names(count: Any) -> list[str]:
    """``reason_1``, ``reason_2`` and so on."""
    if (
        isinstance(count, bool)
        or not isinstance(count, Integral)
        or not 0 < int(count) <= _MOST_REASONS
    ):
        raise ClearwoodError(
            f"The number of reasons is {count!r}. Give a whole number from 1 to {_MOST_REASONS}."
        )
    return [f"reason_{rank}" for rank in range(1, int(count) + 1)]


def code_names(names: list[str]) -> list[str]:
    """``reason_code_1`` for ``reason_1``, and so on."""
    return [name.replace("_", "_code_") for name in names]


@dataclass(frozen=True)
class ReasonText:
    """The user's words for a column's reasons, or for those of one line of a scorecard."""

    column: str
    line: str | None  # as the card prints it, so that it outlasts edits of the other lines
    code: str | None
    text: str | None  # None keeps it out of the reasons

    @classmethod
    def from_state(cls, schema: Schema, state: State) -> Self:
        require(all(part is None or isinstance(part, str) for part in state.values()), "reason")
        require(state["column"] in schema.positions, "column of a reason")
        return cls(**state)


@dataclass(frozen=True, eq=False)
class Reasoner(ABC):
    """Ranks and words the columns that raise a risk. A kind of model supplies the amounts."""

    wordings: tuple["Wording", ...]  # of the columns that can be reasons
    has_codes: bool = field(default=False, kw_only=True)
    words: tuple["WordReasons", ...] = field(default=(), kw_only=True)

    @property
    def columns(self) -> list[int]:
        """The position in the schema of each wording's column."""
        return [wording.axis.column for wording in self.wordings]

    @abstractmethod
    def amounts(self, table: Table) -> Floats:
        """Row x wording: how much that column raises the risk. The table has the model's schema."""

    def segments(self, table: Table) -> Ints | None:
        """Each row's node or rule, where the wordings go by that."""
        return None

    def outputs(self, table: Table, count: Any) -> dict[str, Array]:
        """By name: the reason at each rank, and then any codes. None once a row has no more."""
        names = reason_names(count)
        names += code_names(names) * self.has_codes
        texts = np.full((len(table), len(names)), None)
        for start in range(0, len(table) if self.wordings or self.words else 0, _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            self._fill(texts[block], table.take(block))
        return dict(zip(names, texts.T, strict=True))

    def _fill(self, texts: Array, table: Table) -> None:
        amounts, count = self.amounts(table), texts.shape[1] // (1 + self.has_codes)
        amounts[:, [wording.is_hidden for wording in self.wordings]] = 0
        slots = [
            (words, places) for words in self.words for places in words.leading(table, count).T
        ]
        of_words = (np.append(words.amounts, 0)[places] for words, places in slots)
        order, segments = ranked(np.column_stack([amounts, *of_words]), count), self.segments(table)
        for at, (words, places) in enumerate(slots, len(self.wordings)):
            rows, ranks = np.nonzero(order == at)
            texts[rows, ranks] = np.array(words.texts, object)[places[rows]]
            if self.has_codes:
                texts[rows, ranks + count] = words.code
        for at, wording in enumerate(self.wordings):
            rows, ranks = np.nonzero(order == at)
            values = table.values[rows, wording.axis.column]
            places = wording.places(values, None if segments is None else segments[rows])
            texts[rows, ranks] = np.array(wording.texts, object)[places]
            if self.has_codes:
                texts[rows, ranks + count] = np.array(wording.codes, object)[places]


def ranked(amounts: Floats, count: int) -> Array:
    """Row x rank: the position of each largest amount above 0, or -1. The earlier wins a tie."""
    steps = np.floor(amounts * SCALE + SHIFT)
    order = np.argsort(-steps, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(steps, order, axis=1) > 0, order, -1)
