"""A large CSV file: from its lines to a column of text for each field, and from text to numbers."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from clearwood.arrays import Array, Floats, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned
from clearwood.kernels.intrinsics import lowest_bit

SCANNED, COPIED = 64, 16  # bytes at once, so that buffers need as many to spare
POINT, COMMA, OTHER = 1, 2, 4
_NEWLINE, _MINUS, _ZERO, _POINT, _COMMA = b"\n-0.,"
_WORD, _EACH_BYTE = 8, 0x0101010101010101
_LONGEST = 15  # bytes; so many digits make a whole number that a float holds exactly
_TENS = np.array([10**power for power in range(_LONGEST)], np.float64)


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, size: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, ir.VectorType(ir.IntType(8), size).as_pointer())


def _equal_bytes(_context: Any, data: Any, start: Any, byte: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], *arguments[:2], SCANNED)
        block = builder.load(address, align=1)
        one = builder.insert_element(block.type(None), arguments[2], ir.IntType(32)(0))
        each = builder.shuffle_vector(one, one, ir.VectorType(ir.IntType(32), SCANNED)(None))
        return builder.bitcast(builder.icmp_unsigned("==", block, each), ir.IntType(SCANNED))

    return types.int64(data, types.int64, types.uint8), build


def _copy_bytes(_context: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        read = _address(context, builder, signature.args[0], *arguments[:2], COPIED)
        written = _address(context, builder, signature.args[2], *arguments[2:], COPIED)
        builder.store(builder.load(read, align=1), written, align=1)

    return types.void(source, types.int64, target, types.int64), build


def _word(_context: Any, data: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], *arguments, _WORD)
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
    """
    cells = column = rows = line = start = 0
    is_quoted = has_doubled = False
    lines[0] = 0
    for block in range(0, len(data) - SCANNED, SCANNED):
        marks = equal_bytes(data, block, separator) | equal_bytes(data, block, _NEWLINE)
        marks |= equal_bytes(data, block, quote)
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

    ``offsets``, by column and row, come with the place at which each column starts.
    """
    cells = after = 0
    for row in range(offsets.shape[1] - 1):
        for column in range(offsets.shape[0]):
            start, end = after, int64(ends[unsigned(cells)])
            cells, after = cells + 1, end + 1
            place = int64(offsets[unsigned(column), unsigned(row)])
            is_quoted = data[unsigned(start)] == quote
            start, end = start + is_quoted, end - is_quoted
            if is_quoted and has_doubled:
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
def _digits(text: Array, start: int, end: int) -> tuple[int, int]:
    """The number that the digits make, and the place of the one byte that is none.

    That is ``end`` if all are digits, and ``start`` if several are not.
    """
    digits, point = 0, end
    for at in range(start, end):
        digit = int64(text[unsigned(at)]) - _ZERO
        if unsigned(digit) < 10:
            digits = 10 * digits + digit
        else:
            point = at if point == end else start
    return digits, point


@inlined
def _few_digits(text: Array, start: int, end: int) -> tuple[int, int]:
    """The same for up to eight bytes, all at once: a loop's length would be mispredicted."""
    word = (word_at(text, start) ^ _ZERO * _EACH_BYTE) << 8 * (_WORD - (end - start))
    others = ((word + 0x76 * _EACH_BYTE) | word) >> 7 & _EACH_BYTE  # 1 in each byte that is over 9
    point = end
    if others:
        point = start if others & (others - 1) else end - _WORD + (lowest_bit(others) >> 3)
        word = word & -(others << 8) | (word & (others - 1)) << 8
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFF, point


@inlined
def _decimal(text: Array, start: int, end: int) -> tuple[float, int]:
    """The value of a short decimal and its mark's bit; else NaN and ``OTHER``.

    The digits and the power of ten are both exact, so their quotient is the nearest float.
    """
    is_negative = text[unsigned(start)] == _MINUS
    start += is_negative
    if not 0 < end - start <= _LONGEST:
        return np.nan, OTHER
    is_few = end - start <= _WORD and start + _WORD <= len(text)
    digits, point = _few_digits(text, start, end) if is_few else _digits(text, start, end)
    if (point == start) | (text[unsigned(start)] == _ZERO) & (point > start + 1):
        return np.nan, OTHER
    value, found = float(digits), 0
    if point < end:
        mark = text[unsigned(point)]
        found = POINT * (mark == _POINT) + COMMA * (mark == _COMMA)
        if not found or point == end - 1:
            return np.nan, OTHER
        value /= _TENS[unsigned(end - point - 1)]
    return -value if is_negative else value, found


@kernel
def read_decimals(text: Array, offsets: Ints, values: Floats) -> int:
    """Read each short decimal, such as -12.5 or 0,75 but not 007, and any other cell as NaN.

    Returns the bits of what was found: ``POINT``, ``COMMA`` and, unless it is empty, ``OTHER``.
    """
    found = 0
    for row in range(len(values)):
        start, end = int64(offsets[row]), int64(offsets[row + 1])
        values[row], bit = _decimal(text, start, end) if start < end else (np.nan, 0)
        found |= bit
    return found
