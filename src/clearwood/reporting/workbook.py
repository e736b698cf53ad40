"""A report as a workbook: its sentences, a sheet for each table, and a card's live formulas."""

import datetime
import io
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from xlsxwriter import Workbook

from clearwood.documents import (
    Block,
    Cell,
    Document,
    Figure,
    FoldingTree,
    Grid,
    Listing,
    LiveCard,
    Note,
)
from clearwood.errors import listing, warn
from clearwood.models.text import amount_text
from clearwood.reporting.calculator import (
    MOST_CLASSES,
    Calculator,
    Content,
    Formula,
    Heading,
    Sheet,
    Value,
)

_NUMBER = re.compile(r"[+-]?\d[\d,]*(?:\.(\d+))?(%?)")
_NOT_IN_SHEET_NAMES = re.compile(r"[][:*?/\\']")
_LONGEST_SHEET_NAME, _WIDEST, _PROSE_WIDTH = 31, 60, 110
_HIGHEST = 409  # a row, in points
_INPUT = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#B8B8B8"}
_CREATED = datetime.datetime(2000, 1, 1)  # so that the same result gives the same bytes


def workbook_bytes(page: Document) -> bytes:
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        writer = _Writer(book)
        writer.summary(page)
        live = _live_sheets(page)
        for sheet in live[:1]:  # the form comes before the tables, and its working after them
            writer.cells(sheet)
        for section in page.sections:
            for grid in filter(None, map(_as_grid, section.blocks)):
                writer.table(grid, grid.title or section.title)
        for sheet in live[1:]:
            writer.cells(sheet)
    return content.getvalue()


def _live_sheets(page: Document) -> Sequence[Sheet]:
    for section in page.sections:
        for block in section.blocks:
            if isinstance(block, LiveCard) and len(block.card.classes) <= MOST_CLASSES:
                return () if _reads_text(block.card) else Calculator(block.card).sheets()
    return ()


def _reads_text(card: Any) -> bool:
    if used := [name for name in card.schema.text_columns if name not in card.reader.unused_names]:
        warn(
            f"The workbook has no calculator, since formulas cannot cut the free text in "
            f"{listing(used)} into words as the card does. To score rows, export to sql or python."
        )
    return bool(used)


class _Writer:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._format = cache(lambda **look: book.add_format({"valign": "top", **look}))

    def summary(self, page: Document) -> None:
        sheet = self._sheet("Summary")
        sheet.set_column(0, 0, _PROSE_WIDTH)
        for row, (text, is_heading) in enumerate(_sentences(page)):
            self._text(sheet, row, 0, text, bold=is_heading, text_wrap=True)
            _make_room(sheet, row, [text], _PROSE_WIDTH)

    def table(self, grid: Grid, title: str) -> None:
        """The headings are on the first line, so that a program can read the sheet as it is."""
        sheet, columns = self._sheet(title), list(_columns(grid))
        for at, (heading, cells) in enumerate(columns):
            side = "right" if any(isinstance(cell, Figure) for cell in cells) else "left"
            look = {"align": side, "indent": int(at > 0 and side == "left")}  # clear of a number
            self._text(sheet, 0, at, heading, bold=True, bottom=1, **look)
            for row, cell in enumerate(cells, 1):
                if isinstance(cell, Figure):
                    self._number(sheet, row, at, cell)
                else:
                    self._text(sheet, row, at, cell, text_wrap=True, **look)
            texts = [heading, *(cell if isinstance(cell, str) else cell.text for cell in cells)]
            sheet.set_column(at, at, min(max(map(len, texts)) + 4, _WIDEST))
        for row, own in enumerate(grid.rows, 1):
            _make_room(sheet, row, [cell for cell in own if isinstance(cell, str)], _WIDEST)
        sheet.freeze_panes(1, 0)
        if grid.caption:
            sheet.write_comment(
                0, 0, _writable(f"{title}. {grid.caption}"), {"x_scale": 3, "y_scale": 2}
            )

    def cells(self, given: Sheet) -> None:
        sheet = self._sheet(given.name)
        for at, width in enumerate(given.widths):
            sheet.set_column(at, at, width)
        for row, contents in enumerate(given.rows):
            for column, content in enumerate(contents):
                self._content(sheet, row, column, content)
        if given.is_table:
            sheet.freeze_panes(1, 0)

    def _content(self, sheet: Any, row: int, column: int, content: Content) -> None:
        if isinstance(content, Heading):
            self._text(sheet, row, column, content.text, bold=True, align="left")
            return
        if isinstance(content, Formula):
            style = self._format(num_format=content.style, bold=content.is_result, align="left")
            value = content.value
            value = _writable(value) if isinstance(value, str) else float(value)
            sheet.write_formula(row, column, f"={content.text}", style, value)
            return
        cell = content if isinstance(content, Value) else Value(content)
        look = {"num_format": cell.style, "align": "left", **(_INPUT if cell.is_input else {})}
        if isinstance(cell.value, str):
            self._text(sheet, row, column, cell.value, **look)
        elif cell.value is None:
            sheet.write_blank(row, column, None, self._format(**look))
        else:
            sheet.write_number(row, column, float(cell.value), self._format(**look))
        if cell.choices:  # a new level may be typed too
            offer = {"validate": "list", "source": f"={cell.choices}", "show_error": False}
            sheet.data_validation(row, column, row, column, offer)

    def _sheet(self, title: str) -> Any:
        wanted = _NOT_IN_SHEET_NAMES.sub(" ", re.split(":| against |, by ", title)[0])[
            : _LONGEST_SHEET_NAME - 3
        ].strip()
        taken = {sheet.name.casefold() for sheet in self._book.worksheets()}
        names = (f"{wanted} {number}" for number in range(2, 100))
        sheet = self._book.add_worksheet(
            next(n for n in (wanted, *names) if n.casefold() not in taken)
        )
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def _text(self, sheet: Any, row: int, column: int, text: str, **look: Any) -> None:
        """Always as text. The quote prefix keeps it so even when the cell is edited."""
        text, style = _writable(text), self._format(quote_prefix=True, **look)
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup of rich text
            sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        elif text:
            sheet.write_string(row, column, text, style)

    def _number(self, sheet: Any, row: int, column: int, cell: Figure) -> None:
        """To the last digit, but shown as on the page. A range, or ``<0.001``, stays text."""
        if not (found := _NUMBER.fullmatch(cell.text)):
            self._text(sheet, row, column, cell.text, align="right")
            return
        places, percent = len(found[1] or ""), found[2]
        unit = 0.01 if percent else 1.0
        shown = float(cell.text.removesuffix("%").replace(",", "")) * unit
        # A cell's value can be a mere key to sort by, in another unit than its text.
        is_exact = math.isclose(cell.value, shown, abs_tol=0.51 * unit / 10**places)
        style = self._format(num_format=f"#,##0{'.' * bool(places)}{'0' * places}{percent}")
        sheet.write_number(row, column, float(cell.value) if is_exact else shown, style)


def _make_room(sheet: Any, row: int, texts: Sequence[str], width: int) -> None:
    """Not every program makes a row as high as its wrapped text."""
    counts = (sum(1 + len(line) // (width - 8) for line in text.split("\n")) for text in texts)
    if (lines := max(counts, default=1)) > 1:
        sheet.set_row(row, min(15 * lines, _HIGHEST))


def _sentences(page: Document) -> Iterator[tuple[str, bool]]:
    """Each line of the first sheet, and whether it is a heading."""
    yield f"{page.kind}. {page.title}", True
    yield from ((sentence, False) for sentence in (*(page.verdict or page.caveat), *page.opening))
    for tile in page.tiles:
        yield f"{tile.name}: {tile.value}" + (f" ({tile.note})" if tile.note else ""), False
    for section in page.sections:
        # A cell is at most 27 lines high, so a listing takes a cell for each.
        texts = [line for block in section.blocks for line in _sentence(block).split("\n")]
        if any(texts):
            yield from (("", False), (section.title, True))
            yield from ((text, False) for text in texts if text)


def _sentence(block: Block) -> str:
    if isinstance(block, Note) and not block.of_pictures:
        return f"Warning. {block.text}" if block.kind == "warning" else block.text
    if isinstance(block, Grid) and block.title and block.caption:
        return f"{block.title}. {block.caption}"
    if isinstance(block, Listing):
        return block.text
    return block if isinstance(block, str) else ""


def _as_grid(block: Block) -> Grid | None:
    if not isinstance(block, FoldingTree):
        return block if isinstance(block, Grid) else None
    rows: list[list[Cell]] = [
        [
            Figure(branch.depth, str(branch.depth)),
            "    " * branch.depth + branch.condition,
            branch.label if branch.leaves == 1 else "",
            branch.shares,
            Figure(branch.rows, amount_text(branch.rows)),
        ]
        for branch in block.branches
    ]
    return Grid(
        "The tree", ["Depth", "Condition", "Prediction", "Classes", "Rows"], rows, block.caption
    )


def _columns(grid: Grid) -> Iterator[tuple[str, Sequence[Cell]]]:
    """Without the bars that only repeat a figure, and with small print as a column of its own."""
    for at, heading in enumerate(grid.headings):
        cells = [row[at] for row in grid.rows]
        if at == 0 and grid.grouped:
            for row in range(1, len(cells)):
                cells[row] = cells[row] or cells[row - 1]
        if heading:
            yield heading, cells
        notes = [cell.interval if isinstance(cell, Figure) else "" for cell in cells]
        if any(notes):
            yield f"{heading}, 95% interval", notes


def _writable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
