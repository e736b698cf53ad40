"""``predict``: scoring a table a batch at a time, here or on a cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from clearwood import checks
from clearwood.arrays import Floats
from clearwood.data.schema import Kind
from clearwood.data.table import Table
from clearwood.errors import counted, warn
from clearwood.io.row_text import csv_header, csv_rows, json_objects
from clearwood.io.score_files import check_format, score_file
from clearwood.models.model import Model
from clearwood.models.reasons import Reasoner
from clearwood.parallel import progress
from clearwood.workflow.cluster import cluster_client
from clearwood.workflow.options import FileOptions, grouped, is_path
from clearwood.workflow.reading import batches_of, ignored_columns, read_model
from clearwood.workflow.remarks import note, watching
from clearwood.writing import check_writable

# Not a code with leading zeros, nor an id too long for a float.
_PLAIN_NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?"
_NAMED_BY_USER = ("prediction", "tier", "reason_")  # scores that stay text, even as "7" or "NA"


def predict(
    model: Any,
    data: Any,
    *,
    output: Any = None,
    reasons: int | None = None,
    segment: bool = False,
    contributions: bool = False,
    json: bool = False,
    verbatim: bool = False,
    cluster: Any = None,
    **options: Any,
) -> pd.DataFrame | None:
    """Score a table: its own columns, then the prediction, the probabilities, any points and tier.

    Parameters
    ----------
    model : Model, fitted estimator or path
        What scores the rows.
    data : path or data frame
        The rows. A file is read as the model's own was, a batch at a time.
    output : path, default=None
        Where to stream the table, as CSV and in flat memory. A name that ends in ``.gz``, ``.bz2``,
        ``.xz`` or ``.zst`` is compressed, and ``"-"`` is standard output.
    reasons : int, default=None
        Adds so many main reasons for each row's risk, and their codes if the model has any.
    segment : bool, default=False
        Adds each row's leaf or rule, as :func:`show` numbers it.
    contributions : bool, default=False
        Adds each used column's Shapley value, as :func:`contributions` gives it, under the name
        ``contribution_COLUMN``, and then ``contribution_(base)``.
    json : bool, default=False
        Writes JSON to ``output``, a row to an object.
    verbatim : bool, default=False
        Puts no ``'`` before text in the CSV that a spreadsheet would run.
    cluster : str or Dask client, default=None
        Scores the batches on a cluster: ``"local"``, or a scheduler's address.
    **options : dict
        The reading options of :func:`fit`. Columns in ``ignore`` are left out of the table.

    Returns
    -------
    DataFrame, or None with ``output``

    Examples
    --------
    >>> import clearwood as cw
    >>> fitted = cw.fit("examples/buys_computer.csv", "buys_computer", learner="id3")
    >>> cw.predict(fitted, "examples/buys_computer.csv")["prediction"][:3].tolist()
    ['no', 'no', 'yes']
    """
    [reading] = grouped(options, FileOptions)
    path = None if output is None or str(output) == "-" else Path(output)
    check_writable(path, model, data)
    if path is not None:
        check_format(path, json)
    with watching(reading):
        scorer = Scorer(read_model(model), json, verbatim, segment, reasons, contributions)
        with cluster_client(cluster) as client:
            batches = _batches(scorer, data, reading)
            if output is None:
                parts = list(_scored(Scorer.frame, scorer, batches, client))
                table = pd.concat(parts, ignore_index=True)
                if is_path(data):
                    own = [name for name in scorer.names if name.startswith(_NAMED_BY_USER)]
                    return table.apply(
                        lambda cells: cells if cells.name in own else _as_read(cells)
                    )
                return table.set_axis(data.index) if isinstance(data, pd.DataFrame) else table
            scored = _scored(Scorer.score, scorer, batches, client)
            if path is None:
                _write(scored, sys.stdout.buffer, json)
                return None
            with score_file(path) as file:
                rows = _write(scored, file, json)
    note(f"Wrote {counted(rows, 'prediction')} to {output}.")
    return None


class ScoredBatch(NamedTuple):
    """One batch's part of the output."""

    rows: int
    text: bytes  # UTF-8, whatever the encoding of the terminal


class EncodedBatch(NamedTuple):
    """Read and checked: no warning is left to give, so any worker can score it."""

    table: Table
    given: Any  # the cells to write beside the scores
    first: bool
    unknown: dict[str, Any]  # the column that names the values which training never saw


@dataclass(frozen=True)
class Scorer:
    model: Model
    as_json: bool
    verbatim: bool
    segment: bool = False
    reasons: int | None = None
    contributions: bool = False

    @property
    def names(self) -> list[str]:
        """Of the columns that it adds, but for the last."""
        schema = self.model.schema
        no_rows = Table(schema, np.empty((0, len(schema.columns))))
        extra = self.extra_columns(no_rows, np.empty((0, len(schema.classes))))
        return ["prediction", *schema.probability_names, *extra]

    def extra_columns(self, table: Table, probabilities: Floats) -> dict[str, Any]:
        """Those that follow the probabilities."""
        columns = self.model.scored_columns(table, probabilities)
        if self.segment:  # rules are printed from 1, and a tree's nodes from 0
            columns["segment"] = self.model.segments(table) + (self.model.kind == "rules")
        if self.reasons is not None:
            columns |= self._reasoner.outputs(table, self.reasons)
        if self.contributions:
            from clearwood.explanation.shapley import BASE, shapley_values

            values = shapley_values(self.model, table)
            used = [each.column.name for each in self.model.reader.inputs]
            columns |= {f"contribution_{name}": values[name] for name in (*used, BASE)}
        return columns

    @cached_property
    def _reasoner(self) -> Reasoner:
        from clearwood.models.reason_codes import reasoner_of  # plain scoring needs none of it

        return reasoner_of(self.model)

    def _scores(self, batch: EncodedBatch) -> Any:
        probabilities, codes = self.model.classify(batch.table)
        scores = pd.DataFrame(probabilities, columns=self.model.schema.probability_names)
        scores.insert(0, "prediction", self.model.classes.take(codes))
        return scores.assign(**self.extra_columns(batch.table, probabilities), **batch.unknown)

    def frame(self, batch: EncodedBatch) -> Any:
        return pd.concat([_typed(batch, self.model), self._scores(batch)], axis=1)

    def score(self, batch: EncodedBatch) -> ScoredBatch:
        if self.as_json:
            scored = self.frame(batch)
            return ScoredBatch(len(scored), (b"[" if batch.first else b",") + json_objects(scored))
        scored = pd.concat([batch.given, self._scores(batch)], axis=1)
        header = csv_header(scored, verbatim=self.verbatim) if batch.first else b""
        return ScoredBatch(len(scored), header + csv_rows(scored, verbatim=self.verbatim))


def _typed(batch: EncodedBatch, model: Model) -> Any:
    """The cells as given, but the model's numeric columns as the numbers that it read."""
    numbers = {
        column.name: batch.table.values[:, at]
        for at, column in enumerate(batch.table.schema.columns)
        if column.kind is Kind.NUMERIC
    }
    for name in model.reader.unused_names & numbers.keys() & set(batch.given):
        if np.isnan(numbers[name]).all() and batch.given[name].astype(str).str.strip().ne("").any():
            del numbers[name]  # it may hold words, which are kept
    return pd.DataFrame(
        {
            name: cells if cells.dtype.kind in "iuf" else numbers.get(name, cells)
            for name, cells in batch.given.items()
        }
    )


def _as_read(column: Any) -> Any:
    """A file's own cells come as text. In a frame, a blank is missing and a number is a number."""
    if not pd.api.types.is_string_dtype(column):
        return column
    cells = column.mask(column.isin(["", "NA"]))
    known = cells.dropna()
    is_numeric = len(known) and known.str.fullmatch(_PLAIN_NUMBER).all()
    return pd.to_numeric(cells.astype(object)) if is_numeric else column.mask(column == "")


def _scored(
    score: Callable[[Scorer, EncodedBatch], Any],
    scorer: Scorer,
    batches: Iterator[EncodedBatch],
    client: Any,
) -> Iterator[Any]:
    if client is None:
        return (score(scorer, batch) for batch in batches)
    from clearwood.distributed.tasks import streamed

    return streamed(client, score, scorer, batches)


def _batches(scorer: Scorer, data: Any, options: FileOptions) -> Iterator[EncodedBatch]:
    model, schema = scorer.model, scorer.model.schema
    taken = scorer.names
    batches = batches_of(data, options, schema, model.reader.unused_names)
    check = checks.RowCheck(model.reader.expected)
    taken += check.unknown.output_columns()
    with progress("Scoring", 1.0) as advance:
        for number, batch in enumerate(batches):
            ignored = ignored_columns(options, list(batch.given.columns))
            given = _with_free_names(batch.given.drop(columns=ignored), taken)
            table = model.encode(batch.frame, check=check)
            yield EncodedBatch(table, given, not number, check.unknown.output_columns())
            advance(min(batch.done, 0.999))
    checks.announce(check.findings())


def _with_free_names(given: Any, taken: list[str]) -> Any:
    """The table's own columns, under names that the scores do not take."""
    renamed: dict[str, str] = {}
    for name in given.columns.intersection(taken):
        renamed[name] = f"{name}_input"
        while renamed[name] in given.columns:
            renamed[name] += "_"
        warn(f"The table's own column {name!r} is written as {renamed[name]!r}.")
    return given.rename(columns=renamed).reset_index(drop=True)


def _write(batches: Iterable[ScoredBatch], file: BinaryIO, as_json: bool) -> int:
    rows = 0
    for batch in batches:
        file.write(batch.text)
        rows += batch.rows
    file.write(b"]\n" if as_json else b"")
    return rows
