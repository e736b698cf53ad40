"""A column of text. Arrow holds and converts it; Python sees only its distinct spellings."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clearwood.arrays import Array, Bools

_SAMPLE = 40  # spellings that stand for a column, before all of it is tried as numbers or dates
_FEW = 300  # distinct cells in the rows that the sample is from, which are 400 or more
_TRIED_FIRST = 100
_IN_PLAIN_NUMBERS = frozenset("0123456789.+-eEinftyINFTY")
_PRINTING_ASCII = bytes(range(33, 127))


class Cells:
    """One string for each row, or null where the value is missing."""

    def __init__(self, texts: Any) -> None:
        if isinstance(texts, pa.ChunkedArray):
            texts = (
                texts if texts.nbytes < 2**31 else texts.cast(pa.large_string())
            ).combine_chunks()
        elif not isinstance(texts, pa.Array):
            texts = pa.array(texts, pa.large_string(), from_pandas=True)
        self.array = texts.cast(pa.large_string())

    @classmethod
    def coded(cls, codes: Array, spellings: Iterable[str]) -> Self:
        """From codes as pandas makes them, in which -1 is a missing value."""
        return cls(cls(list(spellings)).array.take(pa.array(codes, mask=codes < 0)))

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, row: int) -> str:
        return str(self.array[row].as_py())

    def as_series(self) -> pd.Series:
        return pd.Series(pd.arrays.ArrowExtensionArray(self.array), copy=False)

    @cached_property
    def joined(self) -> bytes:
        """All the cells end to end, in UTF-8: the quickest way to learn what none of them holds."""
        _, offsets, data = self.array.buffers()
        if not len(self) or data is None:
            return b""
        ends = np.frombuffer(offsets, np.int64, len(self) + 1, 8 * self.array.offset)
        return bytes(data[ends[0] : ends[-1]])

    @property
    def unusual(self) -> "Cells":
        """At least those cells that are not short decimals, such as -12.5 or 0,75."""
        return self

    def starting_with(self, text: str) -> "Cells":
        return Cells(self.array.filter(pc.starts_with(self.array, text)))

    def hold(self, characters: str) -> bool:
        """Whether any cell has any of these characters."""
        if self.__dict__.get("plain_numbers") is not None:  # known already, and saves joining
            if set(characters).isdisjoint(_IN_PLAIN_NUMBERS):
                return False
            if not set(characters).isdisjoint("".join(self.sample)):
                return True
        return any(character.encode() in self.joined for character in characters)

    @property
    def may_be_phrases(self) -> bool:
        """Whether any cell has a space, or a character beyond ASCII."""
        letters = b"" if self.plain_numbers is not None else self.unusual.each_once.joined
        return b" " in letters or not letters.isascii()

    @cached_property
    def present(self) -> Bools:
        return as_bools(self.array.is_valid())

    @property
    def count(self) -> int:
        """The cells that are not missing."""
        return int(np.count_nonzero(self.present))

    def _at(self, rows: Array) -> Any:
        """The cells of these rising rows, in Arrow, less the missing ones."""
        return self.array.take(rows).drop_null()

    @cached_property
    def _spread(self) -> Any:
        """The distinct cells of a few hundred rows."""
        filled = self.count
        step = max(1, filled // (10 * _SAMPLE))
        sparse = 2 * filled < len(self)
        rows = np.flatnonzero(self.present)[::step] if sparse else np.arange(0, len(self), step)
        spread = self._at(rows).unique()
        if not len(spread) and filled:  # its blanks recur at just that step
            spread = self._at(np.flatnonzero(self.present)[:_SAMPLE]).unique()
        return spread

    @cached_property
    def sample(self) -> list[str]:
        """A few distinct spellings, from all along the column."""
        return list(self._spread[:: max(1, len(self._spread) // _SAMPLE)].to_pylist())

    @property
    def each_once(self) -> "Cells":
        """Each spelling at least once. Where they are few, that is quicker to search."""
        return Cells(self._encoded.dictionary) if len(self._spread) < _FEW else self

    @cached_property
    def _encoded(self) -> Any:
        return self.array.dictionary_encode()

    @cached_property
    def spellings(self) -> Array:
        """The distinct cells, in the order in which they first appear."""
        return np.asarray(self._encoded.dictionary.to_numpy(zero_copy_only=False))

    @cached_property
    def codes(self) -> Array:
        """Each row's place in `spellings`; one past the last where it is missing."""
        return np.asarray(self._encoded.indices.fill_null(len(self._encoded.dictionary)))

    @property
    def spelling_count(self) -> int:
        return len(self._encoded.dictionary)

    def by_row(self, values: Array) -> Array:
        """From a value for each spelling to one for each row, with NaN, NaT or None between."""
        return np.concatenate([values, np.full(1, None, values.dtype)])[self.codes]

    def respelled(self, spellings: Iterable[str | None]) -> "Cells":
        return Cells(Cells(list(spellings)).array.take(self._encoded.indices))

    @cached_property
    def plain_numbers(self) -> Array | None:
        """The cells as floats, if each is a number as a program would write it."""
        values = self.converted(pa.float64())
        if values is None or np.count_nonzero(np.isnan(values)) > self.array.null_count:
            return None
        return values

    def with_commas(self) -> Array | None:
        """As `plain_numbers`, where a comma may stand for the point."""
        pointed = Cells(pc.replace_substring(self.array, ",", ".")) if self.hold(",") else self
        return pointed.plain_numbers

    def stripped(self) -> "Cells":
        if self.plain_numbers is not None:
            return self
        if not (each := self.each_once).joined.translate(None, _PRINTING_ASCII):
            return self
        if (trimmed := pc.utf8_trim_whitespace(each.array)).equals(each.array):
            return self
        return Cells(trimmed if each is self else trimmed.take(self._encoded.indices))

    def without(self, missing: Any) -> "Cells":
        """With null for each cell that is among ``missing``, an Arrow array."""
        if not (found := pc.is_in((each := self.each_once).array, missing)).true_count:
            return self
        found = found if each is self else found.take(self._encoded.indices)
        return Cells(pc.if_else(found, None, self.array))

    def among(self, texts: Any) -> list[str]:
        """Those of ``texts``, an Arrow array, that some cell is."""
        each = self.each_once.array
        return sorted(each.filter(pc.is_in(each, texts)).unique().to_pylist())

    def matching(self, pattern: str) -> Bools:
        return as_bools(pc.match_substring_regex(self.array, pattern))

    def where(self, rows: Bools) -> "Cells":
        return Cells(self.array.filter(rows))

    def converted(self, kind: Any) -> Array | None:
        """The cells as Arrow reads this type, or None unless it can read them all."""
        try:
            # Arrow words an error for every cell that fails, which is slow: so a few go first.
            self.array[:_TRIED_FIRST].cast(kind)
            values = self.array.cast(kind)
        except pa.ArrowInvalid:
            return None
        return np.asarray(values.to_numpy(zero_copy_only=False, writable=True))


def as_bools(truths: Any) -> Bools:
    """Arrow's Booleans in NumPy, with null as false."""
    filled = truths.fill_null(False) if truths.null_count else truths
    bits, start = np.frombuffer(filled.buffers()[1] or b"", np.uint8), filled.offset
    return np.unpackbits(bits, count=start + len(filled), bitorder="little")[start:].view(bool)
