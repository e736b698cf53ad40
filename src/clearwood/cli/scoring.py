"""Scoring a file a batch at a time, and writing the scores."""

import gzip
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from clearwood.cli.loading import announce, columns_named, read_options
from clearwood.cli.options import FileOptions
from clearwood.cli.terminal import tell
from clearwood.data.files import read_batches
from clearwood.errors import ClearwoodError, counted, warn
from clearwood.models.model import Model
from clearwood.work import progress
from clearwood.writing import replacing

# Text that a spreadsheet would run: it starts as a formula does, and is no number or bare sign.
_FORMULA = r"(?![+-]+$|[+-][$€£¥]?\s?[\d.,'\s]+([eE][+-]?\d+)?\s?[%$€£¥]?$)'*[=+\-@\t\r]"


def scored_batches(model: Model, data: Path, options: FileOptions) -> Iterator[Any]:
    with progress("Scoring", 1.0) as advance:
        for batch in read_batches(data, read_options(options, model.schema), schema=model.schema):
            announce(batch)
            ignored = columns_named(options.ignore, list(batch.given.columns), "--ignore")
            yield with_scores(batch.given.drop(columns=ignored), scores(model, batch.frame))
            advance(min(batch.done, 0.999))


def scores(model: Model, frame: Any) -> Any:
    probabilities = model.predict_proba(frame)
    scored = pd.DataFrame(probabilities, columns=model.schema.probability_names)
    scored.insert(0, "prediction", model.classes.take(model.decide(probabilities)))
    return scored


def with_scores(given: Any, scored: Any) -> Any:
    renamed: dict[str, str] = {}
    for name in scored.columns.intersection(given.columns):
        renamed[name] = f"{name}_input"
        while renamed[name] in given.columns:
            renamed[name] += "_"
        warn(f"The table's own column {name!r} is written as {renamed[name]!r}.")
    return pd.concat([given.rename(columns=renamed).reset_index(drop=True), scored], axis=1)


def write_scores(
    batches: Iterable[Any], output: Path | None, as_json: bool, verbatim: bool
) -> None:
    if output is None:
        _write(batches, sys.stdout, as_json, verbatim)
        return
    if output.suffix.lower() in (".parquet", ".xls", ".xlsx"):
        raise ClearwoodError(f"Predictions are written as CSV. Name it {output.stem}.csv instead.")
    opener = gzip.open if output.suffix.lower() == ".gz" else open
    with replacing(output) as draft, opener(draft, "wt", encoding="utf-8", newline="") as file:
        rows = _write(batches, file, as_json, verbatim)
    tell(f"Wrote {counted(rows, 'prediction')} to {output}.")


def _write(batches: Iterable[Any], file: TextIO, as_json: bool, verbatim: bool) -> int:
    rows = 0
    for batch in batches:
        if as_json:
            records = batch.to_json(orient="records", date_format="iso", double_precision=15)
            file.write(("," if rows else "[") + records[1:-1])
        else:
            shown = batch if verbatim else _as_text(batch)
            shown.to_csv(file, index=False, header=not rows, lineterminator="\n")
        rows += len(batch)
    file.write("]\n" if as_json else "")
    return rows


def _as_text(frame: Any) -> Any:
    """Put an apostrophe before each cell that a spreadsheet would take for a formula."""

    def guarded(cells: Any) -> Any:
        if cells.dtype.kind != "O":
            return cells
        found = pd.Series(cells.dropna().unique()).astype(str).astype(object)
        risky = found[found.str.match(_FORMULA)]
        return (
            cells.astype(object).mask(cells.isin(risky), "'" + cells.astype(str))
            if len(risky)
            else cells
        )

    frame = pd.concat([guarded(cells) for _, cells in frame.items()], axis=1)
    return frame.set_axis(guarded(pd.Series(frame.columns, dtype=object)), axis=1)
