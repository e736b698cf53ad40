"""What ``bin_columns`` gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clearwood.analysis.columns import MOST_COMPARED, REPEATS_FROM, BinnedColumn
from clearwood.checks import Finding
from clearwood.data.schema import Label, Schema
from clearwood.documents import (
    Block,
    Cell,
    Detail,
    Document,
    Figure,
    Gallery,
    Grid,
    Note,
    Picture,
    Result,
    Section,
    Tile,
    grid_text,
    plain,
    wrapped,
)
from clearwood.documents.colours import FAINT, RISK
from clearwood.errors import counted
from clearwood.evaluation.document import findings_json
from clearwood.models.text import amount_text, event_text, name_text, shortened

# Siddiqi's words for an information value, by its lower end.
_STRENGTHS = {0.5: "very strong", 0.3: "strong", 0.1: "medium", 0.02: "weak", 0.0: "none"}
_MOST_PRINTED, _MOST_IN_NOTEBOOK, _MOST_DRAWN = 20, 12, 300  # columns
_FLATTERED = 0.05  # of information value that chance alone would give
_LONGEST_LINE = 44  # letters, in a terminal


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ColumnBins(Result):
    """What :func:`bin_columns` gives: each column's lines, and how much it says of the class.

    Attributes
    ----------
    summary : DataFrame
        By column, best first: ``information_value``, ``gini``, ``kind``, ``lines``, the share
        ``missing``, and the better column that it ``repeats``, if any.
    table : DataFrame
        A row for each line: ``column``, ``bin``, ``rows``, ``share``, ``events``, ``rate`` and
        ``woe``. Rows are summed by weight, as on a card.
    repeats : DataFrame
        Each ``column`` that ``repeats`` a better one, with the ``correlation`` of their weights of
        evidence and, if both are ordered, their ``rank_correlation``.
    bins : dict
        The cuts or groups of each column that has any, as ``ScorecardClassifier`` and
        :func:`edit` take them.
    special_values : dict
        By column, the values that stand outside the order, whether given or found.
    positive : label
        The class whose rows are the events.
    rows : int
        How many were binned.
    findings : tuple of Finding
        What could mislead in the table.

    Examples
    --------
    >>> import clearwood as cw
    >>> found = cw.bin_columns("examples/penguins.csv", "species", positive="Gentoo")
    >>> found.bins["island"]
    [['Dream', 'Torgersen'], ['Biscoe']]
    """

    schema: Schema
    columns: Sequence[BinnedColumn]  # best first
    repeats: pd.DataFrame
    positive: Label
    rows: int
    notes: tuple[str, ...]
    findings: tuple[Finding, ...]
    warnings: tuple[str, ...] = ()

    @cached_property
    def summary(self) -> pd.DataFrame:
        repeated = dict(zip(self.repeats["column"], self.repeats["repeats"], strict=True))
        records = [
            {
                "column": each.name,
                "information_value": each.information_value,
                "gini": each.gini,
                "kind": each.lines.column.kind.value,
                "lines": len(each.lines.texts),
                "missing": each.missing,
                "repeats": repeated.get(each.name),
            }
            for each in self.columns
        ]
        return pd.DataFrame(records).set_index("column")

    @cached_property
    def table(self) -> pd.DataFrame:
        records = []
        for each in self.columns:
            lines, rows = each.lines, each.lines.rows
            figures = rows, rows / rows.sum(), lines.weights[:, 1], lines.rates[:, 0], each.woe
            records += [(each.name, *line) for line in zip(lines.texts, *figures, strict=True)]
        names = ["column", "bin", "rows", "share", "events", "rate", "woe"]
        return pd.DataFrame(records, columns=names)

    @property
    def bins(self) -> dict[str, list[Any]]:
        return {each.name: entry for each in self.columns if (entry := each.setting)}

    @property
    def special_values(self) -> dict[str, list[float]]:
        return {c.name: c.axis.specials.tolist() for c in self.columns if len(c.axis.specials)}

    @property
    def event(self) -> str:
        """Such as ``default = 1``."""
        return event_text(self.schema, self.schema.classes.index(self.positive))

    @property
    def event_rate(self) -> float:
        sides = self.columns[0].lines.weights.sum(axis=0)
        return float(sides[1] / sides.sum())

    def document(self) -> Document:
        best, size = self.columns[0], counted(len(self.columns), "column")
        opening = (
            f"{size.capitalize()} of {counted(self.rows, 'row')}, each binned alone. "
            f"{self.event_rate:.1%} of the rows are events: {self.event}."
        )
        sections = [
            Section("columns", "The columns, best first", list(self._summary_blocks())),
            Section("repeats", "Columns that repeat each other", list(self._repeat_blocks())),
            Section("pictures", "Event rates", list(self._pictures())),
            Section("lines", "Lines", [Detail(self._line_blocks, self._printed_lines)]),
        ]
        tiles = [
            Tile("Columns", f"{len(self.columns):,}", f"{len(self._telling):,} with information"),
            Tile("Event rate", f"{self.event_rate:.1%}", self.event),
            Tile("Best information value", f"{best.information_value:.2f}", name_text(best.name)),
        ]
        return Document(
            "Column bins",
            f"What each column says of {self.event}",
            sections,
            list(self._verdict()),
            tiles,
            opening=[opening],
            headed=True,
            warnings=self.warnings,
        )

    def to_dict(self) -> dict[str, Any]:
        parts = {
            "target": self.schema.target,
            "positive": self.positive,
            "rows": self.rows,
            "event_rate": self.event_rate,
            "summary": self.summary.reset_index().to_dict("records"),
            "table": self.table.to_dict("records"),
            "repeats": self.repeats.to_dict("records"),
            "bins": self.bins,
            "special_values": self.special_values,
            "left_out": [name for _, name in self.schema.left_out],
            "findings": findings_json(self.findings),
        }
        return dict(plain(parts))

    def __repr__(self) -> str:
        return f"<ColumnBins: {counted(len(self.columns), 'column')}, for {self.event}>"

    @property
    def _telling(self) -> list[BinnedColumn]:
        return [each for each in self.columns if _strength(each) != "none"]

    def _verdict(self) -> Iterator[str]:
        if not self._telling:
            yield f"No column alone says anything of {self.event}."
            return
        best, idle = self.columns[0], len(self.columns) - len(self._telling)
        yield (
            f"{name_text(best.name)} says the most, with an information value of "
            f"{best.information_value:.2f} and a Gini of {best.gini:.2f}."
        )
        if idle:
            yield f"{counted(idle, 'column says', 'columns say')} next to nothing alone."
        if count := len(self.repeats):
            yield f"{counted(count, 'column repeats', 'columns repeat')} a better one."

    def _summary_blocks(self) -> Iterator[Block]:
        rows: list[list[Cell]] = [
            [
                name_text(each.name),
                each.lines.column.kind.value,
                Figure(len(each.lines.texts), str(len(each.lines.texts))),
                _percent(each.missing),
                _decimal(each.information_value, 3),
                _decimal(each.gini, 3),
                _strength(each),
            ]
            for each in self.columns
        ]
        headings = ["Column", "Kind", "Lines", "Missing", "Information value", "Gini", "Strength"]
        caption = "The lines were chosen on these same rows, so the figures are a little high."
        yield Grid("", headings, rows, caption, sorts=True, spare=(1, 3))
        yield from self.notes
        for each in self.columns:
            if each.chance_value >= _FLATTERED:
                yield (
                    f"{name_text(each.name)} has many levels for so few rows. Grouping them would "
                    f"find an information value of about {each.chance_value:.2f} even in noise."
                )

    def _repeat_blocks(self) -> Iterator[Block]:
        among = f" of the best {MOST_COMPARED:,}" * (len(self.columns) > MOST_COMPARED)
        if self.repeats.empty:
            yield f"No two columns{among} have a correlation of {REPEATS_FROM} or more."
            return
        rows: list[list[Cell]] = [
            [name_text(column), name_text(other), _decimal(by_woe, 2), _decimal(by_rank, 2)]
            for column, other, by_woe, by_rank in self.repeats.itertuples(index=False)
        ]
        caption = (
            f"Each column{among} whose weights of evidence or ranks have a correlation of "
            f"{REPEATS_FROM} or more with a better one's. A card seldom needs both."
        )
        headings = ["Column", "Repeats", "Correlation of evidence", "Correlation of ranks"]
        yield Grid("", headings, rows, caption)

    def _pictures(self) -> Iterator[Block]:
        def gallery(columns: Sequence[BinnedColumn]) -> Gallery:
            return Gallery([Picture("bins", self, options={"column": c.name}) for c in columns])

        key = "The dashed line is the event rate of all rows. Grey bars stand outside the order."
        if len(self.columns) > _MOST_DRAWN:
            key += f" A report draws the best {_MOST_DRAWN} columns."
        yield Note("aside", key, of_pictures=True)
        yield gallery(self.columns[:_MOST_IN_NOTEBOOK])
        if rest := self.columns[_MOST_IN_NOTEBOOK:_MOST_DRAWN]:
            yield Detail(lambda: [gallery(rest)])

    def _line_blocks(self) -> list[Block]:
        return [_lines_grid(self.columns, in_terminal=False)]

    def _printed_lines(self) -> str:
        grid = _lines_grid(self.columns[:_MOST_PRINTED], in_terminal=True)
        more = f" These are the best {_MOST_PRINTED} columns; a report and the JSON have them all."
        caption = grid.caption + more * (len(self.columns) > _MOST_PRINTED)
        return f"{grid_text(grid)}\n{wrapped(caption)}"


def _lines_grid(columns: Sequence[BinnedColumn], *, in_terminal: bool) -> Grid:
    rows = []
    for each in columns:
        lines, total = each.lines, each.lines.rows.sum()
        for at, text in enumerate(lines.texts):
            weight, events, rate = lines.rows[at], lines.weights[at, 1], lines.rates[at, 0]
            row: list[Cell] = [
                "" if at else name_text(each.name),
                shortened(text, _LONGEST_LINE) if in_terminal else text,
                Figure(weight, amount_text(weight)),
                _percent(weight / total),
                Figure(events, amount_text(events)),
                _percent(rate),
                _decimal(each.woe[at], 2) if weight else "",
            ]
            if not in_terminal:
                bar = Figure(rate, f"{rate:.1%}", bar=[(RISK, rate), (FAINT, 1 - rate)])
                row.insert(-1, bar if weight else "")
            rows.append(row)
    headings = ["Column", "Line", "Rows", "Share", "Events", "Event rate"]
    headings += ["WoE"] if in_terminal else ["", "WoE"]
    caption = "A line's weight of evidence (WoE) is above 0 where events are rarer than overall."
    return Grid("", headings, rows, caption, grouped=True, spare=(4, 3))


def _strength(column: BinnedColumn) -> str:
    return next(word for low, word in _STRENGTHS.items() if max(column.information_value, 0) >= low)


def _percent(share: float) -> Cell:
    return "" if np.isnan(share) else Figure(share, f"{share:.1%}")


def _decimal(value: float, places: int) -> Cell:
    return "" if np.isnan(value) else Figure(value, f"{value:z.{places}f}")
