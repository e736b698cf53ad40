"""Finding the table among a file's rows: its header, and the titles, units and totals around it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearwood.arrays import Array
from clearwood.data.limits import MOST_COLUMNS, check_limit
from clearwood.data.text.cells import as_bools
from clearwood.data.text.dates import looks_like_date
from clearwood.data.text.numbers import MISSING_SPELLINGS, looks_like_number
from clearwood.errors import ClearwoodError, counted, option
from clearwood.io import orange
from clearwood.io.source import Block, Source

Row = tuple[int, list[str]]  # a place in the file, and the cells there

HEAD = 60  # rows that are looked at to find the header
_TAIL = 6  # rows at the end that may be totals or footnotes
_WIDEST = 200  # columns that are looked at, to tell one kind of row from another
_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|total (g[eé]n[eé]ral|geral)|totale( complessivo)?|(eind)?totaal"
    r"|gesamt(ergebnis|summe)?|sum(me|a)?|somme|average|mean)( ?\(.*\))?:?",
    re.I,
)


class Part(NamedTuple):
    """Consecutive rows below the header."""

    table: Any  # Arrow's text of those that are as wide as the header
    lines: Array  # the place of each of them in the file
    ragged: list[Row]  # the others, which may be footnotes


def header(source: Source, head: list[Row]) -> tuple[list[str], int]:
    """The column names, and the place of the first row below them. No row of head is empty."""
    if not head:
        skipped = source.options.skip
        remedy = f"Lower {option('skip', skipped)}." if skipped else "Check how it was exported."
        raise ClearwoodError(f"{source} has no rows. {remedy}")
    widest = max(len(cells) for _, cells in head)
    check_limit(widest, MOST_COLUMNS, str(source), "columns", "Choose the useful ones first.")
    names, body = _header(source, head)
    if not body:
        raise no_rows(source)
    return names, body[0][0]


def no_rows(source: Source) -> ClearwoodError:
    return ClearwoodError(f"{source} has column names but no rows. Check how it was exported.")


def blocks(source: Source, names: list[str], parts: Iterable[Part]) -> Iterator[Block]:
    """The rows that are data. The last few are held back until it is known that more follow."""
    size = source.rows_at_once(len(names))
    tables: list[Any] = []
    places: list[Array] = []
    ragged: list[Row] = []
    for part in parts:
        part = _data_rows(source, names, part)
        tables.append(part.table)
        places.append(part.lines)
        ragged += part.ragged
        if ragged and len(ragged) + sum((at > ragged[0][0]).sum() for at in places) > _TAIL:
            raise _ragged_error(source, names, ragged[0])
        while size and sum(map(len, places)) >= size + _TAIL:
            table, lines = pa.concat_tables(tables), np.concatenate(places)
            yield Block(names, table[:size].columns, lines[:size])
            tables, places = [table[size:]], [lines[size:]]
    table, lines = pa.concat_tables(tables), np.concatenate(places)
    tail = [[cell or "" for cell in cells.to_pylist()] for cells in table[-_TAIL:].columns]
    rows = zip(lines[-_TAIL:].tolist(), map(list, zip(*tail, strict=True)), strict=True)
    kept = _without_footer(source, sorted([*rows, *ragged])[-_TAIL:])
    last = kept[-1][0] if kept else 0
    if ragged and ragged[0][0] <= last:
        raise _ragged_error(source, names, ragged[0])
    count = int(np.searchsorted(lines, last, "right"))
    for start in range(0, count, size or max(count, 1)):
        stop = min(start + (size or count), count)
        source.done = 1.0 if stop == count else source.done
        yield Block(names, table[start:stop].columns, lines[start:stop])


def _data_rows(source: Source, names: list[str], part: Part) -> Part:
    """Without empty rows and repeats of the header."""
    firsts = pc.utf8_trim_whitespace(part.table.column(0))
    empty = _rows_reading(part.table, firsts, [""] * len(names))
    repeats = _rows_reading(part.table, firsts, names)
    if len(repeats):
        source.notes.add("Left out the repeats of the header further down.")
    if not len(empty) and not len(repeats):
        return part
    kept = np.delete(np.arange(len(part.lines)), np.concatenate([empty, repeats]))
    if source.schema and len(empty) and len(kept) and empty[0] < kept[-1]:
        source.warnings.add(
            f"Rows of {source} in which every cell is empty were left out, and have no prediction. "
            "Match the predictions to the rows by a key, not by their position."
        )
    return Part(part.table.take(kept), part.lines[kept], part.ragged)


def _rows_reading(table: Any, firsts: Any, cells: list[str]) -> Array:
    """``firsts`` is the first column, trimmed."""
    rows = np.arange(len(table))
    for position, cell in enumerate(cells):
        if not len(rows):
            break
        column = pc.utf8_trim_whitespace(table.column(position).take(rows)) if position else firsts
        same = pc.equal(column, cell.strip()).fill_null(not cell.strip())
        rows = rows[as_bools(same.combine_chunks())]
    return rows


def _header(source: Source, head: list[Row]) -> tuple[list[str], list[Row]]:
    """The column names, and the rows below them."""
    if declarations := orange.read_declarations(source, head):
        return head[0][1], head[1 + declarations :]
    width = Counter(len(cells) for _, cells in head).most_common(1)[0][0]
    if source.options.skip is None:
        if titles := _titles(source, head, width):
            busy = any(len(_filled(cells)) > 2 for _, cells in head[:titles])  # may be no title
            (source.warnings if busy else source.notes).add(
                f"Skipped {counted(head[titles][0] - 1, source.unit)} above the header, "
                f"starting {_shown(head[0])}. {option('skip')} sets how many."
            )
        head = head[titles:]
        if _is_data(source, head):
            source.warnings.add(
                f"{source} seems to have no header, as {source.unit} {head[0][0]} looks like data. "
                "The columns are named column_1, column_2 and so on. "
                f"If that {source.unit} is the header, pass {option('skip', head[0][0] - 1)}."
            )
            return [f"column_{number + 1}" for number in range(len(head[0][1]))], head
    (_, names), *body = head
    if body and _is_units(body):
        source.warnings.add(
            f"Left out {source.unit} {body[0][0]}, which has words where the rows below have "
            f"numbers: {_shown(body[0])}. "
            f"If it is the header, pass {option('skip', body[0][0] - 1)}."
        )
        del body[0]
    # A separator may end every line but the header, or the header alone.
    surplus = names[width:] + [cell for _, cells in body for cell in cells[len(names) : width]]
    if not _filled(surplus):
        names = (names + [""] * width)[:width]
    return names, body


def _titles(source: Source, head: list[Row], width: int) -> int:
    """How many rows stand above the header."""
    fullest = max(len(_filled(cells)) for _, cells in head if len(cells) == width)
    for index, ((line, cells), (next_line, below)) in enumerate(pairwise(head)):
        filled = _filled(cells)
        if len(set(filled)) >= fullest or (len(filled) > 1 and source.expected & set(filled)):
            return index
        sparse = 2 * len(filled) <= fullest
        set_apart = next_line > line + 1 and len(filled) < fullest - (not cells[0].strip())
        groups = len(set(_filled(below))) >= fullest and _is_units(head[index + 1 :])
        labelled = filled[0].endswith(":") or filled[0].startswith("#")
        if not (sparse or set_apart or labelled or groups):
            return index
    return 0


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell)


def _against_rest(rows: list[Row]) -> tuple[list[str], list[bool]]:
    """The first row's cells above numbers or dates; for its other cells, whether each recurs."""
    first, *rest = ([cell.strip() for cell in cells[:_WIDEST]] for _, cells in rows)
    rest = [cells for cells in rest if len(cells) >= len(first) and cells != first]
    above_values, recurs = [], []
    for cell, *below in zip(first, *rest, strict=False):
        known = [other for other in below if other not in MISSING_SPELLINGS]
        values = (count for other, count in Counter(known).items() if _is_value(other))
        if known and sum(values) >= 0.8 * len(known):
            above_values.append(cell)
        elif known and cell not in MISSING_SPELLINGS:
            recurs.append(cell in known)
    return above_values, recurs


def _is_units(rows: list[Row]) -> bool:
    above_values, recurs = _against_rest(rows)
    words = [cell for cell in above_values if cell not in MISSING_SPELLINGS]
    if set(_filled(rows[0][1])) == {"-"}:  # no column has a unit
        return True
    if not words or any(map(_is_value, words)) or any(recurs):
        return False
    # One word among ordinary cells, or the same word all along, more likely marks a missing value.
    bracketed = all(word[0] in "([" for word in words)
    return len(set(words)) > 1 or bracketed or (not recurs and len(rows[0][1]) > len(above_values))


def _is_data(source: Source, rows: list[Row]) -> bool:
    if source.expected & set(_filled(rows[0][1])):
        return False
    above_values, recurs = _against_rest(rows)
    known = [cell for cell in above_values if cell not in MISSING_SPELLINGS]
    if not known:
        return 2 * sum(recurs) > len(recurs)
    if not all(map(_is_value, known)):
        return False
    # Years, wavelengths and positions can name columns, but then they rise along the row.
    ranks = [(len(cell.partition(".")[0]), cell) for cell in known]
    rising = len(known) > 1 and all(left < right for left, right in pairwise(ranks))
    if recurs:
        return any(recurs) or (len(known) > 1 and not rising)
    if rising and known != [str(position) for position in range(len(known))]:
        source.warnings.add(
            f"Took {source.unit} {rows[0][0]} for the header, though it holds only numbers: "
            f"{_shown(rows[0])}. If it is data, add a header above it."
        )
    return not rising


def _without_footer(source: Source, kept: list[Row]) -> list[Row]:
    # Footnotes are lone cells to the end of the file, set apart from the table above them.
    for index in range(1, len(kept)):
        (above, cells), (line, below) = kept[index - 1 : index + 1]
        apart = line > above + 1 or below[0].startswith(("#", "```", "Source:", "Note:"))
        apart |= index > 1 and _is_total(source, cells, kept[: index - 1])
        lone = all(len(_filled(cells)) == 1 for _, cells in kept[index:])
        if apart and lone and len(_filled(cells)) > 1 and not _is_value(_filled(below)[0]):
            source.warnings.add(
                f"Left out the text below the table, from {source.unit} {line:,}: "
                f"{_shown(kept[index])}."
            )
            del kept[index:]
            break
    while len(kept) > 1 and _is_total(source, kept[-1][1], kept[:-1]):
        row = kept.pop()
        source.warnings.add(
            f"Left out {source.unit} {row[0]:,}, which looks like a total: {_shown(row)}."
        )
    return kept


def _is_total(source: Source, cells: list[str], above: list[Row]) -> bool:
    label, *others = _filled(cells)
    # "average" is a level too, so any word but "total" also needs a hole in its row.
    holed = len(others) + 1 < len(_filled(above[-1][1]))
    known = source.schema.columns if source.schema else ()
    # Nor can it be ruled out as one where the model keeps no levels of some column of text.
    holed &= not any(column.holds_text and not column.levels for column in known)
    return (
        bool(_TOTAL.fullmatch(label))
        and (holed or "total" in label.lower())
        and all(cell in MISSING_SPELLINGS or looks_like_number(cell) for cell in others)
        and not any(label in column.codes for column in known)  # a model's level is data
        and not any(label in earlier for _, earlier in above)
    )


def _ragged_error(source: Source, names: list[str], row: Row) -> ClearwoodError:
    line, cells = row
    numbered = len(cells) == len(names) + 1 and cells[0] == "1"
    return ClearwoodError(
        f"Line {line:,} of {source} has {counted(len(cells), 'field')}, but the header has "
        f"{len(names):,}: {_shown(row)}. Mend that line (a value that holds the separator needs "
        f"quotes), or name the separator with {option('delimiter')} and any lines above "
        f"the header with {option('skip')}."
        + " If R's write.table numbered the rows, give it row.names=FALSE."
        * numbered
    )


def _filled(cells: list[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def _shown(row: Row) -> str:
    text = ", ".join(_filled(row[1][:_WIDEST]))
    return repr(text if len(text) <= 50 else text[:47] + "...")
