"""What a user can say about a file, where the file does not speak for itself."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from clearwood.errors import ClearwoodError, option

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


def several(given: Any) -> tuple[str, ...]:
    """One name or many, as texts."""
    many = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if many else (str(given),)


def names_meant(texts: Iterable[str], names: Collection[str]) -> list[str]:
    """Each text is one of the names, or else several with commas between."""
    stripped = (text.strip() for text in texts)
    return [
        part.strip() for text in stripped for part in ([text] if text in names else text.split(","))
    ]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """``None`` leaves the choice to the reader, which reports what it chose."""

    encoding: str | None = None
    delimiter: str | None = None  # one character, or its name
    decimal: str | None = None
    skip: int | None = None  # lines above the header; 0 insists that the first line is the header
    sheet: str | int | None = None  # a name, or a position from 1
    missing: tuple[str, ...] = ()  # more spellings of a missing value, or COLUMN=SPELLING
    missing_in: tuple[tuple[str, str], ...] = ()  # a column, and a spelling that holds only there
    categorical: tuple[str, ...] = ()  # columns to keep as text
    text: tuple[str, ...] = ()  # columns of free text, whose cells stay exactly as they are
    dates: str | None = None  # day-first, month-first or a strptime format

    @classmethod
    def of(cls, missing: Any, categorical: Any, text: Any = (), **others: Any) -> Self:
        """From a user's arguments: one value or several, and for ``missing`` a dict by column."""
        by_column = missing if isinstance(missing, Mapping) else {}
        return cls(
            missing=() if isinstance(missing, Mapping) else several(missing),
            missing_in=tuple(
                (name, text) for name in by_column for text in several(by_column[name])
            ),
            categorical=several(categorical),
            text=several(text),
            **others,
        )

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError:
                raise ClearwoodError(
                    f"{option('encoding', self.encoding)} is unknown. Try utf-8, utf-16 or cp1252."
                ) from None
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ClearwoodError(
                f"{option('delimiter', self.delimiter)} is not a separator. "
                f"Give one character, or one of {', '.join(SEPARATORS)}."
            )
        if self.decimal not in (None, ".", ","):
            raise ClearwoodError(
                f"{option('decimal', self.decimal)} is not a decimal mark. Give '.' or ','."
            )
        if self.skip is not None and (not isinstance(self.skip, int) or self.skip < 0):
            raise ClearwoodError(
                f"{option('skip', self.skip)} is not a number of lines. Give 0 or more."
            )
        if self.dates is None or self.date_format is not None:
            return
        from clearwood.data.text.dates import DAY_FIRST, MONTH_FIRST  # which imports pandas

        if self.dates not in (DAY_FIRST, MONTH_FIRST):
            raise ClearwoodError(
                f"{option('dates', self.dates)} is unknown. "
                f"Give {DAY_FIRST}, {MONTH_FIRST} or a format such as %d.%m.%Y."
            )

    @property
    def separator(self) -> str | None:
        if self.delimiter is None:
            return None
        return {**SEPARATORS, "\\t": "\t"}.get(self.delimiter, self.delimiter)

    @property
    def date_format(self) -> str | None:
        return self.dates if self.dates and "%" in self.dates else None
