"""Free text: from UTF-8 to tokens, and from tokens to a sparse matrix of counts."""

from clearwood.arrays import Array, Ints
from clearwood.kernels.compile import inlined, int64, kernel, unsigned

_SPACE, _JOIN, _I = 32, 8, 105
_DOT_FIRST, _DOT_LAST = 0xCC, 0x87  # U+0307, which a Turkish capital I leaves behind


@inlined
def _character(data: Array, at: int) -> tuple[int, int]:
    """The code point that starts here, and where the next one starts."""
    point = int64(data[unsigned(at)])
    if point < 0x80:
        return point, at + 1
    size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0x7F >> size
    for step in range(1, size):
        point = point << 6 | (int64(data[unsigned(at + step)]) & 0x3F)
    return point, at + size


@kernel
def count_characters(data: Array, counts: Array) -> None:
    """Add up how often each code point occurs in valid UTF-8."""
    at = 0
    while at < len(data):
        point, at = _character(data, at)
        counts[unsigned(point)] += 1


@kernel
def cut_tokens(
    data: Array,
    offsets: Array,
    places: Ints,
    spellings: Array,
    spelling_starts: Array,
    counted: Array,
    letters: Array,
    token_starts: Array,
    row_starts: Array,
    lengths: Array,
) -> int:
    """Write each row's tokens end to end in ``letters``, as `free_text.tokens.tokens_of` cuts them.

    ``places`` leads from a code point to its `spaced` spelling, and to whether a length counts it.
    Returns the number of tokens.
    """
    written = tokens = 0
    for row in range(len(offsets) - 1):
        row_starts[row] = first = tokens
        at, length, is_open, undotted = offsets[row], 0, False, -1
        while at < offsets[row + 1]:
            point, at = _character(data, at)
            place = places[unsigned(point)]
            length += counted[unsigned(place)]
            for k in range(spelling_starts[unsigned(place)], spelling_starts[unsigned(place + 1)]):
                byte = spellings[unsigned(k)]
                if byte <= _SPACE:
                    is_open = byte == _JOIN and tokens > first
                    continue
                if not is_open:
                    token_starts[unsigned(tokens)] = written
                    tokens += 1
                    is_open = True
                if (
                    byte == _DOT_LAST
                    and written - 2 >= token_starts[tokens - 1]
                    and letters[written - 1] == _DOT_FIRST
                    and letters[written - 2] == _I
                    and undotted != written
                ):
                    undotted = written
                    written -= 1
                else:
                    letters[unsigned(written)] = byte
                    written += 1
        lengths[row] = length
    row_starts[len(offsets) - 1] = tokens
    token_starts[tokens] = written
    return tokens


@inlined
def _pair_column(pairs: tuple[Array, Ints, Ints], first: int, second: int) -> int:
    starts, seconds, columns = pairs
    low, end = starts[unsigned(first)], starts[unsigned(first + 1)]
    size = end - low
    while size > 1:
        half = size >> 1
        low += half if seconds[unsigned(low + half)] <= second else 0
        size -= half
    return int64(columns[unsigned(low)]) if size and seconds[unsigned(low)] == second else -1


@kernel
def count_patterns(
    tokens: Ints,
    row_starts: Array,
    lengths: Array,
    by_token: tuple[Array, Ints],
    pairs: tuple[Array, Ints, Ints],
    by_length: tuple[Array, Ints],
    steps: Array,
    matrix: tuple[Array, Ints, Array],
    latest: Array,
    rows_with: Array,
) -> None:
    """Fill a CSR matrix, and count each column's rows.

    ``by_token`` lists the columns that each token counts for, ``pairs`` those of two tokens by
    the first and then the second, and ``by_length`` those of lengths. A repeat adds the column's
    ``steps``, 1 or 0. ``latest``, all -1, comes to hold each column's last entry.
    """
    counts, indices, indptr = matrix
    token_starts, token_columns = by_token
    cuts, cut_columns = by_length
    filled = 0
    for row in range(len(lengths)):
        indptr[row] = start = filled
        for place in range(len(cuts)):
            if lengths[row] > cuts[place]:
                indices[filled], counts[filled] = cut_columns[place], 1
                rows_with[cut_columns[place]] += 1
                filled += 1
        end = row_starts[row + 1]
        for at in range(row_starts[row], end):
            token = int64(tokens[unsigned(at)])
            pair = _pair_column(pairs, token, int64(tokens[at + 1])) if at + 1 < end else -1
            last = token_starts[unsigned(token + 1)]
            for k in range(token_starts[unsigned(token)], last + (pair >= 0)):
                column = unsigned(token_columns[unsigned(k)] if k < last else pair)
                if latest[column] >= start:
                    counts[unsigned(latest[column])] += steps[column]
                else:
                    latest[column] = filled
                    indices[unsigned(filled)], counts[unsigned(filled)] = column, 1
                    rows_with[column] += 1
                    filled += 1
    indptr[len(lengths)] = filled


@kernel
def renumber_columns(matrix: tuple[Array, Ints, Array], numbers: Ints) -> None:
    """In place, leaving out the entries of columns whose new number is -1."""
    counts, indices, indptr = matrix
    filled = start = 0
    for row in range(1, len(indptr)):
        for at in range(start, indptr[row]):
            number = numbers[unsigned(indices[unsigned(at)])]
            indices[unsigned(filled)], counts[unsigned(filled)] = number, counts[unsigned(at)]
            filled += number >= 0
        start, indptr[row] = indptr[row], filled
