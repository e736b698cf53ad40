"""The spellings that a user says mark a missing value: in every column, or in one."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from clearwood.data.conventions import Conventions
from clearwood.data.free_text.finding import is_free_text
from clearwood.data.schema import Schema
from clearwood.errors import ClearwoodError, option, suggestion, warn
from clearwood.io.options import ReadOptions, names_meant


class Missing:
    def __init__(self, options: ReadOptions, trained: Schema | None) -> None:
        self._options = options
        self.everywhere = options.missing
        self.by_column = (*options.missing_in, *(trained.missing_by_column if trained else ()))
        self.met: dict[tuple[str, str], None] = {}  # see `record`

    def of(self, name: str) -> frozenset[str]:
        own = [spelling for column, spelling in self.by_column if column == name]
        own += [text[len(name) + 1 :] for text in self.everywhere if text.startswith(f"{name}=")]
        return frozenset(spelling.strip() for spelling in (*self.everywhere, *own))

    def declare(self, name: str, spellings: Iterable[str]) -> None:
        """Add those that the file itself declares for a column."""
        self.by_column = tuple(dict.fromkeys([*self.by_column, *((name, s) for s in spellings)]))

    def record(self, name: str, spellings: Iterable[str]) -> None:
        """Note words or codes that were read as missing unasked, for a model to remember."""
        told = self.of(name)
        self.met |= dict.fromkeys((name, text) for text in spellings if text and text not in told)

    def settle(self, names: Collection[str]) -> Iterator[str]:
        """Tell COLUMN=SPELLING from a spelling such as <=0 by the file's names; yield warnings."""
        for name, _ in self._options.missing_in:
            if name not in names:
                raise ClearwoodError(
                    f"missing names {name!r}, which is not a column. {suggestion(name, names)}"
                )
        for text in self.everywhere:
            if meant := [name for name in names if "=" in text and text.startswith(f"{name}=")]:
                name = max(meant, key=len)
                self.by_column += ((name, text[len(name) + 1 :]),)
                self.everywhere = tuple(other for other in self.everywhere if other != text)
            elif typed := re.match(r"(\w[^=<>]*)=.", text):
                yield (
                    f"{option('missing', text)} was taken for a whole cell, as there is no column "
                    f"{typed[1]!r}. {suggestion(typed[1], names)}"
                )


def without_missing(
    frame: Any, options: ReadOptions, known: Conventions, trained: Schema | None = None
) -> tuple[Any, Conventions]:
    """A frame that is in memory already, with these spellings blanked, and its conventions."""
    if not (options.missing or options.missing_in):
        return frame, known
    missing, frame = Missing(options, None), frame.copy(deep=False)
    for message in missing.settle(list(frame.columns)):
        warn(message)
    named = names_meant(options.text, frame.columns)
    for name, column in frame.items():
        may_be_found = trained is None and name not in options.categorical
        if name in (trained.text_columns if trained else named) or (
            may_be_found and is_free_text(name, column)
        ):
            continue  # any words can be a message
        texts = list(missing.of(name))
        numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").dropna().tolist()
        if column.dtype.kind in "iufOU" and (found := column.isin([*texts, *numbers])).any():
            frame[name] = column.mask(found)
            if pd.api.types.is_string_dtype(column) and name not in options.categorical:
                with suppress(ValueError):  # that word may be all that kept it from being numbers
                    frame[name] = pd.to_numeric(frame[name])
    return frame, replace(
        known,
        missing_spellings=(*known.missing_spellings, *missing.everywhere),
        missing_by_column=(*known.missing_by_column, *missing.by_column),
    )
