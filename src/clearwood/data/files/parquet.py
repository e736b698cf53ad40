"""Parquet, through DuckDB."""

import glob
from collections.abc import Iterator
from typing import Any

import duckdb
import pandas as pd

from clearwood.data.files.source import Block, Source
from clearwood.errors import ClearwoodError

DUCKDB_CONFIG = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_VECTOR = 2048  # DuckDB hands over rows in vectors of at most this many


def blocks(source: Source) -> Iterator[Block]:
    source.unit = "row"
    source.notes.add("Read as Parquet.")
    pattern = glob.escape(str(source.path.resolve()))  # DuckDB takes every path for a pattern
    try:
        with duckdb.connect(config=dict(DUCKDB_CONFIG)) as connection:
            connection.execute("SET enable_progress_bar = false")
            counts = connection.execute("SELECT num_rows FROM parquet_file_metadata(?)", [pattern])
            total = counts.fetchall()[0][0]
            result = connection.execute(
                "SELECT * FROM read_parquet(?, hive_partitioning = false)", [pattern]
            )
            size, start = source.batch_rows or total, 0
            # A vector may be short, so only one for each row is sure to hold the whole file.
            vectors = -(-size // _VECTOR) if source.batch_rows else total
            while total and len(chunk := result.fetch_df_chunk(vectors)):
                # pandas saves the row numbers of a filtered frame under this name.
                chunk = chunk.drop(columns="__index_level_0__", errors="ignore")
                for offset in range(0, len(chunk), size):
                    part = chunk.iloc[offset : offset + size].reset_index(drop=True)
                    lines = range(start + 1, start + len(part) + 1)
                    start += len(part)
                    source.done = start / total
                    yield Block(
                        list(part.columns),
                        [plain_column(column) for _, column in part.items()],
                        lines,
                    )
    except duckdb.Error as error:
        reason = str(error).splitlines()[0]
        raise ClearwoodError(
            f"{source} is not a whole Parquet file ({reason}). Export or copy it again."
        ) from None


def plain_column(column: Any) -> Any:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return column.dt.tz_convert(None)
    return column
