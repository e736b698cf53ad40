"""A table as it was read, and the folder that has the work on it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from clearwood.data.columns import is_identifier, learn_column
from clearwood.data.schema import Kind, Schema
from clearwood.data.target import learn_classes
from clearwood.errors import ClearwoodError, gathering_warnings
from clearwood.io import Reading
from clearwood.models.decision import default_positive
from clearwood.models.history import recorded
from clearwood.session.store import Record, digest, file_digest, private_folder
from clearwood.session.views import ClassCount, Rows, TableColumn, TableView
from clearwood.workflow.inspecting import inspect, values_text
from clearwood.workflow.options import FileOptions, is_path
from clearwood.workflow.reading import column_named, read_rows

_MOST_LEVELS, _MOST_CLASSES, _MOST_WORDS, _LONGEST_CELL = 50, 50, 20, 200
_LIKELY_TARGET = re.compile(
    r"class|target|label|outcome|y|default|bad|churn|status|survived", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Opened:
    frame: pd.DataFrame
    path: Path | None
    view: TableView
    folder: Path
    readings: Record | None  # of the file: the options last used, and each table read from it

    @classmethod
    def read(cls, data: Any, options: Mapping[str, Any]) -> Self:
        """Without options, a file is read as it was when work on it was last started."""
        path = Path(data).expanduser().absolute() if is_path(data) else None
        readings = _file_record(path) if path and path.is_file() else None
        unset, is_given = dict.fromkeys(options), any(x is not None for x in options.values())
        options = recorded({name: x for name, x in options.items() if x not in (None, "", [], ())})
        if readings and not is_given:
            options = readings.read()[1].get("options", {})
        with gathering_warnings() as warned:
            rows = read_rows(data, FileOptions(**options))
        if not len(frame := rows.frame):
            raise ClearwoodError("The table has no rows. Give it some to learn from.")
        columns = tuple(_columns(frame))
        view = TableView(
            name=path.name if path else "data frame",
            rows=len(frame),
            notes=rows.notes,
            warnings=tuple(warned),
            sheets=_sheets(path),
            options=unset | options,
            columns=columns,
            target=_likely_target(rows, columns),
        )
        folder = private_folder("tables", _table_digest(frame))
        return cls(frame, path if readings else None, view, folder, readings)

    @property
    def options(self) -> dict[str, Any]:
        """Those of reading that were given."""
        return {name: value for name, value in self.view.options.items() if value is not None}

    def others(self) -> Iterator[Path]:
        """The folders of the same rows as other options read them, whose test sets overlap."""
        tables = self.readings.read()[1].get("tables", {}) if self.readings else {}
        for name, (rows, sheet) in tables.items():
            own = self.options.get("sheet")
            is_same = sheet == own or (None in (sheet, own) and rows == len(self.frame))
            if is_same and name != self.folder.name:
                yield private_folder("tables", name)

    def remember(self) -> None:
        """That work has begun on this reading of the file."""
        if self.path is None or self.readings is None:
            return
        own = {self.folder.name: [len(self.frame), self.options.get("sheet")]}
        self.readings.update(
            lambda old: {"options": self.options, "tables": old.get("tables", {}) | own}
        )
        if self.path.is_relative_to(private_folder("uploads")):
            _uploads_record().update(lambda _: {"last": str(self.path)})

    def column(self, name: str, role: str) -> TableColumn:
        name = column_named(str(name), list(self.frame.columns), role)
        return next(each for each in self.view.columns if each.name == name)

    def classes(self, target: str) -> tuple[ClassCount, ...]:
        labels = whole_labels(self.frame[self.column(target, "target").name].dropna())
        schema, codes = classes_of(labels)
        counts = np.bincount(codes[codes >= 0])
        event = (
            default_positive(schema, counts.astype(np.float64), None) if len(counts) == 2 else None
        )
        return tuple(
            ClassCount(str(label), int(count), float(count / counts.sum()), code == event)
            for code, (label, count) in enumerate(zip(schema.classes, counts, strict=True))
        )


def last_upload() -> Path | None:
    path = _uploads_record().read()[1].get("last")
    return Path(path) if path and Path(path).is_file() else None


def _uploads_record() -> Record:
    return Record(private_folder("uploads") / "last.sqlite")


def _file_record(path: Path) -> Record:
    return Record(private_folder("files") / f"{file_digest(path)}.sqlite")


def _sheets(path: Path | None) -> tuple[str, ...]:
    if path is None or path.suffix.lower() not in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return ()
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        return tuple(CalamineWorkbook.from_path(path).sheet_names)
    except CalamineError:  # text under a workbook's name
        return ()


def _table_digest(frame: pd.DataFrame) -> str:
    """Of its names and cells, so that a copy under another name finds the same work."""
    parts: list[Any] = [list(frame.columns)]
    for _, column in frame.items():
        cells = column.map(str, na_action="ignore") if column.dtype == object else column
        hashes = pd.util.hash_pandas_object(cells, index=False).to_numpy()
        parts.append(digest(hashes.tobytes()))
    return digest(*parts)


def classes_of(labels: Any) -> tuple[Schema, Any]:
    with gathering_warnings():  # the fit gives the same ones
        return learn_classes(labels, len(labels))


def whole_labels(labels: Any) -> Any:
    """A blank among the classes 0 and 1 has made them 0.0 and 1.0."""
    is_whole = labels.dtype.kind == "f" and ((labels % 1 == 0) & (labels.abs() < 2**53)).all()
    return labels.astype(np.int64) if is_whole else labels


def words_among_numbers(column: Any) -> list[str] | None:
    """The few cells that keep a column of text from being numbers; None if it is not like that."""
    if not pd.api.types.is_string_dtype(column.dtype):
        return None
    found = pd.Series(column.dropna().unique(), dtype=object).map(str)
    words = found[pd.to_numeric(found, errors="coerce").isna()]
    return sorted(words) if 0 < len(words) <= min(_MOST_WORDS, len(found) / 2) else None


def _columns(frame: pd.DataFrame) -> Iterator[TableColumn]:
    # Of all the rows, since a part of a column that counts them no longer looks like one.
    with gathering_warnings():
        found = {record["name"]: record for record in inspect(frame).columns}
    for label, cells in frame.items():
        if (record := found.get(name := str(label))) is None:
            column, values = learn_column(name, cells, nominal=False, order=None)
            is_counter = column.kind is Kind.NUMERIC and not is_identifier(column, values)
            kinds = ("id", "nominal", *["numeric"] * is_counter, *["text"] * column.holds_text)
            missing, distinct = int(np.isnan(values).sum()), len(pd.unique(values))
            yield TableColumn(name, "id", kinds, missing, distinct, "left out", (), False)
            continue
        kind, distinct, levels = record["kind"], record["distinct"], record.get("levels", ())
        is_few = 2 <= distinct <= _MOST_LEVELS
        if is_few and kind == "numeric":
            levels = learn_column(name, cells, nominal=True, order=None)[0].levels
        others = {
            "nominal": True,
            "ordinal": is_few and bool(levels),
            "text": kind == "nominal" and any(" " in x for x in levels[:100] if isinstance(x, str)),
            "numeric": kind == "nominal" and words_among_numbers(cells) is not None,
        }
        yield TableColumn(
            name=name,
            kind=kind,
            kinds=tuple(dict.fromkeys([kind, *(each for each in others if others[each])])),
            missing=record["gaps"],
            distinct=distinct,
            values=values_text(record),
            levels=tuple(map(str, levels)) if is_few else (),
            can_be_target=2 <= distinct <= _MOST_CLASSES,
        )


def _likely_target(rows: Reading, columns: tuple[TableColumn, ...]) -> str | None:
    """The file's own, one named like a target, or a last column of two classes."""
    named = (x for x in reversed(columns) if x.can_be_target and _LIKELY_TARGET.fullmatch(x.name))
    last = [each for each in columns[-1:] if each.distinct == 2]
    return rows.target or next((each.name for each in (*named, *last)), None)


def page_of(frame: pd.DataFrame, rows: Any, start: int, count: int) -> Rows:
    """Some of these ``rows``, as text."""

    def text(cell: Any) -> str:
        shown = f"{cell:.10g}" if isinstance(cell, float) else str(cell)
        if isinstance(cell, pd.Timestamp):
            shown = shown.removesuffix(" 00:00:00")
        return "" if pd.isna(cell) is True else shown[:_LONGEST_CELL]

    start = max(int(start), 0)
    page = frame.iloc[rows[start : start + max(int(count), 0)]].astype(object)
    cells = tuple(tuple(map(text, row)) for row in page.itertuples(index=False, name=None))
    return Rows(tuple(map(str, frame.columns)), cells, len(rows), start)
