"""CSV and TSV. The first lines show the dialect and the header; Arrow reads the rows below."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clearwood.data.text.numbers import looks_like_number
from clearwood.errors import ClearwoodError, option
from clearwood.io import layout
from clearwood.io.opening import not_text, open_text
from clearwood.io.options import SEPARATORS
from clearwood.io.source import Block, Source
from clearwood.parallel import may_share, side_by_side

_CELLS_AT_ONCE = 250_000
_CELL_LENGTH = 8  # about; it only sets how much text is read at once
_PIECES_AT_ONCE = 4  # that threads share
_LARGE = 2**24  # bytes
_LONGEST_CELL = 2**24
_UNCLOSED = "a quotation mark that does not close"
_RUNS_ON = "a quotation mark that is followed by a space or text, not by the separator"
_ALIGNED = re.compile(r"\d\.?  +-?[\d.]+ +-?[\d.]")
_ASCII_SEPARATOR = "\x1f"  # Arrow takes only one byte for a separator

Split = tuple[layout.Part, int] | None
Splitter = Callable[[str], Split]


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        if self.separator == " ":
            lines = (line.replace("\t", " ").rstrip(" \n") + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=True,
            strict=strict,
        )

    def pattern(self, template: str) -> re.Pattern[str]:
        """A pattern written for commas and double quotes, in which QUOTED is a quoted cell."""
        template = template.replace("QUOTED", '(?>(?:"[^"]*+")+)')
        marks = {ord(","): re.escape(self.separator), ord('"'): self.quote}
        return re.compile(template.translate(marks))


def blocks(source: Source) -> Iterator[Block]:
    skip = source.options.skip or 0
    with open_text(source, source.path) as (text, encoding, disk), _long_cells():
        head = list(islice(text, skip, skip + layout.HEAD))
        first = "".join(head[:1])
        if re.search(r"[\x00-\x08]", first):
            raise not_text(source)
        if re.match(r'\s*(<[?!]|<html|<table|\[?\s*\{\s*"|[\[{]\s*$)', first, re.IGNORECASE):
            raise ClearwoodError(f"{source} holds JSON, XML or HTML. Save the table as CSV.")
        if told := re.match(r'"?sep=(.)"?\s*$', first):  # a line that some exports add for Excel
            head[0] = "\n"
        dialect = _dialect(head, source.options.separator or (told[1] if told else None))
        source.separator = separator = dialect.separator
        name = {mark: name for name, mark in SEPARATORS.items()}.get(separator, repr(separator))
        source.notes.add(f"Read as {name}-separated text in {encoding}.")
        names, line = layout.header(source, _first_rows(source, dialect, head, text))
        size = source.path.stat().st_size

        def parts() -> Iterator[layout.Part]:
            start = "".join(head[line - skip - 1 :])
            for part in _parts(source, dialect, len(names), start, text, line):
                source.reach(disk.tell() / size)
                yield part

        yield from layout.blocks(source, names, parts())


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module has one limit for the whole process, which a long message would pass."""
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _first_rows(
    source: Source, dialect: Dialect, head: list[str], text: TextIO
) -> list[layout.Row]:
    """The sample in which to find the header. Any more lines that it takes are added to head."""

    def further() -> Iterator[str]:
        for line in text:
            head.append(line)
            yield line

    reader, rows = dialect.rows(chain(head.copy(), further()), strict=True), []
    line = first = (source.options.skip or 0) + 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                rows.append((line, cells))
            line = first + reader.line_num
            if len(rows) == layout.HEAD:
                break
    except csv.Error as error:
        raise _quoting_error(source, line, "expected after" in str(error)) from None
    return rows


def _quoting_error(source: Source, line: int, runs_on: bool) -> ClearwoodError:
    too_long = f", or a cell of over {_LONGEST_CELL:,} characters"
    return ClearwoodError(
        f"Line {line:,} of {source} has {_RUNS_ON if runs_on else _UNCLOSED + too_long}. "
        f"Mend that line, or name the separator with {option('delimiter')}."
    )


def _parts(
    source: Source, dialect: Dialect, width: int, start: str, text: TextIO, line: int
) -> Iterator[layout.Part]:
    """The rows from ``line`` on, a few megabytes at a time. ``start`` has been read already."""
    cells = _CELLS_AT_ONCE * (1 if source.batch_rows else 4)
    rows = min(max(cells // width, 256), source.batch_rows or cells)
    # Arrow lets a stray quote swallow the lines up to the next, so quotes are checked here.
    # One opens a cell only at its start; elsewhere it is a character, as in 5" nails.
    well_quoted = dialect.pattern(r'(?>[^"]*+(?:(?<![^,\n])QUOTED(?![^,\n])|(?<=[^,\n])"))*+[^"]*+')
    closed = dialect.pattern("QUOTED").match
    split = _splitter(source, dialect, width)
    pieces, start = _pieces(start, text, rows, width, split), ""
    for more, regular in pieces:
        if not (piece := start + more):
            break
        if regular := split(piece) if split and start else regular:
            (part, lines), start = regular, ""
            yield part._replace(lines=line + part.lines)
            line += lines
            continue
        piece, start = _unpadded(dialect, piece), ""
        if dialect.quote in piece and (end := _length(well_quoted, piece)) < len(piece):
            cell = closed(piece, end)
            runs_on = cell is not None and not piece.startswith(dialect.quote, cell.end())
            if runs_on or not more or len(piece) - end > _LONGEST_CELL:
                raise _quoting_error(source, line + piece.count("\n", 0, end), runs_on)
            start = piece  # it ends inside a cell of several lines
            continue
        part, line = _parsed(dialect, width, piece, line)
        yield part


def _pieces(
    start: str, text: TextIO, rows: int, width: int, split: Splitter | None
) -> Iterator[tuple[str, Split]]:
    """Whole lines, with what ``split`` makes of them. Past the end, they are empty."""
    count = _PIECES_AT_ONCE if split and may_share(rows * width) else 1
    while True:
        pieces, failure = [], None
        try:
            for _ in range(count):
                piece = start + text.read(rows * width * _CELL_LENGTH) + text.readline()
                # Files that were joined end to end keep the byte order mark of each.
                pieces.append(piece.replace("\n\ufeff", "\n").removeprefix("\ufeff"))
                start = ""
        except Exception as error:  # it waits its turn, behind any fault in the lines before it
            failure = error
        found = side_by_side(split or (lambda _: None), pieces, rows * width)
        yield from zip(pieces, found, strict=True)
        if failure:
            raise failure


def _splitter(source: Source, dialect: Dialect, width: int) -> Splitter | None:
    """Kernels take over what they can of a file that is large enough to repay importing Numba."""
    if source.path.stat().st_size < _LARGE:
        return None
    from clearwood.data.text.long_columns import long_cells
    from clearwood.io.splitting import split

    source.cells = long_cells
    if dialect.separator == " " or not dialect.separator.isascii():
        return None
    return partial(split, dialect.separator, dialect.quote, width)


def _length(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0


def _unpadded(dialect: Dialect, text: str) -> str:
    """Without the spaces that Arrow would misread: before a quoted cell, or in a run."""
    cell = r'(?:"[^"]*+(?:"|\Z))+'  # the text may end inside the last
    if dialect.separator == " ":
        text = text.replace("\t", " ")
        if dialect.quote not in text:
            return re.sub(r"(?m) (?: +$|$)|^ +| +(?= )", "", text)
        return dialect.pattern(rf"(?m)((?<![^ \n]){cell})|^ +| +$| +(?= )").sub(r"\1", text)
    if dialect.quote in text and dialect.pattern(r' "(?<![^,\n ] ")').search(text):
        return dialect.pattern(rf"(?<![^,\n]) *({cell})").sub(r"\1", text)
    return text


def _parsed(dialect: Dialect, width: int, text: str, line: int) -> tuple[layout.Part, int]:
    """The rows in ``text``, which starts at ``line``, and the line that follows it."""
    separator, ragged = dialect.separator, {}
    if not separator.isascii():
        text, separator = text.replace(separator, _ASCII_SEPARATOR), _ASCII_SEPARATOR

    def set_aside(row: Any) -> str:
        ragged[row.number - 1] = row.text.replace(separator, dialect.separator)
        return "skip"

    data, names = text.encode(), list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char=dialect.quote,
            newlines_in_values=dialect.quote in text,
            ignore_empty_lines=False,  # so that rows can be counted as lines
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    if separator != dialect.separator:
        restored = [pc.replace_substring(c, separator, dialect.separator) for c in table.columns]
        table = pa.table(restored, names)
    heights = np.ones(len(table) + len(ragged), np.int64)
    whole = np.delete(np.arange(len(heights)), list(ragged))
    if dialect.quote in text and len(heights) < text.count("\n") + (text[-1] != "\n"):
        for cells in table.columns:
            heights[whole] += pc.count_substring(cells, "\n").fill_null(0).to_numpy()
        for number, row in ragged.items():
            heights[number] += row.count("\n")
    lines = line + np.cumsum(heights) - heights
    others: list[layout.Row] = [
        (int(lines[n]), next(dialect.rows([row]), [])) for n, row in ragged.items()
    ]
    others = [row for row in others if "".join(row[1]).strip()]
    return layout.Part(table, lines[whole], others), line + int(heights.sum())


def _dialect(head: list[str], separator: str | None) -> Dialect:
    """The dialect under which most lines have the same number of fields.

    The sniffers of csv and DuckDB both give up, or see one column, at a title or a ragged line.
    """
    filled = [line for line in head if line.strip()]

    def agreement(dialect: Dialect) -> tuple[int, int]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in dialect.rows(head):
                widths[len(cells)] += len(cells) > 1
        return max(((count, width) for width, count in widths.items() if count), default=(0, 0))

    if separator:
        return _quoting(filled, separator)
    best = max((_quoting(filled, mark) for mark in "\t;,|"), key=agreement)
    lines, width = agreement(spaced := _quoting(filled, " "))
    # Numbers that are lined up with spaces may have a tab among them too.
    if best.separator == "\t" and lines == len(filled) and _ALIGNED.search("".join(filled[-1:])):
        return spaced
    # A mark in a few cells of a single column is no separator, unless the header has it too.
    if best.separator in "".join(filled[:1]) or 2 * agreement(best)[0] > len(filled):
        return best
    # Nor are the spaces in one column of names, so some field must be a number or there be many.
    tabular = width > 3 or any(map(looks_like_number, "".join(filled[-1:]).split()))
    headed = len(filled) > 1 and len(filled[0].split()) > 1
    return spaced if tabular and headed and lines >= 0.8 * len(filled) else Dialect(",")


def _quoting(lines: list[str], separator: str) -> Dialect:
    """With single quotes if some cell starts with one, each such cell ends with one, and none
    starts with a double quote."""
    double, single = Dialect(separator), Dialect(separator, "'")
    opens = r'(?<![^,\n]) *"'
    text = "".join(lines)
    if "'" not in text or separator == "'" or not single.pattern(opens).search(text):
        return double
    rest = single.pattern(r'(?<![^,\n]) *(?:"[^"\n]*")+(?![^,\n])').sub("", text)
    return double if any(d.pattern(opens).search(rest) for d in (single, double)) else single
