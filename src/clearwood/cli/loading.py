"""From a path and its options to an encoded table, saying how it was read."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from clearwood.cli.options import FileOptions, TableOptions
from clearwood.cli.terminal import tell
from clearwood.data.encode import encode
from clearwood.data.files import Batch, Reading, ReadOptions, read_file
from clearwood.data.files.levels import Finder, spelled
from clearwood.data.files.numbers import GAPS, looks_like_number
from clearwood.data.files.options import names_meant
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.data.table import Table
from clearwood.errors import ClearwoodError, counted, suggestion, warn
from clearwood.models.text import name_text, shares_text


@dataclass(frozen=True)
class Loaded:
    table: Table
    frame: Any  # as read, with every column
    notes: tuple[str, ...]  # how it was read


def load(path: Path, options: TableOptions, *, reserved: Collection[str] = ()) -> Loaded:
    """A table to learn from. ``reserved`` columns have another use, and are not learned from."""
    reading = read_file(path, read_options(options), target=options.target)
    announce(reading)
    names = list(reading.frame.columns)
    if (target := options.target or reading.target) is None:
        raise ClearwoodError(f"Name the column to predict with --target. {suggestion('', names)}")
    if options.target is None:  # the file named it, and labels are read more strictly than cells
        reading = read_file(path, read_options(options), target=target)
    loaded = encode_reading(reading, options, column_named(target, names, "--target"), reserved)
    notes = table_notes(loaded.table)
    for note in notes:
        tell(note)
    return replace(loaded, notes=(*reading.notes, *notes))


def encode_reading(
    reading: Reading, options: TableOptions, target: str | None, reserved: Collection[str] = ()
) -> Loaded:
    frame, names = reading.frame, list(reading.frame.columns)
    weight = options.weight and column_named(options.weight, names, "--weight")
    unused = {target, weight, *reserved, *columns_named(options.ignore, names, "--ignore")}
    orders = {
        name: order
        for name, order in level_orders(options).items()
        if column_named(name, names, "--ordinal") not in unused
    }
    learned = frame[[name for name in names if name not in unused]].copy(deep=False)
    if not len(learned.columns):
        raise ClearwoodError(
            "The table has no columns to learn from beside the target. Check --ignore, and "
            "whether the file needs another --delimiter."
        )
    for name, order in orders.items():
        learned[name] = _as_listed(frame[name], order)
    categorical = columns_named(options.categorical, names, "--categorical")
    table = encode(
        learned,
        frame[target] if target else np.arange(len(frame)) % 2,
        frame[weight] if weight else None,
        categorical=[name for name in categorical if name not in unused],
        ordinal=orders,
        check_text=False,  # the reader has, and could name the line
    )
    schema = replace(table.schema, **reading.habits)
    return Loaded(replace(table, schema=schema), frame, reading.notes)


def read_options(options: FileOptions, schema: Schema | None = None) -> ReadOptions:
    """With a model's schema, the spellings of gaps and the date format of training still hold."""
    trained = (schema and schema.date_order) or ""
    return ReadOptions(
        encoding=options.encoding,
        delimiter=options.delimiter,
        decimal=options.decimal,
        skip=options.skip,
        sheet=options.sheet,
        missing=(*(options.missing or ()), *(schema.gap_spellings if schema else ())),
        categorical=(*(options.categorical or ()), *level_orders(options)),
        dates=options.dates or (trained if "%" in trained else None),
    )


def announce(reading: Reading | Batch) -> None:
    for note in reading.notes:
        tell(note)
    for message in reading.warnings:
        warn(message)


def table_notes(table: Table) -> tuple[str, ...]:
    schema, sample = table.schema, Sample.of(table)
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(schema.kinds.tolist()).most_common())
    columns = f"Learning from {counted(len(sample), 'row')} and "
    columns += f"{counted(len(schema.columns), 'column')} ({kinds})"
    if gaps := int(np.isnan(table.values).sum()):
        columns += f", with {counted(gaps, 'missing value')}"
    shares = shares_text(schema, sample.class_totals / sample.class_totals.sum())
    return f"{columns}.", f"Classes of {name_text(schema.target)}: {shares}."


def column_named(name: str, names: list[str], flag: str) -> str:
    if (name := name.strip()) not in names:  # as the header's names are stripped
        raise ClearwoodError(f"{flag}: the table has no column {name!r}. {suggestion(name, names)}")
    return name


def columns_named(given: list[str] | None, names: list[str], flag: str) -> list[str]:
    return [column_named(name, names, flag) for name in names_meant(given or (), names)]


def ignored_columns(options: FileOptions, names: list[str]) -> list[str]:
    """For a file that a model scores. A slip in any option's column is refused, as in training."""
    columns_named(options.categorical, names, "--categorical")
    for name in level_orders(options):
        column_named(name, names, "--ordinal")
    return columns_named(options.ignore, names, "--ignore")


def refuse_overwriting(output: Path | None, *inputs: Path | None) -> None:
    """Checked before the work, so that none of it is lost to a slip in a name."""
    if output is None:
        return
    if not output.resolve().parent.is_dir() or output.is_dir():
        raise ClearwoodError(f"Cannot write {str(output)!r}. Name a file in a folder that exists.")
    if any(other and output.resolve() == other.resolve() for other in inputs):
        raise ClearwoodError(f"{str(output)!r} is named twice, and would be lost. Choose another.")


def level_orders(options: FileOptions) -> dict[str, list[str]]:
    orders = {}
    for text in options.ordinal or ():
        if not (match := re.fullmatch(r'(?:"(.+?)"|([^=]+))=(.+)', text.strip())):
            raise ClearwoodError(f"--ordinal {text!r} must look like size=small,medium,large.")
        [levels] = csv.reader([match[3]], skipinitialspace=True)
        orders[(match[1] or match[2]).strip()] = [level.strip() for level in levels]
    return orders


def _as_listed(column: Any, order: list[str]) -> Any:
    """Cells in the order's own spelling: 2.0 is 2, LOW is low, and NA among numbers is a gap."""
    find = Finder(order)
    gaps = GAPS if all(map(looks_like_number, order)) else ()
    cells = column.dropna().unique().tolist()
    listed = {cell: find(spelled(cell)) for cell in cells if cell not in gaps}
    return column.astype(object).map(listed)
