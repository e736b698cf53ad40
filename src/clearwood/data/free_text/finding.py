"""Telling free text from labels, names, addresses and codes, by a sample of a column's cells."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from clearwood.data.free_text.tokens import SIGNS, UNSPACED, character_class

_FEWEST_CELLS = 20
_LOOKED_AT = 300  # cells
_READ = 400  # characters of each
_MOST_LABELS = 1000
# Mean words in a cell: under a header that promises text, in lower case, in any case, in Title
# Case, and the most that a name or an address could have.
_PROMISED, _LOWER, _ANY, _TITLED, _NAME, _ADDRESS = 2, 3.25, 5, 6, 8, 16

_TEXT_HEADER = (
    r"\b(text|message|msg|sms|comment|remark|note|review|description|feedback|body|subject|"
    r"summary|tweet|question|query|complaint|narrative|sentence|headline)s?$"
)
_NAME_HEADER = r"(name|nom|nombre|nome|author|cast|姓名|氏名|名前|名称|ชื่อ)s?\d?$"
_ADDRESS_HEADER = (
    r"(address|addr|street|adresse|anschrift|direcci[oó]n|地址|住所|ที่อยู่)( line)? ?\d?$"
)
_TITLE = r"\b(mr|mrs|ms|miss|master|dr|prof|herr|frau|mme|sra?)\b"
_DATE = r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*\b(19|20)\d\d\b"
_STREET = (
    r"\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|boulevard|way|court|ct|place|square|"
    r"apt|flat|suite|box|rue|via|calle|avenida|rua|ulica|ul|ул|улица|شارع)\b|"
    r"\bд\. ?\d|"
    r"(stra(ss|ß)e|str\.|weg|platz|gasse|straat|gatan?)\b|ถนน|ซอย|แขวง|ตำบล|"
    r"[市区區县縣町].*([路街道].*\d|\d.*[号號丁番-])|[시구군] .*[로길동가리] ?(지하)?\d"
)
_BROWSER = r"^\w+/\d[\d.]* ?\("
_NUMBERED = r"^\d+\w?,? |\b\d{4,6}\b\D{0,25}$"  # a house number first, or a postal code last


def is_free_text(name: str, series: Any) -> bool:
    """Whether the cells are mostly sentences or phrases of their own. Categories never are."""
    if series.dtype.kind not in "OU" or isinstance(series.dtype, pd.CategoricalDtype):
        return False
    cells = _sample(series)
    is_sparse = 2 * cells.total() < _LOOKED_AT < len(series)
    if is_sparse and (not cells or _have_words(cells)):
        cells = _sample(series[series.notna() & (series != "")])
    if 2 * len(cells) < _FEWEST_CELLS or not _have_words(cells):
        return False
    return _is_prose(name, [cell[:_READ] for cell in cells]) and _seldom_repeats(series)


def _sample(series: Any) -> Counter[str]:
    """At random, since every nth row of a table that repeats itself may be the same one."""
    cells = series.array
    if len(cells) > _LOOKED_AT:
        cells = cells.take((_shares() * len(cells)).astype(int))
    texts = Counter(filter(str.__instancecheck__, np.asarray(cells, object).tolist()))
    del texts[""]
    return texts


@cache
def _shares() -> Any:
    return np.random.default_rng(0).random(_LOOKED_AT)


def _have_words(cells: Collection[str]) -> bool:
    """A quick test, which most columns of levels and ids fail."""
    joined = "".join(cells)
    return joined.count(" ") >= len(cells) or not joined.isascii()


def _seldom_repeats(series: Any) -> bool:
    """Unlike labels, however long. Stock answers, or copies of whole rows, are allowed for."""
    texts = series.dropna()
    texts = texts.astype(str) if texts.dtype == object else texts
    if len(texts) > 10 * _MOST_LABELS and texts.iloc[: 10 * _MOST_LABELS].nunique() > _MOST_LABELS:
        return True
    counts = texts.value_counts().drop("", errors="ignore").to_numpy()
    rows, distinct = counts.sum(), len(counts)
    if distinct < _MOST_LABELS / 10:
        return bool(rows >= _FEWEST_CELLS and distinct >= 0.6 * rows)
    return bool(distinct > min(_MOST_LABELS, 0.2 * rows) or (counts == 1).mean() > 0.6)


def _is_prose(name: str, cells: list[str]) -> bool:
    word, unspaced = _expressions()
    chunks = [re.sub(r"\S*(://|@|www\.)\S*", "0", cell).split() for cell in cells]
    words = [[found[1] for each in row if (found := word.fullmatch(each))] for row in chunks]
    characters = [unspaced.findall(" ".join(row)) for row in chunks]
    spaced = [each for row in words for each in row]
    # A word of Chinese or Japanese has about two characters, and one of Thai three.
    count = len(spaced) + sum(1 / 3 if c < "\u1800" else 1 / 2 for row in characters for c in row)
    mean = count / len(cells)
    if mean < _PROMISED or count < 0.5 * sum(map(len, chunks)):
        return False
    held = Counter(e.lower() for w, c in zip(words, characters, strict=True) for e in {*w, *c})
    if sum(rows for rows in held.values() if rows > 1) < 0.15 * held.total():
        return False  # codes: nothing recurs that could be learned from

    def share(expression: str) -> float:
        return _mean(re.search(expression, cell, re.IGNORECASE) is not None for cell in cells)

    header = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.\s]+", " ", name).lower().strip()
    lower, titled = _mean(map(str.islower, spaced)), _mean(map(str.istitle, spaced))
    if 2 * len(spaced) < count:
        lower = titled = 0
    if share(_BROWSER) > 0.7 or (titled > 0.8 and share("[,;]") > 0.7):  # or a list of names
        return False
    if mean >= _ADDRESS:
        return True
    if re.search(_ADDRESS_HEADER, header) or (mean < _NAME and re.search(_NAME_HEADER, header)):
        return False
    if mean < _NAME and max(share(_TITLE), share(_DATE)) > 0.7:
        return False
    if share(r"\d") > 0.7:
        street, numbered = share(_STREET), share(_NUMBERED)
        if titled > 0.5 or street > 0.8 or min(street, numbered) > 0.4:
            return False
        if lower < 0.3 and numbered > 0.8:
            return False
    if titled > 0.6:
        return mean >= _TITLED and share(",") < 0.7
    return bool(re.search(_TEXT_HEADER, header)) or mean >= (_LOWER if lower > 0.6 else _ANY)


def _mean(flags: Iterable[bool]) -> float:
    listed = list(flags)
    return sum(listed) / max(len(listed), 1)


@cache
def _expressions() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """A word with any marks around it, and a character of an unspaced script."""
    unspaced = character_class(UNSPACED)
    letter = rf"[^\x00-@\[-`{{-\xbf\u2000-\u2bff{unspaced}{character_class(SIGNS)}]"
    marks = r"[!-/:-@\[-`{-\xbf\u2000-\u2bff]"
    word = rf"{marks}*+({letter}++)(?:['\u2019-]{letter}++)?\d?{marks}*"
    return re.compile(word), re.compile(f"[{unspaced}]")
