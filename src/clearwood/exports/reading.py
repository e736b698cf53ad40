"""A model's inputs as tables to look values up in, for targets that hold a column in one type.

``predict`` tells the number 1 from the text "1" and reads both. A target sees a column of levels
either as doubles or as text, so each table lists what every form of a level becomes in that type.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from clearwood.data.float32 import twins
from clearwood.data.free_text.patterns import Pattern
from clearwood.data.free_text.tokens import ACCENTS, DOTTED_I, is_among, variants
from clearwood.data.inputs import Input
from clearwood.data.schema import Column, Level, Schema

Key = TypeVar("Key")

_BLANKS = ("", " ", "  ", "   ", "    ", "\t")
_TRUTH_TEXTS = {True: ("true", "True", "1", "1.0"), False: ("false", "False", "0", "0.0")}
_TRUTH_WORDS = ({"true": True, "false": False}, {"yes": True, "no": False}, {"t": True, "f": False})


def has_numbered_levels(column: Column) -> bool:
    """Whether every level is a number that a double holds exactly."""
    return not column.holds_text and all(
        isinstance(level, int | float) and not isinstance(level, bool) and abs(level) <= 2**53
        for level in column.named_levels
    )


def other_number(column: Column) -> float:
    """What stands for the other level among levels that are numbers: a number below them all."""
    return float(np.floor(2 * min([0.0, *map(float, column.named_levels)])) - 1)


def unlisted_level(reading: Input) -> str | None:
    """What a value that matches no level becomes: None where it is simply missing."""
    column = reading.column
    if column.other is not None:
        return str(column.levels[column.other])
    if not reading.refuses_other:
        return None
    return str(column.with_levels(column.levels, has_other=True).levels[-1])


def levels_by_number(reading: Input) -> dict[float, Level]:
    """For levels that are numbers or Booleans."""
    own = {float(level): level for level in reading.column.named_levels}
    codes = {float(key): to for key, to in reading.aliases.items() if not isinstance(key, str)}
    singles = {single: own[decimal] for single, decimal in twins(np.array(list(own))).items()}
    return own | {key: level for key, level in (singles | codes).items() if key not in own}


def spellings(reading: Input) -> dict[str, Level]:
    """What ``predict`` takes for a level besides its own text, once a value is written as text."""
    levels = reading.column.named_levels
    found: dict[str, Level] = {str(key): level for key, level in reading.aliases.items()}
    for text, level in [*zip(map(str, levels), levels, strict=True), *found.items()]:
        if text.lower() in ("true", "false"):
            found.setdefault(text.capitalize(), level)
    fractions = np.array([level for level in levels if isinstance(level, float)])
    found |= {str(single): decimal for single, decimal in twins(fractions).items()}
    own = set(map(str, levels))
    return {text: level for text, level in found.items() if text not in own}


def levels_by_text(reading: Input) -> dict[str, Level]:
    """Also under the texts that engines make of a Boolean, or of a whole number in a double."""
    found = {str(level): level for level in reading.column.named_levels} | spellings(reading)
    for text, level in list(found.items()):
        if re.fullmatch(r"0|-?[1-9]\d*", text):
            found.setdefault(f"{text}.0", level)
        elif text in ("True", "False"):
            for other in _TRUTH_TEXTS[text == "True"][: 4 if isinstance(level, bool) else 1]:
                found.setdefault(other, level)
    return found


def levels_in_database(reading: Input) -> dict[str, Level]:
    """Also as an import may have stored them: yes and no as Booleans, times with a fraction."""
    found, levels = levels_by_text(reading), reading.column.named_levels
    for words in _TRUTH_WORDS:
        truths = [words.get(str(level).lower()) for level in levels]
        if None not in truths and len(set(truths)) == len(levels):
            for level, truth in zip(levels, truths, strict=True):
                found |= {text: level for text in _TRUTH_TEXTS[bool(truth)] if text not in found}
    for level in levels:
        if re.fullmatch(r"\d\d:\d\d:\d\d", str(level)):
            found.setdefault(f"{level}.000000", level)
    return found


def missing_texts(reading: Input, listed: Mapping[str, Level]) -> list[str]:
    """What is missing among these texts of levels, besides a blank."""
    texts = [*reading.missing_words, *map(str, reading.missing_numbers)]
    if any(re.fullmatch(r"-?[\d.]+", text) for text in listed):  # the column may hold doubles
        texts += ["nan", "NaN"]
    return [text for text in dict.fromkeys(texts) if text not in listed]


def untrimmed(words: list[str]) -> list[str]:
    """For a target that cannot trim text: the usual blanks, and each word bare or after a space."""
    return [*_BLANKS, *words, *(f" {word}" for word in words if word.lower() != "nan")]


def missing_numbers(reading: Input) -> list[float]:
    """The missing codes of a column of numbers or dates, with their float32 twins."""
    codes = reading.missing_numbers
    return [*codes, *(single for single, code in reading.aliases.items() if code in codes)]


def decimals(reading: Input) -> dict[float, float]:
    """The other float32 twins in such a column, in order, each with its decimal."""
    pairs = sorted(reading.aliases.items())
    return {single: number for single, number in pairs if number not in reading.missing_numbers}


def patterns_of(schema: Schema, source: str) -> list[Pattern]:
    """All that a model asks of a column of free text."""
    tested = [c.pattern for c in schema.columns if c.source == source and c.pattern]
    return [*tested, *(schema.lexicons[source].patterns if source in schema.lexicons else ())]


def folds(patterns: Sequence[Pattern]) -> dict[str, str]:
    """The characters that must be folded for these patterns to be found, and what each becomes.

    Any other that has a folded form is in none of the patterns either way.
    """
    words = " ".join(each.value for each in patterns if each.kind in ("word", "pair", "prefix"))
    words += " 0123456789" * any(each.kind == "digits" for each in patterns)
    prefixes = [each.value for each in patterns if each.kind == "prefix"]
    endings = {prefix[-size:] for prefix in prefixes for size in (1, 2, 3)}

    def matters(character: str, plain: str) -> bool:
        if plain.replace(DOTTED_I, "i") in words or (prefixes and is_among(character, ACCENTS)):
            return True
        cuts = (at for at in range(1, len(plain)) if plain[:at] in endings)  # as s ends inside ß
        return any(not is_among(plain[at], ACCENTS) or plain == DOTTED_I for at in cuts)

    return {character: plain for character, plain in variants() if matters(character, plain)}


def by_level(table: Mapping[Key, Level]) -> dict[Level, list[Key]]:
    grouped = defaultdict(list)
    for key, level in table.items():
        grouped[level].append(key)
    return grouped
