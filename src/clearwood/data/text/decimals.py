"""A long column of numbers. A kernel reads the short decimals; only the rest are seen as text."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearwood.arrays import Array, Bools, Floats
from clearwood.data.text.cells import Cells, as_bools
from clearwood.kernels.delimited import COMMA, OTHER, POINT, read_decimals

_LOOKED_AT = 1000  # cells
_IN_DECIMALS = "-0123456789"  # beside the marks


def long_cells(texts: Any) -> Cells:
    """The same as ``Cells(texts)`` for chunks of Arrow's text, and far quicker if it is numbers."""
    first = texts[:_LOOKED_AT]
    if 2 * np.count_nonzero(~np.isnan(_read(first)[0])) < len(first) - first.null_count:
        return Cells(texts)
    values, found = _read(texts)
    present = as_bools(texts.is_valid().combine_chunks())
    others = np.flatnonzero(present & np.isnan(values)) if found & OTHER else np.arange(0)
    marks = "." * bool(found & POINT) + "," * bool(found & COMMA)
    return Decimals(texts, values, present, marks, others, Cells(_taken(texts, others)))


class Decimals(Cells):
    """It answers as `Cells` does. The text is put together only for what the values cannot tell."""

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


def _read(texts: Any) -> tuple[Floats, int]:
    values, found, done = np.empty(len(texts)), 0, 0
    for chunk in filter(len, texts.chunks):
        _, offsets, letters = chunk.buffers()
        arrays = (
            np.frombuffer(letters or b"", np.uint8),
            np.frombuffer(offsets, np.int32, len(chunk) + 1, 4 * chunk.offset),
        )
        for array in arrays:
            array.flags.writeable = False  # one signature, whoever made the buffers
        found |= read_decimals(
            *arrays, np.empty(len(chunk), np.int64), values[done : done + len(chunk)]
        )
        done += len(chunk)
    return values, found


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
