"""``inspect``: how a table is read, before anything is learned from it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clearwood import checks
from clearwood.data.free_text.tokens import tokens_of
from clearwood.data.sample import Sample, spread
from clearwood.data.schema import Kind
from clearwood.data.special_values import find_special_values
from clearwood.data.table import Table
from clearwood.documents import Block, Cell, Document, Figure, Grid, Result, Section, plain
from clearwood.errors import counted
from clearwood.evaluation.document import findings_json
from clearwood.learners.trees.ranking import rank_columns
from clearwood.models.text import name_text, number_text, value_text
from clearwood.workflow.options import TableOptions, grouped, is_path
from clearwood.workflow.reading import column_named, encode_rows, read_rows
from clearwood.workflow.remarks import note_findings, watching

Records = list[dict[str, Any]]

_SHOWN_LEVELS = 5
_MEASURED = 300  # messages, for their typical length
_MEASURES = {
    "gain": "Gain",
    "gain_ratio": "Gain ratio",
    "gini": "Gini after",
    "error": "Error after",
}
_SPECIAL_VALUES = (
    "These look like codes, not amounts. A scorecard or additive model gives each its own line. "
    "For another learner, pass --missing COL=CODE if one marks a missing value."
)


def inspect(data: Any, target: Any = None, **options: Any) -> "Inspection":
    """Show how a table is read: its columns and, given a target, its classes and best splits.

    Parameters
    ----------
    data : path or data frame
        The table.
    target : str or array-like of shape (n_rows,), default=None
        The column to predict, or each row's class.
    **options : dict
        The options of :func:`fit` for reading, from ``ignore`` to ``weight_kind``.

    Returns
    -------
    Inspection

    Examples
    --------
    >>> import clearwood as cw
    >>> found = cw.inspect("examples/buys_computer.csv", "buys_computer")
    >>> found.rows, found.splits[0]["column"]
    (14, 'age')
    """
    [reading] = grouped(options, TableOptions)
    with watching(reading):
        rows = read_rows(data, reading, target)
        name = (
            None if target is None else column_named(str(rows.target), list(rows.frame), "target")
        )
        encoded = encode_rows(replace(rows, target=name), reading, check_text=not is_path(data))
        table, findings = checks.checked(encoded, has_target=name is not None)
        checks.announce(findings)
    note_findings(findings)
    sample = None if name is None else Sample.of(table)
    return Inspection(
        rows=len(table),
        columns=list(_columns(table)),
        left_out=[name for _, name in table.schema.left_out],
        target=name,
        classes=[] if sample is None else _classes(sample),
        splits=[] if sample is None else rank_columns(sample).reset_index().to_dict("records"),
        findings=findings,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Inspection(Result):
    """What :func:`inspect` gives. Each list of dicts can be given to ``pandas.DataFrame``.

    Attributes
    ----------
    rows : int
        How many the table has.
    columns : list of dict
        Each one's ``name``, ``kind``, ``gaps`` (missing values) and ``distinct`` values, with its
        ``levels``, its ``range`` and ``special_values``, or, of free text, its typical number of
        ``words``.
    left_out : list of str
        Columns that would not be learned from, such as ids.
    target : str or None
        The column to predict.
    classes : list of dict
        With a target: each ``class``, with its ``rows`` and ``share``.
    splits : list of dict
        With a target: each column's best split, as :func:`rank_splits` gives them.
    findings : tuple of Finding
        What could mislead in the table.

    Examples
    --------
    >>> import clearwood as cw
    >>> cw.inspect("examples/penguins.csv").columns[0]["kind"] == "nominal"
    True
    """

    rows: int
    columns: Records
    left_out: list[str]
    target: str | None
    classes: Records
    splits: Records
    findings: tuple[checks.Finding, ...]

    def document(self) -> Document:
        sections = [Section("columns", "The columns", list(self._column_blocks()))]
        if self.target is None:
            advice = "Add --target COL to see the classes, and which columns split them best."
            return Document("Inspection", self._size, sections, [advice])
        classes: list[list[Cell]] = [
            [name_text(c["class"]), _count(c["rows"]), Figure(c["share"], f"{c['share']:.1%}")]
            for c in self.classes
        ]
        splits: list[list[Cell]] = [
            [name_text(s["column"]), *(Figure(s[m], f"{s[m]:.4f}") for m in _MEASURES), s["split"]]
            for s in self.splits
        ]
        shares = Grid("", [name_text(self.target), "Rows", "Share"], classes)
        ranking = Grid(
            "", ["Column", *_MEASURES.values(), "Best two-way split"], splits, sorts=True
        )
        sections.append(Section("classes", "The classes", [shares]))
        sections.append(Section("splits", "Which columns split them best", [ranking]))
        return Document("Inspection", self._size, sections)

    def to_dict(self) -> dict[str, Any]:
        names = ["rows", "columns", "left_out"]
        names += [] if self.target is None else ["target", "classes", "splits"]
        parts = {name: getattr(self, name) for name in names}
        return dict(plain(parts | {"findings": findings_json(self.findings)}))

    def __repr__(self) -> str:
        return f"<Inspection: {self._size}>"

    @property
    def _size(self) -> str:
        return f"{counted(self.rows, 'row')} and {counted(len(self.columns), 'column')}"

    def _column_blocks(self) -> Iterator[Block]:
        rows: list[list[Cell]] = [
            [
                name_text(c["name"]),
                c["kind"],
                _count(c["gaps"]),
                _count(c["distinct"]),
                values_text(c),
            ]
            for c in self.columns
        ]
        rows += [[name_text(name), "id", "", "", "left out"] for name in self.left_out]
        yield Grid("", ["Column", "Kind", "Missing", "Distinct", "Values"], rows)
        codes = [
            [name_text(c["name"]), ", ".join(map(number_text, c["special_values"]))]
            for c in self.columns
            if c.get("special_values")
        ]
        if codes:
            yield Grid("", ["Column", "Special values"], codes, _SPECIAL_VALUES)


def _columns(table: Table) -> Iterator[dict[str, Any]]:
    for column, values in zip(table.schema.columns, table.values.T, strict=True):
        known = np.unique(values[~np.isnan(values)])
        record: dict[str, Any] = {"name": column.name, "kind": column.kind.value}
        record |= {"gaps": int(np.isnan(values).sum()), "distinct": len(known)}
        if column.kind is Kind.TEXT:
            messages = table.texts[column.name]
            written = ~np.isnan(values)
            words = list(map(len, map(tokens_of, _some(messages, np.flatnonzero(written)))))
            record["distinct"] = len(np.unique(messages.keys[written]))
            record["words"] = float(np.median(words or [0]))
        elif column.has_levels:
            record["levels"] = column.levels
        else:
            record["range"] = [value_text(column, end) for end in (*known[:1], *known[-1:])]
        if column.kind is Kind.NUMERIC:
            record["special_values"] = list(map(float, find_special_values(values, table.cases)))
        yield record


def _some(messages: Any, rows: Any) -> list[str]:
    return list(messages.take(rows[spread(len(rows), _MEASURED)]).strings.to_pylist())


def _classes(sample: Sample) -> Records:
    totals = sample.class_totals
    return [
        {"class": label, "rows": int((sample.labels == code).sum()), "share": total / totals.sum()}
        for code, (label, total) in enumerate(zip(sample.table.schema.classes, totals, strict=True))
    ]


def _count(number: int) -> Figure:
    return Figure(number, f"{number:,}")


def values_text(column: dict[str, Any]) -> str:
    if "words" in column:  # no message is quoted, since any may be personal
        return f"free text, typically {column['words']:,.0f} words and marks"
    if "range" in column:
        return " to ".join(map(_short if column["kind"] == "numeric" else str, column["range"]))
    shown = [name_text(level)[:30] for level in column["levels"][:_SHOWN_LEVELS]]
    shown += ["..."] * (len(column["levels"]) > _SHOWN_LEVELS)
    return (" < " if column["kind"] == "ordinal" else ", ").join(shown)


def _short(number: str) -> str:
    """Six digits are enough to see a range by. The JSON has them all."""
    value = float(number)
    return number_text(float(round(value) if abs(value) >= 1e5 else f"{value:.6g}"))
