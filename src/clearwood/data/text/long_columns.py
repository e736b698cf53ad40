"""A large file's columns. After one pass of a kernel, few of their cells are seen as text."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearwood.arrays import Array, Bools, Floats, Ints
from clearwood.data.text.cells import Cells, as_bools
from clearwood.kernels.delimited import COMMA, OTHER, POINT, code_cells, read_decimals

_LOOKED_AT = 1000  # cells
_SLOTS = 2**16  # in a hash table, of which a quarter may be filled
_IN_DECIMALS = "-0123456789"  # beside the marks


def long_cells(texts: Any) -> Cells:
    """As ``Cells(texts)``, for chunks of Arrow's text in which the missing cells are empty."""
    first = texts[:_LOOKED_AT]
    if 2 * np.count_nonzero(~np.isnan(_read(first)[0])) < len(first) - first.null_count:
        codes = _coded(texts)
        return Cells(texts) if codes is None else Repeats(texts, codes)
    values, found = _read(texts)
    present = as_bools(texts.is_valid().combine_chunks())
    others = np.flatnonzero(present & np.isnan(values)) if found & OTHER else np.arange(0)
    marks = "." * bool(found & POINT) + "," * bool(found & COMMA)
    return Decimals(texts, values, present, marks, others, Cells(_taken(texts, others)))


class Decimals(Cells):
    """It answers as `Cells` does, from the values of its short decimals and its other cells."""

    def __init__(
        self, texts: Any, values: Floats, present: Bools, marks: str, rows: Array, others: Cells
    ) -> None:
        """``others``, in ``rows``, are the cells that are not short decimals and have no value."""
        self._texts, self._values, self.present = texts, values, present
        self._marks, self._rows, self._others = marks, rows, others

    @cached_property
    def array(self) -> Any:
        array = Cells(self._texts).array
        is_whole = self.count == len(array) - array.null_count
        return array if is_whole else pc.if_else(self.present, array, None)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def unusual(self) -> Cells:
        return self._others

    def hold(self, characters: str) -> bool:
        if not set(characters).isdisjoint(_IN_DECIMALS):
            return super().hold(characters)
        return not set(characters).isdisjoint(self._marks) or self._others.hold(characters)

    def _at(self, rows: Array) -> Any:
        return _taken(self._texts, rows[self.present[rows]])

    @cached_property
    def plain_numbers(self) -> Array | None:
        return None if "," in self._marks else self._filled_in(self._others.plain_numbers)

    def with_commas(self) -> Array | None:
        return self._filled_in(self._others.with_commas())

    def _filled_in(self, others: Array | None) -> Array | None:
        if others is None:
            return None
        values = self._values.copy() if len(others) else self._values
        values[self._rows] = others
        return values

    def stripped(self) -> Cells:
        return self if self._others.stripped() is self._others else super().stripped()

    def without(self, missing: Any) -> Cells:
        if _has_decimals(missing):
            return super().without(missing)
        if (others := self._others.without(missing)) is self._others:
            return self
        present, kept = self.present.copy(), others.present
        present[self._rows] = kept
        rest = self._rows[kept], others.where(kept)
        return Decimals(self._texts, self._values, present, self._marks, *rest)

    def among(self, texts: Any) -> list[str]:
        return super().among(texts) if _has_decimals(texts) else self._others.among(texts)


class Repeats(Cells):
    """It answers as `Cells` does, from the distinct spellings and the code of each row."""

    def __init__(self, texts: Any, codes: Ints) -> None:
        """``codes`` rise by one with each new spelling, and are -1 where a cell is missing."""
        self.present = codes >= 0
        last = codes.argmax()  # where the last spelling first appears
        firsts = np.maximum.accumulate(codes[: last + 1]).searchsorted(np.arange(codes[last] + 1))
        self._distinct = Cells(_taken(texts, firsts))
        valid = pa.py_buffer(np.packbits(self.present, bitorder="little"))
        indices = pa.Array.from_buffers(pa.int32(), len(codes), [valid, pa.py_buffer(codes)])
        self._encoded = pa.DictionaryArray.from_arrays(indices, self._distinct.array, safe=False)
        self._texts, self._codes = texts, codes

    @cached_property
    def array(self) -> Any:
        return Cells(self._texts).array

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def each_once(self) -> Cells:
        return self._distinct

    def hold(self, characters: str) -> bool:
        return self._distinct.hold(characters)

    def _at(self, rows: Array) -> Any:
        return self._distinct.array.take(self._codes[rows[self.present[rows]]])

    @cached_property
    def plain_numbers(self) -> Array | None:
        return self._by_row(self._distinct.plain_numbers)

    def converted(self, kind: Any) -> Array | None:
        return self._by_row(self._distinct.converted(kind))

    def _by_row(self, values: Array | None) -> Array | None:
        if values is None:
            return None
        return np.concatenate([values, np.full(1, None, values.dtype)]).take(self._codes)


def _chunks(texts: Any) -> Iterator[tuple[Array, Ints, slice]]:
    """The bytes, the offsets and the rows of each."""
    done = 0
    for chunk in filter(len, texts.chunks):
        _, ends, letters = chunk.buffers()
        text = np.frombuffer(letters or b"", np.uint8)
        offsets = np.frombuffer(ends, np.int32, len(chunk) + 1, 4 * chunk.offset)
        text.flags.writeable = offsets.flags.writeable = False  # one signature for each kernel
        yield text, offsets, slice(done, done := done + len(chunk))


def _releasable(length: int, kind: Any) -> Array:
    """An empty array in Arrow's memory, which unlike NumPy's can be given back once it is freed."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(kind).itemsize), kind)


def _read(texts: Any) -> tuple[Floats, int]:
    values, found = _releasable(len(texts), np.float64), 0
    for text, offsets, rows in _chunks(texts):
        found |= read_decimals(text, offsets, np.empty(len(offsets), np.int64), values[rows])
    return values, found


def _coded(texts: Any) -> Ints | None:
    """None if the spellings are many."""
    codes, slots = _releasable(len(texts), np.int32), np.zeros(_SLOTS, np.int32)
    known = np.empty(2 * _SLOTS, np.int64)
    known[:2] = 2, 0
    parts = _chunks(texts)
    fits = all(code_cells(text, ends, slots, known, codes[rows]) for text, ends, rows in parts)
    return codes if fits else None


def _has_decimals(texts: Any) -> bool:
    return not np.isnan(_read(pa.chunked_array([texts.cast(pa.string())]))[0]).all()


def _taken(texts: Any, rows: Array) -> Any:
    """The cells of some rising rows. Arrow's own ``take`` would first join the chunks."""
    starts = np.cumsum([0, *map(len, texts.chunks)])
    cuts = np.searchsorted(rows, starts)
    parts = [
        texts.chunk(at).take(rows[cuts[at] : cuts[at + 1]] - starts[at])
        for at in np.flatnonzero(np.diff(cuts))
    ]
    return pa.chunked_array(parts, texts.type).combine_chunks()
