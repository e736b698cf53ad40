"""The ways to read a file: whole, in batches, or as a plain frame."""

from __future__ import annotations

import errno
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from clearwood.errors import ClearwoodError, option, suggestion, warn
from clearwood.io.options import ReadOptions, names_meant
from clearwood.parallel import progress

if TYPE_CHECKING:
    import pandas as pd

    from clearwood.data.conventions import Conventions
    from clearwood.data.schema import Schema
    from clearwood.io.inference import TypeInference
    from clearwood.io.source import Block, Source

_DEFAULTS = ReadOptions()
STANDARD_INPUT = "-"
_SIGNATURES = {
    "parquet": rb"PAR1",
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "sav": rb"\$FL[23]",
    "por": rb"(?s).{456,480}SPSSPORT",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "arff": rb"(?i)(?:\s|%.*\n)*+@relation\s",
}
_SUFFIXES = {".arff": "arff", ".por": "por", ".names": "c45"}
_MODULES = dict.fromkeys(["sas7bdat", "xport", "sav", "por", "dta"], "statistical")
_TEXT_FORMATS = ("delimited", "arff", "c45")
_ONLY_FOR = {"sheet": ["excel"], "delimiter": ["delimited"], "skip": ["delimited", "excel"]}


@dataclass(frozen=True)
class Reading:
    frame: pd.DataFrame
    notes: tuple[str, ...]  # how the file was read
    warnings: tuple[str, ...]  # what the user must look at
    target: str | None  # the class column, where the format has one
    conventions: Conventions  # which the frame carries too


@dataclass(frozen=True)
class Batch:
    frame: pd.DataFrame
    given: pd.DataFrame  # the same rows, as the user wrote them
    notes: tuple[str, ...]  # only those that no earlier batch had
    warnings: tuple[str, ...]
    done: float  # the share of the file read so far


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    skip: int | None = None,
    sheet: str | int | None = None,
    missing: str | Iterable[str] | Mapping[str, str | Iterable[str]] = (),
    categorical: str | Iterable[str] = (),
    text: str | Iterable[str] = (),
    dates: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Parquet, Excel, SAS, SPSS, Stata, ARFF or C4.5 file into a pandas frame.

    Whatever the file leaves in doubt is issued as a `ClearwoodWarning` that names the remedy.

    Parameters
    ----------
    path : str or path-like
        The file, which may be compressed or in a zip archive. ``"-"`` is standard input.
    encoding : str, default=None
        A Python codec, such as ``"cp1251"``. UTF-8, UTF-16 and Windows-1252 are recognised.
    delimiter : str, default=None
        One character, or its name. A comma, semicolon, tab, pipe or space is recognised.
    decimal : {".", ","}, default=None
        The decimal mark, where the file does not settle what ``1,234`` means.
    skip : int, default=None
        The number of lines above the header. 0 insists that the first line is the header.
    sheet : str or int, default=None
        A workbook's sheet, by name or by position from 1. ``None`` is the widest.
    missing : str, list of str or dict, default=()
        More spellings of a missing value, such as ``"unknown"`` or ``"-999"``. A dict gives
        them by column: ``{"pulse": ["0"]}``.
    categorical : str or list of str, default=()
        Columns to keep as text, as they are spelled.
    text : str or list of str, default=()
        Columns of free text, beside those that are found. Their cells stay exactly as written.
    dates : str, default=None
        ``"day-first"``, ``"month-first"`` or a ``strptime`` format.

    Returns
    -------
    DataFrame
        Columns of numbers, dates and text, ready for any estimator's ``fit``. Its ``attrs`` say
        how it was read, so that the model takes ``missing`` and the file's spellings with it.

    Examples
    --------
    >>> import clearwood as cw
    >>> frame = cw.read_table("examples/penguins.csv", categorical="year")
    >>> frame.shape, frame["year"][0]
    ((344, 8), '2007')
    """
    layout = {"encoding": encoding, "delimiter": delimiter, "decimal": decimal, "skip": skip}
    options = ReadOptions.of(missing, categorical, text, sheet=sheet, dates=dates, **layout)
    reading = read_file(path, options)
    names = list(reading.frame.columns)
    for role in ("categorical", "text"):
        for name in names_meant(getattr(options, role), names):
            if name not in names:
                raise ClearwoodError(
                    f"{role} names {name!r}, which is not a column. {suggestion(name, names)}"
                )
    for message in reading.warnings:
        warn(message)
    return reading.frame


def read_file(
    path: str | os.PathLike[str],
    options: ReadOptions = _DEFAULTS,
    *,
    target: str | None = None,
    schema: Schema | None = None,
    unused: Collection[str] = (),
    own_target: bool = False,
) -> Reading:
    """Read a whole file. With ``schema``, columns are read by a model's kinds and levels.

    Those among them that are ``unused`` may hold anything.
    With ``own_target`` and no ``target``, the class column that the format declares is the target.
    """
    source, inference = open_source(path, options, target, schema, None, unused)
    with progress("Reading", 1.0) as source.advance:
        (block,) = blocks_of(source)
        if own_target and target is None:
            inference.target = source.target
        frame = inference.frame(block)
    del block
    release_memory()
    remarks = source.notes.take(), source.warnings.take()
    (conventions := source.conventions()).attach(frame)
    return Reading(frame, *remarks, source.target, conventions)


def release_memory() -> None:
    """Arrow keeps what it has freed, which NumPy cannot use."""
    import pyarrow as pa

    pa.default_memory_pool().release_unused()


def read_batches(
    path: str | os.PathLike[str],
    options: ReadOptions = _DEFAULTS,
    *,
    schema: Schema,
    unused: Collection[str] = (),
    rows: int = 100_000,
    typed: Iterable[str] = (),
) -> Iterator[Batch]:
    """Read a file for a model to score: CSV and Parquet in flat memory, ``rows`` at a time.

    Columns that the model lacks stay text, but those in ``typed`` may be numbers or dates.
    """
    source, inference = open_source(path, options, None, schema, rows, unused)
    inference.typed = frozenset(typed)
    for block in blocks_of(source):
        frame, given = inference.frame(block), inference.given(block)
        yield Batch(frame, given, source.notes.take(), source.warnings.take(), source.done)


def open_source(
    path: str | os.PathLike[str],
    options: ReadOptions,
    target: str | None,
    schema: Schema | None,
    rows: int | None,
    unused: Collection[str] = (),
) -> tuple[Source, TypeInference]:
    from clearwood.io.inference import TypeInference
    from clearwood.io.source import Source

    expected = schema.as_given().names if schema else () if target is None else (target,)
    file = Path(os.path.expanduser(path))  # noqa: PTH111
    piped = os.fspath(path) == STANDARD_INPUT
    source = Source(file, options, frozenset(expected), rows, schema, is_standard_input=piped)
    return source, TypeInference(source, target, unused)


def blocks_of(source: Source) -> Iterator[Block]:
    from clearwood.io.layout import no_rows
    from clearwood.io.opening import on_disk

    empty, path = True, str(source.path)
    if not source.is_standard_input and not source.path.exists():
        raise ClearwoodError(f"There is no file {path!r}. Check the name and the folder.")
    if not source.is_standard_input and source.path.is_dir():
        raise ClearwoodError(f"{path!r} is a folder. Name a file that holds the table.")
    try:
        with on_disk(source):
            form = source.format = _format_of(source)
            for name, forms in _ONLY_FOR.items():
                if (value := getattr(source.options, name)) is not None and form not in forms:
                    source.warnings.add(
                        f"{option(name, value)} means nothing for a file of this format."
                    )
            reader = import_module(f"{__package__}.{_MODULES.get(form, form)}")
            with on_disk(source, unpacked=form not in _TEXT_FORMATS):
                for block in reader.blocks(source):
                    empty = False
                    yield block
    except UnicodeError:
        raise ClearwoodError(
            f"{source} is not {source.options.encoding or 'UTF-8, UTF-16 or Windows-1252'} text "
            f"throughout. Name its encoding with {option('encoding')}, or save it again as UTF-8."
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        reason = getattr(error, "strerror", None) or f"the file is damaged ({error})"
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            reason += ". Make room for a temporary copy, or name another folder in TMPDIR"
        raise ClearwoodError(f"Cannot read {path!r}: {reason}.") from None
    if empty:
        raise no_rows(source)


def _format_of(source: Source) -> str:
    """Contents count for more than the name."""
    from clearwood.io.opening import open_bytes

    with open_bytes(source, source.path) as (contents, _):
        start, suffix = contents.read(1 << 16), Path(contents.name).suffix.lower()
    if not start:
        raise ClearwoodError(f"{source} is empty. Check how it was exported.")
    for form, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return form
    if suffix in (".data", ".test") and source.path.with_suffix(".names").exists():
        return "c45"
    return _SUFFIXES.get(suffix, "delimited")
