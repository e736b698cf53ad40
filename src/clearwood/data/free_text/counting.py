"""From a column of free text to a sparse matrix: how often each row holds each pattern."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, overload

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array, csr_array

from clearwood.arrays import Array, Bools, Ints
from clearwood.data.free_text.patterns import KINDS, Message, Pattern
from clearwood.data.free_text.tokens import (
    ACCENTS,
    DOTTED_I,
    MARKS,
    SIGNS,
    SPACES,
    character_class,
    length_of,
    spaced,
)
from clearwood.kernels import tokens as kernels

LENGTHS = (20, 40, 80, 120, 200, 400)
DIGIT_RUNS = (1, 2, 3, 4, 5)
PREFIX_LETTERS = (4, 6)
_LONGEST_WORD = 64  # bytes
_PRIVATE_NUMBER = "([0-9][^0-9]*){5}"  # a token with five digits may be a phone or an account
_SMALL = 4000  # characters and tests of a pattern, up to which Python is quicker than Arrow
_class = partial(character_class, braced=True)
_SURROGATE = re.compile("[\ud800-\udfff]")


def as_texts(cells: Any) -> Any:
    """A column as one Arrow array of text, in which a missing cell is empty."""
    try:
        texts = cells if isinstance(cells, pa.Array) else pa.array(cells, from_pandas=True)
        kind = getattr(texts.type, "value_type", None) if hasattr(texts.type, "ordered") else None
        is_text = (kind or texts.type) in (pa.string(), pa.large_string())
    except (pa.ArrowException, UnicodeError, OverflowError):  # mixed types, or half a character
        is_text = False
    if not is_text:
        texts = pa.array(map(cell_text, cells), pa.large_string())
    texts = texts.cast(pa.large_string())
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    return texts.fill_null("") if texts.null_count else texts


def are_blank(texts: Any) -> Bools:
    """By row of `as_texts`: whether it has nothing but spaces."""
    filled = pc.match_substring_regex(texts, f"[^{_class(SPACES)}]")
    return ~np.asarray(filled.to_numpy(zero_copy_only=False))


def cell_text(cell: Any) -> str:
    """A whole number has no decimals, even where a blank made floats of its column."""
    cell = cell.as_py() if isinstance(cell, pa.Scalar) else cell
    if isinstance(cell, str):
        return cell if cell.isascii() else _SURROGATE.sub(" ", cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if pd.isna(cell) is True:
        return ""
    return str(int(cell) if isinstance(cell, float | np.floating) and cell.is_integer() else cell)


class Candidates(Sequence[Pattern]):
    """Patterns that are made only when asked for: most of them never are."""

    def __init__(self, kinds: Array, values: Any) -> None:
        self._kinds, self._values = kinds, values

    @cached_property
    def kinds(self) -> Array:
        return np.array(KINDS)[self._kinds]

    def __len__(self) -> int:
        return len(self._kinds)

    @overload
    def __getitem__(self, at: int) -> Pattern: ...
    @overload
    def __getitem__(self, at: slice) -> "Candidates": ...
    def __getitem__(self, at: int | slice) -> "Pattern | Candidates":
        if isinstance(at, slice):
            return Candidates(self._kinds[at], self._values[at])
        return Pattern(KINDS[self._kinds[at]], self._values[int(at)].as_py())


def count_all(texts: Any, fewest_rows: int = 3) -> tuple[Candidates, csr_array]:
    """Every pattern that so many rows hold, and its counts. Their order is not the rows'."""
    column = _Tokens.of(as_texts(texts)).in_order()
    vocabulary, size = column.vocabulary, len(column.vocabulary)
    usable = column.usable
    is_word = usable & (column.occurrences >= fewest_rows)
    words = np.flatnonzero(is_word)

    starts = [column.prefixes(letters) for letters in PREFIX_LETTERS]
    every = pa.concat_arrays(starts)
    tally = every.filter(np.tile(usable, len(starts))).drop_null().value_counts()
    prefixes = tally.field(0).filter(pc.greater(tally.field(1), 1))
    not_letters = pc.match_substring_regex(prefixes, f"[0-9{_class(MARKS)}]")
    prefixes = prefixes.filter(pc.invert(not_letters)).sort()

    first, second = column.common_pairs(is_word, fewest_rows)
    space = pa.scalar(" ", pa.large_string())
    values = [
        pa.array(map(str, LENGTHS), pa.large_string()),
        pa.array(map(str, DIGIT_RUNS), pa.large_string()),
        vocabulary.take(words),
        prefixes,
        pc.binary_join_element_wise(vocabulary.take(first), vocabulary.take(second), space),
    ]
    kinds = np.repeat(np.arange(len(KINDS), dtype=np.int8), list(map(len, values)))
    of_kind = {kind: np.flatnonzero(kinds == code) for code, kind in enumerate(KINDS)}
    links = [(words, of_kind["word"]), *column.digit_links(DIGIT_RUNS, of_kind["digits"])]
    tokens, found = _found(every, prefixes)
    links.append((tokens % max(size, 1), of_kind["prefix"][found]))
    pairs = first, second, of_kind["pair"]
    kept, counts = column.counts(kinds, links, pairs, (LENGTHS, of_kind["length"]), fewest_rows)
    return Candidates(kinds[kept], pa.concat_arrays(values).filter(kept)), counts


def count_words(texts: Any) -> tuple[Candidates, csr_array]:
    """As `count_all`, with every word however rare, and nothing else."""
    column, none = _Tokens.of(as_texts(texts)).in_order(), np.empty(0, np.intp)
    words = np.flatnonzero(column.usable)
    kinds = np.full(len(words), KINDS.index("word"), np.int8)
    links = [(words, np.arange(len(words)))]
    counts = column.counts(kinds, links, (none, none, none), ((), none), 0)[1]
    return Candidates(kinds, column.vocabulary.take(words)), counts


def count_given(texts: Any, patterns: Sequence[Pattern]) -> csr_array:
    """The counts of these patterns, which must differ from each other."""
    texts = as_texts(texts)
    if texts.nbytes + (len(texts) - 1) * (len(patterns) + 30) <= _SMALL:
        rows = [list(map(Message(text).count, patterns)) for text in texts.to_pylist()]
        return csr_array(np.array(rows, np.float32).reshape(len(texts), len(patterns)))
    column = _Tokens.of(texts)
    patterns = list(patterns)
    kinds = np.array([KINDS.index(pattern.kind) for pattern in patterns], np.int8)
    of_kind = {kind: np.flatnonzero(kinds == code) for code, kind in enumerate(KINDS)}
    numbers = {k: [patterns[at].number for at in of_kind[k]] for k in ("length", "digits")}

    def values(kind: Any) -> Any:
        return pa.array([patterns[at].value for at in of_kind[kind]], pa.large_string())

    links = column.digit_links(numbers["digits"], of_kind["digits"])
    tokens, found = _found(column.vocabulary, values("word"))
    links.append((tokens, of_kind["word"][found]))
    for size in {len(patterns[at].value) for at in of_kind["prefix"]}:
        tokens, found = column.starting(values("prefix"), size)
        links.append((tokens, of_kind["prefix"][found]))
    halves = pc.index_in(pc.split_pattern(values("pair"), " ").flatten(), column.vocabulary)
    first, second = halves.fill_null(-1).to_numpy().reshape(-1, 2).T
    known = (first >= 0) & (second >= 0)
    pairs = first[known], second[known], of_kind["pair"][known]
    return column.counts(kinds, links, pairs, (numbers["length"], of_kind["length"]), 0)[1]


@dataclass(frozen=True)
class _Tokens:
    """A column of text as numbered tokens."""

    vocabulary: Any  # an Arrow array
    tokens: Ints  # all rows', end to end
    row_starts: Array
    lengths: Array

    @classmethod
    def of(cls, texts: Any) -> Self:
        data, offsets = _buffers(texts)
        seen = np.zeros(0x110000, np.int64)
        kernels.count_characters(data[offsets[0] : offsets[-1]], seen)
        points = np.flatnonzero(seen)
        places = np.zeros(len(seen), np.int32)
        places[points] = np.arange(len(points))
        characters = list(map(chr, points.tolist()))
        spelt = [spaced(character) for character in characters]
        spellings, spelling_starts = _buffers(pa.array(spelt, pa.large_string()))
        counted = np.array(list(map(length_of, characters)), np.int64)
        breaks = np.array([each.count(" ") for each in spelt], np.int64)
        letters = np.empty(int(seen[points] @ (np.diff(spelling_starts) - breaks)), np.uint8)
        starts = np.empty(seen[points] @ breaks + len(texts) + 1, np.int64)
        row_starts, lengths = np.empty(len(texts) + 1, np.int64), np.empty(len(texts), np.int64)
        count = kernels.cut_tokens(
            data, offsets, places, spellings, spelling_starts, counted,
            letters, starts, row_starts, lengths,
        )  # fmt: skip
        every = pa.LargeStringArray.from_buffers(count, pa.py_buffer(starts), pa.py_buffer(letters))
        coded = pc.dictionary_encode(every, memory_pool=pa.system_memory_pool())
        del every, letters, starts
        return cls(coded.dictionary, coded.indices.to_numpy().copy(), row_starts, lengths)

    def in_order(self) -> Self:
        """With a sorted vocabulary, which does not depend on the order of the rows."""
        order = pc.sort_indices(self.vocabulary).to_numpy()
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order))
        return replace(self, vocabulary=self.vocabulary.take(order), tokens=ranks[self.tokens])

    @cached_property
    def occurrences(self) -> Array:
        return np.bincount(self.tokens, minlength=len(self.vocabulary))

    @property
    def usable(self) -> Bools:
        """By token: whether a model may name it."""
        unfit = self.matching(f"^[{_class(ACCENTS + SIGNS)}]|{DOTTED_I}|{_PRIVATE_NUMBER}")
        return np.asarray(~unfit & (pc.binary_length(self.vocabulary).to_numpy() <= _LONGEST_WORD))

    def matching(self, expression: str) -> Array:
        found = pc.match_substring_regex(self.vocabulary, expression)
        return np.asarray(found.to_numpy(zero_copy_only=False))

    def prefixes(self, letters: int) -> Any:
        """Each token's first letters with their accents; null where it has fewer."""
        accent = _class(ACCENTS)
        expression = f"^(?P<prefix>(?:[^{accent}][{accent}]*){{{letters}}})"
        return pc.extract_regex(self.vocabulary, expression).flatten()[0]

    def starting(self, prefixes: Any, size: int) -> tuple[Array, Array]:
        """As `_found`, for the prefixes of so many characters. No accent may follow one."""
        tokens, found = _found(pc.utf8_slice_codeunits(self.vocabulary, 0, size), prefixes)
        expression = f"^.{{{size}}}(?:$|[^{_class(ACCENTS)}])"
        is_whole = pc.match_substring_regex(self.vocabulary.take(tokens), expression)
        kept = is_whole.to_numpy(zero_copy_only=False)
        return tokens[kept], found[kept]

    def digit_links(self, runs: Sequence[int], columns: Array) -> list[tuple[Array, Array]]:
        found = [np.flatnonzero(self.matching(f"[0-9]{{{run}}}")) for run in runs]
        return [(each, np.full(len(each), at)) for each, at in zip(found, columns, strict=True)]

    def common_pairs(self, usable: Array, fewest: int) -> tuple[Array, Array]:
        """The usable tokens that follow each other within a row so many times, in sorted order."""
        size = max(len(usable), 1)
        inside = np.ones(len(self.tokens) + 1, np.int32)
        inside[self.row_starts] = 0
        ends = self.tokens[:-1], self.tokens[1:]
        tally = coo_array((inside[1:-1], ends), shape=(size, size)).tocsr()
        common = np.flatnonzero(tally.data >= max(fewest, 1))
        first, second = np.searchsorted(tally.indptr, common, "right") - 1, tally.indices[common]
        both = usable[first] & usable[second]
        return first[both], second[both]

    def counts(
        self,
        kinds: Array,
        links: list[tuple[Array, Array]],
        pairs: tuple[Array, Array, Array],
        lengths: tuple[Sequence[int], Array],
        fewest_rows: int,
    ) -> tuple[Array, csr_array]:
        """Which columns so many rows hold, and their counts.

        ``links`` has tokens beside the columns that they count for, and ``pairs`` two tokens.
        """
        rows, bounds = len(self.lengths), np.arange(len(self.vocabulary) + 1)
        tokens, columns = map(np.concatenate, zip(*links, strict=True))
        order = np.argsort(tokens, kind="stable")
        by_token = np.searchsorted(tokens[order], bounds), columns[order].astype(np.int32)
        order = np.lexsort((pairs[1], pairs[0]))
        first, second, pair_columns = (each[order].astype(np.int32) for each in pairs)
        by_pair = np.searchsorted(first, bounds), second, pair_columns
        by_length = np.array(lengths[0], np.int64), lengths[1].astype(np.int32)
        entries = np.diff(by_token[0]) + (np.diff(by_pair[0]) > 0)
        most = int(self.occurrences @ entries) + int((self.lengths > by_length[0][:, None]).sum())
        matrix = np.empty(most, np.float32), np.empty(most, np.int32), np.empty(rows + 1, np.int64)
        steps = np.isin(kinds, [KINDS.index("word"), KINDS.index("pair")])
        rows_with = np.zeros(len(kinds), np.int64)
        kernels.count_patterns(
            self.tokens, self.row_starts, self.lengths, by_token, by_pair, by_length,
            steps, matrix, np.full(len(kinds), -1), rows_with,
        )  # fmt: skip
        kept = rows_with >= fewest_rows
        if not kept.all():
            kernels.renumber_columns(matrix, np.where(kept, kept.cumsum() - 1, -1).astype(np.int32))
        counts, indices, indptr = matrix
        filled = indptr[-1]
        indptr = indptr.astype(np.int32) if filled < 2**31 else indptr  # or SciPy widens indices
        return kept, csr_array((counts[:filled], indices[:filled], indptr), (rows, kept.sum()))


def _buffers(texts: Any) -> tuple[Array, Array]:
    """The bytes of an array of large strings, and where each starts. Read-only, to compile once."""
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int64, len(texts) + 1, texts.offset * 8)
    letters = np.frombuffer(data or b"", np.uint8)
    starts.flags.writeable = letters.flags.writeable = False
    return letters, starts


def _found(values: Any, among: Any) -> tuple[Array, Array]:
    """The positions of the values that are among the others, and their positions there."""
    places = pc.index_in(values, among).fill_null(-1).to_numpy()
    return np.flatnonzero(places >= 0), places[places >= 0]
