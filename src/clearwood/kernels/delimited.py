"""A large CSV file: from its lines to a column of text for each field, and from that to values."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.intrinsics import lowest_bit

SCANNED, COPIED = 64, 16  # bytes at once
POINT, COMMA, OTHER = 1, 2, 4
_NEWLINE, _MINUS, _ZERO, _POINT, _COMMA = b"\n-0.,"
_WORD, _EACH_BYTE = 8, 0x0101010101010101
_MIXER = 0x2545F4914F6CDD1D
_LONGEST = 15  # bytes; so many digits make a whole number that a float holds exactly
_TENS = np.array([10**power for power in range(_LONGEST)], np.float64)


def _address(context: Any, builder: Any, kind: Any, where: Any, size: int) -> Any:
    array, start = where
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, ir.VectorType(ir.IntType(8), size).as_pointer())


def _equal_bytes(_context: Any, data: Any, start: Any, byte: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], arguments[:2], SCANNED)
        block = builder.load(address, align=1)
        one = builder.insert_element(block.type(None), arguments[2], ir.IntType(32)(0))
        each = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), SCANNED)(None))
        return builder.bitcast(builder.icmp_unsigned("==", block, each), ir.IntType(SCANNED))

    return types.int64(data, types.int64, types.uint8), build


def _copy_bytes(_context: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read = _address(context, builder, signature.args[0], arguments[:2], COPIED)
        written = _address(context, builder, signature.args[2], arguments[2:], COPIED)
        builder.store(builder.load(read, align=1), written, align=1)

    return types.void(source, types.int64, target, types.int64), build


def _word(_context: Any, data: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], arguments, _WORD)
        return builder.bitcast(builder.load(address, align=1), ir.IntType(64))

    return types.int64(data, types.int64), build


# The eight bytes from ``start`` as one number, of which the first is the lowest.
word_at = cast(Callable[[Array, int], int], intrinsic(_word))
# A bit for each of the SCANNED bytes from ``start`` that is ``byte``.
equal_bytes = cast(Callable[[Array, int, int], int], intrinsic(_equal_bytes))
# Copies the COPIED bytes from ``source[start]`` to ``target[place]``.
copy_bytes = cast(Callable[[Array, int, Array, int], None], intrinsic(_copy_bytes))


@kernel
def find_cells(
    data: Array, separator: int, quote: int, ends: Ints, sizes: Ints, lines: Ints
) -> tuple[int, bool]:
    """Write where each cell ends, each column's bytes, and the lines above each row and the end.

    Returns the number of rows, and whether any cell holds a doubled quote. There are no rows if
    one has another width than ``sizes``, or if a quote does anything but enclose a whole cell.
    ``data`` has at least ``SCANNED`` bytes, and ends with a line feed.
    """
    cells = column = rows = line = start = 0
    is_quoted = has_doubled = False
    lines[0] = 0
    for unseen in range(0, len(data), SCANNED):
        block = min(unseen, len(data) - SCANNED)  # the last overlaps the one before
        marks = equal_bytes(data, block, separator) | equal_bytes(data, block, _NEWLINE)
        marks = (marks | equal_bytes(data, block, quote)) & -1 << (unseen - block)
        while marks:
            at = block + lowest_bit(marks)
            marks &= marks - 1
            byte = data[unsigned(at)]
            if byte == quote:
                if is_quoted:
                    following = data[unsigned(at + 1)]
                    if following != quote and following != separator and following != _NEWLINE:
                        return 0, False
                elif at > start:
                    if data[unsigned(at - 1)] != quote:
                        return 0, False
                    has_doubled = True
                is_quoted = not is_quoted
            elif is_quoted:
                line += byte == _NEWLINE
            else:
                ends[unsigned(cells)] = at
                sizes[unsigned(column)] += at - start
                cells, column, start = cells + 1, column + 1, at + 1
                if (byte == _NEWLINE) != (column == len(sizes)):
                    return 0, False
                if byte == _NEWLINE:
                    column, rows, line = 0, rows + 1, line + 1
                    lines[unsigned(rows)] = line
    return 0 if is_quoted else rows, has_doubled


@kernel
def copy_cells(
    data: Array, quote: int, has_doubled: bool, ends: Ints, text: Array, offsets: Ints
) -> None:
    """Write each column's cells end to end in ``text``, without their quotes.

    ``offsets``, by column and row, come with the place at which each column starts. Each needs
    room for ``COPIED`` bytes more.
    """
    cells = after = 0
    for row in range(offsets.shape[1] - 1):
        for column in range(offsets.shape[0]):
            start, end = after, int64(ends[unsigned(cells)])
            cells, after = cells + 1, end + 1
            place = int64(offsets[unsigned(column), unsigned(row)])
            is_quoted = data[unsigned(start)] == quote
            start, end = start + is_quoted, end - is_quoted
            if (is_quoted and has_doubled) or end + COPIED > len(data):
                while start < end:
                    byte = text[unsigned(place)] = data[unsigned(start)]
                    start, place = start + 1 + (byte == quote), place + 1
            else:
                copy_bytes(data, start, text, place)
                done = COPIED
                while start + done < end:
                    copy_bytes(data, start + done, text, place + done)
                    done += COPIED
                place += end - start
            offsets[unsigned(column), unsigned(row + 1)] = place


@inlined
def _decimal(text: Array, start: int, end: int) -> tuple[float, int]:
    """The value of a short decimal and its mark's bit; else NaN and ``OTHER``.

    The digits and the power of ten are both exact, so their quotient is the nearest float.
    """
    is_negative = text[unsigned(start)] == _MINUS
    start += is_negative
    if not 0 < end - start <= _LONGEST:
        return np.nan, OTHER
    digits, point, found = 0, end, 0
    for at in range(start, end):
        byte = text[unsigned(at)]
        if _ZERO <= byte <= _ZERO + 9:
            digits = 10 * digits + (byte - _ZERO)
        elif not found and start < at < end - 1 and (byte == _POINT) | (byte == _COMMA):
            point, found = at, POINT if byte == _POINT else COMMA
        else:
            return np.nan, OTHER
    if text[unsigned(start)] == _ZERO and point > start + 1:
        return np.nan, OTHER
    value = digits / _TENS[unsigned(max(end - point - 1, 0))]
    return -value if is_negative else value, found


@inlined
def _number(digits: int) -> float:
    """Of eight digits, one in each byte and the first in the lowest."""
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF
    return float(np.int32((digits & 0xFFFF) * 10000 + (digits >> 32)))  # 32 bits convert faster


@inlined
def _word_decimal(word: int, size: int) -> tuple[float, int]:
    """The same for the last ``size`` bytes of a word, but NaN comes with 0.

    It has no branch and no loop, so the compiler can take several cells in each instruction.
    """
    word ^= _ZERO * _EACH_BYTE
    first = 1 << (8 * (_WORD - size) & 63)  # like ``mark``, the lowest bit of a byte
    is_negative = word & first * 255 == first * (_MINUS ^ _ZERO)
    first = first << 8 if is_negative else first
    word &= -first
    mark = ((word + 0x76 * _EACH_BYTE) | word) >> 7 & _EACH_BYTE  # of each byte that is over 9
    is_point = word & mark * 255 == mark * (_POINT ^ _ZERO)
    is_comma = word & mark * 255 == mark * (_COMMA ^ _ZERO)
    is_padded = (word & first * 255 == 0) & (first << 8 != mark)  # both are 0 for a lone digit
    fits = (size > is_negative) & (size <= _WORD) & (is_point | is_comma) & (not is_padded)
    fits &= (mark & (mark - 1) == 0) & (mark & (first | 1 << 56) == 0)
    digits = word & -(mark << 8) | (word & (mark - 1)) << 8 if mark else word
    # A 1 in the place of the mark is the power of ten to divide by.
    value = _number(digits) / (_number(mark) if mark else 1.0)
    found = (POINT if is_point else COMMA) if fits & (mark != 0) else 0
    return (-value if is_negative else value) if fits else np.nan, found


@kernel
def read_decimals(text: Array, offsets: Ints, words: Array, values: Floats) -> int:
    """Read each short decimal, such as -12.5 or 0,75 but not 007, and any other cell as NaN.

    Returns the bits of what was found: ``POINT``, ``COMMA`` and, unless it is empty, ``OTHER``.
    ``words`` is scratch.
    """
    found, starts, ends = 0, offsets[:-1], offsets[1:]
    for row in range(len(values)):
        words[row] = word_at(text, ends[row] - _WORD) if ends[row] >= _WORD else 0
    for row in range(len(values)):
        values[row], bit = _word_decimal(words[row], int64(ends[row] - starts[row]))
        found |= bit
    for row in range(len(values)):
        if np.isnan(values[row]) and starts[row] < ends[row]:
            values[row], bit = _decimal(text, int64(starts[row]), int64(ends[row]))
            found |= bit
    return found


@inlined
def _part(text: Array, start: int, end: int) -> int:
    """As a word, the first eight bytes of a cell or all that it has."""
    size = min(end - start, _WORD)
    if start + _WORD <= len(text):
        return word_at(text, start) << 8 * (_WORD - size)
    word = 0
    for at in range(size):
        word |= int64(text[start + at]) << 8 * (_WORD - size + at)
    return word


@inlined
def _is_same(known: Array, one: int, other: int, length: int) -> bool:
    """Whether two spellings are the same. Their sizes come first."""
    at = 1
    while at < length and known[unsigned(one + at)] == known[unsigned(other + at)]:
        at += 1
    return at == length


@kernel
def code_cells(text: Array, offsets: Ints, slots: Ints, known: Array, codes: Ints) -> bool:
    """Number the spellings as they first appear, and empty cells as -1. False if room runs out.

    ``known`` starts with how much of it is used, and the number of spellings. Then each has its
    code, its size and its words, at the place that the hash table ``slots`` gives.
    """
    used, count = known[0], known[1]
    for row in range(len(codes)):
        start, end = int64(offsets[row]), int64(offsets[row + 1])
        if start == end:
            codes[row] = -1
            continue
        length = 2 + (end - start + _WORD - 1 >> 3)
        if used + length > len(known) or 4 * count > len(slots):
            return False
        # The cell is written as a new spelling, which stays if it is one.
        known[unsigned(used + 1)] = hashed = end - start
        for at in range(2, length):
            known[unsigned(used + at)] = word = _part(text, start + _WORD * (at - 2), end)
            hashed = (hashed ^ word ^ word >> 32) * _MIXER
        slot = hashed >> 40 & len(slots) - 1
        place = int64(slots[unsigned(slot)])
        while place and not _is_same(known, place, used, length):
            slot = slot + 1 & len(slots) - 1
            place = int64(slots[unsigned(slot)])
        if not place:
            slots[slot] = place = used
            known[used], used, count = count, used + length, count + 1
        codes[row] = known[unsigned(place)]
    known[0], known[1] = used, count
    return True
