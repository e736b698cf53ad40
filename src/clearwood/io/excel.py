"""Workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from clearwood.data.text.levels import spelled
from clearwood.errors import ClearwoodError, counted, listing, option, suggestion
from clearwood.io import layout
from clearwood.io.source import Block, Source


def blocks(source: Source) -> Iterator[Block]:
    try:
        with source.path.open("rb") as file:
            sheet = _sheet(source, CalamineWorkbook.from_filelike(file))
            grid = sheet.to_python(skip_empty_area=False)
    except PasswordError:
        raise ClearwoodError(f"{source} has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise ClearwoodError(
            f"{source} is not a workbook that can be read ({error}). It may have been cut short: "
            "copy it again, or save it as .xlsx or CSV."
        ) from None
    source.unit, source.is_workbook = "row", True
    with suppress(MergedCellsNotSupported):
        _fill_merged(source, sheet, grid)
    _check_error_cells(source, sheet.name)
    comma = source.options.decimal == ","
    if not comma:
        source.pointed = frozenset(
            position
            for position, column in enumerate(zip(*grid, strict=True))
            if any(isinstance(cell, float) and not cell.is_integer() for cell in column)
        )

    def text(cell: object) -> str:
        if isinstance(cell, timedelta):
            source.notes.add("Read the workbook's durations as seconds.")
            cell = cell.total_seconds()
        # The option is about numbers stored as text; true numbers are spelled to agree.
        return spelled(cell).replace(".", ",") if comma and type(cell) is float else spelled(cell)

    skip = source.options.skip or 0
    spelled_rows = enumerate((list(map(text, cells)) for cells in grid[skip:]), skip + 1)
    rows = [row for row in spelled_rows if "".join(row[1]).strip()]
    names, first = layout.header(source, rows[: layout.HEAD])
    lines, body = zip(*(row for row in rows if row[0] >= first), strict=True)
    columns = [pa.array(cells, pa.string()) for cells in zip(*body, strict=True)]
    part = layout.Part(pa.table(columns, names), np.array(lines), [])
    source.reach(0.5)  # the sheet is in memory
    yield from layout.blocks(source, names, [part])


def _check_error_cells(source: Source, sheet: str) -> None:
    """Calamine gives an error cell as a blank, so the sheet's XML is searched for them."""
    if not zipfile.is_zipfile(source.path):
        return
    with zipfile.ZipFile(source.path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        book, links = (
            ElementTree.fromstring(archive.read(f"xl/{part}"))
            for part in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        part = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        xml = archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
    cells = re.findall(rb'\br="(\w+)"[^<>]* t="e".*?v>(#[^<]*)', xml) if b't="e"' in xml else []
    if cells:
        place, error = (text.decode() for text in cells[0])
        source.warnings.add(
            f"Read {counted(len(cells), 'error cell')} as missing, starting with {error} in cell "
            f"{place}. Mend the formulas if they should have values."
        )


def _fill_merged(source: Source, sheet: Any, grid: list[list[Any]]) -> None:
    """A cell that spans rows holds for each of them. One that spans columns is a heading."""
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and top < len(grid) and left < len(grid[top]):
            source.notes.add("Gave each row of a merged cell its value.")
            for cells in grid[top + 1 : bottom + 1]:
                cells[left] = grid[top][left]


def _loaded(book: CalamineWorkbook, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in .ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheet(source: Source, book: CalamineWorkbook) -> Any:
    names, wanted = book.sheet_names, source.options.sheet
    if wanted is not None:
        name = ({str(n): name for n, name in enumerate(names, 1)} | {n: n for n in names}).get(
            str(wanted)
        )
        if name is None:
            raise ClearwoodError(
                f"{option('sheet', wanted)} names a sheet that {source} does not have. "
                + suggestion(wanted, names)
            )
        source.notes.add(f"Read the sheet {name!r} of the workbook.")
        return _loaded(book, name)

    def fitness(sheet: Any) -> tuple[int, int]:
        top = {str(cell).strip() for row in sheet.to_python(nrows=layout.HEAD) for cell in row}
        return len(source.expected & top), sheet.width

    visible = [m.name for m in book.sheets_metadata if m.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for name in visible if (sheet := _loaded(book, name)).height]
    if not sheets:
        raise ClearwoodError(f"{source} has no visible sheet with anything on it.")
    # Notes and code lists are narrower than the data that they describe.
    tables = [sheet for sheet in sheets if sheet.height > 1] or sheets
    chosen = max(tables, key=fitness)
    others = [sheet for sheet in tables if sheet is not chosen]
    rivals = any(other.width >= chosen.width or other.height > chosen.height for other in others)
    passed_over = listing(other.name for other in others)
    rest = f", not {passed_over}. {option('sheet')} chooses another" if others else ""
    (source.warnings if rivals else source.notes).add(
        f"Read the sheet {chosen.name!r} of the workbook{rest}."
    )
    return chosen
